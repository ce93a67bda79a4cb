//! The accounting logs of PBS Pro, OpenPBS and Torque: `date;type;id;key=value ...`, a line for each event of a job.

use std::collections::BTreeMap;

use miette::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::draft::{Draft, Drafts};
use crate::input::Input;
use crate::values::{LATEST, count, duration, mebibytes};
use crate::{Reason, Record};

/// The type, the id and the message.
fn split(line: &str) -> Option<[&str; 3]> {
    let mut parts = line.splitn(4, ';').map(str::trim);
    let (date, kind) = (parts.next()?, parts.next()?);
    let is_event = date.contains(':') && kind.len() == 1 && kind.starts_with(|kind: char| kind.is_ascii_alphabetic());
    is_event.then_some([kind, parts.next()?, parts.next().unwrap_or_default()])
}

pub fn is_record(line: &str) -> bool {
    split(line).is_some_and(|[.., message]| message.contains('=')) && line.find('|').is_none_or(|at| at > 24)
}

/// The keys of a message. A quoted value may hold spaces, and of a repeated key the last counts.
struct Message<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Message<'a> {
    fn new(text: &'a str) -> Self {
        let mut quoted = false;
        let words = text.split(|letter| {
            quoted ^= letter == '"';
            letter == ' ' && !quoted
        });
        let balanced = text.matches('"').count().is_multiple_of(2);
        let words = if balanced { Vec::from_iter(words) } else { text.split(' ').collect() };
        Self(words.into_iter().filter_map(|word| word.split_once('=')).collect())
    }

    fn text(&self, key: &str) -> &'a str {
        self.0.get(key).map_or("", |value| value.trim_matches('"'))
    }

    fn time(&self, key: &str) -> Option<i64> {
        self.text(key).parse().ok().filter(|time| (1..LATEST).contains(time))
    }

    fn span(&self, key: &str) -> Option<i64> {
        duration(self.text(key)).or_else(|| self.time(key))
    }

    /// The sum of a figure over Torque's `nodes=2:ppn=8:gpus=1+...`, or the number of nodes.
    fn over_nodes(&self, keys: &[&str]) -> Option<u32> {
        let specs = ["Resource_List.nodes", "Resource_List.nodect"].map(|key| self.text(key));
        let chunk = |chunk: &str| {
            let nodes = chunk.split(':').next().and_then(count).unwrap_or(1);
            let each = chunk.split(':').filter_map(|word| word.split_once('=')).find(|(key, _)| keys.contains(key));
            Some(nodes.saturating_mul(if keys.is_empty() { 1 } else { count(each?.1)? }))
        };
        specs.into_iter().find(|spec| !spec.is_empty())?.split('+').filter_map(chunk).reduce(u32::saturating_add)
    }
}

/// The cores of one part of `exec_host`: `node/3`, `node/0*13` or `node/0-3,8`.
fn cores_of(part: &str) -> u32 {
    let slots = part.split_once('/').map_or("", |(_, slots)| slots);
    let range = |range: &str| {
        let (first, last) = range.split_once('-')?;
        count(last)?.checked_sub(count(first)?)?.checked_add(1)
    };
    match slots.split_once('*') {
        Some((_, cores)) => count(cores).unwrap_or(0),
        None => slots.split(',').map(|slot| range(slot).unwrap_or(1)).fold(0, u32::saturating_add),
    }
}

/// What is known of the jobs that have not ended, across the files of a log.
#[derive(Default)]
pub struct Attempts {
    /// With its run, if it has one under way.
    open: BTreeMap<String, Option<Record>>,
    /// When each job that was requeued last was.
    requeued: FxHashMap<String, i64>,
    latest: i64,
}

impl Attempts {
    pub fn read(&mut self, input: Input, drafts: &mut Drafts) -> Result<()> {
        input.each_line(|number, line| {
            let line = String::from_utf8_lossy(line);
            match split(&line) {
                Some([kind, id, message]) => return self.event(number, kind, id, message, drafts),
                None => drafts.remarks.of_line(Reason::Unreadable, number),
            }
            Ok(())
        })
    }

