//! The shared memory through which ranks and maquette talk.
//!
//! One anonymous file holds a header, a slot for each rank and a pool for the data of messages. A rank appends
//! [`Entry`]s to its slot without waiting. When it has to wait it says [`Until`] what, and maquette writes all its
//! [`Reply`]s into the same slot and wakes it. Nothing in the file is a pointer.

mod bell;
mod dispatch;
mod errand;
mod futex;
mod layout;
mod lodging;
mod message;
mod pool;
mod rank_end;
mod server_end;
mod spinner;
mod tally;
mod wire;

pub use bell::Bell;
pub use dispatch::{Dispatch, LARGEST_DISPATCH, Stream};
pub use errand::{Errand, Method, Stripe};
pub use layout::{Channel, MOST_LOCAL_BELLS, Settings};
pub use lodging::Lodging;
pub use message::{Cargo, Entry, Halt, Reply, Spread, Until, Verdict};
pub use pool::Parcel;
pub use rank_end::RankEnd;
pub use server_end::Line;
pub use spinner::Spinner;
pub use tally::Tally;

/// Holds the path at which a rank opens the channel.
pub const CHANNEL_VARIABLE: &std::ffi::CStr = c"MAQUETTE_CHANNEL";

/// Hold a process's rank, under our name and those of MPICH and Open MPI. They start as [`UNASSIGNED`].
pub const RANK_VARIABLES: &[&std::ffi::CStr] = &[c"MAQUETTE_RANK", c"PMI_RANK", c"OMPI_COMM_WORLD_RANK"];

/// The same for its rank on its node.
pub const PLACE_VARIABLES: &[&std::ffi::CStr] =
    &[c"MPI_LOCALRANKID", c"OMPI_COMM_WORLD_LOCAL_RANK", c"OMPI_COMM_WORLD_NODE_RANK"];

/// The same for the number of ranks on its node.
pub const NODE_SIZE_VARIABLES: &[&std::ffi::CStr] = &[c"MPI_LOCALNRANKS", c"OMPI_COMM_WORLD_LOCAL_SIZE"];

/// Hold a process's rank, its rank on its node, and that node, if `srun` has started them as [`UNASSIGNED`].
pub const SLURM_VARIABLES: [&std::ffi::CStr; 3] = [c"SLURM_PROCID", c"SLURM_LOCALID", c"SLURM_NODEID"];

/// Holds the seed of `--shuffle`.
pub const SHUFFLE_VARIABLE: &std::ffi::CStr = c"MAQUETTE_SHUFFLE";

/// Holds the number of cores that a rank was given for its threads, if it was given any.
pub const THREADS_VARIABLE: &std::ffi::CStr = c"MAQUETTE_THREADS";

/// Long enough for any number to be written over it in place.
pub const UNASSIGNED: &str = "unassigned";
