//! The steps of a job, and what they add up to.

use maquette_api::{ErrorKind, Exit, JobId, JobState, Performance, Result, Step, StepReport};

use super::{Books, Live};
use crate::keeper::Process;
use crate::request::{check_text, ensure};

/// As in Slurm.
const MOST_STEPS: usize = 40_000;

fn add(sum: &mut Performance, run: &Performance) {
    let both = |a: Option<f64>, b: Option<f64>| a.zip(b).map(|(a, b)| a + b);
    *sum = Performance {
        ranks: sum.ranks.max(run.ranks),
        seconds: sum.seconds + run.seconds,
        mpi_seconds: both(sum.mpi_seconds, run.mpi_seconds),
        messages: sum.messages.saturating_add(run.messages),
        bytes: sum.bytes.saturating_add(run.bytes),
        energy_joules: both(sum.energy_joules, run.energy_joules),
    };
}

impl Books {
    pub(super) fn running(&self, id: JobId) -> Result<&Live> {
        let running = self.jobs.get(&id).filter(|live| live.job.start.is_some() && !live.job.state.has_ended());
        running.ok_or_else(|| ErrorKind::Conflict.because(format!("job {id} is not running")))
    }

    pub fn step(&mut self, id: JobId, report: StepReport) -> Result<Step> {
        let now = self.running(id)?.job.end.unwrap_or(self.now());
        let folder = self.folder.clone();
        let Live { job, processes, .. } = self.live(id);
        let number = match report {
            StepReport::Begin { name, tasks, cpus, nodes, pid } => {
                check_text(&name, "step's name")?;
                ensure!(job.steps.len() < MOST_STEPS, "job {id} has had {MOST_STEPS} steps, which is the limit");
                let (number, state) = (job.steps.len() as u32, JobState::Running);
                processes.extend(pid.and_then(Process::find).map(|process| (Some(number), process)));
                job.steps.push(Step { number, name, tasks, cpus, nodes, state, start: now, pid, ..Step::default() });
                number
            }
            StepReport::End { number, exit, host, performance } => {
                let step = job.steps.get_mut(number as usize).filter(|step| step.end.is_none());
                let step =
                    step.ok_or_else(|| ErrorKind::Conflict.because(format!("step {id}.{number} is not running")))?;
                match (&mut job.performance, &performance) {
                    (Some(sum), Some(run)) => add(sum, run),
                    (sum @ None, run) => sum.clone_from(run),
                    _ => {}
                }
                step.state = match exit {
                    Exit { code: 0, signal: 0 } => JobState::Completed,
                    Exit { signal: libc::SIGTERM | libc::SIGKILL | libc::SIGINT, .. } => JobState::Cancelled,
                    _ => JobState::Failed,
                };
                (step.end, step.exit, step.host, step.performance, step.pid) =
                    (Some(now), Some(exit), host, performance, None);
                step.has_report = folder.report(id, number).is_file();
                processes.retain(|process| process.0 != Some(number));
                number
            }
        };
        let step = job.steps[number as usize].clone();
        self.unsaved.steps.insert((id, number));
        self.touch(id);
        Ok(step)
    }

    /// Ends the steps that a run leaves open.
    pub(super) fn close_steps(&mut self, id: JobId) {
        let Live { job, processes, terms, .. } = self.jobs.get_mut(&id).expect("its run is being closed");
        // No keeper has killed those of an interactive job.
        let steps = processes.drain(..).filter(|process| process.0.is_some() && terms.holder.is_some());
        steps.for_each(|process| process.1.signal(libc::SIGTERM));
        for step in job.steps.iter_mut().filter(|step| step.end.is_none()) {
            (step.state, step.end, step.pid) = (JobState::Cancelled, job.end, None);
            self.unsaved.steps.insert((id, step.number));
        }
    }
}
