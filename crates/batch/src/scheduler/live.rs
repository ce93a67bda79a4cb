//! The commands that only a live centre gives.

use std::ops::Range;

use super::Scheduler;
use crate::floor::{Notice, State};
use crate::{Job, JobId, Names, Refusal, Seconds, nodes};

/// What a job would be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub struct Grant {
    /// Its place in the centre's partitions.
    pub partition: usize,
    pub nodes: u32,
    pub cores: u32,
}

impl Scheduler {
    /// What a job would be given, or why it could never run. Quotas play no part.
    pub fn assess(&mut self, job: &Job, names: &Names) -> Result<Grant, Refusal> {
        let entry = self.floor.assess(job, names)?;
        Ok(Grant { partition: entry.queue, nodes: entry.demand.nodes, cores: entry.demand.cores })
    }

    /// Ends a job when this instant is settled, just as the replay of a log with that end would. One that has not
    /// begun to run is cancelled.
    pub fn cut_short(&mut self, job: JobId) {
        match self.slot_if(job, |state| state == State::Running).filter(|&slot| self.floor[slot].start < self.now()) {
            Some(slot) => {
                self.floor.cut_short(slot);
                self.settled = false;
            }
            None => self.cancel(job),
        }
    }

    /// Forgets the time limits of runs that were cut short, at which the policy would get a pass that no replay has.
    pub fn tidy(&mut self) {
        self.floor.drop_stale_timers();
    }

    /// Takes over a job that has run on these nodes since `start`, if they are free. It must come before all that wait.
    pub fn resume(&mut self, job: &Job, names: &Names, start: Seconds, nodes: &[Range<u32>]) -> Option<JobId> {
        let id = self.floor.submit(job, names);
        let slot = self.floor.slot(id)?;
        self.rule.introduce(&self.floor[slot].job, names);
        let Some(cores) =
            self.slot_if(id, |state| state == State::Queued).and_then(|_| self.floor.resume(slot, start, nodes))
        else {
            self.cancel(id);
            return None;
        };
        self.floor.notices.retain(|notice| !matches!(notice, Notice::Queued(other) if *other == slot));
        self.rule.resumed(self.floor.now, job.user, job.account, cores);
        Some(id)
    }

    /// Gives nodes no new jobs before `until`, which may be [`FOREVER`](crate::FOREVER).
    pub fn drain_all(&mut self, nodes: &[Range<u32>], until: Seconds) {
        self.floor.drain(nodes, until);
        self.relay_once();
    }

    /// Puts nodes back into service.
    pub fn repair_all(&mut self, set: &[Range<u32>]) {
        nodes::each(set).for_each(|node| self.floor.repair(node as u32));
        self.relay_once();
    }

    /// Has the policy plan again once for many nodes.
    fn relay_once(&mut self) {
        let mut told = Vec::new();
        self.floor.notices.retain(|notice| {
            let news = match *notice {
                Notice::Upset(pool) => (pool, true),
                Notice::Freed(pool) => (pool, false),
                _ => return true,
            };
            let is_new = !told.contains(&news);
            told.extend(is_new.then_some(news));
            is_new
        });
        self.relay();
    }

    /// The jobs that have nodes, which may still be booting.
    pub fn holders(&self) -> impl Iterator<Item = JobId> {
        self.floor.holders().map(|slot| self.floor[slot].id)
    }

    /// When each job would start if they were served in this order, and every job ran to its limit.
    pub fn forecast(&self, jobs: &[JobId]) -> Vec<Option<Seconds>> {
        self.floor.forecast_all(jobs.iter().map(|&job| self.floor.slot(job)))
    }
}
