//! The `maquette-lbm` command: flows in SI units, on the lattice Boltzmann solver. `docs/lbm.md` is its manual.

mod bench;
mod case;
mod drag;
mod flow;
mod fluid;
mod host;
mod permeability;
mod quantity;
mod run;
mod scales;
mod scan;
mod settle;
mod space;

use std::process::ExitCode;

use clap::Parser;
use maquette_terminal as console;

/// A lattice Boltzmann flow solver. It runs on threads, under mpiexec and under `maquette run`.
#[derive(Parser)]
#[command(name = "maquette-lbm", version)]
enum Command {
    /// Solve the flow that a case file describes
    Run(run::Run),
    /// Find the drag on a body in a uniform stream
    Drag(drag::Drag),
    /// Find the permeability of a scan of a porous solid
    Permeability(permeability::Permeability),
    /// Measure how many cells the solver updates in a second
    Bench(bench::Bench),
}

/// Runs the command line.
pub fn main() -> ExitCode {
    maquette_terminal::main(|command, world| match command {
        Command::Run(run) => run.execute(world),
        Command::Drag(drag) => drag.execute(world),
        Command::Permeability(permeability) => permeability.execute(world),
        Command::Bench(bench) => bench.execute(world),
    })
}
