//! A rank's sites in packs of eight, and where their neighbours are.
//!
//! The sites of a pack are an eighth of the block apart, so most packs have a whole pack as their neighbour.

use std::array::from_fn;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use maquette_gauge::{Lattice, Site};
use maquette_grid::World;

use crate::lanes::LANES;

/// Fewer bytes than this are not worth waking threads for.
const FEW_BYTES: usize = 1 << 15;

/// One of a site's eight neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side(pub usize);

impl Side {
    pub fn ahead(axis: usize) -> Self {
        Self(axis)
    }

    pub fn behind(axis: usize) -> Self {
        Self(axis + 4)
    }

    pub fn all() -> [Self; 8] {
        from_fn(Self)
    }

    pub fn axis(self) -> usize {
        self.0 % 4
    }

    pub fn is_ahead(self) -> bool {
        self.0 < 4
    }

    pub fn opposite(self) -> Self {
        Self(self.0 ^ 4)
    }

    pub fn offset(self) -> [i32; 4] {
        from_fn(|axis| i32::from(axis == self.axis()) * if self.is_ahead() { 1 } else { -1 })
    }

    pub fn of(offset: [i32; 4]) -> Self {
        Self::all().into_iter().find(|side| side.offset() == offset).expect("halos have no corners")
    }
}

/// Where a site's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Own {
        pack: u32,
        lane: u8,
    },
    /// The position in the face that another rank sends.
    Ghost(u32),
}

/// A site's *number* is its position in the rank's block.
pub struct Sites {
    pub lattice: Lattice,
    /// The same ranks as the lattice's, for the halos.
    pub halos: World,
    count: usize,
    packs: usize,
    /// By side and pack.
    neighbours: [Vec<[Place; LANES]>; 8],
    /// By side, the numbers of the sites whose neighbour there is on another rank.
    faces: [Vec<usize>; 8],
}

impl Sites {
    pub fn new(lattice: &Lattice, halos: &World) -> Self {
        let (count, extent) = (lattice.block().cells(), lattice.block().size);
        let packs = count.div_ceil(LANES);
        let own = |number: usize| Place::Own { pack: (number % packs) as u32, lane: (number / packs) as u8 };
        let mut faces: [Vec<usize>; 8] = Default::default();
        let neighbours = Side::all().map(|side| {
            let (axis, face) = (side.axis(), &mut faces[side.0]);
            let (stride, length) = (extent[..axis].iter().product::<usize>(), extent[axis]);
            let places = Vec::from_iter((0..packs * LANES).map(|number| {
                let along = number / stride % length;
                let (edge, step) = if side.is_ahead() { (length - 1, 1) } else { (0, length - 1) };
                if number >= count {
                    own(number)
                } else if along == edge && lattice.decomposition().ranks()[axis] > 1 {
                    face.push(number);
                    Place::Ghost(face.len() as u32 - 1)
                } else {
                    own(number - along * stride + (along + step) % length * stride)
                }
            }));
            (0..packs).map(|pack| from_fn(|lane| places[lane * packs + pack])).collect()
        });
        Self { lattice: lattice.clone(), halos: halos.clone(), count, packs, neighbours, faces }
    }

    pub fn packs(&self) -> usize {
        self.packs
    }

    /// The pack and the lane of a site.
    pub fn place(&self, number: usize) -> (usize, usize) {
        (number % self.packs, number / self.packs)
    }

    /// The lane and the number of each site in a pack. Any other lanes are padding.
    pub fn members(&self, pack: usize) -> impl Iterator<Item = (usize, usize)> {
        (pack..self.count).step_by(self.packs).enumerate()
    }

    /// A site's position in the whole lattice.
    pub fn index(&self, mut number: usize) -> usize {
        let block = self.lattice.block();
        self.lattice.index(from_fn(|axis| {
            let along = number % block.size[axis];
            number /= block.size[axis];
            block.start[axis] + along
        }))
    }

    pub fn number(&self, site: Site) -> usize {
        let block = self.lattice.block();
        (0..4).rev().fold(0, |number, axis| number * block.size[axis] + site[axis] - block.start[axis])
    }

    pub fn neighbours(&self, side: Side, pack: usize) -> &[Place; LANES] {
        &self.neighbours[side.0][pack]
    }

    pub fn face(&self, side: Side) -> &[usize] {
        &self.faces[side.0]
    }

    /// Has `write` fill each item of `bytes`, given its position.
    pub fn fill(&self, bytes: &mut [u8], item: usize, write: impl Fn(usize, &mut [u8]) + Sync) {
        let fill = |first, part: &mut [u8]| (first..).zip(part.chunks_mut(item)).for_each(|(at, to)| write(at, to));
        if bytes.len() < FEW_BYTES {
            return fill(0, bytes);
        }
        let share = (bytes.len() / item).div_ceil(self.lattice.workers().threads());
        let parts = Vec::from_iter(bytes.chunks_mut(share * item).map(Mutex::new));
        self.lattice.workers().evenly(parts.len(), &|own| {
            own.for_each(|part| fill(part * share, &mut parts[part].lock().unwrap_or_else(PoisonError::into_inner)));
        });
    }

    /// Shares the packs out among the threads.
    pub fn sweep<R: Send>(&self, work: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
        self.lattice.workers().evenly(self.packs, &work)
    }
}
