//! Forces and torques, by momentum exchange, in sums that do not depend on the order of their terms.

use std::array::from_fn;

use maquette_grid::{ExactSum, World};

use crate::Setup;
use crate::stencil::{VELOCITIES, each};

/// Fixed-point terms count in units of the inverse of this. They hold values up to 128.
const UNIT: f64 = (1u64 << 56) as f64;
/// The faces are numbered like bodies, from here.
const FIRST_FACE: u32 = u32::MAX - 7;

/// What the fluid does to a body or a face. Pressure counts from that of the fluid at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// The force.
    pub force: [f64; 3],
    /// The torque about the body's centre, or for a face about the lattice's.
    pub torque: [f64; 3],
}

/// The loads on all that the fluid touches.
#[derive(Clone, Debug, PartialEq)]
pub struct Loads {
    /// One for each of [`Obstacles::centres`](crate::Obstacles::centres).
    pub bodies: Vec<Load>,
    /// The low and the high face of each axis. For an inlet or an outlet it includes the momentum that flows through.
    pub faces: [[Load; 2]; 3],
}

/// The number under which a face's load is summed.
pub fn face_body(axis: usize, side: usize) -> u32 {
    FIRST_FACE + (2 * axis + side) as u32
}

/// A value in fixed point.
#[inline(always)]
pub fn fixed(value: f64) -> i64 {
    (value * UNIT) as i64
}

/// Adds up sums of fixed-point values over all ranks. Collective.
pub fn total(world: &World, sums: &[i128]) -> Vec<f64> {
    let pieces = |sum: i128| [sum & ((1 << 48) - 1), sum & (((1 << 48) - 1) << 48), sum >> 96 << 96];
    let exact = sums.iter().map(|&sum| pieces(sum).into_iter().map(|piece| piece as f64 / UNIT).collect::<ExactSum>());
    world.sum(&Vec::from_iter(exact))
}

/// The points about which torques are taken: the six faces', and then the bodies'.
#[derive(Debug)]
pub struct Pivots {
    centres: Vec<[f64; 3]>,
    /// A cell at each centre. Along a periodic axis it is the middle of the cells that are nearest to that centre.
    cells: Vec<[i64; 3]>,
    /// The length of each periodic axis, along which a body's nearest image counts.
    periods: [Option<i64>; 3],
}

impl Pivots {
    /// From the bodies' centres.
    pub fn new(setup: &Setup, bodies: Vec<[f64; 3]>) -> Self {
        let centres = [vec![setup.size.map(|cells| cells as f64 / 2.0); 6], bodies].concat();
        let periods: [_; 3] = from_fn(|axis| setup.periodic()[axis].then_some(setup.size[axis] as i64));
        let is_even = periods.map(|period| period.is_some_and(|period| period % 2 == 0));
        let cell = |centre: &[f64; 3]| from_fn(|a| (centre[a] + if is_even[a] { 0.5 } else { 0.0 }).floor() as i64);
        Self { cells: centres.iter().map(cell).collect(), centres, periods }
    }

    /// The mean loads over some steps, from each rank's sums. Collective.
    pub fn loads(&self, world: &World, sums: &Sums, steps: u64) -> Loads {
        let mut sums = sums.0.clone();
        sums.resize(self.centres.len(), [0; 6]);
        let totals = total(world, sums.as_flattened());
        let mut all = Vec::from_iter(totals.chunks(6).enumerate().map(|(index, sums)| {
            let mean = |part: usize| sums[part] / steps.max(1) as f64;
            let arm: [f64; 3] = from_fn(|a| self.cells[index][a] as f64 + 0.5 - self.centres[index][a]);
            let force = from_fn(mean);
            let torque = from_fn(|a| {
                mean(3 + a) + arm[(a + 1) % 3] * force[(a + 2) % 3] - arm[(a + 2) % 3] * force[(a + 1) % 3]
            });
            Load { force, torque }
        }));
        let bodies = all.split_off(6);
        Loads { bodies, faces: from_fn(|axis| from_fn(|side| all[2 * axis + side])) }
    }

    /// The cells from a pivot's to this place.
    #[inline(always)]
    fn arm(&self, pivot: i64, axis: usize, place: usize) -> i64 {
        let arm = place as i64 - pivot;
        match self.periods[axis] {
            Some(period) if 2 * arm.abs() >= period => (arm + period / 2).rem_euclid(period) - period / 2,
            _ => arm,
        }
    }
}

/// For each pivot, the force and then the torque about the centre of its cell.
#[derive(Debug, Default)]
pub struct Sums(Vec<[i128; 6]>);

impl Sums {
    /// Adds another thread's.
    pub fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), [0; 6]);
        self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()).for_each(|(sum, term)| *sum += term);
    }
}

/// One thread's sums.
pub struct Scales<'a> {
    /// What torques are about.
    pub pivots: &'a Pivots,
    /// What has been added.
    pub sums: Sums,
}

impl Scales<'_> {
    /// Adds populations that touch a body: their place in the row that starts at `first`, their slot and their value.
    pub fn add(&mut self, body: u32, first: [usize; 3], exchanges: impl Iterator<Item = (usize, usize, f64)>) {
        let index = body.checked_sub(FIRST_FACE).map_or(body as usize + 6, |face| face as usize);
        let Some(pivot) = self.pivots.cells.get(index) else { return };
        let (mut force, mut moment) = ([0; 3], [0; 3]);
        for (x, slot, value) in exchanges {
            let (value, arm) = (fixed(value), self.pivots.arm(pivot[0], 0, first[0] + x));
            let times = |factor: i64| i128::from(value) * i128::from(factor);
            each!(a in axes force[a] -= times(VELOCITIES[slot][a].into()));
            each!(a in [1 2] moment[a] -= times(arm * i64::from(VELOCITIES[slot][a])));
        }
        let arm = |axis: usize| i128::from(self.pivots.arm(pivot[axis], axis, first[axis]));
        let (y, z) = (arm(1), arm(2));
        let torque = [y * force[2] - z * force[1], z * force[0] - moment[2], moment[1] - y * force[0]];
        if self.sums.0.len() <= index {
            self.sums.0.resize(index + 1, [0; 6]);
        }
        let sums = &mut self.sums.0[index];
        each!(a in axes (sums[a], sums[3 + a]) = (sums[a] + force[a], sums[3 + a] + torque[a]));
    }
}
