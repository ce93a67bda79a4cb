//! Errors of means, and of functions of means, for measurements along a Markov chain.
//!
//! Autocorrelations are summed up to the automatic window of Wolff (hep-lat/0306017), with his correction of the bias.

use std::fmt;

use serde::Serialize;

/// Wolff's S: how much longer the slowest mode is taken to be than the integrated time suggests.
const SLOWEST: f64 = 2.0;
/// With fewer independent measurements than this, the error is itself too uncertain to rely on.
const ENOUGH: f64 = 25.0;

/// A value with one standard error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The value.
    pub value: f64,
    /// NaN, or `null` in JSON, from a single measurement. Infinite if leaving one out leaves a function with no value.
    pub error: f64,
    /// The integrated autocorrelation time, in measurements. It is ½ if they are independent, and never taken as less.
    pub tau: f64,
    /// Whether there are at least 25 independent measurements.
    pub reliable: bool,
}

/// The mean of a chain of measurements.
pub fn mean(chain: &[f64]) -> Estimate {
    let (count, value) = (chain.len() as f64, average(chain));
    let deviations = Vec::from_iter(chain.iter().map(|measured| measured - value));
    let covariance = |lag: usize| {
        deviations.iter().zip(deviations.iter().skip(lag)).map(|(a, b)| a * b).sum::<f64>() / (count - lag as f64)
    };
    let variance = covariance(0);
    let (mut tau, mut window) = (0.5, 0);
    while variance > 0.0 && window < chain.len() / 2 {
        window += 1;
        tau += covariance(window) / variance;
        let (slowest, window) = (SLOWEST / ((2.0 * tau + 1.0) / (2.0 * tau - 1.0)).ln(), window as f64);
        if tau <= 0.5 || (-window / slowest).exp() < slowest / (window * count).sqrt() {
            break;
        }
    }
    let tau = if tau > 0.5 { tau * (1.0 + (2 * window + 1) as f64 / count) } else { 0.5 };
    let error = (2.0 * tau * variance / (count - 1.0)).sqrt();
    Estimate { value, error, tau, reliable: count >= ENOUGH * 2.0 * tau }
}

/// A function of the means of several quantities. Each of `chain` holds all of them, from one measurement.
///
/// This is the jackknife that leaves one measurement out at a time, with the autocorrelation of its samples counted.
pub fn jackknife(chain: &[impl AsRef<[f64]>], function: impl Fn(&[f64]) -> f64) -> Estimate {
    let (count, width) = (chain.len() as f64, chain.first().map_or(0, |first| first.as_ref().len()));
    if chain.is_empty() {
        return mean(&[]);
    }
    let means = Vec::from_iter((0..width).map(|at| chain.iter().map(|row| row.as_ref()[at]).sum::<f64>() / count));
    let value = function(&means);
    let influence = |row: &[f64]| {
        let others = Vec::from_iter(means.iter().zip(row).map(|(mean, own)| mean + (mean - own) / (count - 1.0)));
        (count - 1.0) * (value - function(&others))
    };
    let influences = Vec::from_iter(chain.iter().map(|row| if count > 1.0 { influence(row.as_ref()) } else { 0.0 }));
    let found = mean(&influences);
    match count > 1.0 && found.error.is_nan() {
        true => Estimate { value, error: f64::INFINITY, reliable: false, ..found },
        false => Estimate { value, ..found },
    }
}

/// The error of a mean from bins of this many measurements, taken as independent. A last, partial bin is left out.
pub fn binned_error(chain: &[f64], bin: usize) -> f64 {
    let bins = Vec::from_iter(chain.chunks_exact(bin).map(average));
    let (count, centre) = (bins.len() as f64, average(&bins));
    (bins.iter().map(|bin| (bin - centre).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt()
}

fn average(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Estimate {
    /// How many errors it is above a value.
    pub fn pull(&self, expected: f64) -> f64 {
        (self.value - expected) / self.error
    }
}

/// As `0.593678 ± 0.000024`, with two digits of the error.
impl fmt::Display for Estimate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, error, .. } = *self;
        if error == f64::INFINITY {
            return out.pad("lost in the noise");
        }
        let exponent = value.abs().max(error).log10().floor();
        let decimals = |error: f64| (1.0 - error.log10().floor()).clamp(0.0, 17.0) as usize;
        out.pad(&match (error > 0.0, (-4.0..6.0).contains(&exponent) || !exponent.is_finite()) {
            (true, true) => format!("{value:.0$} ± {error:.0$}", decimals(error)),
            (true, false) => {
                let [value, error] = [value, error].map(|number| number / 10_f64.powf(exponent));
                format!("({value:.0$} ± {error:.0$})e{exponent}", decimals(error))
            }
            (false, true) => format!("{value:.10}"),
            (false, false) => format!("{value:.9e}"),
        })
    }
}
