//! A step that is an MPI program, which `maquette run` times on the step's nodes. Also `mpirun`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use maquette_api::{Exit, Nodes, Performance};
use maquette_channel::{SLURM_VARIABLES, UNASSIGNED};
use miette::{IntoDiagnostic, Result, bail};
use serde::Deserialize;

use super::output::{Input, Sinks};
use super::supervisor::{Role, Supervisor};
use super::{Begun, Launch, Shape, enclosing_job, status_of, tasks};
use crate::{Client, links, script, values};

/// Names a file of the step's nodes, from which `MPI_Get_processor_name` answers.
pub const HOSTS_VARIABLE: &str = "MAQUETTE_HOSTS";

/// A command line of `mpirun`, and what it says of the job's size.
pub struct Mpirun {
    /// The flags that `maquette mpiexec` takes, the programs and their arguments.
    pub words: Vec<OsString>,
    /// The first program.
    pub program: OsString,
    /// The ranks of all programs.
    pub ranks: Option<u32>,
    /// The ranks on each node.
    pub per_node: Option<u32>,
    /// The nodes.
    pub nodes: Option<u32>,
}

/// Runs it as a step of this process's job. Outside a job it is `maquette mpiexec`.
pub fn mpirun(line: Mpirun) -> Result<u8> {
    let Some(id) = enclosing_job() else {
        let ranks = line.ranks.or(line.per_node.map(|each| each.saturating_mul(line.nodes.unwrap_or(1)))).unwrap_or(1);
        let mut command = Command::new(env::current_exe().into_diagnostic()?);
        bail!("{}", command.args(["mpiexec", "-n", &ranks.to_string()]).args(line.words).exec());
    };
    let Mpirun { mut words, program, ranks, per_node, nodes } = line;
    let shape =
        Shape { nodes, tasks: ranks, tasks_per_node: per_node, overcommits: true, overlaps: true, ..Shape::default() };
    // A task's `hostname` is this binary, which can't be a rank.
    let plain = words.iter().position(|word| *word == program && word == links::HOSTNAME);
    words.drain(..plain.unwrap_or(0));
    let name = script::base_name(program);
    let launch = Launch { command: "mpirun", name, words, uses_mpi: Some(plain.is_none()), shape, ..Launch::default() };
    let client = Client::here()?;
    super::run(&client, &client.job(id)?, launch).map(status_of)
}

pub fn run(step: &Begun, mut supervisor: Supervisor) -> Result<(Exit, Option<Performance>)> {
    let scratch = tempfile::tempdir_in(step.client.state.job(step.job.id)).into_diagnostic()?;
    let (result, streams) = (scratch.path().join("result.json"), &step.launch.streams);
    let mut command = step.command(env::current_exe().into_diagnostic()?)?;
    command
        .arg("mpiexec")
        .arg("--json")
        .arg(&result)
        .arg("--report")
        .arg(step.client.state.report(step.job.id, step.number));
    place(step, &mut command, scratch.path())?;
    let unassigned = SLURM_VARIABLES.map(|name| (name.to_str().unwrap_or_default(), UNASSIGNED.to_owned()));
    let threads = env::var("OMP_NUM_THREADS").ok().map(|threads| ("OMP_NUM_THREADS", threads));
    for (name, value) in step.variables().into_iter().chain(unassigned).chain(threads) {
        command.args(["-genv", name, &value]);
    }
    command.args(step.launch.is_quiet.then_some("--no-summary"));
    if streams.labels || streams.patterns.iter().any(Option::is_some) {
        command.arg("--label").stdout(Stdio::piped()).stderr(Stdio::piped());
    }
    if matches!(streams.input, Input::File(_) | Input::Task(1..)) {
        command.stdin(tasks::input(step, 0)?);
    }
    command.args(&step.launch.words);
    let sinks = Sinks::new(step).into_diagnostic()?;
    supervisor.start(command, Role::Simulator, None)?;
    Ok((supervisor.finish(Some(sinks))?[0], performance(&result)))
}

/// Adds the flags that put each rank on its node of the centre's machine.
fn place(step: &Begun, command: &mut Command, scratch: &Path) -> Result<()> {
    let (layout, status) = (&step.layout, step.client.status()?);
    let (fullest, cores) = (layout.tasks_on(0), status.cores_per_node);
    if fullest > cores {
        let help = format!("start fewer, or ask for {} nodes", layout.tasks.div_ceil(cores));
        bail!(help = help, "{} ranks would be {fullest} on a node, which has {cores} cores", layout.tasks);
    }
    let hosts = scratch.join("hosts");
    fs::write(&hosts, String::from_iter(layout.nodes.iter().map(|&node| Nodes::name(node) + "\n")))
        .into_diagnostic()?;
    command.env(HOSTS_VARIABLE, hosts).env_remove("SLURMD_NODENAME").args(["-m", &status.machine_argument]);
    // Numbers mean the same nodes whether or not the machine's file names them.
    command.arg(format!("--allocation=[{}]", values::ranges_text(&layout.nodes)));
    command.args(["-n", &layout.tasks.to_string(), "-ppn", &layout.tasks_on(0).to_string()]);
    if layout.cpus_per_task > 1 {
        command.arg(format!("--threads={}", layout.cpus_per_task));
    }
    if layout.is_cyclic || layout.tasks_on(0) != layout.tasks_on(layout.nodes.len() as u32 - 1) {
        let (map, seat) = (scratch.join("map"), |task| format!("place{}\n", layout.seat(task).0));
        fs::write(&map, String::from_iter((0..layout.tasks).map(seat))).into_diagnostic()?;
        command.arg("--map").arg(map);
    }
    Ok(())
}

/// A run that failed, or that was told to write its result elsewhere, has none.
fn performance(result: &Path) -> Option<Performance> {
    #[derive(Deserialize)]
    struct Study {
        runs: Vec<Run>,
    }
    #[derive(Deserialize)]
    struct Run {
        ranks: u32,
        seconds: f64,
        communication_seconds: f64,
        waiting_seconds: f64,
        messages: u64,
        message_bytes: u64,
        energy_joules: Option<f64>,
    }
    let run = serde_json::from_slice::<Study>(&fs::read(result).ok()?).ok()?.runs.into_iter().next()?;
    let Run { ranks, seconds, messages, message_bytes: bytes, energy_joules, .. } = run;
    let mpi_seconds = Some(run.communication_seconds + run.waiting_seconds);
    Some(Performance { ranks, seconds, mpi_seconds, messages, bytes, energy_joules })
}
