//! The state that policies act on: jobs, planners and timers.

mod admission;
mod limits;
mod live;
mod outages;
mod planning;
mod power;
mod running;
mod staging;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::ops::{Index, IndexMut};

use self::admission::Admission;
use self::limits::Gate;
use self::outages::Outages;
use self::power::Power;
pub use self::staging::Files;
use self::staging::Stage;
use crate::planner::{Booking, Demand, Detail, Planner};
use crate::site::Site;
use crate::{Centre, Event, Job, JobId, Name, Seconds, Totals};

/// The place of an unfinished job. It is used again.
pub type Slot = u32;

/// The longest time limit: ten years.
pub const LONGEST: Seconds = 3653 * 86_400;

/// The planning that may be done at once, and that each job adds, in the units of [`Planner::work`].
const ALLOWANCE: (u64, u64) = (3_000_000_000, 80_000);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Gone,
    Deferred,
    Held,
    /// A limit keeps it from the policy.
    Limited,
    Queued,
    Running,
}

#[derive(Debug, Default)]
pub struct Entry {
    pub id: JobId,
    /// With its limit filled in.
    pub job: Job,
    pub queue: usize,
    pub pool: usize,
    pub qos: Option<usize>,
    pub demand: Demand,
    pub state: State,
    /// Its turn among all that have come to the policy.
    pub turn: u64,
    /// Its reservation, or what it holds.
    pub booking: Option<Booking>,
    pub files: Files,
    /// When its reservation was last changed.
    booked_at: Seconds,
    /// When it began to run, or will.
    pub start: Seconds,
    /// The work that earlier runs have saved.
    saved: Seconds,
    failures: u32,
    /// The one timer that is still meant for it.
    timer: u64,
    /// Its place among its pool's running jobs.
    place: usize,
}

/// Something that is due. Those of one instant are handled in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Eligible,
    End,
    Begin,
    StagedOut,
    Reopen,
    Repair,
    Resize,
    Failure,
}

/// What the policy has yet to hear.
pub enum Notice {
    Queued(Slot),
    /// A run has ended.
    Ended {
        pool: usize,
        user: Name,
        account: Name,
        cores: u32,
    },
    /// Something else has been freed.
    Freed(usize),
    /// Reservations may no longer hold.
    Upset(usize),
    /// A queued job no longer fits its partition.
    Unfit(Slot, crate::Refusal),
}

pub struct Pool {
    pub planner: Planner,
    pub running: Vec<Slot>,
    /// The queued jobs by turn, kept only where nodes can lie wrongly.
    waiting: BTreeMap<u64, Slot>,
    /// Queues and demands for which there is no room now.
    misses: Vec<(usize, Demand)>,
    /// The instant and the planner's count of releases for which that holds.
    misses_as_of: (Seconds, u64),
}

pub struct Floor {
    pub now: Seconds,
    pub origin: Seconds,
    pub site: Site,
    pub pools: Vec<Pool>,
    pub notices: VecDeque<Notice>,
    pub events: Vec<Event>,
    pub totals: Totals,
    /// Whether files are staged while a job waits, rather than once it has its nodes.
    pub early_staging: bool,
    entries: Vec<Entry>,
    vacant: Vec<Slot>,
    slots: Vec<Slot>,
    /// When, what, its number and its subject.
    timers: BinaryHeap<Reverse<(Seconds, Due, u64, u32)>>,
    /// Numbers timers and turns.
    counter: u64,
    work: u64,
    admission: Admission,
    gate: Gate,
    outages: Outages,
    power: Option<Power>,
    stage: Option<Stage>,
}

impl Index<Slot> for Floor {
    type Output = Entry;
    fn index(&self, slot: Slot) -> &Entry {
        &self.entries[slot as usize]
    }
}

impl IndexMut<Slot> for Floor {
    fn index_mut(&mut self, slot: Slot) -> &mut Entry {
        &mut self.entries[slot as usize]
    }
}

