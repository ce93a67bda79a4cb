//! Nodes that are out of service, by plan or by failure.

use std::collections::BTreeMap;
use std::ops::Range;

use maquette_units::{GOLDEN_GAMMA, scramble};

use super::{Due, Floor, Notice, Slot};
use crate::planner::{Booking, Demand, Detail, Planner, Search};
use crate::{Centre, Ending, Event, FOREVER, Maintenance, NodeSet, Refusal, Seconds, nodes};

pub struct Outages {
    /// For each kind of window, the first turn that is not booked yet.
    turns: Vec<i64>,
    /// After how long the windows repeat, at most.
    pub(super) cycle: Seconds,
    /// Booked windows and their pools, by the timer that ends them.
    windows: BTreeMap<u64, (usize, Booking)>,
    down: BTreeMap<u32, (usize, Booking)>,
    random: u64,
    /// When the next failure comes, since the origin and before rounding.
    next_failure: f64,
}

/// How many windows it takes to go round all the nodes.
fn turns_in_cycle(window: &Maintenance, total: u32) -> u32 {
    let count = window.nodes.as_ref().map_or(total, |nodes| nodes.len() as u32);
    window.at_a_time.map_or(1, |some| count.div_ceil(some))
}

/// When a window opens for the `turn`th time, since the origin, and on which nodes.
fn opening(window: &Maintenance, turn: i64, total: u32) -> Option<(Seconds, NodeSet)> {
    let start = window.start + if turn == 0 { 0 } else { window.every? * turn };
    let mut nodes = window.nodes.clone().unwrap_or(0..total);
    if let Some(some) = window.at_a_time {
        nodes.start += (turn % i64::from(turns_in_cycle(window, total))) as u32 * some;
        nodes.end = nodes.end.min(nodes.start.saturating_add(some));
    }
    Some((start, nodes::one(nodes)))
}

impl Maintenance {
    /// Its openings that end after a time, with their nodes in a centre of so many.
    pub fn openings(&self, after: Seconds, total: u32) -> impl Iterator<Item = (Seconds, NodeSet)> {
        let first = self.every.map_or(0, |every| ((after - self.start - self.length) / every).max(0));
        let openings = (first..).map_while(move |turn| opening(self, turn, total));
        openings.filter(move |opening| opening.0 + self.length > after)
    }
}

impl Outages {
    pub fn new(centre: &Centre) -> Self {
        let cycle = |window: &Maintenance| Some(window.every? * i64::from(turns_in_cycle(window, centre.nodes())));
        Self {
            turns: vec![0; centre.maintenance.len()],
            cycle: centre.maintenance.iter().filter_map(cycle).max().unwrap_or(0),
            windows: BTreeMap::new(),
            down: BTreeMap::new(),
            random: scramble(centre.failures.map_or(0, |failures| failures.seed)),
            next_failure: 0.0,
        }
    }

