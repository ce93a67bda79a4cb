//! `maquette bench`.

use clap::builder::PossibleValuesParser;
use maquette_machine::Partition;
use maquette_report::Work;
use maquette_sweep::{Plan, Probe, Source};
use maquette_units::Bytes;
use maquette_workload::apps::Lbm;
use maquette_workload::{Detail, Pattern, Rounds, Workload};
use miette::{Result, miette};

use crate::bench_apps::{self, AppArgs, Common};
use crate::question::{Question, Sizes};

#[derive(clap::Args)]
pub struct Bench {
    /// A communication pattern or an application
    #[arg(value_parser = names(), ignore_case = true)]
    name: String,
    #[command(flatten)]
    sizes: Sizes,
    /// A pattern's bytes a message [default: 4096, or 8 for allreduce]; hpl's N; agcm's truncation; the domain of lbm
    /// or qcd (64, 256x129x128)
    #[arg(long, allow_negative_numbers = true)]
    size: Option<String>,
    /// A pattern's rounds [default: 10, or 1 past 65,536 ranks]; an application's time steps or iterations
    #[arg(long, value_name = "N", value_parser = count)]
    rounds: Option<u32>,
    /// Take no shortcut: simulate every message, however long that takes
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    question: Question,
    #[command(flatten)]
    apps: AppArgs,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(Pattern::ALL.map(Pattern::name).into_iter().chain(bench_apps::NAMES))
}

impl Bench {
    pub fn execute(self) -> Result<u8> {
        let name = self.name.to_ascii_lowercase();
        let ranks = if self.question.has_target() { self.sizes.given() } else { Some(self.sizes.required()?) };
        let plan = Plan::new(self.question.request(ranks))?;
        let outputs = self.question.outputs(None, None)?;
        self.apps.check(&name)?;
        let options = format!("{:?}", (&self.size, self.rounds, self.exact, &self.apps));
        let work = Work {
            weak: self.apps.is_weak(&name, self.size.is_some()),
            flops_an_update: (name == "lbm").then_some(Lbm::FLOPS_A_CELL),
            counts_flops: bench_apps::NAMES.contains(&name.as_str()),
            command: vec![name],
        };
        let builder = |partition: &Partition, probe: Probe| self.workload(partition, probe);
        self.question.answer(plan, Source::Workload(&builder, options), work, &outputs)
    }

    fn workload(&self, partition: &Partition, probe: Probe) -> Result<Box<dyn Workload>> {
        let name = self.name.to_ascii_lowercase();
        let common = Common { size: self.size.as_deref(), rounds: self.rounds, exact: self.exact };
        if let Some(application) = self.apps.workload(&name, common, partition, probe)? {
            return Ok(application);
        }
        let pattern = Pattern::ALL.into_iter().find(|pattern| pattern.name() == name);
        let pattern = pattern.ok_or_else(|| miette!("there is no pattern or application called {name}"))?;
        let bytes = match &self.size {
            Some(size) => message_size(size)?,
            None if pattern == Pattern::Allreduce => Bytes(8),
            None => Bytes(4096),
        };
        let detail = if self.exact { Detail::Exact } else { Detail::for_ranks(partition.ranks()) };
        let rounds = self.rounds.unwrap_or(if partition.ranks() > 65_536 { 1 } else { 10 });
        Ok(Box::new(Rounds::with_detail(pattern, partition, bytes, rounds, detail)?))
    }
}

/// A bare number is bytes.
fn message_size(text: &str) -> Result<Bytes> {
    maquette_units::parse_in("B", text)
        .map_err(|error| miette!(help = error.suggestion, "--size {text} is not a size: {}", error.cause))
}

pub fn count(text: &str) -> Result<u32, String> {
    text.parse().ok().filter(|&count| count > 0).ok_or_else(|| format!("give a whole number from 1 to {}", u32::MAX))
}
