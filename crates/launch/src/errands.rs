//! Keeps the data side of one-sided accesses until they land, and then has their targets carry them out.
//!
//! An errand goes with the target's other replies, so it is done before the target learns of anything later. If it
//! can't wait for that, a blocked target is woken for it, and one that computes has its agent fetch it.

use std::mem;

use maquette_channel::{Cargo, Errand, Parcel, Reply, Until};
use maquette_engine::Ticket;
use maquette_ops::RequestId;
use maquette_units::Rank;
use slab::Slab;

use crate::post::Post;

/// What an errand adds to a backlog besides its data.
const ERRAND_BYTES: u64 = 128;

#[derive(Default)]
pub(crate) struct Errands {
    pending: Slab<Pending>,
    /// Ranks that have got an urgent errand in this turn.
    urgent: Vec<Rank>,
    /// Ranks that have got any since the last round.
    owing: Vec<Rank>,
}

struct Pending {
    origin: Rank,
    target: Rank,
    request: RequestId,
    watcher: Option<RequestId>,
    /// `None` once it has landed.
    errand: Option<Errand>,
}

/// The errands that a rank has yet to be given.
#[derive(Default)]
pub(crate) struct Backlog {
    pub bytes: u64,
    pub is_urgent: bool,
    is_listed: bool,
}

impl Post {
    pub fn keep(&mut self, route: [Rank; 2], request: RequestId, watcher: Option<RequestId>, errand: Errand) -> Ticket {
        let ([origin, target], watcher) = (route, watcher.filter(|_| errand.answer == Some(true)));
        if errand.answer.is_some() {
            [request].into_iter().chain(watcher).for_each(|request| self.open(origin, request));
        }
        Ticket(
            1 + self.errands.pending.insert(Pending { origin, target, request, watcher, errand: Some(errand) }) as u32,
        )
    }

    pub fn landed(&mut self, Ticket(ticket): Ticket) {
        let Pending { origin, target, ref mut errand, .. } = self.errands.pending[ticket as usize - 1];
        let Some(errand) = errand.take() else { return };
        if errand.answer.is_none() {
            self.errands.pending.remove(ticket as usize - 1);
        }
        let address = &mut self.addresses[target.index()];
        let backlog = &mut address.backlog;
        backlog.bytes += ERRAND_BYTES + errand.parcel.len();
        let is_urgent = errand.answer.is_some() || backlog.bytes > self.channel.settings().quota;
        if is_urgent && !mem::replace(&mut backlog.is_urgent, true) {
            self.errands.urgent.push(target);
        }
        if !mem::replace(&mut backlog.is_listed, true) {
            self.errands.owing.push(target);
        }
        address.line.queue(&Reply::Errand { ticket, origin, errand });
    }

    /// Passes a target's answer on. It is `None` if nobody waits for one.
    pub fn done(&mut self, ticket: u32, parcel: Parcel) -> Option<()> {
        let key = (ticket as usize).checked_sub(1).filter(|&key| self.errands.pending.contains(key))?;
        let Pending { origin, request, watcher, .. } = self.errands.pending.remove(key);
        self.settle(origin, request, &Reply::Delivery { request, tag: 0, cargo: Cargo { member: 0, parcel } });
        watcher.inspect(|&watcher| self.settle(origin, watcher, &Reply::Taken(watcher)));
        Some(())
    }

    /// When the engine can go no further, so that a target is woken once for many errands.
    #[inline]
    pub fn press_urgent(&mut self) {
        while let Some(rank) = self.errands.urgent.pop() {
            if self.addresses[rank.index()].backlog.is_urgent {
                self.wake_if_served(rank);
                if !self.channel.is_crowded() {
                    self.call_agent(rank);
                }
            }
        }
    }

    /// Now and then, for ranks that make no MPI call. While they are crowded, most only wait for a core.
    pub fn press_all(&mut self) {
        for rank in mem::take(&mut self.errands.owing) {
            let backlog = &mut self.addresses[rank.index()].backlog;
            // One that has yet to leave its last call keeps its agent out.
            backlog.is_listed = backlog.bytes > 0 && self.channel.is_waking(rank);
            if backlog.is_listed { self.errands.owing.push(rank) } else { self.call_agent(rank) }
        }
    }

    /// The rank has blocked, and will get its errands when it wakes. Its agent would knock in vain until then.
    #[inline]
    pub fn dismiss_agent(&self, rank: Rank) {
        if self.addresses[rank.index()].backlog.bytes > 0 {
            self.channel.set_due(rank, false);
        }
    }

    fn call_agent(&self, rank: Rank) {
        let address = &self.addresses[rank.index()];
        if address.backlog.bytes > 0 && matches!(address.line.blocked(), None | Some(Until::Served)) {
            self.channel.set_due(rank, true);
        }
    }

    /// Wakes a blocked rank for its errands, after which it blocks as before.
    pub fn interrupt(&mut self, rank: Rank) {
        self.clear_backlog(rank);
        let line = &mut self.addresses[rank.index()].line;
        line.queue(&Reply::Again);
        line.wake(&self.channel);
    }

    /// The rank is about to get its replies.
    #[inline]
    pub fn clear_backlog(&mut self, rank: Rank) {
        let backlog = &mut self.addresses[rank.index()].backlog;
        if backlog.bytes > 0 {
            (backlog.bytes, backlog.is_urgent) = (0, false);
            self.channel.set_due(rank, false);
        }
    }
}
