//! The first page: the machine room, what needs attention, and the schedule.

use maquette_api::{ErrorKind, Finding, JobKind, JobState, NodeState, Nodes, RasQuery, Result, Span};
use maquette_page::words::{count, grouped};
use maquette_units::{Bytes, Power};
use maud::{Markup, html};

use super::operate::fault_fields;
use super::parts::{button, card, facts, hidden, job_link, nodes_link, tiles};
use super::room::{canvas, legend, rack_size};
use super::{Sheet, Visit, timeline};
use crate::fields::link;
use crate::sight::Sight;
use crate::words::{NODE_STATES, relative, tag, word};

/// In a larger machine, a node that is picked is also shown in its rack.
const LEGIBLE: u32 = 1024;
const LATEST_EVENTS: usize = 4;

pub fn page(visit: &Visit) -> Result<Sheet> {
    let Visit { sight: sight @ Sight { status, .. }, fields, .. } = visit;
    let picked = fields.nodes("node").map(|nodes| nodes.iter().next()).and_then(|node| match node {
        Some(node) => sight.span_of(node).map(|span| Some((node, span))).ok_or_else(|| {
            ErrorKind::NotFound.because(format!("there is no node{node}; the last is node{}", status.nodes - 1))
        }),
        None => Ok(None),
    });
    let node = picked.as_ref().ok().and_then(|picked| picked.map(|(node, _)| node));
    let body = html! {
        (figures(sight))
        .floor {
            figure #room.card {
                header {
                    h2 { "Machine room" }
                    form data-find="/" {
                        input name="node" aria-label="Find a node" placeholder="Find a node" autocomplete="off";
                    }
                }
                (canvas(sight, "The machine room", 0..status.nodes, node, 0.5))
                (legend(sight))
                figcaption { (caption(sight)) }
            }
            .side {
                @match picked {
                    Ok(Some((node, span))) => (panel(visit, node, span)),
                    Ok(None) => {},
                    Err(error) => p #unknown.warning { (error.message) },
                }
                (attention(visit))
                @if node.is_none() && visit.findings.len() < 3 {
                    (latest(sight, LATEST_EVENTS - visit.findings.len())?)
                }
            }
        }
        (timeline::card(visit, "/")?)
    };
    Ok(Sheet { title: status.machine.clone(), lead: html! { (status.summary) }, body })
}

fn caption(Sight { status, jobs, .. }: &Sight) -> String {
    let size = rack_size(status);
    let blocks = match status.nodes_per_rack {
        _ if size >= status.nodes => String::new(),
        Some(rack) if rack == size => format!("A block is a rack of {} nodes. ", grouped(size.into())),
        _ => format!("A block is {} nodes. ", grouped(size.into())),
    };
    let has_load = jobs.iter().any(|job| job.kind == JobKind::Background);
    format!("{blocks}Each job has a colour{}.", if has_load { ", which is pale for the background load" } else { "" })
}

fn figures(sight @ Sight { status, jobs, .. }: &Sight) -> Markup {
    let waiting = || jobs.iter().filter(|job| job.state == JobState::Pending);
    let next = waiting().filter_map(|job| job.planned_start).min();
    let ended: u64 = status.jobs.iter().filter(|(state, _)| state.has_ended()).map(|(_, jobs)| jobs).sum();
    let away: u64 = NODE_STATES
        .iter()
        .filter(|(state, _)| *state >= NodeState::Draining)
        .map(|(state, _)| sight.nodes_that_are(*state))
        .sum();
    let (busy, queued) = (sight.busy_cores(), waiting().count() as u64);
    let always = [
        (
            "In use",
            format!("{:.0}%", 100.0 * busy as f64 / status.cores.max(1) as f64),
            format!("{} of {}", grouped(busy), count(status.cores, "core")),
        ),
        ("Running", count(jobs.len() as u64 - queued, "job"), format!("{} ended so far", grouped(ended))),
        (
            "Waiting",
            count(queued, "job"),
            next.map_or(String::new(), |next| {
                format!("the next starts {}", relative(next.max(status.now), status.now))
            }),
        ),
        ("Out of service", count(away, "node"), format!("of {}", grouped(status.nodes.into()))),
    ];
    let power = status.watts.map(|watts| ("Power", Power(watts).to_string(), "with cooling".to_owned()));
    tiles(always.into_iter().chain(power))
}

