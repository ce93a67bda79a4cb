//! The `maquette-qcd` command. `docs/qcd.md` is its manual.

pub mod chain;
mod convert;
mod files;
mod heat_bath;
mod loops;
mod measure;
mod nspt;
pub mod options;
pub mod plot;
mod quarks;
mod storage;

use std::process::ExitCode;

/// Lattice QCD. It runs on threads, under mpiexec and under `maquette run`.
#[derive(clap::Parser)]
#[command(name = "maquette-qcd", version)]
enum Command {
    /// Make quenched gauge fields, and measure their plaquette and Wilson loops
    #[command(name = "heatbath", alias = "heat-bath")]
    HeatBath(heat_bath::HeatBath),
    /// Verify NERSC or ILDG files, and measure their plaquette and Wilson loops
    Measure(measure::Measure),
    /// Write a gauge field in another format
    Convert(convert::Convert),
    /// Measure the pion's correlator and mass on gauge fields, with Wilson quarks
    Pion(quarks::Pion),
    /// Solve for a Wilson quark's propagator from a point
    Propagator(quarks::Propagator),
    /// Time the Wilson-Dirac operator
    Bench(quarks::Bench),
    /// Work out the plaquette as a series in 1/β, with or without Wilson quarks
    Nspt(nspt::Nspt),
}

/// Runs the command line.
pub fn main() -> ExitCode {
    maquette_terminal::main(|command, world| match command {
        Command::HeatBath(heat_bath) => heat_bath.execute(world),
        Command::Measure(measure) => measure.execute(world),
        Command::Convert(convert) => convert.execute(world),
        Command::Pion(pion) => pion.execute(world),
        Command::Propagator(propagator) => propagator.execute(world),
        Command::Bench(bench) => bench.execute(world),
        Command::Nspt(nspt) => nspt.execute(world),
    })
}
