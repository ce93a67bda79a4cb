//! LIME's records, from the appendix of its manual (version 1.1).
//!
//! Each has a big-endian header of 144 bytes: the magic number, the version, flags for a message's first and last
//! record, the length, and a type of 128 bytes. Then comes its data, padded with zeros to a multiple of 8 bytes.

use super::header::{CONVERT, Entries, Fault, Source};

pub const MAGIC: [u8; 4] = 0x4567_89ab_u32.to_be_bytes();
pub const FIRST: u16 = 1 << 15;
pub const LAST: u16 = 1 << 14;
const HEADER_BYTES: u64 = 144;
const MOST_RECORDS: usize = 100_000;
const LONGEST_TEXT: u64 = 1 << 16;
/// The XML parser recurses, so a record that could nest deeper than this is not given to it.
const MOST_TAGS: usize = 200;

pub struct Record {
    pub kind: String,
    /// Of its data.
    pub offset: u64,
    pub length: u64,
}

/// Every record, if all are whole.
pub fn records(source: &Source) -> Result<Vec<Record>, Fault> {
    let (mut records, mut start) = (Vec::new(), 0);
    while start < source.length {
        let (bytes, number) = (source.read(start, HEADER_BYTES)?, records.len() + 1);
        if !MAGIC.starts_with(&bytes[..bytes.len().min(4)]) {
            return Err(Fault::damaged(format!("record {number}, at byte {start}, lacks LIME's magic number")));
        } else if number > MOST_RECORDS {
            return Err(Fault(format!("it has more than {MOST_RECORDS} records"), CONVERT));
        } else if (bytes.len() as u64) < HEADER_BYTES {
            return Err(Fault::cut_short(format!("it ends in the header of record {number}")));
        }
        let (kind, length) = (text(&bytes[16..]), u64::from_be_bytes(bytes.as_chunks().0[1]));
        let (offset, left) = (start + HEADER_BYTES, source.length - start - HEADER_BYTES);
        if length > left {
            return Err(Fault::cut_short(format!("its record {kind:?} has {left} of {length} bytes")));
        }
        start = offset + length.next_multiple_of(8);
        records.push(Record { kind, offset, length });
    }
    Ok(records)
}

/// Writers in C often count the final zero.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().into()
}

impl Record {
    pub fn text(&self, source: &Source) -> Result<String, Fault> {
        Ok(text(&source.read(self.offset, self.length.min(LONGEST_TEXT))?))
    }

    /// The text in each element of its XML.
    pub fn entries(&self, source: &Source) -> Result<Entries, Fault> {
        let (text, place) = (self.text(source)?, format!("record {}", self.kind));
        if text.matches('<').count() > MOST_TAGS {
            return Err(Fault::damaged(format!("its {place} has more than {MOST_TAGS} tags")));
        }
        let xml = roxmltree::Document::parse(&text).map_err(|cause| Fault::damaged(format!("its {place}: {cause}")))?;
        Ok(Entries::new(place, xml.descendants().filter_map(|node| Some((node.tag_name().name(), node.text()?)))))
    }
}

pub fn header(kind: &str, flags: u16, length: u64) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &[0, 1], &flags.to_be_bytes(), &length.to_be_bytes(), kind.as_bytes()].concat();
    bytes.resize(HEADER_BYTES as usize, 0);
    bytes
}

/// A whole record of text.
pub fn record(kind: &str, flags: u16, text: &str) -> Vec<u8> {
    let mut bytes = [&header(kind, flags, text.len() as u64), text.as_bytes()].concat();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}
