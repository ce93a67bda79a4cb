//! Whether a command is an MPI program, which `srun` has to know before it starts it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use maquette_toolchain::{inspect, is_source, resolve};
use memchr::memmem;

/// What Python and Julia programs say, and what a binary that loads MPI by itself asks for.
const SIGNS_IN_TEXT: [&str; 3] = ["mpi4py", "using MPI", "import MPI"];
const SIGN_IN_BINARY: &str = "libmpi.so.12";
const LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "srun", "maquette"];
const LONGEST_SCRIPT: u64 = 1 << 20;
const LONGEST_BINARY: u64 = 64 << 20;
const MOST_FILES: usize = 16;

/// A single task does the same either way unless it is itself the program, so only several are looked at closely.
pub fn uses_mpi(words: &[OsString], folder: &Path, tasks: u32) -> bool {
    let program = find(&words[0], folder);
    if is_source(words[0].as_ref()) || program.as_deref().is_some_and(imports_mpi) {
        return true;
    }
    if tasks == 1 {
        return false;
    }
    let files = program.iter().cloned().chain(words[1..].iter().map(|word| folder.join(word)).take(MOST_FILES));
    let scripts = files.filter_map(|file| String::from_utf8(head(&file, LONGEST_SCRIPT)?).ok());
    let texts = Vec::from_iter(words.iter().map(|word| word.to_string_lossy().into_owned()).chain(scripts));
    let lines = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
    let mentioned = Vec::from_iter(lines.flat_map(|line| line.split([' ', '\t', ';', '"', '\'', '(', ')', '&'])));
    if mentioned.iter().any(|word| LAUNCHERS.contains(&word.rsplit('/').next().unwrap_or(word))) {
        return false;
    }
    let is_named = |word: &&&str| word.contains('/') && !word.starts_with("/usr/bin/") && !word.starts_with("/bin/");
    let mut named = mentioned.iter().filter(is_named).filter_map(|word| find(word.as_ref(), folder)).take(MOST_FILES);
    texts.iter().any(|text| SIGNS_IN_TEXT.iter().any(|sign| text.contains(sign)))
        || program.as_deref().is_some_and(loads_mpi)
        || named.any(|file| imports_mpi(&file) || loads_mpi(&file))
}

/// As Slurm does: on `PATH`, and then in the working folder.
pub fn find(word: &OsStr, folder: &Path) -> Option<PathBuf> {
    let here = || resolve(std::path::absolute(folder.join(word)).ok()?.as_os_str()).ok();
    if word.as_encoded_bytes().contains(&b'/') { here() } else { resolve(word).ok().or_else(here) }
}

fn head(file: &Path, most: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.is_file().then(|| File::open(file).ok())??.take(most).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// It holds an MPI library without being an MPI program, and so do the commands that are links to it.
fn is_maquette(file: &Path) -> bool {
    file.canonicalize()
        .is_ok_and(|file| file.ends_with("maquette") || std::env::current_exe().is_ok_and(|it| it == file))
}

fn imports_mpi(file: &Path) -> bool {
    !is_maquette(file) && inspect(file).is_ok_and(|found| found.uses_mpi())
}

fn loads_mpi(file: &Path) -> bool {
    !is_maquette(file)
        && head(file, LONGEST_BINARY)
            .is_some_and(|it| it.starts_with(b"\x7fELF") && memmem::find(&it, SIGN_IN_BINARY.as_bytes()).is_some())
}
