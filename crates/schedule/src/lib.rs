//! Replays a job log under policies and on machines, and says what that does to the waits.
//!
//! A [`Site`] is the centre that the log is replayed on. A [`Question`] lists what to try, and its [`Study`] is the one
//! value that the text, the JSON, the CSV and the page are views of.

mod csv;
mod explain;
mod figures;
mod grid;
mod history;
mod infer;
mod jobs;
mod json;
mod page;
mod replay;
mod site;
mod study;
mod target;
mod text;
mod words;

pub use crate::csv::jobs_csv;
pub use crate::figures::Grouping;
pub use crate::json::json;
pub use crate::page::report;
pub use crate::site::{Site, Sources, centre_of, core_watts};
pub use crate::study::{Addition, Question, Study};
pub use crate::target::Target;
pub use crate::text::text;
