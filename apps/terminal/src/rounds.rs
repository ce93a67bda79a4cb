//! Times a benchmark.

use std::time::Instant;

use maquette_grid::World;

use crate::Console;

/// Rounds are timed until there have been this many, and they have taken this long.
const LEAST_ROUNDS: usize = 3;
const LEAST_SECONDS: f64 = 2.0;
/// A simulated clock may hardly move.
const MOST_ROUNDS: usize = 100;

/// The seconds that the slowest rank took for each round, or for just one. Collective.
pub fn time_rounds(world: &World, console: &Console, just_one: bool, mut round: impl FnMut()) -> Vec<f64> {
    let (mut times, mut progress) = (Vec::new(), console.progress("Timing"));
    world.barrier();
    loop {
        let start = Instant::now();
        round();
        times.push(world.max(start.elapsed().as_secs_f64()));
        let share = (times.iter().sum::<f64>() / LEAST_SECONDS).min(times.len() as f64 / LEAST_ROUNDS as f64);
        if share >= 1.0 || just_one || times.len() == MOST_ROUNDS {
            return times;
        }
        progress.show(share, format!("{} rounds", times.len()));
    }
}
