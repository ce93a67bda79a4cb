//! Who sends how much to whom, and what that puts on each link.

use std::collections::BTreeMap;

use maquette_fabric::Net;
use maquette_machine::Partition;
use maquette_units::{Link, Rank};
use rustc_hash::FxHashMap;

use crate::message::Message;

/// Pairs are kept one by one up to this many, and this many more for each rank.
const MOST_PAIRS: (usize, usize) = (1 << 19, 48);
/// Past that, ranks are taken together in at most this many blocks.
const MOST_BLOCKS: u32 = 256;
/// Where routes adapt, traffic is spread evenly over at most this many of them.
const MOST_PATHS: u32 = 4;

/// An amount of traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// With those inside collectives.
    pub messages: f64,
    /// Their total size.
    pub bytes: f64,
}

impl Load {
    fn add(&mut self, that: Self, share: f64) {
        self.messages += share * that.messages;
        self.bytes += share * that.bytes;
    }
}

/// The traffic from one rank to another, or from the block that starts at one to the block that starts at the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The sender.
    pub from: Rank,
    /// The receiver.
    pub to: Rank,
    /// How much.
    pub load: Load,
}

/// All messages of a run. Collectives that hardware carries out have none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traffic {
    /// How many ranks make a block. It is 1 unless too many pairs talk to keep them all.
    pub block: u32,
    /// Those that have any, by sender and then by receiver.
    pub pairs: Vec<Pair>,
    /// For the first network and then any second, by the number of the link.
    pub links: Vec<Vec<Load>>,
    /// By the position of the network in `links`, or none inside a node, and the number of the function that sent it.
    pub carried: BTreeMap<(Option<usize>, u16), Load>,
}

pub(super) struct Counter {
    partition: Partition,
    /// By sender. It is emptied into `blocks` and `links` when it is full.
    recent: Vec<FxHashMap<(Rank, Net), Load>>,
    len: usize,
    /// Empty until then.
    blocks: Vec<Load>,
    links: Vec<Vec<Load>>,
    carried: BTreeMap<(Option<usize>, u16), Load>,
}

impl Counter {
    pub fn new(partition: &Partition) -> Self {
        let networks = [partition].into_iter().chain(partition.side());
        Self {
            partition: partition.clone(),
            recent: vec![FxHashMap::default(); partition.ranks() as usize],
            len: 0,
            blocks: Vec::new(),
            links: networks.map(|network| vec![Load::default(); network.link_count() as usize]).collect(),
            carried: BTreeMap::new(),
        }
    }

    pub fn count(&mut self, message: &Message, function: u16, weight: f64) {
        let one = Load { messages: 1.0, bytes: message.bytes.0 as f64 };
        let leaves_node = self.partition.node_of(message.from) != self.partition.node_of(message.to);
        let network = leaves_node.then_some(usize::from(message.network == Net::Side));
        self.carried.entry((network, function)).or_default().add(one, weight);
        let load = self.recent[message.from.index()].entry((message.to, message.network)).or_insert_with(|| {
            self.len += 1;
            Load::default()
        });
        load.add(one, weight);
        if self.len > MOST_PAIRS.0 + MOST_PAIRS.1 * self.recent.len() {
            self.coarsen();
        }
    }

    fn block(&self) -> u32 {
        self.partition.ranks().div_ceil(MOST_BLOCKS)
    }

    fn coarsen(&mut self) {
        let (block, mut blocks) = (self.block(), std::mem::take(&mut self.blocks));
        blocks.resize((MOST_BLOCKS * MOST_BLOCKS) as usize, Load::default());
        self.drain(|pair| blocks[(pair.from.0 / block * MOST_BLOCKS + pair.to.0 / block) as usize].add(pair.load, 1.0));
        self.blocks = blocks;
    }

    /// Books the recent pairs on their links, and hands them over.
    fn drain(&mut self, mut take: impl FnMut(Pair)) {
        let mut route: Vec<Link> = Vec::new();
        for (from, row) in (0..).map(Rank).zip(&mut self.recent) {
            for ((to, net), load) in row.drain().filter(|(_, load)| load.messages > 0.0) {
                let side = self.partition.side().filter(|_| net == Net::Side);
                let (network, links) = (side.unwrap_or(&self.partition), &mut self.links[usize::from(side.is_some())]);
                let adaptive = network.transport().adaptive;
                let adapts = adaptive.is_some_and(|adaptive| load.bytes > load.messages * adaptive.above.0 as f64);
                let paths = if adapts { network.path_count(from, to).min(MOST_PATHS) } else { 1 };
                for choice in 0..paths {
                    network.path(from, to, choice, &mut route);
                    route.iter().for_each(|link| links[link.index()].add(load, 1.0 / f64::from(paths)));
                }
                take(Pair { from, to, load });
            }
        }
        self.len = 0;
    }

    pub fn finish(mut self) -> Traffic {
        let (mut pairs, mut block) = (Vec::new(), 1);
        if self.blocks.is_empty() {
            self.drain(|pair| pairs.push(pair));
            pairs.sort_unstable_by_key(|pair| (pair.from, pair.to));
            pairs.dedup_by(|side, main| {
                let is_same = (side.from, side.to) == (main.from, main.to);
                main.load.add(side.load, f64::from(u8::from(is_same)));
                is_same
            });
        } else {
            self.coarsen();
            block = self.block();
            let used = (0..).zip(&self.blocks).filter(|(_, load)| load.messages > 0.0);
            let first = |index: u32| Rank(index * block);
            pairs.extend(used.map(|(at, &load)| Pair {
                from: first(at / MOST_BLOCKS),
                to: first(at % MOST_BLOCKS),
                load,
            }));
        }
        Traffic { block, pairs, links: self.links, carried: self.carried }
    }
}
