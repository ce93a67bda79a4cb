//! Slurm's and NQSII's commands, for a centre of `maquette serve`.
//!
//! Each command is a link to the `maquette` binary in the centre's state folder. It speaks only the centre's JSON API.

mod calendar;
mod client;
mod flags;
mod ledger;
mod links;
mod nqs;
mod script;
mod slurm;
mod step;
mod template;
mod values;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;

use maquette_api::Submission;
use miette::{Report, Result, bail};

pub use crate::client::Client;
use crate::flags::{Flags, Help, Later};
pub use crate::links::{called_as, install, shell};
pub use crate::step::{Mpirun, mpirun};

/// The release of Slurm whose options and output are followed.
const SLURM_VERSION: &str = "23.02.8";

struct Command {
    name: &'static str,
    help: Help,
    later: Later,
    run: fn(Flags) -> Result<u8>,
}

fn commands() -> impl Iterator<Item = &'static Command> {
    slurm::COMMANDS.iter().chain(nqs::COMMANDS)
}

/// Runs the command that [`called_as`] gave, other than `mpirun` and `mpiexec`. Returns the status to exit with.
pub fn run(name: &str, words: Vec<OsString>) -> Result<u8> {
    if name == links::HOSTNAME {
        return step::hostname(words);
    } else if name == links::MODULE {
        say(&format!(
            "module: this centre has no modules, so `{}` does nothing",
            words.join(OsStr::new(" ")).display()
        ));
        return Ok(0);
    }
    let Some(command) = commands().find(|command| command.name == name) else {
        let names = Vec::from_iter(commands().map(|command| command.name)).join(", ");
        bail!(help = format!("it has {names}, mpirun and mpiexec"), "this centre has no {name}");
    };
    let flags = Flags::parse(command.help, words, command.later)?;
    if flags.has("--help") {
        return print(&flags::help_text(command.help));
    } else if flags.has("--version") {
        return print(&format!("slurm {SLURM_VERSION}\n"));
    }
    for cluster in flags.list("--clusters").into_iter().filter(|&cluster| cluster != "all") {
        let ours = Client::here()?.status()?.machine;
        if cluster != ours {
            bail!(help = format!("the only one is {ours}"), "No cluster '{cluster}' known by database");
        }
    }
    (command.run)(flags)
}

/// Says what went wrong as Slurm's commands do, and returns the status to exit with.
pub fn complain(name: &str, error: &Report) -> u8 {
    let causes = Vec::from_iter(error.chain().map(ToString::to_string)).join(": ");
    say(&format!("{name}: error: {causes}"));
    error.help().inspect(|help| say(&format!("help: {help}")));
    1
}

/// What a script with `#SBATCH` or `#PBS` directives asks for, if it is submitted in `folder` at the time `now`.
pub fn read_script(text: &str, folder: &Path, now: maquette_api::Seconds) -> Result<Submission> {
    let mut job = Submission { script: script::cleaned(text)?, folder: folder.into(), ..Submission::default() };
    let now = || Ok(now);
    let mut flags = Flags::parse(slurm::SBATCH, Vec::new(), Later::Theirs)?;
    slurm::read_directives(&mut flags, &mut job, &now)?;
    if let Some(name) = flags.last_of(&["--exclude", "--test-only", "--wrap"]) {
        bail!("option '{name}' is supported only by sbatch itself");
    }
    job.environment.insert(links::NO_SLURM.0.into(), links::NO_SLURM.1.into());
    Ok(job)
}

/// Writes to standard output, whose reader may stop early. Returns the status of success.
fn print(text: &str) -> Result<u8> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => bail!("can't write to standard output: {error}"),
        _ => Ok(0),
    }
}

fn say(line: &str) {
    let _nobody_to_tell = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A user's text can't begin a row of its own, nor steer a terminal.
fn inert(text: String) -> String {
    if text.contains(char::is_control) { text.replace(char::is_control, "?") } else { text }
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
