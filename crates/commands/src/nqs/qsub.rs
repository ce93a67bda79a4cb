//! `qsub`.

use std::collections::BTreeMap;
use std::path::Path;

use maquette_api::{Dependency, DependencyKind, Dialect, JobRef, Seconds, Submission};
use miette::{Result, bail};

use super::{SERVER, request_id, resources, staging};
use crate::calendar::{self, Looking};
use crate::flags::{Flags, Help, Later};
use crate::{Client, print, say, script, values};

pub const HELP: Help = &["Usage: qsub [OPTION...] [SCRIPT]

Submits a script, from standard input if none is named. Its #PBS lines take the same options.
  -q=QUEUE
  -b=NODES
  -l=LIMITS           elapstim_req=HH:MM:SS, filecap_job=SIZE, memsz_job=SIZE, cpunum_job=N, gpunum_job=N;
                                    or walltime, nodes=N:ppn=N, select=N:ncpus=N:mpiprocs=N:mem=SIZE, ncpus, mem, pmem
  -I=\"FILE,ALL:./\"    Copy files to the work folder, in which the script then runs
  -O=\"FOLDER/,0:./FILE\"  Copy files back from it
  -w=NAME=VALUE       A variable for the paths of -I and -O
  -d=FOLDER           The folder that those paths start from [default: this one]
  -N=NAME
  -A|-P=GROUP         The group that pays
  --group=GROUP       The same
  -o=FILE             With %r or %s for the request [default: NAME.oNUMBER]
  -e=FILE             [default: NAME.eNUMBER]
  -j=o|e|n            Join both into that one
  -v=LIST             Pass NAME or NAME=VALUE on
  -V|--all-variables  Pass every variable on
  -S=SHELL
  -t|-J=INDICES       An array, whose tasks find their index in PBS_SUBREQNO
  --after=REQUESTS    Start when those have ended
  -W=depend=LIST      As in afterok:12
  -a=WHEN             Not before [[[[CC]YY]MM]DD]hhmm[.SS]
  -h                  Wait for qrls
  -r=y|n              Whether it runs again after a node fails
  -z                  Print nothing

Accepted, and without effect:
  -T= -m= -M= -k= -c=
"];

pub fn run(mut flags: Flags) -> Result<u8> {
    if let [_, second, ..] = &flags.words[..] {
        bail!(help = "pass values with -v NAME=VALUE", "{second:?} follows the script, which takes no arguments");
    }
    let path = flags.words.first().filter(|word| *word != "-").map(Path::new);
    if path.is_none() && flags.all("-I").any(|value| !value.contains(',')) {
        bail!(help = "for an interactive job, use salloc", "-I stages files in, as in -I \"FILE,ALL:./\"");
    }
    let mut job = Submission { script: script::read(path)?, ..script::submission()? };
    job.command = path.map(|path| job.folder.join(path).to_string_lossy().into_owned()).unwrap_or_default();
    job.name = path.map_or("STDIN".into(), script::base_name);
    if !script::directives(&job.script, "#SBATCH")?.is_empty() {
        say("warning: qsub passes over the #SBATCH lines; sbatch reads them");
    }
    let client = Client::here()?;
    flags.underlay(script::directives(&job.script, "#PBS")?)?;
    job.environment = script::environment(flags.has("--all-variables"));
    for name in ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TZ"] {
        job.environment.extend(std::env::var(name).map(|value| (format!("PBS_O_{name}"), value)));
    }
    apply(&flags, &mut job, &|| Ok(client.status()?.now))?;
    let receipt = client.submit(&job)?;
    let id =
        request_id(JobRef { id: receipt.id, task: None }).replace('.', if job.array.is_some() { "[]." } else { "." });
    if flags.has("-z") { Ok(0) } else { print(&format!("Request {id} submitted to queue: {}.\n", receipt.partition)) }
}

/// Puts what the script's `#PBS` lines say into the job.
pub fn read_directives(job: &mut Submission, now: &dyn Fn() -> Result<Seconds>) -> Result<()> {
    let mut flags = Flags::parse(HELP, Vec::new(), Later::Ours)?;
    flags.underlay(script::directives(&job.script, "#PBS")?)?;
    apply(&flags, job, now)
}

fn apply(flags: &Flags, job: &mut Submission, now: &dyn Fn() -> Result<Seconds>) -> Result<()> {
    job.dialect = Dialect::Pbs;
    job.name = flags.text("-N").unwrap_or(job.name.clone());
    job.partition = flags.get("-q").and_then(|queue| queue.split('@').next()).unwrap_or_default().into();
    job.account = flags.text("--group").or(flags.text("-A")).unwrap_or_default();
    if let Some(folder) = flags.get("-d") {
        let there = job.folder.join(folder).components().collect();
        job.submit_folder = Some(std::mem::replace(&mut job.folder, there));
    }
    if let Some(shell) = flags.get("-S") {
        job.script = format!(
            "#!{shell}\n{}",
            job.script.strip_prefix("#!").and_then(|it| it.split_once('\n')).map_or(&*job.script, |it| it.1)
        );
    }
    job.environment.extend(flags.all("-v").flat_map(script::assignments));
    job.resources = resources::read(flags)?;
    job.array = flags.value("-t", values::array)?;
    job.hold = flags.has("-h");
    job.no_requeue = flags.value("-r", values::yes_or_no)? == Some(false);
    if flags.has("-a") {
        let now = now()?;
        job.begin = flags.value("-a", |text| {
            calendar::posix_instant(text, now).map_or_else(|| calendar::instant(text, now, Looking::Ahead), Ok)
        })?;
    }
    dependencies(flags, job)?;
    outputs(flags, job)?;
    stage(flags, job)
}

