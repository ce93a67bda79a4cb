//! `maquette-qcd heatbath`: a quenched ensemble, and its plaquette and Wilson loops.

mod ensemble;
mod summary;

use std::path::Path;

use anyhow::{Result, ensure};
use ensemble::Ensemble;
use maquette_gauge::{Archive, Container, GaugeField, Lattice, by};
use maquette_grid::World;
use serde::Serialize;
use summary::Summary;

use crate::chain::Resume;
use crate::loops::{LoopOptions, Loops};
use crate::options::{Common, describe, size, size_name, within};
use crate::storage::Storage;

const USUAL_SIZE: [usize; 4] = [8; 4];
const MOST_UPDATES: u64 = 10_000_000;
/// The measurements of a run, which each checkpoint holds.
const MOST_NUMBERS: u64 = 40_000_000;

#[derive(Debug, clap::Args)]
pub struct HeatBath {
    /// The lattice: 16 for 16⁴, 16x32 for 16³ × 32, or x, y, z and t [default: 8, or that of --start]
    #[arg(long, value_name = "EDGE", value_parser = size)]
    size: Option<[usize; 4]>,
    /// The coupling of Wilson's action, 6/g²
    #[arg(long, default_value_t = 6.0, value_parser = beta, allow_negative_numbers = true)]
    beta: f64,
    /// The updates that are measured. Each is one sweep of the heat bath, and the over-relaxations
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u64).range(1..=MOST_UPDATES))]
    updates: u64,
    /// The updates before those
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(..=MOST_UPDATES))]
    warm_up: u64,
    /// The sweeps of over-relaxation in an update
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(..=100))]
    over_relax: u32,
    /// Of the random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The first field: cold, hot, or a NERSC or ILDG file
    #[arg(long, value_name = "cold|hot|FILE", default_value = "cold")]
    start: String,
    #[command(flatten)]
    loops: LoopOptions,
    /// The updates between measurements of the loops
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    loops_every: u64,
    /// Save the field after every N measured updates, as ILDG unless --format says otherwise
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    save_every: Option<u64>,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    resume: Resume,
    #[command(flatten)]
    common: Common,
}

fn beta(text: &str) -> Result<f64, String> {
    within(text, 0.0..=1e6, "from 0 to 1e6").map(f64::abs)
}

/// What a restart must not change.
#[derive(Serialize)]
struct Settings {
    size: [usize; 4],
    beta: f64,
    over_relax: u32,
    seed: u64,
    start: String,
    /// The sequence number of the first field. Updates are counted on from it, so they reuse no random numbers.
    start_sequence: u32,
    #[serde(flatten)]
    loops: Loops,
    loops_every: u64,
}

impl HeatBath {
    pub fn execute(&self, world: &World) -> Result<()> {
        let (console, format) = (self.common.console(world)?, self.storage.format(Container::Ildg)?);
        let is_file = !["cold", "hot"].iter().any(|name| self.start.eq_ignore_ascii_case(name));
        ensure!(
            !is_file || world.any(Path::new(&self.start).exists()),
            "there is no file {}\nhelp: give --start cold, hot, or a NERSC or ILDG file",
            self.start
        );
        let archive = is_file.then(|| Archive::open(world, Path::new(&self.start))).transpose()?;
        archive.as_ref().and_then(Archive::warning).inspect(|warning| console.warn(warning));
        let settings = self.settings(archive.as_ref())?;
        let lattice = self.common.lattice(world, settings.size, settings.loops.site_bytes())?;
        let field = self.first_field(&lattice, archive.as_ref())?;

        let name = format!("{}-b{}-s{}", size_name(settings.size), self.beta, self.seed);
        let mut run = self.resume.open(world, &name, &settings, self.warm_up + self.updates)?;
        let folder = run.folder().to_owned();
        let mut ensemble = Ensemble::new(self, &settings, field, format, name, &run)?;
        describe(&console, &lattice);
        let Self { beta, warm_up, updates, over_relax, .. } = self;
        console.row("Updates", format!("{warm_up} + {updates} at β = {beta}, each with {over_relax} over-relaxations"));
        let history = run.complete(&console, &mut ensemble)?;

        let summary = Summary::new(&settings, self.warm_up as usize, &history);
        summary.print(&console);
        summary.write(world, &console, &folder)?;
        console.row("Files", folder.display());
        self.common.finish(&console, &summary)
    }

    fn settings(&self, start: Option<&Archive>) -> Result<Settings> {
        let &Self { beta, over_relax, seed, loops_every, updates, .. } = self;
        let size = self.size.or(start.map(Archive::size)).unwrap_or(USUAL_SIZE);
        if let Some(found) = start.map(Archive::size) {
            let [found, size] = [found, size].map(by);
            ensure!(found == size, "{} is {found}, and not {size}\nhelp: leave out --size", self.start);
        }
        let (loops, steps) = (self.loops.on(size)?, self.warm_up + updates);
        ensure!(
            steps + steps / loops_every * loops.count() as u64 <= MOST_NUMBERS,
            "the run would measure more than {MOST_NUMBERS} numbers\nhelp: raise --loops-every, or lower --loops"
        );
        ensure!(
            self.save_every.is_none_or(|every| every <= updates),
            "no field would be saved in {updates} updates\nhelp: lower --save-every, or raise --updates"
        );
        ensure!(
            self.save_every.is_some() || !self.storage.is_chosen(),
            "--format, --precision, --rows and --little-endian are about saved fields\nhelp: add --save-every"
        );
        let start_sequence = start.map_or(0, |start| start.label().sequence as u32);
        Ok(Settings { size, beta, over_relax, seed, start: self.start.clone(), start_sequence, loops, loops_every })
    }

    fn first_field(&self, lattice: &Lattice, start: Option<&Archive>) -> Result<GaugeField> {
        Ok(match start {
            Some(archive) => archive.read(lattice)?,
            None if self.start.eq_ignore_ascii_case("hot") => GaugeField::random(lattice, self.seed)?,
            None => GaugeField::unit(lattice)?,
        })
    }
}
