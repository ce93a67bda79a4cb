//! What an ensemble measured: on the terminal, as JSON, as tables and as plots.

use std::path::Path;

use anyhow::Result;
use maquette_fields::Table;
use maquette_gauge::{Estimate, statistics};
use maquette_grid::World;
use maquette_terminal::{Console, on_root};
use serde::Serialize;

use super::Settings;
use crate::chain::SUMMARY;
use crate::loops::LoopMeans;
use crate::measure::print_plaquette;
use crate::plot::{Mark, Plot, Scale};

const MOST_POINTS: usize = 2000;
/// The errors by which the first tenth of the measurements may differ from the rest.
const DRIFT: f64 = 4.0;

#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    settings: &'a Settings,
    warm_up: usize,
    updates: usize,
    plaquette: Estimate,
    /// Whether the first measurements differ from the rest.
    drifts: bool,
    last_plaquette: f64,
    #[serde(flatten)]
    loops: LoopMeans,
    #[serde(skip)]
    history: &'a [Vec<f64>],
}

impl<'a> Summary<'a> {
    pub fn new(settings: &'a Settings, warm_up: usize, history: &'a [Vec<f64>]) -> Self {
        let plaquettes = Vec::from_iter(history[warm_up..].iter().map(|step| step[0]));
        let loops = Vec::from_iter(history[warm_up..].iter().map(|step| &step[1..]).filter(|loops| !loops.is_empty()));
        Self {
            settings,
            warm_up,
            updates: plaquettes.len(),
            plaquette: statistics::mean(&plaquettes),
            drifts: drifts(&plaquettes),
            last_plaquette: plaquettes[plaquettes.len() - 1],
            loops: settings.loops.average(&loops),
            history,
        }
    }

    pub fn print(&self, console: &Console) {
        print_plaquette(console, &self.plaquette, self.updates);
        self.loops.print(console);
        if self.settings.loops.count() > 0 && self.history[self.warm_up..].iter().all(|step| step.len() == 1) {
            console.warn("no loops were measured: raise --updates, or lower --loops-every");
        }
        if self.drifts {
            console.warn("the plaquette had not settled when measuring began: raise --warm-up, with --restart");
        }
    }

    /// Collective.
    pub fn write(&self, world: &World, console: &Console, folder: &Path) -> Result<()> {
        on_root(world, || self.write_tables(folder))?;
        self.plot().write(world, &folder.join("plaquette.svg"))?;
        self.loops.plot().map(|plot| plot.write(world, &folder.join("loops.svg"))).transpose()?;
        console.json(Some(&folder.join(SUMMARY)), self)
    }

    fn write_tables(&self, folder: &Path) -> Result<()> {
        let names = self.settings.loops.sides().map(|(r, t)| format!("w_{r}_{t}"));
        let mut loops = Table::new(&Vec::from_iter(["update".into()].into_iter().chain(names)));
        let mut plaquettes = Table::new(&["update", "plaquette"]);
        for (update, step) in (1..).map(f64::from).zip(self.history) {
            plaquettes.push(&[update, step[0]]);
            if step.len() > 1 {
                loops.push(&[&[update], &step[1..]].concat());
            }
        }
        plaquettes.write(folder.join("plaquette.csv"))?;
        Ok(loops.write(folder.join("loops.csv"))?)
    }

    fn plot(&self) -> Plot {
        // The steep start would flatten the rest.
        let (first, last, mean) = (self.warm_up / 4, self.history.len() as f64, self.plaquette.value);
        let shown = (first..self.history.len()).step_by(self.history.len().div_ceil(MOST_POINTS));
        let title = format!("Plaquette at β = {}", self.settings.beta);
        let caption = format!("The mean is {}. The end of the warm-up is shaded.", self.plaquette);
        Plot::new(&title, &caption, ("Update", Scale::Linear), ("Plaquette", Scale::Fitted))
            .shade(first as f64, self.warm_up as f64)
            .curve("Each field", Mark::Line, shown.map(|step| [(step + 1) as f64, self.history[step][0]]))
            .curve("Mean", Mark::Guide, [[self.warm_up as f64, mean], [last, mean]])
    }
}

/// The start's own scatter would hide a drift, so its error is scaled from that of the rest.
fn drifts(chain: &[f64]) -> bool {
    let (start, rest) = chain.split_at(chain.len() / 10);
    let (settled, shares) = (statistics::mean(rest), chain.len() as f64 / start.len() as f64);
    settled.pull(statistics::mean(start).value).abs() > DRIFT * shares.sqrt()
}
