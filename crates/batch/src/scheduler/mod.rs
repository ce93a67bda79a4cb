//! The scheduler, driven one event at a time.

mod live;

pub use self::live::Grant;
use crate::floor::{Floor, Notice, Slot, State};
use crate::policy::Rule;
use crate::{
    Centre, Ending, Error, FOREVER, Job, JobId, Names, NodeSet, Policy, Reason, Refusal, Run, Seconds, Share, Totals,
    nodes,
};

/// Something that has happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A job has begun to run.
    Started(JobId),
    /// A run is over. After a failure or a preemption, the job waits again unless it is also refused.
    Ended(Run),
    /// A job's output has left the work disks.
    StagedOut(JobId),
    /// A job will not run, or not again.
    Refused(JobId, Refusal),
    /// A node has failed.
    NodeFailed(u32),
    /// A node is back in service.
    NodeRepaired(u32),
}

/// A centre's jobs under a policy.
///
/// Commands take effect at [`now`](Self::now). Jobs start when that instant is [settled](Self::settle), which
/// [`advance`](Self::advance) does before it moves on. Commands about a job that has ended do nothing.
pub struct Scheduler {
    floor: Floor,
    rule: Box<dyn Rule>,
    /// When the policy wants its next pass.
    wake: Seconds,
    settled: bool,
    stranded: i64,
}

impl Scheduler {
    /// An empty centre, whose own times count from `now`.
    pub fn new(centre: &Centre, policy: &Policy, now: Seconds) -> Result<Self, Error> {
        centre.check()?;
        let mut floor = Floor::new(centre, now);
        let rule = policy.rule(&mut floor)?;
        Ok(Self { floor, rule, wake: FOREVER, settled: true, stranded: 0 })
    }

    /// The present.
    pub fn now(&self) -> Seconds {
        self.floor.now
    }

    /// When something is next due without a command.
    pub fn next_event(&self) -> Option<Seconds> {
        let next = self.floor.next_timer().map_or(self.wake, |timer| timer.min(self.wake));
        if self.settled { (next < FOREVER).then_some(next) } else { Some(self.now()) }
    }

    /// Settles every instant before `to`, and makes that the present.
    pub fn advance(&mut self, to: Seconds) {
        while self.now() < to {
            if !self.settled {
                self.settle();
            }
            let due = self.next_event().unwrap_or(FOREVER);
            self.floor.totals.fragmentation.stranded += self.stranded as f64 * (due.min(to) - self.now()) as f64;
            self.floor.advance(due.min(to));
            self.settled = due > to;
        }
    }

    /// Handles all that is due now, and lets the policy start jobs.
    pub fn settle(&mut self) {
        loop {
            while self.floor.ring() {
                self.relay();
            }
            self.wake = self.rule.pass(&mut self.floor);
            let quiet = self.floor.notices.is_empty() && self.wake > self.now();
            if quiet && self.floor.next_timer().is_none_or(|timer| timer > self.now()) {
                break;
            }
            self.relay();
        }
        (self.stranded, self.settled) = (self.floor.stranded(), true);
    }

    fn relay(&mut self) {
        self.settled = false;
        while let Some(notice) = self.floor.notices.pop_front() {
            match notice {
                Notice::Queued(slot) => self.rule.enqueue(&mut self.floor, slot),
                Notice::Ended { pool, user, account, cores } => {
                    self.rule.ended(self.floor.now, user, account, cores);
                    self.rule.freed(&mut self.floor, pool);
                }
                Notice::Freed(pool) => self.rule.freed(&mut self.floor, pool),
                Notice::Upset(pool) => self.rule.upset(&mut self.floor, pool),
                Notice::Unfit(slot, refusal) => self.refuse(slot, refusal),
            }
        }
    }

    fn set_aside(&mut self, slot: Slot) {
        // A job that a limit has only just let through is not with the policy yet.
        let told = self.floor.notices.len();
        self.floor.notices.retain(|notice| !matches!(notice, Notice::Queued(other) if *other == slot));
        if self.floor[slot].state == State::Queued && self.floor.notices.len() == told {
            self.rule.withdraw(&mut self.floor, slot);
        }
        self.floor.set_aside(slot);
    }

    fn refuse(&mut self, slot: Slot, refusal: Refusal) {
        self.floor.events.push(Event::Refused(self.floor[slot].id, refusal));
        self.set_aside(slot);
        self.floor.retire(slot);
    }

    /// Takes what has happened since the last call.
    pub fn events(&mut self) -> impl Iterator<Item = Event> {
        self.floor.events.drain(..)
    }

    /// Submits a job. Jobs are numbered from 0, and every call must bring the same names or more.
    pub fn submit(&mut self, job: &Job, names: &Names) -> JobId {
        let id = self.floor.submit(job, names);
        if let Some(slot) = self.floor.slot(id) {
            self.rule.introduce(&self.floor[slot].job, names);
        }
        self.relay();
        id
    }

    fn slot_if(&self, job: JobId, wanted: impl Fn(State) -> bool) -> Option<Slot> {
        self.floor.slot(job).filter(|&slot| wanted(self.floor[slot].state))
    }