impl Floor {
    pub fn new(centre: &Centre, origin: Seconds) -> Self {
        let mut site = Site::new(centre);
        site.regroup(std::iter::empty());
        let pool = |pool| Pool {
            planner: site.planner(pool, origin),
            running: Vec::new(),
            waiting: BTreeMap::new(),
            misses: Vec::new(),
            misses_as_of: (origin, 0),
        };
        let mut floor = Self {
            now: origin,
            origin,
            pools: (0..site.pools.len()).map(pool).collect(),
            notices: VecDeque::new(),
            events: Vec::new(),
            totals: Totals::default(),
            early_staging: false,
            entries: Vec::new(),
            vacant: Vec::new(),
            slots: Vec::new(),
            timers: BinaryHeap::new(),
            counter: 0,
            work: 0,
            admission: Admission::new(&site),
            gate: Gate::new(&site),
            outages: Outages::new(centre),
            power: centre.power.map(|saving| Power::new(saving, centre.nodes(), origin)),
            stage: centre.staging.as_ref().map(|staging| Stage::new(staging, centre.nodes(), origin)),
            site,
        };
        for (index, resize) in centre.resizes.iter().enumerate() {
            floor.set_timer(origin + resize.at, Due::Resize, index as u32);
        }
        floor.await_failure();
        floor
    }

    pub fn slot(&self, job: JobId) -> Option<Slot> {
        self.slots.get(job as usize).copied().filter(|&slot| slot != Slot::MAX)
    }

    pub fn unfinished(&self) -> usize {
        self.entries.len() - self.vacant.len()
    }

    pub fn entries(&self) -> impl Iterator<Item = (Slot, &Entry)> {
        (0..).zip(&self.entries).filter(|(_, entry)| entry.state != State::Gone)
    }

    /// Counts work that a policy does by itself.
    pub fn charge(&mut self, work: usize) {
        self.work += work as u64;
    }

    /// Whether planning has so far stayed within what keeps a replay's time in proportion to its jobs.
    pub fn can_afford(&self) -> bool {
        let work = self.work + self.pools.iter().map(|pool| pool.planner.work()).sum::<u64>();
        work < ALLOWANCE.0 + ALLOWANCE.1 * self.slots.len() as u64
    }

    pub fn advance(&mut self, now: Seconds) {
        self.now = now;
        self.pools.iter_mut().for_each(|pool| pool.planner.cores.advance(now));
    }

    fn count(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    fn set_timer(&mut self, at: Seconds, due: Due, subject: u32) -> u64 {
        let number = self.count();
        self.timers.push(Reverse((at, due, number, subject)));
        number
    }

    pub fn next_timer(&self) -> Option<Seconds> {
        self.timers.peek().map(|timer| timer.0.0)
    }

    /// Handles one timer that is due, if there is one.
    pub fn ring(&mut self) -> bool {
        let Some(&Reverse((_, due, number, subject))) = self.timers.peek().filter(|timer| timer.0.0 <= self.now) else {
            return false;
        };
        self.timers.pop();
        match due {
            Due::Eligible | Due::End | Due::Begin if self[subject].timer != number => {}
            Due::Eligible => self.make_ready(subject),
            Due::End => self.expire(subject),
            Due::Begin => self.begin(subject),
            Due::StagedOut => self.finish_stage_outs(subject as usize, number),
            Due::Reopen => self.reopen(number),
            Due::Repair => self.repair_if_due(subject),
            Due::Resize => {
                let resize = self.site.centre.resizes[subject as usize].clone();
                let queue = self.site.queues.iter().position(|queue| queue.rules.name == resize.partition);
                self.resize(queue.expect("the centre was checked"), resize.nodes);
            }
            Due::Failure => self.fail_at_random(),
        }
        true
    }

    fn enqueue(&mut self, slot: Slot) {
        let turn = self.count();
        (self[slot].state, self[slot].turn) = (State::Queued, turn);
        let pool = &mut self.pools[self.entries[slot as usize].pool];
        if pool.planner.detail == Detail::Named {
            pool.waiting.insert(turn, slot);
        }
        self.notices.push_back(Notice::Queued(slot));
    }

    fn dequeue(&mut self, slot: Slot) {
        let entry = &self.entries[slot as usize];
        self.pools[entry.pool].waiting.remove(&entry.turn);
    }

    /// Takes a waiting job out of every line that the floor keeps, and leaves it held.
    pub fn set_aside(&mut self, slot: Slot) {
        if self[slot].state == State::Queued {
            self.dequeue(slot);
            self.unbook(slot);
            self.drop_files(slot);
            self.notices.push_back(Notice::Freed(self[slot].pool));
        }
        self.leave_gate(slot);
        (self[slot].state, self[slot].timer) = (State::Held, 0);
    }

    /// Forgets a job that holds nothing any more.
    pub fn retire(&mut self, slot: Slot) {
        self.refund(slot);
        let entry = &mut self.entries[slot as usize];
        (entry.state, entry.timer) = (State::Gone, 0);
        self.slots[entry.id as usize] = Slot::MAX;
        self.vacant.push(slot);
    }
}
