//! The centre that a log is replayed on, from whichever descriptions the user has.

use std::path::{Path, PathBuf};

use maquette_batch::{self as batch, Centre, EarthSettings, NodeGroup, Policy, SlurmSettings, SlurmSite};
use maquette_joblog::{Log, read_text};
use maquette_machine::{Machine, hostlist};
use maquette_report::words::count;
use maquette_units::{Power, Time};
use miette::{Report, Result, miette};

use crate::infer;
use crate::jobs::limit_of_partition;

/// Each is laid over those before it.
#[derive(Default)]
pub struct Sources<'a> {
    /// A pool of so many cores, if nothing else gives nodes.
    pub cores: Option<u32>,
    /// Its nodes, which jobs get whole, and their power.
    pub machine: Option<&'a Machine>,
    /// Slurm's nodes, partitions and priorities.
    pub slurm_conf: Option<&'a Path>,
    /// Its QOS and shares.
    pub sacctmgr: &'a [PathBuf],
    /// A description in TOML.
    pub centre: Option<&'a Path>,
    /// What a core draws, busy or idle.
    pub core_power: Option<Power>,
}

/// A centre, and the settings of its policies.
pub struct Site {
    pub(crate) centre: Centre,
    /// As [`core_watts`] gives them.
    pub(crate) watts: Option<[f64; 2]>,
    /// What was inferred, or is not modelled.
    pub(crate) notes: Vec<String>,
    slurm: SlurmSettings,
    earth: EarthSettings,
}

fn in_file(path: &Path) -> impl Fn(batch::Error) -> Report {
    move |batch::Error { line, message }| {
        miette!("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())
    }
}

impl Site {
    /// What `sources` leave out is inferred from the log.
    pub fn new(sources: &Sources, log: &Log) -> Result<Self> {
        let mut slurm = match sources.slurm_conf {
            Some(path) => SlurmSite::read(&read_text(path)?, &hostlist::expand).map_err(in_file(path))?,
            None => SlurmSite::default(),
        };
        for path in sources.sacctmgr {
            slurm.add_sacctmgr(&read_text(path)?).map_err(in_file(path))?;
        }
        let SlurmSite { mut centre, settings, mut notes, .. } = slurm;
        let mut inferred = None;
        if centre.groups.is_empty() {
            let nodes = sources.machine.map(centre_of).or(sources.cores.map(Centre::pool)).unwrap_or_else(|| {
                let (centre, how) = infer::centre(log);
                inferred = Some((centre.groups.clone(), how));
                centre
            });
            centre = Centre { qos: centre.qos, ..nodes };
        }
        let mut earth = EarthSettings::default();
        if let Some(path) = sources.centre {
            let text = read_text(path)?;
            centre = centre.described(&text).map_err(in_file(path))?;
            earth = EarthSettings::described(&text).map_err(in_file(path))?;
        }
        notes.extend(inferred.filter(|(groups, _)| *groups == centre.groups).map(|(_, how)| how));
        notes.extend(adjustments(log, &centre));
        centre.check().map_err(|error| miette!("{error}"))?;
        let watts = sources.core_power.map(|Power(watts)| [watts; 2]).or_else(|| core_watts(sources.machine?));
        Ok(Self { centre, watts, notes, slurm: settings, earth })
    }

    /// The policy with this site's settings.
    pub(crate) fn tune(&self, policy: &Policy) -> Policy {
        match policy {
            Policy::Slurm(_) => Policy::Slurm(self.slurm.clone()),
            Policy::EarthSimulator(_) => Policy::EarthSimulator(self.earth),
            other => other.clone(),
        }
    }
}

/// Where the centre changes what jobs ask for.
fn adjustments(log: &Log, centre: &Centre) -> impl Iterator<Item = String> {
    let limited = log.jobs.iter().filter(|job| limit_of_partition(job, log, centre).is_some()).count();
    let has_gpus = centre.groups.iter().any(|group| group.gpus > 0);
    let with_gpus = log.jobs.iter().filter(|job| job.gpus > 0 && !has_gpus).count();
    let notes = [
        (limited, "the partition's own time limit is used for", "with none"),
        (with_gpus, "the machine states no GPUs, so they play no part for", "that had some"),
    ];
    let note = |(jobs, what, which)| (jobs > 0).then(|| format!("{what} {} {which}", count(jobs as u64, "job")));
    notes.into_iter().filter_map(note)
}

/// A machine's nodes, with its own queues if it is one of the presets that have some.
pub fn centre_of(machine: &Machine) -> Centre {
    let nodes =
        NodeGroup { count: machine.nodes(), cores: machine.cores_per_node(), memory: machine.memory(), gpus: 0 };
    let preset = Centre::preset(machine.name()).filter(|preset| preset.nodes() == machine.nodes());
    preset.unwrap_or_else(|| Centre::of_nodes(nodes))
}

/// The watts of an idle core and of a busy one, with their shares of the node and its cooling.
pub fn core_watts(machine: &Machine) -> Option<[f64; 2]> {
    let (all, second) = (machine.place(machine.nodes(), Some(1)).ok()?, Time::from_seconds(1.0));
    let cores = f64::from(machine.nodes()) * f64::from(machine.cores_per_node());
    Some([all.energy(second, 0.0)? / cores, all.energy(second, cores)? / cores])
}
