use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use miette::Diagnostic;

use crate::Obstacle;

/// Why a program could not be found, compiled or loaded, or the library not installed.
#[derive(Debug, thiserror::Error, Diagnostic)]
pub enum Error {
    /// Every candidate for the cache folder was turned down.
    #[error("there is no folder to keep maquette's MPI library in:{reasons}")]
    #[diagnostic(help("set XDG_CACHE_HOME to a folder of your own, with no space or colon in its path"))]
    NoCache {
        /// One line for each candidate.
        reasons: String,
    },

    /// The library could not be written.
    #[error("cannot write maquette's MPI library to {folder}")]
    #[diagnostic(help("check that there is room and permission to write; XDG_CACHE_HOME moves the default folder"))]
    Install {
        /// Where it was to go.
        folder: PathBuf,
        /// What the system said.
        source: io::Error,
    },

    /// A folder for the drop-in commands has another MPI in it.
    #[error("{0} exists, and is not maquette's")]
    #[diagnostic(help("name a new folder, so that no other MPI is overwritten"))]
    Occupied(PathBuf),

    /// A path leads nowhere.
    #[error("{0} does not exist")]
    #[diagnostic(help("check the path, and that the program has been built"))]
    Missing(PathBuf),

    /// A bare name matches no file.
    #[error("there is no program called {0:?} on PATH or in the working folder")]
    #[diagnostic(help("check the name, or give the program's path"))]
    NotOnPath(OsString),

    /// A path leads to a folder, a pipe or a device.
    #[error("{path} is {kind}, not a program")]
    #[diagnostic(help("give the path of an executable file"))]
    NotAFile {
        /// The path.
        path: PathBuf,
        /// What is there.
        kind: &'static str,
    },

    /// A file may not be executed.
    #[error("{0} is not executable")]
    #[diagnostic(help("if it is a program, allow it with `chmod +x`, and keep it off file systems mounted noexec"))]
    NotExecutable(PathBuf),

    /// A file is source that maquette does not compile.
    #[error("{path} is source code, not a program")]
    #[diagnostic(help("{cure}"))]
    Source {
        /// The file.
        path: PathBuf,
        /// How its language is run.
        cure: &'static str,
    },

    /// A file could not be read.
    #[error("cannot read {path}")]
    #[diagnostic(help("check its permissions, and those of the folders above it"))]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },

    /// The compiler did not start.
    #[error("cannot start the compiler {compiler:?}")]
    #[diagnostic(help("install a compiler (on Debian, `apt-get install build-essential`), or name one in CC or CXX"))]
    NoCompiler {
        /// The command that was tried.
        compiler: OsString,
        /// What the system said.
        source: io::Error,
    },

    /// The compiler turned the source down.
    #[error("{0} did not compile")]
    #[diagnostic(help("see the compiler's messages above; for other flags or more files, use `maquette cc`"))]
    Compile(PathBuf),

    /// There was nowhere to put a compiled program.
    #[error("cannot create a file in memory for the compiled program")]
    #[diagnostic(help("compile it with `maquette cc`, and run the result"))]
    InMemory(#[source] io::Error),

    /// The loader did not list a program's libraries.
    #[error("ldd cannot list the libraries of {path}: {reason}")]
    #[diagnostic(help("check that ldd is on PATH, and that the program was built for this host's glibc"))]
    Libraries {
        /// The program.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },

    /// A program cannot run on maquette's library.
    #[error("cannot run {path}: {obstacle}")]
    #[diagnostic(help("{}", obstacle.cure()))]
    Unloadable {
        /// The program.
        path: PathBuf,
        /// What is in the way.
        obstacle: Obstacle,
    },
}

impl Error {
    /// The error for a file that could not be opened or read.
    pub(crate) fn reading(path: impl Into<PathBuf>, source: io::Error) -> Self {
        match source.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing(path.into()),
            _ => Self::Unreadable { path: path.into(), source },
        }
    }
}
