//! The findings about one run, as plain data.

use maquette_engine::{Load, Pair, Split};
use maquette_units::{Link, Rank, Time};

use crate::{Activity, Location, Timeline, Verdict};

/// Where a run's time went, and what holds it back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    /// The conclusion.
    pub verdict: Verdict,
    /// The time outside MPI, with sleep.
    pub computation: Spread,
    /// Each MPI function with all its sites together, and so without a location. The longest comes first.
    pub calls: Vec<Site>,
    /// Each call site, the longest first. Whatever else names a site gives its position here.
    pub sites: Vec<Site>,
    /// Those of `MPI_Pcontrol`, the longest first.
    pub regions: Vec<Region>,
    /// Who sends to whom, by sender and then receiver. Messages inside collectives count.
    pub traffic: Vec<Pair>,
    /// How many ranks each end of a pair stands for. It is 1 unless too many pairs talk to keep them all.
    pub traffic_block: u32,
    /// The machine's first network, and then any second.
    pub networks: Vec<Network>,
    /// What each network carried for each MPI function, by network and then the most bytes first.
    pub carried: Vec<Carried>,
    /// The chain of work and messages that ends last.
    pub critical_path: CriticalPath,
    /// What the ranks did when.
    pub timeline: Timeline,
}

/// A time that each rank has its own of. A rank that took no part counts as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread {
    /// The least.
    pub least: Time,
    /// The mean.
    pub mean: Time,
    /// The most.
    pub most: Time,
    /// The first rank with the least.
    pub least_rank: Rank,
    /// The first rank with the most.
    pub most_rank: Rank,
}

/// A place where a program calls MPI.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    /// The MPI function.
    pub call: &'static str,
    /// Where it is called.
    pub location: Location,
    /// How often, over all ranks.
    pub count: u64,
    /// The sends and collectives that are started here, with the sizes that their callers name.
    pub sent: Load,
    /// The time inside it.
    pub time: Spread,
    /// The part of the mean in which a partner had not got there yet.
    pub waiting: Time,
}

impl Site {
    /// Such as "MPI_Send at heat.c:41 in exchange", with as much of that as is known.
    pub fn describe(&self) -> String {
        match self.location.to_string() {
            place if place.is_empty() => self.call.to_owned(),
            place if self.location.file.is_some() => format!("{} at {place}", self.call),
            place => format!("{} in {place}", self.call),
        }
    }
}

/// A part of a program that it has marked with `MPI_Pcontrol`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    /// Its name, or "MPI_Pcontrol(1)" for all that lies between levels 1 and 0.
    pub name: String,
    /// How often it was entered, over all ranks.
    pub count: u64,
    /// The time inside it.
    pub time: Spread,
    /// Where the mean went.
    pub split: Split,
}

/// The messages of one MPI function on one network.
#[derive(Clone, Debug, PartialEq)]
pub struct Carried {
    /// What the machine file calls the network. Messages that stay inside a node have none.
    pub network: Option<String>,
    /// The function that started them.
    pub call: &'static str,
    /// Each counts once, however many links it crosses.
    pub load: Load,
}

impl Carried {
    /// The network's name, or "inside nodes".
    pub fn place(&self) -> &str {
        self.network.as_deref().unwrap_or("inside nodes")
    }
}

/// The counters of one network.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    /// What the machine file calls it.
    pub name: String,
    /// What each link carried, by its number in the partition.
    pub links: Vec<Load>,
    /// The links that were busy longest, in that order: what they are, and how long their bytes take at full speed.
    pub busiest: Vec<(Link, String, Time)>,
}

/// The chain of work and messages that ends last. Only shortening it shortens the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CriticalPath {
    /// Its length. It is less than the run's if that has too many calls to follow to its end, or is sampled.
    pub length: Time,
    /// The part outside MPI.
    pub computation: Time,
    /// The rest, by site, the longest first.
    pub sites: Vec<(usize, Time)>,
    /// The ranks that it stays on longest, and for how long.
    pub ranks: Vec<(Rank, Time)>,
    /// Its first legs, in order.
    pub legs: Vec<Leg>,
}

/// A stretch of the critical path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leg {
    /// Whose. A message belongs to the rank that waits for it.
    pub rank: Rank,
    /// When it begins.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// Computation or communication.
    pub activity: Activity,
    /// A position in [`Analysis::sites`], for communication.
    pub site: Option<u32>,
}
