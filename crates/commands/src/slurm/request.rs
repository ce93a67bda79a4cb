//! The options with which `sbatch`, `salloc` and `srun` ask for an allocation.

use maquette_api::{Nodes, Reach, Resources, Room, Seconds, Submission, Warning, route};
use miette::{Result, bail};

use crate::Client;
use crate::calendar::{self, Looking};
use crate::flags::{Flags, items};
use crate::values::{self, count};

pub const OPTIONS: &str = "
The allocation:
  -N|--nodes=N               Nodes; of MIN-MAX, the least
  -n|--ntasks=N              Tasks
  --ntasks-per-node|--tasks-per-node=N  Tasks on each node
  -c|--cpus-per-task=N       Cores for each task
  --mem=SIZE                 Memory on each node; 0 is whole nodes
  --mem-per-cpu=SIZE         Memory for each core
  --exclusive[=WHO]          Share no node
  -G|--gpus=N                GPUs in all
  --gpus-per-node=N          GPUs on each node
  --gpus-per-task=N          GPUs for each task
  --gres=gpu:N               The same as --gpus-per-node
  --cpus-per-gpu=N           Cores for each GPU
  --ntasks-per-gpu=N         Tasks for each GPU
  -O|--overcommit            Allow more tasks than cores
  -t|--time=TIME             The time limit: MINUTES, MM:SS, HH:MM:SS or DAYS-HH:MM:SS
  -p|--partition=NAMES       The queue
  -A|--account=NAME          The group that pays
  -q|--qos=NAME              The quality of service
  --uid=NAME                 The user who is accounted for it
  -J|--job-name=NAME
  --comment=TEXT
  --wckey=TEXT
  -D|--chdir=FOLDER          Where it runs
  -b|--begin=WHEN            Not before 2027-01-31T16:00, 16:00 or now+1hour
  -d|--dependency=LIST       afterok:JOB, after, afterany, afternotok, aftercorr or singleton
  -x|--exclude=NODES         Nodes that are out of service; for a step, any of the job's
  -H|--hold                  Wait for `scontrol release`
  --signal=[B:]SIGNAL[@SECONDS]  Warn the steps, or with B: the script, of the time limit
  -M|--clusters=NAME         This centre's name, or all
  -Q|--quiet
  -h|--help
";

pub const IGNORED: &str = "
Accepted, and without effect:
  -v|--verbose -s|--oversubscribe -k|--no-kill[=] --hint= --cpu-freq= --acctg-freq=
  --mail-type= --mail-user= --mem-bind= --gpu-bind= --gres-flags= --threads-per-core= --ntasks-per-core=
  --ntasks-per-socket= --sockets-per-node= --cores-per-socket= --time-min= --tmp= --switches= --spread-job
  --use-min-nodes --wait-all-nodes= --get-user-env[=] --propagate[=] --profile= --network=
";

/// The time on the centre's clock, which is seldom needed.
pub type Now<'a> = &'a dyn Fn() -> Result<Seconds>;

/// Changes what the options speak of, and nothing else.
pub fn apply(flags: &Flags, job: &mut Submission, now: Now) -> Result<()> {
    let texts = [
        ("--job-name", &mut job.name),
        ("--partition", &mut job.partition),
        ("--account", &mut job.account),
        ("--qos", &mut job.qos),
        ("--uid", &mut job.user),
        ("--comment", &mut job.comment),
        ("--wckey", &mut job.wckey),
    ];
    texts.into_iter().for_each(|(name, text)| flags.get(name).into_iter().for_each(|value| *text = value.to_owned()));
    if let Some(folder) = flags.get("--chdir") {
        let there = job.folder.join(folder).components().collect();
        job.submit_folder = Some(std::mem::replace(&mut job.folder, there));
    }
    if flags.has("--begin") {
        let now = now()?;
        job.begin = flags.value("--begin", |text| calendar::instant(text, now, Looking::Ahead))?;
    }
    if let Some(dependencies) = flags.value("--dependency", values::dependencies)? {
        (job.dependencies, job.any_dependency) = dependencies;
    }
    job.hold |= flags.has("--hold");
    job.warning = flags.value("--signal", warning)?;
    resources(flags, &mut job.resources)
}

/// The scheduler can't be told to avoid a node. It does avoid those that have failed, which are what tools exclude.
pub fn check_excluded(flags: &Flags, client: &Client) -> Result<()> {
    let Some(excluded) = flags.value("--exclude", str::parse::<Nodes>)? else { return Ok(()) };
    let Room { spans, .. } = client.get(route::NODES)?;
    let in_service = spans.iter().filter(|span| span.outage.is_none());
    let mut in_service = in_service.flat_map(|span| span.first..span.first + span.count);
    if let Some(node) = in_service.find(|&node| excluded.contains(node)).map(Nodes::name) {
        let help = format!("to keep all jobs off it: scontrol update NodeName={node} State=DRAIN Reason=TEXT");
        bail!(help = help, "option '--exclude' is supported only for nodes that are out of service, unlike {node}");
    }
    Ok(())
}

