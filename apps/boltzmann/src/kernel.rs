//! Runs the vector code along one row.

use maquette_simd::{Kernel, LINE, Real, Simd, SimdBase, Vector, load, prefetch, store};

use crate::collide::Collide;
use crate::group::Group;
use crate::layout::{Layout, Route};
use crate::relaxation::{EDDY, Relaxation, SPONGE, UNIFORM};
use crate::stencil::{Q, VELOCITIES, each, opposite};

/// At most this many vectors of a later row are prefetched for each group that is updated.
pub const PREFETCHED: usize = 5;

/// A row in one step. Its methods are sound if the route's runs from `start` are in the array, `stand_in` holds a row, and
/// no other thread uses either.
#[derive(Clone, Copy)]
pub struct RowStep<'a, T> {
    pub relaxation: &'a Relaxation<T>,
    pub layout: &'a Layout,
    pub route: &'a Route,
    pub row: [usize; 2],
    pub start: *mut T,
    pub stand_in: *mut T,
}

/// Where to prefetch from, and how many bytes to move on for each group.
pub type Ahead = (*const u8, usize);

impl<T: Real> RowStep<'_, T> {
    /// Streams and collides this row and the next ones, `rows` in all, which must have the same route.
    ///
    /// # Safety
    /// See the type.
    #[inline(always)]
    pub unsafe fn take(&self, rows: usize, ahead: Ahead) {
        let isa = self.relaxation.isa;
        match (self.relaxation.viscosity, self.route.is_odd) {
            (UNIFORM, false) => isa.run(Update::<T, UNIFORM, false>(self, rows, ahead)),
            (UNIFORM, true) => isa.run(Update::<T, UNIFORM, true>(self, rows, ahead)),
            (SPONGE, false) => isa.run(Update::<T, SPONGE, false>(self, rows, ahead)),
            (SPONGE, true) => isa.run(Update::<T, SPONGE, true>(self, rows, ahead)),
            (_, false) => isa.run(Update::<T, EDDY, false>(self, rows, ahead)),
            (_, true) => isa.run(Update::<T, EDDY, true>(self, rows, ahead)),
        }
    }

    /// Writes four vectors for each group: its excess density and its velocity.
    ///
    /// # Safety
    /// See the type.
    pub unsafe fn measure(&self, moments: &mut [T]) {
        match self.route.is_odd {
            false => self.relaxation.isa.run(Measure::<T, false>(self, moments)),
            true => self.relaxation.isa.run(Measure::<T, true>(self, moments)),
        }
    }

    /// The first group, with every slot where the groups look for it.
    #[inline(always)]
    fn begin<S: Simd, const VISCOSITY: u8, const ODD: bool>(&self, simd: S) -> Group<'_, T, S, VISCOSITY, ODD> {
        let &Self { relaxation, layout, route, row: [y, z], start, stand_in } = self;
        let last = layout.stride() - Q * Vector::<T, S>::LEN;
        let mut rows = [start; 9];
        let mut time = Vector::<T, S>::splat(simd, T::default());
        if VISCOSITY != UNIFORM {
            time = (time + relaxation.times[1][y]).max(relaxation.times[2][z]);
        }
        if ODD {
            each!(k in [0 1 2 3 5 6 7 8] rows[k] = route.rows[k].map_or(stand_in, |row| start.wrapping_offset(row)));
            self.lend(simd, false);
        }
        // Its slots are those at the ends of the runs, where the row wraps around.
        let ends = Group { simd, relaxation, time, rows, last, number: 0, upstream: [0, 0, last] };
        if ODD {
            ends.rotate::<true>();
        }
        Group { upstream: [ends.onward(0), 0, last], ..ends }
    }

    /// Undoes `begin`.
    #[inline(always)]
    fn end<S: Simd, const VISCOSITY: u8, const ODD: bool>(&self, first: Group<T, S, VISCOSITY, ODD>) {
        if ODD {
            Group { upstream: [0, 0, first.last], ..first }.rotate::<false>();
            self.lend(first.simd, true);
        }
    }

    /// Copies the slots that are not where an odd step looks for them to the stand-in, or back.
    #[inline(always)]
    fn lend<S: Simd>(&self, simd: S, is_return: bool) {
        let (lanes, route) = (Vector::<T, S>::LEN, self.route);
        let last = self.layout.stride() - Q * lanes;
        for &d in &route.lent {
            let (home, lent) =
                (self.start.wrapping_offset(route.runs[d]), self.stand_in.wrapping_add(opposite(d) * lanes));
            let (from, to, sign) = if is_return { (lent, home, -1) } else { (home, lent, 1) };
            // The kernel looks one cell upstream, even for a pocket.
            let shift = sign * (VELOCITIES[d][0] - route.backs[d]);
            for group in (0..self.layout.vectors).map(|group| group * Q * lanes) {
                // SAFETY: both runs are among those for which the caller vouches.
                unsafe {
                    let vector = match shift {
                        1 if group == last => load(simd, from).rotate_elements_left::<1>(),
                        -1 if group == 0 => load(simd, from.add(last)).rotate_elements_right::<1>(),
                        _ => load(simd, from.add(group).offset(shift as isize * (Q * lanes) as isize)),
                    };
                    store::<T, S>(vector, to.add(group));
                }
            }
        }
    }
}

