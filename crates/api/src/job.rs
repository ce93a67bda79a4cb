//! Jobs as the centre knows them, and what can be asked about them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Dependency, Dialect, JobId, Nodes, Reach, Resources, Seconds, is_default};

/// A job, or one task of an array. Keys that would be empty are left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the rest are those of its submission")]
pub struct Job {
    pub id: JobId,
    /// Its array, and its index there.
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<Task>,
    pub name: String,
    pub user: String,
    pub account: String,
    pub partition: String,
    #[serde(skip_serializing_if = "is_default")]
    pub qos: String,
    #[serde(skip_serializing_if = "is_default")]
    pub comment: String,
    #[serde(skip_serializing_if = "is_default")]
    pub wckey: String,
    #[serde(skip_serializing_if = "is_default")]
    pub command: String,
    #[serde(skip_serializing_if = "is_default")]
    pub dialect: Dialect,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: JobKind,
    pub state: JobState,
    /// Why it waits, or what ended it, in Slurm's word: `Resources`, `Dependency`, `TimeLimit`.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: String,
    /// What went wrong, in a sentence.
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
    #[serde(skip_serializing_if = "is_default")]
    pub held: bool,
    pub submit: Seconds,
    /// Since when nothing but the scheduler has kept it waiting.
    #[serde(skip_serializing_if = "is_default")]
    pub eligible: Option<Seconds>,
    /// When it is expected to start, if it is near enough to the head of the queue.
    #[serde(skip_serializing_if = "is_default")]
    pub planned_start: Option<Seconds>,
    #[serde(skip_serializing_if = "is_default")]
    pub start: Option<Seconds>,
    #[serde(skip_serializing_if = "is_default")]
    pub end: Option<Seconds>,
    pub time_limit: Seconds,
    /// How many nodes it gets, which may be more than it asked for.
    pub node_count: u32,
    /// How many cores it gets, likewise.
    pub cpus: u32,
    pub tasks: u32,
    pub cpus_per_task: u32,
    /// The memory that it asked for, in all.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: u64,
    /// What it asked for. Only the answer about a single job has this.
    #[serde(skip_serializing_if = "is_default")]
    pub asked: Option<Resources>,
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: u32,
    /// Where it runs or ran.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Nodes,
    #[serde(skip_serializing_if = "is_default")]
    pub exit: Option<Exit>,
    pub folder: PathBuf,
    /// Its work folder, while it has one. After a failed stage-out, the results are here.
    #[serde(skip_serializing_if = "is_default")]
    pub work_folder: Option<PathBuf>,
    /// Its output file. A list of jobs has this only for those that have started.
    #[serde(skip_serializing_if = "is_default")]
    pub stdout: Option<PathBuf>,
    #[serde(skip_serializing_if = "is_default")]
    pub stderr: Option<PathBuf>,
    #[serde(skip_serializing_if = "is_default")]
    pub dependencies: Vec<Dependency>,
    #[serde(skip_serializing_if = "is_default")]
    pub no_requeue: bool,
    /// The runs after which it was requeued.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier: Vec<Run>,
    #[serde(skip_serializing_if = "is_default")]
    pub steps: Vec<Step>,
    /// What its processes took on the host.
    #[serde(skip_serializing_if = "is_default")]
    pub host: Option<HostUsage>,
    /// The sum over its MPI runs.
    #[serde(skip_serializing_if = "is_default")]
    pub performance: Option<Performance>,
}

impl Job {
    /// Its number as Slurm shows it: `12`, or `12_3` for a task.
    pub fn label(&self) -> String {
        self.task.map_or_else(|| self.id.to_string(), |task| format!("{}_{}", task.array, task.index))
    }

    /// For how long its last run has lasted.
    pub fn elapsed(&self, now: Seconds) -> Seconds {
        self.start.map_or(0, |start| (self.end.unwrap_or(now) - start).max(0))
    }
}

/// A place in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Task {
    pub array: JobId,
    pub index: u32,
    pub at_once: Option<u32>,
}

/// What uses a job's nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    /// A script.
    #[default]
    Script,
    /// A client such as `salloc`.
    Interactive,
    /// Nothing: it is part of the background load.
    Background,
}

/// How far a job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// It waits, perhaps held, or for its nodes to boot.
    #[default]
    Pending,
    /// Its files are being copied to its work folder.
    StagingIn,
    /// Its script runs.
    Running,
    /// Its processes are being stopped.
    Completing,
    /// Its results are being copied back.
    StagingOut,
    /// It ended with status 0.
    Completed,
    /// It ended otherwise, passed its disk limit or could not be staged.
    Failed,
    /// Someone cancelled it.
    Cancelled,
    /// Its time was up.
    Timeout,
    /// One of its nodes failed.
    NodeFail,
    /// A more urgent job took its place.
    Preempted,
    /// Of an earlier run only: someone requeued it, or the centre stopped.
    Requeued,
}

impl JobState {
    /// Whether the job is over.
    pub fn has_ended(self) -> bool {
        self >= Self::Completed
    }

