//! The verdict in plain words.

use maquette_units::{Bytes, Time, percent};

use crate::judge::{Evidence, NOTABLE};
use crate::{Cause, Gain, Site, Verdict, WhatIf};

impl Evidence<'_> {
    /// The headline, and the sentences after it.
    pub fn explain(&self, verdict: &Verdict) -> (String, Vec<String>) {
        if self.timed.outcome.messages == 0 && self.analysis.computation.most == Time::ZERO {
            return (
                "Nothing holds it back: it sends no message, and no computation was counted.".to_owned(),
                Vec::new(),
            );
        }
        let site = verdict.site.map(|site| &self.analysis.sites[site]);
        let look = site.map(|site| format!("Look at {}.", site.describe()));
        let details = match verdict.cause {
            Cause::Computation => vec![self.next_best(verdict), Some(FASTER.to_owned())],
            Cause::Imbalance => {
                vec![site.map(|site| format!("Ranks wait in {}.", site.describe())), self.uneven_work(), self.jitter()]
            }
            Cause::Latency => vec![look, self.sender(site, |site| site.sent.messages), Some(FEWER.to_owned())],
            Cause::Bandwidth => {
                vec![look, self.sender(site, |site| site.sent.bytes), self.busiest_link(), Some(LESS.to_owned())]
            }
            Cause::Contention => vec![look, self.busiest_link(), Some(APART.to_owned())],
            Cause::Placement => vec![look, self.busiest_link(), Some(CLOSER.to_owned())],
            Cause::Serialisation => vec![look, self.noise(), Some(OVERLAP.to_owned())],
            Cause::Files => vec![look, Some(STORE.to_owned())],
        };
        let more = [self.other_gains(verdict), self.remaining_work(verdict), self.shortcut(), self.cut()];
        (self.headline(verdict), details.into_iter().chain(more).flatten().collect())
    }

    fn headline(&self, verdict: &Verdict) -> String {
        let subject = match verdict.cause {
            Cause::Computation => {
                let (work, split) = (self.analysis.computation.mean, self.timed.outcome.split);
                let kind =
                    if split.sleep > split.computation { ", most of it asleep or watching the clock" } else { "" };
                return format!("Computation dominates: it takes {} of the time{kind}.", percent(self.share(work)));
            }
            cause @ (Cause::Serialisation | Cause::Files) => {
                let idle = self.idle_when_ideal(verdict);
                let subject = if cause == Cause::Files { "The file system holds it back" } else { "Ranks take turns" };
                return format!(
                    "{subject}: even with perfect balance and a perfect network, each would wait for {idle} ({}).",
                    percent(self.share(idle))
                );
            }
            Cause::Imbalance => "Load imbalance",
            Cause::Latency => "Latency",
            Cause::Bandwidth => "Bandwidth",
            Cause::Contention => "Contention for bandwidth inside the network",
            Cause::Placement => "A bad placement",
        };
        let gain = verdict.cause.cure().and_then(|what_if| verdict.gain(what_if));
        format!("{subject} holds it back{}.", gain.map(|gain| format!(": {}", saving(gain))).unwrap_or_default())
    }

    fn next_best(&self, verdict: &Verdict) -> Option<String> {
        let all = verdict.gain(WhatIf::Everything)?;
        Some(format!("Perfect balance and a perfect network together would save only {}.", percent(all.share)))
    }

    fn uneven_work(&self) -> Option<String> {
        let uneven = self.unevenness.as_ref()?;
        let place = match uneven.site {
            Some(site) => format!("before {}", self.analysis.sites[site].describe()),
            None => "after the last call".to_owned(),
        };
        let ratio = uneven.ratio;
        Some(match uneven.culprit {
            Some(rank) if self.partition.slowdown(self.partition.node_of(rank)) > 1.0 => {
                format!("Rank {rank} is on a slow node, and takes {ratio:.2} times an even share for the work {place}.")
            }
            Some(rank) => format!("Share out the work {place}: rank {rank} has {ratio:.2} times the mean."),
            None => format!(
                "Share out the work {place}: the slowest rank has {ratio:.2} times the mean, and is not always the same."
            ),
        })
    }

    /// What is sent at `site`, or if that only waits, by the call that sends most.
    fn sender(&self, site: Option<&Site>, amount: impl Fn(&Site) -> f64) -> Option<String> {
        let size = |site: &Site| Bytes((site.sent.bytes / site.sent.messages).round() as u64);
        if let Some(site) = site.filter(|site| site.sent.messages > 0.0) {
            return Some(format!("It is called {} times over all ranks, with {} a call.", site.count, size(site)));
        }
        let is_send = |site: &&Site| ["Send", "send", "Start"].iter().any(|part| site.call.contains(part));
        let senders = self.analysis.sites.iter().filter(is_send).filter(|site| amount(site) > 0.0);
        let site = senders.max_by(|a, b| amount(a).total_cmp(&amount(b)))?;
        Some(format!("Most is sent by {}: {} messages of {}.", site.describe(), site.sent.messages.round(), size(site)))
    }

    fn jitter(&self) -> Option<String> {
        let is_measured =
            self.timed.measurement.is_none() && self.timed.outcome.split.sleep < self.timed.outcome.split.computation;
        let moves = self.unevenness.as_ref().is_some_and(|uneven| uneven.culprit.is_none());
        (is_measured && moves).then(|| {
            "Jitter in measuring looks the same, above all in short stretches of work, so check on a quiet host."
                .to_owned()
        })
    }

    fn busiest_link(&self) -> Option<String> {
        let firsts = self.analysis.networks.iter().filter_map(|network| network.busiest.first());
        let (_, name, busy) = firsts.max_by_key(|(_, _, busy)| *busy)?;
        Some(format!("The busiest link, {name}, is in use for {} of the run.", percent(self.share(*busy))))
    }

    fn noise(&self) -> Option<String> {
        let is_noisy = !self.partition.mechanisms().noise.is_empty();
        is_noisy.then(|| "The machine's noise counts here too, since it delays one rank at a time.".to_owned())
    }

    fn other_gains(&self, verdict: &Verdict) -> Option<String> {
        let is_other = |gain: &&Gain| gain.what_if != WhatIf::Everything && Some(gain.what_if) != verdict.cause.cure();
        let others = verdict.gains.iter().filter(is_other).filter(|gain| gain.share >= NOTABLE);
        let others: Vec<_> =
            others.map(|gain| format!("{} would save {}", gain.what_if.label(), percent(gain.share))).collect();
        (!others.is_empty()).then(|| format!("For comparison, {}.", others.join(", and ")))
    }

    fn remaining_work(&self, verdict: &Verdict) -> Option<String> {
        let share = self.share(self.analysis.computation.mean);
        match verdict.cause {
            _ if self.analysis.computation.most == Time::ZERO => Some("No computation was counted.".to_owned()),
            Cause::Computation => None,
            _ => (share > 0.5).then(|| format!("Computation is still the larger part, at {}.", percent(share))),
        }
    }

    fn shortcut(&self) -> Option<String> {
        self.timed.measurement.as_ref()?.shortcut.as_ref()?;
        Some(if self.unexplained() > Time::ZERO {
            let share = percent(self.share(self.unexplained()));
            format!(
                "A shortcut times {share} of it. The tables leave that out, and contention and placement were not tried."
            )
        } else {
            "The tables count each sampled step for all that it stands for. The critical path and the timeline show only \
             the steps that were simulated."
                .to_owned()
        })
    }

    fn cut(&self) -> Option<String> {
        let timeline = &self.analysis.timeline;
        timeline.is_cut.then(|| {
            format!(
                "It has too many calls to keep, so the critical path and the timeline cover its first {}.",
                timeline.end
            )
        })
    }
}

const FASTER: &str = "It needs faster code, faster nodes or more of them.";
const FEWER: &str = "Send fewer and larger messages, or overlap them with work.";
const LESS: &str = "Send less, overlap it with work, or put fewer ranks on a node.";
const APART: &str = "Send less or not all at once, or choose a network with more bandwidth across its middle.";
const CLOSER: &str = "Ranks that talk are far apart. `--map auto` finds that placement, and writes it for a launcher.";
const OVERLAP: &str = "Break the chain: cut the work into smaller pieces, or let ranks work while they wait.";
const STORE: &str = "Read and write less, in larger or collective calls, or overlap that with work.";

fn saving(gain: &Gain) -> String {
    format!("{} would save {} ({})", gain.what_if.label(), gain.saved, percent(gain.share))
}
