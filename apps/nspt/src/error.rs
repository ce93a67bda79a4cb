//! What can go wrong, with the cure.

/// A run that cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("{problem}\nhelp: {cure}")]
    Setting { problem: String, cure: &'static str },
    #[error(
        "this layout needs {needed} ranks on each node, or a multiple of that, and the node of rank {rank} has {found}\n\
         help: start it with `mpiexec -ppn {needed}` or `maquette run --ppn {needed}`, on a multiple of {needed} ranks"
    )]
    Layout { needed: usize, rank: usize, found: usize },
    #[error("the series overflowed in step {step}\nhelp: use a lower order, or smaller terms in the mass")]
    Overflow { step: u64 },
    #[error(transparent)]
    Grid(#[from] maquette_grid::Error),
}
