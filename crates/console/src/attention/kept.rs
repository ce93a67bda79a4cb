//! The jobs that are over and still have a work folder, found without reading the whole history at each look.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use maquette_api::{JobId, JobQuery, JobState, Result, Seconds};

use crate::lock;
use crate::sight::Sight;

const WEEK: Seconds = 7 * 24 * 3600;
/// In the host's seconds: a job is known to have ended a little after it has.
const OVERLAP: f64 = 10.0;

#[derive(Default)]
pub struct Kept(Mutex<(Option<Seconds>, BTreeMap<JobId, PathBuf>)>);

impl Kept {
    /// The newest first.
    pub fn folders(&self, sight @ Sight { status, .. }: &Sight) -> Result<Vec<(JobId, PathBuf)>> {
        let (read_until, folders) = &mut *lock(&self.0);
        let states = vec![JobState::Failed, JobState::Cancelled, JobState::Timeout, JobState::NodeFail];
        let ended_since = Some(read_until.unwrap_or(status.now - WEEK));
        let ended = sight.centre.jobs(JobQuery { states, ended_since, ..JobQuery::default() })?.jobs;
        folders.extend(ended.into_iter().filter_map(|job| Some((job.id, job.work_folder?))));
        folders.retain(|&id, folder| sight.job(id).is_none() && folder.exists());
        // One that is staging out has its end already.
        let ends = sight.jobs.iter().filter_map(|job| job.end);
        *read_until = Some(ends.fold(status.now, Seconds::min) - (OVERLAP * status.speed) as Seconds);
        Ok(folders.clone().into_iter().rev().collect())
    }
}
