//! The calls that GCC's code makes to its OpenMP runtime, which has no interface for tools.
//!
//! Each function has the contract of its namesake. All their arguments are integers and pointers, so they are passed on
//! as a row of words, and any beyond those that the caller gave are never used.

#![allow(non_snake_case, reason = "the names are the runtime's")]
#![allow(clippy::too_many_arguments, reason = "so are the arguments")]

use std::ptr;

use super::library::{Function, Library, Words};
use super::openmp::{self, begin_wait, end_wait};
use super::task::{self, Task};
use super::team::TeamId;
use super::{are_several, ledger::Object};

/// Defines functions that pass their name and their arguments to `$wrap`.
macro_rules! wrap {
    ($($wrap:ident: $($name:ident)*;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize, i: usize, j: usize, k: usize,
        ) -> usize {
            static FUNCTION: Function = Function::new(concat!(stringify!($name), "\0"));
            // SAFETY: see the top of the file.
            unsafe { $wrap(&FUNCTION, [a, b, c, d, e, f, g, h, i, j, k]) }
        }
    )*)*};
}

wrap! {
    parallel: GOMP_parallel GOMP_parallel_reductions GOMP_parallel_sections GOMP_parallel_loop_static
        GOMP_parallel_loop_dynamic GOMP_parallel_loop_guided GOMP_parallel_loop_runtime
        GOMP_parallel_loop_nonmonotonic_dynamic GOMP_parallel_loop_nonmonotonic_guided
        GOMP_parallel_loop_nonmonotonic_runtime GOMP_parallel_loop_maybe_nonmonotonic_runtime;
    barrier: GOMP_barrier GOMP_barrier_cancel GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end
        GOMP_sections_end_cancel;
    next_piece: GOMP_sections_next GOMP_loop_dynamic_next GOMP_loop_guided_next GOMP_loop_runtime_next
        GOMP_loop_nonmonotonic_dynamic_next GOMP_loop_nonmonotonic_guided_next GOMP_loop_nonmonotonic_runtime_next
        GOMP_loop_maybe_nonmonotonic_runtime_next GOMP_loop_ull_dynamic_next GOMP_loop_ull_guided_next
        GOMP_loop_ull_runtime_next GOMP_loop_ull_nonmonotonic_dynamic_next GOMP_loop_ull_nonmonotonic_guided_next
        GOMP_loop_ull_nonmonotonic_runtime_next GOMP_loop_ull_maybe_nonmonotonic_runtime_next
        __kmpc_dispatch_next_4 __kmpc_dispatch_next_4u __kmpc_dispatch_next_8 __kmpc_dispatch_next_8u;
    wait: GOMP_single_copy_start GOMP_atomic_start
        GOMP_loop_ordered_static_next GOMP_loop_ordered_dynamic_next GOMP_loop_ordered_guided_next
        GOMP_loop_ordered_runtime_next GOMP_loop_ull_ordered_static_next GOMP_loop_ull_ordered_dynamic_next
        GOMP_loop_ull_ordered_guided_next GOMP_loop_ull_ordered_runtime_next;
    enter_critical: GOMP_critical_start GOMP_critical_name_start
        omp_set_lock omp_set_lock_ omp_set_nest_lock omp_set_nest_lock_;
    try_lock: omp_test_lock omp_test_lock_ omp_test_nest_lock omp_test_nest_lock_;
    leave_critical: GOMP_critical_end GOMP_critical_name_end
        omp_unset_lock omp_unset_lock_ omp_unset_nest_lock omp_unset_nest_lock_;
    ordered: GOMP_ordered_start GOMP_ordered_end;
    make_task: GOMP_task GOMP_taskloop GOMP_taskloop_ull;
    await_tasks: GOMP_taskwait GOMP_taskwait_depend GOMP_taskgroup_end;
}

