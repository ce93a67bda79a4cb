//! A Langevin step with plain matrices at a small coupling. The series must miss it only by the first term they lack.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::sync::Arc;

use maquette_gauge::{Complex64, Lattice, Random, Site, Stream, Su3, TIME};
use maquette_grid::World;

use crate::langevin::{Potential, Stepper, cold};
use crate::sites::Sites;
use crate::{Integrator, Layout, Networks, Role, Settings};

const SIZE: [usize; 4] = [2, 4, 2, 6];
const STEP: f64 = 0.2;
const MASS: [f64; 2] = [3.0, -2.6];
const FLAVOURS: u32 = 20;
const I: Complex64 = Complex64::I;

type Links = Vec<[Su3; 4]>;
type Spinor = [[Complex64; 3]; 4];

fn random(step: u64) -> impl Fn(u16, usize) -> Random {
    move |kind, index| Random::new(7, Stream(kind), step, index)
}

/// i times half of each of Gell-Mann's matrices, in the order in which the noise is drawn.
fn generators() -> [Su3; 8] {
    let pair = |[a, b]: [usize; 2], above: Complex64| {
        Su3::from_fn(|i, j| above * f64::from([i, j] == [a, b]) - above.conj() * f64::from([j, i] == [a, b]))
    };
    let diagonal = |entries: [f64; 3]| Su3::from_fn(|i, j| I * entries[i] * f64::from(i == j));
    let all = |a: usize| match a {
        6 => diagonal([1.0, -1.0, 0.0]),
        7 => diagonal([1.0, 1.0, -2.0]).scaled(3f64.sqrt().recip()),
        _ => pair([[0, 1], [0, 2], [1, 2]][a / 2], [Complex64::ONE, I][a % 2]),
    };
    from_fn(|a| all(a).scaled(0.5))
}

fn combine(mut weight: impl FnMut(usize, Su3) -> f64) -> Su3 {
    generators()
        .into_iter()
        .enumerate()
        .fold(Su3::ZERO, |sum, (a, generator)| sum + generator.scaled(weight(a, generator)))
}

fn exp(x: Su3) -> Su3 {
    (1..16).rev().fold(Su3::IDENTITY, |sum, n| Su3::IDENTITY + (x * sum).scaled(1.0 / f64::from(n)))
}

fn log(link: Su3) -> Su3 {
    let y = link - Su3::IDENTITY;
    y * (1..20).rev().fold(Su3::ZERO, |sum, n| Su3::IDENTITY.scaled(1.0 / f64::from(n)) - y * sum)
}

fn gamma(axis: usize, row: usize, column: usize) -> Complex64 {
    let (o, l) = (Complex64::ZERO, Complex64::ONE);
    let pauli = [[[o, l], [l, o]], [[o, -I], [I, o]], [[l, o], [o, -l]], [[I, o], [o, I]]][axis];
    match (row / 2, column / 2) {
        (0, 1) => -I * pauli[row][column - 2],
        (1, 0) => (-I * pauli[column][row - 2]).conj(),
        _ => o,
    }
}

struct Plain<'a> {
    lattice: &'a Lattice,
    sites: Vec<Site>,
}

