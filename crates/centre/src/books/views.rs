//! Jobs and the centre as clients see them.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use maquette_api::{Job, JobId, JobState, Jobs, Nodes, Partition, Result, Seconds, Status, Writer};
use maquette_batch::{Allocation, Reason};

use super::{Books, Filter, Live, Terms, no_such_job};

/// How many jobs at the head of the queue get a planned start.
const FORECAST: usize = 500;

/// The reasons already found in one listing, by what the jobs demand.
type Reasons<'a> = HashMap<(&'a str, [u64; 5], bool), &'static str>;

/// Its standard output and standard error.
pub fn outputs(job: &Job, terms: &Terms) -> [Option<PathBuf>; 2] {
    let path = |pattern: &String| job.folder.join(job.file_name(pattern, Writer::default()));
    terms.outputs.each_ref().map(|pattern| (!pattern.is_empty()).then(|| path(pattern)))
}

/// Slurm's word for it.
fn word(reason: Option<Reason>) -> &'static str {
    match reason {
        Some(Reason::Cores | Reason::Nodes | Reason::Shape) => "Resources",
        Some(Reason::OutOfService) => "ReqNodeNotAvail",
        Some(Reason::Behind(_)) => "Priority",
        Some(Reason::Limit) => "QOSResourceLimit",
        Some(Reason::WorkDisk) => "WorkDisk",
        Some(Reason::StageIn) => "StageIn",
        Some(Reason::Boot) => "NodeBoot",
        _ => "None",
    }
}

impl Books {
    /// The numbers of the jobs in memory that a filter allows, ascending.
    pub(super) fn chosen(&self, filter: &Filter) -> Vec<JobId> {
        let named = filter.query.jobs.iter().flat_map(|&name| self.relations.members(name).chain([name.id]));
        let named = BTreeSet::from_iter(named).into_iter().filter_map(|id| self.jobs.get(&id));
        let all = self.jobs.values().rev().take(if filter.query.jobs.is_empty() { usize::MAX } else { 0 });
        let allowed = named.rev().chain(all).filter(|live| filter.allows(&live.job));
        let mut chosen = Vec::from_iter(allowed.take(filter.query.last.unwrap_or(usize::MAX)).map(|live| live.job.id));
        chosen.reverse();
        chosen
    }

    fn plan_starts(&mut self) {
        if self.forecast.is_none() {
            let waiting = self.turns.iter().filter(|(_, id)| self.jobs[id].job.start.is_none());
            let mut turns = Vec::from_iter(waiting.map(|(&turn, _)| turn));
            turns.sort_unstable();
            turns.truncate(FORECAST);
            let starts = turns.iter().zip(self.scheduler.forecast(&turns));
            self.forecast = Some(starts.filter_map(|(turn, start)| Some((self.turns[turn], start?))).collect());
        }
    }

    fn show<'a>(&self, live: &'a Live, reasons: &mut Reasons<'a>) -> Job {
        let mut job = live.job.clone();
        if job.state != JobState::Pending {
            return job;
        }
        let planned: Option<Seconds> = self.forecast.as_ref().and_then(|starts| starts.get(&job.id).copied());
        job.planned_start =
            planned.map(|start| start.max(self.now())).or(live.terms.begin.filter(|_| job.reason == "BeginTime"));
        if let Some(turn) = live.turn {
            let why = || word(self.scheduler.why(turn));
            let size = [job.cpus.into(), job.node_count.into(), job.memory, job.gpus.into(), job.time_limit as u64];
            // Far back in the queue, jobs that ask for the same wait for the same.
            let key = (live.job.partition.as_str(), size, job.qos.is_empty());
            job.reason = if planned.is_some() { why() } else { *reasons.entry(key).or_insert_with(why) }.into();
        } else if job.reason.is_empty() {
            job.reason = word(None).into();
        }
        job
    }

    pub fn jobs(&mut self, filter: &Filter) -> Jobs {
        self.plan_starts();
        let mut reasons = Reasons::new();
        Jobs {
            now: self.now(),
            jobs: self.chosen(filter).iter().map(|id| self.show(&self.jobs[id], &mut reasons)).collect(),
        }
    }

    pub fn job(&mut self, id: JobId) -> Result<Job> {
        if self.jobs.get(&id).is_some_and(|live| live.turn.is_some() && live.job.start.is_none()) {
            self.plan_starts();
        }
        let (mut job, terms) = match self.jobs.get(&id) {
            Some(live) => (self.show(live, &mut Reasons::new()), live.terms.clone()),
            None => {
                let (job, terms) = self.store.job(id)?.ok_or_else(|| no_such_job(id))?;
                (Job { steps: self.store.steps(id)?, ..job }, terms)
            }
        };
        if job.stdout.is_none() {
            [job.stdout, job.stderr] = outputs(&job, &terms);
        }
        Ok(Job { asked: Some(terms.asked), ..job })
    }

    pub fn status(&self) -> Status {
        let (machine, centre) = (&self.site.machine, &self.site.centre);

        let partitions = centre.partitions.iter().map(|partition| Partition {
            name: partition.name.clone(),
            nodes: Nodes::from_iter(self.nodes_of(partition)),
            default: partition.name == self.site.default_partition().name,
            exclusive: (partition.exclusive || centre.allocation == Allocation::Whole) && !partition.by_cpu_time,
            stopped: self.settings.stopped.contains(&partition.name),
            max_time: partition.max_time,
            max_nodes: if partition.by_cpu_time { Some(1) } else { partition.max_nodes },
        });
        let mut jobs = self.progress.ended.clone();
        self.unfinished().for_each(|live| *jobs.entry(live.job.state).or_default() += 1);
        Status {
            machine: machine.name().into(),
            machine_argument: self.setup.machine.clone(),
            summary: machine.summary().into(),
            policy: self.site.policy.to_string(),
            owner: self.owner.clone(),
            now: self.now(),
            founded: self.progress.founded,
            speed: self.clock.speed(),
            nodes: centre.nodes(),
            cores: centre.cores(),
            cores_per_node: self.site.cores_per_node(),
            memory_per_node: centre.groups.iter().filter_map(|group| Some(group.memory?.0)).max(),
            nodes_per_rack: machine.site().nodes_per_rack,
            partitions: partitions.collect(),
            qos: centre.qos.iter().map(|qos| qos.name.clone()).collect(),
            jobs,
            maintenance: self.windows(),
            power: self.settings.power,
            watts: self.watts(),
            storage_fault: self.fault.as_ref().map(|fault| fault.message.clone()),
            free_disk: rustix::fs::statvfs(&self.folder.0)
                .map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize)),
            last_event: self.progress.last_event,
        }
    }
}
