//! The few operations that MPI and the world of threads each provide.

use std::sync::Arc;

/// A send or a receive under way. It owns its buffer, which [`World::wait`](crate::World::wait) gives back.
#[derive(Debug)]
#[must_use = "a message is complete only after `World::wait`"]
pub struct Request {
    pub(crate) buffer: Vec<u8>,
    /// The transport's names for the parts that are not complete.
    pub(crate) pending: Vec<usize>,
}

impl Drop for Request {
    fn drop(&mut self) {
        if !self.pending.is_empty() {
            // MPI may still be using it.
            std::mem::forget(std::mem::take(&mut self.buffer));
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Reduction {
    Sum,
    Max,
}

/// Tags above this are the collectives'. MPI guarantees 32,767.
pub(crate) const LAST_USER_TAG: u16 = 32_000;
pub(crate) const HALO_TAG: u16 = LAST_USER_TAG + 1;
pub(crate) const GATHER_TAG: u16 = LAST_USER_TAG + 2;
pub(crate) const COLLECTIVE_TAG: u16 = LAST_USER_TAG + 3;
pub(crate) const VOTE_TAG: u16 = LAST_USER_TAG + 4;

/// What a group of ranks is called, and where its messages should go.
#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    /// For debuggers and profilers.
    pub name: &'a str,
    /// One of the machine's networks, as the hint `maquette_network`. An MPI that does not know the hint ignores it.
    pub network: Option<&'a str>,
}

pub(crate) trait Transport: Send + Sync {
    fn send(&self, to: usize, tag: u16, buffer: Vec<u8>) -> Request;
    fn receive(&self, from: usize, tag: u16, buffer: Vec<u8>) -> Request;
    fn wait(&self, requests: &mut [Request]);
    /// Whether a request is known to be complete, without waiting. MPI moves its messages on meanwhile.
    fn test(&self, request: &mut Request) -> bool {
        request.pending.is_empty()
    }
    fn reduce(&self, values: &mut [i64], reduction: Reduction);
    fn broadcast(&self, root: usize, bytes: &mut [u8]);
    /// Each side is a buffer, and how many of its values belong to each rank in turn.
    fn all_to_all(&self, sent: (&[f64], &[usize]), received: (&mut [f64], &[usize]));
    /// A transport among `members`, who all give the same list and the same `label`. Every rank calls it.
    fn split(&self, members: &[usize], label: Label) -> Arc<dyn Transport>;
    /// The name of the node.
    fn host(&self) -> Vec<u8>;
}

/// A transport between processes, which must also be left in good order.
pub(crate) trait Job: Transport {
    /// This process's rank, and the number of ranks.
    fn place(&self) -> (usize, usize);
    fn finalize(&self);
    fn abort(&self);
}