impl Plain<'_> {
    fn next(&self, at: usize, axis: usize, steps: isize) -> usize {
        self.lattice.index(self.lattice.step(self.sites[at], axis, steps))
    }

    fn each(&self, link: impl Fn(usize, usize) -> Su3) -> Links {
        (0..self.sites.len()).map(|at| from_fn(|axis| link(at, axis))).collect()
    }

    fn staples(&self, u: &Links, at: usize, mu: usize) -> Su3 {
        (0..4).filter(|&nu| nu != mu).fold(Su3::ZERO, |sum, nu| {
            let (ahead, below) = (self.next(at, mu, 1), self.next(at, nu, -1));
            sum + u[ahead][nu] * u[self.next(at, nu, 1)][mu].adjoint() * u[at][nu].adjoint()
                + u[self.next(ahead, nu, -1)][nu].adjoint() * u[below][mu].adjoint() * u[below][nu]
        })
    }

    /// The two terms of Mψ that hold a link: at its own site, and at the next.
    fn hops(&self, link: Su3, at: usize, axis: usize, psi: &[Spinor]) -> [(usize, Spinor); 2] {
        let half = if axis == TIME && self.sites[at][TIME] == SIZE[TIME] - 1 { 0.5 } else { -0.5 };
        let hop = |link: Su3, sign: f64, from: Spinor| {
            let moved = from.map(|colours| link * colours);
            let mixed =
                |row, c: usize| (0..4).map(|column| gamma(axis, row, column) * moved[column][c]).sum::<Complex64>();
            from_fn(|row| from_fn(|c| half * (moved[row][c] + sign * mixed(row, c))))
        };
        let ahead = self.next(at, axis, 1);
        [(at, hop(link, -1.0, psi[ahead])), (ahead, hop(link.adjoint(), 1.0, psi[at]))]
    }

    /// −iTᵃ∇ᵃ Re ξ†Mψ, with ψ from Jacobi's iteration.
    fn quark_force(&self, u: &Links, source: &[Spinor], mass: f64) -> Links {
        let mut psi = source.to_vec();
        for _ in 0..50 {
            let mut next = source.to_vec();
            for (at, axis) in (0..self.sites.len()).flat_map(|at| (0..4).map(move |axis| (at, axis))) {
                for (to, hop) in self.hops(u[at][axis], at, axis, &psi) {
                    next[to].as_flattened_mut().iter_mut().zip(hop.as_flattened()).for_each(|(sum, hop)| *sum -= hop);
                }
            }
            psi = next.iter().map(|spinor| spinor.map(|colours| colours.map(|value| value / (4.0 + mass)))).collect();
        }
        let overlap = |(to, hop): (usize, Spinor)| {
            source[to].as_flattened().iter().zip(hop.as_flattened()).map(|(a, b)| (a.conj() * b).re).sum::<f64>()
        };
        self.each(|at, axis| {
            combine(|_, t| -self.hops(t * u[at][axis], at, axis, &psi).map(overlap).iter().sum::<f64>())
        })
    }

    /// The next potential, and 1 − P.
    fn step(&self, a: &Links, g: f64, step: u64) -> (Links, f64) {
        let (count, random) = (self.sites.len(), random(step));
        let noise = Vec::from_iter((0..count).map(|at| {
            let mut random = random(0, at);
            [(); 4].map(|()| {
                let normals = [(); 4].map(|()| random.normals());
                combine(|a, _| g * (STEP / 2.0).sqrt() * normals.as_flattened()[a])
            })
        }));
        let source = Vec::from_iter((0..count).map(|at| {
            let ([bits, ..], phase) = (random(1, at).words(), PI * self.sites[at][TIME] as f64 / SIZE[TIME] as f64);
            let part = |bit: usize| FRAC_1_SQRT_2 * (1.0 - 2.0 * f64::from(bits >> bit & 1));
            from_fn(|s| {
                from_fn(|c| Complex64::new(part(6 * s + 2 * c), part(6 * s + 2 * c + 1)) * Complex64::cis(phase))
            })
        }));
        let divergence = |at: usize| (0..4).fold(Su3::ZERO, |sum, mu| sum + a[at][mu] - a[self.next(at, mu, -1)][mu]);
        let turn = |at| exp(divergence(at).scaled(-STEP / 4.0));
        let u =
            self.each(|at, mu| exp(noise[at][mu]) * turn(at) * exp(a[at][mu]) * turn(self.next(at, mu, 1)).adjoint());

        let quarks = self.quark_force(&u, &source, MASS[0] + MASS[1] * g * g);
        let free = self.quark_force(&self.each(|_, _| Su3::IDENTITY), &source, MASS[0]);
        let loops = self.each(|at, mu| u[at][mu] * self.staples(&u, at, mu));
        let moved = self.each(|at, mu| {
            let force = combine(|_, t| -(t * loops[at][mu]).trace().re / 3.0)
                + (quarks[at][mu] - free[at][mu]).scaled(g * g * f64::from(FLAVOURS));
            log(exp(noise[at][mu] - force.scaled(STEP * (1.0 + STEP * g * g / 8.0))) * u[at][mu])
        });
        let mean = |mu: usize| moved.iter().fold(Su3::ZERO, |sum, site| sum + site[mu]).scaled(1.0 / count as f64);
        let deficit = loops.as_flattened().iter().map(|sum| 18.0 - sum.trace().re).sum::<f64>() / (72 * count) as f64;
        (self.each(|at, mu| moved[at][mu] - mean(mu)), deficit)
    }

    fn at_coupling(&self, potential: &Potential, g: f64) -> Links {
        self.each(|at, axis| {
            let mut bytes = vec![0; potential[axis].site_bytes()];
            potential[axis].get(at, &mut bytes);
            let numbers = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes));
            numbers.chunks(8).rev().fold(Su3::ZERO, |sum, x| {
                let diagonal = [x[6] - x[7], 3f64.sqrt() * (x[6] + x[7])];
                (sum + combine(|a, _| if a < 6 { 2.0 * x[a] } else { diagonal[a - 6] })).scaled(g)
            })
        })
    }
}

#[test]
fn a_step_with_quarks_equals_one_with_plain_matrices() {
    let Ok(Role::Lattice(teams)) = Role::take(&World::alone(), Layout::Plain, Networks::default()) else { panic!() };
    let lattice = Lattice::alone(SIZE).unwrap();
    let (sites, plain) =
        (Arc::new(Sites::new(&lattice, teams.halos())), Plain { lattice: &lattice, sites: lattice.sites().collect() });
    let (integrator, mass) = (Integrator::Midpoint, MASS.into());
    let settings =
        Settings { order: 3, flavours: FLAVOURS, mass, step_sizes: vec![STEP], integrator, warm_up: 0, seed: 7 };
    let (mut stepper, mut potential) = (Stepper::new(&sites, &teams, &settings), cold(&sites, settings.terms()));
    let mut advance = |potential: &mut Potential, step| {
        stepper.draw(random(step));
        stepper.step(potential, STEP, FLAVOURS)
    };
    (0..5).for_each(|step| drop(advance(&mut potential, step)));
    let couplings = [0.01, 0.02, -0.02];
    let expected = couplings.map(|g| plain.step(&plain.at_coupling(&potential, g), g, 5));
    let coefficients = advance(&mut potential, 5);

    let [small, large] = [0, 1].map(|at| {
        let (found, links) = (plain.at_coupling(&potential, couplings[at]), &expected[at].0);
        found.as_flattened().iter().zip(links.as_flattened()).map(|(a, b)| (*a - *b).norm()).fold(0.0, f64::max)
    });
    assert!((large / small / 2f64.powi(6) - 1.0).abs() < 0.1 && small < 1e-9, "{small:e}, {large:e}");
    // One field's plaquette has odd powers too. They cancel between g and −g.
    let series = coefficients.iter().zip(1..).map(|(c, n)| c * couplings[1].powi(2 * n)).sum::<f64>();
    let miss = (expected[1].1 + expected[2].1) / 2.0 - series;
    assert!(miss.abs() < 0.02 * couplings[1].powi(6), "{miss:e}, {coefficients:?}");
}
