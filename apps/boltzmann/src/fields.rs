//! Reads a flow: its cells, its totals and its running means.

use std::array::from_fn;
use std::sync::Mutex;

use maquette_grid::{Block, World};

use crate::Solver;
use crate::loads::{fixed, total};
use crate::stencil::SOUND;

/// The pairs of axes in the order of [`Mean::stresses`].
const PAIRS: [[usize; 2]; 6] = [[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 2]];

/// The state of a fluid cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// One plus three times the pressure. The fluid's inertia is that of density 1 everywhere.
    pub density: f64,
    /// It includes half a step of the force.
    pub velocity: [f64; 3],
}

impl Cell {
    /// The fluid at rest.
    pub const REST: Self = Self { density: 1.0, velocity: [0.0; 3] };
}

/// A fluid cell's means over the samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    /// The mean density.
    pub density: f64,
    /// The mean velocity.
    pub velocity: [f64; 3],
    /// The covariances of the velocity: xx, yy, zz, xy, xz and yz.
    pub stresses: [f64; 6],
}

/// Sums over the fluid cells of all ranks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Totals {
    /// How many there are.
    pub cells: u64,
    /// The sum of their densities, less one each.
    pub excess_mass: f64,
    /// The sum of their velocities.
    pub velocity: [f64; 3],
    /// The highest speed.
    pub top_speed: f64,
}

/// A flow that has become unstable.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the flow blew up by step {step}, around cell {cell:?}")]
pub struct BlowUp {
    /// When it was found.
    pub step: u64,
    /// The middle of the cells that are faster than sound, or hold no number.
    pub cell: [usize; 3],
    /// How many those are.
    pub cells: u64,
}

/// For each row and cell, the sums of its excess density, its velocity and their six products.
#[derive(Debug, Default)]
pub struct Running {
    pub samples: u64,
    pub rows: Vec<Mutex<Vec<[f64; 10]>>>,
}

/// What one thread found in its rows.
#[derive(Default)]
struct Census {
    /// Of excess density and velocity.
    sums: [i128; 4],
    cells: u64,
    top_square: f64,
    wrong: u64,
    wrong_places: [u64; 3],
}

impl Solver {
    /// The row of this rank's block that starts at `first`, a cell of the whole lattice. Solid cells are `None`.
    pub fn row(&self, first: [usize; 3]) -> Vec<Option<Cell>> {
        let mut cells = vec![None; self.block().size[0]];
        // SAFETY: all rows are at the same step, and the solver is this thread's alone.
        unsafe { self.lattice.read(self.local_row(first), self.next.is_odd, &mut cells) };
        cells
    }

    /// Likewise, the means. All are `None` before the first sample.
    pub fn mean_row(&self, first: [usize; 3]) -> Vec<Option<Mean>> {
        let index = self.lattice.layout().faces.row_index(self.local_row(first));
        let sums = self.running.rows.get(index).map(|row| row.lock().expect("no sample panicked"));
        let means = self.row(first).into_iter().enumerate().map(|(x, cell)| {
            let mean = cell.and(sums.as_ref())?[x].map(|sum| sum / self.running.samples as f64);
            let stresses = from_fn(|pair| mean[4 + pair] - mean[1 + PAIRS[pair][0]] * mean[1 + PAIRS[pair][1]]);
            Some(Mean { density: 1.0 + mean[0], velocity: from_fn(|axis| mean[1 + axis]), stresses })
        });
        means.collect()
    }

    /// The cells of any box of the lattice, with x fastest, on every rank. Collective.
    pub fn cells(&self, region: Block<3>) -> Vec<Option<Cell>> {
        let encode = |Cell { density, velocity: [x, y, z] }| [density, x, y, z];
        let all = gather(&self.world, self.block(), region, |first| {
            self.row(first).into_iter().map(|cell| cell.map(encode)).collect()
        });
        all.into_iter().map(|cell| cell.map(|[density, velocity @ ..]| Cell { density, velocity })).collect()
    }

    /// Likewise, the means. Collective.
    pub fn means(&self, region: Block<3>) -> Vec<Option<Mean>> {
        let encode =
            |Mean { density, velocity: [x, y, z], stresses: [a, b, c, d, e, f] }| [density, x, y, z, a, b, c, d, e, f];
        let decode = |[density, x, y, z, stresses @ ..]: [f64; 10]| Mean { density, velocity: [x, y, z], stresses };
        let all = gather(&self.world, self.block(), region, |first| {
            self.mean_row(first).into_iter().map(|mean| mean.map(encode)).collect()
        });
        all.into_iter().map(|mean| mean.map(decode)).collect()
    }

