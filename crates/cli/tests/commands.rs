//! Slurm's and NQSII's commands, as they are typed in `maquette shell`. Each test has a centre of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

const MAQUETTE: &str = env!("CARGO_BIN_EXE_maquette");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
/// Defines `await FILE` and `settle`, which returns once no job is left.
const HELPERS: &str = "await() { until [ -s $1 ]; do sleep 0.02; done; }
                       settle() { while squeue -h | grep -q .; do sleep 0.05; done; }";

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

struct Centre {
    server: Child,
    folder: TempDir,
}

impl Centre {
    fn start(machine: &str) -> Self {
        let folder = TempDir::new_in(SCRATCH).unwrap();
        fs::create_dir_all(folder.path().join("work/centre")).unwrap();
        for file in ["hello.c", "pi.c", "centre/pi.nqs"] {
            fs::copy(repository("examples").join(file), folder.path().join("work").join(file)).unwrap();
        }
        let mut serve = Command::new(MAQUETTE);
        serve
            .args(["serve", "-m", machine, "--speed", "3", "--state", "state"])
            .current_dir(&folder)
            .stderr(Stdio::null());
        let mut centre = Self { server: serve.spawn().unwrap(), folder };
        while !centre.folder.path().join("state/address").exists() {
            assert_eq!(centre.server.try_wait().unwrap(), None);
            sleep(Duration::from_millis(10));
        }
        centre
    }

