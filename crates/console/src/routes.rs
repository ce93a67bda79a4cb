//! What each path does.

use std::fs;
use std::time::Duration;

use hyper::header::HOST;
use hyper::{Method, StatusCode};
use maquette_api::route::*;
use maquette_api::{ErrorKind, Finding, JobId, JobQuery, Result, Wait};
use serde::{Deserialize, Serialize};

use crate::fields::Fields;
use crate::guard::{SESSION, bearer, header};
use crate::keys::Role;
use crate::reply::{HTML, Reply, TEXT};
use crate::request::Request;
use crate::sight::Sight;
use crate::{Console, acts, attention, events, metrics, pages};

/// Beyond so many, a wait is cut short, so that waiting clients can't take every connection.
pub const MOST_WAITS: usize = 256;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const SHORTEST_WAIT: Duration = Duration::from_millis(250);

/// Gets the job's number, if its path has one.
type Handler = fn(&Console, &Request, JobId) -> Result<Reply>;

/// With the least role that may call it.
const ROUTES: &[(Method, &str, Role, Handler)] = &[
    (Method::GET, STATUS, Role::Viewer, |console, _, _| json(console.centre.status())),
    (Method::GET, NODES, Role::Viewer, |console, _, _| json(console.centre.room())),
    (Method::GET, JOBS, Role::Viewer, unfinished_jobs),
    (Method::POST, JOBS, Role::Operator, |console, request, _| json(console.centre.submit(request.json()?))),
    (Method::POST, SEARCH, Role::Viewer, |console, request, _| json(console.centre.jobs(request.json()?))),
    (Method::POST, CONTROL, Role::Operator, |console, request, _| json(console.centre.control(request.json()?))),
    (Method::GET, JOB, Role::Viewer, |console, _, id| json(console.centre.job(id))),
    (Method::GET, WAIT, Role::Viewer, wait),
    (Method::GET, SUBMISSION, Role::Viewer, |console, _, id| json(console.centre.submission(id))),
    (Method::GET, VARIABLES, Role::Operator, |console, _, id| json(console.centre.variables(id))),
    (Method::GET, OUTPUT, Role::Viewer, |console, request, id| json(console.centre.output(id, request.query()?))),
    (Method::GET, REPORT, Role::Viewer, report),
    (Method::POST, STEPS, Role::Operator, |console, request, id| json(console.centre.step(id, request.json()?))),
    (Method::POST, OPERATIONS, Role::Operator, |console, request, _| json(console.centre.operate(request.json()?))),
    (Method::GET, USAGE, Role::Viewer, |console, _, _| json(console.centre.usage())),
    (Method::GET, RAS, Role::Viewer, |console, request, _| json(console.centre.ras(&request.query()?))),
    (Method::GET, EVENTS, Role::Viewer, |console, request, _| events::open(console, request)),
    (Method::GET, ATTENTION, Role::Viewer, |console, _, _| json(findings(console, &Sight::of(console)?))),
    (Method::GET, METRICS, Role::Viewer, measure),
    (Method::GET, "/console/page", Role::Viewer, page),
    (Method::POST, "/console/act", Role::Operator, act),
    (Method::POST, LINKS, Role::Viewer, link),
    (Method::GET, SESSION, Role::Viewer, |_, _, _| Ok(Reply::new(TEXT, ""))),
    (Method::POST, SESSION, Role::Viewer, begin_session),
    (Method::DELETE, SESSION, Role::Viewer, end_session),
];

