//! Offline HTML pages, with charts that save as SVG and CSV.
//!
//! A [`Page`] is a list of [`Section`]s, which hold [`Table`]s and [`Figure`]s. A figure is a [`Drawing`] and the
//! [`Sheet`] of its numbers. Whatever text they are given stays text in HTML, SVG and CSV.

mod axis;
mod bars;
mod chart;
mod diagram;
mod figure;
mod heat;
mod ink;
mod lanes;
mod legend;
mod matrix;
mod sheet;
mod shell;
mod svg;
mod table;
pub mod words;

pub use axis::{Axis, Scale};
pub use bars::{Bar, Bars};
pub use chart::{Chart, Point, Series};
pub use diagram::{Diagram, Dot, Line};
pub use figure::{Drawing, Figure, Surface, standalone};
pub use heat::Heat;
pub use ink::Ink;
pub use lanes::{Lane, Lanes, Stretch};
pub use legend::Mark;
pub use matrix::Matrix;
pub use sheet::{Cell, Sheet};
pub use shell::{MARKS_SCRIPT, Page, Section, style_sheet};
pub use svg::shortened;
pub use table::{Column, Entry, Table};
