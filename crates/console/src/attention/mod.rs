//! The list of what needs attention.

mod checks;
mod kept;
mod scripts;

use std::cmp::Reverse;

use maquette_api::{Finding, Result, Severity};

pub use kept::Kept;
pub use scripts::Scripts;

use crate::sight::Sight;

/// Of one check's findings, so that it can't bury the others.
const MOST: usize = 20;

/// The gravest first.
pub fn findings(sight: &Sight, of_scripts: Vec<Finding>) -> Result<Vec<Finding>> {
    let mut all = of_scripts;
    for (name, check) in checks::ALL {
        all.extend(named(name, check(sight)?));
    }
    all.sort_by_key(|finding| Reverse(finding.severity));
    Ok(all)
}

fn finding(severity: Severity, message: impl Into<String>, action: impl Into<String>) -> Finding {
    Finding { severity, message: message.into(), action: action.into(), ..Finding::default() }
}

fn named(check: &str, mut findings: Vec<Finding>) -> Vec<Finding> {
    let rest = findings.split_off(findings.len().min(MOST));
    if let Some(severity) = rest.iter().map(|finding| finding.severity).max() {
        let nodes = rest.iter().flat_map(|finding| finding.nodes.ranges()).cloned().collect();
        findings.push(Finding { nodes, ..finding(severity, format!("And {} more like these.", rest.len()), "") });
    }
    findings.into_iter().map(|finding| Finding { check: check.to_owned(), ..finding }).collect()
}
