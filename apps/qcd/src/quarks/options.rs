//! The options of the quark and its solver, and the fields that it moves in.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use clap::value_parser;
use maquette_dirac::{Error, Goal, Method, Precision, Setup, Solver};
use maquette_gauge::{Archive, GaugeField, Lattice, Site, by};
use maquette_grid::World;
use maquette_terminal::Console;
use serde::Serialize;

use crate::files::{fingerprint, open_all, repeat};
use crate::options::{Common, describe, size, within};

#[derive(Debug, clap::Args)]
pub struct Overlap {
    /// Wait for each halo before computing, to see what the overlap gains
    #[arg(long)]
    no_overlap: bool,
}

impl Overlap {
    pub fn is_on(&self) -> bool {
        !self.no_overlap
    }
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
struct Weight {
    /// The hopping parameter, 1 / (2m + 8)
    #[arg(long, value_parser = kappa, allow_negative_numbers = true)]
    kappa: Option<f64>,
    /// Or the bare mass m, in lattice units
    #[arg(long, value_parser = mass, allow_negative_numbers = true)]
    mass: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Boundary {
    Antiperiodic,
    Periodic,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Krylov {
    /// The quicker one, unless κ is near or past its critical value
    Bicgstab,
    /// On the normal equations. It converges for any κ
    Cg,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Width {
    /// Iterations in f32, with the solution and its true residual in f64
    Mixed,
    F64,
    F32,
}

#[derive(Debug, clap::Args)]
pub struct QuarkOptions {
    #[command(flatten)]
    weight: Weight,
    /// The quark's boundary in time. In space it is periodic
    #[arg(long, value_enum, ignore_case = true, default_value_t = Boundary::Antiperiodic)]
    boundary: Boundary,
    /// The source's site
    #[arg(long, value_name = "X,Y,Z,T", default_value = "0,0,0,0", value_parser = site)]
    origin: Site,
    /// In place of a file, unit links on a lattice of this size
    #[arg(long, value_name = "EDGE", value_parser = size, conflicts_with = "files")]
    free: Option<[usize; 4]>,
    /// The Krylov method
    #[arg(long, value_enum, ignore_case = true, default_value_t = Krylov::Bicgstab)]
    solver: Krylov,
    /// The type of the solver's numbers
    #[arg(long, value_enum, ignore_case = true, default_value_t = Width::Mixed)]
    precision: Width,
    /// The largest true residual, relative to the source [default: 1e-12, or 1e-6 in f32]
    #[arg(long, value_parser = tolerance, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// A solve fails after this many iterations
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = value_parser!(u32).range(1..))]
    max_iterations: u32,
    #[command(flatten)]
    overlap: Overlap,
}

fn kappa(text: &str) -> Result<f64, String> {
    within(text, 1e-3..=0.5, "from 0.001 to 0.5")
}

fn mass(text: &str) -> Result<f64, String> {
    within(text, -3.0..=496.0, "from -3 to 496")
}

fn tolerance(text: &str) -> Result<f64, String> {
    within(text, 1e-15..=0.1, "from 1e-15 to 0.1")
}

fn site(text: &str) -> Result<Site, &'static str> {
    let coordinates: Option<Vec<usize>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    coordinates.and_then(|all| all.try_into().ok()).ok_or("write four whole numbers from 0 on, as 0,0,0,8")
}

/// All that a result depends on, but for the fields.
#[derive(Clone, Copy, Serialize)]
pub struct Quark {
    pub size: [usize; 4],
    pub kappa: f64,
    pub boundary: Boundary,
    pub origin: Site,
    pub tolerance: f64,
}

/// The gauge fields, and a solver for one of them at a time.
pub struct Background<'a> {
    pub quark: Quark,
    pub lattice: Lattice,
    files: &'a [PathBuf],
    archives: Vec<Archive>,
    setup: Setup,
    goal: Goal,
    /// With the number of its field.
    solver: Option<(usize, Solver)>,
}

