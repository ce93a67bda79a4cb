//! Slurm: a main scheduler that follows priority strictly at every event, and a periodic backfill.

mod preempt;
mod priority;
mod settings;
mod shares;

use rustc_hash::FxHashMap;

use self::priority::Priorities;
pub use self::settings::{Association, Backfill, Preempt, SlurmSettings, Weights};
use super::{Rule, behind};
use crate::floor::{Floor, Slot};
use crate::planner::Booking;
use crate::{FOREVER, Job, Name, Names, NodeSet, Reason, Seconds, nodes};

/// How many jobs a backfill cycle looks at, once planning has used up its allowance.
const FEW: usize = 8;

pub struct Slurm {
    priorities: Priorities,
    backfill: Option<Backfill>,
    preempt: Preempt,
    calculation: Seconds,
    next_calculation: Seconds,
    last_cycle: Seconds,
    /// Whether anything has changed since the last backfill cycle.
    changed: bool,
}

/// The first multiple of a period after now.
fn next_tick(floor: &Floor, period: Seconds) -> Seconds {
    floor.now + period - (floor.now - floor.origin) % period
}

impl Slurm {
    pub fn new(floor: &Floor, settings: &SlurmSettings) -> Self {
        Self {
            priorities: Priorities::new(floor, settings),
            backfill: settings.backfill.map(|backfill| Backfill { interval: backfill.interval.max(1), ..backfill }),
            preempt: settings.preempt,
            calculation: settings.calculation.max(1),
            next_calculation: floor.now,
            last_cycle: floor.now - 1,
            changed: false,
        }
    }

    fn started(&mut self, floor: &Floor, slot: Slot) {
        let (job, cores) = (&floor[slot].job, floor[slot].booking.as_ref().map_or(0, |booking| booking.cores));
        let member = self.priorities.shares.find(job.user, job.account);
        self.priorities.shares.change(member, floor.now, cores.into());
        self.priorities.remove(floor, slot);
        self.changed = true;
    }

    /// A job that cannot start closes its partition, and that partition's nodes to all the others.
    fn main_scheduler(&mut self, floor: &mut Floor) {
        let (mut closed, mut avoid) = (Vec::new(), NodeSet::new());
        loop {
            let open = self.priorities.lines.iter().enumerate().filter(|(queue, _)| !closed.contains(queue));
            let firsts = open.filter_map(|(queue, line)| Some((line.front()?.rank, line.front()?.slot, queue)));
            let Some((_, slot, queue)) = firsts.min() else { return };
            if floor.try_start(slot, &avoid) || preempt::make_room(floor, self.preempt, slot, &avoid) {
                self.started(floor, slot);
            } else if self.priorities.lines.len() == 1 {
                return;
            } else {
                closed.push(queue);
                avoid = nodes::union(avoid.into_iter().chain(floor.site.queues[queue].nodes.iter().cloned()));
            }
        }
    }

    /// The jobs that a cycle looks at, in order.
    fn candidates(&self, floor: &mut Floor, limits: Backfill) -> Vec<Slot> {
        let mut depth = limits.depth;
        if depth.min(self.priorities.waiting()) > FEW && !floor.can_afford() {
            floor.totals.shortened_passes += 1;
            depth = FEW;
        }
        let reach = if limits.per_user == usize::MAX || depth == FEW { depth } else { usize::MAX };
        let lines = self.priorities.lines.iter();
        let mut tickets = Vec::from_iter(lines.flat_map(|line| line.iter().take(reach.min(limits.per_partition))));
        tickets.sort_by_key(|ticket| ticket.rank);
        floor.charge(15 * tickets.len());
        let mut of_users = FxHashMap::<Name, usize>::default();
        let allowed = tickets.iter().map(|ticket| ticket.slot).filter(|&slot| {
            limits.per_user == usize::MAX || {
                let count = of_users.entry(floor[slot].job.user).or_default();
                *count += 1;
                *count <= limits.per_user
            }
        });
        allowed.take(depth).collect()
    }

