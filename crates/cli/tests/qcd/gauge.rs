//! `heatbath`, `measure` and `convert`.

use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{BINARY, Desk, repository};

const SMALL: &str = "heatbath --size 4x4x4x6 --start hot --warm-up 2 --loops-every 2";

fn desk() -> Desk {
    Desk::with("notes.txt", "not a field")
}

fn outputs(desk: &Desk, folder: &str) -> [Vec<u8>; 4] {
    ["checkpoint", "summary.json", "plaquette.csv", "loops.csv"].map(|file| desk.read(&format!("{folder}/{file}")))
}

#[test]
fn the_manual_prints_what_it_shows() {
    let (desk, page) = (desk(), fs::read_to_string(repository("docs/qcd.md")).unwrap());
    let examples = Vec::from_iter(page.split("```").flat_map(|block| block.split("\n$ maquette-qcd ").skip(1)));
    assert!(examples.len() >= 3);
    for (line, shown) in examples.iter().map(|example| example.split_once('\n').unwrap()) {
        let output = desk.command(line).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().trim_end(), shown.trim_end(), "{line}");
    }
}

#[test]
fn restarts_threads_and_ranks_change_no_bit() {
    let desk = desk();
    desk.json(&format!("{SMALL} --updates 9 -o whole"));
    desk.json(&format!("{SMALL} --updates 1 -o parts"));
    desk.json(&format!("{SMALL} --updates 4 -o parts --restart --threads 3"));
    let ranks = Command::new(env!("CARGO_BIN_EXE_maquette"))
        .args(["run", "-m", "aurora-science", "-n", "6", BINARY])
        .args(format!("{SMALL} --updates 9 -o parts --restart").split(' '))
        .current_dir(desk.path(""))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&ranks.stdout).contains("ranks: 6"), "{ranks:?}");
    assert!(outputs(&desk, "parts") == outputs(&desk, "whole"));
}

