//! The two kinds of checksum. Neither depends on which rank adds which sites.

use std::fmt;

use maquette_grid::World;

use super::{Container, Format};

/// A checksum of a file's links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    /// The sum of the stored numbers' bits, as words of 32.
    Nersc(u32),
    /// Each site's CRC-32, rotated by its index modulo 29 and modulo 31, and combined by exclusive or.
    Scidac([u32; 2]),
}

impl Checksum {
    pub(super) fn empty(format: Format) -> Self {
        if format.container == Container::Nersc { Self::Nersc(0) } else { Self::Scidac([0; 2]) }
    }

    /// Adds sites as the file has them, from the one with this index on.
    pub(super) fn add(&mut self, format: Format, first: usize, bytes: &[u8]) {
        match self {
            Self::Nersc(sum) => {
                let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(format.ordered(word)));
                *sum = words.fold(*sum, u32::wrapping_add);
            }
            Self::Scidac([a, b]) => {
                for (index, crc) in (first..).zip(bytes.chunks(format.site_bytes()).map(crc32fast::hash)) {
                    *a ^= crc.rotate_left((index % 29) as u32);
                    *b ^= crc.rotate_left((index % 31) as u32);
                }
            }
        }
    }

    /// Of all ranks. Collective.
    pub(super) fn total(self, world: &World) -> Self {
        match self {
            Self::Nersc(sum) => Self::Nersc(world.count(sum.into()) as u32),
            Self::Scidac(sums) => {
                let fold = |all: [u32; 2], part: &Vec<u8>| {
                    let [a, b]: [u32; 2] = bytemuck::pod_read_unaligned(part);
                    [all[0] ^ a, all[1] ^ b]
                };
                let all = world.gather(bytemuck::bytes_of(&sums)).iter().fold([0; 2], fold);
                Self::Scidac(bytemuck::pod_read_unaligned(&world.broadcast(bytemuck::bytes_of(&all).into())))
            }
        }
    }
}

/// In hexadecimal, as files have it.
impl fmt::Display for Checksum {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nersc(sum) => write!(out, "{sum:08x}"),
            Self::Scidac([a, b]) => write!(out, "{a:08x} {b:08x}"),
        }
    }
}

pub fn hexadecimal(text: &str) -> Option<u32> {
    u32::from_str_radix(text.to_lowercase().trim_start_matches("0x"), 16).ok()
}
