//! `sbatch`.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use maquette_api::{Dialect, ErrorKind, Job, JobId, JobQuery, JobRef, JobState, Submission, Until};
use miette::{Result, WrapErr, bail};

use super::request::{self, Now};
use crate::flags::{Flags, Help};
use crate::{Client, nqs, print, say, script, values};

pub const HELP: Help = &[
    "Usage: sbatch [OPTION...] [SCRIPT [ARG...]]

Submits a script, from standard input if none is named. Its #SBATCH lines take the same options.
  --wrap=COMMAND           Submit this in place of a script
  -a|--array=INDICES       As in 0-15, 1,3,7 or 0-99:3%4
  -o|--output=PATTERN      With %j, %A, %a, %x, %u or %N [default: slurm-%j.out]
  -e|--error=PATTERN       [default: the output's file]
  -i|--input=PATTERN
  --open-mode=MODE         append or truncate
  --export=LIST            ALL, NONE, NAME or NAME=VALUE
  --requeue                Run it again after a node fails [default]
  --no-requeue
  --kill-on-invalid-dep=yes|no  Cancel it once its dependencies can't be met
  --ignore-pbs             Pass over #PBS lines
  --parsable               Print only the job's number
  -W|--wait                Wait for its end, and exit as it did
  --test-only              Only check that it would be taken
",
    request::OPTIONS,
    request::IGNORED,
    "  -m|--distribution= --reboot",
];

const VARIABLES: &str = "SBATCH_ACCOUNT=--account SBATCH_ARRAY_INX=--array SBATCH_ERROR=--error \
    SBATCH_EXCLUSIVE=--exclusive SBATCH_EXPORT=--export SBATCH_GPUS=--gpus SBATCH_GPUS_PER_NODE=--gpus-per-node \
    SBATCH_GPUS_PER_TASK=--gpus-per-task SBATCH_GRES=--gres SBATCH_IGNORE_PBS=--ignore-pbs SBATCH_INPUT=--input \
    SBATCH_JOB_NAME=--job-name SBATCH_MEM_PER_CPU=--mem-per-cpu SBATCH_MEM_PER_NODE=--mem \
    SBATCH_NO_REQUEUE=--no-requeue SBATCH_OPEN_MODE=--open-mode SBATCH_OUTPUT=--output SBATCH_OVERCOMMIT=--overcommit \
    SBATCH_PARTITION=--partition SBATCH_QOS=--qos SBATCH_REQUEUE=--requeue SBATCH_SIGNAL=--signal \
    SBATCH_TIMELIMIT=--time SBATCH_WAIT=--wait SBATCH_WCKEY=--wckey";

/// How many seconds `--wait` gives a centre to come back.
const RESTART_PATIENCE: u32 = 60;

pub fn run(mut flags: Flags) -> Result<u8> {
    flags.underlay_variables(VARIABLES);
    let mut job = with_script(&flags)?;
    let client = Client::here()?;
    read_directives(&mut flags, &mut job, &|| Ok(client.status()?.now))?;
    let own = std::mem::replace(&mut job.environment, exported(flags.get("--export").unwrap_or("ALL")).collect());
    job.environment.extend(own);
    request::check_excluded(&flags, &client)?;
    job.test_only = flags.has("--test-only");
    let receipt = client.submit(&job).wrap_err("Batch job submission failed")?;
    if job.test_only {
        say(&format!("sbatch: Job would be taken by partition {}", receipt.partition));
        return Ok(0);
    }
    let cluster = flags.has("--clusters").then(|| client.status()).transpose()?.map(|status| status.machine);
    let cluster = |before: &str| cluster.as_ref().map(|name| format!("{before}{name}")).unwrap_or_default();
    if flags.has("--parsable") {
        print(&format!("{}{}\n", receipt.id, cluster(";")))?;
    } else if !flags.has("--quiet") {
        print(&format!("Submitted batch job {}{}\n", receipt.id, cluster(" on cluster ")))?;
    }
    if flags.has("--wait") { wait(receipt.id) } else { Ok(0) }
}

fn with_script(flags: &Flags) -> Result<Submission> {
    let (job, words) = (script::submission()?, flags.texts());
    if let Some(command) = flags.get("--wrap") {
        if !words.is_empty() {
            bail!(help = "put the whole command in quotes", "Script arguments not permitted with --wrap option");
        }
        return Ok(Submission { script: format!("#!/bin/sh\n:\n{command}\n"), name: "wrap".into(), ..job });
    }
    let path = flags.words.first().map(Path::new);
    let script = script::read(path)?;
    if !script.starts_with("#!") {
        let help = "the first line must start with #! and the path of an interpreter, as in #!/bin/sh";
        bail!(help = help, "This does not look like a batch script.");
    }
    let command = path.map(|path| job.folder.join(path).to_string_lossy().into_owned()).unwrap_or_default();
    let name = path.map_or("sbatch".into(), script::base_name);
    Ok(Submission { script, command, name, arguments: words.into_iter().skip(1).collect(), ..job })
}

/// Puts the script's directives beneath the options, and both into the job. `#PBS` counts if there is no `#SBATCH`.
pub fn read_directives(flags: &mut Flags, job: &mut Submission, now: Now) -> Result<()> {
    let directives = script::directives(&job.script, "#SBATCH")?;
    if directives.is_empty() && !flags.has("--ignore-pbs") && !script::directives(&job.script, "#PBS")?.is_empty() {
        nqs::read_directives(job, now)?;
    }
    flags.underlay(directives)?;
    request::apply(flags, job, now)?;
    for (name, file) in [("--output", &mut job.stdout), ("--error", &mut job.stderr), ("--input", &mut job.stdin)] {
        *file = flags
            .text(name)
            .map(|it| if it.eq_ignore_ascii_case("none") { "/dev/null".into() } else { it })
            .or(file.take());
    }
    if job.dialect == Dialect::Slurm && job.stderr == job.stdout {
        job.stderr = None;
    }
    if let Some(appends) = flags.value("--open-mode", is_append)? {
        job.append = appends;
        job.environment.insert("SLURM_OPEN_MODE".into(), if appends { "a" } else { "t" }.into());
    }
    job.environment.extend(script::assignments(flags.get("--export").unwrap_or_default()));
    job.array = flags.value("--array", values::array)?.or(job.array.take());
    job.no_requeue = flags.last_of(&["--requeue", "--no-requeue"]).map_or(job.no_requeue, |it| it == "--no-requeue");
    job.cancel_if_never = flags.value("--kill-on-invalid-dep", values::yes_or_no)?.unwrap_or_default();
    Ok(())
}

pub fn is_append(mode: &str) -> Result<bool, String> {
    let known = [("append", true), ("truncate", false)].into_iter().find(|it| it.0.starts_with(&mode.to_lowercase()));
    known.map(|(_, appends)| appends).ok_or_else(|| "write append or truncate".to_owned())
}

/// The variables that `--export` passes on.
pub fn exported(list: &str) -> impl Iterator<Item = (String, String)> {
    let is_whole = list.split(',').any(|item| item.eq_ignore_ascii_case("all"));
    script::environment(is_whole).into_iter().chain(script::assignments(list))
}

/// The highest status of the job's tasks, where any end that has none is 1.
fn wait(id: JobId) -> Result<u8> {
    let query = JobQuery { jobs: vec![JobRef { id, task: None }], ended_since: Some(0), ..JobQuery::default() };
    let status = |job: &Job| job.exit.map_or(0, |exit| exit.code as u8).max((job.state != JobState::Completed).into());
    let look = || {
        let client = Client::here()?;
        let jobs = client.jobs(&query)?.jobs;
        match jobs.iter().rfind(|job| !job.state.has_ended()) {
            Some(unfinished) => client.wait(unfinished.id, Until::Ended).map(|_| None),
            None => Ok(Some(jobs.iter().map(status).max().unwrap_or(1))),
        }
    };
    let mut failures = 0;
    loop {
        match look() {
            Ok(Some(status)) => return Ok(status),
            Ok(None) => failures = 0,
            Err(error) if Client::kind_of(&error) == Some(ErrorKind::Unavailable) && failures < RESTART_PATIENCE => {
                failures += 1;
                sleep(Duration::from_secs(1));
            }
            Err(error) => return Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    use maquette_api::{Reach, Resources, Warning};

    use super::*;
    use crate::flags::Later;

    fn read(line: &str, script: &str) -> Result<Submission> {
        let mut flags = Flags::parse(HELP, line.split_whitespace().map(OsString::from).collect(), Later::Theirs)?;
        let mut job = Submission { script: script.into(), folder: "/here".into(), ..Submission::default() };
        read_directives(&mut flags, &mut job, &|| Ok(1000)).map(|()| job)
    }

    #[test]
    fn the_command_line_overrides_the_directives() {
        let script = "#!/bin/sh\n#SBATCH -N 2-4 --ntasks-per-node=4 -t 10 --mem=1G --gres=gpu:a100:2\n\
                      #SBATCH --signal B:USR2@30 --no-requeue -D sub -b now+60\n";
        let job = read("-t 1:30 --mem-per-cpu 100 --requeue", script).unwrap();
        let Resources { nodes, tasks_per_node, time_limit, memory_per_node, memory_per_cpu, gpus, .. } = job.resources;
        assert_eq!(
            (nodes, tasks_per_node, time_limit, memory_per_node, memory_per_cpu, gpus),
            (2, 4, 90, 0, 100 << 20, 4)
        );
        assert_eq!(job.warning, Some(Warning { signal: libc::SIGUSR2, before: 30, reach: Reach::Script }));
        assert_eq!((job.no_requeue, job.begin, job.folder.to_str()), (false, Some(1060), Some("/here/sub")));
    }

    #[test]
    fn a_wrong_directive_is_found_by_its_line() {
        for (line, cause) in
            [("--licenses=x", "'--licenses'"), ("-t soon", "--time"), ("-J a b", "\"b\""), ("-J 'a", "quote")]
        {
            let error = format!("{:#}", read("", &format!("#!/bin/sh\n#SBATCH {line}\n")).unwrap_err());
            assert!(error.starts_with("line 2") && error.contains(cause), "{error}");
        }
    }
}
