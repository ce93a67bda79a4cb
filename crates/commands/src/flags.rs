//! Reads options as `getopt_long` does. A command's help text is also the table of its options.
//!
//! In that text an indented line starts with one or more options, such as `-t|--time=TIME` or `--nice[=N]`.

use std::env;
use std::ffi::OsString;

use lexopt::{Arg, Parser};
use miette::{IntoDiagnostic, Result, bail, miette};

/// The sections of a help text. Where two name the same option, the earlier one counts.
pub type Help = &'static [&'static str];

const ALWAYS: &str = "  --help|--usage -V|--version";

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    Attached,
}

#[derive(Clone, Copy)]
struct Flag {
    spellings: &'static str,
    takes: Takes,
}

impl Flag {
    fn new(word: &'static str) -> Self {
        match (word.split_once("[="), word.split_once('=')) {
            (Some((spellings, _)), _) => Self { spellings, takes: Takes::Attached },
            (_, Some((spellings, _))) => Self { spellings, takes: Takes::Value },
            _ => Self { spellings: word, takes: Takes::Nothing },
        }
    }

    fn spellings(&self) -> impl Iterator<Item = &'static str> {
        self.spellings.split('|')
    }

    /// Its first long spelling, or else its letter.
    fn name(&self) -> &'static str {
        self.spellings().find(|it| it.starts_with("--")).or(self.spellings().next()).unwrap_or_default()
    }
}

fn leading_options(line: &'static str) -> impl Iterator<Item = &'static str> {
    line.split_whitespace().take_while(move |word| line.starts_with(' ') && word.starts_with('-'))
}

/// The text that `--help` prints.
pub fn help_text(help: Help) -> String {
    let shown = |word: &str| {
        let word = word.replace("|-", ", -");
        if word.contains("--") { word } else { word.replacen('=', " ", 1) }
    };
    let line = |line: &'static str| match Vec::from_iter(leading_options(line))[..] {
        [] => format!("{line}\n"),
        [only] => format!("  {:33} {}", shown(only), line.trim()[only.len()..].trim()).trim_end().to_owned() + "\n",
        _ => line.replace("[=]", "").replace('=', "") + "\n",
    };
    help.iter().flat_map(|section| section.lines()).map(line).collect()
}

struct Given {
    name: &'static str,
    value: String,
    /// Empty for the command line.
    place: String,
}

/// The options that were given, by their names with the dashes. The last of a name counts.
pub struct Flags {
    known: Vec<Flag>,
    given: Vec<Given>,
    /// What is not an option.
    pub words: Vec<OsString>,
}

/// What an option after the first plain word belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Later {
    /// The command itself.
    Ours,
    /// The program or script that the word names.
    Theirs,
}

impl Flags {
    pub fn parse(help: Help, words: Vec<OsString>, later: Later) -> Result<Self> {
        let lines = help.iter().flat_map(|section| section.lines()).chain([ALWAYS]);
        let known = lines.flat_map(leading_options).map(Flag::new).collect();
        let mut flags = Self { known, given: Vec::new(), words: Vec::new() };
        (flags.given, flags.words) = flags.read(words, later, "")?;
        Ok(flags)
    }

    fn read(&self, words: Vec<OsString>, later: Later, place: &str) -> Result<(Vec<Given>, Vec<OsString>)> {
        let (mut parser, mut given, mut plain) = (Parser::from_args(words), Vec::new(), Vec::new());
        while let Some(argument) = parser.next().into_diagnostic()? {
            let spelling = match argument {
                Arg::Short(letter) => format!("-{letter}"),
                Arg::Long(name) => format!("--{name}"),
                Arg::Value(word) => {
                    plain.push(word);
                    if later == Later::Theirs {
                        plain.extend(parser.raw_args().into_diagnostic()?);
                    }
                    continue;
                }
            };
            let flag = self.find(&spelling)?;
            let value = match flag.takes {
                Takes::Nothing => None,
                Takes::Attached => parser.optional_value(),
                Takes::Value => Some(parser.value().map_err(|_| miette!("option '{spelling}' requires an argument"))?),
            };
            let value = value.unwrap_or_default().into_string();
            let value = value.map_err(|_| miette!("the value of '{spelling}' is not UTF-8"))?;
            given.push(Given { name: flag.name(), value, place: place.to_owned() });
        }
        Ok((given, plain))
    }

    fn find(&self, spelling: &str) -> Result<Flag> {
        if let Some(flag) = self.known.iter().find(|flag| flag.spellings().any(|it| it == spelling)) {
            return Ok(*flag);
        }
        let is_begun = |flag: &&Flag| spelling.len() > 2 && flag.spellings().any(|it| it.starts_with(spelling));
        match &Vec::from_iter(self.known.iter().filter(is_begun))[..] {
            [] => {
                let meant =
                    self.known.iter().flat_map(Flag::spellings).find(|it| it.len() > 4 && is_slip(spelling, it));
                let help = meant
                    .map_or("--help lists the options that this centre has".into(), |it| format!("did you mean {it}?"));
                bail!(help = help, "unsupported option '{spelling}'")
            }
            [first, others @ ..] if others.iter().all(|it| it.name() == first.name()) => Ok(**first),
            all => {
                bail!("option '{spelling}' is ambiguous: {}", Vec::from_iter(all.iter().map(|it| it.name())).join(", "))
            }
        }
    }

