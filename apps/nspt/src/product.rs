//! The product of two series of matrices, where most of the time goes.

use maquette_simd::{Kernel, Simd, SimdBase, SimdFloat, Vector};

use crate::lanes::{ISA, LANES, Matrix};

/// A series as a factor. The terms that it lacks are zero.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    terms: &'a [Matrix],
    /// Whether the term of g⁰ is the identity, and not zero.
    is_group: bool,
    /// How many of the first terms are zero, whatever the list holds.
    skipped: usize,
}

/// 1 + the terms.
pub fn group(terms: &[Matrix]) -> Factor<'_> {
    Factor { terms, is_group: true, skipped: 0 }
}

/// Just the terms.
pub fn small(terms: &[Matrix]) -> Factor<'_> {
    Factor { terms, is_group: false, skipped: 0 }
}

impl Factor<'_> {
    /// A left factor that starts after `skipped` terms. The product's terms up to the next are left as they were.
    pub fn after(self, skipped: usize) -> Self {
        Self { skipped, ..self }
    }

    /// `out = self × right`.
    pub fn times(self, right: Factor, out: &mut [Matrix]) {
        ISA.run(Product::<false, false> { left: self, right, out });
    }

    /// `out = self × right†`.
    pub fn times_adjoint(self, right: Factor, out: &mut [Matrix]) {
        ISA.run(Product::<false, true> { left: self, right, out });
    }

    /// `out = self† × right`.
    pub fn adjoint_times(self, right: Factor, out: &mut [Matrix]) {
        ISA.run(Product::<true, false> { left: self, right, out });
    }
}

/// The flags say which factors are adjoint.
struct Product<'a, const LEFT: bool, const RIGHT: bool> {
    left: Factor<'a>,
    right: Factor<'a>,
    out: &'a mut [Matrix],
}

type Entry<S> = [Vector<f64, S>; 2];

/// The real and imaginary part of an entry, from a lane on.
#[inline(always)]
fn entry<S: Simd, const ADJOINT: bool>(simd: S, matrix: &Matrix, [i, j]: [usize; 2], lane: usize) -> Entry<S> {
    let (entry, lanes) = (if ADJOINT { &matrix[j][i] } else { &matrix[i][j] }, lane..lane + Vector::<f64, S>::LEN);
    let re = Vector::<f64, S>::from_slice(simd, &entry.re.0[lanes.clone()]);
    let im = Vector::<f64, S>::from_slice(simd, &entry.im.0[lanes]);
    [re, if ADJOINT { -im } else { im }]
}

/// Unrolled, so that the sums stay in registers.
macro_rules! each {
    ($index:ident => $body:expr) => {{
        let $index = 0;
        $body;
        let $index = 1;
        $body;
        let $index = 2;
        $body;
    }};
}

#[inline(always)]
fn add_term<S: Simd, const ADJOINT: bool>(simd: S, sum: &mut [[Entry<S>; 3]; 3], term: &Matrix, lane: usize) {
    each!(i => each!(j => {
        let [re, im] = entry::<S, ADJOINT>(simd, term, [i, j], lane);
        sum[i][j] = [sum[i][j][0] + re, sum[i][j][1] + im];
    }));
}

impl<const LEFT: bool, const RIGHT: bool> Kernel for Product<'_, LEFT, RIGHT> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self { left, right, out }, width) = (self, Vector::<f64, S>::LEN);
        let first = if left.skipped > 0 { left.skipped + 1 } else { 0 };
        for (term, out) in out.iter_mut().enumerate().skip(first) {
            for part in 0..LANES / width {
                let (lane, mut sum) = (part * width, [[[Vector::<f64, S>::splat(simd, 0.0); 2]; 3]; 3]);
                if right.is_group && term < left.terms.len() {
                    add_term::<S, LEFT>(simd, &mut sum, &left.terms[term], lane);
                }
                if left.is_group && term < right.terms.len() {
                    add_term::<S, RIGHT>(simd, &mut sum, &right.terms[term], lane);
                }
                for at in left.skipped.max(term.saturating_sub(right.terms.len()))..term.min(left.terms.len()) {
                    let (a, b) = (&left.terms[at], &right.terms[term - 1 - at]);
                    each!(k => each!(i => each!(j => {
                        let [a_re, a_im] = entry::<S, LEFT>(simd, a, [i, k], lane);
                        let [b_re, b_im] = entry::<S, RIGHT>(simd, b, [k, j], lane);
                        let [re, im] = sum[i][j];
                        sum[i][j] = [(-a_im).mul_add(b_im, a_re.mul_add(b_re, re)), a_im.mul_add(b_re, a_re.mul_add(b_im, im))];
                    })));
                }
                each!(i => each!(j => {
                    sum[i][j][0].store_slice(&mut out[i][j].re.0[lane..lane + width]);
                    sum[i][j][1].store_slice(&mut out[i][j].im.0[lane..lane + width]);
                }));
            }
        }
    }
}
