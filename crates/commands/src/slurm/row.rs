//! A line of a listing of jobs: a job, the waiting tasks of an array, or a step.

use std::collections::HashMap;

use maquette_api::{Exit, HostUsage, Job, JobId, JobKind, JobState, Performance, Seconds, Status, Step};

use crate::values;

pub const STATES: [(&str, &str); 18] = [
    ("PENDING", "PD"),
    ("RUNNING", "R"),
    ("SUSPENDED", "S"),
    ("COMPLETING", "CG"),
    ("COMPLETED", "CD"),
    ("CANCELLED", "CA"),
    ("FAILED", "F"),
    ("TIMEOUT", "TO"),
    ("NODE_FAIL", "NF"),
    ("PREEMPTED", "PR"),
    ("REQUEUED", "RQ"),
    ("CONFIGURING", "CF"),
    ("OUT_OF_MEMORY", "OOM"),
    ("BOOT_FAIL", "BF"),
    ("DEADLINE", "DL"),
    ("RESIZING", "RS"),
    ("REVOKED", "RV"),
    ("STOPPED", "ST"),
];

/// Which part of a job a row is about.
#[derive(Clone)]
pub enum Part<'a> {
    Whole,
    /// The indices of this and other tasks that wait.
    Tasks(Vec<u32>),
    Script,
    Step(&'a Step),
}

#[derive(Clone)]
pub struct Row<'a> {
    pub job: &'a Job,
    pub part: Part<'a>,
    pub centre: &'a Status,
}

impl<'a> Row<'a> {
    /// With `folds`, the tasks of an array that wait for the same reason are one row.
    pub fn of_jobs(jobs: &'a [Job], centre: &'a Status, folds: bool) -> Vec<Self> {
        let (mut rows, mut places) = (Vec::<Self>::new(), HashMap::<(JobId, bool), usize>::new());
        for job in jobs {
            let Some(task) = job.task.filter(|_| folds && job.state == JobState::Pending) else {
                rows.push(Self { job, part: Part::Whole, centre });
                continue;
            };
            let place = *places.entry((task.array, job.held)).or_insert_with(|| {
                rows.push(Self { job, part: Part::Tasks(Vec::new()), centre });
                rows.len() - 1
            });
            if let Part::Tasks(indices) = &mut rows[place].part {
                indices.push(task.index);
            }
        }
        rows
    }

