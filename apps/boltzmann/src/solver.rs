//! The solver: one rank's part of a flow, and its steps.

use std::marker::PhantomData;

use maquette_grid::{Block, Decomposition, Workers, World};

use crate::exchange::Exchange;
use crate::faces::Faces;
use crate::fields::Running;
use crate::lattice::{Lattice, Rows, Step};
use crate::loads::{Pivots, Sums};
use crate::schedule::Schedule;
use crate::sweep::Pass;
use crate::{Blocking, Cell, Error, Loads, Obstacles, Precision, Setup};

/// Loads are the mean of this many steps, which cancels the lattice's odd-even mode.
const MEASURED_STEPS: u64 = 2;

/// One rank's part of a flow.
pub struct Solver {
    pub(crate) world: World,
    pub(crate) decomposition: Decomposition<3>,
    pub(crate) lattice: Box<dyn Rows>,
    pub(crate) workers: Workers,
    pub(crate) steps: u64,
    pub(crate) next: Step,
    pub(crate) running: Running,
    schedule: Schedule,
    exchanges: [Exchange; 2],
    pivots: Pivots,
    /// What the last steps exchanged with walls, and how many they were.
    measured: (Sums, u64),
    /// Reading a row moves its slots for a moment, so threads must not share a solver.
    not_sync: PhantomData<std::cell::Cell<()>>,
}

impl Solver {
    /// A fluid at rest. Collective.
    pub fn new(world: &World, setup: &Setup, obstacles: Option<&dyn Obstacles>) -> Result<Self, Error> {
        setup.check()?;
        let decomposition = setup.decomposition(world.size())?;
        let faces = Faces::new(setup, &decomposition, world.rank());
        let workers = world.agree(Workers::new(setup.threads))?;
        let lattice: Box<dyn Rows> = match setup.precision {
            Precision::F32 => Box::new(world.agree(Lattice::<f32>::new(setup, faces, obstacles, &workers))?),
            Precision::F64 => Box::new(world.agree(Lattice::<f64>::new(setup, faces, obstacles, &workers))?),
        };
        let layout = lattice.layout();
        let mut solver = Self {
            schedule: Schedule::new(
                &layout.faces,
                setup.threads,
                layout.stride() * lattice.value_bytes(),
                setup.blocking,
            ),
            exchanges: Exchange::pair(world, &decomposition, &*lattice),
            pivots: Pivots::new(setup, obstacles.map(Obstacles::centres).unwrap_or_default()),
            world: world.clone(),
            decomposition,
            lattice,
            workers,
            steps: 0,
            next: Step { is_odd: false, drive: 1.0 },
            running: Running::default(),
            measured: Default::default(),
            not_sync: PhantomData,
        };
        solver.initialise(|_| Cell::REST);
        Ok(solver)
    }

    /// Puts each fluid cell in equilibrium, at the density and the velocity for its place in the whole lattice.
    pub fn initialise(&mut self, field: impl Fn([usize; 3]) -> Cell + Sync) {
        let (lattice, is_odd) = (&*self.lattice, self.next.is_odd);
        let faces = &lattice.layout().faces;
        self.workers.share(faces.rows(), &|rows| {
            // SAFETY: all rows are at the same step, and each is given to one thread.
            rows.for_each(|index| unsafe { lattice.initialise(faces.row(index), is_odd, &field) });
        });
    }

    /// Scales the velocities of inlets, walls and far fields from now on. It starts at 1.
    pub fn set_drive(&mut self, scale: f64) {
        self.next.drive = scale;
    }

    /// Takes some steps, and measures the loads at their end. They are quickest in sixes. Collective.
    pub fn advance(&mut self, steps: u64) {
        self.go(steps, MEASURED_STEPS);
    }

    /// Likewise, but leaves the loads at 0. Measuring them can take as long as a step or two. Collective.
    pub fn coast(&mut self, steps: u64) {
        self.go(steps, 0);
    }

    fn go(&mut self, steps: u64, measured: u64) {
        if steps == 0 {
            return;
        }
        self.measured = (Sums::default(), steps.min(measured));
        self.steps += steps;
        // MPI may be called only from the caller's thread.
        if self.world.size() == 1 { self.workers.clone().within(|| self.passes(steps)) } else { self.passes(steps) }
    }

    /// Shares steps evenly among the fewest passes.
    fn passes(&mut self, steps: u64) {
        let mut left = steps;
        for passes in (1..=steps.div_ceil(self.schedule.blocking.steps as u64)).rev() {
            let now = left.div_ceil(passes);
            self.pass(now as usize, left.saturating_sub(self.measured.1).min(now) as usize);
            left -= now;
        }
    }

    /// The outer shell goes first in each step, so that its messages travel while the rest is computed.
    fn pass(&mut self, steps: usize, measured_from: usize) {
        let Self { lattice, workers, schedule, pivots, exchanges: [early, late], measured: (sums, _), .. } = self;
        let (lattice, blocking) = (&**lattice, schedule.blocking);
        let pass = Pass { lattice, blocking, steps, first: self.next, measured_from, pivots };
        let is_shared = !schedule.shells[0].is_empty();
        for step in 0..if is_shared { steps } else { 1 } {
            // SAFETY: the exchange of the last step is over, and rows further in are at this step or the next.
            let shell =
                |rows: &[[usize; 2]]| workers.share(rows.len(), &|own| unsafe { pass.step_rows(&rows[own], step) });
            let mut parts = shell(&schedule.shells[0]);
            // SAFETY: these pockets belong to the outer shell, which is done for this step.
            unsafe { early.start(lattice) };
            if step == 0 {
                // SAFETY: a phase ends before the next one starts, and each tile is given to one thread.
                let phase = |tiles: &Vec<_>| workers.map(tiles.len(), &|tile| unsafe { pass.sweep(&tiles[tile]) });
                parts.extend(workers.within(|| Vec::from_iter(schedule.phases.iter().flat_map(phase))));
            } else {
                parts.extend(schedule.shells[1..step].iter().flat_map(|rows| shell(rows)));
            }
            // SAFETY: no row is at work. If `late` has pockets, a pass is one step, and every row has taken it.
            unsafe {
                late.start(lattice);
                early.finish(lattice);
                late.finish(lattice);
            }
            parts.iter().for_each(|part| sums.merge(part));
        }
        self.next.is_odd ^= steps % 2 == 1;
    }

    /// The steps taken since the flow began, before a restart too.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The mean loads in the last two steps of the last [`advance`](Self::advance), or in its only one. Collective.
    pub fn loads(&self) -> Loads {
        self.pivots.loads(&self.world, &self.measured.0, self.measured.1)
    }

    /// How the ranks share the lattice.
    pub fn decomposition(&self) -> &Decomposition<3> {
        &self.decomposition
    }

    /// This rank's cells.
    pub fn block(&self) -> Block<3> {
        self.lattice.layout().faces.block
    }

    /// How this rank's steps share a pass over memory.
    pub fn blocking(&self) -> Blocking {
        self.schedule.blocking
    }

    /// The bytes of each message that this rank sends in a step.
    pub fn message_sizes(&self) -> Vec<usize> {
        self.exchanges.iter().flat_map(Exchange::message_sizes).collect()
    }
}
