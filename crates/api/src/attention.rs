//! What needs an operator's attention.

use serde::{Deserialize, Serialize};

use crate::{JobId, Nodes, Severity};

/// Something that a check has found. It is listed for as long as it is so.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The check's name, or that of a user's script.
    pub check: String,
    /// How grave.
    pub severity: Severity,
    /// What is the matter.
    pub message: String,
    /// What to do, if the check knows.
    pub action: String,
    /// The nodes that it is about.
    pub nodes: Nodes,
    /// The job that it is about.
    pub job: Option<JobId>,
}
