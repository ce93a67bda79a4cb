//! `maquette-qcd pion`: the pion's correlator and mass, from point propagators on an ensemble.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use maquette_dirac::pion::{COLUMNS, correlator_share, propagate};
use maquette_gauge::TIME;
use maquette_grid::World;
use maquette_terminal::Interrupt;
use serde::Serialize;

use super::correlator::{Solve, Summary};
use super::options::{Background, Quark, QuarkOptions};
use crate::chain::{Chain, Resume};
use crate::options::{Common, size_name};

#[derive(Debug, clap::Args)]
pub struct Pion {
    /// NERSC or ILDG files of one size, in the order of their Markov chain
    #[arg(value_name = "FILE", required_unless_present = "free")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    quark: QuarkOptions,
    /// The sources on each field, spread evenly in time from the origin
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    sources: u16,
    /// The times whose correlator gives the mass [default: from T/4 to T/2]
    #[arg(long, value_name = "FROM-TO", value_parser = window)]
    fit: Option<[usize; 2]>,
    #[command(flatten)]
    resume: Resume,
    #[command(flatten)]
    common: Common,
}

fn window(text: &str) -> Result<[usize; 2], &'static str> {
    let times =
        text.split_once(['-', ':', ',']).and_then(|(from, to)| from.trim().parse().ok().zip(to.trim().parse().ok()));
    times.filter(|(from, to)| from < to).map(Into::into).ok_or("write a time and a later one, as 8-16")
}

/// What a restart must not change. The solver is not among it, since each reaches the same residual.
#[derive(Serialize)]
pub struct Settings {
    #[serde(flatten)]
    pub quark: Quark,
    pub sources: usize,
}

/// Each step is one solve.
struct Solves<'a> {
    background: Background<'a>,
    sources: usize,
    interrupt: Interrupt,
}

impl Pion {
    pub fn execute(&self, world: &World) -> Result<()> {
        let console = self.common.console(world)?;
        let background = self.quark.open(world, &self.common, &console, &self.files)?;
        let (quark, sources) = (background.quark, usize::from(self.sources));
        let times = quark.size[TIME];
        let fit = self.fit.unwrap_or([times / 4, times / 2]);
        ensure!(fit[1] <= times / 2, "the correlator is folded at time {}\nhelp: end --fit there or before", times / 2);
        ensure!(sources <= times, "the lattice has only {times} times\nhelp: lower --sources");

        let (settings, each) = (Settings { quark, sources }, sources * COLUMNS);
        let name = format!("pion-{}-k{}", size_name(quark.size), (quark.kappa * 1e7).round() / 1e7);
        let mut run = self.resume.open(world, &name, &settings, (background.count() * each) as u64)?;
        for (field, steps) in run.history().chunks(each).enumerate() {
            ensure!(
                Solve::from(&steps[0][..]).fingerprint == background.fingerprint(field),
                "{} is not field {} of the run in {}\n\
                 help: give the same files in the same order and new ones after them, another --output, or --fresh",
                background.name(field),
                field + 1,
                run.folder().display()
            );
        }
        let mut solves = Solves { background, sources, interrupt: Interrupt::watch()? };
        let history = run.complete(&console, &mut solves)?;

        let summary = Summary::new(&settings, fit, &history, |field| solves.background.name(field));
        summary.print(&console);
        summary.write(world, &console, run.folder())?;
        console.row("Files", run.folder().display());
        self.common.finish(&console, &summary)
    }
}

impl Chain for Solves<'_> {
    fn advance(&mut self, step: u64) -> Result<Vec<f64>> {
        let (point, column) = (step as usize / COLUMNS, step as usize % COLUMNS);
        let (field, source) = (point / self.sources, point % self.sources);
        let Quark { size, mut origin, .. } = self.background.quark;
        origin[TIME] = (origin[TIME] + source * size[TIME] / self.sources) % size[TIME];
        let (world, fingerprint) = (self.background.lattice.world().clone(), self.background.fingerprint(field));
        let solver = self.background.solver(field)?;
        match propagate(solver, origin, column, &mut |_| !world.any(self.interrupt.is_raised())) {
            Ok(convergence) => Ok(Solve { fingerprint, convergence, share: &correlator_share(solver, origin) }.into()),
            Err(error) => Err(self.background.explain(field, error)),
        }
    }

    fn survives_failure(&self) -> bool {
        true
    }

    fn status(&self, history: &[Vec<f64>]) -> String {
        let field = history.len() / (self.sources * COLUMNS);
        format!("(field {} of {})", field + 1, self.background.count())
    }
}
