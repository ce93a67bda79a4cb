//! The page around the content.

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use crate::Ink;
use crate::figure::slug;

const STYLE: &str = include_str!("../assets/page.css");
/// A module that reads out the marks of the page's figures, and exports `readOut(plot)` for those added later.
pub const MARKS_SCRIPT: &str = include_str!("../assets/marks.js");
const SCRIPTS: [&str; 2] = [MARKS_SCRIPT, include_str!("../assets/sort.js")];
/// The page may load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The look of every page, with a variable for each [`Ink`].
pub fn style_sheet() -> String {
    Ink::style_sheet() + STYLE
}

/// A part of a page, with an entry in its menu.
pub struct Section {
    /// A word or two.
    pub title: &'static str,
    /// A line under the title.
    pub lead: String,
    /// Cards, which fill two columns unless they have the class `wide`.
    pub body: Markup,
}

/// One HTML file that needs no other. It is light or dark as the reader's system is.
pub struct Page {
    /// For the browser's tab.
    pub title: String,
    /// What comes first, with the one `h1`.
    pub opening: Markup,
    /// The rest.
    pub sections: Vec<Section>,
}

impl Render for Page {
    fn render(&self) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (self.title) }
                    link rel="icon" href="data:,";
                    style { (PreEscaped(style_sheet())) }
                }
                body {
                    nav aria-label="Sections" {
                        a.brand href="#top" { "maquette" }
                        @for section in &self.sections { a href={ "#" (slug(section.title)) } { (section.title) } }
                    }
                    main #top {
                        section.opening { (self.opening) }
                        @for section in &self.sections {
                            section id=(slug(section.title)) {
                                h2 { (section.title) }
                                @if !section.lead.is_empty() { p.lead { (section.lead) } }
                                .cards { (section.body) }
                            }
                        }
                    }
                    footer { "Made by maquette " (env!("CARGO_PKG_VERSION")) }
                    @for script in SCRIPTS { script type="module" { (PreEscaped(script)) } }
                }
            }
        }
    }
}
