//! A folder that no path can lead out of. The kernel sees to that, so a link that changes meanwhile can't either.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Dir, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

pub struct Beneath {
    folder: File,
    pub name: PathBuf,
}

impl Beneath {
    pub fn new(name: &Path) -> Result<Self, String> {
        let folder = File::open(name).map_err(|error| format!("{}: {error}", name.display()))?;
        Ok(Self { folder, name: name.to_owned() })
    }

    /// Puts an error about one of its paths into words.
    pub fn fault<E: Into<io::Error>>(&self, path: &Path) -> impl Fn(E) -> String {
        move |error| match error.into() {
            error if error.raw_os_error() == Some(libc::EXDEV) => {
                format!(
                    "`{}` is or has a link that is absolute or leads out of {}",
                    path.display(),
                    self.name.display()
                )
            }
            error => format!("{}: {error}", self.name.join(path).display()),
        }
    }

    /// Opens a file or a folder for reading.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let open = || rustix::fs::openat2(&self.folder, path, flags, Mode::empty(), ResolveFlags::BENEATH);
        // The kernel asks for another try if anything was renamed while it followed a `..`.
        let opened = std::iter::repeat_with(open).take(100).find(|opened| !matches!(opened, Err(Errno::AGAIN)));
        Ok(opened.unwrap_or(Err(Errno::AGAIN))?.into())
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.open(path).and_then(|file| file.metadata()).is_ok_and(|facts| facts.is_dir())
    }

    /// Opens a folder, which is made if it is missing.
    pub fn make_folder(&self, path: &Path) -> io::Result<File> {
        match (self.open(path), path.parent().zip(path.file_name())) {
            (Err(error), Some((parent, name))) if error.kind() == io::ErrorKind::NotFound => {
                match rustix::fs::mkdirat(self.make_folder(parent)?, name, Mode::from_raw_mode(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => self.open(path),
                    Err(error) => Err(error.into()),
                }
            }
            (opened, _) => opened,
        }
    }
}

/// What a folder holds, in order.
pub fn names(folder: &File) -> io::Result<Vec<OsString>> {
    let names = Dir::read_from(folder)?.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name != "." && name != "..");
    names.sort_unstable();
    Ok(names)
}
