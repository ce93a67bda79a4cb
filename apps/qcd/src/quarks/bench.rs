//! `maquette-qcd bench`: how fast the solvers' operator runs.

use std::array::from_fn;

use anyhow::{Result, ensure};
use maquette_dirac::{FLOPS_PER_SITE, Measure, Operator, Parity, Precision, Setup};
use maquette_gauge::{Complex64, GaugeField, Random, Stream};
use maquette_grid::World;
use maquette_terminal::time_rounds;
use serde::Serialize;

use super::options::Overlap;
use crate::options::{Common, describe, size};

const KAPPA: f64 = 0.125;
const SEED: u64 = 1;
/// A round goes over at least this many sites, on all ranks together.
const ROUND_SITES: u64 = 2_000_000;
/// And it applies the operator from this often to that often.
const ROUND_APPLICATIONS: [u64; 2] = [2, 2000];

#[derive(Debug, clap::Args)]
pub struct Bench {
    /// The lattice: 32 for 32⁴, 24x48 for 24³ × 48, or x, y, z and t
    #[arg(long, value_name = "EDGE", default_value = "32", value_parser = size)]
    size: [usize; 4],
    /// The type of the links and the spinors
    #[arg(long, value_enum, ignore_case = true, default_value_t = Width::F64)]
    precision: Width,
    /// Time exactly this many applications, in one round [default: rounds for about 2 s]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    applications: Option<u64>,
    #[command(flatten)]
    overlap: Overlap,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Width {
    F64,
    F32,
}

#[derive(Serialize)]
struct Rates {
    /// In the fastest round.
    gflops: f64,
    mean_gflops: f64,
    applications: u64,
    seconds: f64,
    size: [usize; 4],
    precision: Width,
    vectors: String,
    threads: usize,
    ranks: [usize; 4],
    overlap: bool,
    /// What rank 0 sends in a hop.
    message_bytes: Vec<usize>,
    /// The norm of the result over that of the input, which no choice of ranks or threads changes.
    gain: f64,
}

impl Bench {
    pub fn execute(&self, world: &World) -> Result<()> {
        let console = self.common.console(world)?;
        let precision = match self.precision {
            Width::F64 => Precision::F64,
            Width::F32 => Precision::F32,
        };
        let site_bytes = GaugeField::SITE_BYTES + Operator::site_bytes(precision, 3);
        let lattice = self.common.lattice(world, self.size, site_bytes)?;
        describe(&console, &lattice);
        let setup = Setup { precision, overlaps: self.overlap.is_on(), ..Setup::new(KAPPA) };
        let mut operator = Operator::new(&GaugeField::random(&lattice, SEED)?, &setup)?;
        let (vectors, message_bytes) = (operator.setup().isa.to_string(), operator.message_sizes());
        console.row("Kernel", format!("{vectors}, in f{}", 8 * precision.bytes()));

        let [mut input, mut output] = [operator.field(Parity::Even)?, operator.field(Parity::Even)?];
        let mut between = operator.field(Parity::Odd)?;
        operator.fill(&mut input, &|site| {
            let mut random = Random::new(SEED, Stream::FREE, 0, lattice.index(site));
            let sign = |number: f64| (number - 0.5).signum();
            from_fn(|_| from_fn(|_| random.uniforms()).map(|[re, im]| Complex64::new(sign(re), sign(im))))
        });
        // This also touches every page before the clock starts.
        let square = operator.schur(&mut output, &input, &mut between, false, Measure::Square).square;
        let volume = lattice.volume() as u64;
        let [fewest, most] = ROUND_APPLICATIONS;
        let round = self.applications.unwrap_or(ROUND_SITES.div_ceil(volume).clamp(fewest, most));
        let times = time_rounds(world, &console, self.applications.is_some(), || {
            operator.busy(|operator| {
                for _ in 0..round {
                    operator.schur(&mut output, &input, &mut between, false, Measure::Nothing);
                }
            })
        });

        let rate = |seconds: f64| (FLOPS_PER_SITE * volume) as f64 * round as f64 / seconds / 1e9;
        let (seconds, fastest) = (times.iter().sum(), times.iter().copied().fold(f64::MAX, f64::min));
        ensure!(fastest > 0.0, "the clock did not move\nhelp: leave out `--compute none`, or use several ranks");
        let rates = Rates {
            gflops: rate(fastest),
            mean_gflops: rate(seconds / times.len() as f64),
            applications: round * times.len() as u64,
            seconds,
            size: self.size,
            precision: self.precision,
            vectors,
            threads: lattice.workers().threads(),
            ranks: lattice.decomposition().ranks(),
            overlap: setup.overlaps,
            message_bytes,
            gain: (square / (12 * volume) as f64).sqrt(),
        };
        let Rates { gflops, mean_gflops, applications, .. } = rates;
        console.row(
            "Speed",
            format!("{gflops:.1} Gflop/s at best, and {mean_gflops:.1} over {applications} applications"),
        );
        self.common.finish(&console, &rates)
    }
}
