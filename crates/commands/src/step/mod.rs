//! A job's step: one `srun` or `mpirun`, from its claim on the job's cores to its report to the centre.

mod detect;
mod layout;
mod output;
mod ranks;
mod supervisor;
mod tasks;

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use maquette_api::{Exit, JOB_VARIABLE, Job, JobId, JobKind, JobState, Seconds, Step, StepReport, route};
use miette::{IntoDiagnostic, Result, WrapErr, bail};
use rustix::process::{Pid, test_kill_process};

use self::layout::Layout;
pub use self::layout::Shape;
pub use self::output::{Input, Streams};
pub use self::ranks::{Mpirun, mpirun};
pub use self::supervisor::Supervisor;
pub use self::tasks::hostname;
use crate::{Client, links, say};

/// What to run, and how.
#[derive(Default)]
pub struct Launch {
    /// The command that speaks.
    pub command: &'static str,
    pub name: String,
    /// The program and its arguments. Before those, `mpirun` may have flags of its own.
    pub words: Vec<OsString>,
    /// Without it, the program is looked at.
    pub uses_mpi: Option<bool>,
    pub shape: Shape,
    pub streams: Streams,
    pub folder: Option<PathBuf>,
    pub clears_environment: bool,
    pub variables: Vec<(String, String)>,
    pub time_limit: Option<Seconds>,
    pub stops_on_failure: bool,
    pub is_quiet: bool,
}

/// A step that the centre knows of.
struct Begun<'a> {
    client: &'a Client,
    job: &'a Job,
    number: u32,
    layout: Layout,
    launch: Launch,
}

/// The job that this process is in.
pub fn enclosing_job() -> Option<JobId> {
    env::var(JOB_VARIABLE).ok()?.parse().ok()
}

/// As a shell gives it.
pub fn status_of(exit: Exit) -> u8 {
    (if exit.signal == 0 { exit.code } else { 128 + exit.signal }) as u8
}

pub fn run(client: &Client, job: &Job, launch: Launch) -> Result<Exit> {
    let (number, layout) =
        begin(client, job, &launch).wrap_err_with(|| format!("Unable to create step for job {}", job.id))?;
    let step = Begun { client, job, number, layout, launch };
    let ended = step.run();
    let (exit, performance) = ended.as_ref().map_or((Exit { code: 1, signal: 0 }, None), Clone::clone);
    let end = StepReport::End { number, exit, host: Some(supervisor::children_usage()), performance };
    // A job that has ended has closed its steps itself, and the tasks' status is what matters here.
    let _may_be_over = client.post::<Step>(&route::of(route::STEPS, job.id), &end);
    ended.map(|(exit, _)| exit)
}

/// Steps take turns at choosing their nodes, and each waits there until enough of the job's cores are free.
fn begin(client: &Client, job: &Job, launch: &Launch) -> Result<(u32, Layout)> {
    let folder = client.state.job(job.id);
    fs::create_dir_all(&folder).into_diagnostic()?;
    let turn = File::open(folder).into_diagnostic()?;
    if !launch.shape.overlaps {
        turn.lock().into_diagnostic()?;
    }
    let is_alive = |pid: u32| Pid::from_raw(pid as i32).is_some_and(|pid| test_kill_process(pid).is_ok());
    let mut looks = 0;
    loop {
        let job = client.job(job.id)?;
        if job.state != JobState::Running {
            bail!(help = "steps run only in a running job", "it is {}", job.state.slurm());
        }
        let running =
            Vec::from_iter(job.steps.iter().filter(|step| step.end.is_none() && step.pid.is_some_and(is_alive)));
        let layout = launch.shape.lay_out(&job, &running)?;
        let busy: u64 = running.iter().map(|step| u64::from(step.cpus)).sum();
        if launch.shape.overlaps || busy + u64::from(layout.cpus()) <= job.cpus.into() {
            let (name, pid) = (launch.name.clone(), Some(std::process::id()));
            let begin =
                StepReport::Begin { name, tasks: layout.tasks, cpus: layout.cpus(), nodes: layout.node_set(), pid };
            return Ok((client.post::<Step>(&route::of(route::STEPS, job.id), &begin)?.number, layout));
        }
        looks += 1;
        if looks == 50 && !launch.is_quiet {
            say(&format!(
                "srun: Job {} step creation temporarily disabled, retrying (Requested nodes are busy)",
                job.id
            ));
        }
        sleep(Duration::from_millis(looks.min(100) * 2));
    }
}

impl Begun<'_> {
    fn run(&self) -> Result<(Exit, Option<maquette_api::Performance>)> {
        let Self { client, job, launch, .. } = self;
        let mut supervisor = Supervisor::new()?;
        if job.kind == JobKind::Interactive {
            supervisor.stop_with_job(client, job.id, launch.command);
        }
        if let Some(limit) = launch.time_limit {
            let message = format!("srun: error: *** STEP {}.{} CANCELLED DUE TO TIME LIMIT ***", job.id, self.number);
            supervisor.stop_after(Duration::from_secs_f64(limit as f64 / client.status()?.speed), message);
        }
        let folder = launch.folder.clone().unwrap_or_default();
        if launch.folder.is_some() && !folder.is_dir() {
            bail!("there is no folder {} to work in", folder.display());
        }
        match launch.uses_mpi.unwrap_or_else(|| detect::uses_mpi(&launch.words, &folder, self.layout.tasks)) {
            true => ranks::run(self, supervisor),
            false => Ok((tasks::run(self, supervisor)?, None)),
        }
    }

    /// What all its tasks are told, but for their number.
    fn variables(&self) -> Vec<(&'static str, String)> {
        let (layout, nodes) = (&self.layout, self.layout.nodes.len().to_string());
        let mut variables = vec![
            ("SLURM_JOB_ID", self.job.id.to_string()),
            ("SLURM_STEP_NODELIST", layout.node_set().to_string()),
            ("SLURM_STEP_NUM_NODES", nodes.clone()),
            ("SLURM_NNODES", nodes),
            ("SLURM_CPUS_PER_TASK", layout.cpus_per_task.to_string()),
        ];
        for (names, value) in [
            (&["SLURM_STEP_ID", "SLURM_STEPID"][..], self.number.to_string()),
            (&["SLURM_NTASKS", "SLURM_NPROCS", "SLURM_STEP_NUM_TASKS"], layout.tasks.to_string()),
            (&["SLURM_TASKS_PER_NODE", "SLURM_STEP_TASKS_PER_NODE"], layout.tasks_per_node_text()),
        ] {
            variables.extend(names.iter().map(|&name| (name, value.clone())));
        }
        variables
    }

    /// A process with the step's folder and environment.
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Result<Command> {
        let (mut command, launch) = (Command::new(program), &self.launch);
        if launch.clears_environment {
            command.env_clear();
        }
        launch.folder.as_ref().map(|folder| command.current_dir(folder));
        let path = launch.variables.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.into());
        let path = links::in_front(&links::for_tasks(&self.client.state), path.or(env::var_os("PATH")))?;
        command.envs(launch.variables.iter().cloned()).env("PATH", path);
        Ok(command)
    }
}
