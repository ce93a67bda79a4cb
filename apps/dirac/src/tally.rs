//! Inner products whose bits do not depend on lanes, threads or ranks: each site's share is worked out in one fixed order,
//! and the shares are summed exactly.

use maquette_gauge::Complex64;
use maquette_grid::{ExactSum, World};
use maquette_simd::{Isa, Kernel, Real, Simd, SimdBase, SimdFloat, Vector};

use crate::spin::{Pair, SPINOR};

/// Terms are summed this many at a time.
const BATCH: usize = 512;

/// What is measured of a field y that has just been written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Products {
    /// ⟨y, y⟩.
    pub square: f64,
    /// ⟨w, y⟩ for another field w, if one was given.
    pub inner: Complex64,
}

/// One task's share of [`Products`].
pub type Sums = [ExactSum; 3];

impl Products {
    /// Collective.
    pub(crate) fn total(world: &World, shares: &[Sums], has_inner: bool) -> Self {
        let mut sums = Sums::default();
        for share in shares {
            sums.iter_mut().zip(share).for_each(|(sum, part)| *sum += part);
        }
        let sums = &sums[..if has_inner { 3 } else { 1 }];
        // A lone rank may be on one of its threads, which must not call MPI.
        let totals = if world.size() == 1 { sums.iter().map(ExactSum::value).collect() } else { world.sum(sums) };
        match totals[..] {
            [square, re, im] => Self { square, inner: Complex64::new(re, im) },
            _ => Self { square: totals[0], ..Self::default() },
        }
    }
}

pub struct Tally {
    isa: Isa,
    terms: [[f64; BATCH]; 3],
    filled: usize,
    has_inner: bool,
    sums: Sums,
}

impl Tally {
    pub fn new(isa: Isa) -> Self {
        Self { isa, terms: [[0.0; BATCH]; 3], filled: 0, has_inner: false, sums: Sums::default() }
    }

    /// Counts a group's spinors in, and their product with those at `other`.
    ///
    /// # Safety
    /// `other` must be a whole group's.
    #[inline(always)]
    pub unsafe fn add<T: Real, S: Simd>(&mut self, simd: S, own: &[Pair<T, S>; SPINOR / 2], other: Option<*const T>) {
        let zero = Pair::<T, S>::splat(simd, 0.0, 0.0);
        let mut square = zero;
        for own in own {
            square = Pair { re: own.re.mul_add(own.re, square.re), im: own.im.mul_add(own.im, square.im) };
        }
        self.note::<T, S>(0, square.re + square.im);
        if let Some(other) = other {
            let mut halves = [zero; 2];
            for (index, &own) in own.iter().enumerate() {
                // SAFETY: the caller vouches for it.
                let other = unsafe { Pair::load(simd, other, index) };
                halves[index % 2] = halves[index % 2].plus_product(other.conjugate(), own);
            }
            self.note::<T, S>(1, halves[0].re + halves[1].re);
            self.note::<T, S>(2, halves[0].im + halves[1].im);
            self.has_inner = true;
        }
        self.filled += Vector::<T, S>::LEN;
        if self.filled == BATCH {
            self.flush();
        }
    }

    #[inline(always)]
    fn note<T: Real, S: Simd>(&mut self, sum: usize, shares: Vector<T, S>) {
        for (lane, term) in self.terms[sum][self.filled..][..Vector::<T, S>::LEN].iter_mut().enumerate() {
            *term = shares[lane].into();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        for (terms, sum) in self.terms.iter_mut().zip(&mut self.sums).take(if self.has_inner { 3 } else { 1 }) {
            terms[self.filled..].fill(0.0);
            self.isa.run(Distil(terms, sum));
        }
        self.filled = 0;
    }

    pub fn finish(mut self) -> Sums {
        if self.filled > 0 {
            self.flush();
        }
        self.sums
    }
}

/// Adds a batch to a sum. Each pass rounds the terms to a grid so coarse that adding them is exact, and leaves what it
/// rounded off to the next.
struct Distil<'a>(&'a mut [f64; BATCH], &'a mut ExactSum);

impl Kernel for Distil<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self(terms, sum), lanes) = (self, Vector::<f64, S>::LEN);
        let zero = Vector::<f64, S>::splat(simd, 0.0);
        let mut sizes = zero;
        for chunk in terms.chunks_exact(lanes) {
            sizes += Vector::<f64, S>::from_slice(simd, chunk).abs();
        }
        loop {
            let bound = sizes.reduce_sum();
            if bound == 0.0 {
                return;
            } else if !(1e-280..1e280).contains(&bound) {
                return terms.iter().for_each(|&term| *sum += term);
            }
            // A power of two above four times the bound, so that no partial sum outgrows it.
            let pivot = f64::from_bits(((bound.to_bits() >> 52) + 3) << 52);
            let mut rounded = zero;
            sizes = zero;
            for chunk in terms.chunks_exact_mut(lanes) {
                let term = Vector::<f64, S>::from_slice(simd, chunk);
                let high = (term + pivot) - pivot;
                (term - high).store_slice(chunk);
                rounded += high;
                sizes += (term - high).abs();
            }
            *sum += rounded.reduce_sum();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_batch_is_summed_exactly(
            parts in prop::collection::vec((-1.0..1.0, 0.0..1.0), BATCH),
            decades in -320.0..305.0,
        ) {
            let terms: [f64; BATCH] = std::array::from_fn(|n| parts[n].0 * 10f64.powf(decades * parts[n].1));
            for isa in Isa::available() {
                let mut left = ExactSum::from_iter(terms.map(|term| -term));
                isa.run(Distil(&mut terms.clone(), &mut left));
                prop_assert_eq!(left.value(), 0.0);
            }
        }
    }

    #[test]
    fn a_nan_is_not_lost() {
        let (mut terms, mut sum) = ([0.0; BATCH], ExactSum::default());
        terms[7] = f64::NAN;
        Isa::best().run(Distil(&mut terms, &mut sum));
        assert!(sum.value().is_nan());
    }
}
