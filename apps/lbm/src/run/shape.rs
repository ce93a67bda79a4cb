//! The shape of a liquid: its mesh, and pictures of it.

use std::path::Path;

use anyhow::Result;
use maquette_fields::{Mesh, Scene};
use maquette_grid::{Block, World};
use maquette_surface::Solver;

use super::liquid::vertical;
use super::output::layer;
use super::plan::Plan;
use crate::case::{Case, Picture, Shown};
use crate::console::on_root;
use crate::quantity::short;

const LIQUID: [u8; 3] = [150, 185, 220];
const SOLID: [u8; 3] = [190, 175, 150];

fn whole(plan: &Plan) -> Block<3> {
    Block { start: [0; 3], size: plan.lattice.size }
}

/// Collective.
pub fn mesh(world: &World, solver: &Solver, plan: &Plan, path: &Path) -> Result<()> {
    let mesh = Mesh::new(world, solver.block(), whole(plan), &|cell| solver.fill(cell));
    on_root(world, || Ok(mesh.write(path, plan.lattice.corner, plan.lattice.spacing)?))
}

/// What is nearer to the eye than the picture's plane is cut away. Collective.
pub fn picture(world: &World, solver: &Solver, case: &Case, plan: &Plan, wanted: Picture, path: &Path) -> Result<()> {
    let (up, axis, mut kept) = (vertical(plan.setup.force, &plan.lattice), wanted.across.index(), whole(plan));
    match wanted.at.map(|at| layer(&plan.lattice, wanted.across, at.0)) {
        Some(layer) if axis == (up + 2) % 3 => (kept.start[axis], kept.size[axis]) = (layer, kept.size[axis] - layer),
        Some(layer) => kept.size[axis] = layer + 1,
        None => {}
    }
    let liquid = Mesh::new(world, solver.block(), kept, &|cell| solver.fill(cell));
    let (name, liquid) = if wanted.show == Shown::Surface { ("surface", liquid.opened()) } else { ("liquid", liquid) };
    // A mould would hide all that is in it.
    let is_shown = !case.bodies.is_empty() && case.bodies.iter().all(|body| !body.inside);
    let solid =
        is_shown.then(|| Mesh::new(world, solver.block(), kept, &|cell| Some(solver.fill(cell).is_none().into())));
    let title = format!("{name} at {} s", short(solver.steps() as f64 * plan.scales.step));
    let meshes = [(&solid.unwrap_or_default(), SOLID), (&liquid, LIQUID)];
    on_root(world, || Ok(Scene { title: &title, size: plan.lattice.size, up, meshes: &meshes }.write(path)?))
}
