//! Random numbers that belong to a site, from Philox4×32-10 (Salmon, Moraes, Dror and Shaw, SC 2011).
//!
//! The seed is the key. The counter is the draw, the site, the step and the stream, so there is no state to save.

use crate::elementary::{circle, ln};

/// What the numbers are for. Different streams are independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(pub u16);

impl Stream {
    /// A hot start.
    pub const START: Self = Self(0);
    /// The heat bath takes the twelve from here on: one for each axis and subgroup.
    pub const HEAT_BATH: Self = Self(1);
    /// Those from here on are for other crates.
    pub const FREE: Self = Self(256);
}

/// The numbers of one site, in one step of one stream.
#[derive(Clone, Debug)]
pub struct Random {
    key: [u32; 2],
    counter: [u32; 4],
}

impl Random {
    /// `site` is [`Lattice::index`](crate::Lattice::index). It and `step` must be below 2⁴⁰.
    #[inline(always)]
    pub fn new(seed: u64, stream: Stream, step: u64, site: usize) -> Self {
        let site = site as u64;
        debug_assert!((site | step) >> 40 == 0);
        let high = u32::from(stream.0) << 16 | ((step >> 32) as u32) << 8 | (site >> 32) as u32;
        Self { key: [seed as u32, (seed >> 32) as u32], counter: [0, site as u32, step as u32, high] }
    }

    /// The next 128 bits.
    #[inline(always)]
    pub fn words(&mut self) -> [u32; 4] {
        let words = philox(self.counter, self.key);
        self.counter[0] += 1;
        words
    }

    /// Two numbers of 52 bits, strictly between 0 and 1.
    #[inline(always)]
    pub fn uniforms(&mut self) -> [f64; 2] {
        let [a, b, c, d] = self.words();
        [uniform(a, b), uniform(c, d)]
    }

    /// Four numbers of 32 bits, each in the middle of its step.
    #[inline(always)]
    pub(crate) fn coarse_uniforms(&mut self) -> [f64; 4] {
        let [a, b, c, d] = self.words();
        [uniform(a, 1 << 31), uniform(b, 1 << 31), uniform(c, 1 << 31), uniform(d, 1 << 31)]
    }

    /// Skips some draws.
    pub(crate) fn after(mut self, draws: u32) -> Self {
        self.counter[0] += draws;
        self
    }

    /// Two independent normal numbers, of mean 0 and variance 1.
    #[inline(always)]
    pub fn normals(&mut self) -> [f64; 2] {
        let [radial, turn] = self.uniforms();
        let (radius, [cosine, sine]) = ((-2.0 * ln(radial)).sqrt(), circle(turn));
        [radius * cosine, radius * sine]
    }
}

#[inline(always)]
fn uniform(high: u32, low: u32) -> f64 {
    let one_to_two = f64::from_bits(1023 << 52 | u64::from(high) << 20 | u64::from(low >> 12));
    one_to_two - (1.0 - f64::EPSILON / 2.0)
}

#[inline(always)]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let (first, second) = (0xD251_1F53 * u64::from(counter[0]), 0xCD9E_8D57 * u64::from(counter[2]));
        let (a, c) = ((second >> 32) as u32 ^ counter[1] ^ key[0], (first >> 32) as u32 ^ counter[3] ^ key[1]);
        counter = [a, second as u32, c, first as u32];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From `kat_vectors` in Random123.
    #[test]
    fn philox_gives_the_known_answers() {
        assert_eq!(philox([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
        let digits_of_pi = philox([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]);
        assert_eq!(digits_of_pi, [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]);
    }

    #[test]
    fn normals_have_their_moments() {
        let draws = Vec::from_iter((0..100_000).flat_map(|site| Random::new(1, Stream::FREE, 0, site).normals()));
        for (power, moment, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (4, 3.0, 96.0)] {
            let mean = draws.iter().map(|draw| draw.powi(power)).sum::<f64>() / 2e5;
            assert!((mean - moment).abs() < 4.0 * f64::sqrt(variance / 2e5), "moment {power} is {mean}");
        }
    }
}
