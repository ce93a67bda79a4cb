//! Long runs of steps: progress, checkpoints, Ctrl-C and restarts.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use maquette_grid::{Decomposition, SharedFile, Split, World, checkpoint};
use maquette_terminal::{Console, Interrupt, on_root};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The file of a run's results, which has its settings too.
pub const SUMMARY: &str = "summary.json";
const ELSE: &str = "give another --output, or pass --fresh to replace it";

/// What each step measured, from the first on. A step may measure nothing.
pub type History = Vec<Vec<f64>>;

/// A state that goes on step by step. Every method is collective.
pub trait Chain {
    /// Takes a step, counted from 0, and returns its measurements. They are the same on all ranks.
    fn advance(&mut self, step: u64) -> Result<Vec<f64>>;

    /// Writes the state and `header` with [`checkpoint::write`]. The default is for a chain with no state.
    fn save(&self, world: &World, path: &Path, header: &[u8]) -> Result<()> {
        let (alone, cell) = (World::alone(), Decomposition::new([1], [false], 1, Split::Auto)?);
        on_root(world, || Ok(checkpoint::write(&alone, &cell, path, header, 1, |_, _| ())?))
    }

    /// Reads the state that `save` wrote.
    fn load(&mut self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Whether the state is whole after `advance` has failed, so that the steps before can be saved.
    fn survives_failure(&self) -> bool {
        false
    }

    /// A few words for the progress bar.
    fn status(&self, _history: &[Vec<f64>]) -> String {
        String::new()
    }
}

/// Where a run keeps its files, and whether it goes on from them.
#[derive(Debug, clap::Args)]
pub struct Resume {
    /// The folder for plots and the checkpoint [default: one named after the run]
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Go on from the folder's checkpoint, on any ranks and threads. A finished run can be made longer
    #[arg(long, visible_alias = "resume", conflicts_with = "fresh")]
    restart: bool,
    /// Start again, even if the folder holds another run
    #[arg(long)]
    fresh: bool,
    /// Seconds between checkpoints. There is also one at the end, and one on Ctrl-C or SIGTERM
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    checkpoint_every: u32,
    /// Write no checkpoint
    #[arg(long, conflicts_with = "checkpoint_every")]
    no_checkpoint: bool,
}

/// A checkpoint's header.
#[derive(Deserialize, Serialize)]
struct Notes {
    /// As text, so that every number comes back as it was.
    settings: Vec<(String, String)>,
    is_finished: bool,
    history: Vec<Vec<u64>>,
}

/// A run whose folder is ready.
pub struct Run<'a> {
    world: &'a World,
    options: &'a Resume,
    folder: PathBuf,
    settings: Vec<(String, String)>,
    steps: u64,
    history: History,
}

impl Resume {
    /// Makes the folder, `NAME.out` by default, or refuses if a run there would be lost. Collective.
    ///
    /// `settings` is a struct of all that a restart must not change, with fields named as the options.
    pub fn open<'a>(&'a self, world: &'a World, name: &str, settings: &impl Serialize, steps: u64) -> Result<Run<'a>> {
        let Value::Object(settings) = serde_json::to_value(settings)? else { bail!("settings must have names") };
        let settings = settings.into_iter().map(|(key, value)| (key.replace('_', "-"), value.to_string())).collect();
        let folder = self.output.clone().unwrap_or_else(|| format!("{name}.out").into());
        let mut run = Run { world, options: self, folder, settings, steps, history: Vec::new() };
        run.history = world.agree(run.earlier())?;
        drop(SharedFile::create(world, &run.checkpoint())?);
        Ok(run)
    }
}

