//! A batch scheduler: one reservation planner, and the policies on it. It does no I/O and reads no clock.
//!
//! [`replay`] runs a log through it, and a [`Scheduler`] takes one command at a time.

mod centre;
mod check;
mod error;
mod floor;
mod job;
pub mod nodes;
mod planner;
mod policy;
mod read;
mod replay;
mod schedule;
mod scheduler;
mod site;
mod what_if;

pub use centre::*;
pub use error::Error;
pub use job::{FOREVER, Job, JobId, Jobs, Name, Names, Seconds};
pub use policy::{Association, Backfill, EarthSettings, Policy, Preempt, SlurmSettings, Weights};
pub use read::{SlurmSite, duration};
pub use replay::{explain, replay};
pub use schedule::*;
pub use scheduler::{Event, Grant, Scheduler};
