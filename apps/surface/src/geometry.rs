//! The shape of the surface at an interface cell: its curvature, and the film behind it.

use std::array::from_fn;

use maquette_boltzmann::stencil::{Q, VELOCITIES, each, weight};

use crate::frame::{DEPTH, Field, Frame, Place};
use crate::mark::{Kind, Mark};

/// A column of cells reaches this far each way.
const REACH: isize = 4;
/// It has crossed the surface if its ends are this near to full and to empty.
const SLACK: f32 = 0.1;
/// Sharper bends are not resolved.
const SHARPEST: f32 = 1.5;

/// The surface of one bubble around one of its interface cells.
pub struct Patch<'a> {
    marks: &'a Field<Mark>,
    frame: &'a Frame,
    word: isize,
    bubble: u32,
    fill: f32,
    /// It points into the liquid.
    gradient: [f32; 3],
    /// It points out of a wall, and is 1 long beside a flat one.
    wall: [f32; 3],
}

fn norm([x, y, z]: [f32; 3]) -> f32 {
    (x * x + y * y + z * z).sqrt()
}

/// The gradient of the values upstream of a cell, by direction.
#[inline(always)]
fn slope(upstream: [f32; Q]) -> [f32; 3] {
    let mut slope = [0.0; 3];
    each!(p in pairs {
        let (d, rise) = (2 * p + 1, upstream[2 * p + 2] - upstream[2 * p + 1]);
        each!(a in axes if VELOCITIES[d][a] != 0 {
            slope[a] += rise * (3.0 * weight(d) * f64::from(VELOCITIES[d][a])) as f32;
        });
    });
    slope
}

impl<'a> Patch<'a> {
    /// `around` is the cell's mark and those upstream of it, and `solids` has a bit for each that is solid.
    #[inline(always)]
    pub fn new(marks: &'a Field<Mark>, frame: &'a Frame, word: isize, around: &[Mark; Q], solids: u32) -> Self {
        let (bubble, fill) = (around[0].tag.owner(), around[0].fill);
        let mut patch = Self { marks, frame, word, bubble, fill, gradient: [0.0; 3], wall: [0.0; 3] };
        let mut fills = [0.0; Q];
        each!(d in directions fills[d] = around[d].seen_from(bubble));
        if solids != 0 {
            fills = from_fn(|d| patch.seen(VELOCITIES[d].map(|part| -part)));
            patch.wall = slope(from_fn(|d| -2.0 * (solids >> d & 1) as f32));
        }
        patch.gradient = slope(fills);
        patch
    }

    /// The fill at an offset. A solid cell has that of the nearest other one on the way back, as if the wall were a mirror.
    fn seen(&self, offset: Place) -> f32 {
        let open = |offset: Place| {
            let mark = self.marks.get(self.word + self.frame.offset(offset));
            (mark.tag.kind() != Kind::Solid).then(|| mark.seen_from(self.bubble))
        };
        let back = |by: i32, axes: u8| {
            from_fn(|a| offset[a] - offset[a].signum() * offset[a].abs().min(by) * i32::from(axes >> a & 1))
        };
        let nearest = || (1..=DEPTH).find_map(|by| [1, 2, 4, 3, 5, 6, 7].iter().find_map(|&axes| open(back(by, axes))));
        open(offset).or_else(nearest).unwrap_or(self.fill)
    }

    /// The sum of the principal curvatures, which is positive for a drop.
    ///
    /// Beside a wall it includes the pull that remains unless the surface meets it at the angle of this cosine.
    #[inline(always)]
    pub fn curvature(&self, cosine: f32) -> f32 {
        let mut fitness: [f32; 3] = from_fn(|a| if self.wall[a].abs() > 0.75 { 0.0 } else { self.gradient[a].abs() });
        let least = 0.5 * fitness[largest(fitness)];
        let bend = loop {
            let axis = largest(fitness);
            if fitness[axis] <= least || fitness[axis].is_nan() {
                break self.divergence();
            } else if let Some(heights) = self.heights(axis) {
                break bend(heights);
            }
            fitness[axis] = 0.0;
        };
        bend.clamp(-SHARPEST, SHARPEST) - cosine * norm(self.wall)
    }

