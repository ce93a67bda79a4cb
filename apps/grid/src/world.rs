//! The ranks of a run, and their messages and collectives.

use std::fmt::{self, Display};
use std::mem::take;
use std::sync::Arc;

use crate::transport::{GATHER_TAG, LAST_USER_TAG, Reduction, Request, Transport};
use crate::{Error, ExactSum};

/// One rank's view of a run. Get it from [`World::main`], [`World::alone`] or [`World::threads`].
#[derive(Clone)]
pub struct World {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) rank: usize,
    pub(crate) size: usize,
    pub(crate) is_launched: bool,
}

impl fmt::Debug for World {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "rank {} of {}", self.rank, self.size)
    }
}

impl World {
    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether this is rank 0, which speaks for the run.
    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    /// One thread under a launcher, which normally starts a rank on each core. Otherwise, one for each core.
    pub fn default_threads(&self) -> usize {
        if self.is_launched || self.size > 1 { 1 } else { std::thread::available_parallelism().map_or(1, usize::from) }
    }

    /// Starts a send. Tags go up to 32,000.
    pub fn send(&self, to: usize, tag: u16, message: Vec<u8>) -> Request {
        assert!(to < self.size && tag <= LAST_USER_TAG, "no rank {to}, or no tag {tag}");
        self.transport.send(to, tag, message)
    }

    /// Starts a receive into a buffer of exactly the message's length.
    pub fn receive(&self, from: usize, tag: u16, buffer: Vec<u8>) -> Request {
        assert!(from < self.size && tag <= LAST_USER_TAG, "no rank {from}, or no tag {tag}");
        self.transport.receive(from, tag, buffer)
    }

    /// Completes sends and receives, and gives back their buffers in order.
    pub fn wait(&self, mut requests: Vec<Request>) -> Vec<Vec<u8>> {
        self.transport.wait(&mut requests);
        requests.iter_mut().map(|request| take(&mut request.buffer)).collect()
    }

    /// Waits for all ranks. Collective.
    pub fn barrier(&self) {
        self.any(false);
    }

    /// The root's bytes. Collective.
    pub fn broadcast(&self, bytes: Vec<u8>) -> Vec<u8> {
        self.broadcast_from(0, bytes)
    }

    fn broadcast_from(&self, root: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        let mut length = bytes.len().to_le_bytes();
        self.transport.broadcast(root, &mut length);
        bytes.resize(usize::from_le_bytes(length), 0);
        self.transport.broadcast(root, &mut bytes);
        bytes
    }

    /// Every rank's bytes on the root, and nothing on the others. Collective.
    pub fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        if !self.is_root() {
            let messages = [bytes.len().to_le_bytes().to_vec(), bytes.to_vec()];
            self.wait(messages.map(|message| self.transport.send(0, GATHER_TAG, message)).into());
            return Vec::new();
        }
        let receive = |lengths: Vec<usize>| {
            self.wait(
                (1..).zip(lengths).map(|(rank, n)| self.transport.receive(rank, GATHER_TAG, vec![0; n])).collect(),
            )
        };
        let lengths = receive(vec![size_of::<usize>(); self.size - 1]);
        let mut parts = receive(lengths.concat().as_chunks().0.iter().copied().map(usize::from_le_bytes).collect());
        parts.insert(0, bytes.to_vec());
        parts
    }

    /// Every rank's bytes, on every rank. Collective.
    pub fn all_gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let parts = self.gather(bytes);
        let lengths = self.broadcast(parts.iter().flat_map(|part| part.len().to_le_bytes()).collect());
        let mut all = self.broadcast(parts.concat()).into_iter();
        lengths.as_chunks().0.iter().map(|&length| all.by_ref().take(usize::from_le_bytes(length)).collect()).collect()
    }

    /// Each sum over all ranks. The bits do not depend on how the terms were shared out. Collective.
    pub fn sum(&self, sums: &[ExactSum]) -> Vec<f64> {
        let mut words: Vec<i64> = sums.iter().flat_map(ExactSum::to_words).collect();
        self.transport.reduce(&mut words, Reduction::Sum);
        words.as_chunks().0.iter().map(|&words| ExactSum::from_words(words).value()).collect()
    }

    /// The sum over all ranks, modulo 2⁶⁴. Collective.
    pub fn count(&self, own: u64) -> u64 {
        let mut halves = [own & 0xffff_ffff, own >> 32].map(|half| half as i64);
        self.transport.reduce(&mut halves, Reduction::Sum);
        (halves[0] as u64).wrapping_add((halves[1] as u64) << 32)
    }

    /// Replaces each number by its sum over all ranks. Collective.
    pub fn add_up(&self, numbers: &mut [i64]) {
        self.transport.reduce(numbers, Reduction::Sum);
    }

    /// The largest value of all ranks, or NaN if any has that. Collective.
    pub fn max(&self, own: f64) -> f64 {
        // This maps floats to integers of the same order, and back.
        let flip = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
        let own = if own.is_nan() { own.abs() } else { own };
        f64::from_bits(flip(self.largest(flip(own.to_bits() as i64))) as u64)
    }

    /// The smallest value of all ranks, or NaN if any has that. Collective.
    pub fn min(&self, own: f64) -> f64 {
        -self.max(-own)
    }

    /// Whether it is true on any rank. Collective.
    pub fn any(&self, own: bool) -> bool {
        self.largest(own.into()) == 1
    }

    fn largest(&self, own: i64) -> i64 {
        let mut values = [own];
        self.transport.reduce(&mut values, Reduction::Max);
        values[0]
    }

    /// Succeeds if every rank did. Otherwise all get the error of the lowest rank that failed. Collective.
    pub fn agree<T, E: Display>(&self, result: Result<T, E>) -> Result<T, Error> {
        let vote = self.largest(if result.is_err() { (self.size - self.rank) as i64 } else { 0 });
        let message = match result {
            Ok(value) if vote == 0 => return Ok(value),
            Ok(_) => String::new(),
            Err(error) => format!("{error:#}"),
        };
        let message = self.broadcast_from(self.size - vote as usize, message.into_bytes());
        Err(Error::Agreed(String::from_utf8_lossy(&message).into_owned()))
    }
}
