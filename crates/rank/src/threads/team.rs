//! The clocks of an OpenMP team, whichever runtime it belongs to.

use std::collections::BTreeMap;

use maquette_units::Time;

use super::ledger::{Id, Ledger, Object, State};

pub(crate) type TeamId = usize;

/// A member may take work this much ahead of the others, as a share of the time since their last barrier.
const SLACK: u64 = 32;

/// A critical section or a lock.
#[derive(Default)]
struct Hold {
    /// Its holder's clock when it took it, and how often it has.
    since: Time,
    depth: u32,
    sum: Time,
}

pub(crate) struct Team {
    /// The team that its master was in.
    outer: Option<TeamId>,
    /// When its members last started together.
    since: Time,
    /// The members that have not begun yet, once the first has.
    absent: Option<u32>,
    /// For how long each critical section and lock has been held since.
    held: BTreeMap<Object, Hold>,
    /// When the last ordered section ended.
    pub ordered: Time,
}

impl Ledger {
    pub fn team_of(&mut self, id: Id) -> Option<&mut Team> {
        self.teams[self.threads[id].team?].as_mut()
    }

    /// The earliest clock of a member that the host has not started yet.
    pub fn awaited_members(&self) -> Option<Time> {
        self.teams.iter().flatten().filter(|team| team.absent != Some(0)).map(|team| team.since).min()
    }

    pub fn fork(&mut self, id: Id) -> TeamId {
        let (since, outer) = (self.threads[id].clock, self.threads[id].team);
        self.note_idle_cores(since);
        let team = self.teams.iter().position(Option::is_none).unwrap_or(self.teams.len());
        self.teams.resize_with(self.teams.len().max(team + 1), || None);
        self.teams[team] = Some(Team { outer, since, absent: None, held: BTreeMap::new(), ordered: since });
        self.threads[id].state = State::Inside;
        team
    }

    pub fn begin_member(&mut self, id: Id, team: TeamId, size: u32) {
        let Some(Some(found)) = self.teams.get_mut(team) else { return };
        found.absent = Some(found.absent.unwrap_or(size).saturating_sub(1));
        let thread = &mut self.threads[id];
        (thread.clock, thread.state, thread.team) = (found.since, State::Working, Some(team));
    }

    pub fn leave_barrier(&mut self, id: Id) {
        let (state, team) = (self.threads[id].state, self.threads[id].team);
        let Some(found) = self.team_of(id) else { return };
        if state == State::AtBarrier {
            let serial = found.since + found.held.values().map(|hold| hold.sum).max().unwrap_or_default();
            found.held.clear();
            let clock = self.release(serial, |thread| thread.team == team && thread.state == State::AtBarrier);
            self.team_of(id).into_iter().for_each(|team| team.since = clock);
        }
        self.threads[id].state = State::Working;
    }

    /// All members are at their last barrier, or past it.
    pub fn disband(&mut self, master: Id, team: TeamId) {
        self.threads[master].team = Some(team);
        self.leave_barrier(master);
        for thread in self.threads.iter_mut().filter(|thread| thread.team == Some(team)) {
            (thread.state, thread.team) = (State::Idle, None);
        }
        self.threads[master].team = self.teams[team].take().and_then(|team| team.outer);
        self.threads[master].state = State::Working;
    }

    /// The host's order of entry means nothing, so sections only bound the time to the next barrier by their sum.
    pub fn hold(&mut self, id: Id, section: Object) {
        let clock = self.threads[id].clock;
        let Some(hold) = self.team_of(id).map(|team| team.held.entry(section).or_default()) else { return };
        if hold.depth == 0 {
            hold.since = clock;
        }
        hold.depth += 1;
    }

    pub fn let_go(&mut self, id: Id, section: Object) {
        let clock = self.threads[id].clock;
        let Some(hold) = self.team_of(id).and_then(|team| team.held.get_mut(&section)) else { return };
        if hold.depth == 1 {
            hold.sum += clock - hold.since;
        }
        hold.depth = hold.depth.saturating_sub(1);
    }

    pub fn slack(&mut self, id: Id) -> Time {
        let clock = self.threads[id].clock;
        self.team_of(id).map_or(Time::ZERO, |team| Time((clock - team.since).0 / SLACK))
    }

    /// Work that is `ready` goes to the waiting member whose clock suits it best, whichever the host gave it to.
    pub fn take_free_core(&mut self, id: Id, ready: Time) {
        let team = self.threads[id].team;
        let is_free = |&other: &Id| {
            let thread = &self.threads[other];
            thread.team == team && matches!(thread.state, State::AtBarrier | State::AwaitingTasks)
        };
        let fit = |&other: &Id| (self.threads[other].clock - ready, ready - self.threads[other].clock);
        let best = [id].into_iter().chain((0..self.threads.len()).filter(is_free)).min_by_key(fit).unwrap_or(id);
        let clock = self.threads[best].clock;
        self.threads[best].clock = self.threads[id].clock;
        (self.threads[id].clock, self.threads[id].state) = (clock.max(ready), State::Working);
    }
}
