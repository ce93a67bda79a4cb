//! The sites, and who works on them.

use std::array::from_fn;

use maquette_grid::{Block, Decomposition, Split, Workers, World};
use maquette_simd::Isa;

use crate::Error;

/// x, y, z and t, in the whole lattice.
pub type Site = [usize; 4];

/// The axis of time.
pub const TIME: usize = 3;

/// With it, a site's index fits the 40 bits that [`Random`](crate::Random) has for it.
const LONGEST: usize = 1024;

/// A periodic lattice with even extents, and this rank's block of it and threads. Clones share the threads.
#[derive(Clone, Debug)]
pub struct Lattice {
    world: World,
    decomposition: Decomposition<4>,
    block: Block<4>,
    workers: Workers,
    isa: Isa,
}

impl Lattice {
    /// Blocks may have odd extents, and differ by a site.
    pub fn new(world: &World, size: [usize; 4], split: Split<4>, threads: usize) -> Result<Self, Error> {
        Self::check(size)?;
        let decomposition = Decomposition::new(size, [true; 4], world.size(), split)?;
        let (block, workers) = (decomposition.block(world.rank()), Workers::new(threads).map_err(Error::Threads)?);
        Ok(Self { world: world.clone(), decomposition, block, workers, isa: Isa::best() })
    }

    /// On one rank and one thread.
    pub fn alone(size: [usize; 4]) -> Result<Self, Error> {
        Self::new(&World::alone(), size, Split::Auto, 1)
    }

    /// With other vectors than the widest.
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The vectors that its kernels use.
    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// Whether a lattice can have these extents.
    pub fn check(size: [usize; 4]) -> Result<(), Error> {
        let is_fit = size.iter().all(|extent| extent % 2 == 0 && (2..=LONGEST).contains(extent));
        if is_fit { Ok(()) } else { Err(Error::Size { size: by(size), most: LONGEST }) }
    }

    /// The ranks.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// This rank's threads.
    pub fn workers(&self) -> &Workers {
        &self.workers
    }

    /// Every rank's block.
    pub fn decomposition(&self) -> &Decomposition<4> {
        &self.decomposition
    }

    /// This rank's block.
    pub fn block(&self) -> Block<4> {
        self.block
    }

    /// The extents of the whole lattice.
    pub fn size(&self) -> [usize; 4] {
        self.decomposition.size()
    }

    /// The sites of the whole lattice.
    pub fn volume(&self) -> usize {
        self.size().iter().product()
    }

    /// A site's position in the order of the whole lattice.
    pub fn index(&self, site: Site) -> usize {
        self.decomposition.index(site)
    }

    /// This rank's sites, in order.
    pub fn sites(&self) -> impl Iterator<Item = Site> + use<> {
        sites_of(self.block)
    }

    /// The site that is `steps` along an axis, wrapping around.
    pub fn step(&self, site: Site, axis: usize, steps: isize) -> Site {
        let moved = (site[axis] as isize + steps).rem_euclid(self.size()[axis] as isize) as usize;
        from_fn(|other| if other == axis { moved } else { site[other] })
    }
}

/// A block's sites, in order.
pub fn sites_of(block: Block<4>) -> impl Iterator<Item = Site> {
    block.rows().flat_map(move |[x, y, z, t]| (x..x + block.size[0]).map(move |x| [x, y, z, t]))
}

/// Whether a site's coordinates have an odd sum.
pub fn is_odd(site: Site) -> bool {
    site.iter().sum::<usize>() % 2 == 1
}

/// Extents as people write them: `8 × 8 × 8 × 16`.
pub fn by(size: [usize; 4]) -> String {
    size.map(|extent| extent.to_string()).join(" × ")
}
