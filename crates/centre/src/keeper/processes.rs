//! Finding, signalling and reaping a job's processes.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

use maquette_api::{Exit, HostUsage};
use rustix::process::{self, Pid, PidfdFlags, Signal, WaitOptions};

use super::News;

/// Holds a job's folder in each of its processes, which is how they are found if their keeper is killed.
pub const MARK: &str = "MAQUETTE_JOB_FOLDER";

/// A process, which no later one with its number can be taken for.
pub struct Process(pub OwnedFd);

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        let pid = Pid::from_raw(i32::try_from(pid).ok()?)?;
        process::pidfd_open(pid, PidfdFlags::empty()).ok().map(Self)
    }

    pub fn signal(&self, signal: i32) {
        Signal::from_named_raw(signal).map(|signal| process::pidfd_send_signal(&self.0, signal));
    }
}

/// Adopts every orphan below this process, and outlasts the signals that stop the service.
pub fn become_keeper() -> io::Result<()> {
    extern "C" fn nothing(_: i32) {}
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        // SAFETY: the handler does nothing. Unlike `SIG_IGN`, it is not passed on to the script.
        unsafe { libc::signal(signal, nothing as extern "C" fn(i32) as libc::sighandler_t) };
    }
    // A machine full of jobs must not starve the service.
    process::nice(5).ok();
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

/// What the processes that have been reaped took.
pub fn usage() -> HostUsage {
    // SAFETY: all zeros is a valid `rusage`, and the call only fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let max_rss = usage.ru_maxrss as u64 * 1024;
    HostUsage { user_seconds: seconds(usage.ru_utime), system_seconds: seconds(usage.ru_stime), max_rss }
}

fn all_processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

/// A process's state and parent.
fn status(pid: Pid) -> Option<(char, i32)> {
    let line = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let line = String::from_utf8_lossy(&line);
    let mut fields = line.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.chars().next()?, fields.next()?.parse().ok()?))
}

/// Kills what bears the mark of one of these jobs.
pub fn sweep(homes: &[impl AsRef<Path>]) {
    let marks =
        Vec::from_iter(homes.iter().map(|home| [MARK.as_bytes(), home.as_ref().as_os_str().as_bytes()].join(&b'=')));
    let is_marked = |pid: &Pid| {
        let variables = fs::read(format!("/proc/{}/environ", pid.as_raw_pid())).unwrap_or_default();
        let mark = variables.split(|&byte| byte == 0).find(|variable| variable.starts_with(MARK.as_bytes()));
        *pid != process::getpid() && marks.iter().any(|ours| mark == Some(ours))
    };
    for _ in 0..if homes.is_empty() { 0 } else { 20 } {
        if all_processes().filter(is_marked).filter(|&pid| process::kill_process(pid, Signal::KILL).is_ok()).count()
            == 0
        {
            break;
        }
    }
}

/// The script's process group.
#[derive(Clone, Copy)]
pub struct Group(i32);

impl Group {
    /// Starts a thread that reaps the script and every orphan.
    pub(super) fn reaped(script: u32, tell: Sender<News>) -> io::Result<Self> {
        let script = script as i32;
        let reap = move || {
            while let Ok(Some((pid, status))) = rustix::io::retry_on_intr(|| process::wait(WaitOptions::empty())) {
                if pid.as_raw_pid() == script {
                    let (code, signal) = (status.exit_status().unwrap_or(0), status.terminating_signal().unwrap_or(0));
                    tell.send(News::Exited(Exit { code, signal })).ok();
                }
            }
            tell.send(News::Empty).ok();
        };
        thread::Builder::new().spawn(reap).map(|_| Self(script))
    }

    /// To the script's own process, or to `all` of its group.
    pub fn signal(self, signal: i32, all: bool) {
        // SAFETY: it takes no pointers.
        unsafe { libc::kill(if all { -self.0 } else { self.0 }, signal) };
    }

    /// Its processes, each with the counts of what it has read and written.
    fn progress(self) -> Vec<(Pid, Vec<u8>)> {
        // SAFETY: it takes no pointers.
        let members = all_processes().filter(|pid| unsafe { libc::getpgid(pid.as_raw_pid()) } == self.0);
        members.map(|pid| (pid, fs::read(format!("/proc/{}/io", pid.as_raw_pid())).unwrap_or_default())).collect()
    }

    /// Stops the group at a moment when all of it sleeps, and says whether the script has ended instead.
    pub fn ends_before_resting(self, patience: Duration) -> bool {
        let began = Instant::now();
        while !matches!(Pid::from_raw(self.0).and_then(status), None | Some(('Z' | 'X', _))) {
            if began.elapsed() > patience {
                return false;
            }
            let before = self.progress();
            if before.iter().all(|member| matches!(status(member.0), Some(('S' | 'T' | 't', _)))) {
                // It may have woken since, and only a look at the stopped group can tell.
                self.signal(libc::SIGSTOP, true);
                if !before.is_empty() && self.progress() == before {
                    return false;
                }
                self.signal(libc::SIGCONT, true);
            }
            thread::sleep(Duration::from_millis(5));
        }
        true
    }

    /// Kills the group, and then each generation that left it, as its parents' deaths hand it to this process.
    pub fn exterminate(self, is_empty_within: impl Fn(Duration) -> bool) {
        self.signal(libc::SIGKILL, true);
        let (began, me) = (Instant::now(), process::getpid().as_raw_pid());
        let mut patience = Duration::from_millis(100);
        // A process of another user can't be killed.
        while !is_empty_within(patience) && began.elapsed() < Duration::from_secs(10) {
            for child in all_processes().filter(|&pid| status(pid).is_some_and(|(_, parent)| parent == me)) {
                process::kill_process_group(child, Signal::KILL).ok();
                process::kill_process(child, Signal::KILL).ok();
            }
            patience = Duration::from_millis(20);
        }
    }
}
