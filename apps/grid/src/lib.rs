//! What the solvers share to run on clusters: ranks, decompositions, halos and checkpoints.
//!
//! Axis 0 varies fastest, in cells and in ranks. A *collective* function must be called by every rank, in the same order.

pub mod checkpoint;
mod decomposition;
mod error;
mod exact;
mod file;
mod halo;
mod launcher;
mod mpi;
mod teams;
mod threads;
mod transport;
mod transpose;
mod workers;
mod world;

pub use decomposition::{Block, Decomposition, Split};
pub use error::Error;
pub use exact::ExactSum;
pub use file::{SharedFile, write_atomically};
pub use halo::Halo;
pub use transport::{Label, Request};
pub use transpose::Transpose;
pub use workers::Workers;
pub use world::World;
