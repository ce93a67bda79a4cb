//! `srun`.

use std::env;

use maquette_api::{Exit, Job, JobId, Nodes};
use miette::{Result, WrapErr, bail};

use super::allocation::Allocation;
use super::request::{self, least_nodes};
use super::sbatch::{exported, is_append};
use crate::flags::{Flags, Help};
use crate::step::{self, Input, Launch, Shape, Streams, status_of};
use crate::values::{self, count};
use crate::{Client, calendar, script};

pub const HELP: Help = &[
    "Usage: srun [OPTION...] COMMAND [ARG...]

Runs a command as tasks, or an MPI program as ranks, on this job's nodes. Outside a job it first asks for some.
  --mpi=KIND                pmi2 or pmix say that it uses MPI, and none that it does not [default: look at it]
  --jobid=JOB               Run in this job
  -w|--nodelist=NODES       Inside a job: on these of its nodes
  -r|--relative=N           Inside a job: from its Nth node on
  -m|--distribution=HOW     block or cyclic
  --overlap                 Do not wait for other steps to leave their cores
  -l|--label                Start each line with its task's number
  -u|--unbuffered           Pass output on before its line is complete
  -o|--output=PATTERN       With %j, %s, %t, %n, %N and the others of sbatch
  -e|--error=PATTERN
  -i|--input=WHAT           all, none, a task's number or a file
  --open-mode=MODE          append or truncate
  --export=LIST             ALL, NONE, NAME or NAME=VALUE
  --pty                     Run one task, with this terminal
  -K|--kill-on-bad-exit[=0|1]  Stop all tasks when one fails
  -I|--immediate[=SECONDS]  Give up unless the allocation is granted within so long
",
    request::OPTIONS,
    request::IGNORED,
    "  --cpu-bind|--cpu_bind= --accel-bind= --exact --whole -X|--disable-status --quit-on-interrupt
  -E|--preserve-env -W|--wait= -T|--threads= --slurmd-debug= --resv-ports[=]",
];

const VARIABLES: &str = "SRUN_CPUS_PER_TASK=--cpus-per-task SRUN_ERROR=--error SRUN_INPUT=--input SRUN_OUTPUT=--output \
    SRUN_EXPORT_ENV=--export SLURM_ACCOUNT=--account SLURM_JOB_ID=--jobid SLURM_KILL_BAD_EXIT=--kill-on-bad-exit \
    SLURM_LABELIO=--label SLURM_MPI_TYPE=--mpi SLURM_OPEN_MODE=--open-mode SLURM_OVERCOMMIT=--overcommit \
    SLURM_OVERLAP=--overlap SLURM_PARTITION=--partition SLURM_QOS=--qos SLURM_TIMELIMIT=--time \
    SLURM_UNBUFFEREDIO=--unbuffered";

pub fn run(mut flags: Flags) -> Result<u8> {
    flags.underlay_variables(VARIABLES);
    if flags.get("--mpi") == Some("list") {
        return crate::print("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n");
    }
    let Some(program) = flags.words.first() else {
        bail!(help = "as in srun -n 4 hostname", "No command given to execute.")
    };
    if flags.words.iter().any(|word| word == ":")
        && flags.texts().windows(2).any(|it| it[0] == ":" && it[1].starts_with('-'))
    {
        bail!(help = "mpirun -n 2 ./a : -n 4 ./b runs several programs", "heterogeneous steps are not supported");
    }
    let client = Client::here()?;
    let in_request = || env::var_os("PBS_JOBID").and_then(|_| step::enclosing_job());
    if let Some(id) = flags.value("--jobid", values::job)?.map(|job| job.id).or_else(in_request) {
        return in_job(&client, &flags, id).map(status_of);
    }
    if let Some(name) = flags.last_of(&["--nodelist", "--relative"]) {
        bail!(help = "the scheduler chooses a job's nodes", "option '{name}' is supported only inside a job");
    }
    let allocation = Allocation::obtain(&client, &flags, "srun", script::base_name(program))?;
    let exit = launch(&flags, &allocation.job).and_then(|mut launch| {
        launch.variables.extend(allocation.variables.clone());
        (launch.folder, launch.time_limit) = (Some(allocation.job.folder.clone()), None);
        step::run(&client, &allocation.job, launch)
    });
    allocation.release(&client, *exit.as_ref().unwrap_or(&Exit { code: 1, signal: 0 }))?;
    exit.map(status_of)
}

