//! The Wilson-Dirac operator with even-odd preconditioning, its solvers, and point propagators.
//!
//! The operator is M = 1 − κH, where (Hψ)(x) = Σ (1 − γ_μ) U_μ(x) ψ(x + μ) + (1 + γ_μ) U_μ(x − μ)† ψ(x − μ), in DeGrand
//! and Rossi's basis. A *collective* function must be called by every rank, in the same order. No result depends on the
//! ranks or the threads, or on which of AVX-512, AVX2 and NEON runs it.

mod algebra;
mod error;
mod faces;
mod field;
mod gather;
mod hop;
mod krylov;
mod layout;
mod links;
mod operator;
pub mod pion;
mod plan;
mod setup;
mod shape;
mod solver;
mod spin;
mod tally;

pub use error::Error;
pub use field::{Field, Spinor};
pub use layout::Parity;
pub use operator::{FLOPS_PER_SITE, Hop, Measure, Operator};
pub use setup::{Goal, Method, Precision, Setup};
pub use solver::{Convergence, Solver, Watch};
pub use tally::Products;
