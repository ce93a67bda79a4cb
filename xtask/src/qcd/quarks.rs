//! Wilson quarks on another program's field.

use anyhow::Result;

use super::Lab;
use crate::flow::{json, number};

const FILES: [&str; 2] = ["qdpxx_t_dprec_ildg.lime", "qdpxx_t_nersc.cfg"];
/// A file, options, the largest residual, and how far the correlator may be from the first row's. The second file has the
/// first one's links in single precision.
const WAYS: [(usize, &str, f64, f64); 7] = [
    (0, "--solver cg --precision f64", 1e-12, 0.0),
    (0, "--solver cg --precision mixed", 1e-12, 1e-9),
    (0, "--solver cg --precision f32", 1e-6, 1e-4),
    (0, "--solver bicgstab --precision f64", 1e-12, 1e-9),
    (0, "--solver bicgstab --precision mixed", 1e-12, 1e-9),
    (0, "--solver bicgstab --precision f32", 1e-6, 1e-4),
    (1, "--solver bicgstab --precision mixed", 1e-12, 1e-6),
];

pub fn solvers(lab: &Lab) -> Result<bool> {
    println!("| File | Options | Iterations | True residual | C(2) | Difference |");
    let (mut first, mut all_met) = (None, true);
    for (file, options, tolerance, slack) in WAYS {
        let result = json(lab.command(&format!("propagator --kappa 0.2 {options}")).arg(lab.data.join(FILES[file])))?;
        let [iterations, residual, far] = ["/iterations", "/residual", "/correlator/2"].map(|key| number(&result, key));
        let (iterations, residual, far) = (iterations?, residual?, far?);
        let difference = far / *first.get_or_insert(far) - 1.0;
        println!("| {} | `{options}` | {iterations} | {residual:.1e} | {far:.12} | {difference:+.1e} |", FILES[file]);
        all_met &= residual <= tolerance && difference.abs() <= slack;
    }
    Ok(all_met)
}
