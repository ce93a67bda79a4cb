//! What a centre is, from its options, its scenario and what its folder remembers.

use std::path::{Path, PathBuf};

use maquette_api::{ErrorKind, Result, StateFolder};
use serde::{Deserialize, Serialize};

use crate::clock::check_speed;
use crate::scenario::{Cue, Load, Scenario, read_text};

/// How to start a centre. What is left out is the scenario's, or else what the state folder had.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A preset's name or a machine file.
    pub machine: Option<String>,
    /// The scheduler's policy. At first it is `easy`.
    pub policy: Option<String>,
    /// How many times as fast as the host's the clock runs.
    pub speed: Option<f64>,
    /// A scenario file.
    pub scenario: Option<PathBuf>,
    /// A description of its queues, as for `maquette schedule`.
    pub centre: Option<PathBuf>,
    /// A job log for the background load.
    pub load: Option<PathBuf>,
    /// The folders that staging may reach, besides each job's own.
    pub stage_folders: Vec<PathBuf>,
    /// How many small scripts the scheduler has at once. The default is 1,000.
    pub most_scripts: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub machine: String,
    /// The machine's name and nodes, which must stay as they are.
    pub identity: (String, u32),
    pub policy: String,
    pub speed: f64,
    /// The name and the text of the centre's description.
    pub description: (String, String),
    pub load: Option<Load>,
    pub cues: Vec<Cue>,
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

impl Setup {
    pub fn new(options: &Options, kept: Option<&Self>, folder: &StateFolder) -> Result<Self> {
        let scenario = options.scenario.as_deref().map(Scenario::read).transpose()?.unwrap_or_default();
        let mut setup = kept.cloned().unwrap_or(Self { policy: "easy".into(), speed: 1.0, ..Self::default() });
        if let Some(machine) = options.machine.clone().or(scenario.machine) {
            let file = Some(Path::new(&machine)).filter(|path| path.is_file());
            setup.machine = file.map_or(machine.clone(), |file| absolute(file).display().to_string());
        }
        if setup.machine.is_empty() {
            return Err(ErrorKind::Invalid.because("a new centre needs a machine: give one, as in -m earth-simulator"));
        }
        setup.policy = options.policy.clone().or(scenario.policy).unwrap_or(setup.policy);
        setup.speed = check_speed(options.speed.or(scenario.speed).unwrap_or(setup.speed))?;
        setup.load = scenario.load.or(setup.load);
        if let Some(log) = &options.load {
            setup.load.get_or_insert_default().log = log.clone();
        }
        setup.load.iter_mut().for_each(|load| load.log = absolute(&load.log));
        if let Some(path) = options.centre.as_ref().or(scenario.centre.as_ref()) {
            setup.description = (path.display().to_string(), read_text(path)?);
        }
        if options.scenario.is_some() {
            setup.cues = scenario.cues;
        }
        let plot = |setup: &Self| Vec::from_iter(setup.cues.iter().map(|cue| (cue.at, cue.operation.clone())));
        match kept {
            Some(kept) if plot(kept) != plot(&setup) => Err(taken(folder, "another scenario")),
            Some(kept) if kept.description.1 != setup.description.1 => Err(taken(folder, "another description")),
            _ => Ok(setup),
        }
    }
}

pub fn taken(folder: &StateFolder, by: &str) -> maquette_api::Error {
    let folder = folder.0.display();
    ErrorKind::Invalid
        .because(format!("{folder} holds a centre with {by}: give another --state, or delete that folder"))
}
