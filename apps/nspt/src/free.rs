//! The inverse of the free Wilson-Dirac operator, by a Fourier transform across ranks.
//!
//! Ranks first hold whole planes of x and y, and then whole planes of z and t. Quarks are antiperiodic in time. That is
//! spread over the links as a phase of π/T each, so the fields themselves are periodic.

use std::array::from_fn;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use maquette_gauge::{Complex64, TIME};
use maquette_grid::{Block, Decomposition, Split, Transpose, Workers, World};
use rustfft::{Fft, FftDirection, FftPlanner};

use crate::spin::BLOCKS;

/// Spins times colours.
const COMPONENTS: usize = 12;
/// The real numbers of a spinor.
pub const REALS: usize = 2 * COMPONENTS;

/// The operator, and the part of the lattice that a rank brings to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Problem {
    pub size: [usize; 4],
    pub block: Block<4>,
    pub mass: f64,
}

/// What a hop along an axis is multiplied by.
pub fn twist(size: [usize; 4], axis: usize) -> f64 {
    if axis == TIME { PI / size[TIME] as f64 } else { 0.0 }
}

pub struct FreeInverse {
    problem: Problem,
    workers: Workers,
    /// To the planes of x and y, and from there to those of z and t.
    transposes: [Transpose; 2],
    /// This rank's share of each kind of planes.
    shares: [Block<4>; 2],
    /// By axis, forward and back.
    lines: [[Arc<dyn Fft<f64>>; 2]; 4],
    /// By axis, the sine and the cosine of each momentum.
    momenta: [Vec<(f64, f64)>; 4],
}

impl FreeInverse {
    /// Collective.
    pub fn new(world: &World, workers: &Workers, problem: Problem) -> Self {
        let Problem { size, block, .. } = problem;
        let decode = |bytes: &Vec<u8>| {
            let [start, size] = bytemuck::pod_read_unaligned(bytes);
            Block { start, size }
        };
        let blocks = Vec::from_iter(world.all_gather(cast_slice(&[block.start, block.size])).iter().map(decode));
        let [first, second] = [[2, 3], [0, 1]].map(|shared| planes(size, shared, world.size()));
        let mut planner = FftPlanner::new();
        let momentum = |axis: usize, n: usize| (TAU * n as f64 / size[axis] as f64 + twist(size, axis)).sin_cos();
        Self {
            problem,
            workers: workers.clone(),
            transposes: [Transpose::new(world, &blocks, &first, REALS), Transpose::new(world, &first, &second, REALS)],
            shares: [first[world.rank()], second[world.rank()]],
            lines: size.map(|n| [FftDirection::Forward, FftDirection::Inverse].map(|way| planner.plan_fft(n, way))),
            momenta: from_fn(|axis| (0..size[axis]).map(|n| momentum(axis, n)).collect()),
        }
    }

    /// Replaces the spinors of this rank's block, site after site. Collective.
    pub fn apply(&mut self, values: &mut Vec<f64>) {
        self.transposes[0].forward(values);
        self.each_plane(values, 0, &|_, plane| plane.transform(&self.lines[..2], 0));
        self.transposes[1].forward(values);
        self.each_plane(values, 1, &|number, plane| {
            plane.transform(&self.lines[2..], 0);
            self.divide(number, &mut plane.values);
            plane.transform(&self.lines[2..], 1);
        });
        self.transposes[1].back(values);
        self.each_plane(values, 0, &|_, plane| plane.transform(&self.lines[..2], 1));
        self.transposes[0].back(values);
    }

