//! The engine's side of a probe.

use maquette_machine::Partition;
use maquette_units::{Bytes, Rank, Time};
use rustc_hash::FxHashMap;

use super::{Balancer, Call, Counter, Detail, Origin, Probe, Profile, RankProfile, Setting, Watch};
use crate::actor::{Queued, Work};
use crate::message::Message;
use crate::request::{Party, Progress};
use crate::store::Id;
use crate::{Engine, Split};

/// A rank that computes longer than this after a poll was not just waiting for its answer.
const LONGEST_GAP: Time = Time::from_nanos(1000);

impl Engine {
    /// As [`new`](Self::new), with all that a setting asks for.
    pub fn with(partition: &Partition, setting: &Setting) -> Self {
        let mut engine = Self::under(partition.clone(), setting.scale, setting.conditions);
        let Setting { detail, balance, .. } = setting;
        engine.probe = (*detail != Detail::default() || balance.is_some()).then(|| {
            Box::new(Probe {
                watches: (0..partition.ranks()).map(|_| Watch { weight: 1.0, ..Watch::default() }).collect(),
                positions: FxHashMap::default(),
                origins: Vec::new(),
                room: detail.log,
                names: FxHashMap::default(),
                counter: detail.traffic.then(|| Counter::new(partition)),
                balancer: balance.clone().map(|balance| Balancer::new(balance, partition, setting.scale.main)),
            })
        });
        engine
    }

    /// From now on each op of `rank` stands for `weight` ops in the profile.
    #[inline]
    pub fn weigh(&mut self, rank: Rank, weight: f64) {
        if let Some(probe) = &mut self.probe {
            probe.watches[rank.index()].weight = weight;
        }
    }

    /// Ends the profile, if the setting asked for one.
    pub fn take_profile(&mut self) -> Option<Profile> {
        let probe = self.probe.take()?;
        let mut region_names = vec![String::new(); probe.names.len() + 1];
        probe.names.into_iter().for_each(|(name, number)| region_names[number as usize] = name);
        let ranks = probe.watches.into_iter().zip(&self.actors).map(|(watch, actor)| RankProfile {
            end: actor.clock.at,
            regions: watch.regions.finish(actor.clock.at, actor.split),
            ..watch.profile
        });
        Some(Profile {
            ranks: ranks.collect(),
            region_names,
            traffic: probe.counter.map(Counter::finish),
            phases: probe.balancer.map(Balancer::finish),
        })
    }

    /// A message counts for the call that started its request, wherever the rank is by now.
    #[inline(never)]
    pub(crate) fn count_message(&mut self, id: Id<Message>) {
        let Some(Probe { counter: Some(counter), origins, watches, .. }) = self.probe.as_deref_mut() else { return };
        let message = &self.messages[id];
        let request = message.sender.or(message.receiver).map(|party| match party {
            Party::Request(request) => request,
            Party::Task(task) => self.tasks[task].request,
            Party::Journey(journey) => self.windows.journeys[journey].request,
        });
        let origin = request.and_then(|request| origins.get(request.number() as usize));
        counter.count(message, origin.map_or(0, |origin| origin.function), watches[message.from.index()].weight);
    }

