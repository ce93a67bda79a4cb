//! A step of plain tasks, each of which is a process.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsString};
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::{env, thread};

use maquette_api::Exit;
use maquette_toolchain::Library;
use miette::{IntoDiagnostic, Result, bail, miette};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::output::{Input, Sinks};
use super::ranks::HOSTS_VARIABLE;
use super::supervisor::{Role, Supervisor};
use super::{Begun, detect, status_of};
use crate::{links, say, values};

/// Each task has three pipes, and may have two files.
const FILES_OF_A_TASK: u64 = 5;

pub fn run(step: &Begun, mut supervisor: Supervisor) -> Result<Exit> {
    let (launch, layout) = (&step.launch, &step.layout);
    let word = &launch.words[0];
    let program = match detect::find(word, launch.folder.as_deref().unwrap_or(".".as_ref())) {
        _ if word == links::HOSTNAME => links::for_tasks(&step.client.state).join(word),
        Some(program) => program,
        None => {
            say(&format!(
                "srun: error: execve(): {}: No such file or directory, or it is not executable",
                word.display()
            ));
            return Ok(Exit { code: libc::ENOENT, signal: 0 });
        }
    };
    make_room(step)?;
    let mut sinks = Sinks::new(step).into_diagnostic()?;
    let mut common = Vec::from_iter(step.variables().into_iter().map(|(name, value)| (name, OsString::from(value))));
    if layout.tasks > 1 {
        // An MPI program that was not recognised then stops and says so, where it would be many jobs of one rank.
        common
            .push(("LD_LIBRARY_PATH", links::in_front(Library::install()?.folder(), env::var_os("LD_LIBRARY_PATH"))?));
    }
    let is_direct = layout.tasks == 1 && !launch.streams.labels;
    let role = if launch.streams.input == Input::Terminal { Role::Foreground } else { Role::Task };
    let (mut readers, mut neighbours) = (Vec::new(), vec![Vec::new(); layout.nodes.len()]);
    (0..layout.tasks).for_each(|task| neighbours[layout.seat(task).0 as usize].push(task.to_string()));
    for task in 0..layout.tasks {
        let (mut command, (node, place)) = (step.command(&program)?, layout.seat(task));
        command.arg0(word).args(&launch.words[1..]).envs(common.iter().cloned()).env_remove(HOSTS_VARIABLE);
        command.env("SLURM_PROCID", task.to_string()).env("SLURM_LOCALID", place.to_string());
        command.env("SLURM_NODEID", node.to_string()).env("SLURM_GTIDS", neighbours[node as usize].join(","));
        command.env("SLURMD_NODENAME", layout.node_name(task)).stdin(input(step, task)?);
        let mut output = |stream| match is_direct {
            true => sinks.file(task, stream).and_then(File::try_clone).map(Stdio::from).into_diagnostic(),
            false => Ok(Stdio::piped()),
        };
        command.stdout(output(0)?).stderr(output(1)?);
        readers.extend(supervisor.start(command, role, Some(task))?.stdin.take());
    }
    if !readers.is_empty() {
        thread::spawn(move || copy_input(readers));
    }
    supervisor.stops_on_failure = launch.stops_on_failure;
    let exits = supervisor.finish(Some(sinks))?;
    tell_failures(step, &exits);
    Ok(exits.into_iter().max_by_key(|&exit| status_of(exit)).unwrap_or_default())
}

fn make_room(step: &Begun) -> Result<()> {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let has_files = step.launch.streams.patterns.iter().any(Option::is_some);
    let each = if has_files { FILES_OF_A_TASK } else { FILES_OF_A_TASK - 2 };
    let needed = u64::from(step.layout.tasks) * each + 64;
    if let Some(most) = maximum.filter(|&most| most < needed) {
        let help = format!("run at most {} tasks, or raise `ulimit -Hn`", most.saturating_sub(64) / each);
        bail!(help = help, "{} tasks need {needed} open files, and this host allows {most}", step.layout.tasks);
    }
    setrlimit(Resource::Nofile, Rlimit { current: current.map(|it| it.max(needed)), maximum }).into_diagnostic()
}

pub fn input(step: &Begun, task: u32) -> Result<Stdio> {
    let is_device = || fs::metadata("/dev/stdin").is_ok_and(|ours| ours.file_type().is_char_device());
    Ok(match &step.launch.streams.input {
        Input::File(pattern) => {
            let path = step.file_of(pattern, task);
            File::open(&path).map_err(|error| miette!("Could not open {}: {error}", path.display()))?.into()
        }
        Input::Task(reader) if *reader != task => Stdio::null(),
        Input::Terminal => Stdio::inherit(),
        // A task's own process group can't read the terminal.
        _ if io::stdin().is_terminal() => Stdio::piped(),
        Input::All if step.layout.tasks > 1 && !is_device() => Stdio::piped(),
        _ => Stdio::inherit(),
    })
}

fn copy_input(mut readers: Vec<ChildStdin>) {
    // SAFETY: ignoring a signal runs no code. In the background, reading then fails where it would stop the step.
    unsafe { libc::signal(libc::SIGTTIN, libc::SIG_IGN) };
    let mut block = [0; 8192];
    while let Ok(length @ 1..) = io::stdin().read(&mut block) {
        readers.retain_mut(|reader| reader.write_all(&block[..length]).is_ok());
        if readers.is_empty() {
            break;
        }
    }
}

fn tell_failures(step: &Begun, exits: &[Exit]) {
    let mut failed = BTreeMap::<_, Vec<u32>>::new();
    for (task, exit) in (0..).zip(exits).filter(|(_, exit)| **exit != Exit::default()) {
        failed.entry((step.layout.seat(task).0, exit.code, exit.signal)).or_default().push(task);
    }
    for ((_, code, signal), tasks) in failed {
        // SAFETY: it returns a C string for any number, which is copied before the next call.
        let name = || unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy().into_owned();
        let how = if signal == 0 { format!("Exited with exit code {code}") } else { name() };
        let (node, noun) = (step.layout.node_name(tasks[0]), if tasks.len() == 1 { "task" } else { "tasks" });
        say(&format!("srun: error: {node}: {noun} {}: {how}", values::ranges_text(&tasks)));
    }
}

/// A task's `hostname` names its node. Questions about addresses are for the host's own command.
pub fn hostname(words: Vec<OsString>) -> Result<u8> {
    let of_rank = || {
        let hosts = fs::read_to_string(env::var_os(HOSTS_VARIABLE)?).ok()?;
        hosts.lines().nth(env::var("SLURM_NODEID").ok()?.parse().ok()?).map(str::to_owned)
    };
    let is_about_name =
        words.iter().all(|word| ["-s", "-f", "--short", "--fqdn", "--long"].iter().any(|it| word == it));
    if let Some(node) = of_rank().or(env::var("SLURMD_NODENAME").ok()).filter(|_| is_about_name) {
        return crate::print(&format!("{node}\n"));
    }
    let is_another = |file: &Path| file.is_file() && file.canonicalize().ok() != env::current_exe().ok();
    let path = env::var_os("PATH").unwrap_or_default();
    let real = env::split_paths(&path).map(|folder| folder.join(links::HOSTNAME)).find(|file| is_another(file));
    let real = real.ok_or_else(|| miette!("this host has no hostname command"))?;
    bail!("{}", Command::new(real).args(words).exec())
}
