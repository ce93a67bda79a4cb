//! The threads of a rank.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

/// One thread is the caller's own.
#[derive(Clone, Debug)]
pub struct Workers(Option<Arc<rayon::ThreadPool>>);

impl Workers {
    /// Fails, with the cure, if the system refuses that many threads.
    pub fn new(threads: usize) -> Result<Self, String> {
        let pool = (threads > 1)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().map(Arc::new))
            .transpose();
        pool.map(Self).map_err(|cause| format!("cannot start {threads} threads: {cause}\nhelp: ask for fewer"))
    }

    /// How many there are.
    pub fn threads(&self) -> usize {
        self.0.as_ref().map_or(1, |pool| pool.current_num_threads())
    }

    /// Runs work that calls [`map`](Self::map) many times on one of the threads, so that they stay awake between calls.
    pub fn within<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// The result of each task, in order.
    ///
    /// Each thread starts on the same share of the tasks every time, where its caches and its memory are, and then helps
    /// the others.
    pub fn map<R: Send>(&self, tasks: usize, task: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
        let Some(pool) = self.0.as_ref().filter(|_| tasks > 1) else { return (0..tasks).map(task).collect() };
        let (threads, taken) = (self.threads(), Vec::from_iter((0..tasks).map(|_| AtomicBool::new(false))));
        let work = |_| {
            let first = pool.current_thread_index().unwrap_or(0) * tasks / threads;
            let free = (first..tasks).chain(0..first).filter(|&index| !taken[index].swap(true, Relaxed));
            Vec::from_iter(free.map(|index| (index, task(index))))
        };
        let mut done: Vec<_> = pool.install(|| (0..threads.min(tasks)).into_par_iter().flat_map_iter(work).collect());
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, result)| result).collect()
    }

    /// Gives each thread an equal part of a range, for work that is the same throughout.
    pub fn evenly<R: Send>(&self, length: usize, task: &(dyn Fn(std::ops::Range<usize>) -> R + Sync)) -> Vec<R> {
        let Some(pool) = &self.0 else { return vec![task(0..length)] };
        let edge = |thread: usize| thread * length / self.threads();
        pool.broadcast(|thread| task(edge(thread.index())..edge(thread.index() + 1)))
    }

    /// Shares a range out in a few pieces for each thread.
    pub fn share<R: Send>(&self, length: usize, task: &(dyn Fn(std::ops::Range<usize>) -> R + Sync)) -> Vec<R> {
        let pieces = length.min(4 * self.threads() - 3);
        self.map(pieces, &|piece| task(piece * length / pieces..(piece + 1) * length / pieces))
    }
}
