//! How a process joins the run and leaves it.

use std::ptr;

use maquette_channel::{Channel, Entry, Halt, RankEnd};
use maquette_ops::{Action, CallSite, Collective, CollectiveKind, CommId};
use maquette_units::{Bytes, Rank};

use crate::port::{has_actor, try_enter};
use crate::runtime::Runtime;
use crate::tap::Tap;
use crate::{World, boot, clock, dependence, enter, threads};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Why a rank ends the whole run.
#[derive(Clone, Copy, Debug)]
pub enum Stop<'a> {
    /// `MPI_Abort`, with its code.
    Abort(i32),
    /// The library does not have the function that was called.
    Unsupported,
    /// A fatal error, in words.
    Error(&'a str),
}

/// Makes this process its rank. It fails, with a message for the user, outside `maquette run`.
pub fn join(site: CallSite) -> Result<World, String> {
    enter(site).with(|runtime| {
        let (channel, rank) = runtime.claim()?;
        let settings = channel.settings();
        runtime.allows_lockstep = channel.agree_on_lockstep(!threads::are_allowed());
        // SAFETY: stdout is the C library's own stream. MPICH, too, leaves it unbuffered.
        unsafe { libc::setvbuf(stdout, ptr::null_mut(), libc::_IONBF, 0) };
        if !runtime.is_timed() {
            let tap = Tap::open(channel.tally(rank));
            runtime.tap = Some(tap.map_err(|error| format!("rank {rank} can't reach its own output: {error}"))?);
            runtime.set_idle(runtime.idle);
            runtime.date_output();
        }
        runtime.settle();
        runtime.append(&Entry::Joined);
        if runtime.generation > 0 {
            // No data may be sent to a rank while its earlier process could still take it.
            let (request, call) = (runtime.requests.spare(), Collective::new(CollectiveKind::Barrier, Bytes(0)));
            runtime.push(Action::Collective {
                request,
                comm: CommId::WORLD,
                member: rank.0,
                call,
                sizes: Box::default(),
            });
            runtime.push(Action::Wait(request));
            runtime.ask(Action::Clock);
        }
        clock::simulate_from(runtime.known);
        Ok(World { rank: rank.0, size: settings.ranks, node: channel.lodging(rank).node.0 })
    })
}

/// Waits for all ranks to make no more MPI calls, as MPICH does. The rank's time runs on until it exits.
pub fn finalize(site: CallSite) {
    enter(site).with(|runtime| {
        runtime.stop_idling();
        runtime.stopwatch.expect_faults();
        let (threaded, crowded, steals) = (threads::are_several(), threads::is_crowded(), threads::seem_to_steal());
        runtime.append(&Entry::Finalized { threaded, crowded, steals, stretched: runtime.polling.stretched });
        runtime.append(&Entry::Saw(dependence::take()));
        runtime.ask(Action::Meet);
    });
}

/// Ends the whole run. maquette reports the rank, the call at `site` and the reason.
pub fn stop(site: CallSite, why: Stop) -> ! {
    let why = match why {
        Stop::Abort(code) => Halt::Abort(code),
        Stop::Unsupported => Halt::Unsupported,
        Stop::Error(text) => Halt::Error(text.to_owned()),
    };
    match try_enter(site) {
        Some(port) => port.with(|runtime| {
            runtime.site = site;
            runtime.halt(why)
        }),
        None => exit_for(&why, false),
    }
}

fn exit_for(why: &Halt, reported: bool) -> ! {
    match why {
        _ if reported => {}
        Halt::Abort(code) => eprintln!("maquette: MPI_Abort was called with code {code}"),
        Halt::Unsupported => {
            eprintln!("maquette: an MPI function was called that maquette lacks; see `maquette check`")
        }
        Halt::Error(text) => eprintln!("maquette: {text}"),
    }
    // SAFETY: neither has preconditions. Handlers at exit are not run, since they might call MPI.
    unsafe {
        libc::fflush(ptr::null_mut());
        libc::_exit(if let Halt::Abort(code) = why { *code } else { 1 })
    }
}

impl Runtime {
    fn claim(&mut self) -> Result<(&'static Channel, Rank), String> {
        let (channel, rank) = self.home.map_or_else(boot::find_home, Ok)?;
        if self.home.is_none() {
            self.move_in(channel, rank);
        }
        if self.end.is_none() {
            let (end, generation) = RankEnd::claim(channel, rank, std::process::id() as i32).map_err(|other| {
                format!("process {other} is already rank {rank}; a rank can't start another MPI program while it runs")
            })?;
            (self.end, self.generation) = (Some(end), generation);
        }
        Ok((channel, rank))
    }

    pub fn move_in(&mut self, channel: &'static Channel, rank: Rank) {
        (self.home, self.scale) = (Some((channel, rank)), channel.settings().compute_scale);
        self.shuffle = crate::shuffle::seed(rank);
        self.warmer.cache = channel.settings().cache;
        self.stopwatch.set_crowding(channel.settings().ranks / channel.settings().cores);
        threads::move_in(channel, rank);
        self.stopwatch.restart(self.is_timed());
        self.stopwatch.expect_faults();
    }

    pub fn halt(&mut self, why: Halt) -> ! {
        let reported = self.claim().is_ok();
        self.append(&Entry::Halt(self.site, why.clone()));
        exit_for(&why, reported)
    }
}

/// Runs as the process exits.
pub(crate) extern "C" fn leave() {
    let Some(port) = has_actor().then(|| try_enter(CallSite::OUTSIDE)).flatten() else { return };
    port.with(|runtime| {
        if runtime.end.is_some() {
            runtime.settle();
            runtime.append(&Entry::Saw(dependence::take()));
        }
        runtime.tap = None;
        if let Some(mut end) = runtime.end.take() {
            end.leave();
        }
    });
}
