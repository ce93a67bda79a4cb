//! Nodes as the browser draws them: stretches of a few kinds, so that the size follows the jobs and not the machine.

use std::collections::HashMap;
use std::ops::Range;

use maquette_api::{NodeState, Span, Status};
use maquette_page::shortened;
use maquette_page::words::{count, grouped};
use maud::{Markup, html};
use serde::Serialize;
use serde_json::json;

use super::parts::job_summary;
use crate::palette::job_ink;
use crate::sight::Sight;
use crate::words::{NODE_STATES, tag, word};

/// A machine with no more nodes is drawn as one block, and no rack is drawn with fewer.
const SMALL: u32 = 64;
const FEWEST_IN_RACK: u32 = 16;
const MOST_STRIPES: usize = 16;

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
struct Kind {
    /// Side by side, up to `percent` of the node's height.
    inks: Vec<String>,
    percent: u32,
    text: String,
    /// What a large node says besides its name.
    label: String,
    job: Option<u64>,
    alarm: bool,
}

/// The machine's own rack if it states one that is large enough, and else a group that keeps the picture legible.
pub fn rack_size(status: &Status) -> u32 {
    match status.nodes_per_rack.filter(|&size| size > 0) {
        _ if status.nodes <= SMALL => status.nodes.max(1),
        Some(size) => size * FEWEST_IN_RACK.div_ceil(size),
        None => (status.nodes.isqrt().next_power_of_two()).max(FEWEST_IN_RACK),
    }
}

fn kind(sight: &Sight, span: &Span) -> Kind {
    let jobs = Vec::from_iter(span.jobs.iter().filter_map(|&id| sight.job(id)));
    let state = word(&NODE_STATES, span.state);
    let plain = Kind { inks: vec![tag(span.state)], percent: 100, label: state.to_owned(), ..Kind::default() };
    let (label, whose) = match jobs[..] {
        [job] => (format!("job {}", job.label()), job_summary(job)),
        _ => (count(jobs.len() as u64, "job"), count(jobs.len() as u64, "job")),
    };
    match (&span.outage, span.state) {
        (None, NodeState::Allocated | NodeState::Mixed) if !jobs.is_empty() => Kind {
            inks: jobs.iter().take(MOST_STRIPES).map(|job| job_ink(job)).collect(),
            percent: (100 * span.busy_cores / span.cores.max(1)).clamp(8, 100),
            text: format!("{whose}; {} of {} cores", span.busy_cores, span.cores),
            job: (jobs.len() == 1).then(|| jobs[0].id),
            label,
            alarm: false,
        },
        (Some(outage), _) if !outage.reason.is_empty() => {
            Kind { text: format!("{state}: {}", shortened(&outage.reason, 120)), alarm: true, ..plain }
        }
        _ => Kind { text: state.to_owned(), alarm: span.outage.is_some(), ..plain },
    }
}

/// `tallest` is a share of the window's height.
pub fn canvas(sight: &Sight, name: &str, nodes: Range<u32>, picked: Option<u32>, tallest: f64) -> Markup {
    let (mut kinds, mut known, mut stretches) = (Vec::new(), HashMap::new(), Vec::new());
    for span in &sight.room.spans {
        let part = span.first.max(nodes.start)..(span.first + span.count).min(nodes.end);
        if !part.is_empty() {
            let index = *known.entry(kind(sight, span)).or_insert_with_key(|kind| {
                kinds.push(kind.clone());
                kinds.len() - 1
            });
            stretches.push((part.start - nodes.start, part.len(), index));
        }
    }
    let room = json!({
        "first": nodes.start, "nodes": nodes.len(), "perRack": rack_size(&sight.status), "tallest": tallest,
        "picked": picked.map(|node| node - nodes.start), "kinds": kinds, "stretches": stretches,
    });
    html! {
        canvas data-room=(room) tabindex="0" role="application"
            aria-label={ (name) ". The arrow keys move between nodes, and Enter picks one." } {}
        output aria-live="polite" {}
    }
}

pub fn legend(sight: &Sight) -> Markup {
    html! {
        ul.legend {
            @for (state, words) in NODE_STATES {
                @let nodes = sight.nodes_that_are(state);
                @if nodes > 0 { li { span.swatch.(tag(state)) {} b { (grouped(nodes)) } " " (words) } }
            }
        }
    }
}
