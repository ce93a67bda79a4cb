//! What can go wrong, with the cure.

use std::path::PathBuf;

/// A failure to set up a lattice, or to read or write a field.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("cannot use a lattice of {size} sites\nhelp: each extent must be even, from 2 to {most}")]
    Size { size: String, most: usize },
    #[error("cannot get {bytes} bytes of memory\nhelp: use a smaller lattice, or more nodes")]
    Memory { bytes: usize },
    #[error("{0}")]
    Threads(String),
    #[error("cannot read {}: {problem}\nhelp: {cure}", path.display())]
    File { path: PathBuf, problem: String, cure: &'static str },
    #[error(transparent)]
    Grid(#[from] maquette_grid::Error),
}
