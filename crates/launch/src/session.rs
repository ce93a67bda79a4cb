//! Takes in what the ranks and their keepers say, and passes it to the engine, the post and the printer.

use std::fs;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use maquette_channel::{Channel, Dispatch, Entry, Halt, Stream};
use maquette_engine::{Engine, Notice, Ticket};
use maquette_ops::{Action, CallSite, Op};
use maquette_trace::Recorder;
use maquette_units::{Bytes, Rank, Time};

use crate::names::Names;
use crate::ordering::{Mark, Ordering};
use crate::post::Post;
use crate::printer::Printer;
use crate::spinning::Spinning;
use crate::{Cause, Failure};

/// Events to time before looking for ranks to serve again.
const EVENTS_A_TURN: usize = 4096;
const LOCK_ATTEMPTS: u32 = 400;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Default)]
pub(crate) struct Member {
    /// Between `MPI_Init` and `MPI_Finalize`.
    inside: bool,
    failed: bool,
    pub ended: bool,
    /// Its latest MPI call.
    pub site: CallSite,
    pub has_window: bool,
    /// Its next op is an idle poll.
    idle: bool,
    /// It has made an idle poll since this was last cleared.
    pub polled: bool,
}

pub(crate) struct Session {
    pub channel: Arc<Channel>,
    pub engine: Engine,
    pub recorder: Option<Recorder>,
    pub post: Post,
    pub names: Names,
    pub printer: Printer,
    /// Only if computation is not timed.
    pub ordering: Option<Ordering>,
    pub members: Vec<Member>,
    pub spinning: Spinning,
    pub ended: u32,
    pub failures: Vec<Failure>,
    /// The lowest rank that finished with a status other than zero.
    pub unsuccessful: Option<(Rank, u8)>,
    pub used_mpi: bool,
    pub threaded: bool,
    pub crowded: bool,
    pub steals: bool,
    pub stretched: Time,
    /// Set whenever a rank or the engine does anything.
    pub alive: bool,
    /// The largest peak of a rank that has ended.
    pub memory: Bytes,
    /// Counts all ops but idle polls, clock reads and sleeps.
    pub progress: u64,
    listed: Vec<Rank>,
    /// When a resting rank was last woken for time to go on, and how long until the next may be.
    rousing: (Instant, Duration),
}

/// Another thread's turn takes less time than going to sleep would, so it is tried a number of times first.
pub(crate) fn lock(session: &Mutex<Session>) -> MutexGuard<'_, Session> {
    let mut attempts = (0..LOCK_ATTEMPTS).inspect(|_| std::hint::spin_loop());
    attempts.find_map(|_| session.try_lock().ok()).unwrap_or_else(|| session.lock().expect("no turn panics"))
}

impl Session {
    pub fn new(channel: Arc<Channel>, engine: Engine, recorder: Option<Recorder>) -> Self {
        Self {
            engine,
            recorder,
            post: Post::new(Arc::clone(&channel)),
            names: Names::default(),
            printer: Printer::new(),
            ordering: (channel.settings().compute_scale == 0.0).then(Ordering::default),
            members: vec![Member::default(); channel.settings().ranks as usize],
            spinning: Spinning::default(),
            ended: 0,
            failures: Vec::new(),
            unsuccessful: None,
            used_mpi: false,
            threaded: false,
            crowded: false,
            steals: false,
            stretched: Time::ZERO,
            alive: true,
            memory: Bytes(0),
            progress: 0,
            listed: Vec::new(),
            rousing: (Instant::now(), FIRST_PAUSE),
            channel,
        }
    }

    /// Serves the ranks that have something new, and then times a little. Says whether there is more to time.
    pub fn turn(&mut self) -> bool {
        let mut listed = std::mem::take(&mut self.listed);
        self.channel.take_listed(&mut listed);
        self.alive |= !listed.is_empty();
        listed.drain(..).for_each(|rank| _ = self.hear(rank));
        self.listed = listed;

        let more;
        (more, self.spinning.laggard) = self.engine.advance_past(&mut self.spinning.ranks, EVENTS_A_TURN);
        self.alive |= more;
        self.pass_on_notices();
        if !more {
            self.post.press_urgent();
        }
        if let Some(laggard) = self.spinning.laggard.filter(|&rank| !more && self.post.is_resting(rank)) {
            self.rouse(laggard);
        }
        if let Some(ordering) = &mut self.ordering {
            ordering.release(|| self.engine.frontier(), &mut self.printer);
        }
        more
    }

