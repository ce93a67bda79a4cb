//! Taking a submission, or saying why not.

use std::collections::BTreeSet;

use maquette_api::{ErrorKind, Job, JobId, JobKind, Receipt, Resources, Result, Seconds, Task};
use maquette_batch::{Grant, Refusal};
use maquette_units::Bytes;

use super::instants::Due;
use super::queue::Chore;
use super::{Books, Live, Terms};
use crate::request::{Request, ensure};

/// The time limit of a job that states none.
const USUAL_LIMIT: Seconds = 86_400;
const MOST_UNFINISHED: usize = 500_000;

/// The tasks, the cores and the nodes that a request comes to, where nodes have so many cores. No nodes is any.
fn size(asked: &Resources, node: u32) -> Result<(u32, u32, u32)> {
    let Resources { nodes, tasks, tasks_per_node, .. } = *asked;
    let each = asked.cpus_per_task.max(1);
    let tasks = if tasks > 0 { tasks } else { nodes.max(1).saturating_mul(tasks_per_node.max(1)) };
    let nodes = match (nodes, tasks_per_node) {
        (0, 0) if each == 1 => 0,
        // A task's cores are on one node.
        (0, 0) => tasks.div_ceil((node / each).max(1)),
        (0, _) => tasks.div_ceil(tasks_per_node),
        _ => nodes,
    };
    let fullest = tasks.div_ceil(nodes.max(1));
    ensure!(
        tasks_per_node == 0 || fullest <= tasks_per_node,
        "{tasks} tasks do not fit on {nodes} nodes at {tasks_per_node} on each: ask for more nodes"
    );
    if nodes > 0 && fullest.saturating_mul(each) > node {
        let cores = u64::from(fullest) * u64::from(each);
        let cause =
            format!("the job needs {cores} cores on a node, which has {node}: ask for fewer, or for more nodes");
        return Err(ErrorKind::Refused.because(cause));
    }
    Ok((tasks, tasks.saturating_mul(each).max(nodes), nodes))
}

impl Books {
    pub fn submit(&mut self, request: Request) -> Result<Receipt> {
        if self.stopping.is_some() {
            return Err(ErrorKind::Unavailable.because("the centre is stopping: submit the job after its next start"));
        }
        let (it, mut live) = (&request.submission, self.draft(&request)?);
        self.route(&mut live, &it.partition)?;
        self.check_dependencies(&it.dependencies)?;
        let indices = it.array.as_ref().map(|array| BTreeSet::from_iter(array.indices.iter().copied()));
        let tasks = indices.map_or(vec![None], |indices| Vec::from_iter(indices.into_iter().map(Some)));
        if self.jobs.len() + tasks.len() > MOST_UNFINISHED {
            return Err(
                ErrorKind::Refused.because(format!("the centre holds at most {MOST_UNFINISHED} unfinished jobs"))
            );
        }
        self.accounts.check_quotas(&live.job, tasks.len() as f64 * self.node_hours(&live.job, live.job.time_limit))?;
        let (first, partition) = (self.progress.last_job + 1, live.job.partition.clone());
        if it.test_only {
            return Ok(Receipt { id: 0, partition });
        }
        // A replay counts the policy's periods and the maintenance windows from the first submission.
        if first == 1 && self.site.cues.is_empty() && self.progress.origin != self.now() {
            self.progress.origin = self.now();
            self.replan()?;
        }
        let at_once = it.array.as_ref().and_then(|array| array.at_once);
        for index in tasks {
            let task = index.map(|index| Task { array: first, index, at_once });
            self.add(Job { task, ..live.job.clone() }, live.terms.clone());
        }
        self.unsaved.submissions.push((first, self.progress.last_job, request.json));
        Ok(Receipt { id: first, partition })
    }

