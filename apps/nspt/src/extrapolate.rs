//! From measurements at several step sizes to the coefficients at none.

use maquette_gauge::Estimate;
use maquette_gauge::statistics::mean;
use serde::Serialize;

use crate::{Integrator, Settings};

/// The cₙ in 1 − P = Σ cₙ β⁻ⁿ, from n = 1 on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coefficients {
    /// With the flavours asked for.
    pub coefficients: Vec<Coefficient>,
    /// Without quarks. It is empty if that is the same.
    pub quenched: Vec<Coefficient>,
    /// The difference over the number of flavours, from n = 2 on.
    pub quark_terms: Vec<Coefficient>,
}

/// One coefficient, from a fit of a constant and powers of the step size.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coefficient {
    /// The power of 1/β.
    pub order: usize,
    /// The constant. Its error is widened by √(χ²/degrees) where that is above 1, and `tau` is the longest of any chain.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Whether there were enough step sizes to fit every power that the error of a step needs.
    pub extrapolated: bool,
    /// Each power of the step size in the fit, with its factor.
    pub powers: Vec<(i32, f64)>,
    /// χ².
    pub chi_squared: f64,
    /// The step sizes, less the fitted terms.
    pub degrees_of_freedom: usize,
    /// The mean at each step size, in the order of the settings.
    pub by_step_size: Vec<Estimate>,
}

impl Coefficients {
    /// From what [`Study::advance`](crate::Study::advance) returned at each step.
    pub fn new(settings: &Settings, history: &[Vec<f64>]) -> Self {
        let (twins, is_midpoint) = (settings.twins().len(), settings.integrator == Integrator::Midpoint);
        // Each weight is that of a twin. Up to `exact`, a quadratic action gives the whole of a coefficient.
        let series = |weights: &[f64], first: usize, exact: usize| {
            Vec::from_iter((first..=settings.order).map(|order| {
                let at_size = |size: usize| {
                    let column = |twin: usize| (size * twins + twin) * settings.order + order - 1;
                    let value = |row: &Vec<f64>| weights.iter().zip(0..).map(|(w, twin)| w * row[column(twin)]).sum();
                    mean(&Vec::from_iter(history.iter().filter(|row| !row.is_empty()).map(value)))
                };
                let powers: &[i32] = if is_midpoint && order <= exact { &[] } else { &[1, 2] };
                Coefficient::fit(
                    order,
                    &settings.step_sizes,
                    (0..settings.step_sizes.len()).map(at_size).collect(),
                    powers,
                )
            }))
        };
        let (quenched, share) = (series(&[1.0], 1, 1), 1.0 / f64::from(settings.flavours));
        match settings.has_quarks() {
            true => {
                Self { coefficients: series(&[0.0, 1.0], 1, 1), quenched, quark_terms: series(&[-share, share], 2, 2) }
            }
            false => Self { coefficients: quenched, quenched: Vec::new(), quark_terms: Vec::new() },
        }
    }
}

impl Coefficient {
    fn fit(order: usize, sizes: &[f64], points: Vec<Estimate>, wanted: &[i32]) -> Self {
        let powers = &wanted[..wanted.len().min(sizes.len() - 1)];
        let column =
            |power| Vec::from_iter(sizes.iter().zip(&points).map(|(size, point)| size.powi(power) / point.error));
        let data = Vec::from_iter(points.iter().map(|point| point.value / point.error));
        let all = Vec::from_iter([0].iter().chain(powers).copied());
        // A term's factor and its error come from the part of its column that the other columns cannot make.
        let term = |power: i32| {
            let own = remainder(column(power), all.iter().filter(|&&other| other != power).map(|&other| column(other)));
            (dot(&own, &data) / dot(&own, &own), dot(&own, &own).sqrt().recip())
        };
        let misses = remainder(data.clone(), all.iter().map(|&power| column(power)));
        let ((value, error), degrees_of_freedom) = (term(0), sizes.len() - all.len());
        let chi_squared = if degrees_of_freedom > 0 { dot(&misses, &misses) } else { 0.0 };
        let estimate = Estimate {
            value,
            error: error * (chi_squared / degrees_of_freedom.max(1) as f64).max(1.0).sqrt(),
            tau: points.iter().map(|point| point.tau).fold(0.5, f64::max),
            reliable: points.iter().all(|point| point.reliable),
        };
        let (extrapolated, powers) = (powers == wanted, powers.iter().map(|&power| (power, term(power).0)).collect());
        Self { order, estimate, extrapolated, powers, chi_squared, degrees_of_freedom, by_step_size: points }
    }

    /// The fitted curve.
    pub fn at(&self, step_size: f64) -> f64 {
        self.estimate.value + self.powers.iter().map(|&(power, factor)| factor * step_size.powi(power)).sum::<f64>()
    }

    /// Whether χ² is higher than chance makes it once in a thousand times, by Wilson and Hilferty's approximation.
    pub fn fits_badly(&self) -> bool {
        let (degrees, variance) = (self.degrees_of_freedom as f64, 2.0 / (9.0 * self.degrees_of_freedom as f64));
        degrees > 0.0 && (self.chi_squared / degrees).cbrt() > 1.0 - variance + 3.09 * variance.sqrt()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// What is left of a vector beside the span of others, by Gram and Schmidt's method.
fn remainder(vector: Vec<f64>, others: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    let mut done: Vec<Vec<f64>> = Vec::new();
    for mut next in others.chain([vector]) {
        for earlier in &done {
            let along = dot(earlier, &next) / dot(earlier, earlier);
            next.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= along * earlier);
        }
        done.push(next);
    }
    done.pop().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use maquette_gauge::{Random, Stream};

    use super::*;

    const SIZES: [f64; 4] = [0.05, 0.1, 0.15, 0.2];

    fn fit(value: impl FnMut(f64) -> f64, powers: &[i32]) -> Coefficient {
        let points = SIZES.map(value).map(|value| Estimate { value, error: 0.01, tau: 1.0, reliable: true });
        Coefficient::fit(2, &SIZES, points.into(), powers)
    }

    #[test]
    fn a_parabola_is_found_and_a_constant_does_not_fit_it() {
        let parabola = |size: f64| 3.0 - 2.0 * size + 5.0 * size * size;
        let found = fit(parabola, &[1, 2]);
        assert!([0.0, 0.3].iter().all(|&size| (found.at(size) - parabola(size)).abs() < 1e-12) && !found.fits_badly());
        assert!((found.estimate.error - 0.01 * 7.75f64.sqrt()).abs() < 1e-12);
        assert!(fit(parabola, &[]).fits_badly());
    }

    #[test]
    fn errors_cover_the_true_value() {
        let mut random = Random::new(1, Stream::FREE, 0, 0);
        let pulls = (0..2000).map(|_| fit(|size| 1.0 + size + 0.01 * random.normals()[0], &[1, 2]).estimate.pull(1.0));
        let within_one = pulls.filter(|pull| pull.abs() < 1.0).count() as f64 / 2000.0;
        assert!((0.68..0.80).contains(&within_one), "{within_one}");
    }
}
