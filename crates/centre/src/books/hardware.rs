//! Nodes that leave service and come back, and the RAS events that tell of it.

use maquette_api::{Change, ErrorKind, FaultKind, JobId, Nodes, Outage, RasEvent, Result, Seconds, Severity};
use maquette_batch::{FOREVER, nodes};
use maquette_units::{GOLDEN_GAMMA, scramble};

use super::instants::Due;
use super::{Books, Verdict};

/// How long diagnostics take.
const DIAGNOSTICS: Seconds = 3;

/// A kind of RAS event: its severity, its code, who reports it, its message and what an operator should do.
pub type Notice = (Severity, &'static str, &'static str, &'static str, &'static str);

const DRAINED: Notice = (Severity::Info, "NODE_DRAINED", "control", "drained", "");
const REPAIRED: Notice = (Severity::Info, "NODE_REPAIRED", "control", "repaired, and back in service", "");
const TESTING: Notice = (Severity::Info, "DIAGNOSTICS_STARTED", "diagnostics", "diagnostics have begun", "");
const PASSED: Notice = (Severity::Info, "DIAGNOSTICS_PASSED", "diagnostics", "passed, and back in service", "");
const FLUNKED: Notice =
    (Severity::Error, "DIAGNOSTICS_FAILED", "diagnostics", "the fault is still there", "Repair the node.");

fn notice(fault: FaultKind) -> Notice {
    let (fatal, test) = (Severity::Fatal, "Run diagnostics, and repair the node if they fail.");
    match fault {
        FaultKind::Node => (fatal, "NODE_UNRESPONSIVE", "control", "the node does not answer", test),
        FaultKind::Memory => (fatal, "MEMORY_UNCORRECTABLE", "kernel", "a memory error that ECC can't correct", test),
        FaultKind::Link => (fatal, "LINK_DOWN", "kernel", "the link to the network is down", test),
        FaultKind::Power => (fatal, "POWER_SUPPLY_FAILED", "card", "the power supply has failed", test),
        FaultKind::Fan => (Severity::Error, "FAN_FAILED", "card", "a fan has failed, so the node is drained", test),
        FaultKind::Correctable => {
            (Severity::Warning, "MEMORY_CORRECTED", "kernel", "a memory error that ECC corrected", "")
        }
    }
}

/// Whether it ends the node's jobs.
pub fn is_fatal(fault: FaultKind) -> bool {
    notice(fault).0 == Severity::Fatal
}

fn common(a: &Nodes, b: &Nodes) -> Nodes {
    Nodes::from_iter(nodes::common(a.ranges(), b.ranges()))
}

fn without(a: &Nodes, b: &Nodes) -> Nodes {
    Nodes::from_iter(nodes::without(a.ranges(), b.ranges()))
}

impl Books {
    pub(super) fn log(&mut self, notice: Notice, detail: &str, nodes: &Nodes, jobs: Vec<JobId>) {
        let (severity, code, component, message, action) = notice;
        self.progress.last_ras += 1;
        let event = RasEvent {
            id: self.progress.last_ras,
            time: self.now(),
            severity,
            code: code.into(),
            component: component.into(),
            nodes: nodes.clone(),
            jobs,
            message: if detail.is_empty() { message.into() } else { format!("{message}: {detail}") },
            action: action.into(),
        };
        self.announce(Change::Ras { event });
    }

    /// Takes the outages of these nodes out of the list.
    fn take_outages(&mut self, nodes: &Nodes) -> Vec<(Nodes, Outage)> {
        let mut taken = Vec::new();
        self.settings.outages.retain_mut(|(theirs, outage)| {
            taken
                .extend(Some(common(theirs, nodes)).filter(|both| !both.is_empty()).map(|both| (both, outage.clone())));
            *theirs = without(theirs, nodes);
            !theirs.is_empty()
        });
        (self.unsaved.setup, self.forecast) = (true, None);
        self.announce(Change::Nodes { nodes: nodes.clone() });
        taken
    }

    /// A graver outage that a node already has stays.
    fn take_out(&mut self, nodes: &Nodes, outage: Outage) {
        let gravity = |outage: &Outage| (outage.fault.map(is_fatal), outage.permanent);
        let (mut new, mut sound) = (nodes.clone(), nodes.clone());
        for (theirs, old) in self.take_outages(nodes) {
            sound = without(&sound, &theirs);
            if gravity(&old) > gravity(&outage) {
                new = without(&new, &theirs);
                self.settings.outages.push((theirs, old));
            }
        }
        outage.until.into_iter().for_each(|until| self.remind(until, Due::Outage));
        self.settings.outages.extend((!new.is_empty()).then_some((new, outage)));
        self.scheduler.drain_all(sound.ranges(), FOREVER);
    }

