//! Checks other languages, other ABIs and the drop-in commands, each with other people's compilers and headers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::host::{MPICC, input, require, root, shell_in};
use crate::launcher::{Launcher, Maquette};
use crate::process::succeed;
use crate::{programs, report};

const PYTHON_RANKS: u32 = 1024;
const PYTHON_LIMIT: Duration = Duration::from_secs(60);

const RSMPI_MANIFEST: &str = r#"
workspace = {}
package = { name = "tried", edition = "2024" }
dependencies = { mpi = { version = "0.8", default-features = false } }
profile = { dev = { debug = false } }
"#;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Check {
    /// mpif.h, mpi and mpi_f08, on the host's MPICH and on MPICH 5
    Fortran,
    /// The MPI:: classes, on the same two
    Cpp,
    /// OpenCoarrays
    Coarrays,
    /// rsmpi, built on the host's MPICH and on the drop-in commands
    Rust,
    /// The library's own tests, built with Open MPI's header
    OpenMpi,
    /// The same with the header of the standard ABI
    StandardAbi,
    /// A project's CTest suite, on the drop-in commands
    Cmake,
    /// One rank under gdb
    Gdb,
    /// mpi4py on 1,024 ranks
    Python,
}

pub fn run(maquette: &Maquette, checks: &[Check]) -> Result<bool> {
    report::table("Languages and ABIs", &["Check", "Result"]);
    let mut failures = Vec::new();
    for check in checks {
        let name = check.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        let bench = Bench { maquette, sh: shell_in(&format!("languages/{name}"))? };
        bench.sh.read_dir(".")?.iter().try_for_each(|old| bench.sh.remove_path(old))?;
        let result = match check {
            Check::Fortran => bench.fortran(),
            Check::Cpp => bench.cpp(),
            Check::Coarrays => bench.coarrays(),
            Check::Rust => bench.rust(),
            Check::OpenMpi => bench.open_mpi(),
            Check::StandardAbi => bench.standard_abi(),
            Check::Cmake => bench.cmake(),
            Check::Gdb => bench.gdb(),
            Check::Python => bench.python(),
        };
        println!("| {name} | {} |", result.as_deref().unwrap_or("**failed**"));
        failures.extend(result.context(name).err());
    }
    failures.iter().for_each(|error| eprintln!("\n{error:#}"));
    println!();
    Ok(report::verdict("every check passes", failures.is_empty()))
}

struct Bench<'a> {
    maquette: &'a Maquette,
    sh: Shell,
}

/// The flags that build with the libraries of a prefix, whose own wrappers want compilers that it lacks.
fn flags_for(prefix: &Path, libraries: &[&str]) -> Vec<String> {
    let prefix = prefix.display();
    let paths = [format!("-I{prefix}/include"), format!("-L{prefix}/lib"), format!("-Wl,-rpath,{prefix}/lib")];
    paths.into_iter().chain(libraries.iter().map(|name| format!("-l{name}"))).collect()
}

