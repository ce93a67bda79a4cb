//! `maquette run`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use maquette_launch::{Job, host_bandwidth, host_core_speed};
use maquette_report::Work;
use maquette_sweep::{Counts, Plan, Program, Request, Source};
use maquette_toolchain::{Compiled, Library, cache_folder, is_source, preflight, resolve};
use maquette_trace::Computation;
use maquette_units::Time;
use miette::Result;

use crate::cast;
use crate::counting::Counting;
use crate::line::Line;
use crate::question::{Question, Sizes};
use crate::testing::Testing;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    sizes: Sizes,
    #[command(flatten)]
    counting: Counting,
    /// Cores for each rank, and threads for OpenMP, or a list; {threads} in an argument is their number
    #[arg(long, value_name = "N")]
    threads: Option<Counts>,
    /// Stop after this long on the host's clock, and say where each rank was (30, 30s, "2 min")
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// Write the ranks' calls as a trace, for `maquette replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// An executable, or a C or C++ file, and its arguments, in which {ranks} is the number of ranks;
    /// more programs may follow, as in `./a : -n 2 ./b`
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    question: Question,
    #[command(flatten)]
    testing: Testing,
}

/// A program that is ready to be executed.
pub enum Executable {
    Found(PathBuf),
    Compiled(Compiled),
}

impl Executable {
    pub fn find(program: &OsStr) -> Result<Self> {
        Ok(match is_source(program.as_ref()) {
            true => Self::Compiled(Library::install()?.compile(program.as_ref())?),
            false => Self::Found(resolve(program)?),
        })
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Found(path) => path,
            Self::Compiled(compiled) => compiled.path(),
        }
    }
}

impl Run {
    pub fn execute(self) -> Result<u8> {
        let line = Line::parse(&self.command)?;
        let sizes = line.with_later_ranks(self.sizes.required()?)?;
        let plan = Plan::new(Request { threads: self.threads.clone(), ..self.question.request(Some(sizes.clone())) })?;
        let outputs = self.question.outputs(self.record.as_deref(), Some(self.command[0].as_ref()))?;
        let computation = self.testing.computation().or(self.counting.chosen()?).map_or_else(on_this_host, Ok)?;
        let (files, words) = (cast::find(&line)?, line.words());
        let executable = &files[0];
        let loading = preflight(executable.path())?;
        let mut job = Job {
            program: executable.path().into(),
            name: words[0].clone(),
            arguments: words[1..].to_vec(),
            environment: Library::install()?.environment_for(executable.path()),
            stand_in: !loading.takes_preloads,
            scale: None,
            conditions: self.question.conditions(),
            timeout: self.timeout,
            record: false,
            labels: false,
            is_debugged: false,
        };
        let _debugger = self.testing.apply(&mut job, &sizes)?;
        let job = cast::recast(job, &line, &files)?;
        let program = Program::new(job, computation, matches!(files[..], [Executable::Compiled(_)]));
        let command = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let work = Work { command, weak: program.is_weak(), ..Work::default() };
        let status = self.question.answer(plan, Source::Program(Box::new(program)), work, &outputs)?;
        self.testing.remark().filter(|_| status != 0 || outputs.summary).inspect(|remark| crate::say(remark));
        Ok(status)
    }
}

fn on_this_host() -> Result<Computation> {
    let cache = cache_folder()?;
    Ok(Computation::Measured { core_speed: host_core_speed(&cache), bandwidth: Some(host_bandwidth(&cache)) })
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, String> {
    match maquette_units::parse_in("s", text).map_err(|error| error.to_string())? {
        Time::ZERO => Err("give a time above zero, or leave the option out".to_owned()),
        time => Ok(Duration::from_nanos(time.nanos())),
    }
}
