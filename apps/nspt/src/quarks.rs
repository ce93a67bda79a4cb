//! The force of Wilson quarks, from a random source ξ and the order-by-order inverse ψ = M⁻¹ξ.
//!
//! ψ₀ = M₀⁻¹ξ and ψₙ = −M₀⁻¹ Σ Mₙ₋ⱼψⱼ. Once ψⱼ is known it completes the next sum, whose transform then starts. What
//! it adds to later sums and to the force is worked out meanwhile.

use std::array::from_fn;
use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;
use std::slice::from_mut;
use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice};
use maquette_gauge::{Complex64, Random};

use crate::field::{Field, encode, exchange};
use crate::free::{REALS, twist};
use crate::gluons::Links;
use crate::lanes::{Algebra, Matrix, Spinor, add, clear, zeros};
use crate::product::{group, small};
use crate::series::project;
use crate::sites::{Side, Sites};
use crate::spin::{Half, Projector, add_outer};
use crate::teams::{Inverter, Teams};

pub struct Quarks<'a> {
    sites: Arc<Sites>,
    inverter: Inverter<'a>,
    /// The terms of β⁰, β⁻¹ and so on.
    mass: Vec<f64>,
    /// How many terms ψ has, from g⁰ on.
    terms: usize,
    source: Field<Spinor>,
    /// The latest term of ψ.
    solution: Field<Spinor>,
    /// −Σ Mₙ₋ⱼψⱼ so far, from n = 1 on.
    sums: Field<Spinor>,
    /// For each axis, from g⁰ on, the Q with which Re ξ†Mψ depends on a link as −½ Re Tr UQ.
    outer: [Field<Matrix>; 4],
}

impl<'a> Quarks<'a> {
    /// Collective.
    pub fn new(sites: &Arc<Sites>, teams: &'a Teams, mass: &[f64], terms: usize) -> Self {
        Self {
            sites: sites.clone(),
            inverter: Inverter::new(teams, &sites.lattice, mass[0]),
            mass: mass.into(),
            terms,
            source: Field::new(sites, 1, (0..4).map(Side::ahead)),
            solution: Field::new(sites, 1, Side::all()),
            sums: Field::new(sites, terms - 1, []),
            outer: from_fn(|_| Field::new(sites, terms, [])),
        }
    }

    /// Gives each component of ξ one of the phases (±1 ± i)/√2.
    pub fn draw(&mut self, random: impl Fn(usize) -> Random + Sync) {
        self.sites.sweep(|packs| {
            for pack in packs {
                let source = &mut self.source.write(pack)[0];
                for (lane, number) in self.sites.members(pack) {
                    let [bits, ..] = random(self.sites.index(number)).words();
                    let part = |bit: usize| if bits >> bit & 1 == 0 { FRAC_1_SQRT_2 } else { -FRAC_1_SQRT_2 };
                    for (at, value) in source.as_flattened_mut().iter_mut().enumerate() {
                        (value.re.0[lane], value.im.0[lane]) = (part(2 * at), part(2 * at + 1));
                    }
                }
            }
        });
    }

    /// Works out the force. `meanwhile(j, n)` is called during transform j of n. Collective.
    pub fn solve(&mut self, links: &Links, mut meanwhile: impl FnMut(usize, usize)) {
        invert(&mut self.inverter, &self.sites, &self.source, 0);
        exchange(from_mut(&mut self.source));
        for order in 0..self.terms {
            meanwhile(order, self.terms);
            let (spinors, bytes) = (self.inverter.finish(), self.solution.site_bytes());
            self.sites.sweep(|packs| {
                let members = packs.flat_map(|pack| self.sites.members(pack));
                members.for_each(|(_, number)| self.solution.set(number, &spinors[number * bytes..]));
            });
            exchange(from_mut(&mut self.solution));
            if order + 1 < self.terms {
                self.add_hops(links, order, 0..1);
                invert(&mut self.inverter, &self.sites, &self.sums, order);
                self.add_hops(links, order, 1..self.terms - 1 - order);
            }
            self.keep_outer(order);
        }
    }

