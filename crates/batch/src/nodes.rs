//! Sets of nodes, as ascending ranges.

use std::ops::Range;

use crate::NodeSet;

/// The nodes of one range.
pub fn one(range: Range<u32>) -> NodeSet {
    union([range])
}

/// How many nodes a set has.
pub fn count(set: &[Range<u32>]) -> u32 {
    set.iter().map(|range| range.end - range.start).sum()
}

/// The nodes of any ranges, in any order.
pub fn union(ranges: impl IntoIterator<Item = Range<u32>>) -> NodeSet {
    let mut set: NodeSet = ranges.into_iter().filter(|range| !range.is_empty()).collect();
    set.sort_unstable_by_key(|range| range.start);
    set.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    set
}

/// The parts of a set that lie in a range.
pub fn within(set: &[Range<u32>], range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let rest = &set[set.partition_point(|part| part.end <= range.start)..];
    let overlapping = rest.iter().take_while(move |part| part.start < range.end);
    overlapping.map(move |part| part.start.max(range.start)..part.end.min(range.end))
}

/// The nodes that are in both.
pub fn common(a: &[Range<u32>], b: &[Range<u32>]) -> NodeSet {
    b.iter().flat_map(|range| within(a, range.clone())).collect()
}

/// The nodes of a set that are not in another.
pub fn without(set: &[Range<u32>], removed: &[Range<u32>]) -> NodeSet {
    let ends = std::iter::once(0).chain(removed.iter().map(|range| range.end));
    let starts = removed.iter().map(|range| range.start).chain([u32::MAX]);
    common(set, &union(ends.zip(starts).map(|(from, to)| from..to)))
}

/// Whether a set has a whole range.
pub fn covers(set: &[Range<u32>], range: &Range<u32>) -> bool {
    within(set, range.clone()).next().as_ref() == Some(range)
}

/// The first `wanted` nodes of these ranges, if they have as many.
pub fn first(ranges: impl IntoIterator<Item = Range<u32>>, mut wanted: u32) -> Option<NodeSet> {
    let taken = union(ranges.into_iter().map_while(|range| {
        let take = wanted.min(range.end - range.start);
        (wanted > 0).then(|| {
            wanted -= take;
            range.start..range.start + take
        })
    }));
    (wanted == 0).then_some(taken)
}

/// The numbers of a set's nodes.
pub fn each(set: &[Range<u32>]) -> impl Iterator<Item = usize> {
    set.iter().flat_map(|range| range.start as usize..range.end as usize)
}