fn resources(flags: &Flags, asked: &mut Resources) -> Result<()> {
    asked.nodes = flags.value("--nodes", least_nodes)?.unwrap_or(asked.nodes);
    asked.tasks = flags.value("--ntasks", count)?.unwrap_or(asked.tasks);
    asked.tasks_per_node = flags.value("--ntasks-per-node", count)?.unwrap_or(asked.tasks_per_node);
    asked.cpus_per_task = flags.value("--cpus-per-task", count)?.unwrap_or(asked.cpus_per_task);
    asked.time_limit = flags.value("--time", calendar::limit)?.map_or(asked.time_limit, Option::unwrap_or_default);
    asked.exclusive |= flags.has("--exclusive");
    if let Some(name) = flags.last_of(&["--mem", "--mem-per-cpu"]) {
        let size = flags.value(name, |text| values::size(text, 2))?.unwrap_or_default();
        (asked.memory_per_node, asked.memory_per_cpu) = if name == "--mem" { (size, 0) } else { (0, size) };
        asked.exclusive |= size == 0;
    }
    if asked.tasks > 0 && asked.nodes > asked.tasks {
        let Resources { tasks, nodes, .. } = *asked;
        crate::say(&format!("warning: can't run {tasks} processes on {nodes} nodes, setting nnodes to {tasks}"));
        asked.nodes = tasks;
    }
    gpus(flags, asked)?;
    if flags.has("--overcommit") {
        (asked.nodes, asked.tasks, asked.tasks_per_node) = (asked.nodes.max(1), 0, 0);
    }
    Ok(())
}

fn gpus(flags: &Flags, asked: &mut Resources) -> Result<()> {
    let nodes = if asked.tasks_per_node > 0 { asked.tasks.div_ceil(asked.tasks_per_node) } else { 0 };
    let nodes = nodes.max(asked.nodes).max(1);
    let tasks = if asked.tasks > 0 { asked.tasks } else { nodes.saturating_mul(asked.tasks_per_node.max(1)) };
    let typed = |text: &str| text.rsplit(':').next().and_then(|it| it.parse().ok()).ok_or("write [TYPE:]N".to_owned());
    for (name, times) in [("--gpus", 1), ("--gpus-per-node", nodes), ("--gpus-per-task", tasks)] {
        asked.gpus = flags.value(name, typed)?.map_or(asked.gpus, |gpus: u32| gpus.saturating_mul(times));
    }
    let generic = |list: &str| {
        items(list).try_fold(0_u32, |sum, item| match item.split(':').next() {
            Some("gpu") => Ok(sum.saturating_add(typed(item).unwrap_or(1))),
            Some("none" | "NONE") => Ok(sum),
            _ => Err("the only generic resource is gpu".to_owned()),
        })
    };
    asked.gpus = flags.value("--gres", generic)?.map_or(asked.gpus, |gpus| gpus.saturating_mul(nodes));
    if let Some(each) = flags.value("--ntasks-per-gpu", count)?.filter(|_| asked.tasks == 0) {
        asked.tasks = each.saturating_mul(asked.gpus);
    }
    if let Some(each) = flags.value("--cpus-per-gpu", count)? {
        asked.cpus_per_task = each.saturating_mul(asked.gpus).div_ceil(tasks.max(asked.tasks));
    }
    Ok(())
}

pub fn least_nodes(text: &str) -> Result<u32, String> {
    let one = |text: &str| match text.strip_suffix(['k', 'K']) {
        Some(thousands) => count(thousands).map(|count| count.saturating_mul(1024)),
        None => count(text),
    };
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    Some(one(least)?).filter(|&least| one(most).is_ok_and(|most| least <= most)).ok_or("write N or MIN-MAX".to_owned())
}

fn warning(text: &str) -> Result<Warning, String> {
    let (who, rest) = text.split_once(':').unwrap_or(("", text));
    let (signal, before) = rest.split_once('@').unwrap_or((rest, "60"));
    let before = before.parse::<u16>().map_err(|_| "write up to 65535 seconds after the @")?.into();
    let reach = if who.contains(['B', 'b']) { Reach::Script } else { Reach::Steps };
    Ok(Warning { signal: values::signal(signal)?, before, reach })
}
