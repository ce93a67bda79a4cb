//! The clocks of a rank's threads.
//!
//! Each thread has a clock of its own, which its work moves on as if it had a core to itself. A thread that is woken
//! goes on from the clock of the one that woke it. Where threads come together, they have also taken at least as long
//! as the rank's cores need for all their work.
//!
//! These clocks leave out the time that passes while one thread is alone. [`Ledger::front`] ties them to the rank's.

use std::collections::BTreeMap;

use maquette_units::Time;

use super::team::{Team, TeamId};
use super::watch::Watch;

pub(crate) type Id = usize;

/// What threads wait on, by its address.
pub(crate) type Object = usize;

/// Nobody tells of this one's end.
pub(crate) const NOTHING: Object = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Working,
    /// It has just yielded its core, and may do so again.
    Spinning,
    /// It is in code that takes no time, and will come out by itself.
    Inside,
    /// It waits for the others to reach its clock.
    Ahead,
    /// It waits in MPI, and lets other threads in. Its clock is the rank's.
    Receiving,
    Parked(Object),
    /// It was parked, and has been woken at this time.
    Woken(Object, Time),
    AtBarrier,
    AwaitingTasks,
    /// It belongs to OpenMP, and to no team.
    Idle,
    Gone,
}

pub(crate) struct Thread {
    pub clock: Time,
    pub state: State,
    pub team: Option<TeamId>,
    /// It has done real work since it was last woken, or woke another.
    pub has_toiled: bool,
    pub watch: Watch,
}

pub(crate) struct Ledger {
    pub threads: Vec<Thread>,
    pub teams: Vec<Option<Team>>,
    pub cores: u64,
    /// How many times as long work takes on the machine.
    pub scale: f64,
    /// How far the rank itself has got.
    pub front: Time,
    /// The rank's simulated time at the front, and whether that is up to date.
    pub date: (Time, bool),
    /// How much of the threads' lead over the front may be sleep.
    pub slept: Time,
    /// When the cores could have finished all work so far.
    drained: Time,
    /// The latest clock at which a thread has stopped or woken another, since all last came together.
    unheard: Option<Time>,
    /// What has been lost to a lack of cores.
    pub crowding: Time,
    /// A thread outside OpenMP has yielded after work, as those of Rayon and TBB do while they look for more.
    pub has_foragers: bool,
    /// The last clocks of threads that have ended, by their `pthread_t`.
    pub ends: BTreeMap<Object, Time>,
}

impl Ledger {
    pub const NEW: Self = Self {
        threads: Vec::new(),
        teams: Vec::new(),
        cores: 1,
        scale: 0.0,
        front: Time::ZERO,
        date: (Time::ZERO, false),
        slept: Time::ZERO,
        drained: Time::ZERO,
        unheard: None,
        crowding: Time::ZERO,
        has_foragers: false,
        ends: BTreeMap::new(),
    };

    pub fn admit(&mut self, clock: Time, state: State) -> Id {
        self.note_idle_cores(clock);
        let id = self.threads.iter().position(|thread| thread.state == State::Gone).unwrap_or(self.threads.len());
        let thread = Thread { clock, state, team: None, has_toiled: false, watch: Watch::default() };
        self.threads.splice(id..self.threads.len().min(id + 1), [thread]);
        id
    }

    pub fn book(&mut self, id: Id, work: Time) {
        self.threads[id].clock += work;
        self.drained += Time(work.0 / self.cores);
    }

    /// Moves a thread's clock on with no work.
    pub fn rest(&mut self, id: Id, span: Time) {
        let thread = &mut self.threads[id];
        self.slept = (self.slept + span).min(thread.clock + span - self.front).max(self.slept);
        thread.clock += span;
    }

    pub fn raise(&mut self, id: Id, clock: Time) {
        self.threads[id].clock = self.threads[id].clock.max(clock);
    }

    /// The clock of a thread that can go on with no help from the others.
    pub fn position(&self, thread: &Thread) -> Option<Time> {
        match thread.state {
            State::Working | State::Woken(..) if thread.watch.is_away => None,
            State::Working | State::Inside | State::Ahead => Some(thread.clock),
            State::Woken(_, at) => Some(thread.clock.max(at)),
            State::Receiving => Some(self.front),
            _ => None,
        }
    }

    pub fn others(&self, id: Id) -> impl Iterator<Item = &Thread> {
        self.threads.iter().enumerate().filter(move |&(other, _)| other != id).map(|(_, thread)| thread)
    }

    pub fn is_alone(&self, id: Id) -> bool {
        self.others(id).all(|thread| self.position(thread).is_none()) && self.awaited_members().is_none()
    }

