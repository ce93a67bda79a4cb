//! The larger examples, with the balances that they must keep.

use std::fs;

use anyhow::Result;

use super::{Lab, compare, number, rows};
use crate::host::root;
use crate::report;

pub fn keep_picture(lab: &Lab, example: &str) -> Result<()> {
    fs::copy(lab.output(example, "picture1.png"), root().join(format!("docs/lbm-{example}.png")))?;
    Ok(())
}

pub fn run(lab: &Lab) -> Result<bool> {
    report::table("Examples", &["Quantity", "Found", "Must equal", "Error"]);
    let mut met = true;
    for count in [32, 256] {
        let example = format!("agglomerate-{count}");
        let summary = lab.solve(&example, &[])?;
        let spheres = rows(&lab.output(&example, "spheres-agglomerate.csv"))?;
        let pull = |load: usize| number(&summary, &format!("/loads/{load}/force/0")).map(|force| 1e12 * force);
        let label = format!("{count} spheres: the pull on one wall in pN, against that on all else");
        met &= spheres.len() == count && compare(&label, pull(1)?, -pull(0)? - pull(2)?, 0.05);
        keep_picture(lab, &example)?;
    }
    let summary = lab.solve("porous-duct", &[])?;
    let drop = number(&summary, "/probes/before.p")? - number(&summary, "/probes/after.p")?;
    let forces = (0..5).map(|load| number(&summary, &format!("/loads/{load}/force/0"))).sum::<Result<f64>>()?;
    met &= compare(
        "Duct: the pressure drop in Pa, against the forces over the area",
        drop,
        forces / (0.028 * 0.028),
        0.05,
    );
    keep_picture(lab, "porous-duct")?;
    println!();
    Ok(report::verdict("the balances hold", met))
}
