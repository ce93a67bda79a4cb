//! The console on machines from the smallest to the largest, each with a long queue.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::{LOOKS, Visitor};
use crate::browser::Look;
use crate::launcher::Maquette;
use crate::report::{table, verdict};
use crate::served::Served;

const SLOWEST: Duration = Duration::from_secs(1);
/// A machine, its nodes, and the jobs that wait behind those of [`load`].
const CASES: [(&str, u32, u32); 5] = [
    ("sx6", 6, 0),
    ("earth-simulator", 640, 0),
    ("archer2", 5860, 1000),
    ("blue-gene-p", 73_728, 1000),
    ("fugaku", 158_976, 10_000),
];
/// The case whose top is `docs/console.png`.
const MANUAL: &str = "earth-simulator";
const PROJECTOR: Look = Look { name: "projector", width: 1400, ..Look::LIGHT };

/// Jobs of many sizes that only sleep, on a clock that is fast until some are over.
fn load(centre: &Served, nodes: u32, waiting: u32) -> Result<()> {
    let fields = ["climate", "quake", "ocean", "plasma", "mantle"];
    for index in 0..60_u32 {
        let (field, size) =
            (fields[index as usize % 5], (nodes * [8, 2, 20, 4, 1, 13, 3][index as usize % 7]).div_ceil(160));
        let resources = json!({ "nodes": size, "exclusive": true, "time_limit": 60 * (8 + index * 7 % 23) });
        let script = format!("exec sleep {}", if index < 30 { 2 + index % 5 } else { 600 });
        let name = format!("{field}-{}", index / 5);
        centre.api.submit(&json!({ "script": script, "name": name, "user": field, "resources": resources }))?;
    }
    let operate = |operation| centre.api.call("operations", Some(&operation));
    operate(json!({ "operation": "speed", "speed": 200 }))?;
    std::thread::sleep(Duration::from_secs(7));
    operate(json!({ "operation": "speed", "speed": 1 }))?;
    if waiting > 0 {
        let (array, resources) =
            (json!({ "indices": Vec::from_iter(0..waiting) }), json!({ "nodes": nodes / 20, "time_limit": 900 }));
        centre.api.submit(&json!({ "script": "exec sleep 600", "array": array, "resources": resources }))?;
    }
    operate(json!({ "operation": "drain", "nodes": (nodes - 1).to_string(), "reason": "new firmware" }))?;
    operate(json!({ "operation": "fail", "fault": "memory", "nodes": (nodes / 3).to_string() })).map(drop)
}

pub fn run(maquette: &Maquette, visitor: &Visitor) -> Result<bool> {
    let (browser, mut slowest) = (&visitor.browser, Duration::ZERO);
    table("From 6 nodes to 158,976", &["Machine", "Nodes", "More jobs", "The queue shows in", "The room shows in"]);
    for (machine, nodes, waiting) in CASES {
        let (_folder, centre) = Served::afresh(maquette, machine)?;
        load(&centre, nodes, waiting)?;
        browser.visit(&centre.link)?;
        visitor.sees("#attention", &format!("node{} failed", nodes / 3))?;
        print!("| {machine} | {nodes} | {waiting} |");
        for (name, route, heading) in [("queue", "/queue", "Queue"), ("room", "/", machine)] {
            let start = Instant::now();
            visitor.goes(route, heading)?;
            print!(" {:.2} s |", start.elapsed().as_secs_f64());
            slowest = slowest.max(start.elapsed());
            visitor.inspects(&format!("{machine}-{name}"), &LOOKS)?;
        }
        println!();
        if machine == MANUAL {
            visitor.inspects("manual", &[PROJECTOR])?;
        }
        browser.click("#attention a")?;
        visitor.sees("#node", "failed")?;
        visitor.inspects(&format!("{machine}-node"), &[Look::LIGHT])?;
        browser.click("#room canvas")?;
        browser.until("document.querySelector('#node') && !document.querySelector('#node .down')")?;
        browser.visit("about:blank")?;
    }
    println!();
    Ok(verdict("each page shows within 1 s", slowest <= SLOWEST))
}
