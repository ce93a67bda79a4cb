//! Shares a grid out among ranks, as slabs, pencils or blocks.

use std::array::from_fn;

use crate::Error;
use crate::error::by;

/// How to choose the number of ranks along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Split<const D: usize> {
    /// Along any axes, so that the least data crosses.
    #[default]
    Auto,
    /// Likewise, along at most this many axes: 1 for slabs, 2 for pencils.
    Axes(usize),
    /// Exactly these.
    Ranks([usize; D]),
}

/// A box of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block<const D: usize> {
    /// Its first cell, in the whole grid.
    pub start: [usize; D],
    /// Its cells along each axis.
    pub size: [usize; D],
}

impl<const D: usize> Block<D> {
    /// How many cells it has.
    pub fn cells(&self) -> usize {
        self.size.iter().product()
    }

    /// Whether it holds this cell of the whole grid.
    pub fn contains(&self, cell: [usize; D]) -> bool {
        (0..D).all(|axis| cell[axis].wrapping_sub(self.start[axis]) < self.size[axis])
    }

    /// The first cell of each row along axis 0, in order.
    pub fn rows(self) -> impl Iterator<Item = [usize; D]> {
        (0..self.cells()).step_by(self.size[0].max(1)).map(move |index| {
            let within = unflatten(index, self.size);
            from_fn(|axis| self.start[axis] + within[axis])
        })
    }
}

/// A grid, and each rank's block of it. Blocks differ by at most one cell along an axis, until the cuts are moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decomposition<const D: usize> {
    size: [usize; D],
    periodic: [bool; D],
    ranks: [usize; D],
    cuts: Option<[Vec<usize>; D]>,
}

impl<const D: usize> Decomposition<D> {
    /// Fails if the ranks cannot be arranged so that each has a cell.
    pub fn new(size: [usize; D], periodic: [bool; D], ranks: usize, split: Split<D>) -> Result<Self, Error> {
        let allowed = |along: &[usize; D]| match split {
            Split::Auto => true,
            Split::Axes(most) => along.iter().filter(|&&ranks| ranks > 1).count() <= most,
            Split::Ranks(wanted) => *along == wanted,
        };
        let candidates = arrangements(ranks, size, 0).into_iter().filter(allowed);
        // Of equals the first is taken, which keeps rows long.
        let best = candidates.map(|ranks| Self { size, periodic, ranks, cuts: None }).min_by_key(Self::cost);
        best.ok_or_else(|| {
            let how = match split {
                Split::Auto => format!("among {ranks} ranks"),
                Split::Axes(most) => format!("among {ranks} ranks along {most} of the axes"),
                Split::Ranks(wanted) => format!("into {} blocks for {ranks} ranks", by(&wanted)),
            };
            Error::Split { cells: by(&size), how }
        })
    }

    /// The cells of the largest block, and those on its faces towards other ranks.
    fn cost(&self) -> usize {
        let largest: [usize; D] = from_fn(|axis| self.size[axis].div_ceil(self.ranks[axis]));
        let cells: usize = largest.iter().product();
        let faces = |axis: usize| match self.ranks[axis] {
            1 => 0,
            2 if !self.periodic[axis] => 1,
            _ => 2,
        };
        cells + (0..D).map(|axis| faces(axis) * cells / largest[axis]).sum::<usize>()
    }

    /// The cells along each axis of the whole grid.
    pub fn size(&self) -> [usize; D] {
        self.size
    }

    /// Which axes wrap around.
    pub fn periodic(&self) -> [bool; D] {
        self.periodic
    }

    /// The ranks along each axis.
    pub fn ranks(&self) -> [usize; D] {
        self.ranks
    }

    /// The same ranks with other cuts: for each axis, where each block starts, and then the grid's end.
    pub fn with_cuts(&self, cuts: [Vec<usize>; D]) -> Self {
        let fits = |a: usize| cuts[a].len() == self.ranks[a] + 1 && cuts[a].ends_with(&[self.size[a]]);
        assert!((0..D).all(|a| fits(a) && cuts[a][0] == 0 && cuts[a].is_sorted_by(|low, high| low < high)));
        Self { cuts: Some(cuts), ..*self }
    }

    /// A rank's cells.
    pub fn block(&self, rank: usize) -> Block<D> {
        let place = unflatten(rank, self.ranks);
        let edge = |axis: usize, step: usize| match &self.cuts {
            Some(cuts) => cuts[axis][place[axis] + step],
            None => (place[axis] + step) * self.size[axis] / self.ranks[axis],
        };
        Block { start: from_fn(|axis| edge(axis, 0)), size: from_fn(|axis| edge(axis, 1) - edge(axis, 0)) }
    }

    /// The rank that holds a cell.
    pub fn owner(&self, cell: [usize; D]) -> usize {
        let place = |axis: usize| match &self.cuts {
            Some(cuts) => cuts[axis].partition_point(|&cut| cut <= cell[axis]) - 1,
            None => ((cell[axis] + 1) * self.ranks[axis] - 1) / self.size[axis],
        };
        flatten(from_fn(place), self.ranks)
    }

    /// The rank that is `offset` blocks away, unless that is past a face that does not wrap around.
    pub fn neighbour(&self, rank: usize, offset: [i32; D]) -> Option<usize> {
        let mut place = unflatten(rank, self.ranks);
        for axis in 0..D {
            let moved = place[axis] as i64 + i64::from(offset[axis]);
            let wrapped = moved.rem_euclid(self.ranks[axis] as i64);
            place[axis] = (wrapped == moved || self.periodic[axis]).then_some(wrapped as usize)?;
        }
        Some(flatten(place, self.ranks))
    }

    /// A cell's position in the order of the whole grid.
    pub fn index(&self, cell: [usize; D]) -> usize {
        flatten(cell, self.size)
    }
}

/// Every way to arrange `ranks` along the axes from `axis` on, with no more ranks than cells along any.
fn arrangements<const D: usize>(ranks: usize, size: [usize; D], axis: usize) -> Vec<[usize; D]> {
    if axis == D {
        return Vec::from_iter((ranks == 1).then_some([1; D]));
    }
    let mut found = Vec::new();
    for here in (1..=ranks.min(size[axis])).filter(|&here| ranks.is_multiple_of(here)) {
        for mut along in arrangements(ranks / here, size, axis + 1) {
            along[axis] = here;
            found.push(along);
        }
    }
    found
}

fn flatten<const D: usize>(place: [usize; D], size: [usize; D]) -> usize {
    (0..D).rev().fold(0, |index, axis| index * size[axis] + place[axis])
}

fn unflatten<const D: usize>(mut index: usize, size: [usize; D]) -> [usize; D] {
    size.map(|length| {
        let along = index % length;
        index /= length;
        along
    })
}
