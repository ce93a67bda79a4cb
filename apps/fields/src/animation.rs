//! Pictures that were written one by one, as an animated PNG.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use maquette_grid::{Error, write_atomically};

const FRAMES_A_SECOND: u16 = 10;

fn open(path: &Path) -> io::Result<png::Reader<BufReader<File>>> {
    let reader = png::Decoder::new(BufReader::new(File::open(path)?)).read_info()?;
    let is_ours = reader.output_color_type() == (png::ColorType::Rgb, png::BitDepth::Eight);
    if is_ours { Ok(reader) } else { Err(io::Error::other("its colours are of another kind")) }
}

/// Joins pictures of this crate. Smaller ones are padded with white.
pub fn animate(path: impl AsRef<Path>, frames: &[PathBuf]) -> Result<(), Error> {
    let unreadable = |frame: &Path, cause| Error::Read { path: frame.into(), cause };
    let unwritable = |cause: png::EncodingError| Error::Write { path: path.as_ref().into(), cause: cause.into() };
    let (mut width, mut height) = (0, 0);
    for frame in frames {
        let size = open(frame).map_err(|cause| unreadable(frame, cause))?.info().size();
        (width, height) = (size.0.max(width), size.1.max(height));
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .set_animated(frames.len() as u32, 0)
        .and_then(|()| encoder.set_frame_delay(1, FRAMES_A_SECOND))
        .map_err(unwritable)?;
    let mut writer = encoder.write_header().map_err(unwritable)?;
    for frame in frames {
        let mut pixels = vec![255; 3 * width as usize * height as usize];
        let mut read = || {
            let (mut reader, mut lines) = (open(frame)?, pixels.chunks_mut(3 * width as usize));
            while let Some((row, line)) = reader.next_row()?.zip(lines.next()) {
                line.iter_mut().zip(row.data()).for_each(|(pixel, &value)| *pixel = value);
            }
            Ok(())
        };
        read().map_err(|cause| unreadable(frame, cause))?;
        writer.write_image_data(&pixels).map_err(unwritable)?;
    }
    writer.finish().map_err(unwritable)?;
    write_atomically(path, bytes)
}
