//! The options that the commands have in common.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use maquette_gauge::{Lattice, by};
use maquette_grid::World;
use maquette_terminal::{Console, Parallel, check_memory, check_writable, counts, on_root};

/// Who does the work, and where the result goes.
#[derive(Debug, clap::Args)]
pub struct Common {
    /// Threads, and the ranks' shares.
    #[command(flatten)]
    pub parallel: Parallel<4>,
    /// Write the result as JSON, or with - print it
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

impl Common {
    /// Fails now if the result could not be written later. Collective.
    pub fn console(&self, world: &World) -> Result<Console> {
        check_writable(world, self.json.as_deref())?;
        Ok(Console::new(world, self.json.as_deref()))
    }

    /// Refuses a lattice that would not fit in memory at this many bytes a site. Collective.
    pub fn lattice(&self, world: &World, size: [usize; 4], site_bytes: usize) -> Result<Lattice> {
        let lattice = Lattice::new(world, size, self.parallel.split, self.parallel.threads(world))?;
        check_memory(world, (lattice.volume() as u64).saturating_mul(site_bytes as u64), "use a smaller lattice")?;
        Ok(lattice)
    }

    /// Refuses an output that would replace a file unasked, or that the result would replace. Collective.
    pub fn check_target(&self, world: &World, path: &Path, force: bool) -> Result<()> {
        let name = path.display();
        ensure!(self.json.as_deref() != Some(path), "{name} is named twice\nhelp: give --json another name");
        on_root(world, || {
            ensure!(!path.exists() || path.is_file(), "{name} is not a plain file\nhelp: name the file to write");
            ensure!(!path.exists() || force, "{name} exists\nhelp: give another name, or pass --force to replace it");
            Ok(())
        })
    }

    /// Writes the result, if it was asked for. Collective.
    pub fn finish(&self, console: &Console, result: &impl serde::Serialize) -> Result<()> {
        console.json(self.json.as_deref(), result)
    }
}

/// Prints the lattice and its workers.
pub fn describe(console: &Console, lattice: &Lattice) {
    let (ranks, threads) = (lattice.world().size(), lattice.workers().threads());
    let split = if ranks > 1 { format!(" ({})", by(lattice.decomposition().ranks())) } else { String::new() };
    console.row("Lattice", by(lattice.size()));
    console.row("Workers", format!("ranks: {ranks}{split}, threads in each: {threads}"));
}

/// `16` for 16⁴, `16x32` for 16³ × 32, or all four extents.
pub fn size(text: &str) -> Result<[usize; 4], String> {
    let size = counts(text).or(counts(text).map(|[l, t]| [l, l, l, t])).or(counts(text).map(|[l]| [l; 4]));
    let size = size.map_err(|_| "write an edge, as 16; space and time, as 16x32; or x, y, z and t, as 8x8x16x32")?;
    Lattice::check(size).map(|()| size).map_err(|error| error.to_string())
}

/// Extents for a file's name: `8x8x8x16`.
pub fn size_name(size: [usize; 4]) -> String {
    by(size).replace(" × ", "x")
}

/// A number in a range, which `hint` puts in words.
pub fn within(text: &str, range: RangeInclusive<f64>, hint: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("write a number {hint}, with a point for decimals"))
}

/// The name of an output. Its ending keeps a pattern of fields after the option from losing its first.
pub fn ending_in(ending: &'static str) -> impl Fn(&str) -> Result<PathBuf, String> + Clone {
    move |text| match text.to_lowercase().ends_with(ending) {
        true => Ok(text.into()),
        false => Err(format!("give a name that ends in {ending}")),
    }
}
