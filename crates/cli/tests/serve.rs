//! `maquette serve` as a process: its scenario in the manual, Ctrl-C and `kill -9`.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use maquette_api::{JobQuery, JobState, StateFolder, Submission, Transfer, Until};
use maquette_commands::Client;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

struct Served {
    child: Child,
    messages: Lines<BufReader<ChildStderr>>,
    client: Client,
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Served {
    fn start(folder: &Path, words: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_maquette"));
        command.args(words.split(' ')).env("MAQUETTE_STATE", folder.join("state")).current_dir(repository(""));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
        let first = messages.next().unwrap().unwrap();
        assert!(first.contains("is ready"), "{first}");
        Self { child, messages, client: Client::connect(&StateFolder(folder.join("state"))).unwrap() }
    }

    fn end(&mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn the_examples_of_the_manual_start_and_stop() {
    let manual = fs::read_to_string(repository("docs/serve.md")).unwrap();
    assert!(manual.contains(&fs::read_to_string(repository("examples/centre/class.toml")).unwrap()));
    let lines = Vec::from_iter(manual.lines().filter_map(|line| line.strip_prefix("maquette ")));
    assert_eq!(lines.len(), 2);
    for line in lines {
        let folder = TempDir::new().unwrap();
        let mut served = Served::start(folder.path(), line);
        assert_eq!(served.client.jobs(&JobQuery::default()).unwrap().jobs.len() >= 5, line.contains("scenario"));
        assert_eq!(served.end(Signal::INT), Some(0));
        assert!(served.messages.any(|line| line.unwrap().contains("has stopped")));
        assert!(!folder.path().join("state/address").exists());
    }
}

#[test]
fn a_killed_centre_leaves_no_process_and_loses_no_job() {
    let folder = TempDir::new().unwrap();
    let (home, mut served) = (folder.path(), Served::start(folder.path(), "serve -m sx6 --speed 100"));
    let script = format!(
        "test -n \"$SLURM_RESTART_COUNT\" && echo done > out && exit\n(setsid sleep 600 & echo $! $$ > new)\nmv new {}/pids\nsleep 600",
        home.display()
    );
    let stage_out = vec![Transfer { from: "out".into(), to: String::new() }];
    let id = served
        .client
        .submit(&Submission { script, folder: home.into(), stage_out, ..Submission::default() })
        .unwrap()
        .id;
    eventually(|| home.join("pids").exists());
    served.end(Signal::KILL);
    let pids = fs::read_to_string(home.join("pids")).unwrap();
    eventually(|| pids.split_whitespace().all(|pid| !Path::new("/proc").join(pid).exists()));
    let job = Served::start(home, "serve").client.wait(id, Until::Ended).unwrap();
    assert_eq!((job.state, job.earlier.len()), (JobState::Completed, 1));
    assert_eq!(fs::read_to_string(home.join("out")).unwrap(), "done\n");
}
