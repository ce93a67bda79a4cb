//! The paths of the JSON API. Each takes `Authorization: Bearer TOKEN`. `{id}` stands for a job's number.

/// GET: [`Status`](crate::Status).
pub const STATUS: &str = "/api/status";
/// GET: [`Room`](crate::Room).
pub const NODES: &str = "/api/nodes";
/// POST a [`Submission`](crate::Submission): [`Receipt`](crate::Receipt). GET: the unfinished [`Jobs`](crate::Jobs).
pub const JOBS: &str = "/api/jobs";
/// POST a [`JobQuery`](crate::JobQuery), which the token that only views may do too: [`Jobs`](crate::Jobs).
pub const SEARCH: &str = "/api/jobs/search";
/// POST a [`Control`](crate::Control): [`Controlled`](crate::Controlled).
pub const CONTROL: &str = "/api/jobs/control";
/// GET: [`Job`](crate::Job).
pub const JOB: &str = "/api/jobs/{id}";
/// GET with the query of a [`Wait`](crate::Wait): [`Job`](crate::Job).
pub const WAIT: &str = "/api/jobs/{id}/wait";
/// GET: the job's [`Submission`](crate::Submission), less its environment.
pub const SUBMISSION: &str = "/api/jobs/{id}/submission";
/// GET: the variables that the centre sets for a running job, as an object.
pub const VARIABLES: &str = "/api/jobs/{id}/variables";
/// GET with the query of an [`OutputQuery`](crate::OutputQuery): [`Output`](crate::Output).
pub const OUTPUT: &str = "/api/jobs/{id}/output";
/// POST a [`StepReport`](crate::StepReport): the [`Step`](crate::Step).
pub const STEPS: &str = "/api/jobs/{id}/steps";
/// POST an [`Operation`](crate::Operation): `null`.
pub const OPERATIONS: &str = "/api/operations";
/// GET: [`Usage`](crate::Usage).
pub const USAGE: &str = "/api/usage";
/// GET with the query of a [`RasQuery`](crate::RasQuery): a list of [`RasEvent`](crate::RasEvent), newest first.
pub const RAS: &str = "/api/ras";
/// GET: a stream of [`Event`](crate::Event).
pub const EVENTS: &str = "/api/events";
/// GET with `?step=N`: the HTML report of an MPI run, as plain text.
pub const REPORT: &str = "/api/jobs/{id}/report";
/// GET: a list of [`Finding`](crate::Finding), the gravest first.
pub const ATTENTION: &str = "/api/attention";
/// POST anything: a link that opens the console once, with this token's rights or with `?view=true`, as a string.
pub const LINKS: &str = "/api/links";
/// GET: Prometheus's text format.
pub const METRICS: &str = "/metrics";

/// A path, for one job.
pub fn of(path: &str, job: crate::JobId) -> String {
    path.replace("{id}", &job.to_string())
}
