//! The operator's controls.

use maquette_api::{FaultKind, Result, Status};
use maquette_page::words::grouped;
use maud::{Markup, html};

use super::parts::{button, card, field, hidden, nodes_link, number, select, table};
use super::{Sheet, Visit};
use crate::words::{length, moment, tag};

const FAULTS: [(FaultKind, &str); 6] = [
    (FaultKind::Node, "It stops answering"),
    (FaultKind::Memory, "Memory error"),
    (FaultKind::Link, "Network link"),
    (FaultKind::Power, "Power supply"),
    (FaultKind::Fan, "Fan: jobs go on"),
    (FaultKind::Correctable, "Corrected memory error"),
];

pub fn page(Visit { sight, .. }: &Visit) -> Result<Sheet> {
    let status = &sight.status;
    let body = html! {
        .cards {
            (card("Nodes", nodes(status)))
            (card("Maintenance", maintenance(status)))
            (card("Queues", queues(status)))
            .side { (card("Power", power(status))) (card("Clock", clock(status))) }
        }
    };
    Ok(Sheet { title: "Operate".to_owned(), lead: html! { "Break the centre on purpose, and mend it." }, body })
}

pub fn fault_fields() -> Markup {
    html! {
        (select("Fault", "fault", "", FAULTS.map(|(fault, words)| (tag(fault), words.to_owned()))))
        label.tick title="Diagnostics fail until it is repaired" { input type="checkbox" name="permanent"; "permanent" }
    }
}

fn form(fields: Markup, buttons: &[(&str, &str)]) -> Markup {
    html! {
        form id=(buttons[0].0) {
            .fields { (fields) }
            .buttons { @for (act, words) in buttons { (button(act, words, "form")) } }
            output role="alert" {}
        }
    }
}

fn example(status: &Status) -> String {
    format!("node[0-{}]", status.nodes.div_ceil(8).min(15))
}

fn nodes(status: &Status) -> Markup {
    let fields = html! {
        (field("Nodes", "nodes", "", &example(status))) (field("Reason", "reason", "", "optional")) (fault_fields())
    };
    html! {
        p.lead {
            "Drained nodes finish their jobs and get no more. Failed ones lose theirs, which wait again. "
            "Diagnostics bring nodes back unless the fault is permanent, and a repair always does."
        }
        (form(fields, &[("drain", "Drain"), ("fail", "Fail"), ("diagnose", "Diagnose"), ("repair", "Repair")]))
    }
}

fn maintenance(status: &Status) -> Markup {
    let rows = html! {
        @for window in &status.maintenance {
            tr {
                td.words { (window.name) }
                td { (nodes_link(&window.nodes)) }
                td.n { (moment(window.start, status.now)) }
                td.n { (length(window.end - window.start)) }
                td.n {
                    @if !window.name.is_empty() {
                        form { (hidden("name", &window.name)) (button("end-maintenance", "Remove", &window.name)) }
                    }
                }
            }
        }
    };
    let fields = html! {
        (field("Name", "name", "service", "")) (field("Nodes", "nodes", "", "all"))
        (number("Starts in (min)", "start", 10)) (number("Lasts (min)", "length", 30))
    };
    html! {
        p.lead { "No job starts that would run into a window." }
        @if !status.maintenance.is_empty() { (table("Windows", &["Window", "Nodes", ">Start", ">Length", ""], rows)) }
        (form(fields, &[("maintain", "Set the window")]))
    }
}

fn queues(status: &Status) -> Markup {
    let rows = html! {
        @for queue in &status.partitions {
            tr {
                td {
                    (queue.name)
                    @if queue.default { " " span.aside { "default" } }
                    @if queue.stopped { " " strong { "stopped" } }
                }
                td { (nodes_link(&queue.nodes)) }
                td.n { (grouped(queue.max_nodes.unwrap_or(queue.nodes.count()).into())) }
                td.n { @if let Some(limit) = queue.max_time { (length(limit)) } @else { span.aside { "none" } } }
            }
        }
    };
    let names = status.partitions.iter().map(|queue| (queue.name.clone(), queue.name.clone()));
    let fields = html! { (select("Queue", "name", "", names)) (field("Its nodes", "nodes", "", &example(status))) };
    html! {
        (table("Queues", &["Queue", "Nodes", ">Largest job", ">Time limit"], rows))
        (form(fields, &[("resize", "Resize"), ("stop-queue", "Stop"), ("start-queue", "Start")]))
    }
}

fn power(status: &Status) -> Markup {
    let [idle, boot] = status.power.map_or([600, 120], |control| [control.idle, control.boot]);
    let fields = html! {
        (number("Off after (min)", "idle", idle as f64 / 60.0)) (number("Boot takes (min)", "boot", boot as f64 / 60.0))
    };
    html! {
        p.lead {
            @if status.power.is_some() { "Nodes are powered off after " (length(idle)) " without a job." } @else {
                "Idle nodes stay on."
            }
        }
        (form(fields, &[("power", "Power idle nodes off"), ("always-on", "Keep them on")]))
    }
}

fn clock(status: &Status) -> Markup {
    form(number("Times real time", "speed", status.speed), &[("speed", "Set the speed")])
}
