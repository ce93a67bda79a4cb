//! Taking possession of the state folder.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use maquette_api::{Error, ErrorKind, Result, StateFolder};

pub fn unusable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| ErrorKind::Storage.because(format!("can't use {}: {error}", path.display()))
}

/// Locks a file, unless someone else still has it after so long.
fn lock(path: &Path, patience: Duration) -> Result<Option<File>> {
    let (file, began) = (File::options().append(true).create(true).open(path).map_err(unusable(path))?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(unusable(path)(error)),
            Err(TryLockError::WouldBlock) if began.elapsed() > patience => return Ok(None),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// A folder that has other files keeps its permissions, so what is put there has its own.
fn make_private(folder: &StateFolder) -> io::Result<()> {
    let make = |path: &Path| DirBuilder::new().recursive(true).mode(0o700).create(path);
    make(&folder.0)?;
    if folder.0.read_dir()?.next().is_none() {
        fs::set_permissions(&folder.0, Permissions::from_mode(0o700))?;
    }
    let facts = folder.0.metadata()?;
    if facts.mode() & 0o002 != 0 || facts.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("other users can write there: give --state a folder of your own"));
    }
    let ours = [folder.commands(), folder.address(), folder.token(), folder.view_token(), folder.0.join("jobs")];
    if let Some(path) = ours.iter().find(|path| path.exists()).filter(|_| !folder.database().exists()) {
        let cause =
            format!("it holds no centre, and one would write over {}: give --state a new folder", path.display());
        return Err(io::Error::other(cause));
    }
    // Closing the database would release the locks that a centre in this process has on it.
    let database = File::options().write(true).create_new(true).mode(0o600).open(folder.database());
    database
        .map(drop)
        .or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })?;
    make(&folder.0.join("jobs"))
}

/// Returns the folder's lock, and the file that keepers hold.
pub fn occupy(folder: &StateFolder) -> Result<(File, File)> {
    let path = &folder.0;
    make_private(folder).map_err(unusable(path))?;
    let ours = lock(&folder.lock(), Duration::from_millis(500))?.ok_or_else(|| {
        let at = fs::read_to_string(folder.address()).map(|it| format!(", at {}", it.trim())).unwrap_or_default();
        ErrorKind::Conflict
            .because(format!("a centre already runs in {}{at}: stop it, or give another --state", path.display()))
    })?;
    fs::remove_file(folder.address()).ok();
    let keepers = lock(&path.join("keepers.log"), Duration::from_secs(30))?.ok_or_else(|| {
        ErrorKind::Conflict
            .because(format!("jobs of {} still run: end their `maquette-keeper` processes", path.display()))
    })?;
    Ok((ours, keepers))
}
