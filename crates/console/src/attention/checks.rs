//! The built-in checks. Each looks at the centre as it is now, so a finding goes away with its cause.

use std::collections::BTreeMap;
use std::ops::Range;

use maquette_api::{Finding, NodeState, Nodes, Outage, RasQuery, Result, Seconds, Severity};
use maquette_page::words::{count, span};
use maquette_units::Bytes;

use super::finding;
use crate::sight::Sight;
use crate::words::{hours, listed};

const HOUR: Seconds = 3600;
const LITTLE_DISK: u64 = 256 << 20;
const NEARLY_ALL: f64 = 0.9;
const MANY_WARNINGS: usize = 3;
/// How far back a check reads the log.
const RECENT: usize = 500;

type Check = fn(&Sight) -> Result<Vec<Finding>>;

pub const ALL: [(&str, Check); 9] = [
    ("storage", storage),
    ("failed-nodes", failed_nodes),
    ("drained-nodes", drained_nodes),
    ("repeated-warnings", repeated_warnings),
    ("stopped-queues", stopped_queues),
    ("stuck-jobs", stuck_jobs),
    ("kept-results", kept_results),
    ("quotas", quotas),
    ("maintenance", maintenance),
];

fn storage(Sight { status, .. }: &Sight) -> Result<Vec<Finding>> {
    let action = "Free some space where the state folder is.";
    Ok(match &status.storage_fault {
        Some(fault) => vec![finding(Severity::Fatal, fault, action)],
        None if status.free_disk < LITTLE_DISK => {
            vec![finding(Severity::Warning, format!("Only {} of the disk is free.", Bytes(status.free_disk)), action)]
        }
        None => Vec::new(),
    })
}

/// The nodes that left service together, the latest first.
fn outages<'a>(sight: &'a Sight, is_wanted: fn(&Outage) -> bool) -> impl Iterator<Item = (&'a Outage, bool, Nodes)> {
    let mut groups: BTreeMap<_, (&Outage, Vec<Range<u32>>)> = BTreeMap::new();
    for span in &sight.room.spans {
        let Some(outage) = span.outage.as_ref().filter(|outage| is_wanted(outage)) else { continue };
        let key = (outage.since, &outage.reason, span.state == NodeState::Diagnosing);
        groups.entry(key).or_insert((outage, Vec::new())).1.push(span.first..span.first + span.count);
    }
    groups.into_iter().rev().map(|(key, (outage, ranges))| (outage, key.2, Nodes::from_iter(ranges)))
}

fn because(reason: &str) -> String {
    if reason.is_empty() { ".".to_owned() } else { format!(": {}.", reason.trim_end_matches('.')) }
}

fn failed_nodes(sight: &Sight) -> Result<Vec<Finding>> {
    let each = |(outage, is_tested, nodes): (&Outage, bool, Nodes)| {
        let action = match outage.until {
            _ if is_tested => "Diagnostics are running.".to_owned(),
            Some(until) => format!("The repair is due in {}.", span((until - sight.status.now).max(0) as f64)),
            None if outage.permanent => "Only a repair brings it back.".to_owned(),
            None => "Run diagnostics, or repair the hardware.".to_owned(),
        };
        let message = format!("{} failed{}", listed(&nodes), because(&outage.reason));
        Finding { nodes, ..finding(Severity::Error, message, action) }
    };
    Ok(outages(sight, |outage| outage.fault.is_some()).map(each).collect())
}

fn drained_nodes(sight: &Sight) -> Result<Vec<Finding>> {
    let each = |(outage, _, nodes): (&Outage, bool, Nodes)| {
        let message = format!("{} can get no new job{}", listed(&nodes), because(&outage.reason));
        Finding { nodes, ..finding(Severity::Warning, message, "A repair ends the drain.") }
    };
    Ok(outages(sight, |outage| outage.fault.is_none()).map(each).collect())
}

/// Counts since the node's last service, and leaves out nodes that another check lists.
fn repeated_warnings(sight: &Sight) -> Result<Vec<Finding>> {
    let recent = RasQuery { since: Some(sight.status.now - HOUR), limit: Some(RECENT), ..RasQuery::default() };
    let (mut counts, mut serviced) = (BTreeMap::new(), Vec::<Nodes>::new());
    for event in sight.centre.ras(&recent)? {
        let Some(first) = event.nodes.iter().next() else { continue };
        if ["NODE_REPAIRED", "DIAGNOSTICS_PASSED"].contains(&event.code.as_str()) {
            serviced.push(event.nodes);
        } else if event.code == "MEMORY_CORRECTED" {
            let is_open = !serviced.iter().any(|nodes| nodes.contains(first))
                && sight.span_of(first).is_some_and(|span| span.outage.is_none());
            counts.entry((first, event.nodes.count())).or_insert((0, event.nodes)).0 += usize::from(is_open);
        }
    }
    let each = |(times, nodes): (usize, Nodes)| {
        let message = format!("{} had {times} corrected errors within an hour.", listed(&nodes));
        Finding { nodes, ..finding(Severity::Warning, message, "Drain and repair it before it fails under a job.") }
    };
    Ok(counts.into_values().filter(|&(times, _)| times >= MANY_WARNINGS).map(each).collect())
}

fn stopped_queues(Sight { status, .. }: &Sight) -> Result<Vec<Finding>> {
    Ok(Vec::from_iter(status.partitions.iter().filter(|queue| queue.stopped).map(|queue| {
        finding(Severity::Warning, format!("Queue {} is stopped.", queue.name), "Its jobs wait until it is started.")
    })))
}

fn stuck_jobs(sight: &Sight) -> Result<Vec<Finding>> {
    let stuck = sight.jobs.iter().filter(|job| job.reason == "DependencyNeverSatisfied");
    Ok(Vec::from_iter(stuck.map(|job| {
        let message = format!("Job {} depends on something that can no longer happen.", job.label());
        Finding { job: Some(job.id), ..finding(Severity::Warning, message, "Cancel it.") }
    })))
}

fn kept_results(sight: &Sight) -> Result<Vec<Finding>> {
    Ok(Vec::from_iter(sight.kept.folders(sight)?.into_iter().map(|(job, folder)| {
        let message = format!("The results of job {job} were not staged out.");
        let action = format!("Take them from {}, and remove that folder.", folder.display());
        Finding { job: Some(job), ..finding(Severity::Warning, message, action) }
    })))
}

fn quotas(Sight { usage, .. }: &Sight) -> Result<Vec<Finding>> {
    let groups = usage.groups.iter().map(|group| ("Group", group));
    let accounts = groups.chain(usage.users.iter().map(|user| ("User", user)));
    Ok(Vec::from_iter(accounts.filter_map(|(kind, account)| {
        let (quota, taken) = (account.quota?, account.used + account.reserved);
        let message =
            format!("{kind} {} has used or reserved {} of {} node-hours.", account.name, hours(taken), hours(quota));
        (taken >= NEARLY_ALL * quota).then(|| finding(Severity::Warning, message, "Jobs past the quota are refused."))
    })))
}

fn maintenance(Sight { status, .. }: &Sight) -> Result<Vec<Finding>> {
    let near = status.maintenance.iter().filter(|window| window.start < status.now + HOUR && window.end > status.now);
    Ok(Vec::from_iter(near.map(|window| {
        let (verb, time) = if window.start > status.now { ("begins", window.start) } else { ("ends", window.end) };
        let (nodes, left) = (count(window.nodes.count().into(), "node"), span((time - status.now) as f64));
        finding(
            Severity::Info,
            format!("Maintenance of {nodes} {verb} in {left}."),
            "Jobs that would run into it wait.",
        )
    })))
}
