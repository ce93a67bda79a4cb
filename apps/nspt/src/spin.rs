//! Dirac matrices, and the work on spinors at a site.
//!
//! γ is the conjugate of [`GAMMAS`]: (0, e; e†, 0), with e = −iσ in space and 1 in time. So 1 ± γ is H†H, where
//! H = (1, ±e) halves a spinor.

use maquette_gauge::{Complex64, GAMMAS};

use crate::lanes::{Colour, Matrix, Spinor, vectorised};

/// For each axis and each row of e, the column and the value of its one entry.
pub const BLOCKS: [[(usize, Complex64); 2]; 4] = [block(0), block(1), block(2), block(3)];

const fn block(axis: usize) -> [(usize, Complex64); 2] {
    let powers = [Complex64::ONE, Complex64::new(0.0, -1.0), Complex64::new(-1.0, 0.0), Complex64::I];
    let [(first, a), (second, b)] = GAMMAS[axis];
    [(first - 2, powers[a]), (second - 2, powers[b])]
}

pub type Half = [Colour; 2];

/// 1 + sign × γ.
#[derive(Clone, Copy)]
pub struct Projector {
    pub axis: usize,
    pub sign: f64,
}

impl Projector {
    /// `factor × H ψ`.
    pub fn halve(self, spinor: &Spinor, factor: Complex64, half: &mut Half) {
        vectorised(
            #[inline(always)]
            || {
                for (row, (column, entry)) in BLOCKS[self.axis].into_iter().enumerate() {
                    for colour in 0..3 {
                        let lower = spinor[2 + column][colour] * (entry * self.sign);
                        half[row][colour] = (spinor[row][colour] + lower) * factor;
                    }
                }
            },
        );
    }

    /// Adds H† times the link, or its adjoint, times a half.
    pub fn add_hop(self, link: &Matrix, is_adjoint: bool, half: &Half, sum: &mut Spinor) {
        vectorised(
            #[inline(always)]
            || {
                for (row, (column, entry)) in BLOCKS[self.axis].into_iter().enumerate() {
                    let [a, b, c] = half[row];
                    for i in 0..3 {
                        let moved = match is_adjoint {
                            false => link[i][0] * a + link[i][1] * b + link[i][2] * c,
                            true => link[0][i].conj() * a + link[1][i].conj() * b + link[2][i].conj() * c,
                        };
                        sum[row][i] = sum[row][i] + moved;
                        sum[2 + column][i] = sum[2 + column][i] + moved * (entry.conj() * self.sign);
                    }
                }
            },
        );
    }
}

/// Adds a b†, summed over spin.
pub fn add_outer(a: &Half, b: &Half, sum: &mut Matrix) {
    vectorised(
        #[inline(always)]
        || {
            for (i, row) in sum.iter_mut().enumerate() {
                for (j, entry) in row.iter_mut().enumerate() {
                    *entry = *entry + a[0][i] * b[0][j].conj() + a[1][i] * b[1][j].conj();
                }
            }
        },
    );
}
