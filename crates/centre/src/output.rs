//! Reads a part of a job's output.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use maquette_api::Output;

const MOST: u64 = 256 << 10;

/// A file that is missing, or is a device or a pipe, is empty.
pub fn read(path: &Path, from: Option<u64>) -> io::Result<Output> {
    if !path.is_file() {
        return Ok(Output::default());
    }
    let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let size = file.metadata()?.len();
    // A requeued job starts its file again.
    let from = from.map_or(size.saturating_sub(MOST), |from| if from > size { 0 } else { from });
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(from))?;
    file.take(MOST).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == MOST {
        let unfinished = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        bytes.truncate(bytes.len() - unfinished);
    }
    let next = from + bytes.len() as u64;
    Ok(Output { text: String::from_utf8_lossy(&bytes).into_owned(), from, next, size: size.max(next) })
}
