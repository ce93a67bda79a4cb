//! What keeps a job from the scheduler: a hold, a stopped queue, a time, a dependency, its array's limit or the host's.

use std::collections::{BTreeSet, HashMap};

use maquette_api::{JobId, JobKind, JobState};

use super::instants::Due;
use super::{Books, Live};

/// Stands for the host where an array's number would be.
const HOST: JobId = 0;

/// What is done after the change that calls for it, so that a long chain of jobs needs no deep stack.
#[derive(Clone, Copy)]
pub enum Chore {
    Consider(JobId),
    /// A gate may have room.
    Open(JobId),
}

#[derive(Default)]
pub struct Standing {
    /// The gates that count it.
    passed: Vec<JobId>,
    /// Whether nothing but the scheduler keeps it waiting.
    admitted: bool,
}

/// Lets so many jobs through at a time, by their numbers.
#[derive(Default)]
struct Gate {
    room: usize,
    inside: usize,
    waiting: BTreeSet<JobId>,
}

pub struct Queue {
    gates: HashMap<JobId, Gate>,
    most_scripts: usize,
    /// Admitted, but not yet with the scheduler.
    pub entering: BTreeSet<JobId>,
}

impl Queue {
    pub fn new(most_scripts: usize) -> Self {
        Self { gates: HashMap::new(), most_scripts, entering: BTreeSet::new() }
    }
}

impl Books {
    pub fn do_chores(&mut self) {
        while let Some(chore) = self.chores.pop_front() {
            match chore {
                Chore::Consider(id) => self.consider(id),
                Chore::Open(key) => self.open_gate(key),
            }
        }
    }

    fn open_gate(&mut self, key: JobId) {
        let Some(gate) = self.queue.gates.get_mut(&key) else { return };
        while gate.inside < gate.room
            && let Some(id) = gate.waiting.pop_first()
        {
            gate.inside += 1;
            self.jobs.get_mut(&id).expect("a job that leaves is taken out of line").standing.passed.push(key);
            self.chores.push_back(Chore::Consider(id));
        }
        if gate.inside == 0 {
            self.queue.gates.remove(&key);
        }
    }

    /// Admits a waiting job, or notes why not.
    fn consider(&mut self, id: JobId) {
        if self.jobs.get(&id).is_none_or(|live| live.job.state != JobState::Pending || live.standing.admitted) {
            return;
        }
        let obstacle = self.obstacle(id);
        let live = self.live(id);
        live.job.reason = obstacle.unwrap_or_default().into();
        live.standing.admitted = obstacle.is_none();
        if obstacle == Some("DependencyNeverSatisfied") && live.terms.cancel_if_never {
            live.job.note = "its dependencies can never be met".into();
            self.conclude(id, JobState::Cancelled);
        } else if obstacle.is_none() {
            self.queue.entering.insert(id);
            self.remind(self.now(), Due::Pass);
        }
    }

    fn obstacle(&mut self, id: JobId) -> Option<&'static str> {
        if self.jobs[&id].job.held {
            return Some("JobHeldUser");
        }
        if let reason @ Some(_) = self.unmet_dependency(id) {
            return reason;
        }
        let Live { job, terms, .. } = &self.jobs[&id];
        if let Some(begin) = terms.begin.filter(|&begin| begin > self.now()) {
            self.remind(begin, Due::Begin(id));
            return Some("BeginTime");
        }
        if self.settings.stopped.contains(&job.partition) {
            return Some("PartitionDown");
        }
        let array = job.task.and_then(|task| Some((task.array, task.at_once? as usize, "JobArrayTaskLimit")));
        // The machine itself limits how many wide jobs run at once.
        let most = self.queue.most_scripts;
        let is_narrow =
            job.kind == JobKind::Script && u64::from(job.cpus).saturating_mul(most as u64) < self.site.centre.cores();
        let gates = array.into_iter().chain(is_narrow.then_some((HOST, most, "HostJobLimit")));
        gates.into_iter().find(|&(key, room, _)| !self.pass(id, key, room)).map(|gate| gate.2)
    }

    /// Lets a job through a gate, or puts it in line there.
    fn pass(&mut self, id: JobId, key: JobId, room: usize) -> bool {
        let passed = &mut self.jobs.get_mut(&id).expect("it is being considered").standing.passed;
        let gate = self.queue.gates.entry(key).or_insert_with(|| Gate { room, ..Gate::default() });
        if passed.contains(&key) {
            return true;
        }
        if gate.inside == gate.room || !gate.waiting.is_empty() {
            gate.waiting.insert(id);
            return false;
        }
        gate.inside += 1;
        passed.push(key);
        true
    }

    /// Takes a job out of the scheduler and out of every line.
    pub(super) fn withdraw(&mut self, id: JobId) {
        self.give_back_nodes(id);
        self.queue.entering.remove(&id);
        let live = self.live(id);
        let (passed, family) = (std::mem::take(&mut live.standing).passed, live.family());
        for key in [family, HOST] {
            let Some(gate) = self.queue.gates.get_mut(&key) else { continue };
            gate.waiting.remove(&id);
            if passed.contains(&key) {
                gate.inside -= 1;
                self.chores.push_back(Chore::Open(key));
            }
        }
    }

    /// Has a job that does not run go through all this again.
    pub(super) fn wait_afresh(&mut self, id: JobId) {
        self.withdraw(id);
        let job = &mut self.live(id).job;
        (job.eligible, job.start, job.end) = (None, None, None);
        self.set_state(id, JobState::Pending);
        self.chores.push_back(Chore::Consider(id));
    }
}