/// What a team's members get in place of the program's data.
#[repr(C)]
struct Region {
    /// The runtime looks for reductions in the first word.
    first_word: usize,
    body: unsafe extern "C" fn(usize),
    data: usize,
    team: TeamId,
    library: &'static Library,
}

unsafe fn parallel(function: &Function, mut words: Words) -> usize {
    static SIZE: Function = Function::new("omp_get_num_threads\0");
    static MOST: Function = Function::new("omp_get_max_threads\0");
    unsafe extern "C" fn member(region: &Region) {
        region.library.make_current();
        // SAFETY: that takes no arguments, and the body gets its own data.
        unsafe {
            openmp::begin_member(region.team, SIZE.call(Words::default()) as u32, region.body as usize);
            (region.body)(region.data);
        }
        openmp::enter_barrier();
    }
    let ([body, data, threads, ..], library) = (words, Library::of(words[0]));
    library.make_current();
    // SAFETY: the first arguments are the body, its data and the number of threads. The region outlives the call.
    unsafe {
        let threads = if threads as u32 == 0 { MOST.call(Words::default()) } else { threads } as u32;
        let is_timed_here = !library.tells_tools() && (threads > 1 || are_several());
        let Some(team) = is_timed_here.then(|| openmp::fork(body)).flatten() else { return function.call(words) };
        let first_word = if function.name() == c"GOMP_parallel_reductions" { *(data as *const usize) } else { 0 };
        let region = Region {
            first_word,
            body: std::mem::transmute::<usize, unsafe extern "C" fn(usize)>(body),
            data,
            team,
            library,
        };
        (words[0], words[1]) = (member as *const () as usize, ptr::from_ref(&region) as usize);
        let result = function.call(words);
        openmp::disband(team);
        result
    }
}

fn is_timed_here() -> bool {
    are_several() && !Library::current().tells_tools()
}

unsafe fn barrier(function: &Function, words: Words) -> usize {
    is_timed_here().then(openmp::enter_barrier);
    // SAFETY: see the top of the file.
    let result = unsafe { function.call(words) };
    is_timed_here().then(openmp::leave_barrier);
    result
}

unsafe fn next_piece(function: &Function, words: Words) -> usize {
    openmp::await_turn();
    // SAFETY: see the top of the file.
    unsafe { function.call(words) }
}

unsafe fn wait(function: &Function, words: Words) -> usize {
    let is_waiting = is_timed_here() && begin_wait();
    // SAFETY: see the top of the file.
    let result = unsafe { function.call(words) };
    is_waiting.then(end_wait);
    result
}

/// The section with no name takes no argument.
fn section(function: &Function, words: Words) -> Object {
    if [c"GOMP_critical_start", c"GOMP_critical_end"].contains(&function.name()) { 0 } else { words[0] }
}

unsafe fn enter_critical(function: &Function, words: Words) -> usize {
    // SAFETY: see the top of the file.
    let result = unsafe { wait(function, words) };
    is_timed_here().then(|| openmp::enter_critical(section(function, words)));
    result
}

unsafe fn try_lock(function: &Function, words: Words) -> usize {
    // SAFETY: see the top of the file.
    let result = unsafe { function.call(words) };
    (result as u32 != 0 && is_timed_here()).then(|| openmp::enter_critical(words[0]));
    result
}

unsafe fn leave_critical(function: &Function, words: Words) -> usize {
    is_timed_here().then(|| openmp::leave_critical(section(function, words)));
    // SAFETY: see the top of the file.
    unsafe { wait(function, words) }
}

unsafe fn ordered(function: &Function, words: Words) -> usize {
    is_timed_here().then(openmp::keep_order);
    // SAFETY: see the top of the file.
    let result = unsafe { wait(function, words) };
    is_timed_here().then(openmp::keep_order);
    result
}

unsafe fn await_tasks(function: &Function, words: Words) -> usize {
    let since = is_timed_here().then(task::begin_taskwait).flatten();
    // SAFETY: see the top of the file.
    let result = unsafe { function.call(words) };
    since.into_iter().for_each(task::end_taskwait);
    result
}

