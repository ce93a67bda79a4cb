//! Results as SVG charts.

use std::path::Path;

use anyhow::Result;
use maquette_gauge::Estimate;
use maquette_grid::{World, write_atomically};
use maquette_page::{Axis, Chart, Ink, Point, Series, standalone};
pub use maquette_page::{Mark, Scale};
use maquette_terminal::on_root;

/// A chart, built up series by series.
pub struct Plot {
    title: String,
    caption: String,
    chart: Chart,
}

impl Plot {
    /// Each axis is its label and its scale.
    pub fn new(title: &str, caption: &str, x: (&str, Scale), y: (&str, Scale)) -> Self {
        let chart = Chart { x: Axis::new(x.0, x.1), y: Axis::new(y.0, y.1), series: Vec::new(), band: None };
        Self { title: title.into(), caption: caption.into(), chart }
    }

    /// Adds points with no errors.
    pub fn curve(self, name: &str, mark: Mark, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.add(name, mark, points.into_iter().map(Point::from).collect())
    }

    /// Adds dots with bars of one error. One whose bar cannot be drawn would look exact, and is left out.
    pub fn estimates(self, name: &str, points: impl IntoIterator<Item = (f64, Estimate)>) -> Self {
        let floor = if matches!(self.chart.y.scale, Scale::Logarithmic) { 0.0 } else { f64::NEG_INFINITY };
        // From one measurement the error is NaN, which `max` passes over.
        let mut points = Vec::from_iter(points.into_iter().filter(|(_, at)| at.value - at.error.max(0.0) > floor));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let point = |(x, Estimate { value, error, .. })| Point {
            range: Some([value - error, value + error]),
            ..Point::from([x, value])
        };
        self.add(name, Mark::Dot, points.into_iter().map(point).collect())
    }

    /// Shades a stretch of the first axis.
    pub fn shade(mut self, from: f64, to: f64) -> Self {
        self.chart.band = Some([from, to]);
        self
    }

    fn add(mut self, name: &str, mark: Mark, points: Vec<Point>) -> Self {
        let ink = Ink::SERIES[self.chart.series.len() % Ink::SERIES.len()];
        self.chart.series.push(Series { name: name.into(), mark, ink, points });
        self
    }

    /// Collective.
    pub fn write(&self, world: &World, path: &Path) -> Result<()> {
        on_root(world, || Ok(write_atomically(path, standalone(&self.title, &self.caption, &self.chart))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_dot_is_drawn_without_its_error() {
        let found = [(1.0, 0.1), (1.0, 2.0), (1.0, f64::NAN), (1.0, f64::INFINITY), (f64::NAN, 0.1)];
        let found = found.map(|(value, error)| (0.0, Estimate { value, error, tau: 0.5, reliable: true }));
        let dots = |scale| {
            let plot = Plot::new("", "", ("", Scale::Linear), ("", scale)).estimates("", found);
            plot.chart.series[0].points.len()
        };
        assert_eq!([Scale::Logarithmic, Scale::Fitted].map(dots), [2, 3]);
    }
}
