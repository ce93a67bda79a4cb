//! What can go wrong, with the cure.

use crate::Method;

/// A failure to set up an operator, or of a solver.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error(
        "a link is {distance:.1e} away from SU(3), and the operator keeps only two rows of each\n\
         help: project the field's links onto SU(3)"
    )]
    NotUnitary { distance: f64 },
    #[error(
        "{method} reached a residual of {residual:.1e} in {iterations} iterations, not {tolerance:.1e}\nhelp: {}",
        match method {
            Method::Cg => "allow more iterations, or use a heavier quark",
            Method::BiCgStab => "near or past the critical κ, use CG; otherwise allow more iterations",
        }
    )]
    Unconverged { method: Method, residual: f64, iterations: usize, tolerance: f64 },
    #[error(
        "rounding keeps the true residual at {residual:.1e}, above {tolerance:.1e}\n\
         help: ask for a looser tolerance, or a higher precision"
    )]
    Stalled { residual: f64, tolerance: f64 },
    #[error(
        "the true residual stays at {residual:.1e}, so the operator is singular or nearly so\n\
         help: use another mass, or another boundary in time"
    )]
    Singular { residual: f64 },
    #[error("the source is not finite\nhelp: look for a NaN or an overflow in what made it")]
    Source,
    #[error("the solver was stopped")]
    Stopped,
    #[error(transparent)]
    Gauge(#[from] maquette_gauge::Error),
    #[error(transparent)]
    Grid(#[from] maquette_grid::Error),
}
