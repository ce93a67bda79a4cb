//! Times a subject once with a profile, and then under each change.

use std::sync::Arc;

use maquette_engine::{Balance, Detail, Fidelity, Pair, Phases, Profile, Setting, Traffic};
use maquette_machine::Partition;
use maquette_ops::CallSite;
use maquette_placement::{Flow, improve};
use maquette_units::{Bytes, Time};
use miette::Result;
use rustc_hash::FxHashMap;

use crate::crew::{Crew, Job};
use crate::judge::Evidence;
use crate::tables::{self, Sites};
use crate::{Analysis, Subject, Timed, Timeline, Watch, WhatIf, links, path, phases};

/// How many calls are logged, at 48 bytes each: for the critical path and a page, and for an export.
const LOGGED_CALLS: usize = 1 << 22;
const EXPORTED_CALLS: usize = 1 << 24;
/// Timings run side by side only while they have no more ranks than this together, to spare the host's memory.
const RANKS_AT_ONCE: usize = 1 << 19;
/// No placement is sought for a run that loses a smaller share to latency and bandwidth together.
const WORTH_A_SEARCH: f64 = 0.05;
const TIMINGS: usize = 8;

/// What an analysis keeps besides the usual.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Every span of every rank, and not just what a page can show.
    pub full_timeline: bool,
}

/// A timing under a change.
pub(crate) struct Trial {
    pub what_if: WhatIf,
    pub time: Time,
    /// The mean seconds of communication and of waiting at each site.
    pub sites: FxHashMap<CallSite, [f64; 2]>,
    phases: Option<Phases>,
}

#[derive(Clone, Copy)]
struct Case<'a> {
    subject: &'a dyn Subject,
    partition: &'a Partition,
    setting: &'a Setting,
}

/// Finds where a subject's time goes on a partition, and what holds it back. It times it about seven times.
pub fn analyse(
    subject: &dyn Subject,
    partition: &Partition,
    setting: &Setting,
    options: Options,
    watch: Watch,
) -> Result<Analysis> {
    let case = Case { subject, partition, setting };
    let cores = std::thread::available_parallelism().map_or(1, Into::into);
    let mut crew =
        Crew { threads: cores.min(RANKS_AT_ONCE / partition.ranks() as usize), watch, planned: TIMINGS, done: 0 };
    let [mut balance, mut latency, mut bandwidth, mut contention, mut placement, mut everything] = [const { None }; 6];

    let mut first = None;
    let log = if options.full_timeline { EXPORTED_CALLS } else { LOGGED_CALLS };
    crew.run([
        Box::new(|watch| {
            first = Some(case.profile(Detail { sites: true, traffic: true, log }, watch)?);
            Ok(())
        }),
        case.job(WhatIf::Latency, true, None, &mut latency),
    ])?;
    let (timed, mut profile) = first.expect("its job has run");
    let (sites, traffic) = (Sites::new(subject, &profile), profile.traffic.take().unwrap_or_default());
    let computation = tables::computation(&profile);
    // A shortcut sends no messages that could meet, or show where ranks belong.
    let is_simulated = timed.measurement.as_ref().is_none_or(|measurement| measurement.estimated == Time::ZERO);
    let has_network = partition.nodes() > 1 && is_simulated;

    // The work of each phase is the same on any network, so the quickest timing measures it.
    let borders = (computation.most > Time::ZERO).then(|| phases::borders(&profile, &sites));
    crew.run([
        case.job(WhatIf::Contention, has_network, None, &mut contention),
        case.job(WhatIf::Bandwidth, true, borders.clone().map(Arc::new), &mut bandwidth),
    ])?;
    let measured = bandwidth.as_mut().and_then(|trial: &mut Trial| trial.phases.take());
    let unevenness = measured.as_ref().and_then(|phases| phases::unevenness(phases, &sites));
    let even = borders.map(|borders| Arc::new(Balance { measured, ..borders }));
    let before = timed.outcome.duration;
    let on_network =
        [&latency, &bandwidth].into_iter().flatten().fold(Time::ZERO, |sum, trial| sum + (before - trial.time));
    let may_move = has_network && traffic.block == 1 && on_network > before.scaled(WORTH_A_SEARCH);
    crew.run([
        Box::new(|watch| {
            placement = may_move.then(|| case.best_placement(&traffic, before, watch)).transpose()?;
            Ok(())
        }),
        case.job(WhatIf::Balance, even.is_some(), even.clone(), &mut balance),
        case.job(WhatIf::Everything, true, even, &mut everything),
    ])?;

    // Work that is spread along a chain of ranks lengthens the chain. No balancer would do that.
    if balance.as_ref().is_some_and(|trial: &Trial| trial.time > before) {
        let mut unbalanced = None;
        crew.run([case.job(WhatIf::Everything, true, None, &mut unbalanced)])?;
        everything = everything.into_iter().chain(unbalanced).min_by_key(|trial: &Trial| trial.time);
    }

    let (until, is_cut) = logged(&profile);
    let networks = links::networks(partition, traffic.links, before);
    let mut analysis = Analysis {
        verdict: Default::default(),
        computation,
        calls: sites.calls(&profile),
        sites: sites.all.clone(),
        regions: tables::regions(&profile),
        traffic: traffic.pairs,
        traffic_block: traffic.block,
        carried: links::carried(traffic.carried, &networks),
        networks,
        critical_path: path::critical_path(&profile, &sites, until),
        timeline: Timeline::new(&profile, &sites, (until, is_cut), options.full_timeline),
    };
    let trials = [balance, latency, bandwidth, contention, placement, everything].into_iter().flatten().collect();
    analysis.verdict =
        Evidence { analysis: &analysis, partition, timed: &timed, sites: &sites, unevenness, trials }.verdict();
    Ok(analysis)
}

