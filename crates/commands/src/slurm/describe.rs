//! The records of `scontrol show`. Each is lines of `Key=value`.

use maquette_api::{JobKind, MOST_TASKS, Nodes, Partition, RasEvent, Span, Status, Window};

use super::Row;
use super::row::{host_ids, or_null, path_text};
use super::select::MIN_JOB_AGE;
use super::sinfo_fields::{default_time, memory, state_names};
use crate::calendar::{span, stamp, stamp_or};

pub type Record = Vec<String>;

pub fn job(row: &Row) -> Record {
    let (job, [uid, gid], [nodes, cpus, tasks]) = (row.job, host_ids(), row.size());
    let array = row.index().map(|index| format!("ArrayJobId={} ArrayTaskId={index} ", row.array())).unwrap_or_default();
    let (requeue, is_batch) = (u8::from(!job.no_requeue), u8::from(job.kind != JobKind::Interactive));
    let time = |instant| stamp_or(instant, "Unknown");
    let mut lines = vec![
        format!("JobId={} {array}JobName={}", job.id, job.name),
        format!("UserId={}({uid}) GroupId={}({gid}) MCS_label=N/A", job.user, or_null(&job.account)),
        format!("Priority={} Nice=0 Account={} QOS={}", u8::from(!job.held), or_null(&job.account), row.qos()),
        format!("JobState={} Reason={} Dependency={}", row.state(), row.reason(), row.dependencies()),
        format!(
            "Requeue={requeue} Restarts={} BatchFlag={is_batch} Reboot=0 ExitCode={}",
            job.earlier.len(),
            row.exit()
        ),
        format!("DerivedExitCode={}", row.derived_exit()),
        format!("RunTime={} TimeLimit={} TimeMin=N/A", span(row.elapsed()), span(job.time_limit)),
        format!("SubmitTime={} EligibleTime={}", stamp(job.submit), time(job.eligible)),
        format!("StartTime={} EndTime={} Deadline=N/A", time(row.expected_start()), time(row.expected_end())),
        format!("Partition={}", job.partition),
        "ReqNodeList=(null) ExcNodeList=(null)".into(),
        format!("NodeList={}", or_null(&row.node_list())),
    ];
    lines.extend(job.start.map(|_| format!("BatchHost={}", row.first_node())));
    lines.extend([
        format!("NumNodes={nodes} NumCPUs={cpus} NumTasks={tasks} CPUs/Task={} ReqB:S:C:T=0:0:*:*", job.cpus_per_task),
        format!("ReqTRES={}", row.resources()),
        format!("AllocTRES={}", or_null(&job.start.map(|_| row.resources()).unwrap_or_default())),
        format!("MinCPUsNode={} MinMemoryNode={} MinTmpDiskNode=0", job.cpus_per_task, row.memory_per_node()),
        "Features=(null) DelayBoot=00:00:00".into(),
        format!("Command={}", or_null(&job.command)),
        format!("WorkDir={}", job.folder.display()),
    ]);
    let simulated = job.performance.as_ref().map(|it| format!("{:.6} SimMessages={}", it.seconds, it.messages));
    let optional = [
        ("AdminComment", job.note.clone()),
        ("Comment", job.comment.clone()),
        ("StdErr", path_text(job.stderr.as_ref().or(job.stdout.as_ref()))),
        ("StdOut", path_text(job.stdout.as_ref())),
        ("StageDir", path_text(job.work_folder.as_ref())),
        ("SimSeconds", simulated.unwrap_or_default()),
    ];
    lines.extend(
        optional.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key}={value}")),
    );
    lines
}

pub fn step(row: &Row) -> Record {
    let [nodes, cpus, tasks] = row.size();
    vec![
        format!("StepId={} UserId={} StartTime={}", row.label(), host_ids()[0], stamp_or(row.start(), "Unknown")),
        format!("State={} Partition={} NodeList={}", row.state(), row.job.partition, row.node_list()),
        format!("Nodes={nodes} CPUs={cpus} Tasks={tasks} Name={}", row.name()),
    ]
}

pub fn node(node: u32, alike: &Span, centre: &Status) -> Record {
    let (name, cores, memory) = (Nodes::name(node), alike.cores, memory(alike));
    let partitions = centre.partitions.iter().filter(|it| it.nodes.contains(node)).map(|it| it.name.as_str());
    let mut lines = vec![
        format!("NodeName={name} CoresPerSocket={cores}"),
        format!("CPUAlloc={} CPUEfctv={cores} CPUTot={cores} CPULoad=N/A", alike.busy_cores),
        "AvailableFeatures=(null)".into(),
        "Gres=(null)".into(),
        format!("NodeAddr={name} NodeHostName={name} Version={}", crate::SLURM_VERSION),
        format!("RealMemory={memory} FreeMem=N/A Sockets=1 Boards=1"),
        format!("State={} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A", state_names(alike.state)[2]),
        format!("Partitions={}", Vec::from_iter(partitions).join(",")),
        format!("CfgTRES=cpu={cores},mem={memory}M"),
        format!("AllocTRES={}", if alike.busy_cores > 0 { format!("cpu={}", alike.busy_cores) } else { String::new() }),
    ];
    lines
        .extend(alike.outage.as_ref().map(|it| format!("Reason={} [{}@{}]", it.reason, centre.owner, stamp(it.since))));
    lines
}

