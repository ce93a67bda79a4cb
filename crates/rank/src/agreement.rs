//! Barriers, and the collectives with which communicators are made. They span both groups of an intercommunicator.

use maquette_ops::{Collective, CollectiveKind as Kind, Reduction};
use maquette_units::Bytes;

use crate::pieces::{Exchange, FEW, Helping};
use crate::region::Buffer;

/// No operator of a program's is this one, so the engine tells the library's own collectives from the program's.
const OWN_OPERATOR: u8 = u8::MAX;
/// Those before it are the other collectives'. A member that is in another call must not get these bytes.
const FIRST_PHASE: u64 = 16;

impl Exchange<'_> {
    /// Ends once every member has called it.
    pub fn barrier(&self) {
        self.meet(Collective::new(Kind::Barrier, Bytes(0)));
    }

    /// A barrier that is timed as the small allreduce with which MPICH picks a new communicator's context.
    pub fn pick_context(&self) {
        let reduction = Reduction { element: Bytes(4), predefined: OWN_OPERATOR, commutative: true, floating: false };
        self.meet(Collective { reduction, ..Collective::new(Kind::Allreduce, Bytes(8)) });
    }

    fn meet(&self, call: Collective) {
        let is_few = self.size <= FEW;
        if !self.open(|| (call, Box::default()), || if is_few { self.give_all(&[]) } else { self.put_in_pot(&[]) }) {
            return;
        }
        if is_few {
            self.collect(self.size - 1);
        } else {
            self.common(self.size, 0..self.size, |_| Buffer::new(0));
        }
    }

    /// Everyone gives equally many bytes, and `decide` runs on one member, on all of them in order, to give each its
    /// answer. It is timed as an allgather.
    pub fn agree(&self, mine: &[u8], decide: &dyn Fn(&[u8]) -> Vec<Vec<u8>>) -> Vec<u8> {
        let len = mine.len() as u64;
        self.phase(FIRST_PHASE + 1 + len).consult(Collective::new(Kind::Allgather, Bytes(len)), mine, decide)
    }

    /// The same for any number of bytes, which must say where they end. It is timed as an all-to-all of one count.
    pub fn sort_out(&self, mine: &[u8], decide: &dyn Fn(&[u8]) -> Vec<Vec<u8>>) -> Vec<u8> {
        self.phase(FIRST_PHASE).consult(Collective::new(Kind::Alltoall, Bytes(8)), mine, decide)
    }

    fn consult(&self, mut call: Collective, mine: &[u8], decide: &dyn Fn(&[u8]) -> Vec<Vec<u8>>) -> Vec<u8> {
        call.reduction.predefined = OWN_OPERATOR;
        if !self.open(|| (call, Box::default()), || self.put_in_pot(mine)) {
            return Vec::new();
        }
        match self.claim(self.size, self.size) {
            Helping::Result(piece) => self.join(&[piece]).to_vec(),
            Helping::All(pieces) => {
                let mut answers = decide(&self.join(&pieces));
                self.others().for_each(|member| self.give(member, &answers[member as usize]));
                answers.swap_remove(self.me as usize)
            }
        }
    }
}
