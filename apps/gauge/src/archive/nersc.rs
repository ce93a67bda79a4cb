//! NERSC's archive format: lines of `KEY = value` between `BEGIN_HEADER` and `END_HEADER`, then the links.

use super::checksum::hexadecimal;
use super::header::{Entries, Fault, Header, Source, Stated, check_length};
use super::{Checksum, Container, Format, Label, distance_from_su3};
use crate::Means;

const LONGEST_HEADER: u64 = 1 << 20;
/// For two rows and for three.
const DATATYPES: [&str; 2] = ["4D_SU3_GAUGE", "4D_SU3_GAUGE_3x3"];

pub fn recognises(start: &[u8]) -> bool {
    String::from_utf8_lossy(start).to_uppercase().contains("BEGIN_HEADER")
}

pub fn read(source: &Source) -> Result<Header, Fault> {
    let front = source.read(0, LONGEST_HEADER)?;
    let lines = Vec::from_iter(front.split_inclusive(|&byte| byte == b'\n'));
    let Some(last) = lines.iter().position(|line| line.trim_ascii().eq_ignore_ascii_case(b"END_HEADER")) else {
        return Err(Fault("it is cut short or damaged: it has no line END_HEADER".into(), super::header::GET_AGAIN));
    };
    let offset: usize = lines[..=last].iter().map(|line| line.len()).sum();
    let text = String::from_utf8_lossy(&front[..offset]);
    let entries = Entries::new("header".into(), text.lines().filter_map(|line| line.split_once('=')));
    let size = entries.size(["DIMENSION_1", "DIMENSION_2", "DIMENSION_3", "DIMENSION_4"])?;
    let offset = offset as u64;
    let format = format(&entries, size, source.length - offset, &source.read(offset, 144)?)?;
    check_length(format, size, source.length - offset)?;
    Ok(Header {
        format,
        size,
        offset,
        checksum: entries.optional("CHECKSUM", hexadecimal)?.map(Checksum::Nersc),
        plaquette: entries.optional("PLAQUETTE", stated)?,
        link_trace: entries.optional("LINK_TRACE", stated)?,
        label: Label::from_entries(&entries),
        fields: 1,
    })
}

/// What the header leaves open is settled by the file's length, and by which byte order makes the first link unitary.
/// A bare `IEEE32` is big-endian to QDP++, and little-endian to Grid.
fn format(entries: &Entries, size: [usize; 4], length: u64, first_link: &[u8]) -> Result<Format, Fault> {
    let rows = |text: &str| DATATYPES.iter().position(|name| name.eq_ignore_ascii_case(text)).map(|at| at + 2);
    let (rows, numbers) = (entries.optional("DATATYPE", rows)?, entries.optional("FLOATING_POINT", numbers)?);
    let (bits, big_endian) = numbers.map_or((None, None), |(bits, order)| (Some(bits), order));
    let all = [(2, 32), (3, 32), (2, 64), (3, 64)].into_iter().flat_map(|(rows, bits)| {
        [true, false].map(|big_endian| Format { container: Container::Nersc, rows, bits, big_endian })
    });
    let allowed = all.filter(|format| {
        rows.is_none_or(|rows| rows == format.rows)
            && bits.is_none_or(|bits| bits == format.bits)
            && big_endian.is_none_or(|order| order == format.big_endian)
    });
    let misfit = |format: &Format| {
        let is_unitary = distance_from_su3(&format.decode(first_link)) < 0.1;
        (format.bytes(size) != length, !is_unitary)
    };
    Ok(allowed.min_by_key(misfit).expect("every combination is listed"))
}

/// The bits, and whether it is big-endian if it says.
fn numbers(text: &str) -> Option<(usize, Option<bool>)> {
    let text = text.to_uppercase();
    let (bits, order) = text.strip_prefix("IEEE")?.split_at_checked(2)?;
    let big_endian = match order {
        "" => None,
        "BIG" => Some(true),
        "LITTLE" | "SMALL" => Some(false),
        _ => return None,
    };
    Some((bits.parse().ok().filter(|bits| matches!(bits, 32 | 64))?, big_endian))
}

fn stated(text: &str) -> Option<Stated> {
    // Fortran writes D for E.
    let text = text.replace(['D', 'd', 'E'], "e");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let decimals = digits.split_once('.').map_or(f64::INFINITY, |(_, decimals)| decimals.len() as f64);
    let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    Some(Stated { value, rounding: 10_f64.powf(exponent.parse::<f64>().ok()? - decimals) })
}

/// Its length does not depend on the checksum. It has no date, so that the same field gives the same file.
pub fn header(format: Format, size: [usize; 4], means: &Means, label: &Label, checksum: u32) -> Vec<u8> {
    let mut lines = vec!["BEGIN_HEADER".into(), "HDR_VERSION = 1.0".into()];
    lines.extend([format!("DATATYPE = {}", DATATYPES[format.rows - 2]), "STORAGE_FORMAT = 1.0".into()]);
    lines.extend((1..).zip(size).map(|(axis, extent)| format!("DIMENSION_{axis} = {extent}")));
    lines.extend([format!("LINK_TRACE = {:.12}", means.link_trace), format!("PLAQUETTE = {:.12}", means.plaquette)]);
    lines.extend((1..=4).map(|axis| format!("BOUNDARY_{axis} = PERIODIC")));
    lines.push(format!("CHECKSUM = {checksum:08x}"));
    lines.extend(label.entries().map(|(key, value)| format!("{key} = {value}")));
    lines.push("CREATOR = maquette-qcd".into());
    lines.push(format!("FLOATING_POINT = IEEE{}{}", format.bits, if format.big_endian { "BIG" } else { "LITTLE" }));
    (lines.join("\n") + "\nEND_HEADER\n").into()
}
