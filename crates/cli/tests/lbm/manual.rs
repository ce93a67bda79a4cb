//! The cases of the manuals and of `examples/lbm`.

use std::fs;

use crate::support::{Desk, repository};

fn block(page: &str, start: &str) -> String {
    let page = fs::read_to_string(repository(page)).unwrap();
    let mut blocks = page.split("```").filter_map(|block| block.split_once('\n'));
    blocks.find(|(_, body)| body.starts_with(start)).unwrap().1.to_owned()
}

#[test]
fn the_first_cases_print_what_the_manuals_show() {
    check_first_case("docs/lbm.md", "post.toml");
    check_first_case("docs/lbm-surface.md", "column.toml");
}

fn check_first_case(page: &str, name: &str) {
    let shown = block(page, "$ maquette-lbm run ");
    let (line, shown) = shown.strip_prefix("$ maquette-lbm ").unwrap().split_once('\n').unwrap();
    let output = Desk::with(name, block(page, "fluid = ")).command(line).output().unwrap();
    // The last digits depend on the processor, and the times on the host.
    let steady = |text: &str| {
        let lines = text.lines().filter(|line| !line.starts_with("expected") && !line.starts_with("speed"));
        Vec::from_iter(lines.map(|line| {
            line.chars()
                .take(if line.contains("force") || line.starts_with("conserved") { 23 } else { 80 })
                .collect::<String>()
        }))
    };
    assert_eq!(steady(&String::from_utf8(output.stdout).unwrap()), steady(shown));
}

#[test]
fn every_example_has_a_plan() {
    let entries = Vec::from_iter(fs::read_dir(repository("examples/lbm")).unwrap().map(|entry| entry.unwrap().path()));
    assert!(entries.len() >= 10);
    for path in entries {
        let desk = Desk::case(&fs::read_to_string(&path).unwrap());
        let output = desk.command("run case.toml --restart").output().unwrap();
        let [plan, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(plan.contains("memory") && error.contains("there is no case.out/checkpoint"), "{path:?}: {error}");
    }
}
