//! What holds a run back.

use maquette_units::Time;

/// A change under which a run is timed again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhatIf {
    /// In each phase, every rank has the same share of the work.
    Balance,
    /// A message costs nothing but its bytes.
    Latency,
    /// Bytes cost nothing.
    Bandwidth,
    /// Messages share only the links of their own two nodes.
    Contention,
    /// The ranks are placed as a search of their traffic suggests.
    Placement,
    /// Perfect balance, zero latency and unlimited bandwidth at once.
    Everything,
}

impl WhatIf {
    /// One word in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Balance => "balance",
            Self::Latency => "latency",
            Self::Bandwidth => "bandwidth",
            Self::Contention => "contention",
            Self::Placement => "placement",
            Self::Everything => "everything",
        }
    }

    /// In a few words.
    pub fn label(self) -> &'static str {
        match self {
            Self::Balance => "perfect balance",
            Self::Latency => "zero latency",
            Self::Bandwidth => "unlimited bandwidth",
            Self::Contention => "no contention",
            Self::Placement => "a better placement",
            Self::Everything => "all of these",
        }
    }
}

/// What a run takes under a change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gain {
    /// The change.
    pub what_if: WhatIf,
    /// How long the run takes then, or without the change if that is shorter.
    pub time: Time,
    /// How much shorter that is. It is zero if it is not.
    pub saved: Time,
    /// The same as a share of the run, from 0 to 1.
    pub share: f64,
    /// The site where that is saved most, as a position in [`Analysis::sites`](crate::Analysis::sites).
    pub site: Option<usize>,
}

/// The one thing that holds a run back most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    /// Its own work: no change to balance or network gains much.
    #[default]
    Computation,
    /// Some ranks have more work than others.
    Imbalance,
    /// The number of messages.
    Latency,
    /// The volume of messages.
    Bandwidth,
    /// Messages meet inside the network.
    Contention,
    /// Ranks that talk are far apart.
    Placement,
    /// Ranks take turns, and would on any network.
    Serialisation,
    /// MPI-IO waits for the file system.
    Files,
}

impl Cause {
    /// The change that removes it, if there is one.
    pub fn cure(self) -> Option<WhatIf> {
        match self {
            Self::Computation | Self::Serialisation | Self::Files => None,
            Self::Imbalance => Some(WhatIf::Balance),
            Self::Latency => Some(WhatIf::Latency),
            Self::Bandwidth => Some(WhatIf::Bandwidth),
            Self::Contention => Some(WhatIf::Contention),
            Self::Placement => Some(WhatIf::Placement),
        }
    }

    /// One word in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Computation => "computation",
            Self::Imbalance => "imbalance",
            Self::Latency => "latency",
            Self::Bandwidth => "bandwidth",
            Self::Contention => "contention",
            Self::Placement => "placement",
            Self::Serialisation => "serialisation",
            Self::Files => "files",
        }
    }
}

/// The conclusion about a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// What holds it back most.
    pub cause: Cause,
    /// Where to look, as a position in [`Analysis::sites`](crate::Analysis::sites).
    pub site: Option<usize>,
    /// The cause and its cost, in a sentence.
    pub headline: String,
    /// The evidence, the cure and any caveats, a sentence or two each.
    pub sentences: Vec<String>,
    /// The time from which the gains count.
    pub time: Time,
    /// Each change that was tried, in the order of [`WhatIf`].
    pub gains: Vec<Gain>,
}

impl Verdict {
    /// What a change gains. One that could make no difference is not tried.
    pub fn gain(&self, what_if: WhatIf) -> Option<&Gain> {
        self.gains.iter().find(|gain| gain.what_if == what_if)
    }
}
