//! What `sinfo` can print of some nodes.

use std::ops::Range;

use maquette_api::{NodeState, Nodes, Partition, Seconds, Span, Status};

use super::row::{host_ids, or_null};
use crate::calendar::{short_span, stamp_or};
use crate::template::Field;
use crate::values::MIB;

/// The letters of the fields that sum over a line's nodes. Nodes that differ in any other are on different lines.
pub const SUMS: &str = "DNACF";

/// The nodes of one line.
pub struct Group<'a> {
    pub centre: &'a Status,
    pub partition: &'a Partition,
    pub runs: Vec<(&'a Span, Range<u32>)>,
}

/// Slurm's short and long words, and that of `scontrol`.
pub fn state_names(state: NodeState) -> [&'static str; 3] {
    match state {
        NodeState::Idle => ["idle", "idle", "IDLE"],
        NodeState::Mixed => ["mix", "mixed", "MIXED"],
        NodeState::Allocated => ["alloc", "allocated", "ALLOCATED"],
        NodeState::Off => ["idle~", "idle~", "IDLE+POWERED_DOWN"],
        NodeState::Draining => ["drng", "draining", "ALLOCATED+DRAIN"],
        NodeState::Drained => ["drain", "drained", "IDLE+DRAIN"],
        NodeState::Maintenance => ["maint", "maint", "IDLE+MAINTENANCE+RESERVED"],
        NodeState::Down => ["down", "down", "DOWN"],
        NodeState::Diagnosing => ["down$", "down$", "DOWN+MAINTENANCE"],
    }
}

/// In MiB. Slurm says 1 of a node whose memory it was not told.
pub fn memory(span: &Span) -> u64 {
    span.memory.map_or(1, |bytes| bytes / MIB)
}

/// The time limit of a job that states none.
pub fn default_time(partition: &Partition) -> Seconds {
    partition.max_time.unwrap_or(Seconds::MAX).min(86_400)
}

impl<'a> Group<'a> {
    pub fn span(&self) -> &'a Span {
        self.runs[0].0
    }

    pub fn each_node(&self) -> Vec<Self> {
        let alone = |span, node| Self { runs: vec![(span, node..node + 1)], ..*self };
        self.runs.iter().flat_map(|(span, range)| range.clone().map(move |node| alone(*span, node))).collect()
    }

    fn nodes(&self) -> Nodes {
        self.runs.iter().map(|(_, range)| range.clone()).collect()
    }

    /// `allocated/idle/other/total` of what each node has: so much in all, of which so much is busy.
    fn counts(&self, each: fn(&Span) -> (u32, u32)) -> [u64; 4] {
        let mut counts = [0; 4];
        for (span, range) in &self.runs {
            let (nodes, (all, busy)) = (range.len() as u64, each(span));
            let is_in_service = span.state <= NodeState::Off;
            counts[0] += nodes * u64::from(busy);
            counts[if is_in_service { 1 } else { 2 }] += nodes * u64::from(all.saturating_sub(busy));
            counts[3] += nodes * u64::from(all);
        }
        counts
    }

    fn node_counts(&self) -> [u64; 4] {
        self.counts(|span| (1, (span.busy_cores > 0).into()))
    }

    fn operator(&self, suffix: &str) -> String {
        self.span().outage.as_ref().map_or("Unknown".into(), |_| format!("{}{suffix}", self.centre.owner))
    }
}

fn slashed(counts: &[u64]) -> String {
    Vec::from_iter(counts.iter().map(u64::to_string)).join("/")
}

pub fn fields<'a>() -> Vec<Field<Group<'a>>> {
    vec![
        Field('P', "Partition", "PARTITION", |it| {
            it.partition.name.clone() + if it.partition.default { "*" } else { "" }
        }),
        Field('R', "PartitionName", "PARTITION", |it| it.partition.name.clone()),
        Field('a', "Available", "AVAIL", |it| if it.partition.stopped { "down" } else { "up" }.into()),
        Field('l', "Time", "TIMELIMIT", |it| it.partition.max_time.map_or("infinite".into(), short_span)),
        Field('L', "DefaultTime", "DEFAULTTIME", |it| short_span(default_time(it.partition))),
        Field('s', "Size", "JOB_SIZE", |it| {
            format!("1-{}", it.partition.max_nodes.map_or("infinite".into(), |it| it.to_string()))
        }),
        Field('h', "OverSubscribe", "OVERSUBSCRIBE", |it| {
            if it.partition.exclusive { "EXCLUSIVE" } else { "NO" }.into()
        }),
        Field('D', "Nodes", "NODES", |it| it.node_counts()[3].to_string()),
        Field('A', "NodeAI", "NODES(A/I)", |it| slashed(&it.node_counts()[..2])),
        Field('F', "NodeAIOT", "NODES(A/I/O/T)", |it| slashed(&it.node_counts())),
        Field('C', "CPUsState", "CPUS(A/I/O/T)", |it| slashed(&it.counts(|span| (span.cores, span.busy_cores)))),
        Field('N', "NodeList", "NODELIST", |it| it.nodes().to_string()),
        Field('n', "NodeHost", "HOSTNAMES", |it| it.nodes().to_string()),
        Field('o', "NodeAddr", "NODE_ADDR", |it| it.nodes().to_string()),
        Field('t', "StateCompact", "STATE", |it| state_names(it.span().state)[0].into()),
        Field('T', "StateLong", "STATE", |it| state_names(it.span().state)[1].into()),
        Field(' ', "StateComplete", "STATECOMPLETE", |it| state_names(it.span().state)[2].to_lowercase()),
        Field('c', "CPUs", "CPUS", |it| it.span().cores.to_string()),
        Field('X', "Sockets", "SOCKETS", |_| "1".into()),
        Field('Y', "Cores", "CORES", |it| it.span().cores.to_string()),
        Field('Z', "Threads", "THREADS", |_| "1".into()),
        Field('z', "SocketCoreThread", "S:C:T", |it| format!("1:{}:1", it.span().cores)),
        Field('m', "Memory", "MEMORY", |it| memory(it.span()).to_string()),
        Field('E', "Reason", "REASON", |it| it.span().outage.as_ref().map_or("none".into(), |it| it.reason.clone())),
        Field('H', "TimeStamp", "TIMESTAMP", |it| stamp_or(it.span().outage.as_ref().map(|it| it.since), "Unknown")),
        Field('u', "User", "USER", |it| it.operator("")),
        Field('U', "UserLong", "USER", |it| it.operator(&format!("({})", host_ids()[0]))),
        Field('V', "Cluster", "CLUSTER", |it| it.centre.machine.clone()),
        Field('v', "Version", "VERSION", |_| crate::SLURM_VERSION.into()),
        // These are the same in every centre.
        Field('r', "Root", "ROOT", |_| "no".into()),
        Field('g', "Groups", "GROUPS", |_| "all".into()),
        Field('B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", |_| "UNLIMITED".into()),
        Field('d', "Disk", "TMP_DISK", |_| "0".into()),
        Field('w', "Weight", "WEIGHT", |_| "1".into()),
        Field('f', "Features", "AVAIL_FEATURES", |_| or_null("")),
        Field('b', "features_act", "ACTIVE_FEATURES", |_| or_null("")),
        Field('G', "Gres", "GRES", |_| or_null("")),
        Field('e', "FreeMem", "FREE_MEM", |_| "N/A".into()),
        Field('O', "CPUsLoad", "CPU_LOAD", |_| "N/A".into()),
    ]
}
