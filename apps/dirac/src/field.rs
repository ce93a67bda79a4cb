//! Spinors on one parity's sites, and the memory and tasks that operators use.

use std::array::from_fn;
use std::ops::Range;

use maquette_gauge::{Complex64, Lattice};
use maquette_simd::{Buffer, Real};

use crate::layout::{Layout, Place};
use crate::setup::with_real;
use crate::spin::SPINOR;
use crate::{Error, Parity, Precision};

/// A site's four spins, of three colours each.
pub type Spinor = [[Complex64; 3]; 4];

/// Zeros of either precision, which all ranks get or none. Collective.
pub fn memory(lattice: &Lattice, bytes: usize) -> Result<Buffer<f32>, Error> {
    let zeros = Buffer::zeroed(bytes.div_ceil(size_of::<f32>()).max(1));
    Ok(lattice.world().agree(zeros.map_err(|_| maquette_gauge::Error::Memory { bytes }))?)
}

/// Shares some groups out evenly among the threads, in tasks that are long enough to be worth a thread's while.
pub fn share<R: Send>(lattice: &Lattice, groups: Range<usize>, task: &(dyn Fn(Range<usize>) -> R + Sync)) -> Vec<R> {
    const SHORTEST: usize = 32;
    let (threads, length) = (lattice.workers().threads(), groups.len());
    let tasks = match length / (threads * SHORTEST) {
        _ if threads == 1 => length.min(1),
        0 => length.div_ceil(SHORTEST).min(threads),
        each => threads * each.isqrt().min(16),
    };
    let edge = |number: usize| groups.start + number * length / tasks;
    lattice.workers().map(tasks, &|number| task(edge(number)..edge(number + 1)))
}

/// Spinors on this rank's even or odd sites, as the [`Operator`](crate::Operator) that made it keeps them.
#[derive(Debug)]
pub struct Field {
    values: Buffer<f32>,
    pub(crate) parity: Parity,
    pub(crate) form: Form,
}

/// What makes a field fit an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub precision: Precision,
    pub lanes: usize,
    pub groups: usize,
}

impl Form {
    pub fn new(layout: &Layout, precision: Precision) -> Self {
        Self { precision, lanes: layout.lanes, groups: layout.groups() }
    }

    pub fn vector_bytes(&self) -> usize {
        self.lanes * self.precision.bytes()
    }
}

impl Field {
    pub(crate) fn zeroed(lattice: &Lattice, form: Form, parity: Parity) -> Result<Self, Error> {
        Ok(Self { values: memory(lattice, form.groups * SPINOR * form.vector_bytes())?, parity, form })
    }

    pub(crate) fn start<T>(&self) -> *mut T {
        self.values.start().cast()
    }

    /// One of a site's 24 real numbers.
    fn value<T>(&self, Place { group, lane }: Place, index: usize) -> *mut T {
        self.start::<T>().wrapping_add((group * SPINOR + index) * self.form.lanes + lane)
    }

    pub(crate) fn get(&self, place: Place) -> Spinor {
        assert!(place.group < self.form.groups && place.lane < self.form.lanes);
        with_real!(self.form.precision, T => {
            // SAFETY: the place is in the field.
            let read = |index: usize| Into::<f64>::into(unsafe { self.value::<T>(place, index).read() });
            from_fn(|spin| from_fn(|colour| Complex64::new(read(6 * spin + 2 * colour), read(6 * spin + 2 * colour + 1))))
        })
    }

    /// # Safety
    /// The group must be in the field, and nothing else may use it meanwhile.
    pub(crate) unsafe fn clear(&self, group: usize) {
        let bytes = SPINOR * self.form.vector_bytes();
        // SAFETY: the caller vouches for the group.
        unsafe { self.start::<u8>().add(group * bytes).write_bytes(0, bytes) };
    }

    /// # Safety
    /// The place must be in the field, and nothing else may use it meanwhile.
    pub(crate) unsafe fn set(&self, place: Place, spinor: &Spinor) {
        with_real!(self.form.precision, T => {
            for (index, &value) in bytemuck::cast_ref::<_, [f64; SPINOR]>(spinor).iter().enumerate() {
                // SAFETY: the caller vouches for the place.
                unsafe { self.value::<T>(place, index).write(T::of(value)) };
            }
        })
    }
}
