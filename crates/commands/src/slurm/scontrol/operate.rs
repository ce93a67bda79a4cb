//! What an operator does with `scontrol`.

use maquette_api::{FaultKind, Nodes, Operation, PowerControl, Status};
use miette::{Result, bail, miette};

use crate::calendar::{self, Looking};
use crate::slurm::settings::{Settings, is};
use crate::{Client, values};

/// The operation, and what to print once it is done.
pub fn operation(verb: &str, words: &[String], client: &Client) -> Result<(Operation, String)> {
    let centre = client.status()?;
    let is_about = |key: &str| words.iter().any(|word| is(word.split('=').next().unwrap_or_default(), key, 3));
    let is_noun = |word: &&String| ["ReservationName", "NodeName", "PartitionName"].iter().any(|it| is(word, it, 3));
    let settings = |bare| Settings::of(&Vec::from_iter(words.iter().filter(|word| !is_noun(word)).cloned()), bare);
    let (mut settings, read): (_, fn(&mut Settings, &Status) -> Result<Operation>) = match verb {
        _ if is(verb, "create", 2) && is_about("ReservationName") => (settings("ReservationName"), window),
        _ if is(verb, "update", 1) && is_about("ReservationName") => (settings("ReservationName"), changed_window),
        _ if is(verb, "delete", 3) && is_about("ReservationName") => (settings("ReservationName"), |settings, _| {
            Ok(Operation::EndMaintenance { name: settings.required(WINDOW, |name| Ok(name.to_owned()))? })
        }),
        _ if is(verb, "update", 1) && is_about("PartitionName") => (settings("PartitionName"), queue),
        _ if is(verb, "update", 1) && is_about("NodeName") => (settings("NodeName"), node_state),
        "fail" => (settings("NodeName"), fail),
        "diagnose" => {
            (settings("NodeName"), |settings, centre| Ok(Operation::Diagnose { nodes: named(settings, centre)? }))
        }
        "power" => (settings("State"), power),
        "speed" => (settings("Speed"), |settings, _| {
            Ok(Operation::Speed {
                speed: settings.required("Speed", |it| it.parse().map_err(|_| "write a number".into()))?,
            })
        }),
        _ => bail!(
            help = "--help lists the commands",
            "unsupported command '{}'",
            [&[verb.to_owned()], words].concat().join(" ")
        ),
    };
    let operation = read(&mut settings, &centre)?;
    settings.finish()?;
    let answer = match &operation {
        Operation::Maintain { name, .. } if is(verb, "create", 2) => format!("Reservation created: {name}\n"),
        Operation::Maintain { .. } => "Reservation updated.\n".into(),
        _ => String::new(),
    };
    Ok((operation, answer))
}

const WINDOW: &str = "ReservationName Reservation Res Name";

fn nodes(list: &str, centre: &Status) -> Result<Nodes, String> {
    if list.eq_ignore_ascii_case("all") { Ok(std::iter::once(0..centre.nodes).collect()) } else { list.parse() }
}

fn named(settings: &mut Settings, centre: &Status) -> Result<Nodes> {
    settings.required("NodeName Node Nodes", |list| nodes(list, centre))
}

fn node_state(settings: &mut Settings, centre: &Status) -> Result<Operation> {
    let (nodes, reason) = (named(settings, centre)?, settings.text("Reason"));
    let reason = || reason.ok_or_else(|| miette!("You must specify a reason when DOWNING or DRAINING a node"));
    Ok(match &*settings.required("State", |state| Ok(state.to_lowercase()))? {
        "drain" | "fail" => Operation::Drain { nodes, reason: reason()? },
        "down" => Operation::Fail { nodes, fault: FaultKind::Node, permanent: true, reason: reason()? },
        "resume" | "undrain" | "idle" => Operation::Repair { nodes },
        state => bail!(help = "there are DRAIN, DOWN and RESUME", "unsupported state '{state}'"),
    })
}

