//! Reads job logs as centres have them: SWF, `sacct`, and PBS or Torque accounting, compressed or not.
//!
//! Each format's reader turns its records into drafts. One place then keeps, repairs or drops each, and counts why.

mod clock;
mod draft;
mod input;
mod log;
mod pbs;
mod relay;
mod remarks;
mod sacct;
mod swf;
mod values;

use std::path::PathBuf;

use miette::{Result, bail};

use crate::draft::Drafts;
use crate::input::Input;
pub use crate::input::read_text;
pub use crate::log::{Format, Log, Record};
pub use crate::remarks::{Reason, Remark, Remarks};
pub use crate::values::{duration, mebibytes};

/// A log may have so many jobs.
pub const MOST_JOBS: usize = 50_000_000;

/// What a log may leave unsaid.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The fields of `sacct` output that has no header.
    pub columns: Option<String>,
    /// The IANA name of the zone of its local times. Otherwise changes to summer time are found from the run times.
    pub timezone: Option<String>,
    /// Whether an SWF job with no time limit is kept, with its run time for one.
    pub keep_unlimited: bool,
}

/// Reads files, and the files of folders, as one log.
pub fn read(paths: &[PathBuf], options: &Options) -> Result<Log> {
    let zone = options.timezone.as_deref().map(clock::zone).transpose()?;
    let (mut drafts, mut attempts) = (Drafts::default(), pbs::Attempts::default());
    let mut format = None;
    for path in input::files(paths)? {
        let input = Input::open(&path)?;
        let kind = input.format(options)?;
        if let Some(first) = format.replace(kind).filter(|&first| first != kind) {
            bail!(
                help = "replay one kind of log at a time",
                "{} is {kind}, but the file before it is {first}",
                input.name
            );
        }
        drafts.remarks.enter(&input.name);
        match kind {
            Format::Swf => swf::read(input, &mut drafts)?,
            Format::Pbs => attempts.read(input, &mut drafts)?,
            Format::SacctJson => sacct::json::read(input, &mut drafts)?,
            Format::Sacct => sacct::table::read(input, options, &mut drafts)?,
        }
    }
    attempts.finish(&mut drafts)?;
    let Some(format) = format else { bail!(help = "name a log, or a folder of them", "there is no file to read") };
    Ok(drafts.finish(format, zone, options))
}
