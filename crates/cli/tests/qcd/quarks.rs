//! `pion`, `propagator` and `bench`, and the example of `docs/qcd-dirac.md`.

use std::f64::consts::PI;
use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{BINARY, Desk, near, repository};

const FIELDS: &str = "f/field-00000011.lime f/field-00000012.lime";
const QUARK: &str = "--kappa 0.1 --tolerance 1e-6";
const THIRD: &str = "f/field-00000013.lime";

fn ensemble() -> Desk {
    let desk = Desk::with("notes", "");
    desk.json("heatbath --size 4x8 --beta 5.7 --warm-up 10 --updates 3 --save-every 1 -o f");
    desk
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// For each spatial momentum, 12 × the squares of the propagator's parts along 1 and each γ.
fn free_correlator(edge: u32, times: u32, mass: f64, time: f64) -> f64 {
    let each = |mode: u32| {
        let p = [1, edge, edge * edge].map(|stride| 2.0 * PI * f64::from(mode / stride % edge) / f64::from(edge));
        let [cosines, squares] = [p.map(f64::cos), p.map(|p| p.sin().powi(2))].map(|terms| terms.iter().sum::<f64>());
        let mut parts = [0.0; 3];
        for energy in (0..times).map(|n| PI * f64::from(2 * n + 1) / f64::from(times)) {
            let scalar = mass + 4.0 - cosines - energy.cos();
            let weight = 1.0 / (f64::from(times) * (scalar * scalar + squares + energy.sin().powi(2)));
            let (sine, cosine) = (energy * time).sin_cos();
            let terms = [scalar * cosine, squares.sqrt() * cosine, energy.sin() * sine];
            parts.iter_mut().zip(terms).for_each(|(part, term)| *part += weight * term);
        }
        12.0 * parts.iter().map(|part| part * part).sum::<f64>()
    };
    (0..edge.pow(3)).map(each).sum::<f64>() / f64::from(edge.pow(3))
}

#[test]
fn the_free_pion_is_the_sum_over_momenta() {
    let result = Desk::with("notes", "").json("pion --free 4x10 --mass 0.3 --origin 1,2,3,7 --sources 2");
    for time in 0..10 {
        near(result["correlator"][time]["value"].clone(), free_correlator(4, 10, 0.3, time as f64), 1e-9);
    }
}

#[test]
fn the_array_holds_the_propagator() {
    let desk = ensemble();
    let result = desk.json(&format!("propagator {THIRD} --kappa 0.12 --origin 3,0,1,0 -o s.npy"));
    let bytes = desk.read("s.npy");
    let (header, data) = bytes.split_at(10 + usize::from(bytes[8]));
    assert!(header.starts_with(b"\x93NUMPY") && String::from_utf8_lossy(header).contains("(4, 3, 8, 4, 4, 4, 4, 3)"));
    let values = Vec::from_iter(data.as_chunks().0.iter().copied().map(f64::from_le_bytes));
    assert_eq!(values.len(), 12 * 512 * 24);
    for (time, expected) in numbers(&result["correlator"]).into_iter().enumerate() {
        near(values.chunks(64 * 24).skip(time).step_by(8).flatten().map(|x| x * x).sum::<f64>(), expected, 1e-12);
    }
    desk.refuses("propagator --free 2 --mass 1 -o s.npy", &["--force"]);
    let output = desk.command("propagator --free 2 --mass 1 -o s.npy --force").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("Correlator") && desk.read("s.npy").len() < bytes.len());
    // At its source it is close to 2κ times the identity.
    (0..12).for_each(|column| near(values[(column * 512 + 16 + 3) * 24 + 2 * column], 0.24, 0.1));
}

#[test]
fn a_run_goes_on_with_more_fields_and_on_other_ranks() {
    let desk = ensemble();
    let whole = desk.json(&format!("pion {FIELDS} {THIRD} {QUARK} -o whole"));
    assert!(whole["pion_mass"]["error"].as_f64().unwrap() > 0.0);
    desk.json(&format!("pion {FIELDS} {QUARK} -o parts --threads 2"));
    desk.refuses(&format!("pion {THIRD} {FIELDS} {QUARK} -o parts --restart"), &["not field 1", "same order"]);
    desk.refuses(&format!("pion {THIRD} {FIELDS} {QUARK} -o parts"), &["not field 1", "--fresh"]);
    desk.refuses(&format!("pion {FIELDS} --kappa 0.14 -o parts --restart"), &["kappa"]);
    let words = format!("pion {FIELDS} {THIRD} {QUARK} -o parts --restart --split 1x2x1x3 --no-overlap");
    let mut simulated = Command::new(env!("CARGO_BIN_EXE_maquette"));
    simulated
        .args(["run", "-m", "aurora-science", "-n", "6", BINARY])
        .args(words.split(' '))
        .current_dir(desk.path(""));
    let output = simulated.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    for file in ["summary.json", "correlator.csv", "correlator.svg", "mass.svg"] {
        assert!(desk.read(&format!("parts/{file}")) == desk.read(&format!("whole/{file}")), "{file}");
    }
}

