//! Uses a live centre's console in a browser.

mod lesson;
mod sizes;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::browser::{Browser, Look};
use crate::host::shell_in;
use crate::launcher::Maquette;
use crate::report::verdict;

/// The browser, and the folder of its screenshots.
struct Visitor {
    browser: Browser,
    folder: PathBuf,
}

impl Visitor {
    fn sees(&self, selector: &str, text: &str) -> Result<()> {
        self.browser.until(&format!("document.querySelector({selector:?}).textContent.includes({text:?})"))
    }

    fn goes(&self, route: &str, heading: &str) -> Result<()> {
        self.browser.evaluate(&format!("location.hash = {route:?}"))?;
        self.sees("h1", heading)
    }

    /// Checks the page in view as a report is checked, and keeps its pictures.
    fn inspects(&self, name: &str, looks: &[Look]) -> Result<()> {
        for &look in looks {
            self.browser.set_look(look)?;
            self.browser.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")?;
            self.browser.evaluate("scrollTo(0, 0)")?;
            let mut faults: Vec<String> =
                serde_json::from_value(self.browser.evaluate(include_str!("../pages/faults.js"))?)?;
            // Unlike a report, it is live.
            faults.retain(|fault| fault != "the page loads something");
            faults.extend(self.browser.complaints()?);
            self.browser.screenshot(&self.folder.join(format!("{name}-{}.png", look.name)), None)?;
            ensure!(faults.is_empty(), "{name}, {}: {}", look.name, faults.join("; "));
        }
        Ok(())
    }
}

const LOOKS: [Look; 3] = [Look::PHONE, Look::DARK, Look::LIGHT];

/// Leaves its screenshots in `target/xtask/console`.
pub fn run(maquette: &Maquette, quick: bool) -> Result<bool> {
    let visitor = Visitor { browser: Browser::start()?, folder: shell_in("console")?.current_dir() };
    let passed = verdict("every step works", lesson::run(maquette, &visitor, quick)?);
    Ok(passed & (quick || sizes::run(maquette, &visitor)?))
}