/// Just who sends how much to whom, from one timing.
pub fn traffic(subject: &dyn Subject, partition: &Partition, setting: &Setting, watch: Watch) -> Result<Traffic> {
    let detail = Detail { traffic: true, ..Detail::default() };
    Ok(Case { subject, partition, setting }.profile(detail, watch)?.1.traffic.unwrap_or_default())
}

/// The traffic as the search for a placement takes it.
pub fn flows(traffic: &Traffic) -> maquette_placement::Traffic {
    let flow = |&Pair { from, to, load }| Flow {
        from,
        to,
        bytes: Bytes(load.bytes as u64),
        messages: load.messages.ceil() as u64,
    };
    traffic.pairs.iter().map(flow).collect()
}

/// Just the full timeline, from one timing.
pub fn timeline(subject: &dyn Subject, partition: &Partition, setting: &Setting, watch: Watch) -> Result<Timeline> {
    let detail = Detail { sites: true, traffic: false, log: EXPORTED_CALLS };
    let (_, profile) = Case { subject, partition, setting }.profile(detail, watch)?;
    Ok(Timeline::new(&profile, &Sites::new(subject, &profile), logged(&profile), true))
}

/// Up to when every rank's log is whole, and whether that is before the end.
fn logged(profile: &Profile) -> (Time, bool) {
    let cut = profile.ranks.iter().filter_map(|rank| rank.logged_until).min();
    (cut.or_else(|| profile.ranks.iter().map(|rank| rank.end).max()).unwrap_or_default(), cut.is_some())
}

impl<'a> Case<'a> {
    fn profile(self, detail: Detail, watch: Watch) -> Result<(Timed, Profile)> {
        let mut timed = self.subject.time(self.partition, &Setting { detail, ..self.setting.clone() }, watch)?;
        let profile = timed.profile.take().expect("the subject has honoured its setting");
        Ok((timed, profile))
    }

    /// A job that fills `slot`, if the change `matters`.
    fn job(
        self,
        what_if: WhatIf,
        matters: bool,
        balance: Option<Arc<Balance>>,
        slot: &'a mut Option<Trial>,
    ) -> Job<'a> {
        Box::new(move |watch| {
            *slot = matters.then(|| self.trial(what_if, balance, watch)).transpose()?;
            Ok(())
        })
    }

    /// It takes as long as `before` if the search finds nothing better.
    fn best_placement(self, traffic: &Traffic, before: Time, watch: Watch) -> Result<Trial> {
        let best = improve(self.partition, &flows(traffic), before, |partition| {
            Case { partition, ..self }.trial(WhatIf::Placement, None, watch).map(|trial| (trial.time, trial))
        })?;
        let none = || Trial { what_if: WhatIf::Placement, time: before, sites: FxHashMap::default(), phases: None };
        Ok(best.map_or_else(none, |best| best.timed))
    }

    fn trial(self, what_if: WhatIf, balance: Option<Arc<Balance>>, watch: Watch) -> Result<Trial> {
        let (partition, mut setting) = (self.partition.clone(), Setting { balance, ..self.setting.clone() });
        let partition = &match what_if {
            WhatIf::Balance | WhatIf::Placement => partition,
            WhatIf::Latency => partition.without_latency(),
            WhatIf::Bandwidth => partition.with_unlimited_bandwidth(),
            WhatIf::Contention => partition.without_contention(),
            WhatIf::Everything => partition.without_latency().with_unlimited_bandwidth(),
        };
        if matches!(what_if, WhatIf::Bandwidth | WhatIf::Everything) {
            // Packets that take no time never meet.
            setting.conditions.fidelity = Fidelity::Fast;
        }
        let detail = Detail { sites: true, ..Detail::default() };
        let (timed, profile) = Case { partition, setting: &setting, ..self }.profile(detail, watch)?;
        let (mut sites, ranks) = (FxHashMap::default(), f64::from(partition.ranks()));
        for used in tables::uses(&profile) {
            let [communication, waiting]: &mut [f64; 2] = sites.entry(used.site).or_default();
            *communication += used.communication / ranks;
            *waiting += used.waiting / ranks;
        }
        Ok(Trial { what_if, time: timed.outcome.duration, sites, phases: profile.phases })
    }
}
