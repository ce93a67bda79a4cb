//! `maquette-qcd`, as its users call it.

mod gauge;
mod nspt;
mod quarks;
#[allow(dead_code, reason = "some of it is for case files")]
#[path = "../lbm/support.rs"]
mod support;