    /// Says that a running job's work is done.
    pub fn finish(&mut self, job: JobId) {
        if let Some(slot) = self.slot_if(job, |state| state == State::Running) {
            self.floor.end(slot, Ending::Completed);
            self.relay();
        }
    }

    /// Ends a job, whether it waits or runs.
    pub fn cancel(&mut self, job: JobId) {
        let Some(slot) = self.floor.slot(job) else { return };
        if self.floor[slot].state == State::Running {
            self.floor.end(slot, Ending::Cancelled);
        } else {
            self.set_aside(slot);
            self.floor.retire(slot);
        }
        self.relay();
    }

    /// Keeps a waiting job from starting. It loses its place and its reservation.
    pub fn hold(&mut self, job: JobId) {
        if let Some(slot) = self.slot_if(job, |state| state != State::Running) {
            self.set_aside(slot);
            self.relay();
        }
    }

    /// Lets a held job wait again.
    pub fn release(&mut self, job: JobId) {
        if let Some(slot) = self.slot_if(job, |state| state == State::Held) {
            self.floor.make_ready(slot);
            self.relay();
        }
    }

    /// Breaks a node, and requeues its jobs. It is back at `until`, which may be [`FOREVER`].
    pub fn fail(&mut self, node: u32, until: Seconds) {
        self.floor.take_down(node, until, true);
        self.relay();
    }

    /// Gives a node no new jobs before `until`, which may be [`FOREVER`].
    pub fn drain(&mut self, node: u32, until: Seconds) {
        self.drain_all(&nodes::one(node..node.saturating_add(1)), until);
    }

    /// Puts a failed or drained node back into service.
    pub fn repair(&mut self, node: u32) {
        self.floor.repair(node);
        self.relay();
    }

    /// Gives a resizable partition other nodes, from among those of the resizable ones.
    pub fn resize(&mut self, partition: &str, nodes: NodeSet) -> Result<(), Error> {
        let (site, nodes) = (&self.floor.site, nodes::union(nodes));
        let queue = site.queues.iter().position(|queue| queue.rules.name == partition && queue.rules.resizable);
        let queue = queue.ok_or_else(|| Error::new(format!("there is no resizable partition `{partition}`")))?;
        if !nodes::without(&nodes, &site.pools[site.queues[queue].pool].0).is_empty() {
            return Err(Error::new(format!("`{partition}` can only get nodes of resizable partitions")));
        }
        self.floor.resize(queue, nodes);
        self.relay();
        Ok(())
    }

    /// Refuses every job that waits.
    pub(crate) fn give_up(&mut self) {
        let waiting = self.floor.entries().filter(|(_, entry)| entry.state != State::Running);
        for slot in Vec::from_iter(waiting.map(|(slot, _)| slot)) {
            self.refuse(slot, Refusal::OutOfService);
        }
        self.relay();
    }

    /// Whether a job still waits or runs.
    pub fn has(&self, job: JobId) -> bool {
        self.floor.slot(job).is_some()
    }

    /// How many jobs wait or run.
    pub fn unfinished(&self) -> usize {
        self.floor.unfinished()
    }

    /// How many jobs have nodes.
    pub fn running(&self) -> usize {
        self.floor.pools.iter().map(|pool| pool.running.len()).sum()
    }

    /// When a waiting job is to get its nodes, if its policy has planned that.
    pub fn planned_start(&self, job: JobId) -> Option<Seconds> {
        let slot = self.slot_if(job, |state| state == State::Queued)?;
        let booked = self.floor[slot].booking.as_ref().map(|booking| booking.start);
        booked.or_else(|| self.rule.expected_start(&self.floor, slot))
    }

    /// The nodes that a job has, or has reserved by name.
    pub fn place(&self, job: JobId) -> Vec<Share> {
        self.floor.slot(job).into_iter().flat_map(|slot| self.floor.place(slot)).collect()
    }

    /// Why a job is not running, if it is still to run.
    pub fn why(&self, job: JobId) -> Option<Reason> {
        let (floor, slot) = (&self.floor, self.floor.slot(job)?);
        let entry = &floor[slot];
        let staging = !entry.files.nodes.is_empty() && entry.files.ready > floor.now;
        Some(match entry.state {
            State::Gone => return None,
            State::Running if entry.start <= floor.now => return None,
            State::Running if staging => Reason::StageIn,
            State::Running => Reason::Boot,
            State::Deferred => Reason::NotEligible,
            State::Held => Reason::Held,
            State::Limited => Reason::Limit,
            State::Queued => floor.lack(slot).unwrap_or_else(|| match self.rule.obstacle(floor, slot) {
                _ if staging => Reason::StageIn,
                Some(reason) => reason,
                None if floor.out_of_service(entry.pool, floor.now + entry.demand.length) > 0 => Reason::OutOfService,
                None => Reason::NextPass,
            }),
        })
    }

    /// Whether each node is powered off.
    pub fn powered_off(&self) -> Vec<bool> {
        self.floor.powered_off()
    }

    /// Sums over all that has happened.
    pub fn totals(&self) -> Totals {
        self.floor.totals()
    }
}
