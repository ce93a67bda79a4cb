//! One replay, and what it found.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use maquette_batch::{Centre, Ending, JobId, Jobs, Policy, Refusal, Run, Schedule, Seconds, Totals};
use maquette_joblog::Log;
use maquette_report::words::{count, grouped};
use miette::{Result, miette};
use rayon::prelude::*;

use crate::figures::{Figures, Grouping};
use crate::history::History;
use crate::jobs::Arrivals;

const STRETCHES: usize = 300;

/// One thing to try.
#[derive(Clone)]
pub struct Point {
    pub policy: Policy,
    pub centre: Centre,
    /// Nodes that were added, and to which partition if there are any.
    pub added: Option<(Option<String>, u32)>,
    pub load: f64,
}

impl Point {
    pub fn label(&self) -> String {
        let added = self.added.as_ref().map(|(name, nodes)| {
            let place = name.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            format!(" ({} more{place})", count((*nodes).into(), "node"))
        });
        let load = (self.load != 1.0).then(|| format!(" at load {}", self.load));
        format!(
            "{} on {} cores{}{}",
            self.policy,
            grouped(self.centre.cores()),
            added.unwrap_or_default(),
            load.unwrap_or_default()
        )
    }
}

/// A job that ran.
#[derive(Clone, Copy)]
pub struct Stay {
    pub job: JobId,
    /// Those that it held.
    pub cores: u32,
    pub submit: Seconds,
    /// Of its last run.
    pub start: Seconds,
    pub end: Seconds,
    /// All the time from when it was eligible in which it did not run.
    pub wait: Seconds,
    /// The same in the log.
    pub recorded_wait: Option<Seconds>,
    /// Over all its runs.
    pub run: Seconds,
    pub runs: u32,
    pub ending: Ending,
}

/// What a caller wants besides the totals.
#[derive(Clone, Copy, Default)]
pub struct Detail<'a> {
    pub groupings: &'a [Grouping],
    pub history: bool,
    pub stays: bool,
}

pub struct Replay {
    pub point: Point,
    pub figures: Figures,
    pub groups: Vec<(Grouping, Vec<(String, Figures)>)>,
    /// From the first submission to the last end.
    pub span: [Seconds; 2],
    /// All core-seconds of that span.
    pub capacity: f64,
    /// Those of them that were powered off.
    pub off: f64,
    pub utilisation: f64,
    pub joules: Option<f64>,
    pub totals: Totals,
    /// How many jobs for each reason, and the first.
    pub refused: BTreeMap<Refusal, (u64, JobId)>,
    /// The share of the cores in use, and the jobs that wait.
    pub history: Option<[History; 2]>,
    pub stays: Vec<Stay>,
}

impl Replay {
    /// `watch` is told how many jobs are done.
    pub fn of(log: &Log, point: Point, watts: Option<[f64; 2]>, detail: Detail, watch: &dyn Fn(usize)) -> Result<Self> {
        let jobs = Arrivals::new(log, &point.centre, point.load);
        let mut watch = |done| {
            watch(done);
            ControlFlow::Continue(())
        };
        let schedule = maquette_batch::replay(&point.centre, &jobs, &log.names, &point.policy, &mut watch);
        let schedule = schedule.map_err(|error| miette!("{}: {error}", point.label()))?;
        let stays = stays(&jobs, &schedule);

        let first = stays.first().map_or(0, |stay| stay.submit);
        let span = [first, stays.iter().map(|stay| stay.end).fold(first, Seconds::max)];
        let by_group = |&grouping: &Grouping| (grouping, grouping.figures(&stays, log));
        let (figures, groups) =
            rayon::join(|| Figures::of(stays.iter()), || detail.groupings.par_iter().map(by_group).collect());
        let cores = point.centre.cores() as f64;
        let (busy, capacity) = (figures.core_hours * 3600.0, cores * (span[1] - span[0]) as f64);
        let off = schedule.totals.powered_off * cores / f64::from(point.centre.nodes());
        let mut refused = BTreeMap::new();
        schedule.refused.iter().for_each(|&(job, why)| refused.entry(why).or_insert((0, job)).0 += 1);
        let history = || {
            let used = schedule.runs.iter().map(|run| (run.start, run.end, f64::from(run.cores) / cores));
            let waits = stays.iter().map(|stay| (stay.start - stay.wait, stay.start, 1.0));
            [History::of(span, STRETCHES, used), History::of(span, STRETCHES, waits)]
        };
        Ok(Self {
            groups,
            history: detail.history.then(history),
            utilisation: busy / capacity.max(1.0),
            joules: watts.map(|[idle, active]| active * busy + idle * (capacity - busy - off).max(0.0)),
            totals: schedule.totals,
            stays: if detail.stays { stays } else { Vec::new() },
            figures,
            span,
            capacity,
            off,
            refused,
            point,
        })
    }

    /// The jobs that never ran to their end.
    pub fn lost(&self) -> u64 {
        self.refused.values().map(|(count, _)| count).sum()
    }
}

fn stays(jobs: &Arrivals, schedule: &Schedule) -> Vec<Stay> {
    let mut totals = vec![(0, 0); jobs.count() as usize];
    for Run { job, start, end, .. } in &schedule.runs {
        let (runs, seconds) = &mut totals[*job as usize];
        (*runs, *seconds) = (*runs + 1, *seconds + end - start);
    }
    let stay = |(job, (runs, run)): (JobId, (u32, Seconds))| {
        let &Run { start, end, cores, ending, .. } = schedule.last_run(job)?;
        let asked = jobs.job(job);
        let wait = end - run - asked.eligible.max(asked.submit);
        let recorded_wait = asked.recorded_start.map(|start| start - asked.eligible);
        Some(Stay { job, cores, submit: asked.submit, start, end, wait, recorded_wait, run, runs, ending })
    };
    let mut stays = Vec::with_capacity(totals.len());
    stays.extend((0..).zip(totals).filter_map(stay));
    stays
}
