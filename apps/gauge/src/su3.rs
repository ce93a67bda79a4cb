//! Complex 3 × 3 matrices, of numbers or of vectors of them.
//!
//! Nothing here fuses a product with a sum, so every instruction set gives the same bits.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use num_complex::{Complex, Complex64};

use crate::Random;

/// A real number, or a vector of them.
pub trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T> + Neg<Output = T>> Number for T {}

/// A matrix, by rows. Links are in SU(3); their sums, which this holds too, are not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Su3<T = f64>(pub [[Complex<T>; 3]; 3]);

// SAFETY: it is a transparent wrapper of an array of pairs of `f64`, which may be zero.
unsafe impl bytemuck::Zeroable for Su3 {}
// SAFETY: such an array has no padding, and any bits are valid.
unsafe impl bytemuck::Pod for Su3 {}

#[inline(always)]
pub fn times<T: Number>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

#[inline(always)]
pub fn plus<T: Number>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re + b.re, a.im + b.im)
}

#[inline(always)]
pub fn minus<T: Number>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re - b.re, a.im - b.im)
}

#[inline(always)]
pub fn conjugate<T: Number>(a: Complex<T>) -> Complex<T> {
    Complex::new(a.re, -a.im)
}

/// Σ aᵢ bᵢ.
#[inline(always)]
pub fn dot<T: Number>(a: [Complex<T>; 3], b: [Complex<T>; 3]) -> Complex<T> {
    plus(plus(times(a[0], b[0]), times(a[1], b[1])), times(a[2], b[2]))
}

/// Σ |aᵢ|².
#[inline(always)]
fn square<T: Number>(a: [Complex<T>; 3]) -> T {
    dot(a, three!(i => conjugate(a[i]))).re
}

/// An array of three. Unlike `from_fn` it is always inlined, which vectors need.
macro_rules! three {
    ($index:ident => $value:expr) => {
        [
            {
                let $index = 0;
                $value
            },
            {
                let $index = 1;
                $value
            },
            {
                let $index = 2;
                $value
            },
        ]
    };
}
pub(crate) use three;

impl<T: Number> Su3<T> {
    /// The conjugate transpose.
    #[inline(always)]
    pub fn adjoint(&self) -> Self {
        Self(three!(i => three!(j => conjugate(self.0[j][i]))))
    }

    /// The trace.
    #[inline(always)]
    pub fn trace(&self) -> Complex<T> {
        plus(plus(self.0[0][0], self.0[1][1]), self.0[2][2])
    }

    /// Re Tr of this times the other's adjoint.
    #[inline(always)]
    pub fn overlap(&self, other: &Self) -> T {
        let [a, b, c] = three!(i => dot(self.0[i], three!(j => conjugate(other.0[i][j]))).re);
        a + b + c
    }

    /// Times a real number.
    #[inline(always)]
    pub fn scaled(&self, factor: T) -> Self {
        Self(three!(i => three!(j => Complex::new(self.0[i][j].re * factor, self.0[i][j].im * factor))))
    }

    /// The member of SU(3) with these first two rows, if they are orthonormal.
    #[inline(always)]
    pub fn from_rows(a: [Complex<T>; 3], b: [Complex<T>; 3]) -> Self {
        let third = three!(i => minus(times(a[(i + 1) % 3], b[(i + 2) % 3]), times(a[(i + 2) % 3], b[(i + 1) % 3])));
        Self([a, b, three!(i => conjugate(third[i]))])
    }

    /// Gram and Schmidt's orthonormal rows, given 1/√x.
    #[inline(always)]
    pub(crate) fn unitarised_with(&self, inverse_root: impl Fn(T) -> T) -> Self {
        let [a, b, _] = self.0;
        let scale = inverse_root(square(a));
        let a = three!(i => Complex::new(a[i].re * scale, a[i].im * scale));
        let along = dot(three!(i => conjugate(a[i])), b);
        let b = three!(i => minus(b[i], times(along, a[i])));
        let scale = inverse_root(square(b));
        Self::from_rows(a, three!(i => Complex::new(b[i].re * scale, b[i].im * scale)))
    }
}

impl Su3 {
    /// All zeros.
    pub const ZERO: Self = Self([[Complex64::ZERO; 3]; 3]);
    /// The identity.
    pub const IDENTITY: Self = {
        let (o, l) = (Complex64::ZERO, Complex64::ONE);
        Self([[l, o, o], [o, l, o], [o, o, l]])
    };

    /// From each row's and column's entry.
    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> Complex64) -> Self {
        Self(three!(i => three!(j => entry(i, j))))
    }

    /// A draw from the Haar measure.
    pub fn random(random: &mut Random) -> Self {
        let mut row = || three!(_i => random.normals()).map(|[re, im]| Complex64::new(re, im));
        Self([row(), row(), [Complex64::ZERO; 3]]).unitarised()
    }

    /// The member of SU(3) whose first two rows are these, made orthonormal.
    pub fn unitarised(&self) -> Self {
        self.unitarised_with(|square| 1.0 / square.sqrt())
    }

    /// The Frobenius norm.
    pub fn norm(&self) -> f64 {
        self.overlap(self).sqrt()
    }
}

impl<T: Number> Mul for Su3<T> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(three!(i => three!(j => dot(self.0[i], three!(k => other.0[k][j])))))
    }
}

impl<T: Number> Mul<[Complex<T>; 3]> for Su3<T> {
    type Output = [Complex<T>; 3];
    #[inline(always)]
    fn mul(self, vector: [Complex<T>; 3]) -> Self::Output {
        three!(i => dot(self.0[i], vector))
    }
}

impl<T: Number> Add for Su3<T> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(three!(i => three!(j => plus(self.0[i][j], other.0[i][j]))))
    }
}

impl<T: Number> AddAssign for Su3<T> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T: Number> Sub for Su3<T> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(three!(i => three!(j => minus(self.0[i][j], other.0[i][j]))))
    }
}
