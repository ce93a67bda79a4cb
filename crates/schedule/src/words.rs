//! Waits and shares, for people.

pub use maquette_page::words::{DAY, span};

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A log's name for something may be empty.
pub fn named(name: &str) -> String {
    if name.is_empty() { "(none)".to_owned() } else { name.to_owned() }
}
