//! The event stream, as server-sent events.

use std::thread;
use std::time::{Duration, Instant};

use hyper::body::Bytes;
use hyper::header::HeaderName;
use maquette_api::{ErrorKind, Events, Result};
use maquette_centre::Centre;
use serde::Deserialize;
use tokio::sync::mpsc::{Sender, channel};

use crate::Console;
use crate::guard::header;
use crate::reply::Reply;
use crate::request::Request;

pub const MOST_STREAMS: usize = 64;
/// How soon the place of a client that has left is free again.
const GLANCE: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Resume {
    after: Option<u64>,
}

pub fn open(console: &Console, request: &Request) -> Result<Reply> {
    let number = |text: &str| text.parse().map_err(|_| ErrorKind::Invalid.because("Last-Event-ID is not a number"));
    let resumed = header(&request.head, HeaderName::from_static("last-event-id")).map(number).transpose()?;
    let after = match resumed.or(request.query::<Resume>()?.after) {
        Some(after) => after,
        None => console.centre.status()?.last_event,
    };
    let busy = || ErrorKind::Unavailable.because(format!("{MOST_STREAMS} event streams are open already; close one"));
    let place = console.streams.clone().try_acquire_owned().map_err(|_| busy())?;
    let (centre, (client, parts)) = (console.centre.clone(), channel(1));
    thread::Builder::new().spawn(move || (feed(&centre, after, &client), drop(place))).map_err(|_| busy())?;
    Ok(Reply::stream(parts))
}

fn feed(centre: &Centre, mut after: u64, client: &Sender<Bytes>) -> Option<()> {
    // So that a client that is cut off before the first change also knows where to go on.
    client.blocking_send(notice("open", after).into()).ok()?;
    let mut spoke = Instant::now();
    while !client.is_closed() {
        let events = centre.events(after, GLANCE).ok()?;
        after = events.last;
        let text = match written(&events) {
            text if !text.is_empty() => text,
            _ if spoke.elapsed() > LONGEST_SILENCE => ":\n\n".to_owned(),
            _ => continue,
        };
        client.blocking_send(text.into()).ok()?;
        spoke = Instant::now();
    }
    None
}

fn notice(name: &str, id: u64) -> String {
    format!("event: {name}\nid: {id}\ndata: {{\"after\":{id}}}\n\n")
}

fn written(Events { events, missed, last }: &Events) -> String {
    let gap = missed.then(|| notice("missed", events.first().map_or(*last, |first| first.id - 1)));
    let each = events.iter().map(|event| format!("id: {}\ndata: {}\n\n", event.id, serde_json::json!(event)));
    gap.into_iter().chain(each).collect()
}
