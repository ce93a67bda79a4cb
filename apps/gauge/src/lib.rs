//! SU(3) gauge fields on a periodic lattice that ranks and threads share.
//!
//! The axes are x, y, z and t, and x varies fastest. A *collective* function must be called by every rank, in the same
//! order. No result depends on the ranks, the threads or the instruction set.

mod archive;
mod draw;
mod elementary;
mod error;
mod field;
mod gamma;
mod heat_bath;
mod lattice;
mod layout;
mod loops;
mod matrices;
mod random;
pub mod statistics;
mod su3;
mod sweep;

pub use archive::{Archive, Checksum, Container, Format, Label};
pub use error::Error;
pub use field::GaugeField;
pub use gamma::GAMMAS;
pub use heat_bath::HeatBath;
pub use lattice::{Lattice, Site, TIME, by, is_odd, sites_of};
pub use loops::{Means, Planes};
pub use num_complex::{Complex, Complex64};
pub use random::{Random, Stream};
pub use statistics::Estimate;
pub use su3::{Number, Su3};
