//! The variables that tell a job where it runs.

use std::collections::BTreeMap;

use maquette_api::{
    Dialect, JOB_VARIABLE, Job, MACHINE_VARIABLE, NODES_VARIABLE, STATE_VARIABLE, StateFolder, Submission,
};

/// What the variables are made from.
pub struct Setting<'a> {
    pub job: &'a Job,
    pub submission: &'a Submission,
    /// So many nodes with so many of its cores on each.
    pub cores: Vec<(u32, u32)>,
    pub cluster: &'a str,
    pub machine: &'a str,
    pub state: &'a StateFolder,
}

/// Slurm's `8(x3),7`.
fn repeated(runs: &[(u32, u32)]) -> String {
    let runs = Vec::from_iter(runs.iter().filter(|run| run.0 > 0 && run.1 > 0));
    let words = runs.chunk_by(|a, b| a.1 == b.1).map(|alike| match alike.iter().map(|run| run.0).sum() {
        1_u32 => alike[0].1.to_string(),
        nodes => format!("{}(x{nodes})", alike[0].1),
    });
    Vec::from_iter(words).join(",")
}

impl Setting<'_> {
    /// Those that the centre sets.
    pub fn variables(&self) -> BTreeMap<String, String> {
        let Self { job, submission, .. } = *self;
        let (asked, mut all) = (submission.resources, BTreeMap::new());
        let mut set = |names: &[&str], value: &dyn ToString| {
            all.extend(names.iter().map(|&name| (name.to_owned(), value.to_string())));
        };
        let from = submission.submit_folder.as_ref().unwrap_or(&job.folder).display();
        let nodes = if asked.nodes > 0 { asked.nodes } else { job.node_count }.max(1);
        let spread = [(job.tasks % nodes, job.tasks / nodes + 1), (nodes - job.tasks % nodes, job.tasks / nodes)];
        set(&[STATE_VARIABLE], &self.state.0.display());
        set(&[MACHINE_VARIABLE], &self.machine);
        set(&[JOB_VARIABLE, "SLURM_JOB_ID", "SLURM_JOBID"], &job.id);
        set(&[NODES_VARIABLE, "SLURM_JOB_NODELIST", "SLURM_NODELIST"], &job.nodes);
        set(&["SLURM_CLUSTER_NAME"], &self.cluster);
        set(&["SLURM_JOB_NAME"], &job.name);
        set(&["SLURM_JOB_USER"], &job.user);
        set(&["SLURM_JOB_PARTITION"], &job.partition);
        set(&["SLURM_JOB_NUM_NODES", "SLURM_NNODES"], &job.node_count);
        set(&["SLURM_JOB_CPUS_PER_NODE"], &repeated(&self.cores));
        set(&["SLURM_TASKS_PER_NODE"], &repeated(&spread));
        set(&["SLURM_SUBMIT_DIR"], &from);
        set(&["SLURM_SUBMIT_HOST"], &"localhost");
        set(&["SLURM_JOB_START_TIME"], &job.start.unwrap_or(0));
        set(&["SLURM_JOB_END_TIME"], &(job.start.unwrap_or(0) + job.time_limit));
        let stated: [(&[&str], u64); 7] = [
            (
                &["SLURM_NTASKS", "SLURM_NPROCS"],
                if asked.tasks.max(asked.tasks_per_node) > 0 { job.tasks.into() } else { 0 },
            ),
            (&["SLURM_NTASKS_PER_NODE"], asked.tasks_per_node.into()),
            (&["SLURM_CPUS_PER_TASK"], asked.cpus_per_task.into()),
            (&["SLURM_MEM_PER_NODE"], asked.memory_per_node.div_ceil(1 << 20)),
            (&["SLURM_MEM_PER_CPU"], asked.memory_per_cpu.div_ceil(1 << 20)),
            (&["SLURM_GPUS"], asked.gpus.into()),
            (&["SLURM_RESTART_COUNT"], job.earlier.len() as u64),
        ];
        stated.iter().filter(|stated| stated.1 > 0).for_each(|(names, value)| set(names, value));
        for (name, value) in [("SLURM_JOB_ACCOUNT", &job.account), ("SLURM_JOB_QOS", &job.qos)] {
            if !value.is_empty() {
                set(&[name], value);
            }
        }
        if submission.holder.is_none() {
            set(&["SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_GTIDS"], &0);
            set(&["SLURMD_NODENAME"], &maquette_api::Nodes::name(job.nodes.iter().next().unwrap_or(0)));
            set(&["SLURM_CPUS_ON_NODE"], &self.cores.first().map_or(0, |first| first.1));
        }
        if let Some((task, array)) = job.task.zip(submission.array.as_ref()) {
            let (least, most) = array.indices.iter().fold((u32::MAX, 0), |(a, b), &it| (it.min(a), it.max(b)));
            set(&["SLURM_ARRAY_JOB_ID"], &task.array);
            set(&["SLURM_ARRAY_TASK_ID"], &task.index);
            set(&["SLURM_ARRAY_TASK_COUNT"], &array.indices.len());
            set(&["SLURM_ARRAY_TASK_MIN"], &least);
            set(&["SLURM_ARRAY_TASK_MAX"], &most);
            set(&["SLURM_ARRAY_TASK_STEP"], &((most - least) / (array.indices.len() as u32 - 1).max(1)).max(1));
        }
        if job.dialect == Dialect::Pbs {
            set(&["PBS_JOBID"], &job.id);
            set(&["PBS_JOBNAME"], &job.name);
            set(&["PBS_QUEUE", "PBS_O_QUEUE"], &job.partition);
            set(&["PBS_O_WORKDIR"], &from);
            set(&["PBS_O_LOGNAME"], &job.user);
            set(&["PBS_ENVIRONMENT"], &"PBS_BATCH");
            set(&["PBS_NODEFILE"], &self.state.job(job.id).join(crate::keeper::NODE_FILE).display());
            job.task.iter().for_each(|task| set(&["PBS_ARRAY_INDEX", "PBS_ARRAYID", "PBS_SUBREQNO"], &task.index));
        }
        all
    }

    /// All of a script's.
    pub fn environment(&self) -> BTreeMap<String, String> {
        let mut all = self.submission.environment.clone();
        for name in ["PATH", "HOME", "USER"] {
            if let Ok(ours) = std::env::var(name) {
                all.entry(name.into()).or_insert(ours);
            }
        }
        let (commands, path) = (self.state.commands().display().to_string(), all.remove("PATH"));
        let others = path.as_deref().unwrap_or("/usr/local/bin:/usr/bin:/bin").split(':').filter(|it| *it != commands);
        all.insert("PATH".into(), Vec::from_iter([commands.as_str()].into_iter().chain(others)).join(":"));
        all.extend(self.variables());
        all
    }
}
