//! `maquette schedule`.

use std::path::{Path, PathBuf};

use maquette_batch::Policy;
use maquette_joblog::{Log, Options};
use maquette_schedule::{Addition, Grouping, Question, Site, Sources, Target, jobs_csv, json, report, text};
use maquette_sweep::Counts;
use maquette_units::Power;
use miette::{Result, bail};

use crate::destination::Destination;
use crate::outputs::check_apart;
use crate::progress::showing;
use crate::say;

const SACCT: &str = "To get a log from Slurm:

  SLURM_TIME_FORMAT=%s sacct --allusers --allocations --duplicates --parsable2 --starttime 2024-01-01 --endtime now \\
    --format JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,NNodes,NCPUS,AllocTRES,NodeList";

#[derive(clap::Args)]
#[command(after_help = SACCT)]
pub struct Schedule {
    /// SWF, the output of sacct, or PBS or Torque accounting: files or folders, compressed or not; - is standard input
    #[arg(required = true)]
    log: Vec<PathBuf>,
    /// fcfs, easy, conservative, slurm, earth-simulator or recorded, or a list of them
    #[arg(long, value_name = "NAME", value_delimiter = ',', default_value = "easy")]
    policy: Vec<Policy>,
    /// A preset's name or a machine file, whose nodes jobs get whole [default: inferred from the log]
    #[arg(short, long)]
    machine: Option<String>,
    /// A pool of so many cores, or the size to scale any other machine to; a list or a range (100,120 or 100..200+20)
    #[arg(long, value_name = "N")]
    cores: Option<Counts>,
    /// Nodes, partitions and the settings of the slurm policy
    #[arg(long, value_name = "FILE")]
    slurm_conf: Option<PathBuf>,
    /// The output of `sacctmgr -P show qos` or `show assoc`; may be repeated
    #[arg(long, value_name = "FILE")]
    sacctmgr: Vec<PathBuf>,
    /// Queues, shapes, staging, maintenance, power saving and failures, in TOML
    #[arg(long, alias = "center", value_name = "FILE")]
    centre: Option<PathBuf>,
    /// Try more nodes in one partition (gpu=0,16,32), or in a machine with only one (200)
    #[arg(long, value_name = "PARTITION=N")]
    add_nodes: Option<Addition>,
    /// How many times as fast as in the log jobs arrive, or a list (1,1.2)
    #[arg(long, value_name = "FACTOR", value_delimiter = ',', default_value = "1", value_parser = load)]
    load: Vec<f64>,
    /// Find the smallest machine that keeps this wait (2h for the mean, median=30min, p95=1d)
    #[arg(long, value_name = "WAIT")]
    target: Option<Target>,
    /// Say why this job waited
    #[arg(long, value_name = "JOB")]
    explain: Option<String>,
    /// Show waits by size, partition or user [default: size,partition, for a single replay]
    #[arg(long, value_name = "GROUPING", value_delimiter = ',')]
    by: Option<Vec<Grouping>>,
    /// What a core draws with its share of the node and the cooling, for the energy (5W) [default: the machine's]
    #[arg(long, value_name = "POWER")]
    core_power: Option<Power>,
    /// The fields of sacct output that has no header, as its --format took them
    #[arg(long, value_name = "FIELDS")]
    columns: Option<String>,
    /// The zone of sacct's local times (Europe/Paris) [default: changes of the clock are found from run times]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Keep SWF jobs that have no time limit, and take their run times for limits
    #[arg(long)]
    keep_unlimited: bool,
    /// Write each job's times as CSV; - is standard output
    #[arg(long, value_name = "FILE")]
    jobs: Option<PathBuf>,
    /// Write the result as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a page with a Gantt chart, and use and queue over time
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl Schedule {
    pub fn execute(self) -> Result<u8> {
        let inputs = self.log.iter().chain(&self.slurm_conf).chain(&self.sacctmgr).chain(&self.centre);
        let inputs = Vec::from_iter(inputs.map(PathBuf::as_path).chain(self.machine.as_deref().map(Path::new)));
        check_apart(
            &Vec::from_iter([&self.jobs, &self.json, &self.report].into_iter().flat_map(Option::as_deref)),
            &inputs,
        )?;
        let check = |path: &Option<PathBuf>| path.as_deref().map(Destination::check).transpose();
        let destinations = [check(&self.jobs)?, check(&self.json)?, check(&self.report)?];
        let machine = self.machine.as_deref().map(maquette_machine::load).transpose()?;
        let cores = self.cores.as_ref().map_or(&[][..], |cores| &cores.values);
        let is_single = self.policy.len() * self.load.len() * cores.len().max(1) == 1;
        let is_plain = is_single && self.add_nodes.is_none() && self.target.is_none() && self.explain.is_none();
        let shown = self.by.as_deref().unwrap_or(if is_plain { &[Grouping::Size, Grouping::Partition] } else { &[] });

        let study = showing(|progress| {
            let (name, log) = self.read()?;
            let sources = Sources {
                cores: cores.first().copied(),
                machine: machine.as_ref(),
                slurm_conf: self.slurm_conf.as_deref(),
                sacctmgr: &self.sacctmgr,
                centre: self.centre.as_deref(),
                core_power: self.core_power,
            };
            let site = Site::new(&sources, &log)?;
            let question = Question {
                policies: &self.policy,
                cores,
                addition: self.add_nodes.as_ref(),
                loads: &self.load,
                target: self.target,
                explain: self.explain.as_deref(),
                groupings: if self.json.is_some() || self.report.is_some() { &Grouping::ALL } else { shown },
                jobs: self.jobs.is_some(),
                report: self.report.is_some(),
            };
            question.answer(name, log, &site, progress)
        })?;
        say(&text(&study, shown));
        let [jobs, others @ ..] = &destinations;
        jobs.as_ref().map(|destination| destination.write_parts(&jobs_csv(&study))).transpose()?;
        for (destination, view) in others.iter().zip([json, report]) {
            destination.as_ref().map(|destination| destination.write(&view(&study))).transpose()?;
        }
        Ok(0)
    }

    fn read(&self) -> Result<(String, Log)> {
        let options = Options {
            columns: self.columns.clone(),
            timezone: self.timezone.clone(),
            keep_unlimited: self.keep_unlimited,
        };
        let log = maquette_joblog::read(&self.log, &options)?;
        let others = if self.log.len() > 1 { format!(" and {} more", self.log.len() - 1) } else { String::new() };
        let name = format!("{}{others}", self.log[0].display());
        if log.jobs.is_empty() {
            let counts = log
                .remarks
                .iter()
                .map(|(reason, remark)| format!("; {}: {} (first: {})", remark.count, reason.text(), remark.first));
            bail!(
                help = "give a log of jobs that have run",
                "{name} has no job to replay{}",
                String::from_iter(counts)
            );
        }
        Ok((name, log))
    }
}

fn load(text: &str) -> Result<f64, &'static str> {
    let factor = text
        .trim()
        .strip_suffix('%')
        .map_or(text.trim().parse(), |percent| percent.parse::<f64>().map(|percent| percent / 100.0));
    factor
        .ok()
        .filter(|factor| (0.01..=100.0).contains(factor))
        .ok_or("give a factor from 0.01 to 100, such as 1.2, or a list")
}
