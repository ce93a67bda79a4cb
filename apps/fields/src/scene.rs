//! A shaded picture of meshes in their box, from above one corner.

use std::array::from_fn;
use std::collections::HashMap;
use std::path::Path;

use maquette_grid::Error;

use crate::canvas::{Canvas, Colour, LINE_HEIGHT, text_width};
use crate::mesh::{Facet, Mesh, Point, cross, dot, minus, unit};

/// In pixels: the room for the box, and the margin around it.
const ROOM: [f32; 2] = [900.0, 700.0];
const GAP: usize = 16;
/// Each pixel is the mean of this many samples across and up.
const SAMPLES: usize = 2;
/// Towards the eye, along the first and the second level axis and upwards; towards the light, in the picture's axes.
const EYE: Point = [0.4, -0.82, 0.41];
const LIGHT: Point = [-0.35, 0.6, 0.72];
const EDGE: Point = [110.0; 3];

/// Meshes on one lattice.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    /// In Latin-1.
    pub title: &'a str,
    /// The cells along each axis.
    pub size: [usize; 3],
    /// The axis that points up. The eye is beyond the high end of the next one, and the low end of the last.
    pub up: usize,
    /// Each mesh, with its red, green and blue.
    pub meshes: &'a [(&'a Mesh, [u8; 3])],
}

/// Samples, each with the nearness of what it shows.
struct Film {
    size: [usize; 2],
    samples: Vec<(f32, Point)>,
}

impl Film {
    /// Corners are a place on the film with its nearness, and a normal.
    fn triangle(&mut self, corners: [(Point, Point); 3], paint: impl Fn(Point) -> Point) {
        let [a, b, c] = corners.map(|corner| corner.0);
        let area = |p: Point, q: Point, [x, y, _]: Point| (q[0] - p[0]) * (y - p[1]) - (q[1] - p[1]) * (x - p[0]);
        let (whole, size) = (area(a, b, c), self.size);
        let span = |k: usize| a[k].min(b[k]).min(c[k]) as usize..size[k].min(a[k].max(b[k]).max(c[k]) as usize + 1);
        for (x, y) in span(1).flat_map(|y| span(0).map(move |x| (x, y))) {
            let at = [x as f32 + 0.5, y as f32 + 0.5, 0.0];
            let weights = [area(b, c, at), area(c, a, at), area(a, b, at)].map(|part| part / whole);
            let (nearness, sample) = (dot(weights, [a[2], b[2], c[2]]), &mut self.samples[y * size[0] + x]);
            if weights.iter().all(|&weight| weight >= -1e-4) && nearness > sample.0 {
                *sample = (nearness, paint(unit(from_fn(|k| dot(weights, corners.map(|corner| corner.1[k]))))));
            }
        }
    }

    fn line(&mut self, from: Point, to: Point) {
        let steps = (to[0] - from[0]).hypot(to[1] - from[1]).ceil().max(1.0);
        for share in (0..=2 * steps as usize).map(|step| step as f32 / 2.0 / steps) {
            let [x, y, nearness] = from_fn(|k| from[k] + share * (to[k] - from[k]));
            let sample = &mut self.samples[y as usize * self.size[0] + x as usize];
            if nearness + 2.0 > sample.0 {
                *sample = (nearness, EDGE);
            }
        }
    }

    fn pixel(&self, x: usize, y: usize) -> Colour {
        let at = |k: usize| self.samples[(y * SAMPLES + k / SAMPLES) * self.size[0] + x * SAMPLES + k % SAMPLES].1;
        from_fn(|part| ((0..SAMPLES * SAMPLES).map(|k| at(k)[part]).sum::<f32>() / (SAMPLES * SAMPLES) as f32) as u8)
    }
}

/// Both sides of a surface are lit.
fn shade(colour: [u8; 3], normal: Point) -> Point {
    let normal = normal.map(|part| part * normal[2].signum());
    let gleam = dot(normal, unit([LIGHT[0], LIGHT[1], LIGHT[2] + 1.0])).max(0.0).powi(30);
    let light = 0.22 + 0.2 * normal[2] + 0.62 * dot(normal, LIGHT).max(0.0);
    colour.map(|part| (f32::from(part) * light + 70.0 * gleam).min(255.0))
}

