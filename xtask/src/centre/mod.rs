//! Checks of `maquette serve`: what survives its death and a full disk, its speed, and the replay of its own log.

mod disk;
mod kills;
mod replay;
mod speed;

use anyhow::Result;

use crate::launcher::Maquette;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Check {
    /// `kill -9` at 100 random moments under load
    Kills,
    /// A state folder on a file system that fills up (needs `unshare -rm`)
    Disk,
    /// The time to start, the rate of submissions, `squeue` and the idle load
    Speed,
    /// The output of `sacct` through `maquette schedule`
    Replay,
}

pub fn run(maquette: &Maquette, checks: &[Check]) -> Result<bool> {
    let mut passed = true;
    for check in checks {
        passed &= match check {
            Check::Kills => kills::check(maquette),
            Check::Disk => disk::check(maquette),
            Check::Speed => speed::check(maquette),
            Check::Replay => replay::check(maquette),
        }?;
    }
    Ok(passed)
}
