//! `maquette-qcd convert`: a field from one format to another.

use std::path::PathBuf;

use anyhow::Result;
use maquette_gauge::{Archive, Container, GaugeField};
use maquette_grid::World;
use maquette_terminal::Interrupt;

use crate::measure::Described;
use crate::options::Common;
use crate::storage::Storage;

#[derive(Debug, clap::Args)]
pub struct Convert {
    /// A NERSC or ILDG file
    from: PathBuf,
    /// The file to write. Without --format, .lime and .ildg mean ILDG, .nersc and .cfg NERSC, and other names
    /// the format that FROM does not have
    to: PathBuf,
    #[command(flatten)]
    storage: Storage,
    /// Replace TO if it exists
    #[arg(long)]
    force: bool,
    /// Do not verify FROM's checksum, because its writer is known to get it wrong
    #[arg(long)]
    ignore_checksum: bool,
    #[command(flatten)]
    common: Common,
}

impl Convert {
    pub fn execute(&self, world: &World) -> Result<()> {
        let (console, mut archive) = (self.common.console(world)?, Archive::open(world, &self.from)?);
        let format = self.storage.format(self.usual(archive.format().container))?;
        self.common.check_target(world, &self.to, self.force)?;
        if self.ignore_checksum {
            archive.ignore_checksum();
        }
        archive.warning().inspect(|warning| console.warn(warning));
        let lattice = self.common.lattice(world, archive.size(), GaugeField::SITE_BYTES)?;
        let field = archive.read(&lattice)?;
        Described::of(&self.from, &archive, &field).print(&console, "Read");
        // Ctrl-C now lets the file be finished, so that no part of one is left.
        Interrupt::watch()?;
        field.write(&self.to, format, archive.label())?;
        drop(field);
        // Rounding may have changed the means.
        let archive = Archive::open(world, &self.to)?;
        let written = Described::of(&self.to, &archive, &archive.read(&lattice)?);
        written.print(&console, "Wrote");
        self.common.finish(&console, &written)
    }

    fn usual(&self, read: Container) -> Container {
        match self.to.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("lime" | "ildg") => Container::Ildg,
            Some("nersc" | "cfg") => Container::Nersc,
            _ if read == Container::Nersc => Container::Ildg,
            _ => Container::Nersc,
        }
    }
}