    pub(crate) fn admit_region(&mut self, level: i32, name: String) -> Work {
        let number = self.probe.as_mut().filter(|_| !name.is_empty()).map(|probe| {
            let next = probe.names.len() as u32 + 1;
            *probe.names.entry(name).or_insert(next)
        });
        Work::Region(level, number.unwrap_or(0))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn attempt_probed(&mut self, rank: Rank, mut op: Queued) -> bool {
        if !std::mem::take(&mut self.watch(rank).is_blocked) {
            op = self.arrive_at(rank, op);
        }
        let (work, actor) = (op.work, &self.actors[rank.index()]);
        let (start, before) = (actor.clock.at, actor.split);
        let (cause, is_collective) = self.look_at(work, start);
        let goes_on = self.attempt_plainly(rank, op);
        if let Work::Meet = work {
            // The last rank to come moves the clocks of the others, who then skip this op.
            self.watch(rank).met = Some(start);
            return goes_on;
        }
        self.watch(rank).is_blocked = !goes_on;
        let (end, split) = (self.actors[rank.index()].clock.at, self.actors[rank.index()].split);
        self.watch(rank).note_poll(work, goes_on, start);
        if end > start || is_collective || cause.is_some() {
            let (ready, peer) = cause.unwrap_or((Time::NEVER, None));
            self.spend(rank, Call { start, end, waiting: Time::ZERO, ready, peer, site: None }, before, split);
        }
        goes_on
    }

    /// Does what comes before an op, once: its computation, and the counting. Returns what is left of it.
    fn arrive_at(&mut self, rank: Rank, mut op: Queued) -> Queued {
        if let Some(start) = self.watch(rank).met.take() {
            let (end, split) = (self.actors[rank.index()].clock.at, self.actors[rank.index()].split);
            self.spend(
                rank,
                Call { start, end, waiting: Time::ZERO, ready: end, peer: None, site: None },
                split,
                split,
            );
        }
        let probe = self.probe.as_mut().expect("it is probed");
        let is_call = matches!(op.work, Work::Start(_) | Work::Wait(_) | Work::Ask | Work::Meet);
        let begins = is_call && probe.enter(rank, op.site, op.work);
        let weight = probe.watches[rank.index()].weight;
        if let Some(balancer) = &mut probe.balancer {
            balancer.adjust(rank, &mut op, begins, weight);
        }
        let before = self.actors[rank.index()].split.computation;
        if op.compute > Time::ZERO {
            self.compute(rank, op.compute);
        }
        let (clock, split) = (self.actors[rank.index()].clock.at, self.actors[rank.index()].split);
        let watch = self.watch(rank);
        watch.profile.computation += weight * (split.computation - before).seconds();
        watch.polling.take_if(|_| op.compute > LONGEST_GAP);
        if let Work::Region(level, name) = op.work {
            watch.regions.control(level, name, clock, split);
        }
        Queued { compute: Time::ZERO, ..op }
    }

    /// Returns when and by whom a wait that blocks is released, and whether the op starts a collective.
    fn look_at(&mut self, work: Work, clock: Time) -> (Option<(Time, Option<Rank>)>, bool) {
        let (Work::Start(id) | Work::Wait(id)) = work else { return (None, false) };
        let (probe, request) = (self.probe.as_mut().expect("it is probed"), &self.requests[id]);
        let number = id.number() as usize;
        if let Work::Wait(_) = work {
            let Progress::Complete(completion) = request.progress else { return (None, false) };
            let Origin { peer, started, .. } = probe.origins.get(number).copied().unwrap_or_default();
            // Hardware may have had all that a collective needs long before this member entered it.
            let ready = if peer.is_none() { completion.ready.max(started) } else { completion.ready };
            let peer = if ready == started { Some(request.owner) } else { peer };
            let blocks = completion.done.at > probe.watches[request.owner.index()].polling.unwrap_or(clock);
            return (blocks.then_some((ready, peer)), false);
        }
        let sent = |bytes: Bytes, watch: &mut Watch| {
            let weight = watch.counted_weight();
            let used = &mut watch.profile.sites[watch.current];
            (used.sends, used.bytes) = (used.sends + weight, used.bytes + weight * bytes.0 as f64);
        };
        let watch = &mut probe.watches[request.owner.index()];
        let peer = match request.progress {
            Progress::Send(message) => {
                sent(self.messages[message].bytes, watch);
                Some(self.messages[message].to)
            }
            Progress::Receive(message) => Some(self.messages[message].from),
            Progress::Collective(task) => {
                sent(self.schedules[self.tasks[task].schedule].bytes(), watch);
                None
            }
            Progress::Access(journey) => {
                let access = self.windows.journeys[journey].access;
                sent(Bytes(access.sent.0.saturating_add(access.fetched.0)), watch);
                Some(access.target)
            }
            Progress::File(trip) => {
                sent(self.storage.trips[trip].visit.bytes, watch);
                None
            }
            Progress::Held(_) | Progress::Complete(_) => None,
        };
        let function = watch.profile.sites[watch.current].site.function();
        if probe.origins.len() <= number {
            probe.origins.resize(2 * number + 1, Origin::default());
        }
        probe.origins[number] = Origin { peer, started: clock, function };
        (None, matches!(request.progress, Progress::Collective(_)))
    }

    /// Books the time of an op, given the rank's totals on either side of it.
    fn spend(&mut self, rank: Rank, mut call: Call, before: Split, after: Split) {
        let watch = self.watch(rank);
        let span = call.end - call.start;
        if after.sleep > before.sleep {
            watch.profile.sleep += watch.weight * span.seconds();
        } else {
            let (weight, communication) = (watch.counted_weight(), after.communication - before.communication);
            (call.site, call.waiting) = (Some(watch.current as u32), span - communication);
            let used = &mut watch.profile.sites[watch.current];
            used.communication += weight * communication.seconds();
            used.waiting += weight * call.waiting.seconds();
        }
        self.probe.as_mut().expect("it is probed").log(rank, call);
    }

    fn watch(&mut self, rank: Rank) -> &mut Watch {
        &mut self.probe.as_mut().expect("it is probed").watches[rank.index()]
    }
}
