//! Takes a step on the wet cells of a block, in one pass over memory.
//!
//! A row is *prepared* (walls, exchange and dissolved gas) while all around it is as the last step left it, and collides once
//! its neighbours are prepared too. So each thread prepares a plane ahead of its collisions, and the rows beside another
//! thread's are prepared before any collides.

use std::ops::Range;

use maquette_boltzmann::stencil::{Q, each};
use maquette_grid::Workers;
use maquette_simd::{LINE, Real, prefetch};

use crate::Setup;
use crate::batch::{Batch, bits};
use crate::border::Parcel;
use crate::curvature::Sounding;
use crate::exchange::{Event, Repair};
use crate::frame::Place;
use crate::lattice::Lattice;
use crate::ledger::{Tally, Terms};
use crate::mark::Kind;
use crate::populations::Populations;
use crate::row::Row;

/// Rows are prepared this much earlier than they must be, so that batches can fill.
const SLACK: usize = 8;
/// And they are prefetched this much earlier still.
const AHEAD: usize = 2;

/// What a thread keeps beside it.
pub struct Desk {
    pub batch: Batch,
    pub sounding: Sounding,
    pub report: Report,
}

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
    pub populations: &'a Populations<T>,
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
        let reach = self.lattice.frame.reach();
        let inside = |&Range { start, end }: &Range<usize>| {
            let first = if start == 0 { 0 } else { end.min(start + reach) };
            first..if end == self.rows.len() { end } else { end.saturating_sub(reach).max(first) }
        };
        let mut reports = workers.map(shares.len(), &|share| {
            let (all, inside, mut desk) = (&shares[share], inside(&shares[share]), self.desk());
            for number in (all.start..inside.start).chain(inside.end..all.end) {
                // SAFETY: no row collides yet.
                unsafe { self.prepare(number, &mut desk) };
            }
            self.exchange(&mut desk);
            desk.report
        });
        // SAFETY: the rows beside other shares are prepared.
        reports
            .extend(workers.map(shares.len(), &|share| unsafe { self.sweep(&shares[share], &inside(&shares[share])) }));
        reports
    }

    fn desk(&self) -> Desk {
        let report = Report { events: Vec::new(), repairs: Vec::new(), tally: Tally::new(self.terms.bubbles.len()) };
        Desk { batch: Batch::default(), sounding: Sounding::default(), report }
    }

    /// Prepares the rows `inside` a share, and collides all of it.
    ///
    /// # Safety
    /// The share must be this thread's, and its other rows and all beside it must be prepared.
    unsafe fn sweep(&self, share: &Range<usize>, inside: &Range<usize>) -> Report {
        let (frame, mut desk) = (&self.lattice.frame, self.desk());
        let mut prepared = inside.start;
        for number in share.clone() {
            let needed = inside.end.min(number + frame.reach() + 1);
            while prepared < inside.end.min(needed + SLACK) {
                // SAFETY: the rows beside it are this thread's, and wait for it and for its batch.
                unsafe { self.prepare(prepared, &mut desk) };
                prepared += 1;
            }
            if desk.batch.count > 0 && frame.row(desk.batch.places[0]) < needed as isize {
                self.exchange(&mut desk);
            }
            if self.rows[number].cost > 0 {
                self.ask_for_rows(number);
                // SAFETY: only the preparation of the rows beside it reads what arrives in it, and that is over.
                unsafe { self.populations.collide(frame.first(number), &self.rows[number]) };
            }
        }
        desk.report
    }

    /// Prefetches the lists of the rows that follow one.
    #[inline(always)]
    fn ask_for_rows(&self, number: usize) {
        prefetch(self.rows.as_ptr().wrapping_add(number + 3 * AHEAD).cast());
        self.rows.get(number + 2 * AHEAD).inspect(|row| row.prefetch());
    }

    /// It may leave cells in the batch.
    ///
    /// # Safety
    /// Neither this row nor one beside it may begin to collide before those are handled.
    #[inline(always)]
    unsafe fn prepare(&self, number: usize, desk: &mut Desk) {
        if self.rows[number].cost > 0 {
            // SAFETY: passed on to the caller.
            unsafe { self.prepare_wet(number, desk) }
        }
    }

    #[inline(never)]
    unsafe fn prepare_wet(&self, number: usize, desk: &mut Desk) {
        let (lattice, row) = (self.lattice, &self.rows[number]);
        let first @ [_, y, z] = lattice.frame.first(number);
        let word = |x: i32| lattice.frame.word(first) + x as isize;
        // SAFETY: preparing writes only what arrives from dry cells, and those read nothing.
        let links = |x: i32| unsafe { self.populations.links([x, y, z]) };
        self.ask_for_rows(number);
        self.look_ahead(number + AHEAD);
        row.wet_walls(|x, solids| bits(solids).for_each(|d| links(x).set_arriving(d, links(x).left(d))));
        for run in row.runs_of(Kind::Interface) {
            for x in run.cells() {
                // SAFETY: passed on to the caller.
                unsafe { self.enlist([x, y, z], desk) };
                if self.terms.source > 0.0 {
                    self.release(word(x), &mut desk.report.tally);
                }
            }
        }
        if let Some(dissolved) = &lattice.dissolved {
            for run in row.runs_of(Kind::Liquid) {
                run.cells().for_each(|x| self.carry(word(x), links(x), dissolved, &mut desk.report.tally));
            }
        }
    }

    /// Asks for what a later row will need.
    #[inline(always)]
    fn look_ahead(&self, number: usize) {
        let (Lattice { frame, marks, masses, densities, .. }, all) = (self.lattice, self.populations);
        let Some(row) = self.rows.get(number) else { return };
        let [_, y, z] = frame.first(number);
        for run in row.runs_of(Kind::Interface) {
            for x in run.cells().step_by(LINE / size_of::<f64>()) {
                let word = frame.word([x, y, z]);
                each!(d in directions all.prefetch([x, y, z], d));
                for beyond in [frame.strides[2] - 2, frame.strides[2] + 2, 2 * frame.strides[2], 2 * frame.strides[1]] {
                    marks.prefetch(word + beyond);
                }
                masses.prefetch(word);
                densities.prefetch(word);
            }
        }
        if row.walls.len() <= 2 {
            row.wet_walls(|x, solids| bits(solids).for_each(|d| all.prefetch([x, y, z], d)));
        }
    }
}
