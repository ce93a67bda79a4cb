//! Each of a machine's networks, drawn with its hot links, and the list of those.

mod grid;
mod plan;
mod ring;
mod sketch;
mod tiers;

use maquette_analysis::{Analysis, Carried, Load, Network};
use maquette_machine::Partition;
use maquette_page::Column::{Number, Text};
use maquette_page::{Diagram, Entry, Figure, Heat, Sheet, Table, shortened};
use maquette_units::{Bytes, Link, Time};
use maud::{Markup, Render, html};

use crate::Focus;
use crate::words::{part, percent};

const LINES: usize = 2400;
const BUSIEST: usize = 12;
/// The top of the colour scale is the first of these that no cable exceeds.
const TOPS: [f64; 3] = [0.1, 0.25, 0.5];

pub(crate) fn cards(focus: &Focus) -> Option<Markup> {
    let partitions = [focus.partition].into_iter().chain(focus.partition.side());
    let networks = Vec::from_iter(partitions.zip(&focus.analysis.networks));
    let title = |what: &str, network: &Network| match networks.len() {
        1 => what.to_owned(),
        _ => format!("{what} of the network “{}”", shortened(&network.name, 40)),
    };
    let cards = networks.iter().flat_map(|&(partition, network)| {
        [
            drawing(focus, partition, network, title("Hot links", network)),
            busiest(focus, network, title("Busiest links", network)),
        ]
    });
    [carried(focus)].into_iter().chain(cards).flatten().reduce(|cards, card| html! { (cards) (card) })
}

fn carried(focus: &Focus) -> Option<Markup> {
    let Analysis { networks, carried, .. } = focus.analysis;
    let row = |carried: &Carried| {
        let Load { messages, bytes } = carried.load;
        let sizes = [Entry::number(Bytes(bytes.round() as u64), bytes), Entry::number(messages.round(), messages)];
        [Entry::text(carried.place()), Entry::text(carried.call)].into_iter().chain(sizes).collect()
    };
    let cells = |row: &Carried| {
        [shortened(row.place(), 240).into(), row.call.into(), row.load.bytes.into(), row.load.messages.into()]
    };
    let table = Table {
        title: "Traffic by network".to_owned(),
        caption: "A message counts once, however many links it crosses.".to_owned(),
        columns: vec![Text("Network"), Text("Sent by"), Number("Bytes"), Number("Messages")],
        rows: carried.iter().map(row).collect(),
        sheet: Sheet::new(["network", "call", "bytes", "messages"]).with_rows(carried.iter().map(cells)),
    };
    (networks.len() > 1 && !carried.is_empty()).then(|| table.render())
}

fn drawing(focus: &Focus, partition: &Partition, network: &Network, title: String) -> Option<Markup> {
    let bytes = |link: Link| network.links.get(link.0 as usize).map_or(0.0, |load| load.bytes);
    let share = |link| focus.share(Time::from_seconds(bytes(link) / partition.bandwidth(link).0));
    let (canvas, mut bundles) = sketch::sketch(partition, &share)?;
    bundles.sort_by(|a, b| b.line.amount.total_cmp(&a.line.amount));
    let hottest = bundles.first().map_or(0.0, |bundle| bundle.line.amount);
    let lines = bundles.iter().map(|bundle| &bundle.line).filter(|line| !line.strokes.is_empty());
    let drawn = lines.clone().count();
    let lines = Vec::from_iter(lines.take(focus.detail.most(LINES)).cloned());
    bundles.truncate(focus.detail.most(LINES));

    let most = TOPS.into_iter().find(|&top| hottest <= top).unwrap_or(1.0);
    let merged = bundles.iter().any(|bundle| bundle.cables > 1);
    let caption = format!(
        "{}. {}{}{}",
        crate::words::capitalised(&partition.shape()),
        canvas.caption,
        if merged { " Where a line or dot stands for several links, the busiest colours it." } else { "" },
        part(lines.len(), drawn, "lines, the busiest"),
    );
    let row = |bundle: &sketch::Bundle| [bundle.name.as_str().into(), bundle.line.amount.into(), bundle.cables.into()];
    let figure = Figure {
        title,
        caption,
        source: focus.source.clone(),
        sheet: Sheet::new(["busiest_link", "share_of_run_busy", "cables"]).with_rows(bundles.iter().map(row)),
        drawing: Diagram {
            height: canvas.height,
            dots: canvas.dots,
            lines,
            labels: canvas.labels,
            heat: Heat { label: "Share of the run that a link is busy".to_owned(), most, most_label: percent(most) },
        },
    };
    Some(figure.render())
}

fn busiest(focus: &Focus, network: &Network, title: String) -> Option<Markup> {
    let links = Some(&network.busiest[..network.busiest.len().min(BUSIEST)]).filter(|links| !links.is_empty())?;
    let load = |link: &Link| network.links.get(link.0 as usize).copied().unwrap_or_default();
    let row = |(link, name, busy): &(Link, String, Time)| {
        let bytes = Entry::number(Bytes(load(link).bytes.round() as u64), load(link).bytes);
        vec![Entry::text(name), bytes, Entry::number(percent(focus.share(*busy)), busy.seconds())]
    };
    let cells = |(link, name, busy): &(Link, String, Time)| {
        [shortened(name, 240).into(), load(link).bytes.into(), load(link).messages.into(), busy.seconds().into()]
    };
    let table = Table {
        title,
        caption: "A link is busy for as long as its bytes take at full speed.".to_owned(),
        columns: vec![Text("Link"), Number("Bytes"), Number("Busy")],
        rows: links.iter().map(row).collect(),
        sheet: Sheet::new(["link", "bytes", "messages", "busy_seconds"]).with_rows(links.iter().map(cells)),
    };
    Some(table.render())
}
