//! The state of a rank, and its side of the conversation with maquette.

use std::collections::BTreeMap;
use std::mem;

use maquette_channel::{Cargo, Channel, Entry, RankEnd, Reply, Until, Verdict};
use maquette_ops::{Action, CallSite, Op};
use maquette_units::{Rank, Time};

use crate::Counters;
use crate::clock::Watching;
use crate::exposure::Exposure;
use crate::point_to_point::Requests;
use crate::polling::Polling;
use crate::steady::Steady;
use crate::stopwatch::{Stopwatch, empty_gap};
use crate::tap::Tap;
use crate::threads::{self, Waiter};
use crate::warm::Warmer;

/// What an op adds to the bytes by which the rank is ahead: about what maquette needs to keep it.
const OP_BYTES: u64 = 128;
/// No system call fits in a shorter gap, in nanoseconds.
const SHORTEST_PRINT: i64 = 80;

pub(crate) struct Runtime {
    /// Set in a process that belongs to a rank, once it has opened the channel.
    pub home: Option<(&'static Channel, Rank)>,
    /// Set from `MPI_Init` until the process exits.
    pub end: Option<RankEnd<'static>>,
    pub tap: Option<Tap>,
    /// How many processes had this rank before.
    pub generation: u32,
    pub scale: f64,
    /// The state of the generator of `--shuffle`.
    pub shuffle: Option<u64>,
    pub stopwatch: Stopwatch,
    steady: Steady,
    pub warmer: Warmer,
    /// Whether the rank has been blocked during this call.
    pub slept: bool,
    pub thread_id: i32,
    pub site: CallSite,
    /// Whether this call has started a request or waited.
    pub has_begun: bool,
    /// The host's nanoseconds between this call and the last.
    pub gap: i64,
    /// Computation, unscaled, that no op has carried yet.
    pub compute: Time,
    /// Time spent asleep or watching the clock that no op has carried yet.
    pub idle: Time,
    /// The simulated time after the ops so far, if `exact`, and otherwise the last that was known.
    pub known: Time,
    pub exact: bool,
    pub watching: Watching,
    pub polling: Polling,
    pub requests: Requests,
    /// The threads that wait in MPI.
    pub waiters: Vec<Waiter>,
    /// Whether collectives may need all their members to be in them at once, as the whole job has agreed.
    pub allows_lockstep: bool,
    pub exposure: Exposure,
    /// The call with which the rank last looked at a window, if it has only polled since.
    pub looked: Option<CallSite>,
    pub counters: Counters,
    /// The data of collectives, by their keys, until it is asked for.
    pub pieces: BTreeMap<u64, Vec<Cargo>>,
    verdict: Verdict,
    /// The bytes that have been sent since the rank last let the others catch up.
    pub ahead: u64,
}

impl Runtime {
    pub const fn new() -> Self {
        Self {
            home: None,
            end: None,
            tap: None,
            generation: 0,
            scale: 0.0,
            shuffle: None,
            stopwatch: Stopwatch::new(),
            steady: Steady::NEW,
            warmer: Warmer::NEW,
            slept: false,
            thread_id: 0,
            site: CallSite::OUTSIDE,
            has_begun: false,
            gap: 0,
            compute: Time::ZERO,
            idle: Time::ZERO,
            known: Time::ZERO,
            exact: true,
            watching: Watching::NEW,
            polling: Polling::NEW,
            requests: Requests::NEW,
            waiters: Vec::new(),
            allows_lockstep: true,
            exposure: Exposure::NEW,
            looked: None,
            counters: Counters::ZERO,
            pieces: BTreeMap::new(),
            verdict: Verdict::Nothing,
            ahead: 0,
        }
    }

    #[inline]
    pub fn is_timed(&self) -> bool {
        self.scale > 0.0
    }

    /// Whether the gap before this call counts as computation.
    #[inline]
    pub fn has_worked(&self) -> bool {
        self.is_timed() && self.gap > empty_gap()
    }

    #[inline]
    pub fn channel(&self) -> &'static Channel {
        self.home.expect("MPI is initialised").0
    }

    #[inline]
    pub fn pause(&mut self, site: CallSite) {
        let (gap, measured) = self.stopwatch.pause(self.is_timed());
        if self.is_timed() {
            let nanos = self.steady.filter([self.site, site], measured, gap as u64);
            self.warmer.count(nanos);
            self.compute += Time::from_nanos(nanos);
        }
        (self.gap, self.site, self.has_begun) = (gap, site, false);
        if let Some(end) = &self.end {
            end.set_computing(None);
        }
        if gap > SHORTEST_PRINT {
            self.date_output();
        }
    }

