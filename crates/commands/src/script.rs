//! A job's script and its directives, and what every submission takes from the process that makes it.

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use maquette_api::Submission;
use miette::{Result, bail, miette};

use crate::flags::is_slip;
use crate::links::{NO_SLURM, USER_VARIABLE, is_of_this_job};

/// Slurm's default too.
const LARGEST: u64 = 4 << 20;

/// The text of a file, or of standard input.
pub fn read(path: Option<&Path>) -> Result<String> {
    let name = path.unwrap_or("standard input".as_ref()).display();
    let (mut bytes, unreadable) = (Vec::new(), |error| miette!("Unable to open file {name}: {error}"));
    let input: Box<dyn Read> = match path {
        Some(path) => Box::new(File::open(path).map_err(unreadable)?),
        None => Box::new(io::stdin()),
    };
    input.take(LARGEST + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.starts_with(b"\x7fELF") {
        bail!(
            help = format!("submit a script that runs it, or use sbatch --wrap \"srun {name}\""),
            "{name} is a program"
        );
    } else if bytes.len() as u64 > LARGEST {
        bail!(help = "keep data in files of their own", "{name} is larger than {} MiB", LARGEST >> 20);
    }
    let not_text = |_| miette!(help = "save it in that encoding, or convert it with iconv", "{name} is not UTF-8 text");
    cleaned(&String::from_utf8(bytes).map_err(not_text)?)
}

/// Without what an editor of another system adds, on which a shell would trip.
pub fn cleaned(text: &str) -> Result<String> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        bail!("Batch script is empty!");
    } else if text.contains('\0') {
        bail!(help = "save it as UTF-8 text", "the script holds a NUL character");
    }
    Ok(match text.find(['\r', '\n']).map(|end| &text[end..]) {
        Some(rest) if rest.starts_with("\r\n") => text.replace("\r\n", "\n"),
        Some(rest) if rest.starts_with('\r') => text.replace('\r', "\n"),
        _ => text.to_owned(),
    })
}

/// The place and the words of each line that begins with `mark`, up to the first command.
pub fn directives(script: &str, mark: &str) -> Result<Vec<(String, Vec<String>)>> {
    let is_comment = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let mut found = Vec::new();
    for (number, line) in (1..).zip(script.lines().take_while(is_comment)) {
        let place = format!("line {number} of the script");
        if let Some(rest) = line.strip_prefix(mark) {
            let words = shlex::split(&rest.replace('\u{a0}', " "));
            found.push((place.clone(), words.ok_or_else(|| miette!("{place} has a quote that is not closed"))?));
        } else if is_meant_as(line, mark) {
            crate::say(&format!("warning: {place} is only a comment: a directive starts its line, with {mark}"));
        }
    }
    // In a here-document it may be meant for another job.
    let mut later = (1..).zip(script.lines()).skip_while(|(_, line)| is_comment(line));
    if let Some((number, _)) = later.find(|(_, line)| line.starts_with(mark)).filter(|_| !script.contains("<<")) {
        crate::say(&format!(
            "warning: line {number} of the script is only a comment: {mark} lines go before any command"
        ));
    }
    Ok(found)
}

/// People switch a directive off with `##`, `#!` or a space, which is no slip.
fn is_meant_as(line: &str, mark: &str) -> bool {
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default().to_uppercase();
    let is_near = first == mark || (is_slip(&first, mark) && first.chars().skip(1).all(char::is_alphabetic));
    is_near && words.next().is_some_and(|word| word.starts_with('-'))
}

/// `$PWD` keeps the links by which the user came.
pub fn working_folder() -> Result<PathBuf> {
    let real = env::current_dir().map_err(|error| miette!("can't find the working folder: {error}"))?;
    let is_same = |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|path| path == real);
    Ok(env::var_os("PWD").map(PathBuf::from).filter(is_same).unwrap_or(real))
}

/// A submission from here and from this user, so far with nothing else.
pub fn submission() -> Result<Submission> {
    let user = env::var(USER_VARIABLE).unwrap_or_default();
    Ok(Submission { folder: working_folder()?, user, ..Submission::default() })
}

/// This process's variables, as far as they are text.
pub fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

/// Those for a new job: all, or those that a login would give a job.
pub fn environment(is_whole: bool) -> BTreeMap<String, String> {
    let login = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "TZ", "XDG_CACHE_HOME", USER_VARIABLE];
    let kept = variables().filter(|(name, _)| (is_whole || login.contains(&&**name)) && !is_of_this_job(name));
    kept.chain([(NO_SLURM.0.into(), NO_SLURM.1.into())]).collect()
}

/// The variables of a list such as `A=1,B`, where `B` is as this process has it. A value in quotes may hold commas.
pub fn assignments(list: &str) -> Vec<(String, String)> {
    let mut quote = None;
    let separates = |letter: char| {
        if quote == Some(letter) || (quote.is_none() && "\"'".contains(letter)) {
            quote = quote.xor(Some(letter));
        }
        quote.is_none() && letter == ','
    };
    let assignment = |item: &str| match item.split_once('=') {
        Some((name, value)) => {
            let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            Some((name.trim().to_owned(), unquoted.unwrap_or(value).to_owned()))
        }
        None => Some((item.trim().to_owned(), env::var(item.trim()).ok()?)),
    };
    list.split(separates).filter_map(assignment).filter(|(name, _)| !name.is_empty()).collect()
}

/// The last part of a path.
pub fn base_name(path: impl AsRef<Path>) -> String {
    path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_end_at_the_first_command() {
        let script = "\u{feff}#!/bin/sh\r\n\r\n#SBATCH -J 'a b' # why\r\n##SBATCH -n 2\r\necho\r\n#SBATCH -n 3\r\n";
        let found = directives(&cleaned(script).unwrap(), "#SBATCH").unwrap();
        assert_eq!(found, [("line 3 of the script".into(), vec!["-J".into(), "a b".into()])]);
    }

    #[test]
    fn a_quoted_value_keeps_its_commas() {
        assert_eq!(
            assignments("A='1,2',B=x=y,MAQUETTE_UNSET"),
            [("A".into(), "1,2".into()), ("B".into(), "x=y".into())]
        );
    }
}
