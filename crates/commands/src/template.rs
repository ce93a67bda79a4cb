//! The formats of `squeue` and `sinfo`: `-o "%.18i %j"` and `-O JobID:.18,Name`.

use std::cmp::Ordering;
use std::fmt::Write;

use miette::{Result, bail, miette};

use crate::flags::items;

const WIDEST: usize = 10_000;

/// Something that can be printed of a `T`: its letter for `-o` or a space, its names for `-O`, and its heading.
pub struct Field<T>(pub char, pub &'static str, pub &'static str, pub fn(&T) -> String);

struct Cell<'a, T> {
    field: &'a Field<T>,
    /// Zero is as wide as the value.
    width: usize,
    is_right: bool,
    suffix: String,
}

pub struct Template<'a, T> {
    prefix: String,
    cells: Vec<Cell<'a, T>>,
}

/// Takes `[.][WIDTH]` off the front.
fn shape(text: &str) -> Result<(bool, usize, &str)> {
    let digits = text.strip_prefix('.').unwrap_or(text);
    let rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let width = match &digits[..digits.len() - rest.len()] {
        "" => Some(0),
        width => width.parse().ok().filter(|&width| width <= WIDEST),
    };
    Ok((digits.len() < text.len(), width.ok_or_else(|| miette!("a field is at most {WIDEST} wide"))?, rest))
}

fn by_letter<T>(fields: &[Field<T>], letter: Option<char>) -> Result<&Field<T>> {
    fields.iter().find(|field| field.0 != ' ' && Some(field.0) == letter).ok_or_else(|| {
        let known = Vec::from_iter(fields.iter().filter(|it| it.0 != ' ').map(|it| format!("%{} {}", it.0, it.2)));
        miette!(
            help = format!("there are {}", known.join(", ")),
            "Invalid format specification: %{}",
            letter.unwrap_or(' ')
        )
    })
}

impl<'a, T> Template<'a, T> {
    pub fn of_letters(format: &str, fields: &'a [Field<T>]) -> Result<Self> {
        if format.eq_ignore_ascii_case("%all") {
            let letters = Vec::from_iter(fields.iter().filter(|it| it.0 != ' ').map(|it| format!("%{}", it.0)));
            return Self::of_letters(&letters.join("|"), fields);
        }
        let mut parts = format.split('%');
        let prefix = parts.next().unwrap_or_default().to_owned();
        let cell = |part: &str| {
            let (is_right, width, rest) = shape(part)?;
            let mut letters = rest.chars();
            Ok(Cell { field: by_letter(fields, letters.next())?, width, is_right, suffix: letters.collect() })
        };
        Ok(Self { prefix, cells: parts.filter(|part| !part.is_empty()).map(cell).collect::<Result<_>>()? })
    }

    pub fn of_names(format: &str, fields: &'a [Field<T>]) -> Result<Self> {
        let cell = |item: &str| {
            let (name, rest) = item.split_once(':').unwrap_or((item, "20"));
            let is_it = |field: &&Field<T>| field.1.split(' ').any(|it| it.eq_ignore_ascii_case(name.trim()));
            let Some(field) = fields.iter().find(is_it) else {
                let known = Vec::from_iter(fields.iter().map(|field| field.1)).join(" ");
                bail!(help = format!("there are {known}"), "Invalid format specification: {name}");
            };
            let (is_right, width, suffix) = shape(rest)?;
            Ok(Cell { field, width, is_right, suffix: suffix.to_owned() })
        };
        let cells = format.split(',').filter(|item| !item.is_empty()).map(cell);
        Ok(Self { prefix: String::new(), cells: cells.collect::<Result<_>>()? })
    }

    pub fn fields(&self) -> impl Iterator<Item = &'a Field<T>> {
        self.cells.iter().map(|cell| cell.field)
    }

    pub fn render<'r>(&self, rows: impl IntoIterator<Item = &'r T>, has_header: bool) -> String
    where
        T: 'r,
    {
        let mut text = String::new();
        if has_header {
            self.line(&mut text, &|field| field.2.to_owned());
        }
        rows.into_iter().for_each(|row| self.line(&mut text, &|field| crate::inert(field.3(row))));
        text
    }

    fn line(&self, text: &mut String, value: &dyn Fn(&Field<T>) -> String) {
        text.push_str(&self.prefix);
        for &Cell { field, width, is_right, ref suffix } in &self.cells {
            let value = value(field);
            let _never_fails = match (width, is_right) {
                (0, _) => write!(text, "{value}{suffix}"),
                (_, true) => write!(text, "{value:>width$.width$}{suffix}"),
                (_, false) => write!(text, "{value:width$.width$}{suffix}"),
            };
        }
        text.push('\n');
    }
}

/// Sorts by keys such as `P,-t`, which are the letters of fields.
pub fn sort<T>(rows: &mut Vec<T>, keys: &str, fields: &[Field<T>]) -> Result<()> {
    for key in Vec::from_iter(items(keys)).into_iter().rev() {
        let field = by_letter(fields, key.trim_start_matches(['+', '-', '#']).chars().next())?;
        let mut keyed = Vec::from_iter(rows.drain(..).map(|row| (field.3(&row), row)));
        keyed.sort_by(|(a, _), (b, _)| if key.starts_with('-') { natural(b, a) } else { natural(a, b) });
        rows.extend(keyed.into_iter().map(|(_, row)| row));
    }
    Ok(())
}

/// Numbers inside a text count as numbers, and `1:00:00` is more than `59:00`.
pub fn natural(a: &str, b: &str) -> Ordering {
    fn pieces(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run))
    }
    let places = |text: &str| if text.contains(':') { text.matches([':', '-']).count() } else { 0 };
    places(a).cmp(&places(b)).then_with(|| pieces(a).cmp(pieces(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELDS: &[Field<(u32, &str)>] =
        &[Field('i', "JobID", "JOBID", |it| it.0.to_string()), Field('j', "Name", "NAME", |it| it.1.to_owned())];

    #[test]
    fn widths_pad_and_cut() {
        let rows = [(7, "abcdefgh"), (10, "a\nb")];
        assert_eq!(
            Template::of_letters(">%.3i|%5j.", FIELDS).unwrap().render(&rows, true),
            ">JOB|NAME .\n>  7|abcde.\n> 10|a?b  .\n"
        );
        assert_eq!(Template::of_names("jobid:|,name:.4", FIELDS).unwrap().render(&rows, false), "7|abcd\n10| a?b\n");
        assert!(Template::of_letters("%y", FIELDS).is_err_and(|error| error.to_string().contains("%y")));
    }

    #[test]
    fn numbers_and_spans_sort_by_size() {
        let mut rows = vec![(9, "59:00"), (10, "1:00:00"), (100, "9:00")];
        sort(&mut rows, "-i", FIELDS).unwrap();
        assert_eq!(Vec::from_iter(rows.iter().map(|it| it.0)), [100, 10, 9]);
        sort(&mut rows, "j", FIELDS).unwrap();
        assert_eq!(Vec::from_iter(rows.iter().map(|it| it.0)), [100, 9, 10]);
    }
}
