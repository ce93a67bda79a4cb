//! Pixels, text, and their PNG.

use std::path::Path;

use maquette_grid::{Error, write_atomically};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

pub(crate) type Colour = [u8; 3];
pub(crate) const INK: Colour = [0; 3];
pub(crate) const LINE_HEIGHT: usize = RasterHeight::Size20.val();
pub(crate) const LETTER_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size20);

pub(crate) fn text_width(text: &str) -> usize {
    text.chars().count() * LETTER_WIDTH
}

/// A white picture, with y downwards. What is drawn outside it is lost.
pub(crate) struct Canvas {
    size: [usize; 2],
    pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, pixels: vec![[255; 3]; size[0] * size[1]] }
    }

    /// Colours a rectangle, by each pixel's place within it.
    pub fn paint(&mut self, [left, top]: [usize; 2], size: [usize; 2], colour: impl Fn(usize, usize) -> Colour) {
        for y in top..self.size[1].min(top + size[1]) {
            for x in left..self.size[0].min(left + size[0]) {
                self.pixels[y * self.size[0] + x] = colour(x - left, y - top);
            }
        }
    }

    /// The same, with a line around it.
    pub fn panel(&mut self, corner: [usize; 2], size: [usize; 2], colour: impl Fn(usize, usize) -> Colour) {
        self.paint(corner.map(|edge| edge - 1), size.map(|side| side + 2), |_, _| INK);
        self.paint(corner, size, colour);
    }

    /// Writes black on white. Letters beyond Latin-1 are left blank.
    pub fn text(&mut self, [left, top]: [usize; 2], text: &str) {
        for (place, letter) in text.replace('μ', "µ").replace(['−', '–'], "-").chars().enumerate() {
            if let Some(glyph) = get_raster(letter, FontWeight::Regular, RasterHeight::Size20) {
                let shade = |x: usize, y: usize| [255 - glyph.raster()[y][x]; 3];
                self.paint([left + place * LETTER_WIDTH, top], [glyph.width(), glyph.height()], shade);
            }
        }
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        write_atomically(path, self.to_png().map_err(|cause| Error::Write { path: path.into(), cause: cause.into() })?)
    }

    fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
