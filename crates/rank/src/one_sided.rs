//! The origin's side of a window: accesses, their completion, and locks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use maquette_channel::{Entry, Errand, Method, Stripe, Until};
use maquette_ops::{Access, AccessKind, Action, Collective, CollectiveKind, Dependence};
use maquette_ops::{CommId, Pattern, Query, RequestId};
use maquette_units::{Bytes, Rank, Time};

use crate::polling::TICK;
use crate::runtime::Runtime;
use crate::{Completion, Context, Port, Region, Request, saw};

/// With this many accesses to one target open, the origin waits for the older half.
const MOST_OPEN: usize = 4096;
/// The host keeps a copy of what is on its way, so after this many bytes the origin waits for them.
const MOST_OPEN_BYTES: u64 = 64 << 20;
/// Nobody sends on it.
const SILENCE: CommId = CommId(u64::MAX - 1);

/// One access, which has been checked.
pub struct Operation<'a> {
    /// The member whose memory it is.
    pub target: u32,
    /// As which it is timed.
    pub kind: AccessKind,
    /// See [`Errand::offset`].
    pub offset: u64,
    /// How many bytes it touches.
    pub len: u64,
    /// See [`Errand::stripes`].
    pub stripes: Vec<Stripe>,
    /// What becomes of them.
    pub method: Method,
    /// What goes to the target.
    pub data: &'a Region,
    /// Where the target's old bytes go.
    pub result: Option<Region>,
}

type ByTarget = BTreeMap<u32, Vec<RequestId>>;

/// The accesses to one window that this rank has not waited for.
pub struct Outstanding {
    /// Those that still use a buffer of the origin.
    local: RefCell<ByTarget>,
    remote: RefCell<ByTarget>,
    /// What has been sent since the last wait.
    bytes: Cell<u64>,
    /// All members map all its memory.
    is_shared: bool,
    /// Others may read a target's memory with plain loads, so a write is not complete until the target has made it.
    pub confirms_writes: bool,
}

impl Outstanding {
    /// None, on a window whose memory all members map, or on another.
    pub fn new(is_shared: bool) -> Self {
        let (local, remote, bytes) = Default::default();
        Self { local, remote, bytes, is_shared, confirms_writes: is_shared }
    }

    /// Those to `target`, or to all.
    fn take(&self, target: Option<u32>, only_local: bool) -> Vec<RequestId> {
        let mut all = Vec::new();
        self.bytes.set(0);
        for list in [&self.local, &self.remote].into_iter().take(if only_local { 1 } else { 2 }) {
            match target {
                Some(target) => all.extend(list.borrow_mut().remove(&target).unwrap_or_default()),
                None => list.take().into_values().for_each(|requests| all.extend(requests)),
            }
        }
        all
    }
}

impl Runtime {
    /// Waits for `requests`, makes the ops of `then`, and blocks until the data of all has moved.
    ///
    /// A write that is not answered has been handed to its target once the engine has timed it. `then` says whether
    /// the engine must be waited for in any case.
    fn complete(&mut self, requests: &[RequestId], then: impl FnOnce(&mut Self) -> bool) {
        let has_unanswered = requests.iter().any(|&id| self.requests.is_resolved(id));
        requests.iter().for_each(|&id| self.push(Action::Wait(id)));
        if then(self) || has_unanswered {
            self.ask(Action::Clock);
        }
        if !requests.iter().all(|&id| self.requests.is_resolved(id)) {
            self.block(Until::Matched);
        }
        requests.iter().for_each(|&id| self.requests.forget(id));
    }

    fn lock_op(&mut self, window: &Context, target: u32, kind: AccessKind) -> RequestId {
        let (target, request) = (window.group().rank(target), self.requests.spare());
        let access = Access { window: window.id(), target, kind, sent: Bytes(0), fetched: Bytes(0) };
        self.push(Action::Access { request, watcher: None, access });
        request
    }

    /// Blocks until every write that has landed by now is in this rank's memory, which takes `patience` at most.
    pub fn catch_up_with_windows(&mut self, patience: Time) {
        self.ask(Action::Ask { query: silence(), patience });
    }
}

/// A query that never holds. A poll for it ends when anything reaches the rank.
fn silence() -> Query {
    Query::Message(Pattern { comm: SILENCE, from: Some(Rank(0)), tag: None })
}

