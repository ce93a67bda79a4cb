//! Entries and replies as words. Decoding trusts nothing, since a rank with a stray pointer can write anything.

use maquette_ops::{
    Access, AccessKind, Action, CallSite, Collective, CollectiveKind, CommId, Dependences, Group, Mode, Op, Pattern,
    Query, Reduction, RequestId, Visit, Want,
};
use maquette_units::{Bytes, Rank, Time};

use crate::pool::INLINE_BYTES;
use crate::{Cargo, Entry, Errand, Halt, Method, Parcel, Reply, Spread, Stripe, Verdict};

pub(crate) trait Wire: Sized {
    fn put(&self, out: &mut Vec<u64>);
    fn get(words: &mut &[u64]) -> Option<Self>;
}

/// Appends a value after its length, by which a reader knows when it has all of it.
#[inline]
pub(crate) fn frame(value: &impl Wire, out: &mut Vec<u64>) {
    let start = out.len();
    out.push(0);
    value.put(out);
    out[start] = (out.len() - start - 1) as u64;
}

/// Words that have come in, and may end inside a frame.
#[derive(Default)]
pub(crate) struct Frames {
    pub words: Vec<u64>,
    taken: usize,
}

impl Frames {
    /// The next whole frame, which holds `None` if it is damaged.
    #[inline]
    pub fn next<T: Wire>(&mut self) -> Option<Option<T>> {
        let frame = self.words[self.taken..].split_first().and_then(|(&len, rest)| rest.get(..len as usize));
        let Some(mut frame) = frame else {
            self.words.drain(..std::mem::take(&mut self.taken));
            return None;
        };
        self.taken += 1 + frame.len();
        Some(T::get(&mut frame).filter(|_| frame.is_empty()))
    }
}

/// Types that fit in a word.
macro_rules! words {
    ($($type:ty: $value:ident => $encode:expr, $word:ident => $decode:expr;)*) => {$(
        impl Wire for $type {
            #[inline]
            fn put(&self, out: &mut Vec<u64>) {
                let $value = *self;
                out.push($encode);
            }
            #[inline]
            fn get(words: &mut &[u64]) -> Option<Self> {
                let $word = *words.split_off_first()?;
                Some($decode)
            }
        }
    )*};
}

words! {
    u64: value => value, word => word;
    u32: value => value.into(), word => word.try_into().ok()?;
    u8: value => value.into(), word => word.try_into().ok()?;
    i32: value => value as u64, word => word as i32;
    bool: value => value.into(), word => word != 0;
    Time: value => value.0, word => Time(word);
    Bytes: value => value.0, word => Bytes(word);
    Rank: value => value.0.into(), word => Rank(word.try_into().ok()?);
    CommId: value => value.0, word => CommId(word);
    Dependences: value => value.0.into(), word => Dependences(word.try_into().ok()?);
    RequestId: value => value.0.into(), word => RequestId(word.try_into().ok()?);
    CallSite: site => u64::from(site.function()) << 48 | site.address(), word => CallSite::new((word >> 48) as u16, word as usize);
}

macro_rules! structs {
    ($($type:ident { $($field:ident),* })*) => {$(
        impl Wire for $type {
            #[inline]
            fn put(&self, out: &mut Vec<u64>) {
                $(self.$field.put(out);)*
            }
            #[inline]
            fn get(words: &mut &[u64]) -> Option<Self> {
                Some(Self { $($field: Wire::get(words)?),* })
            }
        }
    )*};
}

structs! {
    Op { compute, site, action }
    Pattern { comm, from, tag }
    Collective { kind, in_place, root, bytes, reduction }
    Reduction { element, predefined, commutative, floating }
    Cargo { member, parcel }
    Access { window, target, kind, sent, fetched }
    Visit { bytes, trips, metadata }
    Errand { window, offset, len, stripes, method, parcel, answer }
    Stripe { offset, len, stride, count }
}

