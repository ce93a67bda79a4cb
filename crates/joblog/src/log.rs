//! What a log holds, once it is read.

use std::fmt;

use compact_str::CompactString;
use maquette_batch::{Name, Names};

use crate::Remarks;

/// The kinds of log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The Standard Workload Format of the Parallel Workloads Archive.
    Swf,
    /// A table from Slurm's `sacct`, parsable or of fixed width.
    Sacct,
    /// From `sacct --json`.
    SacctJson,
    /// The accounting log of PBS Pro, OpenPBS or Torque.
    Pbs,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["SWF", "sacct", "sacct JSON", "PBS accounting"][*self as usize])
    }
}

/// One run of a job. Times are seconds on the log's own clock, and an amount that the log leaves out is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// As the log writes it. The runs of a requeued job share it.
    pub id: CompactString,
    /// When it was submitted.
    pub submit: i64,
    /// When it could first have started.
    pub eligible: i64,
    /// When it did start.
    pub start: Option<i64>,
    /// How long it ran, which may be longer than its limit.
    pub run: i64,
    /// The time that it asked for.
    pub limit: i64,
    /// Whether it asked for none, so that `limit` is a guess.
    pub unlimited: bool,
    /// The cores that a replay gives it.
    pub cores: u32,
    /// The cores that it had, which differ in an SWF log where it asked for another number.
    pub allocated: u32,
    /// Its nodes.
    pub nodes: u32,
    /// In MiB, over all its nodes.
    pub memory: u64,
    /// Over all its nodes.
    pub gpus: u32,
    /// Whether it shared no node.
    pub exclusive: bool,
    /// Who submitted it.
    pub user: Name,
    /// What it was charged to.
    pub account: Name,
    /// Its partition in Slurm, or its queue in PBS.
    pub partition: Name,
    /// Its quality of service.
    pub qos: Name,
    /// In [`Log::hosts`].
    pub hosts: Name,
}

/// The jobs that can be replayed, and what became of the other records.
#[derive(Clone, Debug)]
pub struct Log {
    /// What it was.
    pub format: Format,
    /// In the order of their submission.
    pub jobs: Vec<Record>,
    /// Every record that was dropped or repaired.
    pub remarks: Remarks,
    /// What was assumed of the log as a whole.
    pub notes: Vec<String>,
    /// The size of the machine, if the log states it.
    pub cores: Option<u32>,
    /// Users, accounts, partitions and qualities of service.
    pub names: Names,
    /// Lists of nodes, in Slurm's notation.
    pub hosts: Names,
}
