//! A live centre over HTTP: its JSON API, its event stream, its metrics and its console.

mod assets;
mod events;
mod guard;
mod keys;
mod reply;
mod request;
mod routes;
mod server;
mod tokens;

use std::sync::Arc;

use maquette_centre::Centre;
use tokio::sync::Semaphore;

pub use server::Server;

/// What all requests share.
struct Console {
    centre: Centre,
    keys: keys::Keys,
    streams: Arc<Semaphore>,
    waits: Semaphore,
}

impl Console {
    fn new(centre: Centre, tokens: tokens::Tokens) -> Self {
        Self {
            centre,
            keys: keys::Keys::new(tokens),
            streams: Arc::new(Semaphore::new(events::MOST_STREAMS)),
            waits: Semaphore::new(routes::MOST_WAITS),
        }
    }
}
