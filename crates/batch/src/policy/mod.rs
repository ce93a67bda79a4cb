//! The policies. A new one is a file with a [`Rule`], and its name here.

mod backlog;
mod conservative;
mod earth;
mod easy;
mod fcfs;
mod reservations;
mod slurm;

use std::fmt;
use std::str::FromStr;

pub use self::earth::EarthSettings;
pub use self::slurm::{Association, Backfill, Preempt, SlurmSettings, Weights};
use crate::floor::{Floor, Slot};
use crate::{Error, Job, Name, Names, Reason, Seconds};

/// Decides which waiting jobs start.
pub(crate) trait Rule: Send {
    /// A job has come to wait.
    fn enqueue(&mut self, floor: &mut Floor, slot: Slot);
    /// A waiting job is taken away.
    fn withdraw(&mut self, floor: &mut Floor, slot: Slot);
    /// Starts jobs, after all else of an instant. Returns when it wants another pass even if nothing happens.
    fn pass(&mut self, floor: &mut Floor) -> Seconds;
    /// What keeps back a job for which there is room at this instant.
    fn obstacle(&self, floor: &Floor, slot: Slot) -> Option<Reason>;

    /// Something has become free in a pool.
    fn freed(&mut self, _floor: &mut Floor, _pool: usize) {}
    /// A pool has lost nodes or time that reservations may have counted on.
    fn upset(&mut self, floor: &mut Floor, pool: usize) {
        self.freed(floor, pool);
    }
    /// When a job without a lasting reservation is expected to start.
    fn expected_start(&self, _floor: &Floor, _slot: Slot) -> Option<Seconds> {
        None
    }
    /// A job was accepted. This is the one chance to read its names.
    fn introduce(&mut self, _job: &Job, _names: &Names) {}
    /// A run that began under another scheduler goes on under this one.
    fn resumed(&mut self, _now: Seconds, _user: Name, _account: Name, _cores: u32) {}
    /// A run has ended.
    fn ended(&mut self, _now: Seconds, _user: Name, _account: Name, _cores: u32) {}
}

/// How jobs are chosen to start.
#[derive(Clone, Debug, PartialEq)]
pub enum Policy {
    /// First come, first served.
    Fcfs,
    /// Backfilling that delays not the first job.
    Easy,
    /// Backfilling that delays no job.
    Conservative,
    /// Slurm's priorities, main scheduler and backfill.
    Slurm(SlurmSettings),
    /// The Earth Simulator's scheduler.
    EarthSimulator(EarthSettings),
    /// The log as it happened.
    Recorded,
}

impl Policy {
    /// What each is called.
    pub const NAMES: [&str; 6] = ["fcfs", "easy", "conservative", "slurm", "earth-simulator", "recorded"];

    fn all() -> [Self; 6] {
        let (slurm, earth) = (SlurmSettings::default(), EarthSettings::default());
        [Self::Fcfs, Self::Easy, Self::Conservative, Self::Slurm(slurm), Self::EarthSimulator(earth), Self::Recorded]
    }

    pub(crate) fn rule(&self, floor: &mut Floor) -> Result<Box<dyn Rule>, Error> {
        Ok(match self {
            Self::Fcfs => Box::new(fcfs::Fcfs::new(floor)),
            Self::Easy => Box::new(easy::Easy::new(floor)),
            Self::Conservative => Box::new(conservative::Conservative::new(floor)),
            Self::Slurm(settings) => Box::new(slurm::Slurm::new(floor, settings)),
            Self::EarthSimulator(settings) => Box::new(earth::Earth::new(floor, *settings)),
            Self::Recorded => return Err(Error::new("`recorded` only replays a log: choose another policy")),
        })
    }
}

impl FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let named = Self::NAMES.into_iter().zip(Self::all()).find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        let unknown = || Error::new(format!("there is no policy `{text}`: choose from {}", Self::NAMES.join(", ")));
        named.map(|(_, policy)| policy).ok_or_else(unknown)
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = Self::all().iter().position(|other| std::mem::discriminant(other) == std::mem::discriminant(self));
        f.pad(Self::NAMES[place.expect("all are listed")])
    }
}

/// Names the job that another waits behind, unless they are the same.
fn behind(floor: &Floor, slot: Slot, first: Option<Slot>) -> Option<Reason> {
    first.filter(|&first| first != slot).map(|first| Reason::Behind(floor[first].id))
}
