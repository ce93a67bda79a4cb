//! Finds rows for the boxes of a timeline, so that those that overlap in time lie apart.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use maquette_api::Seconds;

/// Boxes come in the order of their starts.
pub struct Stack {
    /// The ends of the free stretches, by their starts.
    free: BTreeMap<u64, u64>,
    /// When each stretch that is taken comes back.
    taken: BinaryHeap<Reverse<(Seconds, u64, u64)>>,
}

impl Stack {
    pub fn new(rows: u64) -> Self {
        Self { free: BTreeMap::from([(0, rows)]), taken: BinaryHeap::new() }
    }

    /// The first `wanted` free rows among some, or as many as there are.
    pub fn take(&mut self, among: Range<u64>, mut wanted: u64, time: &Range<Seconds>) -> Vec<Range<u64>> {
        while let Some(&Reverse((_, start, end))) = self.taken.peek().filter(|first| first.0.0 <= time.start) {
            self.taken.pop();
            self.give_back(start..end);
        }
        let (mut pieces, mut next) = (Vec::new(), among.start);
        while wanted > 0 {
            let around = self.free.range(..=next).next_back().filter(|&(_, &end)| end > next);
            let Some((&start, &end)) = around.or_else(|| self.free.range(next..).next()) else { break };
            let piece = start.max(next)..end.min(among.end).min(start.max(next) + wanted);
            if piece.is_empty() {
                break;
            }
            self.free.remove(&start);
            self.free.extend([(start, piece.start), (piece.end, end)].into_iter().filter(|(from, to)| from < to));
            self.taken.push(Reverse((time.end, piece.start, piece.end)));
            (wanted, next) = (wanted - (piece.end - piece.start), piece.end);
            pieces.push(piece);
        }
        pieces
    }

    fn give_back(&mut self, rows: Range<u64>) {
        let before = self.free.range(..rows.start).next_back().filter(|&(_, &end)| end == rows.start);
        let start = before.map_or(rows.start, |(&start, _)| start);
        let end = self.free.remove(&rows.end).unwrap_or(rows.end);
        self.free.insert(start, end);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Stack;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn it_takes_what_a_search_of_every_row_does(
            boxes in prop::collection::vec((0..3_i64, 1..9_i64, 0..24_u64, 0..24_u64, 0..12_u64), 0..40),
        ) {
            let (mut stack, mut busy_until, mut now) = (Stack::new(24), [0; 24], 0);
            for (step, length, one, other, wanted) in boxes {
                now += step;
                let among = one.min(other)..one.max(other) + 1;
                let free = among.clone().filter(|&row| busy_until[row as usize] <= now);
                let plain = Vec::from_iter(free.take(wanted as usize));
                plain.iter().for_each(|&row| busy_until[row as usize] = now + length);
                let taken = stack.take(among, wanted, &(now..now + length));
                prop_assert_eq!(Vec::from_iter(taken.into_iter().flatten()), plain);
            }
        }
    }
}
