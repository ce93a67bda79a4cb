//! A rank's clock, and how it moves through the rank's ops.

use std::collections::VecDeque;

use maquette_ops::CallSite;
use maquette_units::{Rank, Time};

use crate::ask::{Question, Subject};
use crate::request::{Progress, Request};
use crate::stamp::Stamp;
use crate::store::Id;
use crate::wildcards::Wildcards;
use crate::{Answer, Engine, Fault, LONGEST_RUN, Notice, Split};

/// What is left of an op once it has been matched.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    Start(Id<Request>),
    Wait(Id<Request>),
    /// A wait for this request, and then for each with one of so many numbers after it.
    Waits(Id<Request>, u32),
    Release(Id<Request>),
    /// The actor's `question`.
    Ask,
    Clock,
    Sleep(Time),
    Mark,
    /// The level, and the number of the name.
    Region(i32, u32),
    Meet,
    Exit,
}

pub(crate) struct Queued {
    pub compute: Time,
    pub site: CallSite,
    pub work: Work,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum State {
    /// It has no ops left.
    #[default]
    Starved,
    /// It is in the list of runnables, or being executed.
    Running,
    Waiting(Id<Request>),
    Asking,
    Meeting,
    Exited,
}

/// What every op needs comes first, in two cache lines.
#[derive(Default)]
#[repr(C, align(128))]
pub(crate) struct Actor {
    pub clock: Stamp,
    pub state: State,
    /// A blocked actor's op stays at the front.
    pub queue: VecDeque<Queued>,
    /// The site of the latest op that was reached.
    pub site: CallSite,
    pub split: Split,
    /// By [`RequestId`](maquette_ops::RequestId), as of the latest op that was pushed.
    pub requests: Vec<Option<Id<Request>>>,
    /// What it last asked for in vain, if it has done nothing but sleep or read the clock since.
    pub polled: Option<Box<Subject>>,
    pub question: Option<Box<Question>>,
    pub wildcards: Wildcards,
    /// The recent times at which a message reached or left the rank.
    pub traffic: VecDeque<Time>,
    /// The least computation that the next op counts.
    pub promised: Time,
}

impl Actor {
    /// That of the last op with one that it has been given.
    #[cold]
    pub fn latest_site(&self) -> CallSite {
        self.queue.iter().rev().map(|op| op.site).find(|site| site.function() != 0).unwrap_or(self.site)
    }

    /// Queues a wait that follows no computation. Those of one call share an entry, or a million queues would be long.
    #[inline]
    pub fn queue_wait(&mut self, site: CallSite, id: Id<Request>) {
        match self.queue.back_mut() {
            Some(Queued { site: last, work: Work::Waits(first, more), .. })
                if *last == site && first.number() + *more + 1 == id.number() =>
            {
                *more += 1;
            }
            _ => self.queue.push_back(Queued { compute: Time::ZERO, site, work: Work::Waits(id, 0) }),
        }
    }

    #[inline]
    fn next_op(&mut self) -> Option<Queued> {
        let op = self.queue.pop_front()?;
        let Work::Waits(first, more) = op.work else { return Some(op) };
        if more > 0 {
            self.queue.push_front(Queued { work: Work::Waits(Id::from_number(first.number() + 1), more - 1), ..op });
        }
        Some(Queued { work: Work::Wait(first), ..op })
    }
}

impl Engine {
    /// Carries out ops until one blocks or none is left.
    pub(crate) fn execute(&mut self, rank: Rank) {
        while let Some(op) = self.actors[rank.index()].next_op() {
            if !self.attempt(rank, op) {
                return self.horizon.set(rank, Time::NEVER);
            }
        }
        let actor = &mut self.actors[rank.index()];
        actor.state = State::Starved;
        if !self.is_fed {
            self.horizon.set(rank, actor.clock.at + actor.promised.scaled(self.scale.main));
        }
    }