    /// Slurm's word for it.
    pub fn slurm(self) -> &'static str {
        match self {
            Self::Pending => "PENDING",
            Self::StagingIn | Self::Running => "RUNNING",
            Self::Completing | Self::StagingOut => "COMPLETING",
            Self::Completed => "COMPLETED",
            Self::Failed => "FAILED",
            Self::Cancelled => "CANCELLED",
            Self::Timeout => "TIMEOUT",
            Self::NodeFail => "NODE_FAIL",
            Self::Preempted => "PREEMPTED",
            Self::Requeued => "REQUEUED",
        }
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exit {
    /// Its status, or 0 if a signal ended it.
    pub code: i32,
    /// That signal, or 0.
    pub signal: i32,
}

/// A run that did not end its job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Run {
    pub eligible: Seconds,
    pub start: Seconds,
    pub end: Seconds,
    pub nodes: Nodes,
    pub state: JobState,
}

/// What real processes took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs)]
pub struct HostUsage {
    pub user_seconds: f64,
    pub system_seconds: f64,
    /// The most memory of any one of them.
    pub max_rss: u64,
}

/// What MPI runs would have taken on the machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Performance {
    /// The most ranks of a run.
    pub ranks: u32,
    /// Simulated seconds.
    pub seconds: f64,
    /// Those of them that the mean rank spent in MPI.
    pub mpi_seconds: Option<f64>,
    /// Messages sent.
    pub messages: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The energy, if the machine states its power.
    pub energy_joules: Option<f64>,
}

/// One `srun` or `mpirun` of a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs)]
pub struct Step {
    /// From 0, through all the job's runs.
    pub number: u32,
    pub name: String,
    pub tasks: u32,
    pub cpus: u32,
    pub nodes: Nodes,
    pub state: JobState,
    pub start: Seconds,
    pub end: Option<Seconds>,
    pub exit: Option<Exit>,
    /// The host's process that gets the step's signals, while it runs.
    #[serde(skip_serializing_if = "is_default")]
    pub pid: Option<u32>,
    pub host: Option<HostUsage>,
    pub performance: Option<Performance>,
    /// Whether there is a page at [`StateFolder::report`](crate::StateFolder::report).
    pub has_report: bool,
}

/// What `srun` and `mpirun` tell the centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
#[expect(missing_docs)]
pub enum StepReport {
    Begin { name: String, tasks: u32, cpus: u32, nodes: Nodes, pid: Option<u32> },
    End { number: u32, exit: Exit, host: Option<HostUsage>, performance: Option<Performance> },
}

/// A job, all the tasks of an array by its number, or one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct JobRef {
    pub id: JobId,
    #[serde(default)]
    pub task: Option<u32>,
}

/// Which jobs. An empty list allows all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs)]
pub struct JobQuery {
    pub jobs: Vec<JobRef>,
    pub users: Vec<String>,
    pub accounts: Vec<String>,
    pub partitions: Vec<String>,
    pub names: Vec<String>,
    pub states: Vec<JobState>,
    /// Jobs that ended at this time or later are included. Without it, only unfinished ones are.
    pub ended_since: Option<Seconds>,
    /// Jobs that were submitted after this are left out.
    pub submitted_until: Option<Seconds>,
    /// Only so many, with the highest numbers.
    pub last: Option<usize>,
    /// Only those with numbers below this, for the next page.
    pub before: Option<JobId>,
}

/// Jobs, by ascending number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Jobs {
    pub now: Seconds,
    pub jobs: Vec<Job>,
}

/// Something to do to unfinished jobs. `Requeue` also takes ended ones that are named by number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    /// Which. It must narrow them down in some way.
    pub select: JobQuery,
    /// What.
    #[serde(flatten)]
    pub action: Action,
}

/// What can be done to a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
#[expect(missing_docs)]
pub enum Action {
    Cancel,
    Hold,
    Release,
    Requeue,
    Signal {
        signal: i32,
        #[serde(default)]
        reach: Reach,
    },
    /// The holder of an interactive job is done.
    Finish {
        exit: Exit,
    },
    /// Changes what is given. Only the name and the comment of a job that has started can change.
    Update {
        name: Option<String>,
        comment: Option<String>,
        time_limit: Option<Seconds>,
        partition: Option<String>,
        dependencies: Option<Vec<Dependency>>,
    },
}

/// The jobs that were in a state for the action. Naming a job that never existed is an error instead.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Controlled {
    pub jobs: Vec<JobId>,
}

/// Holds an answer back until a job has come so far, or until 30 s of the host have passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Wait {
    pub until: Until,
}

/// How far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    /// It is no longer pending.
    Started,
    /// It is over.
    Ended,
}

/// A part of a job's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OutputQuery {
    /// Whether it is standard error.
    pub stderr: bool,
    /// The first byte. Without it, the last 256 KiB.
    pub from: Option<u64>,
}

/// Up to 256 KiB of a job's output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    /// With U+FFFD for what is not UTF-8.
    pub text: String,
    /// The byte at which it begins.
    pub from: u64,
    /// The byte to go on from.
    pub next: u64,
    /// The file's size.
    pub size: u64,
}
