//! Sums of floats with no rounding until the end.

use std::ops::AddAssign;

/// Digits of 32 bits, from 2⁻¹⁰⁷⁴ to past the largest float.
const DIGITS: usize = 67;
/// The digits, then the counts of +∞ and of −∞. A NaN counts as both.
const WORDS: usize = DIGITS + 2;
/// A word has room for twice this many digits before its carry must be passed on.
const ROOM: u32 = 1 << 29;

/// A sum whose value does not depend on the order or the grouping of its terms.
#[derive(Clone, Debug)]
pub struct ExactSum {
    words: [i64; WORDS],
    terms: u32,
}

impl Default for ExactSum {
    fn default() -> Self {
        Self::from_words([0; WORDS])
    }
}

impl ExactSum {
    /// The sum, within one unit in the last place.
    pub fn value(&self) -> f64 {
        let words = self.to_words();
        match (words[DIGITS] > 0, words[DIGITS + 1] > 0) {
            (true, true) => f64::NAN,
            (true, false) => f64::INFINITY,
            (false, true) => f64::NEG_INFINITY,
            _ if words[DIGITS - 1] < 0 => -Self::from_words(words.map(|word| -word)).value(),
            _ => {
                let top = words[..DIGITS].iter().rposition(|&digit| digit != 0).unwrap_or(0).max(2);
                let leading =
                    words[top - 2..=top].iter().rev().fold(0, |high, &digit| (high << 32) + i128::from(digit));
                // Two factors, because the whole power can be too small for a normal float.
                let half_scale = f64::from_bits(((16 * (top - 2) + 1023 - 537) as u64) << 52);
                leading as f64 * half_scale * half_scale
            }
        }
    }

    /// The words, with every carry passed on.
    pub(crate) fn to_words(&self) -> [i64; WORDS] {
        let mut words = self.words;
        for digit in 0..DIGITS - 1 {
            words[digit + 1] += words[digit] >> 32;
            words[digit] &= 0xffff_ffff;
        }
        words
    }

    pub(crate) fn from_words(words: [i64; WORDS]) -> Self {
        Self { words, terms: 0 }
    }
}

impl AddAssign<f64> for ExactSum {
    #[inline]
    fn add_assign(&mut self, term: f64) {
        if !term.is_finite() {
            self.words[DIGITS] += i64::from(term != f64::NEG_INFINITY);
            self.words[DIGITS + 1] += i64::from(term != f64::INFINITY);
            return;
        }
        let exponent = (term.abs().to_bits() >> 52) as usize;
        let mantissa = term.to_bits() & ((1 << 52) - 1) | u64::from(exponent > 0) << 52;
        let position = exponent.saturating_sub(1);
        let shifted = u128::from(mantissa) << (position % 32);
        let sign = if term < 0.0 { -1 } else { 1 };
        for digit in 0..3 {
            self.words[position / 32 + digit] += sign * i64::from((shifted >> (32 * digit)) as u32);
        }
        self.terms += 1;
        if self.terms == ROOM {
            *self = Self::from_words(self.to_words());
        }
    }
}

impl AddAssign<&ExactSum> for ExactSum {
    fn add_assign(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(own, other)| *own += other);
        self.terms += other.terms + 1;
        if self.terms >= ROOM {
            *self = Self::from_words(self.to_words());
        }
    }
}

impl FromIterator<f64> for ExactSum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum += term);
        sum
    }
}
