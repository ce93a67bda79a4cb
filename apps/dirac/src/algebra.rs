//! Linear combinations of fields, several in one pass over memory.

use std::ops::Range;

use maquette_gauge::Complex64;
use maquette_simd::{Isa, Kernel, Real, Simd, SimdBase, Vector};

use crate::Field;
use crate::hop::look;
use crate::spin::{Pair, SPINOR};
use crate::tally::{Sums, Tally};

/// Fields are prefetched this many groups before they are used.
const LEAD: usize = 2;

/// `to` becomes `kept` × `to` + `weight` × `from`. With nothing kept, its old values do not matter.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub to: &'a Field,
    pub kept: Complex64,
    pub weight: Complex64,
    pub from: &'a Field,
}

impl<'a> Step<'a> {
    /// `to` += `weight` × `from`.
    pub fn add(to: &'a Field, weight: impl Into<Complex64>, from: &'a Field) -> Self {
        Self { to, kept: Complex64::ONE, weight: weight.into(), from }
    }

    /// `to` = `from` + `kept` × `to`.
    pub fn renew(to: &'a Field, from: &'a Field, kept: impl Into<Complex64>) -> Self {
        Self { to, kept: kept.into(), weight: Complex64::ONE, from }
    }
}

/// Takes the steps in order for each group, and may measure what the last one wrote. It is sound to run if all fields are
/// of `T` and have these groups, and nothing else uses those.
pub struct Combine<'a, T> {
    pub isa: Isa,
    pub steps: &'a [Step<'a>],
    pub groups: Range<usize>,
    pub is_measured: bool,
    pub other: Option<*const T>,
}

impl<T: Real> Kernel for Combine<'_, T> {
    type Output = Sums;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Sums {
        let (mut tally, length) = (Tally::new(self.isa), SPINOR * Vector::<T, S>::LEN);
        for offset in self.groups.map(|group| group * length) {
            for (number, step) in self.steps.iter().enumerate() {
                let [to, from] = [step.to, step.from].map(|field| field.start::<T>().wrapping_add(offset));
                look::<T, S>(to.wrapping_add(LEAD * length), SPINOR, 0, 1);
                look::<T, S>(from.wrapping_add(LEAD * length), SPINOR, 0, 1);
                // SAFETY: see the type.
                unsafe {
                    let written = take(simd, step, to, from);
                    if self.is_measured && number + 1 == self.steps.len() {
                        if let Some(other) = self.other {
                            look::<T, S>(other.wrapping_add(offset + LEAD * length), SPINOR, 0, 1);
                        }
                        tally.add(simd, &written, self.other.map(|other| other.add(offset)));
                    }
                }
            }
        }
        tally.finish()
    }
}

#[inline(always)]
unsafe fn take<T: Real, S: Simd>(simd: S, step: &Step, to: *mut T, from: *const T) -> [Pair<T, S>; SPINOR / 2] {
    let kept = Pair::<T, S>::splat(simd, step.kept.re, step.kept.im);
    let weight = Pair::<T, S>::splat(simd, step.weight.re, step.weight.im);
    let mut values = [weight; SPINOR / 2];
    // SAFETY: the caller gives whole groups.
    unsafe {
        for (index, value) in values.iter_mut().enumerate() {
            *value = weight.times(Pair::load(simd, from, index));
        }
        if step.kept != Complex64::ZERO {
            for (index, value) in values.iter_mut().enumerate() {
                *value = value.plus_product(kept, Pair::load(simd, to, index));
            }
        }
        for (index, value) in values.iter().enumerate() {
            value.store(to, index);
        }
    }
    values
}
