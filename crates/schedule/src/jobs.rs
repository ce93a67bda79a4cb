//! A log's records as the scheduler's jobs.

use maquette_batch::{Centre, Job, JobId, Jobs, Seconds};
use maquette_joblog::{Log, Record};
use maquette_units::Bytes;

/// For a job with no time limit, its partition's, if the centre states one that the job kept.
pub fn limit_of_partition(record: &Record, log: &Log, centre: &Centre) -> Option<Seconds> {
    let name = record.unlimited.then(|| log.names.text(record.partition))?;
    centre.partitions.iter().find(|partition| partition.name == name)?.max_time.filter(|&limit| limit >= record.run)
}

/// One job for each record, in the same order.
pub struct Arrivals<'a> {
    log: &'a Log,
    centre: &'a Centre,
    cores: u64,
    load: f64,
}

impl<'a> Arrivals<'a> {
    /// At a `load` of 2 they arrive twice as fast.
    pub fn new(log: &'a Log, centre: &'a Centre, load: f64) -> Self {
        Self { log, centre, cores: centre.cores(), load }
    }
}

impl Jobs for Arrivals<'_> {
    fn count(&self) -> JobId {
        self.log.jobs.len() as JobId
    }

    #[inline]
    fn job(&self, id: JobId) -> Job {
        let record = &self.log.jobs[id as usize];
        let since_first = record.submit - self.log.jobs[0].submit;
        let shift = (since_first as f64 / self.load) as i64 - since_first;
        Job {
            submit: record.submit + shift,
            eligible: record.eligible + shift,
            run: record.run,
            limit: limit_of_partition(record, self.log, self.centre).unwrap_or(record.limit),
            // A job that was given more than the machine has is refused, whatever it asked for.
            cores: if u64::from(record.allocated) > self.cores { record.allocated } else { record.cores },
            nodes: record.nodes,
            memory: Bytes(record.memory.saturating_mul(1 << 20)),
            gpus: record.gpus,
            exclusive: record.exclusive,
            user: record.user,
            account: record.account,
            partition: record.partition,
            qos: record.qos,
            recorded_start: record.start.map(|start| start + shift),
            ..Job::default()
        }
    }
}
