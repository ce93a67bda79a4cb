//! The files that need no token. They say nothing of the centre.

use hyper::Method;
use hyper::http::request::Parts;
use maquette_page::{MARKS_SCRIPT, style_sheet};

use crate::palette;
use crate::reply::{HTML, Reply};

/// Should anything of a job's ever get into a page as markup, it still can't run.
const CONSOLE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    frame-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// A report may run its own scripts, but with no origin and no network.
const FRAME_POLICY: &str = "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; \
    style-src 'unsafe-inline'; img-src data:; form-action 'none'; frame-ancestors 'self'";

pub fn find(head: &Parts) -> Option<Reply> {
    let script = |text: &'static str| Reply::new("text/javascript; charset=utf-8", text);
    let path = matches!(head.method, Method::GET | Method::HEAD).then_some(head.uri.path())?;
    Some(match path {
        "/" => Reply::new(HTML, include_str!("../assets/index.html")).with_policy(CONSOLE_POLICY),
        "/console/frame" => Reply::new(HTML, include_str!("../assets/frame.html")).with_policy(FRAME_POLICY),
        "/console/style.css" => Reply::new(
            "text/css; charset=utf-8",
            style_sheet() + &palette::style_sheet() + include_str!("../assets/console.css"),
        ),
        "/console/console.js" => script(include_str!("../assets/console.js")),
        "/console/floor.js" => script(include_str!("../assets/floor.js")),
        "/console/marks.js" => script(MARKS_SCRIPT),
        "/console/morph.js" => script(include_str!("../assets/morph.js")),
        "/console/room.js" => script(include_str!("../assets/room.js")),
        "/console/session.js" => script(include_str!("../assets/session.js")),
        _ => return None,
    })
}
