//! A live centre over HTTP: its JSON API, its event stream, its metrics and its console.

mod acts;
mod assets;
mod attention;
mod events;
mod fields;
mod guard;
mod keys;
mod metrics;
mod pages;
mod palette;
mod reply;
mod request;
mod routes;
mod server;
mod sight;
mod tokens;
mod words;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use maquette_centre::Centre;
use tokio::sync::Semaphore;

pub use server::Server;

/// What all requests share.
struct Console {
    centre: Centre,
    keys: keys::Keys,
    kept: attention::Kept,
    scripts: Arc<attention::Scripts>,
    streams: Arc<Semaphore>,
    waits: Semaphore,
}

impl Console {
    fn new(centre: Centre, tokens: tokens::Tokens) -> Self {
        Self {
            scripts: attention::Scripts::new(centre.folder().clone()),
            centre,
            kept: attention::Kept::default(),
            keys: keys::Keys::new(tokens),
            streams: Arc::new(Semaphore::new(events::MOST_STREAMS)),
            waits: Semaphore::new(routes::MOST_WAITS),
        }
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
