//! All that a running centre knows. Unfinished jobs are in memory, and the rest only in the database.

mod accounts;
mod admission;
mod commit;
mod control;
mod dependencies;
mod filter;
mod hardware;
mod instants;
mod load;
mod opening;
mod operations;
mod planning;
mod queue;
mod room;
mod runs;
mod scripts;
mod steps;
mod views;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::Instant;

use maquette_api::{
    Error, ErrorKind, Job, JobId, JobState, Nodes, Outage, PowerControl, Resources, Seconds, StateFolder, Warning,
    Window,
};
use maquette_batch::{self as batch, Names, Scheduler};
use serde::{Deserialize, Serialize};

pub use self::filter::Filter;
use crate::clock::Clock;
use crate::keeper::{Keeper, Keepers, Process};
use crate::service::Call;
use crate::setup::Setup;
use crate::site::Site;
use crate::store::Store;

pub struct Books {
    folder: StateFolder,
    store: Store,
    setup: Setup,
    site: Site,
    owner: String,
    stage_folders: Vec<PathBuf>,
    keepers: Keepers,
    /// For the keepers' reports.
    calls: Sender<Call>,
    clock: Clock,
    /// The last instant at which the scheduler has had its say. What happens now belongs to a later one.
    settled: Seconds,
    agenda: BTreeSet<(Seconds, instants::Due)>,
    progress: Progress,
    settings: Settings,
    /// Also those that have ended since the last commit.
    jobs: BTreeMap<JobId, Live>,
    scheduler: Scheduler,
    names: Names,
    /// The jobs that the scheduler has, by its numbers.
    turns: HashMap<batch::JobId, JobId>,
    /// The planned starts, until the plan changes.
    forecast: Option<HashMap<JobId, Seconds>>,
    queue: queue::Queue,
    relations: dependencies::Relations,
    chores: VecDeque<queue::Chore>,
    accounts: accounts::Accounts,
    load: Option<load::Feed>,
    unsaved: commit::Unsaved,
    /// Why the last commit failed.
    fault: Option<Error>,
    watchers: HashMap<JobId, Vec<Sender<()>>>,
    /// Until when the keepers are waited for.
    stopping: Option<Instant>,
}

/// How far the centre has come.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    founded: Seconds,
    /// From when the scheduler counts its periods and windows.
    origin: Seconds,
    /// The centre's clock and the host's, at the last commit.
    now: Seconds,
    host_time: f64,
    last_job: JobId,
    last_event: u64,
    last_ras: u64,
    ended: BTreeMap<JobState, u64>,
    /// How many of each have been used up.
    cues: usize,
    load: usize,
    failures: u64,
    /// When the next random failure comes.
    next_failure: f64,
}

/// What operators have changed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    /// No node is in two.
    outages: Vec<(Nodes, Outage)>,
    windows: Vec<Window>,
    sizes: BTreeMap<String, Nodes>,
    /// The queues that start no job.
    stopped: BTreeSet<String>,
    power: Option<PowerControl>,
}

/// What is stored of a job, besides what its users see.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    asked: Resources,
    /// The cores and the nodes that it asks the scheduler for.
    cores: u32,
    nodes: u32,
    /// The bytes of its stage-in that are planned for.
    input: u64,
    has_work_folder: bool,
    begin: Option<Seconds>,
    any_dependency: bool,
    cancel_if_never: bool,
    holder: Option<u32>,
    /// The patterns of its standard output and standard error.
    outputs: [String; 2],
    warning: Option<Warning>,
    /// For how long it runs, if it is part of the background load.
    run: Option<Seconds>,
    /// Why its run is being stopped.
    verdict: Option<Verdict>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Cancel,
    Requeue,
    NodeFail,
    Preempt,
    /// It is preempted, and does not run again.
    Evict,
    /// The centre stops.
    Shutdown,
}

#[derive(Default)]
struct Live {
    job: Job,
    terms: Terms,
    standing: queue::Standing,
    /// Its number in the scheduler.
    turn: Option<batch::JobId>,
    /// So many nodes with so many of its cores on each.
    cores: Vec<(u32, u32)>,
    keeper: Option<Keeper>,
    /// When that was started, if it was within the time limit.
    launched: Option<Instant>,
    /// The process of each running step, and with no number that of its holder.
    processes: Vec<(Option<u32>, Process)>,
}

impl Live {
    /// The number of its array, or else its own. Its submission is stored under this.
    fn family(&self) -> JobId {
        self.job.task.map_or(self.job.id, |task| task.array)
    }
}

fn no_such_job(id: JobId) -> Error {
    ErrorKind::NotFound.because(format!("there is no job {id}"))
}

impl Books {
    fn now(&self) -> Seconds {
        self.scheduler.now()
    }

    fn live(&mut self, id: JobId) -> &mut Live {
        self.jobs.get_mut(&id).expect("only the numbers of jobs in memory are kept")
    }

    fn unfinished(&self) -> impl DoubleEndedIterator<Item = &Live> {
        self.jobs.values().filter(|live| !live.job.state.has_ended())
    }
}
