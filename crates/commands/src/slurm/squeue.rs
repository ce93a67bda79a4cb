//! `squeue`.

use std::thread::sleep;
use std::time::Duration;

use maquette_api::JobState;
use miette::{Result, bail};

use super::Row;
use super::select::{Selection, lately};
use super::squeue_fields::fields;
use crate::flags::{Flags, Help};
use crate::template::{self, Field, Template};
use crate::{Client, calendar, print, values};

pub const HELP: Help = &["Usage: squeue [OPTION...]

Lists the jobs that wait or run.
  -j|--jobs|--job[=LIST]    These jobs
  -u|--user|--users=LIST
  --me
  -A|--account=LIST
  -p|--partition=LIST
  -n|--name=LIST
  -q|--qos=LIST
  -w|--nodelist=NODES
  -t|--state|--states=LIST  As in PD,R; all includes the jobs that have ended lately
  -r|--array                A line for each waiting task of an array
  -s|--steps[=LIST]         List the running steps
  --start                   List the waiting jobs, with their planned starts
  -l|--long
  -o|--format=FORMAT        As in \"%.18i %.9P %j %T\"
  -O|--Format=FIELDS        As in JobID:10,Name,State
  -S|--sort=KEYS            The letters of fields, as in P,-V
  -h|--noheader
  -i|--iterate=SECONDS      Again and again
  -M|--clusters=NAME

Accepted, and without effect:
  -a|--all --hide --local --noconvert -P|--priority -v|--verbose
"];

const VARIABLES: &str = "SQUEUE_ACCOUNT=--account SQUEUE_ARRAY=--array SQUEUE_FORMAT=--format SQUEUE_FORMAT2=--Format \
    SQUEUE_NAMES=--name SQUEUE_PARTITION=--partition SQUEUE_SORT=--sort SQUEUE_STATES=--state SQUEUE_USERS=--user";

pub fn run(mut flags: Flags) -> Result<u8> {
    flags.underlay_variables(VARIABLES);
    if !flags.has("--jobs") && !flags.has("--steps") {
        flags.refuse_words()?;
    }
    let client = Client::here()?;
    repeat(&flags, &client, &|| listing(&flags, &client))
}

/// Prints a listing once, or as `--iterate` says. A long or a repeated one has the time above it.
pub fn repeat(flags: &Flags, client: &Client, listing: &dyn Fn() -> Result<String>) -> Result<u8> {
    let interval = flags.value("--iterate", values::count)?;
    loop {
        let mut text = listing()?;
        if !flags.has("--noheader") && (flags.has("--long") || interval.is_some()) {
            text.insert_str(0, &(calendar::in_words(client.status()?.now) + "\n"));
        }
        let Some(seconds) = interval else { return print(&text) };
        if std::io::Write::write_all(&mut std::io::stdout(), (text + "\n").as_bytes()).is_err() {
            return Ok(0);
        }
        sleep(Duration::from_secs(seconds.into()));
    }
}

/// The format that the options give, or else the usual one.
pub fn template<'a, T>(flags: &Flags, usual: &str, fields: &'a [Field<T>]) -> Result<Template<'a, T>> {
    match flags.last_of(&["--format", "--Format"]) {
        Some("--Format") => Template::of_names(flags.get("--Format").unwrap_or_default(), fields),
        _ => Template::of_letters(flags.get("--format").unwrap_or(usual), fields),
    }
}

fn listing(flags: &Flags, client: &Client) -> Result<String> {
    let (centre, words) = (client.status()?, flags.texts());
    let ids = flags.all("--jobs").chain(flags.all("--steps")).chain(words.iter().map(String::as_str));
    let mut selection = Selection::of(flags, ids, &centre)?;
    if selection.states.is_empty() {
        selection.states =
            if flags.has("--start") { vec!["PENDING"] } else { vec!["PENDING", "RUNNING", "COMPLETING"] };
    }
    if selection.states.iter().any(|state| !["PENDING", "RUNNING", "COMPLETING"].contains(state)) {
        selection.query.ended_since = Some(if selection.query.jobs.is_empty() { lately(&centre) } else { 0 });
    }
    let jobs = selection.fetch(client)?;
    if let ([only], []) = (&selection.query.jobs[..], &jobs[..])
        && client.job(only.id).is_err()
    {
        bail!("slurm_load_jobs error: Invalid job id specified");
    }
    let mut rows = Row::of_jobs(&jobs, &centre, !flags.has("--array"));
    rows.sort_by_key(|row| (&row.job.partition, row.job.state != JobState::Pending, row.job.held));
    let usual = if flags.has("--steps") {
        rows = rows.iter().flat_map(Row::parts).filter(|row| row.end().is_none()).collect();
        "%.15i %.8j %.9P %.8u %.9M %N"
    } else if flags.has("--start") {
        rows.sort_by_key(|row| row.job.planned_start.unwrap_or(i64::MAX));
        "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"
    } else if flags.has("--long") {
        "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
    } else {
        "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
    };
    let fields = fields();
    template::sort(&mut rows, flags.get("--sort").unwrap_or_default(), &fields)?;
    let text = template(flags, usual, &fields)?.render(&rows, !flags.has("--noheader"));
    Ok(if flags.has("--steps") && !flags.has("--noheader") { text.replacen(" JOBID", "STEPID", 1) } else { text })
}
