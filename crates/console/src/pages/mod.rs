//! The console's pages. The browser asks for the one in view whenever the centre changes, and patches its copy.

mod job;
mod machine;
mod operate;
mod parts;
mod queue;
mod ras;
mod room;
mod stack;
mod submit;
mod timeline;
mod usage;

use maquette_api::{ErrorKind, Finding, Result, Severity};
use maquette_page::words::{grouped, rounded};
use maud::{Markup, html};

pub use queue::chosen_jobs;

use crate::fields::Fields;
use crate::keys::Role;
use crate::sight::Sight;
use crate::words::{local, tag};
use crate::{Console, attention};

/// Milliseconds between two looks in the absence of events, while jobs run or wait and while none do.
const REFRESH: [u32; 2] = [1000, 2000];

/// What a page is made from.
struct Visit<'a> {
    sight: Sight<'a>,
    findings: Vec<Finding>,
    fields: Fields,
    may_act: bool,
}

struct Sheet {
    title: String,
    lead: Markup,
    body: Markup,
}

type Page = fn(&Visit) -> Result<Sheet>;

/// The menu, with the least role that sees each entry.
const PAGES: [(&str, &str, Role, Page); 6] = [
    ("/", "Machine room", Role::Viewer, machine::page),
    ("/queue", "Queue", Role::Viewer, queue::page),
    ("/submit", "Submit", Role::Operator, submit::page),
    ("/usage", "Usage", Role::Viewer, usage::page),
    ("/ras", "RAS log", Role::Viewer, ras::page),
    ("/operate", "Operate", Role::Operator, operate::page),
];

/// `route` is what follows the `#` in the browser's address.
pub fn render(console: &Console, route: &str, role: Role) -> Result<Markup> {
    let (path, query) = route.split_once('?').unwrap_or((route, ""));
    let sight = Sight::of(console)?;
    let findings = attention::findings(&sight, console.scripts.latest(&sight.status))?;
    let visit = Visit { sight, findings, fields: Fields::read(query.as_bytes()), may_act: role == Role::Operator };
    let job = path.strip_prefix("/jobs/").and_then(|id| id.parse().ok());
    let sheet = match (job, PAGES.iter().find(|page| page.0 == path)) {
        (Some(id), _) => job::page(&visit, id),
        (_, Some(&(.., least, page))) if role >= least => page(&visit),
        (_, Some(_)) => Err(ErrorKind::Forbidden.because("this page is the operator's, and your token only views")),
        _ => Err(ErrorKind::NotFound.because("there is no such page")),
    };
    let sheet = sheet.unwrap_or_else(|error| Sheet {
        title: "Nothing to show".to_owned(),
        lead: html! {},
        body: html! { .card { p.warning { (error.message) } } },
    });
    Ok(html! { (menu(&visit, path, role)) (framed(&visit, sheet)) })
}

fn menu(Visit { findings, .. }: &Visit, path: &str, role: Role) -> Markup {
    let urgent = findings.iter().filter(|finding| finding.severity > Severity::Info).count();
    html! {
        nav aria-label="Pages" {
            a.brand href="#/" { "maquette" }
            @if urgent > 0 {
                a #flag href="#/?attention" {
                    span.pill.(tag(findings[0].severity)) { "Needs attention: " (urgent) }
                }
            }
            @for (to, title, ..) in PAGES.iter().filter(|page| role >= page.2) {
                a href={ "#" (to) } aria-current=[(*to == path).then_some("page")] { (title) }
            }
        }
    }
}

fn framed(Visit { sight: Sight { status, jobs, .. }, may_act, .. }: &Visit, sheet: Sheet) -> Markup {
    let wall_clock = status.now + i64::from(local(status.now).offset().seconds());
    let speed = if status.speed.fract() == 0.0 { grouped(status.speed as u64) } else { rounded(status.speed) };
    html! {
        main tabindex="-1" data-title={ (sheet.title) " · maquette" }
            data-every=(REFRESH[usize::from(jobs.is_empty())]) {
            header.heading {
                div { h1 { (sheet.title) } .lead { (sheet.lead) } }
                .clock {
                    span #clock data-now=(wall_clock) data-speed=(status.speed) {}
                    small { @if status.speed == 1.0 { "real time" } @else { (speed) " times real time" } }
                }
            }
            (sheet.body)
        }
        footer {
            span { (status.machine) " on maquette " (env!("CARGO_PKG_VERSION")) @if !may_act { ", view only" } }
            button #leave.button { "Sign out" }
        }
    }
}
