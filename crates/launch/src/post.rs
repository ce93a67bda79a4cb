//! Hands each rank the data and the answers that it waits for, and wakes it when it has them all.

use std::mem;
use std::sync::Arc;

use maquette_channel::{Cargo, Channel, Line, Reply, Spread, Until, Verdict};
use maquette_engine::{Answer, Envelope, Ticket};
use maquette_ops::{Group, RequestId};
use maquette_units::{Rank, Time};
use slab::Slab;

use crate::errands::{Backlog, Errands};
use crate::pots::{Full, Pots};

#[derive(Clone, Copy, Default, PartialEq)]
enum Match {
    #[default]
    Settled,
    Open,
    Awaited,
}

/// One rank's side of the post.
pub(crate) struct Address {
    pub line: Line,
    /// By request.
    matches: Vec<Match>,
    awaited: u32,
    /// The keys of the pieces that the rank has not been woken with yet.
    pieces: Vec<u64>,
    /// How many of them it is blocked for.
    wanted_pieces: u32,
    cancelling: Option<RequestId>,
    has_answer: bool,
    pub backlog: Backlog,
}

pub(crate) struct Post {
    pub channel: Arc<Channel>,
    pub errands: Errands,
    pub addresses: Vec<Address>,
    /// The data of sends that have no receive yet, and the request to confirm.
    unclaimed: Slab<(Cargo, Option<RequestId>)>,
    pots: Pots,
}

impl Post {
    pub fn new(channel: Arc<Channel>) -> Self {
        let addresses = (0..channel.settings().ranks).map(|rank| Address {
            line: Line::new(Rank(rank)),
            matches: Vec::new(),
            awaited: 0,
            pieces: Vec::new(),
            wanted_pieces: 0,
            cancelling: None,
            has_answer: false,
            backlog: Backlog::default(),
        });
        Self {
            addresses: addresses.collect(),
            channel,
            unclaimed: Slab::new(),
            pots: Pots::default(),
            errands: Errands::default(),
        }
    }

    pub fn deposit(&mut self, rank: Rank, cargo: Cargo, confirm: Option<RequestId>) -> Ticket {
        confirm.inspect(|&request| self.open(rank, request));
        Ticket(self.unclaimed.insert((cargo, confirm)) as u32)
    }

    /// The rank will want to hear when this request is matched.
    pub fn open(&mut self, rank: Rank, request: RequestId) {
        let matches = &mut self.addresses[rank.index()].matches;
        matches.resize(matches.len().max(request.0 as usize + 1), Match::Settled);
        matches[request.0 as usize] = Match::Open;
    }

    pub fn await_match(&mut self, rank: Rank, request: RequestId) {
        let address = &mut self.addresses[rank.index()];
        if let Some(state @ Match::Open) = address.matches.get_mut(request.0 as usize) {
            *state = Match::Awaited;
            address.awaited += 1;
        }
    }

    /// The rank's next answer says whether this receive was withdrawn.
    pub fn cancelling(&mut self, rank: Rank, request: RequestId) {
        self.addresses[rank.index()].cancelling = Some(request);
    }

    pub fn matched(&mut self, rank: Rank, request: RequestId, envelope: Envelope) {
        let (cargo, confirm) = self.unclaimed.remove(envelope.ticket.0 as usize);
        self.settle(rank, request, &Reply::Delivery { request, tag: envelope.tag, cargo });
        if let Some(request) = confirm {
            self.settle(envelope.from, request, &Reply::Taken(request));
        }
    }

    pub fn settle(&mut self, rank: Rank, request: RequestId, reply: &Reply) {
        let address = &mut self.addresses[rank.index()];
        address.awaited -= u32::from(mem::take(&mut address.matches[request.0 as usize]) == Match::Awaited);
        address.line.queue(reply);
        self.wake_if_served(rank);
    }

    pub fn answer(&mut self, rank: Rank, time: Time, answer: Answer) {
        let address = &mut self.addresses[rank.index()];
        let verdict = match answer {
            Answer::Nothing => Verdict::Nothing,
            Answer::Disturbed => Verdict::Disturbed,
            Answer::Complete(positions) => Verdict::Complete(positions),
            Answer::Message(Envelope { tag, bytes, ticket, .. }) => {
                Verdict::Message { member: self.unclaimed[ticket.0 as usize].0.member, tag, bytes }
            }
            Answer::Cancelled => {
                address.cancelling.inspect(|request| address.matches[request.0 as usize] = Match::Settled);
                Verdict::Cancelled
            }
        };
        address.line.queue(&Reply::Answer(time, verdict));
        address.has_answer = true;
        self.wake_if_served(rank);
    }

