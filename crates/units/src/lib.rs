//! Typed quantities for maquette.

mod place;
mod quantity;
mod scramble;
mod text;

pub use place::{Link, Node, Rank};
pub use quantity::{Bandwidth, Bytes, FlopRate, Power, Time};
pub use scramble::{GOLDEN_GAMMA, scramble};
pub use text::{ParseError, parse_in, percent, split_number};
