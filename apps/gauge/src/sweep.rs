//! Runs work on a block's sites, a vector's worth at a time, on all threads.
//!
//! Each lane of a vector is a site. Matrices are stored whole and are transposed as they are loaded, so any sites can
//! share a vector, whatever the block's shape.

use std::marker::PhantomData;
use std::ops::Range;

use maquette_grid::ExactSum;
use maquette_simd::{Kernel, Simd, SimdBase, Vector, load, store};
use num_complex::Complex;

use crate::layout::{Layout, Point};
use crate::su3::three;
use crate::{Lattice, Su3};

/// The lanes of the widest vector.
pub const WIDEST: usize = 8;
/// The real numbers in a matrix.
const REALS: usize = 18;

pub type Lanes<S> = Vector<f64, S>;

/// Where a site is in the layout, for each lane.
pub type Indices = [usize; WIDEST];

/// A site for each lane. If there are too few, the last is repeated.
#[derive(Default)]
pub struct Batch {
    /// The lanes that are not repeats.
    count: usize,
    pub here: Indices,
    /// In the order of the whole lattice.
    pub numbers: [usize; WIDEST],
    /// What to add to an index for a step forwards, and backwards, along each axis.
    pub up: [Indices; 4],
    pub down: [Indices; 4],
}

impl Batch {
    #[inline(always)]
    fn set(&mut self, lane: usize, point: &Point) {
        (self.here[lane], self.numbers[lane]) = (point.index, point.number);
        for axis in 0..4 {
            (self.up[axis][lane], self.down[axis][lane]) = (point.up[axis], point.down[axis]);
        }
    }

    /// Adds each site's value, once.
    #[inline(always)]
    pub fn add<S: Simd>(&self, sum: &mut ExactSum, values: Lanes<S>) {
        values.as_slice()[..self.count].iter().for_each(|&value| *sum += value);
    }
}

#[inline(always)]
pub fn moved(mut indices: Indices, steps: Indices) -> Indices {
    for lane in 0..WIDEST {
        indices[lane] = indices[lane].wrapping_add(steps[lane]);
    }
    indices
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
        self.first.wrapping_add(index * self.stride).cast::<f64>().wrapping_add(real)
    }

    /// # Safety
    /// The indices must be in the layout, and no other thread may be writing those matrices.
    #[inline(always)]
    pub unsafe fn gather<S: Simd>(self, simd: S, indices: Indices) -> Su3<Lanes<S>> {
        let (lanes, zero) = (Lanes::<S>::LEN, Lanes::<S>::splat(simd, 0.0));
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

/// What a sweep adds up.
pub type Sums = [ExactSum; 3];

/// Work on each site.
pub trait Task: Sync {
    /// Mark it, and all that it calls with vectors, `#[inline(always)]`.
    fn run<S: Simd>(&self, simd: S, batch: &Batch, sums: &mut Sums);
}

/// Gives each of this rank's sites, or each of one parity, to one thread. Returns this rank's sums.
pub fn sweep(lattice: &Lattice, parity: Option<usize>, task: &impl Task) -> Sums {
    let (layout, block) = (Layout::new(lattice), lattice.block());
    let share = |rows| lattice.isa().run(Rows { layout: &layout, rows, parity, task });
    let mut total = Sums::default();
    for sums in lattice.workers().share(block.cells() / block.size[0], &share) {
        total.iter_mut().zip(&sums).for_each(|(total, sum)| *total += sum);
    }
    total
}

struct Rows<'a, T> {
    layout: &'a Layout,
    rows: Range<usize>,
    parity: Option<usize>,
    task: &'a T,
}

impl<T: Task> Kernel for Rows<'_, T> {
    type Output = Sums;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Sums {
        let (mut points, mut batch) = (self.layout.points(self.rows, self.parity), Batch::default());
        let mut sums = Sums::default();
        while let Some(mut point) = points.next() {
            batch.count = 1;
            batch.set(0, &point);
            for lane in 1..Lanes::<S>::LEN {
                if let Some(next) = points.next() {
                    (point, batch.count) = (next, lane + 1);
                }
                batch.set(lane, &point);
            }
            self.task.run(simd, &batch, &mut sums);
        }
        sums
    }
}
