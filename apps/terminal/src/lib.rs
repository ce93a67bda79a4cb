//! What the solvers' commands share: options for threads and ranks, progress, JSON and Ctrl-C.

mod console;
mod host;
mod rounds;

use std::process::ExitCode;

pub use console::{Console, Interrupt, Progress, check_writable, on_root, roughly};
pub use host::{Parallel, check_memory, counts};
use maquette_grid::World;
pub use rounds::time_rounds;

/// Runs a command line on every rank. Help, and a mistake in the arguments, are printed once.
pub fn main<C: clap::Parser>(execute: impl FnOnce(C, &World) -> anyhow::Result<()>) -> ExitCode {
    World::main(|world| match C::try_parse() {
        Ok(command) => execute(command, world),
        Err(usage) => explain(world, &usage),
    })
}

fn explain(world: &World, usage: &clap::Error) -> anyhow::Result<()> {
    let text = usage.to_string();
    if let Some(mistake) = text.strip_prefix("error: ") {
        anyhow::bail!("{}", mistake.trim_end());
    }
    if world.is_root() {
        // Whoever reads the help may stop early.
        let _ = usage.print();
    }
    Ok(())
}
