//! Where a rank keeps its sites: in order, inside a rim of copies along each axis that ranks divide.

use std::array::from_fn;
use std::ops::Range;

use maquette_grid::Block;

use crate::{Lattice, Site};

/// Coordinates in the block with its rim.
pub type Place = [usize; 4];

/// The direction of a neighbouring block.
pub type Side = [i32; 4];

/// A row of the block along x, and the way to its neighbours.
#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Of its first site, in the layout.
    pub index: usize,
    /// Of its first site, in the whole lattice.
    pub number: usize,
    pub parity: usize,
    /// As [`Layout::steps`], at its first site.
    pub steps: [[usize; 2]; 4],
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Of the whole lattice.
    size: [usize; 4],
    pub block: Block<4>,
    rim: [usize; 4],
    strides: [usize; 4],
    /// With the rim.
    pub length: usize,
}

impl Layout {
    pub fn new(lattice: &Lattice) -> Self {
        let (block, rim) = (lattice.block(), lattice.decomposition().ranks().map(|ranks| usize::from(ranks > 1)));
        let padded: [usize; 4] = from_fn(|axis| block.size[axis] + 2 * rim[axis]);
        let strides = from_fn(|axis| padded[..axis].iter().product());
        Self { size: lattice.size(), block, rim, strides, length: padded.iter().product() }
    }

    /// Of a site of this block.
    #[inline(always)]
    pub fn place(&self, site: Site) -> Place {
        from_fn(|axis| site[axis] - self.block.start[axis] + self.rim[axis])
    }

    #[inline(always)]
    pub fn index(&self, place: Place) -> usize {
        (0..4).map(|axis| place[axis] * self.strides[axis]).sum()
    }

    /// The indices from a site of this block to the end of its row.
    pub fn rest_of_row(&self, site: Site) -> Range<usize> {
        let first = self.index(self.place(site));
        first..first + self.block.start[0] + self.block.size[0] - site[0]
    }

    /// The rows are counted in order.
    pub fn row(&self, row: usize) -> Row {
        let Block { start, size } = self.block;
        let within = [0, row % size[1], row / size[1] % size[2], row / size[1] / size[2]];
        let site: Site = from_fn(|axis| start[axis] + within[axis]);
        Row {
            index: self.index(self.place(site)),
            number: (0..4).rev().fold(0, |number, axis| number * self.size[axis] + site[axis]),
            parity: site.iter().sum::<usize>() % 2,
            steps: from_fn(|axis| self.steps(axis, within[axis])),
        }
    }

    /// What to add to an index, with wrapping, for a step forwards and for one backwards. With no rim, a step off one
    /// end lands on the other.
    #[inline(always)]
    pub fn steps(&self, axis: usize, within: usize) -> [usize; 2] {
        let (stride, last) = (self.strides[axis], self.block.size[axis] - 1);
        let step = |end| if self.rim[axis] == 0 && within == end { (last * stride).wrapping_neg() } else { stride };
        [step(last), step(0).wrapping_neg()]
    }

    /// The sides from which plaquettes and staples reach into this block.
    pub fn sides(&self) -> Vec<Side> {
        let all = (0..81).map(|code| from_fn(|axis| code / 3_i32.pow(axis as u32) % 3 - 1));
        let is_needed = |side: &Side| {
            let count = |step| side.iter().filter(|&&along| along == step).count();
            *side != [0; 4] && count(1) <= 1 && count(-1) <= 1 && (0..4).all(|a| side[a] == 0 || self.rim[a] == 1)
        };
        all.filter(is_needed).collect()
    }

    /// The places that the neighbour on a side has copies of.
    pub fn border(&self, side: Side) -> Block<4> {
        self.layer(side, 0)
    }

    /// The places of the copies from the neighbour on a side.
    pub fn copies(&self, side: Side) -> Block<4> {
        self.layer(side, 1)
    }

    fn layer(&self, side: Side, outwards: usize) -> Block<4> {
        let start = from_fn(|axis| match side[axis] {
            0 => self.rim[axis],
            1 => self.block.size[axis] + outwards,
            _ => 1 - outwards,
        });
        Block { start, size: from_fn(|axis| if side[axis] == 0 { self.block.size[axis] } else { 1 }) }
    }

    /// The indices of some places, in order: all, or those of one parity in the whole lattice.
    pub fn indices(&self, places: Block<4>, parity: Option<usize>) -> impl Iterator<Item = usize> + use<> {
        let layout = *self;
        let origin: usize = self.block.start.iter().chain(&self.rim).sum();
        places.rows().flat_map(move |first| {
            let skipped = parity.map_or(0, |parity| (origin + first.iter().sum::<usize>() + parity) % 2);
            let start = layout.index(first);
            (start + skipped..start + places.size[0]).step_by(1 + usize::from(parity.is_some()))
        })
    }
}
