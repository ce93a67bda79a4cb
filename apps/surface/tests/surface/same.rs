//! The same bits on any ranks and threads, and after a restart.

use maquette_boltzmann::{Face, Precision};
use maquette_grid::{Split, World};
use maquette_surface::Setup;

use crate::cases::{splash, start_splash};

/// The checkpoint and the readings after 400 steps, and whether the cuts moved. It may be saved and restored on the way.
fn outcome(setup: &Setup, ranks: [usize; 3], threads: usize, pause: Option<u64>) -> (Vec<u8>, String, bool) {
    let (folder, mut setup) = (tempfile::tempdir().unwrap(), setup.clone());
    let path = folder.path().join("checkpoint");
    if let Some(steps) = pause {
        let mut solver = start_splash(&World::alone(), &setup);
        solver.advance(steps).unwrap();
        solver.save(&path, b"notes").unwrap();
    }
    (setup.flow.split, setup.flow.threads) = (Split::Ranks(ranks), threads);
    let mut results = World::threads(ranks.iter().product(), |world| {
        let mut solver = start_splash(world, &setup);
        let first = solver.decomposition().clone();
        if pause.is_some() {
            assert_eq!(solver.restore(&path).unwrap(), b"notes");
        }
        solver.advance(400 - solver.steps()).unwrap();
        solver.save(&path, &[]).unwrap();
        let readings = format!("{:?}", (solver.census().unwrap(), solver.bubbles(), solver.loads()));
        (readings, *solver.decomposition() != first)
    });
    let (readings, has_moved) = results.remove(0);
    (std::fs::read(path).unwrap(), readings, has_moved)
}

fn check(setup: &Setup) {
    let (plain, mut has_moved) = (outcome(setup, [1; 3], 1, None), false);
    for (ranks, threads, pause) in [([1; 3], 3, Some(131)), ([2, 2, 2], 1, None), ([1, 1, 3], 2, Some(250))] {
        let other = outcome(setup, ranks, threads, pause);
        assert_eq!(other.1, plain.1, "{ranks:?}");
        assert!(other.0 == plain.0, "{ranks:?}");
        has_moved |= other.2;
    }
    assert!(has_moved);
}

#[test]
fn between_walls() {
    check(&splash([Face::WALL, Face::WALL, Face::WALL]));
}

#[test]
fn across_periodic_faces_and_mirrors() {
    let mut setup = splash([Face::Slip, Face::Periodic, Face::WALL]);
    setup.flow.precision = Precision::F32;
    check(&setup);
}
