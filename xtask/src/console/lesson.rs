//! What a teacher does in a lesson, with keys and mouse.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{LOOKS, Visitor};
use crate::browser::{Look, key};
use crate::host::{require, root};
use crate::launcher::Maquette;
use crate::process::succeed;
use crate::report::table;
use crate::served::{Served, read};

const MARKUP: &str = "<img/src=x/onerror=alert(1)>";
/// Tells the console what a report could get hold of.
const PRYING: &str = r#"<script>
    const got = [];
    for (const reach of [() => localStorage.session, () => parent.localStorage.session, () => parent.document.title]) {
        try { got.push(reach()); } catch {}
    }
    fetch("/", { mode: "no-cors" }).then(() => got.push("the network"), () => {}).then(() => parent.postMessage(got, "*"));
</script>"#;

struct Lesson<'a> {
    maquette: &'a Maquette,
    centre: Served,
    visitor: &'a Visitor,
    looks: &'a [Look],
}

type Step = fn(&mut Lesson) -> Result<()>;

const STEPS: [(&str, Step); 11] = [
    ("The printed link signs in, and leaves no secret in the address or a cookie", sign_in),
    ("A script is submitted, and its output appears as text", submit),
    ("A node fails, needs attention, and its job starts again", fail),
    ("The node is repaired, and the RAS log is searched", repair),
    ("A job is cancelled from the queue", cancel),
    ("An MPI job's report shows, and reaches neither the session nor the network", report),
    ("A user's check needs attention", check),
    ("A quota and a window are set", operate),
    ("The second token only views", view),
    ("The manual's `curl` works", curl),
    ("The page says when the centre stops", stop),
];

pub fn run(maquette: &Maquette, visitor: &Visitor, quick: bool) -> Result<bool> {
    let (_folder, centre) = Served::afresh(maquette, "gige-xeon")?;
    let mut lesson = Lesson { maquette, centre, visitor, looks: if quick { &[Look::LIGHT] } else { &LOOKS } };
    table("The console in Chromium", &["Step", "Result"]);
    for (name, step) in STEPS {
        if let Err(error) = step(&mut lesson) {
            println!("| {name} | **{error:#}** |\n");
            return visitor.browser.screenshot(&visitor.folder.join("failure.png"), None).map(|()| false);
        }
        println!("| {name} | works |");
    }
    println!();
    Ok(true)
}

fn sign_in(Lesson { centre, visitor, .. }: &mut Lesson) -> Result<()> {
    visitor.browser.set_look(Look::LIGHT)?;
    visitor.browser.visit(&centre.link)?;
    visitor.sees("#attention", "Nothing does")?;
    let kept = visitor.browser.evaluate("[location.hash, document.cookie, localStorage.session]")?;
    ensure!(kept[0] == "" && kept[1] == "" && kept[2] != read(&centre.state, "token")?, "the browser keeps {kept}");
    Ok(())
}

fn submit(Lesson { visitor, looks, .. }: &mut Lesson) -> Result<()> {
    let browser = &visitor.browser;
    browser.click("nav [href='#/submit']")?;
    browser.fill("textarea", "#!/bin/sh\n#SBATCH --bogus\n")?;
    browser.click("[value=submit]")?;
    visitor.sees("#script output", "--bogus")?;
    // The browser has logged that refusal.
    browser.complaints()?;
    visitor.inspects("submit", looks)?;
    let script = format!("#!/bin/sh\n#SBATCH -N 2 -t 5 -J {MARKUP}\necho '{MARKUP}'; sleep 1; echo later; sleep 200");
    browser.fill("textarea", &script)?;
    browser.click("[value=submit]")?;
    visitor.sees("h1", &format!("Job 1: {MARKUP}"))?;
    visitor.sees("#output pre", &format!("{MARKUP}\nlater"))?;
    visitor.inspects("job", looks)
}

fn fail(Lesson { visitor, .. }: &mut Lesson) -> Result<()> {
    let browser = &visitor.browser;
    browser.click("nav [href='#/']")?;
    visitor.sees(".legend", "idle")?;
    browser.evaluate("document.querySelector('canvas').focus()")?;
    browser.press(&[key::RIGHT])?;
    visitor.sees("#room output", "node0: job 1")?;
    browser.press(&[key::ENTER])?;
    browser.click("#fail-node")?;
    visitor.sees("#attention", "node0 failed")?;
    visitor.sees("#flag", "Needs attention: 1")?;
    browser.until("document.querySelector('canvas').dataset.room.includes('job 1')")?;
    visitor.inspects("failed", &LOOKS)?;
    visitor.goes("/jobs/1", "Job 1")?;
    visitor.sees("[aria-label=Details]", "lost a node")
}

fn repair(Lesson { visitor, looks, .. }: &mut Lesson) -> Result<()> {
    let browser = &visitor.browser;
    browser.click("#flag")?;
    browser.click("#attention [value=repair]")?;
    visitor.sees("#attention", "Nothing does")?;
    browser.until("!document.querySelector('#flag, .legend .down')")?;
    browser.click("nav [href='#/ras']")?;
    browser.until("document.querySelectorAll('tbody tr').length > 1")?;
    visitor.inspects("ras", looks)?;
    browser.fill("[name=text]", &format!("repair{}", key::ENTER))?;
    browser.until("document.querySelectorAll('tbody tr').length === 1")
}

