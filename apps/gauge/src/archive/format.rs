//! How a file stores links: sites with x fastest and t slowest, in each the links along x, y, z and t, in each its rows.

use std::fmt;

use num_complex::Complex64;
use serde::Serialize;

use crate::Su3;

/// What surrounds the links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Container {
    /// A header of text.
    Nersc,
    /// LIME records, with an `ildg-format`.
    Ildg,
    /// LIME records as QIO writes them without one. It is only read.
    Scidac,
}

/// A file's kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Format {
    /// What surrounds the links.
    pub container: Container,
    /// The rows that are stored: 2 or 3.
    pub rows: usize,
    /// Of each number: 32 or 64.
    pub bits: usize,
    /// Their byte order.
    pub big_endian: bool,
}

impl Format {
    /// ILDG that loses nothing.
    pub const ILDG: Self = Self { container: Container::Ildg, rows: 3, bits: 64, big_endian: true };
    /// NERSC that loses nothing.
    pub const NERSC: Self = Self { container: Container::Nersc, ..Self::ILDG };

    /// Whether [`GaugeField::write`](crate::GaugeField::write) takes it.
    pub fn is_writable(self) -> bool {
        matches!(self.bits, 32 | 64)
            && match self.container {
                Container::Nersc => matches!(self.rows, 2 | 3),
                Container::Ildg => self.rows == 3 && self.big_endian,
                Container::Scidac => false,
            }
    }

    pub(super) fn link_bytes(self) -> usize {
        6 * self.rows * self.bits / 8
    }

    pub(super) fn site_bytes(self) -> usize {
        4 * self.link_bytes()
    }

    /// Of all links, for extents that [`Lattice::check`](crate::Lattice::check) has passed.
    pub(super) fn bytes(self, size: [usize; 4]) -> u64 {
        (size.iter().product::<usize>() * self.site_bytes()) as u64
    }

    /// From little-endian to the file's order, or back.
    #[inline(always)]
    pub(super) fn ordered<const N: usize>(self, mut bytes: [u8; N]) -> [u8; N] {
        if self.big_endian {
            bytes.reverse();
        }
        bytes
    }

    pub(super) fn decode(self, bytes: &[u8]) -> Su3 {
        let mut link = Su3::ZERO;
        let reals = bytemuck::cast_mut::<_, [f64; 18]>(&mut link).iter_mut();
        if self.bits == 32 {
            reals.zip(bytes.as_chunks().0).for_each(|(real, &at)| *real = f32::from_le_bytes(self.ordered(at)).into());
        } else {
            reals.zip(bytes.as_chunks().0).for_each(|(real, &at)| *real = f64::from_le_bytes(self.ordered(at)));
        }
        if self.rows == 2 { Su3::from_rows(link.0[0], link.0[1]) } else { link }
    }

    pub(super) fn encode(self, link: &Su3, bytes: &mut [u8]) {
        let reals = bytemuck::cast_slice::<Complex64, f64>(link.0.as_flattened()).iter();
        if self.bits == 32 {
            reals.zip(bytes.as_chunks_mut().0).for_each(|(&real, at)| *at = self.ordered((real as f32).to_le_bytes()));
        } else {
            reals.zip(bytes.as_chunks_mut().0).for_each(|(&real, at)| *at = self.ordered(real.to_le_bytes()));
        }
    }
}

/// As `NERSC, 2 rows of 32 bits, big-endian`.
impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.container {
            Container::Nersc => "NERSC",
            Container::Ildg => "ILDG",
            Container::Scidac => "SciDAC",
        };
        let order = if self.big_endian { "big" } else { "little" };
        write!(out, "{name}, {} rows of {} bits, {order}-endian", self.rows, self.bits)
    }
}
