//! An allocation that this process holds, and `salloc`.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use maquette_api::{Action, Exit, Job, JobId, JobQuery, JobRef, JobState, Submission, Until, route};
use miette::{Result, WrapErr, bail};

use super::request;
use crate::flags::{Flags, Help};
use crate::step::{Supervisor, status_of};
use crate::{Client, say, script, values};

pub const HELP: Help = &[
    "Usage: salloc [OPTION...] [COMMAND [ARG...]]

Waits for an allocation, and runs a command or a shell in it. There, srun and mpirun use its nodes.
  -I|--immediate[=SECONDS]  Give up unless it is granted within so long
",
    request::OPTIONS,
    request::IGNORED,
    "  -m|--distribution= --bell --no-bell -K|--kill-command[=]",
];

const VARIABLES: &str = "SALLOC_ACCOUNT=--account SALLOC_EXCLUSIVE=--exclusive SALLOC_MEM_PER_CPU=--mem-per-cpu \
    SALLOC_MEM_PER_NODE=--mem SALLOC_PARTITION=--partition SALLOC_QOS=--qos SALLOC_TIMELIMIT=--time";

/// The scheduler passes once a second, so a job that starts at once has done so by then.
const MOMENT: Duration = Duration::from_secs(2);

/// The centre ends it if this process dies.
pub struct Allocation {
    pub job: Job,
    /// What a process in it is told.
    pub variables: BTreeMap<String, String>,
}

impl Allocation {
    pub fn obtain(client: &Client, flags: &Flags, command: &str, name: String) -> Result<Self> {
        let mut asked = Submission { name, holder: Some(std::process::id()), ..script::submission()? };
        request::apply(flags, &mut asked, &|| Ok(client.status()?.now))?;
        request::check_excluded(flags, client)?;
        let seconds = flags.value("--immediate", |text| if text.is_empty() { Ok(1) } else { values::count(text) })?;
        let id = client.submit(&asked).wrap_err("Unable to allocate resources")?.id;
        let was_queued =
            !starts_within(client, id, seconds.map_or(MOMENT, |it| Duration::from_secs(it.into()).max(MOMENT)))?;
        if was_queued && seconds.is_some() {
            client.control(only(id), Action::Cancel)?;
            bail!("Unable to allocate resources: Requested nodes are busy");
        }
        let tell =
            |what: &str| (was_queued && !flags.has("--quiet")).then(|| say(&format!("{command}: job {id} {what}")));
        tell("queued and waiting for resources");
        let job = client.wait(id, Until::Started)?;
        if job.state.has_ended() {
            bail!("Job allocation {id} has been revoked: {} {}", job.state.slurm(), job.note);
        }
        tell("has been allocated resources");
        Ok(Self { job: client.job(id)?, variables: client.get(&route::of(route::VARIABLES, id))? })
    }

    pub fn release(&self, client: &Client, exit: Exit) -> Result<()> {
        client.control(only(self.job.id), Action::Finish { exit })?;
        client.wait(self.job.id, Until::Ended).map(drop)
    }
}

fn only(id: JobId) -> JobQuery {
    JobQuery { jobs: vec![JobRef { id, task: None }], ..JobQuery::default() }
}

fn starts_within(client: &Client, id: JobId, patience: Duration) -> Result<bool> {
    let since = Instant::now();
    while client.job(id)?.state == JobState::Pending {
        if since.elapsed() > patience {
            return Ok(false);
        }
        sleep(Duration::from_millis(2) + since.elapsed().min(MOMENT) / 4);
    }
    Ok(true)
}

pub fn salloc(mut flags: Flags) -> Result<u8> {
    flags.underlay_variables(VARIABLES);
    let client = Client::here()?;
    let shell = || env::var_os("SHELL").unwrap_or(OsString::from("/bin/sh"));
    let mut command = Command::new(flags.words.first().cloned().unwrap_or_else(shell));
    let name = flags.words.first().map_or("interactive".into(), script::base_name);
    let allocation = Allocation::obtain(&client, &flags, "salloc", name)?;
    let id = allocation.job.id;
    let tell = |what: &str| (!flags.has("--quiet")).then(|| say(&format!("salloc: {what} job allocation {id}")));
    tell("Granted");
    command.args(flags.words.iter().skip(1)).envs(&allocation.variables).current_dir(&allocation.job.folder);
    let mut supervisor = Supervisor::new()?;
    supervisor.stop_with_job(&client, id, "salloc");
    let exit = supervisor.run_in_foreground(command);
    tell("Relinquishing");
    allocation.release(&client, *exit.as_ref().unwrap_or(&Exit { code: 1, signal: 0 }))?;
    exit.map(status_of)
}