pub fn answer(console: &Console, request: &Request) -> Result<Reply> {
    let (method, path) = (&request.head.method, request.head.uri.path());
    let found = Vec::from_iter(ROUTES.iter().filter_map(|route| Some((route, job_in(path, route.1)?))));
    match found.iter().find(|(route, _)| route.0 == method) {
        Some(&(&(_, _, role, _), _)) if request.role < role => {
            Err(ErrorKind::Forbidden.because("this token only views; use the one in the state folder's file `token`"))
        }
        Some(&(&(.., handler), job)) => handler(console, request, job),
        None if found.is_empty() => Err(ErrorKind::NotFound.because(format!("there is nothing at {path:.80}"))),
        None => {
            let methods = Vec::from_iter(found.iter().map(|(route, _)| route.0.as_str())).join(" or ");
            let error = ErrorKind::Invalid.because(format!("{path:.80} takes {methods}"));
            Ok(Reply::from(error).with_status(StatusCode::METHOD_NOT_ALLOWED))
        }
    }
}

/// If a path has this pattern, the number in it, or else 0.
fn job_in(path: &str, pattern: &str) -> Option<JobId> {
    match pattern.split_once("{id}") {
        Some((before, after)) => path.strip_prefix(before)?.strip_suffix(after)?.parse().ok(),
        None => (path == pattern).then_some(0),
    }
}

fn json(answer: Result<impl Serialize>) -> Result<Reply> {
    answer.map(|value| Reply::json(&value))
}

fn unfinished_jobs(console: &Console, request: &Request, _: JobId) -> Result<Reply> {
    if request.head.uri.query().is_some_and(|query| !query.is_empty()) {
        return Err(
            ErrorKind::Invalid.because(format!("{JOBS} takes no query; to choose among jobs, POST to {SEARCH}"))
        );
    }
    json(console.centre.jobs(JobQuery::default()))
}

fn wait(console: &Console, request: &Request, id: JobId) -> Result<Reply> {
    let place = console.waits.try_acquire();
    let patience = if place.is_ok() { LONGEST_WAIT } else { SHORTEST_WAIT };
    json(console.centre.wait(id, request.query::<Wait>()?.until, patience))
}

/// As plain text, since a job can write whatever it likes there.
fn report(console: &Console, request: &Request, id: JobId) -> Result<Reply> {
    const LARGEST: u64 = 64 << 20;
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Which {
        step: u32,
    }
    let Which { step } = request.query()?;
    let file = console.centre.folder().report(id, step);
    // Not a link or a pipe.
    let is_plain = fs::symlink_metadata(&file).is_ok_and(|facts| facts.is_file() && facts.len() <= LARGEST);
    let page = is_plain.then(|| fs::read(file).ok()).flatten();
    page.map(|page| Reply::new(TEXT, page))
        .ok_or_else(|| ErrorKind::NotFound.because(format!("step {step} of job {id} has no report")))
}

fn findings(console: &Console, sight: &Sight) -> Result<Vec<Finding>> {
    attention::findings(sight, console.scripts.fresh(&sight.status))
}

fn measure(console: &Console, _: &Request, _: JobId) -> Result<Reply> {
    let sight = Sight::of(console)?;
    Ok(Reply::new(metrics::MEDIA, metrics::text(&sight, &findings(console, &sight)?)))
}

fn page(console: &Console, request: &Request, _: JobId) -> Result<Reply> {
    let fields = Fields::read(request.head.uri.query().unwrap_or_default().as_bytes());
    Ok(Reply::new(HTML, pages::render(console, fields.text("route"), request.role)?.into_string()))
}

fn act(console: &Console, request: &Request, _: JobId) -> Result<Reply> {
    json(acts::act(&console.centre, &Fields::read(&request.body)))
}

fn link(console: &Console, request: &Request, _: JobId) -> Result<Reply> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Rights {
        view: bool,
    }
    let role = if request.query::<Rights>()?.view { Role::Viewer } else { request.role };
    let host = header(&request.head, HOST).unwrap_or_default();
    Ok(Reply::json(&console.keys.link(host, role)))
}

fn begin_session(console: &Console, request: &Request, _: JobId) -> Result<Reply> {
    Ok(Reply::new(TEXT, console.keys.begin_session(request.role)))
}

fn end_session(console: &Console, request: &Request, _: JobId) -> Result<Reply> {
    console.keys.end_session(bearer(&request.head).unwrap_or_default());
    Ok(Reply::new(TEXT, ""))
}
