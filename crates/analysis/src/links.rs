//! The counters of each network, with its busiest links by name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maquette_engine::Load;
use maquette_machine::{LinkKind, Partition};
use maquette_units::{Link, Rank, Time};

use crate::tables::call_name;
use crate::{Carried, Network};

const BUSIEST: usize = 12;

pub(crate) fn networks(partition: &Partition, loads: Vec<Vec<Load>>, duration: Time) -> Vec<Network> {
    let networks = [partition].into_iter().chain(partition.side());
    networks.zip(loads).map(|(partition, links)| network(partition, links, duration)).collect()
}

pub(crate) fn carried(loads: BTreeMap<(Option<usize>, u16), Load>, networks: &[Network]) -> Vec<Carried> {
    let mut loads = Vec::from_iter(loads.into_iter().filter(|(_, load)| load.messages > 0.0));
    loads.sort_by_key(|&((network, _), load)| (network.unwrap_or(usize::MAX), Reverse(load.bytes as u64)));
    let name = |network: usize| networks[network].name.clone();
    let row =
        |((network, function), load)| Carried { network: Option::map(network, name), call: call_name(function), load };
    loads.into_iter().map(row).collect()
}

fn network(partition: &Partition, links: Vec<Load>, duration: Time) -> Network {
    let used = (0..).map(Link).zip(&links).filter(|(_, load)| load.bytes > 0.0);
    let busy = used.map(|(link, load)| (Reverse(Time::from_seconds(load.bytes / partition.bandwidth(link).0)), link));
    let mut busy: Vec<_> = busy.filter(|(time, _)| time.0 > Time::ZERO).collect();
    busy.sort_unstable();
    // Where routes adapt, an even spread can put more on a link than it could have carried.
    let named = |(time, link): (Reverse<Time>, Link)| (link, describe(partition, link), time.0.min(duration));
    let busiest = busy.into_iter().take(BUSIEST).map(named).collect();
    Network { name: partition.network_name().to_owned(), links, busiest }
}

fn describe(partition: &Partition, link: Link) -> String {
    let what = match partition.link_kind(link) {
        LinkKind::Injection => "the way out of",
        LinkKind::Ejection => "the way into",
        LinkKind::Memory => "the copying inside",
        LinkKind::Limiter => return "the cap on a node or a switch".to_owned(),
        _ => return cable(partition, link).unwrap_or_else(|| format!("link {link}")),
    };
    owner(partition, link).map_or_else(|| format!("{what} a node"), |rank| format!("{what} the node of rank {rank}"))
}

fn cable(partition: &Partition, link: Link) -> Option<String> {
    let (wiring, mut ends) = (partition.wiring(), None);
    wiring.each_cable(&mut |cable| {
        let way = cable.links.iter().position(|&own| own == link);
        ends = way.map(|way| [cable.ends[way], cable.ends[1 - way]]).or(ends);
    });
    ends.map(|[from, to]| format!("{} to {}", wiring.name(from), wiring.name(to)))
}

/// The first rank of the node that has a link which is no cable.
fn owner(partition: &Partition, link: Link) -> Option<Rank> {
    let (mut route, ranks) = (Vec::new(), partition.ranks());
    let mut takes = |from, to| {
        partition.route(from, to, &mut route);
        route.contains(&link)
    };
    let is_arriving = partition.link_kind(link) == LinkKind::Ejection;
    (0..ranks).map(Rank).find(|&rank| {
        let elsewhere = (0..ranks).map(Rank).find(|&other| partition.node_of(other) != partition.node_of(rank));
        takes(rank, rank)
            || elsewhere.is_some_and(|other| if is_arriving { takes(other, rank) } else { takes(rank, other) })
    })
}
