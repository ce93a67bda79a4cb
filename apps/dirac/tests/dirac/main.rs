//! The operator and its solvers, against a plain reference and exact results.

mod operator;
mod reference;
mod solver;
