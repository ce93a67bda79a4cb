//! From the gains to one cause, and the site to look at.

use maquette_machine::Partition;
use maquette_units::Time;

use crate::inquiry::Trial;
use crate::phases::Unevenness;
use crate::tables::Sites;
use crate::{Analysis, Cause, Gain, Timed, Verdict, WhatIf};

/// A smaller gain does not count as holding a run back, unless all changes together gain [`NOTABLE_TOGETHER`].
pub(crate) const NOTABLE: f64 = 0.1;
const NOTABLE_TOGETHER: f64 = 0.3;
/// Some waiting is part of most algorithms.
const NOTABLE_SERIAL: f64 = 0.2;
/// Placement and contention act through bandwidth and latency. They are the cause if they explain this much of those.
const PLACEMENT_OF_BANDWIDTH: f64 = 0.45;
const PLACEMENT_OF_LATENCY: f64 = 0.75;
const CONTENTION_OF_BANDWIDTH: f64 = 0.75;

pub(crate) struct Evidence<'a> {
    pub analysis: &'a Analysis,
    pub partition: &'a Partition,
    pub timed: &'a Timed,
    pub sites: &'a Sites,
    pub unevenness: Option<Unevenness>,
    pub trials: Vec<Trial>,
}

impl Evidence<'_> {
    pub fn verdict(&self) -> Verdict {
        let time = self.timed.outcome.duration;
        let mut verdict =
            Verdict { time, gains: self.trials.iter().map(|trial| self.gain(trial)).collect(), ..Verdict::default() };
        let (idle, files) = (self.idle_when_ideal(&verdict), self.file_times());
        verdict.cause = match cause(&verdict, self.share(idle)) {
            Cause::Serialisation if files.iter().sum::<f64>() > idle.seconds() / 2.0 => Cause::Files,
            cause => cause,
        };
        verdict.site = match verdict.cause {
            Cause::Computation => None,
            Cause::Files => (0..files.len()).max_by(|&a, &b| files[a].total_cmp(&files[b])),
            Cause::Serialisation => {
                self.trials.last().and_then(|ideal| self.best_site(&self.by_site(ideal), |_, then| then[1]))
            }
            cause => cause.cure().and_then(|what_if| verdict.gain(what_if)?.site),
        };
        (verdict.headline, verdict.sentences) = self.explain(&verdict);
        verdict
    }

    pub fn share(&self, time: Time) -> f64 {
        time.seconds() / self.timed.outcome.duration.max(Time(1)).seconds()
    }

    /// How long a rank would still wait with perfect balance on a perfect network.
    pub fn idle_when_ideal(&self, verdict: &Verdict) -> Time {
        let ideal = verdict.gain(WhatIf::Everything).map_or(Time::ZERO, |gain| gain.time);
        ideal - self.analysis.computation.mean - self.unexplained()
    }

    /// The seconds for which the file system holds the run up at each site.
    ///
    /// On a perfect network nothing else takes time to communicate. A rank that writes for all shows only on the path.
    fn file_times(&self) -> Vec<f64> {
        let is_of_file = |site: usize| self.analysis.sites[site].call.starts_with("MPI_File_");
        let uses_files = (0..self.analysis.sites.len()).any(is_of_file);
        let Some(ideal) = self.trials.last().filter(|_| uses_files) else { return Vec::new() };
        let mut times = Vec::from_iter(self.by_site(ideal).into_iter().map(|[communication, _]| communication));
        for &(site, time) in self.analysis.critical_path.sites.iter().filter(|it| is_of_file(it.0)) {
            times[site] = times[site].max(time.seconds());
        }
        times
    }

    /// What a shortcut has added without the engine.
    pub fn unexplained(&self) -> Time {
        self.timed.measurement.as_ref().map_or(Time::ZERO, |measurement| measurement.estimated)
    }

    fn gain(&self, trial: &Trial) -> Gain {
        let saved = self.timed.outcome.duration - trial.time;
        let (sites, path) = (&self.analysis.sites, &self.analysis.critical_path);
        let mut on_path = vec![0.0; sites.len()];
        path.sites.iter().for_each(|&(site, time)| on_path[site] = time.seconds());
        let is_whole = path.length == self.timed.outcome.duration;
        // A slow message makes others wait elsewhere, so the network is judged where it communicates, not where they wait.
        let site = self.best_site(&self.by_site(trial), |position, [communication, waiting]| {
            let site = &sites[position];
            let before = [site.time.mean - site.waiting, site.time.mean].map(Time::seconds);
            let drops = [before[0] - communication, before[1] - communication - waiting];
            match trial.what_if {
                WhatIf::Balance | WhatIf::Everything => drops[1],
                // Polls count as waiting, even for a message that is on its way.
                _ if is_whole => on_path[position] * (drops[0] / before[0]).max(drops[1] / before[1]),
                _ => drops[0],
            }
        });
        Gain {
            what_if: trial.what_if,
            time: trial.time.min(self.timed.outcome.duration),
            saved,
            share: self.share(saved),
            site: site.filter(|_| saved > Time::ZERO && self.unexplained() == Time::ZERO),
        }
    }

    fn by_site(&self, trial: &Trial) -> Vec<[f64; 2]> {
        let mut all = vec![[0.0; 2]; self.sites.all.len()];
        for (site, [communication, waiting]) in &trial.sites {
            if let Some(&position) = self.sites.positions.get(site) {
                let sums = &mut all[position as usize];
                *sums = [sums[0] + communication, sums[1] + waiting];
            }
        }
        all
    }

    fn best_site(&self, times: &[[f64; 2]], score: impl Fn(usize, [f64; 2]) -> f64) -> Option<usize> {
        let scores = times.iter().enumerate().map(|(position, &then)| (position, score(position, then)));
        scores.filter(|&(_, score)| score > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(position, _)| position)
    }
}

/// `serial` is the share of the run that no change removes, and that is not work.
fn cause(verdict: &Verdict, serial: f64) -> Cause {
    let share = |what_if| verdict.gain(what_if).map_or(0.0, |gain| gain.share);
    let [balance, latency, bandwidth] = [WhatIf::Balance, WhatIf::Latency, WhatIf::Bandwidth].map(share);
    let (best, placement) = (balance.max(latency).max(bandwidth), share(WhatIf::Placement));
    match () {
        () if serial > best.max(NOTABLE_SERIAL) => Cause::Serialisation,
        () if best < NOTABLE && share(WhatIf::Everything) < NOTABLE_TOGETHER => Cause::Computation,
        () if best == balance => Cause::Imbalance,
        () if best == latency && placement >= PLACEMENT_OF_LATENCY * latency => Cause::Placement,
        () if best == latency => Cause::Latency,
        () if placement >= PLACEMENT_OF_BANDWIDTH * bandwidth => Cause::Placement,
        () if share(WhatIf::Contention) >= CONTENTION_OF_BANDWIDTH * bandwidth => Cause::Contention,
        () => Cause::Bandwidth,
    }
}
