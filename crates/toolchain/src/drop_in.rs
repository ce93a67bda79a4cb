//! Writes a folder that build systems take for an installed MPI.

use std::env;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Library};

const HEADING: &[u8] = b"#!/bin/sh\n# Written by `maquette drop-in`.\n";

const NO_FORTRAN: &str = "maquette: Fortran needs the modules and the library of MPICH, whose mpifort was not on PATH. \
    Install it (on Debian, libmpich-dev), and run maquette drop-in again.";

/// Writes `bin`, `include` and `lib` in `prefix`, with scripts that call `maquette`. Both paths are absolute.
///
/// It refuses a folder that has another MPI.
pub fn install_drop_in(prefix: &Path, maquette: &Path) -> Result<(), Error> {
    let is_ours = |path: &Path| fs::read(path).is_ok_and(|text| text.starts_with(HEADING));
    let bin = prefix.join("bin");
    let commands = commands(prefix, maquette);
    let mut taken = Vec::from_iter(commands.iter().map(|(name, _)| bin.join(name)));
    if !is_ours(&taken[0]) {
        taken.extend(["include/mpi.h", "lib/libmpi.so", "lib/libmpi.so.12"].map(|name| prefix.join(name)));
    }
    if let Some(path) = taken.into_iter().find(|path| path.symlink_metadata().is_ok() && !is_ours(path)) {
        return Err(Error::Occupied(path));
    }
    for (name, words) in commands {
        write_script(&bin, name, &words).map_err(|source| Error::Install { folder: bin.clone(), source })?;
    }
    Library::under(prefix).reinstalled().map(drop)
}

/// Each command, and what it runs.
fn commands(prefix: &Path, maquette: &Path) -> Vec<(&'static str, Vec<OsString>)> {
    let compiler = |language: &str| vec![maquette.into(), "mpicc".into(), prefix.into(), language.into()];
    let fortran = match mpich_fortran() {
        Some(mpifort) => [mpifort.into()].into_iter().chain(Library::under(prefix).search_flags()).collect(),
        None => ["sh", "-c", r#"echo "$0" >&2; exit 1"#, NO_FORTRAN].map(OsString::from).into(),
    };
    let kinds = [
        ("mpiexec mpirun", vec![maquette.into(), "mpiexec".into()]),
        ("mpicc", compiler("c")),
        ("mpicxx mpic++", compiler("c++")),
        ("mpifort mpif90 mpif77", fortran),
    ];
    kinds.iter().flat_map(|(names, words)| names.split(' ').map(|name| (name, words.clone()))).collect()
}

/// MPICH's is a script. Debian gives the plain name to whichever MPI is the default.
fn mpich_fortran() -> Option<PathBuf> {
    let is_mpich = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|text| text.contains("\nMPICH_VERSION="));
    let names = |folder: PathBuf| ["mpifort", "mpifort.mpich"].map(|name| folder.join(name));
    // Links are followed now, since the default may change.
    env::split_paths(&env::var_os("PATH")?).flat_map(names).find(is_mpich)?.canonicalize().ok()
}

fn write_script(folder: &Path, name: &str, words: &[OsString]) -> io::Result<()> {
    let mut text = [HEADING, b"exec"].concat();
    for word in words {
        let between_quotes = Vec::from_iter(word.as_bytes().split(|&byte| byte == b'\''));
        text.extend([&b" '"[..], &between_quotes.join(&br"'\''"[..]), b"'"].concat());
    }
    text.extend(b" \"$@\"\n");
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&text)?;
    file.as_file().set_permissions(Permissions::from_mode(0o755))?;
    Ok(file.into_temp_path().persist(folder.join(name))?)
}
