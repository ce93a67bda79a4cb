//! The centre's values, for people.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use maquette_api::{JobState, NodeState, Nodes, Seconds};
use maquette_page::words::{count, grouped, rounded, span};
use serde::Serialize;

pub const NODE_STATES: [(NodeState, &str); 9] = [
    (NodeState::Allocated, "busy"),
    (NodeState::Mixed, "partly busy"),
    (NodeState::Idle, "idle"),
    (NodeState::Off, "powered off"),
    (NodeState::Draining, "draining"),
    (NodeState::Drained, "drained"),
    (NodeState::Maintenance, "in maintenance"),
    (NodeState::Diagnosing, "under diagnosis"),
    (NodeState::Down, "failed"),
];

pub const JOB_STATES: [(JobState, &str); 12] = [
    (JobState::Pending, "waiting"),
    (JobState::StagingIn, "staging in"),
    (JobState::Running, "running"),
    (JobState::Completing, "stopping"),
    (JobState::StagingOut, "staging out"),
    (JobState::Completed, "completed"),
    (JobState::Failed, "failed"),
    (JobState::Cancelled, "cancelled"),
    (JobState::Timeout, "timed out"),
    (JobState::NodeFail, "lost a node"),
    (JobState::Preempted, "preempted"),
    (JobState::Requeued, "requeued"),
];

pub fn word<T: PartialEq>(table: &[(T, &'static str)], value: T) -> &'static str {
    table.iter().find(|entry| entry.0 == value).map_or("", |entry| entry.1)
}

/// What the API calls a variant.
pub fn tag(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

/// A host list, or its start if it is long.
pub fn listed(nodes: &Nodes) -> String {
    const MOST_RANGES: usize = 4;
    let (shown, rest) = nodes.ranges().split_at(nodes.ranges().len().min(MOST_RANGES));
    match rest.iter().map(|range| range.len() as u64).sum() {
        0 => nodes.to_string(),
        others => format!("{} and {}", Nodes::from_iter(shown.iter().cloned()), count(others, "other")),
    }
}

pub fn hours(node_hours: f64) -> String {
    match node_hours {
        ..0.0005 => "0".to_owned(),
        100.0.. => grouped(node_hours.round() as u64),
        _ => rounded(node_hours),
    }
}

pub fn length(seconds: Seconds) -> String {
    span(seconds.max(0) as f64)
}

/// In the host's time zone, as the commands show it.
pub fn local(time: Seconds) -> Zoned {
    Timestamp::from_second(time).unwrap_or(Timestamp::MAX).to_zoned(TimeZone::system())
}

/// With its date unless that is today's.
pub fn moment(time: Seconds, now: Seconds) -> String {
    let (then, today) = (local(time), local(now).date());
    then.strftime(if then.date() == today { "%H:%M:%S" } else { "%Y-%m-%d %H:%M" }).to_string()
}

/// "in 5.00 min", or "40 s ago".
pub fn relative(time: Seconds, now: Seconds) -> String {
    match time - now {
        0 => "now".to_owned(),
        ahead @ 1.. => format!("in {}", length(ahead)),
        ago => format!("{} ago", length(-ago)),
    }
}
