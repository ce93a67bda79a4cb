//! Compiles C and C++ against the library, with the host's compiler.

use std::ffi::{OsStr, OsString};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use rustix::fs::{MemfdFlags, memfd_create};

use crate::resolve::require_file;
use crate::{Error, Library};

const CPP_EXTENSIONS: [&str; 5] = ["cpp", "cc", "cxx", "c++", "C"];
/// A call that has become a jump returns to its caller's caller, and would be shown there.
const KEEP_CALLS: &str = "-fno-optimize-sibling-calls";
const STOP_BEFORE_LINKING: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

/// A program that exists only in memory, and only as long as this value.
#[derive(Debug)]
pub struct Compiled {
    path: PathBuf,
    file: OwnedFd,
}

impl Compiled {
    /// A path that this process and its descendants can execute.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn empty() -> io::Result<Self> {
        // Kernels before 6.3 reject EXEC, and later ones can be set to require it.
        let file = memfd_create("program", MemfdFlags::CLOEXEC | MemfdFlags::EXEC)
            .or_else(|_| memfd_create("program", MemfdFlags::CLOEXEC))?;
        let path = fs::canonicalize("/proc/self")?.join(format!("fd/{}", file.as_raw_fd()));
        Ok(Self { path, file })
    }
}

/// Whether `path` names a C or C++ source file, by its extension.
pub fn is_source(path: &Path) -> bool {
    has_extension(path, &["c"]) || has_extension(path, &CPP_EXTENSIONS)
}

impl Library {
    /// The compiler's command line for `args`, with the header and, if it links, the library added.
    ///
    /// The compiler is `$CC`, or `$CXX` when a source is C++. The result asks for `libmpi.so.12` by that name, so it
    /// runs on whichever library a later `maquette run` preloads.
    pub fn compiler(&self, args: &[OsString]) -> Command {
        let cpp = args.iter().any(|arg| has_extension(arg.as_ref(), &CPP_EXTENSIONS));
        self.compiler_for(cpp, args)
    }

    /// As [`Library::compiler`], for C++ or for C whatever the sources are.
    pub fn compiler_for(&self, cpp: bool, args: &[OsString]) -> Command {
        let (variable, default) = if cpp { ("CXX", "c++") } else { ("CC", "cc") };
        let mut command = host_compiler(&env::var(variable).unwrap_or_default(), default);
        command.arg(self.compile_flag()).args(args);
        if links(args) {
            command.args(self.link_flags());
        }
        command
    }

    /// What makes the compiler find the header.
    pub fn compile_flag(&self) -> OsString {
        joined("-I", self.include_folder())
    }

    /// What makes the linker, and later the loader, find the library.
    pub fn link_flags(&self) -> Vec<OsString> {
        let mut flags = self.search_flags();
        flags.insert(1, "-lmpi".into());
        flags
    }

    /// The same for a compiler that names an MPI library itself.
    pub(crate) fn search_flags(&self) -> Vec<OsString> {
        let words = ["-Wl,--enable-new-dtags", "-Xlinker", "-rpath", "-Xlinker"].map(OsString::from);
        [joined("-L", self.folder())].into_iter().chain(words).chain([self.folder().into()]).collect()
    }

    /// Compiles one source file with `-O2 -lm` and line tables. The compiler's messages go to standard error.
    pub fn compile(&self, source: &Path) -> Result<Compiled, Error> {
        require_file(source)?;
        let compiled = Compiled::empty().map_err(Error::InMemory)?;
        let not_an_option = if source.as_os_str().as_encoded_bytes().starts_with(b"-") { "." } else { "" };
        let input = Path::new(not_an_option).join(source);
        // The linker inherits the file in memory as its standard input, and reopens it for writing by that path.
        let args: [&dyn AsRef<OsStr>; 8] =
            [&"-O2", &"-g1", &KEEP_CALLS, &"-pipe", &input, &"-o", &"/proc/self/fd/0", &"-lm"];
        let mut command = self.compiler(&args.map(OsString::from));
        command.args(fs::read(source).is_ok_and(|text| uses_openmp(&text)).then_some("-fopenmp"));
        command.stdin(compiled.file.try_clone().map_err(Error::InMemory)?).stdout(io::stderr());
        // In a group of its own, the compiler lives to remove its temporary files when our whole group is killed.
        command.process_group(0);
        match command.status() {
            Ok(status) if status.success() => Ok(compiled),
            Ok(_) => Err(Error::Compile(source.into())),
            Err(source) => Err(Error::NoCompiler { compiler: command.get_program().into(), source }),
        }
    }
}

fn uses_openmp(source: &[u8]) -> bool {
    let text = String::from_utf8_lossy(source).replace([' ', '\t'], "");
    text.contains("#pragmaomp") || text.contains("<omp.h>")
}

fn joined(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().and_then(OsStr::to_str).is_some_and(|extension| extensions.contains(&extension))
}

/// Under `make CC="maquette cc"` the setting names ourselves, and an MPI's own wrapper would link a second MPI.
fn host_compiler(setting: &str, default: &str) -> Command {
    let is_wrapper = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        name == "maquette" || name.starts_with("mpi") || name.starts_with("smpi")
    };
    let mut words = setting.split_whitespace();
    match words.next() {
        Some(program) if !setting.split_whitespace().any(is_wrapper) => {
            let mut command = Command::new(program);
            command.args(words);
            command
        }
        _ => Command::new(default),
    }
}

/// Without an input, as in `cc -v`, naming a library would itself start the linker.
fn links(args: &[OsString]) -> bool {
    let has_input = args.iter().any(|arg| arg == "-" || !arg.as_encoded_bytes().starts_with(b"-"));
    has_input && !args.iter().any(|arg| STOP_BEFORE_LINKING.iter().any(|flag| arg == flag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_is_honoured_unless_it_names_a_wrapper() {
        let command = host_compiler("ccache clang -m64", "cc");
        assert_eq!(command.get_program(), "ccache");
        assert_eq!(command.get_args().collect::<Vec<_>>(), ["clang", "-m64"]);
        for setting in ["", " ", "maquette cc", "/opt/bin/maquette cc", "mpicc", "ccache /usr/bin/mpicc.mpich"] {
            let command = host_compiler(setting, "cc");
            assert_eq!((command.get_program().to_str(), command.get_args().len()), (Some("cc"), 0), "{setting}");
        }
    }

    #[test]
    fn only_a_link_gets_the_library() {
        let cases = [("a.c", true), ("a.o -o a", true), ("-MD a.c", true), ("-c a.c", false), ("-v", false)];
        for (line, expected) in cases {
            assert_eq!(links(&line.split(' ').map(OsString::from).collect::<Vec<_>>()), expected, "{line}");
        }
    }
}