#[test]
fn ctrl_c_and_a_kill_lose_nothing() {
    for signal in [Signal::INT, Signal::KILL] {
        let desk = desk();
        let mut command = desk.command(&format!("{SMALL} --updates 1000000 -o cut --checkpoint-every 0"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        while !desk.path("cut/checkpoint").exists() {
            assert_eq!(child.try_wait().unwrap(), None);
            sleep(Duration::from_millis(1));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert_eq!(said.contains("--restart"), signal == Signal::INT, "{said}");
        desk.refuses(&format!("{SMALL} --updates 1000000 -o cut"), &["unfinished", "--restart", "--fresh"]);
        // More than it has done, since each step adds over 20 bytes to those of the field.
        let updates = (desk.read("cut/checkpoint").len() - 384 * 576) / 20;
        desk.json(&format!("{SMALL} --updates {updates} -o cut --restart"));
        desk.json(&format!("{SMALL} --updates {updates} -o whole"));
        assert!(outputs(&desk, "cut") == outputs(&desk, "whole"));
    }
}

#[test]
fn a_run_does_not_replace_another_unasked() {
    let desk = desk();
    desk.refuses(&format!("{SMALL} -o run --restart"), &["there is no run/checkpoint"]);
    desk.json(&format!("{SMALL} --updates 4 --save-every 2 -o run"));
    desk.refuses(&format!("{SMALL} -o run --beta 5.7"), &["beta is 6.0", "5.7", "--fresh"]);
    desk.refuses(&format!("{SMALL} -o run --updates 3"), &["holds 6 steps"]);
    desk.refuses(&format!("{SMALL} -o run --updates 4"), &["saved fields"]);
    desk.refuses("heatbath -o run --fresh --start run/field-00000004.lime", &["the first field"]);
    assert!(desk.path("run/field-00000006.lime").exists());
    desk.json(&format!("{SMALL} --updates 1 -o run --beta 5.7 --fresh"));
    assert!(!desk.path("run/field-00000006.lime").exists());
}

#[test]
fn a_run_without_a_checkpoint_is_not_replaced_unasked() {
    let (desk, words) = (desk(), format!("{SMALL} --updates 1 -o run"));
    desk.json(&format!("{words} --beta 5"));
    desk.json(&format!("{words} --beta 5.7 --fresh --no-checkpoint"));
    desk.refuses(&format!("{words} --beta 5 --restart"), &["there is no run/checkpoint"]);
    desk.refuses(&words, &["beta is 5.7", "--fresh"]);
    desk.refuses("pion --free 2 --mass 1 -o run", &["another command"]);
    desk.json(&format!("{words} --beta 5.7"));
}

#[test]
fn fields_that_repeat_or_are_out_of_order_are_warned_of() {
    let desk = desk();
    desk.json(&format!("{SMALL} --updates 2 --save-every 1 -o run"));
    for (numbers, expected) in [([3, 4], [false, false]), ([4, 3], [true, false]), ([3, 3], [false, true])] {
        let files = numbers.map(|number| format!("run/field-{number:08}.lime")).join(" ");
        let said = String::from_utf8(desk.command(&format!("measure {files}")).output().unwrap().stderr).unwrap();
        assert_eq!(["was made before", "the same field"].map(|doubt| said.contains(doubt)), expected, "{said}");
    }
}

#[test]
fn saved_fields_measure_as_they_did_in_the_run() {
    let desk = desk();
    let run = desk.json(&format!("{SMALL} --updates 4 --save-every 2 --format nersc --planes time -o run"));
    desk.json("convert run/field-00000006.nersc last");
    let files = desk.json("measure run/field-00000004.nersc last --planes time --plot loops.svg");
    assert_eq!(files["files"][1]["format"]["container"], "ildg");
    assert_eq!(files["files"][1]["plaquette"], run["last_plaquette"]);
    assert_eq!(files["wilson_loops"], run["wilson_loops"]);
    assert!(desk.read("loops.svg") == desk.read("run/loops.svg"));
    let again = desk.json("heatbath --start run/field-00000004.nersc --warm-up 0 --updates 2");
    assert_eq!(again["last_plaquette"], run["last_plaquette"]);
}

#[test]
fn a_warm_up_that_is_too_short_is_noticed() {
    let (desk, words) = (desk(), "heatbath --size 4 --updates 100 --over-relax 0 --start hot -o run");
    assert_eq!(desk.json(&format!("{words} --warm-up 0"))["drifts"], true);
    assert_eq!(desk.json(&format!("{words} --warm-up 100 --restart"))["drifts"], false);
}

#[test]
fn mistakes_are_refused_with_their_cure() {
    let desk = desk();
    desk.json(&format!("{SMALL} --updates 1 --save-every 1 -o run"));
    desk.json("convert run/field-00000003.lime a.cfg");
    let mut damaged = desk.read("a.cfg");
    *damaged.last_mut().unwrap() ^= 1;
    fs::write(desk.path("b.cfg"), damaged).unwrap();
    for (words, cause) in [
        ("heatbath --size 5", "must be even"),
        ("heatbath --size 4x4x4", "16x32"),
        ("heatbath --size 1024", "each rank needs"),
        ("heatbath --beta 5,7", "a point for decimals"),
        ("heatbath --size 4 --loops 4", "lower --loops"),
        ("heatbath --save-every 501", "no field would be saved"),
        ("heatbath --size 8 --start a.cfg", "leave out --size"),
        ("heatbath --split 2x1x1x1", "cannot split"),
        ("heatbath -o notes.txt", "cannot write"),
        ("heatbath --start colld", "cold, hot, or"),
        ("heatbath --precision f32", "add --save-every"),
        ("measure b.cfg --plot notes.txt/loops.svg", "cannot write"),
        ("measure b.cfg --plot loops.svg --loops 0", "nothing to plot"),
        ("measure notes.txt", "neither NERSC"),
        ("measure run", "not a plain file"),
        ("measure run/checkpoint", "--save-every"),
        ("measure a.cfg b.cfg", "cannot read b.cfg: it is damaged: its checksum"),
        ("measure --json a.cfg b.cfg", "is not JSON"),
        ("measure --plot a.cfg b.cfg", ".svg"),
        ("convert a.cfg b.cfg", "--force"),
        ("convert a.cfg c.lime --rows 2", "--format nersc"),
    ] {
        desk.refuses(words, &[cause]);
    }
    desk.json("convert b.cfg b.cfg --force --ignore-checksum");
    desk.json("measure b.cfg");
}
