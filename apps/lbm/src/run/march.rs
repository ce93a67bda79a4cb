//! Steps a case through time, watching its health and keeping its checkpoint.

use std::ops::RangeInclusive;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use maquette_boltzmann::BlowUp;
use maquette_fields::vtk;

use super::clock::Clock;
use super::history::History;
use super::output;
use super::plan::{Plan, in_metres};
use super::store::Store;
use super::view::View;
use crate::case::Case;
use crate::console::{Console, Interrupt, on_root, roughly};
use crate::flow::Flow;
use crate::quantity::{Length, Speed, Time};
use crate::space::{centre, listed};

/// Steps between checks of every cell: usually, and once the flow looks about to blow up, so as to see where it does.
const CHECK: [u64; 2] = [192, 6];
/// In cells a step.
const ALARMING_SPEED: f64 = 0.3;
/// About a second's work for a rank, in cell updates. Ctrl-C is noticed this often.
const STRIDE: u64 = 400_000_000;
/// The steps that are timed for the forecast.
const TRIAL: u64 = 48;

pub struct March<'a> {
    pub case: &'a Case,
    pub plan: &'a Plan,
    pub clock: Clock,
    pub store: Store,
    pub console: &'a Console,
    pub solver: Flow,
    pub history: History,
    /// Seconds of the wall clock, if there are to be checkpoints.
    pub checkpoint_every: Option<f64>,
    /// The step of the checkpoint on disk.
    pub saved: Option<u64>,
    /// At the last check, in cells a step.
    pub top_speed: f64,
    /// The mean density less one: at the last check in the run's first half, and at the last of all.
    pub excess: [f64; 2],
}

fn suffix(frame: u64) -> String {
    format!("-{frame:05}")
}

