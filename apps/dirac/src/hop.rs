//! The vector code of the hopping term. It does without `zip`, which some builds do not inline.

use std::ops::Range;

use maquette_simd::{
    Isa, Kernel, LINE, Real, Simd, SimdBase, Vector, fence, load, prefetch, prefetch_once, prefetch_to, stream,
};

use crate::gather::{Gathers, Scratch, Spinors};
use crate::plan::{NOTHING, Visit};
use crate::spin::{DIRECTIONS, LINK, Pair, SPINOR, Spinor, carry, rebuild};
use crate::tally::{Sums, Tally};

/// The plan is prefetched this many visits ahead. Links are one visit ahead.
const PLAN_LEAD: usize = 8;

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
    /// Whether the links and the output go round the caches.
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
        let (mut sum, mut waiting) = ([Pair::<T, S>::splat(simd, 0.0, 0.0); SPINOR / 2], Scratch::EMPTY);
        let mut outgoing = Outgoing { values: waiting.start(), to: std::ptr::null_mut() };
        // The adjoint has the opposite projectors, which is the same as swapping each pair of directions.
        let swap = usize::from(self.is_adjoint);
        for (number, visit) in self.visits.iter().enumerate() {
            let links = self.links.wrapping_add(number * DIRECTIONS * LINK * lanes);
            let offset = visit.group as usize * SPINOR * lanes;
            let mut neighbours = [self.input.own; DIRECTIONS];
            for (direction, scratch) in scratch.iter_mut().enumerate() {
                // SAFETY: see the type.
                neighbours[direction ^ swap] =
                    unsafe { self.gathers.fetch(simd, visit.sources[direction], &self.input, scratch) };
            }
            let ahead = self.ahead(number, lanes);
            macro_rules! directions {
                ($($direction:literal)*) => {$(
                    // SAFETY: see the type.
                    unsafe {
                        let rows = rebuild(simd, links.add(($direction ^ swap) * LINK * lanes));
                        self.look_past::<S>(links, 2 * $direction);
                        look_at::<T, S>(&ahead[..2], $direction);
                        outgoing.send(simd, $direction);
                        carry::<T, S, $direction, 0>(simd, &mut sum, &rows, neighbours[$direction]);
                        self.look_past::<S>(links, 2 * $direction + 1);
                        look_at::<T, S>(&ahead[2..], $direction);
                        carry::<T, S, $direction, 1>(simd, &mut sum, &rows, neighbours[$direction]);
                    }
                )*};
            }
            directions!(0 1 2 3 4 5 6 7);
            let mut to = self.output.wrapping_add(offset);
            if self.is_streamed {
                (outgoing.to, to) = (to, outgoing.values);
            }
            // SAFETY: see the type.
            unsafe {
                self.write(simd, &mut sum, offset, to);
                if self.is_measured {
                    tally.add(simd, &sum, self.other.map(|other| other.add(offset)));
                }
            }
        }
        for direction in 0..DIRECTIONS {
            // SAFETY: see the type.
            unsafe { outgoing.send(simd, direction) };
        }
        fence();
        tally.finish()
    }
}

/// The last visit's result, on its way round the caches. Sent all at once, it would hold up the stores behind it.
struct Outgoing<T> {
    values: *mut T,
    /// Null stands for no result.
    to: *mut T,
}

impl<T: Real> Outgoing<T> {
    /// Sends one direction's share.
    #[inline(always)]
    unsafe fn send<S: Simd>(&self, simd: S, direction: usize) {
        if !self.to.is_null() {
            for vector in 0..SPINOR / DIRECTIONS {
                let offset = (direction * SPINOR / DIRECTIONS + vector) * Vector::<T, S>::LEN;
                // SAFETY: both are whole groups, and fields start on a page.
                unsafe { stream::<T, S>(load(simd, self.values.add(offset)), self.to.add(offset)) };
            }
        }
    }
}

impl<T: Real> HopKernel<'_, T> {
    /// Prefetches the plan, and gives the groups to prefetch during a visit. Null stands for none.
    #[inline(always)]
    fn ahead(&self, number: usize, lanes: usize) -> [*const T; 5] {
        let plan = self.visits.as_ptr().wrapping_add(number + PLAN_LEAD).cast::<u8>();
        prefetch(plan);
        prefetch(plan.wrapping_add(LINE));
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

    /// Prefetches half a link of the visit after the one that has these.
    #[inline(always)]
    fn look_past<S: Simd>(&self, links: *const T, half: usize) {
        let (length, halves) = (DIRECTIONS * LINK, 2 * DIRECTIONS);
        let next = links.wrapping_add(length * Vector::<T, S>::LEN);
        if self.is_streamed {
            for line in lines::<T, S>(length, half, halves) {
                prefetch_once(next.cast::<u8>().wrapping_add(line * LINE));
            }
        } else {
            look::<T, S>(next, length, half, halves);
        }
    }

    /// Scales a sum, adds the addend at `offset`, and stores it.
    #[inline(always)]
    unsafe fn write<S: Simd>(&self, simd: S, sum: &mut Spinor<T, S>, offset: usize, to: *mut T) {
        let factor = Vector::<T, S>::splat(simd, T::of(self.factor));
        for value in sum.iter_mut() {
            *value = value.scaled(factor);
        }
        // SAFETY: the caller gives whole groups.
        unsafe {
            if let Some(addend) = self.addend {
                for (index, value) in sum.iter_mut().enumerate() {
                    *value = value.plus(Pair::load(simd, addend.add(offset), index), 0);
                }
            }
            for (index, value) in sum.iter().enumerate() {
                value.store(to, index);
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
    for line in lines::<T, S>(vectors, share, shares) {
        prefetch_to::<1>(start.cast::<u8>().wrapping_add(line * LINE));
    }
}

/// The cache lines of one share of some vectors.
#[inline(always)]
fn lines<T: Real, S: Simd>(vectors: usize, share: usize, shares: usize) -> Range<usize> {
    let all = vectors * size_of::<Vector<T, S>>() / LINE;
    share * all / shares..(share + 1) * all / shares
}
