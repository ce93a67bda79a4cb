//! Runs work on a block's sites, a vector's worth at a time, on all threads. Each lane of a vector is a site.

use std::ops::Range;

use maquette_grid::ExactSum;
use maquette_simd::{Kernel, Simd, SimdBase, Vector};

use crate::Lattice;
use crate::layout::{Layout, Row};

/// The lanes of the widest vector.
pub const WIDEST: usize = 8;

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
    /// What to add to an index to reach the same lane of the next batch.
    pub ahead: Indices,
}

impl Batch {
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
    let share = |rows| lattice.isa().run(Share { walk: Walk::new(&layout, rows, parity), task });
    let mut total = Sums::default();
    for sums in lattice.workers().share(block.cells() / block.size[0], &share) {
        total.iter_mut().zip(&sums).for_each(|(total, sum)| *total += sum);
    }
    total
}

/// Goes through the sites of some rows.
struct Walk<'a> {
    layout: &'a Layout,
    rows: Range<usize>,
    parity: Option<usize>,
    row: Row,
    /// Of the next site in the row.
    x: usize,
}

impl<'a> Walk<'a> {
    fn new(layout: &'a Layout, rows: Range<usize>, parity: Option<usize>) -> Self {
        Self { layout, rows, parity, row: Row::default(), x: usize::MAX }
    }

    /// With the next sites, which may be none.
    fn fill(&mut self, batch: &mut Batch, lanes: usize) {
        let (length, stride) = (self.layout.block.size[0], 1 + usize::from(self.parity.is_some()));
        batch.count = 0;
        while batch.count < lanes {
            if self.x < length {
                let last = (length - self.x).div_ceil(stride).min(lanes - batch.count) - 1;
                // The lanes past the last are overwritten if there are more sites.
                for lane in batch.count..lanes {
                    self.set(batch, lane, self.x + stride * (lane - batch.count).min(last));
                }
                (batch.count, self.x) = (batch.count + last + 1, self.x + stride * (last + 1));
            } else {
                let Some(row) = self.rows.next() else { return };
                self.row = self.layout.row(row);
                self.x = self.parity.map_or(0, |parity| parity ^ self.row.parity);
            }
        }
    }

    #[inline(always)]
    fn set(&self, batch: &mut Batch, lane: usize, x: usize) {
        (batch.here[lane], batch.numbers[lane]) = (self.row.index + x, self.row.number + x);
        [batch.up[0][lane], batch.down[0][lane]] = self.layout.steps(0, x);
        for axis in 1..4 {
            [batch.up[axis][lane], batch.down[axis][lane]] = self.row.steps[axis];
        }
    }
}

/// A thread's part of a sweep.
struct Share<'a, T> {
    walk: Walk<'a>,
    task: &'a T,
}

impl<T: Task> Kernel for Share<'_, T> {
    type Output = Sums;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Sums {
        let (mut batch, mut next, mut sums) = (&mut Batch::default(), &mut Batch::default(), Sums::default());
        self.walk.fill(batch, Lanes::<S>::LEN);
        while batch.count > 0 {
            self.walk.fill(next, Lanes::<S>::LEN);
            for lane in 0..WIDEST {
                batch.ahead[lane] = next.here[lane].wrapping_sub(batch.here[lane]);
            }
            self.task.run(simd, batch, &mut sums);
            (batch, next) = (next, batch);
        }
        sums
    }
}
