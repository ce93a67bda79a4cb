//! Puts a solver on the threads and ranks at hand.

use anyhow::Result;
use maquette_boltzmann::{Cut, Obstacles, Setup, Solver};
use maquette_geometry::{Lattice, Scene};
use maquette_grid::World;
pub use maquette_terminal::check_memory;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Parallel {
    #[command(flatten)]
    options: maquette_terminal::Parallel<3>,
}

impl Parallel {
    pub fn apply(&self, world: &World, setup: &mut Setup) {
        setup.threads = self.options.threads(world);
        setup.split = self.options.split;
    }
}

/// Three counts, as `4x4x2`.
pub fn triple(text: &str) -> Result<[usize; 3], String> {
    maquette_terminal::counts(text)
}

pub struct Placed<'a>(pub &'a Scene, pub Lattice);

impl Placed<'_> {
    pub fn any(&self) -> Option<&dyn Obstacles> {
        (self.0.bodies() > 0).then_some(self)
    }
}

impl Obstacles for Placed<'_> {
    fn cells(&self, start: [i64; 3], size: [usize; 3]) -> Vec<u32> {
        self.0.cells(&self.1, start, size)
    }

    fn cuts(&self, start: [i64; 3], size: [usize; 3], directions: &[[i32; 3]]) -> Vec<Cut> {
        let cuts = self.0.cuts(&self.1, start, size, directions).into_iter();
        cuts.map(|cut| Cut { cell: cut.cell, direction: cut.direction, fraction: cut.fraction, body: cut.body })
            .collect()
    }

    fn centres(&self) -> Vec<[f64; 3]> {
        (0..self.0.bodies()).map(|body| in_cells(&self.1, self.0.centre(body as u32))).collect()
    }
}

/// A point in cells, from the lattice's corner.
pub fn in_cells(lattice: &Lattice, point: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| (point[axis] - lattice.corner[axis]) / lattice.spacing)
}

/// A solver with the scene's bodies in it. Collective.
pub fn solver(world: &World, setup: &Setup, scene: &Scene, lattice: Lattice) -> Result<Solver> {
    Ok(Solver::new(world, setup, Placed(scene, lattice).any())?)
}
