//! The thread that runs errands on a rank's windows while the program makes no MPI call.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::time::Duration;
use std::{io, mem, ptr};

use maquette_channel::{Channel, Until};
use maquette_units::Rank;

use crate::host::original;
use crate::port::as_agent;

/// A thread that is inside MPI soon blocks, and then gets the errands itself. If not, it is waiting for a core.
const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);
const STACK_BYTES: usize = 1 << 20;

static HOME: OnceLock<(&'static Channel, Rank)> = OnceLock::new();

type Main = extern "C" fn(*mut c_void) -> *mut c_void;
type Create = unsafe extern "C" fn(*mut libc::pthread_t, *const libc::pthread_attr_t, Main, *mut c_void) -> c_int;

/// How many threads of the process are not the program's.
pub(crate) fn count() -> u64 {
    HOME.get().is_some().into()
}

/// The thread gets none of the program's signals.
pub(crate) fn start(home: (&'static Channel, Rank)) -> io::Result<()> {
    HOME.get_or_init(|| home);
    // SAFETY: each structure is ours, and is initialised by the first call that gets it.
    let error = unsafe {
        let (mut all, mut before, mut attributes, mut thread) = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, STACK_BYTES);
        let create = original!(pthread_create: Create);
        // A program's thread-local variables come out of the stack, and may need the usual size.
        let error = match create(&mut thread, &attributes, serve, ptr::null_mut()) {
            libc::EINVAL => create(&mut thread, ptr::null(), serve, ptr::null_mut()),
            error => error,
        };
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        error
    };
    if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) }
}

extern "C" fn serve(_: *mut c_void) -> *mut c_void {
    crate::threads::stand_apart();
    let &(channel, rank) = HOME.get().expect("it is set before the thread starts");
    let mut pause = FIRST_PAUSE;
    loop {
        if channel.is_due(rank) {
            as_agent(|runtime| {
                pause = FIRST_PAUSE;
                runtime.block(Until::Errands);
                // If the rank has been taken to spin, its clock has been moved on.
                runtime.exact &= runtime.is_timed();
            });
        }
        channel.await_due(rank, pause);
        pause = if channel.is_due(rank) { LONGEST_PAUSE.min(pause + pause / 2) } else { FIRST_PAUSE };
    }
}
