//! What the solves on an ensemble measured: on the terminal, as JSON, as a table and as plots.

use std::path::Path;

use anyhow::Result;
use maquette_dirac::Convergence;
use maquette_dirac::pion::{COLUMNS, effective_mass};
use maquette_fields::Table;
use maquette_gauge::statistics::{jackknife, mean};
use maquette_gauge::{Estimate, TIME};
use maquette_grid::World;
use maquette_terminal::{Console, on_root};
use serde::Serialize;

use super::pion::Settings;
use crate::chain::SUMMARY;
use crate::plot::{Mark, Plot, Scale};

/// The share of a slice's amplitude that the residual may be.
const RESOLVED: f64 = 1e-3;
/// The effective mass has no plateau if it changes by this many errors, and by this share, over the fit.
const SLOPE: (f64, f64) = (3.0, 0.005);

/// One step of a run, which keeps it as numbers.
pub struct Solve<'a> {
    pub fingerprint: f64,
    pub convergence: Convergence,
    /// Of the correlator.
    pub share: &'a [f64],
}

impl From<Solve<'_>> for Vec<f64> {
    fn from(Solve { fingerprint, convergence, share }: Solve) -> Self {
        [&[fingerprint, convergence.iterations as f64, convergence.residual], share].concat()
    }
}

impl<'a> From<&'a [f64]> for Solve<'a> {
    fn from(numbers: &'a [f64]) -> Self {
        let convergence = Convergence { iterations: numbers[1] as usize, residual: numbers[2] };
        Self { fingerprint: numbers[0], convergence, share: &numbers[3..] }
    }
}

/// The solves on one field.
#[derive(Serialize)]
pub struct Measured {
    file: String,
    /// Of all solves.
    iterations: usize,
    /// The largest.
    residual: f64,
    /// The mean over the sources.
    correlator: Vec<f64>,
}

impl Measured {
    pub fn new(file: String, steps: &[Vec<f64>]) -> Self {
        let solves = || steps.iter().map(|step| Solve::from(&step[..]));
        let (times, sources) = (solves().next().map_or(0, |solve| solve.share.len()), steps.len() / COLUMNS);
        Self {
            file,
            iterations: solves().map(|solve| solve.convergence.iterations).sum(),
            residual: solves().map(|solve| solve.convergence.residual).fold(0.0, f64::max),
            correlator: (0..times)
                .map(|t| solves().map(|solve| solve.share[t]).sum::<f64>() / sources as f64)
                .collect(),
        }
    }
}

impl AsRef<[f64]> for Measured {
    fn as_ref(&self) -> &[f64] {
        &self.correlator
    }
}

/// Says how the solves went, and warns if the correlator is too small for their residual.
pub fn print_solves(console: &Console, fields: &[Measured], solves: usize) {
    let iterations = fields.iter().map(|field| field.iterations).sum::<usize>() as f64 / solves as f64;
    let residual = fields.iter().map(|field| field.residual).fold(0.0, f64::max);
    console.row(
        "Solves",
        format!("{solves} of {iterations:.0} iterations on average, true residuals up to {residual:.1e}"),
    );
    let is_faint = |Measured { correlator, residual, .. }: &Measured| {
        correlator.iter().any(|value| RESOLVED * (value / correlator[0]).sqrt() < *residual)
    };
    if fields.iter().any(is_faint) {
        console
            .warn("far from the source, the propagator is too small for this residual to resolve: lower --tolerance");
    }
}

#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    settings: &'a Settings,
    fit: [usize; 2],
    /// The mean of the effective masses within the fit.
    pion_mass: Estimate,
    /// Whether the effective mass still changes there.
    slopes: bool,
    correlator: Vec<Estimate>,
    /// Between each time and the next, up to T/2.
    effective_mass: Vec<Estimate>,
    fields: Vec<Measured>,
}