#[test]
fn ctrl_c_keeps_the_solves_that_are_done() {
    let (desk, words) = (Desk::with("notes", ""), "pion --free 4x256 --mass 0.1 --sources 256 -o run");
    let mut command = desk.command(&format!("{words} --checkpoint-every 0"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while !desk.path("run/checkpoint").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        sleep(Duration::from_millis(1));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let error = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(error.contains("stopped") && error.contains("--restart"), "{error}");
    desk.refuses(&format!("{words} --restart --max-iterations 1"), &["in 1 iterations", "steps are done"]);
}

#[test]
fn mistakes_are_refused_with_their_cure() {
    let desk = ensemble();
    for (words, parts) in [
        ("pion --kappa 0.1", &["FILE"][..]),
        ("pion --free 4", &["--kappa", "--mass"]),
        ("pion --free 4 --kappa 0,15", &["a point for decimals"]),
        ("pion --free 4 --mass 1 --origin 0,0,0,4", &["outside", "from 0"]),
        ("pion --free 4 --mass 1 --fit 1-3", &["folded", "--fit"]),
        ("pion --free 4 --mass 1 --sources 5", &["--sources"]),
        ("pion --free 2 --mass 0 --boundary periodic", &["singular", "--boundary"]),
        ("pion notes --mass 1", &["notes"]),
        (&format!("pion {THIRD} ./{THIRD} --mass 1"), &["the same field"]),
        (&format!("pion {THIRD} --mass 0 --max-iterations 2"), &[THIRD, "--solver cg"]),
        (&format!("propagator {THIRD} --mass 0 --precision f32 --tolerance 1e-12"), &["rounding", "--tolerance"]),
        (&format!("propagator --free 4 --mass 1 -o {THIRD}"), &[".npy"]),
        ("bench --size 7", &["even"]),
        ("bench --size 1024", &["smaller lattice"]),
    ] {
        desk.refuses(words, parts);
    }
}

#[test]
fn a_correlator_that_the_residual_cannot_resolve_is_warned_of() {
    for (options, is_faint) in [("--mass 0.1", false), ("--mass 9", true)] {
        let output = Desk::with("notes", "").command(&format!("pion --free 2x32 {options}")).output().unwrap();
        assert!(output.status.success());
        assert_eq!(String::from_utf8(output.stderr).unwrap().contains("lower --tolerance"), is_faint);
    }
}

#[test]
fn bench_counts_1320_flops_a_site() {
    let desk = Desk::with("notes", "");
    let gains = ["f64 --threads 1", "f64 --threads 2", "f32"].map(|options| {
        let result = desk.json(&format!("bench --size 6x10 --applications 3 --precision {options}"));
        near(result["gflops"].clone(), 3.0 * 1320e-9 * 2160.0 / result["seconds"].as_f64().unwrap(), 1e-12);
        result["gain"].as_f64().unwrap()
    });
    assert_eq!(gains[0], gains[1]);
    near(gains[2], gains[0], 1e-6);
    // On random links, each of the 56 paths of two hops adds 4κ⁴ to the square, or 8κ⁴ if it is straight.
    near(gains[0].powi(2) - 1.0, (48.0 * 4.0 + 8.0 * 8.0) * 0.125_f64.powi(4), 0.1);
}

#[test]
fn the_manuals_example_prints_what_it_shows() {
    let page = fs::read_to_string(repository("docs/qcd-dirac.md")).unwrap();
    let session = page.split("```").nth(1).unwrap();
    let desk = Desk::with("notes", "");
    let binaries = std::path::Path::new(BINARY).parent().unwrap().display();
    for (line, shown) in session.split("\n$ ").skip(1).map(|part| part.split_once('\n').unwrap_or((part, ""))) {
        let script = format!("PATH='{binaries}':$PATH; {line}");
        let output = Command::new("sh").args(["-c", &script]).current_dir(desk.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8(output.stdout).unwrap();
        shown
            .lines()
            .filter(|&line| line != "...")
            .for_each(|line| assert!(printed.contains(line), "{line}\n{printed}"));
    }
}
