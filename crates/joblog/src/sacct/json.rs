//! `sacct --json`, from Slurm 21.08 on.

use miette::{Result, miette};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::draft::{Draft, Drafts};
use crate::input::Input;
use crate::values::LATEST;
use crate::{Reason, Record};

#[derive(Deserialize)]
struct Dump {
    jobs: Vec<Job>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Job {
    job_id: Number,
    array: Array,
    time: Times,
    tres: Resources,
    user: Option<String>,
    account: Option<String>,
    partition: Option<String>,
    qos: Option<String>,
    cluster: Option<String>,
    nodes: Option<String>,
    steps: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Array {
    job_id: Number,
    task_id: Number,
    /// The tasks that have not started.
    task: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Times {
    submission: Number,
    eligible: Number,
    start: Number,
    end: Number,
    elapsed: Number,
    /// In minutes.
    limit: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    allocated: Vec<Resource>,
    requested: Vec<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    r#type: String,
    name: Option<String>,
    count: Number,
}

/// From 23.02 on, a number that may be missing is an object.
#[derive(Default, Deserialize)]
#[serde(untagged)]
enum Number {
    Plain(i64),
    Flagged {
        set: bool,
        number: i64,
    },
    #[default]
    Missing,
}

impl Number {
    /// Slurm's marks for "no value" and "infinite" are the two largest numbers of 32 bits.
    fn get(&self) -> Option<i64> {
        let (Self::Plain(number) | Self::Flagged { set: true, number }) = *self else { return None };
        Some(number).filter(|number| (0..LATEST).contains(number) && !(0xffff_fffe..=0xffff_ffff).contains(number))
    }

    fn positive(&self) -> Option<i64> {
        self.get().filter(|&number| number > 0)
    }
}

pub fn read(input: Input, drafts: &mut Drafts) -> Result<()> {
    for dump in serde_json::Deserializer::from_reader(input.text).into_iter::<Dump>() {
        let help = "give the whole output of sacct --json, or of sacct --parsable2";
        let dump = dump.map_err(|error| miette!(help = help, "{} is not sacct's JSON: {error}", input.name))?;
        dump.jobs.into_iter().try_for_each(|job| add(job, drafts))?;
    }
    Ok(())
}

fn add(job: Job, drafts: &mut Drafts) -> Result<()> {
    let Job { array, time, tres, .. } = &job;
    let id = match (array.job_id.positive(), array.task_id.get(), array.task.as_deref()) {
        (Some(array), Some(task), _) => format!("{array}_{task}"),
        (Some(array), None, Some(tasks)) if !tasks.is_empty() && !tasks.starts_with("0x") => {
            format!("{array}_[{tasks}]")
        }
        _ => job.job_id.get().unwrap_or_default().to_string(),
    };
    if !job.steps.is_empty() {
        drafts.remarks.add(Reason::Step, job.steps.len() as u64, || format!("job {id}"));
    }
    let resources = if tres.allocated.is_empty() { &tres.requested } else { &tres.allocated };
    let amount = |kind: &str, name: &str| {
        let found = resources.iter().find(|one| one.r#type == kind && one.name.as_deref().unwrap_or_default() == name);
        found.and_then(|resource| resource.count.get()).unwrap_or(0)
    };
    let count = |kind, name| u32::try_from(amount(kind, name)).unwrap_or(0);
    let [user, account, partition, qos, cluster, hosts] =
        [&job.user, &job.account, &job.partition, &job.qos, &job.cluster, &job.nodes]
            .map(|text| text.as_deref().unwrap_or_default());
    let (submit, start) = (time.submission.positive().unwrap_or(-1), time.start.positive());
    let never_started = start.is_none() || hosts.starts_with("None");
    drafts.clusters.intern(cluster);
    let job = Record {
        id: id.into(),
        submit,
        eligible: time.eligible.positive().unwrap_or(submit),
        start,
        run: time.elapsed.get().unwrap_or(0),
        limit: 60 * time.limit.get().unwrap_or(0),
        cores: count("cpu", ""),
        allocated: count("cpu", ""),
        nodes: count("node", ""),
        memory: amount("mem", "") as u64,
        gpus: count("gres", "gpu"),
        user: drafts.names.intern(user),
        account: drafts.names.intern(account),
        partition: drafts.names.intern(if never_started { "" } else { partition }),
        qos: drafts.names.intern(qos),
        hosts: drafts.hosts.intern(hosts),
        ..Record::default()
    };
    super::add(Draft { job, never_started, still_running: time.end.positive().is_none(), local: None }, drafts)
}