impl Run<'_> {
    /// Where its files go.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The steps of the run that the folder holds, which this one goes on from or repeats.
    pub fn history(&self) -> &[Vec<f64>] {
        &self.history
    }

    /// Whether [`Self::complete`] will load the state.
    pub fn is_restart(&self) -> bool {
        self.options.restart
    }

    /// Whether what the folder holds may be replaced.
    pub fn is_fresh(&self) -> bool {
        self.options.fresh
    }

    fn checkpoint(&self) -> PathBuf {
        self.folder.join("checkpoint")
    }

    /// The history of the run in the folder, if this run may take its place.
    fn earlier(&self) -> Result<History> {
        let (path, folder, restart) = (self.checkpoint(), self.folder.display(), self.options.restart);
        if self.options.fresh || !path.exists() {
            ensure!(!restart, "there is no {}\nhelp: leave out --restart, or check --output", path.display());
            return if self.options.fresh { Ok(()) } else { self.check_summary() }.map(|()| Vec::new());
        }
        let notes: Result<Notes, _> = serde_json::from_slice(&checkpoint::describe(&path)?.header);
        let is_alike = |notes: &Notes| notes.settings.iter().map(|s| &s.0).eq(self.settings.iter().map(|s| &s.0));
        let notes = notes.ok().filter(is_alike);
        let notes = notes.with_context(|| format!("{folder} holds a run of another command\nhelp: {ELSE}"))?;
        if let Some(((key, old), (_, new))) = notes.settings.iter().zip(&self.settings).find(|(old, new)| old != new) {
            return Err(self.differs(key, old, new));
        }
        let (done, steps) = (notes.history.len() as u64, self.steps);
        ensure!(done <= steps, "{folder} holds {done} steps, and this run has {steps}\nhelp: ask for more, {ELSE}");
        ensure!(
            restart || notes.is_finished,
            "{folder} holds an unfinished run\nhelp: pass --restart to go on with it, or --fresh to start again"
        );
        Ok(notes.history.into_iter().map(|step| step.into_iter().map(f64::from_bits).collect()).collect())
    }

    /// A run with no checkpoint is known by its results.
    fn check_summary(&self) -> Result<()> {
        let Ok(bytes) = fs::read(self.folder.join(SUMMARY)) else { return Ok(()) };
        let summary: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        self.settings.iter().try_for_each(|(key, new)| {
            let foreign = || format!("{} holds the {SUMMARY} of another command\nhelp: {ELSE}", self.folder.display());
            let old = summary.get(key.replace('-', "_")).with_context(foreign)?;
            if *old == new.parse::<Value>()? { Ok(()) } else { Err(self.differs(key, &old.to_string(), new)) }
        })
    }

    fn differs(&self, key: &str, old: &str, new: &str) -> anyhow::Error {
        let folder = self.folder.display();
        anyhow!("{folder} holds a run whose {key} is {old}, and this run's is {new}\nhelp: match it, {ELSE}")
    }

    /// So that nothing of the run before passes for this one's. Collective.
    fn forget_earlier(&mut self) -> Result<()> {
        self.history.clear();
        if !self.is_fresh() {
            return Ok(());
        }
        let stale = [self.checkpoint(), self.folder.join(SUMMARY)];
        let remove =
            |path: &PathBuf| fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()));
        on_root(self.world, || stale.iter().filter(|path| path.exists()).try_for_each(remove))
    }

    /// Takes the steps that are left. On Ctrl-C it saves the run and fails. Collective.
    pub fn complete(&mut self, console: &Console, chain: &mut dyn Chain) -> Result<History> {
        if self.is_restart() {
            chain.load(&self.checkpoint())?;
            console.row("Restart", format!("after step {} of {}", self.history.len(), self.steps));
        } else {
            self.forget_earlier()?;
        }
        let first = self.history.len() as u64;
        let (interrupt, mut progress, mut saved) = (Interrupt::watch()?, console.progress("Running"), Instant::now());
        for step in first..self.steps {
            let status = format!("step {} of {} {}", step + 1, self.steps, chain.status(&self.history));
            progress.show((step - first) as f64 / (self.steps - first) as f64, status);
            match chain.advance(step) {
                Ok(measured) => self.history.push(measured),
                Err(error) if step > 0 && chain.survives_failure() => {
                    self.save(chain)?;
                    bail!("{error:#}\nhelp: {step} of {} steps are done; {}", self.steps, self.way_on());
                }
                Err(error) => return Err(error),
            }
            let is_due = saved.elapsed().as_secs() >= self.options.checkpoint_every.into();
            let urge = self.world.max(if interrupt.is_raised() { 2.0 } else { f64::from(is_due) });
            if urge > 0.0 && step + 1 < self.steps {
                self.save(chain)?;
                saved = Instant::now();
                ensure!(urge < 2.0, "stopped after step {} of {}\nhelp: {}", step + 1, self.steps, self.way_on());
            }
        }
        self.save(chain)?;
        Ok(std::mem::take(&mut self.history))
    }

    fn way_on(&self) -> &'static str {
        match self.options.no_checkpoint {
            true => "without --no-checkpoint, a run can go on from where it stopped",
            false => "give the same command with --restart to go on",
        }
    }

    fn save(&self, chain: &dyn Chain) -> Result<()> {
        if self.options.no_checkpoint {
            return Ok(());
        }
        let history = self.history.iter().map(|step| step.iter().map(|value| value.to_bits()).collect()).collect();
        let is_finished = self.history.len() as u64 == self.steps;
        let notes = Notes { settings: self.settings.clone(), is_finished, history };
        chain.save(self.world, &self.checkpoint(), &serde_json::to_vec(&notes)?)
    }
}
