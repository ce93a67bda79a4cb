//! A rank's populations, and all that is done to them a row at a time.

use std::array::from_fn;
use std::cell::UnsafeCell;
use std::ops::Range;

use maquette_grid::Workers;
use maquette_simd::{Buffer, Real};

use crate::boundary::{Boundary, Slots, prefetch_start};
use crate::faces::Faces;
use crate::kernel::RowStep;
use crate::layout::Layout;
use crate::loads::Scales;
use crate::relaxation::Relaxation;
use crate::stencil::{Q, each, equilibrium, moments, weight};
use crate::survey::Survey;
use crate::sweep::Desk;
use crate::{Cell, Face, Obstacles, Setup};

/// About how many cells the obstacles are asked about at once.
const SURVEYED_CELLS: usize = 1 << 19;

/// What a row needs besides the kernel.
#[derive(Debug)]
pub enum Row<T> {
    /// Not even that.
    Solid,
    Open,
    Bounded(Box<Boundary<T>>),
}

/// The circumstances of a step.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub is_odd: bool,
    pub drive: f64,
}

/// A lattice of either precision.
///
/// # Safety
/// Its unsafe methods use the slots that some rows own in a step of the given kind. All their neighbours must have reached
/// that step and none may be past the next, and no other thread may be at the same rows.
pub trait Rows: Send + Sync {
    fn layout(&self) -> &Layout;

    /// The bytes of a population.
    fn value_bytes(&self) -> usize;

    /// The bytes of a cell's state.
    fn site_bytes(&self) -> usize;

    /// The array's first byte.
    fn start(&self) -> *mut u8;

    /// Takes a step on some rows of a plane.
    unsafe fn update(&self, ys: Range<usize>, z: usize, step: Step, desk: &mut Desk, scales: Option<&mut Scales>);

    /// Sets the fluid cells to equilibrium.
    unsafe fn initialise(&self, row: [usize; 2], is_odd: bool, field: &dyn Fn([usize; 3]) -> Cell);

    /// The density and the velocity of each cell, or nothing for a solid one.
    unsafe fn read(&self, row: [usize; 2], is_odd: bool, cells: &mut [Option<Cell>]);

    /// Writes each cell's state at the start of its `stride` bytes. It does not depend on the layout.
    unsafe fn save(&self, row: [usize; 2], is_odd: bool, bytes: &mut [u8], stride: usize);

    /// Reads what `save` wrote.
    unsafe fn load(&self, row: [usize; 2], is_odd: bool, bytes: &[u8], stride: usize);
}

pub struct Lattice<T> {
    layout: Layout,
    values: Buffer<T>,
    rows: Vec<UnsafeCell<Row<T>>>,
    relaxation: Relaxation<T>,
    force: [f64; 3],
    inertia: bool,
    /// Whether a cell's state includes an outlet's running mean.
    absorbs: bool,
}

// SAFETY: rows are changed only by the unsafe methods, whose callers keep threads apart.
unsafe impl<T: Real> Sync for Lattice<T> {}

impl<T: Real> Lattice<T> {
    /// It is added to the first density. Ahead of a wave that runs into exact zeros, values would be subnormal, and slow.
    const FLOOR: f64 = if size_of::<T>() == 4 { 2e-10 } else { 1e-100 };

    pub fn new(setup: &Setup, faces: Faces, bodies: Option<&dyn Obstacles>, workers: &Workers) -> Result<Self, String> {
        let layout = Layout::new::<T>(faces, setup.isa);
        let length = Layout::values::<T>(layout.faces.block.size, setup.isa);
        let values = Buffer::<T>::zeroed(length).map_err(|cause| {
            let gibibytes = length as f64 * size_of::<T>() as f64 / f64::from(1 << 30);
            format!("cannot get {gibibytes:.1} GiB for the lattice: {cause}\nhelp: use fewer cells, f32 or more nodes")
        })?;
        let [nx, ny, nz] = layout.faces.block.size;
        let thickness = SURVEYED_CELLS.div_ceil(nx * ny);
        let slabs = workers.map(nz.div_ceil(thickness), &|slab| {
            Survey::new(setup, &layout.faces, bodies, slab * thickness..nz.min((slab + 1) * thickness)).rows::<T>()
        });
        Ok(Self {
            rows: slabs.into_iter().flatten().map(UnsafeCell::new).collect(),
            relaxation: Relaxation::new(setup, &layout),
            absorbs: setup.faces.as_flattened().iter().any(|face| matches!(face, Face::Outlet { absorbing: true, .. })),
            force: setup.force,
            inertia: setup.inertia,
            layout,
            values,
        })
    }

