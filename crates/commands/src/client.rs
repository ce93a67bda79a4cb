//! The blocking client of a centre's JSON API.

use std::fs::{self, File, TryLockError};
use std::net::SocketAddr;
use std::time::Duration;

use maquette_api::{
    Action, Control, Controlled, ErrorKind, Job, JobId, JobQuery, JobState, Jobs, Operation, Receipt, StateFolder,
    Status, Submission, Until, route,
};
use miette::{Diagnostic, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::Agent;

use crate::links;

/// The centre holds an answer back for 30 s at the most.
const PATIENCE: Duration = Duration::from_secs(120);

/// A connection to a running centre.
#[derive(Clone)]
pub struct Client {
    /// The centre's folder.
    pub state: StateFolder,
    agent: Agent,
    address: SocketAddr,
    authorization: String,
}

/// An error of the API, inside a report.
#[derive(Debug)]
struct Refusal(maquette_api::Error);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Refusal {}
impl Diagnostic for Refusal {}

fn unavailable(message: String) -> miette::Report {
    Refusal(ErrorKind::Unavailable.because(message)).into()
}

impl Client {
    /// Finds the centre that serves a state folder. Nothing is sent yet.
    pub fn connect(state: &StateFolder) -> Result<Self> {
        // Once the centre is gone its port may be anyone's, who must not be sent the token.
        let is_locked = |lock: File| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock));
        let address = File::open(state.lock()).is_ok_and(is_locked).then(|| fs::read_to_string(state.address()).ok());
        let address = address.flatten().and_then(|text| text.trim().parse::<SocketAddr>().ok());
        let Some(address) = address.filter(|address| address.ip().is_loopback()) else {
            let folder = state.0.display();
            return Err(unavailable(format!(
                "no centre is running in {folder}: start one with `maquette serve -m MACHINE --state {folder}`"
            )));
        };
        let token = fs::read_to_string(state.token())
            .map_err(|error| unavailable(format!("can't read {}: {error}", state.token().display())))?;
        let settings = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent = settings.timeout_recv_response(Some(PATIENCE)).build().into();
        Ok(Self { state: state.clone(), agent, address, authorization: format!("Bearer {}", token.trim()) })
    }

    /// The centre that this command belongs to.
    pub(crate) fn here() -> Result<Self> {
        Self::connect(&links::own_state())
    }

    /// Why a request failed, if that is what a report tells.
    pub fn kind_of(error: &miette::Report) -> Option<ErrorKind> {
        error.downcast_ref().map(|Refusal(error)| error.kind)
    }

    fn exchange(&self, path: &str, body: Option<Vec<u8>>) -> Result<Vec<u8>> {
        let lost = |error| unavailable(format!("the centre at {} does not answer: {error}", self.address));
        let (url, authorization) = (format!("http://{}{path}", self.address), &self.authorization);
        let sent = match body {
            Some(body) => {
                self.agent.post(url).header("Authorization", authorization).content_type("application/json").send(body)
            }
            None => self.agent.get(url).header("Authorization", authorization).call(),
        };
        let mut answer = sent.map_err(lost)?;
        let body = answer.body_mut().with_config().read_to_vec().map_err(lost)?;
        if answer.status().is_success() {
            return Ok(body);
        }
        let plain =
            |_| ErrorKind::Invalid.because(format!("{}: {:.200}", answer.status(), String::from_utf8_lossy(&body)));
        Err(Refusal(serde_json::from_slice(&body).unwrap_or_else(plain)).into())
    }

    /// Asks for one of [`route`]'s paths.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        decode(&self.exchange(path, None)?)
    }

    /// Sends a request to one of [`route`]'s paths.
    pub fn post<T: DeserializeOwned>(&self, path: &str, request: &impl Serialize) -> Result<T> {
        let body = serde_json::to_vec(request).map_err(|error| miette::miette!("can't be sent: {error}"))?;
        decode(&self.exchange(path, Some(body))?)
    }

    /// The centre at a glance.
    pub fn status(&self) -> Result<Status> {
        self.get(route::STATUS)
    }

    /// Submits a job.
    pub fn submit(&self, submission: &Submission) -> Result<Receipt> {
        self.post(route::JOBS, submission)
    }

    /// All about one job.
    pub fn job(&self, job: JobId) -> Result<Job> {
        self.get(&route::of(route::JOB, job))
    }

    /// The jobs that match.
    pub fn jobs(&self, query: &JobQuery) -> Result<Jobs> {
        self.post(route::SEARCH, query)
    }

    /// Acts on the jobs that match, and returns those that were in a state for it.
    pub fn control(&self, select: JobQuery, action: Action) -> Result<Vec<JobId>> {
        self.post(route::CONTROL, &Control { select, action }).map(|Controlled { jobs }| jobs)
    }

    /// Changes the centre.
    pub fn operate(&self, operation: &Operation) -> Result<()> {
        self.post(route::OPERATIONS, operation)
    }

    /// Returns once a job has come so far, however long that takes.
    pub fn wait(&self, job: JobId, until: Until) -> Result<Job> {
        let word = if until == Until::Started { "started" } else { "ended" };
        loop {
            let found: Job = self.get(&format!("{}?until={word}", route::of(route::WAIT, job)))?;
            if found.state.has_ended() || (until == Until::Started && found.state != JobState::Pending) {
                return Ok(found);
            }
        }
    }
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let help = "the centre may be of another version of maquette: restart it";
    serde_json::from_slice(body).map_err(|error| miette::miette!(help = help, "its answer makes no sense: {error}"))
}
