//! A run from its allocation to its end, with its checkpoints.

use super::{Due, Entry, Floor, Notice, Slot, State};
use crate::planner::{Booking, Demand, Detail, Search};
use crate::{Checkpoints, Ending, Event, Preemption, Refusal, Run, Seconds, Shape, Totals};

impl Floor {
    fn checkpoints(&self) -> Option<Checkpoints> {
        self.site.centre.failures?.checkpoints
    }

    /// How long some work takes, with its checkpoints.
    fn elapsed(&self, work: Seconds) -> Seconds {
        work + self.checkpoints().map_or(0, |saves| (work - 1).max(0) / saves.every * saves.cost)
    }

    fn partition_boot(&self) -> Seconds {
        if let Shape::Midplanes { boot, .. } = self.site.centre.shape { boot } else { 0 }
    }

    /// For how long a job must book its nodes.
    pub(super) fn booked_length(&self, entry: &Entry) -> Seconds {
        let staging = if self.early_staging { 0 } else { self.stage_in_estimate(entry) };
        let waking = self.site.centre.power.map_or(0, |power| power.boot);
        staging.max(waking + self.partition_boot()) + self.elapsed(entry.job.limit - entry.saved).max(1)
    }

    /// Starts a job that has no reservation.
    pub fn start_on(&mut self, slot: Slot, booking: Booking) {
        self[slot].booked_at = self.now;
        self.book(slot, booking);
        self.start(slot);
    }

    /// Gives a job the nodes that it has booked from now on.
    pub fn start(&mut self, slot: Slot) {
        self.dequeue(slot);
        let (pool, now) = (self[slot].pool, self.now);
        (self[slot].state, self[slot].place) = (State::Running, self.pools[pool].running.len());
        self.pools[pool].running.push(slot);
        self[slot].start = if self.pools[pool].planner.detail == Detail::Cores { now } else { self.prepare(slot) };
        if self[slot].start == now {
            self.begin(slot);
        } else {
            self[slot].timer = self.set_timer(self[slot].start, Due::Begin, slot);
        }
    }

    /// Names the nodes, wakes and boots them, and sees to the files. Returns when the job can begin.
    fn prepare(&mut self, slot: Slot) -> Seconds {
        let (Entry { pool, queue, demand, booked_at, .. }, now) = (&self[slot], self.now);
        let (pool, queue, demand, booked_at) = (*pool, *queue, *demand, *booked_at);
        if self.pools[pool].planner.detail == Detail::Counted {
            let search = Search { from: now, latest: now, allowed: &self.site.queues[queue].nodes, preferred: &[] };
            let named = self.pools[pool].planner.on_nodes(&Demand { length: 1, ..demand }, search);
            let named = named.expect("nodes that are counted as free are free");
            self.unbook(slot);
            self.book(slot, Booking { end: now + demand.length, ..named });
        }
        let booking = self.entries[slot as usize].booking.as_ref().expect("a job starts on its booking");
        let (nodes, end) = (booking.nodes(), booking.end);
        let (up, off) = match &mut self.power {
            Some(power) => power.take(self.pools[pool].planner.place(booking), booked_at, now),
            None => (now, 0.0),
        };
        self.totals.powered_off += off;
        self.totals.fragmentation.scattered +=
            u64::from(self.site.queues[queue].generic || self.site.shapes.is_scattered(&nodes));
        let mut ready = up + self.partition_boot();
        if self[slot].files.space > 0 {
            self.stage_in(slot, nodes);
            ready = ready.max(self[slot].files.ready);
        }
        let needed = ready + self.elapsed(self[slot].job.limit - self[slot].saved).max(1);
        if needed > end {
            self.totals.late_stage_ins += 1;
            self.book_windows(needed);
        }
        if needed != end {
            self.notices.push_back(if needed > end { Notice::Upset(pool) } else { Notice::Freed(pool) });
            let booking = self.unbook(slot).expect("it was there above");
            self.book(slot, Booking { end: needed, ..booking });
        }
        ready
    }

    pub(super) fn begin(&mut self, slot: Slot) {
        let Entry { id, job, saved, .. } = self[slot];
        self[slot].timer = self.set_timer(self.now + self.elapsed(job.run.min(job.limit) - saved), Due::End, slot);
        self.events.push(Event::Started(id));
    }

