//! The centre in Prometheus's text format.

use std::fmt::Write;

use maquette_api::{Account, Finding, Severity};

use crate::sight::Sight;
use crate::words::{JOB_STATES, NODE_STATES, tag};

pub const MEDIA: &str = "text/plain; version=0.0.4; charset=utf-8";

struct Exposition(String);

impl Exposition {
    /// A name that ends in `_total` is a counter's.
    fn family(&mut self, name: &str, help: &str, label: &str, samples: impl IntoIterator<Item = (String, f64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP maquette_{name} {help}\n# TYPE maquette_{name} {kind}");
        for (key, value) in samples {
            let key = key.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            let labels = if label.is_empty() { String::new() } else { format!("{{{label}=\"{key}\"}}") };
            let _ = writeln!(self.0, "maquette_{name}{labels} {value}");
        }
    }

    fn single(&mut self, name: &str, help: &str, value: impl Into<Option<f64>>) {
        self.family(name, help, "", value.into().map(|value| (String::new(), value)));
    }

    fn accounts(&mut self, kind: &str, accounts: &[Account]) {
        let seconds = |hours: fn(&Account) -> Option<f64>| {
            accounts.iter().filter_map(move |account| Some((account.name.clone(), 3600.0 * hours(account)?)))
        };
        let used = seconds(|account| Some(account.used));
        self.family(&format!("{kind}_node_seconds_total"), "What the runs that are over used.", kind, used);
        self.family(&format!("{kind}_quota_node_seconds"), "The quota.", kind, seconds(|account| account.quota));
    }
}

pub fn text(sight: &Sight, findings: &[Finding]) -> String {
    let (Sight { status, usage, .. }, mut out) = (sight, Exposition(String::new()));
    let jobs = |has_ended: bool| {
        let states = JOB_STATES.into_iter().filter(move |(state, _)| state.has_ended() == has_ended);
        states.map(|(state, _)| (tag(state), status.jobs.get(&state).map_or(0.0, |&jobs| jobs as f64)))
    };
    let nodes = NODE_STATES.map(|(state, _)| (tag(state), sight.nodes_that_are(state) as f64));
    let attention = [Severity::Info, Severity::Warning, Severity::Error, Severity::Fatal]
        .map(|severity| (tag(severity), findings.iter().filter(|found| found.severity == severity).count() as f64));

    out.family("jobs", "Unfinished jobs.", "state", jobs(false));
    out.family("jobs_ended_total", "Jobs that are over.", "state", jobs(true));
    out.family("nodes", "Nodes.", "state", nodes);
    out.family("attention", "What needs attention.", "severity", attention);
    out.single("cores", "Cores in all.", status.cores as f64);
    out.single("busy_cores", "Cores that jobs hold.", sight.busy_cores() as f64);
    out.single("power_watts", "What the machine draws, with its cooling.", status.watts);
    out.single("clock_seconds", "The centre's clock, in Unix time.", status.now as f64);
    out.single("clock_speed", "The centre's seconds in one of the host's.", status.speed);
    out.single("free_disk_bytes", "Free space where the state folder is.", status.free_disk as f64);
    out.single("events_total", "The number of the last event.", status.last_event as f64);
    out.accounts("user", &usage.users);
    out.accounts("group", &usage.groups);
    out.0
}
