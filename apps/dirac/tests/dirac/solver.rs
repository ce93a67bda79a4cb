use std::array::from_fn;
use std::f64::consts::PI;

use maquette_dirac::pion::{COLUMNS, correlator_share, propagate};
use maquette_dirac::{Convergence, Error, Goal, Method, Precision, Setup, Solver, Spinor};
use maquette_gauge::{Complex64, GaugeField, Lattice, Site, TIME};
use maquette_grid::{Split, World};

use crate::reference::{Spinors, distance, gamma, hot, noise, wilson};

const METHODS: [Method; 2] = [Method::Cg, Method::BiCgStab];
/// On a hot field, the critical κ is near 1/4.
const KAPPA: f64 = 0.2;

fn goal(method: Method, is_mixed: bool, tolerance: f64) -> Goal {
    Goal { method, is_mixed, tolerance, most_iterations: 5000 }
}

fn solve(solver: &mut Solver, source: &[Spinor]) -> Result<(Convergence, Spinors), Error> {
    let lattice = solver.lattice().clone();
    let convergence = solver.solve(&|site| source[lattice.index(site)], &mut |_| true)?;
    Ok((convergence, lattice.sites().map(|site| solver.solution(site)).collect()))
}

#[test]
fn the_stated_residual_is_the_true_one() {
    let gauge = hot([4, 6, 4, 6]);
    let points = [0, 1].map(|index| {
        let mut source = vec![Spinor::default(); gauge.lattice().volume()];
        source[index][2][1] = Complex64::new(0.0, 1e-30);
        source
    });
    let ways = [(Precision::F64, false, 1e-13), (Precision::F64, true, 1e-13), (Precision::F32, false, 1e-5)];
    for (method, (precision, is_mixed, tolerance)) in METHODS.into_iter().flat_map(|m| ways.map(|way| (m, way))) {
        let setup = Setup { precision, ..Setup::new(KAPPA) };
        let mut solver = Solver::new(&gauge, &setup, goal(method, is_mixed, tolerance)).unwrap();
        for source in points.iter().chain([&noise(gauge.lattice(), 2)]) {
            let (stated, solution) = solve(&mut solver, source).unwrap();
            let residual = distance(&wilson(&gauge, &setup, &solution), source);
            let is_true = (residual - stated.residual).abs() < 0.02 * tolerance;
            assert!(stated.residual <= tolerance && is_true, "{method} in {precision:?}: {stated:?}, not {residual:e}");
        }
    }
}

#[test]
fn mixed_precision_takes_few_more_iterations() {
    let gauge = hot([4, 4, 4, 8]);
    for method in METHODS {
        let [double, mixed] = [false, true].map(|is_mixed| {
            let mut solver = Solver::new(&gauge, &Setup::new(0.235), goal(method, is_mixed, 1e-12)).unwrap();
            solve(&mut solver, &noise(gauge.lattice(), 2)).unwrap().0.iterations
        });
        assert!(4 * mixed <= 5 * double, "{method}: {mixed} iterations against {double}");
    }
}

#[test]
fn ranks_and_threads_give_the_same_bits() {
    let size = [6, 4, 6, 8];
    for (method, is_mixed) in [(Method::Cg, true), (Method::BiCgStab, true), (Method::BiCgStab, false)] {
        let run = |world: &World, ranks, threads| {
            let gauge =
                GaugeField::random(&Lattice::new(world, size, Split::Ranks(ranks), threads).unwrap(), 1).unwrap();
            let mut solver = Solver::new(&gauge, &Setup::new(0.12), goal(method, is_mixed, 1e-9)).unwrap();
            (propagate(&mut solver, [1, 2, 3, 5], 7, &mut |_| true).unwrap(), correlator_share(&solver, [1, 2, 3, 5]))
        };
        let expected = run(&World::alone(), [1; 4], 1);
        for (ranks, threads) in [([1; 4], 3), ([2, 1, 1, 3], 2), ([2; 4], 1)] {
            let found = World::threads(ranks.iter().product(), |world| run(world, ranks, threads));
            assert!(found.iter().all(|found| *found == expected), "{method} on {ranks:?}");
        }
    }
}

