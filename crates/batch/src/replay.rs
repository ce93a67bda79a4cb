//! Runs a log's jobs through the scheduler.

use std::ops::ControlFlow;

use crate::{
    Centre, Ending, Error, Event, Explanation, FOREVER, Job, JobId, Jobs, Names, Policy, Reason, Refusal, Run,
    Schedule, Scheduler, Seconds, Wait,
};

/// How many instants may pass with nothing submitted and nothing running, before the waiting jobs are given up.
const PATIENCE: u32 = 200_000;

/// The furthest that a time may lie from zero: about 35,000 years.
const FURTHEST: Seconds = 1 << 40;

/// Replays jobs, which may come in any order. `watch` hears now and then how many are done, and can stop it.
pub fn replay(
    centre: &Centre,
    jobs: &(impl Jobs + ?Sized),
    names: &Names,
    policy: &Policy,
    watch: &mut dyn FnMut(usize) -> ControlFlow<()>,
) -> Result<Schedule, Error> {
    let mut schedule = Schedule { runs: Vec::with_capacity(jobs.count() as usize), ..Schedule::default() };
    if *policy == Policy::Recorded {
        recorded(centre, jobs, names, &mut schedule);
    } else {
        let mut replay = Replay::new(centre, jobs, names, policy)?;
        let mut instants = 0_u32;
        while replay.step(&mut schedule) {
            instants = instants.wrapping_add(1);
            if instants.is_multiple_of(256) && watch(replay.arrived - replay.scheduler.unfinished()).is_break() {
                return Err(Error::new("stopped"));
            }
        }
        schedule.totals = replay.scheduler.totals();
        schedule.refused.sort_unstable();
    }
    schedule.last = vec![u32::MAX; jobs.count() as usize];
    for (place, run) in (0..).zip(&schedule.runs) {
        schedule.last[run.job as usize] = place;
    }
    Ok(schedule)
}

/// Replays until one job is done, and tells why it waited.
pub fn explain(
    centre: &Centre,
    jobs: &(impl Jobs + ?Sized),
    names: &Names,
    policy: &Policy,
    job: JobId,
) -> Result<Explanation, Error> {
    if job >= jobs.count() {
        return Err(Error::new(format!("there are only {} jobs", jobs.count())));
    }
    let subject = jobs.job(job);
    let (mut schedule, mut story) = (Schedule::default(), Explanation::default());
    if *policy == Policy::Recorded {
        recorded(centre, jobs, names, &mut schedule);
        let start = subject.recorded_start.unwrap_or(subject.submit).max(subject.submit);
        let eligible = subject.eligible.clamp(subject.submit, start);
        story.note(subject.submit, eligible, Reason::NotEligible);
        story.note(eligible, start, Reason::Recorded);
    } else {
        let mut replay = Replay::new(centre, jobs, names, policy)?;
        let turn = replay.order.iter().position(|&other| other == job).expect("every job has a turn") as JobId;
        let mut last = None;
        while replay.step(&mut schedule) {
            let (scheduler, now) = (&replay.scheduler, replay.scheduler.now());
            if let Some((since, reason)) = last {
                story.note(since, now, reason);
            }
            story.promised = story.promised.or_else(|| scheduler.planned_start(turn));
            last = scheduler.why(turn).map(|reason| match reason {
                Reason::Behind(other) => (now, Reason::Behind(replay.order[other as usize])),
                reason => (now, reason),
            });
            if replay.arrived > turn as usize && !scheduler.has(turn) {
                break;
            }
        }
    }
    story.runs = schedule.runs.into_iter().filter(|run| run.job == job).collect();
    story.refusal = schedule.refused.iter().find(|refused| refused.0 == job).map(|refused| refused.1);
    Ok(story)
}

impl Explanation {
    fn note(&mut self, from: Seconds, to: Seconds, reason: Reason) {
        match self.waits.last_mut() {
            Some(last) if last.to == from && last.reason == reason => last.to = to,
            _ if to > from => self.waits.push(Wait { from, to, reason }),
            _ => {}
        }
    }
}

struct Replay<'a, J: ?Sized> {
    scheduler: Scheduler,
    jobs: &'a J,
    names: &'a Names,
    /// The jobs in order of submission.
    order: Vec<JobId>,
    arrived: usize,
    /// The first that has not arrived.
    next: Option<Job>,
    idle: u32,
}

impl<'a, J: Jobs + ?Sized> Replay<'a, J> {
    fn new(centre: &Centre, jobs: &'a J, names: &'a Names, policy: &Policy) -> Result<Self, Error> {
        let near = |time: Seconds| (-FURTHEST..FURTHEST).contains(&time);
        let mut order = Vec::from_iter(0..jobs.count());
        if let Some(id) = order.iter().find(|&&id| !near(jobs.job(id).submit) || !near(jobs.job(id).eligible)) {
            return Err(Error::new(format!(
                "job {} of the log has a time beyond {FURTHEST} s: correct or remove it",
                id + 1
            )));
        }
        order.sort_by_key(|&id| jobs.job(id).submit);
        let next = order.first().map(|&id| jobs.job(id));
        let scheduler = Scheduler::new(centre, policy, next.map_or(0, |job| job.submit))?;
        Ok(Self { scheduler, jobs, names, order, arrived: 0, next, idle: 0 })
    }

    /// Settles the next instant at which anything happens, if there is one.
    fn step(&mut self, schedule: &mut Schedule) -> bool {
        let arrival = self.next.as_ref().map_or(FOREVER, |job| job.submit);
        if arrival == FOREVER && self.scheduler.unfinished() == 0 {
            return false;
        }
        let now = self.scheduler.next_event().map_or(arrival, |event| event.min(arrival));
        self.idle = if arrival == FOREVER && self.scheduler.running() == 0 { self.idle + 1 } else { 0 };
        if now == FOREVER || self.idle > PATIENCE {
            self.scheduler.give_up();
        } else {
            self.scheduler.advance(now);
            while let Some(job) = self.next.as_ref().filter(|job| job.submit == now) {
                self.scheduler.submit(job, self.names);
                self.arrived += 1;
                self.next = self.order.get(self.arrived).map(|&id| self.jobs.job(id));
            }
            self.scheduler.settle();
        }
        for event in self.scheduler.events() {
            match event {
                Event::Ended(run) => schedule.runs.push(Run { job: self.order[run.job as usize], ..run }),
                Event::Refused(job, refusal) => schedule.refused.push((self.order[job as usize], refusal)),
                _ => {}
            }
        }
        true
    }
}

/// The log as it happened, whatever the centre allows.
fn recorded(centre: &Centre, jobs: &(impl Jobs + ?Sized), names: &Names, schedule: &mut Schedule) {
    let partitions = Vec::from_iter(centre.partitions.iter().map(|partition| names.find(&partition.name)));
    for id in 0..jobs.count() {
        let job = jobs.job(id);
        let Some(start) = job.recorded_start else {
            schedule.refused.push((id, Refusal::NotRecorded));
            continue;
        };
        schedule.runs.push(Run {
            job: id,
            allocated: start,
            start,
            end: start.saturating_add(job.run),
            cores: job.cores,
            partition: partitions.iter().position(|&name| name == Some(job.partition)).unwrap_or(0) as u16,
            ending: Ending::Completed,
            place: Box::default(),
        });
    }
    schedule.runs.sort_by_key(|run| run.end);
}
