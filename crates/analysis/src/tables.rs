//! From the profiles of the ranks to tables over all of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maquette_engine::{Load, Profile, SiteUse, Split};
use maquette_ops::CallSite;
use maquette_units::{Rank, Time};
use rustc_hash::FxHashMap;

use crate::{Location, Region, Site, Spread, Subject};

/// The call sites of a run, the longest first. The copies that a compiler makes of one line are one site.
pub(crate) struct Sites {
    pub all: Vec<Site>,
    pub positions: FxHashMap<CallSite, u32>,
}

impl Sites {
    pub fn new(subject: &dyn Subject, profile: &Profile) -> Self {
        let mut positions: FxHashMap<CallSite, u32> = uses(profile).map(|used| (used.site, 0)).collect();
        let mut raw: Vec<_> = positions.keys().copied().collect();
        raw.sort_unstable();
        let (mut known, mut blanks) = (BTreeMap::new(), Vec::new());
        for (site, location) in raw.iter().zip(subject.locate(&raw)) {
            let is_unknown = location == Location::default();
            let offset = if is_unknown { site.address() } else { location.line.map_or(location.offset, |_| 0) };
            let position =
                known.entry((site.function(), Location { offset, ..location.clone() })).or_insert_with(|| {
                    blanks.push(Site { call: call_name(site.function()), location, ..Site::default() });
                    blanks.len() as u32 - 1
                });
            positions.insert(*site, *position);
        }
        let mut sites: Vec<_> = (0..).zip(total(profile, blanks, |site| positions[&site] as usize)).collect();
        sites.sort_by_key(|(_, site)| Reverse(site.time.mean));
        let mut sorted = vec![0; sites.len()];
        (0..).zip(&sites).for_each(|(new, &(old, _))| sorted[old] = new);
        positions.values_mut().for_each(|position| *position = sorted[*position as usize]);
        Self { all: sites.into_iter().map(|(_, site)| site).collect(), positions }
    }

    /// The same by function.
    pub fn calls(&self, profile: &Profile) -> Vec<Site> {
        let mut names: Vec<_> = self.all.iter().map(|site| site.call).collect();
        names.sort_unstable();
        names.dedup();
        let of_site: Vec<_> = self.all.iter().map(|site| names.partition_point(|&name| name < site.call)).collect();
        let blanks = names.into_iter().map(|call| Site { call, ..Site::default() }).collect();
        let mut calls = total(profile, blanks, |site| of_site[self.positions[&site] as usize]);
        calls.sort_by_key(|call| Reverse(call.time.mean));
        calls
    }

    /// The position of each of a rank's own sites.
    pub fn of_rank(&self, uses: &[SiteUse]) -> Vec<u32> {
        uses.iter().map(|used| self.positions[&used.site]).collect()
    }
}

pub(crate) fn call_name(function: u16) -> &'static str {
    if function == 0 { "MPI" } else { maquette_functions::name(function) }
}

pub(crate) fn uses(profile: &Profile) -> impl Iterator<Item = &SiteUse> {
    profile.ranks.iter().flat_map(|rank| &rank.sites)
}

/// Fills in each row from the sites that `row_of` gives to it.
fn total(profile: &Profile, mut rows: Vec<Site>, row_of: impl Fn(CallSite) -> usize) -> Vec<Site> {
    let mut sums = vec![(Spreader::default(), 0.0, 0.0); rows.len()];
    let mut own: FxHashMap<usize, f64> = FxHashMap::default();
    for (rank, found) in (0..).map(Rank).zip(&profile.ranks) {
        for used in &found.sites {
            let row = row_of(used.site);
            let (Site { call, sent, .. }, (_, count, waiting)) = (&mut rows[row], &mut sums[row]);
            *sent = Load { messages: sent.messages + used.sends, bytes: sent.bytes + used.bytes };
            (*count, *waiting) = (*count + calls(call, used), *waiting + used.waiting);
            *own.entry(row).or_default() += used.communication + used.waiting;
        }
        own.drain().for_each(|(row, seconds)| sums[row].0.add(rank, seconds));
    }
    let ranks = profile.ranks.len() as u32;
    for (row, (time, count, waiting)) in rows.iter_mut().zip(sums) {
        (row.time, row.count) = (time.finish(ranks), count.round() as u64);
        row.waiting = Time::from_seconds(waiting / f64::from(ranks));
    }
    rows
}

