//! Runs other projects' tests of MPI, and holds the results against those under real MPICH.
//!
//! Each result is kept in `target/xtask/suites`, beside its log. Those under MPICH are never taken twice.

mod mpi4py;
mod mpich;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::host::{input, shell_in};
use crate::launcher::{Launcher, Maquette};
use crate::programs::once;
use crate::report;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Suite {
    Mpich,
    Mpi4py,
}

/// Part of a suite. Real MPICH then runs only what fails here.
#[derive(Args, Default)]
pub struct Selection {
    /// Only the programs or modules whose names start so, such as `rma/`, `coll/allred` or `test_win`
    #[arg(long, value_name = "PREFIX")]
    only: Vec<String>,
    /// Run again only what did not pass the last time, or has never run
    #[arg(long)]
    failed: bool,
}

/// One command, which holds one test or many.
trait Unit {
    fn name(&self) -> &str;
    /// Runs it in an empty folder, where its output stays.
    fn run(&self, launcher: &Launcher, folder: &Path) -> Result<Results>;
}

/// For each test [`PASSED`], [`SKIPPED`] or a line about its failure.
type Results = BTreeMap<String, String>;

const PASSED: &str = "passed";
const SKIPPED: &str = "skipped";

#[derive(Default)]
struct Tally {
    passed: usize,
    /// Those of them that have not been run under MPICH.
    uncompared: usize,
    failures: Vec<(String, String)>,
}

pub fn run(maquette: Maquette, suites: &[Suite], selection: &Selection) -> Result<bool> {
    let (here, mut all_met) = (Launcher::Maquette(maquette), true);
    let is_wanted = |name: &str| selection.only.is_empty() || selection.only.iter().any(|it| name.starts_with(it));
    for &suite in suites {
        let (title, target, units) = match suite {
            Suite::Mpich => ("MPICH's test/mpi", 95.0, mpich::units(&is_wanted)?),
            Suite::Mpi4py => ("mpi4py's tests", 99.0, mpi4py::units(&is_wanted)?),
        };
        let (folder, mut tally) =
            (shell_in(&format!("suites/{suite:?}").to_lowercase())?.current_dir(), Tally::default());
        for (done, unit) in units.iter().enumerate() {
            eprintln!("[{}/{}] {}", done + 1, units.len(), unit.name());
            tally.add(&**unit, &here, &folder, selection)?;
        }
        if !units.is_empty() {
            all_met &= tally.report(title, target, &folder);
        }
    }
    Ok(all_met)
}

/// The command line up to a test, which runs in `folder`.
fn launch(launcher: &Launcher, ranks: u32, folder: &Path) -> Result<Command> {
    let mut command = launcher.command(ranks)?;
    if matches!(launcher, Launcher::Mpich) && ranks as usize > std::thread::available_parallelism()?.get() {
        let source = input("naps.c");
        let build = |sh: &xshell::Shell| Ok(xshell::cmd!(sh, "cc -O2 -shared -fPIC {source} -o naps.so").run()?);
        command.args(["-genv", "LD_PRELOAD"]).arg(once("naps", "naps.so", build)?);
    }
    command.current_dir(folder);
    Ok(command)
}

/// The results that a unit's folder holds.
fn kept(folder: &Path) -> Option<Results> {
    serde_json::from_slice(&fs::read(folder.join("results.json")).ok()?).ok()
}

fn run_afresh(unit: &dyn Unit, launcher: &Launcher, folder: &Path) -> Result<Results> {
    let sh = xshell::Shell::new()?;
    sh.remove_path(folder)?;
    sh.create_dir(folder)?;
    let results = unit.run(launcher, folder)?;
    fs::write(folder.join("results.json"), serde_json::to_vec_pretty(&results)?)?;
    Ok(results)
}

impl Tally {
    fn add(&mut self, unit: &dyn Unit, here: &Launcher, folder: &Path, selection: &Selection) -> Result<()> {
        let [own_folder, native_folder] = ["maquette", "native"].map(|side| folder.join(side).join(unit.name()));
        let is_clean = |results: &Results| results.values().all(|result| [PASSED, SKIPPED].contains(&&**result));
        let own = kept(&own_folder).filter(|results| selection.failed && is_clean(results));
        let own = own.map_or_else(|| run_afresh(unit, here, &own_folder), Ok)?;
        let is_whole = selection.only.is_empty() && !selection.failed;
        let native = match kept(&native_folder) {
            Some(native) => native,
            None if is_whole || !is_clean(&own) => run_afresh(unit, &Launcher::Mpich, &native_folder)?,
            None => {
                let passed = own.values().filter(|result| *result == PASSED).count();
                (self.passed, self.uncompared) = (self.passed + passed, self.uncompared + passed);
                return Ok(());
            }
        };
        for (test, _) in native.into_iter().filter(|(_, result)| result == PASSED) {
            match own.get(&test).map_or("not reached", String::as_str) {
                PASSED => self.passed += 1,
                result => self.failures.push((test, result.to_owned())),
            }
        }
        Ok(())
    }

    fn report(&self, title: &str, target: f64, folder: &Path) -> bool {
        report::table(title, &["Fails here, and passes under MPICH", "Cause"]);
        for (test, symptom) in &self.failures {
            let mut causes = include_str!("causes.tsv").lines().filter_map(|line| line.split_once('\t'));
            match causes.find(|(prefix, _)| test.starts_with(prefix)) {
                Some((_, cause)) => println!("| `{test}` | {cause} |"),
                None => println!("| `{test}` | **Unexplained:** {} |", symptom.replace('|', "/")),
            }
        }
        let total = self.passed + self.failures.len();
        let share = 100.0 * self.passed as f64 / total.max(1) as f64;
        println!("\n{} of {total} pass, which is {share:.1}%. The logs are in {}.", self.passed, folder.display());
        if self.uncompared > 0 {
            println!("Of those, {} have not been run under MPICH.", self.uncompared);
        }
        report::verdict(&format!("at least {target}% of those that pass under MPICH"), share >= target)
    }
}
