//! Copies files between a user's folders and a job's work folder, and nowhere else.

use std::ffi::{CString, OsStr};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use maquette_api::Transfer;
use rustix::fs::{AtFlags, Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::beneath::{Beneath, names};

/// The deepest nesting of folders.
const DEEPEST: usize = 200;
/// So much is copied between two looks at whether to stop.
const PIECE: u64 = 16 << 20;

/// The user's side of the copies.
#[derive(Serialize, Deserialize)]
pub struct Stage {
    /// The job's own folder, from which relative paths count.
    pub folder: PathBuf,
    /// The others that may be reached.
    pub others: Vec<PathBuf>,
    /// The centre's, which is never copied.
    pub state: PathBuf,
}

/// A folder, and a path beneath it.
type Side<'a> = (&'a Path, PathBuf);

/// A path without `.` and `..`, unless it climbs above its start.
fn plain(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => plain.pop().then_some(())?,
            part => plain.push(part),
        }
    }
    Some(plain)
}

fn in_work<'a>(work: &'a Path, path: &str) -> Result<Side<'a>, String> {
    let inside = plain(path.as_ref()).filter(|path| path.is_relative());
    Ok((work, inside.ok_or_else(|| format!("`{path}` leads out of the work folder: give a path inside it"))?))
}

/// The bytes that the files of a folder take.
pub fn weigh(folder: &Path) -> u64 {
    let (mut folders, mut bytes) = (vec![folder.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(facts) if facts.is_dir() => folders.push(entry.path()),
                facts => bytes += facts.map_or(0, |facts| facts.len().min(facts.blocks() * 512)),
            }
        }
    }
    bytes
}

impl Stage {
    fn in_user_folder(&self, path: &str) -> Result<Side<'_>, String> {
        let whole = plain(&self.folder.join(path)).unwrap_or_default();
        let beneath = |root| Some((root, whole.strip_prefix(plain(root)?).ok()?.to_owned()));
        let mut roots = self.others.iter().chain([&self.folder]).map(PathBuf::as_path);
        roots.find_map(beneath).ok_or_else(|| {
            let folder = self.folder.display();
            format!("`{path}` leads out of {folder}: give a path inside it, or start the centre with --stage-folder")
        })
    }

    /// Whether the paths as they are written stay inside.
    pub fn check(&self, inputs: &[Transfer], outputs: &[Transfer]) -> Result<(), String> {
        if inputs.iter().chain(outputs).any(|it| it.from.is_empty() || it.from.contains('\0') || it.to.contains('\0')) {
            return Err("a file to stage has no name, or a NUL byte in it".into());
        }
        let pairs = inputs.iter().map(|it| (&it.from, &it.to)).chain(outputs.iter().map(|it| (&it.to, &it.from)));
        pairs
            .into_iter()
            .try_for_each(|(user, work)| self.in_user_folder(user).and(in_work(&self.state, work)).map(drop))
    }

    /// The bytes of those inputs that exist by now.
    pub fn size(&self, inputs: &[Transfer]) -> u64 {
        let size = |input: &Transfer| {
            let (root, pattern) = self.in_user_folder(&input.from).ok()?;
            let source = Beneath::new(root).ok()?;
            let sizes = matches(&source, &pattern).ok()?.into_iter().filter_map(|path| {
                let facts = source.open(&path).ok()?.metadata().ok()?;
                Some(if facts.is_dir() { weigh(&root.join(path)) } else { facts.len() })
            });
            Some(sizes.sum::<u64>())
        };
        inputs.iter().filter_map(size).sum()
    }

    pub fn copy_in(&self, inputs: &[Transfer], work: &Path, stop: &AtomicBool) -> Result<(), String> {
        inputs.iter().try_for_each(|it| self.copy(it, self.in_user_folder(&it.from)?, in_work(work, &it.to)?, stop))
    }

    /// Copies all that it can, and tells of the first failure.
    pub fn copy_out(&self, outputs: &[Transfer], work: &Path, stop: &AtomicBool) -> Result<(), String> {
        every(outputs.iter().map(|it| self.copy(it, in_work(work, &it.from)?, self.in_user_folder(&it.to)?, stop)))
    }

    fn copy(&self, transfer: &Transfer, from: Side, to: Side, stop: &AtomicBool) -> Result<(), String> {
        let state = fs::metadata(&self.state).ok();
        let copier = Copier { source: Beneath::new(from.0)?, target: Beneath::new(to.0)?, state, stop };
        let found = matches(&copier.source, &from.1)?;
        let is_into = transfer.to.ends_with('/') || found != [from.1] || copier.target.is_folder(&to.1);
        every(found.iter().map(|path| match path.file_name().filter(|_| is_into) {
            Some(name) => copier.copy(path, &to.1.join(name)),
            None => copier.copy(path, &to.1),
        }))
    }
}

