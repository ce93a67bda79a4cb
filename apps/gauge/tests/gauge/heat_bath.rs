//! The Markov chain.

use std::f64::consts::TAU;

use maquette_gauge::{GaugeField, HeatBath, Lattice, Su3, statistics};
use maquette_simd::Isa;

use crate::support::{SHARES, SIZE, distance, hot, on_ranks};

const BATH: HeatBath = HeatBath { beta: 5.0, over_relaxations: 1, seed: 11 };

fn after(lattice: &Lattice, updates: u64) -> GaugeField {
    let mut field = GaugeField::random(lattice, 7).unwrap();
    (0..updates).for_each(|step| BATH.update(&mut field, step));
    field
}

fn plaquette(beta: f64, updates: u64) -> statistics::Estimate {
    let mut field = GaugeField::unit(&Lattice::alone([4; 4]).unwrap()).unwrap();
    let chain = Vec::from_iter((0..50 + updates).map(|step| {
        HeatBath { beta, ..BATH }.update(&mut field, step);
        field.plaquette()
    }));
    statistics::mean(&chain[50..])
}

#[test]
fn any_ranks_threads_and_vectors_give_the_same_bits() {
    let alone = Lattice::alone(SIZE).unwrap();
    let expected = after(&alone, 3);
    for share in SHARES {
        on_ranks(share, |lattice| assert_eq!(distance(&after(lattice, 3), &expected), 0.0, "{share:?}"));
    }
    for isa in Isa::available() {
        let field = after(&alone.clone().with_isa(isa), 3);
        assert_eq!((distance(&field, &expected), field.means()), (0.0, expected.means()), "{isa}");
    }
}

#[test]
fn other_ranks_go_on_from_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let (path, expected) = (folder.path().join("checkpoint"), after(&Lattice::alone(SIZE).unwrap(), 3));
    on_ranks(SHARES[2], |lattice| after(lattice, 2).save(&path, b"").unwrap());
    on_ranks(SHARES[3], |lattice| {
        let mut field = GaugeField::unit(lattice).unwrap();
        field.load(&path).unwrap();
        BATH.update(&mut field, 2);
        assert_eq!(distance(&field, &expected), 0.0);
    });
}

#[test]
fn over_relaxation_moves_links_and_keeps_the_action() {
    let mut field = hot(SIZE);
    field.over_relax();
    assert!(distance(&field, &hot(SIZE)) > 1.0);
    assert!((field.plaquette() - hot(SIZE).plaquette()).abs() < 1e-15);
}

#[test]
fn links_stay_in_su3() {
    let field = after(&Lattice::alone(SIZE).unwrap(), 200);
    for link in field.lattice().sites().flat_map(|site| [0, 1, 2, 3].map(|axis| *field.link(site, axis))) {
        assert!((link * link.adjoint() - Su3::IDENTITY).norm() < 1e-14 && (link - link.unitarised()).norm() < 1e-14);
    }
}

/// At strong coupling the plaquette is u + 4u⁵, where u is the mean for one plaquette alone. Each of the four cubes
/// that it is a face of gives a u⁵. Weyl's formula gives u as an integral over the eigenvalues' angles.
#[test]
fn the_plaquette_at_strong_coupling_is_that_of_the_series() {
    for beta in [0.0, 0.5, 2.0] {
        let (mut weights, mut traces) = (0.0, 0.0);
        for [a, b] in (0..1600).map(|at| [at / 40, at % 40].map(|step| TAU * f64::from(step) / 40.0)) {
            let trace = (a.cos() + b.cos() + (a + b).cos()) / 3.0;
            let measure: f64 = [a - b, 2.0 * a + b, a + 2.0 * b].map(|gap| 1.0 - gap.cos()).iter().product();
            weights += measure * (beta * trace).exp();
            traces += measure * (beta * trace).exp() * trace;
        }
        let (u, found) = (traces / weights, plaquette(beta, 1000));
        assert!(found.pull(u + 4.0 * u.powi(5)).abs() < 3.0 && found.error < 3e-4, "β = {beta}: {found}, u = {u}");
    }
}

/// Each of the 24 (V − 1) modes that are neither gauge nor constant holds an action of ½, and each of the 32 constant
/// ones holds ¼, since their action is quartic. The next order, 1/β², is within the margin.
#[test]
fn the_plaquette_at_weak_coupling_follows_equipartition() {
    let (beta, found) = (1000.0, plaquette(1000.0, 1000));
    let expected = 1.0 - (12.0 * 255.0 + 8.0) / (6.0 * 256.0 * beta);
    assert!((found.value - expected).abs() < 6e-6 && found.error < 2e-6, "{found}, not {expected}");
}
