//! What an operator does, and the RAS log that tells of it.

use serde::{Deserialize, Serialize};

use crate::{JobId, Nodes, Seconds};

/// A change to the centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "operation", rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs)]
pub enum Operation {
    /// Lets the nodes finish their jobs, and gives them no more.
    Drain {
        nodes: Nodes,
        #[serde(default)]
        reason: String,
    },
    /// Injects a fault. Diagnostics bring the nodes back, unless it is `permanent`.
    Fail {
        nodes: Nodes,
        #[serde(default)]
        fault: FaultKind,
        #[serde(default)]
        permanent: bool,
        #[serde(default)]
        reason: String,
    },
    /// Tests nodes that are out of service. Those that pass are back after a few seconds.
    Diagnose { nodes: Nodes },
    /// Replaces what broke, and puts failed or drained nodes back at once.
    Repair { nodes: Nodes },
    /// Sets a window, in place of any with its name. The defaults are now, and all nodes.
    Maintain {
        name: String,
        #[serde(default)]
        nodes: Nodes,
        #[serde(default)]
        start: Option<Seconds>,
        length: Seconds,
    },
    /// Removes a window.
    EndMaintenance { name: String },
    /// Gives a queue other nodes. Running jobs stay, and waiting ones that no longer fit it fail.
    Resize { partition: String, nodes: Nodes },
    /// Keeps a queue's jobs waiting. It still takes new ones, and those that run go on.
    StopQueue { partition: String },
    /// Lets a stopped queue's jobs start.
    StartQueue { partition: String },
    /// Switches automatic power control on or off.
    Power {
        #[serde(default)]
        control: Option<PowerControl>,
    },
    /// Adds a user, or replaces one's groups and quota of node-hours.
    User {
        name: String,
        #[serde(default)]
        groups: Vec<String>,
        #[serde(default)]
        quota: Option<f64>,
    },
    /// Adds a group, or replaces its quota.
    Group {
        name: String,
        #[serde(default)]
        quota: Option<f64>,
    },
    /// Makes the clock run so many times as fast as the host's.
    Speed { speed: f64 },
}

/// When nodes are powered down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PowerControl {
    /// How long a node idles first.
    pub idle: Seconds,
    /// How long it takes to come back.
    pub boot: Seconds,
}

/// What can break.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// The node stops answering.
    #[default]
    Node,
    /// A memory error that ECC can't correct.
    Memory,
    /// Its link to the network.
    Link,
    /// Its power supply.
    Power,
    /// A redundant fan. The node is drained, and its jobs go on.
    Fan,
    /// A memory error that ECC corrects. It is only logged.
    Correctable,
}

impl FaultKind {
    /// All of them.
    pub const ALL: [Self; 6] = [Self::Node, Self::Memory, Self::Link, Self::Power, Self::Fan, Self::Correctable];
}

/// How grave a RAS event is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs)]
pub enum Severity {
    #[default]
    Info,
    Warning,
    Error,
    Fatal,
}

/// An entry in the log of reliability, availability and serviceability.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RasEvent {
    /// From 1.
    pub id: u64,
    /// When.
    pub time: Seconds,
    /// How grave.
    pub severity: Severity,
    /// Its kind, such as `MEMORY_UNCORRECTABLE`.
    pub code: String,
    /// What reported it, such as `kernel` or `control`.
    pub component: String,
    /// Where.
    pub nodes: Nodes,
    /// The jobs that it struck.
    pub jobs: Vec<JobId>,
    /// What happened.
    pub message: String,
    /// What an operator should do, if anything.
    pub action: String,
}

/// Which RAS events.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RasQuery {
    /// Words that must all be in its code, component, nodes or message, in any case.
    pub text: String,
    /// The least severity.
    pub severity: Severity,
    /// One of its nodes.
    pub node: Option<u32>,
    /// One of its jobs.
    pub job: Option<JobId>,
    /// Its earliest time.
    pub since: Option<Seconds>,
    /// A number that its own is below, for the next page.
    pub before: Option<u64>,
    /// The most to give. The default is 200.
    pub limit: Option<usize>,
}
