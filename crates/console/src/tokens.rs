//! The files through which a client finds the centre and proves who it is.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use maquette_api::{ErrorKind, Result, StateFolder};
use tempfile::NamedTempFile;

const SHORTEST: usize = 16;

pub struct Tokens {
    pub operator: String,
    pub viewer: String,
}

impl Tokens {
    /// Tokens last from one start to the next, so that scrapers and running jobs keep theirs.
    pub fn of(folder: &StateFolder) -> Result<Self> {
        let operator = token(&folder.token(), "")?;
        Ok(Self { viewer: token(&folder.view_token(), &operator)?, operator })
    }
}

pub fn secret() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the kernel has random numbers");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

/// One that is weak, is the `other` or was open to other users is replaced.
fn token(file: &Path, other: &str) -> Result<String> {
    let is_private = fs::metadata(file).is_ok_and(|facts| facts.permissions().mode() & 0o077 == 0);
    let text = fs::read_to_string(file).unwrap_or_default();
    let old = text.trim();
    if is_private && old.len() >= SHORTEST && old != other && old.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(old.to_owned());
    }
    let new = secret();
    write_private(file, &new).map(|()| new)
}

/// Atomically, and for its owner alone.
pub fn write_private(file: &Path, line: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut draft = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        writeln!(draft.as_file_mut(), "{line}")?;
        draft.persist(file).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| ErrorKind::Storage.because(format!("can't write {}: {error}", file.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_kept_only_while_it_is_private_and_strong() {
        let folder = tempfile::tempdir().unwrap();
        let state = StateFolder(folder.path().into());
        let first = Tokens::of(&state).unwrap();
        assert_eq!(fs::metadata(state.token()).unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(Tokens::of(&state).unwrap().operator, first.operator);

        for spoilt in ["", "short", &first.operator] {
            fs::write(state.view_token(), spoilt).unwrap();
            let viewer = Tokens::of(&state).unwrap().viewer;
            assert!(viewer.len() == 32 && viewer != first.operator);
        }
        fs::set_permissions(state.token(), fs::Permissions::from_mode(0o644)).unwrap();
        assert_ne!(Tokens::of(&state).unwrap().operator, first.operator);
    }
}
