//! The tables of `sacct`, `sacctmgr` and `sshare`: `--format=JobID,Account%-30`, ruled or with separators.

use miette::{Result, miette};

use crate::flags::{Flags, items};

/// The options that choose a [`Style`].
pub const OPTIONS: &str = "
  -n|--noheader      Print no header
  -p|--parsable      Put | after each field
  -P|--parsable2     Put | between fields";

/// Something that can be printed of a `T`: its name, which is also its heading, and its width. Below zero it is set left.
pub struct Column<T>(pub &'static str, pub i16, pub fn(&T) -> String);

pub struct Style {
    has_header: bool,
    /// What stands between fields, and whether also after the last.
    separator: Option<(String, bool)>,
}

impl Style {
    pub fn of(flags: &Flags) -> Self {
        let separator = flags.get("--delimiter").unwrap_or("|").to_owned();
        let separator = flags.last_of(&["--parsable", "--parsable2"]).map(|name| (separator, name == "--parsable"));
        Self { has_header: !flags.has("--noheader"), separator }
    }

    fn line(&self, text: &mut String, cells: impl Iterator<Item = (String, i16)>, cut_mark: &str) {
        for (index, (value, signed)) in cells.enumerate() {
            let width = usize::from(signed.unsigned_abs());
            match &self.separator {
                Some((separator, true)) => text.extend([&*value, separator]),
                Some((separator, false)) => text.extend([if index == 0 { "" } else { separator }, &value]),
                None if value.chars().count() > width => {
                    text.extend(value.chars().take(width.saturating_sub(cut_mark.len())));
                    text.extend([cut_mark, " "]);
                }
                None if signed < 0 => text.push_str(&format!("{value:width$} ")),
                None => text.push_str(&format!("{value:>width$} ")),
            }
        }
        text.push('\n');
    }
}

/// A name may be cut short, and its case and spaces do not count.
fn find<'a, T>(name: &str, columns: &'a [Column<T>]) -> Result<&'a Column<T>> {
    let (wanted, plain) = (name.to_lowercase(), |column: &Column<T>| column.0.replace(' ', "").to_lowercase());
    let begun = || columns.iter().find(|column| plain(column).starts_with(&wanted));
    columns.iter().find(|column| plain(column) == wanted).or_else(begun).ok_or_else(|| {
        let known = Vec::from_iter(columns.iter().map(|column| column.0.replace(' ', ""))).join(" ");
        miette!(help = format!("there are {known}"), "Invalid field requested: {name:?}")
    })
}

pub fn render<T>(format: &str, columns: &[Column<T>], rows: &[T], style: &Style) -> Result<String> {
    let mut chosen = Vec::new();
    for item in items(format) {
        let (name, width) = item.split_once('%').map_or((item, None), |(name, width)| (name, Some(width)));
        let width =
            width.map(|it| it.parse().map_err(|_| miette!("Invalid width in {item:?}: write NAME%20 or NAME%-20")));
        let width: Option<i16> = width.transpose()?.filter(|&width| width != 0);
        let named = if name.eq_ignore_ascii_case("all") { columns } else { std::slice::from_ref(find(name, columns)?) };
        chosen.extend(named.iter().map(|column| (column, width.unwrap_or(column.1))));
    }
    let mut text = String::new();
    if style.has_header {
        style.line(&mut text, chosen.iter().map(|(column, width)| (column.0.to_owned(), *width)), "");
        if style.separator.is_none() {
            style.line(
                &mut text,
                chosen.iter().map(|(_, width)| ("-".repeat(width.unsigned_abs().into()), *width)),
                "",
            );
        }
    }
    for row in rows {
        style.line(&mut text, chosen.iter().map(|(column, width)| (crate::inert(column.2(row)), *width)), "+");
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: &[Column<&str>] = &[Column("JobIDRaw", -6, |_| "8".into()), Column("JobID", 4, |it| (*it).into())];

    #[test]
    fn tables_are_ruled_or_separated_as_slurm_does_it() {
        let table =
            |separator| render("jobi,jobid", COLUMNS, &["7_100"], &Style { has_header: true, separator }).unwrap();
        assert_eq!(table(None), "JobIDR JobI \n------ ---- \n8      7_1+ \n");
        assert_eq!(table(Some(("|".into(), true))), "JobIDRaw|JobID|\n8|7_100|\n");
        assert_eq!(table(Some((";".into(), false))), "JobIDRaw;JobID\n8;7_100\n");
    }
}