fn every(results: impl Iterator<Item = Result<(), String>>) -> Result<(), String> {
    let mut first = Ok(());
    results.for_each(|result| first = first.clone().and(result));
    first
}

/// The paths that a pattern stands for.
fn matches(source: &Beneath, pattern: &Path) -> Result<Vec<PathBuf>, String> {
    let last = pattern.file_name().filter(|name| name.as_bytes().iter().any(|byte| b"*?[".contains(byte)));
    let Some((parent, last)) = pattern.parent().zip(last).filter(|_| source.open(pattern).is_err()) else {
        return Ok(vec![pattern.to_owned()]);
    };
    let text = |name: &OsStr| CString::new(name.as_bytes()).unwrap_or_default();
    // SAFETY: both strings end in NUL, and last through the call.
    let fits = |name: &OsStr| unsafe { libc::fnmatch(text(last).as_ptr(), text(name).as_ptr(), libc::FNM_PERIOD) } == 0;
    let names = source.open(parent).and_then(|folder| names(&folder)).map_err(source.fault(parent))?;
    let found = Vec::from_iter(names.iter().filter(|name| fits(name)).map(|name| parent.join(name)));
    if found.is_empty() { Err(format!("nothing matches {}", source.name.join(pattern).display())) } else { Ok(found) }
}

struct Copier<'a> {
    source: Beneath,
    target: Beneath,
    state: Option<Metadata>,
    stop: &'a AtomicBool,
}

impl Copier<'_> {
    fn copy(&self, from: &Path, to: &Path) -> Result<(), String> {
        let file = self.source.open(from).map_err(self.source.fault(from))?;
        let facts = file.metadata().map_err(self.source.fault(from))?;
        if self.stop.load(Ordering::SeqCst) {
            return Err("it was stopped".into());
        } else if facts.is_file() {
            return self.copy_file(file, &facts, to).map_err(self.target.fault(to));
        } else if !facts.is_dir() {
            return Err(format!("`{}` is neither a file nor a folder", from.display()));
        } else if from.components().count() > DEEPEST {
            return Err(format!("`{}` lies more than {DEEPEST} folders deep", from.display()));
        } else if self.state.as_ref().is_some_and(|state| (state.dev(), state.ino()) == (facts.dev(), facts.ino())) {
            return Ok(());
        }
        let copy = self.target.make_folder(to).map_err(self.target.fault(to))?;
        every(names(&file).map_err(self.source.fault(from))?.iter().map(|name| {
            let (from, to) = (from.join(name), to.join(name));
            // A link to a folder stays a link, since following it could go round in a circle.
            match rustix::fs::readlinkat(&file, name, []).ok().filter(|_| self.source.is_folder(&from)) {
                Some(link) if rustix::fs::readlinkat(&copy, name, []).as_ref() == Ok(&link) => Ok(()),
                Some(link) => rustix::fs::symlinkat(link, &copy, name).map_err(self.target.fault(&to)),
                None => self.copy(&from, &to),
            }
        }))
    }

    /// The copy appears whole or not at all. It takes the place of a link, and does not follow one.
    fn copy_file(&self, file: File, facts: &Metadata, to: &Path) -> io::Result<()> {
        let (parent, name) = to.parent().zip(to.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let (folder, draft) = (self.target.make_folder(parent)?, format!(".maquette-{}", std::process::id()));
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut copy =
            File::from(rustix::fs::openat(&folder, &draft, flags, Mode::from_raw_mode(facts.mode() & 0o777))?);
        let mut fill = || {
            while io::copy(&mut (&file).take(PIECE), &mut copy)? == PIECE {
                if self.stop.load(Ordering::SeqCst) {
                    return Err(io::Error::other("it was stopped"));
                }
            }
            copy.set_modified(facts.modified()?)?;
            Ok(rustix::fs::renameat(&folder, &draft, &folder, name)?)
        };
        fill().inspect_err(|_| rustix::fs::unlinkat(&folder, &draft, AtFlags::empty()).unwrap_or_default())
    }
}
