//! Draws unit quaternions x with the weight exp(α x₀), after Kennedy and Pendleton (Phys. Lett. B 156, 393).

use crate::Random;
use crate::elementary::{circle, ln};

/// Below this α their method rejects most tries, and a flat proposal does better.
const FLAT_BELOW: f64 = 1.0;

/// A try, as far as it can be made without α.
pub struct Try {
    /// α (1 − x₀).
    pub excess: f64,
    /// The try is accepted if x₀ is at least this.
    pub least: f64,
    /// Of the other three components.
    pub direction: [f64; 3],
}

impl Try {
    /// The draws that it takes.
    pub const DRAWS: u32 = 2;

    #[inline(always)]
    pub fn new(random: &mut Random) -> Self {
        let ([first, second], [mix, test, height, turn]) = (random.uniforms(), random.coarse_uniforms());
        let excess = -ln(first) - 0.5 * (1.0 + circle(mix)[0]) * ln(second);
        let (height, [cosine, sine]) = (2.0 * height - 1.0, circle(turn));
        let radius = (1.0 - height * height).sqrt();
        Self { excess, least: 2.0 * test * test - 1.0, direction: [radius * cosine, radius * sine, height] }
    }
}

/// Tries until an x₀ is accepted.
#[inline(never)]
pub fn insist(alpha: f64, random: &mut Random) -> f64 {
    loop {
        if alpha >= FLAT_BELOW {
            let Try { excess, least, .. } = Try::new(random);
            if 1.0 - excess / alpha >= least {
                return 1.0 - excess / alpha;
            }
        } else {
            let [place, test] = random.uniforms();
            let x = 2.0 * place - 1.0;
            if alpha.is_nan() || ln(test) <= alpha * (x - 1.0) + 0.5 * ln(1.0 - x * x) {
                return x;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Stream, statistics};

    #[test]
    fn draws_have_the_moments_of_their_weight() {
        for alpha in [0.0, 0.7, 1.0, 4.0, 30.0] {
            let draws =
                Vec::from_iter((0..50_000).map(|site| insist(alpha, &mut Random::new(1, Stream::FREE, 0, site))));
            let integral = |power| -> f64 {
                let angles = (0..1000).map(|step| f64::from(step) * std::f64::consts::PI / 1e3);
                angles.map(|angle| angle.cos().powi(power) * angle.sin().powi(2) * (alpha * angle.cos()).exp()).sum()
            };
            for power in 1..=3 {
                let moment = statistics::mean(&Vec::from_iter(draws.iter().map(|x| x.powi(power))));
                assert!(
                    moment.pull(integral(power) / integral(0)).abs() < 4.0,
                    "α = {alpha}, moment {power}: {moment}"
                );
            }
        }
    }
}
