//! A run's folder, and the checkpoint in it.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use maquette_grid::{World, checkpoint};
use maquette_units::scramble;

use super::history::History;
use crate::console::on_root;
use crate::flow::Flow;

pub struct Store {
    pub world: World,
    pub folder: PathBuf,
    /// Of the case and its solid, which a restart must not change.
    pub fingerprint: u64,
}

pub fn fingerprint(identity: &str, fluid_cells: u64) -> u64 {
    identity.bytes().fold(fluid_cells, |hash, byte| scramble(hash ^ u64::from(byte)))
}

impl Store {
    pub fn checkpoint(&self) -> PathBuf {
        self.folder.join("checkpoint")
    }

    /// Collective.
    pub fn expect_checkpoint(&self) -> Result<()> {
        let path = self.checkpoint();
        on_root(&self.world, || {
            ensure!(path.exists(), "there is no {}\nhelp: leave out --restart, or check --output", path.display());
            Ok(())
        })
    }

    /// Makes the folder, unless that would put an unfinished run at risk. Collective.
    pub fn prepare(&self, may_overwrite: bool) -> Result<()> {
        on_root(&self.world, || {
            let is_finished = |found: checkpoint::Description| found.header.last() == Some(&1);
            ensure!(
                may_overwrite
                    || !self.checkpoint().exists()
                    || checkpoint::describe(&self.checkpoint()).is_ok_and(is_finished),
                "{} holds an unfinished run\nhelp: pass --restart to go on with it, or --fresh to start again",
                self.folder.display()
            );
            std::fs::create_dir_all(&self.folder).with_context(|| format!("cannot make {}", self.folder.display()))
        })
    }

    /// The tables go first, so that they are never behind the checkpoint. Collective.
    pub fn save(&self, solver: &Flow, history: &mut History, is_finished: bool) -> Result<()> {
        on_root(&self.world, || history.write(&self.folder))?;
        let notes = [&self.fingerprint.to_le_bytes()[..], &[u8::from(is_finished)]].concat();
        solver.save(&self.checkpoint(), &notes)
    }

    /// Collective.
    pub fn restore(&self, solver: &mut Flow) -> Result<()> {
        let path = self.checkpoint();
        ensure!(
            solver.restore(&path)?.starts_with(&self.fingerprint.to_le_bytes()),
            "{} is of another case\nhelp: a restart may change only [run], lines and pictures; --fresh starts again",
            path.display()
        );
        Ok(())
    }
}
