//! What a run tells its user, from rank 0 alone, and how the user stops it.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use maquette_grid::{SharedFile, World, write_atomically};
use signal_hook::consts::{SIGINT, SIGTERM};

/// Between lines of progress in a log.
const LOG_PAUSE: Duration = Duration::from_secs(30);

/// Prints from rank 0.
pub struct Console {
    world: World,
    /// Whether standard output is kept for JSON.
    json_out: bool,
}

impl Console {
    /// `json` is where the result will go.
    pub fn new(world: &World, json: Option<&Path>) -> Self {
        Self { world: world.clone(), json_out: json == Some(Path::new("-")) }
    }

    /// A labelled line of the plan or the result.
    pub fn row(&self, label: &str, text: impl std::fmt::Display) {
        let line = format!("{label:<13} {text}\n");
        if self.json_out { self.tell(io::stderr(), &line) } else { self.tell(io::stdout(), &line) }
    }

    /// A line on standard error.
    pub fn warn(&self, text: impl std::fmt::Display) {
        self.tell(io::stderr(), &format!("warning: {text}\n"));
    }

    /// A reader that has gone is no reason to lose a run.
    fn tell(&self, mut stream: impl Write, text: &str) {
        if self.world.is_root() {
            let _ = stream.write_all(text.as_bytes());
        }
    }

    /// Collective.
    pub fn json(&self, path: Option<&Path>, value: &impl serde::Serialize) -> Result<()> {
        let text = serde_json::to_string_pretty(value)? + "\n";
        match path {
            Some(path) if path == Path::new("-") => self.tell(io::stdout(), &text),
            Some(path) => on_root(&self.world, || Ok(write_atomically(path, text)?))?,
            None => {}
        }
        Ok(())
    }

    /// Starts to show progress.
    pub fn progress(&self, title: &str) -> Progress {
        let on_terminal = self.world.is_root() && io::stderr().is_terminal();
        let bar = if on_terminal { ProgressBar::new(1000) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{prefix:13} {bar:24} {percent:>2}%, {eta} left  {wide_msg}");
        bar.set_style(style.expect("the template is well formed"));
        bar.set_prefix(title.to_owned());
        Progress { bar, logged: (self.world.is_root() && !on_terminal).then(Instant::now) }
    }
}

/// Does work on rank 0, and tells all ranks if it failed. Collective.
pub fn on_root(world: &World, work: impl FnOnce() -> Result<()>) -> Result<()> {
    Ok(world.agree(if world.is_root() { work() } else { Ok(()) })?)
}

/// Finds out before a long run that its result could not be written, or would replace another kind of file. Collective.
pub fn check_writable(world: &World, json: Option<&Path>) -> Result<()> {
    let Some(path) = json.filter(|path| path.as_os_str() != "-") else { return Ok(()) };
    on_root(world, || {
        let name = path.display();
        ensure!(!path.is_dir(), "{name} is a folder\nhelp: give --json the name of a file");
        ensure!(!holds_other_data(path), "{name} exists, and is not JSON\nhelp: give --json another name");
        if !path.exists() {
            SharedFile::create(&World::alone(), path)?;
        }
        Ok(())
    })
}

/// Such as a case, a body, a scan or a checkpoint. /dev/stdout may lead to a log, and is none of those.
fn holds_other_data(path: &Path) -> bool {
    let mut first = [0];
    path.is_file()
        && !path.starts_with("/dev")
        && path.extension().is_none_or(|extension| extension != "json")
        && File::open(path).and_then(|mut file| file.read_exact(&mut first)).is_ok()
        && first != *b"{"
}

/// A bar on a terminal, and a line now and then in a log.
pub struct Progress {
    bar: ProgressBar,
    logged: Option<Instant>,
}

impl Progress {
    /// Takes the bar away while something is printed.
    pub fn pause(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    /// `share` is what is done, from 0 to 1.
    pub fn show(&mut self, share: f64, message: String) {
        if let Some(logged) = self.logged.as_mut().filter(|logged| logged.elapsed() > LOG_PAUSE) {
            *logged = Instant::now();
            let _ = writeln!(io::stderr(), "{:13} {:.0}%, {message}", self.bar.prefix(), 100.0 * share);
        }
        self.bar.set_position((1000.0 * share) as u64);
        self.bar.set_message(message);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Notes Ctrl-C, and a batch system's request to end.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on, they do not end the process.
    pub fn watch() -> Result<Self> {
        let flag = Arc::<AtomicBool>::default();

        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&flag))?;
        }
        Ok(Self(flag))
    }

    /// Whether one has come to this rank.
    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// A span of the wall clock, roughly.
pub fn roughly(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("{:.0} s", seconds.max(1.0)),
        ..6000.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        ..8.64e10 => format!("{:.0} days", seconds / 86400.0),
        _ => format!("{:.1e} days", seconds / 86400.0),
    }
}
