//! `maquette shell`, and the commands that this binary is when it is called through a centre's links.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use maquette_api::StateFolder;
use maquette_commands::Mpirun;
use miette::{Result, bail, miette};

use crate::line::Line;
use crate::mpiexec::Mpiexec;

#[derive(clap::Args)]
pub struct Shell {
    /// The centre's folder [default: that of `maquette serve`]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Run this with /bin/sh, and exit with its status
    #[arg(short, value_name = "COMMAND", allow_hyphen_values = true)]
    command: Option<OsString>,
    /// The accounting name to submit under [default: the centre's owner]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
}

impl Shell {
    pub fn execute(self) -> Result<u8> {
        let state = StateFolder::choose(self.state);
        let program = env::var_os("SHELL").filter(|shell| !shell.is_empty() && self.command.is_none());
        let program = program.unwrap_or("/bin/sh".into());
        let mut shell = maquette_commands::shell(&state, &program, self.user.as_deref())?;
        match self.command {
            Some(command) => drop(shell.arg("-c").arg(command)),
            None => crate::say("maquette: sbatch, squeue, qsub and the others now go to this centre, until `exit`\n"),
        }
        bail!("can't start {}: {}", program.display(), shell.exec())
    }
}

/// If this process is one of a centre's commands, runs it and returns its status.
pub fn play_command() -> Option<u8> {
    let (name, words) = (maquette_commands::called_as()?, env::args_os().skip(1).collect());
    let status = if name.starts_with("mpi") { mpirun(words) } else { maquette_commands::run(name, words) };
    Some(status.unwrap_or_else(|error| maquette_commands::complain(name, &error)))
}

fn mpirun(mut words: Vec<OsString>) -> Result<u8> {
    if let Some(status) = Mpiexec::answer_question(&words) {
        return status;
    }
    let (nodes, nec_per_node) = (take_count(&mut words, "-nn")?, take_count(&mut words, "-nnp")?);
    let Line { parts, options, .. } = Line::parse(&words)?;
    let per_node = options.iter().rev().find_map(|option| option.to_str()?.strip_prefix("--ppn=")?.parse().ok());
    let ranks = match &parts[..] {
        [only] => only.ranks,
        all => Some(all.iter().fold(0_u32, |sum, part| sum.saturating_add(part.ranks.unwrap_or(1)))),
    };
    if parts.len() > 1 && parts[0].ranks.is_none() {
        words.splice(0..0, ["-n".into(), "1".into()]);
    }
    let program = parts[0].command[0].clone();
    maquette_commands::mpirun(Mpirun { words, program, ranks, per_node: nec_per_node.or(per_node), nodes })
}

/// Takes one of the flags of NEC's `mpirun` off the front of the line, with its number.
fn take_count(words: &mut Vec<OsString>, flag: &str) -> Result<Option<u32>> {
    let number = |word: &OsString| word.to_str()?.parse::<u32>().ok().filter(|&number| number > 0);
    let is_leading = |word: &&OsString| word.as_encoded_bytes().starts_with(b"-") || number(word).is_some();
    let Some(place) = words.iter().take_while(is_leading).position(|word| word == flag) else {
        return Ok(None);
    };
    let count = words.get(place + 1).and_then(number).ok_or_else(|| miette!("{flag} needs a whole number from 1"))?;
    words.drain(place..place + 2);
    Ok(Some(count))
}
