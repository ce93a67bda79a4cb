//! What is measured as a run goes: forces, probes, and whether the flow has settled.

use std::array::from_fn;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use maquette_boltzmann::Load;
use maquette_fields::Table;

use super::foam::{self, BUBBLES, SURFACE};
use super::output::layer;
use super::plan::Plan;
use super::view::{FILL, PRESSURE, STATE, View, plane_mean};
use crate::case::Case;
use crate::flow::Flow;
use crate::host::in_cells;
use crate::settle::estimate;
use crate::space::{cross, norm};

const LOAD: [&str; 6] = ["fx", "fy", "fz", "tx", "ty", "tz"];
const FILES: [&str; 5] = ["forces.csv", "probes.csv", "settling.csv", "surface.csv", "bubbles.csv"];

/// Each table's first column is the time. One with no other column is not written.
pub struct History {
    pub forces: Table,
    pub probes: Table,
    settling: Table,
    pub surface: Table,
    bubbles: Table,
}

fn table<'a>(groups: impl Iterator<Item = (&'a str, &'a [&'a str])>) -> Table {
    let columns = groups.flat_map(|(name, parts)| parts.iter().map(move |part| format!("{name}.{part}")));
    Table::new(&Vec::from_iter(["time".to_owned()].into_iter().chain(columns)))
}

pub fn column(table: &Table, index: usize) -> Vec<f64> {
    table.rows.iter().map(|row| row[index]).collect()
}

/// The load on each part of each body, in SI units. Collective.
fn part_loads(solver: &Flow, plan: &Plan) -> (Vec<Load>, [[Load; 2]; 3]) {
    let (loads, in_si) = (solver.loads(), |load| plan.scales.load(load, plan.depth()));
    (loads.bodies.into_iter().map(in_si).collect(), loads.faces.map(|pair| pair.map(in_si)))
}

/// The force on a body's parts, and then the torque about the mean of their centres.
fn combined(plan: &Plan, loads: &[Load], parts: Range<usize>) -> [f64; 6] {
    let centre = |part: usize| plan.bodies.scene.centre(part as u32);
    let middle: [f64; 3] =
        from_fn(|axis| parts.clone().map(|part| centre(part)[axis]).sum::<f64>() / parts.len() as f64);
    parts.fold([0.0; 6], |sum, part| {
        let Load { force, torque } = loads[part];
        let moment = cross(from_fn(|axis| centre(part)[axis] - middle[axis]), force);
        from_fn(|index| sum[index] + if index < 3 { force[index] } else { torque[index - 3] + moment[index - 3] })
    })
}

impl History {
    pub fn new(case: &Case, plan: &Plan) -> Self {
        let bodies = plan.bodies.groups.iter().map(|(name, _)| (&**name, &LOAD[..]));
        let probes = case.probes.iter().map(|probe| (&*probe.name.0, &["ux", "uy", "uz", "p"][..]));
        Self {
            forces: table(bodies.chain(plan.borders.walls().map(|(name, ..)| (name, &LOAD[..])))),
            probes: table(probes.chain(case.sections.iter().map(|section| (&*section.name.0, &["flow", "p"][..])))),
            settling: table(case.run.steady.iter().map(|_| ("size", &["speed", "force"][..]))),
            surface: Table::new(if case.has_surface() { &SURFACE } else { &SURFACE[..1] }),
            bubbles: Table::new(if case.has_surface() { &BUBBLES } else { &BUBBLES[..1] }),
        }
    }

