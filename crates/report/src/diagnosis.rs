//! Why a run did not finish, and what to do about it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use maquette_engine::{Blocker, Caller, Fault, LONGEST_RUN, Whereabouts};
use maquette_functions::name;
use maquette_launch::{Cause, Ending, Failure, Halt, Run};
use maquette_ops::CallSite;
use maquette_units::{Rank, Time};
use signal_hook::consts::{SIGKILL, SIGPIPE};
use signal_hook::low_level::signal_name;

use crate::whereabouts;
use crate::words::{count, ranks};

const MOST_FAILURES: usize = 5;

/// What there is to say about how a run ended. It is empty if all went well.
pub fn diagnosis(run: &Run) -> String {
    let at = run.outcome.duration;
    let with_places = |headline: String| {
        let places: String =
            whereabouts::lines(&run.whereabouts, &run.comms).iter().map(|line| format!("  {line}\n")).collect();
        format!("maquette: {headline}\n{places}")
    };
    match &run.ending {
        Ending::Finished(Some(failed)) => exited(*failed),
        Ending::Finished(None) if !run.used_mpi => {
            "maquette: no rank called maquette's MPI_Init, so no MPI was timed\n\
             help: a program gets another MPI if a wrapper resets LD_PRELOAD, or if it loads one by its full path\n"
                .to_owned()
        }
        Ending::Finished(None) if run.crowded => {
            "maquette: a rank had more threads at work than cores, and they were timed as sharing those\n\
             help: --threads N gives each rank N cores\n"
                .to_owned()
        }
        Ending::Finished(None) if run.steals => {
            "maquette: threads seemed to steal work from each other, as in Rayon or TBB; if so, the time is too long\n\
             help: those that this host ran first did the work of the rest; use more ranks with one thread each\n"
                .to_owned()
        }
        Ending::Finished(None) if run.spun => {
            "maquette: a rank with a window made no MPI call for seconds, and was taken to be spinning on it\n\
             help: if it was computing, the time is too long and may not repeat; don't use --compute none\n"
                .to_owned()
        }
        Ending::Finished(None) if run.stretched > at.scaled(0.05) => format!(
            "maquette: the time may be up to {} too long: polls with no visible work between them were taken for waiting\n\
             help: if that loop does work, poll less often in it, and don't use --compute none\n",
            run.stretched
        ),
        Ending::Stalled => {
            with_places("all ranks wait for data that has not come".to_owned())
                + "help: check that the members of a collective agree on their counts; if so, this is a fault of maquette\n"
        }
        Ending::Finished(None) | Ending::Interrupted(SIGPIPE) => String::new(),
        Ending::Failed(failures) => failed(failures),
        Ending::Deadlock(failed) => {
            let places = with_places(format!("deadlock after {at} of simulated time"));
            failed.map(exited).unwrap_or_default() + &places + deadlock_help(&run.whereabouts)
        }
        Ending::EndlessPolling(span) => with_places(format!(
            "suspected deadlock: for {} s on this host, ranks have only polled for what nobody sends",
            span.as_secs()
        )),
        Ending::Timeout(limit) => {
            let limit = Time::from_seconds(limit.as_secs_f64());
            with_places(format!("timeout: stopped after {limit} on this host, and {at} of simulated time"))
        }
        Ending::Interrupted(number) => {
            with_places(format!("interrupted by {} after {at} of simulated time", signal(*number)))
        }
        Ending::Lost(status) => {
            let status = ExitStatus::from_raw(*status);
            format!(
                "maquette: the process that starts the ranks ended before they did ({status})\n\
                 help: if it was not killed from outside, `maquette check` says whether the program can be loaded\n"
            )
        }
        Ending::Fault(Fault::Mismatch { position, callers, .. }) => {
            let comm = run.comms.get(callers[0].rank.index()).and_then(Option::as_ref);
            mismatch(*position, &comm.map_or("MPI_COMM_WORLD".to_owned(), whereabouts::describe), callers)
        }
        Ending::Fault(Fault::TooLong(rank)) => with_places(format!(
            "the clock of rank {rank} passed {LONGEST_RUN}, the longest run that maquette simulates"
        )),
        Ending::Fault(Fault::TooLarge(limit)) => format!("maquette: {limit}\n"),
        Ending::Fault(Fault::Invalid { rank, reason }) => {
            format!("maquette: a call of rank {rank} is invalid: {reason}\n")
        }
    }
}

