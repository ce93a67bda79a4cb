//! The drop-in commands, jobs of several programs, and the options that find bugs.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Call, Done, command, maquette, program, repository, run};

fn mpiexec(flags: &str) -> Call {
    maquette("mpiexec").words(flags)
}

/// `programs/latent.c` as `app`, compiled with these flags.
fn build(compiler: Call, flags: &str) -> Done {
    let source = repository("crates/cli/tests/run/programs/latent.c");
    compiler.words(flags).words("-o app -I").arg(repository("crates/mpi/tests")).arg(source).succeeds()
}

#[test]
fn it_needs_no_machine_and_adds_nothing_to_the_output() {
    let done = mpiexec("--oversubscribe -np 2 -l -x COLOUR=red --bind-to none").scene("latent introduce a").succeeds();
    assert_eq!(done.sorted_lines(), ["[0] 0/2 part 0 a red", "[1] 1/2 part 0 a red"]);
    assert_eq!(done.err, "");
    mpiexec("-n 2 -ppn 1").env("MAQUETTE_OPTIONS", "-m fugaku").scene("latent race").succeeds().says(&["on 2 nodes"]);
    mpiexec("-n 2 --frob").scene("latent race").exits(2).says(&["no flag --frob", "--help"]);
    mpiexec("--help").succeeds().prints(&["-genv"]);
}

#[test]
fn several_programs_are_one_job() {
    let app = program("latent").display().to_string();
    let parts = [format!("{app} introduce a"), format!("-env COLOUR red -n 1 {app} introduce b")];
    let expected = ["0/3 part 0 a none", "1/3 part 0 a none", "2/3 part 1 b red"];
    let file = format!("\u{feff}# two\r\n-n 2 {}\r\n\r\n{}\r\n", parts[0], parts[1]);
    for call in [
        mpiexec("-n 2").words(&parts.join(" : ")),
        run(2, "").words(&parts.join(" : ")),
        mpiexec("-configfile job").file("job", &file),
    ] {
        assert_eq!(call.succeeds().sorted_lines(), expected);
    }
    assert_eq!(mpiexec("-wdir / pwd").succeeds().out, "/\n");
    mpiexec("-wdir absent pwd").exits(2).says(&["no folder absent"]);
    mpiexec("true : ./absent").exits(2).says(&["./absent does not exist"]);
}

#[test]
fn the_users_search_path_does_not_hide_the_library() {
    let flags = "-genv LD_LIBRARY_PATH /a -genv LD_PRELOAD libm.so.6 -n 2";
    mpiexec(flags).scene("latent introduce a").succeeds().prints(&["1/2"]);
    mpiexec(flags).scene("latent introduce a :").scene("latent introduce b").succeeds().prints(&["2/3"]);
}

#[test]
fn the_drop_in_compiles_and_runs_and_spares_another_mpi() {
    let written = maquette("drop-in").arg("it's here").succeeds();
    let at = |name: &str| written.path("it's here").join(name);
    let built = build(command(at("bin/mpicc")), "");
    command(at("bin/mpirun")).words("-np 2").arg(built.path("app")).words("introduce a").succeeds().prints(&["1/2"]);
    command(built.path("app")).words("introduce alone").succeeds().prints(&["0/1 part 0 alone"]);
    command(built.path("app")).words("introduce a").env("PMI_RANK", "0").exits(1).says(&["maquette run"]);
    command(at("bin/mpicxx")).arg("-show").succeeds().prints(&["c++ -I\"", "it's here/lib\" -lmpi"]);

    maquette("drop-in").arg(at("")).succeeds();
    fs::write(at("bin/mpicc"), "another").unwrap();
    maquette("drop-in").arg(at("")).exits(2).says(&["mpicc exists, and is not maquette's"]);
    assert_eq!(fs::read_to_string(at("bin/mpicc")).unwrap(), "another");
}

#[test]
fn the_drop_in_hands_fortran_to_mpich_or_says_that_there_is_none() {
    let lacking = maquette("drop-in mpi").env("PATH", "/nowhere").succeeds();
    command(lacking.path("mpi/bin/mpifort")).arg("a.f90").exits(1).says(&["libmpich-dev", "maquette drop-in again"]);

    let call = command("sh").file("mpifort", "#!/bin/sh\nMPICH_VERSION=4\necho $*");
    let script = "chmod +x mpifort && PATH=$PWD $0 drop-in mpi && mpi/bin/mpif90 a.f90";
    call.arg("-c").arg(script).arg(crate::support::MAQUETTE).succeeds().prints(&["mpi/lib -Wl,", "mpi/lib a.f90"]);
}

#[test]
fn shuffling_finds_every_order_and_repeats_each() {
    let order = |seed: u32| mpiexec(&format!("-n 4 --shuffle {seed}")).scene("latent race").succeeds().out;
    let orders = Vec::from_iter((0..24).map(order));
    assert_eq!(BTreeSet::from_iter(&orders).len(), 6, "{orders:?}");
    assert_eq!(orders[..4], Vec::from_iter((0..4).map(order)));
}

#[test]
fn shuffling_shows_a_deadlock_that_buffers_hide() {
    mpiexec("-n 2").scene("latent head_on").succeeds();
    mpiexec("-n 2 --shuffle 5").scene("latent head_on").exits(1).says(&["deadlock", "in MPI_Send", "--shuffle 5"]);
}

#[test]
fn address_sanitizer_works_even_behind_a_script() {
    let built = build(maquette("cc"), "-g -fsanitize=address");
    assert_eq!(mpiexec("-n 3").arg(built.path("app")).words("introduce a").succeeds().err, "");
    let line = format!("{} overflow", built.path("app").display());
    mpiexec("-n 2").script(&line).exits(1).says(&["heap-buffer-overflow", "rank 1"]);
}

#[test]
fn coverage_adds_up_over_the_ranks() {
    let built = build(maquette("cc"), "--coverage");
    mpiexec("-n 5").arg(built.path("app")).words("introduce a").succeeds();
    let counts = command("gcov").arg("--stdout").arg(built.path("app-latent.gcda")).succeeds();
    let line = counts.out.lines().find(|line| line.contains("MPI_APPNUM"));
    assert!(line.is_some_and(|line| line.trim().starts_with("5:")), "{counts}");
}

#[test]
fn gdb_needs_a_rank_of_the_job() {
    mpiexec("-n 2 --gdb 2").scene("latent race").exits(2).says(&["from 0 to 1"]);
    mpiexec("-n 2 --gdb 1").env("PATH", "/absent").scene("latent race").exits(2).says(&["needs gdb"]);
}