    /// Collective.
    pub fn record(&mut self, solver: &Flow, case: &Case, plan: &Plan) {
        let (time, view) = (solver.steps() as f64 * plan.scales.step, View { solver, plan, is_mean: false });
        let (parts, faces) = part_loads(solver, plan);
        let mut row = vec![time];
        row.extend(plan.bodies.groups.iter().flat_map(|(_, own)| combined(plan, &parts, own.clone())));
        row.extend(
            plan.borders.walls().map(|(_, axis, side)| faces[axis][side]).flat_map(|l| [l.force, l.torque].concat()),
        );
        self.forces.push(&row);

        let mut row = vec![time];
        case.probes.iter().for_each(|probe| row.extend(&view.at(in_cells(&plan.lattice, probe.at.si()))[..STATE]));
        for section in &case.sections {
            let axis = section.across.index();
            let plane = view.plane(axis, layer(&plan.lattice, section.across, section.at.0));
            let speeds: f64 = plane.iter().flatten().map(|values| values[axis] * values[FILL]).sum();
            row.extend([speeds * plan.scales.cell.powi(2) / plan.depth(), plane_mean(&plane)[PRESSURE]]);
        }
        self.probes.push(&row);

        if let Some(solver) = solver.free() {
            foam::record(solver, plan, &mut self.surface, &mut self.bubbles);
        }
        if case.run.steady.is_some() {
            let axis = 2 - usize::from(plan.is_flat);
            let plane = view.plane(axis, plan.lattice.size[axis] / 2);
            let speeds: f64 = plane.iter().flatten().map(|values| norm([values[0], values[1], values[2]])).sum();
            self.settling.push(&[time, speeds / plane.len() as f64, parts.iter().map(|load| norm(load.force)).sum()]);
        }
    }

    /// Whether the mean speed in the middle plane, and the forces on the bodies, are this near to their limits.
    pub fn is_steady(&self, share: f64) -> bool {
        let samples = self.settling.rows.len();
        let has_settled = |index| {
            let history = column(&self.settling, index);
            estimate(&history).is_some_and(|limit| {
                let last = &history[samples - samples / 6..];
                limit.is_within(share) && last.iter().all(|value| (value - limit.value).abs() <= share * limit.value)
            })
        };
        // A long history is looked at less often, which keeps the work linear.
        samples.is_multiple_of(samples / 64 + 1)
            && self.settling.rows.last().is_some_and(|row| row[1] + row[2] > 0.0)
            && (1..3).all(has_settled)
    }

    fn files(&mut self) -> impl Iterator<Item = (&'static str, &mut Table)> {
        let tables = [&mut self.forces, &mut self.probes, &mut self.settling, &mut self.surface, &mut self.bubbles];
        FILES.into_iter().zip(tables).filter(|(_, table)| table.columns.len() > 1)
    }

    pub fn write(&mut self, folder: &Path) -> Result<()> {
        self.files().try_for_each(|(file, table)| Ok(table.write(folder.join(file))?))
    }

    /// Takes back the rows that an earlier run wrote at the times that are still wanted.
    pub fn restore(&mut self, folder: &Path, is_wanted: impl Fn(f64) -> bool) -> Result<()> {
        for (path, table) in self.files().map(|(file, table)| (folder.join(file), table)).filter(|file| file.0.exists())
        {
            let earlier = Table::read(&path)?;
            ensure!(earlier.columns == table.columns, "{} has other columns\nhelp: move it away", path.display());
            table.rows = earlier.rows.into_iter().filter(|row| is_wanted(row[0])).collect();
        }
        Ok(())
    }
}

/// For each body of several spheres, a file's name and the load on each sphere. Collective.
pub fn spheres(solver: &Flow, plan: &Plan) -> Vec<(String, Table)> {
    let (loads, _) = part_loads(solver, plan);
    let clusters = plan.bodies.groups.iter().filter(|(_, parts)| parts.len() > 1);
    Vec::from_iter(clusters.map(|(name, parts)| {
        let mut table = Table::new(&[&["sphere", "x", "y", "z"][..], &LOAD].concat());
        for (number, part) in (1..).zip(parts.clone()) {
            let values = [plan.bodies.scene.centre(part as u32), loads[part].force, loads[part].torque];
            table.push(&[&[f64::from(number)], values.as_flattened()].concat());
        }
        (format!("spheres-{name}.csv"), table)
    }))
}