impl Port {
    /// Starts an access, whose data is copied at once. If it is `watched`, a request tells when its buffers are free.
    pub fn access(&self, window: &Context, open: &Outstanding, it: Operation, watched: bool) -> Option<Request> {
        if it.kind == AccessKind::Accumulate && it.result.is_some() {
            saw(Dependence::Order);
        }
        if open.bytes.get() > MOST_OPEN_BYTES {
            self.flush(open, None, false);
        }
        open.bytes.update(|bytes| bytes + it.data.bytes() as u64);
        self.with(|runtime| {
            runtime.let_others_catch_up();
            let parcel = it.data.read(|bytes| runtime.store(bytes, 1));
            let fetches = it.result.is_some();
            let answer = (fetches || open.confirms_writes).then_some(fetches);
            let into = it.result.unwrap_or(Region::EMPTY);
            let request = runtime.requests.open(answer.is_none().then_some(Completion::SENT), into);
            let watcher = watched.then(|| runtime.requests.open((!fetches).then_some(Completion::SENT), Region::EMPTY));
            let (sent, fetched) = (Bytes(parcel.len()), Bytes(if fetches { it.len } else { 0 }));
            let (target, kind) = (window.group().rank(it.target), it.kind);
            let access = Access { window: window.id(), target, kind, sent, fetched };
            let op = runtime.op(Action::Access { request, watcher, access });
            let Operation { offset, len, stripes, method, .. } = it;
            runtime.ahead += size_of_val(&*stripes) as u64;
            let errand = Errand { window: window.id(), offset, len, stripes, method, parcel, answer };
            runtime.stop_idling();
            runtime.append(&Entry::Access { op, errand });

            let holds_buffer = fetches || sent.0 > runtime.channel().settings().smallest_eager;
            let mut lists = if holds_buffer { &open.local } else { &open.remote }.borrow_mut();
            let list = lists.entry(it.target).or_default();
            list.push(request);
            if list.len() == MOST_OPEN {
                for id in list.drain(..MOST_OPEN / 2) {
                    runtime.push(Action::Wait(id));
                    runtime.requests.forget(id);
                }
            }
            watcher.map(Request)
        })
    }

    /// Completes the accesses to `target`, or to all: at the target too, unless `only_local`. Says whether there were any.
    pub fn flush(&self, open: &Outstanding, target: Option<u32>, only_local: bool) -> bool {
        let requests = open.take(target, only_local);
        self.with(|runtime| runtime.complete(&requests, |_| false));
        !requests.is_empty()
    }

    /// Completes this rank's accesses, and then waits at a barrier until all members have completed theirs.
    pub fn fence(&self, window: &Context, open: &Outstanding) {
        if crate::is_shared() {
            self.flush(open, None, false);
            let request = self.with(|runtime| {
                let request = runtime.requests.open(Some(Completion::SENT), Region::EMPTY);
                let (comm, member, call) =
                    (window.id(), window.member(), Collective::new(CollectiveKind::Barrier, Bytes(0)));
                runtime.push(Action::Collective { request, comm, member, call, sizes: Box::default() });
                Request(request)
            });
            self.finish(request);
            return self.with(|runtime| _ = runtime.ask(Action::Clock));
        }
        if open.confirms_writes {
            // Other members load what this one has written as soon as they leave the barrier.
            self.flush(open, None, false);
        }
        self.with(|runtime| {
            runtime.complete(&open.take(None, false), |runtime| {
                let (request, call) = (runtime.requests.spare(), Collective::new(CollectiveKind::Barrier, Bytes(0)));
                let (comm, member) = (window.id(), window.member());
                runtime.push(Action::Collective { request, comm, member, call, sizes: Box::default() });
                runtime.push(Action::Wait(request));
                true
            });
        });
    }

    /// Takes the lock of a member. Unless the caller `touches` what it guards itself, only its later ops wait for that.
    pub fn lock(&self, window: &Context, target: u32, exclusive: bool, touches: bool) {
        if exclusive {
            saw(Dependence::Order);
        }
        self.finish(self.with(|runtime| {
            runtime.let_others_catch_up();
            let kind = if exclusive { AccessKind::LockExclusive } else { AccessKind::LockShared };
            runtime.lock_op(window, target, kind);
            Request(runtime.requests.open(Some(Completion::SENT), Region::EMPTY))
        }));
        if touches {
            self.with(|runtime| runtime.ask(Action::Clock));
        }
    }

    /// Completes the accesses to `target`, or to all, and gives back the locks of the members in `held`.
    pub fn unlock(&self, window: &Context, open: &Outstanding, target: Option<u32>, held: &[u32]) {
        self.with(|runtime| {
            runtime.complete(&open.take(target, false), |runtime| {
                for &member in held {
                    let request = runtime.lock_op(window, member, AccessKind::Unlock);
                    runtime.push(Action::Release(request));
                }
                runtime.hurry();
                false
            });
        });
    }

    /// The program is about to read a window, perhaps in a loop. Its first look is `free` if that promises nothing.
    ///
    /// No op tells of a plain store to a shared window. So a loop on one is known by its site, and takes short steps.
    pub fn look(&self, open: &Outstanding, free: bool) {
        self.with(|runtime| {
            let is_shared = open.is_shared;
            if runtime.looked.is_some_and(|site| site == runtime.site || !is_shared) {
                saw(Dependence::Poll);
                runtime.polling.watches_clock |= is_shared;
                runtime.poll(silence());
            } else if !free {
                runtime.stop_idling();
                runtime.catch_up_with_windows(TICK);
            }
            runtime.looked = Some(runtime.site);
        });
    }
}