    /// Opens a row, unless it is all solid.
    ///
    /// # Safety
    /// As for [`Rows`].
    #[inline(always)]
    unsafe fn visit(&self, row: [usize; 2], is_odd: bool, visit: impl FnOnce(&Slots<T>, Option<&mut Boundary<T>>)) {
        let index = self.layout.faces.row_index(row);
        // SAFETY: no other thread is at this row.
        let boundary = match unsafe { &mut *self.rows[index].get() } {
            Row::Solid => return,
            Row::Open => None,
            Row::Bounded(boundary) => Some(&mut **boundary),
        };
        // SAFETY: the caller has this row's slots to itself.
        let slots = unsafe { Slots::open(&self.layout, self.values.start(), row, is_odd) };
        visit(&slots, boundary);
        slots.close();
    }

    /// How many rows, from the first, have the same route and need nothing but the kernel.
    ///
    /// # Safety
    /// No other thread may be at these rows.
    #[inline(always)]
    unsafe fn plain_rows(&self, ys: Range<usize>, z: usize, is_odd: bool) -> usize {
        let (faces, route) = (&self.layout.faces, self.layout.route([ys.start, z], is_odd));
        if ys.start == 0 || !route.strays.is_empty() || !route.ends.is_empty() {
            return 0;
        }
        let rows =
            &self.rows[faces.row_index([ys.start, z])..faces.row_index([ys.end.min(faces.block.size[1] - 1), z])];
        // SAFETY: passed on to the caller.
        rows.iter().take_while(|row| matches!(unsafe { &*row.get() }, Row::Open)).count()
    }

    #[inline(always)]
    fn kernel<'a>(&'a self, slots: &Slots<'a, T>, row: [usize; 2], stand_in: *mut T) -> RowStep<'a, T> {
        let (layout, route, start) = (slots.layout, slots.route, slots.start());
        RowStep { relaxation: &self.relaxation, layout, route, row, start, stand_in }
    }

    fn length(&self) -> usize {
        self.layout.faces.block.size[0]
    }
}

