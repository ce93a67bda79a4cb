//! A link on each site, along each axis.

use std::path::Path;

use bytemuck::{bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use maquette_grid::{Halo, checkpoint};

use crate::layout::{Layout, Side};
use crate::matrices::Matrices;
use crate::{Error, Lattice, Random, Site, Stream, Su3};

/// This rank's links. The link at a site along an axis leads to the next site along it.
#[derive(Clone, Debug)]
pub struct GaugeField {
    pub(crate) lattice: Lattice,
    pub(crate) layout: Layout,
    /// The rim is up to date whenever a public function returns.
    pub(crate) links: Matrices<4>,
}

impl GaugeField {
    /// The memory of a site.
    pub const SITE_BYTES: usize = size_of::<[Su3; 4]>();

    /// A cold start: every link is the identity. Collective.
    pub fn unit(lattice: &Lattice) -> Result<Self, Error> {
        let mut field = Self::zeroed(lattice)?;
        field.links.fill([Su3::IDENTITY; 4]);
        Ok(field)
    }

    pub(crate) fn zeroed(lattice: &Lattice) -> Result<Self, Error> {
        Ok(Self { lattice: lattice.clone(), layout: Layout::new(lattice), links: Matrices::zeroed(lattice)? })
    }

    /// A hot start: every link is drawn from the Haar measure. Collective.
    pub fn random(lattice: &Lattice, seed: u64) -> Result<Self, Error> {
        Self::from_fn(lattice, |site, axis| {
            Su3::random(&mut Random::new(seed, Stream::START, axis as u64, lattice.index(site)))
        })
    }

    /// Takes the link at each of this rank's sites, along each axis. Collective.
    pub fn from_fn(lattice: &Lattice, mut link: impl FnMut(Site, usize) -> Su3) -> Result<Self, Error> {
        let mut field = Self::zeroed(lattice)?;
        for site in lattice.sites() {
            field.row_mut(site)[0] = std::array::from_fn(|axis| link(site, axis));
        }
        field.refresh();
        Ok(field)
    }

    /// Its lattice.
    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    /// The link at one of this rank's sites.
    #[inline]
    pub fn link(&self, site: Site, axis: usize) -> &Su3 {
        debug_assert!(self.lattice.block().contains(site), "{site:?} is another rank's");
        &self.links[self.layout.index(self.layout.place(site))][axis]
    }

    /// The link that arrives at one of this rank's sites: that of the site before, which may be another rank's.
    pub fn link_behind(&self, site: Site, axis: usize) -> &Su3 {
        let mut place = self.layout.place(site);
        place[axis] = place[axis].checked_sub(1).unwrap_or(self.lattice.size()[axis] - 1);
        &self.links[self.layout.index(place)][axis]
    }

    /// Writes a checkpoint, with the root's `header`. Collective.
    pub fn save(&self, path: &Path, header: &[u8]) -> Result<(), Error> {
        let fill = |row, bytes: &mut [u8]| bytes.copy_from_slice(cast_slice(self.row(row)));
        Ok(checkpoint::write(self.lattice.world(), self.lattice.decomposition(), path, header, Self::SITE_BYTES, fill)?)
    }

    /// Takes its links from a checkpoint that any ranks wrote. After an error they are of no use. Collective.
    pub fn load(&mut self, path: &Path) -> Result<(), Error> {
        let lattice = self.lattice.clone();
        let take = |row, bytes: &[u8]| cast_slice_mut(self.row_mut(row)).copy_from_slice(bytes);
        checkpoint::read(lattice.world(), lattice.decomposition(), path, Self::SITE_BYTES, take)?;
        self.refresh();
        Ok(())
    }

    /// The sites from this one to the end of its row of the block.
    pub(crate) fn row(&self, site: Site) -> &[[Su3; 4]] {
        &self.links[self.layout.rest_of_row(site)]
    }

    pub(crate) fn row_mut(&mut self, site: Site) -> &mut [[Su3; 4]] {
        &mut self.links[self.layout.rest_of_row(site)]
    }

    /// Brings the whole rim up to date. Collective.
    pub(crate) fn refresh(&mut self) {
        let mut rim = Rim::new(&self.lattice, self.layout.sides(), false);
        (0..4).for_each(|axis| rim.exchange(&mut self.links, axis, None));
    }
}

/// Brings copies of one matrix of each site from the neighbouring blocks.
#[derive(Debug)]
pub struct Rim {
    layout: Layout,
    halo: Halo<4>,
}

impl Rim {
    /// For the copies on these sides. With `by_parity`, an exchange has room for half of the sites.
    pub fn new(lattice: &Lattice, sides: Vec<Side>, by_parity: bool) -> Self {
        let layout = Layout::new(lattice);
        let bytes = |side: Side| {
            let sites = layout.border(side).cells().div_ceil(1 + usize::from(by_parity));
            if sides.contains(&side) { sites * size_of::<Su3>() } else { 0 }
        };
        let traffic = layout.sides().into_iter().map(|side| (side, bytes(side.map(|step| -step)), bytes(side)));
        Self { layout, halo: Halo::new(lattice.world(), lattice.decomposition(), traffic) }
    }

    /// Collective.
    pub fn exchange<const N: usize>(&mut self, sites: &mut [[Su3; N]], which: usize, parity: Option<usize>) {
        let layout = &self.layout;
        self.halo.start(|side, part| {
            for (index, bytes) in layout.indices(layout.border(side), parity).zip(part.chunks_mut(size_of::<Su3>())) {
                bytes.copy_from_slice(bytes_of(&sites[index][which]));
            }
        });
        self.halo.finish(|side, part| {
            for (index, bytes) in layout.indices(layout.copies(side), parity).zip(part.chunks(size_of::<Su3>())) {
                sites[index][which] = pod_read_unaligned(bytes);
            }
        });
    }
}
