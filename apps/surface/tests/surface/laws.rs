//! What is conserved, and flows with known answers.

use std::f64::consts::PI;

use maquette_boltzmann::{Cell, Face};
use maquette_grid::{Block, World};
use maquette_surface::{Census, Disjoining, Setup, Solute, Solver};

use crate::cases::{Shape, at_rest, distance, near, splash, start_splash, tank};

const MIRRORS: [Face; 3] = [Face::Slip, Face::Slip, Face::Slip];

fn pressure(solver: &Solver, cell: [usize; 3]) -> f64 {
    (solver.sites(Block { start: cell, size: [1; 3] })[0].unwrap().cell.density - 1.0) / 3.0
}

#[test]
fn liquid_and_gas_are_conserved() {
    let mut solver = start_splash(&World::alone(), &splash([Face::WALL, Face::Slip, Face::WALL]));
    let (gas, first) = (|now: Census| now.dissolved + now.free + now.vented - now.released, solver.census().unwrap());
    for _ in 0..10 {
        solver.advance(400).unwrap();
        let now = solver.census().unwrap();
        near(now.mass, first.mass, 1e-12);
        near(gas(now), gas(first), 1e-12);
    }
    let last = solver.census().unwrap();
    near(last.released, 2e-4 * 3000.0 * first.volume, 0.02);
    assert!(last.bounds[1][0] == 21.0 && last.bounds[1][2] < 10.0 && last.vented > 0.5 * last.released, "{last:?}");
}

#[test]
fn a_bubble_across_periodic_faces_has_its_centre() {
    let setup = tank([24; 3], 0.1, [Face::Periodic, Face::Periodic, Face::Periodic]);
    for centre in [[1.0, 22.5, 12.0], [23.0, 9.0, 0.5], [12.0, 6.0, 18.0]] {
        let nearest = |at: [f64; 3]| [0, 1, 2].map(|axis| (at[axis] - centre[axis] + 12.0).rem_euclid(24.0) - 12.0);
        let bubbles = at_rest(&setup, |at| distance(nearest(at), [0.0; 3]) - 5.0).bubbles();
        assert_eq!(bubbles.len(), 1);
        assert!(distance(bubbles[0].centre, centre) < 0.01, "{bubbles:?}");
    }
}

#[test]
fn drops_and_bubbles_obey_laplaces_law() {
    let mut setup = tank([16; 3], 1.0 / 6.0, MIRRORS);
    setup.tension = 0.01;
    for (sign, liquid) in [(1.0, [0; 3]), (-1.0, [15; 3])] {
        let mut solver = at_rest(&setup, |at| sign * (10.0 - distance(at, [0.0; 3])));
        solver.advance(1500).unwrap();
        let (bubble, census) = (solver.bubbles()[0], solver.census().unwrap());
        let radius = (6.0 / PI * if sign > 0.0 { census.volume } else { bubble.volume }).cbrt();
        near(sign * (pressure(&solver, liquid) - bubble.pressure), 0.02 / radius, 0.02);
        assert!(census.top_speed < 1e-4, "{census:?}");
    }
}

#[test]
fn a_drop_on_a_wall_takes_the_contact_angle() {
    for degrees in [45.0f64, 90.0, 135.0] {
        let mut setup = tank([32, 28, 1], 0.05, [Face::Slip, Face::WALL, Face::Periodic]);
        (setup.tension, setup.contact_angle) = (0.01, degrees.to_radians());
        let mut solver = at_rest(&setup, |[x, y, _]| 13.0 - x.hypot(y));
        solver.advance(12_000).unwrap();
        // A segment of a circle has this area, for its height.
        let (angle, census) = (degrees.to_radians(), solver.census().unwrap());
        let radius = (2.0 * census.volume / (angle - angle.sin() * angle.cos())).sqrt();
        near(census.bounds[1][1], radius * (1.0 - angle.cos()), 0.04);
    }
}

