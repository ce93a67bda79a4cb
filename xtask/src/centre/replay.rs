//! A centre's own `sacct` output, replayed by `maquette schedule`.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::launcher::Maquette;
use crate::process::succeed;
use crate::report::{table, verdict};
use crate::served::{Served, dice};

const JOBS: u64 = 60;
const FORMAT: &str = "JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,NNodes,NCPUS,AllocTRES,NodeList";

/// How many jobs waited, and how many start in the replay when they really did.
fn replay(maquette: &Maquette, machine: &str, nodes: u64, policy: &str) -> Result<(usize, usize)> {
    let folder = tempfile::tempdir()?;
    let (state, log) = (folder.path().join("state"), folder.path().join("log.sacct"));
    let served = Served::start(maquette, &state, &format!("-m {machine} --policy {policy} --speed 1000"))?;
    for number in 1..=JOBS {
        let dice = |throw: u64, sides| dice(8 * number + throw, sides);
        let width = if dice(0, 3) == 0 { 1 } else { 2 + dice(1, nodes / 2) };
        let after =
            Vec::from_iter((number > 5 && dice(2, 5) == 0).then(|| json!({"kind": "afterany", "job": number - 5})));
        served.api.submit(&json!({
            "script": format!("sleep {}", dice(3, 200) as f64 / 1000.0),
            "folder": folder.path(),
            "user": format!("user{}", dice(4, 3)),
            "dependencies": after,
            "resources": {"nodes": width, "time_limit": 100 + dice(5, 500)},
        }))?;
        std::thread::sleep(Duration::from_millis(dice(6, 3) * 5));
    }
    let jobs = served.api.drained()?;
    let mut sacct = Command::new(state.join("bin/sacct"));
    sacct.args([
        "--allusers",
        "--allocations",
        "--duplicates",
        "--parsable2",
        "--starttime=2024-01-01",
        "--format",
        FORMAT,
    ]);
    fs::write(&log, succeed(sacct.env("SLURM_TIME_FORMAT", "%s"))?.stdout)?;
    let mut schedule = Command::new(maquette.path());
    let rows =
        succeed(schedule.arg("schedule").arg(log).args(["-m", machine, "--policy", policy, "--jobs", "-"]))?.stdout;
    let is_same = |row: &&str| {
        let cells = Vec::from_iter(row.split(',').map(str::parse::<i64>));
        matches!(cells[..], [Ok(id), _, Ok(start), ..] if jobs.iter().any(|job| job["id"] == id && job["start"] == start))
    };
    let waited = jobs.iter().filter(|job| job["start"].as_i64() > job["eligible"].as_i64()).count();
    Ok((waited, rows.lines().filter(is_same).count()))
}

pub fn check(maquette: &Maquette) -> Result<bool> {
    table("Replaying a centre's own log", &["Machine", "Policy", "Jobs", "Waited", "Same start"]);
    let mut met = true;
    for (machine, nodes) in [("earth-simulator", 624), ("blue-gene-p", 73_728), ("archer2", 5860)] {
        for policy in ["fcfs", "easy", "conservative", "slurm", "earth-simulator"] {
            let (waited, same) = replay(maquette, machine, nodes, policy)?;
            println!("| {machine} | {policy} | {JOBS} | {waited} | {same} |");
            met &= waited > 0 && same == JOBS as usize;
        }
    }
    println!();
    Ok(verdict("every start is the same", met))
}
