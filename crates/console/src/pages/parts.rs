//! What several pages are built from.

use maquette_api::{Job, JobState, Nodes};
use maquette_page::shortened;
use maud::{Markup, Render, html};

use crate::fields::link;
use crate::palette::job_ink;
use crate::words::{JOB_STATES, listed, tag, word};

/// A name, a figure and its small print.
pub fn tiles(tiles: impl IntoIterator<Item = (&'static str, String, String)>) -> Markup {
    html! { dl.tiles { @for (name, value, note) in tiles { div { dt { (name) } dd { (value) small { (note) } } } } } }
}

/// Those that are empty are left out.
pub fn facts(facts: impl IntoIterator<Item = (&'static str, Markup)>) -> Markup {
    html! { dl.facts { @for (name, value) in facts { @if !value.0.is_empty() { dt { (name) } dd { (value) } } } } }
}

pub fn card(title: &str, body: Markup) -> Markup {
    html! { section.card aria-label=(title) { header { h2 { (title) } } (body) } }
}

/// A heading that starts with `>` is that of a column of numbers.
pub fn table(name: &str, headings: &[&str], rows: Markup) -> Markup {
    html! {
        .scroll tabindex="0" role="region" aria-label=(name) {
            table {
                thead { tr { @for heading in headings {
                    th.n[heading.starts_with('>')] scope="col" { (heading.trim_start_matches('>')) }
                } } }
                tbody { (rows) }
            }
        }
    }
}

pub fn field(label: &str, name: &str, value: impl Render, hint: &str) -> Markup {
    html! {
        label { (label) input name=(name) value=(value) placeholder=(hint) autocomplete="off" spellcheck="false"; }
    }
}

pub fn number(label: &str, name: &str, value: impl Render) -> Markup {
    html! { label { (label) input type="number" name=(name) value=(value) min="0" step="any"; } }
}

/// The options are values with their words.
pub fn select(label: &str, name: &str, chosen: &str, options: impl IntoIterator<Item = (String, String)>) -> Markup {
    html! {
        label { (label) select name=(name) {
            @for (value, words) in options { option value=(value) selected[value == chosen] { (words) } }
        } }
    }
}

pub fn hidden(name: &str, value: impl Render) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// Its id keeps a press from landing on another action when the page changes under it.
pub fn button(act: &str, words: &str, of: &str) -> Markup {
    html! { button.button id={ (act) "-" (of) } name="act" value=(act) { (words) } }
}

/// The first task of an array shares its number with the whole.
pub fn this_job(job: &Job) -> Markup {
    match job.task {
        Some(task) => html! { (hidden("job", task.array)) (hidden("task", task.index)) },
        None => hidden("job", job.id),
    }
}

pub fn job_link(job: &Job) -> Markup {
    html! { a.job href={ "#/jobs/" (job.id) } { span.swatch.(job_ink(job)) {} (job.label()) } }
}

pub fn job_summary(job: &Job) -> String {
    format!("job {}, {}, of {}", job.label(), shortened(&job.name, 40), shortened(&job.user, 32))
}

pub fn nodes_link(nodes: &Nodes) -> Markup {
    html! { @if let Some(first) = nodes.iter().next() { a href=(link("/", "node", first)) { (listed(nodes)) } } }
}

pub fn state_pill(state: JobState) -> Markup {
    html! { span.pill.(tag(state)) { (word(&JOB_STATES, state)) } }
}

/// Slurm's reasons for a wait, in plain words.
pub fn reason(job: &Job) -> &str {
    match job.reason.as_str() {
        _ if job.held => "held",
        "Resources" => "for nodes to become free",
        "Priority" => "behind other jobs",
        "Dependency" => "for another job",
        "DependencyNeverSatisfied" => "for what can no longer happen",
        "BeginTime" => "for its time to begin",
        "JobArrayTaskLimit" => "for other tasks of its array",
        "ReqNodeNotAvail" => "for nodes that are out of service",
        "QOSResourceLimit" => "at a limit on jobs or cores",
        "HostJobLimit" => "for the host to run fewer scripts",
        "WorkDisk" => "for space on the work disk",
        "StageIn" => "for its files to be staged",
        "NodeBoot" => "for its nodes to boot",
        "None" => "",
        other => other,
    }
}
