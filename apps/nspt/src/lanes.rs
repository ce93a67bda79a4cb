//! The same number at eight sites, and what is made of such numbers.

use std::ops::{Add, Mul, Neg, Sub};
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use maquette_gauge::Complex64;
use maquette_simd::{Isa, Kernel, Simd};

pub const LANES: usize = 8;

pub static ISA: LazyLock<Isa> = LazyLock::new(Isa::best);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Lanes(pub [f64; LANES]);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex {
    pub re: Lanes,
    pub im: Lanes,
}

// SAFETY: eight `f64` fill the 64 bytes, and may be zero.
unsafe impl Zeroable for Lanes {}
// SAFETY: it has no padding, and any bits are valid.
unsafe impl Pod for Lanes {}
// SAFETY: it is two `Lanes`.
unsafe impl Zeroable for Complex {}
// SAFETY: likewise.
unsafe impl Pod for Complex {}

pub type Colour = [Complex; 3];
pub type Matrix = [Colour; 3];
pub type Spinor = [Colour; 4];
/// A traceless antihermitian matrix: the entries 01, 02 and 12, and then the imaginary parts of 00 and 11.
pub type Algebra = [Lanes; 8];

macro_rules! lane_by_lane {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul);

impl Mul<f64> for Lanes {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        self * Self([factor; LANES])
    }
}

impl Neg for Lanes {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Complex {
    #[inline(always)]
    pub fn conj(self) -> Self {
        Self { re: self.re, im: -self.im }
    }
}

impl Add for Complex {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Mul for Complex {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

impl Mul<Complex64> for Complex {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: Complex64) -> Self {
        self * Self { re: Lanes([factor.re; LANES]), im: Lanes([factor.im; LANES]) }
    }
}

/// Compiles `work` for each instruction set, and runs the best. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Work<F>(F);
    impl<R, F: FnOnce() -> R> Kernel for Work<F> {
        type Output = R;
        #[inline(always)]
        fn run<S: Simd>(self, _: S) -> R {
            self.0()
        }
    }
    ISA.run(Work(work))
}

pub fn zeros<T: Pod>(terms: usize) -> Vec<T> {
    vec![T::zeroed(); terms]
}

pub fn clear<T: Pod>(terms: &mut [T]) {
    bytemuck::fill_zeroes(terms);
}

/// `sum += factor × terms`, for as many terms as both have.
pub fn add<T: Pod>(sum: &mut [T], factor: f64, terms: &[T]) {
    add_numbers(cast_slice_mut(sum), factor, cast_slice(terms));
}

/// A loop over `Lanes` would be vectorised across them, with gathers.
fn add_numbers(sum: &mut [f64], factor: f64, terms: &[f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (sum, &term) in sum.iter_mut().zip(terms) {
                *sum += term * factor;
            }
        },
    );
}
