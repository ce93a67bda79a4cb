//! The threads, ranks and memory at hand.

use anyhow::{Result, ensure};
use maquette_grid::{Split, World};
use maquette_units::Bytes;

/// The options that change a run's speed, and not its result, for a lattice of `D` axes.
#[derive(Debug, clap::Args)]
pub struct Parallel<const D: usize> {
    /// Threads in each rank [default: one for each core, or 1 under an MPI launcher]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Which axes the ranks divide.
    #[arg(long, default_value = "auto", value_parser = split::<D>, help = format!(
        "How ranks share the lattice: auto, slabs, pencils, blocks, or the ranks along each axis, as {}", example(D)
    ))]
    pub split: Split<D>,
}

impl<const D: usize> Parallel<D> {
    /// As asked for, or the default.
    pub fn threads(&self, world: &World) -> usize {
        self.threads.map_or(world.default_threads(), usize::from)
    }
}

fn example(axes: usize) -> String {
    "4x".repeat(axes - 1) + "2"
}

/// A count for each axis, as `4x4x2`.
pub fn counts<const D: usize>(text: &str) -> Result<[usize; D], String> {
    let counts = text.split(['x', 'X', '×', ',']).map(|count| count.trim().parse().ok().filter(|&count| count > 0));
    let counts = counts.collect::<Option<Vec<usize>>>().and_then(|counts| counts.try_into().ok());
    counts.ok_or_else(|| format!("write {} whole numbers, as {}", ["one", "two", "three", "four"][D - 1], example(D)))
}

fn split<const D: usize>(text: &str) -> Result<Split<D>, String> {
    match ["auto", "slabs", "pencils", "blocks"].iter().position(|name| *name == text) {
        Some(0) => Ok(Split::Auto),
        Some(axes) => Ok(Split::Axes(axes)),
        None => counts(text).map(Split::Ranks).map_err(|cure| format!("{cure}, or auto, slabs, pencils or blocks")),
    }
}

/// Refuses a run of which one rank's share is more than its host has. Collective.
pub fn check_memory(world: &World, bytes: u64, cure: &str) -> Result<()> {
    let host = rustix::system::sysinfo();
    let installed = world.min(host.totalram as f64 * f64::from(host.mem_unit)) as u64;
    let share = bytes / world.size() as u64;
    ensure!(
        share <= installed,
        "each rank needs {}, and its host has {}\nhelp: {cure}, or use more nodes",
        Bytes(share),
        Bytes(installed)
    );
    Ok(())
}
