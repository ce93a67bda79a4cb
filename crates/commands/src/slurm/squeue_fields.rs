//! What `squeue` can print of a job.

use maquette_api::{JobKind, JobState};

use super::Row;
use super::row::{host_ids, or_null, path_text};
use crate::calendar::{short_span, stamp, stamp_or};
use crate::template::Field;

/// The centre's policies have no common scale of priority, so it only tells held jobs from the others.
fn priority(row: &Row) -> u8 {
    (!row.job.held).into()
}

fn nodes_or_reason(row: &Row) -> String {
    match row.job.state {
        JobState::Pending | JobState::Failed | JobState::Timeout => format!("({})", row.reason()),
        _ => row.node_list(),
    }
}

fn gpus_per_node(row: &Row) -> String {
    if row.job.gpus == 0 {
        "N/A".into()
    } else {
        format!("gres:gpu:{}", row.job.gpus.div_ceil(row.job.node_count.max(1)))
    }
}

pub fn fields<'a>() -> Vec<Field<Row<'a>>> {
    vec![
        Field('i', "JobArrayID StepID", "JOBID", Row::label),
        Field('A', "JobID", "JOBID", |row| row.job.id.to_string()),
        Field('F', "ArrayJobID", "ARRAY_JOB_ID", |row| row.array().to_string()),
        Field('K', "ArrayTaskID", "ARRAY_TASK_ID", |row| row.index().unwrap_or("N/A".into())),
        Field('j', "Name StepName", "NAME", Row::name),
        Field('u', "UserName", "USER", |row| row.job.user.clone()),
        Field('U', "UserID", "UID", |_| host_ids()[0].to_string()),
        Field('a', "Account", "ACCOUNT", |row| or_null(&row.job.account)),
        Field('g', "GroupName", "GROUP", |row| or_null(&row.job.account)),
        Field('G', "GroupID", "GROUP", |_| host_ids()[1].to_string()),
        Field('P', "Partition", "PARTITION", |row| row.job.partition.clone()),
        Field('q', "QOS", "QOS", Row::qos),
        Field('t', "StateCompact", "ST", |row| row.state_code().into()),
        Field('T', "State StepState", "STATE", |row| row.state().into()),
        Field('r', "Reason", "REASON", Row::reason),
        Field('R', "ReasonList", "NODELIST(REASON)", nodes_or_reason),
        Field('N', "NodeList Nodes", "NODELIST", Row::node_list),
        Field('B', "BatchHost", "EXEC_HOST", |row| {
            Some(row.first_node()).filter(|it| !it.is_empty()).unwrap_or("n/a".into())
        }),
        Field('D', "NumNodes", "NODES", |row| row.size()[0].to_string()),
        Field('C', "NumCPUs", "CPUS", |row| row.size()[1].to_string()),
        Field(' ', "NumTasks", "TASKS", |row| row.size()[2].to_string()),
        Field('c', "MinCpus", "MIN_CPUS", |row| row.job.cpus_per_task.to_string()),
        Field(' ', "cpus-per-task", "CPUS_PER_TASK", |row| row.job.cpus_per_task.to_string()),
        Field('m', "MinMemory", "MIN_MEMORY", Row::memory_per_node),
        Field('b', "tres-per-node gres", "TRES_PER_NODE", gpus_per_node),
        Field(' ', "tres-alloc tres", "TRES_ALLOC", Row::resources),
        Field('M', "TimeUsed", "TIME", |row| short_span(row.elapsed())),
        Field('l', "TimeLimit", "TIME_LIMIT", |row| short_span(row.job.time_limit)),
        Field('L', "TimeLeft", "TIME_LEFT", |row| short_span(row.job.time_limit - row.elapsed())),
        Field('V', "SubmitTime", "SUBMIT_TIME", |row| stamp(row.job.submit)),
        Field(' ', "EligibleTime", "ELIGIBLE_TIME", |row| stamp_or(row.job.eligible, "N/A")),
        Field('S', "StartTime", "START_TIME", |row| stamp_or(row.expected_start(), "N/A")),
        Field('e', "EndTime", "END_TIME", |row| stamp_or(row.expected_end(), "N/A")),
        Field(' ', "PendingTime", "PENDING_TIME", |row| {
            (row.job.start.unwrap_or(row.centre.now) - row.job.submit).to_string()
        }),
        Field('E', "Dependency", "DEPENDENCY", Row::dependencies),
        Field('k', "Comment", "COMMENT", |row| or_null(&row.job.comment)),
        Field('w', "WCKey", "WCKEY", |row| or_null(&row.job.wckey)),
        Field('o', "Command", "COMMAND", |row| or_null(&row.job.command)),
        Field('Z', "WorkDir", "WORK_DIR", |row| path_text(Some(&row.job.folder))),
        Field(' ', "STDOUT", "STDOUT", |row| path_text(row.job.stdout.as_ref())),
        Field(' ', "STDERR", "STDERR", |row| path_text(row.job.stderr.as_ref().or(row.job.stdout.as_ref()))),
        Field(' ', "exit_code", "EXIT_CODE", |row| row.job.exit.map_or(0, |it| it.code << 8 | it.signal).to_string()),
        Field(' ', "RestartCnt", "RESTART_COUNT", |row| row.job.earlier.len().to_string()),
        Field(' ', "Requeue", "REQUEUE", |row| u8::from(!row.job.no_requeue).to_string()),
        Field(' ', "BatchFlag", "BATCH_FLAG", |row| u8::from(row.job.kind != JobKind::Interactive).to_string()),
        Field(' ', "Cluster", "CLUSTER", |row| row.centre.machine.clone()),
        Field('Q', "PriorityLong", "PRIORITY", |row| priority(row).to_string()),
        Field('p', "Priority", "PRIORITY", |row| format!("{:.14}", f64::from(priority(row)))),
        // No job of this centre can ask for these.
        Field('y', "Nice", "NICE", |_| "0".into()),
        Field('d', "MinTmpDisk", "MIN_TMP_DISK", |_| "0".into()),
        Field('f', "Feature", "FEATURES", |_| or_null("")),
        Field('v', "Reservation", "RESERVATION", |_| or_null("")),
        Field('W', "Licenses", "LICENSES", |_| or_null("")),
        Field('Y', "SchedNodes", "SCHEDNODES", |_| or_null("")),
        Field('n', "ReqNodes", "REQ_NODES", |_| String::new()),
        Field('x', "ExcNodes", "EXC_NODES", |_| String::new()),
        Field('z', "SCT", "S:C:T", |_| "*:*:*".into()),
    ]
}
