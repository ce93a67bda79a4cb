//! The machine and its queues, as they are before any operator has touched them.

use maquette_api::{Error, ErrorKind, Nodes, Operation, Result};
use maquette_batch::{self as batch, Allocation, Centre, EarthSettings, Failures, Partition, Policy, nodes};
use maquette_machine::Machine;
use maquette_schedule::{centre_of, core_watts};

use crate::scenario::Cue;
use crate::setup::Setup;

pub struct Site {
    pub machine: Machine,
    /// Without its quotas, resizes and failures, which must outlast a scheduler and so are kept in the books.
    pub centre: Centre,
    pub policy: Policy,
    /// By time.
    pub cues: Vec<Cue>,
    pub failures: Option<Failures>,
    /// The node-hours of a user who has no quota of their own.
    pub usual_quota: Option<f64>,
    /// Of an idle core and of a busy one, with their shares of the node and its cooling.
    pub watts: Option<[f64; 2]>,
}

fn invalid(cause: impl ToString) -> Error {
    ErrorKind::Invalid.because(cause.to_string())
}

impl Site {
    pub fn new(setup: &Setup) -> Result<Self> {
        let machine = maquette_machine::load(&setup.machine).map_err(invalid)?;
        let (name, text) = &setup.description;
        let in_file = |batch::Error { line, message }| {
            invalid(format!("{name}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default()))
        };
        let mut centre = centre_of(&machine);
        centre.check().map_err(invalid)?;
        centre = centre.described(text).map_err(in_file)?;
        if centre.nodes() > machine.nodes() || centre.groups.iter().any(|it| it.cores > machine.cores_per_node()) {
            let (nodes, cores) = (machine.nodes(), machine.cores_per_node());
            return Err(invalid(format!(
                "{name} has more than the machine's {nodes} nodes of {cores} cores: give it fewer"
            )));
        }
        if centre.allocation == Allocation::Pool {
            return Err(invalid(format!(
                "{name}: a live job needs nodes: make the allocation \"shared\" or \"whole\""
            )));
        }
        if centre.partitions.is_empty() {
            let nodes = nodes::one(0..centre.nodes());
            centre.partitions.push(Partition { name: "batch".into(), nodes, ..Partition::default() });
        }
        let policy = match setup.policy.parse().map_err(invalid)? {
            Policy::EarthSimulator(_) => Policy::EarthSimulator(EarthSettings::described(text).map_err(in_file)?),
            policy => policy,
        };
        let usual_quota = centre.quotas.iter().find(|quota| quota.user.is_none()).map(|quota| quota.node_hours);
        let quotas = centre.quotas.drain(..).filter_map(|quota| {
            Some((0, Operation::User { name: quota.user?, groups: Vec::new(), quota: Some(quota.node_hours) }))
        });
        let resizes = centre.resizes.drain(..).map(|batch::Resize { at, partition, nodes }| {
            (at, Operation::Resize { partition, nodes: Nodes::from_iter(nodes) })
        });
        let mut cues =
            Vec::from_iter(quotas.chain(resizes).map(|(at, operation)| Cue { at, operation, place: name.clone() }));
        cues.extend(setup.cues.iter().cloned());
        cues.sort_by_key(|cue| cue.at);
        Ok(Self {
            failures: centre.failures.take(),
            watts: core_watts(&machine),
            machine,
            centre,
            policy,
            cues,
            usual_quota,
        })
    }

    pub fn all_nodes(&self) -> Nodes {
        Nodes::from_iter(nodes::one(0..self.centre.nodes()))
    }

    pub fn cores_per_node(&self) -> u32 {
        self.centre.groups.iter().map(|group| group.cores).max().unwrap_or(1)
    }

    pub fn default_partition(&self) -> &Partition {
        self.centre.partitions.iter().find(|partition| partition.default).unwrap_or(&self.centre.partitions[0])
    }

    pub fn partition(&self, name: &str) -> Result<&Partition> {
        let partitions = &self.centre.partitions;
        partitions.iter().find(|partition| partition.name == name).ok_or_else(|| {
            let names = Vec::from_iter(partitions.iter().map(|partition| partition.name.as_str()));
            invalid(format!("invalid partition `{name:.60}`: choose from {}", names.join(", ")))
        })
    }
}
