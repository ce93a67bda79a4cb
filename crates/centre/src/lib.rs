//! A live computing centre: real jobs on a simulated machine, with their accounting. It knows nothing of HTTP.
#![allow(unused_variables)]

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use maquette_api::*;

/// How to start a centre.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A preset's name or a machine file. The default is the scenario's, or the one that the folder had.
    pub machine: Option<String>,
    /// The scheduler's policy.
    pub policy: Option<String>,
    /// How many times as fast as the host's the clock runs.
    pub speed: Option<f64>,
    /// A scenario file.
    pub scenario: Option<PathBuf>,
}

/// A running centre. Its methods block, and may be called from many threads.
#[derive(Clone)]
pub struct Centre(StateFolder);

fn unbuilt<T>() -> Result<T> {
    Err(ErrorKind::Unavailable.because("the centre is not built yet"))
}

#[expect(missing_docs)]
impl Centre {
    pub fn start(folder: StateFolder, options: &Options) -> Result<Self> { Ok(Self(folder)) }
    pub fn folder(&self) -> &StateFolder { &self.0 }
    pub fn stop(&self) {}
    pub fn status(&self) -> Result<Status> { unbuilt() }
    pub fn room(&self) -> Result<Room> { unbuilt() }
    pub fn submit(&self, submission: Submission) -> Result<Receipt> { unbuilt() }
    pub fn jobs(&self, query: JobQuery) -> Result<Jobs> { unbuilt() }
    pub fn job(&self, id: JobId) -> Result<Job> { unbuilt() }
    pub fn wait(&self, id: JobId, until: Until, patience: Duration) -> Result<Job> { unbuilt() }
    pub fn submission(&self, id: JobId) -> Result<Submission> { unbuilt() }
    pub fn variables(&self, id: JobId) -> Result<BTreeMap<String, String>> { unbuilt() }
    pub fn output(&self, id: JobId, query: OutputQuery) -> Result<Output> { unbuilt() }
    pub fn step(&self, id: JobId, report: StepReport) -> Result<Step> { unbuilt() }
    pub fn control(&self, control: Control) -> Result<Controlled> { unbuilt() }
    pub fn operate(&self, operation: Operation) -> Result<()> { unbuilt() }
    pub fn usage(&self) -> Result<Usage> { unbuilt() }
    pub fn ras(&self, query: &RasQuery) -> Result<Vec<RasEvent>> { unbuilt() }
    pub fn events(&self, after: u64, patience: Duration) -> Result<Events> { unbuilt() }
}
