//! One step of the Langevin equation, with stochastic gauge fixing and without the zero mode.

use std::array::from_fn;
use std::slice::from_mut;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use maquette_gauge::Random;
use maquette_grid::ExactSum;

use crate::field::{Field, exchange};
use crate::gluons::{Links, Plane};
use crate::lanes::{Algebra, LANES, Lanes, Matrix, add, clear, vectorised, zeros};
use crate::product::group;
use crate::quarks::Quarks;
use crate::series::Functions;
use crate::sites::{Side, Sites};
use crate::{Integrator, Settings, Teams};

/// The rate of gauge fixing, over the step size. It is stable while the product is under ⅛.
const GAUGE_FIXING: f64 = 0.25;

/// For each axis, the terms of A = log U.
pub type Potential = [Field<Algebra>; 4];

pub fn cold(sites: &Arc<Sites>, terms: usize) -> Potential {
    from_fn(|axis| Field::new(sites, terms, [Side::behind(axis)]))
}

/// All that a step needs for a while.
pub struct Stepper<'a> {
    sites: Arc<Sites>,
    integrator: Integrator,
    terms: usize,
    /// iTᵃRᵃ, where each Rᵃ has variance 1.
    noise: [Field<Algebra>; 4],
    rotation: Field<Matrix>,
    links: Links,
    planes: [Plane; 6],
    quarks: Option<Quarks<'a>>,
}

impl<'a> Stepper<'a> {
    /// Collective.
    pub fn new(sites: &Arc<Sites>, teams: &'a Teams, settings: &Settings) -> Self {
        let (terms, has_quarks) = (settings.terms(), settings.has_quarks());
        let across = |axis| (0..4).filter(move |&other| other != axis).map(Side::ahead);
        Self {
            sites: sites.clone(),
            integrator: settings.integrator,
            terms,
            noise: from_fn(|_| Field::new(sites, 1, [])),
            rotation: Field::new(sites, terms, (0..4).map(Side::ahead)),
            links: from_fn(|axis| {
                Field::new(sites, terms, across(axis).chain(has_quarks.then_some(Side::behind(axis))))
            }),
            planes: Plane::all(sites, terms),
            quarks: has_quarks.then(|| Quarks::new(sites, teams, &settings.mass, terms - 1)),
        }
    }

    /// Draws the noise for the next steps. `random` is given 0 for gluons or 1 for quarks, and a site's index.
    pub fn draw(&mut self, random: impl Fn(u16, usize) -> Random + Sync) {
        self.sites.sweep(|packs| {
            for pack in packs {
                let mut indices = [0; LANES];
                self.sites.members(pack).for_each(|(lane, number)| indices[lane] = self.sites.index(number));
                let mut randoms = indices.map(|index| random(0, index));
                self.noise.iter().for_each(|noise| draw_algebra(&mut randoms, &mut noise.write(pack)[0]));
            }
        });
        if let Some(quarks) = &mut self.quarks {
            quarks.draw(|index| random(1, index));
        }
    }

    /// Takes a step, and returns c₁, c₂ and so on of the links that gave the force. Collective.
    pub fn step(&mut self, potential: &mut Potential, size: f64, flavours: u32) -> Vec<f64> {
        self.fix_gauge(potential, size);
        self.make_links(potential, size);
        let order = self.terms.div_ceil(2);
        let mut sums = vec![ExactSum::default(); order];
        let mut share_of_planes = |part: usize, parts: usize| {
            let planes = &mut self.planes[(6 * part).div_ceil(parts)..(6 * (part + 1)).div_ceil(parts)];
            planes.iter_mut().for_each(|plane| plane.start(&self.sites, &self.links, &mut sums));
        };
        match self.quarks.as_mut().filter(|_| flavours > 0) {
            Some(quarks) => quarks.solve(&self.links, share_of_planes),
            None => share_of_planes(0, 1),
        }
        self.planes.iter_mut().for_each(Plane::finish);
        sums.extend(self.follow_force(potential, size, flavours));

        let (lattice, volume) = (&self.sites.lattice, self.sites.lattice.volume() as f64);
        let mut means = Vec::from_iter(lattice.world().sum(&sums).into_iter().map(|sum| sum / volume));
        self.subtract(potential, &means.split_off(order));
        // In SU(3), 1 − Re Tr P/3 is Tr (P − 1)(P − 1)†/6, and a site has six plaquettes.
        means.into_iter().map(|mean| mean / 36.0).collect()
    }

