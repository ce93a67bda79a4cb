//! `maquette-qcd`, as its users call it.

#[allow(dead_code, reason = "some of it is for case files")]
#[path = "../lbm/support.rs"]
mod support;
