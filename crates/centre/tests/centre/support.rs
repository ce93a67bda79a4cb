use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use maquette_api::*;
use maquette_centre::{Centre, Options};
use tempfile::TempDir;

/// Four nodes of four cores.
pub const SMALL: &str = "allocation = 'whole'\n[[nodes]]\ncount = 4\ncores = 4\n";
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Lab {
    centre: Centre,
    pub options: Options,
    folder: TempDir,
}

impl Deref for Lab {
    type Target = Centre;
    fn deref(&self) -> &Centre {
        &self.centre
    }
}

pub fn options() -> Options {
    Options { machine: Some("earth-simulator".into()), speed: Some(100.0), ..Options::default() }
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Lab {
    pub fn small() -> Self {
        Self::with(SMALL, "", options()).unwrap()
    }

    pub fn with(description: &str, scenario: &str, options: Options) -> Result<Self> {
        let folder = TempDir::new().unwrap();
        let file = |name: &str, text: &str| {
            let path = folder.path().join(name);
            fs::write(&path, text).unwrap();
            (!text.is_empty()).then_some(path)
        };
        let options =
            Options { centre: file("centre.toml", description), scenario: file("scenario.toml", scenario), ..options };
        fs::create_dir(folder.path().join("home")).unwrap();
        Ok(Self { centre: Centre::start(StateFolder(folder.path().join("state")), &options)?, options, folder })
    }

    pub fn restart(&mut self) {
        self.centre.stop();
        self.centre = Centre::start(self.centre.folder().clone(), &self.options).unwrap();
    }

    /// In the folder that jobs are submitted from.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("home").join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn script(&self, script: &str) -> Submission {
        Submission { script: script.into(), folder: self.path(""), ..Submission::default() }
    }

    pub fn sized(&self, script: &str, nodes: u32, time_limit: Seconds) -> Submission {
        Submission { resources: Resources { nodes, time_limit, ..Resources::default() }, ..self.script(script) }
    }

    pub fn send(&self, submission: Submission) -> JobId {
        self.submit(submission).unwrap().id
    }

    /// A job that runs until it is stopped.
    pub fn occupy(&self, nodes: u32) -> JobId {
        let id = self.send(self.sized("exec sleep 600", nodes, 0));
        assert_eq!(self.wait(id, Until::Started, PATIENCE).unwrap().state, JobState::Running);
        id
    }

    pub fn ended(&self, id: JobId) -> Job {
        self.wait(id, Until::Ended, PATIENCE).unwrap()
    }

    pub fn run(&self, submission: Submission) -> Job {
        self.ended(self.send(submission))
    }

    pub fn act(&self, id: JobId, action: Action) -> Vec<JobId> {
        let select = JobQuery { jobs: vec![JobRef { id, task: None }], ..JobQuery::default() };
        self.control(Control { select, action }).unwrap().jobs
    }

    pub fn all(&self) -> Vec<Job> {
        self.jobs(JobQuery { ended_since: Some(0), ..JobQuery::default() }).unwrap().jobs
    }

    pub fn waits_for(&self, id: JobId, reason: &str) {
        eventually(&format!("job {id} waits for {reason}"), || self.job(id).unwrap().reason == reason);
    }

    pub fn node(&self, node: u32) -> NodeState {
        self.room().unwrap().spans.iter().find(|span| span.first + span.count > node).unwrap().state
    }
}

pub fn nodes(text: &str) -> Nodes {
    text.parse().unwrap()
}
