//! Users' own checks: programs in the state folder's `checks`, which answer as Nagios plug-ins do.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use maquette_api::{Finding, STATE_VARIABLE, Severity, StateFolder, Status};
use maquette_page::shortened;
use rustix::process::{Pid, Signal, kill_process_group};

use super::{finding, named};
use crate::lock;

const SECONDS_ALLOWED: &str = "5";
const FRESH_FOR: Duration = Duration::from_secs(10);
const MOST_SCRIPTS: usize = 32;
const MOST_BYTES: u64 = 64 << 10;

/// Each script, and when it was last changed.
type Listing = Vec<(PathBuf, Option<SystemTime>)>;

/// They run only while someone looks, so an idle centre stays idle.
pub struct Scripts {
    folder: StateFolder,
    /// Held while they run.
    last_run: Mutex<Option<(Instant, Listing)>>,
    findings: Mutex<Vec<Finding>>,
}

impl Scripts {
    pub fn new(folder: StateFolder) -> Arc<Self> {
        Arc::new(Self { folder, last_run: Mutex::default(), findings: Mutex::default() })
    }

    /// Runs them first, if they are due.
    pub fn fresh(&self, status: &Status) -> Vec<Finding> {
        let (mut last_run, listing) = (lock(&self.last_run), self.listing());
        if is_due(&last_run, &listing) {
            let findings = self.run(&listing, status);
            (*lock(&self.findings), *last_run) = (findings, Some((Instant::now(), listing)));
        }
        lock(&self.findings).clone()
    }

    /// What they last said, at once. If they are due, they run meanwhile.
    pub fn latest(self: &Arc<Self>, status: &Status) -> Vec<Finding> {
        if self.last_run.try_lock().is_ok_and(|last_run| is_due(&last_run, &self.listing())) {
            let (scripts, status) = (self.clone(), status.clone());
            thread::spawn(move || scripts.fresh(&status));
        }
        lock(&self.findings).clone()
    }

    /// Without editors' hidden files and backups.
    fn listing(&self) -> Listing {
        let entries = fs::read_dir(self.folder.checks()).into_iter().flatten().flatten();
        let mut listing = Vec::from_iter(entries.filter_map(|entry| {
            let (name, facts) = (entry.file_name().into_string().ok()?, fs::metadata(entry.path()).ok()?);
            let is_script = facts.is_file() && !name.starts_with(['.', '#']) && !name.ends_with('~');
            is_script.then(|| (entry.path(), facts.modified().ok()))
        }));
        listing.sort();
        listing
    }

    fn run(&self, listing: &Listing, status: &Status) -> Vec<Finding> {
        let one = |index: usize, script: &Path| {
            let broken = |cause: String| vec![finding(Severity::Warning, cause, "Mend the check, or remove it.")];
            let findings = match (index < MOST_SCRIPTS).then(|| self.execute(script, status)) {
                Some(Ok((exit, printed))) => verdict(exit, &printed).unwrap_or_else(broken),
                Some(Err(error)) => broken(format!("It can't be started: {error}.")),
                None => broken(format!("It was not run, since only {MOST_SCRIPTS} checks are.")),
            };
            named(&script.file_name().unwrap_or_default().to_string_lossy(), findings)
        };
        thread::scope(|scope| {
            let scripts = listing.iter().take(MOST_SCRIPTS + 1).enumerate();
            let running = Vec::from_iter(scripts.map(|(index, (script, _))| scope.spawn(move || one(index, script))));
            running.into_iter().flat_map(|thread| thread.join().unwrap_or_default()).collect()
        })
    }

    /// `timeout` ends the script and its children even if the centre is killed meanwhile.
    fn execute(&self, script: &Path, status: &Status) -> io::Result<(ExitStatus, String)> {
        let mut input = tempfile::tempfile()?;
        writeln!(input, "{}", serde_json::json!(status))?;
        input.rewind()?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.folder.commands()].into_iter().chain(env::split_paths(&inherited)));
        let (reader, writer) = io::pipe()?;
        let mut child = Command::new("timeout")
            .args(["-s", "KILL", SECONDS_ALLOWED])
            .arg(script)
            .env("PATH", path.map_err(io::Error::other)?)
            .env(STATE_VARIABLE, &self.folder.0)
            .current_dir(&self.folder.0)
            .process_group(0)
            .stdin(input)
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let exit = child.wait()?;
        kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
        // A child that has left the group may keep the pipe open for ever.
        rustix::io::ioctl_fionbio(&reader, true)?;
        let mut printed = Vec::new();
        reader.take(MOST_BYTES).read_to_end(&mut printed).ok();
        Ok((exit, String::from_utf8_lossy(&printed).into_owned()))
    }
}

fn is_due(last_run: &Option<(Instant, Listing)>, listing: &Listing) -> bool {
    last_run.as_ref().is_none_or(|(time, old)| old != listing || (time.elapsed() > FRESH_FOR && !listing.is_empty()))
}

fn verdict(exit: ExitStatus, printed: &str) -> Result<Vec<Finding>, String> {
    let lines = printed.lines().map(|line| shortened(line.trim(), 400)).filter(|line| !line.is_empty());
    let mut lines = Vec::from_iter(lines);
    if lines.is_empty() {
        lines.push("It gave no reason.".to_owned());
    }
    let severity = match (exit.code(), exit.signal()) {
        (Some(0), _) => return Ok(Vec::new()),
        (Some(1), _) => Severity::Warning,
        (Some(2), _) => Severity::Error,
        (Some(126), _) => return Err("It is not executable: use `chmod +x`.".to_owned()),
        (_, Some(9)) => return Err(format!("It took more than {SECONDS_ALLOWED} s, or printed more than 64 KiB.")),
        _ => return Err(format!("It ended with {exit}. {}", lines[0])),
    };
    Ok(lines.into_iter().map(|line| finding(severity, line, "")).collect())
}
