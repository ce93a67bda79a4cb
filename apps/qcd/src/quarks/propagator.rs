//! `maquette-qcd propagator`: the propagator from a point, as an array in NumPy's format.

use std::path::PathBuf;

use anyhow::Result;
use maquette_dirac::pion::{COLUMNS, correlator_share, propagate};
use maquette_dirac::{Convergence, Solver, Spinor};
use maquette_grid::{SharedFile, World};
use maquette_terminal::Interrupt;
use serde::Serialize;

use super::correlator::{Measured, Solve, print_solves};
use super::options::{Quark, QuarkOptions};
use crate::options::{Common, ending_in};

/// The length of the array's header, which the format wants to be a multiple of 64.
const HEADER: usize = 128;

#[derive(Debug, clap::Args)]
pub struct Propagator {
    /// A NERSC or ILDG file
    #[arg(id = "files", value_name = "FILE", required_unless_present = "free")]
    file: Option<PathBuf>,
    #[command(flatten)]
    quark: QuarkOptions,
    /// Write the propagator, by the source's spin and colour, t, z, y, x, spin and colour
    #[arg(long, short, value_name = "FILE.npy", value_parser = ending_in(".npy"))]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Solved<'a> {
    #[serde(flatten)]
    quark: Quark,
    #[serde(flatten)]
    measured: &'a Measured,
}

impl Propagator {
    pub fn execute(&self, world: &World) -> Result<()> {
        let console = self.common.console(world)?;
        self.output.as_ref().map(|path| self.common.check_target(world, path, self.force)).transpose()?;
        let mut background = self.quark.open(world, &self.common, &console, self.file.as_slice())?;
        let (quark, interrupt) = (background.quark, Interrupt::watch()?);
        let mut array = self.output.as_ref().map(|path| SharedFile::create(world, path)).transpose()?;
        let (mut progress, mut steps) = (console.progress("Solving"), Vec::new());
        for column in 0..COLUMNS {
            let mut watch = |Convergence { iterations, residual }| {
                let done = column as f64 + residual.log(quark.tolerance).clamp(0.0, 1.0);
                progress.show(done / COLUMNS as f64, format!("residual {residual:.1e} after {iterations} iterations"));
                !world.any(interrupt.is_raised())
            };
            let solver = background.solver(0)?;
            let convergence = match propagate(solver, quark.origin, column, &mut watch) {
                Ok(convergence) => convergence,
                Err(error) => return Err(background.explain(0, error)),
            };
            steps.push(Solve { fingerprint: 0.0, convergence, share: &correlator_share(solver, quark.origin) }.into());
            if let Some(array) = &mut array {
                write_column(array, solver, column);
            }
        }
        drop(progress);
        array.map(SharedFile::commit).transpose()?;

        let measured = [Measured::new(background.name(0), &steps)];
        print_solves(&console, &measured, COLUMNS);
        console.row("Time", "Correlator");
        for (time, value) in measured[0].as_ref().iter().enumerate() {
            console.row(&time.to_string(), format!("{value:.9e}"));
        }
        self.output.as_ref().inspect(|path| console.row("File", path.display()));
        self.common.finish(&console, &Solved { quark, measured: &measured[0] })
    }
}

fn write_column(array: &mut SharedFile, solver: &Solver, column: usize) {
    let lattice = solver.lattice();
    if column == 0 && lattice.world().is_root() {
        array.write_at(0, &header(lattice.size()));
    }
    for site in lattice.sites() {
        let start = HEADER + (column * lattice.volume() + lattice.index(site)) * size_of::<Spinor>();
        let bytes = solver.solution(site).map(|spin| spin.map(|value| [value.re, value.im].map(f64::to_le_bytes)));
        array.write_at(start as u64, bytes.as_flattened().as_flattened().as_flattened());
    }
}

/// Version 1.0 of the format.
fn header([x, y, z, t]: [usize; 4]) -> Vec<u8> {
    let fields = format!("{{'descr': '<c16', 'fortran_order': False, 'shape': (4, 3, {t}, {z}, {y}, {x}, 4, 3)}}");
    let (magic, length) = (b"\x93NUMPY\x01\x00", HEADER - 10);
    [magic, &(length as u16).to_le_bytes()[..], format!("{fields:0$}\n", length - 1).as_bytes()].concat()
}
