//! Which jobs wait for which.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use maquette_api::{Dependency, DependencyKind, ErrorKind, Job, JobId, JobKind, JobRef, JobState, Result};

use super::Books;
use super::queue::Chore;

/// The unfinished tasks of an array, or a job that is in none.
#[derive(Default)]
struct Family {
    members: BTreeMap<Option<u32>, JobId>,
    unstarted: BTreeSet<JobId>,
}

/// How far all the jobs of a name have come.
#[derive(Clone, Copy)]
struct Fate {
    started: bool,
    ended: bool,
    completed: bool,
}

#[derive(Default)]
pub struct Relations {
    families: HashMap<JobId, Family>,
    namesakes: HashMap<(String, String), BTreeSet<JobId>>,
    /// Who is to be considered again when a job, or with `true` a whole family, has started or ended.
    dependents: HashMap<(JobId, bool), BTreeSet<JobId>>,
    /// Whether all the jobs of a name completed, if there are any. It spares the tasks of an array asking in turn.
    history: HashMap<(JobId, Option<u32>), Option<bool>>,
}

impl Relations {
    pub fn forget_history(&mut self) {
        self.history.clear();
    }

    pub fn add(&mut self, job: &Job, family: JobId) {
        let family = self.families.entry(family).or_default();
        family.members.insert(job.task.map(|task| task.index), job.id);
        family.unstarted.extend((job.start.is_none() && job.earlier.is_empty()).then_some(job.id));
        if job.kind != JobKind::Background {
            self.namesakes.entry((job.user.clone(), job.name.clone())).or_default().insert(job.id);
        }
        self.history.clear();
    }

    /// Notes that a job has started or ended, and returns those who may have waited for that.
    pub fn advance(&mut self, job: &Job, key: JobId, has_ended: bool) -> Vec<JobId> {
        let mut woken = Vec::from_iter(self.dependents.remove(&(job.id, false)).into_iter().flatten());
        let Some(family) = self.families.get_mut(&key) else { return woken };
        let all_started = family.unstarted.remove(&job.id) && family.unstarted.is_empty();
        if has_ended {
            family.members.remove(&job.task.map(|task| task.index));
            let name = (job.user.clone(), job.name.clone());
            if let Some(namesakes) = self.namesakes.get_mut(&name) {
                namesakes.remove(&job.id);
                woken.extend(namesakes.first());
                namesakes.is_empty().then(|| self.namesakes.remove(&name));
            }
        }
        if all_started || family.members.is_empty() {
            woken.extend(self.dependents.remove(&(key, true)).into_iter().flatten());
            family.members.is_empty().then(|| self.families.remove(&key));
        }
        woken
    }

    /// The unfinished jobs that a name stands for, unless it is the own number of a later task.
    pub fn members(&self, name: JobRef) -> impl Iterator<Item = JobId> {
        let tasks = if name.task.is_some() { name.task..=name.task } else { None..=Some(u32::MAX) };
        self.families
            .get(&name.id)
            .into_iter()
            .flat_map(move |family| family.members.range(tasks.clone()).map(|it| *it.1))
    }
}

impl Books {
    pub(super) fn wake_dependents(&mut self, id: JobId, has_ended: bool) {
        let live = &self.jobs[&id];
        self.chores
            .extend(self.relations.advance(&live.job, live.family(), has_ended).into_iter().map(Chore::Consider));
    }

    /// `None` if there is no such job. Otherwise `waiter` is woken when it comes further.
    fn fate(&mut self, name: JobRef, waiter: Option<JobId>) -> Result<Option<Fate>> {
        let task = self.jobs.get(&name.id).filter(|live| name.task.is_none() && !live.job.state.has_ended());
        let unfinished = self.relations.members(name).next().or(task.map(|live| live.job.id));
        if let Some(live) = unfinished.map(|id| &self.jobs[&id]) {
            let (is_whole, family) =
                (name.task.is_none() && live.family() == name.id, &self.relations.families[&live.family()]);
            let started = if is_whole { family.unstarted.is_empty() } else { !family.unstarted.contains(&live.job.id) };
            let key = if is_whole { (name.id, true) } else { (live.job.id, false) };
            self.relations.dependents.entry(key).or_default().extend(waiter);
            return Ok(Some(Fate { started, ended: false, completed: false }));
        }
        let key = (name.id, name.task);
        if !self.relations.history.contains_key(&key) {
            let mut states = BTreeMap::from_iter(self.store.named(name)?.into_iter().map(|job| (job.id, job.state)));
            // What has not been written yet is newer. An array is written all at once.
            states.iter_mut().for_each(|(id, state)| *state = self.jobs.get(id).map_or(*state, |live| live.job.state));
            let unwritten = self.jobs.get(&name.id).filter(|_| states.is_empty() && name.task.is_none());
            states.extend(unwritten.map(|live| (name.id, live.job.state)));
            let completed = states.values().all(|&state| state == JobState::Completed);
            self.relations.history.insert(key, (!states.is_empty()).then_some(completed));
        }
        Ok(self.relations.history[&key].map(|completed| Fate { started: true, ended: true, completed }))
    }

    pub(super) fn exists(&mut self, name: JobRef) -> Result<bool> {
        Ok(self.fate(name, None)?.is_some())
    }

    pub(super) fn check_dependencies(&mut self, dependencies: &[Dependency]) -> Result<()> {
        for &Dependency { job: id, task, .. } in dependencies.iter().filter(|it| it.kind != DependencyKind::Singleton) {
            if !self.exists(JobRef { id, task })? {
                let task = task.map(|task| format!("_{task}")).unwrap_or_default();
                return Err(
                    ErrorKind::Invalid.because(format!("there is no job {id}{task} for a dependency to wait for"))
                );
            }
        }
        Ok(())
    }

    /// Whether it is met, or `None` while that is open.
    fn is_met(&mut self, id: JobId, Dependency { kind, job: other, task }: Dependency) -> Option<bool> {
        let job = &self.jobs[&id].job;
        let task = match kind {
            DependencyKind::Singleton => {
                let namesakes = self.relations.namesakes.get(&(job.user.clone(), job.name.clone()));
                return namesakes.and_then(BTreeSet::first).is_none_or(|&first| first >= id).then_some(true);
            }
            DependencyKind::AfterCorr => job.task.map(|task| task.index),
            _ => task,
        };
        let Some(fate) = self.fate(JobRef { id: other, task }, Some(id)).ok()? else { return Some(false) };
        match kind {
            DependencyKind::After => fate.started.then_some(true),
            DependencyKind::AfterAny => fate.ended.then_some(true),
            DependencyKind::AfterNotOk => fate.ended.then_some(!fate.completed),
            _ => fate.ended.then_some(fate.completed),
        }
    }

    /// Why its dependencies keep a job waiting. As in Slurm, they are forgotten once they are met.
    pub(super) fn unmet_dependency(&mut self, id: JobId) -> Option<&'static str> {
        let live = &self.jobs[&id];
        let (mut open, any, mut never) = (live.job.dependencies.clone(), live.terms.any_dependency, 0);
        let before = open.len();
        open.retain(|&dependency| {
            let verdict = self.is_met(id, dependency);
            never += usize::from(verdict == Some(false));
            verdict != Some(true)
        });
        if any && open.len() < before {
            open.clear();
        }
        let is_hopeless = if any { never == open.len() } else { never > 0 };
        let reason = (!open.is_empty()).then_some(if is_hopeless { "DependencyNeverSatisfied" } else { "Dependency" });
        if open.len() < before {
            self.live(id).job.dependencies = open;
            self.unsaved.jobs.insert(id);
        }
        reason
    }
}