struct Update<'a, T, const VISCOSITY: u8, const ODD: bool>(&'a RowStep<'a, T>, usize, Ahead);

impl<T: Real, const VISCOSITY: u8, const ODD: bool> Kernel for Update<'_, T, VISCOSITY, ODD> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self(&(mut row), rows, mut ahead) = self;
        let stride = row.layout.stride();
        for _ in 0..rows {
            let first = row.begin::<S, VISCOSITY, ODD>(simd);
            if VISCOSITY == EDDY {
                update_ahead(first, &mut ahead)
            } else {
                update(first, &mut ahead)
            }
            row.end(first);
            (row.start, row.row[0]) = (row.start.wrapping_add(stride), row.row[0] + 1);
        }
    }
}

#[inline(always)]
fn update<T: Real, S: Simd, const VISCOSITY: u8, const ODD: bool>(
    mut group: Group<T, S, VISCOSITY, ODD>,
    ahead: &mut Ahead,
) {
    loop {
        look::<T, S>(ahead);
        let pairs = group.pairs();
        let moments = group.moments(&pairs);
        group.collide(moments, group.rate(moments), Some(&pairs));
        if group.is_last() {
            return;
        }
        group = group.next();
    }
}

/// An eddy viscosity is so long in coming that the processor would wait. So the moments are taken two groups ahead of the
/// collision and the rate one group ahead, and each group is read twice.
#[inline(always)]
fn update_ahead<T: Real, S: Simd, const VISCOSITY: u8, const ODD: bool>(
    mut group: Group<T, S, VISCOSITY, ODD>,
    ahead: &mut Ahead,
) {
    let mut moments = group.moments(&group.pairs());
    let mut rate = group.rate(moments);
    let mut next_moments = if group.is_last() { moments } else { group.next().moments(&group.next().pairs()) };
    loop {
        look::<T, S>(ahead);
        group.prefetch(4);
        let (next, now, now_rate) = (group.next(), moments, rate);
        if !group.is_last() {
            (moments, rate) = (next_moments, next.rate(next_moments));
            if !next.is_last() {
                next_moments = next.next().moments(&next.next().pairs());
            }
        }
        group.collide(now, now_rate, None);
        if group.is_last() {
            return;
        }
        group = next;
    }
}

#[inline(always)]
fn look<T: Real, S: Simd>((from, pace): &mut Ahead) {
    let bytes = PREFETCHED * Vector::<T, S>::LEN * size_of::<T>();
    (0..bytes.div_ceil(LINE)).for_each(|line| prefetch(from.wrapping_add(line * LINE)));
    *from = from.wrapping_add(*pace);
}

struct Measure<'a, T, const ODD: bool>(&'a RowStep<'a, T>, &'a mut [T]);

impl<T: Real, const ODD: bool> Kernel for Measure<'_, T, ODD> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self(row, all), lanes) = (self, Vector::<T, S>::LEN);
        let first = row.begin::<S, UNIFORM, ODD>(simd);
        let mut group = first;
        for four in all.chunks_exact_mut(4 * lanes).take(row.layout.vectors) {
            let moments = group.moments(&group.pairs());
            moments.density.store_slice(&mut four[..lanes]);
            each!(a in axes moments.velocity[a].store_slice(&mut four[(a + 1) * lanes..][..lanes]));
            group = group.next();
        }
        row.end(first);
    }
}
