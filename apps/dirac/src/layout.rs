//! Where each site of a rank's block lies in a field.

use std::array::from_fn;

use maquette_grid::{Block, Decomposition};

use crate::shape::{Shape, points};

/// Whether the sum of a site's coordinates is even or odd.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Parity {
    Even,
    Odd,
}

impl Parity {
    /// Even, then odd.
    pub const BOTH: [Self; 2] = [Self::Even, Self::Odd];

    /// That of a site of the whole lattice.
    pub fn of(site: [usize; 4]) -> Self {
        Self::BOTH[usize::from(maquette_gauge::is_odd(site))]
    }

    /// That of the neighbours.
    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// A site's vectors, and its lane in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub group: usize,
    pub lane: usize,
}

/// All ranks take the shape of the largest block, so that their faces match lane for lane. Vacant lanes hold zeros.
#[derive(Debug)]
pub struct Layout {
    pub block: Block<4>,
    pub lanes: usize,
    halved: usize,
    /// The cell of each group, and the first cell of each lane's part.
    cells: Vec<[usize; 4]>,
    corners: Vec<[usize; 4]>,
    /// What each coordinate within a block adds to the number of its cell, and to its lane.
    shares: [Vec<(usize, usize)>; 4],
    /// The group of each cell, by its number.
    groups: Vec<usize>,
}

impl Layout {
    pub fn new(decomposition: &Decomposition<4>, rank: usize, lanes: usize) -> Self {
        let ranks = decomposition.ranks();
        let largest = from_fn(|axis| decomposition.size()[axis].div_ceil(ranks[axis]));
        let shape @ Shape { halved, parts, cells: edges } = Shape::best(largest, ranks.map(|count| count > 1), lanes);
        let stride = |size: [usize; 4], axis: usize| size[..axis].iter().product::<usize>();
        let shares = from_fn(|axis| {
            let along = (0..largest[axis]).map(|at| if axis == halved { at / 2 } else { at });
            along.map(|at| (at % edges[axis] * stride(edges, axis), at / edges[axis] * stride(parts, axis))).collect()
        });
        let cells = shape.order();
        let mut groups = vec![0; cells.len()];
        for (group, cell) in cells.iter().enumerate() {
            groups[(0..4).map(|axis| cell[axis] * stride(edges, axis)).sum::<usize>()] = group;
        }
        let corners = points(parts).map(|part| from_fn(|axis| part[axis] * edges[axis])).collect();
        Self { block: decomposition.block(rank), lanes, halved, cells, corners, shares, groups }
    }

    /// How many groups each parity has.
    pub fn groups(&self) -> usize {
        self.cells.len()
    }

    /// The place of one of this rank's sites.
    pub fn place(&self, site: [usize; 4]) -> Place {
        self.place_in(&self.block, site)
    }

    /// The place that the rank with this block has for a site.
    pub fn place_in(&self, block: &Block<4>, site: [usize; 4]) -> Place {
        let shares = (0..4).map(|axis| self.shares[axis][site[axis] - block.start[axis]]);
        let (cell, lane) = shares.fold((0, 0), |(cell, lane), share| (cell + share.0, lane + share.1));
        Place { group: self.groups[cell], lane }
    }

    /// The lanes of a group that are not vacant, each with its site.
    pub fn sites(&self, parity: Parity, group: usize) -> impl Iterator<Item = (usize, [usize; 4])> {
        let cell = self.cells[group];
        self.corners.iter().enumerate().filter_map(move |(lane, corner)| {
            let mut site = from_fn(|axis| self.block.start[axis] + cell[axis] + corner[axis]);
            site[self.halved] += cell[self.halved] + corner[self.halved];
            site[self.halved] += usize::from(Parity::of(site) != parity);
            self.block.contains(site).then_some((lane, site))
        })
    }
}
