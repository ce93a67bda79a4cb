//! Starts keepers, and hears from them.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::time::{Duration, Instant};

use maquette_api::{Dialect, ErrorKind, JobId, JobKind, JobState, Reach, Result, Submission, Transfer, Writer};

use super::{Books, Live, no_such_job};
use crate::keeper::{Command, Ending, Keeper, Order, Outcome, Process, Report, Stage};
use crate::variables::Setting;

/// However fast the clock runs, a script gets so long on the host.
const LEAST_TIME: Duration = Duration::from_secs(1);

impl Live {
    pub fn signal(&self, signal: i32, reach: Reach) {
        match self.keeper.as_ref().filter(|_| self.job.kind == JobKind::Script && reach != Reach::Steps) {
            Some(keeper) => keeper.tell(Command::Signal { signal, all: reach == Reach::All }),
            None => {
                let reached = |step: Option<u32>| reach == Reach::All || step.is_some() == (reach == Reach::Steps);
                self.processes.iter().filter(|it| reached(it.0)).for_each(|it| it.1.signal(signal));
            }
        }
    }
}

impl Books {
    pub fn submission(&self, id: JobId) -> Result<Submission> {
        let stored = || Ok(self.store.job(id)?.ok_or_else(|| no_such_job(id))?.0.task.map_or(id, |task| task.array));
        let family = self.jobs.get(&id).map_or_else(stored, |live| Ok(live.family()))?;
        let missing =
            || ErrorKind::NotFound.because(format!("job {id} is part of the background load, and has no script"));
        self.store.submission(family)?.ok_or_else(missing)
    }

    fn setting<'a>(&'a self, live: &'a Live, submission: &'a Submission) -> Setting<'a> {
        let (cluster, machine) = (self.site.machine.name(), &self.setup.machine);
        Setting { job: &live.job, submission, cores: live.cores.clone(), cluster, machine, state: &self.folder }
    }

    pub fn variables(&self, id: JobId) -> Result<BTreeMap<String, String>> {
        let submission = self.submission(id)?;
        Ok(self.setting(self.running(id)?, &submission).variables())
    }

    /// Gives a job that has just started its state, and its work folder if it needs one.
    pub(super) fn prepare_script(&mut self, id: JobId) {
        let work = self.folder.job(id).join("work");
        let live = self.live(id);
        live.job.work_folder = live.terms.has_work_folder.then_some(work);
        let state = if live.terms.has_work_folder { JobState::StagingIn } else { JobState::Running };
        self.set_state(id, state);
    }

    pub(super) fn launch(&mut self, launches: Vec<(JobId, Option<Outcome>)>) {
        let mut submissions = HashMap::new();
        for (id, ran) in launches {
            let live = &self.jobs[&id];
            let submission = submissions.entry(live.family()).or_insert_with(|| self.submission(id));
            let (calls, holder) = (self.calls.clone(), live.terms.holder);
            let hear = move |report| {
                let call = move |books: &mut Books| {
                    books.hear_keeper(id, report);
                    None
                };
                calls.send(Box::new(call)).ok();
            };
            let is_late = live.job.end.is_some() && ran.is_none();
            let keeper = match (holder, &*submission) {
                (Some(pid), _) => Keeper::of_holder(pid, hear),
                (None, Ok(submission)) => self.keepers.launch(self.order(live, submission, ran), hear),
                (None, Err(error)) => Err(io::Error::other(error.clone())),
            };
            match keeper {
                Ok(keeper) => {
                    let live = self.live(id);
                    (live.keeper, live.launched) = (Some(keeper), Some(Instant::now()).filter(|_| !is_late));
                    live.processes.extend(holder.and_then(Process::find).map(|holder| (None, holder)));
                    is_late.then(|| self.expire(id));
                }
                Err(error) => {
                    let note = format!("the host could not start it: {error}");
                    self.close_run(id, Outcome { ending: Ending::Launch, note, ..Outcome::default() });
                }
            }
        }
        self.do_chores();
    }

    fn order(&self, live: &Live, submission: &Submission, ran: Option<Outcome>) -> Order {
        let job = &live.job;
        let name = |pattern: &str| job.file_name(pattern, Writer::default());
        let named = |transfers: &[Transfer]| {
            transfers.iter().map(|it| Transfer { from: name(&it.from), to: name(&it.to) }).collect()
        };
        let disk = submission.resources.disk_per_node;
        Order {
            label: job.label(),
            home: self.folder.job(job.id),
            run: job.earlier.len(),
            script: submission.script.clone(),
            arguments: submission.arguments.clone(),
            environment: self.setting(live, submission).environment(),
            stdin: job.folder.join(name(submission.stdin.as_deref().unwrap_or("/dev/null"))),
            stdout: job.stdout.clone().unwrap_or_default(),
            stderr: job.stderr.clone().unwrap_or_default(),
            append: submission.append,
            node_file: (job.dialect == Dialect::Pbs).then(|| job.nodes.clone()),
            stage: Stage {
                folder: job.folder.clone(),
                others: self.stage_folders.clone(),
                state: self.folder.0.clone(),
            },
            work: job.work_folder.clone(),
            stage_in: named(&submission.stage_in),
            stage_out: named(&submission.stage_out),
            disk_limit: (disk > 0).then(|| disk.saturating_mul(job.node_count.into())),
            open_files: None,
            ran,
        }
    }

    /// Has a script stopped once it has had its whole time, which its start and its stage-in have not counted against.
    pub(super) fn expire(&self, id: JobId) {
        let Live { job, keeper, launched, .. } = &self.jobs[&id];
        let time = Duration::from_secs_f64(job.time_limit as f64 / self.clock.speed());
        // If the clock has been slowed since, the job has already had less than that by rights.
        let time = time.min(launched.map_or(time, |launched| launched.elapsed() + LEAST_TIME));
        keeper.iter().for_each(|keeper| keeper.tell(Command::Expire(time.max(LEAST_TIME))));
    }

    fn hear_keeper(&mut self, id: JobId, report: Report) {
        let Some(live) = self.jobs.get(&id).filter(|live| live.keeper.is_some()) else { return };
        match report {
            Report::Running if live.job.state == JobState::StagingIn => self.set_state(id, JobState::Running),
            Report::Running => {}
            Report::Ran => {
                self.give_back_nodes(id);
                self.set_state(id, JobState::StagingOut);
            }
            Report::Done(outcome) => self.close_run(id, outcome),
        }
    }
}
