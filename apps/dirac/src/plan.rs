//! The order in which a hop visits the groups, and where each finds its neighbours.

use std::array::from_fn;
use std::collections::VecDeque;

use maquette_gauge::{Lattice, Site, TIME};

use crate::faces::Ghosts;
use crate::gather::{Gathers, Source};
use crate::layout::{Layout, Parity};
use crate::spin::DIRECTIONS;

/// In place of a group to prefetch.
pub const NOTHING: u32 = u32::MAX;
/// A group that was read this few visits ago is taken to be in the second-level cache still.
const WARM: usize = 100;
/// Other groups are prefetched at least this many visits before they are read.
const LEAD: usize = 1;

/// The work on one group of the output.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub group: u32,
    pub sources: [Source; DIRECTIONS],
    /// The groups of the input to prefetch meanwhile.
    pub ahead: [u32; 3],
}

/// A hop to the sites of one parity.
#[derive(Debug)]
pub struct Plan {
    pub visits: Vec<Visit>,
    /// How many visits, at the start, need no halo.
    pub interior: usize,
}

/// The next site in a direction, and whether the step wraps around the lattice.
fn step(mut site: Site, direction: usize, size: [usize; 4]) -> (Site, bool) {
    let (axis, last) = (direction / 2, size[direction / 2] - 1);
    let (end, restart, change) = if direction.is_multiple_of(2) { (last, 0, 1) } else { (0, last, -1) };
    let wraps = site[axis] == end;
    site[axis] = if wraps { restart } else { site[axis].wrapping_add_signed(change) };
    (site, wraps)
}

impl Plan {
    pub fn new(
        lattice: &Lattice,
        layout: &Layout,
        parity: Parity,
        ghosts: &Ghosts,
        is_antiperiodic: bool,
        gathers: &mut Gathers,
    ) -> Self {
        let (mut visits, mut waiting) = (Vec::with_capacity(layout.groups()), Vec::new());
        let (mut sites, mut wanted) = (Vec::new(), Vec::new());
        for group in 0..layout.groups() {
            sites.clear();
            sites.extend(layout.sites(parity, group));
            if sites.is_empty() {
                continue;
            }
            let mut needs_halo = false;
            let sources = from_fn(|direction| {
                wanted.clear();
                wanted.extend(sites.iter().map(|&(lane, site)| {
                    let (next, wraps) = step(site, direction, lattice.size());
                    let is_own = layout.block.contains(next);
                    needs_halo |= !is_own;
                    let place = if is_own { layout.place(next) } else { ghosts[&(direction, next)] };
                    (lane, place, wraps && is_antiperiodic && direction / 2 == TIME)
                }));
                gathers.add(&wanted)
            });
            let visit = Visit { group: group as u32, sources, ahead: [NOTHING; 3] };
            if needs_halo { waiting.push(visit) } else { visits.push(visit) }
        }
        let interior = visits.len();
        visits.append(&mut waiting);
        schedule_prefetches(&mut visits, gathers);
        Self { visits, interior }
    }
}

/// Gives each group that will have left the cache to the latest visit that has room to prefetch it.
fn schedule_prefetches(visits: &mut [Visit], gathers: &Gathers) {
    let (mut warm_until, mut cold) = (Vec::new(), Vec::new());
    for (number, visit) in visits.iter().enumerate() {
        for group in visit.sources.iter().flat_map(|&source| gathers.groups(source)) {
            warm_until.resize(warm_until.len().max(group as usize + 1), 0);
            if std::mem::replace(&mut warm_until[group as usize], number + WARM) <= number {
                cold.push((number, group));
            }
        }
    }
    let mut due = VecDeque::new();
    for (number, visit) in visits.iter_mut().enumerate().rev() {
        while let Some((needed, group)) = cold.pop_if(|(needed, _)| *needed >= number + LEAD) {
            due.push_back((needed, group));
        }
        due.retain(|&(needed, _)| needed < number + WARM / 2);
        visit.ahead = from_fn(|_| due.pop_front().map_or(NOTHING, |(_, group)| group));
    }
}