    /// Work is about to start at `clock`. Cores that were idle until then can't make up for it.
    pub fn note_idle_cores(&mut self, clock: Time) {
        let positions = self.threads.iter().filter_map(|thread| self.position(thread));
        self.drained = self.drained.max(positions.fold(clock, Time::min));
    }

    /// When threads that are ready at `clock` go on, if no other is at work.
    pub fn when_drained(&mut self, clock: Time) -> Time {
        self.crowding += self.drained - clock;
        self.drained = self.drained.max(clock);
        self.drained
    }

    pub fn has_unheard(&self) -> bool {
        self.unheard.is_some()
    }

    /// A thread that finds the others done has no need to wait for them on the host, but would have had to.
    pub fn gather(&mut self, id: Id) {
        if self.threads[id].team.is_none()
            && self.is_alone(id)
            && let Some(latest) = self.unheard.take()
        {
            self.threads[id].clock = self.when_drained(self.threads[id].clock.max(latest));
        }
    }

    fn publish(&mut self, id: Id) {
        self.unheard = self.unheard.max(Some(self.threads[id].clock));
    }

    pub fn park(&mut self, id: Id, state: State) {
        self.publish(id);
        self.threads[id].state = state;
    }

    pub fn is_awaited(&self, object: Object) -> bool {
        self.threads.iter().any(|thread| thread.state == State::Parked(object))
    }

    /// The first of a row of calls that wake threads comes after all that has ended. The rest follow it at once.
    pub fn wake(&mut self, id: Id, object: Object, most: usize) {
        if self.is_awaited(object) && std::mem::take(&mut self.threads[id].has_toiled) {
            self.gather(id);
        }
        self.rouse(id, object, most);
        self.publish(id);
    }

    fn rouse(&mut self, id: Id, object: Object, most: usize) {
        let clock = self.threads[id].clock;
        self.note_idle_cores(clock);
        for thread in self.threads.iter_mut().filter(|thread| thread.state == State::Parked(object)).take(most) {
            thread.state = State::Woken(object, clock);
        }
    }

    /// The kernel may have woken another of an object's threads than [`Self::wake`] did.
    pub fn unpark(&mut self, id: Id, object: Object, is_woken: bool) {
        let has_wake_up = |&other: &Id| matches!(self.threads[other].state, State::Woken(it, _) if it == object);
        let holder = [id].into_iter().chain((0..self.threads.len()).filter(|_| is_woken)).find(has_wake_up);
        if let Some(holder) = holder
            && let State::Woken(_, at) = std::mem::replace(&mut self.threads[holder].state, State::Parked(object))
        {
            self.raise(id, at);
        }
        (self.threads[id].state, self.threads[id].has_toiled) = (State::Working, false);
    }

    /// The first thread to leave a barrier does so for all that `are_there`, and no sooner than `least`.
    pub fn release(&mut self, least: Time, are_there: impl Fn(&Thread) -> bool) -> Time {
        let mut clock = self.threads.iter().filter(|it| are_there(it)).map(|it| it.clock).fold(least, Time::max);
        if self.threads.iter().all(|thread| are_there(thread) || self.position(thread).is_none()) {
            clock = self.when_drained(clock);
        }
        for thread in self.threads.iter_mut().filter(|it| are_there(it)) {
            (thread.clock, thread.state) = (clock, State::Inside);
        }
        clock
    }

    pub fn end(&mut self, id: Id, handle: Object) {
        self.rouse(id, handle, 1);
        self.ends.insert(handle, self.threads[id].clock);
        (self.threads[id].state, self.threads[id].team) = (State::Gone, None);
    }

    pub fn join(&mut self, id: Id, handle: Object) {
        let end = self.ends.remove(&handle).unwrap_or_default();
        self.raise(id, end);
        if self.is_alone(id) {
            self.threads[id].clock = self.when_drained(self.threads[id].clock);
        }
    }

    /// Brings the rank and a thread to the later of their clocks. Returns the work and the sleep that the rank gains.
    pub fn commit(&mut self, id: Id) -> (Time, Time) {
        let lead = self.threads[id].clock - self.front;
        let sleep = if self.scale > 0.0 { lead.min(self.slept) } else { lead };
        self.slept = self.slept - sleep;
        self.front += lead;
        self.date.0 += lead;
        self.threads[id].clock = self.front;
        (lead - sleep, sleep)
    }

    /// Takes in the rank's simulated time, if it is known.
    pub fn redate(&mut self, now: Option<Time>) {
        if let (Some(now), (before, true)) = (now, self.date) {
            self.front += now - before;
        }
        self.date = (now.unwrap_or(self.date.0), now.is_some());
    }

    /// A thread's clock in the rank's simulated time.
    pub fn reading(&self, id: Id) -> Time {
        self.date.0 + self.threads[id].clock - self.front
    }
}
