//! Errors of chains whose autocorrelation is known.

use maquette_gauge::statistics::{binned_error, jackknife, mean};
use maquette_gauge::{Estimate, Random, Stream};

/// Of variance 1. Its integrated autocorrelation time is (1 + memory) / (2 − 2 memory).
fn chain(memory: f64, length: u64, seed: u64) -> Vec<f64> {
    let noise = |step| Random::new(seed, Stream::FREE, step, 0).normals()[0];
    let next = |last: &mut f64, step| {
        *last = memory * *last + (1.0 - memory * memory).sqrt() * noise(step);
        Some(*last)
    };
    (1..=length).scan(noise(0), next).collect()
}

#[test]
fn errors_are_as_large_as_the_scatter_of_means() {
    for (memory, tau) in [(0.0, 0.5), (0.6, 2.0), (0.9, 9.5)] {
        let estimates = Vec::from_iter((0..400).map(|seed| mean(&chain(memory, 2000, seed))));
        let average = |of: fn(&Estimate) -> f64| estimates.iter().map(of).sum::<f64>() / 400.0;
        let (pulls, found) = (average(|estimate| estimate.pull(0.0).powi(2)), average(|estimate| estimate.tau));
        assert!((pulls - 1.0).abs() < 0.25 && (found / tau - 1.0).abs() < 0.1, "{memory}: {pulls}, τ = {found}");
    }
}

#[test]
fn long_bins_agree() {
    let chain = chain(0.9, 100_000, 1);
    assert!((binned_error(&chain, 200) / mean(&chain).error - 1.0).abs() < 0.12);
}

#[test]
fn the_jackknife_follows_correlations_between_quantities() {
    let chain = chain(0.6, 2000, 1);
    let rows = Vec::from_iter(chain.iter().map(|noise| [10.0 + noise, 20.0 + 2.0 * noise]));
    let (square, plain) = (jackknife(&rows, |means| means[0] * means[0]), mean(&chain));
    assert!((square.error / (2.0 * (10.0 + plain.value) * plain.error) - 1.0).abs() < 1e-3);
    assert!(jackknife(&rows, |means| means[1] / means[0]).error < 1e-12);
}

#[test]
fn short_chains_are_not_relied_on() {
    assert!(mean(&chain(0.0, 100, 1)).reliable && !mean(&chain(0.99, 100, 1)).reliable);
    assert!(mean(&[1.0]).error.is_nan() && jackknife(&[[2.0]], |means| means[0]).error.is_nan());
    assert_eq!(mean(&[1.0; 3]).error, 0.0);
}

#[test]
fn a_value_that_rests_on_one_measurement_is_not_shown_as_exact() {
    let found = jackknife(&[[-1.0], [0.5], [2.0]], |means| means[0].ln());
    assert!(found.value.is_finite() && !found.reliable);
    assert_eq!(found.to_string(), "lost in the noise");
}

#[test]
fn an_estimate_shows_two_digits_of_its_error() {
    let shown = |value, error| Estimate { value, error, tau: 0.5, reliable: true }.to_string();
    assert_eq!(shown(0.593_678_1, 0.000_024_3), "0.593678 ± 0.000024");
    assert_eq!(shown(-1.234_56e-7, 2.1e-10), "(-1.2346 ± 0.0021)e-7");
    assert_eq!(shown(0.25, f64::NAN), "0.2500000000");
}
