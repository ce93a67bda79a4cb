//! An analysis as text.

use maquette_analysis::{Analysis, Site, Spread};
use maquette_units::{Bytes, Time, percent};

use crate::words::{count, grouped};

/// The longest tables are whole in the JSON.
const MOST_ROWS: usize = 8;
const WIDTH: usize = 116;

/// The verdict, and then the tables that it rests on.
pub fn why(analysis: &Analysis) -> String {
    let verdict = &analysis.verdict;
    let sentences: String = verdict.sentences.iter().map(|sentence| wrapped(sentence)).collect();
    let tables = [
        gains(analysis),
        calls(analysis),
        sites(analysis),
        regions(analysis),
        path(analysis),
        carried(analysis),
        links(analysis),
    ];
    format!("\n{}\n{sentences}{}", verdict.headline, tables.concat())
}

fn gains(analysis: &Analysis) -> String {
    let rows = analysis.verdict.gains.iter().map(|gain| {
        let site = gain.site.filter(|_| gain.share >= 0.005).map(|site| analysis.sites[site].describe());
        [gain.what_if.label().into(), gain.time.to_string(), percent(gain.share), site.unwrap_or_default()]
    });
    table(["timed again with", "takes", "saves", "most of it in"], rows)
}

fn calls(analysis: &Analysis) -> String {
    let [least, mean, most] = spread(analysis.computation);
    let outside = ["outside MPI".into(), String::new(), least, mean, most, String::new(), String::new()];
    let rows = analysis.calls.iter().filter(takes_time).take(MOST_ROWS).map(|call| row(call, String::new()));
    table(["time of a rank", "calls", "least", "mean", "most [rank]", "waiting", ""], [outside].into_iter().chain(rows))
}

fn sites(analysis: &Analysis) -> String {
    let located = analysis.sites.iter().filter(takes_time).map(|site| row(site, site.location.to_string()));
    let rows = located.filter(|row| !row[6].is_empty()).take(MOST_ROWS);
    table(["by call site", "calls", "least", "mean", "most [rank]", "waiting", "where"], rows)
}

fn takes_time(site: &&Site) -> bool {
    site.time.most > Time::ZERO
}

fn row(site: &Site, place: String) -> [String; 7] {
    let [least, mean, most] = spread(site.time);
    [site.call.into(), grouped(site.count), least, mean, most, share(site.waiting, site.time.mean), place]
}

fn regions(analysis: &Analysis) -> String {
    let rows = analysis.regions.iter().take(4 * MOST_ROWS).map(|region| {
        let ([least, mean, most], split) = (spread(region.time), region.split);
        let [communication, waiting] = [split.communication, split.waiting].map(|part| share(part, region.time.mean));
        let name = region.name.replace(char::is_control, "?");
        [name, grouped(region.count), least, mean, most, communication, waiting, String::new()]
    });
    table(["region", "entries", "least", "mean", "most [rank]", "communication", "waiting", ""], rows)
}

fn path(analysis: &Analysis) -> String {
    let path = &analysis.critical_path;
    let longest =
        path.ranks.first().map(|&(rank, time)| format!("{} of the path is on rank {rank}", share(time, path.length)));
    let outside = ("outside MPI", path.computation, longest.unwrap_or_default());
    let sites = path.sites.iter().map(|&(site, time)| (&analysis.sites[site], time));
    let mut parts: Vec<_> =
        sites.map(|(site, time)| (site.call, time, site.location.to_string())).chain([outside]).collect();
    parts.sort_by_key(|&(_, time, _)| std::cmp::Reverse(time));
    let notable = parts.into_iter().filter(|&(_, time, _)| time > path.length.scaled(0.005)).take(MOST_ROWS);
    let rows = notable.map(|(call, time, place)| [call.into(), time.to_string(), share(time, path.length), place]);
    table(["critical path", "time", "share", ""], rows)
}

/// With one network, the table would say little that the calls do not.
fn carried(analysis: &Analysis) -> String {
    let places = analysis.carried.chunk_by(|a, b| a.network == b.network).filter(|_| analysis.networks.len() > 1);
    let rows = places.flat_map(|calls| calls.iter().take(MOST_ROWS / 2)).map(|carried| {
        let (bytes, messages) = (Bytes(carried.load.bytes as u64), carried.load.messages.round() as u64);
        [carried.place().into(), bytes.to_string(), grouped(messages), carried.call.into()]
    });
    table(["traffic by network", "bytes", "messages", "sent by"], rows)
}

fn links(analysis: &Analysis) -> String {
    let rows = analysis.networks.iter().flat_map(|network| {
        let notable = network.busiest.iter().filter(|(_, _, busy)| *busy > analysis.verdict.time.scaled(0.005));
        notable.take(3).map(|(link, name, busy)| {
            let load = network.links[link.index()];
            let (bytes, messages) = (Bytes(load.bytes as u64).to_string(), grouped(load.messages.round() as u64));
            [network.name.clone(), bytes, messages, share(*busy, analysis.verdict.time), name.clone()]
        })
    });
    let links = table(["busiest links", "bytes", "messages", "in use", ""], rows);
    let Some(pair) = analysis.traffic.iter().rev().max_by(|a, b| a.load.bytes.total_cmp(&b.load.bytes)) else {
        return links;
    };
    let (pairs, most) = (count(analysis.traffic.len() as u64, "pair"), Bytes(pair.load.bytes as u64));
    let what = match analysis.traffic_block {
        1 => format!("ranks, and the most is {most} from rank {} to rank {}", pair.from, pair.to),
        block => format!("blocks of {block} ranks, and the most is {most} for one"),
    };
    format!("{links}\n  Messages go between {pairs} of {what}.\n")
}

fn spread(spread: Spread) -> [String; 3] {
    [spread.least.to_string(), spread.mean.to_string(), format!("{} [{}]", spread.most, spread.most_rank)]
}

fn share(part: Time, whole: Time) -> String {
    percent(part.seconds() / whole.max(Time(1)).seconds())
}

/// The first column and the last are text, and the others figures. Without rows it is empty.
fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| match column {
            _ if column == 0 || column == N - 1 => format!("  {cell:<width$}"),
            _ => format!("  {cell:>width$}"),
        });
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    if rows.len() > 1 { format!("\n{}", rows.iter().map(line).collect::<String>()) } else { String::new() }
}

fn wrapped(sentence: &str) -> String {
    let (mut text, mut column) = (" ".to_owned(), 1);
    for word in sentence.split(' ') {
        let width = 1 + word.chars().count();
        if column > 1 && column + width > WIDTH {
            (text, column) = (text + "\n ", 1);
        }
        (text, column) = (format!("{text} {word}"), column + width);
    }
    text + "\n"
}
