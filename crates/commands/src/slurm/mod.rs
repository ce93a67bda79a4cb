//! Slurm's commands.

mod allocation;
mod describe;
mod request;
mod row;
mod sacct;
mod sacct_columns;
mod sacctmgr;
mod sbatch;
mod scancel;
mod scontrol;
mod select;
mod settings;
mod sinfo;
mod sinfo_fields;
mod squeue;
mod squeue_fields;
mod srun;
mod sshare;

pub use row::Row;
pub use sbatch::{HELP as SBATCH, read_directives};
pub use select::{act, lately};

use crate::Command;
use crate::flags::Later;

pub const COMMANDS: &[Command] = &[
    Command { name: "sbatch", help: SBATCH, later: Later::Theirs, run: sbatch::run },
    Command { name: "srun", help: srun::HELP, later: Later::Theirs, run: srun::run },
    Command { name: "salloc", help: allocation::HELP, later: Later::Theirs, run: allocation::salloc },
    Command { name: "squeue", help: squeue::HELP, later: Later::Ours, run: squeue::run },
    Command { name: "scancel", help: scancel::HELP, later: Later::Ours, run: scancel::run },
    Command { name: "sacct", help: sacct::HELP, later: Later::Ours, run: sacct::run },
    Command { name: "sinfo", help: sinfo::HELP, later: Later::Ours, run: sinfo::run },
    Command { name: "scontrol", help: scontrol::HELP, later: Later::Ours, run: scontrol::run },
    Command { name: "sacctmgr", help: sacctmgr::HELP, later: Later::Ours, run: sacctmgr::run },
    Command { name: "sshare", help: sshare::HELP, later: Later::Ours, run: sshare::run },
];
