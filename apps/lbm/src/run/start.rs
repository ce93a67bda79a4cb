//! The flow at time zero.

use std::array::from_fn;

use anyhow::{Result, ensure};
use maquette_boltzmann::Cell;
use maquette_geometry::Lattice;
use maquette_grid::World;

use super::eddies::Eddies;
use super::liquid::Poured;
use super::plan::{Plan, in_metres};
use crate::case::{Case, Start};
use crate::flow::Flow;
use crate::host::{self, Placed};
use crate::quantity::short;
use crate::space::{centre, listed, norm};

/// Along each axis, for a survey of a formula.
const PLACES: usize = 31;

/// The highest speed of a field that takes a point in cells. `name` is where the case defines it.
pub fn fastest(lattice: &Lattice, name: &str, field: impl Fn([f64; 3]) -> [f64; 3]) -> Result<f64> {
    (0..PLACES.pow(3)).try_fold(0.0, |top: f64, index| {
        let share = centre([index % PLACES, index / PLACES % PLACES, index / PLACES / PLACES]);
        let point = from_fn(|axis| share[axis] / PLACES as f64 * lattice.size[axis] as f64);
        let speed = norm(field(point));
        ensure!(speed.is_finite(), "{name} is not a number near {} m", listed(in_metres(lattice, point), short));
        Ok(top.max(speed))
    })
}

fn velocity(start: &Start, metres: [f64; 3]) -> [f64; 3] {
    start.velocity.as_ref().map_or([0.0; 3], |velocity| velocity.parts.each_ref().map(|part| part.at(metres)))
}

pub fn top_speed(start: &Start, lattice: &Lattice) -> Result<f64> {
    fastest(lattice, "start.pressure", |point| [start.pressure.at(in_metres(lattice, point)), 0.0, 0.0])?;
    let smooth = fastest(lattice, "start.velocity", |point| velocity(start, in_metres(lattice, point)))?;
    Ok(smooth.max(start.eddies.map_or(0.0, |speed| 3.0 * speed.si())))
}

/// Each cell's state.
fn field(start: &Start, plan: &Plan) -> impl Fn([usize; 3]) -> Cell + Sync {
    let (lattice, scales) = (&plan.lattice, plan.scales);
    let eddies = start.eddies.map(|speed| Eddies::new(lattice.size, lattice.periodic, speed.si(), start.seed));
    move |cell| {
        let metres = in_metres(lattice, centre(cell));
        let (smooth, stirred) = (velocity(start, metres), eddies.as_ref().map_or([0.0; 3], |all| all.at(centre(cell))));
        let velocity = from_fn(|axis| (smooth[axis] + stirred[axis]) / scales.speed());
        Cell { density: scales.density_at(start.pressure.at(metres)), velocity }
    }
}

/// The flow at time zero. Collective.
pub fn flow(world: &World, case: &Case, plan: &Plan) -> Result<Flow> {
    let field = field(&case.start, plan);
    let Some(liquid) = &plan.liquid else {
        let mut solver = host::solver(world, &plan.setup, &plan.bodies.scene, plan.lattice)?;
        solver.initialise(field);
        return Ok(Flow::Full(solver.into()));
    };
    let (setup, bodies) =
        (liquid.setup(case, &plan.setup, &plan.borders, plan.scales)?, Placed(&plan.bodies.scene, plan.lattice));
    Ok(Flow::Free(maquette_surface::Solver::new(world, &setup, bodies.any(), &Poured(liquid, plan, field))?.into()))
}
