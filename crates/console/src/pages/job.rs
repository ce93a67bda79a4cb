//! One job: how it stands, what it printed, and the reports of its MPI runs.

use maquette_api::{Exit, Job, JobId, JobKind, JobState, OutputQuery, RasQuery, Result, Seconds, route};
use maquette_page::shortened;
use maquette_page::words::{count, energy, grouped};
use maquette_units::{Bytes, Time};
use maud::{Markup, html};

use super::parts::{button, card, facts, nodes_link, reason, state_pill, table, this_job, tiles};
use super::{Sheet, Visit, ras};
use crate::fields::link;
use crate::words::{length, moment, relative, tag};

/// Of a job's output or script, in bytes.
const SHOWN: usize = 64 << 10;
const MOST_ROWS: usize = 100;

pub fn page(visit @ Visit { sight, may_act, .. }: &Visit, id: JobId) -> Result<Sheet> {
    let (job, now) = (sight.centre.job(id)?, sight.status.now);
    let events = sight.centre.ras(&RasQuery { job: Some(id), limit: Some(MOST_ROWS), ..RasQuery::default() })?;
    let body = html! {
        @if !job.note.is_empty() { p #note.warning { (job.note) } }
        (figures(&job, now))
        .floor {
            .side {
                @if job.kind == JobKind::Script {
                    (output(visit, &job, false))
                    @if job.stderr.is_some() && job.stderr != job.stdout { (output(visit, &job, true)) }
                    (script(visit, id))
                } @else if job.kind == JobKind::Background {
                    (card("Output", html! {
                        p.lead { "This job is part of the background load. It holds nodes, and runs nothing." }
                    }))
                } @else {
                    (card("Output", html! {
                        p.lead { "This job is interactive, so its output goes to its user's terminal." }
                    }))
                }
            }
            .side { (card("Details", details(&job, now))) }
        }
        @if !job.steps.is_empty() { (steps(visit, &job)) }
        (report(visit, &job)?)
        @if !events.is_empty() { (card("RAS events", ras::events(&events, now))) }
    };
    let lead = html! {
        (state_pill(job.state))
        @if job.state == JobState::Pending { " " (reason(&job)) }
        @if *may_act { (actions(&job)) }
    };
    Ok(Sheet { title: format!("Job {}: {}", job.label(), shortened(&job.name, 80)), lead, body })
}

fn actions(job: &Job) -> Markup {
    let is_waiting = job.state == JobState::Pending;
    html! {
        form #actions.buttons {
            (this_job(job))
            @if !job.state.has_ended() { (button("cancel", "Cancel", "job")) }
            @if is_waiting && job.held { (button("release", "Release", "job")) }
            @if is_waiting && !job.held { (button("hold", "Hold", "job")) }
            @if !is_waiting && job.kind == JobKind::Script { (button("requeue", "Requeue", "job")) }
        }
    }
}

fn figures(job: &Job, now: Seconds) -> Markup {
    let start = match (job.start, job.planned_start.map(|start| start.max(now))) {
        (Some(start), _) => ("Started", moment(start, now), format!("after a wait of {}", length(start - job.submit))),
        (None, Some(start)) => ("Planned start", moment(start, now), relative(start, now)),
        (None, None) => {
            ("Start", if job.state.has_ended() { "never" } else { "not yet planned" }.to_owned(), String::new())
        }
    };
    let mut all = vec![
        (
            "Nodes",
            grouped(job.node_count.into()),
            format!("{}, {}", count(job.cpus.into(), "core"), count(job.tasks.into(), "task")),
        ),
        start,
        ("Time", length(job.elapsed(now)), format!("of {}", length(job.time_limit))),
    ];
    if let Some(runs) = &job.performance {
        let share = runs
            .mpi_seconds
            .filter(|_| runs.seconds > 0.0)
            .map(|mpi| format!("{:.0}% in MPI", 100.0 * mpi / runs.seconds));
        all.push(("MPI runs, predicted", Time::from_seconds(runs.seconds).to_string(), share.unwrap_or_default()));
        all.push(("Messages", grouped(runs.messages), Bytes(runs.bytes).to_string()));
        all.extend(runs.energy_joules.map(|joules| ("Energy", energy(joules), String::new())));
    }
    tiles(all)
}

fn ending(exit: Option<Exit>) -> Markup {
    html! {
        @if let Some(Exit { code, signal }) = exit { @if signal == 0 { "status " (code) } @else { "signal " (signal) } }
    }
}

