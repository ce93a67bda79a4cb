//! `qstat`.

use maquette_api::{Job, JobQuery, JobRef, JobState, Status};
use miette::Result;

use super::{SERVER, absent, request_id, requests};
use crate::calendar::in_words;
use crate::flags::{Flags, Help};
use crate::slurm::lately;
use crate::{Client, inert, print, say};

pub const HELP: Help = &["Usage: qstat [OPTION...] [REQUEST...]

Lists the requests that wait or run.
  -f          All about each
  -x          Also those that have ended lately
  -u=USERS
  -q=QUEUES
  -Q          List the queues
  -n          Print no header

Accepted, and without effect:
  -a -l -s -t
"];

const HEADER: &str = "\
RequestID       ReqName  UserName Queue     Pri STT S   Memory      CPU   Elapse R H M Jobs
--------------- -------- -------- -------- ---- --- - -------- -------- -------- - - - ----
";

pub fn run(flags: Flags) -> Result<u8> {
    let client = Client::here()?;
    let centre = client.status()?;
    let list = |name| Vec::from_iter(flags.list(name).into_iter().map(str::to_owned));
    if flags.has("-Q") {
        return print(&queues(&centre, &client.jobs(&JobQuery::default())?.jobs, &flags.texts()));
    }
    let named = requests::named(&flags)?;
    let ended_since = flags.has("-x").then(|| if named.is_empty() { lately(&centre) } else { 0 });
    let query =
        JobQuery { jobs: named.clone(), users: list("-u"), partitions: list("-q"), ended_since, ..JobQuery::default() };
    let jobs = client.jobs(&query)?.jobs;
    let header = if jobs.is_empty() || flags.has("-n") || flags.has("-f") { "" } else { HEADER };
    let describe = if flags.has("-f") { in_full } else { in_brief };
    print(&String::from_iter([header.to_owned()].into_iter().chain(jobs.iter().map(|job| describe(job, centre.now)))))?;
    let is_listed = |named: &JobRef| jobs.iter().any(|job| job.id == named.id || reference(job).id == named.id);
    Ok(named.into_iter().filter(|named| !is_listed(named)).map(|named| say(&absent(named))).count().min(1) as u8)
}

fn reference(job: &Job) -> JobRef {
    JobRef { id: job.task.map_or(job.id, |task| task.array), task: job.task.map(|task| task.index) }
}

fn state(job: &Job) -> [&'static str; 2] {
    match job.state {
        JobState::Pending if job.held => ["HLD", "Held"],
        JobState::Pending if job.eligible.is_none() => ["WAT", "Waiting"],
        JobState::Pending => ["QUE", "Queued"],
        JobState::StagingIn => ["STG", "Staging"],
        JobState::Running => ["RUN", "Running"],
        JobState::Completing => ["POR", "Post-running"],
        JobState::StagingOut => ["EXT", "Exiting"],
        _ => ["END", "Ended"],
    }
}

fn in_brief(job: &Job, now: i64) -> String {
    let host = job.host.unwrap_or_default();
    let memory = if host.max_rss == 0 { "0.00B".into() } else { format!("{:.2}M", host.max_rss as f64 / 1_048_576.0) };
    let [name, user, queue] = [&job.name, &job.user, &job.partition].map(|text| inert(text.replace(' ', "_")));
    let (cpu, again) = (host.user_seconds + host.system_seconds, if job.no_requeue { 'N' } else { 'Y' });
    let (id, state, elapsed, nodes) = (request_id(reference(job)), state(job)[0], job.elapsed(now), job.node_count);
    format!(
        "{id:15.15} {name:8.8} {user:8.8} {queue:8.8}    0 {state} - {memory:>8} {cpu:8.2} {elapsed:8} {again} Y N {nodes:4}\n"
    )
}

fn in_full(job: &Job, now: i64) -> String {
    let path = |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let text = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    let pairs = [
        ("Request Name", text(&job.name)),
        ("User  Name", text(&job.user)),
        ("Group Name", text(&job.account)),
        ("Current State          ", text(state(job)[1])),
        ("State Transition Reason", text(&job.note).or(text(&job.reason))),
        ("Queue", Some(format!("{}@{SERVER} (Execution Queue)", job.partition))),
        ("Rerunable   ", text(if job.no_requeue { "No" } else { "Yes" })),
        ("Stdout", path(&job.stdout)),
        ("Stderr", path(&job.stderr)),
        ("Work Directory", path(&job.work_folder)),
        ("Number of Jobs", Some(job.node_count.to_string())),
        ("Created Request Time", Some(in_words(job.submit))),
        ("Planned Start Time  ", job.planned_start.map(in_words)),
        ("Started Request Time", job.start.map(in_words)),
        ("Ended Request Time  ", job.end.map(in_words)),
        ("Execution Hosts", text(&job.nodes.to_string())),
        ("Exit Code", job.exit.map(|exit| crate::step::status_of(exit).to_string())),
        ("Elapse   ", Some(format!("{}S", job.elapsed(now)))),
        ("Remaining Elapse", Some(format!("{}S", (job.time_limit - job.elapsed(now)).max(0)))),
    ];
    let lines = pairs.map(|(key, value)| format!("    {key} = {}\n", inert(value.unwrap_or("(none)".into()))));
    format!("Request ID: {}\n{}\n", request_id(reference(job)), lines.concat())
}

fn queues(centre: &Status, jobs: &[Job], names: &[String]) -> String {
    let codes = ["WAT", "QUE", "STG", "RUN", "POR", "EXT", "HLD"];
    let line = |name: &str, nodes: &str, cells: &mut dyn Iterator<Item = String>| {
        format!("{name:15} {nodes:>6}{}\n", String::from_iter(cells.map(|cell| format!(" {cell:>5}"))))
    };
    let mut text = line("QueueName", "Nodes", &mut ["TOT"].into_iter().chain(codes).map(String::from));
    text += &line(&"-".repeat(15), "------", &mut std::iter::repeat_n("-----".into(), codes.len() + 1));
    for queue in centre.partitions.iter().filter(|queue| names.is_empty() || names.contains(&queue.name)) {
        let own = || jobs.iter().filter(|job| job.partition == queue.name);
        let counts =
            [own().count()].into_iter().chain(codes.map(|code| own().filter(|job| state(job)[0] == code).count()));
        text += &line(&queue.name, &queue.nodes.count().to_string(), &mut counts.map(|count| count.to_string()));
    }
    text
}
