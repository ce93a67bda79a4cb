//! The tests in mpi4py's source, against its wheel, with NumPy, on two ranks. Each module has a run of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use xshell::cmd;

use super::{PASSED, Results, SKIPPED, Unit, launch};
use crate::host::require;
use crate::launcher::Launcher;
use crate::process::finish_within;
use crate::programs::once;

const RELEASE: &str = "mpi4py==4.1.2";
/// They need a second job.
const LEFT_OUT: [&str; 2] = ["test_spawn", "test_dynproc"];
const TIME_LIMIT: Duration = Duration::from_secs(600);

struct Module {
    name: String,
    main: PathBuf,
}

pub fn units(is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Box<dyn Unit>>> {
    let main = once("mpi4py-tests", "test/main.py", |sh| {
        require(&[("pip3", "python3-pip")])?;
        sh.set_var("PIP_DISABLE_PIP_VERSION_CHECK", "1");
        cmd!(sh, "pip3 install --quiet --only-binary=:all: --target site {RELEASE} numpy").run()?;
        cmd!(sh, "pip3 download --quiet --no-deps --no-binary=mpi4py {RELEASE}").run()?;
        let archive = format!("{}.tar.gz", RELEASE.replace("==", "-"));
        Ok(cmd!(sh, "tar xf {archive} --strip-components=1").run()?)
    })?;
    let files = xshell::Shell::new()?.read_dir(main.with_file_name(""))?;
    let names = files.iter().filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".py"));
    let names = names.filter(|name| name.starts_with("test_") && !LEFT_OUT.contains(name) && is_wanted(name));
    Ok(names.map(|name| Box::new(Module { name: name.to_owned(), main: main.clone() }) as _).collect())
}

impl Unit for Module {
    fn name(&self) -> &str {
        &self.name
    }

    fn run(&self, launcher: &Launcher, folder: &Path) -> Result<Results> {
        let mut command = launch(launcher, 2, folder)?;
        command.env("PYTHONPATH", self.main.with_file_name("../site"));
        command.args(["sh", "-c", r#"exec python3 "$@" 2>rank$PMI_RANK"#, "sh"]).arg(&self.main);
        let run = finish_within(command.args(["--no-builddir", "-v", &self.name]), TIME_LIMIT)?;
        fs::write(folder.join("log"), format!("{command:?}\n{}{}", run.stdout, run.stderr))?;

        let [mut results, second] =
            ["rank0", "rank1"].map(|log| parse(&fs::read_to_string(folder.join(log)).unwrap_or_default()));
        for (test, result) in &mut results {
            match second.get(test) {
                Some(other) if result != PASSED || other == SKIPPED => {}
                other => *result = other.map_or("rank 1 did not get there", String::as_str).to_owned(),
            }
        }
        if !run.succeeded() {
            results.insert(self.name.clone(), "the module's run failed".to_owned());
        }
        Ok(results)
    }
}

/// Reads `unittest`'s lines, such as `testRank (test_comm.TestCommSelf.testRank) ... ok`.
fn parse(log: &str) -> Results {
    let result = |line: &str| {
        let (test, verdict) = line.trim_start().strip_prefix("test")?.split_once(" (")?.1.split_once(')')?;
        let verdict = match verdict.split_once(" ... ")?.1 {
            "ok" | "expected failure" => PASSED,
            skipped if skipped.starts_with(SKIPPED) => SKIPPED,
            "" => "it did not end",
            failure => failure,
        };
        Some((test.to_owned(), verdict.to_owned()))
    };
    log.lines().filter_map(result).collect()
}
