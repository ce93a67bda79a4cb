//! Either solver, for what commands do with both.

use std::path::Path;

use anyhow::Result;
use maquette_boltzmann::{BlowUp, Loads};
use maquette_grid::Decomposition;

pub enum Flow {
    /// Fluid fills the domain.
    Full(Box<maquette_boltzmann::Solver>),
    /// It has a free surface.
    Free(Box<maquette_surface::Solver>),
}

macro_rules! either {
    ($flow:expr, $solver:ident => $body:expr) => {
        match $flow {
            Flow::Full($solver) => $body,
            Flow::Free($solver) => $body,
        }
    };
}

/// What a look at every cell shows, in lattice units.
pub struct Health {
    /// Those with fluid.
    pub cells: u64,
    pub top_speed: f64,
    /// The density less one: its mean, or with a free surface its extreme.
    pub excess: f64,
}

impl Flow {
    pub fn free(&self) -> Option<&maquette_surface::Solver> {
        if let Self::Free(solver) = self { Some(solver) } else { None }
    }

    pub fn steps(&self) -> u64 {
        either!(self, solver => solver.steps())
    }

    /// The cells of all steps so far. Those of gas do not count.
    pub fn updates(&self) -> f64 {
        match self {
            Self::Full(solver) => {
                solver.steps() as f64 * solver.decomposition().size().iter().product::<usize>() as f64
            }
            Self::Free(solver) => solver.updates() as f64,
        }
    }

    /// The samples of the running means.
    pub fn samples(&self) -> u64 {
        if let Self::Full(solver) = self { solver.samples() } else { 0 }
    }

    pub fn decomposition(&self) -> &Decomposition<3> {
        either!(self, solver => solver.decomposition())
    }

    /// Takes steps, after which loads may or may not be asked for. Collective.
    pub fn advance(&mut self, steps: u64, for_loads: bool) -> Result<()> {
        match self {
            Self::Full(solver) if for_loads => solver.advance(steps),
            Self::Full(solver) => solver.coast(steps),
            Self::Free(solver) => solver.advance(steps)?,
        }
        Ok(())
    }

    /// Collective.
    pub fn loads(&self) -> Loads {
        either!(self, solver => solver.loads())
    }

    /// Collective.
    pub fn health(&self) -> Result<Health, BlowUp> {
        match self {
            Self::Full(solver) => solver.totals().map(|all| Health {
                cells: all.cells,
                top_speed: all.top_speed,
                excess: all.excess_mass / all.cells as f64,
            }),
            Self::Free(solver) => solver.census().map(|all| Health {
                cells: all.liquid_cells + all.interface_cells,
                top_speed: all.top_speed,
                excess: all.compression,
            }),
        }
    }

    /// Collective.
    pub fn save(&self, path: &Path, notes: &[u8]) -> Result<()> {
        Ok(either!(self, solver => solver.save(path, notes))?)
    }

    /// Returns the checkpoint's notes. Collective.
    pub fn restore(&mut self, path: &Path) -> Result<Vec<u8>> {
        Ok(either!(self, solver => solver.restore(path))?)
    }
}