    /// Adds the present state to the running means.
    pub fn sample(&mut self) {
        self.make_room_for_means();
        let rows = &self.running.rows;
        self.each_row(&|index, cells, (): &mut ()| {
            let mut sums = rows[index].lock().expect("no sample panicked");
            for (sums, cell) in sums.iter_mut().zip(cells) {
                let Cell { density, velocity: u } = cell.unwrap_or(Cell::REST);
                let terms = [density - 1.0].into_iter().chain(u).chain(PAIRS.map(|[a, b]| u[a] * u[b]));
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        });
        self.running.samples += 1;
    }

    /// How many samples the means have.
    pub fn samples(&self) -> u64 {
        self.running.samples
    }

    /// Forgets the samples.
    pub fn clear_means(&mut self) {
        self.running = Running::default();
    }

    /// Checks every cell, and adds them up. It takes about as long as five steps. Collective.
    pub fn totals(&self) -> Result<Totals, BlowUp> {
        let faces = &self.lattice.layout().faces;
        let parts = self.each_row(&|index, cells, census: &mut Census| {
            let [y, z] = faces.row(index);
            let fluid = cells.iter().enumerate().filter_map(|(x, cell)| Some((faces.global([x, y, z]), (*cell)?)));
            fluid.for_each(|(place, cell)| census.add(place, cell));
        });
        let count = |of: &dyn Fn(&Census) -> u64| self.world.count(parts.iter().map(of).sum());
        let wrong = count(&|part| part.wrong);
        if wrong > 0 {
            let cell = from_fn(|axis| (count(&|part| part.wrong_places[axis]) / wrong) as usize);
            return Err(BlowUp { step: self.steps, cell, cells: wrong });
        }
        let sums = total(&self.world, &from_fn::<_, 4, _>(|which| parts.iter().map(|part| part.sums[which]).sum()));
        Ok(Totals {
            cells: count(&|part| part.cells),
            excess_mass: sums[0],
            velocity: from_fn(|axis| sums[1 + axis]),
            top_speed: self.world.max(parts.iter().map(|part| part.top_square).fold(0.0, f64::max)).sqrt(),
        })
    }

    pub(crate) fn make_room_for_means(&mut self) {
        let length = self.block().size[0];
        self.running.rows.resize_with(self.lattice.layout().faces.rows(), || Mutex::new(vec![[0.0; 10]; length]));
    }

    pub(crate) fn local_row(&self, first: [usize; 3]) -> [usize; 2] {
        let block = self.block();
        assert!(block.contains(first), "{first:?} is not in this rank's block");
        [1, 2].map(|axis| first[axis] - block.start[axis])
    }

    /// Shows every row to a thread, with that thread's result so far.
    #[allow(clippy::type_complexity, reason = "it is one callback")]
    fn each_row<R: Default + Send>(&self, visit: &(dyn Fn(usize, &[Option<Cell>], &mut R) + Sync)) -> Vec<R> {
        let (lattice, is_odd) = (&*self.lattice, self.next.is_odd);
        let faces = &lattice.layout().faces;
        self.workers.share(faces.rows(), &|rows| {
            let (mut cells, mut result) = (vec![None; faces.block.size[0]], R::default());
            for index in rows {
                // SAFETY: all rows are at the same step, and each is given to one thread.
                unsafe { lattice.read(faces.row(index), is_odd, &mut cells) };
                visit(index, &cells, &mut result);
            }
            result
        })
    }
}

/// The values of a region on every rank, from the rows of each one's `own` block. Collective.
pub fn gather<const N: usize>(
    world: &World,
    own: Block<3>,
    region: Block<3>,
    row: impl Fn([usize; 3]) -> Vec<Option<[f64; N]>>,
) -> Vec<Option<[f64; N]>> {
    let mut message = Vec::new();
    let xs = own.start[0].max(region.start[0])..(own.start[0] + own.size[0]).min(region.start[0] + region.size[0]);
    for (number, [_, y, z]) in region.rows().enumerate() {
        let first = [own.start[0], y, z];
        if own.contains(first) && !xs.is_empty() {
            let cells = row(first);
            for (x, values) in xs.clone().filter_map(|x| Some((x, cells[x - first[0]]?))) {
                message.push((number * region.size[0] + x - region.start[0]) as f64);
                message.extend(values);
            }
        }
    }
    let mut all = vec![None; region.cells()];
    for part in world.all_gather(bytemuck::cast_slice(&message)) {
        for words in part.as_chunks().0.chunks(N + 1) {
            all[f64::from_ne_bytes(words[0]) as usize] = Some(from_fn(|word| f64::from_ne_bytes(words[1 + word])));
        }
    }
    all
}

impl Census {
    #[inline(always)]
    fn add(&mut self, place: [usize; 3], Cell { density, velocity: [x, y, z] }: Cell) {
        let square = x * x + y * y + z * z;
        if square < SOUND * SOUND && density.is_finite() {
            self.sums.iter_mut().zip([density - 1.0, x, y, z]).for_each(|(sum, term)| *sum += i128::from(fixed(term)));
            self.top_square = self.top_square.max(square);
            self.cells += 1;
        } else {
            self.wrong_places.iter_mut().zip(place).for_each(|(sum, along)| *sum += along as u64);
            self.wrong += 1;
        }
    }
}