    /// Sends the data of a collective on. It is `None` if the spread does not fit the group or the parcel.
    pub fn share(&mut self, group: &Group, key: u64, spread: &Spread, cargo: Cargo) -> Option<()> {
        let size = group.size();
        let members = match *spread {
            Spread::To(member) => return (member < size).then(|| self.give(group.rank(member), key, [cargo])),
            Spread::Pot => {
                let full = self.pots.add(key, cargo);
                self.serve_pot(key, full);
                return Some(());
            }
            Spread::Whole { start, end } => start..end.min(size),
            Spread::Even | Spread::Sized(_) => 0..size,
        };
        let (whole, is_whole, mut start) = (cargo.parcel.len(), matches!(spread, Spread::Whole { .. }), 0);
        for member in members {
            let len = match spread {
                Spread::Even => whole / u64::from(size),
                Spread::Sized(sizes) => sizes.get(member as usize)?.0,
                _ => whole,
            };
            let parcel = cargo.parcel.part(start, len)?;
            if member != cargo.member && (len > 0 || is_whole) {
                self.give(group.rank(member), key, [Cargo { parcel, ..cargo }]);
            }
            start += if is_whole { 0 } else { len };
        }
        Some(())
    }

    pub fn claim(&mut self, rank: Rank, key: u64, givers: u32, takers: u32) {
        let full = self.pots.claim(key, rank, givers, takers);
        self.serve_pot(key, full);
    }

    fn serve_pot(&mut self, key: u64, full: Option<Full>) {
        if let Some((rank, pieces)) = full {
            self.give(rank, key, pieces.into_iter().chain([Cargo::END_OF_POT]));
        }
    }

    /// The pieces of one gift come together, and count as one.
    fn give(&mut self, rank: Rank, key: u64, gift: impl IntoIterator<Item = Cargo>) {
        let address = &mut self.addresses[rank.index()];
        gift.into_iter().for_each(|cargo| address.line.queue(&Reply::Piece { key, cargo }));
        address.pieces.push(key);
        if matches!(address.line.blocked(), Some(Until::Pieces { key: wanted, .. }) if wanted == key) {
            address.wanted_pieces += 1;
            self.wake_if_served(rank);
        }
    }

    /// To be called as soon as a rank is found blocked, before any more pieces come.
    pub fn found_blocked(&mut self, rank: Rank, until: Until) {
        if until != Until::Served {
            self.dismiss_agent(rank);
        }
        if let Until::Pieces { key, .. } = until {
            let address = &mut self.addresses[rank.index()];
            address.wanted_pieces = address.pieces.iter().filter(|&&piece| piece == key).count() as u32;
        }
    }

    pub fn wake_if_served(&mut self, rank: Rank) {
        let address = &self.addresses[rank.index()];
        let served = match address.line.blocked() {
            Some(Until::Matched) => address.awaited == 0,
            Some(Until::Answered) => address.has_answer,
            Some(Until::Pieces { missing, .. }) => address.wanted_pieces >= missing,
            Some(Until::Served | Until::Errands) => true,
            Some(Until::CaughtUp) | None => false,
        };
        if served {
            self.wake(rank);
        } else if address.backlog.is_urgent && address.line.blocked().is_some() {
            self.interrupt(rank);
        }
    }

    /// Whether the rank has stopped to let the others catch up, and all its ops have been timed.
    pub fn is_resting(&self, rank: Rank) -> bool {
        let address = &self.addresses[rank.index()];
        address.has_answer && address.line.blocked() == Some(Until::CaughtUp)
    }

    pub fn wake(&mut self, rank: Rank) {
        let address = &mut self.addresses[rank.index()];
        if address.line.blocked() != Some(Until::Served) {
            address.has_answer = false;
            address.pieces.clear();
            address.pieces.shrink_to(64);
            self.clear_backlog(rank);
        }
        self.addresses[rank.index()].line.wake(&self.channel);
    }
}