    #[inline]
    pub fn resume(&mut self) {
        if threads::are_several() {
            return self.resume_among_threads();
        }
        if mem::take(&mut self.slept) {
            self.stopwatch.note_sleep();
            self.warmer.warm(self.site);
        }
        self.stopwatch.resume(self.is_timed());
        if let Some(end) = self.end.as_ref().filter(|_| self.scale > 0.0) {
            end.set_computing(Some((self.thread_id, self.stopwatch.cpu_at_resumption())));
        }
    }

    #[inline]
    pub fn date_output(&mut self) {
        if let Some([on_out, on_err]) = self.tap.as_mut().and_then(Tap::news) {
            self.append(&Entry::Printed { on_out, on_err, ahead: self.idle });
        }
    }

    #[inline]
    pub fn set_idle(&mut self, idle: Time) {
        self.idle = idle;
        if let Some((channel, rank)) = self.home.filter(|_| self.tap.is_some()) {
            channel.tally(rank).set_ahead(idle);
        }
    }

    #[inline]
    pub fn append(&mut self, entry: &Entry) {
        if let Some(end) = &mut self.end {
            end.append(entry);
        }
    }

    /// Hands in the time that has passed with no op. The rank still knows its clock afterwards.
    pub fn settle(&mut self) {
        let (compute, idle) = (mem::take(&mut self.compute), self.idle);
        self.set_idle(Time::ZERO);
        self.known += compute.scaled(self.scale) + idle;
        self.ahead += OP_BYTES;
        self.append(&Entry::Op(Op { compute, site: self.site, action: Action::Sleep(idle) }));
    }

    /// An op that carries the computation so far. A call's later requests have no site, so that it counts once.
    #[inline]
    pub fn op(&mut self, action: Action) -> Op {
        if self.idle > Time::ZERO {
            self.settle();
        }
        self.exact = false;
        self.ahead += OP_BYTES;
        use Action::{Access, Ask, Collective, File, Receive, Send, Wait};
        let starts = matches!(action, Send { .. } | Receive { .. } | Collective { .. } | Access { .. } | File { .. });
        let site = if starts && self.has_begun { CallSite::OUTSIDE } else { self.site };
        self.has_begun |= starts || matches!(action, Wait(_) | Ask { .. });
        Op { compute: mem::take(&mut self.compute), site, action }
    }

    /// Appends an op that is neither a poll nor a clock read, and so ends any spell of those.
    #[inline]
    pub fn push(&mut self, action: Action) {
        let op = self.op(action);
        self.stop_idling();
        self.append(&Entry::Op(op));
    }

    #[inline]
    pub fn stop_idling(&mut self) {
        self.looked = None;
        self.watching = Watching::NEW;
        self.polling.reset();
    }

    /// Appends an op that is answered, and waits for the answer.
    pub fn ask(&mut self, action: Action) -> Verdict {
        let op = self.op(action);
        self.append(&Entry::Op(op));
        self.block(Until::Answered);
        mem::replace(&mut self.verdict, Verdict::Nothing)
    }

    /// Bounds what a rank that never has to wait can pile up. No other rank may depend on the rest of this call yet.
    #[inline]
    pub fn let_others_catch_up(&mut self) {
        if self.ahead > self.channel().settings().quota {
            let op = self.op(Action::Clock);
            self.append(&Entry::Op(op));
            self.block(Until::CaughtUp);
            self.ahead = 0;
        }
    }

    #[inline]
    pub fn hurry(&self) {
        if let Some(end) = &self.end {
            end.hurry();
        }
    }

    pub fn block(&mut self, until: Until) {
        while self.block_once(until) {}
    }

    /// Says whether the rank was woken only for errands.
    fn block_once(&mut self, until: Until) -> bool {
        let mut again = false;
        if let Some(end) = &mut self.end {
            end.block(until);
            self.slept |= until != Until::Errands;
        }
        while let Some(reply) = self.end.as_mut().and_then(RankEnd::reply) {
            match reply {
                Reply::Delivery { request, tag, cargo } => self.deliver(request, tag, &cargo),
                Reply::Taken(request) => self.requests.resolve(request, crate::Completion::SENT),
                Reply::Piece { key, cargo } => self.pieces.entry(key).or_default().push(cargo),
                Reply::Answer(time, verdict) => (self.known, self.exact, self.verdict) = (time, true, verdict),
                Reply::Errand { ticket, origin, errand } => self.run_errand(ticket, origin, &errand),
                Reply::Again => again = true,
            }
        }
        self.answer_errands();
        again
    }
}