    /// However much a resting rank has sent, time can't go on without it. While others are still at work it is let go
    /// ever more seldom, and not never, since they might be waiting for it outside MPI.
    fn rouse(&mut self, laggard: Rank) {
        let (roused, pause) = self.rousing;
        if !self.channel.is_anyone_running() {
            self.rousing.1 = FIRST_PAUSE;
        } else if roused.elapsed() > pause {
            self.rousing.1 = 2 * pause;
        } else {
            return;
        }
        self.rousing.0 = Instant::now();
        self.post.wake(laggard);
    }

    /// Takes in a rank's entries. Says whether there were any.
    pub fn hear(&mut self, rank: Rank) -> bool {
        if let Some(until) = self.post.addresses[rank.index()].line.refresh(&self.channel) {
            self.post.found_blocked(rank, until);
        }
        let mut heard = false;
        while let Some(entry) = self.post.addresses[rank.index()].line.entry() {
            heard = true;
            if entry.and_then(|entry| self.enter(rank, entry)).is_none() {
                let text = "the program has written over the memory through which it talks to maquette";
                self.fail(rank, self.members[rank.index()].site, Cause::Halt(Halt::Error(text.to_owned())));
            }
        }
        if heard && !self.engine.has_run_out(rank) {
            self.spinning.acquit(rank);
        }
        // Only now, since the rank must not be woken before all its waits have been counted.
        self.pass_on_notices();
        self.post.wake_if_served(rank);
        self.wake_if_rested(rank);
        heard
    }

    /// It is `None` if the entry is damaged.
    #[inline]
    fn enter(&mut self, rank: Rank, entry: Entry) -> Option<()> {
        let member = &mut self.members[rank.index()];
        match entry {
            Entry::Op(op) => self.push(rank, op, Ticket::default()),
            Entry::Send { op, cargo, confirmed } => {
                let Action::Send { request, .. } = op.action else { return None };
                let ticket = self.post.deposit(rank, cargo, confirmed.then_some(request));
                self.push(rank, op, ticket);
            }
            Entry::Access { op, errand } => {
                let Action::Access { request, watcher, access } = op.action else { return None };
                let ticket = self.post.keep([rank, access.target], request, watcher, errand);
                self.push(rank, op, ticket);
            }
            Entry::Done { ticket, parcel } => self.post.done(ticket, parcel)?,
            Entry::Exposed => member.has_window = true,
            Entry::Share { comm, key, spread, cargo } => {
                self.post.share(self.engine.group(comm)?, key, &spread, cargo)?
            }
            Entry::Claim { key, givers, takers } => self.post.claim(rank, key, givers, takers),
            Entry::Name(comm, name) => self.names.set(comm, name),
            Entry::Printed { on_out, on_err, ahead } => {
                self.mark(rank, Some(Mark { printed: [on_out, on_err], last: false, ahead }));
            }
            Entry::Idle => (member.idle, member.polled) = (true, true),
            Entry::Joined => (member.inside, self.used_mpi) = (true, true),
            Entry::Finalized { threaded, crowded, steals, stretched } => {
                member.inside = false;
                self.threaded |= threaded;
                self.crowded |= crowded;
                self.steals |= steals;
                self.stretched = self.stretched.max(stretched);
            }
            Entry::Saw(dependences) => self.recorder.iter_mut().for_each(|recorder| recorder.saw(dependences)),
            Entry::Halt(site, why) => self.fail(rank, site, Cause::Halt(why)),
        }
        Some(())
    }

    #[inline]
    fn push(&mut self, rank: Rank, op: Op, ticket: Ticket) {
        let member = &mut self.members[rank.index()];
        if op.site.function() != 0 {
            member.site = op.site;
        }
        self.progress +=
            u64::from(!std::mem::take(&mut member.idle) && !matches!(op.action, Action::Clock | Action::Sleep(_)));
        match op.action {
            Action::Receive { request, .. } => self.post.open(rank, request),
            Action::Wait(request) => self.post.await_match(rank, request),
            Action::Define { comm, ref group } => self.names.define(comm, op.site, group.size(), &self.engine),
            Action::Cancel(request) => self.post.cancelling(rank, request),
            _ => {}
        }
        self.time(rank, op, ticket);
    }

