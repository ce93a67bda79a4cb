//! What an interface cell does before its collision: it trades liquid, and rebuilds the populations that gas cannot send.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use maquette_boltzmann::stencil::{Q, each, equilibrium, moments, weight};
use maquette_simd::Real;

use crate::border::{Load, Parcel};
use crate::frame::Place;
use crate::geometry::Patch;
use crate::mark::{Mark, Tag, Wish};
use crate::populations::Links;
use crate::sweep::{Report, Sweep};

/// A cell is converted once it is this far past full or empty, so that it does not at once turn back.
const MARGIN: f64 = 0.01;
/// With no gas cell beside it, a cell counts as full from here; with no liquid cell, as empty up to there.
const NEARLY_FULL: f64 = 0.75;
const NEARLY_EMPTY: f64 = 0.02;
/// Spray that is too thin to move from cell to cell would fall ever faster. It is held to this speed.
const TOP_SPEED: f64 = 0.3;

/// An interface cell that wishes to be converted.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Event {
    /// The liquid that it will not keep.
    pub excess: f64,
    pub density: f64,
    pub velocity: [f64; 3],
    /// With its wish.
    pub tag: Tag,
    /// Once that is granted, a bit for itself and for each direction in which a neighbour shares the excess.
    pub heirs: u32,
}

impl Load for Event {
    fn mirrored(mut self, axis: usize) -> Option<Self> {
        self.velocity[axis] = -self.velocity[axis];
        Some(self)
    }
}

/// A change to an interface cell, for after its collision, when its neighbours no longer read its populations.
#[derive(Clone, Copy, Debug)]
pub enum Repair {
    /// It has no link on which its bubble's pressure could act, and takes this density less one instead.
    Press(f64),
    /// It is put in equilibrium at this velocity.
    Slow([f64; 3]),
}

/// A bit for each direction that is set.
#[inline(always)]
pub fn directions(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let d = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(d)
    })
}

impl<T: Real> Sweep<'_, T> {
    /// What walls send back must have arrived.
    #[inline(always)]
    pub fn exchange(&self, place: Place, links: Links<T>, report: &mut Report) {
        let (lattice, word) = (self.lattice, self.lattice.frame.word(place));
        let (own, left) = (lattice.marks.get(word), links.all_left());
        let (mut around, mut arriving, mut kinds) = ([own; Q], left, [0u32; 2]);
        let mut gains = [0.0; Q];
        each!(d in directions if d > 0 {
            let mark = lattice.marks.get(word - lattice.frame.links[d]);
            (around[d], arriving[d]) = (mark, links.arriving(d).into());
            kinds = [kinds[0] | u32::from(!mark.tag.has_gas()) << d, kinds[1] | u32::from(mark.tag.is_wet()) << d];
            // Both ends of a link find the same wetted share of it, so what one gains the other loses.
            let wetted = pick(mark.tag.has_gas(), f64::from(0.5 * (own.fill + mark.fill)), 1.0);
            gains[d] = pick(mark.tag.is_wet(), wetted * (arriving[d] - left[d]), 0.0);
        });
        let (gas, solids, liquid) =
            (!(kinds[0] | kinds[1]) & ((1 << Q) - 2), kinds[0] & !kinds[1], kinds[0] & kinds[1]);
        let mass = lattice.masses.get(word) + (moments(gains).0 + self.terms.mass_share);

        let (jump, velocity) = (3.0 * self.jump(word, &around, solids), lattice.state_of(left).1);
        let pressed = |mark: Mark| self.terms.bubbles[mark.tag.owner() as usize].0 + jump;
        for d in directions(gas) {
            arriving[d] = 2.0 * (weight(d) * pressed(around[d]) + equilibrium(d, velocity)[1]) - left[d];
            links.set_arriving(d, T::of(arriving[d]));
        }

        let (excess, momentum) = moments(arriving);
        let (mut density, mut velocity) = (1.0 + excess, from_fn(|a| momentum[a] + 0.5 * lattice.force[a]));
        let square = velocity.iter().map(|part| part * part).sum::<f64>();
        let is_loose =
            liquid == 0 && (mass < NEARLY_EMPTY && self.is_stranded(&around) || square > TOP_SPEED * TOP_SPEED);
        let wish = match mass / density {
            fill if fill > 1.0 + MARGIN || gas == 0 && fill > NEARLY_FULL => Wish::Fill,
            fill if fill < -MARGIN || is_loose || kinds[1] & self.moving == 0 => Wish::Empty,
            _ => Wish::Stay,
        };
        if square > TOP_SPEED * TOP_SPEED {
            velocity = velocity.map(|part| part * TOP_SPEED / square.sqrt());
            report.repairs.push((place, Repair::Slow(velocity)));
        } else if gas == 0 && wish == Wish::Stay {
            density = 1.0 + pressed(own);
            report.repairs.push((place, Repair::Press(pressed(own))));
        }
        lattice.masses.set(word, mass);
        lattice.densities.set(word, density);
        if wish != Wish::Stay {
            let excess = if wish == Wish::Fill { mass - density } else { mass };
            let event = Event { excess, density, velocity, tag: own.tag.wishing(wish), heirs: 0 };
            report.events.push(Parcel::new(place, event));
        }
    }

    /// Whether a cell has no neighbour that could fill it.
    #[cold]
    fn is_stranded(&self, around: &[Mark; Q]) -> bool {
        around.iter().all(|mark| f64::from(mark.fill) < 0.5)
    }

    /// By how much the liquid's pressure exceeds the bubble's.
    #[inline(always)]
    fn jump(&self, word: isize, around: &[Mark; Q], solids: u32) -> f64 {
        let setup = self.setup;
        if setup.tension == 0.0 && setup.disjoining.is_none() {
            return 0.0;
        }
        let patch = Patch::new(&self.lattice.marks, &self.lattice.frame, word, around, solids);
        let disjoining = setup.disjoining.and_then(|law| {
            let thickness = f64::from(patch.film()?);
            Some(law.pressure * (1.0 - thickness / law.range).max(0.0))
        });
        setup.tension * f64::from(patch.curvature(self.cosine)) - disjoining.unwrap_or(0.0)
    }
}

/// Neighbours' kinds follow no pattern that a processor could guess.
#[inline(always)]
fn pick(condition: bool, yes: f64, no: f64) -> f64 {
    f64::from_bits(std::hint::select_unpredictable(condition, yes.to_bits(), no.to_bits()))
}