fn cancel(Lesson { visitor, looks, .. }: &mut Lesson) -> Result<()> {
    visitor.browser.click("nav [href='#/queue']")?;
    visitor.sees("#job-1", MARKUP)?;
    visitor.inspects("queue", looks)?;
    visitor.browser.click("#cancel-1")?;
    visitor.sees("#jobs", "There is no such job")?;
    visitor.browser.click("[name=show] [value=ended]")?;
    visitor.sees("#job-1", "cancelled")
}

fn report(Lesson { centre, visitor, looks, .. }: &mut Lesson) -> Result<()> {
    let browser = &visitor.browser;
    browser.click("nav [href='#/submit']")?;
    browser.click("[data-example*=MPI_Init]")?;
    browser.click("[value=submit]")?;
    visitor.sees("#output pre", "4 ranks make pi 3.14159")?;
    visitor.sees(".heading", "completed")?;
    browser.until_in_frame("document.querySelector('h1').offsetHeight && document.querySelector('svg')")?;
    browser.click("[data-save]")?;
    let saved = fs::read_to_string(browser.collect("job-2-step-0.html", &visitor.folder)?)?;
    ensure!(saved.contains("MPI_Allreduce"), "the report is not the run's");
    visitor.inspects("report", looks)?;

    fs::write(centre.state.join("jobs/2/report-0.html"), PRYING)?;
    browser.evaluate("addEventListener('message', ({ data }) => (window.got = data))")?;
    visitor.goes("/usage", "Usage")?;
    visitor.goes("/jobs/2", "Job 2")?;
    browser.until("window.got")?;
    let got = browser.evaluate("window.got")?;
    ensure!(got == serde_json::json!([]), "a report got {got}");
    browser.complaints().map(drop)
}

fn check(Lesson { centre, visitor, .. }: &mut Lesson) -> Result<()> {
    let (draft, folder) = (centre.state.join("draft"), centre.state.join("checks"));
    fs::write(&draft, format!("#!/bin/sh\necho '{MARKUP} is too warm'\nexit 1\n"))?;
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o700))?;
    fs::create_dir_all(&folder)?;
    fs::rename(draft, folder.join("warmth"))?;
    visitor.browser.click("#flag")?;
    visitor.sees("#attention", &format!("{MARKUP} is too warm"))
}

fn operate(Lesson { visitor, looks, .. }: &mut Lesson) -> Result<()> {
    let browser = &visitor.browser;
    browser.click("nav [href='#/usage']")?;
    browser.fill("#set-group [name=name]", "class")?;
    browser.fill("#set-group [name=quota]", &format!("250{}", key::ENTER))?;
    visitor.sees("[aria-label=Groups] tbody", "250")?;
    visitor.inspects("usage", looks)?;
    browser.click("nav [href='#/operate']")?;
    browser.click("[value=maintain]")?;
    visitor.sees("[aria-label=Windows]", "30.0 min")?;
    visitor.inspects("operate", looks)
}

fn view(Lesson { maquette, centre, visitor, .. }: &mut Lesson) -> Result<()> {
    let browser = &visitor.browser;
    let is_view_only = || {
        visitor.sees("footer", "view only")?;
        visitor.goes("/?node=1", "")?;
        visitor.sees("#node", "node1")?;
        browser.until("!document.querySelector('[name=act], [href=\"#/submit\"]')")
    };
    browser.click("#leave")?;
    browser.until("!localStorage.session")?;
    browser.visit(&centre.link)?;
    visitor.sees("#door", "spent")?;
    browser.screenshot(&visitor.folder.join("door.png"), None)?;
    browser.fill("[name=token]", &format!("{}{}", read(&centre.state, "view-token")?, key::ENTER))?;
    is_view_only().context("with the token")?;

    browser.click("#leave")?;
    browser.until("!localStorage.session")?;
    let printed = succeed(Command::new(maquette.path()).args(["console", "--view", "--state"]).arg(&centre.state))?;
    browser.visit(printed.stdout.trim())?;
    is_view_only().context("with a link")
}

fn curl(Lesson { centre, .. }: &mut Lesson) -> Result<()> {
    require(&[("curl", "curl")])?;
    let manual = fs::read_to_string(root().join("docs/api.md"))?;
    let example = manual.split("```").find_map(|block| block.strip_prefix("sh\n")).context("it has no example")?;
    let mut shell = Command::new("sh");
    let done = succeed(shell.args(["-c", example]).env("MAQUETTE_STATE", &centre.state).env("no_proxy", "*"))?;
    ensure!(done.stdout.contains("gige-xeon"), "it printed {}", done.stdout);
    Ok(())
}

fn stop(Lesson { centre, visitor, .. }: &mut Lesson) -> Result<()> {
    centre.stop();
    visitor.browser.until("!document.querySelector('#offline').hidden")?;
    visitor.browser.visit("about:blank")?;
    visitor.browser.complaints().map(drop)
}