pub fn partition(it: &Partition, spans: &[Span]) -> Record {
    let unlimited = |limit: Option<String>| limit.unwrap_or("UNLIMITED".into());
    let own =
        |span: &Span| (span.first..span.first + span.count).filter(|&node| it.nodes.contains(node)).count() as u64;
    let sum = |each: fn(&Span) -> u64| spans.iter().map(|span| own(span) * each(span)).sum::<u64>();
    let (nodes, cores, memory) = (it.nodes.count(), sum(|span| span.cores.into()), sum(memory));
    let (most_nodes, most_time) = (unlimited(it.max_nodes.map(|it| it.to_string())), unlimited(it.max_time.map(span)));
    let state = if it.stopped { "DOWN" } else { "UP" };
    vec![
        format!("PartitionName={}", it.name),
        "AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL".into(),
        format!("AllocNodes=ALL Default={} QoS=N/A", if it.default { "YES" } else { "NO" }),
        format!("DefaultTime={} DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO", span(default_time(it))),
        format!("MaxNodes={most_nodes} MaxTime={most_time} MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED"),
        format!("Nodes={}", it.nodes),
        format!("RootOnly=NO ReqResv=NO OverSubscribe={}", if it.exclusive { "EXCLUSIVE" } else { "NO" }),
        format!("State={state} TotalCPUs={cores} TotalNodes={nodes} SelectTypeParameters=NONE"),
        "DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED".into(),
        format!("TRES=cpu={cores},mem={memory}M,node={nodes}"),
    ]
}

pub fn window_state(window: &Window, centre: &Status) -> &'static str {
    if (window.start..window.end).contains(&centre.now) { "ACTIVE" } else { "INACTIVE" }
}

pub fn window(it: &Window, centre: &Status) -> Record {
    let (start, end, length) = (stamp(it.start), stamp(it.end), span(it.end - it.start));
    vec![
        format!("ReservationName={} StartTime={start} EndTime={end} Duration={length}", or_null(&it.name)),
        format!("Nodes={} NodeCnt={} Features=(null) PartitionName=(null) Flags=MAINT", it.nodes, it.nodes.count()),
        format!("Users={} Groups=(null) Accounts=(null) State={}", centre.owner, window_state(it, centre)),
    ]
}

pub fn ras(it: &RasEvent) -> Record {
    let severity = format!("{:?}", it.severity).to_uppercase();
    let jobs = Vec::from_iter(it.jobs.iter().map(u64::to_string)).join(",");
    vec![
        format!("EventId={} Time={} Severity={severity} Code={}", it.id, stamp(it.time), it.code),
        format!("Component={} Nodes={} Jobs={}", it.component, or_null(&it.nodes.to_string()), or_null(&jobs)),
        format!("Message={}", it.message),
        format!("Action={}", or_null(&it.action)),
    ]
}

/// What tools look for, and the centre's own settings.
pub fn configuration(centre: &Status) -> String {
    let power = |value: fn(maquette_api::PowerControl) -> i64| {
        centre.power.map_or("NONE".into(), |it| format!("{} sec", value(it)))
    };
    let settings = [
        ("AccountingStorageType", "accounting_storage/slurmdbd".into()),
        ("ClockSpeed", centre.speed.to_string()),
        ("ClusterName", centre.machine.clone()),
        ("JobRequeue", "1".into()),
        ("MaxArraySize", MOST_TASKS.to_string()),
        ("MinJobAge", format!("{MIN_JOB_AGE} sec")),
        ("MpiDefault", "pmi2".into()),
        ("ResumeTimeout", power(|it| it.boot)),
        ("SchedulerParameters", format!("policy={}", centre.policy)),
        ("SelectType", "select/cons_tres".into()),
        ("SLURM_VERSION", crate::SLURM_VERSION.into()),
        ("SlurmUser", format!("{}({})", centre.owner, host_ids()[0])),
        ("SuspendTime", power(|it| it.idle)),
    ];
    let lines = String::from_iter(settings.map(|(key, value): (_, String)| format!("{key:23} = {value}\n")));
    format!("Configuration data as of {}\n{lines}", stamp(centre.now))
}
