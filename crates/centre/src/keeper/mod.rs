//! The process that stages a job's files, runs its script and sees that nothing of it is left.
//!
//! It reads an [`Order`] from its standard input. Its standard output is a socket, on which it takes [`Command`]s and
//! sends [`Report`]s, and whose closing tells it that the service has died. Its standard error is a file that the
//! service has locked, so the next service can wait for the last keeper of this one.

mod beneath;
mod launch;
mod processes;
mod script;
mod staging;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use maquette_api::{Exit, HostUsage, Nodes, Transfer};
use serde::{Deserialize, Serialize};

pub use self::launch::{Keeper, Keepers};
pub use self::processes::{Process, sweep};
pub use self::staging::Stage;

/// A keeper's first argument.
const NAME: &str = "maquette-keeper";
/// In a job's folder: a line for each of its nodes.
pub const NODE_FILE: &str = "nodes";
const SCRIPT: &str = "script";
/// The extension of an earlier run's work folder.
const EARLIER: &str = "earlier";

#[derive(Serialize, Deserialize)]
pub struct Order {
    /// The job's number as people see it.
    pub label: String,
    /// Its folder in the centre's.
    pub home: PathBuf,
    /// How many runs it has had.
    pub run: usize,
    pub script: String,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub stdin: PathBuf,
    pub stdout: PathBuf,
    pub stderr: PathBuf,
    pub append: bool,
    pub node_file: Option<Nodes>,
    pub stage: Stage,
    pub work: Option<PathBuf>,
    pub stage_in: Vec<Transfer>,
    pub stage_out: Vec<Transfer>,
    pub disk_limit: Option<u64>,
    /// The limit on open files that the service was started with.
    pub open_files: Option<u64>,
    /// If the script has run already, and only its stage-out is left.
    pub ran: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Command {
    /// Stops the script once it has run for so long on the host.
    Expire(Duration),
    Cancel,
    /// Stops it so that it can run again. Nothing is staged out.
    Interrupt,
    Signal {
        signal: i32,
        all: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Report {
    /// The script has begun.
    Running,
    /// It has ended, and the stage-out begins.
    Ran,
    Done(Outcome),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub ending: Ending,
    pub exit: Option<Exit>,
    pub host: Option<HostUsage>,
    /// What went wrong.
    pub note: String,
    /// Whether the results have been copied back, once that has been tried.
    pub staged: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// The script ended by itself.
    Finished,
    Expired,
    Cancelled,
    #[default]
    Interrupted,
    DiskLimit,
    StageIn,
    /// It could not be started, or its keeper was killed.
    Launch,
}

/// What the keeper waits for.
enum News {
    Command(Command),
    /// The service has died.
    Orphaned,
    Exited(Exit),
    /// The job has no process left.
    Empty,
}

/// Where a run's outcome waits until the service has stored it.
pub fn record(home: &Path, run: usize) -> PathBuf {
    home.join(format!("outcome-{run}.json"))
}

/// Removes what only a run needed, and the job's folder if that was all.
pub fn clear_away(home: &Path, run: usize) {
    for file in [record(home, run), home.join(SCRIPT), home.join(NODE_FILE)] {
        fs::remove_file(file).ok();
    }
    fs::remove_dir(home).ok();
}

/// In a process that a centre started as a job's keeper, it does that work and exits. Anywhere else it does nothing.
pub fn keep_if_asked() {
    if std::env::args_os().next().is_some_and(|name| name == NAME) {
        std::process::exit(keep().map_or(1, |()| 0));
    }
}

struct Watch {
    order: Order,
    socket: UnixStream,
    news: Receiver<News>,
    tell: Sender<News>,
    /// Set once the job is to stop.
    stopped: Arc<AtomicBool>,
    orphaned: Arc<AtomicBool>,
}

fn keep() -> io::Result<()> {
    processes::become_keeper()?;
    let order = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let socket = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    let (tell, news) = mpsc::channel();
    let watch = Watch { order, socket, news, tell, stopped: Arc::default(), orphaned: Arc::default() };
    watch.listen()?;
    let mut outcome = watch.order.ran.clone().unwrap_or_else(|| watch.run());
    watch.write_down(&outcome);
    if let Some(work) = &watch.order.work {
        watch.stage_out(work, &mut outcome);
    }
    watch.report(&Report::Done(outcome));
    Ok(())
}

impl Watch {
    fn listen(&self) -> io::Result<()> {
        let (lines, tell) = (BufReader::new(self.socket.try_clone()?).lines(), self.tell.clone());
        let (stopped, orphaned) = (self.stopped.clone(), self.orphaned.clone());
        let listen = move || {
            for command in lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
                tell.send(News::Command(command)).ok();
                stopped.fetch_or(matches!(command, Command::Cancel | Command::Interrupt), Ordering::SeqCst);
            }
            tell.send(News::Orphaned).ok();
            [stopped, orphaned].iter().for_each(|flag| flag.store(true, Ordering::SeqCst));
        };
        std::thread::Builder::new().spawn(listen).map(drop)
    }

    fn report(&self, report: &Report) {
        send(&self.socket, report);
    }

    /// On a full disk there is only the report.
    fn write_down(&self, outcome: &Outcome) {
        let (draft, text) = (self.order.home.join("outcome.draft"), serde_json::to_vec(outcome).unwrap_or_default());
        if fs::write(&draft, text).and_then(|()| fs::rename(&draft, record(&self.order.home, self.order.run))).is_err()
        {
            fs::remove_file(draft).ok();
        }
    }

    fn run(&self) -> Outcome {
        let failure = |ending, note: String| {
            self.tell_user(&note);
            Outcome { ending, note, ..Outcome::default() }
        };
        let streams = match self.prepare() {
            Ok(streams) => streams,
            Err(note) => return failure(Ending::Launch, note),
        };
        let Order { work, stage, stage_in, .. } = &self.order;
        let staged = work.iter().try_for_each(|work| stage.copy_in(stage_in, work, &self.stopped));
        let outcome = match staged {
            _ if self.stopped.load(Ordering::SeqCst) => Outcome::default(),
            Err(cause) => failure(Ending::StageIn, format!("the stage-in failed: {cause}")),
            Ok(()) => self.run_script(streams).unwrap_or_else(|note| failure(Ending::Launch, note)),
        };
        work.as_ref().filter(|_| outcome.exit.is_none()).map(fs::remove_dir_all);
        outcome
    }

    fn stage_out(&self, work: &Path, outcome: &mut Outcome) {
        let has_run = outcome.exit.is_some() && outcome.ending != Ending::Interrupted;
        if has_run && outcome.staged.is_none() {
            self.report(&Report::Ran);
            let copied = self.order.stage.copy_out(&self.order.stage_out, work, &self.orphaned);
            if self.orphaned.load(Ordering::SeqCst) {
                return;
            }
            outcome.staged = Some(copied.is_ok());
            if let Err(cause) = copied {
                let note = format!("the stage-out failed: {cause}. The results are kept in {}", work.display());
                self.tell_user(&note);
                outcome.note = if outcome.note.is_empty() { note } else { format!("{}; {note}", outcome.note) };
            }
            self.write_down(outcome);
        }
        if outcome.staged == Some(true) {
            for folder in [work, &work.with_extension(EARLIER)] {
                fs::remove_dir_all(folder).ok();
            }
        }
    }

    /// Adds a line to the job's standard error.
    fn tell_user(&self, note: &str) {
        if let Ok(mut file) = script::open_output(&self.order.stderr, true) {
            file.write_all(format!("maquette: job {}: {note}\n", self.order.label).as_bytes()).ok();
        }
    }
}

/// The other end may be gone.
fn send(mut socket: &UnixStream, message: &impl Serialize) {
    socket.write_all((serde_json::to_string(message).unwrap_or_default() + "\n").as_bytes()).ok();
}
