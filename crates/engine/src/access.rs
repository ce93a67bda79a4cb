//! One-sided accesses.
//!
//! An access travels as an eager message that needs no receive, and *lands* in the order of simulated time. Only then
//! does its data move, so locks and atomic operations come out as they would on the machine. An acknowledgement takes
//! one latency back, and fetched data is a second message.

use maquette_fabric::{Channel, Via};
use maquette_ops::{Access, AccessKind};
use maquette_units::{Bytes, Rank, Time};
use rustc_hash::FxHashMap;

use crate::actor::State;
use crate::engine::Event;
use crate::locks::Locks;
use crate::message::Message;
use crate::request::{Completion, Party, Request};
use crate::stamp::Stamp;
use crate::store::{Id, Store};
use crate::{Engine, Notice, Ticket};

/// Marks the order of a reply, which does not depend on how far its sender has run ahead.
const REPLY: u32 = 1 << 31;

/// An access, from its op until its completion.
pub(crate) struct Journey {
    pub access: Access,
    pub origin: Rank,
    pub request: Id<Request>,
    watcher: Option<Id<Request>>,
    ticket: Ticket,
    via: Via,
    leg: Leg,
    /// When its latest leg ended.
    pub stamp: Stamp,
    /// See [`Completion::ready`].
    pub ready: Time,
    /// What the target's processor spends on its data, on a network without DMA.
    handling: Time,
    order: u32,
    /// Whether an earlier access between the same ranks has yet to land, and which is the next.
    is_behind: bool,
    follower: Option<Id<Journey>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Leg {
    Out,
    Arrived,
    Back,
}

/// What takes the accesses to a target, one at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Server {
    Unit { node: u32 },
    Rank(Rank),
}

/// The state of all windows.
#[derive(Default)]
pub(crate) struct Windows {
    pub journeys: Store<Journey>,
    pub locks: Locks,
    /// The latest access from one rank to another, until it lands.
    latest: FxHashMap<(Rank, Rank), Id<Journey>>,
    busy_until: FxHashMap<Server, Time>,
    /// It is due now, but its target could still look at its memory at an earlier time. No other event goes first.
    pub held: Option<Id<Journey>>,
    /// See [`Engine::advance_past`].
    spinners: Vec<Rank>,
    replies: u32,
}

impl Engine {
    pub(crate) fn plan_journey(
        &mut self,
        access: Access,
        request: Id<Request>,
        watcher: Option<Id<Request>>,
        ticket: Ticket,
    ) -> Id<Journey> {
        let origin = self.requests[request].owner;
        self.windows.journeys.insert(Journey {
            access,
            origin,
            request,
            watcher,
            ticket,
            via: self.pins.get(origin, access.window),
            leg: Leg::Out,
            stamp: Stamp::default(),
            ready: Time::ZERO,
            handling: Time::ZERO,
            order: 0,
            is_behind: false,
            follower: None,
        })
    }

    /// The origin starts an access at `clock`. Returns when it is free again.
    pub(crate) fn set_out(&mut self, id: Id<Journey>, clock: Stamp) -> Stamp {
        let Journey { access: Access { target, kind, sent, fetched, .. }, origin, via, .. } = self.windows.journeys[id];
        let Channel { latency, messaging, network } = self.fabric.channel(origin, target, via);
        let path = self.partition.one_sided(origin, target);
        let overhead = if kind == AccessKind::Get { path.get_overhead } else { path.put_overhead };
        let left = clock + overhead.unwrap_or(messaging.send_overhead);
        let free = left + self.fabric.handling(origin, target, network, sent);
        let is_copied = fetched.0 == 0 && sent <= messaging.buffer_limit;

        let earlier = self.windows.latest.insert((origin, target), id);
        earlier.inspect(|&earlier| self.windows.journeys[earlier].follower = Some(id));
        let (journey, order) = (&mut self.windows.journeys[id], self.ports[origin.index()].sent as u32);
        (journey.is_behind, journey.ready, journey.order) = (earlier.is_some(), clock.at, order);
        if let Some(watcher) = journey.watcher.take_if(|_| is_copied) {
            self.complete_request(watcher, Completion::at_once(free));
        }
        let message = Message::new(self.windows.journeys[id].access.window, origin, target);
        self.dispatch(id, Message { network, order, bytes: sent, stamp: left + latency, ..message });
        free
    }

    fn dispatch(&mut self, id: Id<Journey>, mut message: Message) {
        (message.eager, message.is_posted, message.receiver) = (true, true, Some(Party::Journey(id)));
        message.announced = message.stamp.at.max(self.now);
        self.ports[message.from.index()].count(message.bytes);
        self.in_flight += 1;
        let (time, key) = (message.announced, message.key());
        let message = self.messages.insert(message);
        if self.probe.is_some() {
            self.count_message(message);
        }
        self.agenda.push(time, key, Event::Announce(message));
    }

    /// One of its two messages has arrived, or is known to.
    pub(crate) fn end_leg(&mut self, id: Id<Journey>, Completion { done, handling, .. }: Completion) {
        let journey = &mut self.windows.journeys[id];
        if journey.leg == Leg::Back {
            return self.come_home(id, done, handling);
        }
        (journey.stamp, journey.handling) = (done, handling);
        self.in_flight += 1;
        self.agenda.push(done.at, u64::from(journey.origin.0) << 32 | u64::from(journey.order), Event::Land(id));
    }

    pub(crate) fn reach_target(&mut self, id: Id<Journey>) {
        let journey = &mut self.windows.journeys[id];
        journey.leg = Leg::Arrived;
        if !journey.is_behind {
            self.windows.held = Some(id);
            self.release_held();
        }
    }