macro_rules! enums {
    ($($type:ident { $($tag:literal $variant:ident $({ $($field:ident),* })? $(( $($item:ident),* ))?),* $(,)? })*) => {$(
        impl Wire for $type {
            #[inline]
            fn put(&self, out: &mut Vec<u64>) {
                match self {$(
                    Self::$variant $({ $($field),* })? $(( $($item),* ))? => {
                        out.push($tag);
                        $($($field.put(out);)*)?
                        $($($item.put(out);)*)?
                    }
                )*}
            }
            #[inline]
            fn get(words: &mut &[u64]) -> Option<Self> {
                match u64::get(words)? {
                    $($tag => {
                        $($(let $field = Wire::get(words)?;)*)?
                        $($(let $item = Wire::get(words)?;)*)?
                        Some(Self::$variant $({ $($field),* })? $(( $($item),* ))?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

enums! {
    Mode { 0 Standard, 1 Synchronous, 2 Buffered }
    AccessKind { 0 Put, 1 Get, 2 Accumulate, 3 LockShared, 4 LockExclusive, 5 Unlock }
    Method { 0 Keep, 1 Replace, 2 Combine(kernel), 3 Swap }
    Want { 0 Any, 1 Some, 2 All }
    Query { 0 Requests(want, requests), 1 Message(pattern) }
    CollectiveKind {
        0 Barrier, 1 Bcast, 2 Gather, 3 Gatherv, 4 Scatter, 5 Scatterv, 6 Allgather, 7 Allgatherv, 8 Alltoall,
        9 Alltoallv, 10 Reduce, 11 Allreduce, 12 ReduceScatter, 13 ReduceScatterBlock, 14 Scan, 15 Exscan,
        16 Listed,
    }
    Action {
        0 Send { request, comm, to, tag, bytes, mode }, 1 Receive { request, pattern },
        2 Collective { request, comm, member, call, sizes }, 3 Wait(request), 4 Release(request), 5 Cancel(request),
        6 Ask { query, patience }, 7 Clock, 8 Sleep(span), 9 Mark, 10 Define { comm, group }, 11 Undefine(comm), 12 Exit,
        13 Pin { comm, network }, 14 Meet, 15 Region { level, name },
        20 Access { request, watcher, access }, 21 File { request, visit },
    }
    Parcel { 0 Inline { len, bytes }, 1 Stored { block, offset, len } }
    Spread { 0 To(member), 1 Whole { start, end }, 2 Even, 3 Sized(sizes), 4 Pot }
    Halt { 0 Abort(code), 1 Unsupported, 2 Error(text) }
    Entry {
        0 Op(op), 1 Send { op, cargo, confirmed }, 2 Share { comm, key, spread, cargo }, 3 Printed { on_out, on_err, ahead },
        4 Idle, 5 Joined, 6 Finalized { threaded, crowded, steals, stretched }, 7 Halt(site, why),
        8 Saw(dependences),
        9 Claim { key, givers, takers }, 10 Name(comm, name), 20 Access { op, errand }, 21 Done { ticket, parcel }, 22 Exposed,
    }
    Verdict { 0 Nothing, 1 Disturbed, 2 Complete(positions), 3 Message { member, tag, bytes }, 4 Cancelled }
    Reply {
        0 Delivery { request, tag, cargo }, 1 Taken(request), 2 Piece { key, cargo }, 3 Answer(time, verdict),
        20 Errand { ticket, origin, errand }, 21 Again,
    }
}

impl<T: Wire> Wire for Option<T> {
    #[inline]
    fn put(&self, out: &mut Vec<u64>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }
    #[inline]
    fn get(words: &mut &[u64]) -> Option<Self> {
        Some(if bool::get(words)? { Some(T::get(words)?) } else { None })
    }
}

fn put_list<T: Wire>(list: &[T], out: &mut Vec<u64>) {
    out.push(list.len() as u64);
    list.iter().for_each(|item| item.put(out));
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u64>) {
        put_list(self, out);
    }
    fn get(words: &mut &[u64]) -> Option<Self> {
        (0..u64::get(words)?).map(|_| T::get(words)).collect()
    }
}

impl<T: Wire> Wire for Box<[T]> {
    fn put(&self, out: &mut Vec<u64>) {
        put_list(self, out);
    }
    fn get(words: &mut &[u64]) -> Option<Self> {
        Vec::get(words).map(Vec::into_boxed_slice)
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u64>) {
        put_list(self.as_bytes(), out);
    }
    fn get(words: &mut &[u64]) -> Option<Self> {
        Self::from_utf8(Vec::get(words)?).ok()
    }
}

impl Wire for [u8; INLINE_BYTES] {
    #[inline]
    fn put(&self, out: &mut Vec<u64>) {
        out.extend(self.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)));
    }
    #[inline]
    fn get(words: &mut &[u64]) -> Option<Self> {
        let mut bytes = [0; INLINE_BYTES];
        for word in bytes.as_chunks_mut().0 {
            *word = u64::get(words)?.to_ne_bytes();
        }
        Some(bytes)
    }
}

impl Wire for Group {
    fn put(&self, out: &mut Vec<u64>) {
        out.push(self.runs().len() as u64);
        for (first, stride, len) in self.runs().iter().map(|run| run.parts()) {
            out.extend([first.0.into(), stride as u64, len.into()]);
        }
    }
    fn get(words: &mut &[u64]) -> Option<Self> {
        let parts = (0..u64::get(words)?).map(|_| Some((Rank::get(words)?, i32::get(words)?, u32::get(words)?)));
        Self::from_parts(parts.collect::<Option<Vec<_>>>()?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default()
        })]
        /// Small words make many of these valid.
        #[test]
        fn whatever_decodes_survives_a_round_trip(words in prop::collection::vec(prop_oneof![0..3u64, 0..16u64], 0..24)) {
            if let Some(entry) = Entry::get(&mut &words[..]) {
                let mut frames = Frames::default();
                frame(&entry, &mut frames.words);
                let last = frames.words.pop().unwrap();
                prop_assert_eq!(frames.next::<Entry>(), None);
                frames.words.push(last);
                prop_assert_eq!(frames.next(), Some(Some(entry)));
            }
            if let Some(reply) = Reply::get(&mut &words[..]) {
                let mut frames = Frames::default();
                frame(&reply, &mut frames.words);
                prop_assert_eq!(frames.next(), Some(Some(reply)));
            }
        }
    }
}
