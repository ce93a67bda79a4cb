//! The records of an ILDG file, and those that SciDAC's QIO puts around them.

use super::checksum::hexadecimal;
use super::header::{CONVERT, Fault, Header, Source, check_length, usable};
use super::lime::{self, FIRST, LAST, Record, record};
use super::{Checksum, Container, Format, Label};

const LINKS: [&str; 2] = ["ildg-binary-data", "scidac-binary-data"];
const FORMAT: &str = "ildg-format";
const NAME: &str = "ildg-data-lfn";
const QIO_FILE: &str = "scidac-private-file-xml";
const QIO_RECORD: &str = "scidac-private-record-xml";
const NOTES: &str = "scidac-record-xml";
const CHECKSUM: &str = "scidac-checksum";

pub fn read(source: &Source) -> Result<Header, Fault> {
    let records = lime::records(source)?;
    let fields = Vec::from_iter((0..records.len()).filter(|&at| LINKS.contains(&records[at].kind.as_str())));
    let Some(&first) = fields.first() else {
        return Err(Fault(format!("it is cut short, or holds no field: it has no record {}", LINKS[0]), CONVERT));
    };
    let (links, after) = (&records[first], &records[first + 1..fields.get(1).copied().unwrap_or(records.len())]);
    let before = |kind| records[..first].iter().rfind(|record| record.kind == kind);
    let (format, size) = match (before(FORMAT), before(QIO_FILE), before(QIO_RECORD)) {
        (Some(format), ..) => ildg_format(source, format)?,
        (None, Some(file), Some(field)) => qio_format(source, file, field)?,
        _ => return Err(Fault::damaged(format!("it has no record {FORMAT} before its links"))),
    };
    check_length(format, size, links.length)?;
    let checksum = after.iter().find(|record| record.kind == CHECKSUM);
    if checksum.is_none() && before(QIO_RECORD).is_some() {
        return Err(Fault::cut_short(format!("its record {CHECKSUM} is missing")));
    }
    let checksum = checksum.or(before(CHECKSUM)).map(|record| {
        let sums = record.entries(source)?;
        Ok::<_, Fault>(Checksum::Scidac([sums.required("suma", hexadecimal)?, sums.required("sumb", hexadecimal)?]))
    });
    // The notes are the writer's own, and need not be XML.
    let notes = before(NOTES).and_then(|notes| notes.entries(source).ok());
    let mut label = notes.as_ref().map(Label::from_entries).unwrap_or_default();
    if let Some(name) = records.iter().find(|record| record.kind == NAME) {
        label.name = name.text(source)?;
    }
    let (offset, checksum, fields) = (links.offset, checksum.transpose()?, fields.len());
    Ok(Header { format, size, offset, checksum, plaquette: None, link_trace: None, label, fields })
}

fn one_of(allowed: [usize; 2]) -> impl Fn(&str) -> Option<usize> {
    move |text| text.parse().ok().filter(|number| allowed.contains(number))
}

fn ildg_format(source: &Source, record: &Record) -> Result<(Format, [usize; 4]), Fault> {
    let entries = record.entries(source)?;
    entries.required("field", |field| field.eq_ignore_ascii_case("su3gauge").then_some(()))?;
    let (rows, bits) = (entries.optional("rows", one_of([2, 3]))?, entries.required("precision", one_of([32, 64]))?);
    Ok((Format { rows: rows.unwrap_or(3), bits, ..Format::ILDG }, entries.size(["lx", "ly", "lz", "lt"])?))
}

fn qio_format(source: &Source, file: &Record, field: &Record) -> Result<(Format, [usize; 4]), Fault> {
    let extents = |text: &str| {
        text.split_whitespace().map(|extent| extent.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    let (size, field) = (file.entries(source)?.required("dims", extents)?, field.entries(source)?);
    field.required("datacount", one_of([4; 2]))?;
    let bits = field.required("typesize", one_of([72, 144]))? * 8 / 18;
    Ok((Format { container: Container::Scidac, bits, ..Format::ILDG }, usable(size)?))
}

fn xml(root: &str, attributes: &str, entries: &[(&str, String)]) -> String {
    let element = |(name, text): &(&str, String)| {
        format!("<{name}>{}</{name}>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    };
    let elements = String::from_iter(entries.iter().map(element));
    format!(r#"<?xml version="1.0" encoding="UTF-8"?><{root}{attributes}>{elements}</{root}>"#)
}

/// All before the links, in QIO's order. It has no date, so that the same field gives the same file.
pub fn header(format: Format, size: [usize; 4], label: &Label) -> Vec<u8> {
    let entry = |name, value: &dyn ToString| (name, value.to_string());
    let (precision, [x, y, z, t]) = (if format.bits == 32 { "F" } else { "D" }, size);
    let file = [
        entry("version", &"1.1"),
        entry("spacetime", &4),
        entry("dims", &format!("{x} {y} {z} {t} ")),
        entry("volfmt", &0),
    ];
    let field = [
        entry("version", &"1.1"),
        entry("date", &"unknown"),
        entry("recordtype", &0),
        entry("datatype", &format!("QDP_{precision}3_ColorMatrix")),
        entry("precision", &precision),
        entry("colors", &3),
        entry("spins", &4),
        entry("typesize", &format.link_bytes()),
        entry("datacount", &4),
    ];
    let mut ildg = vec![entry("version", &"1.0"), entry("field", &"su3gauge"), entry("precision", &format.bits)];
    ildg.extend([entry("lx", &x), entry("ly", &y), entry("lz", &z), entry("lt", &t)]);
    [
        record(QIO_FILE, FIRST, &xml("scidacFile", "", &file)),
        record("scidac-file-xml", LAST, &xml("info", "", &[entry("creator", &"maquette-qcd")])),
        record(QIO_RECORD, FIRST, &xml("scidacRecord", "", &field)),
        record(NOTES, 0, &xml("info", "", &label.entries())),
        record(FORMAT, 0, &xml("ildgFormat", r#" xmlns="http://www.lqcd.org/ildg""#, &ildg)),
        record(NAME, 0, if label.name.is_empty() { "lfn://" } else { &label.name }),
        lime::header(LINKS[0], 0, format.bytes(size)),
    ]
    .concat()
}

/// All after the links, which need no padding.
pub fn trailer([a, b]: [u32; 2]) -> Vec<u8> {
    let sums = [("version", "1.0".into()), ("suma", format!("{a:08x}")), ("sumb", format!("{b:08x}"))];
    record(CHECKSUM, LAST, &xml("scidacChecksum", "", &sums))
}
