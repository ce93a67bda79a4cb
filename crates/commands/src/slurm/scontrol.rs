//! `scontrol`.

mod operate;
mod show;

use maquette_api::{Action, JobQuery, JobRef, Submission, route};
use miette::{Result, bail, miette};

use super::select::{act, ref_text};
use super::settings::{Settings, is};
use crate::flags::{Flags, Help};
use crate::{Client, calendar, print, say, values};

pub const HELP: Help = &["Usage: scontrol [OPTION...] COMMAND

  show job [JOB], step [JOB], node [NODES], partition [NAME], reservation [NAME], config, ras [WORD...]
  show hostnames [NODES], hostlist NAMES, hostlistsorted NAMES
  hold, release, requeue or requeuehold JOB...
  update JobId=JOB [JobName=NAME] [Comment=TEXT] [TimeLimit=[+|-]TIME] [Partition=NAME] [Dependency=LIST]
  write batch_script JOB [FILE|-]
  ping

For the operator:
  update NodeName=NODES State=DRAIN|DOWN|RESUME [Reason=TEXT]
  update PartitionName=NAME Nodes=NODES|State=UP|State=DOWN
  create reservation [ReservationName=NAME] [StartTime=WHEN] Duration=TIME|EndTime=WHEN [Nodes=NODES|ALL] [Flags=MAINT]
  delete ReservationName=NAME
  fail NODES [Fault=node|memory|link|power|fan|correctable] [Permanent=yes] [Reason=TEXT]
  diagnose NODES
  power SuspendTime=SECONDS ResumeTimeout=SECONDS, or power off
  speed FACTOR

Options:
  -o|--oneliner             A line for each record
  -M|--clusters=NAME
  -h|--help

Accepted, and without effect:
  -a|--all -d|--details --hide --local -Q|--quiet -v|--verbose
"];

pub fn run(flags: Flags) -> Result<u8> {
    let words = flags.texts();
    let Some((verb, rest)) = words.split_first() else { bail!(help = "--help lists them", "no command is given") };
    let on_jobs = |actions: &[Action]| each_job(&Client::here()?, &rest.join(","), actions);
    match verb {
        _ if is(verb, "show", 3) => print(&show::show(rest, flags.has("--oneliner"))?),
        _ if is(verb, "hold", 4) || is(verb, "uhold", 5) => on_jobs(&[Action::Hold]),
        _ if is(verb, "release", 3) => on_jobs(&[Action::Release]),
        _ if is(verb, "requeue", 3) => on_jobs(&[Action::Requeue]),
        _ if is(verb, "requeuehold", 8) => on_jobs(&[Action::Requeue, Action::Hold]),
        _ if is(verb, "update", 1) && rest.iter().any(|word| word.to_lowercase().starts_with("job")) => {
            update_job(rest)
        }
        _ if is(verb, "write", 5) => write_script(rest),
        _ if is(verb, "ping", 3) => {
            Client::here()?.status().and_then(|_| print("Slurmctld(primary) at localhost is UP\n"))
        }
        _ if is(verb, "version", 4) => print(&format!("slurm {}\n", crate::SLURM_VERSION)),
        _ if is(verb, "help", 2) => print(&crate::flags::help_text(HELP)),
        _ => {
            let client = Client::here()?;
            let (operation, answer) = operate::operation(verb, rest, &client)?;
            client.operate(&operation).and_then(|()| print(&answer))
        }
    }
}

fn named_jobs(list: &str) -> Result<Vec<JobRef>> {
    let jobs =
        values::jobs(&list.to_lowercase().replace("jobid=", "").replace("job=", "")).map_err(|why| miette!("{why}"))?;
    if jobs.is_empty() { bail!("no job is named") } else { Ok(jobs) }
}

fn each_job(client: &Client, list: &str, actions: &[Action]) -> Result<u8> {
    let mut status = 0;
    for (job, action) in named_jobs(list)?.into_iter().flat_map(|job| actions.iter().map(move |action| (job, action))) {
        let unfinished = || client.jobs(&JobQuery { jobs: vec![job], ..JobQuery::default() }).map(|found| found.jobs);
        let fault = match act(client, job, action.clone())? {
            None => "Invalid job id specified",
            Some(done) if !done.is_empty() => continue,
            Some(_) => match (&unfinished()?[..], action) {
                ([], _) => "Job has already finished",
                (_, Action::Release) => continue,
                (jobs, Action::Hold) if jobs.iter().any(|job| job.held) => continue,
                (_, Action::Requeue) => "Requested operation is presently disabled",
                _ => "Job is no longer pending execution",
            },
        };
        say(&format!("{fault} for job {}", ref_text(job)));
        status = 1;
    }
    Ok(status)
}

fn update_job(words: &[String]) -> Result<u8> {
    let words = Vec::from_iter(words.iter().filter(|word| !word.eq_ignore_ascii_case("job")).cloned());
    let (client, mut settings) = (Client::here()?, Settings::of(&words, "JobId"));
    let list = settings.required("JobId Job", |list| Ok(list.to_owned()))?;
    let first = named_jobs(&list)?[0].id;
    let limit = |text: &str| {
        let seconds = calendar::limit(text.trim_start_matches(['+', '-']))?.ok_or("a job needs a limit")?;
        let old = || client.job(first).map(|job| job.time_limit).map_err(|error| error.to_string());
        Ok(match text.chars().next() {
            Some('+') => old()? + seconds,
            Some('-') => old()? - seconds,
            _ => seconds,
        })
    };
    let all_of = |text: &str| match values::dependencies(text)? {
        (_, true) => Err("only a new job can have a ? there".to_owned()),
        (all, false) => Ok(all),
    };
    let update = Action::Update {
        name: settings.text("JobName Name"),
        comment: settings.text("Comment"),
        time_limit: settings.value("TimeLimit Time", limit)?,
        partition: settings.text("Partition"),
        dependencies: settings.value("Dependency", all_of)?,
    };
    settings.finish()?;
    each_job(&client, &list, &[update])
}

fn write_script(words: &[String]) -> Result<u8> {
    let (job, file) = match words {
        [what, job] if what == "batch_script" => (job, format!("slurm-{job}.sh")),
        [what, job, file] if what == "batch_script" => (job, file.clone()),
        _ => bail!("write takes batch_script JOB [FILE|-]"),
    };
    let Submission { script, .. } = Client::here()?.get(&route::of(route::SUBMISSION, named_jobs(job)?[0].id))?;
    if file == "-" {
        return print(&script);
    }
    std::fs::write(&file, script).map_err(|error| miette!("can't write {file}: {error}"))?;
    print(&format!("batch script for job {job} written to {file}\n"))
}
