//! The queue, and the jobs that have left it.

use maquette_api::{ErrorKind, Job, JobQuery, JobState, Result, Seconds};
use maquette_page::shortened;
use maquette_page::words::{count, grouped};
use maud::{Markup, html};

use super::parts::{button, field, hidden, job_link, reason, select, state_pill, table, this_job};
use super::{Sheet, Visit, timeline};
use crate::fields::{Fields, link};
use crate::words::{JOB_STATES, length, moment, relative};

const PAGE: usize = 50;
/// Further back, a filter is the quicker way.
const MOST_PAGES: usize = 2000;
const FILTERS: [&str; 4] = ["show", "user", "name", "queue"];

type Includes = fn(JobState) -> bool;

const VIEWS: [(&str, &str, Includes); 5] = [
    ("", "Unfinished", |state| !state.has_ended()),
    ("running", "Running", |state| !state.has_ended() && state != JobState::Pending),
    ("waiting", "Waiting", |state| state == JobState::Pending),
    ("ended", "Ended", JobState::has_ended),
    ("failed", "Ended badly", |state| state > JobState::Completed),
];

/// The jobs that the page's filters allow.
pub fn chosen_jobs(fields: &Fields) -> Result<JobQuery> {
    let view = VIEWS.iter().find(|view| view.0 == fields.text("show"));
    let &(.., includes) = view.ok_or_else(|| ErrorKind::Invalid.because("the queue has no such view"))?;
    let states = Vec::from_iter(JOB_STATES.iter().map(|state| state.0).filter(|&state| includes(state)));
    Ok(JobQuery {
        ended_since: states[0].has_ended().then_some(0),
        states,
        users: fields.list("user"),
        names: fields.list("name"),
        partitions: fields.list("queue"),
        ..JobQuery::default()
    })
}

pub fn page(visit @ Visit { sight, fields, may_act, .. }: &Visit) -> Result<Sheet> {
    let (query, now) = (chosen_jobs(fields)?, sight.status.now);
    let (has_ended, asked) = (query.ended_since.is_some(), fields.number("page")?.unwrap_or(1).clamp(1, MOST_PAGES));
    let is_filtered = FILTERS.iter().any(|name| !fields.text(name).is_empty());
    let found = match is_filtered {
        true => sight.centre.jobs(JobQuery { last: has_ended.then_some(asked * PAGE + 1), ..query })?.jobs,
        false => Vec::new(),
    };
    let mut jobs = Vec::from_iter(if is_filtered { &found } else { &sight.jobs });
    match has_ended {
        true => jobs.reverse(),
        false => jobs.sort_by_key(|job| {
            (job.state == JobState::Pending, job.start.or(job.planned_start).unwrap_or(Seconds::MAX))
        }),
    }
    let page = asked.min(jobs.len().div_ceil(PAGE).max(1));
    let shown = (page - 1) * PAGE..jobs.len().min(page * PAGE);
    let headings = ["Job", "Name", "User", "Queue", "State", ">Nodes", ">Time", ">Start", ""];
    let body = html! {
        (timeline::card(visit, "/queue")?)
        section #jobs.card aria-label="Jobs" {
            (filters(visit))
            @if jobs.is_empty() { p.lead { "There is no such job." } } @else {
                (table("Jobs", &headings, html! { @for job in &jobs[shown.clone()] { (row(job, now, *may_act)) } }))
                .pager {
                    span {
                        (grouped(shown.start as u64 + 1)) " to " (grouped(shown.end as u64))
                        @if has_ended { ", the newest first" } @else {
                            " of " (grouped(jobs.len() as u64)) ", in the order of their starts"
                        }
                    }
                    @if *may_act && !has_ended && jobs.len() > 1 { (cancel_all(fields, jobs.len())) }
                    @if page > 1 { a #previous.button href=(fields.link("/queue", "page", page - 1)) { "Previous" } }
                    @if shown.end < jobs.len() {
                        a #next.button href=(fields.link("/queue", "page", page + 1)) { "Next" }
                    }
                }
            }
        }
    };
    Ok(Sheet {
        title: "Queue".to_owned(),
        lead: html! { "Scheduled by the policy " code { (sight.status.policy) } },
        body,
    })
}

fn filters(Visit { sight, fields, .. }: &Visit) -> Markup {
    let queues = sight.status.partitions.iter().map(|queue| (queue.name.clone(), queue.name.clone()));
    let queues = [(String::new(), "Any".to_owned())].into_iter().chain(queues);
    html! {
        form.fields data-find="/queue" {
            (select("Show", "show", fields.text("show"), VIEWS.map(|view| (view.0.to_owned(), view.1.to_owned()))))
            (select("Queue", "queue", fields.text("queue"), queues))
            (field("User", "user", fields.text("user"), "any"))
            (field("Name", "name", fields.text("name"), "any"))
            (hidden("span", fields.text("span")))
            button.button { "Find" }
        }
    }
}

fn cancel_all(fields: &Fields, jobs: usize) -> Markup {
    html! {
        form #all {
            @for name in FILTERS { (hidden(name, fields.text(name))) }
            button.button name="act" value="cancel" data-confirm={ "Cancel " (count(jobs as u64, "job")) "?" } {
                "Cancel all " (grouped(jobs as u64))
            }
        }
    }
}

fn row(job: &Job, now: Seconds, may_act: bool) -> Markup {
    let is_waiting = job.state == JobState::Pending;
    html! {
        tr id={ "job-" (job.id) } {
            td { (job_link(job)) }
            td.words { (shortened(&job.name, 60)) }
            td { a href=(link("/queue", "user", &job.user)) { (shortened(&job.user, 32)) } }
            td { (job.partition) }
            td { (state_pill(job.state)) @if is_waiting { " " span.aside { (reason(job)) } } }
            td.n { (grouped(job.node_count.into())) }
            td.n {
                @if job.start.is_some() { (length(job.elapsed(now))) " " } span.aside {
                    @if job.start.is_some() { "of " } (length(job.time_limit))
                }
            }
            td.n {
                @if let Some(start) = job.start { (moment(start, now)) }
                @else if let Some(start) = job.planned_start.map(|start| start.max(now)) {
                    span.aside { "planned " (relative(start, now)) ", " } (moment(start, now))
                } @else if is_waiting { span.aside { "not yet planned" } }
            }
            td.n {
                @if may_act && !job.state.has_ended() {
                    form { (this_job(job)) (button("cancel", "Cancel", &job.id.to_string())) }
                }
            }
        }
    }
}