    pub(super) fn expire(&mut self, slot: Slot) {
        let job = &self[slot].job;
        self.end(slot, if job.run > job.limit { Ending::TimedOut } else { Ending::Completed });
    }

    /// What would become of a job if it were preempted.
    fn preemption(&self, entry: &Entry) -> Preemption {
        let by_qos = entry.qos.map(|qos| self.site.centre.qos[qos].preemption);
        self.site.queues[entry.queue].rules.preemption.or(by_qos).unwrap_or_default()
    }

    /// Ends a job's run, and requeues the job if that is its due.
    pub fn end(&mut self, slot: Slot, ending: Ending) {
        let run = self.vacate(slot, ending);
        let mode = (ending == Ending::Preempted).then(|| self.preemption(&self[slot]));
        let interrupted = ending == Ending::Failed || mode.is_some_and(|mode| mode != Preemption::Suspend);
        self.account(slot, &run, interrupted);
        self.totals.preemptions += u64::from(mode.is_some());
        self[slot].failures += u32::from(ending == Ending::Failed);
        self.events.push(Event::Ended(run));
        self.leave_gate(slot);
        if !matches!(ending, Ending::Failed | Ending::Preempted) {
            self.stage_out(slot);
            return self.retire(slot);
        }
        self.drop_files(slot);
        self[slot].demand.length = self.booked_length(&self[slot]);
        let verdict = match self.site.centre.failures {
            Some(failures) if self[slot].failures > failures.retries => Err(Refusal::TooManyFailures),
            _ if mode == Some(Preemption::Cancel) => Err(Refusal::Preempted),
            _ => self.still_fits(slot),
        };
        match verdict {
            Ok(()) => self.make_ready(slot),
            Err(refusal) => {
                self.events.push(Event::Refused(self[slot].id, refusal));
                self.retire(slot);
            }
        }
    }

    fn vacate(&mut self, slot: Slot, ending: Ending) -> Run {
        let booking = self.unbook(slot).expect("a running job has a booking");
        self[slot].timer = 0;
        let (Entry { id, job, pool, queue, start, place, .. }, now) = (&self[slot], self.now);
        let (id, pool, partition, start, place) = (*id, *pool, *queue as u16, now.min(*start), *place);
        self.notices.push_back(Notice::Ended { pool, user: job.user, account: job.account, cores: booking.cores });
        let super::Pool { planner, running, .. } = &mut self.pools[pool];
        running.swap_remove(place);
        if let Some(&moved) = running.get(place) {
            self.entries[moved as usize].place = place;
        }
        if let Some(power) = &mut self.power {
            power.give_back(planner.place(&booking), now);
        }
        let place: Box<[_]> = planner.place(&booking).collect();
        place.iter().for_each(|share| self.count_down_nodes(share.nodes.clone(), share.cores as i32));
        Run { job: id, allocated: booking.start, start, end: now, cores: booking.cores, partition, ending, place }
    }

    /// Adds a run to the totals, and keeps what it has saved of its work.
    fn account(&mut self, slot: Slot, run: &Run, interrupted: bool) {
        let (cores, elapsed) = (f64::from(run.cores), run.end - run.start);
        let (mut work, mut saved) = (elapsed, 0);
        if let Some(Checkpoints { every, cost }) = self.checkpoints() {
            saved = elapsed / (every + cost) * every;
            work = saved + (elapsed % (every + cost)).min(every);
        }
        self.totals.checkpointing += cores * (elapsed - work) as f64;
        if interrupted {
            self.totals.lost_work += cores * (work - saved) as f64;
        }
        self[slot].saved += if interrupted { saved } else { work };
        self.totals.fragmentation.rounded +=
            f64::from(run.cores.saturating_sub(self[slot].job.cores.max(1))) * elapsed as f64;
        self.totals.fragmentation.preparing += cores * (run.start - run.allocated) as f64;
    }

    /// The totals up to now.
    pub fn totals(&self) -> Totals {
        let asleep = self.power.iter().flat_map(|power| power.asleep(self.now)).map(|seconds| seconds as f64);
        Totals { powered_off: self.totals.powered_off + asleep.sum::<f64>(), ..self.totals }
    }

    /// Whether each node has been idle for long enough to be off.
    pub fn powered_off(&self) -> Vec<bool> {
        match &self.power {
            Some(power) => power.asleep(self.now).map(|seconds| seconds > 0).collect(),
            None => vec![false; self.site.centre.nodes() as usize],
        }
    }
}