    #[inline]
    fn time(&mut self, rank: Rank, mut op: Op, ticket: Ticket) {
        if let Some(recorder) = &mut self.recorder {
            op.compute = op.compute.max(self.engine.promised(rank));
            recorder.op(rank, &op);
            if matches!(op.action, Action::Meet) {
                // The rank waits for our answer, so its process is still there.
                let maps = |process| fs::read(format!("/proc/{process}/maps")).ok();
                let maps = || self.channel.process(rank).and_then(maps).unwrap_or_default();
                recorder.survey(rank, || String::from_utf8_lossy(&maps()).into_owned());
            }
        }
        self.engine.push(rank, op, ticket);
    }

    pub fn pass_on_notices(&mut self) {
        while let Some(notice) = self.engine.notice() {
            self.recorder.iter_mut().for_each(|recorder| recorder.notice(&notice));
            match notice {
                Notice::Matched { rank, request, envelope } => self.post.matched(rank, request, envelope),
                Notice::Answered { rank, time, answer } => {
                    self.post.answer(rank, time, answer);
                    self.wake_if_rested(rank);
                }
                Notice::Landed(ticket) => self.post.landed(ticket),
                Notice::Marked { rank, time } => {
                    self.ordering.iter_mut().for_each(|ordering| ordering.date(rank, time))
                }
            }
        }
    }

    fn wake_if_rested(&mut self, rank: Rank) {
        if self.post.is_resting(rank) && self.engine.unreceived(rank).0 <= self.channel.settings().quota {
            self.post.wake(rank);
        }
    }

    fn mark(&mut self, rank: Rank, mark: Option<Mark>) {
        if let Some((ordering, mark)) = self.ordering.as_mut().zip(mark) {
            ordering.expect(rank, mark);
            self.engine.push(rank, Action::Mark.into(), Ticket::default());
        }
    }

    fn fail(&mut self, rank: Rank, site: CallSite, cause: Cause) {
        if !std::mem::replace(&mut self.members[rank.index()].failed, true) {
            self.failures.push(Failure { rank, site, cause });
        }
    }

    /// Takes in a rank's output or its end.
    pub fn receive(&mut self, dispatch: Dispatch) {
        match dispatch {
            Dispatch::Output(rank, stream, bytes) => {
                self.take_output(rank, stream, bytes);
                if self.ordering.is_some() {
                    self.mark_output(rank);
                }
            }
            Dispatch::Ended(rank, status, memory) => {
                self.memory = self.memory.max(memory);
                self.end(rank, status);
            }
            Dispatch::Unborn(..) | Dispatch::Lost(..) => {}
        }
    }

    /// Prints a rank's output, or holds it until its turn.
    pub fn take_output(&mut self, rank: Rank, stream: Stream, bytes: &[u8]) {
        match &mut self.ordering {
            Some(ordering) => ordering.hold(rank, stream, bytes),
            None => self.printer.print(rank, stream, bytes),
        }
    }

    fn mark_output(&mut self, rank: Rank) {
        // In this order: a rank marks its output before it lets this figure change.
        let ahead = self.channel.tally(rank).ahead();
        self.hear(rank);
        if self.post.addresses[rank.index()].line.blocked().is_none() {
            self.mark(rank, self.ordering.as_ref().and_then(|ordering| ordering.unmarked(rank, ahead)));
        }
    }

    fn end(&mut self, rank: Rank, status: i32) {
        self.hear(rank);
        self.post.addresses[rank.index()].line.close(&self.channel);
        let (member, code) = (self.members[rank.index()], libc::WEXITSTATUS(status) as u8);
        if libc::WIFSIGNALED(status) {
            self.fail(rank, member.site, Cause::Signal(libc::WTERMSIG(status)));
        } else if member.inside {
            self.fail(rank, member.site, Cause::Unfinalized(code));
        } else if code != 0 && self.unsuccessful.is_none_or(|(lowest, _)| rank < lowest) {
            self.unsuccessful = Some((rank, code));
        }
        match self.ordering.as_mut().map(|ordering| ordering.last_mark(rank)) {
            Some(mark) => self.mark(rank, mark),
            None => self.printer.release_all(rank),
        }
        self.time(rank, Action::Exit.into(), Ticket::default());
        self.members[rank.index()].ended = true;
        self.ended += 1;
    }
}
