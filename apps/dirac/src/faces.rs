//! Sends the projected spinors on a block's faces to the ranks beyond them.

use std::array::from_fn;

use maquette_gauge::{Lattice, Site};
use maquette_grid::{Block, Halo};
use maquette_simd::{Buffer, Isa, Kernel, Real, Simd, SimdBase, Vector};
use rustc_hash::FxHashMap;

use crate::field::{Form, memory, share};
use crate::gather::{Gathers, Scratch, Source, Spinors};
use crate::layout::{Layout, Parity, Place};
use crate::setup::with_real;
use crate::shape::points;
use crate::spin::{DIRECTIONS, HALF, Pair, SPINOR};
use crate::{Error, Field};

/// Where the halo has each site that is reached in a direction.
pub type Ghosts = FxHashMap<(usize, Site), Place>;

/// The traffic of one parity's spinors. Half of each travels, and it arrives as a spinor whose lower spins are zero, which
/// the same projector leaves as it is. So a site's result has the same bits whichever rank has its neighbours.
#[derive(Debug)]
pub struct Faces {
    halo: Halo<4>,
    /// The groups that are sent in each direction.
    sent: [Vec<Source>; DIRECTIONS],
    /// The first of the groups that come from each direction.
    firsts: [usize; DIRECTIONS],
    received: Buffer<f32>,
}

fn offset(direction: usize) -> [i32; 4] {
    from_fn(|axis| if axis == direction / 2 { [1, -1][direction % 2] } else { 0 })
}

fn direction(towards: [i32; 4]) -> usize {
    (0..DIRECTIONS).find(|&direction| offset(direction) == towards).expect("halos are along the axes")
}

/// The sites on the face of a block that lies in a direction, in the order in which they travel.
fn face(layout: &Layout, block: Block<4>, direction: usize, parity: Parity) -> Vec<(Place, Site)> {
    let (axis, mut face) = (direction / 2, block);
    face.start[axis] += [block.size[axis] - 1, 0][direction % 2];
    face.size[axis] = 1;
    let sites = points(face.size).map(|within| from_fn(|axis| face.start[axis] + within[axis]));
    let sites = sites.filter(|&site| Parity::of(site) == parity);
    let mut placed = Vec::from_iter(sites.map(|site| (layout.place_in(&block, site), site)));
    placed.sort_unstable();
    placed
}

/// Memory that tasks write apart from each other.
struct Shared(*mut u8);

// SAFETY: each task writes only the groups of its own range.
unsafe impl Sync for Shared {}

impl Shared {
    fn at(&self, byte: usize) -> *mut u8 {
        self.0.wrapping_add(byte)
    }
}

impl Faces {
    /// Collective.
    pub fn new(
        lattice: &Lattice,
        layout: &Layout,
        form: Form,
        parity: Parity,
        gathers: &mut Gathers,
    ) -> Result<(Self, Ghosts), Error> {
        let (world, decomposition, lanes) = (lattice.world(), lattice.decomposition(), form.lanes);
        let (mut sent, mut firsts) = (<[Vec<Source>; DIRECTIONS]>::default(), [0; DIRECTIONS]);
        let (mut ghosts, mut sides, mut groups) = (Ghosts::default(), Vec::new(), 0);
        for direction in (0..DIRECTIONS).filter(|direction| decomposition.ranks()[direction / 2] > 1) {
            for sites in face(layout, layout.block, direction, parity).chunks(lanes) {
                let wanted = sites.iter().enumerate().map(|(lane, &(place, _))| (lane, place, false));
                sent[direction].push(gathers.add(&Vec::from_iter(wanted)));
            }
            let beyond = decomposition.neighbour(world.rank(), offset(direction)).expect("the lattice is periodic");
            let arriving = face(layout, decomposition.block(beyond), direction ^ 1, parity);
            ghosts.extend(arriving.iter().enumerate().map(|(index, &(_, site))| {
                ((direction, site), Place { group: form.groups + groups + index / lanes, lane: index % lanes })
            }));
            let (received, bytes) = (arriving.len().div_ceil(lanes), HALF * form.vector_bytes());
            sides.push((offset(direction), sent[direction].len() * bytes, received * bytes));
            firsts[direction] = groups;
            groups += received;
        }
        let received = memory(lattice, groups * SPINOR * form.vector_bytes())?;
        Ok((Self { halo: Halo::new(world, decomposition, sides), sent, firsts, received }, ghosts))
    }

    /// A field, with what was received of it.
    pub fn spinors<T>(&self, field: &Field) -> Spinors<T> {
        Spinors { own: field.start(), groups: field.form.groups, halo: self.received.start().cast() }
    }

    /// # Safety
    /// The field must have the form, and `gathers` be those, that `new` was given, and `isa` must have the form's lanes.
    pub unsafe fn start(&mut self, lattice: &Lattice, isa: Isa, gathers: &Gathers, field: &Field, is_adjoint: bool) {
        self.halo.start(|towards, part| {
            let (sources, message) = (&self.sent[direction(towards)], Shared(part.as_mut_ptr()));
            // The receiver comes by these sites in the opposite direction.
            let projector = direction(towards) ^ 1 ^ usize::from(is_adjoint);
            share(lattice, 0..sources.len(), &|groups| {
                let to = message.at(groups.start * HALF * field.form.vector_bytes());
                with_real!(field.form.precision, T => {
                    let from = Spinors { own: field.start::<T>(), groups: field.form.groups, halo: std::ptr::null() };
                    isa.run(Pack { sources: &sources[groups], gathers, from, projector, to: to.cast() })
                });
            });
        });
    }

    /// Lets the faces move on, without waiting.
    pub fn nudge(&mut self) {
        self.halo.nudge();
    }

    /// Waits for the other ranks' faces.
    pub fn finish(&mut self, lattice: &Lattice, form: Form) {
        let (received, bytes) = (Shared(self.received.start().cast()), HALF * form.vector_bytes());
        self.halo.finish(|from, part| {
            let first = self.firsts[direction(from)];
            share(lattice, 0..part.len() / bytes, &|groups| {
                for group in groups {
                    let half = &part[group * bytes..][..bytes];
                    // SAFETY: the buffer has a whole group for each half that arrives.
                    unsafe { received.at((first + group) * 2 * bytes).copy_from_nonoverlapping(half.as_ptr(), bytes) };
                }
            });
        });
    }

    pub fn message_sizes(&self) -> impl Iterator<Item = usize> {
        self.halo.message_sizes()
    }
}

/// It is sound to run if the sources are the field's, and `to` has room for half a group for each.
struct Pack<'a, T> {
    sources: &'a [Source],
    gathers: &'a Gathers,
    from: Spinors<T>,
    projector: usize,
    to: *mut T,
}

impl<T: Real> Kernel for Pack<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut scratch = Scratch::EMPTY;
        for (number, &source) in self.sources.iter().enumerate() {
            // SAFETY: see the type.
            unsafe {
                let spinors = self.gathers.fetch(simd, source, &self.from, &mut scratch);
                let to = self.to.add(number * HALF * Vector::<T, S>::LEN);
                for index in 0..HALF / 2 {
                    Pair::<T, S>::project(simd, spinors, self.projector, index / 3, index % 3).store(to, index);
                }
            }
        }
    }
}
