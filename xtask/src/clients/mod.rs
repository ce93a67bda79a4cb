//! Runs a workflow of each of three unmodified Slurm clients on a centre.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::host::root;
use crate::launcher::Maquette;
use crate::process::{Finished, finish_within};
use crate::served::Served;
use crate::{programs, report};

const PATIENCE: Duration = Duration::from_secs(900);

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Client {
    Snakemake,
    Dask,
    Submitit,
}

impl Client {
    /// Its command, what that must print, and the states in which its jobs must end.
    fn workflow(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::Snakemake => (
                "python3 -m snakemake --snakefile \"$INPUTS/Snakefile\" --executor slurm --jobs 4 --retries 1 \
                 --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 && cat total",
                "total=14",
                &["COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED", "FAILED"],
            ),
            Self::Dask => ("python3 \"$INPUTS/workflows.py\" dask", "total=328350 jobs=2", &[]),
            Self::Submitit => (
                "python3 \"$INPUTS/workflows.py\" submitit",
                "squares=[1, 4, 9] places=[(0, 0), (1, 0), (2, 1), (3, 1)] failure=seen restarts=1",
                &["COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED", "FAILED"],
            ),
        }
    }
}

pub fn run(maquette: &Maquette, clients: &[Client]) -> Result<bool> {
    let packages = programs::slurm_clients()?.canonicalize()?;
    let mut passed = true;
    for &client in clients {
        let (folder, _centre) = Served::afresh(maquette, "frontera")?;
        let shell = |line: &str| -> Result<Finished> {
            let mut shell = Command::new(maquette.path());
            shell.args(["shell", "--state", "state", "-c", line]).current_dir(&folder).env("PYTHONPATH", &packages);
            shell.env("INPUTS", root().join("xtask/src/clients")).env("XDG_CACHE_HOME", folder.path());
            finish_within(&mut shell, PATIENCE)
        };
        let (line, answer, ends) = client.workflow();
        let finished = shell(line)?;
        let jobs = shell("timeout 60 sh -c 'while squeue -h | grep -q .; do sleep 0.2; done' && sacct -XnP -o State")?;
        let mut states = Vec::from_iter(jobs.stdout.lines());
        states.sort_unstable();
        println!(
            "\n## {client:?}\n\nIt printed `{}`, and its jobs ended {}.",
            finished.stdout.trim(),
            states.join(", ")
        );
        let is_right = finished.succeeded() && finished.stdout.contains(answer) && jobs.succeeded();
        let is_right = is_right && (ends.is_empty() || states == ends);
        if !is_right {
            println!("{}", finished.stderr);
        }
        passed &= report::verdict(&format!("it finishes with `{answer}`, and leaves no job behind"), is_right);
    }
    Ok(passed)
}
