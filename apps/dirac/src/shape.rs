//! Chooses how a block's sites fill vectors, and in which order the vectors lie in memory.

use std::array::from_fn;

/// A tile's cross-section has at most this many groups, so that three of them stay in the second-level cache.
const TILE: usize = 48;
/// What these cost, in groups: a piece of a gathered neighbour, a neighbour from outside the tile, and a group that must
/// wait for the halo.
const PIECE: f64 = 0.05;
const COLD: f64 = 0.1;
const WAITING: f64 = 0.15;

/// The sites of one parity make a box that is half as long along one axis. That box is cut into equal parts, padded where
/// they do not fit, and each lane of a vector has one part. A *group* is the same cell of every part.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub halved: usize,
    /// How many parts lie along each axis.
    pub parts: [usize; 4],
    /// A part's cells along each axis.
    pub cells: [usize; 4],
}

/// Every point of a box, with axis 0 fastest.
pub fn points(size: [usize; 4]) -> impl Iterator<Item = [usize; 4]> {
    maquette_gauge::sites_of(maquette_grid::Block { start: [0; 4], size })
}

impl Shape {
    /// The quickest for a block of this size, which has other ranks beyond it along the `shared` axes.
    pub fn best(size: [usize; 4], shared: [bool; 4], lanes: usize) -> Self {
        let cuts = points([lanes; 4]).map(|parts| parts.map(|count| count + 1));
        let shapes = cuts.filter(|parts| parts.iter().product::<usize>() <= lanes).flat_map(|parts| {
            (0..4).map(move |halved| {
                let cells = from_fn(|axis| size[axis].div_ceil(parts[axis] * if axis == halved { 2 } else { 1 }));
                Self { halved, parts, cells }
            })
        });
        shapes.min_by_key(|shape| shape.cost(size, shared).to_bits()).expect("one part always fits")
    }

    fn cost(&self, size: [usize; 4], shared: [bool; 4]) -> f64 {
        let (tile, streamed) = (self.tile(), self.streamed());
        let (mut each, mut interior) = (1.0, 1.0);
        for axis in 0..4 {
            // Along the halved axis, one of a site's two neighbours has the site's own cell.
            let (sides, width) = if axis == self.halved { (1.0, 2) } else { (2.0, 1) };
            let (cells, parts) = (self.cells[axis], self.parts[axis]);
            let on_faces = sides / cells as f64;
            let is_padded = cells * parts * width != size[axis];
            if parts > 1 {
                each += PIECE * on_faces * f64::from(1 + u8::from(is_padded) + 2 * u8::from(shared[axis]));
            }
            if parts > 1 && axis != self.halved && cells % 2 == 1 {
                each += 2.0 * PIECE;
            }
            if axis != streamed && tile[axis] < cells {
                each += COLD * sides / tile[axis] as f64;
            }
            if shared[axis] {
                interior *= (1.0 - on_faces).max(0.0);
            }
        }
        self.cells.iter().product::<usize>() as f64 * (each + WAITING * (1.0 - interior))
    }

    /// The longest axis, along which the tiles run.
    fn streamed(&self) -> usize {
        (0..4).max_by_key(|&axis| self.cells[axis]).unwrap_or(3)
    }

    fn tile(&self) -> [usize; 4] {
        let mut tile = self.cells;
        tile[self.streamed()] = 1;
        while tile.iter().product::<usize>() > TILE {
            let longest = (0..4).rev().max_by_key(|&axis| tile[axis]).unwrap_or(0);
            tile[longest] = tile[longest].div_ceil(2);
        }
        tile
    }

    /// The cell of each group: tile by tile, and in a tile cross-section by cross-section.
    pub fn order(&self) -> Vec<[usize; 4]> {
        let (tile, streamed) = (self.tile(), self.streamed());
        let mut cells = Vec::from_iter(points(self.cells));
        cells.sort_by_cached_key(|cell| {
            let column = [3, 2, 1, 0].map(|axis| if axis == streamed { 0 } else { cell[axis] / tile[axis] });
            (column, cell[streamed])
        });
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_most_a_quarter_of_the_lanes_are_vacant() {
        let sizes =
            [[32; 4], [12; 4], [24, 24, 24, 48], [6, 6, 6, 10], [10; 4], [14; 4], [16, 16, 1, 2], [3, 12, 12, 5]];
        for (size, lanes) in sizes.into_iter().flat_map(|size| [4, 8, 16].map(|lanes| (size, lanes))) {
            let shape = Shape::best(size, [false; 4], lanes);
            let room = 2 * lanes * shape.cells.iter().product::<usize>();
            assert!(4 * size.iter().product::<usize>() >= 3 * room, "{size:?} in {lanes} lanes: {shape:?}");
        }
    }
}
