//! `maquette mpiexec`, which puts the command line of MPICH's or Open MPI's launcher to `maquette run`.

use std::env;
use std::ffi::OsString;

use clap::{Args, FromArgMatches};
use miette::Result;

use crate::line::Line;
use crate::run::Run;

/// A cluster of today, with many cores on a node.
const MACHINE: &str = "archer2";

const HELP: &str = "\
Usage: mpiexec [FLAG...] PROGRAM [ARG...] [: [FLAG...] PROGRAM [ARG...]]...

For one program:
  -n, -np, -c N                 Its ranks [default: 1]
  -env NAME VALUE, -x NAME[=VALUE]
  -wdir, -wd FOLDER

For the whole job, before the first program:
  -ppn, -N, -npernode N, --map-by ppr:N:node
  -genv NAME VALUE
  -l, --tag-output              Start each line of output with its rank
  -configfile, --app FILE       Take the programs from a file, one on each line
  -m MACHINE                    Run on this machine, and print the summary
  --shuffle SEED, --gdb RANK, --timeout TIME and the other options of `maquette run`

Flags about hosts, binding, launchers and MCA parameters are accepted, and do nothing.
MAQUETTE_OPTIONS holds flags for every job, and MPIEXEC_TIMEOUT a limit in seconds.
";

#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct Mpiexec {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl Mpiexec {
    /// Prints the help or the version, if the line asks for that.
    pub fn answer_question(words: &[OsString]) -> Option<Result<u8>> {
        let answer = match words.first()?.to_str()?.strip_prefix('-')?.trim_start_matches('-') {
            "h" | "help" => HELP,
            "V" | "version" | "info" => concat!("mpiexec (maquette) ", env!("CARGO_PKG_VERSION"), "\n"),
            _ => return None,
        };
        Some(crate::print(answer).and(Ok(0)))
    }

    pub fn execute(self) -> Result<u8> {
        if let Some(status) = Self::answer_question(&self.words) {
            return status;
        }
        let standing = env::var("MAQUETTE_OPTIONS").unwrap_or_default();
        let words = Vec::from_iter(standing.split_whitespace().map(OsString::from).chain(self.words));
        let line = Line::parse(&words)?;
        let ranks = format!("--ranks={}", line.parts[0].ranks.unwrap_or(1));
        let options = defaults(&line.options).into_iter().chain([ranks]).map(OsString::from).chain(line.options);
        let run = Run::augment_args(clap::Command::new("mpiexec").no_binary_name(true).args_override_self(true));
        let matches = run.get_matches_from(options.chain(["--".into()]).chain(words));
        Run::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).execute()
    }
}

/// With no machine named the job is a test. It runs at this host's speed, and prints nothing but its own output.
fn defaults(options: &[OsString]) -> Vec<String> {
    let lacks =
        |starts: &[&str]| !options.iter().any(|it| starts.iter().any(|start| it.to_string_lossy().starts_with(start)));
    let mut defaults = vec!["--no-share".to_owned()];
    if lacks(&["--machine"]) {
        defaults.extend([format!("--machine={MACHINE}"), "--grow".to_owned()]);
        defaults.extend(lacks(&["--why"]).then(|| "--no-summary".to_owned()));
        defaults.extend(lacks(&["--compute", "--shuffle", "--measured"]).then(|| "--compute-scale=1".to_owned()));
    }
    // MPICH's launcher takes -1 for no limit.
    let limit = env::var("MPIEXEC_TIMEOUT").ok().filter(|limit| !limit.is_empty() && !limit.starts_with('-'));
    defaults.extend(limit.filter(|_| lacks(&["--gdb"])).map(|limit| format!("--timeout={limit}")));
    defaults
}
