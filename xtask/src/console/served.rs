//! A centre of its own for each check.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use ureq::Agent;

use crate::browser::awaited;
use crate::launcher::Maquette;

pub struct Served {
    process: Child,
    folder: TempDir,
    agent: Agent,
    /// The one that it printed.
    pub link: String,
}

impl Served {
    pub fn start(maquette: &Maquette, arguments: &[&str]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let (log, mut command) = (folder.path().join("log"), Command::new(maquette.path()));
        let output = File::create(&log)?;
        command.args(["serve", "--state", "state"]).args(arguments).current_dir(&folder);
        let process = command.stdout(output.try_clone()?).stderr(output).spawn()?;
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let mut served = Self { process, folder, agent, link: String::new() };
        served.link = awaited("the centre's link", || {
            fs::read_to_string(&log).ok()?.split_whitespace().find(|word| word.contains("#ticket=")).map(str::to_owned)
        })?;
        Ok(served)
    }

    pub fn state(&self) -> PathBuf {
        self.folder.path().join("state")
    }

    /// One line of the state folder.
    pub fn read(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(self.state().join(file))?.trim().to_owned())
    }

    pub fn url(&self, rest: &str) -> Result<String> {
        Ok(format!("http://{}{rest}", self.read("address")?))
    }

    pub fn post(&self, path: &str, body: Value) -> Result<Value> {
        let request =
            self.agent.post(self.url(path)?).header("Authorization", format!("Bearer {}", self.read("token")?));
        let mut response = request.send(body.to_string())?;
        let answer: Value = serde_json::from_reader(response.body_mut().as_reader())?;
        ensure!(response.status().is_success(), "{path} refused {body}: {answer}");
        Ok(answer)
    }

    pub fn stop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            kill_process(Pid::from_child(&self.process), Signal::TERM).ok();
            self.process.wait().ok();
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.stop();
    }
}
