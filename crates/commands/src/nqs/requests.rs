//! `qdel`, `qhold`, `qrls`, `qrerun` and `qsig`.

use maquette_api::{Action, JobQuery, JobRef, Reach};
use miette::{Result, bail, miette};

use super::{absent, request_id};
use crate::flags::{Flags, Help};
use crate::slurm::act;
use crate::{Client, print, say, values};

pub const QDEL: Help = &["Usage: qdel REQUEST...\n\nDeletes requests that wait, and stops those that run."];
pub const QHOLD: Help = &["Usage: qhold REQUEST...\n\nKeeps requests from starting."];
pub const QRLS: Help = &["Usage: qrls REQUEST...\n\nReleases requests that are held."];
pub const QRERUN: Help = &["Usage: qrerun REQUEST...\n\nStops requests, and queues them again."];
pub const QSIG: Help =
    &["Usage: qsig [-s SIGNAL] REQUEST...\n\nSignals all processes of requests.\n  -s=SIGNAL  [default: TERM]"];

pub fn named(flags: &Flags) -> Result<Vec<JobRef>> {
    values::jobs(&flags.texts().join(" ")).map_err(|why| miette!("{why}"))
}

/// `done` is the action's past participle.
pub fn run(flags: &Flags, action: Action, done: &str) -> Result<u8> {
    let (jobs, client, mut status) = (named(flags)?, Client::here()?, 0);
    if jobs.is_empty() {
        bail!(help = "qstat lists them", "no request is named");
    }
    for job in jobs {
        if act(&client, job, action.clone())?.is_some_and(|jobs| !jobs.is_empty()) {
            print(&format!("Request {} was {done}.\n", request_id(job)))?;
            continue;
        }
        status = 1;
        say(&match client.jobs(&JobQuery { jobs: vec![job], ..JobQuery::default() })?.jobs.first() {
            Some(found) => format!("Request {} is {}, and can't be {done}.", request_id(job), found.state.slurm()),
            None => absent(job),
        });
    }
    Ok(status)
}

pub fn qsig(flags: Flags) -> Result<u8> {
    let signal = flags.value("-s", values::signal)?.unwrap_or(libc::SIGTERM);
    run(&flags, Action::Signal { signal, reach: Reach::All }, "signalled")
}
