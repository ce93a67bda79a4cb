//! The `maquette` command.

mod allocator;
mod bench;
mod bench_apps;
mod calibrate;
mod cast;
mod cc;
mod check;
mod console;
mod counting;
mod debugger;
mod destination;
mod drop_in;
mod import;
mod line;
mod machines;
mod mpiexec;
mod outputs;
mod question;
mod replay;
mod run;
mod schedule;
mod serve;
mod shell;
mod testing;
mod validate;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use maquette_sweep::Interrupted;
use maquette_sweep::progress::{self, say};
use miette::{Report, Result, bail};

/// The status for anything that maquette refuses or fails to do itself.
const FAILED: u8 = 2;

/// A supercomputer on your desk: runs MPI programs on simulated machines.
#[derive(Parser)]
#[command(name = "maquette", version)]
enum Command {
    /// Run an MPI program, and say how long it would take on a machine
    Run(run::Run),
    /// Time a built-in pattern or application, with no processes
    Bench(bench::Bench),
    /// Time a recorded trace on a machine
    Replay(replay::Replay),
    /// Replay a centre's job log under any policy, and say what that does to the waits
    Schedule(schedule::Schedule),
    /// Start a computing centre to submit jobs to, with its console
    Serve(serve::Serve),
    /// Open a shell in which sbatch, squeue, qsub and the others go to a running centre
    Shell(shell::Shell),
    /// Print a link that opens a running centre's console
    Console(console::Console),
    /// List the built-in machines, or show one
    Machines(machines::Machines),
    /// Recompute the published measurements of the built-in machines
    Validate(validate::Validate),
    /// Make a machine file from the output of IMB, OSU or NetPIPE, or by measuring this host
    Calibrate(calibrate::Calibrate),
    /// Make a machine file from Slurm's topology.conf or the output of ibnetdiscover
    Import(import::Import),
    /// Say whether a program can run, and which of its MPI calls maquette lacks
    Check(check::Check),
    /// Compile C or C++ against maquette's MPI
    Cc(cc::Cc),
    /// Run a job with the flags of MPICH's or Open MPI's mpiexec
    Mpiexec(mpiexec::Mpiexec),
    /// Write mpiexec, mpicc and mpicxx for a project's build and tests, and print their folder
    DropIn(drop_in::DropIn),
    #[command(hide = true)]
    Mpicc(drop_in::Mpicc),
}

fn main() -> ExitCode {
    maquette_centre::keep_if_asked();
    if let Some(status) = shell::play_command() {
        return status.into();
    }
    let status = cast::play_part().and_then(|()| match Command::parse() {
        Command::Run(run) => run.execute(),
        Command::Bench(bench) => bench.execute(),
        Command::Replay(replay) => replay.execute(),
        Command::Schedule(schedule) => schedule.execute(),
        Command::Serve(serve) => serve.execute(),
        Command::Shell(shell) => shell.execute(),
        Command::Console(console) => console.execute(),
        Command::Machines(machines) => machines.execute(),
        Command::Validate(validate) => validate.execute(),
        Command::Calibrate(calibrate) => calibrate.execute(),
        Command::Import(import) => import.execute(),
        Command::Check(check) => check.execute(),
        Command::Cc(cc) => cc.execute(),
        Command::Mpiexec(mpiexec) => mpiexec.execute(),
        Command::DropIn(drop_in) => drop_in.execute(),
        Command::Mpicc(mpicc) => mpicc.execute(),
    });
    ExitCode::from(status.unwrap_or_else(|error| {
        say(&explain(&error));
        error.downcast_ref().map_or(FAILED, |&Interrupted(status)| status)
    }))
}

fn explain(error: &Report) -> String {
    let causes: Vec<String> = error.chain().map(ToString::to_string).collect();
    let help = error.help().map(|help| format!("help: {help}\n")).unwrap_or_default();
    format!("maquette: {}\n{help}", causes.join(": "))
}

/// Writes to standard output, whose reader may stop early.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => bail!("can't write to standard output: {error}"),
        _ => Ok(()),
    }
}
