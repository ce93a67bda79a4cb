//! The coefficients as text, JSON and plots.

use std::path::Path;

use anyhow::Result;
use maquette_grid::World;
use maquette_nspt::{Coefficient, Coefficients, Settings};
use maquette_terminal::Console;
use serde::Serialize;

use super::Physics;
use crate::plot::{Mark, Plot, Scale};

const CURVE_POINTS: u32 = 20;

fn list(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(f64::to_string)).join(", ")
}

pub(super) fn plan(console: &Console, Physics { settings, .. }: &Physics, steps: u64) {
    let Settings { order, flavours, mass, step_sizes, warm_up, .. } = settings;
    console.row("Series", format!("1 - P = sum of c_n / beta^n, up to n = {order}"));
    if *flavours > 0 {
        let counterterms = String::from_iter((1..mass.len()).map(|n| format!(" {:+}/beta^{n}", mass[n])));
        console.row("Quarks", format!("flavours: {flavours}, mass: {}{counterterms}", mass[0]));
    }
    console.row("Steps", format!("{warm_up} to warm up and {steps} measured, of size {}", list(step_sizes)));
}

#[derive(Serialize)]
pub(super) struct Outcome<'a> {
    #[serde(flatten)]
    physics: &'a Physics,
    steps: u64,
    #[serde(flatten)]
    found: Coefficients,
    seconds_per_step: Option<f64>,
    warnings: Vec<String>,
}

impl<'a> Outcome<'a> {
    pub fn new(physics: &'a Physics, steps: u64, found: Coefficients, seconds_per_step: Option<f64>) -> Self {
        let mut outcome = Self { physics, steps, found, seconds_per_step, warnings: Vec::new() };
        outcome.warnings = outcome.doubts();
        outcome
    }

    fn named(&self) -> impl Iterator<Item = (String, &Coefficient)> {
        let Coefficients { coefficients, quenched, quark_terms } = &self.found;
        let rest = quenched.iter().skip(1).map(|c| (c, "_quenched")).chain(quark_terms.iter().map(|c| (c, "_quarks")));
        coefficients.iter().map(|c| (c, "")).chain(rest).map(|(c, kind)| (format!("c{}{kind}", c.order), c))
    }

    fn doubts(&self) -> Vec<String> {
        let about = |is_doubtful: fn(&Coefficient) -> bool, doubt: &str| {
            let names = Vec::from_iter(self.named().filter(|(_, c)| is_doubtful(c)).map(|(name, _)| name));
            (!names.is_empty()).then(|| format!("{}: {doubt}", names.join(", ")))
        };
        let Physics { size, settings } = self.physics;
        let usual = settings.usual_warm_up(*size);
        let doubts = [
            (settings.warm_up < usual)
                .then(|| format!("a warm-up of under {usual} steps may leave the values too low")),
            about(|c| !c.estimate.reliable, "too few independent measurements for a sound error; take more --steps"),
            about(|c| !c.extrapolated, "the error leaves out that of the step size; give three or more --step-sizes"),
            about(Coefficient::fits_badly, "the step sizes do not fit one curve; take smaller ones, or more --steps"),
        ];
        doubts.into_iter().flatten().collect()
    }

    pub fn print(&self, console: &Console) {
        for (name, Coefficient { estimate, chi_squared, degrees_of_freedom: degrees, .. }) in self.named() {
            let unit = if name.ends_with("quarks") { " a flavour" } else { "" };
            let fit = if *degrees > 0 { format!("chi2/dof {chi_squared:.1}/{degrees}") } else { String::new() };
            console.row(&name, format!("{:<32} {fit}", format!("{estimate}{unit}")).trim_end());
        }
        if let Some(seconds) = self.seconds_per_step {
            console.row("Speed", format!("{:.3} ms a step", 1e3 * seconds));
        }
        self.warnings.iter().for_each(|warning| console.warn(warning));
    }

    /// One for each coefficient. Collective.
    pub fn plot(&self, world: &World, folder: &Path) -> Result<()> {
        let sizes = &self.physics.settings.step_sizes;
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        self.named().try_for_each(|(name, coefficient)| {
            let curve = (0..=CURVE_POINTS).map(|at| largest * f64::from(at) / f64::from(CURVE_POINTS));
            let caption = format!("{name} = {}. Bars are one standard error.", coefficient.estimate);
            Plot::new(
                &format!("{name} against the step size"),
                &caption,
                ("Step size", Scale::Linear),
                (&name, Scale::Fitted),
            )
            .estimates("Measured", sizes.iter().copied().zip(coefficient.by_step_size.iter().copied()))
            .curve("Fit", Mark::Line, curve.map(|size| [size, coefficient.at(size)]))
            .estimates("Result", [(0.0, coefficient.estimate)])
            .write(world, &folder.join(format!("{name}.svg")))
        })
    }
}
