//! Complex vectors, the projectors 1 ∓ γ in DeGrand and Rossi's basis, and the arithmetic of one link.
//!
//! Direction 2μ is forwards along axis μ and has 1 − γ_μ. Direction 2μ + 1 is backwards and has 1 + γ_μ.

use std::hint::black_box;

use maquette_gauge::GAMMAS;
use maquette_simd::{Real, Simd, SimdBase, SimdFloat, Vector, load, store};

/// The vectors of a spinor: spin, colour, and real before imaginary.
pub const SPINOR: usize = 24;
/// The vectors of a projected spinor, whose lower spins follow from the upper two.
pub const HALF: usize = 12;
/// The vectors of a link's first two rows.
pub const LINK: usize = 12;
pub const DIRECTIONS: usize = 8;

/// The lower spin that a direction's projector adds to an upper one, and the power of i that it does so with.
#[inline(always)]
const fn partner(direction: usize, spin: usize) -> (usize, usize) {
    let (column, power) = GAMMAS[direction / 2][spin];
    (column, (power + 2 * (1 - direction % 2)) % 4)
}

/// A spinor in each lane.
pub type Spinor<T, S> = [Pair<T, S>; SPINOR / 2];

/// A complex number in each lane.
#[derive(Clone, Copy)]
pub struct Pair<T: Real, S: Simd> {
    pub re: Vector<T, S>,
    pub im: Vector<T, S>,
}

impl<T: Real, S: Simd> Pair<T, S> {
    #[inline(always)]
    pub fn splat(simd: S, re: f64, im: f64) -> Self {
        Self { re: Vector::<T, S>::splat(simd, T::of(re)), im: Vector::<T, S>::splat(simd, T::of(im)) }
    }

    /// # Safety
    /// Vectors 2 × `index` and the next one, from `start`, must be valid to read.
    #[inline(always)]
    pub unsafe fn load(simd: S, start: *const T, index: usize) -> Self {
        let lanes = Vector::<T, S>::LEN;
        // SAFETY: the caller vouches for them.
        unsafe {
            Self { re: load(simd, start.add(2 * index * lanes)), im: load(simd, start.add((2 * index + 1) * lanes)) }
        }
    }

    /// # Safety
    /// Vectors 2 × `index` and the next one, from `start`, must be valid to write.
    #[inline(always)]
    pub unsafe fn store(self, start: *mut T, index: usize) {
        let lanes = Vector::<T, S>::LEN;
        // SAFETY: the caller vouches for them.
        unsafe {
            store::<T, S>(self.re, start.add(2 * index * lanes));
            store::<T, S>(self.im, start.add((2 * index + 1) * lanes));
        }
    }

    /// This plus `other` times a power of i.
    #[inline(always)]
    pub fn plus(self, other: Self, power: usize) -> Self {
        match power % 4 {
            0 => Self { re: self.re + other.re, im: self.im + other.im },
            1 => Self { re: self.re - other.im, im: self.im + other.re },
            2 => Self { re: self.re - other.re, im: self.im - other.im },
            _ => Self { re: self.re + other.im, im: self.im - other.re },
        }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { re: self.re.mul_sub(other.re, self.im * other.im), im: self.re.mul_add(other.im, self.im * other.re) }
    }

    #[inline(always)]
    pub fn plus_product(self, a: Self, b: Self) -> Self {
        Self {
            re: a.re.mul_add(b.re, (-a.im).mul_add(b.im, self.re)),
            im: a.re.mul_add(b.im, a.im.mul_add(b.re, self.im)),
        }
    }

    #[inline(always)]
    pub fn scaled(self, factor: Vector<T, S>) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { re: -self.re, im: -self.im }
    }

    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    /// One upper component of a projected spinor.
    ///
    /// # Safety
    /// `spinor` must be a whole group's.
    #[inline(always)]
    pub unsafe fn project(simd: S, spinor: *const T, direction: usize, spin: usize, colour: usize) -> Self {
        let (lower, power) = partner(direction, spin);
        // SAFETY: both are among the twelve components.
        unsafe { Self::load(simd, spinor, 3 * spin + colour).plus(Self::load(simd, spinor, 3 * lower + colour), power) }
    }
}

/// A whole link. In SU(3), the third row is the conjugate of the cross product of the first two.
#[inline(always)]
pub unsafe fn rebuild<T: Real, S: Simd>(simd: S, link: *const T) -> [[Pair<T, S>; 3]; 3] {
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
pub unsafe fn carry<T: Real, S: Simd, const DIRECTION: usize, const SPIN: usize>(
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
