//! Dissolved gas, in finite volumes: what crosses a face leaves one cell, and enters another or a bubble.

use maquette_boltzmann::stencil::each;
use maquette_simd::Real;

use crate::frame::Field;
use crate::ledger::{Tally, in_parts};
use crate::mark::{Kind, Mark};
use crate::populations::Links;
use crate::sweep::Sweep;

impl<T: Real> Sweep<'_, T> {
    /// Finds the next concentration of a liquid cell.
    #[inline(always)]
    pub fn carry(&self, word: isize, links: Links<T>, [now, next]: &[Field<f64>; 2], tally: &mut Tally) {
        let (own, diffusivity) = (now.get(word), self.diffusivity);
        let mut gain = self.terms.source + self.terms.gas_share;
        each!(d in [1 2 3 4 5 6] {
            let other = word - self.lattice.frame.links[d];
            let Mark { fill, tag } = self.lattice.marks.get(other);
            // The link through a face carries a third of the flow.
            let inflow = 3.0 * (links.arriving(d).into() - links.left(d).into());
            if tag.kind() == Kind::Liquid {
                let (beyond, upwind) = (now.get(other), 0.5 * inflow.abs());
                // Central differences, with no more added diffusion than keeps them from overshooting.
                let mixing = if upwind > diffusivity { upwind } else { diffusivity };
                gain += 0.5 * inflow * (own + beyond) + mixing * (beyond - own);
            } else if tag.kind() == Kind::Interface {
                // The surface is saturated, and lies as far behind the face as its cell is full.
                let slope = (self.terms.bubbles[tag.owner() as usize].1 - own) / (0.5 + f64::from(fill));
                let at_face = if inflow > 0.0 { own + 0.5 * slope } else { own + 0.5 * slope * self.trust(inflow) };
                gain -= tally.of(tag.owner()).add_gas(-(inflow * at_face + diffusivity * slope));
            }
        });
        next.set(word, own + gain);
    }

    /// How much of a slope an outflow may follow without an overshoot.
    #[inline(always)]
    fn trust(&self, inflow: f64) -> f64 {
        (2.0 * self.diffusivity / inflow.abs()).min(1.0)
    }

    /// The blowing agent in an interface cell feeds its bubble at once.
    #[inline(always)]
    pub fn release(&self, word: isize, tally: &mut Tally) {
        let mark = self.lattice.marks.get(word);
        let taken = tally.of(mark.tag.owner()).add_gas(self.terms.source * f64::from(mark.fill));
        tally.all.released += in_parts(taken).0;
    }
}
