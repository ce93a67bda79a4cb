//! OpenMP's interface for tools, which LLVM's and Intel's runtimes have. The numbers are those of OpenMP 5.0, chapter 4.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, slice};

use maquette_units::Time;

use super::task::{self, Suspended, Task};
use super::{are_several, openmp};

/// A word of ours that the runtime keeps with a region or a task.
type Data<'a> = Option<&'a Cell<usize>>;
type Address = *const c_void;

const BEGIN: c_int = 1;
/// The bits of a region's word that hold its team, plus one. The rest tell its code.
const TEAM_BITS: u32 = 24;

static IS_LISTENING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The tasks that the thread is in, each with the word of the one that it interrupted.
    static TASKS: RefCell<Vec<(usize, usize, Suspended)>> = const { RefCell::new(Vec::new()) };
    static TASKWAITS: RefCell<Vec<Option<Time>>> = const { RefCell::new(Vec::new()) };
    static IS_WAITING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn is_listening() -> bool {
    IS_LISTENING.load(Relaxed)
}

#[repr(C)]
struct Tool {
    initialize: unsafe extern "C" fn(unsafe extern "C" fn(*const c_char) -> Address) -> c_int,
    finalize: extern "C" fn(),
    data: usize,
}

#[unsafe(no_mangle)]
extern "C" fn ompt_start_tool(_version: c_uint, _runtime: *const c_char) -> *mut Tool {
    extern "C" fn finalize() {}
    Box::leak(Box::new(Tool { initialize, finalize, data: 0 }))
}

unsafe extern "C" fn initialize(look_up: unsafe extern "C" fn(*const c_char) -> Address) -> c_int {
    let callbacks = [
        (3, parallel_begin as Address),
        (4, parallel_end as Address),
        (5, task_create as Address),
        (6, task_schedule as Address),
        (7, implicit_task as Address),
        (17, mutex_released as Address),
        (18, dependences as Address),
        (16, sync_region_wait as Address),
        (26, mutex_acquire as Address),
        (27, mutex_acquired as Address),
        (28, nest_lock as Address),
    ];
    // SAFETY: each function has the type that the standard gives it.
    unsafe {
        let set: unsafe extern "C" fn(c_int, Address) -> c_int = mem::transmute(look_up(c"ompt_set_callback".as_ptr()));
        callbacks.into_iter().for_each(|(event, callback)| _ = set(event, callback));
    }
    IS_LISTENING.store(true, Relaxed);
    1
}

fn team(region: Data) -> Option<usize> {
    (region?.get() % (1 << TEAM_BITS)).checked_sub(1)
}

extern "C" fn parallel_begin(_task: Data, _frame: Address, region: Data, threads: c_uint, _flags: c_int, code: usize) {
    let team = (threads > 1 || are_several()).then(|| openmp::fork(code)).flatten();
    region.inspect(|region| region.set(team.map_or(0, |team| (team + 1) | code << TEAM_BITS)));
}

extern "C" fn parallel_end(region: Data) {
    team(region).into_iter().for_each(openmp::disband);
}

extern "C" fn implicit_task(endpoint: c_int, region: Data, _task: Data, size: c_uint) {
    if let Some((team, region)) = team(region.filter(|_| endpoint == BEGIN)).zip(region) {
        openmp::begin_member(team, size, region.get() >> TEAM_BITS);
    } else if endpoint != BEGIN {
        // A team of one has no barrier, and no other member is still in its team.
        openmp::enter_barrier();
    }
}

extern "C" fn sync_region_wait(kind: c_int, endpoint: c_int) {
    const TASKWAIT: c_int = 5;
    const TASKGROUP: c_int = 6;
    const REDUCTION: c_int = 7;
    match (kind, endpoint) {
        (REDUCTION, _) => {}
        (TASKWAIT | TASKGROUP, BEGIN) => {
            _ = TASKWAITS.try_with(|waits| waits.borrow_mut().push(task::begin_taskwait()))
        }
        (TASKWAIT | TASKGROUP, _) => {
            if let Ok(Some(Some(since))) = TASKWAITS.try_with(|waits| waits.borrow_mut().pop()) {
                task::end_taskwait(since);
            }
        }
        (_, BEGIN) => openmp::enter_barrier(),
        _ => openmp::leave_barrier(),
    }
}

/// The kinds of lock lie between these two.
const LOCK: c_int = 1;
const CRITICAL: c_int = 5;
const ORDERED: c_int = 7;

extern "C" fn mutex_acquire(kind: c_int) {
    const TESTS: [c_int; 2] = [2, 4];
    IS_WAITING.set(!TESTS.contains(&kind) && openmp::begin_wait());
}

extern "C" fn mutex_acquired(kind: c_int, lock: usize) {
    nest_lock();
    match kind {
        LOCK..=CRITICAL => openmp::enter_critical(lock),
        ORDERED => openmp::keep_order(),
        _ => {}
    }
}

extern "C" fn nest_lock() {
    IS_WAITING.take().then(openmp::end_wait);
}

extern "C" fn mutex_released(kind: c_int, lock: usize) {
    match kind {
        LOCK..=CRITICAL => openmp::leave_critical(lock),
        ORDERED => openmp::keep_order(),
        _ => {}
    }
}

extern "C" fn task_create(_parent: Data, _frame: Address, data: Data, flags: c_int) {
    const EXPLICIT: c_int = 4;
    let task = (flags & EXPLICIT != 0).then(Task::new).flatten();
    data.inspect(|data| data.set(task.map_or(0, |task| Box::into_raw(Box::new(task)) as usize)));
}

#[repr(C)]
struct Dependence {
    address: usize,
    kind: c_int,
}

unsafe extern "C" fn dependences(data: Data, list: *const Dependence, count: c_int) {
    const READS: c_int = 1;
    // SAFETY: the word is zero or from `task_create`, and the task has not started. The runtime passes its list.
    unsafe {
        if let Some(task) = data.and_then(|data| (data.get() as *mut Task).as_mut()).filter(|_| count > 0) {
            slice::from_raw_parts(list, count as usize).iter().for_each(|it| task.depend(it.address, it.kind != READS));
        }
    }
}

unsafe extern "C" fn task_schedule(prior: Data, status: c_int, next: Data) {
    const COMPLETE: c_int = 1;
    let place = |data: Data| data.map_or(0, |data| data.as_ptr() as usize);
    // SAFETY: a task's word is zero or from `task_create`, and is cleared when the task is freed.
    let task = |data: Data| data.and_then(|data| unsafe { (data.get() as *const Task).as_ref() });
    let is_return = |&mut (task, outer, _): &mut (usize, usize, Suspended)| {
        task == place(prior) && (status == COMPLETE || outer == place(next))
    };
    let Ok(left) = TASKS.try_with(|tasks| tasks.borrow_mut().pop_if(is_return)) else { return };
    if let Some(((.., suspended), task)) = left.zip(task(prior)) {
        task.end(suspended);
    } else if let Some(task) = task(next).filter(|_| status != COMPLETE) {
        let suspended = task.begin();
        TASKS.with_borrow_mut(|tasks| tasks.push((place(next), place(prior), suspended)));
    }
    if let Some(prior) = prior.filter(|_| status == COMPLETE && task(prior).is_some()) {
        // SAFETY: as above.
        drop(unsafe { Box::from_raw(prior.take() as *mut Task) });
    }
}
