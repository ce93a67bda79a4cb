//! Between the algebra and the group, term by term.

use bytemuck::cast_ref;

use crate::lanes::{Algebra, Complex, Lanes, Matrix, add, clear, vectorised, zeros};
use crate::product::small;

const ABOVE_DIAGONAL: [[usize; 2]; 3] = [[0, 1], [0, 2], [1, 2]];

/// Writes out each term as a matrix.
pub fn embed(terms: &[Algebra], out: &mut [Matrix]) {
    vectorised(
        #[inline(always)]
        || {
            for (term, out) in terms.iter().zip(out) {
                for (at, [i, j]) in ABOVE_DIAGONAL.into_iter().enumerate() {
                    let (re, im) = (term[2 * at], term[2 * at + 1]);
                    (out[i][j], out[j][i]) = (Complex { re, im }, Complex { re: -re, im });
                }
                for (i, im) in [term[6], term[7], -(term[6] + term[7])].into_iter().enumerate() {
                    out[i][i] = Complex { re: Lanes::default(), im };
                }
            }
        },
    );
}

/// The traceless antihermitian part of each term.
pub fn project(terms: &[Matrix], out: &mut [Algebra]) {
    vectorised(
        #[inline(always)]
        || {
            for (term, out) in terms.iter().zip(out) {
                for (at, [i, j]) in ABOVE_DIAGONAL.into_iter().enumerate() {
                    out[2 * at] = (term[i][j].re - term[j][i].re) * 0.5;
                    out[2 * at + 1] = (term[i][j].im + term[j][i].im) * 0.5;
                }
                let mean = (term[0][0].im + term[1][1].im + term[2][2].im) * (1.0 / 3.0);
                (out[6], out[7]) = (term[0][0].im - mean, term[1][1].im - mean);
            }
        },
    );
}

/// The term of g^(2 × order) in Tr X X†. It needs the terms of X up to the one before.
pub fn square(terms: &[Matrix], order: usize) -> Lanes {
    vectorised(
        #[inline(always)]
        || {
            let mut sum = Lanes::default();
            for at in 0..order {
                let (a, b): (&[Lanes; 18], &[Lanes; 18]) = (cast_ref(&terms[at]), cast_ref(&terms[2 * order - 2 - at]));
                let mut part = Lanes::default();
                for entry in 0..18 {
                    part = part + a[entry] * b[entry];
                }
                sum = sum + part * if at + 1 == order { 1.0 } else { 2.0 };
            }
            sum
        },
    )
}

/// Room for the exponential and the logarithm.
pub struct Functions {
    matrices: Vec<Matrix>,
    powers: [Vec<Matrix>; 2],
}

impl Functions {
    pub fn new(terms: usize) -> Self {
        Self { matrices: zeros(terms), powers: [zeros(terms), zeros(terms)] }
    }

    /// `out = exp(x) − 1`. The terms that `x` lacks are zero.
    pub fn exp(&mut self, x: &[Algebra], out: &mut [Matrix]) {
        embed(x, &mut self.matrices);
        sum_powers(&self.matrices[..x.len()], &mut self.powers, out, |last, power| last / power);
    }

    /// `out = log(1 + y)`, for a member of the group.
    pub fn log(&mut self, y: &[Matrix], out: &mut [Algebra]) {
        sum_powers(y, &mut self.powers, &mut self.matrices, |last, power| -last.signum() / power);
        project(&self.matrices, out);
    }
}

/// x + c₂x² + c₃x³ + …, where `next` gives each coefficient from the last and the power.
fn sum_powers(x: &[Matrix], powers: &mut [Vec<Matrix>; 2], out: &mut [Matrix], next: fn(f64, f64) -> f64) {
    let ([latest, spare], mut coefficient) = (powers, 1.0);
    out[..x.len()].copy_from_slice(x);
    clear(&mut out[x.len()..]);
    for power in 2..=out.len() {
        let lower = if power == 2 { small(x) } else { small(latest).after(power - 2) };
        lower.times(small(x), spare);
        std::mem::swap(latest, spare);
        coefficient = next(coefficient, power as f64);
        add(&mut out[power - 1..], coefficient, &latest[power - 1..]);
    }
}
