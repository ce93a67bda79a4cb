//! What a job asks for.

use maquette_units::Bytes;
use rustc_hash::FxHashMap;

/// A time on the log's own clock, or a length of time.
pub type Seconds = i64;

/// Later than every time in a schedule.
pub const FOREVER: Seconds = 1 << 60;

/// A job's place among those that are replayed, or in the order of submission to a [`Scheduler`](crate::Scheduler).
pub type JobId = u32;

/// A user, account, partition or QOS, as its place in [`Names`]. The default is the empty name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub u32);

/// The texts of the names that jobs carry.
#[derive(Clone, Debug)]
pub struct Names {
    texts: Vec<String>,
    places: FxHashMap<Box<[u8]>, Name>,
}

impl Default for Names {
    fn default() -> Self {
        Self { texts: vec![String::new()], places: FxHashMap::from_iter([(Box::default(), Name(0))]) }
    }
}

impl Names {
    /// The name with this text, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> Name {
        let text = text.as_ref();
        // Empty texts are common, and `memcmp` is very slow on their dangling pointers.
        if text.is_empty() {
            return Name::default();
        }
        self.places.get(text).copied().unwrap_or_else(|| {
            let name = Name(self.texts.len() as u32);
            self.texts.push(String::from_utf8_lossy(text).into_owned());
            self.places.insert(text.into(), name);
            name
        })
    }

    /// The name with this text, if there is one.
    pub fn find(&self, text: &str) -> Option<Name> {
        self.places.get(text.as_bytes()).copied()
    }

    /// A name's text.
    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.0 as usize]
    }

    /// Every name's text, in the order in which they were added.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }
}

/// A request for resources. Whatever is zero or empty was not stated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Job {
    /// When it was submitted.
    pub submit: Seconds,
    /// When it may first start, if that is after `submit`.
    pub eligible: Seconds,
    /// How long it runs, unless its limit stops it. [`FOREVER`] for a live job.
    pub run: Seconds,
    /// The elapsed time that it declared, by which it is planned. If zero, `run` stands in.
    pub limit: Seconds,
    /// Cores in all.
    pub cores: u32,
    /// The nodes over which those are spread evenly. If zero, as few as will do.
    pub nodes: u32,
    /// Memory in all.
    pub memory: Bytes,
    /// GPUs in all.
    pub gpus: u32,
    /// Whether it shares its nodes with no other job.
    pub exclusive: bool,
    /// Who submitted it.
    pub user: Name,
    /// Who pays.
    pub account: Name,
    /// If the centre has no partition of this name, the job goes to the first that can take it.
    pub partition: Name,
    /// Its quality of service. If empty, `normal`, as in Slurm.
    pub qos: Name,
    /// What is copied to its nodes' work disks before it runs, in all.
    pub stage_in: Bytes,
    /// What is copied back afterwards, in all.
    pub stage_out: Bytes,
    /// Whether its input must first be recalled from tape.
    pub on_tape: bool,
    /// When it really started.
    pub recorded_start: Option<Seconds>,
}

/// The jobs of a replay. They may be made as they are asked for, so that a long log is not held twice.
pub trait Jobs {
    /// How many there are.
    fn count(&self) -> JobId;

    /// One of them.
    fn job(&self, id: JobId) -> Job;
}

impl<T: AsRef<[Job]> + ?Sized> Jobs for T {
    fn count(&self) -> JobId {
        self.as_ref().len() as JobId
    }

    fn job(&self, id: JobId) -> Job {
        self.as_ref()[id as usize]
    }
}
