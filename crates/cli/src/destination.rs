//! Where a result is written.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use miette::{Report, Result, miette};
use tempfile::{Builder, NamedTempFile};

pub enum Destination {
    StandardOutput,
    /// A device or a pipe, which can't be replaced.
    Stream(PathBuf),
    /// It holds either its old contents or all of the new.
    File(PathBuf),
}

impl Destination {
    /// Fails now if it can't be written, and not after a long run.
    pub fn check(path: &Path) -> Result<Self> {
        let checked = match fs::metadata(path) {
            _ if path == "-" => Ok(Self::StandardOutput),
            Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() || path.starts_with("/dev") => Ok(Self::Stream(path.into())),
            _ => fs::canonicalize(path)
                .or_else(|_| path::absolute(path))
                .and_then(|file| draft(&file).map(|_| Self::File(file))),
        };
        checked.map_err(|error| unwritable(path, &error))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.write_parts(&[text])
    }

    pub fn write_parts(&self, parts: &[impl AsRef<str>]) -> Result<()> {
        let fill = |mut to: &fs::File| parts.iter().try_for_each(|part| to.write_all(part.as_ref().as_bytes()));
        let (path, written) = match self {
            Self::StandardOutput => return parts.iter().try_for_each(|part| crate::print(part.as_ref())),
            Self::Stream(path) => (path, fs::File::options().append(true).open(path).and_then(|to| fill(&to))),
            Self::File(path) => (path, replace(path, fill)),
        };
        written.map_err(|error| unwritable(path, &error))
    }
}

fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let permissions = fs::metadata(path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
    Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(path))
}

fn replace(path: &Path, fill: impl FnOnce(&fs::File) -> io::Result<()>) -> io::Result<()> {
    let draft = draft(path)?;
    fill(draft.as_file())?;
    draft.persist(path)?;
    Ok(())
}

fn unwritable(path: &Path, error: &io::Error) -> Report {
    let missing = error.kind() == io::ErrorKind::NotFound;
    let cause = if missing { "there is no such folder".to_owned() } else { error.kind().to_string() };
    let help = "name a file in a folder that exists and that you may write to";
    miette!(help = help, "can't write {}: {cause}", path.display())
}
