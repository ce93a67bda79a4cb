//! Says which MPI calls a program and its libraries make, and which of them maquette lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use maquette_functions::{Support, functions, support};

use crate::elf::Elf;
use crate::library::is_replaced;
use crate::obstacle::{Program, is_open_mpis};
use crate::{Error, Obstacle};

/// MPICH's bindings for other languages import all of MPI, whatever the program uses.
pub(crate) const BINDINGS: [&str; 4] = ["libmpifort.", "libmpichfort.", "libmpicxx.", "libmpichcxx."];

/// What a program needs of MPI. Its `Display` is the report of `maquette check`.
#[derive(Debug)]
pub struct Inspection {
    path: PathBuf,
    finding: Finding,
}

#[derive(Debug)]
enum Finding {
    Script,
    Unloadable(Obstacle),
    /// Each MPI name, with the files that import it.
    Imports(BTreeMap<String, BTreeSet<String>>),
}

/// Reads a program and every library that the loader would give it, without running any of them.
pub fn inspect(path: &Path) -> Result<Inspection, Error> {
    let finding = match Program::read(path)? {
        Program::Script => Finding::Script,
        Program::Unloadable(obstacle) => Finding::Unloadable(obstacle),
        Program::Binary(elf) => follow_libraries(path, elf)?,
    };
    Ok(Inspection { path: path.into(), finding })
}

fn follow_libraries(path: &Path, program: Elf) -> Result<Finding, Error> {
    let libraries = if program.is_dynamic { libraries(path)? } else { Vec::new() };
    let mut files = vec![(path.file_name().unwrap_or_default().to_string_lossy().into_owned(), program)];
    let mut missing = Vec::new();
    for (name, found) in libraries.into_iter().filter(|(name, _)| !is_replaced(name)) {
        match found {
            Some(found) => {
                let file = File::open(&found).map_err(|source| Error::reading(&found, source))?;
                files.extend(Elf::read(file).map(|elf| (name, elf)));
            }
            None if missing.contains(&name) => {}
            None => missing.push(name),
        }
    }
    if let Some(obstacle) = files.iter().find_map(|(_, elf)| Obstacle::foreign_abi(elf)) {
        return Ok(Finding::Unloadable(obstacle));
    }
    if !missing.is_empty() {
        return Ok(Finding::Unloadable(Obstacle::MissingLibraries(missing)));
    }

    let defined: BTreeSet<_> = files.iter().flat_map(|(_, elf)| &elf.exports).collect();
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, elf) in files.iter().filter(|(name, _)| !BINDINGS.iter().any(|binding| name.starts_with(binding))) {
        for symbol in &elf.imports {
            let name = fortran_to_c(symbol).unwrap_or(symbol);
            let looks_like_mpi = ["MPI_", "MPIX_", "MPIR_", "PMPI"].iter().any(|prefix| name.starts_with(prefix))
                || (name.to_lowercase().starts_with("ompi_") && !is_open_mpis(name));
            if support(name).is_some() || (looks_like_mpi && !defined.contains(symbol)) {
                imports.entry(name.trim_start_matches('P').to_owned()).or_default().insert(file.clone());
            }
        }
    }
    Ok(Finding::Imports(imports))
}

/// Each library's name and, if the loader finds it, its path. `ldd` has the loader search for them and then stop.
pub(crate) fn libraries(path: &Path) -> Result<Vec<(String, Option<PathBuf>)>, Error> {
    // `$ORIGIN` is the folder of the file itself, and not that of a link to it.
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let output = Command::new("ldd").arg(real).env("LC_ALL", "C").env_remove("LD_PRELOAD").output();
    let failed = |reason: String| Error::Libraries { path: path.into(), reason };
    let output = output.map_err(|error| failed(error.to_string()))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(library_in_line).collect())
}

fn library_in_line(line: &str) -> Option<(String, Option<PathBuf>)> {
    let line = line.trim();
    let line = line.rsplit_once(" (0x").map_or(line, |(before, _)| before);
    let (name, found) = line.split_once(" => ").or_else(|| line.contains('/').then_some((line, line)))?;
    Some((name.rsplit('/').next()?.to_owned(), (found != "not found").then(|| found.into())))
}

