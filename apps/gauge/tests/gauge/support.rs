//! Fields on several ranks, and paths through them walked link by link.

use maquette_gauge::{GaugeField, Lattice, Site, Su3};
use maquette_grid::{Split, World};

/// Its extents all differ but two, and three ranks get uneven, odd blocks of it.
pub const SIZE: [usize; 4] = [6, 4, 2, 4];

/// The ranks along each axis, and the threads of each.
pub const SHARES: [([usize; 4], usize); 4] = [([1; 4], 3), ([2, 2, 2, 2], 1), ([1, 3, 1, 1], 2), ([4, 1, 1, 3], 1)];

pub fn hot(size: [usize; 4]) -> GaugeField {
    GaugeField::random(&Lattice::alone(size).unwrap(), 7).unwrap()
}

/// Runs on each rank of a lattice of [`SIZE`].
pub fn on_ranks((ranks, threads): ([usize; 4], usize), work: impl Fn(&Lattice) + Sync) {
    World::threads(ranks.iter().product(), |world| {
        work(&Lattice::new(world, SIZE, Split::Ranks(ranks), threads).unwrap());
    });
}

/// The largest distance between the links that a rank has, rim included, and those of a whole field.
pub fn distance(part: &GaugeField, whole: &GaugeField) -> f64 {
    let lattice = part.lattice();
    let at = |site, axis| {
        let behind = *part.link_behind(site, axis) - *whole.link(lattice.step(site, axis, -1), axis);
        [(*part.link(site, axis) - *whole.link(site, axis)).norm(), behind.norm()]
    };
    let all = lattice.sites().flat_map(|site| (0..4).flat_map(move |axis| at(site, axis)));
    all.map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// Re Tr / 3 around a rectangle.
pub fn rectangle(field: &GaugeField, mut site: Site, sides: [(usize, usize); 2]) -> f64 {
    let mut product = Su3::IDENTITY;
    for way in [1, -1] {
        for axis in sides.into_iter().flat_map(|(axis, length)| std::iter::repeat_n(axis, length)) {
            let next = field.lattice().step(site, axis, way);
            product = product * if way == 1 { *field.link(site, axis) } else { field.link(next, axis).adjoint() };
            site = next;
        }
    }
    product.trace().re / 3.0
}
