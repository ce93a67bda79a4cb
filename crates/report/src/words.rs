//! Numbers and lists of ranks, for people.

pub use maquette_page::words::{count, energy, grouped, rounded};
use maquette_units::Rank;

/// A list with more parts than this is cut short.
const MOST_PARTS: usize = 6;

/// With nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The lines of a table, whose first column is set to the left and the others to the right.
pub fn aligned(lines: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| lines.iter().filter_map(|line| Some(line.get(column)?.chars().count())).max();
    let widths = Vec::from_iter((0..).map_while(width));
    let cell = |(column, (cell, width)): (usize, (&String, &usize))| match column {
        0 => format!("{cell:<width$}"),
        _ => format!("  {cell:>width$}"),
    };
    lines.iter().map(|line| line.iter().zip(&widths).enumerate().map(cell).collect()).collect()
}

/// "rank 3" or "ranks 0-5, 8, 10, 12, ..., 62".
pub(crate) fn ranks(ranks: impl IntoIterator<Item = Rank>) -> String {
    let mut sorted: Vec<Rank> = ranks.into_iter().collect();
    sorted.sort_unstable();
    let (mut parts, mut rest) = (Vec::new(), &sorted[..]);
    while let [first, others @ ..] = rest {
        let stride = others.first().map(|second| second.0 - first.0);
        let run = 1 + rest.windows(2).take_while(|pair| Some(pair[1].0 - pair[0].0) == stride).count();
        let (part, len) = match (stride, run) {
            (Some(1), 3..) => (format!("{first}-{}", rest[run - 1]), run),
            (_, 5..) => (format!("{first}, {}, ..., {}", rest[1], rest[run - 1]), run),
            _ => (first.to_string(), 1),
        };
        parts.push(part);
        rest = &rest[len..];
    }
    match (sorted.len(), parts.len()) {
        (1, _) => format!("rank {}", parts[0]),
        (_, ..=MOST_PARTS) => format!("ranks {}", parts.join(", ")),
        (all, _) => format!("ranks {} and others, {} in all", parts[..MOST_PARTS].join(", "), grouped(all as u64)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_listed_as_ranges() {
        let list = |numbers: &[u32]| ranks(numbers.iter().copied().map(Rank));
        assert_eq!(list(&[3]), "rank 3");
        assert_eq!(list(&[1, 0]), "ranks 0, 1");
        assert_eq!(list(&[0, 1, 2, 3, 9]), "ranks 0-3, 9");
        assert_eq!(list(&[0, 2, 3, 4]), "ranks 0, 2-4");
        assert_eq!(list(&[1, 3, 5, 7, 9]), "ranks 1, 3, ..., 9");
        assert_eq!(list(&[0, 1, 4, 9, 16, 25, 36, 49]), "ranks 0, 1, 4, 9, 16, 25 and others, 8 in all");
    }
}
