//! The surface of a region of cells, as a closed mesh: Gibson's surface nets.
//!
//! Where a cell is over half full and the next is not, a facet crosses the line between their centres. Its corners lie in the
//! four cubes of centres around that line, each at the mean of the places where its edges are half full.

use std::array::from_fn;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use maquette_grid::{Block, Error, World, write_atomically};

pub(crate) type Point = [f32; 3];

/// Four corners in cells, anticlockwise from outside.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Facet {
    /// The cell inside it, as z, y and x, and which of its six faces.
    order: [u32; 4],
    pub corners: [Point; 4],
    /// 1 if it lies on a solid, or on the region's end.
    is_cap: u32,
}

/// Facets, in an order that does not depend on the ranks.
#[derive(Clone, Debug, Default)]
pub struct Mesh(pub(crate) Vec<Facet>);

fn corner(cube: [i64; 3], fill: &impl Fn([i64; 3]) -> Option<f32>) -> Point {
    let fills: [f32; 8] = from_fn(|k| fill(from_fn(|axis| cube[axis] + (k >> axis & 1) as i64)).unwrap_or(0.0));
    let (mut sum, mut crossings) = ([0.0; 3], 0.0);
    for (k, axis) in (0..24).map(|edge| (edge / 3, edge % 3)).filter(|(k, axis)| k >> axis & 1 == 0) {
        let (low, high) = (fills[k], fills[k | 1 << axis]);
        if (low > 0.5) != (high > 0.5) {
            sum = from_fn(|a| sum[a] + if a == axis { (0.5 - low) / (high - low) } else { (k >> a & 1) as f32 });
            crossings += 1.0;
        }
    }
    from_fn(|axis| cube[axis] as f32 + 0.5 + sum[axis] / crossings)
}

pub(crate) fn cross(a: Point, b: Point) -> Point {
    from_fn(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

pub(crate) fn minus(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] - b[axis])
}

pub(crate) fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(crate) fn unit(vector: Point) -> Point {
    vector.map(|part| part / dot(vector, vector).sqrt().max(f32::MIN_POSITIVE))
}

impl Mesh {
    /// The whole mesh of a region on the root, and an empty one on the other ranks. Collective.
    ///
    /// `fill` is asked about this rank's `own` cells and those that touch them. A solid has none.
    pub fn new(world: &World, own: Block<3>, region: Block<3>, fill: &dyn Fn([usize; 3]) -> Option<f32>) -> Self {
        let fill = |cell: [i64; 3]| {
            Some(cell.map(|index| index as usize)).filter(|&cell| region.contains(cell)).and_then(fill)
        };
        let mut facets = Vec::new();
        let cells =
            own.rows().flat_map(|[x, y, z]| (x..x + own.size[0]).map(move |x| [x, y, z].map(|index| index as i64)));
        for cell in cells.filter(|&cell| fill(cell).is_some_and(|fill| fill > 0.5)) {
            for (axis, side) in (0..6).map(|face| (face / 2, face as i64 % 2)) {
                let beyond = fill(from_fn(|a| cell[a] + if a == axis { 2 * side - 1 } else { 0 }));
                if beyond.is_none_or(|fill| fill <= 0.5) {
                    let turns =
                        if side == 1 { [[0, 0], [1, 0], [1, 1], [0, 1]] } else { [[0, 0], [0, 1], [1, 1], [1, 0]] };
                    let cube = |[u, v]: [i64; 2]| from_fn(|a| cell[a] - 1 + [side, u, v][(a + 3 - axis) % 3]);
                    let order = [cell[2], cell[1], cell[0], 2 * axis as i64 + side].map(|part| part as u32);
                    let corners = turns.map(|turn| corner(cube(turn), &fill));
                    facets.push(Facet { order, corners, is_cap: beyond.is_none().into() });
                }
            }
        }
        let parts = world.gather(bytemuck::cast_slice(&facets));
        let mut all: Vec<Facet> =
            parts.iter().flat_map(|part| part.chunks(size_of::<Facet>())).map(bytemuck::pod_read_unaligned).collect();
        all.sort_unstable_by_key(|facet| facet.order);
        Self(all)
    }

    /// Without the facets that lie on solids and on the region's ends.
    pub fn opened(mut self) -> Self {
        self.0.retain(|facet| facet.is_cap == 0);
        self
    }

    /// Writes a binary STL file, for a lattice with this low corner and this edge of a cell.
    pub fn write(&self, path: impl AsRef<Path>, corner: [f64; 3], spacing: f64) -> Result<(), Error> {
        let mut bytes = format!("{:80}", "The liquid of a flow, in metres").into_bytes();
        bytes.extend((2 * self.0.len() as u32).to_le_bytes());
        for [a, b, c] in self.0.iter().flat_map(|&Facet { corners: [a, b, c, d], .. }| [[a, b, c], [a, c, d]]) {
            let placed = [a, b, c]
                .map(|point| from_fn::<_, 3, _>(|axis| (corner[axis] + f64::from(point[axis]) * spacing) as f32));
            let normal = unit(cross(minus(b, a), minus(c, a)));
            bytes.extend(normal.iter().chain(placed.as_flattened()).flat_map(|number| number.to_le_bytes()));
            bytes.extend([0; 2]);
        }
        write_atomically(path, bytes)
    }
}
