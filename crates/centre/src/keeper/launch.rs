//! The service's side of its keepers.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;

use std::process::{self, Stdio};
use std::sync::{Arc, LazyLock};
use std::thread;

use maquette_api::Exit;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::SendFlags;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Command, Ending, NAME, Order, Outcome, Process, Report, sweep};

/// The limit on open files before it was raised to make room for a socket for each job.
static OPEN_FILES: LazyLock<Option<u64>> = LazyLock::new(|| {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).ok();
    limit.current
});

/// Starts keepers.
#[derive(Clone)]
pub struct Keepers {
    /// Locked.
    log: Arc<File>,
}

/// One job's keeper. Dropping it kills the job.
pub struct Keeper(Arc<UnixStream>);

impl Keepers {
    pub fn new(log: File) -> Self {
        LazyLock::force(&OPEN_FILES);
        Self { log: Arc::new(log) }
    }

    /// `hear` gets [`Report::Done`] once, and last.
    pub fn launch(&self, order: Order, hear: impl Fn(Report) + Send + 'static) -> io::Result<Keeper> {
        let (ours, theirs) = UnixStream::pair()?;
        let (keepers, ours, order) = (self.clone(), Arc::new(ours), Order { open_files: *OPEN_FILES, ..order });
        let keeper = Keeper(ours.clone());
        let attend = move || {
            let outcome = keepers.attend(&order, &ours, theirs, &hear).unwrap_or_else(|error| {
                sweep(&[&order.home]);
                Outcome { ending: Ending::Launch, note: format!("its keeper failed: {error}"), ..Outcome::default() }
            });
            hear(Report::Done(outcome));
        };
        thread::Builder::new().name("keeper".into()).stack_size(256 << 10).spawn(attend).map(|_| keeper)
    }

    fn attend(
        &self,
        order: &Order,
        ours: &UnixStream,
        theirs: UnixStream,
        hear: &dyn Fn(Report),
    ) -> io::Result<Outcome> {
        let mut command = process::Command::new("/proc/self/exe");
        command.arg0(NAME).arg(&order.label).env_clear().current_dir("/").process_group(0);
        let child = command.stdin(Stdio::piped()).stdout(OwnedFd::from(theirs)).stderr(self.log.try_clone()?).spawn();
        drop(command);
        let (mut child, text, mut outcome) = (child?, serde_json::to_vec(order)?, None);
        child.stdin.take().map(|mut stdin| stdin.write_all(&text));
        for report in BufReader::new(ours).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            match report {
                Report::Done(done) => outcome = Some(done),
                report => hear(report),
            }
        }
        let status = child.wait()?;
        outcome.ok_or_else(|| io::Error::other(status.to_string()))
    }
}

impl Keeper {
    /// Stands for a client that holds nodes. `hear` gets [`Report::Done`] if that ends first.
    pub fn of_holder(pid: u32, hear: impl Fn(Report) + Send + 'static) -> io::Result<Self> {
        let ((ours, theirs), holder) = (UnixStream::pair()?, Process::find(pid));
        let watch = move || {
            if let Some(Process(holder)) = &holder {
                let mut either = [PollFd::new(holder, PollFlags::IN), PollFd::new(&theirs, PollFlags::RDHUP)];
                rustix::io::retry_on_intr(|| poll(&mut either, None)).ok();
            }
            let (exit, note) = (Some(Exit { code: 0, signal: libc::SIGHUP }), "the client that held it is gone".into());
            hear(Report::Done(Outcome { ending: Ending::Cancelled, exit, note, ..Outcome::default() }));
        };
        thread::Builder::new().name("holder".into()).stack_size(256 << 10).spawn(watch).map(|_| Self(Arc::new(ours)))
    }

    /// Never waits.
    pub fn tell(&self, command: Command) {
        let line = serde_json::to_string(&command).unwrap_or_default() + "\n";
        rustix::net::send(&self.0, line.as_bytes(), SendFlags::DONTWAIT | SendFlags::NOSIGNAL).ok();
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.0.shutdown(Shutdown::Write).ok();
    }
}