impl March<'_> {
    fn time(&self, step: u64) -> Time {
        Time::new(step as f64 * self.plan.scales.step)
    }

    /// Takes the first steps, and says how long all will take. Collective.
    pub fn forecast(&mut self) -> Result<()> {
        let (start, first) = (Instant::now(), self.solver.steps());
        self.advance(self.clock.next(first).min(first + TRIAL).max(first))?;
        let each = self.store.world.max(start.elapsed().as_secs_f64()) / (self.solver.steps() - first).max(1) as f64;
        let limit = if self.case.run.steady.is_some() { ", or less if the flow settles" } else { "" };
        let left = roughly(each * self.clock.end.saturating_sub(first) as f64);
        self.console.row("expected time", format_args!("about {left}{limit}"));
        Ok(())
    }

    fn advance(&mut self, to: u64) -> Result<()> {
        if let Flow::Full(solver) = &mut self.solver {
            solver.set_drive(self.clock.drive(solver.steps()));
        }
        self.solver.advance(to - self.solver.steps(), to.is_multiple_of(self.clock.sample) || to == self.clock.end)
    }

    /// The numbers of the frames so far. A free surface has one at the start.
    fn frames(&self) -> RangeInclusive<u64> {
        u64::from(!self.case.has_surface())..=self.clock.fields.map_or(0, |every| self.solver.steps() / every)
    }

    /// Collective.
    pub fn animate(&self) -> Result<()> {
        let suffixes = Vec::from_iter(self.frames().map(suffix));
        on_root(&self.store.world, || output::animations(self.case, &self.store.folder, &suffixes))
    }

    /// Goes on from [`Self::forecast`] to the end, and says whether the flow settled before it. Collective.
    pub fn finish(&mut self) -> Result<bool> {
        let (interrupt, mut progress) = (Interrupt::watch()?, self.console.progress("running"));
        let pace = if self.case.has_surface() { STRIDE / 10 } else { STRIDE };
        let stride =
            (pace * self.store.world.size() as u64 / self.plan.lattice.size.iter().product::<usize>() as u64).max(1);
        let (first, mut last_save, mut check_at) = (self.solver.steps(), Instant::now(), 0);
        loop {
            let step = self.solver.steps();
            let is_steady = self.observe()?;
            let is_over = is_steady || step >= self.clock.end;
            let is_due = self.checkpoint_every.is_some_and(|every| last_save.elapsed().as_secs_f64() >= every);
            let urge = self.store.world.max(if interrupt.is_raised() { 2.0 } else { f64::from(is_due) });
            if step >= check_at || is_over || urge > 0.0 {
                check_at = step + CHECK[usize::from(self.check()?)];
            }
            if is_over {
                return Ok(is_steady);
            } else if urge == 2.0 {
                self.save(false)?;
                bail!("stopped at {}\nhelp: {}", self.time(step), self.how_to_resume());
            } else if urge == 1.0 {
                self.save(false)?;
                last_save = Instant::now();
            }
            progress.show((step - first) as f64 / (self.clock.end - first) as f64, format!("at {}", self.time(step)));
            self.advance(self.clock.next(step).min(check_at).min(step + stride.next_multiple_of(12)))?;
        }
    }

    /// Does what is due at this step, and says whether the flow is steady.
    pub fn observe(&mut self) -> Result<bool> {
        let step = self.solver.steps();
        if let Some(every) = self.clock.fields.filter(|&every| step.is_multiple_of(every)) {
            self.check()?;
            let Store { world, folder, .. } = &self.store;
            let view = View { solver: &self.solver, plan: self.plan, is_mean: false };
            output::write(world, self.case, view, folder, &suffix(step / every))?;
            let frame = |frame| (self.time(frame * every).0, format!("fields{}.vti", suffix(frame)));
            if self.case.output.vtk != Some(false) {
                let frames = Vec::from_iter(self.frames().map(frame));
                on_root(world, || Ok(vtk::write_series(folder.join("fields.pvd"), &frames)?))?;
            }
        }
        let is_sample = step.is_multiple_of(self.clock.sample);
        if is_sample || step == self.clock.end {
            self.history.record(&self.solver, self.case, self.plan);
        }
        if let Flow::Full(solver) = &mut self.solver
            && is_sample
            && self.clock.mean_from.is_some_and(|from| step >= from)
        {
            solver.sample();
        }
        let steady = self.case.run.steady.filter(|_| is_sample && step > 2 * self.clock.ramp);
        Ok(steady.is_some_and(|share| self.history.is_steady(share)))
    }

    /// Looks at every cell, and says whether the flow is alarming.
    fn check(&mut self) -> Result<bool> {
        match self.solver.health() {
            Ok(totals) => {
                let expected = self.plan.figures.reference_speed / self.plan.scales.speed();
                let is_alarming = totals.top_speed > (1.3 * self.top_speed.max(expected)).min(ALARMING_SPEED);
                self.top_speed = totals.top_speed;
                let is_late = 2 * self.solver.steps() > self.clock.end && self.excess[0] != 0.0;
                self.excess[usize::from(is_late)..].fill(totals.excess);
                Ok(is_alarming)
            }
            Err(blow_up) => {
                on_root(&self.store.world, || self.history.write(&self.store.folder))?;
                Err(self.explain(blow_up))
            }
        }
    }

    fn explain(&self, BlowUp { step, cell, cells }: BlowUp) -> anyhow::Error {
        let place = listed(in_metres(&self.plan.lattice, centre(cell)), |part| Length::new(part).to_string());
        let kept = self.saved.map(|step| format!("; the checkpoint at {} is kept", self.time(step)));
        anyhow!(
            "the flow blew up by {}, in {cells} cells around {place}{}\n\
             help: use smaller cells or a larger model.smagorinsky; if the flow gets far faster than {}, lower model.mach",
            self.time(step),
            kept.unwrap_or_default(),
            Speed::new(self.plan.figures.reference_speed),
        )
    }

    fn how_to_resume(&self) -> &'static str {
        if self.saved.is_some() {
            "add --restart to go on from there"
        } else {
            "without --no-checkpoint it could go on"
        }
    }

    /// Collective.
    pub fn save(&mut self, is_finished: bool) -> Result<()> {
        if self.checkpoint_every.is_none() {
            return on_root(&self.store.world, || self.history.write(&self.store.folder));
        }
        self.store.save(&self.solver, &mut self.history, is_finished)?;
        self.saved = Some(self.solver.steps());
        Ok(())
    }
}
