//! What the members of an OpenMP team report, whichever runtime tells of it.

use std::cell::Cell;

use maquette_ops::CallSite;
use maquette_units::Time;

use super::ledger::{Id, Ledger, NOTHING, Object, State};
use super::team::TeamId;
use super::{begin, pace, report, report_work, set_state};

/// Taking turns for less work than this, on the host, would cost more than the work.
const LEAST_SLACK: Time = Time::from_nanos(5000);

thread_local! {
    static IS_FORKING: Cell<bool> = const { Cell::new(false) };
    /// Tells the stretches of code between barriers apart.
    static STRETCH: Cell<usize> = const { Cell::new(0) };
}

/// Whether a thread that starts now is the runtime's.
pub(super) fn is_forking() -> bool {
    IS_FORKING.get()
}

pub(super) fn is_idle() -> bool {
    report(None, |ledger, id| ledger.threads[id].state == State::Idle) == Some(true)
}

/// `code` is any address that is the region's own.
pub(super) fn fork(code: usize) -> Option<TeamId> {
    begin();
    let team = report_work(Some(CallSite::new(0, code)), |ledger, id| ledger.fork(id));
    IS_FORKING.set(team.is_some());
    team
}

pub(super) fn begin_member(team: TeamId, size: u32, code: usize) {
    IS_FORKING.set(false);
    STRETCH.set(code);
    report(None, |ledger, id| ledger.begin_member(id, team, size));
}

pub(super) fn disband(team: TeamId) {
    report(None, |ledger, id| ledger.disband(id, team));
}

/// As [`report_work`], for a member of a team.
pub(super) fn as_member<R>(site: Option<CallSite>, work: impl FnOnce(&mut Ledger, Id) -> R) -> Option<R> {
    report_work(site, |ledger, id| ledger.threads[id].team.map(|_| work(ledger, id)))?
}

pub(super) fn enter_barrier() {
    STRETCH.set(STRETCH.get().wrapping_add(1));
    as_member(Some(CallSite::new(0, STRETCH.get())), |ledger, id| ledger.threads[id].state = State::AtBarrier);
}

pub(super) fn leave_barrier() {
    report(None, Ledger::leave_barrier);
}

/// The next piece of work must go to the member that would be free first, however the host runs them.
pub(super) fn await_turn() {
    let slack = as_member(None, |ledger, id| {
        let slack = ledger.slack(id).max(LEAST_SLACK.scaled(ledger.scale));
        let goal = ledger.threads[id].clock - slack;
        (ledger.earliest(id, goal) < goal).then_some(slack)
    });
    slack.flatten().into_iter().for_each(|slack| pace::wait_for_others(slack, State::Working));
}

/// Says whether [`end_wait`] is to follow.
pub(super) fn begin_wait() -> bool {
    as_member(None, |ledger, id| ledger.threads[id].state = State::Parked(NOTHING)).is_some()
}

pub(super) fn end_wait() {
    set_state(State::Working);
}

/// A lock counts as a critical section.
pub(super) fn enter_critical(section: Object) {
    as_member(None, |ledger, id| ledger.hold(id, section));
}

pub(super) fn leave_critical(section: Object) {
    as_member(None, |ledger, id| ledger.let_go(id, section));
}

/// At the start and the end of an ordered section, which comes after the one before.
pub(super) fn keep_order() {
    as_member(None, |ledger, id| {
        let clock = ledger.threads[id].clock;
        let Some(team) = ledger.team_of(id) else { return };
        team.ordered = team.ordered.max(clock);
        ledger.threads[id].clock = team.ordered;
    });
}
