//! A logarithm, a sine and a cosine with no branch and no library, so that every machine gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    // x = 2ᵉ m, where m is within a factor of √2 of 1.
    let shifted = x.to_bits() + (1_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from_bits(TWO_TO_52.to_bits() | shifted >> 52) - (TWO_TO_52 + 1023.0);
    let mantissa = f64::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = 0.0;
    for term in (0..10).rev() {
        series = series * (ratio * ratio) + 2.0 / f64::from(2 * term + 1);
    }
    exponent * LN_2 + ratio * series
}

/// The cosine and the sine of a share of a whole turn, from 0 to 1.
#[inline(always)]
pub fn circle(turn: f64) -> [f64; 2] {
    let quarter = FRAC_PI_2 * (turn - 0.5);
    let mut series = 1.0;
    for term in (1..8).rev() {
        series = 1.0 - series * (quarter * quarter * (1.0 / f64::from(2 * term * (2 * term + 1))));
    }
    let sine = quarter * series;
    let [cosine, sine] = [1.0 - 2.0 * sine * sine, 2.0 * sine * (1.0 - sine * sine).sqrt()];
    [2.0 * sine * sine - 1.0, -2.0 * sine * cosine]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        for share in (1..=10_000).map(|step| f64::from(step) / 1e4) {
            for x in [share, share.powi(4), 1.0 + share] {
                assert!((ln(x) - x.ln()).abs() <= 1e-15 * x.ln().abs(), "ln {x}");
            }
            let ([cosine, sine], expected) = (circle(share), (4.0 * FRAC_PI_2 * share).sin_cos());
            assert!((sine - expected.0).hypot(cosine - expected.1) < 3e-15, "a turn of {share}");
        }
    }
}
