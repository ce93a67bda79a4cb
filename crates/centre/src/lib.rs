//! A live computing centre: real jobs on a simulated machine, with their accounting. It knows nothing of HTTP.
//!
//! One thread keeps the *books*. It takes the calls that have gathered, writes what they changed in one transaction,
//! and only then answers them and starts processes. Each script runs under a *keeper*, a process that outlives the
//! service for just long enough to kill the job and to record how it ended.

mod books;
mod clock;
mod folder;
mod handle;
mod keeper;
mod output;
mod request;
mod scenario;
mod service;
mod setup;
mod site;
mod store;
mod variables;

pub use handle::Centre;
pub use keeper::keep_if_asked;
pub use setup::Options;
