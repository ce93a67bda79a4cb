//! The options that choose jobs, and acting on those that are named.

use maquette_api::{Action, ErrorKind, Job, JobId, JobQuery, JobRef, Nodes, Status};
use miette::{Result, miette};

use super::row::{STATES, host_ids};
use crate::flags::Flags;
use crate::links::USER_VARIABLE;
use crate::{Client, values};

/// The host's seconds for which an ended job is still in the queue's listing.
pub const MIN_JOB_AGE: i64 = 300;

pub struct Selection {
    /// What the centre can choose by.
    pub query: JobQuery,
    /// Slurm's words.
    pub states: Vec<&'static str>,
    /// The steps that were named, with their jobs.
    pub steps: Vec<(JobRef, String)>,
    qos: Vec<String>,
    wckeys: Vec<String>,
    nodes: Nodes,
}

pub fn me(centre: &Status) -> String {
    std::env::var(USER_VARIABLE).unwrap_or_else(|_| centre.owner.clone())
}

/// When the earliest of the jobs that have ended lately did so.
pub fn lately(centre: &Status) -> i64 {
    centre.now - (MIN_JOB_AGE as f64 * centre.speed) as i64
}

impl Selection {
    /// `ids` are lists of jobs and steps.
    pub fn of<'a>(flags: &Flags, ids: impl Iterator<Item = &'a str>, centre: &Status) -> Result<Self> {
        let list = |name| Vec::from_iter(flags.list(name).into_iter().map(str::to_owned));
        let by_name = |user: String| if user == host_ids()[0].to_string() { me(centre) } else { user };
        let users = list("--user").into_iter().map(by_name).chain(flags.has("--me").then(|| me(centre))).collect();
        let (mut jobs, mut steps) = (Vec::new(), Vec::new());
        for item in ids.flat_map(|list| values::outside_brackets(list, &[',', ' ', '\n'])) {
            let named = values::jobs(item).map_err(|why| miette!("{why}"))?;
            steps.extend(
                item.split_once('.').iter().flat_map(|(_, step)| named.iter().map(|&job| (job, step.to_string()))),
            );
            jobs.extend(named);
        }
        let (accounts, partitions, names) = (list("--account"), list("--partition"), list("--name"));
        Ok(Self {
            query: JobQuery { jobs, users, accounts, partitions, names, ..JobQuery::default() },
            states: flags.value("--state", states)?.unwrap_or_default(),
            steps,
            qos: list("--qos"),
            wckeys: list("--wckey"),
            nodes: flags.value("--nodelist", str::parse)?.unwrap_or_default(),
        })
    }

    /// Whether it chooses by more than the centre can.
    pub fn is_finer(&self) -> bool {
        !(self.states.is_empty() && self.qos.is_empty() && self.wckeys.is_empty() && self.nodes.is_empty())
    }

    /// Leaves the state aside.
    pub fn admits(&self, job: &Job) -> bool {
        let among = |list: &[String], value: &str| list.is_empty() || list.iter().any(|it| it == value);
        let qos = if job.qos.is_empty() { "normal" } else { &job.qos };
        let is_there = self.nodes.is_empty() || job.nodes.iter().any(|node| self.nodes.contains(node));
        among(&self.qos, qos) && among(&self.wckeys, &job.wckey) && is_there
    }

    pub fn admits_state(&self, state: &str) -> bool {
        self.states.is_empty() || self.states.contains(&state)
    }

    /// The jobs that match in every way.
    pub fn fetch(&self, client: &Client) -> Result<Vec<Job>> {
        let mut jobs = client.jobs(&self.query)?.jobs;
        jobs.retain(|job| self.admits(job) && self.admits_state(job.state.slurm()));
        Ok(jobs)
    }
}

fn states(list: &str) -> Result<Vec<&'static str>, String> {
    let mut all = Vec::new();
    for word in crate::flags::items(list).map(str::to_uppercase) {
        let before = all.len();
        all.extend(STATES.iter().filter(|(name, code)| [*name, code, "ALL"].contains(&&*word)).map(|(name, _)| name));
        if all.len() == before {
            return Err(format!("the states are all, {}", STATES.map(|(name, _)| name).join(", ")));
        }
    }
    Ok(all)
}

/// Acts on one job or array. There is no answer if it does not exist.
pub fn act(client: &Client, job: JobRef, action: Action) -> Result<Option<Vec<JobId>>> {
    match client.control(JobQuery { jobs: vec![job], ..JobQuery::default() }, action) {
        Err(error) if Client::kind_of(&error) == Some(ErrorKind::NotFound) => Ok(None),
        done => done.map(Some),
    }
}

pub fn ref_text(JobRef { id, task }: JobRef) -> String {
    task.map_or(id.to_string(), |task| format!("{id}_{task}"))
}