    /// The depth of the liquid in the 3 × 3 columns along an axis, if each of them crosses the surface.
    #[inline(always)]
    fn heights(&self, axis: usize) -> Option<[f32; 9]> {
        let (across, to_gas) = ([[1, 2], [0, 2], [0, 1]][axis], if self.gradient[axis] > 0.0 { -1 } else { 1 });
        let strides = self.frame.strides;
        let level = |up: isize| {
            let (middle, mut fills, mut has_solid) = (self.word + up * to_gas * strides[axis], [0.0; 9], false);
            each!(k in [0 1 2 3 4 5 6 7 8] {
                let aside = (k as isize % 3 - 1) * strides[across[0]] + (k as isize / 3 - 1) * strides[across[1]];
                let mark = self.marks.get(middle + aside);
                has_solid |= mark.tag.kind() == Kind::Solid;
                fills[k] = mark.seen_from(self.bubble)
            });
            if has_solid { self.walled_level(axis, across, (up * to_gas) as i32) } else { fills }
        };
        // Fills are made to fall all the way, so that a column ends at the first surface.
        let mut heights = level(0);
        let (mut low, mut high) = (heights, heights);
        let (least, most) =
            (|all: [f32; 9]| all.into_iter().fold(1.0, min), |all: [f32; 9]| all.into_iter().fold(0.0, max));
        for step in 1..=REACH {
            let fills = level(-step);
            low = from_fn(|k| max(low[k], fills[k]));
            heights = from_fn(|k| heights[k] + (low[k] - 1.0));
            if least(low) == 1.0 {
                break;
            }
        }
        for step in 1..=REACH {
            let fills = level(step);
            high = from_fn(|k| min(high[k], fills[k]));
            heights = from_fn(|k| heights[k] + high[k]);
            if most(high) == 0.0 {
                break;
            }
        }
        (least(low) > 1.0 - SLACK && most(high) < SLACK).then_some(heights)
    }

    #[cold]
    fn walled_level(&self, axis: usize, across: [usize; 2], up: i32) -> [f32; 9] {
        from_fn(|k| {
            let mut offset = [0; 3];
            (offset[axis], offset[across[0]], offset[across[1]]) = (up, k as i32 % 3 - 1, k as i32 / 3 - 1);
            self.seen(offset)
        })
    }

    /// The divergence of the normals at the cell's corners, each from 4³ fills. It is rougher than heights, but never fails.
    #[cold]
    fn divergence(&self) -> f32 {
        const SMOOTH: [f32; 4] = [1.0, 3.0, 3.0, 1.0];
        const DIFFER: [f32; 4] = [1.0, 1.0, -1.0, -1.0];
        let weigh =
            |weights: [f32; 4], value: &dyn Fn(usize) -> f32| (0..4).map(|k| weights[k] * value(k)).sum::<f32>();
        // For each side of the cell along x, and each row around: its smoothed value and its difference.
        let rows: [[[f32; 2]; 2]; 25] = from_fn(|row| {
            let fills: [f32; 5] = from_fn(|x| self.seen([x as i32 - 2, row as i32 % 5 - 2, row as i32 / 5 - 2]));
            from_fn(|x| [SMOOTH, DIFFER].map(|weights| weigh(weights, &|k| fills[x + k])))
        });
        let flux = |corner: usize| {
            let [x, y, z] = from_fn(|axis| corner >> axis & 1);
            let part = |axis: usize| {
                let [along_y, along_z] = [1, 2].map(|each| if each == axis { DIFFER } else { SMOOTH });
                weigh(along_z, &|k| weigh(along_y, &|j| rows[5 * (z + k) + y + j][x][usize::from(axis == 0)]))
            };
            let normal = [part(0), part(1), part(2)];
            let outward: f32 = [x, y, z].into_iter().zip(normal).map(|(side, part)| [-part, part][side]).sum();
            outward / (norm(normal) + 1e-3)
        };
        (0..8).map(flux).sum::<f32>() / 4.0
    }

    /// The thickness of the liquid between this bubble and another, if one is near.
    #[inline(always)]
    pub fn film(&self) -> Option<f32> {
        let axis = largest(self.gradient.map(f32::abs));
        let inward = self.frame.strides[axis] * if self.gradient[axis] > 0.0 { 1 } else { -1 };
        let (mut depth, mut is_film) = (self.fill, false);
        for step in 1..=DEPTH as isize {
            let Mark { fill, tag } = self.marks.get(self.word + step * inward);
            if tag.kind() == Kind::Solid || is_film && tag.kind() == Kind::Liquid {
                break;
            }
            (depth, is_film) = (depth + fill, is_film || tag.has_gas() && tag.owner() != self.bubble);
            if tag.kind() == Kind::Gas {
                break;
            }
        }
        let slant = self.gradient[axis].abs() / (norm(self.gradient) + f32::EPSILON);
        let outward = (1..=2).map(|step| self.marks.get(self.word - step * inward));
        let own = outward.take_while(|mark| mark.tag.kind() == Kind::Interface);
        is_film.then(|| (depth + own.map(|mark| mark.fill).sum::<f32>()) * slant)
    }
}

/// Unlike the library's, these are one instruction.
#[inline(always)]
fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn largest([x, y, z]: [f32; 3]) -> usize {
    if z >= max(x, y) { 2 } else { usize::from(y >= x) }
}

/// The curvature of a surface of these heights: what the sines of its slopes take out through the middle column's sides.
#[inline(always)]
fn bend(h: [f32; 9]) -> f32 {
    let fall = [h[4] - h[3], h[4] - h[5], h[4] - h[1], h[4] - h[7]];
    let (up, right) = (h[7] - h[1], h[5] - h[3]);
    let aside = [up + (h[6] - h[0]), up + (h[8] - h[2]), right + (h[2] - h[0]), right + (h[8] - h[6])];
    let sines: [f32; 4] = from_fn(|k| fall[k] / (1.0 + fall[k] * fall[k] + aside[k] * aside[k] / 16.0).sqrt());
    (sines[0] + sines[1]) + (sines[2] + sines[3])
}
