//! What users do to their jobs.

use maquette_api::{Action, Control, Controlled, ErrorKind, JobId, JobKind, JobQuery, JobState, Reach, Result};

use super::{Books, Filter, Live, Verdict, no_such_job};
use crate::keeper::{Ending, Outcome};
use crate::request::{check_limit, check_signal, check_text, ensure};

impl Books {
    pub fn control(&mut self, Control { select, action }: Control) -> Result<Controlled> {
        ensure!(
            select != JobQuery::default(),
            "no job is selected: give numbers, a user, a name, a partition or a state"
        );
        for &name in &select.jobs {
            if !self.exists(name)? {
                return Err(no_such_job(name.id));
            }
        }
        let filter = Filter::new(JobQuery { ended_since: None, ..select });
        let (chosen, mut jobs) = (self.chosen(&filter), Vec::new());
        if action == Action::Requeue {
            let filter = Filter::new(JobQuery { ended_since: Some(0), ..filter.query });
            for &name in &filter.query.jobs {
                for job in self.store.named(name)?.into_iter().filter(|job| filter.allows(job)) {
                    jobs.extend(self.revive(job.id)?.then_some(job.id));
                }
            }
        }
        for id in chosen {
            jobs.extend(self.act(id, &action)?.then_some(id));
        }
        Ok(Controlled { jobs })
    }

    /// Returns whether the job was in a state for it.
    fn act(&mut self, id: JobId, action: &Action) -> Result<bool> {
        let live = self.live(id);
        let (kind, waits, runs) =
            (live.job.kind, live.job.start.is_none(), live.job.start.is_some() && live.job.end.is_none());
        match *action {
            Action::Cancel if waits => self.conclude(id, JobState::Cancelled),
            // What is left of its stage-out is not worth losing results for.
            Action::Cancel if live.job.state != JobState::StagingOut => self.interrupt(id, Verdict::Cancel),
            Action::Hold if waits => {
                live.job.held = true;
                self.wait_afresh(id);
            }
            // As in Slurm, it takes effect if the job is requeued.
            Action::Hold => {
                live.job.held = true;
                self.touch(id);
            }
            Action::Release if live.job.held => {
                live.job.held = false;
                if waits { self.wait_afresh(id) } else { self.touch(id) }
            }
            Action::Requeue if !waits && kind != JobKind::Interactive => self.interrupt(id, Verdict::Requeue),
            Action::Signal { signal: libc::SIGKILL, reach: Reach::Steps | Reach::All } => {
                return self.act(id, &Action::Cancel);
            }
            Action::Signal { signal, reach } if !waits => check_signal(signal).map(|()| live.signal(signal, reach))?,
            Action::Finish { exit } if runs && kind == JobKind::Interactive => {
                self.close_run(id, Outcome { ending: Ending::Finished, exit: Some(exit), ..Outcome::default() });
            }
            Action::Update { .. } => self.update(id, action)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Queues a script that has ended again.
    fn revive(&mut self, id: JobId) -> Result<bool> {
        let stored = self.store.job(id)?.filter(|it| it.0.kind == JobKind::Script && !self.jobs.contains_key(&id));
        let Some((mut job, terms)) = stored else { return Ok(false) };
        self.accounts.check_quotas(&job, self.node_hours(&job, job.time_limit))?;
        job.steps = self.store.steps(id)?;
        let state = job.state;
        self.enrol(Live { job, terms, ..Live::default() });
        self.count_end(id, -1);
        self.requeue(id, state);
        Ok(true)
    }

    fn update(&mut self, id: JobId, action: &Action) -> Result<()> {
        let Action::Update { name, comment, time_limit, partition, dependencies } = action else { return Ok(()) };
        let old = &self.jobs[&id];
        let (mut new, waits) =
            (Live { job: old.job.clone(), terms: old.terms.clone(), ..Live::default() }, old.job.start.is_none());
        let replans = time_limit.is_some() || partition.is_some() || dependencies.is_some();
        if replans && !waits {
            return Err(
                ErrorKind::Conflict.because(format!("job {id} has started, so only its name and comment can change"))
            );
        }
        for (text, field, what) in [(name, &mut new.job.name, "name"), (comment, &mut new.job.comment, "comment")] {
            if let Some(text) = text {
                check_text(text, what)?;
                field.clone_from(text);
            }
        }
        if let Some(dependencies) = dependencies {
            ensure!(dependencies.iter().all(|it| it.job != id), "job {id} can't wait for itself");
            self.check_dependencies(dependencies)?;
            new.job.dependencies.clone_from(dependencies);
        }
        if replans {
            new.terms.asked.time_limit = time_limit.unwrap_or(new.job.time_limit);
            check_limit(new.terms.asked.time_limit)?;
            let partition = partition.as_ref().unwrap_or(&new.job.partition).clone();
            self.route(&mut new, &partition)?;
            let old = &self.jobs[&id].job;
            let more = self.node_hours(&new.job, new.job.time_limit) - self.node_hours(old, old.time_limit);
            if more > 0.0 {
                self.accounts.check_quotas(&new.job, more)?;
            }
            self.accounts.reserve(&new.job, more);
        }
        self.wake_dependents(id, true);
        self.relations.add(&new.job, new.family());
        let live = self.live(id);
        (live.job, live.terms) = (new.job, new.terms);
        if replans {
            self.wait_afresh(id)
        } else {
            self.touch(id)
        }
        Ok(())
    }
}