fn dependencies(flags: &Flags, job: &mut Submission) -> Result<()> {
    let after = |JobRef { id, task }| Dependency { kind: DependencyKind::AfterAny, job: id, task };
    flags
        .each("--after", |list| values::jobs(list).map(|jobs| job.dependencies.extend(jobs.into_iter().map(after))))?;
    flags.each("-W", |text| {
        let list = text.strip_prefix("depend=").ok_or("the only attribute is depend=")?;
        job.cancel_if_never = true;
        values::dependencies(list).map(|(all, _)| job.dependencies.extend(all))
    })
}

fn outputs(flags: &Flags, job: &mut Submission) -> Result<()> {
    let pattern = |name: &'static str| {
        let path = flags.get(name)?;
        let path = path
            .split_once(":/")
            .filter(|(host, _)| !host.contains('/'))
            .map_or(path, |(host, _)| &path[host.len() + 1..]);
        let file = if job.folder.join(path).is_dir() { format!("/%x.{}%j", &name[1..]) } else { String::new() };
        let marks = [
            ("%%", "%%"),
            ("%j", "0"),
            ("%r", &*format!("%j.{SERVER}")),
            ("%s", "%j"),
            ("${PBS_JOBID}", "%j"),
            ("$PBS_JOBID", "%j"),
        ]
        .map(|(mark, with)| (mark, with.to_owned()));
        Some(marks.iter().fold(path.to_owned(), |path, (mark, with)| path.replace(mark, with)) + &file)
    };
    let [out, err] = ["-o", "-e"].map(pattern);
    let joined = |text: &str| match text {
        "o" | "oe" | "y" => Ok((out.clone(), None, true)),
        "e" | "eo" => Ok((err.clone().or(Some("%x.e%j".into())), None, true)),
        "n" => Ok((out.clone(), err.clone(), false)),
        _ => Err("write o, e or n".to_owned()),
    };
    (job.stdout, job.stderr, job.join) = flags.value("-j", joined)?.unwrap_or((out.clone(), err.clone(), false));
    Ok(())
}

fn stage(flags: &Flags, job: &mut Submission) -> Result<()> {
    let here = job.submit_folder.as_ref().unwrap_or(&job.folder).to_string_lossy().into_owned();
    let known = script::variables().chain([("PBS_O_WORKDIR".into(), here)]).chain(job.environment.clone());
    let variables = BTreeMap::from_iter(known.chain(flags.all("-w").flat_map(script::assignments)));
    let mut plan = staging::Plan::new(&job.folder, job.resources.nodes.max(1), variables);
    flags.each("-I", |text| plan.copy_in(text))?;
    flags.each("-O", |text| plan.copy_out(text))?;
    (job.stage_in, job.stage_out) = (plan.stage_in, plan.stage_out);
    Ok(())
}

#[cfg(test)]
mod tests {
    use maquette_api::Resources;

    use crate::read_script;

    #[test]
    fn an_earth_simulator_script_is_read() {
        let script = "#!/bin/sh\n#PBS -T mpisx\n#PBS -q L\n#PBS -b 2\n#PBS -l elapstim_req=00:30:00,memsz_job=3gb\n\
            #PBS -l filecap_job=1gb\n\n#PBS -v A=1\n#PBS -w TOP=\"/top/data\"\n#PBS -I \"${TOP}/in,ALL:./\"\n\
            #PBS -O \"out.%r/,0:./\"\n#PBS -j o -o log.%s\nmpirun -nnp 8 ./a\n";
        let job = read_script(script, "/top".as_ref(), 0).unwrap();
        let (memory_per_node, disk_per_node) = (3 << 30, 1 << 30);
        assert_eq!(
            job.resources,
            Resources {
                nodes: 2,
                exclusive: true,
                time_limit: 1800,
                memory_per_node,
                disk_per_node,
                ..Resources::default()
            }
        );
        assert_eq!(
            (&*job.partition, &*job.environment["A"], job.join, job.stdout.as_deref()),
            ("L", "1", true, Some("log.%j"))
        );
        assert_eq!((&*job.stage_in[0].from, &*job.stage_out[0].to), ("data/in", "out.%j.maquette/"));
    }

    #[test]
    fn torque_and_pbs_pro_ask_for_the_same() {
        for limits in ["nodes=2:ppn=4,walltime=1:00:00,mem=2gb", "select=2:ncpus=4:mpiprocs=4:mem=1gb -l walltime=3600"]
        {
            let Resources { nodes, tasks_per_node, time_limit, memory_per_node, exclusive, .. } =
                read_script(&format!("#PBS -l {limits}\ntrue"), "/".as_ref(), 0).unwrap().resources;
            assert_eq!((nodes, tasks_per_node, time_limit, memory_per_node, exclusive), (2, 4, 3600, 1 << 30, false));
        }
        let error = read_script("#PBS -l cputim_job=5\ntrue", "/".as_ref(), 0).unwrap_err().to_string();
        assert!(error.starts_with("line 1") && error.contains("cputim_job"), "{error}");
    }
}
