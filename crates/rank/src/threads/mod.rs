//! Times the threads of a rank, from the moment that it has a second.
//!
//! Threads run freely on the host, and report to the [`Ledger`] whenever they start, wait or wake another. Where the
//! order of their acts matters, one that is ahead in simulated time [waits for its turn](pace::wait_for_others).

mod calls;
mod cores;
mod gomp;
mod ledger;
mod library;
mod ompt;
mod openmp;
mod pace;
mod posix;
mod task;
mod team;
#[cfg(test)]
mod tests;
mod time;
mod waiting;
mod watch;

use std::cell::{Cell, RefCell, UnsafeCell};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

use maquette_ops::CallSite;
use maquette_units::Time;

pub(crate) use self::calls::{arrive, is_crowded, move_in, seem_to_steal};
use self::ledger::{Id, Ledger, State};
pub(crate) use self::posix::{parked, waking};
pub(crate) use self::time::{Reading, are_behind, note_real_sleep, read_clock, sleep};
pub(crate) use self::waiting::Waiter;
use crate::host;
use crate::port::enter_as_actor;
use crate::steady::Steady;
use crate::stopwatch::Stopwatch;

/// More than this between two calls, in the host's nanoseconds, is more than handing out work takes.
const TOIL: u64 = 20_000;

static SEVERAL: AtomicBool = AtomicBool::new(false);
static MULTIPLE: AtomicBool = AtomicBool::new(false);
static BOOK: Book = Book { lock: AtomicU32::new(0), ledger: UnsafeCell::new(Ledger::NEW) };

struct Book {
    /// Zero if it is free, one if it is held, and two if another thread may be asleep for it too.
    lock: AtomicU32,
    ledger: UnsafeCell<Ledger>,
}

// SAFETY: only the thread that holds the lock touches the ledger.
unsafe impl Sync for Book {}

impl Book {
    /// The standard library's lock would report its waits.
    fn open(&self) {
        if self.lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {
            while self.lock.swap(2, Acquire) != 0 {
                host::futex_wait(&self.lock, 2, host::BILLION);
            }
        }
    }

    fn close(&self) {
        if self.lock.swap(0, Release) == 2 {
            host::futex_wake(&self.lock);
        }
    }
}

struct Own {
    id: Cell<Option<Id>>,
    /// Set while it reports, which an allocator or a signal handler could otherwise do again, and after its end.
    is_deaf: Cell<bool>,
    calls_mpi: Cell<bool>,
    /// With the site at which it was last stopped.
    stopwatch: RefCell<(Stopwatch, Steady, CallSite)>,
    /// The work that its last report booked, in the host's nanoseconds.
    worked: Cell<u64>,
}

thread_local! {
    static OWN: Own = const {
        Own {
            id: Cell::new(None),
            is_deaf: Cell::new(false),
            calls_mpi: Cell::new(false),
            stopwatch: RefCell::new((Stopwatch::new(), Steady::NEW, CallSite::OUTSIDE)),
            worked: Cell::new(0),
        }
    };
}

/// Whether the process has ever had a second thread.
#[inline]
pub(crate) fn are_several() -> bool {
    SEVERAL.load(Relaxed)
}

/// From now on the program may call MPI from several threads at once.
pub fn allow_threads() {
    MULTIPLE.store(true, Relaxed);
}

pub(crate) fn are_allowed() -> bool {
    MULTIPLE.load(Relaxed)
}

/// Whether other threads may call MPI while this one does.
#[inline]
pub fn is_shared() -> bool {
    are_several() && are_allowed()
}

/// The calling thread is not the program's.
pub(crate) fn stand_apart() {
    OWN.with(|own| own.is_deaf.set(true));
}

/// To be called before a second thread starts.
fn begin() {
    if !are_several() {
        let _hands_in_its_work = enter_as_actor();
        SEVERAL.store(true, Relaxed);
        report(None, |ledger, _| ledger.learn_setting());
    }
}

/// In the child of a fork, which has one thread.
pub(crate) fn disown() {
    if SEVERAL.swap(false, Relaxed) {
        // SAFETY: no other thread is left. The old state may be half changed, so it is not dropped.
        unsafe { BOOK.ledger.get().write(Ledger::NEW) };
        BOOK.lock.store(0, Relaxed);
        OWN.with(|own| own.id.set(None));
    }
}

/// Books the calling thread's work and lends it the ledger, which takes no time.
///
/// Work that ends at a `site` is compared with what it usually takes.
fn report<R>(site: Option<CallSite>, work: impl FnOnce(&mut Ledger, Id) -> R) -> Option<R> {
    OWN.with(|own| {
        if !are_several() || own.is_deaf.replace(true) {
            return None;
        }
        let (errno, mut borrowed) = (host::errno(), own.stopwatch.borrow_mut());
        let (stopwatch, steady, last_site) = &mut *borrowed;
        let (gap, measured) = stopwatch.pause(true);
        BOOK.open();
        // SAFETY: this thread has the lock.
        let ledger = unsafe { &mut *BOOK.ledger.get() };
        let id = own.id.get().unwrap_or_else(|| ledger.admit(ledger.front, State::Working));
        let is_new = own.id.replace(Some(id)).is_none() || ledger.threads[id].watch.thread == 0;
        let was = ledger.threads[id].state;
        let nanos = match was {
            _ if is_new => 0,
            State::Spinning if measured < watch::EMPTY_TURN as u64 => 0,
            State::Working | State::Spinning => {
                let ends = [std::mem::replace(last_site, site.unwrap_or_default()), site.unwrap_or_default()];
                if site.is_some() { steady.filter(ends, measured, gap as u64) } else { measured }
            }
            _ => 0,
        };
        if is_new {
            posix::introduce(&mut ledger.threads[id].watch);
            stopwatch.restart(true);
        }
        own.worked.set(nanos);
        ledger.book(id, Time::from_nanos(nanos).scaled(ledger.scale));
        ledger.threads[id].has_toiled |= nanos > TOIL;
        ledger.threads[id].watch.is_away = false;

        let result = work(ledger, id);

        if was == State::Working && ledger.threads[id].state != was {
            calls::stop_computing();
        }
        let next = pace::next_in_turn(ledger, id, was);
        stopwatch.resume(true);
        let watch = &mut ledger.threads[id].watch;
        watch.booked = stopwatch.cpu_at_resumption() as i64;
        if !matches!(was, State::Working | State::Spinning) {
            watch.waited = watch.booked;
        }
        BOOK.close();
        if next.inspect(|&next| pace::ring(next)).is_some() {
            stopwatch.resume(true);
        }
        host::set_errno(errno);
        drop(borrowed);
        own.is_deaf.set(false);
        Some(result)
    })
}

/// As [`report`], if the thread is in the program's own code.
fn report_work<R>(site: Option<CallSite>, work: impl FnOnce(&mut Ledger, Id) -> R) -> Option<R> {
    let is_working = |ledger: &Ledger, id: Id| matches!(ledger.threads[id].state, State::Working | State::Spinning);
    report(site, |ledger, id| is_working(ledger, id).then(|| work(ledger, id)))?
}

fn set_state(state: State) {
    report(None, |ledger, id| ledger.threads[id].state = state);
}
