//! Where the output of a step's tasks goes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use maquette_api::Writer;

use super::Begun;

/// Who reads what.
#[derive(Default, PartialEq)]
pub enum Input {
    /// Every task gets a copy of standard input.
    #[default]
    All,
    Task(u32),
    /// A pattern.
    File(String),
    /// The only task has the terminal.
    Terminal,
}

#[derive(Default)]
pub struct Streams {
    pub input: Input,
    /// For standard output and standard error. Without one, they go where ours do.
    pub patterns: [Option<String>; 2],
    pub appends: bool,
    pub labels: bool,
    pub is_unbuffered: bool,
}

/// One of the two streams of one task.
#[derive(Clone, Copy)]
pub struct Source {
    /// Without one, each line starts with its rank as `maquette run --label` writes it, or is maquette's own.
    pub task: Option<u32>,
    pub stream: usize,
}

/// The files of a step, each of which is opened once.
pub struct Sinks<'a> {
    step: &'a Begun<'a>,
    ours: [File; 2],
    files: HashMap<PathBuf, File>,
}

impl Begun<'_> {
    pub(super) fn file_of(&self, pattern: &str, task: u32) -> PathBuf {
        let node = self.layout.nodes[self.layout.seat(task).0 as usize];
        let before = self.job.nodes.ranges().iter().map(|range| range.end.min(node).saturating_sub(range.start));
        let writer = Writer { step: Some(self.number), task, node: before.sum() };
        self.launch.folder.clone().unwrap_or_default().join(self.job.file_name(pattern, writer))
    }
}

impl<'a> Sinks<'a> {
    pub(super) fn new(step: &'a Begun<'a>) -> io::Result<Self> {
        let [out, err] = [io::stdout().as_fd(), io::stderr().as_fd()].map(|ours| ours.try_clone_to_owned());
        let ours = [out?.into(), err?.into()];
        let mut sinks = Self { step, ours, files: HashMap::new() };
        (0..step.layout.tasks).try_for_each(|task| (0..2).try_for_each(|stream| sinks.file(task, stream).map(drop)))?;
        Ok(sinks)
    }

    pub fn file(&mut self, task: u32, stream: usize) -> io::Result<&File> {
        let streams = &self.step.launch.streams;
        let Some(pattern) = &streams.patterns[stream] else { return Ok(&self.ours[stream]) };
        let path = self.step.file_of(pattern, task);
        if !self.files.contains_key(&path) {
            let open = || {
                let file = File::options().create(true).append(true).open(&path)?;
                (!streams.appends && file.metadata()?.is_file()).then(|| file.set_len(0)).transpose()?;
                Ok(file)
            };
            let file = open()
                .map_err(|error: io::Error| io::Error::other(format!("Could not open {}: {error}", path.display())))?;
            self.files.insert(path.clone(), file);
        }
        Ok(&self.files[&path])
    }

    /// Whether a line may be passed on before it is complete.
    pub fn is_eager(&self) -> bool {
        self.step.launch.streams.is_unbuffered && !self.step.launch.streams.labels
    }

    pub fn write(&mut self, source: Source, bytes: &[u8]) -> io::Result<()> {
        let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
        let Some(task) = source.task else {
            return lines().try_for_each(|line| {
                match ranked(line).filter(|(rank, _)| *rank < self.step.layout.tasks) {
                    Some((rank, rest)) => self.write(Source { task: Some(rank), ..source }, rest),
                    None => self.ours[source.stream].write_all(line),
                }
            });
        };
        let width = (self.step.layout.tasks - 1).max(1).ilog10() as usize + 1;
        let label = self.step.launch.streams.labels.then(|| format!("{task:width$}: "));
        let labelled = label.map(|label| Vec::from_iter(lines().flat_map(|line| [label.as_bytes(), line])).concat());
        self.file(task, source.stream)?.write_all(labelled.as_deref().unwrap_or(bytes))
    }
}

fn ranked(line: &[u8]) -> Option<(u32, &[u8])> {
    let (rank, rest) = line.strip_prefix(b"[")?.split_at(memchr::memchr(b']', &line[1..])?);
    Some((str::from_utf8(rank).ok()?.parse().ok()?, rest.strip_prefix(b"] ")?))
}
