//! One row of a table, as a job.

use miette::Result;

use super::columns::{Columns, Field, Row};
use crate::clock::Moment;
use crate::draft::{Draft, Drafts};
use crate::values::{count, duration, mebibytes};
use crate::{Reason, Record};

/// Slurm's usual unit of memory is 1,024² bytes.
const MEBI: i32 = 2;

pub fn add(columns: &Columns, row: &Row, drafts: &mut Drafts) -> Result<()> {
    use Field::*;
    let id = if row.get(Id).is_empty() { row.get(RawId) } else { row.get(Id) };
    // An id may be cut before its dot, but a step has no time limit.
    let is_cut_step = id.ends_with('+') && columns.has(&[Limit]) && row.get(Limit).is_empty();
    if id.contains('.') || is_cut_step {
        drafts.remarks.of_job(Reason::Step, id);
        return Ok(());
    }
    let [submit, eligible, start, end] = [Submit, Eligible, Start, End].map(|field| Moment::parse(row.get(field)));
    let is_local = matches!(submit, Some(Moment::Local(_)));
    let [submit, eligible, start, end] = [submit, eligible, start, end].map(|time| time.map(Moment::seconds));
    let elapsed = count(row.get(ElapsedRaw)).map(i64::from).or(duration(row.get(Elapsed)));
    let limit = duration(row.get(Limit)).or(count(row.get(LimitRaw)).map(|minutes| 60 * i64::from(minutes)));

    let resources = if row.get(Resources).is_empty() { row.get(AskedResources) } else { row.get(Resources) };
    let resource = |name: &str| amounts(resources, '=').find(|(key, _)| *key == name).map_or("", |(_, amount)| amount);
    let first_count =
        |texts: &[&str]| texts.iter().filter_map(|text| count(text)).find(|&count| count > 0).unwrap_or(0);
    let cores = first_count(&[row.get(Cores), resource("cpu"), row.get(AskedCores)]);
    let nodes = first_count(&[row.get(Nodes), resource("node")]);
    let memory = match mebibytes(resource("mem"), MEBI).or(mebibytes(row.get(Memory), MEBI)) {
        Some((size, "c")) => size.saturating_mul(cores.into()),
        Some((size, "n")) => size.saturating_mul(nodes.max(1).into()),
        other => other.map_or(0, |(size, _)| size),
    };
    let typed = amounts(resources, '=').filter(|(key, _)| key.starts_with("gres/gpu:"));
    let old_style = amounts(row.get(Gres), ':').filter(|(key, _)| key.starts_with("gpu"));
    let gpus = count(resource("gres/gpu"))
        .unwrap_or_else(|| typed.chain(old_style).filter_map(|(_, amount)| count(amount)).fold(0, u32::saturating_add));

    let has_no_nodes = row.get(Hosts).starts_with("None");
    let never_started = has_no_nodes || (start.is_none() && columns.has(&[Start])) || row.get(State) == "PENDING";
    if [User, Account, Partition, Qos].iter().any(|&field| row.get(field).ends_with('+')) && !never_started {
        drafts.remarks.of_job(Reason::CutName, id);
    }
    if row.get(State).starts_with("REQUEUE") && !never_started {
        drafts.remarks.of_job(Reason::Requeued, id);
    }
    drafts.clusters.intern(row.get(Cluster));
    let job = Record {
        id: id.into(),
        submit: submit.unwrap_or(-1),
        eligible: eligible.or(submit).unwrap_or(-1),
        start,
        run: elapsed.or(start.zip(end).map(|(start, end)| end - start)).unwrap_or(0),
        limit: limit.unwrap_or(0),
        cores,
        allocated: cores,
        nodes,
        memory,
        gpus,
        user: drafts.names.intern(row.get(User)),
        account: drafts.names.intern(row.get(Account)),
        partition: drafts.names.intern(if never_started { "" } else { row.get(Partition) }),
        qos: drafts.names.intern(row.get(Qos)),
        hosts: drafts.hosts.intern(if row.get(Hosts).ends_with('+') { "" } else { row.get(Hosts) }),
        ..Record::default()
    };
    let still_running = (end.is_none() && columns.has(&[End])) || matches!(row.get(State), "RUNNING" | "SUSPENDED");
    let lasted = elapsed.map(|elapsed| elapsed + duration(row.get(Suspended)).unwrap_or(0));
    super::add(Draft { job, never_started, still_running, local: is_local.then_some((end, lasted)) }, drafts)
}

/// The names and amounts of `cpu=4,gres/gpu=1` or `gpu:v100:2`.
fn amounts(list: &str, separator: char) -> impl Iterator<Item = (&str, &str)> {
    list.split(',').filter_map(move |item| item.rsplit_once(separator))
}
