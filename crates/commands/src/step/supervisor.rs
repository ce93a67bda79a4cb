//! Looks after child processes: passes their output on and our signals to them, and stops them when it must.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use libc::{SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGURG, SIGUSR1, SIGUSR2, SIGXCPU};
use maquette_api::{Exit, HostUsage, JobId, JobState, Until};
use miette::{IntoDiagnostic, Result, miette};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Signal, set_parent_process_death_signal};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use super::output::{Sinks, Source};
use crate::{Client, say};

const PASSED_ON: [i32; 9] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGURG, SIGXCPU, SIGCONT];
/// The signal with which our own threads ask for the children to be stopped.
const STOP: i32 = SIGALRM;
/// Between `SIGTERM` and `SIGKILL`.
const GRACE: Duration = Duration::from_secs(5);
/// A longer line is passed on in pieces.
const LONGEST_LINE: usize = 1 << 16;

/// What a child is, which decides how it is signalled.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It leads a process group, all of which ends with it.
    Task,
    /// It shares our group and our terminal.
    Foreground,
    /// It is `maquette run`, in our group.
    Simulator,
}

struct Ward {
    child: Child,
    role: Role,
    exit: Option<Exit>,
}

struct Pipe {
    file: File,
    source: Source,
    held: Vec<u8>,
}

pub struct Supervisor {
    signals: SignalDelivery<UnixStream, SignalOnly>,
    wards: Vec<Ward>,
    pipes: Vec<Pipe>,
    deadline: Option<Instant>,
    pub stops_on_failure: bool,
}

impl Supervisor {
    pub fn new() -> Result<Self> {
        let (read, write) = UnixStream::pair().into_diagnostic()?;
        let signals = SignalDelivery::with_pipe(read, write, SignalOnly, PASSED_ON.iter().chain(&[STOP, SIGCHLD]));
        let signals = signals.into_diagnostic()?;
        Ok(Self { signals, wards: Vec::new(), pipes: Vec::new(), deadline: None, stops_on_failure: false })
    }

    /// Stops the children when a job ends, or its centre does.
    pub fn stop_with_job(&mut self, client: &Client, job: JobId, command: &'static str) {
        let client = client.clone();
        thread::spawn(move || match client.wait(job, Until::Ended).map(|job| job.state) {
            Ok(JobState::Completed | JobState::Failed) => ask_to_stop(None),
            Ok(state) => {
                ask_to_stop(Some(format!("{command}: Job allocation {job} has been revoked: {}", state.slurm())))
            }
            Err(error) => ask_to_stop(Some(format!("{command}: error: {error}"))),
        });
    }

    pub fn stop_after(&mut self, limit: Duration, message: String) {
        thread::spawn(move || {
            thread::sleep(limit);
            ask_to_stop(Some(message));
        });
    }

    /// Any pipes of its output are those of `task`.
    pub fn start(&mut self, mut command: Command, role: Role, task: Option<u32>) -> Result<&mut Child> {
        if role == Role::Task {
            command.process_group(0);
        }
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut child =
            command.spawn().map_err(|error| miette!("execve(): {}: {error}", command.get_program().display()))?;
        let ends = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        for (stream, end) in ends.into_iter().enumerate() {
            self.pipes.extend(end.map(|end| Pipe {
                file: end.into(),
                source: Source { task, stream },
                held: Vec::new(),
            }));
        }
        Ok(&mut self.wards.push_mut(Ward { child, role, exit: None }).child)
    }

    pub fn run_in_foreground(mut self, command: Command) -> Result<Exit> {
        self.start(command, Role::Foreground, None)?;
        Ok(self.finish(None)?[0])
    }

    /// Returns how each child ended, once all have.
    pub fn finish(mut self, mut sinks: Option<Sinks>) -> Result<Vec<Exit>> {
        let mut block = vec![0; LONGEST_LINE];
        loop {
            let is_over = self.wards.iter().all(|ward| ward.exit.is_some());
            // What has left its task's group may hold a pipe open for ever.
            let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let ready = self.ready(if is_over { Some(Duration::ZERO) } else { left })?;
            if let Some(sinks) = &mut sinks {
                let mut is_ready = ready.iter();
                self.pipes.retain_mut(|pipe| match is_ready.next() {
                    Some(true) => pipe.pass_on(sinks, &mut block),
                    _ if is_over => {
                        pipe.flush(sinks, pipe.held.len());
                        false
                    }
                    _ => true,
                });
            }
            if is_over && self.pipes.is_empty() {
                return Ok(self.wards.iter().filter_map(|ward| ward.exit).collect());
            }
            for signal in Vec::from_iter(self.signals.pending()) {
                self.heed(signal)?;
            }
            if self.deadline.take_if(|deadline| *deadline <= Instant::now()).is_some() {
                self.signal(SIGKILL);
            }
        }
    }

