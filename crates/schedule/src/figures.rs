//! Waits and slowdowns, over all jobs and by groups of them.

use std::collections::BTreeMap;
use std::str::FromStr;

use maquette_batch::Name;
use maquette_joblog::Log;
use maquette_report::words::grouped;
use rayon::prelude::*;
use serde::Serialize;

use crate::replay::Stay;
use crate::words::named;

/// A shorter job counts as this long, in seconds, so that its slowdown does not swamp the mean.
const LEAST_RUN: i64 = 10;
/// Waits this near each other agree, in seconds, whatever their ratio.
const NEAR: f64 = 60.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    pub median: f64,
    pub p95: f64,
}

impl Spread {
    /// Percentiles lie between their two nearest values.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        // None is negative, so their bits order as they do, and faster.
        let mut values = Vec::from_iter(values.map(f64::to_bits));
        let (last, sum) =
            (values.len().checked_sub(1)? as f64, values.iter().copied().map(f64::from_bits).sum::<f64>());
        let mut percentile = |share: f64| {
            let (_, &mut below, rest) = values.select_nth_unstable((share * last) as usize);
            let [below, above] = [below, rest.iter().copied().min().unwrap_or(below)].map(f64::from_bits);
            below + (above - below) * (share * last).fract()
        };
        Some(Self { mean: sum / (last + 1.0), median: percentile(0.5), p95: percentile(0.95) })
    }

    pub fn values(self) -> [f64; 3] {
        [self.mean, self.median, self.p95]
    }
}

/// How near a replay comes to the log, over the jobs whose start it records.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Agreement {
    pub wait_seconds: Spread,
    /// Of the difference between a job's two waits.
    pub error_seconds: Spread,
    /// The share of the jobs whose waits are within a factor of two, or a minute.
    pub within_twofold: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    pub jobs: usize,
    pub core_hours: f64,
    pub wait_seconds: Spread,
    pub bounded_slowdown: Spread,
    pub recorded: Option<Agreement>,
}

impl Figures {
    pub fn of<'a>(stays: impl ExactSizeIterator<Item = &'a Stay> + Clone) -> Self {
        let pairs = stays.clone().filter_map(|stay| Some((stay.wait as f64, stay.recorded_wait? as f64)));
        let agreement = || {
            let agree = |&(ours, theirs): &(f64, f64)| (ours - theirs).abs() <= NEAR.max(ours.min(theirs));
            Some(Agreement {
                wait_seconds: Spread::of(pairs.clone().map(|(_, theirs)| theirs))?,
                error_seconds: Spread::of(pairs.clone().map(|(ours, theirs)| (ours - theirs).abs()))?,
                within_twofold: pairs.clone().filter(agree).count() as f64 / pairs.clone().count() as f64,
            })
        };
        let slowdown = |stay: &Stay| ((stay.wait + stay.run) as f64 / stay.run.max(LEAST_RUN) as f64).max(1.0);
        Self {
            jobs: stays.len(),
            core_hours: stays.clone().map(|stay| stay.run as f64 * f64::from(stay.cores) / 3600.0).sum(),
            wait_seconds: Spread::of(stays.clone().map(|stay| stay.wait as f64)).unwrap_or_default(),
            bounded_slowdown: Spread::of(stays.clone().map(slowdown)).unwrap_or_default(),
            recorded: agreement(),
        }
    }
}

/// What jobs are told apart by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// The cores that they asked for, in powers of four.
    Size,
    /// The partition that the log names.
    Partition,
    /// Who submitted them.
    User,
}

impl Grouping {
    /// In the order in which they are shown.
    pub const ALL: [Self; 3] = [Self::Size, Self::Partition, Self::User];

    pub(crate) fn name(self) -> &'static str {
        ["size", "partition", "user"][self as usize]
    }

    /// Sizes come in order, and the others by their use of the machine.
    pub(crate) fn figures(self, stays: &[Stay], log: &Log) -> Vec<(String, Figures)> {
        let mut groups: BTreeMap<u32, Vec<&Stay>> = BTreeMap::new();
        for stay in stays {
            let job = &log.jobs[stay.job as usize];
            let key = [u64::from(job.cores).next_power_of_two().ilog2().div_ceil(2), job.partition.0, job.user.0];
            groups.entry(key[self as usize]).or_default().push(stay);
        }
        let name = |key: u32| match self {
            Self::Size if key == 0 => "1 core".to_owned(),
            Self::Size => format!("{} to {} cores", grouped(4u64.pow(key - 1) + 1), grouped(4u64.pow(key))),
            Self::Partition | Self::User => named(log.names.text(Name(key))),
        };
        let mut all: Vec<_> =
            groups.into_par_iter().map(|(key, stays)| (name(key), Figures::of(stays.into_iter()))).collect();
        if self != Self::Size {
            all.sort_by(|(_, a), (_, b)| b.core_hours.total_cmp(&a.core_hours));
        }
        all
    }
}

impl FromStr for Grouping {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|one| one.name().eq_ignore_ascii_case(text)).ok_or("give size, partition or user")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_lie_between_their_neighbours() {
        assert_eq!(
            Spread::of([30.0, 0.0, 10.0, 20.0].into_iter()).unwrap().values().map(f64::round),
            [15.0, 15.0, 28.0]
        );
        assert_eq!(Spread::of([7.0].into_iter()).unwrap().values(), [7.0; 3]);
        assert_eq!(Spread::of([].into_iter()), None);
    }
}