/// The C function behind a Fortran name such as `mpi_send_` or `mpi_send_f08ts_`.
fn fortran_to_c(symbol: &str) -> Option<&'static str> {
    let stem = symbol.strip_suffix('_')?.trim_end_matches('_').trim_start_matches('p');
    let stem = stem.split("_f08").next()?;
    functions().iter().map(|function| &*function.name).find(|name| name.eq_ignore_ascii_case(stem))
}

impl Inspection {
    /// Whether the program is known to call MPI, be it one that maquette can't take the place of.
    pub fn uses_mpi(&self) -> bool {
        use Obstacle::{OpenMpiCpp, OpenMpiFortran, OtherAbi, StaticMpi};
        match &self.finding {
            Finding::Script => false,
            Finding::Unloadable(obstacle) => matches!(obstacle, StaticMpi | OtherAbi(_) | OpenMpiFortran | OpenMpiCpp),
            Finding::Imports(imports) => !imports.is_empty(),
        }
    }

    /// Whether the program can be loaded, and imports nothing that maquette lacks.
    pub fn is_complete(&self) -> bool {
        match &self.finding {
            Finding::Script => true,
            Finding::Unloadable(_) => false,
            Finding::Imports(imports) => imports.keys().all(|name| support(name) == Some(Support::Implemented)),
        }
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match &self.finding {
            Finding::Script => write!(
                out,
                "{path} is a script, which may load MPI later or start a program that does.\n\
                 Check that program or module itself."
            ),
            Finding::Unloadable(obstacle) => write!(out, "{path} cannot run: {obstacle}.\nhelp: {}", obstacle.cure()),
            Finding::Imports(imports) if imports.is_empty() => write!(
                out,
                "{path} and its libraries import no MPI name.\n\
                 It may still load MPI later, as Python does for mpi4py, or start a program that does."
            ),
            Finding::Imports(imports) => {
                let with = |wanted| imports.iter().filter(move |(name, _)| support(name) == wanted);
                let working = with(Some(Support::Implemented)).count();
                let have = if working == imports.len() { "all".to_owned() } else { working.to_string() };
                write!(out, "{path} imports {} MPI names, and maquette has {have} of them.", imports.len())?;
                for (wanted, heading) in [
                    (Some(Support::Missing), "Not written yet. The program runs unless it calls one of these:"),
                    (None, "Not exported. These may keep the program from loading:"),
                ] {
                    let Some(width) = with(wanted).map(|(name, _)| name.len()).max() else { continue };
                    write!(out, "\n\n{heading}")?;
                    for (name, files) in with(wanted) {
                        write!(out, "\n  {name:width$}  in {}", Vec::from_iter(files.iter().cloned()).join(", "))?;
                    }
                }
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loaders_lines_are_understood() {
        let found = |name: &str, path: &str| Some((name.to_owned(), Some(path.into())));
        assert_eq!(library_in_line("\tlibm.so.6 => /a b/libm.so.6 (0x7f00)"), found("libm.so.6", "/a b/libm.so.6"));
        assert_eq!(library_in_line("\t/opt/libx.so (0x7f00)"), found("libx.so", "/opt/libx.so"));
        assert_eq!(library_in_line("\tlibx.so => not found"), Some(("libx.so".to_owned(), None)));
        assert_eq!(library_in_line("\tlinux-vdso.so.1 (0x7f00)"), None);
    }

    #[test]
    fn fortran_names_lead_to_c_functions() {
        for symbol in ["mpi_send_", "mpi_send__", "pmpi_send_", "mpi_send_f08ts_"] {
            assert_eq!(fortran_to_c(symbol), Some("MPI_Send"), "{symbol}");
        }
        assert_eq!(fortran_to_c("MPI_Send"), None);
        assert_eq!(fortran_to_c("mpi_helper_"), None);
    }
}
