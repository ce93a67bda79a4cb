//! What is measured of a free surface as a run goes: its liquid, its gas and its bubbles.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use maquette_fields::Table;
use maquette_surface::Solver;

use super::plan::{Plan, in_metres};
use crate::case::Case;
use crate::console::Console;
use crate::quantity::{Length, short};

#[rustfmt::skip]
pub const SURFACE: [&str; 19] = [
    "time", "mass", "volume", "x_min", "y_min", "z_min", "x_max", "y_max", "z_max",
    "bubbles", "porosity", "mean_diameter", "sauter_diameter", "largest_diameter",
    "free_gas", "dissolved_gas", "released_gas", "vented_gas", "wet_cells",
];
pub const BUBBLES: [&str; 8] = ["time", "bubble", "x", "y", "z", "volume", "diameter", "pressure"];

/// In cells. A smaller bubble is not resolved: it counts towards the porosity, and is not listed.
const SMALLEST_DIAMETER: f64 = 3.0;

/// Whether a mould keeps all gas from the case's vents. Collective.
pub fn is_sealed(solver: &Solver, case: &Case, plan: &Plan) -> bool {
    let has_mould = !case.liquid.is_empty() && case.bodies.iter().any(|body| body.inside);
    has_mould && plan.borders.vents() != [[false; 2]; 3] && solver.bubbles().iter().all(|bubble| !bubble.is_open)
}

/// Adds a row for the whole flow, and one for each bubble, unless the flow has blown up. Collective.
pub fn record(solver: &Solver, plan: &Plan, surface: &mut Table, list: &mut Table) {
    let Ok(census) = solver.census() else { return };
    let (scales, time) = (plan.scales, solver.steps() as f64 * plan.scales.step);
    let (cell, mut void, mut diameters) = (scales.cell.powi(3) / plan.depth(), 0.0, Vec::new());
    for bubble in solver.bubbles().into_iter().filter(|bubble| !bubble.is_open) {
        let across = if plan.is_flat { (4.0 / PI * bubble.volume).sqrt() } else { (6.0 / PI * bubble.volume).cbrt() };
        void += bubble.volume;
        if across >= SMALLEST_DIAMETER {
            let ([x, y, z], diameter) = (in_metres(&plan.lattice, bubble.centre), across * scales.cell);
            list.push(&[
                time,
                bubble.number as f64,
                x,
                y,
                z,
                bubble.volume * cell,
                diameter,
                bubble.pressure * scales.pressure(),
            ]);
            diameters.push(diameter);
        }
    }
    let moment = |power: i32| diameters.iter().map(|diameter| diameter.powi(power)).sum::<f64>();
    let mean = |power: i32| if diameters.is_empty() { 0.0 } else { moment(power) / moment(power - 1) };
    let mut row = vec![time, census.mass * cell * scales.density, census.volume * cell];
    row.extend(census.bounds.iter().flat_map(|&corner| in_metres(&plan.lattice, corner)));
    row.extend([diameters.len() as f64, void / (void + census.volume), mean(1), mean(3 - i32::from(plan.is_flat))]);
    row.push(diameters.iter().copied().fold(0.0, f64::max));
    row.extend([census.free, census.dissolved, census.released, census.vented].map(|gas| gas * cell));
    row.push((census.liquid_cells + census.interface_cells) as f64);
    surface.push(&row);
}

/// The table's last row, and the largest changes in what must be conserved.
#[derive(Debug, serde::Serialize)]
pub struct Outcome(BTreeMap<&'static str, f64>);

impl Outcome {
    pub fn new(surface: &Table) -> Option<Self> {
        let (first, last) = (surface.rows.first()?, surface.rows.last()?);
        let mut values = BTreeMap::from_iter(SURFACE.into_iter().zip(last.iter().copied()).skip(1));
        let at =
            |row: &[f64], name: &str| SURFACE.iter().position(|column| *column == name).map_or(0.0, |index| row[index]);
        let held = |row: &[f64]| at(row, "free_gas") + at(row, "dissolved_gas");
        let gas = |row: &[f64]| held(row) + at(row, "vented_gas") - at(row, "released_gas");
        let largest = |of: &dyn Fn(&[f64]) -> f64| surface.rows.iter().map(|row| of(row).abs()).fold(0.0, f64::max);
        values.insert("mass_drift", largest(&|row| at(row, "mass") / at(first, "mass") - 1.0));
        values.insert("gas_drift", largest(&|row| (gas(row) - gas(first)) / held(row).max(held(first))));
        Some(Self(values))
    }

    pub fn print(&self, console: &Console) {
        let [mass, gas] = ["mass_drift", "gas_drift"].map(|name| self.0[name].max(f64::EPSILON));
        if self.0["bubbles"] > 0.0 {
            let (count, mean, porosity) =
                (self.0["bubbles"], Length::new(self.0["mean_diameter"]), 100.0 * self.0["porosity"]);
            console
                .row("bubbles", format_args!("{count}, with a mean diameter of {mean}; porosity {}%", short(porosity)));
        }
        console.row("conserved", format_args!("liquid to {mass:.0e}, and gas to {gas:.0e}"));
    }
}
