//! From records as a log has them to jobs that can be replayed.

use jiff::tz::TimeZone;
use maquette_batch::Names;
use miette::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clock::{self, LocalRun};
use crate::{Format, Log, MOST_JOBS, Options, Reason, Record, Remarks};

/// A record, with what its format knows of its fate.
#[derive(Clone, Default)]
pub struct Draft {
    /// A submit time below 0 is unknown, and so is a limit of 0.
    pub job: Record,
    pub never_started: bool,
    pub still_running: bool,
    /// If its times are local: its end, and how long it lasted by the log's own count.
    pub local: Option<(Option<i64>, Option<i64>)>,
}

#[derive(Default)]
pub struct Drafts {
    pub remarks: Remarks,
    pub notes: Vec<String>,
    pub cores: Option<u32>,
    pub names: Names,
    pub hosts: Names,
    pub clusters: Names,
    jobs: Vec<Record>,
    /// Which of the jobs had not ended.
    running: FxHashSet<usize>,
    local: Vec<LocalRun>,
}

impl Drafts {
    pub fn add(&mut self, Draft { job, never_started, still_running, local }: Draft) -> Result<()> {
        if self.jobs.len() == MOST_JOBS {
            bail!(help = "replay a shorter period", "the log has more than {} million jobs", MOST_JOBS / 1_000_000);
        }
        if never_started || job.submit < 0 {
            self.remarks.of_job(if never_started { Reason::NeverStarted } else { Reason::NoSubmit }, &job.id);
            return Ok(());
        }
        self.local.extend(local.map(|(end, elapsed)| LocalRun { job: self.jobs.len(), end, elapsed }));
        self.running.extend(still_running.then_some(self.jobs.len()));
        self.jobs.push(job);
        Ok(())
    }

    pub fn finish(mut self, format: Format, zone: Option<TimeZone>, options: &Options) -> Log {
        self.notes.extend(clock::straighten(&mut self.jobs, &self.local, zone));
        if let [_, first, second, ..] = self.clusters.texts() {
            self.notes.push(format!("it mixes clusters, such as {first} and {second}; they are replayed as one"));
        }
        let repeated = if format == Format::Swf { FxHashSet::default() } else { self.repeated() };
        let mut longest = vec![0; self.names.texts().len()];
        for job in self.jobs.iter().filter(|_| format != Format::Swf) {
            longest[job.partition.0 as usize] = job.limit.max(longest[job.partition.0 as usize]);
        }
        // The archive's convention leaves such jobs out, which is no use for a log that has no limits at all.
        let needs_limit = format == Format::Swf && !options.keep_unlimited && self.jobs.iter().any(|job| job.limit > 0);

        let mut positions = 0..;
        self.jobs.retain_mut(|job| {
            let position = positions.next().unwrap_or_default();
            let fault = match job {
                _ if repeated.contains(&position) => Reason::Duplicate,
                Record { run: ..=0, .. } => Reason::NoRunTime,
                Record { cores: 0, .. } => Reason::NoCores,
                Record { limit: ..=0, .. } if needs_limit => Reason::NoLimit,
                _ => {
                    let running = self.running.contains(&position).then_some(Reason::StillRunning);
                    let repairs = repair(job, longest[job.partition.0 as usize]).into_iter().chain([running]);
                    repairs.flatten().for_each(|reason| self.remarks.of_job(reason, &job.id));
                    return true;
                }
            };
            self.remarks.of_job(fault, &job.id);
            false
        });
        if !self.jobs.is_sorted_by_key(|job| job.submit) {
            self.jobs.sort_by_key(|job| job.submit);
        }
        let Self { jobs, remarks, notes, cores, names, hosts, .. } = self;
        Log { format, jobs, remarks, notes, cores, names, hosts }
    }

    /// Dumps of neighbouring periods both hold a job that spans them. The record that saw most of it is kept.
    fn repeated(&self) -> FxHashSet<usize> {
        let (mut kept, mut repeated) = (FxHashMap::default(), FxHashSet::default());
        for (position, job) in self.jobs.iter().enumerate() {
            let best = kept.entry((&job.id, job.submit, job.start, job.hosts)).or_insert(position);
            if *best != position {
                let is_longer = job.run > self.jobs[*best].run;
                repeated.insert(if is_longer { std::mem::replace(best, position) } else { position });
            }
        }
        repeated
    }
}

/// Says what it changed, or what a replay will.
fn repair(job: &mut Record, partition_limit: i64) -> [Option<Reason>; 2] {
    let limit = match job.limit {
        ..=0 if partition_limit >= job.run => Some(Reason::LimitOfPartition),
        ..=0 => Some(Reason::LimitOfRun),
        limit => (job.run > limit).then_some(Reason::Overran),
    };
    if job.limit <= 0 {
        (job.limit, job.unlimited) = (partition_limit.max(job.run), true);
    }
    let start = job.start.unwrap_or(i64::MAX);
    let early = (start < job.submit).then_some(Reason::StartedEarly);
    job.submit = job.submit.min(start);
    job.eligible = job.eligible.clamp(job.submit, start);
    job.nodes = job.nodes.min(job.cores);
    [limit, early]
}
