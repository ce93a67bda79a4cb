//! Time. As in a replay, the scheduler has its say once in each second in which anything happens, after all else.

use std::time::{Duration, Instant};

use maquette_api::{JobId, Seconds};

use super::Books;
use super::queue::Chore;

/// The most time that is spent on past seconds while calls wait.
const CATCHING_UP: Duration = Duration::from_millis(25);
/// How often a failed commit is tried again.
const RETRY: Duration = Duration::from_secs(1);

/// Something on the agenda. It may have been overtaken by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    Cue,
    Failure,
    /// Diagnostics or repairs are over.
    Outage,
    Begin(JobId),
    /// With the job's start.
    Warning(JobId, Seconds),
    Load,
    /// A window opens or closes, or nodes are powered down.
    Glance,
    /// Nothing but the scheduler's pass.
    Pass,
}

impl Books {
    pub(super) fn remind(&mut self, at: Seconds, due: Due) {
        self.agenda.insert((at.max(self.now()), due));
    }

    fn next_instant(&self) -> Option<Seconds> {
        let times = [self.scheduler.next_event(), self.agenda.first().map(|first| first.0)];
        let next = times.into_iter().flatten().min().filter(|_| self.stopping.is_none() && self.fault.is_none())?;
        Some(next.max(self.settled + 1).max(self.now()))
    }

    /// For how long there is nothing to do.
    pub fn patience(&self) -> Duration {
        match self.stopping {
            Some(end) => end.saturating_duration_since(Instant::now()),
            None if self.fault.is_some() => RETRY,
            None if !self.unsaved.jobs.is_empty() => Duration::ZERO,
            None => self.next_instant().map_or(Duration::MAX, |instant| self.clock.until(instant)),
        }
    }

    /// Settles the seconds that have passed, and returns the one that the clock shows.
    pub fn catch_up(&mut self) -> Seconds {
        if self.fault.is_some() || self.stopping.is_some() {
            self.clock.fall_back(self.now().max(self.settled + 1));
        }
        let (mut present, began) = (self.clock.now(), Instant::now());
        while let Some(instant) = self.next_instant().filter(|&instant| instant < present) {
            self.settle(instant);
            if began.elapsed() > CATCHING_UP {
                present = instant + 1;
                if self.clock.speed() > 1.0 {
                    self.clock.fall_back(present);
                }
            }
        }
        self.scheduler.advance(present.max(self.settled + 1));
        present
    }

    /// Returns whether anything was due.
    pub fn settle_if_due(&mut self, present: Seconds) -> bool {
        self.next_instant().filter(|&instant| instant <= present).map(|instant| self.settle(instant)).is_some()
    }

    fn settle(&mut self, instant: Seconds) {
        self.scheduler.advance(instant);
        let mut needs_pass = false;
        while let Some(&(_, due)) = self.agenda.first().filter(|first| first.0 <= instant) {
            self.agenda.pop_first();
            match due {
                Due::Cue => self.play_cues(),
                Due::Failure => self.fail_at_random(),
                Due::Outage => self.review_outages(),
                Due::Begin(job) => self.chores.push_back(Chore::Consider(job)),
                Due::Warning(job, start) => self.warn(job, start),
                Due::Load => self.feed_load(),
                Due::Glance => self.glance(),
                Due::Pass => needs_pass = true,
            }
            self.do_chores();
        }
        self.enter();
        while std::mem::take(&mut needs_pass) || self.scheduler.next_event() == Some(instant) {
            self.scheduler.settle();
            self.hear_scheduler();
            self.scheduler.tidy();
        }
        self.hear_scheduler();
        (self.settled, self.forecast) = (instant, None);
    }
}
