//! Numerical stochastic perturbation theory, after Di Renzo and Scorzato (hep-lat/0410010).
//!
//! Every field is a series in g = β^(−1/2), cut off after a number of *terms*. A list of terms starts with that of g¹,
//! unless it says otherwise. `docs/qcd-nspt.md` has the equations. No result depends on the ranks, the threads or the
//! layout.

mod error;
mod extrapolate;
mod field;
mod free;
mod gluons;
mod lanes;
mod langevin;
mod product;
mod quarks;
#[cfg(test)]
mod reference;
mod series;
mod settings;
mod sites;
mod spin;
mod study;
mod teams;

pub use error::Error;
pub use extrapolate::{Coefficient, Coefficients};
pub use settings::{Integrator, Settings};
pub use study::Study;
pub use teams::{Layout, Networks, Role, Server, Teams};
