//! Arrays of matrices, and their loading into vectors.
//!
//! Matrices are stored whole and are transposed as they are loaded, so any sites can share a vector, whatever the
//! block's shape.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use maquette_simd::{Buffer, LINE, Simd, SimdBase, load, prefetch, store};
use num_complex::Complex;

use crate::layout::Layout;
use crate::su3::three;
use crate::sweep::{Batch, Indices, Lanes, WIDEST, moved};
use crate::{Error, Lattice, Su3};

/// The real numbers in a matrix.
const REALS: usize = 18;

/// `N` matrices for each site of a layout, on huge pages where the system has them.
#[derive(Debug)]
pub struct Matrices<const N: usize> {
    reals: Buffer<f64>,
    sites: usize,
}

impl<const N: usize> Matrices<N> {
    /// All ranks get them, or none. Collective.
    pub fn zeroed(lattice: &Lattice) -> Result<Self, Error> {
        Ok(lattice.world().agree(Self::new(Layout::new(lattice).length))?)
    }

    fn new(sites: usize) -> Result<Self, Error> {
        let reals =
            Buffer::zeroed(sites * N * REALS).map_err(|_| Error::Memory { bytes: sites * size_of::<[Su3; N]>() });
        Ok(Self { reals: reals?, sites })
    }
}

impl<const N: usize> Clone for Matrices<N> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.sites).unwrap_or_else(|error| panic!("{error}"));
        copy.copy_from_slice(self);
        copy
    }
}

impl<const N: usize> Deref for Matrices<N> {
    type Target = [[Su3; N]];

    #[inline]
    fn deref(&self) -> &Self::Target {
        // SAFETY: the buffer is this value's alone. It is aligned and that long, and any bits are a matrix.
        unsafe { std::slice::from_raw_parts(self.reals.start().cast(), self.sites) }
    }
}

impl<const N: usize> DerefMut for Matrices<N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.reals.start().cast(), self.sites) }
    }
}

/// One matrix of each site in a layout, which threads share.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    first: *mut Su3,
    stride: usize,
    sites: PhantomData<&'a Su3>,
}

// SAFETY: it is only read and written through unsafe functions, whose callers keep threads apart.
unsafe impl Sync for Column<'_> {}

impl<'a> Column<'a> {
    /// Columns that must not be written to.
    pub fn reading<const N: usize>(sites: &'a [[Su3; N]]) -> [Self; N] {
        Self::all(sites.as_ptr().cast_mut())
    }

    pub fn writing<const N: usize>(sites: &'a mut [[Su3; N]]) -> [Self; N] {
        Self::all(sites.as_mut_ptr())
    }

    fn all<const N: usize>(sites: *mut [Su3; N]) -> [Self; N] {
        std::array::from_fn(|at| Self { first: sites.cast::<Su3>().wrapping_add(at), stride: N, sites: PhantomData })
    }

    #[inline(always)]
    fn real(self, index: usize, real: usize) -> *mut f64 {
        self.first.wrapping_add(index.wrapping_mul(self.stride)).cast::<f64>().wrapping_add(real)
    }

    /// It also asks for the next batch's matrices, whose order is too irregular for the processor to foresee.
    ///
    /// # Safety
    /// The indices must be in the layout, and no other thread may be writing those matrices.
    #[inline(always)]
    pub unsafe fn gather<S: Simd>(self, simd: S, batch: &Batch, indices: Indices) -> Su3<Lanes<S>> {
        let (lanes, zero) = (Lanes::<S>::LEN, Lanes::<S>::splat(simd, 0.0));
        for &next in &moved(indices, batch.ahead)[..lanes] {
            for line in 0..size_of::<Su3>().div_ceil(LINE) {
                prefetch(self.real(next, 0).cast::<u8>().wrapping_add(line * LINE));
            }
        }
        let mut reals = [zero; REALS];
        for tile in 0..REALS.div_ceil(lanes) {
            let (start, mut square) = ((tile * lanes).min(REALS - lanes), [zero; WIDEST]);
            for lane in 0..lanes {
                // SAFETY: the vector ends within the matrix, which the caller vouches for.
                square[lane] = unsafe { load(simd, self.real(indices[lane], start)) };
            }
            let square = transposed::<S>(square);
            reals[tile * lanes..start + lanes].copy_from_slice(&square[tile * lanes - start..lanes]);
        }
        Su3(three!(i => three!(j => Complex::new(reals[6 * i + 2 * j], reals[6 * i + 2 * j + 1]))))
    }

    /// # Safety
    /// The column must be from `writing`, the indices in the layout, and no other thread may be using those matrices.
    #[inline(always)]
    pub unsafe fn scatter<S: Simd>(self, indices: Indices, matrix: Su3<Lanes<S>>) {
        let lanes = Lanes::<S>::LEN;
        for tile in 0..REALS.div_ceil(lanes) {
            let (start, mut square) = ((tile * lanes).min(REALS - lanes), [matrix.0[0][0].re; WIDEST]);
            for real in start..start + lanes {
                let entry = matrix.0[real / 6][real / 2 % 3];
                square[real - start] = if real % 2 == 0 { entry.re } else { entry.im };
            }
            let square = transposed::<S>(square);
            for lane in 0..lanes {
                // SAFETY: the vector ends within the matrix, which the caller vouches for.
                unsafe { store::<f64, S>(square[lane], self.real(indices[lane], start)) };
            }
        }
    }
}

/// Of as many vectors as one has lanes.
#[inline(always)]
fn transposed<S: Simd>(mut square: [Lanes<S>; WIDEST]) -> [Lanes<S>; WIDEST] {
    let half = Lanes::<S>::LEN / 2;
    for _ in 0..Lanes::<S>::LEN.ilog2() {
        let old = square;
        for row in 0..half {
            (square[2 * row], square[2 * row + 1]) = old[row].interleave(old[row + half]);
        }
    }
    square
}