fn details(job: &Job, now: Seconds) -> Markup {
    let path = |path: Option<&std::path::PathBuf>| {
        html! {
            @if let Some(path) = path.filter(|path| path.is_absolute()) { code { (path.display()) } }
        }
    };
    facts([
        ("User", html! { a href=(link("/queue", "user", &job.user)) { (job.user) } }),
        ("Group", html! { (job.account) }),
        ("Queue", html! { (job.partition) }),
        ("Nodes", nodes_link(&job.nodes)),
        ("Submitted", html! { (moment(job.submit, now)) }),
        ("Ended", html! { @if let Some(end) = job.end { (moment(end, now)) } }),
        ("Exit", ending(job.exit)),
        (
            "Depends on",
            html! {
                @for needed in job.dependencies.iter().take(MOST_ROWS) {
                    div {
                        (tag(needed.kind)) @if needed.job > 0 { " " a href={ "#/jobs/" (needed.job) } { (needed.job) } }
                    }
                }
            },
        ),
        (
            "Earlier runs",
            html! {
                @for run in job.earlier.iter().rev().take(MOST_ROWS) {
                    div { (state_pill(run.state)) " " (moment(run.end, now)) ", on " (nodes_link(&run.nodes)) }
                }
            },
        ),
        (
            "On the host",
            html! {
                @if let Some(host) = job.host {
                    (Time::from_seconds(host.user_seconds + host.system_seconds)) " of CPU, " (Bytes(host.max_rss))
                }
            },
        ),
        ("Comment", html! { (shortened(&job.comment, 400)) }),
        ("Folder", path(Some(&job.folder))),
        ("Work folder", path(job.work_folder.as_ref())),
        ("Output", path(job.stdout.as_ref())),
    ])
}

/// Its end, or the part that the address names.
fn output(Visit { sight, fields, .. }: &Visit, job: &Job, stderr: bool) -> Markup {
    let (title, name) = if stderr { ("Standard error", "errors") } else { ("Output", "output") };
    let (from, here) = (fields.number(name).ok().flatten(), format!("/jobs/{}", job.id));
    let read = sight.centre.output(job.id, OutputQuery { stderr, from });
    html! {
        section.card id=(name) aria-label=(title) {
            @match read {
                Ok(part) if part.size > 0 => {
                    @let start = from.unwrap_or(part.size.saturating_sub(SHOWN as u64));
                    @let text = match from {
                        Some(_) => &part.text[..part.text.floor_char_boundary(SHOWN)],
                        None => &part.text[part.text.ceil_char_boundary(part.text.len().saturating_sub(SHOWN))..],
                    };
                    header {
                        h2 { (title) }
                        @if start > 0 {
                            a.button href=(fields.link(&here, name, start.saturating_sub(SHOWN as u64))) { "Earlier" }
                        }
                        @if from.is_some() {
                            @let later = start.saturating_add(SHOWN as u64).min(part.size);
                            a.button href=(fields.link(&here, name, later)) { "Later" }
                            a.button href=(fields.link(&here, name, "")) { "End" }
                        }
                    }
                    pre.tail tabindex="0" { (text) }
                    @if part.size > SHOWN as u64 {
                        small { "From byte " (grouped(start)) " of " (grouped(part.size)) "." }
                    }
                }
                other => {
                    header { h2 { (title) } }
                    p.lead {
                        @match other {
                            Err(error) if job.start.is_some() => (error.message), _ => "There is none so far."
                        }
                    }
                }
            }
        }
    }
}

fn script(Visit { sight, .. }: &Visit, id: JobId) -> Markup {
    let script = sight.centre.submission(id).map_or_else(|error| error.message, |submission| submission.script);
    let shown = &script[..script.floor_char_boundary(SHOWN)];
    card("Script", html! { pre tabindex="0" { (shown) @if shown.len() < script.len() { "…" } } })
}

fn steps(Visit { sight, fields, .. }: &Visit, job: &Job) -> Markup {
    let (now, hidden) = (sight.status.now, job.steps.len().saturating_sub(MOST_ROWS));
    let rows = html! {
        @for step in &job.steps[hidden..] {
            tr {
                td { (step.number) }
                td.words { (shortened(&step.name, 60)) }
                td { (state_pill(step.state)) " " span.aside { (ending(step.exit)) } }
                td { (nodes_link(&step.nodes)) }
                td.n { (grouped(step.tasks.into())) }
                td.n { (length(step.end.unwrap_or(now) - step.start)) }
                td.n { @if let Some(run) = &step.performance { (Time::from_seconds(run.seconds)) } }
                td.n {
                    @if step.has_report {
                        a.button href=(fields.link(&format!("/jobs/{}", job.id), "report", step.number)) { "Report" }
                    }
                }
            }
        }
    };
    card(
        "Steps",
        html! {
            (table("Steps", &["Step", "Name", "State", "Nodes", ">Tasks", ">Took", ">Predicted", ""], rows))
            @if hidden > 0 { small { (grouped(hidden as u64)) " earlier ones are left out." } }
        },
    )
}

/// Of the step that the address names, or of the last one that has any. The browser puts it in a sandbox.
fn report(Visit { fields, .. }: &Visit, job: &Job) -> Result<Markup> {
    let asked: Option<u32> = fields.number("report")?;
    let step = job.steps.iter().rfind(|step| step.has_report && asked.is_none_or(|number| number == step.number));
    Ok(html! {
        @if let Some(step) = step.map(|step| step.number) {
            @let from = format!("{}?step={step}", route::of(route::REPORT, job.id));
            section.card.asked[asked.is_some()] id={ "report-" (step) } aria-label="Report" {
                header {
                    h2 { "Report of step " (step) }
                    button.button data-from=(from) data-save={ "job-" (job.id) "-step-" (step) ".html" } { "Save" }
                }
                .report data-from=(from) {}
            }
        }
    })
}