    pub(super) fn drain(&mut self, nodes: &Nodes, reason: &str) {
        self.log(DRAINED, reason, nodes, Vec::new());
        let reason = if reason.is_empty() { "drained" } else { reason }.into();
        self.take_out(nodes, Outage { reason, since: self.now(), ..Outage::default() });
    }

    pub(super) fn fail(&mut self, nodes: &Nodes, fault: FaultKind, outage: Outage) {
        let is_struck = |&turn: &u32| {
            is_fatal(fault)
                && self
                    .scheduler
                    .place(turn)
                    .into_iter()
                    .any(|it| nodes::within(nodes.ranges(), it.nodes).next().is_some())
        };
        let mut struck = Vec::from_iter(
            self.scheduler.holders().filter(is_struck).filter_map(|turn| self.turns.get(&turn).copied()),
        );
        struck.sort_unstable();
        self.log(notice(fault), &outage.reason, nodes, struck.clone());
        for id in struck {
            let job = &mut self.live(id).job;
            if job.start.is_some() {
                job.note = format!("{} failed under it", common(nodes, &job.nodes));
                self.interrupt(id, Verdict::NodeFail);
            } else {
                self.wait_afresh(id);
            }
        }
        if fault != FaultKind::Correctable {
            let reason = if outage.reason.is_empty() { notice(fault).3.into() } else { outage.reason };
            self.take_out(nodes, Outage { reason, since: self.now(), fault: Some(fault), ..outage });
        }
    }

    pub(super) fn diagnose(&mut self, nodes: &Nodes) -> Result<()> {
        if self.settings.outages.iter().all(|outage| common(&outage.0, nodes).is_empty()) {
            return Err(ErrorKind::Conflict.because(format!("{nodes} is in service: drain it before its diagnostics")));
        }
        let over = self.now() + DIAGNOSTICS;
        for (theirs, outage) in self.take_outages(nodes) {
            self.log(TESTING, "", &theirs, Vec::new());
            self.settings.outages.push((theirs, Outage { diagnosed_at: outage.diagnosed_at.or(Some(over)), ..outage }));
        }
        self.remind(over, Due::Outage);
        Ok(())
    }

    pub(super) fn repair(&mut self, nodes: &Nodes) {
        self.put_back(nodes, REPAIRED);
    }

    fn put_back(&mut self, nodes: &Nodes, notice: Notice) {
        let back = Nodes::from_iter(self.take_outages(nodes).iter().flat_map(|outage| outage.0.ranges().to_vec()));
        if !back.is_empty() {
            self.log(notice, "", &back, Vec::new());
            self.scheduler.repair_all(back.ranges());
        }
    }

    /// Ends the diagnostics and the repairs that are over.
    pub(super) fn review_outages(&mut self) {
        let now = self.now();
        let is_due = |time: Option<Seconds>| time.is_some_and(|time| time <= now);
        let due = self.settings.outages.iter().filter(|it| is_due(it.1.until) || is_due(it.1.diagnosed_at));
        for (nodes, outage) in Vec::from_iter(due.cloned()) {
            if is_due(outage.until) {
                self.repair(&nodes);
            } else if outage.permanent {
                self.take_outages(&nodes);
                self.log(FLUNKED, &outage.reason, &nodes, Vec::new());
                self.settings.outages.push((nodes, Outage { diagnosed_at: None, ..outage }));
            } else {
                self.put_back(&nodes, PASSED);
            }
        }
    }

    /// The random failures are a function of the seed alone, so that every centre of a scenario has the same.
    pub(super) fn fail_at_random(&mut self) {
        let Some(failures) = self.site.failures else { return };
        let (total, founded, now) = (self.site.centre.nodes(), self.progress.founded, self.now());
        let draw = |count: u64, part: u64| {
            let bits = scramble(scramble(failures.seed).wrapping_add((3 * count + part).wrapping_mul(GOLDEN_GAMMA)));
            ((bits >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
        };
        while founded + self.progress.next_failure.ceil() as Seconds <= now {
            let (count, at) = (self.progress.failures, founded + self.progress.next_failure.ceil() as Seconds);
            if count > 0 && at + failures.repair >= now {
                let node = Nodes::from_iter([(draw(count, 0) * f64::from(total)) as u32]);
                let fault = FaultKind::ALL[(draw(count, 1) * 4.0) as usize];
                self.fail(&node, fault, Outage { until: Some(at + failures.repair), ..Outage::default() });
            }
            self.progress.failures += 1;
            self.progress.next_failure -= failures.node_mtbf as f64 / f64::from(total) * draw(count, 2).ln();
        }
        self.remind(founded + self.progress.next_failure.ceil() as Seconds, Due::Failure);
    }
}