impl<'a> Summary<'a> {
    pub fn new(settings: &'a Settings, fit: [usize; 2], history: &[Vec<f64>], name: impl Fn(usize) -> String) -> Self {
        let steps = history.chunks(settings.sources * COLUMNS).enumerate();
        let fields = Vec::from_iter(steps.map(|(field, steps)| Measured::new(name(field), steps)));
        let ([from, to], times) = (fit, settings.quark.size[TIME]);
        let pion_mass =
            jackknife(&fields, |c| (from..to).map(|t| effective_mass(c, t)).sum::<f64>() / (to - from) as f64);
        let change = jackknife(&fields, |c| effective_mass(c, from) - effective_mass(c, to - 1));
        Self {
            settings,
            fit,
            pion_mass,
            // From one field the error is NaN, which `max` passes over.
            slopes: change.value.abs() > (SLOPE.0 * change.error).max(SLOPE.1 * pion_mass.value),
            correlator: (0..times).map(|t| mean(&Vec::from_iter(fields.iter().map(|f| f.correlator[t])))).collect(),
            effective_mass: (0..times / 2).map(|t| jackknife(&fields, |c| effective_mass(c, t))).collect(),
            fields,
        }
    }

    pub fn print(&self, console: &Console) {
        let (count, [from, to]) = (self.fields.len(), self.fit);
        print_solves(console, &self.fields, count * self.settings.sources * COLUMNS);
        console.row("Time", format!("{:<26} Effective mass", "Correlator"));
        for (time, correlator) in self.correlator.iter().enumerate().take(self.effective_mass.len() + 1) {
            let mass = self.effective_mass.get(time).filter(|mass| mass.value.is_finite());
            let row = format!("{correlator:<26} {}", mass.map_or_else(String::new, Estimate::to_string));
            console.row(&time.to_string(), row.trim_end());
        }
        if !self.pion_mass.value.is_finite() || self.pion_mass.error == f64::INFINITY {
            return console
                .warn(format!("the correlator does not keep falling from time {from} to {to}: change --fit"));
        }
        let basis = if count == 1 { "one field, so with no error".into() } else { format!("{count} fields") };
        console.row("Pion mass", format!("{} from times {from} to {to} of {basis}", self.pion_mass));
        if self.slopes {
            console.warn("the effective mass has no plateau there, which its error leaves out: start --fit later");
        }
        if count > 1 && !self.pion_mass.reliable {
            console.warn("there are fewer than 25 independent fields, so the errors may be too small");
        }
    }

    /// Collective.
    pub fn write(&self, world: &World, console: &Console, folder: &Path) -> Result<()> {
        let mut table = Table::new(&["time", "correlator", "error"]);
        timed(&self.correlator, 0.0).for_each(|(time, at)| table.push(&[time, at.value, at.error]));
        on_root(world, || Ok(table.write(folder.join("correlator.csv"))?))?;

        let (kappa, time) = (self.settings.quark.kappa, || ("Time", Scale::Linear));
        let caption = format!("κ = {kappa:.7}. Fields: {}. The pion's mass is {}.", self.fields.len(), self.pion_mass);
        Plot::new("Pion correlator", &caption, time(), ("C(t)", Scale::Logarithmic))
            .estimates("Correlator", timed(&self.correlator, 0.0))
            .write(world, &folder.join("correlator.svg"))?;
        let level = self.fit.map(|time| [time as f64, self.pion_mass.value]);
        Plot::new("Effective mass of the pion", &caption, time(), ("Mass, in lattice units", Scale::Fitted))
            .estimates("Effective mass", timed(&self.effective_mass, 0.5))
            .curve("Fit", Mark::Guide, level.into_iter().filter(|[_, mass]| mass.is_finite()))
            .write(world, &folder.join("mass.svg"))?;
        console.json(Some(&folder.join(SUMMARY)), self)
    }
}

/// Those that have a value, each with its time.
fn timed(estimates: &[Estimate], offset: f64) -> impl Iterator<Item = (f64, Estimate)> {
    (0..)
        .map(move |time| f64::from(time) + offset)
        .zip(estimates.iter().copied())
        .filter(|(_, at)| at.value.is_finite())
}
