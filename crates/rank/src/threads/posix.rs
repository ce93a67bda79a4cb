//! The C library's ways to start threads, to wait for them and to wake them.
//!
//! Each function has the contract of its namesake, which is why its pointers may be used and passed on. A thread may be
//! cancelled inside them, so their frames hold nothing that needs dropping.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use libc::{pthread_attr_t, pthread_t};

use super::calls::FIRST;
use super::ledger::{Id, NOTHING, Object, State};
use super::watch::Watch;
use super::{OWN, are_several, begin, report, report_work, set_state};
use crate::host::{self, original};

type Pointer = *mut c_void;
type Main = unsafe extern "C" fn(Pointer) -> Pointer;

/// Runs a call that waits on `object`. It takes no time, unless another thread ends it later than it began.
#[inline]
pub(crate) fn parked<R>(object: Object, wait: impl FnOnce() -> R, is_woken: impl FnOnce(&R) -> bool) -> R {
    let is_noted = are_several() && report_work(None, |ledger, id| ledger.park(id, State::Parked(object))).is_some();
    let result = wait();
    if is_noted {
        let is_woken = is_woken(&result);
        report(None, |ledger, id| ledger.unpark(id, object, is_woken));
    }
    result
}

/// Runs a call that wakes at `most` so many of the threads that wait on `object`.
#[inline]
pub(crate) fn waking<R>(object: Object, most: usize, wake: impl FnOnce() -> R) -> R {
    let note = |ledger: &mut super::Ledger, id: Id| {
        let is_awaited = ledger.is_awaited(object);
        if is_awaited && ledger.threads[id].has_toiled {
            ledger.look_around(id);
        }
        ledger.wake(id, object, most);
        ledger.threads[id].state = if is_awaited { State::Inside } else { State::Working };
        is_awaited
    };
    let is_awaited = are_several() && report_work(None, note) == Some(true);
    let result = wake();
    if is_awaited {
        set_state(State::Working);
    }
    result
}

/// Tells the ledger which thread of the host the caller is, and arranges to report its end.
pub(super) fn introduce(watch: &mut Watch) {
    static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();
    unsafe extern "C" fn end(_: Pointer) {
        report(None, |ledger, id| ledger.end(id, host::thread()));
        super::stand_apart();
    }
    // SAFETY: the calls write only what is passed to them, and the key's value is never used.
    unsafe {
        let key = KEY.get_or_init(|| {
            let mut key = 0;
            libc::pthread_key_create(&mut key, Some(end));
            key
        });
        libc::pthread_setspecific(*key, std::ptr::dangling());
        libc::pthread_getcpuclockid(libc::pthread_self(), &mut watch.cpu_clock);
        watch.thread = libc::gettid();
    }
}

struct Birth {
    id: Id,
    main: Main,
    argument: Pointer,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    main: Main,
    argument: Pointer,
) -> c_int {
    type Create = unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, Main, Pointer) -> c_int;
    // SAFETY: see the top of the file.
    let create = |main, argument| unsafe { original!(pthread_create: Create)(thread, attributes, main, argument) };
    begin();
    let Some((id, was)) = report(None, |ledger, id| {
        let was = std::mem::replace(&mut ledger.threads[id].state, State::Inside);
        let state = if super::openmp::is_forking() { State::Idle } else { State::Working };
        (ledger.admit(ledger.threads[id].clock, state), was)
    }) else {
        return create(main, argument);
    };
    let birth = Box::into_raw(Box::new(Birth { id, main, argument }));
    let error = create(start, birth.cast());
    if error != 0 {
        // SAFETY: no thread has got it.
        drop(unsafe { Box::from_raw(birth) });
        report(None, |ledger, _| ledger.threads[id].state = State::Gone);
    }
    set_state(was);
    error
}

