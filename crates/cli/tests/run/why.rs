//! `--why` on real programs.

use std::fs;

use serde_json::Value;

use crate::support::{assert_near, command, maquette, repository, run};

/// Runs an example as its header says, and then fixed.
fn assert_found(name: &str, cause: &str, cure: &str, function: &str) -> Value {
    let path = repository(&format!("examples/faults/{name}.c"));
    let source = fs::read_to_string(&path).unwrap();
    let words = source.split_once(" *   maquette ").unwrap().1.split_once(" examples/").unwrap().0;
    let [faulty, fixed] = ["", "fixed"].map(|argument| {
        maquette(words).words("--compute none --json result.json").arg(&path).words(argument).succeeds().result()
    });
    let verdict = &faulty["analysis"]["verdict"];
    let site = &faulty["analysis"]["sites"][verdict["site"].as_u64().unwrap() as usize];
    let line = 1 + source.lines().position(|line| line.ends_with("/* fault */")).unwrap();
    assert_eq!((&verdict["cause"], &site["line"], &site["function"]), (&cause.into(), &line.into(), &function.into()));
    assert_eq!(verdict["seconds"], faulty["seconds"]);
    let gained = faulty["seconds"].as_f64().unwrap() - fixed["seconds"].as_f64().unwrap();
    assert_near(verdict["gains"][cure]["saved_seconds"].as_f64().unwrap(), gained, 0.1, name);
    faulty
}

#[test]
fn planted_imbalance() {
    let regions = &assert_found("imbalance", "imbalance", "balance", "main")["analysis"]["regions"];
    assert_eq!((&regions[0]["name"], &regions[0]["count"], &regions[1]), (&"relax".into(), &512.into(), &Value::Null));
}

#[test]
fn planted_latency() {
    assert_found("latency", "latency", "latency", "sum_up");
}

#[test]
fn planted_bandwidth() {
    assert_found("bandwidth", "bandwidth", "bandwidth", "exchange");
}

#[test]
fn planted_placement() {
    assert_found("placement", "placement", "placement", "exchange");
}

#[test]
fn the_verdict_in_the_manual() {
    let page = fs::read_to_string(repository("docs/why.md")).unwrap();
    let block = page.split_once("$ maquette ").unwrap().1.split_once("```").unwrap().0;
    let (line, shown) = block.split_once("\n...\n").unwrap();
    let (words, file) = line.rsplit_once(' ').unwrap();
    maquette(words).arg(repository(file)).succeeds().says(&[shown]);
}

#[test]
fn sites_in_a_cpp_library_have_their_names() {
    let library = "#include <mpi.h>\nnamespace solver { struct Grid { int meet(int); };\n\
                   int Grid::meet(int step) {\n  MPI_Barrier(MPI_COMM_WORLD);\n  return step; } }\n";
    let program = "#include <mpi.h>\nnamespace solver { struct Grid { int meet(int); }; }\n\
                   int main() { MPI_Init(0, 0); MPI_Pcontrol(1, 12345L); solver::Grid().meet(0); MPI_Finalize(); }\n";
    let script = "$0 cc -g -shared -fPIC grid.cpp -o libgrid.so && $0 cc main.cpp -L. -lgrid -Wl,-rpath,$PWD -o app";
    let call = command("sh").file("grid.cpp", library).file("main.cpp", program);
    let built = call.arg("-c").arg(script).arg(crate::support::MAQUETTE).succeeds();
    let done = run(2, "--why --compute none").arg(built.path("app")).succeeds();
    done.says(&["MPI_Barrier at grid.cpp:4 in solver::Grid::meet", "MPI_Pcontrol(1)"]);
}

#[test]
fn a_fortran_wrapper_is_seen_through() {
    let wrapper = "#include <mpi.h>\nvoid mpi_barrier_(int *comm, int *error) { *error = PMPI_Barrier(*comm); }\n";
    let program = "#include <mpi.h>\nvoid mpi_barrier_(int *, int *);\n\
                   int main() { int comm = MPI_COMM_WORLD, error; MPI_Init(0, 0);\n\
                   mpi_barrier_(&comm, &error);\nmpi_barrier_(&comm, &error);\nMPI_Finalize(); }\n";
    let script = "$0 cc -O2 -shared -fPIC w.c -o libmpifort.so && $0 cc -g a.c -L. -lmpifort -Wl,-rpath,$PWD -o app";
    let call = command("sh").file("w.c", wrapper).file("a.c", program);
    let built = call.arg("-c").arg(script).arg(crate::support::MAQUETTE).succeeds();
    run(2, "--why --compute none").arg(built.path("app")).succeeds().says(&["a.c:4 in main", "a.c:5 in main"]);
}

#[test]
fn a_trace_keeps_its_lines() {
    let example = repository("examples/faults/latency.c");
    let recorded = run(4, "--compute none --record saved").arg(example).succeeds();
    let replay = maquette("replay -m frontera --why").arg(recorded.path("saved")).succeeds();
    replay.says(&["Latency holds it back", "MPI_Allreduce at latency.c:12 in sum_up"]);
}

#[test]
fn the_last_to_enter_a_hardware_broadcast_is_on_the_critical_path() {
    let program = "#include <mpi.h>\n#include <unistd.h>\nint main() { int rank; MPI_Init(0, 0);\n\
                   MPI_Comm_rank(MPI_COMM_WORLD, &rank); if (rank == 2) usleep(1000);\n\
                   MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD); MPI_Finalize(); }\n";
    let call = maquette("run -m blue-gene-p -n 4 --ppn 1 --compute none --why --json result.json late.c");
    let path = &call.file("late.c", program).succeeds().result()["analysis"]["critical_path"];
    assert_near(path["computation_seconds"].as_f64().unwrap(), 1e-3, 0.01, "the sleep on the path");
}

#[test]
fn a_call_counts_once_however_much_it_does() {
    let calls = &run(4, "--compute none --why --json result.json").scene("windows counted").succeeds().result();
    let calls = calls["analysis"]["calls"].as_array().unwrap();
    let names = "Intercomm_create Allreduce Win_create Put Win_fence Win_free Ineighbor_alltoall File_open File_close";
    for name in names.split(' ').map(|name| format!("MPI_{name}")) {
        assert_eq!(calls.iter().find(|row| row["call"] == *name).unwrap()["count"], 4 * 3, "{name}");
    }
}

#[test]
fn a_workload_has_a_verdict_too() {
    maquette("bench allreduce -m archer2 -n 64 --ppn 1 --size 8 --why")
        .succeeds()
        .says(&["Latency holds it back", "Look at MPI_Allreduce."]);
}
