//! Hybrid programs. Their work is sleep, so no test depends on the host's speed.

use crate::manual::{block_with, run_line};
use crate::support::{BOTH_MODES, Call, Done, MAQUETTE, PLAIN, assert_near, command, maquette, repository, run};

fn openmp(call: Call, scene: &str) -> Call {
    let source = repository("crates/cli/tests/run/programs/openmp.c");
    call.env("CPATH", repository("crates/mpi/tests")).arg(source).words(scene)
}

#[track_caller]
fn assert_times(done: &Done, times: &[(&str, f64)]) {
    for (name, seconds) in times {
        assert_near(done.number(&format!("{name}=")), *seconds, 0.01, name);
    }
}

#[test]
fn threads_call_mpi_at_once() {
    for (ranks, mode) in [2, 5].into_iter().zip(BOTH_MODES) {
        run(ranks, mode).scene("multiple calls").succeeds().prints(&["ok"]);
    }
}

#[test]
fn each_thread_that_waits_in_mpi_has_its_own_time() {
    let done = run(2, "--compute none").scene("multiple timing").succeeds();
    assert_times(&done, &[("thread1", 1.0), ("thread2", 2.0), ("thread0", 3.0)]);
}

#[test]
fn a_deadlock_needs_every_thread_to_be_stuck() {
    run(2, "--compute none").scene("multiple late").succeeds();
    for scene in ["multiple deadlock", "multiple deadlock_aside"] {
        run(2, "--compute none").scene(scene).exits(1).says(&["deadlock", "rank 1: in MPI_Recv"]);
    }
}

#[test]
fn threads_that_look_for_work_get_a_warning() {
    let warns = |scene| run(16, "--compute-scale 1 --threads 64").scene(scene).succeeds().err.contains("steal work");
    assert_eq!((warns("multiple steal"), warns("multiple late")), (true, false));
}

#[test]
fn the_constructs_of_openmp_share_time_as_on_four_cores() {
    let done = openmp(run(1, "--compute none --threads 4"), "constructs").succeeds();
    assert_times(&done, &[("even", 2.0), ("uneven", 6.0), ("dynamic", 3.0), ("phases", 4.0), ("critical", 4.0)]);
    assert_times(&done, &[("locks", 6.0), ("tasks", 3.0), ("chains", 3.0), ("taskloop", 2.0)]);
}

#[test]
fn threads_go_on_while_their_master_waits_in_mpi() {
    assert_times(&openmp(run(2, "--compute none --threads 4"), "overlap").succeeds(), &[("overlap", 3.0)]);
}

#[test]
fn a_list_of_threads_is_swept_and_leaves_room_for_fewer_ranks() {
    let options = "-n 4 --threads 1,64 --compute none --json result.json";
    let done = openmp(maquette("run -m").arg(PLAIN).words(options), "share {threads}").succeeds();
    let result: serde_json::Value = serde_json::from_slice(&std::fs::read(done.path("result.json")).unwrap()).unwrap();
    for (index, (threads, nodes, seconds)) in [(1, 1, 64.0), (64, 2, 1.0)].into_iter().enumerate() {
        let row = &result["runs"][index];
        assert_eq!((&row["threads"], &row["nodes"]), (&threads.into(), &nodes.into()), "{row}");
        assert_near(row["seconds"].as_f64().unwrap(), seconds, 0.01, "seconds");
    }
}

#[test]
fn threads_that_do_not_fit_on_a_node_are_refused() {
    let refused = maquette("run -m blue-gene-p -n 8 --ppn 2 --threads 4 true").exits(2);
    refused.says(&["4 cores, too few for 2 ranks of 4 threads", "--ppn 1"]);
}

#[test]
fn the_example_of_the_manual() {
    let block = block_with("docs/threads.md", "$ maquette ");
    run_line(block.lines().next().unwrap()).prints(&["3.141593"]).says(&["8 ranks of 4 threads on 8 nodes"]);
}

#[test]
fn a_timeout_ends_a_run_whose_output_nobody_reads() {
    for errors in ["", "2>&3"] {
        let script = format!(r#"mkfifo pipe; exec 3<>pipe; exec "$0" run -m "$1" -n 1 --timeout 0.5 yes >&3 {errors}"#);
        command("sh").arg("-c").arg(script).arg(MAQUETTE).arg(PLAIN).exits(124);
    }
}
