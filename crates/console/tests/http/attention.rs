//! The checks, and the metrics.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::Served;

/// As "check severity: message".
fn findings(centre: &Served) -> Vec<String> {
    let all: Vec<maquette_api::Finding> = serde_json::from_value(centre.ask("GET /api/attention", "").json()).unwrap();
    let theirs = all.iter().filter(|found| found.check != "storage");
    theirs.map(|found| format!("{} {:?}: {}", found.check, found.severity, found.message)).collect()
}

#[track_caller]
fn finds(centre: &Served, starts: &[&str]) {
    let found = findings(centre);
    assert!(
        found.len() == starts.len() && found.iter().zip(starts).all(|(one, start)| one.starts_with(start)),
        "{found:#?}"
    );
}

#[test]
fn nodes_need_attention_until_they_are_repaired() {
    let centre = Served::new("gige-xeon");
    finds(&centre, &[]);
    centre.operate(json!({ "operation": "drain", "nodes": "9", "reason": "firmware" }));
    centre.operate(json!({ "operation": "fail", "nodes": "1,3" }));
    let correct = || centre.operate(json!({ "operation": "fail", "nodes": "5", "fault": "correctable" }));
    let out = ["failed-nodes Error: node[1,3] failed", "drained-nodes Warning: node9 can get no new job: firmware."];
    correct();
    correct();
    finds(&centre, &out);
    correct();
    finds(&centre, &[out[0], out[1], "repeated-warnings Warning: node5 had 3 corrected errors"]);
    centre.operate(json!({ "operation": "drain", "nodes": "5" }));
    centre.operate(json!({ "operation": "repair", "nodes": "0-85" }));
    finds(&centre, &[]);
}

#[test]
fn a_stopped_queue_needs_attention() {
    let centre = Served::new("gige-xeon");
    centre.operate(json!({ "operation": "stop_queue", "partition": "batch" }));
    finds(&centre, &["stopped-queues Warning: Queue batch is stopped."]);
    centre.operate(json!({ "operation": "start_queue", "partition": "batch" }));
    finds(&centre, &[]);
}

#[test]
fn a_check_lists_twenty_and_counts_the_rest() {
    let centre = Served::new("gige-xeon");
    (0..23).for_each(|node| {
        centre.operate(json!({ "operation": "drain", "nodes": node.to_string(), "reason": node.to_string() }))
    });
    assert_eq!(findings(&centre)[20..], ["drained-nodes Warning: And 3 more like these."]);
}

#[test]
fn stuck_jobs_quotas_and_windows_need_attention() {
    let centre = Served::new("sx6");
    centre.operate(json!({ "operation": "user", "name": "ada", "quota": 2.1 }));
    centre.hold(json!({ "user": "ada", "resources": { "nodes": 2, "exclusive": true, "time_limit": 3600 } }));
    let first = centre.hold(json!({}));
    centre.post("/api/jobs", json!({ "script": "true", "dependencies": [{ "kind": "afterok", "job": first }] }));
    centre.post("/api/jobs/control", json!({ "select": { "jobs": [{ "id": first }] }, "action": "cancel" }));
    centre.operate(json!({ "operation": "maintain", "name": "dusting", "length": 600 }));
    finds(
        &centre,
        &[
            "stuck-jobs Warning: Job 3 depends",
            "quotas Warning: User ada has used or reserved 2.00 of 2.10 node-hours.",
            "maintenance Info: Maintenance of 6 nodes ends in",
        ],
    );
}

#[test]
fn every_ending_of_a_users_check_is_told() {
    let centre = Served::new("sx6");
    fs::create_dir_all(centre.state.checks()).unwrap();
    let scripts = [
        ("a-well", "echo fine"),
        ("b-reads", "grep -o '\"machine\":\"[a-z0-9]*\"'; echo two; exit 2"),
        ("c-silent", "exit 1"),
        ("d-broken", "echo oops >&2; exit 7"),
        ("e-slow", "sleep 100 & sleep 100"),
        ("f-backup~", "exit 2"),
    ];
    for (name, text) in scripts {
        // By another process: a file that a thread here holds open for writing can't be executed.
        let write = r##"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""##;
        assert!(
            Command::new("sh")
                .args(["-c", write, name, text])
                .current_dir(centre.state.checks())
                .status()
                .unwrap()
                .success()
        );
    }
    fs::write(centre.state.checks().join("g-plain"), "exit 0").unwrap();
    finds(
        &centre,
        &[
            "b-reads Error: \"machine\":\"sx6\"",
            "b-reads Error: two",
            "c-silent Warning: It gave no reason.",
            "d-broken Warning: It ended with exit status: 7. oops",
            "e-slow Warning: It took more than 5 s",
            "g-plain Warning: It is not executable",
        ],
    );
    fs::remove_dir_all(centre.state.checks()).unwrap();
    finds(&centre, &[]);
}

#[test]
fn metrics_count_what_there_is() {
    let centre = Served::new("sx6");
    centre.hold(json!({ "array": { "indices": [1, 2, 3] } }));
    centre.operate(json!({ "operation": "group", "name": "class", "quota": 2 }));
    let text = centre.ask("GET /metrics", "").text();
    for line in [
        "maquette_jobs{state=\"pending\"} 3",
        "maquette_nodes{state=\"idle\"} 6",
        "maquette_cores 48",
        "maquette_group_quota_node_seconds{group=\"class\"} 7200",
        "# TYPE maquette_jobs_ended_total counter",
    ] {
        assert!(text.lines().any(|own| own == line), "{line} is not in {text}");
    }
}
