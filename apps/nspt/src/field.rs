//! A series at each site, with the faces of the neighbouring ranks.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use maquette_grid::Halo;

use crate::lanes::{Lanes, zeros};
use crate::sites::{Place, Side, Sites};

/// In one sweep a field is either read anywhere, or written pack by pack, so no thread waits for a lock.
pub struct Field<T> {
    sites: Arc<Sites>,
    packs: Vec<RwLock<Vec<T>>>,
    /// The numbers at a site.
    width: usize,
    halo: Option<Halo<4>>,
    /// By side, site after site.
    ghosts: [Vec<u8>; 8],
}

impl<T: Pod + Send + Sync> Field<T> {
    /// Zeros, whose neighbours will be wanted on these sides.
    pub fn new(sites: &Arc<Sites>, terms: usize, sides: impl IntoIterator<Item = Side>) -> Self {
        let (sides, width) = (Vec::from_iter(sides), terms * size_of::<T>() / size_of::<Lanes>());
        let bytes = |side| if sides.contains(&side) { sites.face(side).len() * width * size_of::<f64>() } else { 0 };
        let parts = Side::all().map(|side| (side.offset(), bytes(side.opposite()), bytes(side)));
        let has_faces = sides.iter().any(|&side| bytes(side) > 0);
        Self {
            sites: sites.clone(),
            packs: (0..sites.packs()).map(|_| RwLock::new(zeros(terms))).collect(),
            width,
            halo: has_faces.then(|| Halo::new(&sites.halos, sites.lattice.decomposition(), parts)),
            ghosts: Side::all().map(|side| vec![0; bytes(side)]),
        }
    }

    pub fn read(&self, pack: usize) -> RwLockReadGuard<'_, Vec<T>> {
        self.packs[pack].read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self, pack: usize) -> RwLockWriteGuard<'_, Vec<T>> {
        self.packs[pack].write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fills `out` with the first terms of a pack's neighbours.
    pub fn beside(&self, pack: usize, side: Side, out: &mut [T]) {
        let places = self.sites.neighbours(side, pack);
        if let Place::Own { pack, .. } = places[0]
            && places.iter().zip(0..).all(|(&place, lane)| place == Place::Own { pack, lane })
        {
            return out.copy_from_slice(&self.read(pack as usize)[..out.len()]);
        }
        let out: &mut [Lanes] = cast_slice_mut(out);
        for (to, &place) in places.iter().enumerate() {
            match place {
                Place::Own { pack, lane } => copy_lane(cast_slice(&self.read(pack as usize)), lane.into(), out, to),
                Place::Ghost(at) => decode(&self.ghosts[side.0][at as usize * self.site_bytes()..], out, to),
            }
        }
    }

    pub fn site_bytes(&self) -> usize {
        self.width * size_of::<f64>()
    }

    /// Writes a site's numbers, in little-endian order.
    pub fn get(&self, number: usize, bytes: &mut [u8]) {
        let (pack, lane) = self.sites.place(number);
        encode(cast_slice(&self.read(pack)), lane, bytes);
    }

    /// The reverse.
    pub fn set(&self, number: usize, bytes: &[u8]) {
        let (pack, lane) = self.sites.place(number);
        decode(bytes, cast_slice_mut(&mut self.write(pack)), lane);
    }

    /// Starts to send the faces. Collective.
    pub fn send(&mut self) {
        let Some(mut halo) = self.halo.take() else { return };
        halo.start(|offset, part| {
            let face = self.sites.face(Side::of(offset));
            self.sites.fill(part, self.site_bytes(), |at, bytes| self.get(face[at], bytes));
        });
        self.halo = Some(halo);
    }

    /// Waits for those of the neighbours. Collective.
    pub fn receive(&mut self) {
        if let Some(halo) = &mut self.halo {
            halo.finish(|offset, part| self.ghosts[Side::of(offset).0].copy_from_slice(part));
        }
    }
}

/// Brings the faces of these fields up to date. Collective.
pub fn exchange<T: Pod + Send + Sync>(fields: &mut [Field<T>]) {
    fields.iter_mut().for_each(Field::send);
    fields.iter_mut().for_each(Field::receive);
}

fn copy_lane(from: &[Lanes], from_lane: usize, to: &mut [Lanes], to_lane: usize) {
    to.iter_mut().zip(from).for_each(|(to, from)| to.0[to_lane] = from.0[from_lane]);
}

pub fn encode(values: &[Lanes], lane: usize, bytes: &mut [u8]) {
    bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(bytes, value)| *bytes = value.0[lane].to_le_bytes());
}

fn decode(bytes: &[u8], values: &mut [Lanes], lane: usize) {
    values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, bytes)| value.0[lane] = f64::from_le_bytes(*bytes));
}
