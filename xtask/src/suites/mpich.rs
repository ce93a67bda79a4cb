//! The C programs of `test/mpi` in the source of the host's MPICH.
//!
//! They are compiled one by one as their `Makefile.am` says, which is several times quicker than through libtool.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::{PASSED, Results, Unit, launch};
use crate::host::{MPICC, require};
use crate::launcher::Launcher;
use crate::process::finish_within;
use crate::programs::{once, upstream_source};

const FOLDERS: &str = "attr coll comm datatype errhan group info init mpi_t part pt2pt topo rma io errors/attr \
    errors/coll errors/comm errors/datatype errors/group errors/pt2pt errors/topo errors/rma errors/io";
/// That of the suite's own `runtests`, where a test's line has none.
const USUAL_SECONDS: u64 = 180;

/// What the suite's `configure` finds on 64-bit Linux.
const FEATURES: &str = "HAVE_DOUBLE__COMPLEX HAVE_FLOAT__COMPLEX HAVE_LONG_DOUBLE__COMPLEX USE_LONG_DOUBLE_COMPLEX \
    HAVE_LONG_DOUBLE HAVE_LONG_LONG HAVE__BOOL HAVE_FORTRAN_BINDING HAVE_GETRUSAGE HAVE_INTTYPES_H HAVE_LIMITS_H \
    HAVE_MEMORY_H HAVE_MPI_IO HAVE_MPI_WIN_CREATE HAVE_STDARG_H HAVE_STDINT_H HAVE_STDLIB_H HAVE_STRDUP HAVE_STRINGS_H \
    HAVE_STRING_H HAVE_SYS_RESOURCE_H HAVE_SYS_STAT_H HAVE_SYS_TIME_H HAVE_SYS_TYPES_H HAVE_UNISTD_H HAVE_USLEEP \
    MPIO_USES_MPI_REQUEST STDC_HEADERS POINTERINT_t=long SIZEOF_INT=4 SIZEOF_LONG=8 SIZEOF_LONG_LONG=8 \
    SIZEOF_MPI_OFFSET=8 SIZEOF_SHORT=2 SIZEOF_VOID_P=8 THREAD_PACKAGE_NAME=THREAD_PACKAGE_POSIX";

/// One small case for each program that draws random datatypes. The suite's own list of them takes hours.
const RANDOM_TYPES: &str = "-type=MPI_INT -count=17 -sendcnt=17 -recvcnt=17 -origcnt=17 -seed=1 -testsize=8";

struct Test {
    name: String,
    program: PathBuf,
    ranks: u32,
    time_limit: Duration,
    arguments: Vec<String>,
    environment: Vec<(String, String)>,
}

fn source() -> Result<PathBuf> {
    let library = once("mpich-tests", "libtest.a", |sh| {
        require(&[MPICC])?;
        let archive = upstream_source(sh, "mpich")?;
        cmd!(sh, "tar xf {archive} --strip-components=3 --wildcards '*/test/mpi'").run()?;
        let define =
            |it: &str| format!("#define {}\n", if it.contains('=') { it.replace('=', " ") } else { format!("{it} 1") });
        for header in ["include/mpitestconf.h", "dtpools/dtpoolsconf.h"] {
            sh.write_file(header, String::from_iter(FEATURES.split(' ').map(define)))?;
        }
        let mpicc = MPICC.0;
        let build = "-c -w -O1 -Iinclude -Idtpools/include util/mtest.c util/mtest_common.c util/mtest_single.c \
            util/dtypes.c dtpools/src/*.c && ar rcs libtest.a *.o";
        Ok(sh.cmd("sh").arg("-c").arg(format!("{mpicc} {build}")).quiet().run()?)
    })?;
    Ok(library.with_file_name(""))
}

