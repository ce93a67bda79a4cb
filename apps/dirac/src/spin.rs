//! Complex vectors, and the projectors 1 ∓ γ in DeGrand and Rossi's basis.
//!
//! Direction 2μ is forwards along axis μ and has 1 − γ_μ. Direction 2μ + 1 is backwards and has 1 + γ_μ.

use maquette_simd::{Real, Simd, SimdBase, SimdFloat, Vector, load, store};

/// The vectors of a spinor: spin, colour, and real before imaginary.
pub const SPINOR: usize = 24;
/// The vectors of a projected spinor, whose lower spins follow from the upper two.
pub const HALF: usize = 12;
/// The vectors of a link's first two rows.
pub const LINK: usize = 12;
pub const DIRECTIONS: usize = 8;

/// The first two rows of each γ_μ have one entry each: its column, and which power of i it is.
const GAMMAS: [[(usize, usize); 2]; 4] = [[(3, 1), (2, 1)], [(3, 2), (2, 0)], [(2, 1), (3, 3)], [(2, 0), (3, 0)]];

/// The lower spin that a direction's projector adds to an upper one, and the power of i that it does so with.
#[inline(always)]
pub const fn partner(direction: usize, spin: usize) -> (usize, usize) {
    let (column, power) = GAMMAS[direction / 2][spin];
    (column, (power + 2 * (1 - direction % 2)) % 4)
}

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
