//! One vector of the cells of a row.

use maquette_simd::{Real, Simd, SimdBase, Vector, prefetch_to};

use crate::collide::{Collide, Moments};
use crate::layout::across;
use crate::relaxation::{EDDY, Relaxation, UNIFORM};
use crate::stencil::{Q, VELOCITIES, each, opposite};

/// The slots of one vector of cells. They are in the runs for which a [`RowStep`](crate::kernel::RowStep) vouches.
#[derive(Clone, Copy)]
pub struct Group<'a, T: Real, S: Simd, const VISCOSITY: u8, const ODD: bool> {
    pub simd: S,
    pub relaxation: &'a Relaxation<T>,
    /// The row's laminar relaxation time, which a sponge along x may raise.
    pub time: Vector<T, S>,
    pub rows: [*mut T; 9],
    /// Where a row's last group starts.
    pub last: usize,
    pub number: usize,
    /// Where in their rows the slots are in an odd step, for directions that move down x, across it, and up it.
    pub upstream: [usize; 3],
}

impl<T: Real, S: Simd, const VISCOSITY: u8, const ODD: bool> Group<'_, T, S, VISCOSITY, ODD> {
    const LANES: usize = Vector::<T, S>::LEN;

    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.upstream[1] == self.last
    }

    #[inline(always)]
    pub fn next(&self) -> Self {
        let [down, here, _] = self.upstream;
        Self { number: self.number + 1, upstream: [self.onward(down), down, here], ..*self }
    }

    #[inline(always)]
    pub fn onward(&self, group: usize) -> usize {
        if ODD && group == self.last { 0 } else { group + Q * Self::LANES }
    }

    /// Asks for the slots of a later group, which may be in the next row.
    #[inline(always)]
    pub fn prefetch(&self, groups: usize) {
        each!(d in directions prefetch_to::<1>(self.slot(d).wrapping_add(groups * Q * Self::LANES).cast()));
    }

    /// Moves the slots by a lane along their direction, or back, since past the end of a run comes the next lane.
    #[inline(always)]
    pub fn rotate<const ALONG: bool>(&self) {
        each!(d in directions match (VELOCITIES[d][0], ALONG) {
            (1, true) | (-1, false) => self.set(d, self.get(d).rotate_elements_right::<1>()),
            (-1, true) | (1, false) => self.set(d, self.get(d).rotate_elements_left::<1>()),
            _ => (),
        });
    }

    /// The rate of the even parts, unless it is uniform.
    #[inline(always)]
    pub fn rate(&self, moments: Moments<Vector<T, S>>) -> Vector<T, S> {
        if VISCOSITY == UNIFORM {
            return self.time;
        }
        let along = &self.relaxation.times[0][self.number * Self::LANES..][..Self::LANES];
        let time = self.time.max(Vector::<T, S>::from_slice(self.simd, along));
        if VISCOSITY == EDDY { self.eddy_rate(time, moments) } else { -time }
    }
}

impl<T: Real, S: Simd, const VISCOSITY: u8, const ODD: bool> Collide<T, S, VISCOSITY>
    for Group<'_, T, S, VISCOSITY, ODD>
{
    #[inline(always)]
    fn simd(&self) -> S {
        self.simd
    }

    #[inline(always)]
    fn relaxation(&self) -> &Relaxation<T> {
        self.relaxation
    }

    #[inline(always)]
    fn slot(&self, d: usize) -> *mut T {
        let (side, value) = if ODD { (VELOCITIES[d][0] + 1, opposite(d)) } else { (1, d) };
        // SAFETY: see the type.
        unsafe { self.rows[across(d)].add(self.upstream[side as usize]).add(value * Self::LANES) }
    }
}
