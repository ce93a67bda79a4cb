//! Runs the script, within its limits.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process;
use std::sync::atomic::Ordering;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use maquette_api::{Exit, Nodes, STATE_VARIABLE};
use maquette_units::Bytes;
use rustix::fs::OFlags;
use rustix::process::{Resource, Rlimit, Signal};

use super::processes::{self, Group, MARK};
use super::{Command, EARLIER, Ending, NODE_FILE, News, Order, Outcome, Report, SCRIPT, Watch, staging};

/// From `SIGTERM` to `SIGKILL`.
const GRACE: Duration = Duration::from_secs(2);
/// The least time between two measurements of the work folder.
const WEIGHING: Duration = Duration::from_millis(100);
/// How long a script that is to run again may first go on, if it does not come to rest.
const LAST_WORDS: Duration = Duration::from_millis(700);

/// Does not wait for the other end of a named pipe.
fn open(path: &Path, options: &mut fs::OpenOptions, flags: OFlags) -> io::Result<File> {
    let file = options.custom_flags((flags | OFlags::NONBLOCK).bits() as i32).open(path)?;
    rustix::fs::fcntl_setfl(&file, flags & OFlags::APPEND)?;
    Ok(file)
}

pub fn open_output(path: &Path, append: bool) -> io::Result<File> {
    open(path, File::options().write(true).create(true).truncate(!append), OFlags::APPEND)
}

fn cannot(what: &str, path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("can't {what} {}: {error}", path.display())
}

/// Whether a `#!` line starts a shell of the Bourne family as a login shell.
fn is_login(line: &str) -> bool {
    let is_shell = |word: &str| ["sh", "bash", "dash", "ksh", "zsh"].contains(&word.rsplit('/').next().unwrap_or(word));
    let logs_in =
        |word: &str| word == "--login" || (word.starts_with('-') && !word.starts_with("--") && word.contains('l'));
    line.split_whitespace().skip_while(|word| !is_shell(word)).any(logs_in)
}

impl Watch {
    /// Writes the job's own files, and opens its standard streams.
    pub(super) fn prepare(&self) -> Result<[File; 3], String> {
        let Order { home, script, node_file, work, stdin, stdout, stderr, append, .. } = &self.order;
        let output = |path: &Path| {
            let made = path.parent().map_or(Ok(()), fs::create_dir_all);
            made.and_then(|()| open_output(path, *append)).map_err(cannot("write", path))
        };
        let input = open(stdin, File::options().read(true), OFlags::empty()).map_err(cannot("read", stdin))?;
        let streams = [input, output(stdout)?, output(stderr)?];
        let write = || {
            fs::create_dir_all(home)?;
            fs::write(home.join(SCRIPT), script)?;
            fs::set_permissions(home.join(SCRIPT), fs::Permissions::from_mode(0o700))?;
            if let Some(nodes) = node_file {
                fs::write(home.join(NODE_FILE), String::from_iter(nodes.iter().map(|node| Nodes::name(node) + "\n")))?;
            }
            // What an earlier run left is set aside, because it may be all that there is of its results.
            if let Some(work) = work.as_ref().filter(|work| work.exists()) {
                let earlier = work.with_extension(EARLIER);
                fs::remove_dir_all(&earlier).ok();
                fs::remove_dir(work).or_else(|_| fs::rename(work, earlier))?;
            }
            work.iter().try_for_each(fs::create_dir)
        };
        write().map_err(cannot("write in", home)).map(|()| streams)
    }

    fn spawn(&self, [stdin, stdout, stderr]: [File; 3]) -> Result<Group, String> {
        let Order { home, script, arguments, environment, stage, work, open_files, .. } = &self.order;
        let line = script.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("/bin/sh").trim();
        let (shell, argument) = line.split_once([' ', '\t']).map_or((line, None), |(a, b)| (a, Some(b.trim())));
        let folder = work.as_ref().unwrap_or(&stage.folder);
        let mut command = process::Command::new(shell);
        command.args(argument);
        if is_login(line) {
            // The host's profile may set `PATH` afresh, and `srun` would then be the host's own.
            command.args(["-c", &format!("PATH=\"${STATE_VARIABLE}/bin:$PATH\"; . \"$0\"; exit")]);
        }
        command.arg(home.join(SCRIPT)).args(arguments).current_dir(folder).process_group(0);
        command.env_clear().envs(environment).env("PWD", folder).env(MARK, home);
        let files = Rlimit { current: *open_files, ..rustix::process::getrlimit(Resource::Nofile) };
        let before = move || {
            rustix::process::setrlimit(Resource::Nofile, files)?;
            Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
        };
        // SAFETY: between the fork and the exec, it only makes two system calls.
        unsafe { command.pre_exec(before) };
        let child = command.stdin(stdin).stdout(stdout).stderr(stderr).spawn();
        let child = child.map_err(|error| format!("can't run `{shell}` in {}: {error}", folder.display()))?;
        Group::reaped(child.id(), self.tell.clone()).map_err(|error| format!("can't start a thread: {error}"))
    }