fn in_job(client: &Client, flags: &Flags, id: JobId) -> Result<Exit> {
    let job = client.job(id).wrap_err_with(|| format!("Unable to confirm allocation for job {id}"))?;
    let mut launch = launch(flags, &job)?;
    if step::enclosing_job() != Some(id) {
        let variables: std::collections::BTreeMap<_, _> =
            client.get(&maquette_api::route::of(maquette_api::route::VARIABLES, id))?;
        launch.variables.extend(variables);
    }
    step::run(client, &job, launch)
}

fn launch(flags: &Flags, job: &Job) -> Result<Launch> {
    let uses_mpi = |kind: &str| match kind {
        "none" => Ok(false),
        _ if kind.starts_with("pmi") || kind.starts_with("cray") => Ok(true),
        _ => Err("write pmi2, pmix or none".to_owned()),
    };
    let export = flags.get("--export").unwrap_or("ALL");
    let is_whole = export.split(',').any(|item| item.eq_ignore_ascii_case("all"));
    let of_job =
        script::variables().filter(|(name, _)| ["SLURM", "PBS_", "MAQUETTE_"].iter().any(|it| name.starts_with(it)));
    Ok(Launch {
        command: "srun",
        name: flags.text("--job-name").unwrap_or_else(|| script::base_name(&flags.words[0])),
        words: flags.words.clone(),
        uses_mpi: flags.value("--mpi", uses_mpi)?,
        shape: shape(flags)?,
        streams: streams(flags)?,
        folder: flags.get("--chdir").map(Into::into),
        clears_environment: !is_whole,
        variables: if is_whole { script::assignments(export) } else { exported(export).chain(of_job).collect() },
        time_limit: flags.value("--time", calendar::limit)?.flatten().filter(|&limit| limit < job.time_limit),
        stops_on_failure: flags.get("--kill-on-bad-exit").is_some_and(|value| value != "0"),
        is_quiet: flags.has("--quiet"),
    })
}

fn shape(flags: &Flags) -> Result<Shape> {
    let nodes = |name| flags.value(name, str::parse::<Nodes>).map(Option::unwrap_or_default);
    let is_cyclic = |text: &str| match text.split([':', ',']).next() {
        Some("block" | "*") => Ok(false),
        Some("cyclic") => Ok(true),
        _ => Err("write block or cyclic".to_owned()),
    };
    let is_alone = flags.has("--pty");
    Ok(Shape {
        nodes: flags.value("--nodes", least_nodes)?.filter(|_| !is_alone),
        tasks: if is_alone { Some(1) } else { flags.value("--ntasks", count)? },
        tasks_per_node: flags.value("--ntasks-per-node", count)?,
        cpus_per_task: flags.value("--cpus-per-task", count)?,
        wanted: nodes("--nodelist")?,
        excluded: nodes("--exclude")?,
        relative: flags.value("--relative", |text| text.parse().map_err(|_| "write a number from 0".to_owned()))?,
        is_cyclic: flags.value("--distribution", is_cyclic)?.unwrap_or_default(),
        overcommits: flags.has("--overcommit"),
        // A step inside a step would wait for ever for its parent's cores.
        overlaps: flags.has("--overlap") || flags.has("--overcommit") || env::var_os("SLURM_STEP_ID").is_some(),
    })
}

fn streams(flags: &Flags) -> Result<Streams> {
    let file = |name| {
        let pattern = flags.text(name).filter(|it| !it.eq_ignore_ascii_case("all"));
        pattern.map(|it| if it.eq_ignore_ascii_case("none") { "/dev/null".to_owned() } else { it })
    };
    let input = match file("--input") {
        _ if flags.has("--pty") => Input::Terminal,
        None => Input::All,
        Some(what) => what.parse().map_or(Input::File(what), Input::Task),
    };
    Ok(Streams {
        input,
        patterns: [file("--output"), file("--error").or(file("--output"))],
        appends: flags.value("--open-mode", is_append)?.unwrap_or_default(),
        labels: flags.has("--label"),
        is_unbuffered: flags.has("--unbuffered"),
    })
}