impl<T: Real> Rows for Lattice<T> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn value_bytes(&self) -> usize {
        size_of::<T>()
    }

    fn site_bytes(&self) -> usize {
        (Q + usize::from(self.absorbs)) * size_of::<T>()
    }

    fn start(&self) -> *mut u8 {
        self.values.start().cast()
    }

    unsafe fn update(&self, ys: Range<usize>, z: usize, step: Step, desk: &mut Desk, mut scales: Option<&mut Scales>) {
        let mut y = ys.start;
        while y < ys.end {
            // SAFETY: these rows are the caller's.
            let (row, rows) = ([y, z], unsafe { self.plain_rows(y..ys.end, z, step.is_odd) }.max(1));
            y += rows;
            if y < ys.end {
                // SAFETY: the next row is the caller's too.
                if let Row::Bounded(next) = unsafe { &*self.rows[self.layout.faces.row_index([y, z])].get() } {
                    prefetch_start(&**next);
                }
            }
            let update = |slots: &Slots<T>, boundary: Option<&mut Boundary<T>>| {
                let mut weigh =
                    |boundary: &Boundary<T>| scales.iter_mut().for_each(|on| boundary.weigh(slots, row, on));
                if let Some(boundary) = &boundary {
                    boundary.arrive(slots);
                    weigh(boundary);
                }
                // SAFETY: the slots are open, so their runs are this thread's. Plain rows need no opening.
                unsafe { self.kernel(slots, row, desk.stand_in().cast()).take(rows, desk.next_prefetch(rows)) };
                if let Some(boundary) = boundary {
                    weigh(boundary);
                    boundary.depart(slots, T::of(step.drive));
                }
            };
            // SAFETY: passed on to the caller.
            unsafe { self.visit(row, step.is_odd, update) };
        }
    }

    unsafe fn initialise(&self, [y, z]: [usize; 2], is_odd: bool, field: &dyn Fn([usize; 3]) -> Cell) {
        let initialise = |slots: &Slots<T>, boundary: Option<&mut Boundary<T>>| {
            for x in (0..self.length()).filter(|&x| !boundary.as_ref().is_some_and(|row| row.is_solid(x))) {
                let Cell { density, velocity } = field(self.layout.faces.global([x, y, z]));
                let momentum = from_fn(|axis| velocity[axis] - 0.5 * self.force[axis]);
                each!(d in directions {
                    let quadratic = f64::from(self.inertia) * equilibrium(d, velocity)[1];
                    slots.set(x, d, T::of(weight(d) * (density - 1.0 + Self::FLOOR) + equilibrium(d, momentum)[0] + quadratic))
                });
            }
            let Some(boundary) = boundary else { return };
            boundary.collect(slots);
            for vent in &mut boundary.vents {
                vent.mean_outflow = T::of(vent.outward * moments(slots.cell(vent.x)).1[vent.axis]);
            }
        };
        // SAFETY: passed on to the caller.
        unsafe { self.visit([y, z], is_odd, initialise) };
    }

    unsafe fn read(&self, row: [usize; 2], is_odd: bool, cells: &mut [Option<Cell>]) {
        cells.fill(None);
        let read = |slots: &Slots<T>, boundary: Option<&mut Boundary<T>>| {
            boundary.iter().for_each(|boundary| boundary.arrive(slots));
            let Layout { lanes, vectors, .. } = self.layout;
            let mut moments = vec![T::default(); 4 * vectors * lanes];
            let mut stand_in = vec![T::default(); if slots.route.lent.is_empty() { 0 } else { self.layout.stride() }];
            // SAFETY: the slots are open, so their runs are this thread's, and the stand-in holds a row if it is used.
            unsafe { self.kernel(slots, row, stand_in.as_mut_ptr()).measure(&mut moments) };
            for (lane, cells) in cells.chunks_mut(vectors).enumerate() {
                for (group, (cell, four)) in cells.iter_mut().zip(moments.chunks_exact(4 * lanes)).enumerate() {
                    let moment = |which: usize| four[which * lanes + lane].into();
                    let is_solid = boundary.as_ref().is_some_and(|row| row.is_solid(lane * vectors + group));
                    *cell = (!is_solid)
                        .then_some(Cell { density: 1.0 + moment(0), velocity: [moment(1), moment(2), moment(3)] });
                }
            }
        };
        // SAFETY: passed on to the caller.
        unsafe { self.visit(row, is_odd, read) };
    }

    unsafe fn save(&self, row: [usize; 2], is_odd: bool, bytes: &mut [u8], stride: usize) {
        bytes.chunks_mut(stride).for_each(|site| site[..self.site_bytes()].fill(0));
        let mut put = |x: usize, index: usize, value: T| {
            bytes[x * stride + index * size_of::<T>()..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        };
        let save = |slots: &Slots<T>, boundary: Option<&mut Boundary<T>>| {
            for x in (0..self.length()).filter(|&x| !boundary.as_ref().is_some_and(|row| row.is_solid(x))) {
                (0..Q).for_each(|direction| put(x, direction, slots.get(x, direction)));
            }
            boundary.into_iter().flat_map(Boundary::state).for_each(|(x, index, value)| put(x, index, *value));
        };
        // SAFETY: passed on to the caller.
        unsafe { self.visit(row, is_odd, save) };
    }

    unsafe fn load(&self, row: [usize; 2], is_odd: bool, bytes: &[u8], stride: usize) {
        let get = |x: usize, index: usize| {
            bytemuck::pod_read_unaligned(&bytes[x * stride + index * size_of::<T>()..][..size_of::<T>()])
        };
        let load = |slots: &Slots<T>, boundary: Option<&mut Boundary<T>>| {
            (0..self.length()).for_each(|x| (0..Q).for_each(|direction| slots.set(x, direction, get(x, direction))));
            boundary.into_iter().flat_map(Boundary::state).for_each(|(x, index, value)| *value = get(x, index));
        };
        // SAFETY: passed on to the caller.
        unsafe { self.visit(row, is_odd, load) };
    }
}
