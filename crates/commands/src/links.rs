//! The links that make one binary into many commands, and the shell that has them on its `PATH`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;
use std::{env, fs, io};

use maquette_api::{JOB_VARIABLE, STATE_VARIABLE, StateFolder};
use miette::{Result, miette};

use crate::Client;

/// Holds the accounting name that the commands act for.
pub const USER_VARIABLE: &str = "MAQUETTE_USER";
/// With this, a real Slurm's command that is called by its full path finds no cluster.
pub const NO_SLURM: (&str, &str) = ("SLURM_CONF", "/dev/null");
/// Only tasks have this on their `PATH`.
pub const HOSTNAME: &str = "hostname";
/// Most scripts of a real cluster begin with it. A host's own is a function of the shell, which goes first.
pub const MODULE: &str = "module";
const LAUNCHERS: [&str; 2] = ["mpirun", "mpiexec"];
/// These only say that they are not there, so that those of a real cluster on this host are not reached.
const ABSENT: &str = "sattach sbcast scrontab scrun sdiag seff sgather sprio sreport sstat strigger sview \
                      qalter qlogin qmgr qmove qrun qselect pbsnodes";

fn names() -> impl Iterator<Item = &'static str> {
    crate::commands().map(|command| command.name).chain(LAUNCHERS).chain([MODULE]).chain(ABSENT.split(' '))
}

/// The folder of the commands that only tasks have.
pub fn for_tasks(state: &StateFolder) -> PathBuf {
    state.0.join("task-bin")
}

/// Fills the state folder with links to this executable.
pub fn install(state: &StateFolder) -> io::Result<()> {
    let executable = env::current_exe()?;
    for (folder, names) in [(state.commands(), Vec::from_iter(names())), (for_tasks(state), vec![HOSTNAME])] {
        fs::create_dir_all(&folder)?;
        let links = names.into_iter().map(|name| folder.join(name));
        for link in links.filter(|link| !link.read_link().is_ok_and(|target| target == executable)) {
            tempfile::Builder::new().make_in(&folder, |fresh| symlink(&executable, fresh))?.persist(link)?;
        }
    }
    Ok(())
}

/// The path that was executed, with no link followed.
fn own_path() -> &'static Path {
    OsStr::from_bytes(rustix::param::linux_execfn().to_bytes()).as_ref()
}

/// The command that this process is, if it was started through one of the links.
pub fn called_as() -> Option<&'static str> {
    let name = own_path().file_name()?;
    names().chain([HOSTNAME]).find(|&known| name == known)
}

/// A link belongs to the centre whose folder it is in, whatever has become of the environment.
pub fn own_state() -> StateFolder {
    let around = absolute(own_path()).ok().and_then(|link| Some(StateFolder(link.parent()?.parent()?.into())));
    around.filter(|state| state.database().exists()).unwrap_or_else(|| StateFolder::choose(None))
}

/// `list`, with `folder` in front.
pub fn in_front(folder: &Path, list: Option<OsString>) -> Result<OsString> {
    let others = list.iter().flat_map(env::split_paths).filter(|other| other != folder);
    env::join_paths([folder.to_owned()].into_iter().chain(others))
        .map_err(|_| miette!(help = "use a folder with no colon in its path", "{} can't be searched", folder.display()))
}

/// Whether a variable tells of the job that this process is in, and so would mislead another one.
pub fn is_of_this_job(name: &str) -> bool {
    let is_in_job = [JOB_VARIABLE, "SLURM_JOB_ID", "PBS_JOBID"].iter().any(|name| env::var_os(name).is_some());
    let starts = ["SLURM_", "SLURMD_", "PBS_", "PMI_", JOB_VARIABLE];
    is_in_job && starts.iter().any(|start| name.starts_with(start)) && name != "SLURM_TIME_FORMAT"
}

/// A shell that has the commands of a running centre. `user` is the accounting name that they act for.
pub fn shell(state: &StateFolder, program: &OsStr, user: Option<&str>) -> Result<Command> {
    Client::connect(state)?;
    let mut shell = Command::new(program);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_of_this_job)) {
        shell.env_remove(name);
    }
    shell.env("PATH", in_front(&state.commands(), env::var_os("PATH"))?).env(STATE_VARIABLE, &state.0);
    shell.env(NO_SLURM.0, NO_SLURM.1).envs(user.map(|user| (USER_VARIABLE, user)));
    Ok(shell)
}
