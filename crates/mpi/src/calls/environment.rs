//! Starting and ending, and questions about the library and the machine.

use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};

use maquette_rank::Stop;

use super::argument::{Given, Place, Ptr};
use super::integer::{Int, Ints};
use crate::abi::*;
use crate::model::attribute;
use crate::model::comm::{self, Comm, world};
use crate::model::error::{Class, Result, ensure, fail};
use crate::model::info::Info;
use crate::model::object::Ref;
use crate::model::process::{self, Phase, USERS, ensure_running};

static THREAD_LEVEL: AtomicI32 = AtomicI32::new(0);
static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

fn this_thread() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// Joins the run, unless a session or `MPI_Init` has done that before, and returns the level of threads that it gives.
pub(super) fn join(required: i32) -> Result<i32> {
    if thread_level(required) == MPI_THREAD_MULTIPLE {
        process::allow_threads();
    }
    if !comm::has_started() {
        crate::model::wrappers::find_library();
        match maquette_rank::join(process::site()) {
            Ok(world) => comm::start(world),
            Err(text) => fail!(Other, "{text}"),
        }
    }
    USERS.fetch_add(1, Relaxed);
    Ok(thread_level(required))
}

pub(super) fn thread_level(required: i32) -> i32 {
    required.clamp(MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE)
}

fn begin(required: i32) -> Result<i32> {
    ensure!(Phase::Unborn.is_now(), Other, "MPI has been initialised before, and a process can do that only once");
    let level = join(required)?;
    THREAD_LEVEL.store(level, Relaxed);
    MAIN_THREAD.store(this_thread(), Relaxed);
    Phase::Running.begin();
    Ok(level)
}

pub fn init(_argc: Ints, _argv: Ptr<u8>) -> Result {
    begin(MPI_THREAD_SINGLE).map(drop)
}

pub fn init_thread(_argc: Ints, _argv: Ptr<u8>, required: Int, provided: Ints) -> Result {
    let level = begin(required.into())?;
    // MPICH lets this one be null, and programs rely on it.
    provided.checked().map_or(Ok(()), |provided| provided.write(level))
}

pub fn finalize() -> Result {
    ensure_running()?;
    ensure!(Phase::Running.is_now(), Other, "only sessions are open, and MPI_Session_finalize ends those");
    if comm::own_exists() {
        attribute::delete_all(&comm::OWN)?;
    }
    attribute::delete_all(&comm::WORLD)?;
    maquette_rank::finalize(crate::model::wrappers::see_through(process::site()));
    Phase::Finalized.begin();
    USERS.fetch_sub(1, Relaxed);
    Ok(())
}

pub fn initialized(flag: Ints) -> Result {
    flag.write(!Phase::Unborn.is_now())
}

pub fn finalized(flag: Ints) -> Result {
    flag.write(Phase::Finalized.is_now())
}

pub fn query_thread(provided: Ints) -> Result {
    ensure_running()?;
    provided.write(THREAD_LEVEL.load(Relaxed))
}

pub fn is_thread_main(flag: Ints) -> Result {
    ensure_running()?;
    flag.write(MAIN_THREAD.load(Relaxed) == this_thread())
}

pub fn abort(_comm: Given<Comm>, code: Int) -> Result {
    process::stop(Stop::Abort(code.into()))
}

pub fn wtime() -> f64 {
    maquette_rank::wtime(process::site())
}

pub fn wtick() -> f64 {
    maquette_rank::WTICK
}

pub fn get_version(version: Ints, subversion: Ints) -> Result {
    // Open MPI's headers are of MPI 3.1, and a program that is told more uses constants which they lack.
    let [major, minor] = Abi::pick([[MPI_VERSION, MPI_SUBVERSION], [3, 1], [5, 0]]);
    version.write(major)?;
    subversion.write(minor)
}

/// PETSc refuses to start if the text names the MPI that it was built with, but not that MPI's version.
pub fn get_library_version(version: Ptr<u8>, len: Ints) -> Result {
    let abi = Abi::pick(["MPICH", "libmpi.so.40", "the MPI standard"]);
    let text = format!("maquette {}, a simulated MPI with the ABI of {abi}", env!("CARGO_PKG_VERSION"));
    len.write(version.write_text(text.as_bytes(), MPI_MAX_LIBRARY_VERSION_STRING)?)
}

pub fn get_processor_name(name: Ptr<u8>, len: Ints) -> Result {
    ensure_running()?;
    maquette_rank::saw(maquette_ops::Dependence::NodeName);
    // In a job of a centre, this file names the job's nodes, one on each line.
    let hosts = std::env::var_os("MAQUETTE_HOSTS").and_then(|file| std::fs::read_to_string(file).ok());
    let host = hosts.as_ref().and_then(|hosts| hosts.lines().nth(world().node as usize));
    let node = host.map_or_else(|| format!("node{}", world().node), str::to_owned);
    len.write(name.write_text(node.as_bytes(), MPI_MAX_PROCESSOR_NAME)?)
}

/// A rank is confined to its node, and to nothing smaller that the simulated machine tells apart.
pub fn get_hw_resource_info(info: Place<Info>) -> Result {
    ensure_running()?;
    let facts = Info::default();
    facts.set(b"mpi_shared_memory", b"true");
    info.publish(Ref::new(facts))
}

/// The answer to each of MPICH's questions about support for GPUs.
pub fn no_device() -> i32 {
    0
}

pub fn gpu_query_support(_kind: Int, is_supported: Ints) -> Result {
    is_supported.write(false)
}

pub fn alloc_mem(size: Int, info: Given<Info>, base: Ptr<u8>) -> Result {
    /// A cache line.
    const ALIGNMENT: usize = 64;
    let (bytes, base) = (size.natural(Class::Arg)?, base.checked()?);
    let hint = info.optional()?.and_then(|info| info.get(b"mpi_minimum_memory_alignment"));
    let asked = hint.and_then(|text| str::from_utf8(&text).ok()?.parse::<usize>().ok()?.checked_next_power_of_two());
    let mut memory = std::ptr::null_mut();
    // SAFETY: `memory` is writable.
    let code = unsafe { libc::posix_memalign(&mut memory, asked.unwrap_or(0).max(ALIGNMENT), bytes.max(1)) };
    ensure!(code == 0, NoMemory, "{size}, and this host cannot give so many bytes");
    base.cast().write(memory)
}

pub fn free_mem(base: Ptr<u8>) -> Result {
    // SAFETY: MPI requires that it came from `alloc_mem`.
    unsafe { libc::free(base.value.cast()) };
    Ok(())
}

/// On our platforms the first of its extra arguments is passed as a fixed one would be. Without one, `name` is chance.
pub fn pcontrol(level: Int, name: Ptr<u8>) -> Result {
    if process::is_running() {
        process::port().control(level.into(), name.value as usize);
    }
    Ok(())
}
