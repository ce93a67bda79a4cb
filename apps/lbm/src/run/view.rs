//! Reads a flow in SI units: as it is now, or its running means.

use std::array::from_fn;

use maquette_boltzmann::{Cell, Mean};
use maquette_grid::Block;
use maquette_surface::Site;

use super::plan::Plan;
use crate::flow::Flow;
use crate::space::{corners, index};

/// The names of a place's values. Only means have the six Reynolds stresses, and only a free surface has the last two.
const COLUMNS: [&str; 12] = ["ux", "uy", "uz", "p", "uu", "vv", "ww", "uv", "uw", "vw", "fill", "dissolved"];
const PAIRS: [[usize; 2]; 6] = [[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 2]];
pub const PRESSURE: usize = 3;
pub const STATE: usize = 4;
pub const FILL: usize = 10;
pub const DISSOLVED: usize = 11;

pub type Values = [f64; 12];

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub solver: &'a Flow,
    pub plan: &'a Plan,
    pub is_mean: bool,
}

impl View<'_> {
    pub fn columns(self) -> Vec<&'static str> {
        self.pick(COLUMNS)
    }

    /// The columns that this flow has.
    pub fn pick<T: Copy>(self, all: [T; 12]) -> Vec<T> {
        let further = if self.is_mean {
            STATE..FILL
        } else if self.solver.free().is_some() {
            FILL..all.len()
        } else {
            0..0
        };
        [&all[..STATE], &all[further]].concat()
    }

    fn of_site(self, site: Site) -> Values {
        let mut values = self.of_cell(site.cell);
        (values[FILL], values[DISSOLVED]) = (site.fill, site.dissolved);
        values
    }

    fn of_cell(self, cell: Cell) -> Values {
        self.of_mean(Mean { density: cell.density, velocity: cell.velocity, stresses: [0.0; 6] })
    }

    fn of_mean(self, Mean { density, velocity, stresses }: Mean) -> Values {
        let [x, y, z, pressure] = self.plan.scales.state(Cell { density, velocity });
        let [a, b, c, d, e, f] = stresses.map(|stress| stress * self.plan.scales.speed().powi(2));
        [x, y, z, pressure + self.plan.borders.base_pressure(), a, b, c, d, e, f, 1.0, 0.0]
    }

    fn convert<T>(self, cells: Vec<Option<T>>, values: fn(Self, T) -> Values) -> Vec<Option<Values>> {
        cells.into_iter().map(|cell| cell.map(|cell| values(self, cell))).collect()
    }

    /// A row of this rank's block. Solid cells are `None`.
    pub fn row(self, first: [usize; 3]) -> Vec<Option<Values>> {
        match self.solver {
            Flow::Full(solver) if self.is_mean => self.convert(solver.mean_row(first), Self::of_mean),
            Flow::Full(solver) => self.convert(solver.row(first), Self::of_cell),
            Flow::Free(solver) => self.convert(solver.row(first), Self::of_site),
        }
    }

    /// Collective.
    fn region(self, region: Block<3>) -> Vec<Option<Values>> {
        match self.solver {
            Flow::Full(solver) if self.is_mean => self.convert(solver.means(region), Self::of_mean),
            Flow::Full(solver) => self.convert(solver.cells(region), Self::of_cell),
            Flow::Free(solver) => self.convert(solver.sites(region), Self::of_site),
        }
    }

    /// One layer of cells across an axis. Collective.
    pub fn plane(self, axis: usize, layer: usize) -> Vec<Option<Values>> {
        let mut region = Block { start: [0; 3], size: self.plan.lattice.size };
        (region.start[axis], region.size[axis]) = (layer, 1);
        self.region(region)
    }

    /// Interpolated among the fluid cells around a point that is given in cells; NaN if there are none. Collective.
    pub fn at(self, point: [f64; 3]) -> Values {
        let corners = corners(point, self.plan.lattice.size);
        let (start, last) = (corners[0].0, corners[7].0);
        let size = from_fn(|axis| last[axis] + 1 - start[axis]);
        let cells = self.region(Block { start, size });
        let value = |cell: [usize; 3]| cells[index(from_fn(|axis| cell[axis] - start[axis]), size)];
        average(corners.iter().filter_map(|&(cell, weight)| Some((value(cell)?, weight))))
    }
}

fn average(weighted: impl Iterator<Item = (Values, f64)>) -> Values {
    let (sums, total) = weighted.fold(([0.0; 12], 0.0), |(sums, total), (values, weight)| {
        (from_fn(|column| sums[column] + weight * values[column]), total + weight)
    });
    sums.map(|sum| sum / total)
}

/// The means over a plane's fluid. Stresses are about those means, so they include the scatter between cells.
pub fn plane_mean(plane: &[Option<Values>]) -> Values {
    let mean = average(plane.iter().flatten().map(|&values| (values, 1.0)));
    average(plane.iter().flatten().map(|&(mut values)| {
        for (pair, [a, b]) in PAIRS.into_iter().enumerate() {
            values[STATE + pair] += (values[a] - mean[a]) * (values[b] - mean[b]);
        }
        (values, 1.0)
    }))
}
