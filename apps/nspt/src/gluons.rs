//! The force of Wilson's gauge action, and the plaquette.
//!
//! A plaquette is worked out at its first corner, and its force is carried to the far links. So halos have no corners,
//! and suit a network of nearest neighbours.

use std::sync::Arc;

use maquette_grid::ExactSum;

use crate::field::Field;
use crate::lanes::{Algebra, Matrix, add, zeros};
use crate::product::{group, small};
use crate::series::{embed, project, square};
use crate::sites::{Side, Sites};

/// For each axis, the terms of U − 1.
pub type Links = [Field<Matrix>; 4];

/// The plaquettes of two axes.
pub struct Plane {
    axes: [usize; 2],
    terms: usize,
    /// The traceless antihermitian part of each.
    own: Field<Algebra>,
    /// The same, seen from one step along each of the axes.
    carried: [Field<Algebra>; 2],
}

impl Plane {
    pub fn all(sites: &Arc<Sites>, terms: usize) -> [Self; 6] {
        [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]].map(|axes| Self {
            axes,
            terms,
            own: Field::new(sites, terms, []),
            carried: axes.map(|axis| Field::new(sites, terms, [Side::behind(axis)])),
        })
    }

    /// Starts on new links, and adds each order of Tr (P − 1)(P − 1)† to `sums`. Collective.
    pub fn start(&mut self, sites: &Sites, links: &Links, sums: &mut [ExactSum]) {
        let [mu, nu] = self.axes;
        let shares = sites.sweep(|packs| {
            let [mut far, mut first, mut second] = [(); 3].map(|()| zeros::<Matrix>(self.terms));
            let mut sums = vec![ExactSum::default(); sums.len()];
            for pack in packs {
                let near = [links[mu].read(pack), links[nu].read(pack)];
                links[nu].beside(pack, Side::ahead(mu), &mut far);
                group(&near[0]).times(group(&far), &mut first);
                links[mu].beside(pack, Side::ahead(nu), &mut far);
                group(&near[1]).times(group(&far), &mut second);
                group(&first).times_adjoint(group(&second), &mut far);
                for (order, sum) in (1..).zip(&mut sums) {
                    let square = square(&far, order);
                    sites.members(pack).for_each(|(lane, _)| *sum += square.0[lane]);
                }
                let mut own = self.own.write(pack);
                project(&far, &mut own);
                embed(&own, &mut far);
                for (link, carried) in near.iter().zip(&self.carried) {
                    small(&far).times(group(link), &mut first);
                    group(link).adjoint_times(small(&first), &mut second);
                    project(&second, &mut carried.write(pack));
                }
            }
            sums
        });
        shares.iter().for_each(|share| sums.iter_mut().zip(share).for_each(|(sum, part)| *sum += part));
        self.carried.iter_mut().for_each(Field::send);
    }

    /// Collective.
    pub fn finish(&mut self) {
        self.carried.iter_mut().for_each(Field::receive);
    }

    /// Adds this plane's part of iTᵃ∇ᵃS/β on a pack's links along `axis`.
    pub fn add_force(&self, pack: usize, axis: usize, force: &mut [Algebra], spare: &mut [Algebra]) {
        let Some(at) = self.axes.iter().position(|&own| own == axis) else { return };
        let weight = [1.0, -1.0][at] / 6.0;
        add(force, weight, &self.own.read(pack));
        self.carried[1 - at].beside(pack, Side::behind(self.axes[1 - at]), spare);
        add(force, -weight, spare);
    }
}
