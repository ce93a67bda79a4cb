//! `maquette-lbm bench`.

use serde_json::json;

use crate::support::{Desk, near};

#[test]
fn the_rate_is_the_updates_over_the_time() {
    for case in ["periodic", "channel"] {
        let rates = Desk::case("").json(&format!("bench --size 9x8x7 --precision f32 --case {case} --steps 10"));
        assert_eq!([&rates["case"], &rates["size"], &rates["steps"]], [&json!(case), &json!([9, 8, 7]), &json!(10)]);
        near(rates["mlups"].clone(), 5040e-6 / rates["seconds"].as_f64().unwrap(), 1e-9);
    }
}

#[test]
fn a_dam_break_counts_only_its_wet_cells() {
    let rates = Desk::case("").json("bench --size 20 --case dam-break --steps 1");
    near(rates["mlups"].clone(), 8.0 * 20.0 * 16.0 * 1e-6 / rates["seconds"].as_f64().unwrap(), 1e-9);
}

#[test]
fn a_size_that_cannot_run_is_refused() {
    let desk = Desk::case("");
    desk.refuses("bench --size 0", &["whole number of cells"]);
    desk.refuses("bench --size 9999999999", &["smaller --size"]);
}
