//! How a thread's clock and the rank's meet at an MPI call.

use std::sync::OnceLock;

use maquette_channel::Channel;
use maquette_ops::{Action, CallSite, Dependence};
use maquette_units::{Rank, Time};

use super::ledger::{Id, Ledger, State};
use super::{OWN, are_allowed, pace, report};
use crate::runtime::Runtime;
use crate::saw;
use crate::stopwatch::empty_gap;

/// The thread that made the second.
pub(super) const FIRST: Id = 0;

/// A call may come this much before its turn, so that threads need not change places on the host at each one.
const CALL_SLACK: Time = Time::from_nanos(2000);

static HOME: OnceLock<(&'static Channel, Rank)> = OnceLock::new();

/// The process has learnt which run it is part of.
pub(crate) fn move_in(channel: &'static Channel, rank: Rank) {
    HOME.get_or_init(|| (channel, rank));
    report(None, |ledger, _| ledger.learn_setting());
}

/// The rank's time will no longer follow the CPU time of one thread.
pub(super) fn stop_computing() {
    HOME.get().inspect(|&&(channel, rank)| channel.stop_computing(rank));
}

/// Whether a lack of cores has added much to the rank's time.
pub(crate) fn is_crowded() -> bool {
    const NOTICEABLE: Time = Time::from_nanos(1_000_000);
    let is_much = |ledger: &mut Ledger, _| ledger.crowding > NOTICEABLE.max(Time(ledger.date.0.0 / 5));
    report(None, is_much).unwrap_or(false)
}

/// Whether threads may have taken the work of others that only waited for a core of the host.
pub(crate) fn seem_to_steal() -> bool {
    let Some(settings) = HOME.get().map(|(channel, _)| channel.settings()) else { return false };
    let lacks_cores = settings.rank_cores > 1 && settings.ranks.saturating_mul(settings.rank_cores) > settings.cores;
    lacks_cores && report(None, |ledger, _| ledger.has_foragers && ledger.scale > 0.0) == Some(true)
}

impl Ledger {
    pub(super) fn learn_setting(&mut self) {
        if let Some(settings) = HOME.get().map(|(channel, _)| channel.settings()) {
            (self.scale, self.cores) = (settings.compute_scale, settings.rank_cores.max(1).into());
        }
    }

    pub(super) fn is_truly_alone(&mut self, id: Id) -> bool {
        self.look_around(id);
        self.is_alone(id)
    }
}

/// The calling thread is about to enter MPI. Returns the host's nanoseconds of work since its last report.
pub(crate) fn arrive(site: CallSite) -> u64 {
    let is_alone = report(Some(site), |ledger, id| {
        ledger.threads[id].state = State::Inside;
        let is_alone = ledger.is_truly_alone(id);
        if id == FIRST && ledger.has_unheard() {
            ledger.gather(id);
        }
        is_alone
    });
    let worked = OWN.with(|own| {
        own.calls_mpi.set(own.calls_mpi.get() || site != CallSite::OUTSIDE);
        own.worked.get()
    });
    if are_allowed() && is_alone == Some(false) {
        pace::wait_for_others(CALL_SLACK, State::Inside);
    }
    worked
}

impl Runtime {
    pub(crate) fn present(&self) -> Option<Time> {
        self.exact.then(|| self.known + self.compute.scaled(self.scale) + self.idle)
    }

    /// Asks for the rank's time, if need be, and tells the ledger.
    pub(crate) fn keep_date(&mut self) {
        if !self.exact && self.end.is_some() {
            self.ask(Action::Clock);
        }
        report(None, |ledger, _| ledger.redate(self.present()));
    }

    /// Others go on beside a call, so they need to know how long it takes.
    fn keep_date_in_company(&mut self) -> bool {
        let is_alone = report(None, |ledger, id| ledger.is_alone(id)) != Some(false);
        if !is_alone {
            if self.is_timed() {
                saw(Dependence::Clock);
            }
            self.keep_date();
        }
        is_alone
    }

    /// Takes in the lead of the thread that has entered.
    pub(crate) fn pause_among_threads(&mut self, site: CallSite, worked: u64) {
        self.stopwatch.pause(false);
        (self.gap, self.site) = (if worked > 0 { worked as i64 + empty_gap() } else { 0 }, site);
        self.has_begun = false;
        self.end.iter().for_each(|end| end.set_computing(None));
        let Some((work, sleep)) = report(None, |ledger, id| ledger.commit(id)) else { return };
        if work > Time::ZERO {
            let unscaled = work.scaled(self.scale.recip());
            self.warmer.count(unscaled.nanos());
            self.compute += unscaled;
        }
        if sleep > Time::ZERO {
            self.set_idle(self.idle + sleep);
        }
        self.date_output();
        self.keep_date_in_company();
    }

    /// The thread goes on from the rank's time.
    #[inline(never)]
    pub(crate) fn resume_among_threads(&mut self) {
        let is_alone = self.keep_date_in_company();
        self.attend_to_waiters();
        if std::mem::take(&mut self.slept) {
            self.warmer.warm(self.site);
        }
        let thread = report(None, |ledger, id| {
            ledger.redate(self.present());
            ledger.raise(id, ledger.front);
            ledger.threads[id].state = State::Working;
            ledger.threads[id].watch.thread
        });
        if let Some(end) = self.end.as_ref().filter(|_| is_alone && self.is_timed()) {
            end.set_computing(
                thread.map(|thread| (thread, OWN.with(|own| own.stopwatch.borrow().0.cpu_at_resumption()))),
            );
        }
    }
}
