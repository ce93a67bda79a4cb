//! A D3Q19 lattice Boltzmann solver, in lattice units. `docs/lbm-method.md` describes the method.
//!
//! A cell is one unit wide, a step is one unit long, and the fluid at rest has density 1 and pressure 0. Cell `[0, 0, 0]`
//! has its centre at `[0.5, 0.5, 0.5]`. A *collective* function must be called by every rank, in the same order.

mod boundary;
mod collide;
mod error;
mod exchange;
mod faces;
mod fields;
mod group;
mod kernel;
mod lattice;
mod layout;
mod loads;
mod obstacles;
mod relaxation;
mod restart;
mod schedule;
mod setup;
mod solver;
mod spans;
pub mod stencil;
mod survey;
mod sweep;

pub use error::Error;
pub use fields::{BlowUp, Cell, Mean, Totals, gather};
pub use loads::{Load, Loads, Pivots, Scales, Sums, face_body};
pub use maquette_simd::Isa;
pub use obstacles::{Cut, FLUID, Obstacles};
pub use schedule::Blocking;
pub use setup::{Collision, Face, Precision, Profile, Setup, Sponge};
pub use solver::Solver;
pub use spans::Collider;
