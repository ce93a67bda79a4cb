//! SU(3) gauge fields on a periodic lattice that ranks and threads share.
//!
//! The axes are x, y, z and t, and x varies fastest. A *collective* function must be called by every rank, in the same
//! order. No result depends on the ranks, the threads or the instruction set.

mod error;
mod field;
mod lattice;
mod layout;
mod random;
pub mod statistics;
mod su3;

pub use error::Error;
pub use field::GaugeField;
pub use lattice::{Lattice, Site, TIME, by, is_odd};
pub use num_complex::{Complex, Complex64};
pub use random::{Random, Stream};
pub use statistics::Estimate;
pub use su3::{Number, Su3};
