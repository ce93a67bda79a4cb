//! What ranks and maquette say to each other.

use maquette_ops::{CallSite, CommId, Dependences, Op, RequestId};
use maquette_units::{Bytes, Rank, Time};

use crate::{Errand, Parcel};

/// Data, and which member of the communicator it comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cargo {
    /// The sender.
    pub member: u32,
    /// The data.
    pub parcel: Parcel,
}

impl Cargo {
    /// Follows the pieces of a pot.
    pub const END_OF_POT: Self = Self { member: u32::MAX, parcel: Parcel::EMPTY };
}

/// Who gets the data of a collective. Its sender is left out of any several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Spread {
    /// This member gets all of it.
    To(u32),
    /// Each member from `start` up to `end` gets all of it.
    Whole { start: u32, end: u32 },
    /// Each member gets an equal part.
    Even,
    /// Each member gets a part of this size, unless that is zero.
    Sized(Vec<Bytes>),
    /// The first member to [claim](Entry::Claim) the key gets all of it.
    Pot,
}

/// Why a rank ends the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// `MPI_Abort`, with its code.
    Abort(i32),
    /// It called a function that the library does not have.
    Unsupported,
    /// A fatal error, in words.
    Error(String),
}

/// From a rank.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Entry {
    /// Any op but a send.
    Op(Op),
    /// A send, with its data. If it is to be `confirmed`, the rank hears when it has found its receive.
    Send { op: Op, cargo: Cargo, confirmed: bool },
    /// Data of the collective that `key` names. It moves apart from the op that is timed.
    Share { comm: CommId, key: u64, spread: Spread, cargo: Cargo },
    /// As one of `takers` members, the rank needs the result of what `givers` put in a pot. The first gets it all.
    Claim { key: u64, givers: u32, takers: u32 },
    /// A one-sided access, with what its target is to do.
    Access { op: Op, errand: Errand },
    /// The errand with this `ticket` is done, and fetched this.
    Done { ticket: u32, parcel: Parcel },
    /// The rank has made its first window.
    Exposed,
    /// The program has named a communicator.
    Name(CommId, String),
    /// The rank has printed so many bytes on each stream, at a time that is `ahead` of its ops.
    Printed { on_out: u64, on_err: u64, ahead: Time },
    /// The next op is a poll that follows others with no work in between.
    Idle,
    /// The rank is in `MPI_Init`.
    Joined,
    /// The rank is in `MPI_Finalize`. It is `threaded` if it has had threads, and `crowded` if
    /// they lost much time to a lack of cores. It `steals` if they seem to share work out as the host runs them.
    /// Its loops of polls that found nothing were `stretched` by this much.
    Finalized { threaded: bool, crowded: bool, steals: bool, stretched: Time },
    /// The rank has learnt this of the machine, besides what its ops show.
    Saw(Dependences),
    /// The rank ends the run from this call.
    Halt(CallSite, Halt),
}

/// The answer to a question.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Verdict {
    /// The query does not hold, or there was none.
    Nothing,
    /// The query does not hold, but something else has happened.
    Disturbed,
    /// The positions of the complete requests.
    Complete(Vec<u32>),
    /// The message that a probe found.
    Message { member: u32, tag: i32, bytes: Bytes },
    /// The receive was withdrawn.
    Cancelled,
}

/// To a rank.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Reply {
    /// The message for a receive.
    Delivery { request: RequestId, tag: i32, cargo: Cargo },
    /// A send that is to be confirmed has found its receive.
    Taken(RequestId),
    /// Data of the collective that `key` names.
    Piece { key: u64, cargo: Cargo },
    /// An access of `origin` has landed on one of the rank's windows.
    Errand { ticket: u32, origin: Rank, errand: Errand },
    /// The rank was woken only for its errands, and is to block as before.
    Again,
    /// The rank's simulated time, and the answer to its question.
    Answer(Time, Verdict),
}

/// What a blocked rank waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Until {
    /// Every receive and confirmed send that it has waited for has been matched.
    Matched,
    /// Its question is answered.
    Answered,
    /// It has `missing` more pieces with this `key`.
    Pieces { key: u64, missing: u32 },
    /// Its clock read is answered, and it is no longer too far ahead of the others.
    CaughtUp,
    /// Nothing: its agent has come for the replies so far.
    Errands,
    /// Its slot, which is full, has been emptied, or has the next part of a long reply.
    Served,
}

impl Until {
    pub(crate) fn encode(self) -> (u32, [u64; 2]) {
        match self {
            Self::Matched => (2, [0; 2]),
            Self::Answered => (3, [0; 2]),
            Self::Pieces { key, missing } => (4, [key, missing.into()]),
            Self::CaughtUp => (5, [0; 2]),
            Self::Served => (6, [0; 2]),
            Self::Errands => (20, [0; 2]),
        }
    }

    pub(crate) fn decode(code: u32, [key, missing]: [u64; 2]) -> Option<Self> {
        Some(match code {
            2 => Self::Matched,
            3 => Self::Answered,
            4 => Self::Pieces { key, missing: missing as u32 },
            5 => Self::CaughtUp,
            6 => Self::Served,
            20 => Self::Errands,
            _ => return None,
        })
    }
}