/// Ops do not say where a call ends, but most functions start one request or wait for one.
fn calls(function: &str, used: &SiteUse) -> f64 {
    const IMMEDIATE: &str = "I Start Put Get Accumulate Rput Rget Raccumulate Fetch_and_op Compare_and_swap File_i";
    let is_immediate = |name: &str| IMMEDIATE.split(' ').any(|start| name.starts_with(start));
    match function {
        "MPI_Wait" | "MPI_Waitany" => used.waits,
        "MPI_Startall" | "MPI_Isendrecv" | "MPI_Isendrecv_replace" => used.calls,
        _ if function.strip_prefix("MPI_").is_some_and(is_immediate) => used.starts.max(used.calls),
        _ => used.calls,
    }
}

pub(crate) fn computation(profile: &Profile) -> Spread {
    let mut spreader = Spreader::default();
    (0..).zip(&profile.ranks).for_each(|(rank, found)| spreader.add(Rank(rank), found.computation + found.sleep));
    spreader.finish(profile.ranks.len() as u32)
}

pub(crate) fn regions(profile: &Profile) -> Vec<Region> {
    let mut sums: BTreeMap<&str, (Spreader, u64, [f64; 4])> = BTreeMap::new();
    for (rank, found) in (0..).map(Rank).zip(&profile.ranks) {
        for used in &found.regions {
            let name = if used.name == 0 { "MPI_Pcontrol(1)" } else { &profile.region_names[used.name as usize] };
            let (time, count, parts) = sums.entry(name).or_default();
            let Split { computation, communication, waiting, sleep } = used.split;
            let own = [computation, communication, waiting, sleep].map(Time::seconds);
            time.add(rank, own.iter().sum());
            *count += used.entries;
            parts.iter_mut().zip(own).for_each(|(sum, part)| *sum += part);
        }
    }
    let ranks = profile.ranks.len() as u32;
    let regions = sums.into_iter().map(|(name, (time, count, parts))| {
        let [computation, communication, waiting, sleep] = parts.map(|sum| Time::from_seconds(sum / f64::from(ranks)));
        let split = Split { computation, communication, waiting, sleep };
        Region { name: name.to_owned(), count, time: time.finish(ranks), split }
    });
    let mut regions: Vec<_> = regions.collect();
    regions.sort_by_key(|region| Reverse(region.time.mean));
    regions
}

/// Takes the times of ranks in their order, and some may be missing.
#[derive(Clone, Copy, Default)]
struct Spreader {
    spread: Spread,
    sum: f64,
    next: u32,
}

impl Spreader {
    fn add(&mut self, rank: Rank, seconds: f64) {
        if rank.0 > self.next {
            self.compare(Rank(self.next), Time::ZERO);
        }
        self.compare(rank, Time::from_seconds(seconds));
        (self.sum, self.next) = (self.sum + seconds, rank.0 + 1);
    }

    fn compare(&mut self, rank: Rank, time: Time) {
        let spread = &mut self.spread;
        if rank == Rank(0) || time < spread.least {
            (spread.least, spread.least_rank) = (time, rank);
        }
        if time > spread.most {
            (spread.most, spread.most_rank) = (time, rank);
        }
    }

    fn finish(mut self, ranks: u32) -> Spread {
        if self.next < ranks {
            self.compare(Rank(self.next), Time::ZERO);
        }
        Spread { mean: Time::from_seconds(self.sum / f64::from(ranks)), ..self.spread }
    }
}