fn exited((rank, status): (Rank, u8)) -> String {
    format!("maquette: rank {rank} exited with status {status}\n")
}

fn signal(number: i32) -> String {
    signal_name(number).map_or_else(|| format!("signal {number}"), str::to_owned)
}

fn deadlock_help(places: &[Whereabouts]) -> &'static str {
    let sending = |place: &Whereabouts| matches!(place, Whereabouts::Blocked(site, Blocker::Receiver { .. }) if name(site.function()) == "MPI_Send");
    if places.iter().any(sending) {
        "help: above the machine's eager limit, MPI_Send waits for its receive; use MPI_Sendrecv or MPI_Isend\n"
    } else {
        ""
    }
}

fn mismatch(position: u32, comm: &str, callers: &[Caller; 2]) -> String {
    let [first, second] = callers.map(|caller| caller.call);
    let [function, other_function] = callers.map(|caller| caller.site.function());
    let describe = |caller: &Caller| {
        let detail = if first.kind != second.kind || function != other_function {
            String::new()
        } else if first.root != second.root {
            format!(" with root {}", caller.call.root)
        } else if first.bytes != second.bytes {
            format!(" with {}", count(caller.call.bytes.0, "byte"))
        } else if caller.rank == callers[0].rank {
            String::new()
        } else {
            " with another operator".to_owned()
        };
        format!("  rank {} called {}{detail}\n", caller.rank, name(caller.site.function()))
    };
    format!(
        "maquette: mismatched collectives: these are both collective call {} on {comm}\n{}{}\
         help: all members must call the same collectives in the same order, with the same root, size and operator\n",
        u64::from(position) + 1,
        describe(&callers[0]),
        describe(&callers[1]),
    )
}

/// Ranks that failed alike share a line.
fn failed(failures: &[Failure]) -> String {
    let mut groups: Vec<(String, Vec<_>)> = Vec::new();
    let mut others = 0;
    for failure in failures {
        let (text, room) = (describe(failure), groups.len() < MOST_FAILURES);
        match groups.iter_mut().find(|(known, _)| *known == text) {
            Some((_, members)) => members.push(failure.rank),
            None if room => groups.push((text, vec![failure.rank])),
            None => others += 1,
        }
    }
    let lines = groups.into_iter().map(|(text, members)| format!("maquette: {} {text}\n", ranks(members)));
    lines
        .chain((others > 0).then(|| format!("maquette: {} failed in other ways\n", count(others, "more rank"))))
        .collect()
}

fn describe(Failure { site, cause, .. }: &Failure) -> String {
    let call = name(site.function());
    match cause {
        Cause::Halt(Halt::Abort(code)) => format!("called MPI_Abort with code {code}"),
        Cause::Halt(Halt::Unsupported) => {
            format!("called {call}, which maquette does not have\nhelp: `maquette check PROGRAM` lists all such calls")
        }
        Cause::Halt(Halt::Error(text)) if site.function() == 0 || text.starts_with(call) => format!("failed: {text}"),
        Cause::Halt(Halt::Error(text)) => format!("failed in {call}: {text}"),
        Cause::Signal(SIGKILL) => {
            format!("died of SIGKILL{}\nhelp: the host may have run out of memory", last_call(*site))
        }
        Cause::Signal(number) => format!("crashed with {}{}", signal(*number), last_call(*site)),
        Cause::Unfinalized(status) => {
            let shell = signal_name(i32::from(*status) - 128).map(|name| format!(", a shell's report of {name},"));
            format!(
                "exited with status {status}{} without calling MPI_Finalize{}",
                shell.unwrap_or_default(),
                last_call(*site)
            )
        }
    }
}

fn last_call(site: CallSite) -> String {
    if site.function() == 0 {
        String::new()
    } else {
        format!("; the last MPI call that maquette saw was {}", name(site.function()))
    }
}
