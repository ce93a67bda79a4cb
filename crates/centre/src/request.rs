//! Checks a submission by itself, in the caller's thread.

use std::path::PathBuf;

use maquette_api::{Dialect, ErrorKind, MOST_TASKS, Result, Seconds, Submission};

use crate::keeper::Stage;

/// The most of a script with its arguments and environment.
const LARGEST: usize = 8 << 20;
/// The longest time limit: ten years.
pub const LONGEST: Seconds = 3653 * 86_400;

pub struct Request {
    /// Without its script and its environment.
    pub submission: Submission,
    /// The whole of it.
    pub json: String,
    /// The bytes that it would stage in now.
    pub input: u64,
}

/// Returns an error of the kind `Invalid` unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(maquette_api::ErrorKind::Invalid.because(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// The name of a user or a group.
pub fn check_name(name: &str, of: &str) -> Result<()> {
    let plain = |letter: char| letter.is_alphanumeric() || "._-@+$".contains(letter);
    ensure!(
        (1..=64).contains(&name.len()) && name.chars().all(plain),
        "{:?} can't be the name of a {of}: use up to 64 letters, digits, and . _ - @",
        format!("{name:.70}")
    );
    Ok(())
}

pub fn check_text(text: &str, what: &str) -> Result<()> {
    ensure!(text.len() <= 4096, "the {what} has {} bytes: the limit is 4096", text.len());
    ensure!(!text.contains('\0'), "the {what} has a NUL byte: remove it");
    Ok(())
}

pub fn check_limit(limit: Seconds) -> Result<()> {
    ensure!((0..=LONGEST).contains(&limit), "a time limit must be from a second to ten years, and not {limit} s");
    Ok(())
}

pub fn check_signal(signal: i32) -> Result<()> {
    ensure!((1..=64).contains(&signal), "there is no signal {signal}: give one from 1 to 64");
    Ok(())
}

impl Request {
    pub fn new(mut it: Submission, stage_folders: &[PathBuf], state: &maquette_api::StateFolder) -> Result<Self> {
        if it.folder.as_os_str().is_empty() {
            it.folder = std::env::current_dir().unwrap_or("/".into());
        }
        if it.name.is_empty() {
            it.name = if it.holder.is_some() { "interactive" } else { "job" }.into();
        }
        it.script = as_saved_here(&it.script);
        check(&it)?;
        let stage = Stage { folder: it.folder.clone(), others: stage_folders.to_vec(), state: state.0.clone() };
        stage.check(&it.stage_in, &it.stage_out).map_err(|cause| ErrorKind::Invalid.because(cause))?;
        let json = serde_json::to_string(&it).map_err(|error| ErrorKind::Invalid.because(error.to_string()))?;
        ensure!(json.len() <= LARGEST, "the script and its environment exceed 8 MiB: keep the data in a file");
        let input = stage.size(&it.stage_in);
        Ok(Self { submission: Submission { script: String::new(), environment: [].into(), ..it }, json, input })
    }

    /// The patterns of its standard output and standard error.
    pub fn outputs(&self) -> [String; 2] {
        let it = &self.submission;
        let usual = |letter: char| match (it.dialect, it.array.is_some()) {
            (Dialect::Slurm, false) => "slurm-%j.out".to_owned(),
            (Dialect::Slurm, true) => "slurm-%A_%a.out".to_owned(),
            (Dialect::Pbs, false) => format!("%x.{letter}%j"),
            (Dialect::Pbs, true) => format!("%x.{letter}%A.%a"),
        };
        let name = |given: &Option<String>, letter| match given {
            Some(folder) if it.folder.join(folder).is_dir() => {
                format!("{}/{}", folder.trim_end_matches('/'), usual(letter))
            }
            given => given.clone().unwrap_or_else(|| usual(letter)),
        };
        let joined = it.join || it.stderr.is_none() && it.dialect == Dialect::Slurm;
        [name(&it.stdout, 'o'), if joined { name(&it.stdout, 'o') } else { name(&it.stderr, 'e') }]
    }
}

/// Without what an editor on Windows adds.
fn as_saved_here(script: &str) -> String {
    let script = script.trim_start_matches('\u{feff}');
    let is_crlf = script.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if is_crlf { script.replace("\r\n", "\n") } else { script.to_owned() }
}

fn check(it: &Submission) -> Result<()> {
    ensure!(it.holder.is_some() || !it.script.trim().is_empty(), "the script is empty: give it a command");
    ensure!(
        it.folder.is_absolute() && it.folder.is_dir(),
        "there is no folder {} to run in: give the absolute path of one",
        it.folder.display()
    );
    for (text, what) in [(&it.name, "name"), (&it.comment, "comment"), (&it.wckey, "wckey"), (&it.command, "command")] {
        check_text(text, what)?;
    }
    [&it.stdin, &it.stdout, &it.stderr]
        .into_iter()
        .flatten()
        .try_for_each(|file| check_text(file, "name of a file"))?;
    for (name, of) in [(&it.user, "user"), (&it.account, "group"), (&it.qos, "QOS")] {
        if !name.is_empty() {
            check_name(name, of)?;
        }
    }
    for (name, value) in &it.environment {
        let is_sound = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
        ensure!(is_sound, "the variable {name:?} can't be passed to a process: remove it");
    }
    check_limit(it.resources.time_limit)?;
    ensure!(
        it.begin.is_none_or(|begin| begin < 1 << 38),
        "the job would begin after the year 9999: give an earlier time"
    );
    ensure!(it.dependencies.len() <= 10_000, "the job has over 10000 dependencies: depend on an array instead");
    if let Some(warning) = it.warning {
        check_signal(warning.signal)?;
        check_limit(warning.before)?;
    }
    if let Some(array) = &it.array {
        ensure!(it.holder.is_none(), "an interactive job can't be an array: submit a script");
        ensure!(
            !array.indices.is_empty() && array.at_once != Some(0),
            "the array has no task that may run: give it one"
        );
        ensure!(array.indices.iter().all(|&index| index < MOST_TASKS), "an array's indices must be below {MOST_TASKS}");
    }
    Ok(())
}
