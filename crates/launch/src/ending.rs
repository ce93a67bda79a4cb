//! How a run ended.

use std::time::Duration;

use maquette_channel::Halt;
use maquette_engine::{Fault, Outcome, Whereabouts};
use maquette_ops::CallSite;
use maquette_trace::Recording;
use maquette_units::{Bytes, Rank, Time};

use crate::CommName;

/// All that is known of a run that was started.
#[derive(Debug)]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// Its ops, if the job asked for them and it finished.
    pub recording: Option<Recording>,
    /// Its times. They are those of the whole program only if it finished.
    pub outcome: Outcome,
    /// Where each rank stood, unless it finished.
    pub whereabouts: Vec<Whereabouts>,
    /// For each of those, the communicator that it waits on or has misused, unless that is the world.
    pub comms: Vec<Option<CommName>>,
    /// Whether any rank initialised MPI.
    pub used_mpi: bool,
    /// Whether any rank's threads lost much time to a lack of cores.
    pub crowded: bool,
    /// Whether any rank's threads seemed to steal work, on a host with too few cores for them.
    pub steals: bool,
    /// Whether any rank had threads.
    pub threaded: bool,
    /// The most time that was added to one rank's loops of polls, in those that found nothing in the end.
    pub stretched: Time,
    /// Whether a rank was taken to spin on a window, since it made no MPI call for long.
    pub spun: bool,
    /// Whether standard output was left inside a line.
    pub unfinished_line: bool,
    /// The most memory that any rank had in use.
    pub memory: Bytes,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every rank exited in good order. This is the lowest whose exit status was not zero, with that status.
    Finished(Option<(Rank, u8)>),
    /// These ranks failed at about the same time, in the order of their numbers.
    Failed(Vec<Failure>),
    /// The ranks' ops made no sense together.
    Fault(Fault),
    /// No rank can ever go on. This one had exited with a status other than zero.
    Deadlock(Option<(Rank, u8)>),
    /// Every rank is blocked on the host, though some should not be in simulated time.
    Stalled,
    /// For this long, ranks have only polled for what nobody sends.
    EndlessPolling(Duration),
    /// It reached this time limit.
    Timeout(Duration),
    /// maquette got this signal.
    Interrupted(i32),
    /// The process that the ranks are forked from ended early, with this wait status.
    Lost(i32),
}

/// A rank that ended the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Which.
    pub rank: Rank,
    /// The call that it was in, or else the last that it had made.
    pub site: CallSite,
    /// What happened.
    pub cause: Cause,
}

/// What happened to a rank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It stopped inside an MPI call.
    Halt(Halt),
    /// This signal killed it.
    Signal(i32),
    /// It exited with this status, but had not called `MPI_Finalize`.
    Unfinalized(u8),
}

impl Ending {
    /// The status that maquette exits with: the program's own where there is one, and as shells have it for a signal.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Finished(failed) => failed.map_or(0, |(_, status)| status),
            Self::Failed(failures) => match failures.first().map(|failure| &failure.cause) {
                Some(&Cause::Halt(Halt::Abort(code))) => (code as u8).max(u8::from(code != 0)),
                Some(&Cause::Signal(signal)) => 128 + signal as u8,
                Some(&Cause::Unfinalized(status)) => status.max(1),
                _ => 1,
            },
            Self::Deadlock(failed) => failed.map_or(1, |(_, status)| status),
            Self::Timeout(_) => 124,
            Self::Interrupted(signal) => 128 + *signal as u8,
            Self::Lost(status) if libc::WIFSIGNALED(*status) => 128 + libc::WTERMSIG(*status) as u8,
            Self::Lost(status) => (libc::WEXITSTATUS(*status) as u8).max(1),
            Self::Fault(_) | Self::Stalled | Self::EndlessPolling(_) => 1,
        }
    }
}
