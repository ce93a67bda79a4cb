//! Sets of nodes, written as Slurm's host lists.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Nodes by their numbers. It is written `node[0-3,8]`, and also read from `0-3,8` or `node1,node2`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Nodes(Vec<Range<u32>>);

impl Nodes {
    /// Ascending ranges that do not touch.
    pub fn ranges(&self) -> &[Range<u32>] {
        &self.0
    }

    /// Their numbers, ascending.
    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.iter().cloned().flatten()
    }

    /// How many.
    pub fn count(&self) -> u32 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a node is one of them.
    pub fn contains(&self, node: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.end <= node)).is_some_and(|range| range.start <= node)
    }

    /// One node's name.
    pub fn name(node: u32) -> String {
        format!("node{node}")
    }
}

impl FromIterator<Range<u32>> for Nodes {
    fn from_iter<I: IntoIterator<Item = Range<u32>>>(ranges: I) -> Self {
        let mut ranges = Vec::from_iter(ranges.into_iter().filter(|range| !range.is_empty()));
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        Self(ranges)
    }
}

impl FromIterator<u32> for Nodes {
    fn from_iter<I: IntoIterator<Item = u32>>(nodes: I) -> Self {
        nodes.into_iter().map(|node| node..node.saturating_add(1)).collect()
    }
}

impl fmt::Display for Nodes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = |range: &Range<u32>| match range.len() {
            1 => range.start.to_string(),
            _ => format!("{}-{}", range.start, range.end - 1),
        };
        match self.count() {
            0 => f.pad(""),
            1 => f.pad(&Self::name(self.0[0].start)),
            _ => f.pad(&format!("node[{}]", Vec::from_iter(self.0.iter().map(range)).join(","))),
        }
    }
}

impl FromStr for Nodes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let part = part.trim().trim_start_matches("node").trim_start_matches('[').trim_end_matches(']');
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last) = (first.trim().parse::<u32>().ok()?, last.trim().parse::<u32>().ok()?);
            (first <= last).then_some(first..last.checked_add(1)?)
        };
        let lower = text.to_lowercase();
        let nodes: Option<Self> = lower.split(',').filter(|part| !part.trim().is_empty()).map(range).collect();
        nodes.ok_or_else(|| format!("`{text:.60}` is not a list of nodes: write one like node[0-15,32]"))
    }
}

impl From<Nodes> for String {
    fn from(nodes: Nodes) -> Self {
        nodes.to_string()
    }
}

impl TryFrom<String> for Nodes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Nodes;

    #[test]
    fn every_spelling_is_read() {
        for text in ["node[0-2,8]", "0-2, 8", "node8,node[0-1],Node2", "node[000-002,008]"] {
            assert_eq!(text.parse::<Nodes>().unwrap().to_string(), "node[0-2,8]");
        }
        for text in ["cn1", "3-1", "node", "4294967295"] {
            assert!(text.parse::<Nodes>().is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_list_reads_back(numbers in prop::collection::btree_set(0..40_u32, 0..30)) {
            let nodes: Nodes = Nodes::from_iter(numbers.iter().copied()).to_string().parse().unwrap();
            prop_assert!(nodes.iter().eq(numbers.iter().copied()));
            prop_assert!((0..41).all(|node| nodes.contains(node) == numbers.contains(&node)));
        }
    }
}