    pub(super) fn run_script(&self, streams: [File; 3]) -> Result<Outcome, String> {
        let group = self.spawn(streams)?;
        self.report(&Report::Running);
        let (mut ending, exit) = self.supervise(group);
        group.exterminate(|patience| matches!(self.news.recv_timeout(patience), Ok(News::Empty)));
        if ending == Ending::Finished && self.is_over_disk_limit() {
            ending = Ending::DiskLimit;
        } else if ending == Ending::Finished && exit != Exit::default() && self.orphaned.load(Ordering::SeqCst) {
            // Its commands fail when the service is gone, which is no fault of its own.
            ending = Ending::Interrupted;
        }
        let note = match (ending, self.order.disk_limit) {
            (Ending::Expired, _) => "it was stopped at its time limit".into(),
            (Ending::DiskLimit, Some(limit)) => format!("its work folder outgrew its disk limit of {}", Bytes(limit)),
            _ => String::new(),
        };
        match ending {
            Ending::Cancelled => self.tell_user("it was cancelled"),
            _ if !note.is_empty() => self.tell_user(&note),
            _ => {}
        }
        Ok(Outcome { ending, exit: Some(exit), host: Some(processes::usage()), note, staged: None })
    }

    fn is_over_disk_limit(&self) -> bool {
        self.order.work.as_ref().zip(self.order.disk_limit).is_some_and(|(work, limit)| staging::weigh(work) > limit)
    }

    /// Returns once the script's own process has ended.
    fn supervise(&self, group: Group) -> (Ending, Exit) {
        let began = Instant::now();
        let (mut ending, mut expiry, mut kill) = (Ending::Finished, None, None);
        let mut weighing = self.order.disk_limit.map(|_| began + WEIGHING);
        loop {
            let due: Option<Instant> = [expiry, kill, weighing].into_iter().flatten().min();
            let news =
                self.news.recv_timeout(due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now())));
            let now = Instant::now();
            let (cause, grace) = match news {
                Ok(News::Exited(exit)) => return (ending, exit),
                Ok(News::Command(Command::Signal { signal, all })) => {
                    group.signal(signal, all);
                    continue;
                }
                Ok(News::Command(Command::Expire(after))) => {
                    expiry = Some(began + after);
                    continue;
                }
                Ok(News::Command(Command::Cancel)) => (Ending::Cancelled, GRACE),
                Ok(News::Command(Command::Interrupt)) => (Ending::Interrupted, GRACE),
                Ok(News::Orphaned | News::Empty) | Err(RecvTimeoutError::Disconnected) => {
                    (Ending::Interrupted, Duration::ZERO)
                }
                Err(_) if kill.take_if(|kill| *kill <= now).is_some() => (ending, Duration::ZERO),
                Err(_) if expiry.take_if(|expiry| *expiry <= now).is_some() => (Ending::Expired, GRACE),
                Err(_) if weighing.is_some() && self.is_over_disk_limit() => (Ending::DiskLimit, Duration::ZERO),
                Err(_) => {
                    weighing = weighing.map(|_| Instant::now() + WEIGHING.max(10 * now.elapsed()));
                    continue;
                }
            };
            weighing = None;
            if ending == Ending::Finished {
                // Killed between its last command and its exit, it would be finished twice.
                if cause == Ending::Interrupted && group.ends_before_resting(LAST_WORDS) {
                    continue;
                }
                ending = cause;
                kill = Some(Instant::now() + grace);
                if !grace.is_zero() {
                    [libc::SIGTERM, libc::SIGCONT].into_iter().for_each(|signal| group.signal(signal, true));
                }
            }
            if grace.is_zero() {
                group.signal(libc::SIGKILL, true);
                group.signal(libc::SIGKILL, false);
            }
        }
    }
}
