//! Lists of files that stand for a Markov chain.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use maquette_gauge::{Archive, by};
use maquette_grid::World;
use maquette_terminal::Console;

/// All headers come first, so that a bad file is found at once. Collective.
pub fn open_all(world: &World, console: &Console, files: &[PathBuf]) -> Result<Vec<Archive>> {
    let archives = files.iter().map(|path| Archive::open(world, path)).collect::<Result<Vec<_>, _>>()?;
    for (archive, path) in archives.iter().zip(files) {
        let [size, usual] = [archive, &archives[0]].map(|archive| by(archive.size()));
        let [path, first] = [path, &files[0]].map(|path| path.display());
        ensure!(size == usual, "{path} is {size}, and {first} is {usual}\nhelp: give fields of one size");
    }
    // A shell puts cfg.100 before cfg.20.
    let goes_back = |pair: &[Archive]| {
        let (earlier, later) = (pair[0].label(), pair[1].label());
        earlier.ensemble == later.ensemble && later.sequence < earlier.sequence
    };
    if let Some(at) = archives.windows(2).position(goes_back) {
        let [earlier, later] = [at, at + 1].map(|at| files[at].display());
        console.warn(format!("{later} was made before {earlier}: out of their chain's order, errors can be too small"));
    }
    Ok(archives)
}

/// Names the first field that is there twice.
pub fn repeat(archives: &[Archive], files: &[PathBuf]) -> Option<String> {
    let mut seen = HashMap::new();
    archives.iter().zip(files).find_map(|(archive, path)| {
        let first = seen.insert(fingerprint(archive, path), path)?;
        Some(format!("{} and {} are the same field", first.display(), path.display()))
    })
}

/// Of the checksum, or else the name, in few enough bits for an `f64`. It takes in the sequence number, since NERSC's 32 bits
/// alone would coincide in one ensemble of 10,000 fields out of a hundred.
pub fn fingerprint(archive: &Archive, path: &Path) -> u64 {
    let identity = archive.checksum().map_or_else(|| path.display().to_string(), |checksum| checksum.to_string());
    let text = format!("{identity} {}", archive.label().sequence);
    // FNV-1a, which a checkpoint can rely on to stay the same.
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    hash % (1 << f64::MANTISSA_DIGITS)
}
