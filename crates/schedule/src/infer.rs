//! A centre from nothing but its log: the nodes that jobs ran on, each as large as it was seen to be.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use maquette_batch::{Allocation, Centre, Name, NodeGroup, Partition};
use maquette_joblog::{Log, Record};
use maquette_machine::hostlist;
use maquette_report::words::{count, grouped};
use maquette_units::Bytes;

const MOST_HOSTS: usize = 1 << 20;

/// Cores, MiB and GPUs.
type Amounts = [u64; 3];

/// The centre, and a sentence that says how it was found.
pub fn centre(log: &Log) -> (Centre, String) {
    if let Some(cores) = log.cores {
        return (
            Centre::pool(cores),
            format!("the machine is a pool of the {} that the log states", count(cores.into(), "core")),
        );
    }
    if let Some(centre) = of_hosts(log) {
        let (nodes, cores) = (count(centre.nodes().into(), "node"), grouped(centre.cores()));
        let how = format!(
            "the machine is inferred from the log: the {nodes} that jobs ran on, with the most that each had in use, \
             {cores} cores in all. Idle nodes, QOS limits and reservations do not show in a log"
        );
        return (centre, how);
    }
    let widest = log.jobs.iter().map(|job| u64::from(job.cores.max(job.allocated))).max().unwrap_or(1);
    let cores = peak(log.jobs.iter().map(|job| (job, amounts(job))))[0].max(widest).min(u32::MAX.into());
    let how =
        format!("the machine is inferred from the log: a pool of {}, the most in use at once", count(cores, "core"));
    (Centre::pool(cores as u32), how)
}

fn amounts(job: &Record) -> Amounts {
    [job.cores.into(), job.memory, job.gpus.into()]
}

/// The most of each amount that these jobs held at once.
fn peak<'a>(jobs: impl Iterator<Item = (&'a Record, Amounts)>) -> Amounts {
    let events =
        |(job, held): (&Record, Amounts)| job.start.map(|start| [(start, true, held), (start + job.run, false, held)]);
    let mut events = Vec::from_iter(jobs.filter_map(events).flatten());
    events.sort_unstable();
    let (mut used, mut most): (Amounts, Amounts) = Default::default();
    for (_, starts, held) in events {
        for ((used, most), held) in used.iter_mut().zip(&mut most).zip(held) {
            *used = if starts { used.saturating_add(held) } else { used.saturating_sub(held) };
            *most = (*most).max(*used);
        }
    }
    most
}

#[derive(Default)]
struct Host<'a> {
    partitions: BTreeSet<Name>,
    /// The jobs that had no other node.
    alone: Vec<&'a Record>,
    /// The largest even share of any job. A log does not say how a job was really spread, so these are not added up.
    share: Amounts,
}

/// `None` unless nine jobs in ten name their nodes.
fn of_hosts(log: &Log) -> Option<Centre> {
    let mut by_list: Vec<Vec<&Record>> = vec![Vec::new(); log.hosts.texts().len()];
    log.jobs.iter().for_each(|job| by_list[job.hosts.0 as usize].push(job));
    let (mut hosts, mut placed): (HashMap<String, Host>, _) = (HashMap::new(), 0);
    for (list, jobs) in log.hosts.texts().iter().zip(by_list).filter(|(_, jobs)| !jobs.is_empty()) {
        let names = hostlist::expand(list, MOST_HOSTS).unwrap_or_else(|_| list.split(',').map(str::to_owned).collect());
        let nodes = names.len() as u64;
        placed += if nodes > 0 { jobs.len() } else { 0 };
        for name in names {
            let host = hosts.entry(name).or_default();
            for &job in &jobs {
                host.partitions.insert(job.partition);
                host.alone.extend((nodes == 1).then_some(job));
                host.share = largest(host.share, amounts(job).map(|amount| amount.div_ceil(nodes)));
            }
        }
    }
    (10 * placed >= 9 * log.jobs.len()).then(|| assemble(log, hosts.into_values()))
}

fn largest(a: Amounts, b: Amounts) -> Amounts {
    [0, 1, 2].map(|index| a[index].max(b[index]))
}

/// Nodes with the same partitions, cores and GPUs, and about the same memory, make one group.
fn assemble<'a>(log: &Log, hosts: impl Iterator<Item = Host<'a>>) -> Centre {
    let mut kinds: BTreeMap<_, (u32, u64)> = BTreeMap::new();
    for Host { partitions, alone, share } in hosts {
        let [cores, memory, gpus] = largest(share, peak(alone.into_iter().map(|job| (job, amounts(job)))));
        let (nodes, most) = kinds.entry((partitions, cores, gpus, memory.checked_next_power_of_two())).or_default();
        (*nodes, *most) = (*nodes + 1, memory.max(*most));
    }
    let mut centre = Centre { allocation: Allocation::Shared, ..Centre::default() };
    let mut partitions: BTreeMap<Name, Partition> = BTreeMap::new();
    for ((names, cores, gpus, _), (count, memory)) in kinds {
        let nodes = centre.nodes()..centre.nodes() + count;
        names.into_iter().for_each(|name| partitions.entry(name).or_default().nodes.push(nodes.clone()));
        let [cores, gpus] = [cores, gpus].map(|amount| amount.min(u32::MAX.into()) as u32);
        centre.groups.push(NodeGroup {
            count,
            cores,
            gpus,
            memory: (memory > 0).then(|| Bytes(memory.saturating_mul(1 << 20))),
        });
    }
    let named = |(name, partition)| Partition { name: log.names.text(name).to_owned(), ..partition };
    centre.partitions = partitions.into_iter().map(named).collect();
    centre
}
