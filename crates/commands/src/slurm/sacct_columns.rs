//! What `sacct` can print of a job or a step. The widths, and the order in which a short name is tried, are Slurm's.

use maquette_api::{HostUsage, Performance};

use super::Row;
use super::row::{host_ids, path_text};
use super::sacct::Entry;
use crate::calendar::{span, stamp, stamp_or};
use crate::ledger::Column;
use crate::values::size_text;

impl Entry<'_> {
    /// Steps leave the field empty.
    fn of_job(&self, value: impl ToString) -> String {
        if self.row.is_part() { String::new() } else { value.to_string() }
    }

    fn memory(&self, bytes: u64, usual: String) -> String {
        let scaled = |unit: i32| format!("{:.2}{}", bytes as f64 / 1024f64.powi(unit), &" KMGTP"[unit as usize..][..1]);
        self.unit.map_or(usual, |unit| scaled(unit).replace(".00", ""))
    }

    /// Only steps have it.
    fn peak_memory(&self) -> String {
        let bytes = self.row.host().filter(|_| self.row.is_part()).map(|host| host.max_rss);
        bytes.map(|bytes| self.memory(bytes, format!("{}K", bytes / 1024))).unwrap_or_default()
    }

    /// `MM:SS.mmm` below an hour.
    fn cpu_time(&self, seconds: fn(HostUsage) -> f64) -> String {
        let seconds = self.row.host().map_or(0.0, seconds);
        let whole = span(seconds as i64);
        match whole.strip_prefix("00:").filter(|_| seconds > 0.0) {
            Some(rest) => format!("{rest}.{:03}", (seconds.fract() * 1e3) as u32),
            None => whole,
        }
    }

    fn simulated(&self, value: fn(&Performance) -> Option<String>) -> String {
        self.row.performance().and_then(value).unwrap_or_default()
    }

    fn core_seconds(&self) -> i64 {
        self.row.elapsed() * i64::from(self.row.size()[1])
    }

    fn wait(&self) -> i64 {
        let job = self.row.job;
        job.eligible.map_or(0, |since| job.start.or(job.end).unwrap_or(self.row.centre.now) - since)
    }
}

fn node_list(row: &Row) -> String {
    Some(row.node_list()).filter(|list| !list.is_empty()).unwrap_or("None assigned".into())
}

/// A job that ended before it began has no start at all.
fn start(row: &Row) -> String {
    stamp_or(row.start(), if row.job.end.is_some() { "None" } else { "Unknown" })
}

fn joules(performance: &Performance) -> Option<String> {
    performance.energy_joules.map(|joules| format!("{joules:.0}"))
}

