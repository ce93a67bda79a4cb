//! The limits of `qsub -b` and `-l`. In NQSII a request has a *job* on each node, so `_job` means "for each node".

use maquette_api::Resources;
use miette::Result;

use crate::flags::{Flags, items};
use crate::values::{count, size};

/// What is known so far. The totals are shared out once the nodes are.
#[derive(Default)]
struct Limits {
    asked: Resources,
    cores_per_node: u32,
    gpus_per_node: u32,
    memory: u64,
}

pub fn read(flags: &Flags) -> Result<Resources> {
    let mut limits = Limits::default();
    // Quotes hold a limit and a warning level, as in "1:00:00,0:55:00", and the second part has no key.
    let pairs = |list: &str| {
        Vec::from_iter(
            items(list)
                .map(|item| item.split_once('=').unwrap_or((item, "")))
                .map(|(key, value)| (key.to_lowercase(), value.to_owned())),
        )
    };
    flags.each("-l", |list| {
        let mut pairs = pairs(list).into_iter().filter(|(key, _)| !key.starts_with(|it: char| it.is_ascii_digit()));
        pairs.try_for_each(|(key, value)| limits.take(&key, value.trim_matches('"')))
    })?;
    let Limits { mut asked, cores_per_node, gpus_per_node, memory } = limits;
    asked.nodes = flags.value("-b", count)?.unwrap_or(asked.nodes);
    if asked.tasks == 0 {
        asked.nodes = asked.nodes.max(1);
    }
    match (asked.tasks_per_node, cores_per_node) {
        (0, 0) => asked.exclusive |= asked.tasks == 0,
        (0, cores) => asked.tasks_per_node = cores,
        (tasks, cores) => asked.cpus_per_task = asked.cpus_per_task.max(cores / tasks),
    }
    asked.gpus = gpus_per_node.saturating_mul(asked.nodes.max(1));
    asked.memory_per_node = asked.memory_per_node.max(memory / u64::from(asked.nodes.max(1)));
    Ok(asked)
}

fn seconds(text: &str) -> Result<i64, String> {
    let seconds = text.parse::<u32>().ok().map(i64::from).or_else(|| maquette_joblog::duration(text));
    seconds.filter(|&seconds| seconds > 0).ok_or_else(|| "write a time as HH:MM:SS, or as seconds".to_owned())
}

impl Limits {
    fn take(&mut self, key: &str, value: &str) -> Result<(), String> {
        let asked = &mut self.asked;
        match key {
            "elapstim_req" | "walltime" => asked.time_limit = seconds(value)?,
            "filecap_job" | "file" => asked.disk_per_node = size(value, 0)?,
            "memsz_job" => asked.memory_per_node = size(value, 0)?,
            "mem" => self.memory = size(value, 0)?,
            "pmem" => asked.memory_per_cpu = size(value, 0)?,
            "cpunum_job" | "ncpus" | "ppn" => self.cores_per_node = count(value)?,
            "gpunum_job" | "ngpus" | "gpus" => {
                self.gpus_per_node = value.parse().map_err(|_| "write a number of GPUs")?
            }
            "mpiprocs" => asked.tasks_per_node = count(value)?,
            "ompthreads" => asked.cpus_per_task = count(value)?,
            "procs" => asked.tasks = count(value)?,
            "place" => asked.exclusive |= value.contains("excl"),
            "nodes" | "select" => {
                let mut parts = value.split(':');
                asked.nodes = count(parts.next().unwrap_or_default())?;
                for (inner, value) in parts.map(|part| part.split_once('=').unwrap_or((part, ""))) {
                    self.take(if inner == "mem" { "memsz_job" } else { inner }, value)?;
                }
            }
            _ => return Err(format!("the resource '{key}' is not supported; qsub --help lists those that are")),
        }
        Ok(())
    }
}
