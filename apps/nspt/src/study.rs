//! The chains of all step sizes, side by side, so that a run can stop or go on at any step.

use std::path::Path;
use std::sync::Arc;

use maquette_gauge::{Lattice, Random, Stream};
use maquette_grid::checkpoint;

use crate::field::Field;
use crate::lanes::Algebra;
use crate::langevin::{Potential, Stepper, cold};
use crate::sites::Sites;
use crate::{Error, Settings, Teams};

/// Each step size takes two streams from here on.
const FIRST_STREAM: u16 = 4 * Stream::FREE.0;

/// A run. With quarks, each step size has a second chain without them, which gets the same noise.
pub struct Study<'a> {
    settings: Settings,
    sites: Arc<Sites>,
    stepper: Stepper<'a>,
    /// By step size, and then without and with quarks.
    chains: Vec<Vec<Potential>>,
}

impl<'a> Study<'a> {
    /// From links that are all 1. The lattice's ranks must be [`Teams::lattice`]. Collective.
    pub fn new(lattice: &Lattice, teams: &'a Teams, settings: &Settings) -> Result<Self, Error> {
        settings.check()?;
        let sites = Arc::new(Sites::new(lattice, teams.halos()));
        let twins = |_| settings.twins().iter().map(|_| cold(&sites, settings.terms())).collect();
        let (chains, stepper) =
            (settings.step_sizes.iter().map(twins).collect(), Stepper::new(&sites, teams, settings));
        Ok(Self { settings: settings.clone(), sites, stepper, chains })
    }

    /// Takes a step, counted from 0, in every chain. Returns their measurements, or none during the warm-up. Collective.
    pub fn advance(&mut self, step: u64) -> Result<Vec<f64>, Error> {
        self.sites.lattice.workers().clone().within(|| self.advance_chains(step))
    }

    fn advance_chains(&mut self, step: u64) -> Result<Vec<f64>, Error> {
        let Settings { seed, warm_up, .. } = self.settings;
        let mut measured = Vec::new();
        for (at, (&size, twins)) in (0..).zip(self.settings.step_sizes.iter().zip(&mut self.chains)) {
            let own_warm_up = (warm_up as f64 * (self.settings.smallest_step() / size)).ceil() as u64;
            if step + own_warm_up < warm_up {
                continue;
            }
            self.stepper.draw(|kind, index| Random::new(seed, Stream(FIRST_STREAM + 2 * at + kind), step, index));
            for (potential, flavours) in twins.iter_mut().zip(self.settings.twins()) {
                measured.extend(self.stepper.step(potential, size, flavours));
            }
        }
        // Their squares must be finite too, for the errors.
        if !measured.iter().all(|value| value.abs() < 1e150) {
            return Err(Error::Overflow { step: step + 1 });
        }
        Ok(if step < warm_up { Vec::new() } else { measured })
    }

    /// Writes a checkpoint that any ranks and layout can load. Collective.
    pub fn save(&self, path: &Path, header: &[u8]) -> Result<(), Error> {
        let (Sites { lattice, .. }, fields) = (&*self.sites, self.fields());
        let (bytes, count) = (fields[0].site_bytes(), fields.len());
        Ok(checkpoint::write(lattice.world(), lattice.decomposition(), path, header, count * bytes, |site, row| {
            let first = self.sites.number(site);
            row.chunks_mut(bytes).enumerate().for_each(|(at, part)| fields[at % count].get(first + at / count, part));
        })?)
    }

    /// Goes on from a checkpoint of a run with the same settings. Collective.
    pub fn load(&mut self, path: &Path) -> Result<(), Error> {
        let (Sites { lattice, .. }, fields) = (&*self.sites, self.fields());
        let (bytes, count) = (fields[0].site_bytes(), fields.len());
        checkpoint::read(lattice.world(), lattice.decomposition(), path, count * bytes, |site, row| {
            let first = self.sites.number(site);
            row.chunks(bytes).enumerate().for_each(|(at, part)| fields[at % count].set(first + at / count, part));
        })?;
        Ok(())
    }

    fn fields(&self) -> Vec<&Field<Algebra>> {
        self.chains.iter().flatten().flatten().collect()
    }
}