    /// Finds the gauge transformation that takes a step towards ∂·A = 0.
    fn fix_gauge(&mut self, potential: &mut Potential, size: f64) {
        exchange(potential);
        self.sites.sweep(|packs| {
            let (mut angle, mut behind, mut functions) =
                (zeros(self.terms), zeros(self.terms), Functions::new(self.terms));
            for pack in packs {
                clear(&mut angle);
                for (axis, potential) in potential.iter().enumerate() {
                    potential.beside(pack, Side::behind(axis), &mut behind);
                    add(&mut angle, GAUGE_FIXING * size, &behind);
                    add(&mut angle, -GAUGE_FIXING * size, &potential.read(pack));
                }
                functions.exp(&angle, &mut self.rotation.write(pack));
            }
        });
        exchange(from_mut(&mut self.rotation));
    }

    /// Applies that transformation, and the noise that comes before the force.
    fn make_links(&mut self, potential: &Potential, size: f64) {
        let [early, _] = self.integrator.noise(size);
        self.sites.sweep(|packs| {
            let [mut first, mut second, mut third] = [(); 3].map(|()| zeros::<Matrix>(self.terms));
            let (mut kick, mut functions) = (zeros(1), Functions::new(self.terms));
            for (pack, axis) in packs.flat_map(|pack| (0..4).map(move |axis| (pack, axis))) {
                functions.exp(&potential[axis].read(pack), &mut first);
                group(&self.rotation.read(pack)).times(group(&first), &mut second);
                self.rotation.beside(pack, Side::ahead(axis), &mut first);
                group(&second).times_adjoint(group(&first), &mut third);
                clear(&mut kick);
                add(&mut kick, early, &self.noise[axis].read(pack));
                functions.exp(&kick, &mut first);
                group(&first).times(group(&third), &mut self.links[axis].write(pack));
            }
        });
        exchange(&mut self.links);
    }

    /// Applies the force and the rest of the noise. Returns the sum over this rank's sites of each number in A.
    fn follow_force(&self, potential: &Potential, size: f64, flavours: u32) -> Vec<ExactSum> {
        let ([_, late], curvature) = (self.integrator.noise(size), self.integrator.curvature(size));
        let (quarks, width) = (self.quarks.as_ref().filter(|_| flavours > 0), 8 * self.terms);
        let shares = self.sites.sweep(|packs| {
            let [mut force, mut change] = [(); 2].map(|()| zeros::<Algebra>(self.terms));
            let [mut factor, mut moved] = [(); 2].map(|()| zeros::<Matrix>(self.terms));
            let (mut functions, mut sums) = (Functions::new(self.terms), vec![ExactSum::default(); 4 * width]);
            for (pack, axis) in packs.flat_map(|pack| (0..4).map(move |axis| (pack, axis))) {
                let (link, mut potential) = (self.links[axis].read(pack), potential[axis].write(pack));
                clear(&mut force);
                self.planes.iter().for_each(|plane| plane.add_force(pack, axis, &mut force, &mut change));
                if let Some(quarks) = quarks {
                    quarks.add_force((pack, axis), &link, flavours.into(), &mut force, (&mut factor, &mut change));
                }
                clear(&mut change);
                add(&mut change, late, &self.noise[axis].read(pack));
                add(&mut change, -size, &force);
                add(&mut change[self.terms.min(2)..], -size * curvature, &force);
                functions.exp(&change, &mut factor);
                group(&factor).times(group(&link), &mut moved);
                functions.log(&moved, &mut potential);
                for (lane, _) in self.sites.members(pack) {
                    let values = cast_slice::<_, Lanes>(&potential).iter().map(|values| values.0[lane]);
                    sums[axis * width..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
            }
            sums
        });
        let merge = |mut sums: Vec<ExactSum>, share: Vec<ExactSum>| {
            sums.iter_mut().zip(&share).for_each(|(sum, part)| *sum += part);
            sums
        };
        shares.into_iter().reduce(merge).unwrap_or_default()
    }

    /// Takes the zero mode away, which no force would stop from wandering off.
    fn subtract(&self, potential: &Potential, means: &[f64]) {
        let means = Vec::from_iter(means.iter().map(|&mean| Lanes([mean; _])));
        self.sites.sweep(|packs| {
            for (potential, means) in potential.iter().zip(means.chunks(8 * self.terms)) {
                packs.clone().for_each(|pack| add(cast_slice_mut(&mut potential.write(pack)), -1.0, means));
            }
        });
    }
}

fn draw_algebra(randoms: &mut [Random; LANES], noise: &mut Algebra) {
    vectorised(
        #[inline(always)]
        || {
            for [first, second] in noise.as_chunks_mut().0 {
                for (lane, random) in randoms.iter_mut().enumerate() {
                    let [a, b] = random.normals();
                    (first.0[lane], second.0[lane]) = (a / 2.0, b / 2.0);
                }
            }
            let (third, eighth) = (noise[6], noise[7] * 3f64.sqrt().recip());
            (noise[6], noise[7]) = (eighth + third, eighth - third);
        },
    );
}
