//! The links of a hop, as one stream in the order of its visits.
//!
//! Each site has its own copy of all eight, the backward ones as adjoints, and of each only the first two rows.

use maquette_gauge::{GaugeField, Lattice};
use maquette_simd::{Buffer, Real};

use crate::Error;
use crate::field::{Form, memory, share};
use crate::layout::{Layout, Parity};
use crate::plan::Visit;
use crate::setup::with_real;
use crate::spin::{DIRECTIONS, LINK};

/// A link may be this far from SU(3), which leaves room for any field that is read from a file.
const SLACK: f64 = 5e-3;

#[derive(Debug)]
pub struct Links {
    values: Buffer<f32>,
    form: Form,
    visits: usize,
}

impl Links {
    /// Collective.
    pub fn zeroed(lattice: &Lattice, form: Form, visits: usize) -> Result<Self, Error> {
        Ok(Self { values: memory(lattice, visits * DIRECTIONS * LINK * form.vector_bytes())?, form, visits })
    }

    /// Where a visit's links start.
    pub fn of<T>(&self, visit: usize) -> *mut T {
        self.values.start().cast::<T>().wrapping_add(visit * DIRECTIONS * LINK * self.form.lanes)
    }

    /// Takes a field's links, made exactly unitary so that a link and its adjoint agree in their third rows. Collective.
    pub fn load(&mut self, gauge: &GaugeField, layout: &Layout, parity: Parity, visits: &[Visit]) -> Result<(), Error> {
        assert_eq!(visits.len(), self.visits);
        let distances = share(gauge.lattice(), 0..visits.len(), &|numbers| {
            let mut furthest = 0.0;
            for number in numbers {
                for (lane, site) in layout.sites(parity, visits[number].group as usize) {
                    for axis in 0..4 {
                        let [forward, behind] = [gauge.link(site, axis), gauge.link_behind(site, axis)];
                        let links = [forward.unitarised(), behind.unitarised().adjoint()];
                        let distance = (links[0] - *forward).norm();
                        furthest = if distance.is_nan() { f64::INFINITY } else { distance.max(furthest) };
                        for (direction, link) in (2 * axis..).zip(&links) {
                            // SAFETY: the visit is this task's alone.
                            unsafe { self.write(number, direction, lane, bytemuck::cast_slice(&link.0[..2])) };
                        }
                    }
                }
            }
            furthest
        });
        let distance = gauge.lattice().world().max(distances.into_iter().fold(0.0, f64::max));
        if distance <= SLACK { Ok(()) } else { Err(Error::NotUnitary { distance }) }
    }

    unsafe fn write(&self, visit: usize, direction: usize, lane: usize, rows: &[f64]) {
        with_real!(self.form.precision, T => {
            for (index, &value) in (direction * LINK..).zip(rows) {
                // SAFETY: two rows are one link's vectors, and the caller has the visit to itself.
                unsafe { self.of::<T>(visit).add(index * self.form.lanes + lane).write(T::of(value)) };
            }
        })
    }
}
