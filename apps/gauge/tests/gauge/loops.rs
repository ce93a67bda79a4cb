//! Plaquettes and Wilson loops.

use maquette_gauge::{GaugeField, Planes, Random, Stream, Su3, TIME};

use crate::support::{SHARES, SIZE, hot, on_ranks, rectangle};

#[test]
fn loops_equal_paths_walked_link_by_link() {
    let field = hot([6, 4, 4, 8]);
    let pairs = Vec::from_iter((0..4).flat_map(|mu| (0..4).filter(move |&nu| nu != mu).map(move |nu| (mu, nu))));
    let means = field.means();
    for (planes, plaquette) in [
        (Planes::All, means.plaquette),
        (Planes::Temporal, means.temporal_plaquette),
        (Planes::Spatial, means.spatial_plaquette),
    ] {
        let loops = field.wilson_loops(3, planes).unwrap();
        let pairs = pairs.iter().filter(|&&(mu, nu)| match planes {
            Planes::All => true,
            Planes::Temporal => nu == TIME,
            Planes::Spatial => mu != TIME && nu != TIME,
        });
        for (r, t) in [(1, 1), (1, 3), (2, 2), (3, 2)] {
            let at = |site| pairs.clone().map(move |&(mu, nu)| (site, [(mu, r), (nu, t)]));
            let all = Vec::from_iter(field.lattice().sites().flat_map(at).map(|(at, by)| rectangle(&field, at, by)));
            let expected = all.iter().sum::<f64>() / all.len() as f64;
            assert!((loops[r - 1][t - 1] - expected).abs() < 1e-15, "{planes:?}, {r} × {t}");
        }
        assert!((loops[0][0] - plaquette).abs() < 1e-15);
    }
}

#[test]
fn a_gauge_transformation_changes_no_loop() {
    let field = hot(SIZE);
    let lattice = field.lattice();
    let turn = |site| Su3::random(&mut Random::new(3, Stream::FREE, 0, lattice.index(site)));
    let link = |site, axis| turn(site) * *field.link(site, axis) * turn(lattice.step(site, axis, 1)).adjoint();
    let turned = GaugeField::from_fn(lattice, link).unwrap();
    let [before, after] = [&field, &turned].map(|field| field.wilson_loops(3, Planes::All).unwrap().concat());
    assert!(before.iter().zip(after).all(|(before, after)| (before - after).abs() < 1e-15));
    assert!((field.means().link_trace - turned.means().link_trace).abs() > 1e-4);
}

#[test]
fn any_ranks_and_threads_measure_the_same_bits() {
    let measure = |field: &GaugeField| (field.means(), field.wilson_loops(3, Planes::All).unwrap());
    let expected = measure(&hot(SIZE));
    for share in SHARES {
        on_ranks(share, |lattice| assert_eq!(measure(&GaugeField::random(lattice, 7).unwrap()), expected));
    }
}