impl QuarkOptions {
    /// Reads the files' headers, and prints the plan. Collective.
    pub fn open<'a>(
        &self,
        world: &World,
        common: &Common,
        console: &Console,
        files: &'a [PathBuf],
    ) -> Result<Background<'a>> {
        let archives = open_all(world, console, files)?;
        if let Some(repeat) = repeat(&archives, files) {
            bail!("{repeat}\nhelp: give each field once");
        }
        let size = self.free.unwrap_or_else(|| archives[0].size());
        let (origin, boundary) = (self.origin, self.boundary);
        ensure!(
            origin.iter().zip(size).all(|(&at, extent)| at < extent),
            "the origin {origin:?} is outside a lattice of {}\nhelp: count each coordinate from 0",
            by(size)
        );
        let (setup, goal) = (self.setup(), self.goal());
        let lattice =
            common.lattice(world, size, GaugeField::SITE_BYTES + Solver::site_bytes(setup.precision, &goal))?;
        describe(console, &lattice);
        let (Setup { kappa, .. }, Goal { method, tolerance, .. }) = (setup, goal);
        let [time, width] = [format!("{boundary:?}"), format!("{:?}", self.precision)].map(|name| name.to_lowercase());
        console.row("Quark", format!("κ = {kappa:.7}, m = {:.6}, {time} in time", 0.5 / kappa - 4.0));
        console.row("Solver", format!("{method} in {width} precision, to {tolerance:e}"));
        archives.iter().filter_map(Archive::warning).for_each(|warning| console.warn(warning));
        let quark = Quark { size, kappa, boundary, origin, tolerance };
        Ok(Background { quark, lattice, files, archives, setup, goal, solver: None })
    }

    fn setup(&self) -> Setup {
        let kappa = self.weight.kappa.or(self.weight.mass.map(|mass| 0.5 / (mass + 4.0)));
        Setup {
            is_antiperiodic: self.boundary == Boundary::Antiperiodic,
            precision: if self.precision == Width::F32 { Precision::F32 } else { Precision::F64 },
            overlaps: self.overlap.is_on(),
            ..Setup::new(kappa.expect("one of the two is required"))
        }
    }

    fn goal(&self) -> Goal {
        Goal {
            method: match self.solver {
                Krylov::Bicgstab => Method::BiCgStab,
                Krylov::Cg => Method::Cg,
            },
            is_mixed: self.precision == Width::Mixed,
            tolerance: self.tolerance.unwrap_or(if self.precision == Width::F32 { 1e-6 } else { 1e-12 }),
            most_iterations: self.max_iterations as usize,
        }
    }
}

impl Background<'_> {
    /// How many fields there are.
    pub fn count(&self) -> usize {
        self.files.len().max(1)
    }

    pub fn name(&self, field: usize) -> String {
        self.files.get(field).map_or("the free field".into(), |path| path.display().to_string())
    }

    /// Tells fields apart.
    pub fn fingerprint(&self, field: usize) -> f64 {
        self.archives.get(field).map_or(0.0, |archive| fingerprint(archive, &self.files[field]) as f64)
    }

    /// The solver for a field, which is read if it was not the last one. Collective.
    pub fn solver(&mut self, field: usize) -> Result<&mut Solver> {
        let solver = match self.solver.take() {
            Some((loaded, solver)) if loaded == field => solver,
            Some((_, mut solver)) => solver.load(&self.read(field)?).map(|()| solver)?,
            None => Solver::new(&self.read(field)?, &self.setup, self.goal)?,
        };
        Ok(&mut self.solver.insert((field, solver)).1)
    }

    fn read(&self, field: usize) -> Result<GaugeField> {
        let unit = || GaugeField::unit(&self.lattice);
        Ok(self.archives.get(field).map_or_else(unit, |archive| archive.read(&self.lattice))?)
    }

    /// A solver's failure, with its field and the options that cure it.
    pub fn explain(&self, field: usize, error: Error) -> anyhow::Error {
        let options = match error {
            Error::Unconverged { method: Method::BiCgStab, .. } => "--solver cg, --max-iterations",
            Error::Unconverged { .. } => "--max-iterations, --kappa",
            Error::Stalled { .. } => "--tolerance, --precision",
            Error::Singular { .. } => "--kappa, --mass, --boundary",
            _ => return error.into(),
        };
        anyhow!("on {}, {error} ({options})", self.name(field))
    }
}
