//! The state folder, through which clients find a centre.

use std::env;
use std::path::PathBuf;

use crate::JobId;

/// Names the state folder, inside `maquette shell` and inside jobs.
pub const STATE_VARIABLE: &str = "MAQUETTE_STATE";
/// Inside a job: its number.
pub const JOB_VARIABLE: &str = "MAQUETTE_JOB";
/// Inside a job: what `-m` takes for the centre's machine.
pub const MACHINE_VARIABLE: &str = "MAQUETTE_MACHINE";
/// Inside a job: its nodes, as `--allocation` takes them.
pub const NODES_VARIABLE: &str = "MAQUETTE_NODES";

/// All that a centre keeps. Only its owner can read the database and the tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateFolder(pub PathBuf);

impl StateFolder {
    /// The one given, or `$MAQUETTE_STATE`, or `maquette/centre` in the user's XDG state folder.
    pub fn choose(given: Option<PathBuf>) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let base = || variable("XDG_STATE_HOME").unwrap_or(env::home_dir().unwrap_or_default().join(".local/state"));
        let path = given.or_else(|| variable(STATE_VARIABLE)).unwrap_or_else(|| base().join("maquette/centre"));
        Self(std::path::absolute(&path).unwrap_or(path))
    }

    /// Holds the address, such as `127.0.0.1:41234`, once the centre is ready.
    pub fn address(&self) -> PathBuf {
        self.0.join("address")
    }

    /// Is locked for as long as a centre runs. Without that lock, the address is a stale one.
    pub fn lock(&self) -> PathBuf {
        self.0.join("lock")
    }

    /// Holds the token that may do everything.
    pub fn token(&self) -> PathBuf {
        self.0.join("token")
    }

    /// Holds the token that only views.
    pub fn view_token(&self) -> PathBuf {
        self.0.join("view-token")
    }

    /// The SQLite database.
    pub fn database(&self) -> PathBuf {
        self.0.join("centre.sqlite")
    }

    /// Holds `sbatch` and the other commands. It is first on each job's `PATH`.
    pub fn commands(&self) -> PathBuf {
        self.0.join("bin")
    }

    /// Holds users' own checks for the list of what needs attention.
    pub fn checks(&self) -> PathBuf {
        self.0.join("checks")
    }

    /// Holds a job's script, its work folder and its reports.
    pub fn job(&self, job: JobId) -> PathBuf {
        self.0.join("jobs").join(job.to_string())
    }

    /// The page of one of a job's MPI runs.
    pub fn report(&self, job: JobId, step: u32) -> PathBuf {
        self.job(job).join(format!("report-{step}.html"))
    }
}
