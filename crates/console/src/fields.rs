//! What a form or a page's address holds.

use std::collections::BTreeMap;
use std::str::FromStr;

use maquette_api::{ErrorKind, Nodes, Result, Seconds};
use serde::de::DeserializeOwned;

#[derive(Clone, Default)]
pub struct Fields(BTreeMap<String, String>);

impl Fields {
    pub fn read(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Empty if it is missing.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |text| text.trim())
    }

    /// None, or this one.
    pub fn list(&self, name: &str) -> Vec<String> {
        Vec::from_iter(Some(self.text(name).to_owned()).filter(|text| !text.is_empty()))
    }

    fn parsed<T>(&self, name: &str, kind: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let text = self.text(name);
        let wrong = || ErrorKind::Invalid.because(format!("{name} must be {kind}, which `{text:.40}` is not"));
        (!text.is_empty()).then(|| parse(text).ok_or_else(wrong)).transpose()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, "a number", |text| text.parse().ok())
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T> {
        self.number(name)?.ok_or_else(|| ErrorKind::Invalid.because(format!("{name} is missing")))
    }

    pub fn minutes(&self, name: &str) -> Result<Seconds> {
        Ok((60.0 * self.required::<f64>(name)?).clamp(-1e11, 1e11).round() as Seconds)
    }

    /// A variant, by its name in the API.
    pub fn choice<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, "one of those offered", |text| serde_json::from_value(text.into()).ok())
    }

    pub fn nodes(&self, name: &str) -> Result<Nodes> {
        self.text(name).parse().map_err(|message: String| ErrorKind::Invalid.because(message))
    }

    /// A link to a page with these fields, one of them changed.
    pub fn link(&self, page: &str, name: &str, value: impl ToString) -> String {
        let others = self.0.iter().filter(|(other, _)| *other != name);
        let mut query = form_urlencoded::Serializer::new(String::new());
        format!("#{page}?{}", query.extend_pairs(others).append_pair(name, &value.to_string()).finish())
    }
}

/// A link to a page with one field.
pub fn link(page: &str, name: &str, value: impl ToString) -> String {
    Fields::default().link(page, name, value)
}
