//! Why a request was not carried out.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An answer, or why there is none.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The body of every answer that is not a success.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    /// For programs.
    pub kind: ErrorKind,
    /// The cause and the cure, for people.
    pub message: String,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The request makes no sense.
    Invalid,
    /// It has no token, or a wrong one.
    Unauthorized,
    /// Its token or its origin may not do this.
    Forbidden,
    /// There is no such job or file.
    NotFound,
    /// The job is in no state for this.
    Conflict,
    /// The centre could never run the job, or a quota forbids it.
    Refused,
    /// The centre can't write its state, as when the disk is full.
    Storage,
    /// The centre is stopping, or can't be reached.
    Unavailable,
}

impl ErrorKind {
    /// An error of this kind.
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into() }
    }

    /// Its HTTP status.
    pub fn status(self) -> u16 {
        match self {
            Self::Invalid => 400,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::Conflict => 409,
            Self::Refused => 422,
            Self::Unavailable => 503,
            Self::Storage => 507,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
