//! The `maquette-qcd` command. `docs/qcd.md` is its manual.

pub mod chain;
pub mod options;
pub mod plot;

use std::process::ExitCode;

/// Lattice QCD. It runs on threads, under mpiexec and under `maquette run`.
#[derive(clap::Parser)]
#[command(name = "maquette-qcd", version)]
enum Command {}

/// Runs the command line.
pub fn main() -> ExitCode {
    maquette_terminal::main(|command: Command, _world| match command {})
}
