//! The commands of NQSII, the Earth Simulator's batch system. They also take the common options of Torque and PBS Pro.

mod qstat;
mod qsub;
mod requests;
mod resources;
mod staging;

use maquette_api::{Action, JobRef};
pub use qsub::read_directives;

use crate::Command;
use crate::flags::Later;

/// The batch server's name, which ends each request's.
const SERVER: &str = "maquette";

pub const COMMANDS: &[Command] = &[
    Command { name: "qsub", help: qsub::HELP, later: Later::Ours, run: qsub::run },
    Command { name: "qstat", help: qstat::HELP, later: Later::Ours, run: qstat::run },
    Command {
        name: "qdel",
        help: requests::QDEL,
        later: Later::Ours,
        run: |it| requests::run(&it, Action::Cancel, "deleted"),
    },
    Command {
        name: "qhold",
        help: requests::QHOLD,
        later: Later::Ours,
        run: |it| requests::run(&it, Action::Hold, "held"),
    },
    Command {
        name: "qrls",
        help: requests::QRLS,
        later: Later::Ours,
        run: |it| requests::run(&it, Action::Release, "released"),
    },
    Command {
        name: "qrerun",
        help: requests::QRERUN,
        later: Later::Ours,
        run: |it| requests::run(&it, Action::Requeue, "rerun"),
    },
    Command { name: "qsig", help: requests::QSIG, later: Later::Ours, run: requests::qsig },
];

/// `12.maquette`, or `12[3].maquette`.
fn request_id(JobRef { id, task }: JobRef) -> String {
    format!("{id}{}.{SERVER}", task.map(|task| format!("[{task}]")).unwrap_or_default())
}

fn absent(job: JobRef) -> String {
    format!("Batch Request: {} does not exist on {SERVER}.", request_id(job))
}
