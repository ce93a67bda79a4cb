//! `scontrol show`.

use std::{env, fs};

use maquette_api::{Job, JobQuery, Nodes, RasEvent, Room, Status, route};
use maquette_machine::hostlist;
use miette::{Result, bail, miette};

use super::named_jobs;
use crate::Client;
use crate::slurm::Row;
use crate::slurm::describe::{self, Record};
use crate::slurm::select::lately;
use crate::slurm::settings::is;

const MOST_NAMES: usize = 1 << 22;

pub fn show(words: &[String], is_one_line: bool) -> Result<String> {
    let Some((first, rest)) = words.split_first() else { bail!(help = "--help lists what there is", "show what?") };
    let (entity, attached) = first.split_once('=').unwrap_or((first, ""));
    let names = [attached].into_iter().chain(rest.iter().map(String::as_str)).filter(|name| !name.is_empty());
    let names = Vec::from_iter(names).join(",");
    if let Some(text) = hosts(entity, &names)? {
        return Ok(text);
    }
    let client = Client::here()?;
    let centre = client.status()?;
    let is_named = |name: &str| names.is_empty() || names.split(',').any(|it| it == name);
    let (noun, records): (_, Vec<Record>) = match entity {
        _ if is(entity, "config", 1) => return Ok(describe::configuration(&centre)),
        _ if is(entity, "jobs", 1) || is(entity, "jobid", 4) => {
            ("jobs", Row::of_jobs(&jobs(&client, &centre, &names)?, &centre, true).iter().map(describe::job).collect())
        }
        _ if is(entity, "steps", 1) => {
            let jobs = jobs(&client, &centre, &names)?;
            let steps = Row::of_jobs(&jobs, &centre, true).into_iter().flat_map(|row| row.parts());
            let is_wanted = |row: &Row| row.end().is_none() && (!names.contains('.') || is_named(&row.label()));
            ("job steps", steps.filter(is_wanted).map(|row| describe::step(&row)).collect())
        }
        _ if is(entity, "nodes", 1) || is(entity, "nodename", 5) => ("nodes", nodes(&client, &centre, &names)?),
        _ if is(entity, "partitions", 2) || is(entity, "partitionname", 10) => {
            let Room { spans, .. } = client.get(route::NODES)?;
            let named = centre.partitions.iter().filter(|it| is_named(&it.name));
            ("partitions", named.map(|it| describe::partition(it, &spans)).collect())
        }
        _ if is(entity, "reservations", 3) || is(entity, "reservationname", 12) => {
            let named = centre.maintenance.iter().filter(|it| is_named(&it.name));
            ("reservations", named.map(|it| describe::window(it, &centre)).collect())
        }
        _ if is(entity, "ras", 3) => {
            let escaped = String::from_iter(names.replace(',', " ").bytes().map(|byte| format!("%{byte:02X}")));
            let events: Vec<RasEvent> = client.get(&format!("{}?text={escaped}", route::RAS))?;
            ("events", events.iter().rev().map(describe::ras).collect())
        }
        _ => bail!(help = "--help lists what can be shown", "unsupported entity '{entity}' for show"),
    };
    let (between, after) = if is_one_line { (" ", "\n") } else { ("\n   ", "\n\n") };
    let text = |record: Record| Vec::from_iter(record.into_iter().map(crate::inert)).join(between) + after;
    match (records.is_empty(), names.is_empty()) {
        (true, true) => Ok(format!("No {noun} in the system\n")),
        (true, false) => bail!("{names} not found among the {noun}"),
        _ => Ok(records.into_iter().map(text).collect()),
    }
}

/// These need no centre, and take any names.
fn hosts(entity: &str, list: &str) -> Result<Option<String>> {
    let expanded =
        |list: &str| hostlist::expand(list, MOST_NAMES).map_err(|cause| miette!("Invalid hostlist: {cause}"));
    if is(entity, "hostnames", 5) {
        let of_job = || env::var("SLURM_JOB_NODELIST").map_err(|_| miette!("host list is empty"));
        let names = expanded(&if list.is_empty() { of_job()? } else { list.to_owned() })?;
        return Ok(Some(names.into_iter().map(|name| name + "\n").collect()));
    }
    if !is(entity, "hostlistsorted", 5) {
        return Ok(None);
    }
    let read = |file| fs::read_to_string(file).map_err(|error| miette!("can't read {file}: {error}"));
    let mut names = expanded(&if list.starts_with('/') { read(list)? } else { list.to_owned() })?;
    if entity.len() > "hostlist".len() {
        names.sort_by(|a, b| crate::template::natural(a, b));
    }
    Ok(Some(hostlist::compress(&names).join(",") + "\n"))
}

fn jobs(client: &Client, centre: &Status, list: &str) -> Result<Vec<Job>> {
    if list.is_empty() {
        return Ok(client.jobs(&JobQuery { ended_since: Some(lately(centre)), ..JobQuery::default() })?.jobs);
    }
    match client.jobs(&JobQuery { jobs: named_jobs(list)?, ended_since: Some(0), ..JobQuery::default() })?.jobs {
        jobs if jobs.is_empty() => bail!("slurm_load_jobs error: Invalid job id specified"),
        jobs if jobs.len() == 1 => Ok(vec![client.job(jobs[0].id)?]),
        jobs => Ok(jobs),
    }
}

fn nodes(client: &Client, centre: &Status, list: &str) -> Result<Vec<Record>> {
    let named: Nodes = list.parse().map_err(|why| miette!("{why}"))?;
    let Room { spans, .. } = client.get(route::NODES)?;
    let all = spans.iter().flat_map(|span| (span.first..span.first + span.count).map(move |node| (node, span)));
    let chosen = all.filter(|(node, _)| named.is_empty() || named.contains(*node));
    Ok(chosen.map(|(node, span)| describe::node(node, span, centre)).collect())
}