fn panel(Visit { sight, may_act, .. }: &Visit, node: u32, span: &Span) -> Markup {
    let (status, name) = (&sight.status, Nodes::name(node));
    let (size, outage) = (rack_size(status), span.outage.as_ref());
    let rack = node / size * size..(node / size * size + size).min(status.nodes);
    let queues = status.partitions.iter().filter(|queue| queue.nodes.contains(node));
    let about = [
        ("Why", html! { @if let Some(outage) = outage { (outage.reason) } }),
        ("Since", html! { @if let Some(outage) = outage { (relative(outage.since, status.now)) } }),
        ("Jobs", html! { @for job in span.jobs.iter().filter_map(|&id| sight.job(id)) { (job_link(job)) " " } }),
        (
            "Busy",
            html! {
                (span.busy_cores) " of " (count(span.cores.into(), "core"))
                @if let Some(memory) = span.memory { ", with " (Bytes(memory)) }
            },
        ),
        ("Queues", html! { (Vec::from_iter(queues.map(|queue| queue.name.as_str())).join(", ")) }),
    ];
    html! {
        section #node.card.asked aria-label=(name) {
            header {
                h2 { (name) " " span.pill.(tag(span.state)) { (word(&NODE_STATES, span.state)) } }
                a.button href=(link("/ras", "node", &name)) { "RAS log" }
                a.button href="#/" aria-label="Close" { "✕" }
            }
            @if status.nodes > LEGIBLE { .rack { (canvas(sight, "Its rack", rack, Some(node), 0.3)) } }
            (facts(about))
            @if *may_act {
                form id={ "service-" (node) } {
                    (hidden("nodes", &name))
                    @if outage.is_none() { .fields { (fault_fields()) } }
                    .buttons {
                        @if outage.is_none() { (button("fail", "Fail", "node")) (button("drain", "Drain", "node")) }
                        @else { (button("diagnose", "Diagnose", "node")) (button("repair", "Repair", "node")) }
                    }
                }
            }
        }
    }
}

fn attention(Visit { findings, fields, may_act, .. }: &Visit) -> Markup {
    html! {
        section #attention.card.asked[fields.has("attention")] aria-label="Needs attention" {
            header { h2 { "Needs attention" } }
            @if findings.is_empty() { p.calm { "Nothing does." } }
            @else { ul.notes tabindex="0" { @for finding in findings { (note(finding, *may_act)) } } }
        }
    }
}

fn note(Finding { check, severity, message, action, nodes, job }: &Finding, may_act: bool) -> Markup {
    let key = nodes.iter().next().map(|node| format!("{check}-{node}"));
    html! {
        li.(tag(severity)) id=[&key] {
            (message)
            small { (action) @if action.is_empty() { "From the check " (check) "." } }
            form.buttons {
                @if let Some(job) = job { a.button href={ "#/jobs/" (job) } { "Show the job" } }
                @if let Some((key, first)) = key.as_ref().zip(nodes.iter().next()) {
                    a.button href=(link("/", "node", first)) { "Show" }
                    @if may_act {
                        (hidden("nodes", nodes.to_string()))
                        @if check == "repeated-warnings" { (button("drain", "Drain", key)) }
                        @else { (button("diagnose", "Diagnose", key)) (button("repair", "Repair", key)) }
                    }
                }
            }
        }
    }
}

fn latest(sight: &Sight, most: usize) -> Result<Markup> {
    let events = sight.centre.ras(&RasQuery { limit: Some(most), ..RasQuery::default() })?;
    Ok(card(
        "Latest in the RAS log",
        html! {
            @if events.is_empty() { p.lead { "It is empty." } }
            ul.notes {
                @for event in &events {
                    li.(tag(event.severity)) {
                        (event.message)
                        small { (relative(event.time, sight.status.now)) " " (nodes_link(&event.nodes)) }
                    }
                }
            }
        },
    ))
}
