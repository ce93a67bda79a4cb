//! Wilson loops: their options, their means over fields, and how they are shown.

use anyhow::{Result, ensure};
use maquette_gauge::statistics::jackknife;
use maquette_gauge::{Estimate, GaugeField, Planes};
use maquette_terminal::Console;
use serde::Serialize;

use crate::plot::{Plot, Scale};

/// The longest side if none is asked for.
const USUAL: usize = 4;

#[derive(Debug, clap::Args)]
pub struct LoopOptions {
    /// Measure Wilson loops up to N × N links, or with 0 none [default: 4, or half of the shortest extent if less]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=32))]
    loops: Option<u8>,
    /// Where the loops lie
    #[arg(long, value_enum, default_value = "all")]
    planes: Orientation,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Orientation {
    /// In all six planes
    All,
    /// R in space, and T in time
    Time,
    /// In the three planes of space
    Space,
}

/// Which loops are measured.
#[derive(Clone, Copy, Serialize)]
pub struct Loops {
    loops: usize,
    planes: Orientation,
}

impl LoopOptions {
    pub fn on(&self, size: [usize; 4]) -> Result<Loops> {
        let axes = if self.planes == Orientation::Space { 3 } else { 4 };
        let shortest = size.into_iter().take(axes).fold(usize::MAX, usize::min);
        let loops = self.loops.map_or(USUAL.min(shortest / 2), usize::from);
        ensure!(
            loops < shortest,
            "a side of {loops} links reaches around an extent of {shortest}\nhelp: lower --loops, or use a larger lattice"
        );
        Ok(Loops { loops, planes: self.planes })
    }
}

impl Loops {
    /// How many numbers a measurement gives.
    pub fn count(self) -> usize {
        self.loops * self.loops
    }

    /// The memory of a site, with its links.
    pub fn site_bytes(self) -> usize {
        GaugeField::SITE_BYTES * if self.loops == 0 { 1 } else { 2 }
    }

    /// With T varying fastest. Collective.
    pub fn measure(self, field: &GaugeField) -> Result<Vec<f64>> {
        let planes = match self.planes {
            Orientation::All => Planes::All,
            Orientation::Time => Planes::Temporal,
            Orientation::Space => Planes::Spatial,
        };
        Ok(if self.loops == 0 { Vec::new() } else { field.wilson_loops(self.loops, planes)?.concat() })
    }

    /// R and T of each number of a measurement.
    pub fn sides(self) -> impl Iterator<Item = (usize, usize)> {
        (1..=self.loops).flat_map(move |r| (1..=self.loops).map(move |t| (r, t)))
    }

    /// Over measurements in the order of their chain.
    pub fn average(self, chain: &[&[f64]]) -> LoopMeans {
        let estimate = |corners: &[(usize, usize)], function: fn(&[f64]) -> f64| {
            let pick = |row: &&[f64]| Vec::from_iter(corners.iter().map(|(r, t)| row[(r - 1) * self.loops + t - 1]));
            let (r, t) = corners[0];
            Loop { r, t, mean: jackknife(&Vec::from_iter(chain.iter().map(pick)), function) }
        };
        let creutz =
            |r| estimate(&[(r, r), (r - 1, r - 1), (r, r - 1), (r - 1, r)], |w| (w[2] * w[3] / w[0] / w[1]).ln());
        let sides = || self.sides().filter(|_| !chain.is_empty());
        LoopMeans {
            wilson_loops: sides().map(|sides| estimate(&[sides], |w| w[0])).collect(),
            creutz_ratios: sides().filter(|&(r, t)| r == t && r > 1).map(|(r, _)| creutz(r)).collect(),
            loop_measurements: chain.len(),
            is_symmetric: self.planes != Orientation::Time,
        }
    }
}

#[derive(Serialize)]
struct Loop {
    r: usize,
    t: usize,
    #[serde(flatten)]
    mean: Estimate,
}

#[derive(Serialize)]
pub struct LoopMeans {
    wilson_loops: Vec<Loop>,
    creutz_ratios: Vec<Loop>,
    loop_measurements: usize,
    #[serde(skip)]
    is_symmetric: bool,
}

impl LoopMeans {
    pub fn print(&self, console: &Console) {
        for Loop { r, t, mean } in self.wilson_loops.iter().filter(|found| !self.is_symmetric || found.r <= found.t) {
            console.row(&format!("W({r}, {t})"), mean);
        }
        for Loop { r, mean, .. } in &self.creutz_ratios {
            let text = if mean.value.is_finite() { mean.to_string() } else { "lost in the noise".into() };
            console.row(&format!("Creutz χ({r})"), text);
        }
        if self.loop_measurements > 1 && self.wilson_loops.iter().any(|found| !found.mean.reliable) {
            console.warn("some loops have fewer than 25 independent measurements, so their errors may be too small");
        }
    }

    pub fn plot(&self) -> Option<Plot> {
        let count = self.loop_measurements;
        let caption = format!(
            "Means of Re Tr U / 3 over {count} fields, with one standard error. Those lost in it are left out."
        );
        let plot = Plot::new("Wilson loops", &caption, ("T", Scale::Linear), ("W(R, T)", Scale::Logarithmic));
        let add = |plot: Plot, row: &[Loop]| {
            plot.estimates(&format!("R = {}", row[0].r), row.iter().map(|found| (found.t as f64, found.mean)))
        };
        (!self.wilson_loops.is_empty()).then(|| self.wilson_loops.chunk_by(|a, b| a.r == b.r).fold(plot, add))
    }
}
