//! Watches each op as it is carried out. A run without a probe pays one branch for an op and one for a message.

mod balance;
mod hooks;
mod profile;
mod regions;
mod setting;
mod traffic;

use maquette_ops::CallSite;
use maquette_units::{Rank, Time};
use rustc_hash::FxHashMap;

use crate::actor::Work;
use balance::Balancer;
pub use balance::{Balance, Phase, Phases};
pub use profile::{Call, Profile, RankProfile, RegionUse, SiteUse};
use regions::Regions;
pub use setting::{Detail, Setting};
use traffic::Counter;
pub use traffic::{Load, Pair, Traffic};

/// What is kept of a rank between its ops.
#[derive(Default)]
struct Watch {
    profile: RankProfile,
    /// The position in `profile.sites` of its latest call.
    current: usize,
    /// Whether that call has begun to wait.
    has_waited: bool,
    /// Whether its op was blocked, and so will be attempted again.
    is_blocked: bool,
    /// Whether the log's last entry is of that call.
    is_logged: bool,
    /// When it came to the meeting of all ranks, until its next op.
    met: Option<Time>,
    /// When its latest poll began, until it works or waits for a request.
    polling: Option<Time>,
    weight: f64,
    regions: Regions,
}

/// The other end of a request, and when and with which function its owner started it.
#[derive(Clone, Copy, Default)]
struct Origin {
    peer: Option<Rank>,
    started: Time,
    function: u16,
}

pub(crate) struct Probe {
    watches: Vec<Watch>,
    /// The position of each rank's call sites in its profile.
    positions: FxHashMap<(Rank, CallSite), u32>,
    /// By the number of the request.
    origins: Vec<Origin>,
    /// How many more calls may be logged.
    room: usize,
    names: FxHashMap<String, u32>,
    counter: Option<Counter>,
    balancer: Option<Balancer>,
}

impl Probe {
    /// Notes the site of an op, and says whether the op begins a call. A loop that only starts requests is one call.
    ///
    /// A request with no site belongs to the call before it.
    fn enter(&mut self, rank: Rank, site: CallSite, work: Work) -> bool {
        let watch = &mut self.watches[rank.index()];
        let (sites, starts) = (&mut watch.profile.sites, matches!(work, Work::Start(_)));
        if starts && site == CallSite::OUTSIDE && !sites.is_empty() {
            return false;
        }
        let is_elsewhere = sites.get(watch.current).is_none_or(|current| current.site != site);
        if is_elsewhere {
            // Loops visit their sites in the order in which they first met them.
            watch.current = match sites.get(watch.current + 1) {
                Some(next) if next.site == site => watch.current + 1,
                _ => *self.positions.entry((rank, site)).or_insert_with(|| {
                    sites.push(SiteUse { site, ..SiteUse::default() });
                    sites.len() as u32 - 1
                }) as usize,
            };
        }
        let begins = is_elsewhere || (starts && watch.has_waited);
        watch.is_logged &= !begins;
        watch.has_waited = !starts;
        let weight = watch.counted_weight();
        let used = &mut watch.profile.sites[watch.current];
        used.visits += u64::from(begins);
        used.calls += if begins { weight } else { 0.0 };
        used.starts += if starts { weight } else { 0.0 };
        used.waits += if matches!(work, Work::Wait(_)) { weight } else { 0.0 };
        begins
    }

    fn log(&mut self, rank: Rank, call: Call) {
        let watch = &mut self.watches[rank.index()];
        if watch.profile.logged_until.is_some() {
            return;
        }
        let is_sleep = call.site.is_none();
        match watch.profile.log.last_mut() {
            Some(last) if last.end == call.start && last.site == call.site && (watch.is_logged || is_sleep) => {
                (last.end, last.waiting) = (call.end, last.waiting + call.waiting);
                if call.ready != Time::NEVER {
                    (last.ready, last.peer) = (call.ready, call.peer);
                }
            }
            _ if self.room == 0 => watch.profile.logged_until = Some(call.start),
            _ => {
                self.room -= 1;
                watch.profile.log.push(call);
            }
        }
        watch.is_logged = !is_sleep;
    }
}

impl Watch {
    fn note_poll(&mut self, work: Work, is_over: bool, start: Time) {
        match work {
            Work::Ask => self.polling = Some(start),
            Work::Wait(_) if is_over => self.polling = None,
            _ => {}
        }
    }

    /// Calls do not count while `MPI_Pcontrol` has stopped the profile.
    fn counted_weight(&self) -> f64 {
        if self.regions.is_stopped() { 0.0 } else { self.weight }
    }
}
