//! Writing what has changed, and doing what had to wait for that.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::mpsc::{self, Receiver};

use maquette_api::{Change, Event, JobId, JobState, Result};

use super::Books;
use crate::clock::host_time;
use crate::keeper::{self, Outcome};

#[derive(Default)]
pub struct Unsaved {
    pub jobs: BTreeSet<JobId>,
    pub steps: BTreeSet<(JobId, u32)>,
    /// Each with its first job and its last.
    pub submissions: Vec<(JobId, JobId, String)>,
    /// Whether the setup or the settings have changed.
    pub setup: bool,
    /// They get their numbers when they are written.
    pub events: Vec<Event>,
    /// The jobs whose keepers are to be started, with the outcome if only the stage-out is left.
    pub launches: Vec<(JobId, Option<Outcome>)>,
    /// The runs whose files can go.
    pub litter: Vec<(JobId, usize)>,
}

impl Books {
    pub(super) fn announce(&mut self, change: Change) {
        self.unsaved.events.push(Event { id: 0, time: self.now(), change });
    }

    /// Has a job written and announced.
    pub(super) fn touch(&mut self, job: JobId) {
        self.unsaved.jobs.insert(job);
        self.announce(Change::Job { job, state: self.jobs[&job].job.state });
    }

    pub(super) fn set_state(&mut self, job: JobId, state: JobState) {
        self.live(job).job.state = state;
        self.touch(job);
    }

    pub fn last_event(&self) -> u64 {
        self.progress.last_event
    }

    /// Hangs up when the job next changes.
    pub fn watch(&mut self, job: JobId) -> Receiver<()> {
        let (sender, receiver) = mpsc::channel();
        if self.jobs.contains_key(&job) {
            self.watchers.entry(job).or_default().push(sender);
        }
        receiver
    }

    /// If it fails, the new submissions are taken back, and all else is kept for the next try.
    pub fn commit(&mut self) -> Result<()> {
        let Unsaved { jobs, events, setup, steps, .. } = &self.unsaved;
        if jobs.is_empty() && events.is_empty() && steps.is_empty() && !setup && self.fault.is_none() {
            return Ok(());
        }
        let before = self.progress.last_event;
        if let Err(fault) = self.write() {
            self.progress.last_event = before;
            self.take_back_submissions();
            return Err(self.fault.insert(fault).clone());
        }
        let Unsaved { jobs, launches, litter, .. } = take(&mut self.unsaved);
        self.fault = None;
        self.accounts.saved();
        self.relations.forget_history();
        for id in jobs {
            self.watchers.remove(&id);
            if self.jobs[&id].job.state.has_ended() {
                self.jobs.remove(&id);
            }
        }
        litter.into_iter().for_each(|(id, run)| keeper::clear_away(&self.folder.job(id), run));
        self.launch(launches);
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        (self.progress.now, self.progress.host_time) = (self.now(), host_time());
        let Self { store, unsaved, jobs, progress, .. } = self;
        store.transaction(|| {
            unsaved.submissions.iter().try_for_each(|(id, _, json)| store.put_submission(*id, json))?;
            for id in &unsaved.jobs {
                let live = jobs.get_mut(id).expect("a job stays in memory until it is written");
                let steps = take(&mut live.job.steps);
                let written = store.put_job(&live.job, &live.terms);
                live.job.steps = steps;
                written?;
            }
            unsaved.steps.iter().try_for_each(|&(id, step)| store.put_step(id, &jobs[&id].job.steps[step as usize]))?;
            self.accounts.write(store)?;
            for event in &mut unsaved.events {
                progress.last_event += 1;
                event.id = progress.last_event;
                store.put_event(event)?;
                if let Change::Ras { event } = &event.change {
                    store.put_ras(event)?;
                }
            }
            store.prune_events(progress.last_event)?;
            if unsaved.setup {
                store.put_fact("setup", &self.setup)?;
                store.put_fact("settings", &self.settings)?;
            }
            store.put_fact("progress", progress)
        })
    }

    fn take_back_submissions(&mut self) {
        for (first, last, _) in take(&mut self.unsaved.submissions) {
            (first..=last).for_each(|id| self.expunge(id));
        }
        let is_gone = |event: &Event| matches!(event.change, Change::Job { job, .. } if !self.jobs.contains_key(&job));
        self.unsaved.events.retain(|event| !is_gone(event));
        self.do_chores();
    }
}
