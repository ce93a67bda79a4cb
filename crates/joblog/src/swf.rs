//! The Standard Workload Format: 18 numbers a line, with -1 for what is unknown.

use miette::Result;

use crate::draft::{Draft, Drafts};
use crate::input::Input;
use crate::values::LATEST;
use crate::{Reason, Record};

const FIELDS: usize = 18;

/// A spreadsheet may have put commas or semicolons between the fields. Then a comma may also be a decimal point.
#[inline]
fn fields(line: &[u8]) -> Option<[&[u8]; FIELDS]> {
    split(line, |byte| byte <= b' ')
        .or_else(|| split(line, |byte| b" ;\"".contains(&byte)))
        .or_else(|| split(line, |byte| b" ,\"".contains(&byte)))
}

#[inline]
fn split(mut rest: &[u8], is_separator: impl Fn(u8) -> bool) -> Option<[&[u8]; FIELDS]> {
    let mut fields = [&[][..]; FIELDS];
    for field in &mut fields {
        rest = &rest[rest.iter().position(|&byte| !is_separator(byte))?..];
        (*field, rest) = rest.split_at(rest.iter().position(|&byte| is_separator(byte)).unwrap_or(rest.len()));
    }
    Some(fields)
}

/// Any fraction is left off.
#[inline]
fn number(field: &[u8]) -> Option<i64> {
    let field = field.strip_suffix(b",").unwrap_or(field);
    let (sign, digits) = field.strip_prefix(b"-").map_or((1, field), |digits| (-1, digits));
    let append = |number: i64, digit: &u8| digit.is_ascii_digit().then(|| 10 * number + i64::from(digit - b'0'));
    let whole = (1..=18).contains(&digits.len()).then(|| digits.iter().try_fold(0, append)).flatten();
    whole.map(|whole| sign * whole).or_else(|| truncated(field)).filter(|&number| number < LATEST)
}

#[cold]
fn truncated(field: &[u8]) -> Option<i64> {
    let number = str::from_utf8(field).ok()?.replace(',', ".").parse::<f64>().ok()?;
    number.is_finite().then_some(number as i64)
}

pub fn is_record(line: &str) -> bool {
    fields(line.as_bytes())
        .is_some_and(|fields| !line.starts_with(';') && fields[..9].iter().all(|field| number(field).is_some()))
}

pub fn read(input: Input, drafts: &mut Drafts) -> Result<()> {
    let mut has_begun = false;
    input.each_line(|line_number, line| {
        if let Some(comment) = line.trim_ascii_start().strip_prefix(b";") {
            drafts.cores = drafts.cores.or_else(|| stated_cores(&String::from_utf8_lossy(comment)));
        } else if let Some(job) = fields(line).and_then(|fields| record(fields, drafts)) {
            has_begun = true;
            drafts.add(Draft { job, ..Draft::default() })?;
        } else if line.iter().any(u8::is_ascii_digit) && (has_begun || line.trim_ascii()[0].is_ascii_digit()) {
            drafts.remarks.of_line(Reason::Unreadable, line_number);
        }
        Ok(())
    })
}

fn stated_cores(comment: &str) -> Option<u32> {
    let (_, value) = comment.split_once(':').filter(|(key, _)| key.trim().eq_ignore_ascii_case("MaxProcs"))?;
    value.trim_start().split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok().filter(|&cores| cores > 0)
}

#[inline]
fn record(fields: [&[u8]; FIELDS], drafts: &mut Drafts) -> Option<Record> {
    let [id, submit, wait, run, allocated, _, _, asked, limit, memory, _, user, group, _, queue, partition, ..] =
        fields;
    let cores = |field| u32::try_from(number(field)?.max(0)).ok();
    let (submit, wait, allocated, asked) = (number(submit)?, number(wait)?, cores(allocated)?, cores(asked)?);
    let (cores, run, limit) = (if asked > 0 { asked } else { allocated }, number(run)?, number(limit)?);
    Some(Record {
        id: number(id).and(str::from_utf8(name(id)).ok())?.into(),
        submit,
        eligible: submit,
        start: (wait >= 0).then_some(submit + wait),
        run,
        limit,
        cores,
        allocated,
        memory: (number(memory)?.max(0) as u64).saturating_mul(cores.into()).div_ceil(1024),
        user: drafts.names.intern(name(user)),
        account: drafts.names.intern(name(group)),
        partition: drafts.names.intern(name(partition)),
        qos: drafts.names.intern(name(queue)),
        ..Record::default()
    })
}

#[inline]
fn name(field: &[u8]) -> &[u8] {
    let field = field.strip_suffix(b",").unwrap_or(field);
    if field == b"-1" { b"" } else { field }
}
