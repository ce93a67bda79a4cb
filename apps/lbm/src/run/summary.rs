//! The result of a run, as text and as JSON.

use std::array::from_fn;
use std::collections::BTreeMap;

use maquette_fields::Table;
use serde::Serialize;

use super::foam::Outcome;
use super::history::{History, column};
use super::plan::{Figures, Plan};
use crate::console::Console;
use crate::quantity::{Time, short};
use crate::settle::{frequency, mean};
use crate::space::{listed, norm};

/// A force that swings by less than this share of its size has no frequency worth telling.
const LEAST_SWING: f64 = 0.01;

#[derive(Debug, Serialize)]
struct Loaded {
    name: String,
    force: [f64; 3],
    torque: [f64; 3],
    frequency_hertz: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    steps: u64,
    seconds: f64,
    steady: bool,
    mean_from_seconds: Option<f64>,
    mlups: Option<f64>,
    loads: Vec<Loaded>,
    probes: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    surface: Option<Outcome>,
    warnings: Vec<String>,
    /// Those that were not known at the start.
    #[serde(skip)]
    doubts: Vec<String>,
}

/// The rows from a time on, or else the last one.
fn window(table: &Table, from: Option<f64>) -> Table {
    let last = table.rows.len().saturating_sub(1);
    let first = from.map_or(last, |from| table.rows.partition_point(|row| row[0] < from).min(last));
    Table { columns: table.columns.clone(), rows: table.rows[first..].into() }
}

fn loaded(table: &Table, first: usize) -> Loaded {
    let series: [Vec<f64>; 6] = from_fn(|part| column(table, first + part));
    let [force, torque] = [0, 3].map(|start| from_fn(|axis| mean(&series[start + axis])));
    let swing = |axis: usize| series[axis].iter().fold(0.0, |most: f64, value| most.max((value - force[axis]).abs()));
    let liveliest = (0..3).max_by(|&one, &other| swing(one).total_cmp(&swing(other))).unwrap_or(0);
    let cycles = frequency(&series[liveliest]).filter(|_| swing(liveliest) > LEAST_SWING * norm(force));
    Loaded {
        name: table.columns[first].trim_end_matches(".fx").into(),
        force,
        torque,
        frequency_hertz: cycles.map(|cycles| cycles / (table.rows[1][0] - table.rows[0][0])),
    }
}

impl<'a> Summary<'a> {
    /// Values are means from `mean_from` on, or else the last ones.
    pub fn new(
        plan: &'a Plan,
        history: &History,
        steps: u64,
        steady: bool,
        mean_from: Option<f64>,
        mlups: f64,
        doubts: Vec<String>,
    ) -> Self {
        let [forces, probes] = [&history.forces, &history.probes].map(|table| window(table, mean_from));
        let columns = probes.columns.iter().enumerate().skip(1);
        Self {
            figures: &plan.figures,
            steps,
            seconds: steps as f64 * plan.scales.step,
            steady,
            mean_from_seconds: mean_from,
            mlups: mlups.is_normal().then_some(mlups),
            loads: (1..forces.columns.len()).step_by(6).map(|first| loaded(&forces, first)).collect(),
            probes: columns.map(|(index, name)| (name.clone(), mean(&column(&probes, index)))).collect(),
            surface: Outcome::new(&history.surface),
            warnings: [&plan.warnings[..], &doubts].concat(),
            doubts,
        }
    }

    pub fn print(&self, console: &Console, is_flat: bool) {
        let time = Time::new(self.seconds);
        let state = if self.steady { "steady at" } else { "at" };
        let means = self.mean_from_seconds.map(|from| format!(", with means from {}", Time::new(from)));
        console.row("result", format_args!("{state} {time}{}", means.unwrap_or_default()));
        let felt = self.loads.iter().filter(|load| [load.force, load.torque] != [[0.0; 3]; 2]);
        for Loaded { name, force, torque, frequency_hertz } in felt {
            let [force, torque] = [force, torque].map(|vector| vector.map(|part| rounded(part, norm(*vector))));
            let text = match is_flat {
                true => format!("force ({}, {}) N/m, torque {} N m/m", force[0], force[1], torque[2]),
                false => format!("force {} N, torque {} N m", listed(force, |part| part), listed(torque, |part| part)),
            };
            let swing = frequency_hertz.map(|hertz| format!(", swinging at {} Hz", short(hertz)));
            console.row(name, text + &swing.unwrap_or_default());
        }
        for (name, &value) in &self.probes {
            let unit = match name.rsplit('.').next() {
                Some("p") => "Pa",
                Some("flow") if is_flat => "m²/s",
                Some("flow") => "m³/s",
                _ => "m/s",
            };
            console.row(name, format_args!("{} {unit}", short(value)));
        }
        self.surface.iter().for_each(|surface| surface.print(console));
        if let Some(mlups) = self.mlups {
            console.row("speed", format_args!("{} MLUP/s", short(mlups)));
        }
        self.doubts.iter().for_each(|doubt| console.warn(doubt));
    }
}

/// A component, or 0 if it is lost in the rounding of the whole vector.
fn rounded(part: f64, size: f64) -> String {
    short(if part.abs() < 1e-5 * size { 0.0 } else { part })
}