    /// Standard output and standard error together, with no spaces at the ends of lines.
    fn said(&self, line: &str) -> String {
        let mut shell = Command::new("timeout");
        shell.args(["200", MAQUETTE, "shell", "--state", "../state", "-c", &format!("exec 2>&1\n{HELPERS}\n{line}")]);
        shell.current_dir(self.folder.path().join("work")).env("XDG_CACHE_HOME", SCRATCH).stdin(Stdio::null());
        let output = shell.env("MAQUETTE_OPTIONS", "--compute none").output().unwrap();
        String::from_utf8_lossy(&output.stdout).lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    /// Types each line that starts with `$`, and expects the lines below it.
    fn replays(&self, transcript: &str) {
        let transcript = String::from_iter(transcript.trim().lines().map(|line| format!("\n{}", line.trim_start())));
        for exchange in transcript.split("\n$ ").skip(1) {
            let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let said = self.said(line);
            assert_eq!(Vec::from_iter(said.lines().map(str::trim_start)), Vec::from_iter(shown.lines()), "$ {line}");
        }
    }
}

impl Drop for Centre {
    fn drop(&mut self) {
        kill_process(Pid::from_child(&self.server), Signal::TERM).unwrap();
        self.server.wait().unwrap();
    }
}

#[test]
fn the_examples_of_the_manual() {
    let (page, centre) =
        (fs::read_to_string(repository("docs/commands.md")).unwrap(), Centre::start("earth-simulator"));
    let examples = page.split("```").filter_map(|block| block.strip_prefix("console\n"));
    assert_eq!(examples.map(|transcript| centre.replays(transcript)).count(), 2);
}

#[test]
fn a_shell_loop_submits_waits_and_asks() {
    Centre::start("frontera").replays(
        r#"
        $ sbatch --parsable -H -J first --wrap 'exit 3'
        1
        $ printf '#!/bin/sh\r\n#SBATCH -a 1-3%%2 -o %%A_%%a.log\r\necho $SLURM_ARRAY_TASK_ID $1 $A\r\n' > job; sbatch -d afternotok:1 --export A=b job a
        Submitted batch job 2
        $ squeue --me -h -o '%i %j %t %R' -S i
        1 first PD (JobHeldUser)
        2_[1-3%2] job PD (Dependency)
        $ scancel 2_3; scontrol update JobId=1 TimeLimit=+1:00:00; scontrol -o show job 1 | grep -o 'TimeLimit=[^ ]*'
        TimeLimit=1-01:00:00
        $ scontrol release 1; settle; cat 2_*.log; sacct -XnP -o JobID,State,ExitCode
        1 a b
        2 a b
        1|FAILED|3:0
        2_1|COMPLETED|0:0
        2_2|COMPLETED|0:0
        2_3|CANCELLED|0:0
        $ sbatch -Q -W -a 1-2 --wrap 'exit $SLURM_ARRAY_TASK_ID'; echo $?; squeue -h -j 1; squeue -h -j 1,99 -t all -o %T
        2
        FAILED
        $ squeue -j 99; echo $?
        squeue: error: slurm_load_jobs error: Invalid job id specified
        1
        $ scontrol show hostnames 'cn[08-09]'; scontrol show hostlistsorted cn10,cn9
        cn08
        cn09
        cn[9-10]
        $ for line in 'sbatch --licenses=a job' 'sacct -1' sprio 'qsub -l frob=1 job'; do $line 2>&1 | grep error | cut -c 1-50; done
        sbatch: error: unsupported option '--licenses'
        sacct: error: unsupported option '-1'
        sprio: error: this centre has no sprio
        qsub: error: Invalid -l specification "frob=1": th
        "#,
    );
}

#[test]
fn srun_runs_tasks_in_a_job_and_outside_one() {
    Centre::start("frontera").replays(
        r#"
        $ echo in | srun -Q -N 2 -n 3 -l sh -c 'echo $(cat) $SLURM_LOCALID $SLURM_NODEID $SLURM_NTASKS $(hostname)' | sort
        0: in 0 0 3 node0
        1: in 1 0 3 node0
        2: in 0 1 3 node1
        $ srun -Q -n 3 -o task%t sh -c 'echo $SLURM_PROCID; exit $((SLURM_PROCID / 2 * 7))'; echo $?; cat task?
        srun: error: node0: task 2: Exited with exit code 7
        7
        0
        1
        2
        $ salloc -Q -N 2 sh -c 'for i in 1 2; do srun -N 1 sh -c "hostname > on$i; until [ -s on1 -a -s on2 ]; do sleep 0.02; done" & done; wait'; sort on?
        node0
        node1
        $ salloc -Q srun -N 2 -n 2 true 2>&1 | cut -d : -f 3-
        Unable to create step for job 4: Only allocated 1 nodes asked for 2
        $ srun -Q sh -c 'trap "echo warned > heard" USR1; echo $SLURM_JOB_ID > id; while :; do sleep 0.05; done' 2> /dev/null & await id; scancel -s USR1 5; await heard; scancel 5; wait $!; echo $?
        143
        $ srun -Q srun hostname
        node0
        $ settle; sacct -XnP -o State
        COMPLETED
        FAILED
        COMPLETED
        FAILED
        CANCELLED
        COMPLETED
        "#,
    );
}

#[test]
fn mpi_programs_run_on_the_jobs_own_nodes() {
    Centre::start("frontera").replays(&format!(
        r#"
        $ {MAQUETTE} cc -o hello hello.c; scontrol update NodeName=node[0-4] State=DRAIN Reason=test
        $ sbatch -Q -W -N 3 -n 4 -o log --wrap 'srun -Q ./hello; mpirun --no-summary -nnp 1 ./hello'; sort log
        Hello from rank 0 of 3, on node5
        Hello from rank 0 of 4, on node5
        Hello from rank 1 of 3, on node6
        Hello from rank 1 of 4, on node5
        Hello from rank 2 of 3, on node7
        Hello from rank 2 of 4, on node6
        Hello from rank 3 of 4, on node7
        $ sacct -nP -j 1.0,1.1 -o JobID,NTasks,SimMessages; ls ../state/jobs/1/report-1.html
        1.0|4|0
        1.1|3|0
        ../state/jobs/1/report-1.html
        $ srun -Q -n 2 -o rank%t sh -c 'echo $SLURM_PROCID; ./hello'; cat rank1
        1
        Hello from rank 1 of 2, on node5
        $ srun -Q -n 2 --mpi=none ./hello 2>&1 | grep -c 'start it with'
        2
        "#
    ));
}

#[test]
fn habits_from_real_clusters_work() {
    Centre::start("gige-xeon").replays(
        r#"
        $ echo PATH=/usr/bin:/bin > .profile; printf '#!/bin/sh -l\nmodule load gcc\nsrun echo "$1"\nexit 3\n' > job; HOME=$PWD sbatch -QW -o log job 'a b'; echo $?; tail -2 log
        3
        module: this centre has no modules, so `load gcc` does nothing
        a b
        $ salloc -Q -N 2 mpirun -np 2 hostname | sort
        node0
        node1
        $ salloc -Q -N 2 mpirun -np 5 hello.c
        mpirun: error: 5 ranks would be 3 on a node, which has 2 cores
        help: start fewer, or ask for 3 nodes
        $ scontrol update PartitionName=batch State=DOWN; sbatch -Q --wrap true; sinfo -h -o %a; squeue -h -t PD -o %r
        down
        PartitionDown
        $ scontrol update PartitionName=batch State=UP; settle; sacct -XnP -j 4 -o State
        COMPLETED
        "#,
    );
}

#[test]
fn a_slip_is_named_with_its_cure() {
    Centre::start("gige-xeon").replays(
        r#"
        $ sbatch --tiem=1 --wrap true
        sbatch: error: unsupported option '--tiem'
        help: did you mean --time?
        $ for line in '--nodes = 2' '–nodes=2'; do printf '#!/bin/sh\n#SBATCH %s\n' "$line" | sbatch 2>&1 | grep help; done
        help: leave out the spaces around =
        help: its dash is a typographic one: type plain hyphens
        $ printf '#!/bin/sh\n##SBATCH -N 3\n# SBATCH -N 3\n#SBACTH -N 2\n' | sbatch -Q
        warning: line 4 of the script is only a comment: a directive starts its line, with #SBATCH
        "#,
    );
}

#[test]
fn requests_are_held_listed_and_deleted() {
    Centre::start("frontera").replays(
        r#"
        $ echo true | qsub -h -N idle -z; qstat | awk '{ print $1, $2, $6 }'
        RequestID ReqName STT
        --------------- -------- ---
        1.maquette idle HLD
        $ qdel 1.maquette; qstat 1; echo $?
        Request 1.maquette was deleted.
        Batch Request: 1.maquette does not exist on maquette.
        1
        "#,
    );
}

#[test]
fn no_shell_opens_without_a_centre() {
    let folder = TempDir::new_in(SCRATCH).unwrap();
    let output = Command::new(MAQUETTE).args(["shell", "-c", "true", "--state"]).arg(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no centre is running"));
}
