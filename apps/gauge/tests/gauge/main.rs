//! The fields against plain references, exact results and the formats' rules.

mod errors;
mod files;
mod heat_bath;
mod loops;
mod support;
