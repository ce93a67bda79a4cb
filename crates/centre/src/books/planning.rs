//! The scheduler, which is made afresh at each start and whenever the centre's layout changes.

use maquette_api::{Error, ErrorKind, JobId, JobState, Result, Seconds};
use maquette_batch::{self as batch, Ending, Event, FOREVER, Maintenance, PowerSaving, Scheduler, nodes};
use maquette_units::Bytes;

use super::instants::Due;
use super::{Books, Live, Verdict};

pub fn invalid(error: batch::Error) -> Error {
    ErrorKind::Invalid.because(error.message)
}

impl Live {
    /// What the scheduler is told.
    pub fn demand(&self, names: &mut batch::Names) -> batch::Job {
        let Self { job, terms, .. } = self;
        batch::Job {
            submit: job.submit,
            eligible: job.eligible.unwrap_or(0),
            run: terms.run.unwrap_or(FOREVER),
            limit: job.time_limit,
            cores: terms.cores,
            nodes: terms.nodes,
            memory: Bytes(job.memory),
            gpus: job.gpus,
            exclusive: terms.asked.exclusive,
            user: names.intern(&job.user),
            account: names.intern(&job.account),
            partition: names.intern(&job.partition),
            qos: names.intern(&job.qos),
            stage_in: Bytes(terms.input),
            ..batch::Job::default()
        }
    }
}

impl Books {
    /// The centre with the operators' windows and power control. If they have resized any queue, each has all nodes.
    fn layout(&self) -> batch::Centre {
        let (mut centre, settings) = (self.site.centre.clone(), &self.settings);
        centre.power = settings.power.map(|power| PowerSaving { idle: power.idle, boot: power.boot });
        for window in settings.windows.iter().filter(|window| window.end > self.now()) {
            let start = window.start.max(self.now());
            let (start, length) = (start - self.progress.origin, window.end - start);
            let part = |nodes| Maintenance { start, length, nodes: Some(nodes), ..Maintenance::default() };
            centre.maintenance.extend(window.nodes.ranges().iter().cloned().map(part));
        }
        for partition in centre.partitions.iter_mut().filter(|_| !settings.sizes.is_empty()) {
            (partition.nodes, partition.resizable) = (nodes::one(0..self.site.centre.nodes()), true);
        }
        centre
    }

    /// A queue's nodes as they are now.
    pub(super) fn nodes_of(&self, partition: &batch::Partition) -> batch::NodeSet {
        self.settings.sizes.get(&partition.name).map_or(&partition.nodes[..], |nodes| nodes.ranges()).to_vec()
    }

    /// Moves every job to a new scheduler. If it fails, nothing has changed.
    pub(super) fn replan(&mut self) -> Result<()> {
        let mut scheduler = Scheduler::new(&self.layout(), &self.site.policy, self.progress.origin).map_err(invalid)?;
        scheduler.advance(self.now());
        (self.scheduler, self.forecast) = (scheduler, None);
        self.turns.clear();
        let mut lost = Vec::new();
        for (&id, live) in &mut self.jobs {
            let was_queued = live.turn.take().is_some() && live.job.start.is_none();
            if let Some(start) = live.job.start.filter(|_| live.job.end.is_none()) {
                let demand = live.demand(&mut self.names);
                live.turn = self.scheduler.resume(&demand, &self.names, start, live.job.nodes.ranges());
                self.turns.extend(live.turn.map(|turn| (turn, id)));
                lost.extend(live.turn.is_none().then_some(id));
            } else if was_queued {
                self.queue.entering.insert(id);
            }
        }
        for partition in self.site.centre.partitions.iter().filter(|_| !self.settings.sizes.is_empty()) {
            let nodes = self.nodes_of(partition);
            self.scheduler.resize(&partition.name, nodes).map_err(invalid)?;
        }
        let down = nodes::union(self.settings.outages.iter().flat_map(|outage| outage.0.ranges().to_vec()));
        self.scheduler.drain_all(&down, FOREVER);
        lost.into_iter().for_each(|id| self.interrupt(id, Verdict::Shutdown));
        self.remind(self.now(), Due::Glance);
        Ok(())
    }

    /// Gives the scheduler the jobs that have become eligible, in the order that a replay would.
    pub(super) fn enter(&mut self) {
        let now = self.now();
        let mut jobs = Vec::from_iter(std::mem::take(&mut self.queue.entering).into_iter().map(|id| {
            let job = &mut self.jobs.get_mut(&id).expect("a job that leaves is taken out of line").job;
            self.unsaved.jobs.extend(job.eligible.is_none().then_some(id));
            let eligible = *job.eligible.get_or_insert(now);
            (eligible, eligible > job.submit, id)
        }));
        jobs.sort_unstable();
        for (_, _, id) in jobs {
            let turn = self.scheduler.submit(&self.jobs[&id].demand(&mut self.names), &self.names);
            self.live(id).turn = Some(turn);
            self.turns.insert(turn, id);
        }
    }

    pub(super) fn hear_scheduler(&mut self) {
        for event in Vec::from_iter(self.scheduler.events()) {
            let job = |turn| self.turns.get(&turn).copied();
            match event {
                Event::Started(turn) => job(turn).into_iter().for_each(|id| self.start(id, turn)),
                Event::Ended(run) => job(run.job).into_iter().for_each(|id| self.hear_end(id, &run)),
                Event::Refused(turn, refusal) => job(turn).into_iter().for_each(|id| {
                    self.live(id).job.note = format!("it {refusal}");
                    self.conclude(id, JobState::Failed);
                }),
                _ => {}
            }
        }
        self.do_chores();
    }

    fn hear_end(&mut self, id: JobId, run: &batch::Run) {
        if run.ending == Ending::Preempted {
            // One that was still booting has lost nothing.
            if self.jobs[&id].job.start.is_some() {
                self.interrupt(id, if self.scheduler.has(run.job) { Verdict::Preempt } else { Verdict::Evict });
            }
            return;
        }
        self.give_back_nodes(id);
        let Live { job, terms, .. } = self.live(id);
        let length: Seconds = terms.run.unwrap_or(FOREVER).min(job.time_limit);
        job.end = job.start.map(|start| run.end.min(start + length));
        self.time_is_up(id, run.ending == Ending::TimedOut);
    }

    /// Takes a job from the scheduler. If it has started, its run ends at this instant.
    pub(super) fn give_back_nodes(&mut self, id: JobId) {
        let now = self.now();
        let live = self.live(id);
        live.job.end = live.job.end.or(live.job.start.and(Some(now)));
        let has_run = live.job.start.is_some();
        if let Some(turn) = live.turn.take() {
            self.turns.remove(&turn);
            self.scheduler.cut_short(turn);
            self.forecast = None;
            if let Some(power) = self.settings.power.filter(|_| has_run) {
                self.remind(now + power.idle + 1, Due::Glance);
            }
        }
    }
}
