//! A job's way from its start to its end, or back to the queue.

use std::mem::take;

use maquette_api::{Exit, JobId, JobKind, JobState, Nodes, Run, Seconds};
use maquette_batch as batch;

use super::instants::Due;
use super::{Books, Live, Verdict};
use crate::keeper::{Command, Ending, Outcome};

/// How often a job is requeued after failures, unless the centre's description says.
const RETRIES: u32 = 100;

/// The state in which a run ends, and Slurm's word for why.
fn judge(verdict: Option<Verdict>, outcome: &Outcome) -> (JobState, &'static str) {
    match (verdict, outcome.ending) {
        (Some(Verdict::Cancel), _) | (_, Ending::Cancelled) => (JobState::Cancelled, ""),
        (Some(Verdict::Requeue), _) => (JobState::Requeued, ""),
        (Some(Verdict::NodeFail), Ending::Interrupted) => (JobState::NodeFail, "NodeDown"),
        (Some(Verdict::Preempt | Verdict::Evict), Ending::Interrupted) => (JobState::Preempted, ""),
        (_, Ending::Interrupted) => (JobState::Requeued, ""),
        (_, Ending::Expired) => (JobState::Timeout, "TimeLimit"),
        (_, Ending::DiskLimit) => (JobState::Failed, "DiskLimit"),
        (_, Ending::StageIn) => (JobState::Failed, "StageIn"),
        (_, Ending::Launch) => (JobState::Failed, "JobLaunchFailure"),
        (_, Ending::Finished) if outcome.staged == Some(false) => (JobState::Failed, "StageOut"),
        (_, Ending::Finished) => match outcome.exit.unwrap_or_default() {
            Exit { code: 0, signal: 0 } => (JobState::Completed, ""),
            Exit { signal: 0, .. } => (JobState::Failed, "NonZeroExitCode"),
            _ => (JobState::Failed, "RaisedSignal"),
        },
    }
}

impl Books {
    pub(super) fn start(&mut self, id: JobId, turn: batch::JobId) {
        let (place, now) = (self.scheduler.place(turn), self.now());
        let Live { job, terms, cores, .. } = self.live(id);
        *cores = Vec::from_iter(place.iter().map(|share| (share.nodes.len() as u32, share.cores)));
        job.nodes = Nodes::from_iter(place.into_iter().map(|share| share.nodes));
        (job.start, job.note) = (Some(now), String::new());
        [job.stdout, job.stderr] = super::views::outputs(job, terms);
        // A warning that would come at once waits until the script has had time to expect it.
        let warning =
            terms.warning.map(|warning| (job.time_limit - warning.before).max(job.time_limit.min(60) / 2).max(1));
        if job.kind != JobKind::Background {
            self.unsaved.launches.push((id, None));
        }
        warning.into_iter().for_each(|after| self.remind(now + after, Due::Warning(id, now)));
        self.prepare_script(id);
        self.wake_dependents(id, false);
        self.review_load(id);
    }

    pub(super) fn warn(&mut self, id: JobId, start: Seconds) {
        let running = self.jobs.get(&id).filter(|live| live.job.start == Some(start) && live.job.end.is_none());
        if let Some((live, warning)) = running.and_then(|live| Some((live, live.terms.warning?))) {
            live.signal(warning.signal, warning.reach);
        }
    }

    /// The scheduler has taken a job's nodes, at its time limit or at the end that a log gave it.
    pub(super) fn time_is_up(&mut self, id: JobId, at_limit: bool) {
        if self.jobs[&id].job.kind == JobKind::Script {
            self.expire(id);
            return self.set_state(id, JobState::Completing);
        }
        let (ending, signal) = if at_limit { (Ending::Expired, libc::SIGTERM) } else { (Ending::Finished, 0) };
        self.close_run(id, Outcome { ending, exit: Some(Exit { code: 0, signal }), ..Outcome::default() });
    }