unsafe extern "C" fn start(birth: Pointer) -> Pointer {
    // SAFETY: `pthread_create` has given it up.
    let Birth { id, main, argument } = *unsafe { Box::from_raw(birth.cast::<Birth>()) };
    OWN.with(|own| own.id.set(Some(id)));
    take_short_turns();
    report(None, |_, _| ());
    // SAFETY: see the top of the file.
    unsafe { main(argument) }
}

/// Threads that steal work from each other share it as the host shares its cores. Linux 6.12 and later can do so finely.
fn take_short_turns() {
    const SHORTEST_TURN: u64 = 100_000;
    if super::openmp::is_idle() {
        return;
    }
    // SAFETY: zeros are valid attributes, and the calls touch nothing else.
    unsafe {
        let (mut attributes, size): (libc::sched_attr, _) = (std::mem::zeroed(), size_of::<libc::sched_attr>());
        if libc::syscall(libc::SYS_sched_getattr, 0, &mut attributes, size, 0) == 0 {
            attributes.sched_runtime = SHORTEST_TURN;
            libc::syscall(libc::SYS_sched_setattr, 0, &attributes, 0);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_join(thread: pthread_t, result: Pointer) -> c_int {
    // SAFETY: see the top of the file.
    let join = || unsafe { original!(pthread_join: unsafe extern "C" fn(pthread_t, Pointer) -> c_int)(thread, result) };
    let error = parked(thread as Object, join, |&error| error == 0);
    report_work(None, |ledger, id| {
        ledger.look_around(id);
        ledger.join(id, thread as Object);
    });
    error
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_barrier_wait(barrier: Pointer) -> c_int {
    let there = State::Parked(barrier as Object);
    let is_noted = report_work(None, |ledger, id| ledger.threads[id].state = there).is_some();
    // SAFETY: see the top of the file.
    let result = unsafe { original!(pthread_barrier_wait: unsafe extern "C" fn(Pointer) -> c_int)(barrier) };
    if is_noted {
        report(None, |ledger, id| {
            if ledger.threads[id].state == there {
                ledger.release(maquette_units::Time::ZERO, |thread| thread.state == there);
            }
            ledger.threads[id].state = State::Working;
        });
    }
    result
}

/// A loop that yields is waiting, and only turns that find something to do count.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    let note = |ledger: &mut super::Ledger, id: Id| {
        let thread = &ledger.threads[id];
        ledger.has_foragers |= id != FIRST && thread.team.is_none() && thread.has_toiled;
        ledger.park(id, State::Parked(NOTHING));
    };
    let is_noted = report_work(None, note).is_some();
    host::yield_core();
    if is_noted {
        report(None, |ledger, id| {
            ledger.raise(id, ledger.front);
            ledger.threads[id].state = State::Spinning;
        });
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_spin_lock(lock: *mut libc::pthread_spinlock_t) -> c_int {
    // SAFETY: see the top of the file.
    let try_lock = || unsafe { libc::pthread_spin_trylock(lock) };
    let spin = || {
        while try_lock() == libc::EBUSY {
            host::yield_core();
        }
        0
    };
    if try_lock() == 0 { 0 } else { parked(NOTHING, spin, |_| false) }
}

macro_rules! forward {
    ($($name:ident($object:ident $(, $other:ident)?) => |$call:ident| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($object: Object $(, $other: Object)?) -> c_int {
            type Function = unsafe extern "C" fn($object: Object $(, $other: Object)?) -> c_int;
            // SAFETY: see the top of the file.
            let $call = || unsafe { original!($name: Function)($object $(, $other)?) };
            $body
        }
    )*};
}

forward! {
    pthread_cond_wait(condition, mutex) => |call| parked(condition, call, |_| true);
    pthread_cond_signal(condition) => |call| waking(condition, 1, call);
    pthread_cond_broadcast(condition) => |call| waking(condition, usize::MAX, call);
    sem_wait(semaphore) => |call| parked(semaphore, call, |&result| result == 0);
    sem_post(semaphore) => |call| waking(semaphore, 1, call);
}
