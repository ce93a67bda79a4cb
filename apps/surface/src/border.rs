//! Fills the ghost cells: from other ranks, from the far side of a periodic axis, and from mirrors.
//!
//! Axes take turns, and each passes on what the earlier ones brought, which fills the edges and the corners.

use std::array::from_fn;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use maquette_boltzmann::stencil::{Q, mirrored};
use maquette_grid::World;
use maquette_simd::Real;

use crate::frame::{Field, Frame, Place, Side, places};
use crate::mark::Mark;
use crate::populations::{Populations, values};

/// What may be said of some cells.
pub trait Load: Pod {
    /// What a mirror across an axis shows of it, if anything.
    fn mirrored(self, axis: usize) -> Option<Self>;

    /// How many cells along x it is about.
    fn length(&self) -> i32 {
        1
    }
}

impl Load for Mark {
    fn mirrored(self, _: usize) -> Option<Self> {
        Some(self)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Parcel<L> {
    pub place: Place,
    pub load: L,
}

impl<L> Parcel<L> {
    #[inline(always)]
    pub fn new(place: Place, load: L) -> Self {
        Self { place, load }
    }
}

impl Frame {
    /// Whether a side has ghosts that are copies.
    fn is_open(&self, axis: usize, side: usize) -> bool {
        matches!(self.sides[axis][side], Side::Mirror | Side::Rank(_))
    }

    fn open_sides(&self, axis: usize) -> impl Iterator<Item = usize> {
        (0..2).filter(move |&side| self.is_open(axis, side))
    }

    /// Sends bytes to each side of an axis, and returns those from each. A mirror returns what it is sent.
    fn trade(&self, world: &World, axis: usize, mut bytes: [Vec<u8>; 2], are_even: bool) -> [Vec<u8>; 2] {
        if self.sides[axis][0] == Side::Rank(world.rank()) {
            bytes.swap(0, 1);
            return bytes;
        }
        let remote =
            |side: usize| if let Side::Rank(rank) = self.sides[axis][side] { Some((side, rank)) } else { None };
        let peers = Vec::from_iter((0..2).filter_map(remote));
        if peers.is_empty() {
            return bytes;
        }
        let mut lengths = Vec::from_iter(peers.iter().map(|&(side, _)| bytes[side].len()));
        let mut sends = Vec::new();
        for &(side, rank) in &peers {
            sends
                .extend((!are_even).then(|| world.send(rank, 2 + side as u16, bytes[side].len().to_le_bytes().into())));
            let message = std::mem::take(&mut bytes[side]);
            sends.extend((!message.is_empty()).then(|| world.send(rank, side as u16, message)));
        }
        if !are_even {
            let asked = peers.iter().map(|&(side, rank)| world.receive(rank, 3 - side as u16, vec![0; 8]));
            lengths = world.wait(asked.collect()).iter().map(|length| pod_read_unaligned(length)).collect();
        }
        let due = Vec::from_iter(peers.into_iter().zip(lengths).filter(|&(_, length)| length > 0));
        let receives = due.iter().map(|&((side, rank), length)| world.receive(rank, 1 - side as u16, vec![0; length]));
        for (&((side, _), _), message) in due.iter().zip(world.wait(receives.chain(sends).collect())) {
            bytes[side] = message;
        }
        bytes
    }

    /// Adds the parcels of the ghosts that are within `depth` of the block. Collective.
    pub fn spread<L: Load>(&self, world: &World, parcels: &mut Vec<Parcel<L>>, depth: i32) {
        for axis in (0..3).filter(|&axis| self.open_sides(axis).count() > 0) {
            let (size, mut bytes) = (self.size[axis], [Vec::new(), Vec::new()]);
            for &Parcel { place, load } in parcels.iter() {
                let end = place[axis] + if axis == 0 { load.length() } else { 1 };
                for side in self.open_sides(axis).filter(|&side| [place[axis] < depth, end > size - depth][side]) {
                    // It travels with its place counted from the side.
                    let mut place = place;
                    place[axis] -= side as i32 * size;
                    bytes[side].extend_from_slice(bytes_of(&place));
                    bytes[side].extend_from_slice(bytes_of(&load));
                }
            }
            for (side, bytes) in self.trade(world, axis, bytes, false).iter().enumerate() {
                parcels.extend(bytes.chunks(size_of::<Place>() + size_of::<L>()).filter_map(|parcel| {
                    let (place, load) = parcel.split_at(size_of::<Place>());
                    let (mut place, mut load): (Place, L) = (pod_read_unaligned(place), pod_read_unaligned(load));
                    if self.sides[axis][side] == Side::Mirror {
                        (place[axis], load) = (-1 - place[axis], load.mirrored(axis)?);
                    }
                    place[axis] += side as i32 * size;
                    Some(Parcel { place, load })
                }));
            }
        }
    }

    /// A layer across an axis, as its low and high corners.
    fn layer(&self, axis: usize, at: i32) -> [Place; 2] {
        let (mut low, mut high) = ([0; 3], self.size);
        (low[axis], high[axis]) = (at, at + 1);
        [low, high]
    }

    /// The cells of a layer that a direction reaches from the block, or from ghosts along earlier axes.
    fn reached(&self, axis: usize, at: i32, d: usize) -> [Place; 2] {
        self.layer(axis, at).map(|corner| from_fn(|a| corner[a] + if a > axis { self.steps[d][a] } else { 0 }))
    }

    fn leaving(&self, axis: usize, side: usize) -> impl Iterator<Item = usize> {
        (1..Q).filter(move |&d| self.steps[d][axis] == 2 * side as i32 - 1)
    }

    /// Passes on the populations that have left the block, and the outermost concentrations. Collective.
    pub fn pass_on<T: Real>(&self, world: &World, all: &mut Populations<T>, dissolved: Option<&Field<f64>>) {
        for axis in (0..3).filter(|&axis| self.open_sides(axis).count() > 0) {
            let (inner, outer) = ([0, self.size[axis] - 1], [-1, self.size[axis]]);
            let words = |at: i32| {
                let [low, high] = self.layer(axis, at);
                places(low, high).map(|place| self.word(place))
            };
            let cells = self.block.cells() / self.block.size[axis];
            let mut bytes = [Vec::new(), Vec::new()];
            for side in self.open_sides(axis) {
                let mut leaving = Vec::with_capacity(5 * cells);
                for d in self.leaving(axis, side) {
                    let [low, high] = self.reached(axis, outer[side], d);
                    // SAFETY: the array is this thread's alone, and these links end in the block or beside it.
                    places(low, high).for_each(|place| leaving.push(unsafe { all.links(place) }.arriving(d)));
                }
                bytes[side] = bytemuck::cast_slice(&leaving).into();
                if let Some(field) = dissolved {
                    words(inner[side]).for_each(|word| bytes[side].extend(field.get(word).to_ne_bytes()));
                }
            }
            let bytes = self.trade(world, axis, bytes, true);
            for side in self.open_sides(axis) {
                let is_mirror = self.sides[axis][side] == Side::Mirror;
                let (populations, concentrations) = bytes[side].split_at(5 * cells * size_of::<T>());
                let mut arriving = values::<T>(populations);
                for d in self.leaving(axis, if is_mirror { side } else { 1 - side }) {
                    let d = mirrored(d, from_fn(|each| is_mirror && each == axis));
                    let [low, high] = self.reached(axis, inner[side], d);
                    places(low, high).for_each(|place| {
                        // SAFETY: as above.
                        unsafe { all.links(place) }.set_arriving(d, arriving.next().unwrap_or_default());
                    });
                }
                if let Some(field) = dissolved {
                    words(outer[side]).zip(values(concentrations)).for_each(|(word, value)| field.set(word, value));
                }
            }
        }
    }
}
