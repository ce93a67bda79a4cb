//! What a live centre and its clients say to each other: requests, answers, events, routes and the state folder.
//!
//! Times are Unix seconds on the centre's own clock, which may be ahead of the host's. Sizes are bytes.

mod attention;
mod error;
mod event;
mod folder;
mod job;
mod nodes;
mod operation;
mod pattern;
pub mod route;
mod status;
mod submission;

pub use attention::Finding;
pub use error::{Error, ErrorKind, Result};
pub use event::*;
pub use folder::*;
pub use job::*;
pub use nodes::Nodes;
pub use operation::*;
pub use pattern::Writer;
pub use status::*;
pub use submission::*;

/// A time on the centre's clock, or a length of time there.
pub type Seconds = i64;

/// A job's number, from 1. Each task of an array has its own, and the first one's is also the array's.
pub type JobId = u64;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
