//! Who waits for whom, with ranks that are in the same position taken together.

use std::collections::HashMap;

use maquette_engine::{Blocker, Whereabouts};
use maquette_functions::name;
use maquette_launch::CommName;
use maquette_ops::Pattern;
use maquette_units::Rank;

use crate::words::{count, ranks};

const MOST_LINES: usize = 20;

/// Ranks are alike if they wait for the same rank, or for one at the same distance from themselves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Peer {
    Is(Option<Rank>),
    Ahead(u32),
}

/// One line for each kind of position.
pub(crate) fn lines(all: &[Whereabouts], comms: &[Option<CommName>]) -> Vec<String> {
    let size = all.len() as u32;
    let views = |rank: u32, place: &Whereabouts| {
        let (template, peer) = template(place, comms[rank as usize].as_ref().is_some_and(is_window));
        let on = comms[rank as usize].as_ref().map(|comm| format!(", on {}", describe(comm)));
        let template = template + &on.unwrap_or_default();
        let relative = peer.map_or(Peer::Is(None), |peer| Peer::Ahead((peer.0 + size - rank) % size));
        [(template.clone(), relative), (template, Peer::Is(peer))]
    };
    let mut alike: HashMap<(String, Peer), u32> = HashMap::new();
    (0..).zip(all).flat_map(|(rank, place)| views(rank, place)).for_each(|view| *alike.entry(view).or_default() += 1);

    let mut groups: HashMap<(String, Peer), Vec<Rank>> = HashMap::new();
    for (rank, place) in (0..).zip(all) {
        let [relative, absolute] = views(rank, place);
        // Two ranks that wait for each other are clearer by their numbers.
        let view = if alike[&relative] > alike[&absolute].max(2) { relative } else { absolute };
        groups.entry(view).or_default().push(Rank(rank));
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, members)| members[0]);

    let hidden: usize = groups.iter().skip(MOST_LINES).map(|(_, members)| members.len()).sum();
    let shown = groups.into_iter().take(MOST_LINES).map(|((template, peer), members)| {
        let peer = match peer {
            Peer::Is(None) => "any rank".to_owned(),
            Peer::Is(Some(peer)) => format!("rank {peer}"),
            Peer::Ahead(0) => "itself".to_owned(),
            Peer::Ahead(ahead) => {
                let step = if ahead <= size / 2 { format!("+ {ahead}") } else { format!("- {}", size - ahead) };
                format!("rank r {step} (for rank {}, rank {})", members[0], (members[0].0 + ahead) % size)
            }
        };
        format!("{}: {}", ranks(members), template.replacen("{peer}", &peer, 1))
    });
    shown.chain((hidden > 0).then(|| format!("and {} elsewhere", count(hidden as u64, "rank")))).collect()
}

/// A window and a file each have a communicator that the program never sees.
fn is_window(comm: &CommName) -> bool {
    name(comm.maker.function()).starts_with("MPI_Win_")
}

pub(crate) fn describe(comm: &CommName) -> String {
    let maker = name(comm.maker.function());
    let noun = match maker {
        "MPI_File_open" => "file",
        _ if is_window(comm) => "window",
        _ => "communicator",
    };
    match &comm.given {
        Some(given) => format!("the communicator {given:?}"),
        None => format!("a {noun} of {} from {maker}", count(comm.size.into(), "rank")),
    }
}

/// The position in words, with a blank for the peer.
fn template(place: &Whereabouts, is_on_window: bool) -> (String, Option<Rank>) {
    let (verb, site, blocker) = match place {
        Whereabouts::Exited => return ("exited".to_owned(), None),
        Whereabouts::Outside(site) if site.function() == 0 => return ("outside MPI, before any call".to_owned(), None),
        Whereabouts::Outside(site) => return (format!("outside MPI, after {}", name(site.function())), None),
        Whereabouts::Blocked(site, blocker) => ("waiting", site, blocker),
        Whereabouts::Polling(site, blocker) => ("polling", site, blocker),
    };
    let (object, peer) = match blocker {
        Blocker::Message(Pattern { from, .. }) if is_on_window => {
            let is_target = matches!(name(site.function()), "MPI_Win_wait" | "MPI_Win_test");
            (format!("{{peer}} to call {}", if is_target { "MPI_Win_complete" } else { "MPI_Win_post" }), *from)
        }
        Blocker::Message(Pattern { from, tag, .. }) => {
            let tag = tag.map_or("any tag".to_owned(), |tag| format!("tag {tag}"));
            (format!("a message from {{peer}} with {tag}"), *from)
        }
        Blocker::Receiver { to, tag, bytes } => (format!("{{peer}} to receive {bytes} with tag {tag}"), Some(*to)),
        Blocker::Lock(target) => ("the lock of {peer}, which another rank holds".to_owned(), Some(*target)),
        Blocker::Members(absent) if absent.size() == 0 => {
            ("data that the others do not send or take: their counts disagree".to_owned(), None)
        }
        Blocker::Members(absent) => (format!("{} to call it", ranks(absent.iter())), None),
    };
    (format!("in {}, {verb} for {object}", name(site.function())), peer)
}