    /// Uniform in (0, 1).
    fn draw(&mut self) -> f64 {
        self.random = self.random.wrapping_add(GOLDEN_GAMMA);
        ((scramble(self.random) >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }
}

impl Floor {
    /// Books every window that opens before `until`. Returns whether there was a new one.
    pub(super) fn book_windows(&mut self, until: Seconds) -> bool {
        let mut booked = false;
        for kind in 0..self.outages.turns.len() {
            let (window, total) = (self.site.centre.maintenance[kind].clone(), self.site.centre.nodes());
            while let Some((start, nodes)) = opening(&window, self.outages.turns[kind], total)
                && self.origin + start < until
            {
                self.outages.turns[kind] += 1;
                let (start, end, now) = (self.origin + start, self.origin + start + window.length, self.now);
                for pool in (0..self.pools.len()).filter(|_| end > now) {
                    let booking = self.pools[pool].planner.outage(&nodes, start, end);
                    self.pools[pool].planner.book(&booking);
                    let timer = self.set_timer(end, Due::Reopen, 0);
                    self.outages.windows.insert(timer, (pool, booking));
                    booked = true;
                }
            }
        }
        booked
    }

    /// A pool's planner with the windows that are not booked yet, as far as a job that ends at `end` could meet them.
    pub(super) fn with_windows(&self, pool: usize, end: Seconds, length: Seconds) -> Planner {
        let (centre, mut planner) = (&self.site.centre, self.pools[pool].planner.clone());
        let last_first = centre.maintenance.iter().map(|window| window.start + window.length).max().unwrap_or(0);
        let until = last_first.max(end - self.origin) + 2 * self.outages.cycle + length;
        for (window, &turn) in centre.maintenance.iter().zip(&self.outages.turns) {
            let openings = (turn..).map_while(|turn| opening(window, turn, centre.nodes()));
            for (start, nodes) in openings.take_while(|opening| opening.0 < until) {
                planner.book(&planner.outage(&nodes, self.origin + start, self.origin + start + window.length));
            }
        }
        planner
    }

    pub(super) fn reopen(&mut self, timer: u64) {
        if let Some((pool, booking)) = self.outages.windows.remove(&timer) {
            self.pools[pool].planner.release(&booking);
            self.notices.push_back(Notice::Freed(pool));
        }
    }

    /// Whether a queue that is empty could meet a demand, between the windows that come again.
    pub(super) fn ever_fits(&mut self, queue: usize, demand: Demand) -> Result<(), Refusal> {
        let cycle = self.outages.cycle;
        if cycle == 0 && !self.site.shapes.can_refuse() {
            return Ok(());
        }
        let lasting = |length: Seconds| Demand { length: length.min(2 * cycle).max(1), ..demand };
        // If a longer job fits, so does this one, and its verdict serves for many time limits.
        let longer = lasting((demand.length as u64).next_power_of_two() as Seconds);
        self.verdict(queue, longer).or_else(|_| self.verdict(queue, lasting(demand.length)))
    }

    fn verdict(&mut self, queue: usize, demand: Demand) -> Result<(), Refusal> {
        let cycle = self.outages.cycle;
        *self.admission.verdicts.entry((queue, demand)).or_insert_with(|| {
            let (centre, queue) = (&self.site.centre, &self.site.queues[queue]);
            let from = centre.maintenance.iter().map(|window| window.start).max().unwrap_or(0);
            let search = Search { from, latest: from + 2 * cycle, allowed: &queue.nodes, preferred: &[] };
            let mut planner = self.site.planner(queue.pool, from);
            planner.find(&demand, search).ok_or(Refusal::TooLarge)?;
            for window in centre.maintenance.iter().filter(|window| window.every.is_some()) {
                let openings = (0..).map_while(|turn| opening(window, turn, centre.nodes()));
                for (start, nodes) in openings.take_while(|opening| opening.0 < search.latest + demand.length) {
                    planner.book(&planner.outage(&nodes, start, start + window.length));
                }
            }
            planner.find(&demand, search).map(drop).ok_or(Refusal::Maintenance)
        })
    }

    /// The cores of a pool that are out of service at some time from now to `until`.
    pub fn out_of_service(&self, pool: usize, until: Seconds) -> i64 {
        let outages = self.outages.windows.values().chain(self.outages.down.values());
        outages
            .filter(|outage| outage.0 == pool && outage.1.start < until)
            .map(|outage| i64::from(outage.1.cores))
            .sum()
    }

    pub(super) fn await_failure(&mut self) {
        if let Some(failures) = self.site.centre.failures {
            let mean = failures.node_mtbf as f64 / f64::from(self.site.centre.nodes());
            self.outages.next_failure -= mean * self.outages.draw().ln();
            self.set_timer(self.origin + self.outages.next_failure.ceil() as Seconds, Due::Failure, 0);
        }
    }

    pub(super) fn fail_at_random(&mut self) {
        let node = (self.outages.draw() * f64::from(self.site.centre.nodes())) as u32;
        let repair = self.site.centre.failures.map_or(0, |failures| failures.repair);
        if !self.outages.down.contains_key(&node) {
            self.take_down(node, self.now + repair, true);
        }
        self.await_failure();
    }

    /// Takes a node out of service. If it has `failed`, so have its jobs.
    pub fn take_down(&mut self, node: u32, until: Seconds, failed: bool) {
        let Some(pool) = self.site.pool_of(node) else { return };
        if let Some((_, earlier)) = self.outages.down.remove(&node) {
            self.pools[pool].planner.release(&earlier);
        }
        let booking = self.pools[pool].planner.outage(&nodes::one(node..node + 1), self.now, until.max(self.now));
        self.notices.push_back(Notice::Upset(pool));
        if failed {
            self.totals.failures += 1;
            self.events.push(Event::NodeFailed(node));
            for slot in self.jobs_on(pool, node, booking.cores) {
                self.end(slot, Ending::Failed);
            }
        }
        self.pools[pool].planner.book(&booking);
        if until < FOREVER {
            self.set_timer(booking.end, Due::Repair, node);
        }
        self.outages.down.insert(node, (pool, booking));
        self.regroup();
    }

    /// Gives nodes no new jobs.
    pub fn drain(&mut self, set: &[Range<u32>], until: Seconds) {
        let set = nodes::common(set, &nodes::one(0..self.site.centre.nodes()));
        nodes::each(&set).for_each(|node| self.take_down(node as u32, until, false));
        for share in Vec::from_iter(self.holders().flat_map(|slot| self.place(slot))) {
            nodes::within(&set, share.nodes).for_each(|busy| self.count_down_nodes(busy, -(share.cores as i32)));
        }
    }

    /// The cores of a draining node count as out of service only once its jobs have given them back.
    pub(super) fn count_down_nodes(&mut self, among: Range<u32>, cores: i32) {
        let mut upset = None;
        for (_, (pool, booking)) in self.outages.down.range_mut(among) {
            self.pools[*pool].planner.cores.add(booking.start, booking.end, -i64::from(cores));
            booking.cores = booking.cores.saturating_add_signed(cores);
            upset = Some(Notice::Upset(*pool));
        }
        self.notices.extend(upset);
    }

    /// Where cores are only counted, the jobs that lie on so many, from a random one on.
    fn jobs_on(&mut self, pool: usize, node: u32, cores: u32) -> Vec<Slot> {
        let held =
            |floor: &Self, slot: Slot| floor[slot].booking.as_ref().map_or(0, |booking| i64::from(booking.cores));
        let running = self.pools[pool].running.clone().into_iter();
        if self.pools[pool].planner.detail != Detail::Cores {
            let holds = |booking: &Booking| booking.shares.iter().any(|share| share.nodes.contains(&node));
            return running.filter(|&slot| self[slot].booking.as_ref().is_some_and(holds)).collect();
        }
        let in_service =
            running.clone().map(|slot| held(self, slot)).sum::<i64>() + self.pools[pool].planner.cores.free();
        let first = (self.outages.draw() * (in_service - i64::from(cores) + 1) as f64) as i64;
        let mut next = 0;
        let struck = running.filter(|&slot| {
            let from = next;
            next += held(self, slot);
            from < first + i64::from(cores) && next > first
        });
        struck.collect()
    }

    pub(super) fn repair_if_due(&mut self, node: u32) {
        if self.outages.down.get(&node).is_some_and(|outage| outage.1.end <= self.now) {
            self.repair(node);
        }
    }

    pub fn repair(&mut self, node: u32) {
        if let Some((pool, booking)) = self.outages.down.remove(&node) {
            self.pools[pool].planner.release(&booking);
            self.events.push(Event::NodeRepaired(node));
            let regrouped = self.regroup();
            self.notices.push_back(if regrouped { Notice::Upset(pool) } else { Notice::Freed(pool) });
        }
    }

    pub(super) fn regroup(&mut self) -> bool {
        self.pools.iter_mut().for_each(|pool| pool.misses.clear());
        self.site.regroup(self.outages.down.keys().copied())
    }
}
