//! Ranks as threads of one process.

use std::collections::{HashMap, VecDeque};
use std::panic::resume_unwind;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::World;
use crate::transport::{COLLECTIVE_TAG, Label, Reduction, Request, Transport};

/// Sending thread, receiving thread, tag and group.
type Route = (usize, usize, u16, usize);

#[derive(Default)]
struct Mail {
    /// Messages, and receives that no message has met yet, each in their order.
    unmatched: HashMap<Route, (VecDeque<Vec<u8>>, VecDeque<usize>)>,
    /// Each open receive's sender, and its message once there is one.
    receives: HashMap<usize, (usize, Option<Vec<u8>>)>,
    next_receive: usize,
    splits: usize,
    /// The ranks that have ended, first to last.
    ended: Vec<usize>,
}

impl Mail {
    fn deliver(&mut self, route: Route) {
        let (messages, receives) = self.unmatched.entry(route).or_default();
        if !messages.is_empty()
            && let Some(receive) = receives.pop_front()
        {
            self.receives.insert(receive, (route.0, messages.pop_front()));
        }
    }
}

#[derive(Clone)]
struct Post {
    shared: Arc<(Mutex<Mail>, Condvar)>,
    rank: usize,
    size: usize,
    /// The thread of each rank.
    threads: Arc<[usize]>,
    /// Keeps apart the messages of groups that share threads.
    group: usize,
}

impl Post {
    fn first(size: usize) -> Self {
        Self { shared: Arc::default(), rank: 0, size, threads: (0..size).collect(), group: 0 }
    }

    fn route(&self, from: usize, to: usize, tag: u16) -> Route {
        (self.threads[from], self.threads[to], tag, self.group)
    }

    fn mail(&self) -> MutexGuard<'_, Mail> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn world(self) -> World {
        World { rank: self.rank, size: self.size, is_launched: false, transport: Arc::new(self) }
    }

    fn take(&self, receive: usize) -> Vec<u8> {
        let sender = self.mail().receives[&receive].0;
        let is_waiting = |mail: &mut Mail| mail.receives[&receive].1.is_none() && !mail.ended.contains(&sender);
        let mut mail = self.shared.1.wait_while(self.mail(), is_waiting).unwrap_or_else(PoisonError::into_inner);
        let message = mail.receives.remove(&receive).and_then(|(_, message)| message);
        message.unwrap_or_else(|| panic!("rank {} waits for rank {sender}, which has ended", self.threads[self.rank]))
    }

    fn collect(&self, from: usize) -> Vec<u8> {
        let mut request = self.receive(from, COLLECTIVE_TAG, Vec::new());
        self.take(request.pending.remove(0))
    }
}

impl Transport for Post {
    fn send(&self, to: usize, tag: u16, buffer: Vec<u8>) -> Request {
        let (mut mail, route) = (self.mail(), self.route(self.rank, to, tag));
        mail.unmatched.entry(route).or_default().0.push_back(buffer.clone());
        mail.deliver(route);
        self.shared.1.notify_all();
        Request { buffer, pending: Vec::new() }
    }

    fn receive(&self, from: usize, tag: u16, buffer: Vec<u8>) -> Request {
        let (mut mail, route) = (self.mail(), self.route(from, self.rank, tag));
        let receive = mail.next_receive;
        mail.next_receive += 1;
        mail.receives.insert(receive, (route.0, None));
        mail.unmatched.entry(route).or_default().1.push_back(receive);
        mail.deliver(route);
        Request { buffer, pending: vec![receive] }
    }

    fn wait(&self, requests: &mut [Request]) {
        for request in requests {
            if let Some(receive) = request.pending.pop() {
                let message = self.take(receive);
                assert_eq!(message.len(), request.buffer.len(), "a message and its receive differ in length");
                request.buffer = message;
            }
        }
    }

    fn reduce(&self, values: &mut [i64], reduction: Reduction) {
        let own: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let others = || (0..self.size).filter(|&rank| rank != self.rank);
        others().for_each(|rank| drop(self.send(rank, COLLECTIVE_TAG, own.clone())));
        for rank in others() {
            for (value, other) in values.iter_mut().zip(self.collect(rank).as_chunks().0) {
                let other = i64::from_le_bytes(*other);
                *value = match reduction {
                    Reduction::Sum => *value + other,
                    Reduction::Max => other.max(*value),
                };
            }
        }
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        if self.rank != root {
            return bytes.copy_from_slice(&self.collect(root));
        }
        for rank in (0..self.size).filter(|&rank| rank != root) {
            drop(self.send(rank, COLLECTIVE_TAG, bytes.to_vec()));
        }
    }

    fn all_to_all(&self, (mut sent, sending): (&[f64], &[usize]), (mut received, receiving): (&mut [f64], &[usize])) {
        let others = |&(rank, &count): &(usize, &usize)| count > 0 || rank == self.rank;
        let mut own: &[f64] = &[];
        for (rank, &count) in sending.iter().enumerate().filter(others) {
            match sent.split_off(..count).expect("the counts fit the buffer") {
                part if rank == self.rank => own = part,
                part => drop(self.send(rank, COLLECTIVE_TAG, part.iter().flat_map(|x| x.to_le_bytes()).collect())),
            }
        }
        for (rank, &count) in receiving.iter().enumerate().filter(others) {
            let part = received.split_off_mut(..count).expect("the counts fit the buffer");
            if rank == self.rank {
                part.copy_from_slice(own);
            } else {
                let message = self.collect(rank);
                assert_eq!(message.len(), size_of_val(part), "a message and its receive differ in length");
                part.iter_mut().zip(message.as_chunks().0).for_each(|(x, bytes)| *x = f64::from_le_bytes(*bytes));
            }
        }
    }

    fn split(&self, members: &[usize], _: Label) -> Arc<dyn Transport> {
        let mut group = {
            let mut mail = self.mail();
            mail.splits += 1;
            mail.splits.to_le_bytes()
        };
        self.broadcast(0, &mut group);
        Arc::new(Self {
            shared: self.shared.clone(),
            rank: members.partition_point(|&member| member < self.rank),
            size: members.len(),
            threads: members.iter().map(|&member| self.threads[member]).collect(),
            group: usize::from_le_bytes(group),
        })
    }

    fn host(&self) -> Vec<u8> {
        Vec::new()
    }
}

/// Tells the other ranks when this one has returned or panicked.
struct Farewell(Post);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.0.mail().ended.push(self.0.rank);
        self.0.shared.1.notify_all();
    }
}

impl World {
    /// A world of one rank, without MPI.
    pub fn alone() -> Self {
        Post::first(1).world()
    }

    /// Runs `program` on `size` ranks that are threads, and returns their results in order.
    ///
    /// # Panics
    /// If a rank panics, or waits for one that has ended.
    pub fn threads<T: Send>(size: usize, program: impl Fn(&World) -> T + Sync) -> Vec<T> {
        let first = Post::first(size);
        let run = |rank| {
            let farewell = Farewell(Post { rank, ..first.clone() });
            program(&farewell.0.clone().world())
        };
        let mut results: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..size).map(|rank| scope.spawn(move || run(rank))).collect();
            threads.into_iter().map(|thread| thread.join()).collect()
        });
        if let Some(&culprit) = first.mail().ended.iter().find(|&&rank| results[rank].is_err()) {
            results.swap(0, culprit);
        }
        results.into_iter().map(|result| result.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    }
}