/// Comes before the data of a task.
#[repr(C)]
struct Label {
    /// The runtime takes these for the data's own: a loop's bounds, and where its reductions are.
    first_words: [usize; 3],
    is_loop: bool,
    body: unsafe extern "C" fn(*mut u8),
    copy: Option<unsafe extern "C" fn(*mut u8, *const u8)>,
    source: *const u8,
    /// Where the data starts, and its length.
    offset: usize,
    bytes: usize,
    task: Task,
}

unsafe extern "C" fn copy_task(to: *mut Label, from: &Label) {
    // SAFETY: the runtime gives room for a label and the data after it.
    unsafe {
        to.write(Label { task: from.task.clone(), ..*from });
        let data = to.cast::<u8>().add(from.offset);
        match from.copy {
            Some(copy) => copy(data, from.source),
            None if from.bytes > 0 => data.copy_from_nonoverlapping(from.source, from.bytes),
            None => {}
        }
    }
}

unsafe extern "C" fn run_task(label: *mut Label) {
    // SAFETY: `copy_task` has written the label and the data, and each task runs once.
    unsafe {
        let Label { first_words: [start, end, _], is_loop, body, offset, task, .. } = label.read();
        let data = label.cast::<u8>().add(offset);
        if is_loop {
            data.cast::<[usize; 2]>().write([start, end]);
        }
        let suspended = task.begin();
        body(data);
        task.end(suspended);
    }
}

unsafe fn make_task(function: &Function, mut words: Words) -> usize {
    const DEPEND: usize = 1 << 3;
    const NO_GROUP: usize = 1 << 11;
    const REDUCTION: usize = 1 << 12;
    const DETACH: usize = 1 << 13;
    let [body, source, copy, bytes, alignment, ..] = words;
    let is_loop = function.name() != c"GOMP_task";
    let (is_deferred, flags) = if is_loop { (true, words[5]) } else { (words[5] as u8 != 0, words[6]) };
    let task = (is_timed_here() && is_deferred && flags & DETACH == 0).then(Task::new).flatten();
    // SAFETY: the arguments are as libgomp's task.c and taskloop.c take them. The label outlives the call.
    unsafe {
        let Some(mut task) = task else { return function.call(words) };
        if !is_loop && flags & DEPEND != 0 {
            add_dependences(&mut task, words[7] as *const usize);
        }
        let alignment = alignment.max(align_of::<Label>());
        let label = Label {
            first_words: if is_loop && flags & REDUCTION != 0 { *(source as *const _) } else { [0; 3] },
            is_loop,
            body: std::mem::transmute::<usize, unsafe extern "C" fn(*mut u8)>(body),
            copy: std::mem::transmute::<usize, Option<unsafe extern "C" fn(*mut u8, *const u8)>>(copy),
            source: source as *const u8,
            offset: size_of::<Label>().next_multiple_of(alignment),
            bytes,
            task,
        };
        let [run, copy] = [run_task as *const (), copy_task as *const ()].map(|address| address as usize);
        words[..5].copy_from_slice(&[run, ptr::from_ref(&label) as usize, copy, label.offset + bytes, alignment]);
        if is_loop && flags & NO_GROUP == 0 { await_tasks(function, words) } else { function.call(words) }
    }
}

/// The list starts with counts, in one of two layouts, and has the addresses that are written first.
unsafe fn add_dependences(task: &mut Task, list: *const usize) {
    // SAFETY: the caller passes such a list.
    let word = |index: usize| unsafe { *list.add(index) };
    let (first, written, all) = match word(0) {
        0 => (5, word(2) + word(3), word(2) + word(3) + word(4)),
        all => (2, word(1), all),
    };
    (0..all).for_each(|index| task.depend(word(first + index), index < written));
}