    /// Adds the lines of a script's directives, beneath all that is there already.
    pub fn underlay(&mut self, lines: Vec<(String, Vec<String>)>) -> Result<()> {
        let mut beneath = Vec::new();
        for (place, words) in lines {
            let has_loose_equals = words.iter().any(|word| word.starts_with('=') || word.ends_with('='));
            let read = self.read(words.into_iter().map(OsString::from).collect(), Later::Ours, &place);
            let (given, plain) = read.map_err(|error| error.wrap_err(place.clone()))?;
            if let Some(word) = plain.first() {
                let text = word.to_string_lossy();
                let help = if text.starts_with(['\u{2010}', '\u{2011}', '–', '—', '−']) {
                    "its dash is a typographic one: type plain hyphens"
                } else if has_loose_equals {
                    "leave out the spaces around ="
                } else {
                    "put a value with spaces in quotes"
                };
                bail!(help = help, "{place}: {word:?} is not an option");
            }
            beneath.extend(given);
        }
        self.given.splice(0..0, beneath);
        Ok(())
    }

    /// Adds the options that variables stand for, beneath all that is there. `pairs` is `VARIABLE=--option ...`.
    pub fn underlay_variables(&mut self, pairs: &'static str) {
        let mut beneath = Vec::new();
        for (variable, name) in pairs.split_whitespace().filter_map(|pair| pair.split_once('=')) {
            let Ok(value) = env::var(variable) else { continue };
            let is_switch = self.find(name).is_ok_and(|flag| flag.takes == Takes::Nothing);
            let is_on = value.is_empty() || value == "yes" || value.parse::<i32>().is_ok_and(|number| number != 0);
            if if is_switch { is_on } else { !value.is_empty() } {
                beneath.push(Given { name, value, place: format!("${variable}") });
            }
        }
        self.given.splice(0..0, beneath);
    }

    fn named<'a>(&'a self, name: &'static str) -> impl DoubleEndedIterator<Item = &'a Given> {
        self.given.iter().filter(move |given| given.name == name)
    }

    pub fn has(&self, name: &'static str) -> bool {
        self.get(name).is_some()
    }

    pub fn get(&self, name: &'static str) -> Option<&str> {
        self.all(name).next_back()
    }

    pub fn text(&self, name: &'static str) -> Option<String> {
        self.get(name).map(str::to_owned)
    }

    pub fn all(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &str> {
        self.named(name).map(|given| given.value.as_str())
    }

    /// The items between commas, of every time that the option was given.
    pub fn list(&self, name: &'static str) -> Vec<&str> {
        self.all(name).flat_map(items).collect()
    }

    /// Which of some options that exclude each other was given last.
    pub fn last_of(&self, names: &[&str]) -> Option<&'static str> {
        self.given.iter().rev().map(|given| given.name).find(|name| names.contains(name))
    }

    /// The last value as `read` understands it.
    pub fn value<T>(&self, name: &'static str, read: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        self.named(name).next_back().map(|given| read(&given.value).map_err(|why| given.refuse(&why))).transpose()
    }

    /// Hands every value to `read`, in order.
    pub fn each(&self, name: &'static str, mut read: impl FnMut(&str) -> Result<(), String>) -> Result<()> {
        self.named(name).try_for_each(|given| read(&given.value).map_err(|why| given.refuse(&why)))
    }

    /// The plain words, as text.
    pub fn texts(&self) -> Vec<String> {
        self.words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    pub fn refuse_words(&self) -> Result<()> {
        match self.words.first() {
            Some(word) => bail!(help = "--help lists the options", "unrecognized argument {word:?}"),
            None => Ok(()),
        }
    }
}

impl Given {
    fn refuse(&self, why: &str) -> miette::Report {
        let Self { name, value, place } = self;
        let place = if place.is_empty() { String::new() } else { format!("{place}: ") };
        miette!("{place}Invalid {name} specification {value:.80?}: {why}")
    }
}

/// Whether one letter is wrong, missing, too many, or swapped with the next.
pub fn is_slip(typed: &str, word: &str) -> bool {
    typed.len().abs_diff(word.len()) <= 1 && strsim::osa_distance(typed, word) == 1
}

/// What stands between commas.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: Help = &["Usage\n  -n|--ntasks=N  Tasks\n  --ntasks-per-node=N -K|--kill[=N] -l|--label -q=QUEUE"];

    fn parse(line: &str, later: Later) -> Result<Flags> {
        Flags::parse(HELP, line.split(' ').map(OsString::from).collect(), later)
    }

    #[test]
    fn every_spelling_of_getopt_is_read() {
        for line in ["-ln4 a", "-l -n 4 a", "--lab --ntasks=4 a", "-n1 a --ntasks 4 -l", "-l -K -n4 -- a"] {
            let flags = parse(line, Later::Ours).unwrap();
            assert_eq!(
                (flags.get("--ntasks"), flags.has("--label"), flags.texts()),
                (Some("4"), true, vec!["a".into()])
            );
        }
        let flags = parse("-K1 -q L a -n 4", Later::Theirs).unwrap();
        assert_eq!((flags.get("--kill"), flags.get("-q"), flags.words.len()), (Some("1"), Some("L"), 3));
    }

    #[test]
    fn a_wrong_option_is_named() {
        for (line, cause) in [("--gpus 1", "'--gpus'"), ("-l1", "'-1'"), ("--nt 1", "ambiguous"), ("-n", "requires")] {
            assert!(parse(line, Later::Ours).is_err_and(|error| error.to_string().contains(cause)), "{line}");
        }
    }
}
