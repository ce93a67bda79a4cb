//! The event stream.

use std::iter::repeat_with;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Answer, Served};

/// Reads up to the first event of a job, and gives the ids on the way.
fn until_job(stream: &mut Answer, job: u64) -> Vec<u64> {
    let mut ids = Vec::new();
    loop {
        let event: Value = serde_json::from_str(stream.event().split_once("data: ").unwrap().1).unwrap();
        ids.push(event["id"].as_u64().unwrap());
        if event["job"] == job {
            return ids;
        }
    }
}

#[test]
fn a_stream_resumes_with_no_gap_and_no_repeat() {
    let centre = Served::new("sx6");
    centre.hold(json!({}));
    let mut first = centre.ask("GET /api/events", "");
    let start = centre.ask("GET /api/status", "").json()["last_event"].as_u64().unwrap();
    assert!(first.event().starts_with(&format!("event: open\nid: {start}\n")));
    let mut seen = until_job(&mut first, centre.hold(json!({})));
    drop(first);

    let missed = [(); 3].map(|()| centre.hold(json!({})));
    let headers = format!("{}Last-Event-ID: {}\r\n", centre.bearing("view-token"), seen.last().unwrap());
    let mut second = centre.with("GET /api/events?after=0", &headers, "");
    second.event();
    seen.extend(until_job(&mut second, missed[2]));
    assert!(seen.len() >= 4 && seen.iter().copied().eq(start + 1..=start + seen.len() as u64), "{seen:?}");
}

#[test]
fn an_id_of_another_centre_is_reported() {
    let centre = Served::new("sx6");
    let mut stream = centre.ask("GET /api/events?after=999999", "");
    stream.event();
    assert!(stream.event().starts_with("event: missed\n"));
}

#[test]
fn streams_are_limited_and_their_places_come_back() {
    let centre = Served::new("sx6");
    let open = || centre.ask("GET /api/events", "");
    let streams = Vec::from_iter(repeat_with(open).take(64));
    assert!(streams.iter().all(|stream| stream.status == 200));
    assert_eq!((open().status, centre.ask("GET /api/status", "").status), (503, 200));
    drop(streams);
    assert!((0..300).any(|_| {
        sleep(Duration::from_millis(100));
        open().status == 200
    }));
}