pub fn columns<'a>() -> Vec<Column<Entry<'a>>> {
    vec![
        Column("Account", 10, |it| it.row.job.account.clone()),
        Column("AdminComment", 15, |it| it.of_job(&it.row.job.note)),
        Column("AllocCPUS", 10, |it| it.row.size()[1].to_string()),
        Column("AllocNodes", 10, |it| it.row.size()[0].to_string()),
        Column("AllocTRES", 10, |it| it.row.start().map(|_| it.row.resources()).unwrap_or_default()),
        Column("AveCPU", 10, |_| String::new()),
        Column("AveRSS", 10, |_| String::new()),
        Column("AveVMSize", 10, |_| String::new()),
        Column("Cluster", 10, |it| it.row.centre.machine.clone()),
        Column("Comment", 14, |it| it.of_job(&it.row.job.comment)),
        Column("Constraints", 19, |_| String::new()),
        Column("ConsumedEnergy", 14, |it| it.simulated(joules)),
        Column("ConsumedEnergyRaw", 17, |it| it.simulated(joules)),
        Column("CPUTime", 10, |it| span(it.core_seconds())),
        Column("CPUTimeRAW", 10, |it| it.core_seconds().to_string()),
        Column("DerivedExitCode", 15, |it| it.of_job(it.row.derived_exit())),
        Column("Elapsed", 10, |it| span(it.row.elapsed())),
        Column("ElapsedRaw", 10, |it| it.row.elapsed().to_string()),
        Column("Eligible", 19, |it| stamp_or(it.row.job.eligible, "Unknown")),
        Column("End", 19, |it| stamp_or(it.row.end(), "Unknown")),
        Column("ExitCode", 8, |it| it.row.exit()),
        Column("Flags", 19, |_| String::new()),
        Column("GID", 6, |it| it.of_job(host_ids()[1])),
        Column("Group", 9, |it| it.of_job(&it.row.job.account)),
        Column("JobID", -12, |it| it.row.label()),
        Column("JobIDRaw", -12, |it| it.row.raw_label()),
        Column("JobName", 10, |it| it.row.name()),
        Column("MaxDiskRead", 12, |_| String::new()),
        Column("MaxDiskWrite", 12, |_| String::new()),
        Column("MaxRSS", 10, Entry::peak_memory),
        Column("MaxRSSNode", 10, |_| String::new()),
        Column("MaxVMSize", 10, |_| String::new()),
        Column("NCPUS", 10, |it| it.row.size()[1].to_string()),
        Column("NNodes", 8, |it| it.row.size()[0].to_string()),
        Column("NodeList", 15, |it| node_list(&it.row)),
        Column("NTasks", 8, |it| if it.row.is_part() { it.row.size()[2].to_string() } else { String::new() }),
        Column("Partition", 10, |it| it.of_job(&it.row.job.partition)),
        Column("Planned", 10, |it| it.of_job(span(it.wait()))),
        Column("Priority", 10, |_| String::new()),
        Column("QOS", 10, |it| it.of_job(it.row.qos())),
        Column("Reason", 22, |it| it.of_job(it.row.reason())),
        Column("ReqCPUS", 8, |it| {
            it.row.step().map_or(it.row.job.tasks * it.row.job.cpus_per_task, |step| step.cpus).to_string()
        }),
        Column("ReqMem", 10, |it| it.of_job(it.memory(it.row.job.memory, size_text(it.row.job.memory)))),
        Column("ReqNodes", 8, |it| it.row.size()[0].to_string()),
        Column("ReqTRES", 10, |it| it.of_job(it.row.resources())),
        Column("Reservation", 20, |_| String::new()),
        Column("Reserved", 10, |it| it.of_job(span(it.wait()))),
        Column("Restarts", 8, |it| it.of_job(it.row.job.earlier.len())),
        Column("Start", 19, |it| start(&it.row)),
        Column("State", 10, |it| it.row.state().replace("COMPLETING", "RUNNING")),
        Column("StdErr", 20, |it| it.of_job(path_text(it.row.job.stderr.as_ref()))),
        Column("StdOut", 20, |it| it.of_job(path_text(it.row.job.stdout.as_ref()))),
        Column("Submit", 19, |it| stamp(it.row.start().filter(|_| it.row.is_part()).unwrap_or(it.row.job.submit))),
        Column("Suspended", 10, |_| span(0)),
        Column("SystemCPU", 10, |it| it.cpu_time(|host| host.system_seconds)),
        Column("Timelimit", 10, |it| it.of_job(span(it.row.job.time_limit))),
        Column("TimelimitRaw", 10, |it| it.of_job((it.row.job.time_limit + 59) / 60)),
        Column("TotalCPU", 10, |it| it.cpu_time(|host| host.user_seconds + host.system_seconds)),
        Column("UID", 6, |it| it.of_job(host_ids()[0])),
        Column("User", 9, |it| it.of_job(&it.row.job.user)),
        Column("UserCPU", 10, |it| it.cpu_time(|host| host.user_seconds)),
        Column("WCKey", 10, |it| it.of_job(&it.row.job.wckey)),
        Column("WorkDir", 20, |it| it.of_job(path_text(Some(&it.row.job.folder)))),
        Column("SimSeconds", 12, |it| it.simulated(|run| Some(format!("{:.6}", run.seconds)))),
        Column("SimMPISeconds", 13, |it| it.simulated(|run| Some(format!("{:.6}", run.mpi_seconds?)))),
        Column("SimMessages", 12, |it| it.simulated(|run| Some(run.messages.to_string()))),
        Column("SimBytes", 14, |it| it.simulated(|run| Some(run.bytes.to_string()))),
    ]
}
