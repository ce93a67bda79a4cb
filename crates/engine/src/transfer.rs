//! The life of a message: the eager and rendezvous protocols.
//!
//! The sender spends its overhead, and one latency later the head of the message reaches the receiver. An eager
//! message's data flows from then on. Any other waits for its receive, and its send is complete when it has arrived.

use maquette_fabric::Channel;
use maquette_ops::Mode;
use maquette_units::Time;

use crate::engine::Event;
use crate::message::{Message, Stage};
use crate::request::Completion;
use crate::stamp::Stamp;
use crate::store::Id;
use crate::{Engine, Fault};

impl Engine {
    /// The sender starts on a message at `clock`. Returns when it is free again.
    #[inline]
    pub(crate) fn depart(&mut self, id: Id<Message>, clock: Stamp, ready: Time) -> Stamp {
        let message = &mut self.messages[id];
        let Channel { latency, messaging, network } = self.fabric.channel(message.from, message.to, message.via);
        let (sent, port) = (clock + messaging.send_overhead, &mut self.ports[message.from.index()]);
        message.eager = message.mode != Mode::Synchronous && message.bytes <= messaging.eager_limit;
        if message.mode == Mode::Standard && message.bytes <= messaging.buffer_limit {
            message.mode = Mode::Buffered;
        }
        (message.network, message.stamp) = (network, sent + latency);
        let sent = sent + self.fabric.handling(message.from, message.to, network, message.bytes);
        message.announced = message.stamp.at.max(self.now);
        (message.ready, message.order) = (ready, port.sent as u32);
        port.count(message.bytes);
        if self.probe.is_some() {
            self.count_message(id);
        }
        let message = &self.messages[id];
        self.in_flight += 1;
        let free_sender = message.sender.filter(|_| message.mode == Mode::Buffered);
        if message.bytes.0 == 0 && !message.is_visible() && self.fabric.ignores_empty_transfers() {
            // Nothing can delay it, and nobody can poll for it, so it need not wait its turn.
            let announced = message.announced;
            self.arrive(id, announced);
        } else {
            self.agenda.push(message.announced, message.key(), Event::Announce(id));
        }
        if let Some(sender) = free_sender {
            self.complete(sender, Completion::at_once(sent));
        }
        sent
    }

    /// The receiver posts its receive at `clock`.
    #[inline]
    pub(crate) fn post(&mut self, id: Id<Message>, clock: Stamp) {
        let message = &mut self.messages[id];
        message.post(clock);
        match message.stage {
            Stage::Announced => self.clear_to_send(id),
            Stage::Arrived => self.deliver(id),
            Stage::Unannounced | Stage::Flowing => {}
        }
    }

    #[inline]
    pub(crate) fn announce(&mut self, id: Id<Message>) {
        let message = &mut self.messages[id];
        message.stage = Stage::Announced;
        self.in_flight -= 1;
        let (to, eager) = (message.to, message.eager);
        if message.is_visible() {
            if message.receiver.is_none() {
                self.announce_unmatched(id);
            }
            self.note_traffic(to);
        }
        if eager {
            self.in_flight += 1;
            self.join_convoy(id);
        } else {
            self.clear_to_send(id);
        }
    }

    /// With a handshake, the receiver's reply and then the data take a latency each. Without one, the message leaves
    /// as soon as both sides are there.
    fn clear_to_send(&mut self, id: Id<Message>) {
        let message = &mut self.messages[id];
        if !message.is_posted {
            return;
        }
        let posted = message.posted;
        let Channel { latency, messaging, .. } = self.fabric.channel(message.from, message.to, message.via);
        message.stamp = if messaging.handshake {
            message.stamp.max(posted) + latency + latency
        } else {
            message.stamp.max(posted + latency)
        };
        if message.is_visible() {
            message.ready = message.ready.max(posted.at);
        }
        message.stage = Stage::Flowing;
        self.in_flight += 1;
        if message.stamp.at > self.now {
            self.agenda.push(message.stamp.at, message.key(), Event::Start(id));
        } else {
            self.start_flow(id);
        }
    }

    #[inline]
    pub(crate) fn start_flow(&mut self, id: Id<Message>) {
        let message = &mut self.messages[id];
        message.stage = Stage::Flowing;
        let Message { from, to, network, bytes, .. } = *message;
        if let Err(limit) = self.fabric.start(self.now, id.number(), from, to, network, bytes) {
            self.fail(Fault::TooLarge(limit));
        }
    }

    /// The network may know an end in advance. The program's own messages still arrive in time order, for its polls.
    #[inline]
    pub(crate) fn flow_ended(&mut self, id: Id<Message>, time: Time) {
        self.leave_convoy(id, time);
        let message = &self.messages[id];
        if time > self.now && message.is_visible() && !self.is_fed {
            self.agenda.push(time, message.key(), Event::Arrive(id));
        } else {
            self.arrive(id, time);
        }
    }

    #[inline]
    pub(crate) fn arrive(&mut self, id: Id<Message>, time: Time) {
        let message = &mut self.messages[id];
        message.stamp += time - message.stamp.at;
        message.stage = Stage::Arrived;
        self.in_flight -= 1;
        let completion = Completion { ready: message.ready, ..Completion::at_once(message.stamp) };
        let blocked_sender = message.sender.filter(|_| message.mode != Mode::Buffered);
        let (from, to, posted) = (message.from, message.to, message.is_posted);
        if message.is_visible() {
            self.note_traffic(to);
            blocked_sender.inspect(|_| self.note_traffic(from));
        }
        if let Some(sender) = blocked_sender {
            self.complete(sender, completion);
        }
        if posted {
            self.deliver(id);
        }
    }

    #[inline]
    fn deliver(&mut self, id: Id<Message>) {
        let message = &self.messages[id];
        let overhead = self.fabric.messaging(message.from, message.to, message.network).receive_overhead;
        let handling = self.fabric.handling(message.from, message.to, message.network, message.bytes);
        let completion = Completion { done: message.stamp, ready: message.ready, overhead, handling };
        let receiver = message.receiver;
        self.messages.remove(id);
        if let Some(receiver) = receiver {
            self.complete(receiver, completion);
        }
    }
}