    /// Each job starts or else reserves, and as in Slurm a reservation takes its nodes whole. Reservations last only
    /// for the cycle, so they are made only when a later job might start.
    fn cycle(&mut self, floor: &mut Floor, limits: Backfill) {
        let (jobs, now) = (self.candidates(floor, limits), floor.now);
        let mut passed_over = vec![Vec::new(); floor.pools.len()];
        let mut reserved = Vec::new();
        for slot in jobs {
            let pool = floor[slot].pool;
            let fits = |floor: &mut Floor| {
                floor.free(pool) >= floor[slot].demand.cores.into() && floor.find(slot, now, now, &[]).is_some()
            };
            let mut earlier = 0;
            while earlier < passed_over[pool].len() && fits(floor) {
                let other = passed_over[pool][earlier];
                if let Some(booking) = floor.find(other, now, now + limits.window, &[]) {
                    floor.book(other, Booking { whole: true, ..booking });
                    reserved.push(other);
                }
                earlier += 1;
            }
            passed_over[pool].drain(..earlier);
            if passed_over[pool].is_empty() && floor.try_start(slot, &[]) {
                self.started(floor, slot);
            } else {
                passed_over[pool].push(slot);
            }
        }
        reserved.into_iter().for_each(|slot| drop(floor.unbook(slot)));
    }

    fn first_in_pool(&self, floor: &Floor, pool: usize) -> Option<Slot> {
        let firsts = self.priorities.lines.iter().filter_map(|line| line.front());
        firsts
            .filter(|ticket| floor[ticket.slot].pool == pool)
            .min_by_key(|ticket| ticket.rank)
            .map(|ticket| ticket.slot)
    }
}

impl Rule for Slurm {
    fn introduce(&mut self, job: &Job, names: &Names) {
        self.priorities.shares.introduce(job.user, job.account, names);
    }

    fn enqueue(&mut self, floor: &mut Floor, slot: Slot) {
        floor[slot].demand.consecutive = true;
        self.priorities.add(floor, slot);
        self.changed = true;
    }

    fn withdraw(&mut self, floor: &mut Floor, slot: Slot) {
        self.priorities.remove(floor, slot);
    }

    fn resumed(&mut self, now: Seconds, user: Name, account: Name, cores: u32) {
        let member = self.priorities.shares.find(user, account);
        self.priorities.shares.change(member, now, cores.into());
    }

    fn ended(&mut self, now: Seconds, user: Name, account: Name, cores: u32) {
        let member = self.priorities.shares.find(user, account);
        self.priorities.shares.change(member, now, -i64::from(cores));
    }

    fn freed(&mut self, _floor: &mut Floor, _pool: usize) {
        self.changed = true;
    }

    fn pass(&mut self, floor: &mut Floor) -> Seconds {
        if floor.now >= self.next_calculation && self.priorities.drift() {
            self.next_calculation = next_tick(floor, self.calculation);
            if floor.can_afford() {
                self.changed |= self.priorities.refresh(floor);
            } else {
                floor.totals.shortened_passes += 1;
            }
        }
        self.main_scheduler(floor);
        let any_free = |floor: &Floor| (0..floor.pools.len()).any(|pool| floor.free(pool) > 0);
        let mut wake = FOREVER;
        if let Some(limits) = self.backfill.filter(|_| self.changed && self.priorities.waiting() > 1 && any_free(floor))
        {
            if (floor.now - floor.origin) % limits.interval == 0 && floor.now > self.last_cycle {
                self.cycle(floor, limits);
                (self.last_cycle, self.changed) = (floor.now, false);
            } else {
                wake = next_tick(floor, limits.interval);
            }
        }
        if self.priorities.drift() && any_free(floor) { wake.min(self.next_calculation) } else { wake }
    }

    fn obstacle(&self, floor: &Floor, slot: Slot) -> Option<Reason> {
        let first = self.first_in_pool(floor, floor[slot].pool)?;
        let harmless = floor.forecast(first).is_some_and(|start| start >= floor.now + floor[slot].demand.length);
        behind(floor, slot, Some(first).filter(|_| !(harmless && self.changed && self.backfill.is_some())))
    }

    fn expected_start(&self, floor: &Floor, slot: Slot) -> Option<Seconds> {
        (self.first_in_pool(floor, floor[slot].pool) == Some(slot)).then(|| floor.forecast(slot))?
    }
}
