//! Libraries start no more threads than they find cores, so a rank finds at least those that it was given.

use std::ffi::{CStr, c_int, c_long};

use libc::{cpu_set_t, pid_t};
use maquette_channel::THREADS_VARIABLE;

use crate::host::{self, original};

unsafe extern "C" {
    /// An allocator may ask as it starts, when nothing can be looked up yet.
    safe fn __sysconf(name: c_int) -> c_long;
}

fn given() -> usize {
    // SAFETY: the name is a C string, and so is any value.
    let value = unsafe { libc::getenv(THREADS_VARIABLE.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) };
    value.and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn sysconf(name: c_int) -> c_long {
    match name {
        libc::_SC_NPROCESSORS_CONF | libc::_SC_NPROCESSORS_ONLN => __sysconf(name).max(given() as c_long),
        _ => __sysconf(name),
    }
}

#[unsafe(no_mangle)]
extern "C" fn get_nprocs() -> c_int {
    sysconf(libc::_SC_NPROCESSORS_ONLN) as c_int
}

/// OpenMP's runtimes count the host's cores by other ways.
#[unsafe(no_mangle)]
extern "C" fn omp_get_num_procs() -> c_int {
    if let cores @ 1.. = given() { cores as c_int } else { get_nprocs() }
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_num_procs_() -> c_int {
    omp_get_num_procs()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sched_getaffinity(process: pid_t, bytes: usize, set: *mut cpu_set_t) -> c_int {
    type Function = unsafe extern "C" fn(pid_t, usize, *mut cpu_set_t) -> c_int;
    // SAFETY: the caller passes a set of so many bytes.
    unsafe {
        if process != 0 {
            return original!(sched_getaffinity: Function)(process, bytes, set);
        }
        if let error @ 1.. = libc::pthread_getaffinity_np(libc::pthread_self(), bytes, set) {
            host::set_errno(error);
            return -1;
        }
        widen(std::slice::from_raw_parts_mut(set.cast(), bytes), given());
    }
    0
}

fn widen(set: &mut [u8], cores: usize) {
    let mut missing = cores.saturating_sub(set.iter().map(|byte| byte.count_ones() as usize).sum());
    for byte in set {
        while missing > 0 && *byte != u8::MAX {
            (*byte, missing) = (*byte | (*byte + 1), missing - 1);
        }
    }
}
