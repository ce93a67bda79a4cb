//! The operator as it is written on paper: whole links, whole γ matrices, and one site at a time.

use std::array::from_fn;

use maquette_dirac::{Hop, Operator, Parity, Setup, Spinor};
use maquette_gauge::{Complex64, GaugeField, Lattice, Random, Site, Stream, TIME};

/// The spinors of a rank's sites, or of the whole lattice, in order.
pub type Spinors = Vec<Spinor>;

const O: Complex64 = Complex64::ZERO;
const L: Complex64 = Complex64::ONE;
const I: Complex64 = Complex64::I;

pub fn gamma(axis: usize) -> [[Complex64; 4]; 4] {
    [
        [[O, O, O, I], [O, O, I, O], [O, -I, O, O], [-I, O, O, O]],
        [[O, O, O, -L], [O, O, L, O], [O, L, O, O], [-L, O, O, O]],
        [[O, O, I, O], [O, O, O, -I], [-I, O, O, O], [O, I, O, O]],
        [[O, O, L, O], [O, O, O, L], [L, O, O, O], [O, L, O, O]],
    ][axis]
}

fn times_gamma(axis: usize, spinor: Spinor) -> Spinor {
    gamma(axis).map(|row| from_fn(|colour| (0..4).map(|spin| row[spin] * spinor[spin][colour]).sum()))
}

pub fn times_gamma_5(spinors: &[Spinor]) -> Spinors {
    spinors.iter().map(|&spinor| (0..4).rev().fold(spinor, |spinor, axis| times_gamma(axis, spinor))).collect()
}

fn plus(a: Spinor, weight: f64, b: Spinor) -> Spinor {
    from_fn(|spin| from_fn(|colour| a[spin][colour] + weight * b[spin][colour]))
}

/// M × `input`, on a lattice that one rank has.
pub fn wilson(gauge: &GaugeField, setup: &Setup, input: &[Spinor]) -> Spinors {
    let lattice = gauge.lattice();
    let at = |site: Site| {
        let mut sum = input[lattice.index(site)];
        for (axis, step) in (0..4).flat_map(|axis| [(axis, 1), (axis, -1)]) {
            let next = lattice.step(site, axis, step);
            let link = if step == 1 { *gauge.link(site, axis) } else { gauge.link(next, axis).adjoint() };
            let moved = input[lattice.index(next)].map(|colours| link * colours);
            let flips = setup.is_antiperiodic && axis == TIME && next[TIME] as isize != site[TIME] as isize + step;
            let projected = plus(moved, -step as f64, times_gamma(axis, moved));
            sum = plus(sum, if flips { setup.kappa } else { -setup.kappa }, projected);
        }
        sum
    };
    lattice.sites().map(at).collect()
}

/// M or M† × the whole lattice's `input` on this rank's sites, by the operator under test.
pub fn apply(gauge: &GaugeField, setup: &Setup, input: &[Spinor], is_adjoint: bool) -> Spinors {
    let (lattice, mut operator) = (gauge.lattice(), Operator::new(gauge, setup).unwrap());
    let [mut inputs, mut outputs] = from_fn(|_| Parity::BOTH.map(|parity| operator.field(parity).unwrap()));
    inputs.iter_mut().for_each(|field| operator.fill(field, &|site| input[lattice.index(site)]));
    for (parity, output) in outputs.iter_mut().enumerate() {
        let hop = Hop::new(-setup.kappa, &inputs[1 - parity]);
        operator.hop(output, Hop { is_adjoint, addend: Some(&inputs[parity]), ..hop });
    }
    lattice.sites().map(|site| operator.spinor(&outputs[Parity::of(site) as usize], site)).collect()
}

pub fn noise(lattice: &Lattice, seed: u64) -> Spinors {
    let spinor = |index| {
        let mut random = Random::new(seed, Stream::FREE, 0, index);
        from_fn(|_| from_fn(|_| random.uniforms()).map(|[re, im]| Complex64::new(re - 0.5, im - 0.5)))
    };
    (0..lattice.volume()).map(spinor).collect()
}

fn numbers(spinors: &[Spinor]) -> &[Complex64] {
    spinors.as_flattened().as_flattened()
}

pub fn inner(a: &[Spinor], b: &[Spinor]) -> Complex64 {
    numbers(a).iter().zip(numbers(b)).map(|(a, b)| a.conj() * b).sum()
}

/// ‖`found` − `expected`‖ / ‖`expected`‖.
pub fn distance(found: &[Spinor], expected: &[Spinor]) -> f64 {
    let square: f64 = numbers(found).iter().zip(numbers(expected)).map(|(a, b)| (a - b).norm_sqr()).sum();
    (square / inner(expected, expected).re).sqrt()
}

pub fn hot(size: [usize; 4]) -> GaugeField {
    GaugeField::random(&Lattice::alone(size).unwrap(), 1).unwrap()
}

#[test]
fn the_gammas_anticommute() {
    let spinors = noise(&Lattice::alone([2; 4]).unwrap(), 1);
    for (mu, nu) in (0..4).flat_map(|mu| (0..4).map(move |nu| (mu, nu))) {
        let [a, b] = [(mu, nu), (nu, mu)].map(|(first, second)| times_gamma(second, times_gamma(first, spinors[0])));
        assert_eq!(plus(a, 1.0, b), plus(Spinor::default(), if mu == nu { 2.0 } else { 0.0 }, spinors[0]));
    }
}
