//! Which jobs a query allows.

use std::collections::HashSet;

use maquette_api::{Job, JobId, JobQuery};

pub struct Filter {
    pub query: JobQuery,
    numbers: HashSet<(JobId, Option<u32>)>,
}

impl Filter {
    pub fn new(query: JobQuery) -> Self {
        Self { numbers: query.jobs.iter().map(|name| (name.id, name.task)).collect(), query }
    }

    pub fn allows(&self, job: &Job) -> bool {
        fn among<T: PartialEq>(list: &[T], value: &T) -> bool {
            list.is_empty() || list.contains(value)
        }
        let query = &self.query;
        let of_array = job.task.into_iter().flat_map(|task| [(task.array, None), (task.array, Some(task.index))]);
        (self.numbers.is_empty() || of_array.chain([(job.id, None)]).any(|name| self.numbers.contains(&name)))
            && among(&query.users, &job.user)
            && among(&query.accounts, &job.account)
            && among(&query.partitions, &job.partition)
            && among(&query.names, &job.name)
            && among(&query.states, &job.state)
            && (!job.state.has_ended() || query.ended_since.is_some_and(|since| job.end >= Some(since)))
            && query.submitted_until.is_none_or(|until| job.submit <= until)
            && query.before.is_none_or(|before| job.id < before)
    }
}