    /// Waits for a signal or for output, and says which pipes have some.
    fn ready(&self, patience: Option<Duration>) -> Result<Vec<bool>> {
        let mut watched = Vec::from_iter(self.pipes.iter().map(|pipe| PollFd::new(&pipe.file, PollFlags::IN)));
        watched.push(PollFd::new(self.signals.get_read(), PollFlags::IN));
        let patience = patience.and_then(|patience| Timespec::try_from(patience).ok());
        rustix::io::retry_on_intr(|| poll(&mut watched, patience.as_ref())).into_diagnostic()?;
        Ok(watched.iter().map(|it| !it.revents().is_empty()).collect())
    }

    fn heed(&mut self, signal: i32) -> Result<()> {
        match signal {
            SIGCHLD => {
                let mut has_failed = false;
                for ward in self.wards.iter_mut().filter(|ward| ward.exit.is_none()) {
                    let Some(status) = ward.child.try_wait().into_diagnostic()? else { continue };
                    (ward.role == Role::Task).then(|| ward.signal(SIGKILL));
                    ward.exit = Some(Exit { code: status.code().unwrap_or(0), signal: status.signal().unwrap_or(0) });
                    has_failed |= !status.success();
                }
                (has_failed && self.stops_on_failure).then(|| self.stop());
            }
            STOP => self.stop(),
            // The terminal has sent these to the whole group.
            SIGINT | SIGQUIT if self.wards.iter().all(|ward| ward.role == Role::Foreground) => {}
            SIGINT => {
                self.signal(SIGINT);
                self.deadline.get_or_insert(Instant::now() + GRACE);
            }
            signal => self.signal(signal),
        }
        Ok(())
    }

    /// An interactive shell heeds only a hang-up.
    fn stop(&mut self) {
        for ward in self.wards.iter().filter(|ward| ward.exit.is_none()) {
            ward.signal(if ward.role == Role::Foreground { SIGHUP } else { SIGTERM });
        }
        self.deadline.get_or_insert(Instant::now() + GRACE);
    }

    fn signal(&self, signal: i32) {
        self.wards.iter().filter(|ward| ward.exit.is_none()).for_each(|ward| ward.signal(signal));
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.signal(SIGKILL);
    }
}

impl Ward {
    fn signal(&self, signal: i32) {
        let pid = self.child.id() as i32;
        let targets = match self.role {
            Role::Task => vec![-pid],
            // Its ranks are the children of the keepers, which are those of the root.
            Role::Simulator if ![SIGHUP, SIGINT, SIGTERM, SIGKILL].contains(&signal) => {
                (0..3).fold(vec![pid], |parents, _| parents.into_iter().flat_map(children).collect())
            }
            _ => vec![pid],
        };
        for target in targets {
            // SAFETY: it has no preconditions.
            unsafe { libc::kill(target, signal) };
        }
    }
}

fn children(parent: i32) -> Vec<i32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists = String::from_iter(threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()));
    lists.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

impl Pipe {
    /// Returns whether there may be more. If nobody takes the output, the closed pipe tells the task so.
    fn pass_on(&mut self, sinks: &mut Sinks, block: &mut [u8]) -> bool {
        let length = match self.file.read(block) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return true,
            read => read.unwrap_or(0),
        };
        self.held.extend(&block[..length]);
        let is_due = length == 0 || self.held.len() >= LONGEST_LINE && !self.held.contains(&b'\n');
        let end = match is_due || (sinks.is_eager() && self.source.task.is_some()) {
            true => self.held.len(),
            false => memchr::memrchr(b'\n', &self.held).map_or(0, |end| end + 1),
        };
        self.flush(sinks, end) && length > 0
    }

    /// Returns whether the first bytes were written.
    fn flush(&mut self, sinks: &mut Sinks, end: usize) -> bool {
        let written = sinks.write(self.source, self.held.drain(..end).as_slice());
        let is_news = |error: &&io::Error| error.kind() != ErrorKind::BrokenPipe;
        written.as_ref().err().filter(is_news).inspect(|error| say(&format!("srun: error: output is lost: {error}")));
        written.is_ok()
    }
}

fn ask_to_stop(message: Option<String>) {
    message.inspect(|message| say(message));
    let _handled_here = signal_hook::low_level::raise(STOP);
}

/// What all the children that have ended took.
pub fn children_usage() -> HostUsage {
    // SAFETY: zeros are a valid record, which the call fills.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let max_rss = usage.ru_maxrss as u64 * 1024;
    HostUsage { user_seconds: seconds(usage.ru_utime), system_seconds: seconds(usage.ru_stime), max_rss }
}
