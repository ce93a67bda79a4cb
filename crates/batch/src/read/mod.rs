//! Centres from text: their own description, and Slurm's files.

mod description;
mod sacctmgr;
mod slurm_conf;
mod values;

use crate::{Centre, SlurmSettings};

/// What Slurm's configuration says of a centre.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SlurmSite {
    /// It has no groups if the configuration has no nodes.
    pub centre: Centre,
    /// The settings of the `slurm` policy.
    pub settings: SlurmSettings,
    /// What bears on scheduling, but is left out or only approximated.
    pub notes: Vec<String>,
    /// The cluster's `PreemptMode`, which a QOS may defer to.
    preemption: crate::Preemption,
}

impl SlurmSite {
    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// A length of time as descriptions write it, such as `90 min`.
pub fn duration(text: &str) -> Result<crate::Seconds, String> {
    values::FromText::from_text(text)
}

/// Without a byte order mark, and with one kind of line end.
fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