fn fail(settings: &mut Settings, centre: &Status) -> Result<Operation> {
    let name = |kind: FaultKind| format!("{kind:?}").to_lowercase();
    let kind = |word: &str| {
        let found = FaultKind::ALL.into_iter().find(|&kind| word.eq_ignore_ascii_case(&name(kind)));
        found.ok_or_else(|| format!("the faults are {}", FaultKind::ALL.map(name).join(", ")))
    };
    Ok(Operation::Fail {
        nodes: named(settings, centre)?,
        fault: settings.value("Fault", kind)?.unwrap_or_default(),
        permanent: settings.value("Permanent", values::yes_or_no)?.unwrap_or_default(),
        reason: settings.text("Reason").unwrap_or_default(),
    })
}

fn queue(settings: &mut Settings, centre: &Status) -> Result<Operation> {
    let partition = settings.required("PartitionName Partition", |name| Ok(name.to_owned()))?;
    let is_up = |state: &str| match &*state.to_lowercase() {
        "up" => Ok(true),
        "down" => Ok(false),
        _ => Err("write UP or DOWN".to_owned()),
    };
    match (settings.value("Nodes", |list| nodes(list, centre))?, settings.value("State", is_up)?) {
        (Some(nodes), None) => Ok(Operation::Resize { partition, nodes }),
        (None, Some(true)) => Ok(Operation::StartQueue { partition }),
        (None, Some(false)) => Ok(Operation::StopQueue { partition }),
        _ => bail!(
            help = "its limits are those of `maquette serve --centre`",
            "give a partition either Nodes= or State="
        ),
    }
}

fn window(settings: &mut Settings, centre: &Status) -> Result<Operation> {
    let is_free = |name: &String| centre.maintenance.iter().all(|window| window.name != *name);
    let name = settings.text(WINDOW).or_else(|| (1..).map(|number| format!("maint_{number}")).find(is_free));
    let name =
        name.filter(is_free).ok_or_else(|| miette!(help = "update or delete it", "Duplicate reservation name"))?;
    maintain(settings, centre, maquette_api::Window { name, start: centre.now, end: centre.now, ..Default::default() })
}

fn changed_window(settings: &mut Settings, centre: &Status) -> Result<Operation> {
    let find =
        |name: &str| centre.maintenance.iter().find(|it| it.name == name).ok_or("there is no such one".to_owned());
    let old = settings.required(WINDOW, find)?.clone();
    maintain(settings, centre, old)
}

fn maintain(settings: &mut Settings, centre: &Status, old: maquette_api::Window) -> Result<Operation> {
    let instant = |text: &str| calendar::instant(text, centre.now, Looking::Ahead);
    let start = settings.value("StartTime Start", instant)?.unwrap_or(old.start);
    let until = settings.value("EndTime End", instant)?.map(|end| end - start);
    // Slurm's unlimited reservations last a year too.
    let length = settings.value("Duration", calendar::limit)?.map(|length| length.unwrap_or(365 * 86_400));
    let Some(length) = length.or(until).or(Some(old.end - old.start)).filter(|&length| length > 0) else {
        bail!("a Duration=, or an EndTime= after the start, must be given");
    };
    let is_operator = |users: &str| match ["root", &centre.owner].contains(&users) {
        true => Ok(()),
        false => Err("a reservation here is a maintenance window, in which nobody's job starts".to_owned()),
    };
    settings.value("Users User", is_operator)?;
    let is_known = |flag: &str| ["maint", "ignore_jobs", "overlap"].contains(&&*flag.to_lowercase());
    settings.value("Flags", |flags| flags.split(',').all(is_known).then_some(()).ok_or("write MAINT".into()))?;
    let nodes = settings.value("Nodes", |list| nodes(list, centre))?.unwrap_or(old.nodes);
    Ok(Operation::Maintain { name: old.name, nodes, start: Some(start), length })
}

fn power(settings: &mut Settings, _: &Status) -> Result<Operation> {
    if settings.value("State", |word| (word == "off").then_some(()).ok_or("write off".into()))?.is_some() {
        return Ok(Operation::Power { control: None });
    }
    let mut seconds =
        |key| settings.required(key, |it| it.parse::<u32>().map(i64::from).map_err(|_| "write seconds".into()));
    Ok(Operation::Power {
        control: Some(PowerControl { idle: seconds("SuspendTime")?, boot: seconds("ResumeTimeout")? }),
    })
}
