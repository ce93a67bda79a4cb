//! What the program has learnt of its machine without an op to show for it.

use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use maquette_channel::{NODE_SIZE_VARIABLES, PLACE_VARIABLES};
use maquette_ops::{Dependence, Dependences};

/// Any thread may read a clock, so this is not part of the runtime.
static SEEN: AtomicU8 = AtomicU8::new(0);

unsafe extern "C" {
    fn secure_getenv(name: *const c_char) -> *mut c_char;
}

/// Notes that the program might do something else on another machine.
#[inline]
pub fn saw(dependence: Dependence) {
    if !Dependences(SEEN.load(Relaxed)).contains(dependence) {
        SEEN.fetch_or(Dependences::from(dependence).0, Relaxed);
    }
}

/// All that has been noted since the last call.
pub(crate) fn take() -> Dependences {
    Dependences(SEEN.swap(0, Relaxed))
}

/// Some variables tell a rank of its node. The loader never preloads this library where `secure_getenv` would differ.
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    // SAFETY: the caller passes a C string.
    unsafe {
        if [PLACE_VARIABLES, NODE_SIZE_VARIABLES].iter().any(|names| names.contains(&CStr::from_ptr(name))) {
            saw(Dependence::NodeSplit);
        }
        secure_getenv(name)
    }
}
