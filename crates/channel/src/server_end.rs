//! maquette's end of the slots.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use maquette_units::Rank;

use crate::layout::{PARTIAL, REPLIED, RUNNING, SLOT_WORDS};
use crate::wire::{Frames, frame};
use crate::{Bell, Channel, Entry, Reply, Spinner, Until, futex};

/// Buffers that have grown past this many words are given back once they are empty.
const KEPT_WORDS: usize = 1024;

/// While a core is idle, waking from a sleep would take longer than serving the ranks.
const SPIN: Duration = Duration::from_micros(50);

impl Channel {
    /// Appends the ranks that have written or blocked since they were last listed, the earliest first.
    pub fn take_listed(&self, ranks: &mut Vec<Rank>) {
        let start = ranks.len();
        let mut top = self.header().hub.listed.swap(0, SeqCst);
        while (1..=self.settings().ranks).contains(&top) && ranks.len() - start < self.settings().ranks as usize {
            let slot = self.slot(Rank(top - 1));
            ranks.push(Rank(top - 1));
            top = slot.below.load(Relaxed);
            slot.listed.store(0, SeqCst);
        }
        ranks[start..].reverse();
    }

    /// Sleeps until the bell rings or `limit` has passed, unless it has rung since the last doze.
    pub fn doze(&self, limit: Duration, spinner: &mut Spinner) {
        let bell = &self.header().bell;
        spinner.spin(SPIN, || !bell.has_rung() && self.has_idle_core() && self.settings().attended_cores == 0);
        bell.sleep(Some(limit));
    }

    /// Ends this [`doze`](Self::doze), or the next.
    #[inline]
    pub fn ring(&self) {
        self.header().bell.ring();
    }

    /// The bell of a core, if it is one of the attended ones.
    #[inline]
    pub fn local_bell(&self, core: usize) -> Option<&Bell> {
        self.header().local_bells.get(core).filter(|_| self.settings().attended_cores >> core & 1 == 1)
    }

    #[inline]
    fn has_idle_core(&self) -> bool {
        self.header().hub.running.load(Relaxed) < self.settings().cores as i32
    }

    /// Whether any rank is neither blocked nor gone.
    pub fn is_anyone_running(&self) -> bool {
        self.header().hub.running.load(SeqCst) > 0
    }

    /// Whether `rank` has been woken, and has yet to get a core.
    pub fn is_waking(&self, rank: Rank) -> bool {
        self.process(rank).is_some() && self.slot(rank).state.load(Relaxed) == REPLIED
    }

    /// The process that has joined as `rank`.
    pub fn process(&self, rank: Rank) -> Option<i32> {
        Some(self.slot(rank).process.load(Relaxed)).filter(|&process| process != 0)
    }

    /// Which thread of `rank` is computing, and its CPU time in nanoseconds when it began.
    pub fn computing(&self, rank: Rank) -> Option<(i32, u64)> {
        let [thread, since] = self.slot(rank).computing.each_ref().map(|word| word.load(Acquire));
        (thread != 0).then_some((thread as i32, since))
    }
}

/// Reads one rank's entries and collects its replies.
pub struct Line {
    rank: Rank,
    /// The words of the slot that have been read.
    read: usize,
    entries: Frames,
    replies: Vec<u64>,
    /// How much of a long reply has gone.
    sent: usize,
    blocked: Option<Until>,
}

impl Line {
    /// The line to a rank that has not started yet.
    pub fn new(rank: Rank) -> Self {
        Self { rank, read: 0, entries: Frames::default(), replies: Vec::new(), sent: 0, blocked: None }
    }

    /// Takes in what the rank has appended. Says what it waits for, if it has just been found blocked.
    #[inline]
    pub fn refresh(&mut self, channel: &Channel) -> Option<Until> {
        let slot = channel.slot(self.rank);
        let state = slot.state.load(SeqCst);
        let until = Until::decode(state, slot.until.each_ref().map(|word| word.load(Relaxed)));
        if self.blocked.is_some() || (until.is_none() && state != RUNNING) {
            return None;
        }
        let fresh = slot.words.get(self.read..slot.len.load(SeqCst) as usize).unwrap_or_default();
        self.entries.words.extend(fresh.iter().map(|word| word.load(Relaxed)));
        self.read += fresh.len();
        self.blocked = until;
        until
    }

    /// The next entry that has been taken in, which is `None` if it is damaged.
    #[inline]
    pub fn entry(&mut self) -> Option<Option<Entry>> {
        let entry = self.entries.next();
        if entry.is_none() && self.entries.words.is_empty() {
            self.entries.words.shrink_to(KEPT_WORDS);
        }
        entry
    }

    /// What the rank waits for.
    #[inline]
    pub fn blocked(&self) -> Option<Until> {
        self.blocked
    }

    /// Keeps a reply for the rank's next wake-up.
    #[inline]
    pub fn queue(&mut self, reply: &Reply) {
        frame(reply, &mut self.replies);
    }

    /// Wakes the rank, which is blocked, with its replies. One that only wants room for entries gets none.
    pub fn wake(&mut self, channel: &Channel) {
        let slot = channel.slot(self.rank);
        let for_room = self.blocked.take() == Some(Until::Served) && self.sent == 0;
        let part = if for_room { &[][..] } else { &self.replies[self.sent..] };
        let part = &part[..part.len().min(SLOT_WORDS)];
        slot.words.iter().zip(part).for_each(|(to, &word)| to.store(word, Relaxed));
        slot.len.store(part.len() as u32, Release);
        (self.read, self.sent) = (0, self.sent + part.len());
        let partial = !for_room && self.sent < self.replies.len();
        if !for_room && !partial {
            self.sent = 0;
            self.replies.clear();
            self.replies.shrink_to(KEPT_WORDS);
        }
        channel.header().hub.running.fetch_add(1, SeqCst);
        slot.state.store(if partial { PARTIAL } else { REPLIED }, SeqCst);
        if slot.asleep.swap(0, SeqCst) == 1 {
            futex::wake(&slot.state);
        }
    }

    /// The rank's process is gone.
    pub fn close(&mut self, channel: &Channel) {
        if self.blocked.take().is_none() {
            channel.header().hub.running.fetch_sub(1, SeqCst);
        }
        channel.slot(self.rank).state.store(REPLIED, SeqCst);
        (self.entries, self.replies, self.sent) = (Frames::default(), Vec::new(), 0);
    }
}
