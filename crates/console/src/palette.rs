//! Jobs' colours. They are all cool, so that whatever is warm on a page means trouble.

use maquette_api::{Job, JobKind};

/// Each one's hue in degrees, and how much lighter it is than the style sheet's tone. Neighbours differ most.
const COLOURS: [(u32, f64); 11] = [
    (255, -0.03),
    (175, 0.04),
    (300, 0.0),
    (215, 0.07),
    (145, -0.02),
    (275, 0.07),
    (195, -0.04),
    (320, 0.07),
    (235, 0.01),
    (130, 0.08),
    (285, -0.04),
];

/// The name of a class and of a variable. The background load is paler.
pub fn job_ink(job: &Job) -> String {
    format!("{}{}", if job.kind == JobKind::Background { "load" } else { "job" }, job.id % COLOURS.len() as u64)
}

pub fn style_sheet() -> String {
    let rules = COLOURS.iter().enumerate().flat_map(|(index, (hue, lighter))| {
        ["job", "load"].map(|kind| {
            let colour = format!("oklch(calc(var(--{kind}-tone) + {lighter}) var(--{kind}-chroma) {hue})");
            format!(":root{{--{kind}{index}:{colour}}}.{kind}{index}{{--ink:var(--{kind}{index})}}")
        })
    });
    rules.collect()
}
