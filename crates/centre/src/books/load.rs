//! The background load: a log's jobs, round and round.

use std::collections::BTreeSet;

use maquette_api::{ErrorKind, Job, JobId, JobKind, JobState, Resources, Result, Seconds};
use maquette_joblog::{Log, Options};

use super::instants::Due;
use super::{Books, Live, Terms};
use crate::request::{LONGEST, ensure};
use crate::scenario::Load;
use crate::site::Site;

/// The most records that are tried in a second.
const AT_ONCE: usize = 2000;
/// When jobs arrive as logged, any more than so many waiting ones are left out.
const MOST_WAITING: usize = 10_000;

pub struct Feed {
    log: Log,
    scale: f64,
    partition: String,
    /// The cores that it may use.
    cores: u64,
    /// How many are kept waiting. With 0, they arrive as logged.
    wanted: usize,
    waiting: BTreeSet<JobId>,
    /// How many records in a row the centre could not take.
    refused: usize,
}

impl Feed {
    pub fn read(load: &Load, site: &Site) -> Result<Self> {
        let options = Options { keep_unlimited: true, ..Options::default() };
        let log = maquette_joblog::read(std::slice::from_ref(&load.log), &options);
        let log = log.map_err(|error| ErrorKind::Invalid.because(format!("the load: {error:#}")))?;
        let (name, wanted) = (load.log.display(), load.waiting.unwrap_or(10));
        ensure!(!log.jobs.is_empty(), "{name} has no job that has run: give another log for the load");
        ensure!(wanted <= MOST_WAITING, "the load can keep at most {MOST_WAITING} jobs waiting");
        ensure!(load.scale.is_none_or(|scale| scale > 0.0), "the load's scale must be more than 0");
        let cores = match load.partition.as_str() {
            "" => site.centre.cores(),
            name => {
                let partition = site.partition(name).map_err(|it| it.kind.because(format!("the load: {it}")))?;
                site.centre.cores_of(&partition.nodes)
            }
        };
        let widest = log.jobs.iter().map(|job| u64::from(job.cores)).max().unwrap_or(1);
        let scale =
            load.scale.unwrap_or(cores as f64 / log.cores.map_or(widest.saturating_mul(2), u64::from).max(1) as f64);
        Ok(Self { log, scale, partition: load.partition.clone(), cores, wanted, waiting: BTreeSet::new(), refused: 0 })
    }

    /// Keeps count of the jobs that wait.
    pub fn note(&mut self, job: &Job) {
        match (job.kind, job.state) {
            (JobKind::Background, JobState::Pending) => self.waiting.insert(job.id),
            _ => self.waiting.remove(&job.id),
        };
    }

    /// How long after the first a record arrives.
    fn arrival(&self, number: usize) -> Seconds {
        let jobs = &self.log.jobs;
        let span = jobs[jobs.len() - 1].submit - jobs[0].submit;
        let round = span + (span / jobs.len() as Seconds).max(60);
        (number / jobs.len()) as Seconds * round + jobs[number % jobs.len()].submit - jobs[0].submit
    }

    fn job(&self, number: usize) -> Live {
        let record = &self.log.jobs[number % self.log.jobs.len()];
        let name = |name: &str, kind: &str| match name.starts_with(|letter: char| letter.is_ascii_digit()) {
            true => format!("{kind}{name}"),
            false => name.to_owned(),
        };
        let cores = ((f64::from(record.cores) * self.scale) as u32).max(1);
        let user = Some(name(self.log.names.text(record.user), "user")).filter(|user| !user.is_empty());
        let job = Job {
            name: format!("load-{}", record.id),
            user: user.unwrap_or("load".into()),
            account: name(self.log.names.text(record.account), "group"),
            kind: JobKind::Background,
            tasks: cores,
            cpus_per_task: 1,
            ..Job::default()
        };
        let asked = Resources { tasks: cores, time_limit: record.limit.clamp(1, LONGEST), ..Resources::default() };
        Live {
            job,
            terms: Terms { asked, cores, run: Some(record.run.min(LONGEST)), ..Terms::default() },
            ..Live::default()
        }
    }
}

impl Books {
    pub(super) fn review_load(&mut self, id: JobId) {
        let Some(feed) = &mut self.load else { return };
        feed.note(&self.jobs[&id].job);
        if feed.waiting.len() < feed.wanted {
            self.remind(self.now(), Due::Load);
        }
    }

    pub(super) fn feed_load(&mut self) {
        let (now, Some(feed)) = (self.now(), &self.load) else { return };
        // A new centre is filled at once.
        let mut room = if self.progress.load == 0 { feed.cores } else { 0 };
        for _ in 0..AT_ONCE {
            let Some(feed) = self.load.as_ref().filter(|feed| feed.refused < feed.log.jobs.len()) else { return };
            let (number, waiting, wanted) = (self.progress.load, feed.waiting.len(), feed.wanted);
            let arrival = self.progress.founded + feed.arrival(number);
            if wanted == 0 && arrival > now {
                return self.remind(arrival, Due::Load);
            } else if wanted > 0 && waiting >= wanted && room == 0 {
                return;
            }
            self.progress.load += 1;
            // What would have arrived while the centre was stopped is left out.
            if wanted == 0 && (arrival < now - 60 || waiting >= MOST_WAITING) {
                continue;
            }
            let (mut live, partition) = (feed.job(number), feed.partition.clone());
            let is_taken = self.route(&mut live, &partition).is_ok();
            self.load.iter_mut().for_each(|feed| feed.refused = if is_taken { 0 } else { feed.refused + 1 });
            if is_taken {
                room = room.saturating_sub(live.job.cpus.into());
                self.add(live.job, live.terms);
            }
        }
        self.remind(now + 1, Due::Load);
    }
}
