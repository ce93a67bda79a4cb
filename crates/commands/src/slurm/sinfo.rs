//! `sinfo`.

use std::collections::HashMap;

use maquette_api::{NodeState, Nodes, Room, Status, route};
use miette::Result;

use super::sinfo_fields::{Group, SUMS, fields, state_names};
use super::squeue::{repeat, template};
use crate::Client;
use crate::calendar::{span, stamp};
use crate::flags::{Flags, Help, items};
use crate::template::{self, Field};

pub const HELP: Help = &["Usage: sinfo [OPTION...]

Lists the queues and the states of their nodes.
  -p|--partition=LIST
  -n|--nodes=NODES
  -t|--states|--state=LIST  As in idle,mix,alloc,drain,down,maint
  -d|--dead                 Only nodes that have failed
  -r|--responding           Only the others
  -N|--Node                 A line for each node
  -s|--summarize            A line for each queue
  -R|--list-reasons         Why nodes are out of service
  -T|--reservation          The maintenance windows
  -l|--long
  -o|--format=FORMAT        As in \"%P %.6D %t %N\"
  -O|--Format=FIELDS        As in Partition,NodeList:30
  -S|--sort=KEYS            The letters of fields
  -h|--noheader
  -i|--iterate=SECONDS      Again and again
  -M|--clusters=NAME

Accepted, and without effect:
  -a|--all -e|--exact --hide --local --noconvert -v|--verbose
"];

/// Each word for `--states`, with the states that it covers.
const STATES: [(&str, &[NodeState]); 12] = {
    use NodeState::*;
    [
        ("allocated", &[Allocated, Mixed]),
        ("completing", &[]),
        ("down", &[Down, Diagnosing]),
        ("drain", &[Draining, Drained]),
        ("drained", &[Drained]),
        ("draining", &[Draining]),
        ("fail", &[Down, Diagnosing]),
        ("idle", &[Idle, Off]),
        ("maint", &[Maintenance]),
        ("mixed", &[Mixed]),
        ("powered_down", &[Off]),
        ("reserved", &[Maintenance]),
    ]
};

pub fn run(mut flags: Flags) -> Result<u8> {
    flags.refuse_words()?;
    flags.underlay_variables("SINFO_FORMAT=--format SINFO_PARTITION=--partition SINFO_SORT=--sort");
    let client = Client::here()?;
    repeat(&flags, &client, &|| match flags.has("--reservation") {
        true => Ok(windows(&client.status()?, !flags.has("--noheader"))),
        false => listing(&flags, &client.status()?, &client.get(route::NODES)?),
    })
}

fn states(list: &str) -> Result<Vec<NodeState>, String> {
    let mut all = Vec::new();
    for word in items(list).map(str::to_lowercase) {
        let mut known = STATES.iter().filter(|(name, _)| word == "all" || name.starts_with(&word)).peekable();
        known.peek().ok_or_else(|| format!("the states are {}", STATES.map(|(name, _)| name).join(", ")))?;
        all.extend(known.flat_map(|(_, states)| *states));
    }
    Ok(all)
}

/// The nodes that the options choose, as runs that are alike, by partition.
fn pieces<'a>(flags: &Flags, centre: &'a Status, room: &'a Room) -> Result<Vec<Group<'a>>> {
    let (names, states) = (flags.list("--partition"), flags.value("--states", states)?);
    let chosen = flags.value("--nodes", str::parse::<Nodes>)?.unwrap_or(std::iter::once(0..centre.nodes).collect());
    let mut pieces = Vec::new();
    for partition in centre.partitions.iter().filter(|it| names.is_empty() || names.contains(&&*it.name)) {
        for span in room.spans.iter().filter(|span| states.as_ref().is_none_or(|states| states.contains(&span.state))) {
            let is_dead = matches!(span.state, NodeState::Down | NodeState::Diagnosing);
            let is_out = flags.has(if is_dead { "--responding" } else { "--dead" });
            if is_out || (flags.has("--list-reasons") && span.outage.is_none()) {
                continue;
            }
            let within = |nodes: &Nodes, [start, end]: [u32; 2]| {
                let ranges = nodes.ranges().iter().map(move |range| [range.start.max(start), range.end.min(end)]);
                Vec::from_iter(ranges.filter(|[start, end]| start < end))
            };
            let ranges = within(&partition.nodes, [span.first, span.first + span.count]);
            for [start, end] in ranges.into_iter().flat_map(|range| within(&chosen, range)) {
                let length = if flags.has("--Node") { 1 } else { end - start };
                let piece = |first| Group { centre, partition, runs: vec![(span, first..first + length)] };
                pieces.extend((start..end).step_by(length as usize).map(piece));
            }
        }
    }
    Ok(pieces)
}

/// Joins the pieces that would be printed alike.
fn merged<'a>(pieces: Vec<Group<'a>>, shown: &[&Field<Group<'a>>]) -> Vec<Group<'a>> {
    let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::new());
    let by_node = shown.iter().any(|field| "no".contains(field.0));
    for piece in pieces.into_iter().flat_map(|piece| if by_node { piece.each_node() } else { vec![piece] }) {
        let key = Vec::from_iter(shown.iter().filter(|field| !SUMS.contains(field.0)).map(|field| field.3(&piece)));
        match *places.entry(key).or_insert(groups.len()) {
            place if place < groups.len() => groups[place].runs.extend(piece.runs),
            _ => groups.push(piece),
        }
    }
    // A node may be in several partitions.
    for group in &mut groups {
        group.runs.sort_by_key(|(_, range)| range.start);
        group.runs.dedup_by(|(_, later), (_, earlier)| {
            later.start = later.start.max(earlier.end);
            later.start >= later.end
        });
    }
    groups
}

fn listing(flags: &Flags, centre: &Status, room: &Room) -> Result<String> {
    let queue = centre.partitions.iter().map(|it| it.name.len() + usize::from(it.default)).fold(9, usize::max);
    let node = Nodes::name(centre.nodes).len().max(8);
    let usual = match (flags.last_of(&["--summarize", "--Node", "--list-reasons"]), flags.has("--long")) {
        (Some("--summarize"), _) => format!("%{queue}P %.5a %.10l %.16F %N"),
        (Some("--Node"), true) => format!("%{node}N %.6D %.{queue}P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"),
        (Some("--Node"), false) => format!("%{node}N %.6D %.{queue}P %6t"),
        (Some(_), true) => "%20E %12U %19H %6t %N".into(),
        (Some(_), false) => "%20E %9u %19H %N".into(),
        (None, true) => format!("%{queue}P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"),
        (None, false) => format!("%{queue}P %.5a %.10l %.6D %.6t %N"),
    };
    let (fields, mut rows) = (fields(), pieces(flags, centre, room)?);
    let template = template(flags, &usual, &fields)?;
    if flags.has("--Node") {
        rows.sort_by_key(|row| row.runs[0].1.start);
    } else {
        let place = |row: &Group| centre.partitions.iter().position(|it| it.name == row.partition.name);
        rows.sort_by_key(|row| (place(row), row.span().state == NodeState::Idle, state_names(row.span().state)));
        rows = merged(rows, &Vec::from_iter(template.fields()));
    }
    template::sort(&mut rows, flags.get("--sort").unwrap_or_default(), &fields)?;
    Ok(template.render(&rows, !flags.has("--noheader")))
}

fn windows(centre: &Status, has_header: bool) -> String {
    let width = centre.maintenance.iter().map(|window| window.name.len()).fold(9, usize::max);
    let line = |[name, state, start, end, length, nodes]: [String; 6]| {
        format!("{:width$}  {state:>8}  {start:>19}  {end:>19}  {length:>11}  {nodes}\n", crate::inert(name))
    };
    let header = ["RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST"].map(String::from);
    let rows = centre.maintenance.iter().map(|it| {
        let state = super::describe::window_state(it, centre).into();
        [it.name.clone(), state, stamp(it.start), stamp(it.end), span(it.end - it.start), it.nodes.to_string()]
    });
    has_header.then_some(header).into_iter().chain(rows).map(line).collect()
}
