//! What a job asks for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{JobId, Seconds};

/// A job, or an array of them. Whatever is zero or empty is left to the centre.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Submission {
    /// The script's text. Without a `#!` line, `/bin/sh` runs it.
    pub script: String,
    /// The script's arguments.
    pub arguments: Vec<String>,
    /// The file that the script came from, to be shown.
    pub command: String,
    /// If set, there is no script. This process of the host uses the nodes, until it says so or ends.
    pub holder: Option<u32>,
    /// Whose conventions hold for the names of the output files.
    pub dialect: Dialect,
    /// What the job is called.
    pub name: String,
    /// Who is accounted for it. The default is the user who started the centre.
    pub user: String,
    /// The group that pays. The default is the user's.
    pub account: String,
    /// Its queue, or several with commas. The default is the first that can take it.
    pub partition: String,
    /// Its quality of service.
    pub qos: String,
    /// Any text.
    pub comment: String,
    /// Slurm's workload key, which is only recorded.
    pub wckey: String,
    /// The absolute folder in which it runs, unless it stages files. The default is the one that the centre started in.
    pub folder: PathBuf,
    /// Where it was submitted, if that is not `folder`.
    pub submit_folder: Option<PathBuf>,
    /// Its variables. The centre adds its own, and `PATH`, `HOME` and `USER` if they are missing.
    pub environment: BTreeMap<String, String>,
    /// Its standard input, relative to `folder`.
    pub stdin: Option<String>,
    /// Its standard output, relative to `folder`, with Slurm's `%j`, `%A`, `%a`, `%x`, `%u` and `%N`.
    pub stdout: Option<String>,
    /// Its standard error, likewise. By default Slurm's dialect joins it to the output, and that of PBS does not.
    pub stderr: Option<String>,
    /// Whether standard error goes with the output in any case.
    pub join: bool,
    /// Whether those files keep what they held.
    pub append: bool,
    /// What it needs.
    pub resources: Resources,
    /// What is copied from `folder` to the work folder. A job that stages anything runs in its work folder.
    pub stage_in: Vec<Transfer>,
    /// What is copied back.
    pub stage_out: Vec<Transfer>,
    /// Makes it an array.
    pub array: Option<Array>,
    /// What it waits for.
    pub dependencies: Vec<Dependency>,
    /// Whether one of those is enough.
    pub any_dependency: bool,
    /// Whether it is cancelled once they can't be met, rather than left waiting.
    pub cancel_if_never: bool,
    /// When it may first start.
    pub begin: Option<Seconds>,
    /// Whether it starts out held.
    pub hold: bool,
    /// Whether it ends when its node fails, rather than wait again.
    pub no_requeue: bool,
    /// A signal before its time is up.
    pub warning: Option<Warning>,
    /// Whether to check it only. The receipt then has the number 0.
    pub test_only: bool,
}

/// A family of batch systems.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// Output goes to `slurm-ID.out`.
    #[default]
    Slurm,
    /// Output goes to `NAME.oID` and `NAME.eID`.
    Pbs,
}

/// What a job needs. Zero is not stated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resources {
    /// Its nodes. The default is as few as will do.
    pub nodes: u32,
    /// Its tasks. The default is `tasks_per_node`, or one, on each node.
    pub tasks: u32,
    /// The most tasks on a node.
    pub tasks_per_node: u32,
    /// The cores of each task.
    pub cpus_per_task: u32,
    /// Memory on each node.
    pub memory_per_node: u64,
    /// Memory for each core.
    pub memory_per_cpu: u64,
    /// GPUs in all.
    pub gpus: u32,
    /// Whether it shares no node.
    pub exclusive: bool,
    /// Its time limit. The default is a day, or its partition's limit if that is shorter.
    pub time_limit: Seconds,
    /// The most that its work folder may hold, for each node. A job with such a limit runs in its work folder.
    pub disk_per_node: u64,
}

/// Files to copy between the job's `folder` and its work folder. Neither path can lead out of its side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transfer {
    /// A file or a folder. Its last part may have `*` and `?`.
    pub from: String,
    /// The copy's name. It is the folder to copy into if it is empty, ends in `/` or is a folder already.
    pub to: String,
}

/// Many jobs from one script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Array {
    /// Each task's index.
    pub indices: Vec<u32>,
    /// The most that are let into the queue at once.
    pub at_once: Option<u32>,
}

/// The most tasks of an array. Every index is below this, too.
pub const MOST_TASKS: u32 = 100_001;

/// Something that a job waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    /// What must have happened.
    pub kind: DependencyKind,
    /// To which job. An array's number stands for all its tasks.
    #[serde(default)]
    pub job: JobId,
    /// Or to this one task of the array.
    #[serde(default)]
    pub task: Option<u32>,
}

/// Slurm's kinds of dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DependencyKind {
    /// It has started, or was cancelled.
    After,
    /// It has ended.
    AfterAny,
    /// It has completed.
    AfterOk,
    /// It has ended in another way.
    AfterNotOk,
    /// Its task with the same index has completed.
    AfterCorr,
    /// Every earlier job of the same user and name has ended.
    Singleton,
}

/// A signal that warns of the time limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warning {
    /// Its number.
    pub signal: i32,
    /// How long before the limit.
    pub before: Seconds,
    /// Who gets it.
    #[serde(default)]
    pub reach: Reach,
}

/// Which of a job's processes get a signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// The process of each running step, which passes it on to its tasks.
    #[default]
    Steps,
    /// The script's shell.
    Script,
    /// All of them.
    All,
}

/// Says that a submission is safely on disk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The job's number, or the array's.
    pub id: JobId,
    /// The queue that took it.
    pub partition: String,
}
