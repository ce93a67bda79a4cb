//! One run of a program, from its start to its end.

use std::ffi::OsString;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::TryRecvError;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use maquette_channel::{Channel, Dispatch, Lodging, Settings, Spinner};
use maquette_engine::{ComputeScale, Conditions, Engine, Whereabouts};
use maquette_machine::Partition;
use maquette_trace::{About, Computation, Recorder, eager_limits};
use maquette_units::{Node, Rank};

use crate::attendants::{Attendants, cores_to_attend};
use crate::limits::{MemoryGuard, check_files, check_processes};
use crate::processes::{Processes, sockets};
use crate::session::{Session, lock};
use crate::watchdog::Watchdog;
use crate::{Ending, Error, Run};

/// The date of a run whose computation is not timed: the first second of 2000, in nanoseconds since 1970.
const FIXED_EPOCH: u64 = 946_684_800_000_000_000;
/// What all ranks together may send before their receivers have asked for it, within limits for each.
const RUN_AHEAD_BYTES: u64 = 512 << 20;
/// The longest that an entry waits when its rank did not ring.
const TICK: Duration = Duration::from_millis(2);
const DISPATCHES_A_TURN: usize = 256;

/// A program to run.
#[derive(Clone, Debug)]
pub struct Job {
    /// The file to execute.
    pub program: PathBuf,
    /// Its first argument.
    pub name: OsString,
    /// The others.
    pub arguments: Vec<OsString>,
    /// The variables that make it load the MPI library.
    pub environment: Vec<(OsString, OsString)>,
    /// Whether it is a script or static, so that our own executable must load the library, and each rank then execute it.
    pub stand_in: bool,
    /// `None` leaves computation out.
    pub scale: Option<ComputeScale>,
    /// The fidelity and the seed.
    pub conditions: Conditions,
    /// On the host's clock.
    pub timeout: Option<Duration>,
    /// Whether to make a [`Run::recording`].
    pub record: bool,
    /// Whether each line of output starts with its rank.
    pub labels: bool,
    /// Whether a debugger has the terminal.
    pub is_debugged: bool,
}

/// Runs a job on a partition. The ranks' output goes to our own, and no process is left afterwards.
pub fn run(job: &Job, partition: Partition) -> Result<Run, Error> {
    let sockets = sockets()?;
    let settings = Settings { socket: sockets.1.as_raw_fd(), ..settings(job, &partition) };
    check_files()?;
    check_processes(&settings)?;
    let mut watchdog = Watchdog::new(job.timeout, MemoryGuard::new(settings.ranks)?)?;
    let recorder = job.record.then(|| Recorder::new(&partition)).transpose()?;
    let channel = Arc::new(Channel::create(settings)?);
    lodge(&channel, &partition);
    let processes = Processes::start(job, partition.threads(), &channel, sockets)?;
    let scale = job.scale.unwrap_or(ComputeScale::fixed(0.0));
    let mut session = Session::new(Arc::clone(&channel), Engine::under(partition, scale, job.conditions), recorder);
    (session.printer.labels, session.printer.shows_status) = (job.labels, !job.is_debugged);
    session.printer.deadline = job.timeout.and_then(|limit| Instant::now().checked_add(limit));

    let (session, dismissed) = (Mutex::new(session), AtomicBool::new(false));
    let ending = thread::scope(|scope| {
        let _attendants = Attendants::start(scope, &channel, &session, &dismissed)?;
        serve(&channel, &session, &processes, &mut watchdog)
    });
    let mut session = session.into_inner().expect("no turn panics");
    let finished = matches!(ending, Ok(Ending::Finished(_)));
    if !finished {
        session.turn();
        session.engine.abandon();
        session.pass_on_notices();
    }
    let whereabouts = if finished { Vec::new() } else { session.engine.whereabouts() };
    let comms =
        (0..whereabouts.len() as u32).map(|rank| session.names.get(session.engine.comm_at(Rank(rank)))).collect();
    let status = processes.stop(|packet| {
        if let Some(Dispatch::Output(rank, stream, bytes)) = Dispatch::decode(packet) {
            session.take_output(rank, stream, bytes);
        }
    })?;
    if let Some(ordering) = session.ordering {
        let deadlock = matches!(ending, Ok(Ending::Deadlock(_)));
        ordering.finish(
            |rank| deadlock && matches!(whereabouts[rank.index()], Whereabouts::Blocked(..)),
            &mut session.printer,
        );
    }
    let printed = session.printer.finish();
    let unfinished_line = matches!(printed, Ok(true));

    session.failures.sort_by_key(|failure| failure.rank);
    let ending = match ending? {
        ending @ Ending::Interrupted(_) => ending,
        _ if !session.failures.is_empty() => Ending::Failed(session.failures),
        Ending::Lost(0) => Ending::Lost(status),
        ending => printed.map_or_else(|error| output_failed(error, job.timeout), |_| Ok(ending))?,
    };
    let recorder = session.recorder.filter(|_| matches!(ending, Ending::Finished(_)));
    Ok(Run {
        ending,
        recording: recorder.map(|recorder| recorder.finish(&job.program, about(job))).transpose()?,
        outcome: session.engine.outcome(),
        whereabouts,
        comms,
        used_mpi: session.used_mpi,
        threaded: session.threaded,
        crowded: session.crowded,
        steals: session.steals,
        stretched: session.stretched,
        spun: !session.spinning.sites.is_empty(),
        unfinished_line,
        memory: session.memory,
    })
}

