//! `nspt`: the plaquette's series in 1/β, by numerical stochastic perturbation theory.

mod output;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use maquette_grid::World;
use maquette_nspt::{Coefficients, Integrator, Layout, Networks, Role, Settings, Study};
use maquette_terminal::Interrupt;
use serde::Serialize;

use crate::chain::{Chain, Resume, SUMMARY};
use crate::options::{Common, describe, size, size_name};

/// Every measurement is kept, and is written into each checkpoint.
const MOST_MEASUREMENTS: u64 = 1 << 24;
const MOST_STEPS: u64 = 4_000_000;

#[derive(Debug, clap::Args)]
pub struct Nspt {
    /// The lattice: an edge, as 8; space and time, as 8x16; or all four extents
    #[arg(long, default_value = "4", value_parser = size)]
    size: [usize; 4],
    /// The last power of 1/β, which is the number of loops
    #[arg(long, value_name = "N", default_value_t = 2)]
    order: usize,
    /// Flavours of Wilson quarks
    #[arg(long, visible_aliases = ["flavors", "nf"], value_name = "N", default_value_t = 0)]
    flavours: u32,
    /// Their bare mass, and after commas any counterterms of 1/β, 1/β² and so on
    #[arg(long, value_name = "M", default_value = "0", value_delimiter = ',', allow_hyphen_values = true)]
    mass: Vec<f64>,
    /// Measured steps at each step size
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(2..=MOST_STEPS))]
    steps: u64,
    /// Steps before those [default: enough for the lattice and the order]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=MOST_STEPS))]
    warm_up: Option<u64>,
    /// The step sizes to extrapolate from [default: 0.05,0.1,0.15,0.2, or half of those for euler]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    step_sizes: Vec<f64>,
    /// How a Langevin step is taken
    #[arg(long, default_value = "midpoint", value_parser = PossibleValuesParser::new(["midpoint", "euler"]).map(integrator))]
    integrator: Integrator,
    /// Of the random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    resume: Resume,
    #[command(flatten)]
    sharing: Sharing,
}

/// The options that change a run's speed, and not its result.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Layout")]
struct Sharing {
    /// In aurora, some ranks of each node do nothing but Fourier transforms
    #[arg(long, default_value = "plain", value_parser = ["plain", "aurora"])]
    layout: String,
    /// How many of those each other rank has [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    fft_ranks: Option<u16>,
    /// Wait for each of their transforms, to see what the overlap gains
    #[arg(long)]
    no_overlap: bool,
    /// Under `maquette run`, the network for halos [default in aurora: torus]
    #[arg(long, value_name = "NAME")]
    halo_network: Option<String>,
    /// Likewise for transforms and sums [default in aurora: infiniband]
    #[arg(long, value_name = "NAME")]
    fft_network: Option<String>,
}

/// All that a restart must not change.
#[derive(Serialize)]
struct Physics {
    size: [usize; 4],
    #[serde(flatten)]
    settings: Settings,
}

fn integrator(name: String) -> Integrator {
    if name == "euler" { Integrator::Euler } else { Integrator::Midpoint }
}

impl Sharing {
    fn role(&self, world: &World, settings: &Settings) -> Result<Role> {
        let (halos, fft) = (self.halo_network.as_deref(), self.fft_network.as_deref());
        if self.layout == "plain" {
            let has_no_use = self.fft_ranks.is_some() || self.no_overlap;
            ensure!(!has_no_use, "--fft-ranks and --no-overlap are about FFT ranks\nhelp: add --layout aurora");
            return Ok(Role::take(world, Layout::Plain, Networks { halos, fft })?);
        }
        ensure!(
            settings.has_quarks(),
            "the FFT ranks of --layout aurora would have nothing to do\n\
             help: give --flavours and an --order of 2 or more, or leave out --layout"
        );
        let layout = Layout::Aurora { fft_ranks: self.fft_ranks.unwrap_or(2).into(), overlaps: !self.no_overlap };
        Ok(Role::take(world, layout, Networks { halos: halos.or(Some("torus")), fft: fft.or(Some("infiniband")) })?)
    }
}

