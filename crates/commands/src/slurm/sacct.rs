//! `sacct`.

use maquette_api::{Job, JobState, Run, Seconds, Status, Submission, route};
use miette::{Result, bail};

use super::Row;
use super::sacct_columns::columns;
use super::select::{Selection, me};
use crate::calendar::{self, Looking};
use crate::flags::{Flags, Help};
use crate::ledger::{self, Style};
use crate::{Client, print};

pub const HELP: Help = &[
    "Usage: sacct [OPTION...]

Lists your jobs since midnight, with their steps. Root sees those of all users.
  -j|--jobs|--job=LIST      These jobs or steps, whenever they ran
  -S|--starttime=WHEN       Those that had not ended by then: 2027-01-31, 16:00, now-2days
  -E|--endtime=WHEN         Those that had been submitted by then
  -s|--state=LIST           Those that were in such a state in that time
  -a|--allusers
  -u|--user|--uid=LIST
  -A|--account|--accounts=LIST
  -r|--partition=LIST
  --name=LIST
  -q|--qos=LIST
  -N|--nodelist=NODES
  -W|--wckey|--wckeys=LIST
  -X|--allocations          Leave the steps out
  -D|--duplicates           Also the runs after which a job was requeued
  -T|--truncate             Cut the runs to that time
  -o|--format|--fields=FIELDS  As in JobID,JobName%30,State
  -e|--helpformat           List the fields
  -b|--brief
  -l|--long
  -B|--batch-script         Print the scripts of the jobs of -j
  --units=K|M|G|T           The unit of memory
  --delimiter=TEXT          In place of |
  -M|--clusters=NAME
  -h|--help",
    ledger::OPTIONS,
    "\nAccepted, and without effect:
  -L|--allclusters --local --noconvert --use-local-uid -v|--verbose",
];

const USUAL: &str = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
const LONG: &str = "JobID,JobIDRaw,JobName,Partition,MaxRSS,NTasks,AllocCPUS,Elapsed,State,ExitCode,ReqMem,\
                    ConsumedEnergy,ReqTRES,AllocTRES,SimSeconds,SimMPISeconds,SimMessages";

/// A row, and the power of 1,024 in which it shows memory.
pub struct Entry<'a> {
    pub row: Row<'a>,
    pub unit: Option<i32>,
}

pub fn run(mut flags: Flags) -> Result<u8> {
    flags.refuse_words()?;
    if flags.has("--helpformat") {
        let line =
            |four: &[ledger::Column<Entry>]| String::from_iter(four.iter().map(|it| format!("{:20}", it.0))) + "\n";
        return print(&String::from_iter(columns().chunks(4).map(line)));
    }
    if flags.last_of(&["--format", "--brief", "--long"]).is_none() {
        flags.underlay_variables("SACCT_FORMAT=--format");
    }
    let client = Client::here()?;
    let centre = client.status()?;
    let mut selection = Selection::of(&flags, flags.all("--jobs"), &centre)?;
    let query = &mut selection.query;
    if flags.has("--allusers") {
        query.users.clear();
    } else if query.users.is_empty() && query.jobs.is_empty() && me(&centre) != "root" {
        query.users.push(me(&centre));
    }
    let window = window(&flags, &selection, &centre)?;
    (selection.query.ended_since, selection.query.submitted_until) = (Some(window[0]), Some(window[1]));
    let mut jobs = Vec::new();
    for job in client.jobs(&selection.query)?.jobs {
        let earlier = job.earlier.iter().filter(|run| flags.has("--duplicates") && run.end >= window[0]);
        jobs.extend(earlier.map(|run| earlier_run(&job, run)));
        jobs.push(job);
    }
    jobs.retain(|job| selection.admits(job) && was_in_state(job, &selection, window));
    if flags.has("--batch-script") {
        return scripts(&client, &selection, &jobs);
    }
    if flags.has("--truncate") {
        jobs.iter_mut().for_each(|job| truncate(job, window));
    }
    let unit =
        flags.value("--units", |it| "KMGTP".find(&it.to_uppercase()).ok_or("write K, M, G, T or P".to_owned()))?;
    let entries = rows(&flags, &selection, &jobs, &centre).map(|row| Entry { row, unit: unit.map(|it| it as i32 + 1) });
    print(&ledger::render(&format(&flags), &columns(), &Vec::from_iter(entries), &Style::of(&flags))?)
}

fn format(flags: &Flags) -> String {
    let sets = [("--brief", "JobID,State,ExitCode"), ("--long", LONG)].into_iter().filter(|(name, _)| flags.has(name));
    let parts = Vec::from_iter(sets.map(|(_, fields)| fields).chain(flags.all("--format")));
    if parts.is_empty() { USUAL.into() } else { parts.join(",") }
}