    /// Carries out the rank's next op, or else leaves it at the front of the queue. Says whether the rank can go on.
    #[inline(always)]
    pub(crate) fn attempt(&mut self, rank: Rank, op: Queued) -> bool {
        if self.probe.is_some() { self.attempt_probed(rank, op) } else { self.attempt_plainly(rank, op) }
    }

    #[inline(always)]
    pub(crate) fn attempt_plainly(&mut self, rank: Rank, op: Queued) -> bool {
        if op.compute > Time::ZERO {
            self.compute(rank, op.compute);
        }
        if op.site.function() != 0 {
            self.actors[rank.index()].site = op.site;
        }
        let Some(stopped) = self.carry_out(rank, op.work) else { return true };
        let actor = &mut self.actors[rank.index()];
        actor.state = stopped;
        actor.queue.push_front(Queued { compute: Time::ZERO, ..op });
        false
    }

    pub(crate) fn compute(&mut self, rank: Rank, unscaled: Time) {
        let (actor, scaled) = (&mut self.actors[rank.index()], unscaled.scaled(self.scale.main));
        let noise = self.fabric.stretch(rank, actor.clock.at, scaled) - scaled;
        actor.clock += noise;
        actor.clock.at += scaled;
        actor.clock.other += unscaled.scaled(self.scale.other);
        actor.split.computation += scaled + noise;
    }

    /// Returns the state in which the actor stops, if it does.
    #[inline(always)]
    fn carry_out(&mut self, rank: Rank, work: Work) -> Option<State> {
        let actor = &mut self.actors[rank.index()];
        let clock = actor.clock;
        if clock.at > LONGEST_RUN {
            self.fail(Fault::TooLong(rank));
            return Some(State::Running);
        }
        if actor.polled.is_some() && !matches!(work, Work::Clock | Work::Sleep(_) | Work::Mark) {
            actor.polled = None;
        }
        match work {
            Work::Start(id) => self.start(rank, id),
            Work::Waits(..) => unreachable!("they are taken from the queue one by one"),
            Work::Wait(id) => {
                let Progress::Complete(completion) = self.requests[id].progress else {
                    return Some(State::Waiting(id));
                };
                self.requests.remove(id);
                actor.clock = (clock + completion.handling).max(completion.done) + completion.overhead;
                actor.split.communication += actor.clock.at - clock.at.max(completion.ready);
            }
            Work::Release(id) if self.requests[id].done() == Time::NEVER => self.requests[id].released = true,
            Work::Release(id) => self.requests.remove(id),
            Work::Ask => return (!self.try_to_answer(rank)).then_some(State::Asking),
            Work::Clock => self.notices.push_back(Notice::Answered { rank, time: clock.at, answer: Answer::Nothing }),
            Work::Sleep(span) => {
                actor.clock += span.min(LONGEST_RUN + Time(1));
                actor.split.sleep += span;
            }
            Work::Mark => self.notices.push_back(Notice::Marked { rank, time: clock.at }),
            Work::Region(..) => {}
            Work::Meet => return (!self.meet(rank)).then_some(State::Meeting),
            Work::Exit => {
                self.exited += 1;
                self.close_meeting(clock);
                return Some(State::Exited);
            }
        }
        None
    }

    fn start(&mut self, rank: Rank, id: Id<Request>) {
        let actor = &mut self.actors[rank.index()];
        let clock = actor.clock;
        match &mut self.requests[id].progress {
            &mut Progress::Send(message) => {
                let sent = self.depart(message, clock, clock.at);
                let actor = &mut self.actors[rank.index()];
                actor.split.communication += sent.at - clock.at;
                actor.clock = sent;
            }
            &mut Progress::Receive(message) => self.post(message, clock),
            Progress::Held(posted) => *posted = Some(clock),
            &mut Progress::Collective(task) => self.begin(task, clock),
            &mut Progress::Access(journey) => {
                let free = self.set_out(journey, clock);
                let actor = &mut self.actors[rank.index()];
                actor.split.communication += free.at - clock.at;
                actor.clock = free;
            }
            &mut Progress::File(trip) => self.start_trip(trip, clock),
            Progress::Complete(_) => {}
        }
    }
}