    fn event(&mut self, line: u64, kind: &str, id: &str, message: &str, drafts: &mut Drafts) -> Result<()> {
        match kind {
            // The parent of an array, whose tasks have records of their own.
            "E" if id.contains("[]") => drafts.remarks.of_job(Reason::Step, id),
            _ if id.contains("[]") => {}
            "Q" => _ = self.open.entry(id.into()).or_default(),
            "S" => {
                let job = self.record(id, &Message::new(message), drafts);
                self.open.insert(id.into(), Some(job));
            }
            "E" | "R" => {
                let (message, is_requeued) = (Message::new(message), kind == "R");
                let job = self.record(id, &message, drafts);
                let end = message.time("end");
                self.open.remove(id);
                self.requeued.remove(id);
                if is_requeued {
                    drafts.remarks.of_job(Reason::Requeued, id);
                    self.requeued.extend(end.map(|end| (id.into(), end)));
                }
                match (job.start, end) {
                    (Some(start), Some(end)) => {
                        drafts.add(Draft { job: Record { run: end - start, ..job }, ..Draft::default() })?
                    }
                    (None, Some(_)) => drafts.remarks.of_job(Reason::NeverStarted, id),
                    // Torque says nothing of the run that it gave up.
                    _ if is_requeued => {}
                    _ => drafts.remarks.of_line(Reason::Unreadable, line),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn record(&mut self, id: &str, message: &Message, drafts: &mut Drafts) -> Record {
        let parts = || message.text("exec_host").split('+').filter(|part| !part.is_empty());
        let mut seen = FxHashSet::default();
        let names = parts().filter_map(|part| part.split('/').next());
        let hosts = Vec::from_iter(names.filter(|name| seen.insert(*name)));
        let asked = |name: &str| count(message.text(&format!("Resource_List.{name}")));
        let placed = parts().map(cores_of).fold(0, u32::saturating_add);
        let cores =
            [Some(placed).max(asked("ncpus")), asked("procs"), message.over_nodes(&["ppn"]), message.over_nodes(&[])];
        let cores = cores.into_iter().flatten().find(|&cores| cores > 0).unwrap_or(0);
        let submit = message.time("ctime").or(message.time("qtime")).unwrap_or(-1);
        self.latest = ["qtime", "start", "end"].iter().filter_map(|key| message.time(key)).fold(self.latest, i64::max);
        let memory = |name: &str| Some(mebibytes(message.text(&format!("Resource_List.{name}")), 0)?.0);
        let account = [message.text("account"), message.text("group")].into_iter().find(|name| !name.is_empty());
        Record {
            id: id.into(),
            submit,
            eligible: message.time("etime").max(self.requeued.get(id).copied()).unwrap_or(submit),
            start: message.time("start"),
            limit: message.span("Resource_List.walltime").unwrap_or(0),
            cores,
            allocated: cores,
            nodes: if hosts.is_empty() { message.over_nodes(&[]).unwrap_or(0) } else { hosts.len() as u32 },
            memory: memory("mem").or(memory("pmem").map(|each| each.saturating_mul(cores.into()))).unwrap_or(0),
            gpus: asked("ngpus").or(asked("gpu")).or(message.over_nodes(&["gpus", "gpu"])).unwrap_or(0),
            exclusive: message.text("Resource_List.place").contains("excl"),
            user: drafts.names.intern(message.text("user")),
            account: drafts.names.intern(account.unwrap_or_default()),
            partition: drafts.names.intern(message.text("queue")),
            hosts: drafts.hosts.intern(hosts.join(",")),
            ..Record::default()
        }
    }

    /// Adds the jobs that had not ended by the end of the log.
    pub fn finish(self, drafts: &mut Drafts) -> Result<()> {
        for (id, run) in self.open {
            match run {
                Some(job @ Record { start: Some(start), .. }) => {
                    drafts.add(Draft {
                        job: Record { run: self.latest - start, ..job },
                        still_running: true,
                        ..Draft::default()
                    })?;
                }
                _ => drafts.remarks.of_job(Reason::NeverStarted, &id),
            }
        }
        Ok(())
    }
}
