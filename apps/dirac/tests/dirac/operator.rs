use std::array::from_fn;

use maquette_dirac::{Error, Measure, Operator, Parity, Precision, Setup};
use maquette_gauge::{GaugeField, Lattice, Random, Stream, Su3};
use maquette_grid::{Split, World};
use maquette_simd::Isa;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::reference::{apply, distance, hot, inner, noise, times_gamma_5, wilson};

const KAPPA: f64 = 0.15;
/// Each with the error that its rounding may cause.
const PRECISIONS: [(Precision, f64); 2] = [(Precision::F64, 1e-14), (Precision::F32, 5e-7)];

#[test]
fn every_instruction_set_equals_the_reference() {
    for size in [[2; 4], [4, 4, 4, 8], [6, 6, 6, 10], [14, 2, 6, 4], [2, 2, 2, 34]] {
        let gauge = hot(size);
        let (input, setup) = (noise(gauge.lattice(), 2), Setup::new(KAPPA));
        let expected = wilson(&gauge, &setup, &input);
        for (precision, error) in PRECISIONS {
            let first = apply(&gauge, &Setup { precision, ..setup }, &input, false);
            for isa in Isa::available() {
                let found = apply(&gauge, &Setup { precision, isa, ..setup }, &input, false);
                assert!(distance(&found, &expected) < error, "{size:?} in {precision:?} with {isa}");
                assert!(!isa.fuses() || found == first, "{size:?} in {precision:?} has other bits with {isa}");
            }
        }
    }
}

#[test]
fn a_lattice_that_is_tiled_and_streamed_equals_the_reference() {
    let lattice = Lattice::new(&World::alone(), [16, 14, 16, 16], Split::Auto, 2).unwrap();
    let (gauge, input, setup) = (GaugeField::random(&lattice, 1).unwrap(), noise(&lattice, 2), Setup::new(KAPPA));
    assert!(distance(&apply(&gauge, &setup, &input, false), &wilson(&gauge, &setup, &input)) < 1e-14);
}

#[test]
fn an_interior_of_several_stints_equals_the_reference() {
    let (size, setup) = ([8, 8, 8, 20], Setup::new(KAPPA));
    let gauge = hot(size);
    let input = noise(gauge.lattice(), 2);
    let halves = World::threads(2, |world| {
        let lattice = Lattice::new(world, size, Split::Ranks([1, 1, 1, 2]), 1).unwrap();
        apply(&GaugeField::random(&lattice, 1).unwrap(), &setup, &input, false)
    });
    assert!(distance(&halves.concat(), &wilson(&gauge, &setup, &input)) < 1e-14);
}

#[test]
fn it_is_gamma_5_hermitian() {
    let gauge = hot([4, 6, 4, 6]);
    let [a, b] = [2, 3].map(|seed| noise(gauge.lattice(), seed));
    for (precision, error) in PRECISIONS {
        let times =
            |input: &[_], is_adjoint| apply(&gauge, &Setup { precision, ..Setup::new(KAPPA) }, input, is_adjoint);
        let mirrored = times_gamma_5(&times(&times_gamma_5(&a), false));
        assert!((inner(&mirrored, &b) - inner(&a, &times(&b, false))).norm() < error * inner(&a, &a).re);
        assert!(distance(&times(&a, true), &mirrored) < error);
    }
}

#[test]
fn it_is_gauge_covariant() {
    let gauge = hot([6, 4, 4, 6]);
    let lattice = gauge.lattice();
    let turn = |index| Su3::random(&mut Random::new(9, Stream::FREE, 0, index));
    let link = |site, axis| {
        turn(lattice.index(site)) * *gauge.link(site, axis) * turn(lattice.index(lattice.step(site, axis, 1))).adjoint()
    };
    let turned = |spinors: &[[_; 4]]| Vec::from_iter((0..).zip(spinors).map(|(at, spins)| spins.map(|c| turn(at) * c)));
    let (other, input) = (GaugeField::from_fn(lattice, link).unwrap(), noise(lattice, 2));
    for (precision, error) in PRECISIONS {
        let setup = Setup { precision, ..Setup::new(KAPPA) };
        let expected = turned(&apply(&gauge, &setup, &input, false));
        assert!(distance(&apply(&other, &setup, &turned(&input), false), &expected) < error);
    }
}

#[test]
fn the_even_sites_operator_has_its_adjoint() {
    let gauge = hot([4, 4, 6, 4]);
    let (lattice, mut operator) = (gauge.lattice(), Operator::new(&gauge, &Setup::new(KAPPA)).unwrap());
    let [mut a, mut b, mut image] = from_fn(|_| operator.field(Parity::Even).unwrap());
    let mut between = operator.field(Parity::Odd).unwrap();
    for (field, spinors) in [(&mut a, noise(lattice, 2)), (&mut b, noise(lattice, 3))] {
        operator.fill(field, &|site| spinors[lattice.index(site)]);
    }
    let forwards = operator.schur(&mut image, &b, &mut between, false, Measure::Inner(&a));
    let backwards = operator.schur(&mut image, &a, &mut between, true, Measure::Inner(&b));
    assert!((forwards.inner - backwards.inner.conj()).norm() < 1e-12 * forwards.inner.norm());
    let even = lattice.sites().filter(|&site| Parity::of(site) == Parity::Even);
    let image = Vec::from_iter(even.map(|site| operator.spinor(&image, site)));
    assert!((backwards.square / inner(&image, &image).re - 1.0).abs() < 1e-13);
}

#[test]
fn links_outside_su3_are_refused() {
    for scale in [1.01, 0.0, f64::NAN] {
        let link = |site, _| Su3::IDENTITY.scaled(if site == [1, 0, 1, 1] { scale } else { 1.0 });
        let gauge = GaugeField::from_fn(&Lattice::alone([2; 4]).unwrap(), link).unwrap();
        assert!(matches!(Operator::new(&gauge, &Setup::new(KAPPA)), Err(Error::NotUnitary { .. })));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

    /// Blocks are as thin as one site, odd, and unequal, and ranks have different instruction sets.
    #[test]
    fn any_blocks_give_the_same_bits(
        halves in prop::array::uniform4(1..=4_usize),
        cuts in prop::array::uniform4(1..=3_usize),
        [is_adjoint, is_antiperiodic, overlaps, is_single, is_motley] in any::<[bool; 5]>(),
        threads in 1..=2_usize,
    ) {
        let size = halves.map(|half| 2 * half);
        let ranks: [usize; 4] = from_fn(|axis| cuts[axis].min(size[axis]));
        let (precision, error) = PRECISIONS[usize::from(is_single)];
        let setup = Setup { precision, is_antiperiodic, overlaps, ..Setup::new(KAPPA) };
        let gauge = hot(size);
        let input = noise(gauge.lattice(), 2);
        let expected = apply(&gauge, &setup, &input, is_adjoint);
        prop_assert!(is_adjoint || distance(&expected, &wilson(&gauge, &setup, &input)) < error);
        let alike = Vec::from_iter(Isa::available().into_iter().filter(|isa| isa.fuses() == setup.isa.fuses()));
        let agree = World::threads(ranks.iter().product(), |world| {
            let lattice = Lattice::new(world, size, Split::Ranks(ranks), threads).unwrap();
            let isa = alike[usize::from(is_motley) * world.rank() % alike.len()];
            let found = apply(&GaugeField::random(&lattice, 1).unwrap(), &Setup { isa, ..setup }, &input, is_adjoint);
            lattice.sites().zip(found).all(|(site, spinor)| spinor == expected[lattice.index(site)])
        });
        prop_assert!(agree.iter().all(|&agrees| agrees));
    }
}
