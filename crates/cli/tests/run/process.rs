//! A rank is an ordinary process, as under `mpiexec`.

use std::fs;

use crate::support::{BOTH_MODES, assert_near, command, maquette, program, repository, run};

#[test]
fn every_rank_gets_the_arguments_the_environment_and_the_folder() {
    let call = run(3, "").env("GREETING", "good day").scene("process surroundings -n 9 --help --");
    let done = call.arg("").arg("two words").arg("größe").succeeds();
    let folder = done.path("").canonicalize().unwrap();
    let line = |rank| format!("{rank} good day {} [-n] [9] [--help] [--] [] [two words] [größe]", folder.display());
    assert_eq!(done.sorted_lines(), [0, 1, 2].map(line));
}

#[test]
fn only_rank_0_reads_standard_input() {
    for mode in BOTH_MODES {
        for wrapper in ["", "env"] {
            let done = run(3, mode).input(&"line\n".repeat(50_000)).words(wrapper).scene("process input").succeeds();
            assert_eq!(done.sorted_lines(), ["0 read 250000", "1 read 0", "2 read 0"]);
        }
    }
}

#[test]
fn the_exit_status_is_the_programs() {
    run(4, "--json result.json").scene("process status").exits(7).says(&["rank 2", "7"]).leaves_only(&["result.json"]);
}

#[test]
fn a_program_is_found_on_the_path_and_need_not_use_mpi() {
    assert_eq!(run(3, "echo hi").succeeds().says(&["MPI_Init"]).out, "hi\n".repeat(3));
    run(3, "false").exits(1);
}

#[test]
fn wrappers_start_the_program() {
    let source = repository("crates/cli/tests/run/programs/wrapper.c");
    let linked = command("cc").words("-static -o static").arg(source).start().finish();
    for mode in BOTH_MODES {
        let mut calls = vec![
            run(4, mode).words("env nice"),
            run(4, mode).script(r#"exec "$@""#),
            run(4, mode).script(r#"cd /; sleep 0.01; "$@"; true"#),
            run(4, mode).arg(program("wrapper")),
        ];
        // Not every host has a static C library.
        calls.extend((linked.status == Some(0)).then(|| run(4, mode).arg(linked.path("static"))));
        for call in calls {
            assert_eq!(call.scene("process sum").succeeds().out, "sum 10\n");
        }
    }
}

#[test]
fn a_wrapper_knows_its_rank_and_has_the_last_word() {
    let done =
        run(3, "").script(r#""$@" > /dev/null; echo $PMI_RANK of $PMI_SIZE; exit 9"#).scene("process sum").exits(9);
    assert_eq!(done.sorted_lines(), ["0 of 3", "1 of 3", "2 of 3"]);
}

#[test]
fn a_wrapper_knows_its_place_in_its_node() {
    let open_mpi = "$@RANK $@LOCAL_RANK $@LOCAL_SIZE $@SIZE".replace('@', "OMPI_COMM_WORLD_");
    for names in ["$PMI_RANK $MPI_LOCALRANKID $MPI_LOCALNRANKS $PMI_SIZE", &open_mpi] {
        let done = maquette("run -m blue-gene-p -n 6").script(&format!("echo {names}")).succeeds();
        assert_eq!(done.sorted_lines(), ["0 0 4 6", "1 1 4 6", "2 2 4 6", "3 3 4 6", "4 0 2 6", "5 1 2 6"]);
    }
}

#[test]
fn a_wrapper_runs_two_programs_in_turn_and_their_times_add_up() {
    for mode in BOTH_MODES {
        let call = run(4, mode).words("--json result.json").script(r#""$1" nap 1000 && "$1" nap 2000"#);
        let done = call.arg(program("process")).succeeds();
        assert_eq!(done.out, "sum 10\nsum 10\n");
        assert_near(done.result()["seconds"].as_f64().unwrap(), 3000.0, 0.01, mode);
    }
}

#[test]
fn a_wrapper_pipes_the_output_through_tee() {
    for mode in BOTH_MODES {
        let done = run(4, mode).script(r#""$@" | tee log.$PMI_RANK"#).scene("process sum").succeeds();
        assert_eq!([&done.out, &fs::read_to_string(done.path("log.0")).unwrap()], ["sum 10\n"; 2]);
    }
}

#[test]
fn a_crash_under_a_wrapper_ends_the_run() {
    run(4, "").script(r#""$@"; exit $?"#).scene("failures rank_2 raises 11").exits(139).says(&["rank 2", "SIGSEGV"]);
}

#[test]
fn a_rank_has_children() {
    for mode in BOTH_MODES {
        let done = run(2, mode).scene("process children").succeeds().leaves_only(&[]);
        assert_eq!(done.sorted_lines(), ["fork", "fork", "popen", "popen", "sum 3", "system", "system"]);
    }
}

#[test]
fn threads_wait_for_deadlines_and_call_mpi_in_turn() {
    for mode in BOTH_MODES {
        assert_eq!(run(2, mode).scene("process threads").succeeds().out, "sum 3\nsum 3\n");
    }
}