impl Bench<'_> {
    /// Runs a program that prints `ok`, and says how long that took.
    fn prints_ok(&self, ranks: u32, command: &[&dyn AsRef<OsStr>]) -> Result<Duration> {
        let mut launcher = Launcher::Maquette(self.maquette.clone()).command(ranks)?;
        let run = succeed(launcher.current_dir(self.sh.current_dir()).args(command))?;
        ensure!(run.stdout == "ok\n", "{launcher:?} printed {:?}", run.stdout);
        Ok(run.wall)
    }

    fn works(&self, program: &str) -> Result<()> {
        [2, 16].into_iter().try_for_each(|ranks| self.prints_ok(ranks, &[&format!("./{program}")]).map(drop))
    }

    fn fortran(&self) -> Result<String> {
        require(&[MPICC, ("gfortran", "gfortran")])?;
        let (sh, source) = (&self.sh, input("bindings.F90"));
        let five = &flags_for(&programs::conda()?, &["mpifort", "mpi"]);
        let gfortran = programs::conda_gfortran()?;
        for binding in ["77", "90", "8"] {
            let flags = &["-w", "-fallow-argument-mismatch", &format!("-DBINDING={binding}")];
            cmd!(sh, "mpifort.mpich {flags...} {source} -o host-{binding}").quiet().run()?;
            self.works(&format!("host-{binding}"))?;
            cmd!(sh, "{gfortran} {flags...} {source} -o five-{binding} {five...}").quiet().run()?;
            self.works(&format!("five-{binding}"))?;
        }
        Ok("three bindings work on two versions of MPICH".to_owned())
    }

    fn cpp(&self) -> Result<String> {
        require(&[MPICC, ("c++", "g++")])?;
        let (sh, source, five) = (&self.sh, input("classes.cpp"), flags_for(&programs::conda()?, &["mpicxx", "mpi"]));
        cmd!(sh, "mpicxx.mpich {source} -o host").quiet().run()?;
        cmd!(sh, "c++ {source} -o five {five...} -Wl,--allow-shlib-undefined").quiet().run()?;
        self.works("host")?;
        self.works("five")?;
        Ok("the classes work on two versions of MPICH".to_owned())
    }

    fn coarrays(&self) -> Result<String> {
        require(&[MPICC, ("gfortran", "gfortran")])?;
        let (sh, source, library) = (&self.sh, input("coarrays.f90"), programs::coarrays()?);
        let folder = programs::libraries_of(&library);
        cmd!(sh, "gfortran -fcoarray=lib {source} {library} -Wl,-rpath,{folder} -o images").quiet().run()?;
        self.works("images").and(Ok("puts, gets, locks and collectives work".to_owned()))
    }

    fn rust(&self) -> Result<String> {
        require(&[MPICC])?;
        let (sh, maquette, cargo) = (&self.sh, self.maquette.path(), env!("CARGO"));
        sh.write_file("Cargo.toml", RSMPI_MANIFEST)?;
        sh.write_file("src/main.rs", sh.read_file(input("rsmpi.rs"))?)?;
        let (libclang, target) = (programs::libclang()?, shell_in("programs/rsmpi")?.current_dir());
        let drop_in = cmd!(sh, "{maquette} drop-in mpi").read()? + "/bin/mpicc";
        let headers = format!("-I{}", cmd!(sh, "cc -print-file-name=include").quiet().read()?);
        for mpicc in [MPICC.0, &drop_in] {
            // It does not notice that the variable has changed.
            cmd!(sh, "{cargo} clean --quiet --package mpi-sys --target-dir {target}").quiet().run()?;
            let build = cmd!(sh, "{cargo} build --quiet --target-dir {target}").env("MPICC", mpicc).quiet();
            let build = build.env("LIBCLANG_PATH", &libclang).env("BINDGEN_EXTRA_CLANG_ARGS", &headers);
            build.env("LD_LIBRARY_PATH", programs::libraries_of(&libclang)).run()?;
            sh.copy_file(target.join("debug/tried"), ".")?;
            self.works("tried")?;
        }
        Ok("rsmpi works with MPICH's header and with maquette's".to_owned())
    }

    fn open_mpi(&self) -> Result<String> {
        let prefix = programs::open_mpi()?;
        let flags = [format!("-I{}/include", prefix.display()), "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0".to_owned()];
        // The library's own needs are not unpacked, and it is not there when the programs run.
        let library = [format!("{}/../libmpi.so.40", prefix.display()), "-Wl,--allow-shlib-undefined".to_owned()];
        let flags = &[flags, library].concat();

        let (sh, source, classes) = (&self.sh, input("project/sum.c"), prefix.join("../libmpi_cxx.so.40"));
        cmd!(sh, "c++ -xc++ {source} -xnone -o plain {flags...} {classes}").quiet().ignore_stderr().run()?;
        succeed(self.maquette.run("blue-gene-p", 3).arg(sh.current_dir().join("plain")).arg("3"))?;
        self.own_tests(flags)
    }

    /// MPICH 5 ships the header that the MPI Forum publishes. Its real library is on the programs' `DT_RPATH`.
    fn standard_abi(&self) -> Result<String> {
        let prefix = programs::conda()?;
        self.sh.copy_file(prefix.join("include/mpi_abi.h"), "mpi.h")?;
        let own = [
            "-I.",
            "-DMPI_Comm_c2f=MPI_Comm_toint",
            "-DMPI_Comm_f2c=MPI_Comm_fromint",
            "-Wl,--disable-new-dtags,--allow-shlib-undefined",
        ]
        .map(str::to_owned);
        self.own_tests(&[&own[..], &flags_for(&prefix, &["mpi_abi"])].concat())
    }

    /// Those that use what the header lacks are left out, and named.
    fn own_tests(&self, flags: &[String]) -> Result<String> {
        let (sh, tests) = (&self.sh, root().join("crates/mpi/tests"));
        let (mut passed, mut left_out, mut failures) = (0, Vec::new(), Vec::new());
        for source in sh.read_dir(tests.join("programs"))? {
            let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let compiler = cmd!(sh, "cc -pthread -I{tests} {source} -o {name} {flags...} -lm").quiet().ignore_status();
            match compiler.output()? {
                built if built.status.success() => match self.works(&name) {
                    Ok(()) => passed += 1,
                    Err(error) => failures.push(format!("{error:#}")),
                },
                refused => {
                    sh.write_file(format!("{name}.log"), refused.stderr)?;
                    left_out.push(name);
                }
            }
        }
        ensure!(failures.is_empty() && passed > 0, "{passed} programs pass\n{}", failures.join("\n"));
        let left_out = if left_out.is_empty() { "none".to_owned() } else { left_out.join(", ") };
        Ok(format!("{passed} programs pass; beyond this header: {left_out}"))
    }

    fn cmake(&self) -> Result<String> {
        require(&[("cmake", "cmake"), ("make", "make"), ("c++", "g++"), ("gfortran", "gfortran"), MPICC])?;
        let (sh, maquette, project) = (&self.sh, self.maquette.path(), input("project"));
        let prefix = PathBuf::from(cmd!(sh, "{maquette} drop-in mpi").read()?);
        for line in [
            cmd!(sh, "cmake -S {project} -B build -DMPI_HOME={prefix}"),
            cmd!(sh, "cmake --build build"),
            cmd!(sh, "ctest --test-dir build --output-on-failure --no-tests=error"),
        ] {
            succeed(&mut Command::from(line))?;
        }
        Ok("FindMPI accepts them, and the tests pass".to_owned())
    }

    fn gdb(&self) -> Result<String> {
        require(&[("gdb", "gdb")])?;
        let (sh, maquette, source) = (&self.sh, self.maquette.path(), input("project/sum.c"));
        cmd!(sh, "{maquette} cc -g {source} -o sum").quiet().run()?;
        let session = "break MPI_Finalize\ncontinue\nup\nprint ranks\ncontinue\n";
        let said = cmd!(sh, "{maquette} mpiexec -n 5 --gdb 3 ./sum 5").stdin(session).read()?;
        ensure!(said.contains("$1 = 5") && said.contains("exited normally"), "gdb said:\n{said}");
        Ok("a breakpoint is reached, and a variable read".to_owned())
    }

    fn python(&self) -> Result<String> {
        let wall = self.prints_ok(PYTHON_RANKS, &[&programs::conda()?.join("bin/python"), &input("ring.py")])?;
        let text = format!("{PYTHON_RANKS} ranks take {:.0} s", wall.as_secs_f64());
        ensure!(wall < PYTHON_LIMIT, "{text}, and should take under {PYTHON_LIMIT:?}");
        Ok(text)
    }
}
