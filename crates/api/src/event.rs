//! The stream of changes.

use serde::{Deserialize, Serialize};

use crate::{JobId, JobState, Nodes, RasEvent, Seconds};

/// A change that is safely on disk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// From 1, with no gaps, also across restarts.
    pub id: u64,
    /// When.
    pub time: Seconds,
    /// What.
    #[serde(flatten)]
    pub change: Change,
}

/// What has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs)]
pub enum Change {
    /// A job is new, has another state, was held or released, or has begun or ended a step.
    Job { job: JobId, state: JobState },
    /// Nodes have left service or come back, or were powered down.
    Nodes { nodes: Nodes },
    /// The RAS log has a new entry.
    Ras { event: RasEvent },
    /// Queues, windows, quotas or the clock.
    Centre,
}

/// The events after some number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Events {
    /// Up to 1,000, ascending.
    pub events: Vec<Event>,
    /// Whether some are no longer kept, or the number is from another centre. The client should then read all afresh.
    pub missed: bool,
    /// The number to go on from.
    pub last: u64,
}
