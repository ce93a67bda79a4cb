//! A centre with real scripts, through its handle.

mod jobs;
mod operation;
mod replay;
mod restarts;
mod staging;
mod support;
