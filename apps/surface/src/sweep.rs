//! Takes a step on the wet cells of a block, in one pass over memory.
//!
//! A row is *prepared* (walls, exchange and dissolved gas) while all around it is as the last step left it, and collides once
//! its neighbours are prepared too. So each thread prepares a plane ahead of its collisions, and the rows beside another
//! thread's are prepared before any collides.

use std::ops::Range;

use maquette_boltzmann::stencil::Q;
use maquette_grid::Workers;
use maquette_simd::Real;

use crate::Setup;
use crate::border::Parcel;
use crate::exchange::{Event, Repair, directions};
use crate::frame::Place;
use crate::lattice::Lattice;
use crate::ledger::{Tally, Terms};
use crate::mark::Kind;
use crate::populations::Populations;
use crate::row::Row;

/// What one thread's rows ask for.
pub struct Report {
    pub events: Vec<Parcel<Event>>,
    pub repairs: Vec<(Place, Repair)>,
    pub tally: Tally,
}

pub struct Sweep<'a, T> {
    pub setup: &'a Setup,
    pub lattice: &'a Lattice,
    pub terms: &'a Terms,
    /// Of the contact angle.
    pub cosine: f32,
    pub diffusivity: f64,
    /// A bit for each direction that leads to another cell.
    pub moving: u32,
    populations: &'a Populations<T>,
    rows: &'a [Row],
}

impl<'a, T: Real> Sweep<'a, T> {
    pub fn new(
        setup: &'a Setup,
        lattice: &'a Lattice,
        all: &'a Populations<T>,
        rows: &'a [Row],
        terms: &'a Terms,
    ) -> Self {
        Self {
            setup,
            lattice,
            terms,
            cosine: (std::f64::consts::FRAC_PI_2 - setup.contact_angle).sin() as f32,
            diffusivity: setup.solute.map_or(0.0, |gas| gas.diffusivity),
            moving: (1..Q).map(|d| u32::from(lattice.frame.links[d] != 0) << d).sum(),
            populations: all,
            rows,
        }
    }

    /// # Safety
    /// The shares must be apart and cover the rows, and nothing else may use the populations.
    pub unsafe fn run(&self, workers: &Workers, shares: &[Range<usize>]) -> Vec<Report> {
        let (reach, bubbles) = (self.lattice.frame.reach(), self.terms.bubbles.len());
        let report = || Report { events: Vec::new(), repairs: Vec::new(), tally: Tally::new(bubbles) };
        let inside = |Range { start, end }: Range<usize>| {
            let first = if start == 0 { 0 } else { end.min(start + reach) };
            first..if end == self.rows.len() { end } else { end.saturating_sub(reach).max(first) }
        };
        let mut reports = workers.map(shares.len(), &|share| {
            let (all, inside, mut report) = (shares[share].clone(), inside(shares[share].clone()), report());
            // SAFETY: no row collides yet.
            (all.start..inside.start)
                .chain(inside.end..all.end)
                .for_each(|row| unsafe { self.prepare(row, &mut report) });
            report
        });
        reports.extend(workers.map(shares.len(), &|share| {
            let (inside, mut report) = (inside(shares[share].clone()), report());
            let mut prepared = inside.start;
            for row in shares[share].clone() {
                while prepared < inside.end.min(row + reach + 1) {
                    // SAFETY: all rows beside it are this thread's, and have not collided.
                    unsafe { self.prepare(prepared, &mut report) };
                    prepared += 1;
                }
                if self.rows[row].cost > 0 {
                    // SAFETY: only the preparation of the rows beside it reads what arrives in it, and that is over.
                    unsafe { self.populations.collide(self.lattice.frame.first(row), &self.rows[row]) };
                }
            }
            report
        }));
        reports
    }

    /// # Safety
    /// Neither this row nor one beside it may have begun to collide.
    #[inline(always)]
    unsafe fn prepare(&self, number: usize, report: &mut Report) {
        if self.rows[number].cost > 0 {
            // SAFETY: passed on to the caller.
            unsafe { self.prepare_wet(number, report) }
        }
    }

    #[inline(never)]
    unsafe fn prepare_wet(&self, number: usize, report: &mut Report) {
        let (lattice, row) = (self.lattice, &self.rows[number]);
        let first @ [_, y, z] = lattice.frame.first(number);
        let word = |x: i32| lattice.frame.word(first) + x as isize;
        // SAFETY: preparing writes only what arrives from dry cells, and those read nothing.
        let links = |x: i32| unsafe { self.populations.links([x, y, z]) };
        if let Some(next) = self.rows.get(number + 1) {
            next.runs_of(Kind::Interface).for_each(|run| self.populations.prefetch([run.start, y + 1, z]));
        }
        for &(x, solids) in row.walls.iter().filter(|&&(x, _)| lattice.marks.get(word(x)).tag.is_wet()) {
            directions(solids).for_each(|d| links(x).set_arriving(d, links(x).left(d)));
        }
        for x in row.runs_of(Kind::Interface).flat_map(|run| run.cells()) {
            self.exchange([x, y, z], links(x), report);
            if self.terms.source > 0.0 {
                self.release(word(x), &mut report.tally);
            }
        }
        if let Some(dissolved) = &lattice.dissolved {
            for run in row.runs_of(Kind::Liquid) {
                run.cells().for_each(|x| self.carry(word(x), links(x), dissolved, &mut report.tally));
            }
        }
    }
}
