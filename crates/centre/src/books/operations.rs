//! What an operator or a scenario does to the centre.

use maquette_api::{Change, ErrorKind, Nodes, Operation, Outage, Result, Severity, Window};

use super::accounts::check_account;
use super::hardware::Notice;
use super::instants::Due;
use super::{Books, Settings};
use crate::clock::check_speed;
use crate::request::{LONGEST, check_text, ensure};
use crate::scenario::Cue;

const WINDOW_SET: Notice = (Severity::Info, "MAINTENANCE_PLANNED", "control", "maintenance is planned", "");
const WINDOW_GONE: Notice = (Severity::Info, "MAINTENANCE_ENDED", "control", "maintenance is called off", "");
const RESIZED: Notice = (Severity::Info, "QUEUE_RESIZED", "control", "a queue has other nodes", "");
const STOPPED: Notice = (Severity::Info, "QUEUE_STOPPED", "control", "a queue starts no more jobs", "");
const STARTED: Notice = (Severity::Info, "QUEUE_STARTED", "control", "a queue starts jobs again", "");
const POWER: Notice = (Severity::Info, "POWER_CONTROL", "control", "automatic power control", "");
const SKIPPED: Notice = (Severity::Warning, "SCENARIO_SKIPPED", "control", "an event of the scenario was skipped", "");

impl Books {
    /// What can be told of an operation before its time.
    fn check(&self, operation: &Operation) -> Result<()> {
        let exist = |nodes: &Nodes| {
            let all = self.site.all_nodes();
            ensure!(nodes.ranges().iter().all(|range| range.end <= all.count()), "{nodes:.80} is not all among {all}");
            Ok(())
        };
        let some = |nodes: &Nodes| {
            ensure!(!nodes.is_empty(), "no node is named: give some, like node[0-3]");
            exist(nodes)
        };
        match operation {
            Operation::Drain { nodes, reason } | Operation::Fail { nodes, reason, .. } => {
                some(nodes).and(check_text(reason, "reason"))
            }
            Operation::Diagnose { nodes } | Operation::Repair { nodes } => some(nodes),
            Operation::Maintain { name, nodes, start, length } => {
                ensure!(!name.is_empty(), "a maintenance window needs a name");
                ensure!((1..=LONGEST).contains(length), "a maintenance window must last from a second to ten years");
                ensure!(
                    start.is_none_or(|start| (0..self.now() + LONGEST).contains(&start)),
                    "a window must start within ten years"
                );
                exist(nodes).and(check_text(name, "name"))
            }
            Operation::Resize { partition, nodes } => self.site.partition(partition).and(some(nodes)),
            Operation::StopQueue { partition } | Operation::StartQueue { partition } => {
                self.site.partition(partition).map(drop)
            }
            Operation::User { name, groups, quota } => check_account(name, groups, *quota),
            Operation::Group { name, quota } => check_account(name, &[], *quota),
            Operation::Speed { speed } => check_speed(*speed).map(drop),
            Operation::EndMaintenance { .. } | Operation::Power { .. } => Ok(()),
        }
    }

    pub(super) fn check_cues(&self) -> Result<()> {
        let check =
            |cue: &Cue| self.check(&cue.operation).map_err(|it| it.kind.because(format!("{}: {it}", cue.place)));
        self.site.cues.iter().try_for_each(check)
    }

