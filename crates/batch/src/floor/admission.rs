//! Which queue takes a new job, or why none does.

use maquette_units::Bytes;
use rustc_hash::FxHashMap;

use super::{Due, Entry, Floor, LONGEST, Notice, Slot, State};
use crate::planner::Demand;
use crate::site::Site;
use crate::{Event, Job, JobId, Name, Names, NodeSet, Refusal};

pub struct Admission {
    /// The queues in the order in which they are offered a job that names none.
    offers: Vec<usize>,
    /// The queue and the QOS that each name stands for.
    meanings: Vec<(Option<usize>, Option<usize>)>,
    /// Node-seconds that each user has left, less what the user's unfinished jobs may use.
    quotas: FxHashMap<Name, f64>,
    /// Whether a demand ever fits a queue's shapes and maintenance windows.
    pub(super) verdicts: FxHashMap<(usize, Demand), Result<(), Refusal>>,
}

impl Admission {
    pub fn new(site: &Site) -> Self {
        let mut offers = Vec::from_iter(0..site.queues.len());
        offers.sort_by_key(|&queue| !site.queues[queue].rules.default);
        Self { offers, meanings: Vec::new(), quotas: FxHashMap::default(), verdicts: FxHashMap::default() }
    }
}

impl Floor {
    pub fn submit(&mut self, job: &Job, names: &Names) -> JobId {
        let mut entry = self.entry(job, names);
        let id = entry.id;
        if let Err(refusal) = self.route(&mut entry, names).and_then(|()| self.draw_quota(&entry, names)) {
            self.slots.push(Slot::MAX);
            self.events.push(Event::Refused(id, refusal));
            return id;
        }
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.entries.len() as Slot - 1
        });
        self[slot] = entry;
        self.slots.push(slot);
        self.make_ready(slot);
        id
    }

    fn entry(&mut self, job: &Job, names: &Names) -> Entry {
        let limit = if job.limit > 0 { job.limit } else { job.run }.clamp(1, LONGEST);
        let (id, qos) = (self.slots.len() as JobId, self.meaning(job.qos, names).1);
        Entry { id, job: Job { run: job.run.max(0), limit, ..*job }, qos, ..Entry::default() }
    }

    /// The entry that a job would get.
    pub fn assess(&mut self, job: &Job, names: &Names) -> Result<Entry, Refusal> {
        let mut entry = self.entry(job, names);
        self.route(&mut entry, names).map(|()| entry)
    }

    /// Passes a job on to the policy, once it is eligible and its limits allow.
    pub fn make_ready(&mut self, slot: Slot) {
        let eligible = self[slot].job.eligible;
        if eligible > self.now && eligible != 0 {
            self[slot].state = State::Deferred;
            self[slot].timer = self.set_timer(eligible, Due::Eligible, slot);
        } else {
            self.enter_gate(slot);
        }
    }

    fn meaning(&mut self, name: Name, names: &Names) -> (Option<usize>, Option<usize>) {
        while self.admission.meanings.len() <= name.0 as usize {
            let text = names.text(Name(self.admission.meanings.len() as u32));
            let queue = self.site.queues.iter().position(|queue| queue.rules.name == text);
            let wanted = if text.is_empty() { "normal" } else { text };
            let qos = self.site.centre.qos.iter().position(|qos| qos.name.eq_ignore_ascii_case(wanted));
            self.admission.meanings.push((queue, qos));
        }
        self.admission.meanings[name.0 as usize]
    }

    fn route(&mut self, entry: &mut Entry, names: &Names) -> Result<(), Refusal> {
        if let Some(queue) = self.meaning(entry.job.partition, names).0 {
            return self.fit(entry, queue);
        }
        let (asked, mut refusal, mut too_small_for) = (entry.job, Refusal::TooLarge, None);
        for offer in 0..self.admission.offers.len() {
            let queue = self.admission.offers[offer];
            entry.job = asked;
            match self.fit(entry, queue) {
                Ok(()) if nodes_used(entry) >= self.site.queues[queue].rules.min_nodes => return Ok(()),
                Ok(()) => too_small_for = too_small_for.or(Some(queue)),
                Err(why) => refusal = refusal.max(why),
            }
        }
        entry.job = asked;
        self.fit(entry, too_small_for.ok_or(refusal)?)
    }

    /// Makes the entry one of this queue, if it could ever run there.
    fn fit(&mut self, entry: &mut Entry, index: usize) -> Result<(), Refusal> {
        let queue = &self.site.queues[index];
        (entry.queue, entry.pool) = (index, queue.pool);
        entry.demand = self.site.demand(&entry.job, queue)?;
        if queue.rules.max_time.is_some_and(|most| entry.job.limit > most) {
            return Err(Refusal::TooLong);
        }
        self.gate.check(&self.site, entry)?;
        match self.stage.as_ref().filter(|_| !queue.rules.by_cpu_time) {
            Some(stage) => stage.size_files(entry)?,
            None => (entry.job.stage_in, entry.job.stage_out) = (Bytes(0), Bytes(0)),
        }
        entry.demand.length = self.booked_length(entry);
        self.ever_fits(index, entry.demand)
    }

    /// Gives a queue other nodes, and sends away the waiting jobs that no longer fit it.
    pub fn resize(&mut self, queue: usize, nodes: NodeSet) {
        self.site.resize(queue, nodes);
        self.admission.verdicts.clear();
        self.regroup();
        let waiting = self.entries().filter(|(_, entry)| entry.queue == queue && entry.state != State::Running);
        for slot in Vec::from_iter(waiting.map(|(slot, _)| slot)) {
            if let Err(refusal) = self.still_fits(slot) {
                self.notices.push_back(Notice::Unfit(slot, refusal));
            }
        }
        self.notices.push_back(Notice::Upset(self.site.queues[queue].pool));
    }

    pub(super) fn still_fits(&mut self, slot: Slot) -> Result<(), Refusal> {
        let Entry { job, queue, demand, .. } = self[slot];
        self.site.demand(&Job { nodes: demand.nodes, ..job }, &self.site.queues[queue])?;
        self.ever_fits(queue, demand)
    }

    fn draw_quota(&mut self, entry: &Entry, names: &Names) -> Result<(), Refusal> {
        let quotas = &self.site.centre.quotas;
        if quotas.is_empty() {
            return Ok(());
        }
        let left = self.admission.quotas.entry(entry.job.user).or_insert_with(|| {
            let of = |user: Option<&str>| quotas.iter().find(|quota| quota.user.as_deref() == user);
            of(Some(names.text(entry.job.user))).or(of(None)).map_or(f64::INFINITY, |quota| quota.node_hours * 3600.0)
        });
        let asked = f64::from(entry.demand.nodes) * entry.job.limit as f64;
        if asked > *left {
            return Err(Refusal::OverQuota);
        }
        *left -= asked;
        Ok(())
    }

    /// Gives back what a job did not use of its user's quota.
    pub(super) fn refund(&mut self, slot: Slot) {
        let entry = &self.entries[slot as usize];
        if let Some(left) = self.admission.quotas.get_mut(&entry.job.user) {
            *left += f64::from(entry.demand.nodes) * (entry.job.limit - entry.saved) as f64;
        }
    }
}

/// A job's nodes before they are rounded up to a block.
fn nodes_used(entry: &Entry) -> u32 {
    match entry.demand.each.cores {
        0 => entry.demand.nodes,
        each => entry.job.cores.div_ceil(each).max(entry.job.nodes).min(entry.demand.nodes),
    }
}
