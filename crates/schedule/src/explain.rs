//! Why one job waited.

use maquette_batch::{Ending, Explanation, Job, JobId, Jobs, Reason, Seconds};
use maquette_joblog::Log;
use maquette_report::words::count;
use miette::{Result, bail, miette};

use crate::jobs::Arrivals;
use crate::replay::Point;
use crate::words::span;

/// Of a job's stretches of waiting, the longest so many are told.
const MOST_WAITS: usize = 12;

/// One job in one replay.
pub struct Story {
    pub id: String,
    pub headline: String,
    pub lines: Vec<String>,
}

pub fn ending(ending: Ending) -> &'static str {
    match ending {
        Ending::Completed => "completed",
        Ending::TimedOut => "timed out",
        Ending::Failed => "node failed",
        Ending::Preempted => "preempted",
        Ending::Cancelled => "cancelled",
    }
}

impl Story {
    /// A requeued job has several records. An array's id stands for its tasks, and PBS's server may be left off.
    pub fn jobs_called(id: &str, log: &Log) -> Result<Vec<JobId>> {
        let is_it = |own: &str| {
            own.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '_', '[', '+']))
        };
        let found = Vec::from_iter(
            (0..).zip(&log.jobs).filter(|(_, job)| is_it(&job.id)).map(|(index, _)| index).take(MOST_WAITS),
        );
        if let (true, Some(first)) = (found.is_empty(), log.jobs.first()) {
            let help = format!("give an id such as {}; --jobs lists them, and a dropped record has none", first.id);
            bail!(help = help, "no job that is replayed has the id {id}");
        }
        Ok(found)
    }

    pub fn of(log: &Log, point: &Point, job: JobId) -> Result<Self> {
        let jobs = Arrivals::new(log, &point.centre, point.load);
        let told = maquette_batch::explain(&point.centre, &jobs, &log.names, &point.policy, job)
            .map_err(|error| miette!("{error}"))?;
        let (id, asked) = (log.jobs[job as usize].id.to_string(), &jobs.job(job));
        let waited: Seconds = told.waits.iter().map(|wait| wait.to - wait.from).sum();
        let fate = match told.refusal {
            Some(why) => format!("is left out, since it {why}"),
            None if waited == 0 => "did not wait".to_owned(),
            None => format!("waited {}", span(waited as f64)),
        };
        let request = format!("{} for {}", count(asked.cores.into(), "core"), span(asked.limit as f64));
        let headline = format!("With {}, job {id} ({request}, submitted at {}) {fate}.", point.label(), asked.submit);
        Ok(Self { id, headline, lines: lines(&told, asked, log) })
    }
}

fn lines(told: &Explanation, asked: &Job, log: &Log) -> Vec<String> {
    let after = |time: Seconds| span((time - asked.submit) as f64);
    let mut waits = told.waits.clone();
    waits.sort_by_key(|wait| wait.from - wait.to);
    let others = waits.split_off(waits.len().min(MOST_WAITS));
    let waits = waits.iter().map(|wait| {
        let whose = match wait.reason {
            Reason::Behind(other) => {
                let other = &log.jobs[other as usize];
                format!(": job {}, of {}", other.id, count(other.cores.into(), "core"))
            }
            _ => String::new(),
        };
        (wait.from, format!("for {}, {}{whose}", span((wait.to - wait.from) as f64), wait.reason))
    });
    let runs = told
        .runs
        .iter()
        .map(|run| (run.start, format!("it ran for {} ({})", span((run.end - run.start) as f64), ending(run.ending))));
    let mut events = Vec::from_iter(waits.chain(runs));
    events.sort_by_key(|(time, _)| *time);

    let rest = span(others.iter().map(|wait| (wait.to - wait.from) as f64).sum());
    let first_wait = told.waits.first().map_or(Seconds::MAX, |wait| wait.from);
    let promised = told.promised.filter(|_| told.runs.iter().all(|run| run.start >= first_wait));
    let closing = [
        (!others.is_empty()).then(|| format!("{} took {rest} in all", count(others.len() as u64, "shorter wait"))),
        promised.map(|time| format!("its start was first planned for {} after its submission", after(time))),
        asked.recorded_start.map(|time| format!("in the log it started after {}", after(time))),
    ];
    events
        .into_iter()
        .map(|(time, text)| format!("after {}: {text}", after(time)))
        .chain(closing.into_iter().flatten())
        .collect()
}
