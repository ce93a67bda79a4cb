//! What a probe found. Sums are in seconds and weighted, so that a sampled step counts as all that it stands for.

use maquette_ops::CallSite;
use maquette_units::{Rank, Time};

use super::{Phases, Traffic};
use crate::Split;

/// The findings of one timing.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// By rank.
    pub ranks: Vec<RankProfile>,
    /// By [`RegionUse::name`]. The first is empty.
    pub region_names: Vec<String>,
    /// If it was asked for.
    pub traffic: Option<Traffic>,
    /// If they were measured.
    pub phases: Option<Phases>,
}

/// Where one rank's time went.
#[derive(Clone, Debug, Default)]
pub struct RankProfile {
    /// When it ended.
    pub end: Time,
    /// In all.
    pub computation: f64,
    /// In all.
    pub sleep: f64,
    /// In the order in which it first came to them.
    pub sites: Vec<SiteUse>,
    /// Those that it has left at least once.
    pub regions: Vec<RegionUse>,
    /// Its calls that took time, its collectives and its sleeps. Between them it computes.
    pub log: Vec<Call>,
    /// Where the log ends, if it ran out of room.
    pub logged_until: Option<Time>,
}

/// What one rank did at one call site.
#[derive(Clone, Copy, Debug, Default)]
pub struct SiteUse {
    /// Which.
    pub site: CallSite,
    /// How often it came here. Starting several requests in a row, or waiting for several, is one visit.
    pub visits: u64,
    /// The same, weighted and only while the profile was on, like all that follows.
    pub calls: f64,
    /// The requests that it started, but for those with no site.
    pub starts: f64,
    /// The requests that it waited for.
    pub waits: f64,
    /// The sends and collectives that it started.
    pub sends: f64,
    /// Their total size.
    pub bytes: f64,
    /// See [`Split`].
    pub communication: f64,
    /// See [`Split`].
    pub waiting: f64,
}

/// What one rank did in one region of `MPI_Pcontrol`.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegionUse {
    /// A position in [`Profile::region_names`]. Region 0 is wherever the profile was on.
    pub name: u32,
    /// How often it entered.
    pub entries: u64,
    /// Its time inside.
    pub split: Split,
}

/// One entry of a rank's log.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// When it began.
    pub start: Time,
    /// When it returned.
    pub end: Time,
    /// How much of that it waited for a partner to get there.
    pub waiting: Time,
    /// When the partner that held it up longest got there, or [`Time::NEVER`] if none held it up.
    pub ready: Time,
    /// That partner. It is unknown in a collective, and may be the rank itself.
    pub peer: Option<Rank>,
    /// A position in [`RankProfile::sites`], or none for a sleep.
    pub site: Option<u32>,
}
