//! Why a run takes as long as it does: its profile, its critical path, and a verdict found by timing it again.

mod analysis;
mod crew;
mod explain;
mod inquiry;
mod judge;
mod links;
mod path;
mod phases;
mod subject;
mod symbols;
mod tables;
mod timeline;
mod verdict;

pub use analysis::{Analysis, Carried, CriticalPath, Leg, Network, Region, Site, Spread};
pub use inquiry::{Options, analyse, flows, timeline, traffic};
pub use maquette_engine::{Load, Pair, Setting, Traffic};
pub use subject::{Modelled, Subject, Timed, Watch};
pub use symbols::{Location, Module, locate};
pub use timeline::{Activity, Span, Timeline, Track};
pub use verdict::{Cause, Gain, Verdict, WhatIf};
