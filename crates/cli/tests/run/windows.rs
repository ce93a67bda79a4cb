//! The times and the order of one-sided accesses, and of MPI-IO.

use std::fs;

use crate::support::{BOTH_MODES, assert_near, compiled, maquette, run};

#[test]
fn the_earth_simulator_s_start_up_times() {
    for (ppn, put, get) in [(1, 7.8, 8.3), (2, 1.54, 1.81)] {
        let call = maquette(&format!("run -m earth-simulator -n 2 --ppn {ppn} --compute none"));
        let done = call.arg(compiled("examples/put_get.c")).succeeds();
        assert_near(done.number("MPI_Put takes "), put, 0.05, "MPI_Put");
        assert_near(done.number("MPI_Get takes "), get, 0.05, "MPI_Get");
    }
}

#[test]
fn a_flag_is_seen_when_its_put_lands() {
    // The window takes 2 us to make, a get takes two latencies and a put one.
    for way in ["sync", "flush", "probe"] {
        let done = run(2, "--compute none").scene(&format!("windows flag {way} 0.1")).succeeds();
        assert_near(done.number("seen=") - 0.1, 5.14e-6, 0.01, way);
    }
    let done = run(2, "--compute none").scene("windows flag sleep 0.1").succeeds();
    assert_near(done.number("seen="), 0.101, 1e-4, "the first nap that ends after it");
}

#[test]
fn data_moves_while_the_target_makes_no_call() {
    let [untimed, timed] = BOTH_MODES.map(|mode| run(2, mode).scene("windows flag bare 0.01").succeeds());
    assert_near(untimed.says(&["taken to be spinning"]).number("seen=") - 0.01, 5.14e-6, 0.01, "the spin");
    assert!(timed.number("seen=") > 0.01, "{timed}");
}

#[test]
fn a_put_into_the_memory_of_a_shared_window_can_be_loaded_after_its_flush() {
    for way in ["lent", "attached"] {
        maquette("run -m blue-gene-p -n 2 --compute none").scene(&format!("windows overlaid {way}")).succeeds();
    }
}

#[test]
fn an_access_may_span_attached_regions_but_not_a_gap() {
    run(2, "--compute none").scene("windows spanning 1").succeeds();
    run(2, "--compute none").scene("windows spanning 2").exits(1).says(&["has not attached"]);
}

#[test]
fn atomics_and_locks_go_by_simulated_time_and_repeat() {
    let [first, second] = [(); 2].map(|()| run(5, "--compute none").scene("windows tickets").succeeds());
    assert_eq!(first.out, second.out);
    first.prints(&["rank 4: ticket 0, turn 95", "rank 2: ticket 2, turn 97", "rank 0: ticket 4, turn 99"]);
}

#[test]
fn accesses_share_the_target_s_link() {
    for way in ["put", "get"] {
        let done = run(5, "--compute none").scene(&format!("windows crowd {way}")).succeeds();
        assert_near(done.number("took="), 4e-3, 0.01, "four megabytes at 1 GB/s");
    }
}

#[test]
fn a_unit_serves_one_access_at_a_time() {
    let done = run(5, "--compute none --set network.messaging.unit_time=1s").scene("windows crowd put").succeeds();
    assert_near(done.number("took="), 4.004, 1e-4, "four puts");
}

#[test]
fn mistakes_are_named() {
    let deadlock = run(2, "").scene("windows crossed_locks").exits(1);
    deadlock.says(&["deadlock", "rank 0: in MPI_Win_lock, waiting for the lock of rank 1"]);
    run(2, "").scene("windows unattached").exits(1).says(&["rank 0 accessed 8 bytes at 0x1000", "MPI_Win_attach"]);
    let deadlock = run(2, "").scene("windows unposted").exits(1);
    deadlock.says(&["to call MPI_Win_complete, on a window of 2 ranks", "to call MPI_Win_post"]);
}

#[test]
fn a_collective_of_the_library_s_own_is_matched_with_no_other() {
    for (ranks, other) in [(2, "MPI_Barrier"), (2, "MPI_Allgather"), (6, "MPI_Allgather")] {
        let done = run(ranks, "").scene(&format!("windows lone_split {other}")).exits(1);
        let done = done.says(&["rank 0 called MPI_Comm_split\n", &format!("called {other}\n")]);
        assert!(done.err.starts_with("maquette: mismatched"), "{done}");
    }
    let done = run(2, "").scene("windows lone_write all").exits(1).says(&["on a file of 2 ranks"]);
    assert!(done.err.starts_with("maquette: mismatched"), "{done}");
}

#[test]
fn the_file_system_is_blamed_for_its_time() {
    for (scene, call) in [("checkpoint 0", "MPI_Wait"), ("lone_write own", "MPI_File_write")] {
        let call_with = run(4, "--compute none --why --set file_system.bandwidth=1GB/s");
        let done = call_with.scene(&format!("windows {scene}")).succeeds();
        done.says(&["The file system holds it back", &format!("Look at {call} ")]);
    }
}

#[test]
fn a_write_takes_as_long_as_its_narrowest_path() {
    let paths = [
        ("file_system.bandwidth=1GB/s", 4e-3),
        ("file_system.node_bandwidth=500MB/s", 2e-3),
        ("file_system.latency=5ms", 5e-3),
        ("io_nodes.serves=2 --set io_nodes.link_bandwidth=250MB/s", 8e-3),
    ];
    for (keys, seconds) in paths {
        let done = run(4, &format!("--compute none --set {keys}")).scene("windows checkpoint 0").succeeds();
        assert_near(done.number("took="), seconds, 0.01, keys);
        let words = Vec::from_iter((0..500_000u64).flat_map(u64::to_ne_bytes));
        assert!(fs::read(done.leaves_only(&["data"]).path("data")).unwrap() == words);
    }
}

#[test]
fn opens_queue_and_a_write_overlaps_with_other_work() {
    let options = "--compute none --set file_system.bandwidth=1GB/s --set file_system.metadata_time=1ms";
    let done = run(4, options).scene("windows checkpoint 0.005").succeeds();
    assert_near(done.number("opened="), 4e-3, 0.01, "four opens");
    assert_near(done.number("took="), 5e-3, 0.01, "the longer of the write and the sleep");
    assert!(!done.err.contains("states no"), "{done}");
}

#[test]
fn the_shared_pointer_goes_by_simulated_time() {
    let done = run(5, "--compute none").scene("windows journal").succeeds().says(&["plain states no [file_system]"]);
    assert_eq!(fs::read_to_string(done.path("data")).unwrap(), "43210");
}

#[test]
fn a_trace_replays_exactly_and_the_profile_names_the_calls() {
    for (scene, call) in
        [("tickets", "MPI_Win_lock"), ("crowd get", "MPI_Win_fence"), ("checkpoint 0", "MPI_File_open")]
    {
        let call_with = |options| maquette(&format!("run -m blue-gene-p -n 6 --compute none {options}"));
        let done = call_with("--why --record trace --json result.json").scene(&format!("windows {scene}")).succeeds();
        let replay = maquette("replay -m blue-gene-p --json result.json").arg(done.path("trace")).succeeds();
        assert_eq!(replay.result()["seconds"], done.says(&[call]).result()["seconds"], "{scene}");
    }
}
