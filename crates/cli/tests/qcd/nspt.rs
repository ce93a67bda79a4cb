//! `nspt`, alone and on Aurora's two networks.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{BINARY, Desk, repository};

const SMALL: &str = "nspt --size 4x4x2x6 --order 3 --flavours 2 --mass 0.1,-2.6 --step-sizes 0.1,0.2 --warm-up 2";

fn desk() -> Desk {
    Desk::with("notes.txt", "")
}

/// What `maquette` prints to both streams. The word `maquette-qcd` stands for the solver.
fn simulate(desk: &Desk, words: &str) -> String {
    let words = words.split_whitespace().map(|word| if word == "maquette-qcd" { BINARY } else { word });
    let output = Command::new(env!("CARGO_BIN_EXE_maquette")).args(words).current_dir(desk.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// The arguments of a page's first example, and the lines below them.
fn example(page: &str, program: &str) -> (String, String) {
    let page = fs::read_to_string(repository(page)).unwrap().replace("\\\n", "");
    let block = page.split_once(&format!("\n$ {program} ")).unwrap().1.split("```").next().unwrap();
    block.split_once('\n').map(|(words, shown)| (words.into(), shown.into())).unwrap()
}

#[track_caller]
fn assert_shows(printed: &str, shown: &str) {
    for line in shown.lines().filter(|&line| line != "...") {
        assert!(printed.lines().any(|printed| printed == line), "{line} is not in\n{printed}");
    }
}

#[test]
fn the_manual_prints_what_it_shows() {
    let (desk, (words, shown)) = (desk(), example("docs/qcd-nspt.md", "maquette-qcd"));
    assert_shows(&String::from_utf8(desk.command(&words).output().unwrap().stdout).unwrap(), &shown);
    assert!(desk.read("nspt-4x4x4x4-order2-nf2.out/c2_quarks.svg").starts_with(b"<"));
}

#[test]
fn on_aurora_halos_take_the_torus_and_the_fft_takes_infiniband() {
    let (desk, (words, shown)) = (desk(), example("docs/qcd-aurora.md", "maquette"));
    assert_shows(&simulate(&desk, &words.replacen("run", "run --json run.json", 1)), &shown);
    let run: Value = serde_json::from_slice(&desk.read("run.json")).unwrap();
    let bytes = |network: &str, call: &str| {
        let mut rows = run["runs"][0]["analysis"]["traffic_by_network"].as_array().unwrap().iter();
        rows.find(|row| row["network"] == network && row["call"] == call)
            .map_or(0, |row| row["bytes"].as_u64().unwrap())
    };
    assert!(bytes("torus", "MPI_Isend") > 1000 * bytes("infiniband", "MPI_Isend"));
    assert!(bytes("infiniband", "MPI_Alltoallv") > 0 && bytes("torus", "MPI_Alltoallv") == 0);
    assert!(String::from_utf8(desk.read("aurora.html")).unwrap().contains("Traffic by network"));
}

#[test]
fn restarts_and_layouts_change_no_bit() {
    let desk = desk();
    let whole = desk.json(&format!("{SMALL} --steps 8 -o whole"));
    desk.json(&format!("{SMALL} --steps 2 -o parts --threads 2"));
    for (ranks, steps, layout) in [("-n 5", 4, "plain"), ("-n 12 --ppn 3", 6, "aurora --no-overlap")] {
        let solver = format!("maquette-qcd {SMALL} --steps {steps} -o parts --restart --layout {layout}");
        simulate(&desk, &format!("run -m aurora-science {ranks} {solver}"));
    }
    let parts = desk.json(&format!("{SMALL} --steps 8 -o parts --restart"));
    assert!(desk.read("parts/checkpoint") == desk.read("whole/checkpoint"));
    assert_eq!(parts["coefficients"], whole["coefficients"]);
    let warnings = whole["warnings"].to_string();
    assert!(["warm-up", "independent", "three or more"].iter().all(|doubt| warnings.contains(doubt)), "{warnings}");
}

#[test]
fn mistakes_are_refused_with_their_cure() {
    let desk = desk();
    desk.json(&format!("{SMALL} --steps 2 -o run"));
    for (words, cause) in [
        ("nspt --order 0", "from 1 to 64"),
        ("nspt --mass 0.5", "--flavours"),
        ("nspt --flavours 2 --mass -1", "bare mass"),
        ("nspt --flavours 2 --mass 0,5", "decimals with a point"),
        ("nspt --flavours 2 --mass 0,nan", "finite"),
        ("nspt --flavours 2 --order 4 --mass 0,1e300 --warm-up 0", "overflowed"),
        ("nspt --step-sizes 0.5", "unstable"),
        ("nspt --step-sizes 0.1,0.1", "twice"),
        ("nspt --order 40 --steps 1000000", "at most"),
        ("nspt --size 256 --warm-up 0", "each rank needs"),
        ("nspt --no-overlap", "--layout aurora"),
        ("nspt --layout aurora", "nothing to do"),
        ("nspt --layout aurora --flavours 2", "-ppn 3"),
        (&format!("{SMALL} -o run --restart --seed 2"), "seed is 1"),
    ] {
        desk.refuses(words, &[cause]);
    }
}
