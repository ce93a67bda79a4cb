//! A folder to run the command in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// The solver that the tests are named after.
pub const BINARY: &str = env!(concat!("CARGO_BIN_EXE_maquette-", env!("CARGO_CRATE_NAME")));

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn example(name: &str) -> String {
    fs::read_to_string(repository(&format!("examples/lbm/{name}.toml"))).unwrap()
}

pub struct Desk(TempDir);

impl Desk {
    /// With one file in it.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let desk = Self(TempDir::new().unwrap());
        fs::write(desk.path(name), contents).unwrap();
        desk
    }

    pub fn case(text: &str) -> Self {
        Self::with("case.toml", text)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The rows of a CSV file, without its header.
    pub fn rows(&self, name: &str) -> Vec<Vec<f64>> {
        maquette_fields::Table::read(self.path(name)).unwrap().rows
    }

    /// The words are split at spaces. It runs on one thread unless they say otherwise.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.0.path()).args(words.split_whitespace());
        command.args((!words.contains("--threads")).then_some("--threads=1"));
        command
    }

    pub fn json(&self, words: &str) -> Value {
        let output = self.command(words).args(["--json", "-"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Asserts that the command fails with an error that has all these parts, and returns it.
    pub fn refuses(&self, words: &str, parts: &[&str]) -> String {
        let output = self.command(words).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{words}: {error}");
        assert!(parts.iter().all(|part| error.contains(part)), "{words}: {error}");
        error
    }
}

#[track_caller]
pub fn near(found: impl Into<Value>, expected: f64, share: f64) {
    let found = found.into().as_f64().unwrap();
    assert!((found / expected - 1.0).abs() <= share, "{found} is not within {share} of {expected}");
}
