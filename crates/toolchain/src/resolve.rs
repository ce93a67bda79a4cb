//! Finds the file that a command line means.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustix::fs::{Access, access};

use crate::Error;

/// Finds an executable: by its path if it has a slash, and otherwise on `PATH` and then in the working folder.
///
/// The result always has a slash, so that starting it does not search again.
pub fn resolve(program: &OsStr) -> Result<PathBuf, Error> {
    let search_path = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let folders = env::split_paths(&search_path).filter(|folder| !folder.as_os_str().is_empty());
    resolve_in(program, folders.chain([".".into()]))
}

fn resolve_in(program: &OsStr, folders: impl IntoIterator<Item = PathBuf>) -> Result<PathBuf, Error> {
    if program.as_encoded_bytes().contains(&b'/') {
        return executable(program.into());
    }
    let mut failure = Error::NotOnPath(program.into());
    for folder in folders.into_iter().filter(|_| !program.is_empty()) {
        match executable(folder.join(program)) {
            Ok(path) => return Ok(path),
            Err(Error::Missing(_) | Error::Unreadable { .. }) => {}
            Err(near_miss) => failure = near_miss,
        }
    }
    Err(failure)
}

fn executable(path: PathBuf) -> Result<PathBuf, Error> {
    require_file(&path)?;
    if access(&path, Access::EXEC_OK).is_ok() {
        return Ok(path);
    }
    let cure = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("py") => "put `python3` before it",
        Some("f" | "for" | "f77" | "f90" | "f95" | "f03" | "f08") => "compile it with MPICH's `mpifort`, and run that",
        _ => return Err(Error::NotExecutable(path)),
    };
    Err(Error::Source { path, cure })
}

/// Turns down all but regular files, before opening a pipe could block.
pub(crate) fn require_file(path: &Path) -> Result<fs::Metadata, Error> {
    let metadata = fs::metadata(path).map_err(|source| Error::reading(path, source))?;
    if metadata.is_file() {
        return Ok(metadata);
    }
    Err(Error::NotAFile { path: path.into(), kind: if metadata.is_dir() { "a folder" } else { "a pipe or device" } })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_first_executable_wins_and_near_misses_are_explained() {
        let scratch = tempfile::tempdir().unwrap();
        let [a, b, c] = ["a", "b", "c"].map(|name| scratch.path().join(name));
        for (folder, mode) in [(&a, 0o644), (&b, 0o755), (&c, 0o755)] {
            fs::create_dir_all(folder.join("data")).unwrap();
            fs::write(folder.join("app"), "").unwrap();
            fs::set_permissions(folder.join("app"), fs::Permissions::from_mode(mode)).unwrap();
        }
        let find = |name: &dyn AsRef<OsStr>| resolve_in(name.as_ref(), [a.clone(), b.clone(), c.clone()]);

        assert_eq!(find(&"app").unwrap(), b.join("app"));
        assert_eq!(find(&c.join("app")).unwrap(), c.join("app"));
        assert!(matches!(find(&a.join("app")), Err(Error::NotExecutable(_))));
        for (name, tool) in [("app.py", "python3"), ("app.F90", "mpifort")] {
            fs::write(a.join(name), "").unwrap();
            assert!(matches!(find(&name), Err(Error::Source { cure, .. }) if cure.contains(tool)));
        }
        assert!(matches!(find(&a.join("other")), Err(Error::Missing(_))));
        assert!(matches!(find(&"data"), Err(Error::NotAFile { kind: "a folder", .. })));
        assert!(matches!(find(&"other"), Err(Error::NotOnPath(_))));
        assert!(matches!(find(&""), Err(Error::NotOnPath(_))));
    }
}