    fn each_plane(&self, values: &mut [f64], kind: usize, work: &(dyn Fn(usize, &mut Plane) + Sync)) {
        let ([x, y, z, t], spinors) = (self.shares[kind].size, cast_slice_mut::<_, [Complex64; COMPONENTS]>(values));
        let (planes, area, [between, within]) =
            if kind == 0 { (z * t, x * y, [x * y, 1]) } else { (x * y, z * t, [1, x * y]) };
        let done = self.workers.evenly(planes, &|numbers| {
            let mut plane = Plane { values: vec![Complex64::ZERO; area * COMPONENTS], ..Plane::default() };
            let mut done = Vec::with_capacity(numbers.len() * area);
            for number in numbers {
                for at in 0..area {
                    let spinor = spinors[number * between + at * within].iter().enumerate();
                    spinor.for_each(|(component, &value)| plane.values[component * area + at] = value);
                }
                work(number, &mut plane);
                done.extend((0..area).map(|at| from_fn(|component| plane.values[component * area + at])));
            }
            done
        });
        let places = (0..planes).flat_map(|number| (0..area).map(move |at| number * between + at * within));
        places.zip(done.iter().flatten()).for_each(|(place, spinor)| spinors[place] = *spinor);
    }

    /// Multiplies a plane of z and t by (w − iγ·s)/(w² + s²), where s = sin p and w = m + Σ(1 − cos p).
    fn divide(&self, number: usize, plane: &mut [Complex64]) {
        let (Block { start, size }, area) = (self.shares[1], plane.len() / COMPONENTS);
        let volume = self.problem.size.iter().product::<usize>() as f64;
        for at in 0..area {
            let place = [start[0] + number % size[0], start[1] + number / size[0], at % size[2], at / size[2]];
            let (mut w, mut square, mut block) = (self.problem.mass, 0.0, [[Complex64::ZERO; 2]; 2]);
            for axis in 0..4 {
                let (sine, cosine) = self.momenta[axis][place[axis]];
                (w, square) = (w + 1.0 - cosine, square + sine * sine);
                block.iter_mut().zip(BLOCKS[axis]).for_each(|(row, (column, entry))| row[column] += entry * sine);
            }
            let scale = 1.0 / (volume * (w * w + square));
            for colour in 0..3 {
                let index = |spin: usize| (3 * spin + colour) * area + at;
                let old: [Complex64; 4] = from_fn(|spin| plane[index(spin)]);
                for row in 0..2 {
                    let upper = block[row][0] * old[2] + block[row][1] * old[3];
                    let lower = block[0][row].conj() * old[0] + block[1][row].conj() * old[1];
                    plane[index(row)] = (old[row] * w - Complex64::I * upper) * scale;
                    plane[index(2 + row)] = (old[2 + row] * w - Complex64::I * lower) * scale;
                }
            }
        }
    }
}

/// One component after another, and room to work on them.
#[derive(Default)]
struct Plane {
    values: Vec<Complex64>,
    turned: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl Plane {
    fn transform(&mut self, lines: &[[Arc<dyn Fft<f64>>; 2]], way: usize) {
        let area = self.values.len() / COMPONENTS;
        self.turned.resize(self.values.len(), Complex64::ZERO);
        for fft in lines.iter().map(|line| &line[way]) {
            self.scratch.resize(fft.get_inplace_scratch_len(), Complex64::ZERO);
            fft.process_with_scratch(&mut self.values, &mut self.scratch);
            let (length, rows) = (fft.len(), area / fft.len());
            for (from, to) in self.values.chunks_exact(area).zip(self.turned.chunks_exact_mut(area)) {
                for row in 0..rows {
                    (0..length).for_each(|column| to[column * rows + row] = from[row * length + column]);
                }
            }
            std::mem::swap(&mut self.values, &mut self.turned);
        }
    }
}

/// Each rank's block when only two axes are shared. Ranks for which that leaves no plane get nothing.
fn planes(size: [usize; 4], shared: [usize; 2], ranks: usize) -> Vec<Block<4>> {
    let extents = shared.map(|axis| size[axis]);
    let fits = |used| Some((used, Decomposition::new(extents, [true; 2], used, Split::Auto).ok()?));
    let (used, grid) = (1..=ranks.min(extents[0] * extents[1])).rev().find_map(fits).expect("one rank always fits");
    let block = |rank| {
        let (part, mut block) = (grid.block(rank), Block { start: [0; 4], size });
        (0..2).for_each(|at| (block.start[shared[at]], block.size[shared[at]]) = (part.start[at], part.size[at]));
        block
    };
    (0..ranks).map(|rank| if rank < used { block(rank) } else { Block { start: [0; 4], size: [0; 4] } }).collect()
}