    fn phase(&self, axis: usize) -> Complex64 {
        Complex64::cis(twist(self.sites.lattice.size(), axis))
    }

    /// Adds to the sums what these terms of M make of the latest term of ψ, that of g^order.
    fn add_hops(&self, links: &Links, order: usize, terms: Range<usize>) {
        if terms.is_empty() {
            return;
        }
        let phases: [_; 4] = from_fn(|axis| self.phase(axis) / 2.0);
        self.sites.sweep(|packs| {
            let (mut far, mut half, mut behind) = ([Spinor::zeroed()], Half::zeroed(), zeros::<Matrix>(terms.end));
            for pack in packs {
                let sums = &mut self.sums.write(pack)[order..][terms.clone()];
                if order == 0 {
                    clear(sums);
                }
                for side in Side::all() {
                    let (axis, is_ahead) = (side.axis(), side.is_ahead());
                    let projector = Projector { axis, sign: if is_ahead { -1.0 } else { 1.0 } };
                    self.solution.beside(pack, side, &mut far);
                    projector.halve(&far[0], if is_ahead { phases[axis] } else { phases[axis].conj() }, &mut half);
                    if !is_ahead {
                        links[axis].beside(pack, side, &mut behind);
                    }
                    let link = if is_ahead { &links[axis].read(pack)[..] } else { &behind };
                    for (term, sum) in link[terms.clone()].iter().zip(&mut *sums) {
                        projector.add_hop(term, !is_ahead, &half, sum);
                    }
                }
                for (term, sum) in terms.clone().zip(sums).filter(|(term, _)| term % 2 == 1) {
                    if let Some(mass) = self.mass.get(term.div_ceil(2)) {
                        add(from_mut(sum), -mass, &self.solution.read(pack));
                    }
                }
            }
        });
    }

    fn keep_outer(&self, order: usize) {
        let phases: [_; 4] = from_fn(|axis| self.phase(axis));
        self.sites.sweep(|packs| {
            let (mut far, mut left, mut right) = ([Spinor::zeroed()], Half::zeroed(), Half::zeroed());
            for (pack, axis) in packs.flat_map(|pack| (0..4).map(move |axis| (pack, axis))) {
                let outer = &mut self.outer[axis].write(pack)[order];
                clear(outer);
                for (sign, ahead, here) in [(-1.0, &self.solution, &self.source), (1.0, &self.source, &self.solution)] {
                    ahead.beside(pack, Side::ahead(axis), &mut far);
                    Projector { axis, sign }.halve(&far[0], phases[axis], &mut left);
                    Projector { axis, sign }.halve(&here.read(pack)[0], Complex64::ONE, &mut right);
                    add_outer(&left, &right, outer);
                }
            }
        });
    }

    /// Adds iTᵃ∇ᵃS/β of this many flavours, on a pack's links along `axis`.
    ///
    /// Its first term, that of g², is left out: it does not depend on the links, and is noise around zero.
    pub fn add_force(
        &self,
        (pack, axis): (usize, usize),
        link: &[Matrix],
        flavours: f64,
        force: &mut [Algebra],
        spare: (&mut [Matrix], &mut [Algebra]),
    ) {
        let (product, projected) = (&mut spare.0[..self.terms], &mut spare.1[..self.terms]);
        group(link).times(small(&self.outer[axis].read(pack)), product);
        project(product, projected);
        add(&mut force[2..], -flavours / 4.0, &projected[1..]);
    }
}

/// Starts the inverse of one term of a field.
fn invert(inverter: &mut Inverter, sites: &Sites, field: &Field<Spinor>, term: usize) {
    inverter.start(|bytes| {
        sites.fill(bytes, REALS * size_of::<f64>(), |number, spinor| {
            let (pack, lane) = sites.place(number);
            encode(cast_slice(&field.read(pack)[term]), lane, spinor);
        });
    });
}