/// The defaults are those of Slurm's manual, under "Default time window".
fn window(flags: &Flags, selection: &Selection, centre: &Status) -> Result<[Seconds; 2]> {
    let instant = |name| flags.value(name, |text| calendar::instant(text, centre.now, Looking::Back));
    let (start, has_states) = (instant("--starttime")?, !selection.states.is_empty());
    let usual = match (selection.query.jobs.is_empty(), has_states) {
        (false, _) => 0,
        (true, true) => centre.now,
        (true, false) => calendar::midnight(centre.now),
    };
    // A fast clock has moved on by the time of the query.
    let end = instant("--endtime")?.or(start.filter(|_| has_states)).filter(|&end| end != centre.now);
    let (start, end) = (start.unwrap_or(usual), end.unwrap_or(Seconds::MAX));
    if start > end {
        bail!(
            help = "give an earlier --starttime",
            "Start time ({}) is after end time ({})",
            calendar::stamp(start),
            calendar::stamp(end)
        );
    }
    Ok([start, end])
}

fn was_in_state(job: &Job, selection: &Selection, [from, until]: [Seconds; 2]) -> bool {
    let until_ended = job.end.unwrap_or(Seconds::MAX);
    let overlaps = |start: Seconds, end: Seconds| start <= until && (end > from || end == Seconds::MAX);
    (selection.admits_state("PENDING") && overlaps(job.submit, job.start.unwrap_or(until_ended)))
        || (selection.admits_state("RUNNING") && job.start.is_some_and(|start| overlaps(start, until_ended)))
        || (selection.admits_state(job.state.slurm()) && job.end.is_some_and(|end| end <= until))
        || selection.states.is_empty()
}

fn earlier_run(job: &Job, run: &Run) -> Job {
    let Run { eligible, start, end, ref nodes, state } = *run;
    let steps = job.steps.iter().filter(|step| step.end.is_some_and(|ended| ended <= end)).cloned().collect();
    let (eligible, start, end, nodes) = (Some(eligible), Some(start), Some(end), nodes.clone());
    Job { eligible, start, end, nodes, state, steps, exit: None, host: None, performance: None, ..job.clone() }
}

fn truncate(job: &mut Job, [from, until]: [Seconds; 2]) {
    job.start = job.start.map(|start| start.clamp(from, until));
    job.end = job.end.or(job.start.and(Some(until).filter(|&it| it != Seconds::MAX))).map(|end| end.clamp(from, until));
}

fn rows<'a>(
    flags: &Flags,
    selection: &'a Selection,
    jobs: &'a [Job],
    centre: &'a Status,
) -> impl Iterator<Item = Row<'a>> {
    let has_steps = !flags.has("--allocations");
    let named = |row: &Row| {
        let is_it = |(job, _): &&(maquette_api::JobRef, String)| job.id == row.job.id || job.id == row.array();
        Vec::from_iter(selection.steps.iter().filter(is_it).map(|(_, step)| step.clone()))
    };
    let mut rows = Row::of_jobs(jobs, centre, true);
    rows.sort_by_key(|row| (row.array(), row.job.task.is_some() && row.job.state == JobState::Pending));
    rows.into_iter().flat_map(move |whole| {
        let named = named(&whole);
        let parts = whole.parts().filter(move |_| has_steps);
        let is_wanted = move |row: &Row| named.is_empty() || row.part_name().is_some_and(|name| named.contains(&name));
        [whole].into_iter().chain(parts).filter(is_wanted)
    })
}

fn scripts(client: &Client, selection: &Selection, jobs: &[Job]) -> Result<u8> {
    if selection.query.jobs.is_empty() {
        bail!("--batch-script needs the jobs of -j");
    }
    for job in jobs {
        let Submission { script, .. } = client.get(&route::of(route::SUBMISSION, job.id))?;
        print(&format!("Batch Script for {}\n{}\n{script}\n", job.label(), "-".repeat(80)))?;
    }
    Ok(0)
}

#[cfg(test)]
mod tests {
    use maquette_api::Step;

    use super::*;

    #[test]
    fn a_run_keeps_the_step_of_its_last_second() {
        let step = |number, start, end| Step { number, start, end, ..Step::default() };
        let job = Job { steps: vec![step(0, 7, Some(7)), step(1, 7, Some(9)), step(2, 9, None)], ..Job::default() };
        let run = Run { eligible: 5, start: 5, end: 7, nodes: Default::default(), state: JobState::NodeFail };
        assert_eq!(earlier_run(&job, &run).steps, job.steps[..1]);
    }
}
