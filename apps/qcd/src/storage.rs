//! The options that choose a file's format.

use anyhow::{Result, ensure};
use maquette_gauge::{Container, Format};

#[derive(Debug, clap::Args)]
pub struct Storage {
    /// The format of the fields that are written
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Kind>,
    /// The type of their numbers
    #[arg(long, value_enum, ignore_case = true, default_value = "f64")]
    precision: Width,
    /// The rows of each matrix that are stored. Only NERSC can leave the third out
    #[arg(long, value_name = "2|3", default_value_t = 3, value_parser = clap::value_parser!(u8).range(2..=3))]
    rows: u8,
    /// Store numbers with the least byte first. Only NERSC can
    #[arg(long)]
    little_endian: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
    #[value(alias = "lime")]
    Ildg,
    Nersc,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Width {
    F64 = 64,
    F32 = 32,
}

impl Storage {
    /// Whether any option differs from its default.
    pub fn is_chosen(&self) -> bool {
        self.format.is_some() || matches!(self.precision, Width::F32) || self.rows != 3 || self.little_endian
    }

    /// `usual` is for when there is no `--format`.
    pub fn format(&self, usual: Container) -> Result<Format> {
        let container = match self.format {
            Some(Kind::Ildg) => Container::Ildg,
            Some(Kind::Nersc) => Container::Nersc,
            None => usual,
        };
        let (rows, bits) = (self.rows.into(), self.precision as usize);
        let format = Format { container, rows, bits, big_endian: !self.little_endian };
        ensure!(format.is_writable(), "ILDG is written with three rows, and big-endian\nhelp: add --format nersc");
        Ok(format)
    }
}
