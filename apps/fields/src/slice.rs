//! A picture of a plane of cells, with scales and a colour bar.

use std::path::Path;

use maquette_grid::Error;

use crate::canvas::{Canvas, Colour, INK, LETTER_WIDTH, LINE_HEIGHT, text_width};
use crate::ticks::ticks;

/// In pixels: the room that a small plane is enlarged to fill, and the longest side of a large one.
const ROOM: [f64; 2] = [960.0, 640.0];
const LONGEST: f64 = 4096.0;
const GAP: usize = 16;
const TICK: usize = 6;
const BAR_WIDTH: usize = 20;
const SHORTEST_BAR: usize = 200;
const SOLID: Colour = [128; 3];

/// How values become colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colours {
    /// From dark at the least to bright at the most.
    #[default]
    Sequential,
    /// Blue below zero and red above.
    Diverging,
}

impl Colours {
    fn at(self, fraction: f64) -> Colour {
        match self {
            Self::Sequential => colorous::VIRIDIS.eval_continuous(fraction),
            Self::Diverging => colorous::RED_BLUE.eval_continuous(1.0 - fraction),
        }
        .into_array()
    }
}

/// One value for each cell of a plane.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a> {
    /// What the values are, with their unit. All text is in Latin-1.
    pub title: &'a str,
    /// The cells across and up.
    pub size: [usize; 2],
    /// Row by row from the bottom. NaN is a solid, and is drawn grey. −∞ is empty, and white.
    pub values: &'a [f32],
    /// The left and right edges, then the bottom and top.
    pub extent: [[f64; 2]; 2],
    /// The names of the scales across and up.
    pub axes: [&'a str; 2],
    /// The colour bar.
    pub colours: Colours,
}

impl Slice<'_> {
    /// Writes it as a PNG file.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        assert!(!self.values.is_empty() && self.values.len() == self.size[0] * self.size[1], "a value for each cell");
        self.draw().write(path.as_ref())
    }

    fn range(&self) -> [f64; 2] {
        let finite = || self.values.iter().copied().filter(|value| value.is_finite()).map(f64::from);
        let [low, high] = [f64::min, f64::max].map(|pick| finite().reduce(pick).unwrap_or(0.0));
        match self.colours {
            Colours::Sequential => [low, high],
            Colours::Diverging => [low.min(-high), high.max(-low)],
        }
    }

    fn draw(&self) -> Canvas {
        let [across, up] = self.size.map(|cells| cells as f64);
        let zoom = (ROOM[0] / across).min(ROOM[1] / up).floor().max(1.0).min(LONGEST / across.max(up));
        let [width, height] = [across, up].map(|cells| (cells * zoom).ceil() as usize);
        let (range, bar_height) = (self.range(), height.max(SHORTEST_BAR));
        let (rows, levels) = (ticks(self.extent[1], height / 50), ticks(range, bar_height / 40));
        let widest = |ticks: &[(f64, String)]| ticks.iter().map(|tick| text_width(&tick.1)).max().unwrap_or(0);
        let (left, top) = (GAP + widest(&rows).max(3 * LETTER_WIDTH) + 2 * TICK, 2 * (GAP + LINE_HEIGHT));
        let bar = left + width.max(text_width(self.axes[0])) + 3 * GAP;
        let right = (bar + BAR_WIDTH + 2 * TICK + widest(&levels)).max(left + text_width(self.title));
        let bottom = top + (height + 2 * (TICK + LINE_HEIGHT)).max(bar_height + TICK);

        let mut canvas = Canvas::new([right + GAP, bottom + GAP]);
        canvas.text([left, GAP], self.title);
        canvas.text([GAP, top - LINE_HEIGHT - 2 * TICK], self.axes[1]);
        canvas.panel([left, top], [width, height], |x, y| {
            self.colour(range, [x * self.size[0] / width, (height - 1 - y) * self.size[1] / height])
        });
        canvas.panel([bar, top], [BAR_WIDTH, bar_height], |_, y| self.colours.at(1.0 - y as f64 / bar_height as f64));
        let mut mark = |x, length: usize, fraction: f64, label: &str, label_x| {
            let y = top + ((1.0 - fraction) * (length - 1) as f64).round() as usize;
            canvas.paint([x, y], [TICK, 1], |_, _| INK);
            canvas.text([label_x, y - LINE_HEIGHT / 2], label);
        };
        rows.iter().for_each(|(at, label)| mark(left - TICK, height, *at, label, left - 2 * TICK - text_width(label)));
        levels.iter().for_each(|(at, label)| mark(bar + BAR_WIDTH, bar_height, *at, label, bar + BAR_WIDTH + 2 * TICK));
        self.draw_bottom_scale(&mut canvas, [left, top + height], width);
        canvas
    }

    fn draw_bottom_scale(&self, canvas: &mut Canvas, [left, top]: [usize; 2], width: usize) {
        for (fraction, label) in &ticks(self.extent[0], width / (9 * LETTER_WIDTH)) {
            let x = left + (fraction * (width - 1) as f64).round() as usize;
            canvas.paint([x, top], [1, TICK], |_, _| INK);
            canvas.text([x.saturating_sub(text_width(label) / 2), top + TICK + 2], label);
        }
        canvas.text(
            [left + width.saturating_sub(text_width(self.axes[0])) / 2, top + 2 * TICK + LINE_HEIGHT],
            self.axes[0],
        );
    }

    fn colour(&self, [low, high]: [f64; 2], [x, y]: [usize; 2]) -> Colour {
        match f64::from(self.values[y * self.size[0] + x]) {
            value if value.is_nan() => SOLID,
            f64::NEG_INFINITY => [255; 3],
            _ if low == high => self.colours.at(0.5),
            value => self.colours.at(((value - low) / (high - low)).clamp(0.0, 1.0)),
        }
    }
}
