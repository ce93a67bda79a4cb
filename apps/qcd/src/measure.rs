//! `maquette-qcd measure`: verifies files, and gives their plaquettes and Wilson loops.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use maquette_gauge::{Archive, Estimate, Format, GaugeField, Means, statistics};
use maquette_grid::{SharedFile, World};
use maquette_terminal::Console;
use serde::Serialize;

use crate::files::{open_all, repeat};
use crate::loops::{LoopMeans, LoopOptions};
use crate::options::{Common, describe, ending_in};

#[derive(Debug, clap::Args)]
pub struct Measure {
    /// NERSC or ILDG files of one size, in the order of their Markov chain
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    loops: LoopOptions,
    /// Draw the Wilson loops
    #[arg(long, value_name = "FILE.svg", value_parser = ending_in(".svg"))]
    plot: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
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
        let console = self.common.console(world)?;
        let archives = open_all(world, &console, &self.files)?;
        if let Some(repeat) = repeat(&archives, &self.files) {
            console.warn(format!("{repeat}, which makes the errors too small"));
        }
        let loops = self.loops.on(archives[0].size())?;
        if let Some(path) = &self.plot {
            ensure!(loops.count() > 0, "there is nothing to plot\nhelp: leave out --loops 0");
            self.common.check_target(world, path, true)?;
            drop(SharedFile::create(world, path)?);
        }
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
        if let Some((path, plot)) = self.plot.as_ref().zip(loops.plot()) {
            plot.write(world, path)?;
        }
        self.common.finish(&console, &Measured { plaquette, loops, files })
    }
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
