//! Where a rank keeps its sites: in order, inside a rim of copies along each axis that ranks divide.

use std::array::from_fn;

use maquette_grid::Block;

use crate::{Lattice, Site};

/// Coordinates in the block with its rim.
pub type Place = [usize; 4];

/// The direction of a neighbouring block.
pub type Side = [i32; 4];

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    block: Block<4>,
    rim: [usize; 4],
    strides: [usize; 4],
    /// With the rim.
    pub length: usize,
}

impl Layout {
    pub fn new(lattice: &Lattice) -> Self {
        let (block, rim) = (lattice.block(), lattice.decomposition().ranks().map(|ranks| usize::from(ranks > 1)));
        let padded: [usize; 4] = from_fn(|axis| block.size[axis] + 2 * rim[axis]);
        Self { block, rim, strides: from_fn(|axis| padded[..axis].iter().product()), length: padded.iter().product() }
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
