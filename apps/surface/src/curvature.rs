//! The curvature of the surface, from its heights in 3 × 3 columns of cells.

use maquette_boltzmann::stencil::each;

use crate::batch::{Batch, LANES, Lanes, Marks, bits};
use crate::frame::{Frame, Place};
use crate::lattice::Lattice;
use crate::patch::{Patch, largest, norm};

/// A column reaches this far each way.
const REACH: isize = 4;
/// It has crossed the surface if its ends are this near to full and to empty.
const SLACK: f32 = 0.1;
/// Sharper bends are not resolved.
const SHARPEST: f32 = 1.5;

const ACROSS: [[usize; 2]; 3] = [[1, 2], [0, 2], [0, 1]];

/// The columns around a cell.
#[derive(Clone, Copy, Default)]
struct Columns {
    /// The cell's word, and the steps to the columns on each side of it. They stop at the domain's walls.
    word: isize,
    aside: [[isize; 2]; 2],
    axis: usize,
    /// 1 if the gas is further along the axis, and otherwise −1.
    to_gas: isize,
    /// How far they may go along the axis.
    room: [isize; 2],
}

impl Columns {
    #[inline(always)]
    fn new(frame: &Frame, place: &Place, axis: usize, gradient: f32) -> Self {
        let mut aside = [[0; 2]; 2];
        each!(k in [0 1] {
            let ([low, high], stride) = (frame.room(place, ACROSS[axis][k]), frame.strides[ACROSS[axis][k]]);
            aside[k] = [if low < 0 { -stride } else { 0 }, if high > 0 { stride } else { 0 }]
        });
        let (word, room) = (frame.word(*place), frame.room(place, axis));
        Self { word, aside, axis, to_gas: if gradient > 0.0 { -1 } else { 1 }, room }
    }
}

/// Room for a batch's columns.
#[derive(Default)]
pub struct Sounding {
    columns: Lanes<Columns>,
    /// One level of each of the nine.
    marks: [Marks; 9],
    fills: [Lanes<f32>; 9],
}

impl Lattice {
    #[inline(always)]
    pub fn patch(&self, batch: &Batch, lane: usize) -> Patch<'_> {
        Patch { marks: self.marks.words(), frame: &self.frame, place: batch.places[lane], own: batch.mark(0, lane) }
    }
}

impl Sounding {
    /// The sums of the principal curvatures, which are positive for a drop.
    ///
    /// Beside a wall they include the pull that remains unless the surface meets it at the angle of this cosine.
    #[inline(always)]
    pub fn curvatures(&mut self, lattice: &Lattice, batch: &mut Batch, cosine: f32) -> Lanes<f32> {
        let (mut pulls, mut fitness, mut least) = ([0.0; LANES], [[0.0; 3]; LANES], [0.0; LANES]);
        for lane in 0..batch.count {
            each!(a in axes fitness[lane][a] = batch.gradient[a][lane].abs());
            if batch.solid[lane] != 0 {
                let [gradient, wall] = lattice.patch(batch, lane).beside_walls(batch.solid[lane]);
                each!(a in axes batch.gradient[a][lane] = gradient[a]);
                each!(a in axes fitness[lane][a] = if wall[a].abs() > 0.75 { 0.0 } else { gradient[a].abs() });
                pulls[lane] = cosine * norm(wall);
            }
            least[lane] = 0.5 * fitness[lane][largest(fitness[lane])];
        }
        // Each cell tries the axes that are near its normal, the nearest first.
        let (mut bends, mut open) = ([0.0; LANES], (1 << batch.count) - 1);
        while open != 0 {
            for lane in bits(open) {
                let axis = largest(fitness[lane]);
                if std::mem::take(&mut fitness[lane][axis]) > least[lane].max(0.0) {
                    self.columns[lane] =
                        Columns::new(&lattice.frame, &batch.places[lane], axis, batch.gradient[axis][lane]);
                } else {
                    (bends[lane], open) = (lattice.patch(batch, lane).divergence(), open & !(1 << lane));
                }
            }
            if open != 0 {
                let (found, missed) = self.sound(lattice, batch, open);
                bits(open).for_each(|lane| bends[lane] = found[lane]);
                open &= missed;
            }
        }
        std::array::from_fn(|lane| bends[lane].clamp(-SHARPEST, SHARPEST) - pulls[lane])
    }

