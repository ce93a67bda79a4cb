//! The centre as a whole: its queues, its nodes and their use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{FaultKind, JobId, JobState, Nodes, PowerControl, Seconds};

/// The centre at a glance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Status {
    /// The machine's name, which is also the cluster's.
    pub machine: String,
    /// What `-m` takes for it.
    pub machine_argument: String,
    pub summary: String,
    pub policy: String,
    /// The user who started it.
    pub owner: String,
    pub now: Seconds,
    /// When this state folder was first served.
    pub founded: Seconds,
    /// The centre's seconds in one of the host's.
    pub speed: f64,
    pub nodes: u32,
    pub cores: u64,
    pub cores_per_node: u32,
    pub memory_per_node: Option<u64>,
    pub nodes_per_rack: Option<u32>,
    pub partitions: Vec<Partition>,
    pub qos: Vec<String>,
    /// The unfinished jobs in each state, and all that have ended in each.
    pub jobs: BTreeMap<JobState, u64>,
    /// The windows that are open, or that open within a week, and all that an operator has set.
    pub maintenance: Vec<Window>,
    pub power: Option<PowerControl>,
    /// What the machine draws now with its cooling, if it states its power.
    pub watts: Option<f64>,
    /// Why the state can't be written, while that is so.
    pub storage_fault: Option<String>,
    /// The bytes that are free where the state folder is.
    pub free_disk: u64,
    /// The number of the last event.
    pub last_event: u64,
}

/// A queue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Partition {
    pub name: String,
    pub nodes: Nodes,
    /// Exactly one is.
    pub default: bool,
    /// Whether its jobs get whole nodes.
    pub exclusive: bool,
    /// Whether an operator keeps its jobs from starting.
    #[serde(default)]
    pub stopped: bool,
    pub max_time: Option<Seconds>,
    pub max_nodes: Option<u32>,
}

/// A time in which some nodes start no job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Window {
    /// Empty for one that the centre's description has, which can't be removed.
    pub name: String,
    pub nodes: Nodes,
    pub start: Seconds,
    pub end: Seconds,
}

/// The machine room.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Room {
    pub now: Seconds,
    /// Every node is in one of these. Ascending.
    pub spans: Vec<Span>,
}

/// Neighbouring nodes that are alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// The first one's number.
    pub first: u32,
    /// How many.
    pub count: u32,
    /// What they do.
    pub state: NodeState,
    /// The jobs on each.
    pub jobs: Vec<JobId>,
    /// The cores of each.
    pub cores: u32,
    /// Those that jobs hold.
    pub busy_cores: u32,
    /// The memory of each.
    pub memory: Option<u64>,
    /// Why they are out of service.
    pub outage: Option<Outage>,
}

/// What a node does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    /// It waits for a job.
    #[default]
    Idle,
    /// Jobs have some of its cores.
    Mixed,
    /// Jobs have all of them.
    Allocated,
    /// It has idled for long enough to be powered down.
    Off,
    /// It finishes its jobs, and gets no more.
    Draining,
    /// It has finished them.
    Drained,
    /// It is in a maintenance window.
    Maintenance,
    /// It has failed.
    Down,
    /// Diagnostics run on it.
    Diagnosing,
}

/// Why a node is out of service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outage {
    /// In words.
    pub reason: String,
    /// From when.
    pub since: Seconds,
    /// When it comes back by itself.
    pub until: Option<Seconds>,
    /// What broke. Without it, the node was only drained.
    pub fault: Option<FaultKind>,
    /// Whether diagnostics fail until it is repaired.
    pub permanent: bool,
    /// When the diagnostics that run on it are over.
    pub diagnosed_at: Option<Seconds>,
}

/// Who has used what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs)]
pub struct Usage {
    pub users: Vec<Account>,
    pub groups: Vec<Account>,
}

/// A user or a group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    /// What jobs call it.
    pub name: String,
    /// A user's groups. The first pays unless a job names another. A user who has none may name any.
    pub groups: Vec<String>,
    /// The node-hours that it may use in all.
    pub quota: Option<f64>,
    /// The node-hours of its runs that are over.
    pub used: f64,
    /// The node-hours that its unfinished jobs have declared.
    pub reserved: f64,
    /// Its jobs that have ended.
    pub jobs: u64,
}
