//! `scancel`.

use maquette_api::{Action, JobQuery, JobRef, Reach};
use miette::{Result, bail};
use rustix::process::{Pid, Signal, kill_process};

use super::select::{Selection, act, ref_text};
use crate::flags::{Flags, Help};
use crate::{Client, say, values};

pub const HELP: Help = &["Usage: scancel [OPTION...] [JOB[_TASK][.STEP]...]

Cancels the jobs that match all that is given, or signals them.
  -u|--user=LIST
  --me
  -A|--account=LIST
  -p|--partition=LIST
  -n|--name|--jobname=LIST
  -q|--qos=LIST
  -t|--state=LIST           PENDING or RUNNING
  -w|--nodelist=NODES
  --wckey=LIST
  -s|--signal=SIGNAL        Send this to their steps, and leave them running
  -b|--batch                Send it to the script instead
  -f|--full                 Send it to all their processes
  -Q|--quiet                Say nothing of a job that does not exist
  -v|--verbose              Say so of a job that has ended
  -M|--clusters=NAME

Accepted, and without effect:
  -H|--hurry --ctld
"];

pub fn run(flags: Flags) -> Result<u8> {
    let (client, words) = (Client::here()?, flags.texts());
    let mut selection = Selection::of(&flags, words.iter().map(String::as_str), &client.status()?)?;
    if selection.query == JobQuery::default() && !selection.is_finer() {
        bail!(help = "name a job, or choose some with --me or --name", "No job identification provided");
    }
    let signal = flags.value("--signal", values::signal)?;
    let reach = match flags.last_of(&["--batch", "--full"]) {
        Some("--batch") => Reach::Script,
        Some(_) => Reach::All,
        None => Reach::Steps,
    };
    let is_the_end = |&signal: &i32| signal == libc::SIGKILL && reach == Reach::Steps;
    let action = signal.filter(|it| !is_the_end(it)).map_or(Action::Cancel, |signal| Action::Signal { signal, reach });
    let named = std::mem::take(&mut selection.query.jobs);
    if selection.query != JobQuery::default() || selection.is_finer() {
        selection.query.jobs = named;
        // An array's number would stand for all its tasks.
        let exactly = |job: maquette_api::Job| JobRef {
            id: job.task.map_or(job.id, |it| it.array),
            task: job.task.map(|it| it.index),
        };
        let jobs = Vec::from_iter(selection.fetch(&client)?.into_iter().map(exactly));
        (!jobs.is_empty()).then(|| client.control(JobQuery { jobs, ..JobQuery::default() }, action)).transpose()?;
        return Ok(0);
    }
    let mut status = 0;
    for job in named {
        let step = selection.steps.iter().position(|(of, _)| *of == job).map(|place| selection.steps.remove(place).1);
        let done = match step {
            Some(step) if step == "batch" => {
                act(&client, job, Action::Signal { signal: signal.unwrap_or(libc::SIGKILL), reach: Reach::Script })?
            }
            Some(step) => signal_step(&client, job, &step, signal)?,
            None => act(&client, job, action.clone())?,
        };
        let fault = match done {
            None => (!flags.has("--quiet")).then_some("Invalid job id specified"),
            Some(jobs) if jobs.is_empty() && (signal.is_some() || flags.has("--verbose")) => {
                Some("Job/step is not running")
            }
            Some(_) => None,
        };
        if let Some(fault) = fault {
            say(&format!("scancel: error: Kill job error on job id {}: {fault}", ref_text(job)));
            // Slurm's own exits with 0 for a job that is gone, unless it was to be signalled.
            status |= u8::from(signal.is_some());
        }
    }
    Ok(status)
}

/// Its `srun` passes a signal on, and takes an alarm as the order to stop.
fn signal_step(client: &Client, job: JobRef, step: &str, signal: Option<i32>) -> Result<Option<Vec<u64>>> {
    let jobs = client.jobs(&JobQuery { jobs: vec![job], ..JobQuery::default() })?.jobs;
    let Some(job) = jobs.first().map(|job| client.job(job.id)).transpose()? else { return Ok(None) };
    let running = job.steps.iter().find(|it| it.number.to_string() == step && it.end.is_none());
    let pid = running.and_then(|step| Pid::from_raw(step.pid? as i32));
    let signal = Signal::from_named_raw(signal.filter(|&it| it != libc::SIGKILL).unwrap_or(libc::SIGALRM));
    Ok(pid.zip(signal).and_then(|(pid, signal)| kill_process(pid, signal).ok()).map(|()| vec![job.id]))
}