    pub fn operate(&mut self, operation: Operation) -> Result<()> {
        self.check(&operation)?;
        let now = self.now();
        match operation {
            Operation::Drain { nodes, reason } => self.drain(&nodes, &reason),
            Operation::Fail { nodes, fault, permanent, reason } => {
                self.fail(&nodes, fault, Outage { reason, permanent, ..Outage::default() });
            }
            Operation::Diagnose { nodes } => self.diagnose(&nodes)?,
            Operation::Repair { nodes } => self.repair(&nodes),
            Operation::Maintain { name, nodes, start, length } => {
                let (nodes, start) =
                    (if nodes.is_empty() { self.site.all_nodes() } else { nodes }, start.unwrap_or(now));
                ensure!(start + length > now, "the window would be over by now: give a later start");
                self.rearrange(|settings| {
                    settings.windows.retain(|window| window.name != name && window.end > now);
                    settings.windows.push(Window {
                        name: name.clone(),
                        nodes: nodes.clone(),
                        start,
                        end: start + length,
                    });
                })?;
                self.log(WINDOW_SET, &name, &nodes, Vec::new());
            }
            Operation::EndMaintenance { name } => {
                let window = self.settings.windows.iter().find(|window| window.name == name).cloned();
                let window =
                    window.ok_or_else(|| ErrorKind::NotFound.because(format!("there is no window `{name:.60}`")))?;
                self.rearrange(|settings| settings.windows.retain(|window| window.name != name))?;
                self.log(WINDOW_GONE, &name, &window.nodes, Vec::new());
            }
            Operation::Resize { partition, nodes } => {
                self.rearrange(|settings| drop(settings.sizes.insert(partition.clone(), nodes.clone())))?;
                self.log(RESIZED, &partition, &nodes, Vec::new());
            }
            Operation::StopQueue { partition } => self.switch_queue(&partition, true),
            Operation::StartQueue { partition } => self.switch_queue(&partition, false),
            Operation::Power { control } => {
                self.rearrange(|settings| settings.power = control)?;
                self.log(POWER, if control.is_some() { "on" } else { "off" }, &Nodes::default(), Vec::new());
            }
            Operation::User { name, groups, quota } => self.accounts.define(false, &name, groups, quota),
            Operation::Group { name, quota } => self.accounts.define(true, &name, Vec::new(), quota),
            Operation::Speed { speed } => {
                self.clock.set_speed(speed);
                (self.setup.speed, self.unsaved.setup) = (speed, true);
            }
        }
        self.announce(Change::Centre);
        Ok(())
    }

    fn switch_queue(&mut self, name: &str, stops: bool) {
        let stopped = &mut self.settings.stopped;
        if if stops { stopped.insert(name.to_owned()) } else { stopped.remove(name) } {
            let waiting = self.unfinished().filter(|live| live.job.partition == name && live.job.start.is_none());
            Vec::from_iter(waiting.map(|live| live.job.id)).into_iter().for_each(|id| self.wait_afresh(id));
            self.unsaved.setup = true;
            self.log(if stops { STOPPED } else { STARTED }, name, &Nodes::default(), Vec::new());
        }
    }

    /// Changes the layout, unless no scheduler would take the new one.
    fn rearrange(&mut self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        let before = self.settings.clone();
        change(&mut self.settings);
        self.replan().inspect_err(|_| self.settings = before)?;
        self.unsaved.setup = true;
        Ok(())
    }

    /// Puts on the agenda what an earlier service had there.
    pub(super) fn schedule_events(&mut self) {
        let outages = self.settings.outages.iter().flat_map(|outage| [outage.1.until, outage.1.diagnosed_at]).flatten();
        Vec::from_iter(outages).into_iter().for_each(|time| self.remind(time, Due::Outage));
        [Due::Cue, Due::Failure, Due::Load].into_iter().for_each(|due| self.remind(self.now(), due));
    }

    pub(super) fn play_cues(&mut self) {
        let founded = self.progress.founded;
        while let Some(Cue { at, mut operation, .. }) = self.site.cues.get(self.progress.cues).cloned() {
            if founded + at > self.now() {
                return self.remind(founded + at, Due::Cue);
            }
            self.progress.cues += 1;
            if let Operation::Maintain { start: Some(start), .. } = &mut operation {
                *start += founded;
            }
            if let Err(error) = self.operate(operation) {
                self.log(SKIPPED, &error.message, &Nodes::default(), Vec::new());
            }
        }
    }
}