/// The normal at each corner of each facet, smoothed over the facets around that face the same way.
fn normals(facets: &[Facet]) -> Vec<[Point; 4]> {
    let mut numbers = HashMap::new();
    let mut number = |corner: Point| {
        let next = numbers.len();
        *numbers.entry(corner.map(f32::to_bits)).or_insert(next)
    };
    let corners = Vec::from_iter(facets.iter().map(|facet| facet.corners.map(&mut number)));
    let own =
        Vec::from_iter(facets.iter().map(|&Facet { corners: [a, b, c, d], .. }| unit(cross(minus(c, a), minus(d, b)))));
    let sum = |all: [Point; 4]| unit(from_fn(|k| all.iter().map(|normal| normal[k]).sum()));
    let mut normals = Vec::from_iter(own.iter().map(|&normal| [normal; 4]));
    for _ in 0..3 {
        let mut sums = vec![[0.0; 3]; numbers.len()];
        for (corners, normal) in corners.iter().zip(normals.into_iter().map(sum)) {
            corners.iter().for_each(|&corner| sums[corner] = from_fn(|k| sums[corner][k] + normal[k]));
        }
        let smooth =
            |own: Point, corner: usize| Some(unit(sums[corner])).filter(|&mean| dot(mean, own) > 0.3).unwrap_or(own);
        normals = corners.iter().zip(&own).map(|(corners, &own)| corners.map(|corner| smooth(own, corner))).collect();
    }
    normals
}

impl Scene<'_> {
    /// Writes it as a PNG file.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let eye = unit(from_fn(|axis| EYE[(axis + 2 - self.up) % 3]));
        let right = unit(cross(from_fn(|axis| f32::from(axis == self.up)), eye));
        let turn = |vector: Point| [right, cross(eye, right), eye].map(|axis| dot(axis, vector));
        let ends: [Point; 8] = from_fn(|k| from_fn(|axis| ((k >> axis & 1) * self.size[axis]) as f32));
        let extreme = |pick: fn(f32, f32) -> f32| {
            [0, 1].map(|k| ends.map(turn).into_iter().fold(0.0, |all, end| pick(all, end[k])))
        };
        let (low, high) = (extreme(f32::min), extreme(f32::max));
        let zoom = (ROOM[0] / (high[0] - low[0])).min(ROOM[1] / (high[1] - low[1]));
        let pixels = [0, 1].map(|k| ((high[k] - low[k]) * zoom) as usize + 3);
        let place = |point: Point| {
            let [x, y, nearness] = turn(point);
            [x - low[0], high[1] - y, nearness].map(|part| (part * zoom + 1.0) * SAMPLES as f32)
        };

        let size = pixels.map(|pixels| pixels * SAMPLES);
        let mut film = Film { size, samples: vec![(f32::MIN, [255.0; 3]); size[0] * size[1]] };
        for &(Mesh(facets), colour) in self.meshes {
            for (facet, normals) in facets.iter().zip(normals(facets)) {
                let [a, b, c, d] = from_fn(|k| (place(facet.corners[k]), turn(normals[k])));
                [[a, b, c], [a, c, d]].into_iter().for_each(|half| film.triangle(half, |normal| shade(colour, normal)));
            }
        }
        for (k, axis) in (0..24).map(|edge| (edge / 3, edge % 3)).filter(|(k, axis)| k >> axis & 1 == 0) {
            film.line(place(ends[k]), place(ends[k | 1 << axis]));
        }
        let top = 2 * GAP + LINE_HEIGHT;
        let mut canvas = Canvas::new([pixels[0].max(text_width(self.title)) + 2 * GAP, top + pixels[1] + GAP]);
        canvas.text([GAP, GAP], self.title);
        canvas.paint([GAP, top], pixels, |x, y| film.pixel(x, y));
        canvas.write(path.as_ref())
    }
}
