//! Brings spinors from any places into the lanes that need them. Every irregular case comes down to this: the ends of a
//! lane's part, padding, halos, and the sign of an antiperiodic boundary.

use std::array::from_fn;
use std::mem::MaybeUninit;

use bytemuck::{bytes_of, cast_slice, pod_read_unaligned};
use maquette_simd::{LINE, Real, Simd, SimdBase, SimdFloat, Vector, load, shuffle, store};
use rustc_hash::FxHashMap;

use crate::layout::Place;
use crate::setup::{Precision, with_real};
use crate::spin::SPINOR;

const MOST_LANES: usize = 16;

/// For each lane, one more than the lane that it takes, with the sign that it gives it. Zero takes nothing.
type Pattern = [i8; MOST_LANES];

/// Where a group of spinors comes from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    /// With no pieces, the group that has them as they are needed. Otherwise the first piece.
    first: u32,
    pieces: u32,
}

/// The lanes that come from one group.
#[derive(Clone, Copy, Debug)]
struct Piece {
    group: u32,
    mask: u32,
}

/// A pattern as the vectors take it.
#[derive(Debug)]
#[repr(C, align(64))]
struct Mask {
    bytes: [u8; LINE],
    /// A vector of 0, 1 and −1.
    weights: [u8; LINE],
}

/// Room for one group of spinors, in the widest vectors.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Scratch(MaybeUninit<[u8; SPINOR * LINE]>);

impl Scratch {
    pub const EMPTY: Self = Self(MaybeUninit::uninit());

    #[inline(always)]
    pub fn start<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

/// A field and the halo, whose groups are numbered on from the field's.
#[derive(Clone, Copy)]
pub struct Spinors<T> {
    pub own: *const T,
    pub groups: usize,
    pub halo: *const T,
}

impl<T> Spinors<T> {
    #[inline(always)]
    pub fn group(&self, group: u32, lanes: usize) -> *const T {
        let group = group as usize;
        let (start, index) = if group < self.groups { (self.own, group) } else { (self.halo, group - self.groups) };
        start.wrapping_add(index * SPINOR * lanes)
    }
}

/// The pieces of all sources.
#[derive(Debug)]
pub struct Gathers {
    precision: Precision,
    pieces: Vec<Piece>,
    masks: Vec<Mask>,
    known: FxHashMap<Pattern, u32>,
}

impl Gathers {
    pub fn new(precision: Precision) -> Self {
        Self { precision, pieces: Vec::new(), masks: Vec::new(), known: FxHashMap::default() }
    }

    /// Takes each lane, the place of its spinor, and whether that is negated. Other lanes get any finite values.
    pub fn add(&mut self, wanted: &[(usize, Place, bool)]) -> Source {
        let group = wanted[0].1.group;
        if wanted.iter().all(|&(lane, place, is_negated)| place == Place { group, lane } && !is_negated) {
            return Source { first: group as u32, pieces: 0 };
        }
        let first = self.pieces.len();
        for &(_, Place { group, .. }, _) in wanted {
            if self.pieces[first..].iter().all(|piece| piece.group as usize != group) {
                let mut pattern = Pattern::default();
                for &(lane, place, is_negated) in wanted.iter().filter(|(_, place, _)| place.group == group) {
                    pattern[lane] = (place.lane as i8 + 1) * if is_negated { -1 } else { 1 };
                }
                let mask = self.mask(pattern);
                self.pieces.push(Piece { group: group as u32, mask });
            }
        }
        Source { first: first as u32, pieces: (self.pieces.len() - first) as u32 }
    }

    fn mask(&mut self, pattern: Pattern) -> u32 {
        *self.known.entry(pattern).or_insert_with(|| {
            let width = self.precision.bytes();
            let lane = |byte: usize| usize::from(pattern[byte / width].unsigned_abs().saturating_sub(1));
            let bytes = from_fn(|byte| (lane(byte) * width + byte % width) as u8);
            let weights = with_real!(self.precision, T => {
                pod_read_unaligned(&bytes_of(&pattern.map(|lane| T::from(lane.signum())))[..LINE])
            });
            self.masks.push(Mask { bytes, weights });
            self.masks.len() as u32 - 1
        })
    }

    /// The groups that a source reads.
    pub fn groups(&self, source: Source) -> impl Iterator<Item = u32> {
        let pieces = self.pieces.iter().skip(source.first as usize).take(source.pieces as usize);
        pieces.map(|piece| piece.group).chain((source.pieces == 0).then_some(source.first))
    }

    /// A source's spinors: where they lie already, or else in `scratch`.
    ///
    /// # Safety
    /// The source must be from `add`, and its groups valid to read.
    #[inline(always)]
    pub unsafe fn fetch<T: Real, S: Simd>(
        &self,
        simd: S,
        source: Source,
        from: &Spinors<T>,
        scratch: &mut Scratch,
    ) -> *const T {
        let lanes = Vector::<T, S>::LEN;
        if source.pieces == 0 {
            return from.group(source.first, lanes);
        }
        let to = scratch.start::<T>();
        for (number, piece) in self.pieces[source.first as usize..][..source.pieces as usize].iter().enumerate() {
            let (mask, spinors) = (&self.masks[piece.mask as usize], from.group(piece.group, lanes));
            let (bytes, weights) = (mask.bytes, Vector::<T, S>::from_slice(simd, &cast_slice(&mask.weights)[..lanes]));
            // SAFETY: the caller vouches for the group, and the first piece fills the scratch that the others read.
            unsafe {
                if number == 0 {
                    for index in 0..SPINOR {
                        let moved = shuffle::<T, S>(simd, load(simd, spinors.add(index * lanes)), &bytes);
                        store::<T, S>(moved * weights, to.add(index * lanes));
                    }
                } else {
                    for index in 0..SPINOR {
                        let moved = shuffle::<T, S>(simd, load(simd, spinors.add(index * lanes)), &bytes);
                        store::<T, S>(moved.mul_add(weights, load(simd, to.add(index * lanes))), to.add(index * lanes));
                    }
                }
            }
        }
        to
    }
}
