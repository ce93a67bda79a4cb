//! What is computed, and how.

use std::f64::consts::PI;

use serde::Serialize;

use crate::Error;

const HIGHEST_ORDER: usize = 64;
const MOST_STEP_SIZES: usize = 16;
const STEP_SIZES: std::ops::RangeInclusive<f64> = 1e-4..=0.4;
const MOST_FLAVOURS: u32 = 1000;
const HEAVIEST: f64 = 1000.0;

/// How a Langevin step is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Integrator {
    /// Half the noise, the force, and the same noise again. It is of second order, and exact for a quadratic action.
    Midpoint,
    /// The force and then the noise. It is of first order.
    Euler,
}

impl Integrator {
    /// The weights of the noise before and after the force is worked out.
    pub(crate) fn noise(self, size: f64) -> [f64; 2] {
        match self {
            Self::Midpoint => [(size / 2.0).sqrt(); 2],
            Self::Euler => [0.0, (2.0 * size).sqrt()],
        }
    }

    /// The force is multiplied by 1 + this/β. On a curved group the midpoint rule would sample the action times
    /// 1 − εN/24β, where N = 3.
    pub(crate) fn curvature(self, size: f64) -> f64 {
        match self {
            Self::Midpoint => size / 8.0,
            Self::Euler => 0.0,
        }
    }
}

/// With the lattice's size, all that decides a result.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// The last power of 1/β.
    pub order: usize,
    /// How many Wilson quarks there are.
    pub flavours: u32,
    /// Their bare mass: the terms of β⁰, β⁻¹ and so on.
    pub mass: Vec<f64>,
    /// Each ε, which is β times the step in Langevin time, has a chain of its own.
    pub step_sizes: Vec<f64>,
    /// How a step is taken.
    pub integrator: Integrator,
    /// The steps before the first measurement, at the smallest ε. A larger one takes fewer, for the same time.
    pub warm_up: u64,
    /// Of all random numbers.
    pub seed: u64,
}

impl Settings {
    /// Refuses what is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let require = |holds: bool, problem, cure| if holds { Ok(()) } else { Err(Error::Setting { problem, cure }) };
        let Self { order, flavours, mass, step_sizes: sizes, .. } = self;
        let problem = format!("the order is {order}, and must be from 1 to {HIGHEST_ORDER}");
        require((1..=HIGHEST_ORDER).contains(order), problem, "give the last power of 1/β that you want")?;
        let problem = format!("there are {flavours} flavours, and at most {MOST_FLAVOURS} are allowed");
        require(*flavours <= MOST_FLAVOURS, problem, "give fewer")?;
        let is_fit =
            mass.first().is_some_and(|bare| (0.0..=HEAVIEST).contains(bare)) && mass.iter().all(|m| m.is_finite());
        let problem = format!("the mass is {mass:?}, and must start with a term from 0 to {HEAVIEST}, and be finite");
        require(is_fit, problem, "give the bare mass m, not κ, and then any terms of 1/β, 1/β² and so on")?;
        let problem = format!("there are {} step sizes, and must be from 1 to {MOST_STEP_SIZES}", sizes.len());
        require((1..=MOST_STEP_SIZES).contains(&sizes.len()), problem, "four are enough to extrapolate")?;
        for (at, size) in sizes.iter().enumerate() {
            let problem = format!("the step size {size} is not from {} to {}", STEP_SIZES.start(), STEP_SIZES.end());
            require(STEP_SIZES.contains(size), problem, "larger steps are unstable, and smaller ones get nowhere")?;
            require(!sizes[..at].contains(size), format!("the step size {size} is given twice"), "give each once")?;
        }
        Ok(())
    }

    /// A warm-up after which the slowest gluon of every order has forgotten the start.
    pub fn usual_warm_up(&self, size: [usize; 4]) -> u64 {
        let longest = size.into_iter().max().unwrap_or(2) as f64;
        let slowest_rate = (2.0 * (PI / longest).sin()).powi(2) / 6.0;
        ((3 + 2 * self.order) as f64 / (slowest_rate * self.smallest_step())).ceil() as u64
    }

    /// The memory for one site, without halos.
    pub fn site_bytes(&self) -> usize {
        let (gluons, quarks) = (5 * 18 + 18 * 8, if self.has_quarks() { 4 * 18 + 24 } else { 0 });
        let others = 64 + if self.has_quarks() { 8 * 24 } else { 0 };
        size_of::<f64>() * (self.terms() * (gluons + quarks + 32 * self.chains()) + others)
    }

    /// How many numbers a step measures.
    pub fn measurements(&self) -> usize {
        self.chains() * self.order
    }

    /// Whether quarks change any of the orders asked for.
    pub fn has_quarks(&self) -> bool {
        self.flavours > 0 && self.order > 1
    }

    /// The plaquette's term of g²ⁿ needs the links up to g²ⁿ⁻¹.
    pub(crate) fn terms(&self) -> usize {
        2 * self.order - 1
    }

    /// The flavours of the chains that share a step size and their noise.
    pub(crate) fn twins(&self) -> Vec<u32> {
        if self.has_quarks() { vec![0, self.flavours] } else { vec![0] }
    }

    fn chains(&self) -> usize {
        self.step_sizes.len() * self.twins().len()
    }

    pub(crate) fn smallest_step(&self) -> f64 {
        self.step_sizes.iter().copied().fold(f64::INFINITY, f64::min)
    }
}