    fn draft(&self, request: &Request) -> Result<Live> {
        let (it, asked) = (&request.submission, request.submission.resources);
        let (tasks, cores, nodes) = size(&asked, self.site.cores_per_node())?;
        let spanned = if nodes > 0 { nodes } else { cores.div_ceil(self.site.cores_per_node()) };
        let memory =
            asked.memory_per_node.saturating_mul(spanned.into()).max(asked.memory_per_cpu.saturating_mul(cores.into()));
        let staging = self.site.centre.staging.as_ref();
        if let Some(disk) = staging.map(|staging| staging.work_disk).filter(|disk| asked.disk_per_node > disk.0) {
            return Err(ErrorKind::Refused.because(format!("a node's work disk holds {disk}: ask for no more")));
        }
        let qos = Vec::from_iter(self.site.centre.qos.iter().map(|qos| qos.name.as_str()).chain(["normal"]));
        let is_known = it.qos.is_empty() || qos.iter().any(|name| name.eq_ignore_ascii_case(&it.qos));
        ensure!(
            is_known,
            "invalid QOS `{}`: choose from {}",
            it.qos,
            Vec::from_iter(BTreeSet::from_iter(qos)).join(", ")
        );
        let user = if it.user.is_empty() { &self.owner } else { &it.user };
        let job = Job {
            name: it.name.clone(),
            user: user.clone(),
            account: self.accounts.payer(user, &it.account)?,
            qos: it.qos.clone(),
            comment: it.comment.clone(),
            wckey: it.wckey.clone(),
            command: it.command.clone(),
            dialect: it.dialect,
            kind: if it.holder.is_some() { JobKind::Interactive } else { JobKind::Script },
            held: it.hold,
            tasks,
            cpus_per_task: asked.cpus_per_task.max(1),
            // In whole MiB, as accounting shows it.
            memory: memory.min(1 << 62).next_multiple_of(1 << 20),
            gpus: asked.gpus,
            folder: it.folder.clone(),
            dependencies: it.dependencies.clone(),
            no_requeue: it.no_requeue || it.holder.is_some(),
            ..Job::default()
        };
        let terms = Terms {
            asked,
            cores,
            nodes: if asked.memory_per_node > 0 { spanned } else { nodes },
            // Less than a second of copying is not planned for.
            input: staging.filter(|staging| request.input as f64 >= staging.bandwidth.0).map_or(0, |_| request.input),
            has_work_folder: it.holder.is_none()
                && (it.stage_in.len() + it.stage_out.len() > 0 || asked.disk_per_node > 0),
            begin: it.begin,
            any_dependency: it.any_dependency,
            cancel_if_never: it.cancel_if_never,
            holder: it.holder,
            outputs: if it.holder.is_some() { Default::default() } else { request.outputs() },
            warning: it.warning,
            ..Terms::default()
        };
        Ok(Live { job, terms, ..Live::default() })
    }

    /// Gives a job the first of these partitions that can take it, and the size and the time limit that it has there.
    pub(super) fn route(&mut self, live: &mut Live, partitions: &str) -> Result<()> {
        let mut refusal = Refusal::TooLarge;
        for name in partitions.split(',').map(str::trim) {
            let partition = if name.is_empty() { self.site.default_partition() } else { self.site.partition(name)? };
            let (asked, usual) =
                (live.terms.asked.time_limit, partition.max_time.unwrap_or(USUAL_LIMIT).min(USUAL_LIMIT));
            live.job.partition = name.into();
            live.job.time_limit = if asked > 0 { asked } else { usual };
            match self.scheduler.assess(&live.demand(&mut self.names), &self.names) {
                Ok(Grant { partition, nodes, cores }) => {
                    let partition = self.site.centre.partitions[partition].name.clone();
                    (live.job.partition, live.job.node_count, live.job.cpus) = (partition, nodes, cores);
                    return Ok(());
                }
                Err(why) => refusal = why,
            }
        }
        Err(ErrorKind::Refused.because(format!("the job {refusal}: {}", self.offer(partitions))))
    }

    /// What these partitions give a job, in words.
    fn offer(&self, names: &str) -> String {
        let named = self
            .site
            .centre
            .partitions
            .iter()
            .filter(|it| names.is_empty() || names.split(',').any(|name| name == it.name));
        let offers = named.take(8).map(|partition| {
            let most = if partition.by_cpu_time { 1 } else { partition.max_nodes.unwrap_or(u32::MAX) };
            let nodes = maquette_batch::nodes::count(&self.nodes_of(partition)).min(most);
            let time = partition.max_time.map(|limit| format!(" for {limit} s")).unwrap_or_default();
            format!("{} gives up to {nodes} node{}{time}", partition.name, if nodes == 1 { "" } else { "s" })
        });
        let memory = self.site.centre.groups.iter().filter_map(|group| group.memory).max();
        let memory = memory.map(|memory: Bytes| format!(" and {memory}")).unwrap_or_default();
        format!("{}; a node has {} cores{memory}", Vec::from_iter(offers).join(", "), self.site.cores_per_node())
    }

    /// Numbers a new job.
    pub(super) fn add(&mut self, job: Job, terms: Terms) {
        self.progress.last_job += 1;
        let id = self.progress.last_job;
        self.enrol(Live { job: Job { id, submit: self.now(), ..job }, terms, ..Live::default() });
        self.touch(id);
        self.remind(self.now(), Due::Pass);
    }

    /// Takes an unfinished job into memory.
    pub(super) fn enrol(&mut self, live: Live) {
        let id = live.job.id;
        self.relations.add(&live.job, live.family());
        self.accounts.reserve(&live.job, self.node_hours(&live.job, live.job.time_limit));
        self.load.iter_mut().for_each(|feed| feed.note(&live.job));
        self.chores.push_back(Chore::Consider(id));
        self.jobs.insert(id, live);
    }

    /// Undoes [`enrol`](Self::enrol), but leaves the job in memory.
    pub(super) fn strike_off(&mut self, id: JobId) {
        self.withdraw(id);
        self.wake_dependents(id, true);
        let job = &self.jobs[&id].job;
        self.accounts.reserve(job, -self.node_hours(job, job.time_limit));
    }

    /// Forgets a job that was never written.
    pub(super) fn expunge(&mut self, id: JobId) {
        match self.jobs[&id].job.state.has_ended() {
            true => self.count_end(id, -1),
            false => self.strike_off(id),
        }
        self.unsaved.jobs.remove(&id);
        self.watchers.remove(&id);
        self.jobs.remove(&id);
    }
}
