//! `maquette-qcd measure`: verifies files, and gives their plaquettes and Wilson loops.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use maquette_gauge::{Archive, Estimate, Format, GaugeField, Means, by, statistics};
use maquette_grid::World;
use maquette_terminal::Console;
use serde::Serialize;

use crate::loops::{LoopMeans, LoopOptions};
use crate::options::{Common, describe};

#[derive(Debug, clap::Args)]
pub struct Measure {
    /// NERSC or ILDG files of one size, in the order of their Markov chain
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    loops: LoopOptions,
    /// Draw the Wilson loops
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

/// So that a pattern of fields after `--plot` cannot lose its first.
fn svg(text: &str) -> Result<PathBuf, &'static str> {
    if text.to_lowercase().ends_with(".svg") { Ok(text.into()) } else { Err("give a name that ends in .svg") }
}

/// A file and its field.
#[derive(Serialize)]
pub struct Described {
    file: String,
    size: [usize; 4],
    format: Format,
    checksum: Option<String>,
    #[serde(flatten)]
    means: Means,
    /// With T varying fastest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    wilson_loops: Vec<f64>,
}

impl Described {
    /// Collective.
    pub fn of(path: &Path, archive: &Archive, field: &GaugeField) -> Self {
        let (file, checksum) = (path.display().to_string(), archive.checksum().map(|sum| sum.to_string()));
        Self {
            file,
            size: archive.size(),
            format: archive.format(),
            checksum,
            means: field.means(),
            wilson_loops: Vec::new(),
        }
    }

    pub fn print(&self, console: &Console, label: &str) {
        let Means { plaquette, link_trace, .. } = self.means;
        let checksum = self.checksum.as_deref().unwrap_or("none");
        console.row(label, format!("{}: {}", self.file, self.format));
        console.row("", format!("checksum {checksum}, plaquette {plaquette:.10}, link trace {link_trace:.10}"));
    }
}

#[derive(Serialize)]
struct Measured {
    plaquette: Estimate,
    #[serde(flatten)]
    loops: LoopMeans,
    files: Vec<Described>,
}

impl Measure {
    pub fn execute(&self, world: &World) -> Result<()> {
        let (console, archives) = (self.common.console(world)?, open_all(world, &self.files)?);
        let loops = self.loops.on(archives[0].size())?;
        let lattice = self.common.lattice(world, archives[0].size(), loops.site_bytes())?;
        describe(&console, &lattice);
        let (mut files, mut progress) = (Vec::new(), console.progress("Measuring"));
        for (archive, path) in archives.iter().zip(&self.files) {
            progress.show(files.len() as f64 / archives.len() as f64, path.display().to_string());
            let field = archive.read(&lattice)?;
            let described = Described::of(path, archive, &field);
            progress.pause(|| {
                archive.warning().inspect(|warning| console.warn(warning));
                described.print(&console, "File");
            });
            files.push(Described { wilson_loops: loops.measure(&field)?, ..described });
        }
        drop(progress);

        let plaquette = statistics::mean(&Vec::from_iter(files.iter().map(|file| file.means.plaquette)));
        let loops = loops.average(&Vec::from_iter(files.iter().map(|file| &file.wilson_loops[..])));
        print_plaquette(&console, &plaquette, files.len());
        loops.print(&console);
        if let Some(path) = &self.plot {
            loops.plot().context("there is nothing to plot\nhelp: leave out --loops 0")?.write(world, path)?;
        }
        self.common.finish(&console, &Measured { plaquette, loops, files })
    }
}

/// All headers come first, so that a bad file is found at once.
pub fn open_all(world: &World, files: &[PathBuf]) -> Result<Vec<Archive>> {
    let archives = files.iter().map(|path| Archive::open(world, path)).collect::<Result<Vec<_>, _>>()?;
    for (archive, path) in archives.iter().zip(files) {
        let [size, usual] = [archive, &archives[0]].map(|archive| by(archive.size()));
        let [path, first] = [path, &files[0]].map(|path| path.display());
        ensure!(size == usual, "{path} is {size}, and {first} is {usual}\nhelp: give fields of one size");
    }
    Ok(archives)
}

pub fn print_plaquette(console: &Console, plaquette: &Estimate, count: usize) {
    if count == 1 {
        return console.row("Plaquette", plaquette);
    }
    console.row("Plaquette", format!("{plaquette} from {count} fields, autocorrelation time {:.1}", plaquette.tau));
    if !plaquette.reliable {
        console.warn("the plaquette has fewer than 25 independent measurements, so its error may be too small");
    }
}
