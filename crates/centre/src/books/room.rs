//! The machine room: what each node does.

use std::ops::Range;

use maquette_api::{Change, NodeState, Nodes, Outage, Room, Seconds, Span, Window};
use maquette_batch::nodes;

use super::Books;
use super::hardware::is_fatal;
use super::instants::Due;

const WEEK: Seconds = 7 * 86_400;

fn state(span: &Span) -> NodeState {
    match &span.outage {
        Some(Outage { diagnosed_at: Some(_), .. }) => NodeState::Diagnosing,
        Some(Outage { fault: Some(fault), .. }) if is_fatal(*fault) => NodeState::Down,
        Some(_) if span.busy_cores > 0 => NodeState::Draining,
        Some(_) => NodeState::Drained,
        None if span.busy_cores == 0 => span.state,
        None if span.busy_cores < span.cores => NodeState::Mixed,
        None => NodeState::Allocated,
    }
}

impl Books {
    /// Those of the operators, and those of the description that are next or within a week.
    pub(super) fn windows(&self) -> Vec<Window> {
        let (origin, now, centre) = (self.progress.origin, self.now(), &self.site.centre);
        let described = centre.maintenance.iter().flat_map(|window| {
            let openings = window.openings(now - origin, centre.nodes()).enumerate();
            openings.take_while(move |(turn, opening)| *turn == 0 || origin + opening.0 <= now + WEEK).map(
                move |(_, (start, nodes))| {
                    let start = origin + start;
                    Window { name: String::new(), nodes: Nodes::from_iter(nodes), start, end: start + window.length }
                },
            )
        });
        let mut windows =
            Vec::from_iter(described.chain(self.settings.windows.iter().filter(|it| it.end > now).cloned()));
        windows.sort_by_key(|window| window.start);
        windows
    }

    /// Tells clients to look at the room again, and sees to it that they are told when it next changes by itself.
    pub(super) fn glance(&mut self) {
        let now = self.now();
        self.announce(Change::Nodes { nodes: self.site.all_nodes() });
        let edges = self.windows().into_iter().flat_map(|window| [window.start, window.end]);
        let first_sleep = self.settings.power.map(|power| self.progress.origin + power.idle + 1);
        edges
            .chain(first_sleep)
            .filter(|&edge| edge > now)
            .min()
            .into_iter()
            .for_each(|edge| self.remind(edge, Due::Glance));
    }

    fn powered_off(&self) -> Nodes {
        let off = self.settings.power.map(|_| self.scheduler.powered_off()).unwrap_or_default();
        let mut next = 0;
        let runs = off.chunk_by(|a, b| a == b).filter_map(|run| {
            next += run.len() as u32;
            run[0].then_some(next - run.len() as u32..next)
        });
        runs.collect()
    }

    pub(super) fn watts(&self) -> Option<f64> {
        let ([idle, busy], centre) = (self.site.watts?, &self.site.centre);
        let working: f64 = self
            .turns
            .values()
            .map(|id| &self.jobs[id].job)
            .filter(|job| job.start.is_some())
            .map(|job| f64::from(job.cpus))
            .sum();
        Some(idle * (centre.cores() - centre.cores_of(self.powered_off().ranges())) as f64 + (busy - idle) * working)
    }

    pub fn room(&self) -> Room {
        let (now, centre, all) = (self.now(), &self.site.centre, nodes::one(0..self.site.centre.nodes()));
        let holders = self.scheduler.holders().filter_map(|turn| Some((turn, *self.turns.get(&turn)?)));
        let mut shares = Vec::from_iter(
            holders.flat_map(|(turn, id)| self.scheduler.place(turn).into_iter().map(move |it| (id, it))),
        );
        shares.sort_by_key(|share| share.0);
        let open = self.windows().into_iter().filter(|window| window.start <= now);
        let closed = Nodes::from_iter(open.flat_map(|window| window.nodes.ranges().to_vec()));
        let states = [(self.powered_off(), NodeState::Off), (closed, NodeState::Maintenance)];
        let sets = states.iter().map(|state| &state.0).chain(self.settings.outages.iter().map(|outage| &outage.0));
        let ranges = sets.flat_map(|set| set.ranges().to_vec()).chain(shares.iter().map(|share| share.1.nodes.clone()));
        let mut cuts =
            Vec::from_iter(ranges.chain(centre.groups_of(&all).map(|group| group.0)).flat_map(|it| [it.start, it.end]));
        cuts.sort_unstable();
        cuts.dedup();
        let mut spans = Vec::from_iter(cuts.windows(2).map(|cut| Span {
            first: cut[0],
            count: cut[1] - cut[0],
            ..Span::default()
        }));
        let mut paint = |range: &Range<u32>, brush: &dyn Fn(&mut Span)| {
            let place = |node| cuts.partition_point(|&cut| cut < node);
            spans[place(range.start)..place(range.end)].iter_mut().for_each(brush);
        };
        for (range, group) in centre.groups_of(&all) {
            paint(&range, &|span| (span.cores, span.memory) = (group.cores, group.memory.map(|memory| memory.0)));
        }
        for (nodes, state) in &states {
            nodes.ranges().iter().for_each(|range| paint(range, &|span| span.state = *state));
        }
        for (nodes, outage) in &self.settings.outages {
            nodes.ranges().iter().for_each(|range| paint(range, &|span| span.outage = Some(outage.clone())));
        }
        for (id, share) in &shares {
            paint(&share.nodes, &|span| {
                span.jobs.push(*id);
                span.busy_cores += share.cores;
            });
        }
        spans.iter_mut().for_each(|span| span.state = state(span));
        Room { now, spans }
    }
}