    /// Stops a job that has started. Its nodes are free at once, and the rest follows when its processes are gone.
    pub(super) fn interrupt(&mut self, id: JobId, verdict: Verdict) {
        self.give_back_nodes(id);
        let Live { job, terms, keeper, .. } = self.live(id);
        if terms.verdict.is_none() || verdict == Verdict::Cancel {
            terms.verdict = Some(verdict);
        }
        match keeper.as_ref().filter(|_| job.kind == JobKind::Script) {
            Some(keeper) => {
                keeper.tell(if verdict == Verdict::Cancel { Command::Cancel } else { Command::Interrupt });
                self.set_state(id, JobState::Completing);
            }
            None => self.close_run(id, Outcome::default()),
        }
    }

    /// Ends a run of which nothing is left.
    pub(super) fn close_run(&mut self, id: JobId, outcome: Outcome) {
        self.give_back_nodes(id);
        self.unsaved.launches.retain(|launch| launch.0 != id);
        let (job, now) = (&self.jobs[&id].job, self.now());
        self.accounts.charge(job, self.node_hours(job, job.elapsed(now)), 0);
        self.unsaved.litter.extend((job.kind == JobKind::Script).then_some((id, job.earlier.len())));
        self.close_steps(id);
        let retries = self.site.failures.map_or(RETRIES, |failures| failures.retries) as usize;
        let Live { job, terms, keeper, .. } = self.live(id);
        let verdict = terms.verdict.take();
        let (state, reason) = judge(verdict, &outcome);
        *keeper = None;
        job.work_folder.take_if(|folder| !folder.exists());
        let failures = job.earlier.iter().filter(|run| run.state == JobState::NodeFail).count();
        let runs_again = match state {
            _ if verdict == Some(Verdict::Requeue) => state == JobState::Requeued,
            JobState::NodeFail => !job.no_requeue && failures < retries,
            JobState::Requeued | JobState::Preempted => !job.no_requeue && verdict != Some(Verdict::Evict),
            _ => false,
        };
        if runs_again {
            let eligible = job.eligible;
            self.requeue(id, state);
            // A stop of the centre costs no job its place in the queue.
            self.live(id).job.eligible = eligible.filter(|_| verdict == Some(Verdict::Shutdown));
            return;
        }
        (job.exit, job.host, job.reason) = (outcome.exit, outcome.host, reason.into());
        if state == JobState::Requeued {
            job.note = "the centre stopped while it ran".into();
        } else if !outcome.note.is_empty() {
            job.note = outcome.note;
        }
        self.conclude(id, if state == JobState::Requeued { JobState::NodeFail } else { state });
    }

    /// Files a job's run under `state`, and has the job wait again.
    pub(super) fn requeue(&mut self, id: JobId, state: JobState) {
        let job = &mut self.live(id).job;
        if let Some((start, end)) = job.start.zip(job.end) {
            job.earlier.push(Run {
                eligible: job.eligible.unwrap_or(start),
                start,
                end,
                nodes: take(&mut job.nodes),
                state,
            });
        }
        (job.exit, job.host) = (None, None);
        self.wait_afresh(id);
        self.review_load(id);
    }

    pub(super) fn conclude(&mut self, id: JobId, state: JobState) {
        self.strike_off(id);
        let now = self.now();
        let job = &mut self.live(id).job;
        (job.end, job.held) = (job.end.or(Some(now)), false);
        if job.start.is_none() && job.reason != "DependencyNeverSatisfied" {
            job.reason.clear();
        }
        self.set_state(id, state);
        self.count_end(id, 1);
        self.review_load(id);
    }

    /// Counts a job that has ended, or with -1 no longer counts it.
    pub(super) fn count_end(&mut self, id: JobId, count: i64) {
        let job = &self.jobs[&id].job;
        let ended = self.progress.ended.entry(job.state).or_default();
        *ended = ended.saturating_add_signed(count);
        self.accounts.charge(job, 0.0, count);
    }
}
