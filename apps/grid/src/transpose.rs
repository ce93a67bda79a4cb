//! Moves a grid's values from one sharing among the ranks to another.

use std::array::from_fn;
use std::ops::Range;

use crate::{Block, World};

/// What a rank has under one sharing, by the rank that has it under the other.
#[derive(Debug)]
struct Parts {
    /// Stretches of the rank's values.
    runs: Vec<Range<usize>>,
    counts: Vec<usize>,
    buffer: Vec<f64>,
}

impl Parts {
    fn new<const D: usize>(own: Block<D>, others: &[Block<D>], width: usize) -> Self {
        let (mut runs, mut counts) = (Vec::<Range<usize>>::new(), Vec::new());
        for other in others {
            let start: [usize; D] = from_fn(|axis| own.start[axis].max(other.start[axis]));
            let end = |axis: usize| (own.start[axis] + own.size[axis]).min(other.start[axis] + other.size[axis]);
            let shared = Block { start, size: from_fn(|axis| end(axis).saturating_sub(start[axis])) };
            counts.push(shared.cells() * width);
            for row in shared.rows() {
                let first = width * (0..D).rev().fold(0, |at, axis| at * own.size[axis] + row[axis] - own.start[axis]);
                let end = first + width * shared.size[0];
                match runs.last_mut() {
                    Some(run) if run.end == first => run.end = end,
                    _ => runs.push(first..end),
                }
            }
        }
        Self { runs, counts, buffer: vec![0.0; own.cells() * width] }
    }
}

/// A repeated change between two sharings of a grid, each with one block for each rank. A block may be empty.
#[derive(Debug)]
pub struct Transpose {
    world: World,
    sides: [Parts; 2],
}

impl Transpose {
    /// For `width` values in each cell. The lists give every rank's block.
    pub fn new<const D: usize>(world: &World, first: &[Block<D>], second: &[Block<D>], width: usize) -> Self {
        let parts = |own: &[Block<D>], others| Parts::new(own[world.rank], others, width);
        Self { world: world.clone(), sides: [parts(first, second), parts(second, first)] }
    }

    /// Replaces the values of this rank's first block by those of its second. Collective.
    pub fn forward(&mut self, values: &mut Vec<f64>) {
        let [first, second] = &mut self.sides;
        shuffle(&self.world, first, second, values);
    }

    /// The reverse. Collective.
    pub fn back(&mut self, values: &mut Vec<f64>) {
        let [first, second] = &mut self.sides;
        shuffle(&self.world, second, first, values);
    }
}

fn shuffle(world: &World, from: &mut Parts, to: &mut Parts, values: &mut Vec<f64>) {
    if world.size == 1 {
        return;
    }
    from.buffer.clear();
    from.runs.iter().for_each(|run| from.buffer.extend_from_slice(&values[run.clone()]));
    world.all_to_all((&from.buffer, &from.counts), (&mut to.buffer, &to.counts));
    values.resize(to.buffer.len(), 0.0);
    let mut next = 0;
    for run in &to.runs {
        values[run.clone()].copy_from_slice(&to.buffer[next..next + run.len()]);
        next += run.len();
    }
}
