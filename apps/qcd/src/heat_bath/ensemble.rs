//! The Markov chain, and the fields that it saves.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use maquette_gauge::{Container, Format, GaugeField, Label};
use maquette_grid::World;
use maquette_terminal::on_root;

use super::{HeatBath, Settings};
use crate::chain::{Chain, Run};

/// Each step measures the plaquette, and some the loops after it.
pub struct Ensemble<'a> {
    options: &'a HeatBath,
    settings: &'a Settings,
    field: GaugeField,
    format: Format,
    name: String,
    folder: PathBuf,
}

impl<'a> Ensemble<'a> {
    /// Collective.
    pub fn new(
        options: &'a HeatBath,
        settings: &'a Settings,
        field: GaugeField,
        format: Format,
        name: String,
        run: &Run,
    ) -> Result<Self> {
        if !run.is_restart() {
            on_root(field.lattice().world(), || clear(run, Path::new(&options.start)))?;
        }
        Ok(Self { options, settings, field, format, name, folder: run.folder().into() })
    }

    fn save_field(&self, sequence: u64) -> Result<()> {
        let extension = if self.format.container == Container::Nersc { "nersc" } else { "lime" };
        let file = format!("field-{sequence:08}.{extension}");
        let label = Label {
            ensemble: self.name.clone(),
            description: format!("quenched, Wilson action, beta {}", self.settings.beta),
            sequence,
            name: format!("lfn://{}/{file}", self.name),
        };
        self.field.write(&self.folder.join(file), self.format, &label)?;
        Ok(())
    }
}

/// Another run's fields must not be mistaken for this one's.
fn clear(run: &Run, start: &Path) -> Result<()> {
    let folder = run.folder().display();
    let is_field = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_prefix("field-")?.split_once('.'));
        name.is_some_and(|(number, kind)| number.parse::<u64>().is_ok() && matches!(kind, "lime" | "nersc"))
    };
    let entries = fs::read_dir(run.folder()).with_context(|| format!("cannot read {folder}"))?;
    let fields = Vec::from_iter(entries.flatten().map(|entry| entry.path()).filter(is_field));
    let is_start = |path: &PathBuf| start.exists() && path.canonicalize().ok() == start.canonicalize().ok();
    ensure!(!fields.iter().any(is_start), "{folder} holds the first field\nhelp: give another --output");
    ensure!(
        fields.is_empty() || run.is_fresh(),
        "{folder} holds saved fields\nhelp: pass --restart to add to them or --fresh to remove them, or give another --output"
    );
    fields
        .iter()
        .try_for_each(|path| fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display())))
}

impl Chain for Ensemble<'_> {
    fn advance(&mut self, step: u64) -> Result<Vec<f64>> {
        let &Settings { beta, over_relax, seed, loops, loops_every, .. } = self.settings;
        let sequence = u64::from(self.settings.start_sequence) + step;
        maquette_gauge::HeatBath { beta, over_relaxations: over_relax, seed }.update(&mut self.field, sequence);
        let (mut measured, counted) = (vec![self.field.plaquette()], (step + 1).saturating_sub(self.options.warm_up));
        // Also in the warm-up, so that a restart can change its length.
        if (step + 1).is_multiple_of(loops_every) {
            measured.extend(loops.measure(&self.field)?);
        }
        if counted > 0 && self.options.save_every.is_some_and(|every| counted.is_multiple_of(every)) {
            self.save_field(sequence + 1)?;
        }
        Ok(measured)
    }

    fn save(&self, _: &World, path: &Path, header: &[u8]) -> Result<()> {
        Ok(self.field.save(path, header)?)
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        Ok(self.field.load(path)?)
    }

    fn status(&self, history: &[Vec<f64>]) -> String {
        history.last().map_or_else(String::new, |last| format!("(plaquette {:.5})", last[0]))
    }
}
