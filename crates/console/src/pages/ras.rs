//! The RAS log, and its search.

use maquette_api::{RasEvent, RasQuery, Result, Seconds, Severity};
use maud::{Markup, html};

use super::parts::{field, nodes_link, select, table};
use super::{Sheet, Visit};
use crate::fields::link;
use crate::words::{moment, tag};

const PAGE: usize = 50;
const MOST_JOBS: usize = 5;
const LEVELS: [(Severity, &str); 4] = [
    (Severity::Info, "Any"),
    (Severity::Warning, "Warning or worse"),
    (Severity::Error, "Error or worse"),
    (Severity::Fatal, "Fatal"),
];

pub fn page(Visit { sight, fields, .. }: &Visit) -> Result<Sheet> {
    let found = || {
        sight.centre.ras(&RasQuery {
            text: fields.text("text").to_owned(),
            severity: fields.choice("severity")?.unwrap_or_default(),
            node: fields.nodes("node")?.iter().next(),
            job: fields.number("job")?,
            before: fields.number("before")?,
            since: None,
            limit: Some(PAGE + 1),
        })
    };
    let levels = LEVELS.map(|(level, words)| (tag(level), words.to_owned()));
    let body = html! {
        section.card aria-label="RAS log" {
            form.fields data-find="/ras" {
                (field("Words", "text", fields.text("text"), "memory, fan, a code"))
                (select("Severity", "severity", fields.text("severity"), levels))
                (field("Node", "node", fields.text("node"), "any"))
                (field("Job", "job", fields.text("job"), "any"))
                button.button { "Find" }
            }
            @match found() {
                Err(error) => p.warning { (error.message) },
                Ok(found) if found.is_empty() => p.lead { "There is no such event." },
                Ok(found) => {
                    (events(&found[..found.len().min(PAGE)], sight.status.now))
                    .pager {
                        span { "The newest first" }
                        @if !fields.text("before").is_empty() {
                            a #newest.button href=(fields.link("/ras", "before", "")) { "Newest" }
                        }
                        @if found.len() > PAGE {
                            a #older.button href=(fields.link("/ras", "before", found[PAGE - 1].id)) { "Older" }
                        }
                    }
                }
            }
        }
    };
    let lead = html! { "Reliability, availability and serviceability: what broke, and what was done about it." };
    Ok(Sheet { title: "RAS log".to_owned(), lead, body })
}

pub fn events(events: &[RasEvent], now: Seconds) -> Markup {
    let rows = html! {
        @for event in events {
            tr id={ "ras-" (event.id) } {
                td { (moment(event.time, now)) }
                td { span.pill.(tag(event.severity)) { (tag(event.severity)) } }
                td { a href=(link("/ras", "text", &event.code)) { code { (event.code) } } small { (event.component) } }
                td.words { (event.message) small { (event.action) } }
                td { (nodes_link(&event.nodes)) }
                td {
                    @for job in event.jobs.iter().take(MOST_JOBS) { a href={ "#/jobs/" (job) } { (job) } " " }
                    @if event.jobs.len() > MOST_JOBS { "and " (event.jobs.len() - MOST_JOBS) " more" }
                }
            }
        }
    };
    table("RAS events", &["Time", "Severity", "Code", "Message", "Nodes", "Jobs"], rows)
}
