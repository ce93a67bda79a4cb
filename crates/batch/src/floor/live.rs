//! What only a live centre asks of the floor.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Due, Entry, Floor, Slot, State};
use crate::planner::{Demand, Planner, Search};
use crate::{FOREVER, Seconds, Share};

/// The planning that one forecast may do in a pool, in the units of [`Planner::work`].
const FORECAST: u64 = 10_000_000;

impl Floor {
    /// The jobs that have nodes.
    pub fn holders(&self) -> impl Iterator<Item = Slot> {
        self.pools.iter().flat_map(|pool| pool.running.iter().copied())
    }

    pub fn place(&self, slot: Slot) -> impl Iterator<Item = Share> {
        let entry = &self[slot];
        entry.booking.iter().flat_map(|booking| self.pools[entry.pool].planner.place(booking))
    }

    /// Makes a run end at this instant. Its timer keeps its number, and so its turn among the ends of the instant.
    pub fn cut_short(&mut self, slot: Slot) {
        self[slot].job.run = 0;
        self.timers.push(Reverse((self.now, Due::End, self[slot].timer, slot)));
    }

    /// Drops the next timers for as long as they are for runs that are over.
    pub fn drop_stale_timers(&mut self) {
        while let Some(&Reverse((_, Due::End, number, slot))) = self.timers.peek()
            && self[slot].timer != number
        {
            self.timers.pop();
        }
    }

    /// Makes a queued job one that has run on these nodes since `start`. Returns its cores, if there is room.
    pub fn resume(&mut self, slot: Slot, start: Seconds, allowed: &[Range<u32>]) -> Option<u32> {
        let (Entry { pool, demand, job, .. }, now) = (&self[slot], self.now);
        let (pool, end) = (*pool, start + job.run.min(job.limit));
        let demand = Demand { length: (start + job.limit - now).max(1), ..*demand };
        let search = Search { from: now, latest: now, allowed, preferred: &[] };
        let booking = self.pools[pool].planner.on_nodes(&demand, search)?;
        if let Some(power) = &mut self.power {
            power.take(self.pools[pool].planner.place(&booking), self.origin, now);
        }
        let cores = booking.cores;
        self.dequeue(slot);
        self.book(slot, booking);
        (self[slot].state, self[slot].start, self[slot].place) =
            (State::Running, start, self.pools[pool].running.len());
        self.pools[pool].running.push(slot);
        self[slot].timer = self.set_timer(end.max(now), Due::End, slot);
        Some(cores)
    }

    /// When each job would start, if each in turn took the earliest room that is left.
    pub fn forecast_all(&self, slots: impl Iterator<Item = Option<Slot>>) -> Vec<Option<Seconds>> {
        let mut plans: Vec<Option<(Planner, u64)>> = vec![None; self.pools.len()];
        let start = |slot: Option<Slot>| {
            let entry = &self[slot?];
            match (entry.state, &entry.booking) {
                (State::Running, _) => return Some(entry.start),
                (_, Some(booking)) => return Some(booking.start),
                (State::Queued, None) => {}
                _ => return None,
            }
            let (planner, most) = plans[entry.pool].get_or_insert_with(|| {
                let planner = self.with_windows(entry.pool, self.now, entry.demand.length);
                let most = planner.work() + FORECAST;
                (planner, most)
            });
            let allowed = &self.site.queues[entry.queue].nodes;
            let search = Search { from: self.now, latest: FOREVER, allowed, preferred: &[] };
            let booking = (planner.work() < *most).then(|| planner.find(&entry.demand, search))??;
            planner.book(&booking);
            Some(booking.start)
        };
        slots.map(start).map(|start| start.filter(|&start| start < FOREVER)).collect()
    }
}
