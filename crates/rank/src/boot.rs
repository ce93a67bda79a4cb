//! What happens when the library is loaded, before `main`.
//!
//! The first process of a run becomes the root, which forks keepers, which fork the ranks. Only the ranks return from
//! here. In any later process, such as a program that a wrapper script starts, the rank is in the environment.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::slice;

use maquette_channel::{
    CHANNEL_VARIABLE, Channel, NODE_SIZE_VARIABLES, PLACE_VARIABLES, RANK_VARIABLES, SLURM_VARIABLES, UNASSIGNED,
};
use maquette_ops::CallSite;
use maquette_units::Rank;

use crate::{clock, company, enter, lifecycle, port, root, singleton, stopwatch};

type Arguments = *const *const c_char;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn(c_int, Arguments) = on_load;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = lifecycle::leave;

extern "C" fn on_load(count: c_int, arguments: Arguments) {
    let Some(rank) = variable(RANK_VARIABLES[0]) else { return singleton::relaunch(count as usize, arguments) };
    // SAFETY: the handler is safe to run in any child.
    unsafe { libc::pthread_atfork(None, None, Some(port::disown)) };
    // Whatever is looked up now need not be in every rank.
    stopwatch::calibrate();
    // SAFETY: it has no preconditions.
    unsafe { libc::syscall(libc::SYS_getpid) };
    let linked = links_mpi();
    let home = if rank == UNASSIGNED.as_bytes() {
        Some(spawn(arguments))
    } else {
        linked.then(find_home).and_then(Result::ok)
    };
    // A program that is not linked to MPI, such as a shell or Python, keeps the host's clocks until it initialises it.
    if let Some((channel, rank)) = home.filter(|_| linked) {
        clock::simulate_from_start(channel.settings().epoch);
        enter(CallSite::OUTSIDE).with(|runtime| runtime.move_in(channel, rank));
    }
}

/// The channel and the rank that the environment names.
pub(crate) fn find_home() -> Result<(&'static Channel, Rank), String> {
    let rank = variable(RANK_VARIABLES[0]).and_then(|rank| str::from_utf8(rank).ok()?.parse().ok());
    let outside = "this program is linked to maquette's MPI; start it with `maquette run -m MACHINE -n RANKS PROGRAM`";
    let rank = Rank(rank.ok_or(outside)?);
    Ok((open_channel()?, rank))
}

fn open_channel() -> Result<&'static Channel, String> {
    let path = OsStr::from_bytes(variable(CHANNEL_VARIABLE).unwrap_or_default());
    let channel = Channel::open(path.as_ref());
    Ok(Box::leak(Box::new(channel.map_err(|error| format!("can't reach maquette at {}: {error}", path.display()))?)))
}

/// Returns in each rank.
fn spawn(arguments: Arguments) -> (&'static Channel, Rank) {
    let channel = open_channel().unwrap_or_else(|error| die(&error));
    // A fork would lose the threads that an earlier constructor has started.
    let threaded = company::has_threads();
    let rank = root::fork_ranks(channel);
    assign(channel, rank);
    // It was not the program that read those variables.
    crate::dependence::take();
    // SAFETY: the loader passes the program's arguments, which end in a null pointer. A stand-in has at least two.
    unsafe {
        if channel.settings().stand_in != 0 {
            libc::execvp(*arguments.add(1), arguments.add(2));
        } else if threaded {
            libc::execv(c"/proc/self/exe".as_ptr(), arguments);
        } else {
            return (channel, rank);
        }
    }
    die(&format!("rank {rank} can't execute the program: {}", std::io::Error::last_os_error()))
}

fn die(message: &str) -> ! {
    eprintln!("maquette: {message}");
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(126) }
}

pub(crate) fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: the name is a C string, and so is any value. The C library never frees one.
    unsafe { libc::getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value).to_bytes()) }
}

/// Writes over the placeholders, because `main` has already been promised the array that points to them.
fn assign(channel: &Channel, rank: Rank) {
    let lodging = channel.lodging(rank);
    let kinds = [(RANK_VARIABLES, rank.0), (PLACE_VARIABLES, lodging.place), (NODE_SIZE_VARIABLES, lodging.ranks)];
    let of_mpi = kinds.into_iter().flat_map(|(names, number)| names.iter().map(move |&name| (name, number)));
    let of_slurm = SLURM_VARIABLES.into_iter().zip([rank.0, lodging.place, lodging.node.0]);
    for (name, number) in of_mpi.chain(of_slurm) {
        if variable(name) == Some(UNASSIGNED.as_bytes()) {
            // SAFETY: the value lies in the process's first stack, is that long, and nothing else refers to it.
            let value =
                unsafe { slice::from_raw_parts_mut(libc::getenv(name.as_ptr()).cast::<u8>(), UNASSIGNED.len()) };
            let (digits, rest) = value.split_at_mut(number.max(1).ilog10() as usize + 1);
            digits.iter_mut().rev().fold(number, |number, digit| {
                *digit = b'0' + (number % 10) as u8;
                number / 10
            });
            rest.fill(0);
        }
    }
}

/// Whether the program, or a library that it loads at its start, asks for MPI.
pub fn links_mpi() -> bool {
    asks_for_mpi(false)
}

/// Whether the executable itself asks for MPI, so that this library can't have been loaded later.
pub(crate) fn program_links_mpi() -> bool {
    asks_for_mpi(true)
}

fn asks_for_mpi(only_first: bool) -> bool {
    const NEEDED: usize = 1;
    const STRINGS: usize = 5;
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, only_first: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, whose dynamic section is pairs of words up to a zero tag.
        unsafe {
            let base = (*object).dlpi_addr as usize;
            let headers = slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            let Some(dynamic) = headers.iter().find(|header| header.p_type == libc::PT_DYNAMIC) else { return 0 };
            let start = (base + dynamic.p_vaddr as usize) as *const [usize; 2];
            let entries = || (0..).map(|index| *start.add(index)).take_while(|entry| entry[0] != 0);
            let Some([_, strings]) = entries().find(|entry| entry[0] == STRINGS) else { return 0 };
            // The loader relocates the section only where it is writable.
            let strings = if strings < base { base + strings } else { strings };
            let mut needed =
                entries().filter(|entry| entry[0] == NEEDED).map(|entry| CStr::from_ptr((strings + entry[1]) as _));
            if needed.any(|name| name.to_bytes().starts_with(b"libmpi")) { 1 } else { -(only_first as c_int) }
        }
    }
    // SAFETY: the callback takes its data for a flag. Any answer but zero ends the search.
    unsafe { libc::dl_iterate_phdr(Some(visit), usize::from(only_first) as *mut c_void) > 0 }
}