/// The sum over momenta of exp(ipx) / (m + Σ (1 − cos p) + i Σ γ sin p), over the volume.
fn free_propagator(lattice: &Lattice, setup: &Setup, from: Site, to: Site) -> [[Complex64; 4]; 4] {
    let mut sum = [[Complex64::ZERO; 4]; 4];
    for mode in lattice.sites() {
        let twist = |axis| usize::from(setup.is_antiperiodic && axis == TIME);
        let p: [f64; 4] = from_fn(|axis| PI * (2 * mode[axis] + twist(axis)) as f64 / lattice.size()[axis] as f64);
        let mass = 0.5 / setup.kappa - p.iter().map(|p| p.cos()).sum::<f64>();
        let wave = Complex64::cis((0..4).map(|axis| p[axis] * (to[axis] as f64 - from[axis] as f64)).sum());
        let weight = wave / (mass * mass + p.iter().map(|p| p.sin().powi(2)).sum::<f64>()) / lattice.volume() as f64;
        for (row, column) in (0..16).map(|index| (index / 4, index % 4)) {
            let slash: Complex64 = (0..4).map(|axis| gamma(axis)[row][column] * p[axis].sin()).sum();
            sum[row][column] += weight * (f64::from(row == column) * mass - Complex64::I * slash);
        }
    }
    sum
}

#[test]
fn unit_links_give_the_free_propagator_and_its_pion() {
    let (lattice, origin) = (Lattice::alone([2, 4, 4, 6]).unwrap(), [1, 0, 2, 4]);
    for (method, is_antiperiodic) in METHODS.into_iter().zip([false, true]) {
        let setup = Setup { is_antiperiodic, ..Setup::new(0.11) };
        let mut solver = Solver::new(&GaugeField::unit(&lattice).unwrap(), &setup, goal(method, true, 1e-13)).unwrap();
        let exact = Vec::from_iter(lattice.sites().map(|site| free_propagator(&lattice, &setup, origin, site)));
        for column in 0..COLUMNS {
            propagate(&mut solver, origin, column, &mut |_| true).unwrap();
            let spinor = |spins: &[[Complex64; 4]; 4]| -> Spinor {
                spins.map(|row| from_fn(|colour| row[column / 3] * f64::from(colour == column % 3)))
            };
            let expected = Vec::from_iter(exact.iter().map(spinor));
            let found = Vec::from_iter(lattice.sites().map(|site| solver.solution(site)));
            assert!(distance(&found, &expected) < 1e-11, "{method}, column {column}");
            for (time, share) in correlator_share(&solver, origin).into_iter().enumerate() {
                let slice = &expected[(origin[TIME] + time) % 6 * 32..][..32];
                assert!((share / crate::reference::inner(slice, slice).re - 1.0).abs() < 1e-9);
            }
        }
    }
}

#[test]
fn what_cannot_be_solved_is_an_error_and_spoils_nothing() {
    let gauge = hot([4; 4]);
    let source = noise(gauge.lattice(), 2);
    for method in METHODS {
        let solver = |goal| Solver::new(&gauge, &Setup::new(KAPPA), goal).unwrap();
        let usual = goal(method, true, 1e-10);
        let short = solve(&mut solver(Goal { most_iterations: 3, ..usual }), &source);
        assert!(matches!(short, Err(Error::Unconverged { iterations: 3, .. })));
        assert!(matches!(solve(&mut solver(Goal { tolerance: 1e-20, ..usual }), &source), Err(Error::Stalled { .. })));

        let mut reused = solver(usual);
        assert!(matches!(reused.solve(&|_| source[0], &mut |_| false), Err(Error::Stopped)));
        assert!(matches!(reused.solve(&|_| [[f64::NAN.into(); 3]; 4], &mut |_| true), Err(Error::Source)));
        assert_eq!(reused.solve(&|_| Spinor::default(), &mut |_| true).unwrap(), Convergence::default());
        assert_eq!(solve(&mut reused, &source).unwrap(), solve(&mut solver(usual), &source).unwrap());
    }
}

#[test]
fn a_singular_operator_is_an_error() {
    let gauge = GaugeField::unit(&Lattice::alone([4; 4]).unwrap()).unwrap();
    for (method, is_mixed) in METHODS.into_iter().flat_map(|method| [(method, false), (method, true)]) {
        let setup = Setup { is_antiperiodic: false, ..Setup::new(0.125) };
        let mut solver =
            Solver::new(&gauge, &setup, Goal { most_iterations: 300, ..goal(method, is_mixed, 1e-10) }).unwrap();
        let result = propagate(&mut solver, [0; 4], 0, &mut |_| true);
        assert!(matches!(result, Err(Error::Unconverged { .. } | Error::Singular { .. })), "{method}: {result:?}");
    }
}
