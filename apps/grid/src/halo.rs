//! Exchanges the borders of blocks, in one message for each neighbouring rank.

use std::collections::BTreeMap;
use std::mem::take;

use crate::transport::HALO_TAG;
use crate::{Decomposition, Request, World};

/// One direction's traffic with one rank.
#[derive(Debug, Default)]
struct Message<const D: usize> {
    /// The offset and the length of each part.
    parts: Vec<([i32; D], usize)>,
    buffer: Vec<u8>,
}

impl<const D: usize> Message<D> {
    fn add(&mut self, offset: [i32; D], bytes: usize) {
        self.parts.push((offset, bytes));
        self.buffer.resize(self.buffer.len() + bytes, 0);
    }

    fn visit(&mut self, mut visit: impl FnMut([i32; D], &mut [u8])) {
        let mut start = 0;
        for &(offset, bytes) in &self.parts {
            visit(offset, &mut self.buffer[start..start + bytes]);
            start += bytes;
        }
    }
}

/// A repeated exchange with the neighbouring blocks. Compute the interior between `start` and `finish`.
///
/// Several may be under way at once, if all ranks start them in the same order.
#[derive(Debug)]
pub struct Halo<const D: usize> {
    world: World,
    outgoing: BTreeMap<usize, Message<D>>,
    incoming: BTreeMap<usize, Message<D>>,
    requests: Option<Vec<Request>>,
}

impl<const D: usize> Halo<D> {
    /// Each side is a neighbour's offset, the bytes sent to it, and the bytes received from it.
    /// Sides with no neighbour, and parts of no bytes, are left out.
    pub fn new(
        world: &World,
        decomposition: &Decomposition<D>,
        sides: impl IntoIterator<Item = ([i32; D], usize, usize)>,
    ) -> Self {
        let mut sides = Vec::from_iter(sides);
        sides.sort_unstable();
        let messages = |parts: &mut dyn Iterator<Item = ([i32; D], usize)>| {
            let mut messages = BTreeMap::<_, Message<D>>::new();
            for (offset, bytes) in parts.filter(|&(_, bytes)| bytes > 0) {
                if let Some(rank) = decomposition.neighbour(world.rank, offset) {
                    messages.entry(rank).or_default().add(offset, bytes);
                }
            }
            messages
        };
        // What is sent towards an offset arrives from its opposite, and opposites sort in reverse.
        let outgoing = messages(&mut sides.iter().map(|&(offset, sent, _)| (offset, sent)));
        let incoming = messages(&mut sides.iter().rev().map(|&(offset, _, received)| (offset, received)));
        Self { world: world.clone(), outgoing, incoming, requests: None }
    }

    /// Has `pack` fill the part for the neighbour at each offset, and sends them.
    pub fn start(&mut self, mut pack: impl FnMut([i32; D], &mut [u8])) {
        assert!(self.requests.is_none(), "the last exchange was not finished");
        let World { transport, rank: own, .. } = &self.world;
        let mut requests = Vec::with_capacity(self.incoming.len() + self.outgoing.len());
        for (&rank, message) in self.incoming.iter_mut().filter(|(rank, _)| *rank != own) {
            requests.push(transport.receive(rank, HALO_TAG, take(&mut message.buffer)));
        }
        for (&rank, message) in &mut self.outgoing {
            message.visit(&mut pack);
            if rank != *own {
                requests.push(transport.send(rank, HALO_TAG, take(&mut message.buffer)));
            } else if let Some(incoming) = self.incoming.get_mut(own) {
                std::mem::swap(&mut incoming.buffer, &mut message.buffer);
            }
        }
        self.requests = Some(requests);
    }

    /// Lets the messages move on, without waiting. Many MPIs send a long message only from inside a call.
    pub fn nudge(&mut self) {
        for request in self.requests.iter_mut().flatten() {
            if !self.world.transport.test(request) {
                return;
            }
        }
    }

    /// Waits, and gives `unpack` the part that came from the neighbour at each offset.
    pub fn finish(&mut self, mut unpack: impl FnMut([i32; D], &[u8])) {
        let buffers = self.world.wait(self.requests.take().expect("an exchange was started"));
        let remote = self.incoming.iter_mut().chain(&mut self.outgoing).filter(|(rank, _)| **rank != self.world.rank);
        remote.zip(buffers).for_each(|((_, message), buffer)| message.buffer = buffer);
        self.incoming.values_mut().for_each(|message| message.visit(|offset, part| unpack(offset, part)));
    }

    /// The length of each message that an exchange sends to another rank.
    pub fn message_sizes(&self) -> impl Iterator<Item = usize> {
        let remote = self.outgoing.iter().filter(|(rank, _)| **rank != self.world.rank);
        remote.map(|(_, message)| message.parts.iter().map(|(_, bytes)| bytes).sum())
    }
}
