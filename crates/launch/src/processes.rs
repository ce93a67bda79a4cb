//! Starts the first process of a run, and listens to the keepers that it forks.

use std::ffi::{CStr, OsStr};
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use maquette_channel::{CHANNEL_VARIABLE, NODE_SIZE_VARIABLES, PLACE_VARIABLES, RANK_VARIABLES};
use maquette_channel::{Channel, LARGEST_DISPATCH, UNASSIGNED};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::net::{AddressFamily, RecvFlags, Shutdown, SocketFlags, SocketType, recv, shutdown, socketpair};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{Error, Job};

/// Beyond this many, ranks wait to print.
const QUEUED_DISPATCHES: usize = 1024;

/// Our end of the keepers' socket, and theirs.
pub(crate) fn sockets() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?)
}

pub(crate) struct Processes {
    root: Child,
    socket: Arc<OwnedFd>,
    /// Is disconnected once the root and all keepers are gone.
    pub dispatches: Receiver<Vec<u8>>,
}

impl Processes {
    pub fn start(
        job: &Job,
        threads: Option<u32>,
        channel: &Arc<Channel>,
        (ours, theirs): (OwnedFd, OwnedFd),
    ) -> Result<Self, Error> {
        let mut command = match job.stand_in {
            true => Command::new(std::env::current_exe()?),
            false => Command::new(&job.program),
        };
        if job.stand_in {
            command.arg(&job.program).arg(&job.name);
        } else {
            command.arg0(&job.name);
        }
        let name = |name: &'static CStr| OsStr::from_bytes(name.to_bytes());
        for (variable, _) in std::env::vars_os().filter(|(variable, _)| is_launcher_identity(variable)) {
            command.env_remove(variable);
        }
        command.envs(crate::threads::environment(threads));
        command.args(&job.arguments).envs(job.environment.iter().cloned());
        for variable in [RANK_VARIABLES, PLACE_VARIABLES, NODE_SIZE_VARIABLES].concat() {
            command.env(name(variable), UNASSIGNED);
        }
        command.envs(["PMI_SIZE", "OMPI_COMM_WORLD_SIZE"].map(|size| (size, channel.settings().ranks.to_string())));
        command.env(name(CHANNEL_VARIABLE), channel.path()?);
        // In a group of their own, the keepers outlive whatever kills ours, and clean up. They can't read a terminal there.
        command.process_group(0).stdin(if io::stdin().is_terminal() { Stdio::piped() } else { Stdio::inherit() });
        let inherited = theirs.as_raw_fd();
        // SAFETY: the closure makes one system call, on a descriptor that stays open until the child is spawned.
        unsafe { command.pre_exec(move || Ok(fcntl_setfd(BorrowedFd::borrow_raw(inherited), FdFlags::empty())?)) };
        let mut root = command.spawn().map_err(|source| Error::Execute { program: job.program.clone(), source })?;
        drop(theirs);

        let (socket, (sender, dispatches)) = (Arc::new(ours), sync_channel(QUEUED_DISPATCHES));
        let (listened, channel) = (Arc::clone(&socket), Arc::clone(channel));
        thread::Builder::new().spawn(move || listen(listened.as_fd(), sender, &channel))?;
        if let Some(input) = root.stdin.take() {
            thread::Builder::new().spawn(move || relay_terminal(input))?;
        }
        Ok(Self { root, socket, dispatches })
    }

    /// Has the keepers kill any ranks that are left. Hands over their last dispatches, and returns the root's status.
    pub fn stop(mut self, mut last: impl FnMut(&[u8])) -> io::Result<i32> {
        shutdown(&*self.socket, Shutdown::Write)?;
        // Only a root that never got to our library, or has been stopped, stays silent for so long.
        while let Ok(packet) = self.dispatches.recv_timeout(Duration::from_secs(10)) {
            last(&packet);
        }
        // The root is not reaped yet, so the group's number is still ours.
        let _may_be_empty = kill_process_group(Pid::from_child(&self.root), Signal::KILL);
        Ok(self.root.wait()?.into_raw())
    }
}

/// Whether a variable tells maquette's own place under `srun` or `mpiexec`, which the ranks would take for theirs.
fn is_launcher_identity(variable: &OsStr) -> bool {
    let slurm = ["PROCID", "LOCALID", "NODEID", "GTIDS", "NTASKS", "NPROCS", "STEP_NUM_TASKS"];
    let name = variable.to_string_lossy();
    ["PMI_", "PMIX_", "HYDI_", "OMPI_COMM_WORLD_"].iter().any(|prefix| name.starts_with(prefix))
        || name.strip_prefix("SLURM_").is_some_and(|rest| slurm.contains(&rest))
}

fn listen(socket: BorrowedFd, sender: SyncSender<Vec<u8>>, channel: &Channel) {
    let mut packet = vec![0; LARGEST_DISPATCH];
    loop {
        match recv(socket, &mut packet[..], RecvFlags::empty()) {
            Err(Errno::INTR) => {}
            Ok((bytes @ 1.., _)) if sender.send(packet[..bytes].to_vec()).is_ok() => channel.ring(),
            _ => break,
        }
    }
    drop(sender);
    channel.ring();
}

/// While maquette is in the background, reading fails and is tried again, where by default it would stop the run.
fn relay_terminal(mut rank: ChildStdin) {
    // SAFETY: zeros are an empty set, and the calls touch only that and this thread's mask.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, libc::SIGTTIN);
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
    }
    let mut line = [0; 4096];
    loop {
        match io::stdin().read(&mut line) {
            Err(_) => thread::sleep(Duration::from_millis(200)),
            Ok(bytes @ 1..) if rank.write_all(&line[..bytes]).is_ok() => {}
            Ok(_) => return,
        }
    }
}