impl Nspt {
    fn physics(&self) -> Result<Physics> {
        let Self { size, order, flavours, integrator, seed, .. } = *self;
        let step_sizes = match (self.step_sizes.is_empty(), integrator) {
            (false, _) => self.step_sizes.clone(),
            (true, Integrator::Midpoint) => vec![0.05, 0.1, 0.15, 0.2],
            (true, Integrator::Euler) => vec![0.025, 0.05, 0.075, 0.1],
        };
        let mut settings =
            Settings { order, flavours, mass: self.mass.clone(), step_sizes, integrator, warm_up: 0, seed };
        settings.check()?;
        ensure!(flavours > 0 || self.mass == [0.0], "there is a --mass, but no quarks\nhelp: give --flavours too");
        ensure!(
            self.mass.len() < order.max(2),
            "--mass has {} terms, and the last would change nothing up to order {order}\n\
             help: write decimals with a point, or raise --order",
            self.mass.len()
        );
        settings.warm_up = self.warm_up.unwrap_or(settings.usual_warm_up(size));
        let (warm_up, most) = (settings.warm_up, MOST_MEASUREMENTS / settings.measurements() as u64);
        ensure!(warm_up <= MOST_STEPS, "the warm-up would take {warm_up} steps\nhelp: use larger --step-sizes");
        ensure!(self.steps <= most, "these settings allow at most {most} steps\nhelp: average runs with several seeds");
        Ok(Physics { size, settings })
    }

    /// Collective.
    pub fn execute(&self, everyone: &World) -> Result<()> {
        let physics = self.physics()?;
        let Physics { size, settings } = &physics;
        let teams = match self.sharing.role(everyone, settings)? {
            Role::Lattice(teams) => teams,
            // It must outlast Ctrl-C, until the others have saved the run.
            Role::Fft(server) => return Interrupt::watch().map(|_| server.serve()),
        };
        let world = teams.lattice();
        let (console, lattice) =
            (self.common.console(world)?, self.common.lattice(world, *size, settings.site_bytes())?);
        let name = format!("nspt-{}-order{}-nf{}", size_name(*size), settings.order, settings.flavours);
        let mut run = self.resume.open(world, &name, &physics, settings.warm_up + self.steps)?;
        describe(&console, &lattice);
        if everyone.size() > world.size() {
            console.row("FFT ranks", everyone.size() - world.size());
        }
        output::plan(&console, &physics, self.steps);

        let mut chains = Chains { study: Study::new(&lattice, &teams, settings)?, settings, steps: 0, seconds: 0.0 };
        let found = Coefficients::new(settings, &run.complete(&console, &mut chains)?);
        let seconds_per_step = (chains.steps > 0).then(|| chains.seconds / chains.steps as f64);
        let outcome = output::Outcome::new(&physics, self.steps, found, seconds_per_step);
        outcome.print(&console);
        self.common.finish(&console, &outcome)?;
        outcome.plot(world, run.folder())?;
        console.json(Some(&run.folder().join(SUMMARY)), &outcome)?;
        console.row("Files", run.folder().display());
        Ok(())
    }
}

struct Chains<'a> {
    study: Study<'a>,
    settings: &'a Settings,
    /// The measured steps of this process, and their time.
    steps: u64,
    seconds: f64,
}

impl Chain for Chains<'_> {
    fn advance(&mut self, step: u64) -> Result<Vec<f64>> {
        let (start, measured) = (Instant::now(), self.study.advance(step)?);
        if !measured.is_empty() {
            (self.steps, self.seconds) = (self.steps + 1, self.seconds + start.elapsed().as_secs_f64());
        }
        Ok(measured)
    }

    fn save(&self, _: &World, path: &Path, header: &[u8]) -> Result<()> {
        Ok(self.study.save(path, header)?)
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        Ok(self.study.load(path)?)
    }

    fn status(&self, history: &[Vec<f64>]) -> String {
        if (history.len() as u64) < self.settings.warm_up { "(warming up)".into() } else { String::new() }
    }
}
