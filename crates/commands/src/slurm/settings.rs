//! The `Key=value` words of `scontrol` and `sacctmgr`.

use miette::{Result, bail, miette};

/// Whether a word is a keyword, or at least so many of its first letters, in any case.
pub fn is(word: &str, keyword: &str, least: usize) -> bool {
    word.len() >= least.min(keyword.len()) && keyword.to_lowercase().starts_with(&word.to_lowercase())
}

/// Each is taken at most once, so that those that are left can be refused.
pub struct Settings(Vec<(String, String)>);

impl Settings {
    /// A word with no `=` is a value of the key `bare`.
    pub fn of(words: &[String], bare: &str) -> Self {
        let pair = |word: &String| {
            word.split_once('=').map_or((bare.into(), word.clone()), |(key, value)| (key.into(), value.into()))
        };
        Self(words.iter().map(pair).collect())
    }

    /// `keys` are the spellings of one key. Values that are given in several words are joined with commas.
    pub fn text(&mut self, keys: &str) -> Option<String> {
        let found = self.0.extract_if(.., |(key, _)| keys.split(' ').any(|it| it.eq_ignore_ascii_case(key)));
        found.map(|(_, value)| value).reduce(|all, value| all + "," + &value)
    }

    pub fn value<T>(&mut self, keys: &str, read: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        let key = keys.split(' ').next().unwrap_or_default();
        self.text(keys).map(|text| read(&text).map_err(|why| miette!("Invalid {key}={text:.80}: {why}"))).transpose()
    }

    pub fn required<T>(&mut self, keys: &str, read: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        self.value(keys, read)?.ok_or_else(|| miette!("{}= must be given", keys.split(' ').next().unwrap_or_default()))
    }

    pub fn finish(self) -> Result<()> {
        match self.0.first() {
            Some((key, value)) => bail!(help = "--help lists what can be given", "unsupported setting '{key}={value}'"),
            None => Ok(()),
        }
    }
}
