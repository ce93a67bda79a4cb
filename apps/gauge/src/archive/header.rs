//! What a file says of its links, whatever its format.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::{Checksum, Format};
use crate::{Lattice, by};

pub const GET_AGAIN: &str = "copy or make the file again";
pub const CONVERT: &str = "give an SU(3) gauge field on four axes, as NERSC or ILDG";

/// Which field this is. It goes from one format to the other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// NERSC's `ENSEMBLE_ID`.
    pub ensemble: String,
    /// NERSC's `ENSEMBLE_LABEL`.
    pub description: String,
    /// NERSC's `SEQUENCE_NUMBER`.
    pub sequence: u64,
    /// ILDG's logical file name.
    pub name: String,
}

impl Label {
    pub(super) fn from_entries(entries: &Entries) -> Self {
        let text = |key| entries.get(key).unwrap_or_default().to_owned();
        let sequence = text("SEQUENCE_NUMBER").parse().unwrap_or(0);
        Self { ensemble: text("ENSEMBLE_ID"), description: text("ENSEMBLE_LABEL"), sequence, name: text("LFN") }
    }

    /// Each value is one line, which every reader has room for and none takes for the header's end.
    pub(super) fn entries(&self) -> [(&'static str, String); 4] {
        let line = |text: &str| match text.replace(char::is_control, " ").replace("END_HEADER", "END HEADER").trim() {
            "" => "unknown".into(),
            text => text[..text.floor_char_boundary(100)].into(),
        };
        [
            ("ENSEMBLE_ID", line(&self.ensemble)),
            ("ENSEMBLE_LABEL", line(&self.description)),
            ("SEQUENCE_NUMBER", self.sequence.to_string()),
            ("LFN", line(&self.name)),
        ]
    }
}

/// A mean that a header states.
#[derive(Clone, Copy, Debug)]
pub struct Stated {
    pub value: f64,
    /// The unit of its last digit.
    pub rounding: f64,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub format: Format,
    pub size: [usize; 4],
    /// Where the links start.
    pub offset: u64,
    pub checksum: Option<Checksum>,
    pub plaquette: Option<Stated>,
    pub link_trace: Option<Stated>,
    pub label: Label,
    /// How many fields the file has. The first is the one described.
    pub fields: usize,
}

/// What is wrong with a file, and the cure.
pub struct Fault(pub String, pub &'static str);

impl Fault {
    pub fn damaged(how: impl std::fmt::Display) -> Self {
        Self(format!("it is damaged: {how}"), GET_AGAIN)
    }

    pub fn cut_short(how: impl std::fmt::Display) -> Self {
        Self(format!("it is cut short: {how}"), GET_AGAIN)
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self(cause.to_string(), "name a file that every rank can read")
    }
}

pub struct Source {
    pub file: File,
    pub length: u64,
}

impl Source {
    /// Fewer bytes at the end of the file.
    pub fn read(&self, offset: u64, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; most.min(self.length.saturating_sub(offset)) as usize];
        self.file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    }
}

/// The named values of a header or of a record. Names are in any case.
pub struct Entries {
    place: String,
    values: BTreeMap<String, String>,
}

impl Entries {
    pub fn new<'a>(place: String, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        Self { place, values: pairs.map(|(key, value)| (key.trim().to_uppercase(), value.trim().into())).collect() }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(&key.to_uppercase()).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn optional<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Fault> {
        let unfit = |text: &str| {
            let shown = &text[..text.floor_char_boundary(60)];
            Fault(format!("its {} gives {key} as {shown:?}", self.place), CONVERT)
        };
        self.get(key).map(|text| parse(text).ok_or_else(|| unfit(text))).transpose()
    }

    pub fn required<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, Fault> {
        self.optional(key, parse)?.ok_or_else(|| Fault::damaged(format!("its {} has no {key}", self.place)))
    }

    pub fn size(&self, keys: [&str; 4]) -> Result<[usize; 4], Fault> {
        let [x, y, z, t] = keys.map(|key| self.required(key, |text| text.parse().ok()));
        usable([x?, y?, z?, t?])
    }
}

pub fn usable(size: [usize; 4]) -> Result<[usize; 4], Fault> {
    let unfit = |_| Fault(format!("its lattice is {}", by(size)), "each extent must be even, from 2 to 1024");
    Lattice::check(size).map(|()| size).map_err(unfit)
}

/// Refuses links that take more or less room than they should.
pub fn check_length(format: Format, size: [usize; 4], found: u64) -> Result<(), Fault> {
    let expected = format.bytes(size);
    let how = format!("its links have {found} bytes, and {} sites as {format} need {expected}", by(size));
    match found.cmp(&expected) {
        std::cmp::Ordering::Less => Err(Fault::cut_short(how)),
        std::cmp::Ordering::Equal => Ok(()),
        std::cmp::Ordering::Greater => Err(Fault::damaged(how)),
    }
}
