//! The vector code of the hopping term. It does without `zip`, which some builds do not inline.

use std::hint::black_box;

use maquette_simd::{Isa, Kernel, LINE, Real, Simd, SimdBase, Vector, fence, prefetch, prefetch_to, stream};

use crate::gather::{Gathers, Scratch, Spinors};
use crate::plan::{NOTHING, Visit};
use crate::spin::{DIRECTIONS, LINK, Pair, SPINOR, partner};
use crate::tally::{Sums, Tally};

/// The plan is prefetched this many visits ahead. Links are one visit ahead.
const PLAN_LEAD: usize = 8;

type Spinor<T, S> = [Pair<T, S>; SPINOR / 2];

/// Writes `factor` × H × `input` + `addend` for some groups. It is sound to run if the fields and the halo have every group
/// that the visits name, `links` are the visits' own, and nothing else uses those groups of `output`.
#[derive(Clone, Copy)]
pub struct HopKernel<'a, T> {
    pub isa: Isa,
    pub visits: &'a [Visit],
    pub links: *const T,
    pub gathers: &'a Gathers,
    pub input: Spinors<T>,
    pub is_adjoint: bool,
    pub factor: f64,
    pub addend: Option<*const T>,
    pub output: *mut T,
    /// Whether the output goes round the caches.
    pub is_streamed: bool,
    pub is_measured: bool,
    /// The other field of an inner product.
    pub other: Option<*const T>,
}

impl<T: Real> Kernel for HopKernel<'_, T> {
    type Output = Sums;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Sums {
        let lanes = Vector::<T, S>::LEN;
        let (mut tally, mut scratch) = (Tally::new(self.isa), [Scratch::EMPTY; DIRECTIONS]);
        // The adjoint has the opposite projectors, which is the same as swapping each pair of directions.
        let swap = usize::from(self.is_adjoint);
        let mut sum = [Pair::<T, S>::splat(simd, 0.0, 0.0); SPINOR / 2];
        for (number, visit) in self.visits.iter().enumerate() {
            let links = self.links.wrapping_add(number * DIRECTIONS * LINK * lanes);
            let offset = visit.group as usize * SPINOR * lanes;
            let mut neighbours = [self.input.own; DIRECTIONS];
            for (direction, scratch) in scratch.iter_mut().enumerate() {
                // SAFETY: see the type.
                neighbours[direction ^ swap] =
                    unsafe { self.gathers.fetch(simd, visit.sources[direction], &self.input, scratch) };
            }
            let (ahead, later) = (self.ahead(number, lanes), links.wrapping_add(DIRECTIONS * LINK * lanes));
            let table = std::ptr::from_ref(visit).wrapping_add(PLAN_LEAD).cast::<u8>();
            prefetch(table);
            prefetch(table.wrapping_add(LINE));
            macro_rules! directions {
                ($($direction:literal)*) => {$(
                    let link = links.wrapping_add(($direction ^ swap) * LINK * lanes);
                    // SAFETY: see the type.
                    unsafe {
                        let rows = rebuild(simd, link);
                        look::<T, S>(later, DIRECTIONS * LINK, 2 * $direction, 2 * DIRECTIONS);
                        look_at::<T, S>(&ahead[..2], $direction);
                        carry::<T, S, $direction, 0>(simd, &mut sum, &rows, neighbours[$direction]);
                        look::<T, S>(later, DIRECTIONS * LINK, 2 * $direction + 1, 2 * DIRECTIONS);
                        look_at::<T, S>(&ahead[2..], $direction);
                        carry::<T, S, $direction, 1>(simd, &mut sum, &rows, neighbours[$direction]);
                    }
                )*};
            }
            directions!(0 1 2 3 4 5 6 7);
            // SAFETY: see the type.
            unsafe {
                self.write(simd, &mut sum, offset);
                if self.is_measured {
                    tally.add(simd, &sum, self.other.map(|other| other.add(offset)));
                }
            }
        }
        fence();
        tally.finish()
    }
}