    /// The script of a job that has begun, and then its steps.
    pub fn parts(&self) -> impl Iterator<Item = Self> + use<'a> {
        let Self { job, centre, .. } = *self;
        let script = (job.kind == JobKind::Script && job.start.is_some()).then_some(Part::Script);
        let steps = job.steps.iter().filter(move |step| job.start.is_some_and(|start| step.start >= start));
        script.into_iter().chain(steps.map(Part::Step)).map(move |part| Self { job, part, centre })
    }

    pub fn step(&self) -> Option<&'a Step> {
        if let Part::Step(step) = self.part { Some(step) } else { None }
    }

    pub fn is_part(&self) -> bool {
        matches!(self.part, Part::Script | Part::Step(_))
    }

    /// `batch`, or a step's number.
    pub fn part_name(&self) -> Option<String> {
        self.is_part().then(|| self.step().map_or("batch".into(), |step| step.number.to_string()))
    }

    fn with_part(&self, id: String) -> String {
        self.part_name().map(|part| format!("{id}.{part}")).unwrap_or(id)
    }

    /// `12`, `12_3`, `12_[4-9%2]` or `12_3.batch`.
    pub fn label(&self) -> String {
        match (&self.part, self.index()) {
            (Part::Tasks(_), Some(indices)) => format!("{}_[{indices}]", self.array()),
            _ => self.with_part(self.job.label()),
        }
    }

    pub fn raw_label(&self) -> String {
        self.with_part(self.job.id.to_string())
    }

    pub fn array(&self) -> JobId {
        self.job.task.map_or(self.job.id, |task| task.array)
    }

    pub fn index(&self) -> Option<String> {
        let task = self.job.task?;
        let Part::Tasks(indices) = &self.part else { return Some(task.index.to_string()) };
        Some(values::ranges_text(indices) + &task.at_once.map(|most| format!("%{most}")).unwrap_or_default())
    }

    pub fn name(&self) -> String {
        match self.part {
            Part::Script => "batch".into(),
            Part::Step(step) => step.name.clone(),
            _ => self.job.name.clone(),
        }
    }

    pub fn state(&self) -> &'static str {
        match (&self.part, self.job.state) {
            (Part::Step(step), _) => step.state.slurm(),
            (Part::Script, JobState::Timeout | JobState::NodeFail | JobState::Preempted | JobState::Requeued) => {
                "CANCELLED"
            }
            (_, state) => state.slurm(),
        }
    }

    pub fn state_code(&self) -> &'static str {
        STATES.iter().find(|(name, _)| *name == self.state()).map_or("", |(_, code)| code)
    }

    pub fn reason(&self) -> String {
        if self.job.reason.is_empty() { "None".into() } else { self.job.reason.clone() }
    }

    pub fn node_list(&self) -> String {
        match self.part {
            Part::Step(step) => step.nodes.to_string(),
            Part::Script => self.first_node(),
            _ => self.job.nodes.to_string(),
        }
    }

    pub fn first_node(&self) -> String {
        self.job.nodes.iter().next().map(maquette_api::Nodes::name).unwrap_or_default()
    }

    /// Its nodes, its cores and its tasks.
    pub fn size(&self) -> [u32; 3] {
        match self.part {
            Part::Step(step) => [step.nodes.count(), step.cpus, step.tasks],
            Part::Script => [1, self.job.cpus.div_ceil(self.job.node_count.max(1)), 1],
            _ => [self.job.node_count, self.job.cpus, self.job.tasks],
        }
    }

    pub fn start(&self) -> Option<Seconds> {
        self.step().map_or(self.job.start, |step| Some(step.start))
    }

    pub fn end(&self) -> Option<Seconds> {
        self.step().map_or(self.job.end, |step| step.end)
    }

    pub fn expected_start(&self) -> Option<Seconds> {
        self.start().or(self.job.planned_start)
    }

    pub fn expected_end(&self) -> Option<Seconds> {
        self.end().or(self.expected_start().map(|start| start + self.job.time_limit))
    }

    pub fn elapsed(&self) -> Seconds {
        self.start().map_or(0, |start| (self.end().unwrap_or(self.centre.now) - start).max(0))
    }

    /// `CODE:SIGNAL`.
    pub fn exit(&self) -> String {
        exit_text(self.step().map_or(self.job.exit, |step| step.exit))
    }

    /// The worst of its steps' ends.
    pub fn derived_exit(&self) -> String {
        exit_text(self.job.steps.iter().filter_map(|step| step.exit).max_by_key(|exit| (exit.code, exit.signal)))
    }

    pub fn host(&self) -> Option<HostUsage> {
        self.step().map_or(self.job.host, |step| step.host)
    }

    pub fn performance(&self) -> Option<&'a Performance> {
        self.step().map_or(self.job.performance.as_ref().filter(|_| !self.is_part()), |step| step.performance.as_ref())
    }

    pub fn memory_per_node(&self) -> String {
        values::size_text(self.job.memory / u64::from(self.job.node_count.max(1)))
    }

    /// As in `cpu=8,mem=4G,node=2`.
    pub fn resources(&self) -> String {
        let ([nodes, cpus, _], job) = (self.size(), self.job);
        let gpus = if job.gpus > 0 { format!("gres/gpu={},", job.gpus) } else { String::new() };
        let memory = (job.memory > 0 && !self.is_part()).then(|| format!("mem={},", values::size_text(job.memory)));
        format!("cpu={cpus},{gpus}{}node={nodes}", memory.unwrap_or_default())
    }

    pub fn dependencies(&self) -> String {
        let is_waiting = self.job.state == JobState::Pending && self.job.eligible.is_none();
        or_null(&values::dependencies_text(if is_waiting { &self.job.dependencies } else { &[] }))
    }

    pub fn qos(&self) -> String {
        if self.job.qos.is_empty() { "normal".into() } else { self.job.qos.clone() }
    }
}

fn exit_text(exit: Option<Exit>) -> String {
    let Exit { code, signal } = exit.unwrap_or_default();
    format!("{code}:{signal}")
}

pub fn or_null(text: &str) -> String {
    if text.is_empty() { "(null)" } else { text }.to_owned()
}

pub fn path_text(path: Option<&std::path::PathBuf>) -> String {
    path.map(|path| path.to_string_lossy().into_owned()).unwrap_or_default()
}

/// Every job's processes are those of this user and group of the host.
pub fn host_ids() -> [u32; 2] {
    [rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw()]
}
