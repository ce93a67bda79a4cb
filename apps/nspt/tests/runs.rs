//! Whole runs: the same bits however they are shared out, and known coefficients.

use std::ops::Range;
use std::path::Path;

use maquette_gauge::Lattice;
use maquette_grid::{Split, World};
use maquette_nspt::{Coefficients, Integrator, Layout, Networks, Role, Settings, Study};

fn settings(order: usize, flavours: u32, step_sizes: &[f64], warm_up: u64) -> Settings {
    let (mass, step_sizes) = (vec![0.0], step_sizes.into());
    Settings { order, flavours, mass, step_sizes, integrator: Integrator::Midpoint, warm_up, seed: 1 }
}

#[derive(Clone, Copy, Debug)]
struct Sharing {
    ranks: usize,
    split: Split<4>,
    threads: usize,
    layout: Layout,
}

const ALONE: Sharing = Sharing { ranks: 1, split: Split::Auto, threads: 1, layout: Layout::Plain };

impl Sharing {
    /// Later steps start from the checkpoint, and all end in it.
    fn run(self, size: [usize; 4], settings: &Settings, steps: Range<u64>, checkpoint: Option<&Path>) -> Vec<Vec<f64>> {
        let mut histories = World::threads(self.ranks, |world| {
            let teams = match Role::take(world, self.layout, Networks::default()).unwrap() {
                Role::Lattice(teams) => teams,
                Role::Fft(server) => {
                    server.serve();
                    return None;
                }
            };
            let lattice = Lattice::new(teams.lattice(), size, self.split, self.threads).unwrap();
            let mut study = Study::new(&lattice, &teams, settings).unwrap();
            checkpoint.filter(|_| steps.start > 0).inspect(|path| study.load(path).unwrap());
            let history = steps.clone().map(|step| study.advance(step).unwrap()).collect();
            checkpoint.inspect(|path| study.save(path, b"").unwrap());
            Some(history)
        });
        histories.swap_remove(0).unwrap()
    }
}

fn aurora(fft_ranks: usize, overlaps: bool) -> Layout {
    Layout::Aurora { fft_ranks, overlaps }
}

#[test]
fn ranks_threads_layouts_and_restarts_change_no_bit() {
    let (size, settings, folder) = ([2, 6, 2, 4], settings(3, 2, &[0.1, 0.2], 2), tempfile::tempdir().unwrap());
    let (expected, path) = (ALONE.run(size, &settings, 0..5, None), folder.path().join("checkpoint"));
    assert_eq!(Vec::from_iter(expected.iter().map(Vec::len)), [0, 0, 12, 12, 12]);
    let sharings = [
        Sharing { threads: 3, ..ALONE },
        Sharing { ranks: 16, split: Split::Ranks([2; 4]), ..ALONE },
        Sharing { ranks: 5, threads: 2, ..ALONE },
        Sharing { ranks: 6, threads: 2, layout: aurora(2, true), ..ALONE },
        Sharing { ranks: 16, split: Split::Ranks([1, 1, 1, 4]), layout: aurora(3, false), ..ALONE },
    ];
    for (at, first) in sharings.into_iter().enumerate() {
        let second = sharings[(at + 1) % sharings.len()];
        let parts = [first.run(size, &settings, 0..3, Some(&path)), second.run(size, &settings, 3..5, Some(&path))];
        assert_eq!(parts.concat(), expected, "{first:?}, and then {second:?}");
    }
}

#[test]
fn higher_orders_leave_lower_ones_alone() {
    let [low, high] = [2, 7].map(|order| ALONE.run([2; 4], &settings(order, 2, &[0.2], 0), 0..10, None).remove(9));
    assert_eq!(low, [high[0], high[1], high[7], high[8]]);
}

#[test]
fn a_node_with_the_wrong_number_of_ranks_is_refused() {
    for error in World::threads(4, |world| Role::take(world, aurora(2, true), Networks::default()).unwrap_err()) {
        assert!(error.to_string().contains("needs 3 ranks on each node"), "{error}");
    }
}

/// The quark term is that of a sum over momenta, for massless quarks on 4⁴.
#[test]
fn the_first_coefficient_and_the_quark_term_are_the_known_ones() {
    let settings = settings(2, 2, &[0.3], 100);
    let found = Coefficients::new(&settings, &ALONE.run([4; 4], &settings, 0..700, None));
    let (first, quarks) = (found.coefficients[0].estimate, found.quark_terms[0].estimate);
    assert!(first.pull(2.0 * (1.0 - 1.0 / 256.0)).abs() < 3.0 && first.error < 0.004, "{first}");
    assert!(quarks.pull(-0.05422633).abs() < 3.0 && quarks.error < 0.001, "{quarks}");
}

/// Euler's rule widens a mode of rate λ by 1/(1 − ελ/2).
#[test]
fn eulers_rule_has_its_known_error_and_is_extrapolated() {
    let settings = Settings { integrator: Integrator::Euler, ..settings(1, 0, &[0.03, 0.06, 0.1, 0.15], 300) };
    let found = Coefficients::new(&settings, &ALONE.run([2; 4], &settings, 0..5000, None)).coefficients.remove(0);
    let rate = |mode: u32| f64::from(mode.count_ones()) * 4.0 / 6.0;
    for (size, point) in settings.step_sizes.iter().zip(&found.by_step_size) {
        let expected = (1..16).map(|mode| 2.0 / 16.0 / (1.0 - size * rate(mode) / 2.0)).sum();
        assert!(point.pull(expected).abs() < 3.0 && point.pull(1.875) > 3.0, "{point} is not {expected}");
    }
    assert!(found.extrapolated && found.estimate.pull(1.875).abs() < 3.0, "{}", found.estimate);
}