impl<T: Real> HopKernel<'_, T> {
    /// The groups to prefetch during a visit. Null stands for none.
    #[inline(always)]
    fn ahead(&self, number: usize, lanes: usize) -> [*const T; 5] {
        let mut ahead = [std::ptr::null(); 5];
        for (slot, &group) in self.visits[number].ahead.iter().enumerate() {
            if group != NOTHING {
                ahead[slot] = self.input.group(group, lanes);
            }
        }
        if let Some(next) = self.visits.get(number + 1) {
            for (slot, field) in [(3, self.addend), (4, self.other)] {
                if let Some(field) = field {
                    ahead[slot] = field.wrapping_add(next.group as usize * SPINOR * lanes);
                }
            }
        }
        ahead
    }

    #[inline(always)]
    unsafe fn write<S: Simd>(&self, simd: S, sum: &mut Spinor<T, S>, offset: usize) {
        let (lanes, factor) = (Vector::<T, S>::LEN, Vector::<T, S>::splat(simd, T::of(self.factor)));
        for value in sum.iter_mut() {
            *value = value.scaled(factor);
        }
        // SAFETY: the visit's group is in each field, and fields start on a page.
        unsafe {
            if let Some(addend) = self.addend {
                for (index, value) in sum.iter_mut().enumerate() {
                    *value = value.plus(Pair::load(simd, addend.add(offset), index), 0);
                }
            }
            let output = self.output.add(offset);
            if self.is_streamed {
                for (index, value) in sum.iter().enumerate() {
                    stream::<T, S>(value.re, output.add(2 * index * lanes));
                    stream::<T, S>(value.im, output.add((2 * index + 1) * lanes));
                }
            } else {
                for (index, value) in sum.iter().enumerate() {
                    value.store(output, index);
                }
            }
        }
    }
}

/// Prefetches one direction's share of some groups of spinors.
#[inline(always)]
fn look_at<T: Real, S: Simd>(groups: &[*const T], direction: usize) {
    for &group in groups {
        if !group.is_null() {
            look::<T, S>(group, SPINOR, direction, DIRECTIONS);
        }
    }
}

/// Prefetches one share of some vectors. Spread out like this, prefetches never hold the arithmetic up.
#[inline(always)]
pub fn look<T: Real, S: Simd>(start: *const T, vectors: usize, share: usize, shares: usize) {
    let lines = vectors * size_of::<Vector<T, S>>() / LINE;
    for line in share * lines / shares..(share + 1) * lines / shares {
        prefetch_to::<1>(start.cast::<u8>().wrapping_add(line * LINE));
    }
}

/// A whole link. In SU(3), the third row is the conjugate of the cross product of the first two.
#[inline(always)]
unsafe fn rebuild<T: Real, S: Simd>(simd: S, link: *const T) -> [[Pair<T, S>; 3]; 3] {
    let mut rows = [[Pair::splat(simd, 0.0, 0.0); 3]; 3];
    for index in 0..LINK / 2 {
        // SAFETY: the caller gives a whole link.
        rows[index / 3][index % 3] = unsafe { Pair::load(simd, link, index) };
    }
    for column in 0..3 {
        let (a, b) = ((column + 1) % 3, (column + 2) % 3);
        rows[2][column] = rows[0][a].times(rows[1][b]).plus_product(rows[0][b].negated(), rows[1][a]).conjugate();
    }
    rows
}

/// Adds one spin of a neighbour, projected and multiplied by its link.
#[inline(always)]
unsafe fn carry<T: Real, S: Simd, const DIRECTION: usize, const SPIN: usize>(
    simd: S,
    sum: &mut Spinor<T, S>,
    rows: &[[Pair<T, S>; 3]; 3],
    neighbour: *const T,
) {
    let (lower, power) = const { partner(DIRECTION, SPIN) };
    // Adding this changes nothing at all, so it costs nothing.
    let zero = Pair::splat(simd, -0.0, -0.0);
    let mut moved = [zero; 3];
    // Column by column, the three rows' chains of products overlap.
    for column in 0..3 {
        // SAFETY: the caller gives a whole group.
        let half = unsafe { Pair::<T, S>::project(simd, neighbour, DIRECTION, SPIN, column) };
        for (row, links) in rows.iter().enumerate() {
            moved[row] = if column == 0 { links[0].times(half) } else { moved[row].plus_product(links[column], half) };
        }
    }
    for (colour, &moved) in moved.iter().enumerate() {
        for (index, power) in [(3 * SPIN + colour, 0), (3 * lower + colour, 4 - power)] {
            sum[index] = if DIRECTION == 0 { zero } else { sum[index] }.plus(moved, power);
        }
    }
    // The sum does not fit in the registers. Left to itself, the compiler loads and spills every neighbour first.
    black_box(sum);
}