#[test]
fn a_pool_rests_and_the_floor_carries_it() {
    let mut setup = tank([8, 8, 20], 0.1, [Face::WALL, Face::WALL, Face::WALL]);
    (setup.flow.force[2], setup.tension, setup.vents[2][1]) = (-1e-4, 0.005, true);
    let mut solver = at_rest(&setup, |at| 11.5 - at[2]);
    solver.advance(2000).unwrap();
    assert!(solver.census().unwrap().top_speed < 1e-5);
    near(pressure(&solver, [4, 4, 1]) - pressure(&solver, [4, 4, 9]), 8e-4, 1e-3);
    near(solver.loads().faces.as_flattened().iter().map(|load| load.force[2]).sum(), -1e-4 * 64.0 * 11.5, 0.05);
}

fn melt(size: [usize; 3], faces: [Face; 3], source: f64) -> Setup {
    let mut setup = tank(size, 0.1, faces);
    let (concentration, solubility) = (0.1, 0.1);
    setup.solute =
        Some(Solute { diffusivity: 0.08, concentration, solubility, exponent: 1.0, source, source_steps: u64::MAX });
    setup
}

/// A half-space whose surface is held at saturation gives off 2 Δc √(D t / π).
#[test]
fn gas_diffuses_out_at_the_exact_rate() {
    let mut setup = melt([5, 80, 1], [Face::Periodic, Face::WALL, Face::Periodic], 0.0);
    (setup.solute.as_mut().unwrap().concentration, setup.vents[1][1]) = (0.3, true);
    let mut solver = at_rest(&setup, |at| 70.2 - at[1]);
    solver.advance(4000).unwrap();
    near(solver.census().unwrap().vented / 5.0, 0.4 * (0.08 * 4000.0 / PI).sqrt(), 0.02);
}

#[test]
fn bubbles_that_grow_merge_unless_a_disjoining_pressure_parts_them() {
    for (disjoining, left) in [(None, 1), (Some(Disjoining { pressure: 0.005, range: 3.0 }), 2)] {
        let mut setup = melt([30, 70, 1], [Face::Slip, Face::Slip, Face::Periodic], 5e-4);
        (setup.tension, setup.disjoining, setup.vents[1][1]) = (0.005, disjoining, true);
        let holes = |at: [f64; 3]| [9.5, 20.5].map(|x| (at[0] - x).hypot(at[1]) - 4.0).into_iter().fold(1.0, f64::min);
        let mut solver = at_rest(&setup, |at| holes(at).min(26.0 - at[1]));
        let closed =
            |solver: &Solver| solver.bubbles().iter().filter(|bubble| !bubble.is_open && bubble.volume > 9.0).count();
        assert_eq!(closed(&solver), 2);
        solver.advance(4000).unwrap();
        assert_eq!(closed(&solver), left, "{:?}", solver.bubbles());
    }
}

#[test]
fn a_bubble_with_a_neck_splits_and_its_parts_share_its_gas() {
    let mut setup = tank([44, 14, 14], 0.05, MIRRORS);
    setup.tension = 0.01;
    let neck = |at: [f64; 3]| (at[1].hypot(at[2]) - 2.0).max((at[0] - 22.0).abs() - 12.0);
    let shape = |at| (distance(at, [8.0, 0.0, 0.0]) - 6.0).min(distance(at, [34.0, 0.0, 0.0]) - 7.0).min(neck(at));
    let mut solver = Solver::new(&World::alone(), &setup, None, &Shape(shape, |_| Cell::REST)).unwrap();
    let before = solver.bubbles();
    solver.advance(1000).unwrap();
    let after = Vec::from_iter(solver.bubbles().into_iter().filter(|bubble| bubble.volume > 20.0));
    assert_eq!([before.len(), after.len()], [1, 2], "{after:?}");
    assert!(after[0].number == before[0].number && after[0].centre[0] > 22.0 && after[1].centre[0] < 22.0);
    near(after[0].gas + after[1].gas, before[0].gas, 0.02);
    near(after[0].gas / after[0].volume, after[1].gas / after[1].volume, 0.01);
}
