//! The commands that use the Wilson-Dirac operator. `docs/qcd-dirac.md` is their manual.

mod bench;
mod correlator;
mod options;
mod pion;
mod propagator;

pub use bench::Bench;
pub use pion::Pion;
pub use propagator::Propagator;
