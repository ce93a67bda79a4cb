//! The smallest machine that keeps a wait.

use std::fmt;
use std::str::FromStr;

use maquette_batch::Refusal;
use maquette_units::{Time, parse_in};
use miette::Result;

use crate::replay::{Point, Replay};
use crate::words::span;

/// The search gives up at so many times the machine's size.
pub const MOST_GROWTH: u64 = 64;
const MEASURES: [&str; 3] = ["mean", "median", "p95"];

/// A wait to keep, such as `2h` for the mean or `p95=1d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    measure: usize,
    seconds: f64,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, wait) = text.split_once(['=', ':', '<']).unwrap_or(("mean", text));
        let measure = MEASURES.iter().position(|known| known.eq_ignore_ascii_case(name.trim()));
        let measure = measure.ok_or("write a wait such as 2h, median=30min or p95=1d")?;
        let wait = wait.trim_start_matches('=').trim();
        Ok(Self { measure, seconds: parse_in::<Time>("s", wait).map_err(|error| error.to_string())?.seconds() })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {} wait of at most {}", ["mean", "median", "95th-percentile"][self.measure], span(self.seconds))
    }
}

/// The jobs that found no nodes to suit them.
fn turned_away(replay: &Replay) -> u64 {
    let reasons = [Refusal::TooLarge, Refusal::NodeTooSmall, Refusal::Maintenance, Refusal::OutOfService];
    reasons.iter().filter_map(|why| replay.refused.get(why)).map(|(jobs, _)| jobs).sum()
}

impl Target {
    /// Steps away from the size of `from` until the answer changes, and then halves the gap.
    ///
    /// Sizes shrink by small steps, since a replay on a machine that is far too small is the slowest of all.
    /// A size that turns away jobs which a larger one takes would have shorter waits, and does not count.
    pub(crate) fn search(
        self,
        from: &Point,
        widest: u64,
        replay: &dyn Fn(Point) -> Result<Replay>,
    ) -> Result<Option<Point>> {
        let sized = |cores| Point { centre: from.centre.with_cores(cores), ..from.clone() };
        let (mut too_few, mut enough) = (0, from.centre.cores());
        let most = (MOST_GROWTH * enough).min(u32::MAX.into());
        let mut hopeless = None;
        let mut is_enough = |cores| -> Result<bool> {
            let found = replay(sized(cores))?;
            if found.point.centre.cores() < widest || found.figures.wait_seconds.values()[self.measure] > self.seconds {
                return Ok(false);
            }
            if turned_away(&found) > 0 && hopeless.is_none() {
                hopeless = Some(turned_away(&replay(sized(most))?));
            }
            Ok(turned_away(&found) <= hopeless.unwrap_or(0))
        };
        while !is_enough(enough)? {
            if enough >= most {
                return Ok(None);
            }
            (too_few, enough) = (enough, (enough + enough.div_ceil(2)).min(most));
        }
        let node = (from.centre.cores() / u64::from(from.centre.nodes())).max(1);
        while enough - too_few > node.max(enough / 1000) {
            let cores = if too_few == 0 { enough - enough.div_ceil(10) } else { too_few.midpoint(enough) };
            *(if is_enough(cores)? { &mut enough } else { &mut too_few }) = cores;
        }
        Ok(Some(sized(enough)))
    }
}
