//! The collision, for a solver that keeps its own populations and updates only parts of its rows.

use maquette_simd::{Kernel, Real, Simd, SimdBase, Vector, prefetch};

use crate::Setup;
use crate::collide::Collide;
use crate::relaxation::{EDDY, Relaxation, UNIFORM};
use crate::stencil::{Q, each};

/// A setup's collision, without its sponges.
#[derive(Debug)]
pub struct Collider<T> {
    relaxation: Relaxation<T>,
    time: T,
}

impl<T: Real> Collider<T> {
    /// For the setup's instruction set.
    pub fn new(setup: &Setup) -> Self {
        Self { relaxation: Relaxation::without_times(setup), time: T::of(0.5 + 3.0 * setup.viscosity) }
    }

    /// Collides some vectors of cells in place, and prefetches the values that are `ahead` of theirs.
    ///
    /// The populations that arrive in direction d start at `slots[d]` from `start`, less their weights. Each is replaced by
    /// the one that leaves in the opposite direction.
    ///
    /// # Safety
    /// Those 19 stretches must be valid and apart, and no other thread may use them.
    #[inline(always)]
    pub unsafe fn collide(&self, start: *mut T, slots: &[isize; Q], vectors: usize, ahead: isize) {
        let span = Span { collider: self, start, slots, vectors, ahead };
        match self.relaxation.viscosity {
            EDDY => self.relaxation.isa.run(Update::<T, EDDY>(span)),
            _ => self.relaxation.isa.run(Update::<T, UNIFORM>(span)),
        }
    }
}

#[derive(Clone, Copy)]
struct Span<'a, T> {
    collider: &'a Collider<T>,
    start: *mut T,
    slots: &'a [isize; Q],
    vectors: usize,
    ahead: isize,
}

/// The first vector of a span.
struct Front<'a, T, S, const VISCOSITY: u8>(Span<'a, T>, S);

impl<T: Real, S: Simd, const VISCOSITY: u8> Collide<T, S, VISCOSITY> for Front<'_, T, S, VISCOSITY> {
    #[inline(always)]
    fn simd(&self) -> S {
        self.1
    }

    #[inline(always)]
    fn relaxation(&self) -> &Relaxation<T> {
        &self.0.collider.relaxation
    }

    #[inline(always)]
    fn slot(&self, d: usize) -> *mut T {
        self.0.start.wrapping_offset(self.0.slots[d])
    }
}

impl<T: Real, S: Simd, const VISCOSITY: u8> Front<'_, T, S, VISCOSITY> {
    #[inline(always)]
    fn after(&self, vectors: usize) -> Self {
        Self(Span { start: self.0.start.wrapping_add(vectors * Vector::<T, S>::LEN), ..self.0 }, self.1)
    }

    /// Prefetches for every other direction, since a burst would hold up the loads.
    #[inline(always)]
    fn look_ahead(&self, half: usize) {
        each!(d in directions if d % 2 == half {
            prefetch(self.slot(d).wrapping_offset(self.0.ahead).cast());
        });
    }
}

struct Update<'a, T, const VISCOSITY: u8>(Span<'a, T>);

/// An eddy viscosity is so long in coming that it is found for this many vectors before any of them collides.
const BATCH: usize = 6;

impl<T: Real, const VISCOSITY: u8> Kernel for Update<'_, T, VISCOSITY> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (first, vectors) = (Front::<T, S, VISCOSITY>(self.0, simd), self.0.vectors);
        let time = first.splat(self.0.collider.time);
        if VISCOSITY == UNIFORM {
            for vector in 0..vectors {
                let cells = first.after(vector);
                cells.look_ahead(0);
                let pairs = cells.pairs();
                cells.look_ahead(1);
                cells.collide(cells.moments(&pairs), time, Some(&pairs));
            }
            return;
        }
        let (mut moments, mut rates) = ([None; BATCH], [time; BATCH]);
        for start in (0..vectors).step_by(BATCH) {
            let (first, count) = (first.after(start), BATCH.min(vectors - start));
            for (vector, moments) in moments.iter_mut().enumerate().take(count) {
                let cells = first.after(vector);
                cells.look_ahead(0);
                *moments = Some(cells.moments(&cells.pairs()));
            }
            for vector in 0..count {
                let Some(moments) = moments[vector] else { break };
                rates[vector] = first.eddy_rate(time, moments);
            }
            for vector in 0..count {
                let (cells, Some(moments)) = (first.after(vector), moments[vector]) else { break };
                cells.look_ahead(1);
                cells.collide(moments, rates[vector], None);
            }
        }
    }
}