/// The lines of a folder's list, but for tests that are expected to fail, need gigabytes or end with an error.
fn lines(source: &Path, folder: &str) -> Result<Vec<String>> {
    let read = |name| fs::read_to_string(source.join(folder).join(name));
    let list = read("testlist").or_else(|_| read("testlist.in"))?;
    let is_run = |line: &&str| {
        line.starts_with(char::is_alphabetic) && !["xfail=", "mem=", "resultTest="].iter().any(|it| line.contains(it))
    };
    let mut lines = Vec::from_iter(list.lines().filter(is_run).map(str::to_owned));
    for line in fs::read_to_string(source.join("maint/dtp-test-config.txt"))?.lines() {
        if let [path, arguments, _, "", ranks, ..] = Vec::from_iter(line.split(':'))[..]
            && let Some(program) = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'))
        {
            let arguments = arguments.split_whitespace().chain(RANDOM_TYPES.split(' ')).map(|it| format!(" arg={it}"));
            lines.push(format!("{program} {ranks}{}", String::from_iter(arguments)));
        }
    }
    Ok(lines)
}

pub fn units(is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Box<dyn Unit>>> {
    let (source, mut tests) = (source()?, Vec::<Test>::new());
    for folder in FOLDERS.split(' ') {
        for line in lines(&source, folder)? {
            let words = Vec::from_iter(line.split_whitespace());
            let (program, ranks) = (source.join(folder).join(words[0]), words.get(1).map_or(Ok(1), |it| it.parse())?);
            let values = |key| words.iter().filter_map(move |word| word.strip_prefix(key));
            let settings = values("env=").filter_map(|it| it.split_once('='));
            let case = tests.iter().filter(|test| test.program == program).count() + 1;
            tests.push(Test {
                name: format!("{folder}/{}.{case}", words[0]),
                program,
                ranks,
                time_limit: Duration::from_secs(values("timeLimit=").next().map_or(Ok(USUAL_SECONDS), str::parse)?),
                arguments: values("arg=").map(str::to_owned).collect(),
                environment: settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            });
        }
    }
    Ok(tests.into_iter().filter(|test| is_wanted(&test.name)).map(|test| Box::new(test) as _).collect())
}

impl Test {
    fn build(&self) -> Result<()> {
        let (sh, source, mpicc) = (Shell::new()?, source()?, MPICC.0);
        sh.change_dir(self.program.with_file_name(""));
        let (name, rules) =
            (self.program.file_name().unwrap_or_default().to_string_lossy(), sh.read_file("Makefile.am")?);
        let variable = |suffix: &str| {
            let variable = format!("{}_{suffix}", name.replace('-', "_"));
            let assignments = rules.lines().filter_map(|line| line.split_once('='));
            let values = assignments.filter(|(left, _)| left.trim() == variable).map(|(_, right)| right);
            let words = values.flat_map(str::split_whitespace).filter(|it| !it.starts_with('$') && !it.ends_with(".h"));
            Vec::from_iter(words.map(str::to_owned))
        };
        let (flags, mut files) = (variable("CPPFLAGS"), variable("SOURCES"));
        files.extend(files.is_empty().then(|| format!("{name}.c")));
        let fresh = format!("{name}.{}", std::process::id());
        let compile = cmd!(sh, "{mpicc} -w -I{source}/include -I{source}/dtpools/include {flags...} {files...}");
        compile.arg(source.join("libtest.a")).args(["-lm", "-o", &fresh]).quiet().run()?;
        Ok(fs::rename(sh.current_dir().join(fresh), &self.program)?)
    }
}

impl Unit for Test {
    fn name(&self) -> &str {
        &self.name
    }

    fn run(&self, launcher: &Launcher, folder: &Path) -> Result<Results> {
        if !self.program.exists() && self.build().is_err() {
            return Ok([(self.name.clone(), "it does not compile".to_owned())].into());
        }
        let mut command = launch(launcher, self.ranks, folder)?;
        command.envs(self.environment.iter().cloned()).arg(&self.program).args(&self.arguments);
        let run = finish_within(&mut command, self.time_limit)?;
        fs::write(folder.join("log"), format!("{command:?}\n{}{}", run.stdout, run.stderr))?;
        let result = match run.stdout.lines().chain(run.stderr.lines()).find(|line| !line.trim().is_empty()) {
            _ if run.wall >= self.time_limit => format!("it was stopped after {:?}", self.time_limit),
            _ if run.stdout.to_lowercase().contains("no errors") && run.succeeded() => PASSED.to_owned(),
            line => line.unwrap_or("it printed nothing").to_owned(),
        };
        Ok([(self.name.clone(), result)].into())
    }
}