    /// Lands the access that is due, unless its target has yet to get that far. Says whether none is left.
    pub(crate) fn release_held(&mut self) -> bool {
        let Some(id) = self.windows.held else { return true };
        let target = self.windows.journeys[id].access.target;
        let actor = &self.actors[target.index()];
        let lags = actor.clock.at + actor.promised.scaled(self.scale.main) < self.now;
        if lags && matches!(actor.state, State::Starved) && !self.is_fed && !self.windows.spinners.contains(&target) {
            return false;
        }
        self.land_held();
        true
    }

    /// Lands the access that is due, and those that had overtaken it.
    pub(crate) fn land_held(&mut self) {
        let mut next = self.windows.held.take();
        while let Some(id) = next {
            let Journey { origin, access, follower, stamp, .. } = self.windows.journeys[id];
            self.land(id);
            let Some(follower) = follower else {
                self.windows.latest.remove(&(origin, access.target));
                return;
            };
            let journey = &mut self.windows.journeys[follower];
            journey.is_behind = false;
            next = (journey.leg == Leg::Arrived).then(|| {
                journey.stamp = journey.stamp.max(stamp);
                follower
            });
        }
    }

    fn land(&mut self, id: Id<Journey>) {
        self.in_flight -= 1;
        self.serve(id);
        let Journey { access: Access { target, kind, .. }, ticket, .. } = self.windows.journeys[id];
        match kind {
            AccessKind::LockShared | AccessKind::LockExclusive => return self.request_lock(id),
            AccessKind::Unlock => self.unlock(id),
            AccessKind::Get => {}
            AccessKind::Put | AccessKind::Accumulate => {
                self.note_traffic(target);
                if let Some(position) = self.windows.spinners.iter().position(|&spinner| spinner == target) {
                    self.windows.spinners.swap_remove(position);
                    self.stop_spinning(target);
                }
            }
        }
        if !self.is_fed && ticket != Ticket::default() {
            self.notices.push_back(Notice::Landed(ticket));
        }
        self.reply(id);
    }

    /// Hardware serves puts and gets, where there is any. All else takes the target's software.
    fn serve(&mut self, id: Id<Journey>) {
        let journey = &mut self.windows.journeys[id];
        let (origin, Access { target, kind, sent, .. }) = (journey.origin, journey.access);
        let node = self.partition.node_of(target);
        let is_plain = matches!(kind, AccessKind::Put | AccessKind::Get);
        let (server, time) = match self.partition.one_sided(origin, target).unit_time.filter(|_| is_plain) {
            Some(time) if node != self.partition.node_of(origin) => (Server::Unit { node: node.0 }, time),
            Some(time) => (Server::Rank(target), time),
            None => (Server::Rank(target), self.partition.messaging(origin, target).receive_overhead),
        };
        let combining = self.reduce_rate.time_for(if kind == AccessKind::Accumulate { sent } else { Bytes(0) });
        let busy_until = self.windows.busy_until.entry(server).or_default();
        *busy_until = journey.stamp.at.max(*busy_until) + time + combining + journey.handling;
        journey.stamp += *busy_until - journey.stamp.at;
    }

    /// The target has done its part.
    pub(crate) fn reply(&mut self, id: Id<Journey>) {
        let journey = &mut self.windows.journeys[id];
        let (origin, Access { window, target, fetched, .. }) = (journey.origin, journey.access);
        let Channel { latency, network, .. } = self.fabric.channel(target, origin, journey.via);
        let stamp = journey.stamp + latency;
        if fetched.0 == 0 {
            return self.come_home(id, stamp, Time::ZERO);
        }
        journey.leg = Leg::Back;
        self.windows.replies = self.windows.replies.wrapping_add(1);
        let order = REPLY | self.windows.replies;
        self.dispatch(id, Message { network, order, bytes: fetched, stamp, ..Message::new(window, target, origin) });
    }

    fn come_home(&mut self, id: Id<Journey>, done: Stamp, handling: Time) {
        let Journey { request, watcher, ready, .. } = self.windows.journeys[id];
        self.windows.journeys.remove(id);
        watcher.inspect(|&watcher| self.complete_request(watcher, Completion { ready, ..Completion::at_once(done) }));
        self.complete_request(request, Completion { done, ready, handling, overhead: Time::ZERO });
    }

    /// As [`advance`](Self::advance), where `spinners` have run out of ops because they watch their windows.
    ///
    /// Time passes for each until a write lands on it, and then it leaves the list. Also returns the rank that now
    /// holds time back, of the others.
    pub fn advance_past(&mut self, spinners: &mut Vec<Rank>, events: usize) -> (bool, Option<Rank>) {
        spinners.retain(|&rank| self.has_run_out(rank));
        spinners.iter().for_each(|&rank| self.horizon.set(rank, Time::NEVER));
        std::mem::swap(spinners, &mut self.windows.spinners);
        let outcome = (self.advance(events), self.laggard());
        std::mem::swap(spinners, &mut self.windows.spinners);
        spinners.iter().for_each(|&rank| self.stop_spinning(rank));
        outcome
    }

    fn stop_spinning(&mut self, rank: Rank) {
        let actor = &mut self.actors[rank.index()];
        actor.clock += self.now.max(actor.clock.at) - actor.clock.at;
        self.horizon.set(rank, actor.clock.at);
    }

    /// Whether any event waits for its time.
    pub fn has_events(&self) -> bool {
        self.windows.held.is_some() || self.next_event().is_some()
    }
}