    /// The curvatures of some cells, and a bit for each of which a column does not cross the surface.
    #[inline(always)]
    fn sound(&mut self, lattice: &Lattice, batch: &Batch, lanes: u32) -> (Lanes<f32>, u32) {
        self.read(lattice, batch, 0, lanes);
        let (middle, mut heights, mut missed) = (self.fills, self.fills, 0);
        // Towards the liquid and then towards the gas, what is left of the other one may only fall. So a column ends at the
        // first surface, and is not changed by what is read once it has ended.
        for (sign, end) in [(-1.0, 1.0), (1.0, 0.0)] {
            let (mut rest, mut most, mut open) = (middle, [0.0; LANES], lanes);
            rest.as_flattened_mut().iter_mut().for_each(|fill| *fill = sign * (*fill - end));
            for step in 1..=REACH {
                self.read(lattice, batch, step * sign as isize, open);
                for lane in 0..LANES {
                    most[lane] = 0.0;
                    each!(k in [0 1 2 3 4 5 6 7 8] {
                        let (here, before) = (sign * (self.fills[k][lane] - end), rest[k][lane]);
                        rest[k][lane] = if here < before { here } else { before };
                        heights[k][lane] += sign * rest[k][lane];
                        most[lane] = if rest[k][lane] > most[lane] { rest[k][lane] } else { most[lane] }
                    });
                }
                open &= above(most, 0.0);
                if open == 0 {
                    break;
                }
            }
            missed |= above(most, SLACK);
        }
        let mut bends = [0.0; LANES];
        for lane in 0..LANES {
            let mut own = [0.0; 9];
            each!(k in [0 1 2 3 4 5 6 7 8] own[k] = heights[k][lane]);
            bends[lane] = bend(own);
        }
        (bends, missed)
    }

    /// Reads the fills of some cells' columns, this far towards the gas.
    #[inline(always)]
    fn read(&mut self, lattice: &Lattice, batch: &Batch, up: isize, lanes: u32) {
        let marks = lattice.marks.words();
        for lane in bits(lanes).map(|lane| lane % LANES) {
            let &Columns { word, aside: [[a, b], [c, d]], axis, to_gas, room: [low, high] } = &self.columns[lane];
            let middle = word + (up * to_gas).max(low).min(high) * lattice.frame.strides[axis];
            each!(k in [0 1 2 3 4 5 6 7 8] self.marks[k].set(lane, marks.get(middle + [a, 0, b][k % 3] + [c, 0, d][k / 3])));
        }
        let mut solids = [0.0; LANES];
        for (marks, fills) in self.marks.iter().zip(&mut self.fills) {
            *fills = marks.seen_from(&batch.around[0]);
            solids
                .iter_mut()
                .zip(marks.tags)
                .for_each(|(solids, tag)| *solids += if tag.is_solid() { 1.0 } else { 0.0 });
        }
        bits(lanes & above(solids, 0.0)).for_each(|lane| self.mirror(&lattice.patch(batch, lane), up, lane));
    }

    #[cold]
    fn mirror(&mut self, patch: &Patch, up: isize, lane: usize) {
        let Columns { axis, to_gas, .. } = self.columns[lane];
        for k in (0..9).filter(|&k| self.marks[k].tags[lane].is_solid()) {
            let (mut offset, [u, v]) = ([0; 3], ACROSS[axis]);
            (offset[axis], offset[u], offset[v]) = ((up * to_gas) as i32, k as i32 % 3 - 1, k as i32 / 3 - 1);
            self.fills[k][lane] = patch.mirrored(offset);
        }
    }
}

/// A bit for each value that is above a limit.
#[inline(always)]
fn above(values: Lanes<f32>, limit: f32) -> u32 {
    (0..LANES).fold(0, |bits, lane| bits | u32::from(values[lane] > limit) << lane)
}

/// The curvature of a surface of these heights: what the sines of its slopes take out through the middle column's sides.
#[inline(always)]
fn bend(h: [f32; 9]) -> f32 {
    let (up, right, mut sines) = (h[7] - h[1], h[5] - h[3], [0.0; 4]);
    let fall = [h[4] - h[3], h[4] - h[5], h[4] - h[1], h[4] - h[7]];
    let aside = [up + (h[6] - h[0]), up + (h[8] - h[2]), right + (h[2] - h[0]), right + (h[8] - h[6])];
    each!(k in [0 1 2 3] sines[k] = fall[k] / (1.0 + fall[k] * fall[k] + aside[k] * aside[k] / 16.0).sqrt());
    (sines[0] + sines[1]) + (sines[2] + sines[3])
}