fn about(job: &Job) -> About {
    let command = [&job.name].into_iter().chain(&job.arguments).map(|word| word.to_string_lossy().into_owned());
    let computation = job.scale.map_or(Computation::None, |scale| Computation::Fixed(scale.main));
    About { command: command.collect(), computation, ..About::default() }
}

/// Tells the ranks where a map has put them.
fn lodge(channel: &Channel, partition: &Partition) {
    for node in (0..partition.nodes()).map(Node).filter(|_| !partition.is_in_order()) {
        let mut ranks: Vec<_> = partition.ranks_on(node).collect();
        ranks.sort_unstable();
        for (place, &rank) in (0..).zip(&ranks) {
            channel.lodge(rank, Lodging { node, place, ranks: ranks.len() as u32 });
        }
    }
}

fn settings(job: &Job, partition: &Partition) -> Settings {
    let ranks = partition.ranks();
    let [smallest_eager, largest_eager] = eager_limits(partition).map(|limit| limit.0);
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let today = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    Settings {
        ranks,
        ranks_per_node: partition.ranks_per_node(),
        cores,
        rank_cores: partition.cores_per_rank(),
        attended_cores: if ranks == cores { cores_to_attend(ranks) } else { 0 },
        socket: -1,
        stand_in: job.stand_in.into(),
        compute_scale: job.scale.map_or(0.0, |scale| scale.main),
        epoch: job.scale.map_or(FIXED_EPOCH, |_| today),
        quota: (RUN_AHEAD_BYTES / u64::from(ranks)).clamp(64 << 10, 4 << 20),
        largest_eager,
        smallest_eager,
        cache: partition.node_model().cache().filter(|_| ranks > cores).map_or(0, |cache| cache.0),
    }
}

fn serve(
    channel: &Channel,
    shared: &Mutex<Session>,
    processes: &Processes,
    watchdog: &mut Watchdog,
) -> Result<Ending, Error> {
    let (ranks, mut spinner) = (channel.settings().ranks, Spinner::default());
    loop {
        let mut session = lock(shared);
        let mut busy = true;
        for _ in 0..DISPATCHES_A_TURN {
            let packet = match processes.dispatches.try_recv() {
                Ok(packet) => packet,
                Err(TryRecvError::Disconnected) if session.ended < ranks => return Ok(Ending::Lost(0)),
                Err(_) => {
                    busy = false;
                    break;
                }
            };
            match Dispatch::decode(&packet) {
                Some(Dispatch::Unborn(_, error)) => return Err(refusal(&session.channel, error)),
                Some(Dispatch::Lost(_, status)) => return Ok(Ending::Lost(status)),
                dispatch => dispatch.into_iter().for_each(|dispatch| session.receive(dispatch)),
            }
        }
        if let Some(ending) = watchdog.check(&mut session)? {
            return Ok(ending);
        }
        busy |= session.turn();
        if let Err(error) = session.printer.flush() {
            return output_failed(error, watchdog.timeout);
        }
        if let Some(fault) = session.engine.fault() {
            return Ok(Ending::Fault(fault.clone()));
        } else if session.engine.is_finished() {
            return Ok(Ending::Finished(session.unsuccessful));
        } else if session.engine.is_deadlocked() {
            return Ok(Ending::Deadlock(session.unsuccessful));
        }
        drop(session);
        if !busy {
            channel.doze(TICK, &mut spinner);
        }
    }
}

/// A reader that has had enough, such as `head`, ends the run as it would end any program.
fn output_failed(error: io::Error, timeout: Option<Duration>) -> Result<Ending, Error> {
    if let Some(limit) = timeout.filter(|_| error.kind() == io::ErrorKind::TimedOut) {
        Ok(Ending::Timeout(limit))
    } else if error.kind() == io::ErrorKind::BrokenPipe {
        Ok(Ending::Interrupted(libc::SIGPIPE))
    } else {
        Err(Error::Output(error))
    }
}

fn refusal(channel: &Channel, error: i32) -> Error {
    let ranks = channel.settings().ranks;
    let tried = (0..ranks).filter(|&rank| channel.tally(Rank(rank)).is_assigned()).count() as u32;
    let keepers = ranks.div_ceil(channel.settings().ranks_per_keeper());
    Error::Refused { ranks, fit: tried.saturating_sub(keepers), source: io::Error::from_raw_os_error(error) }
}
