//! Gauge fields: other programs' files, and the heat bath.

use std::fs;

use anyhow::Result;

use super::{Lab, within_three_errors};
use crate::flow::{json, number};
use crate::process::finish;

/// In the header of QDP++'s NERSC file.
const FILES_PLAQUETTE: f64 = 0.0382422893;
/// Each file, the options that write its format, and its checksum.
const FILES: [(&str, &str, &str); 2] = [
    ("qdpxx_t_nersc.cfg", "--format nersc --rows 2 --precision f32", "717938df"),
    ("qdpxx_t_dprec_ildg.lime", "--format ildg", "e6ca40a6 59cdeef1"),
];
/// Boyd et al., hep-lat/9602007.
const PLAQUETTE_AT_6: f64 = 0.59368;

pub fn files(lab: &Lab) -> Result<bool> {
    println!("| File | Plaquette | Difference | Checksum | When written again | Damaged copies refused |");
    FILES.iter().try_fold(true, |all_met, &(name, format, checksum)| {
        let path = lab.data.join(name);
        let read = json(lab.command("measure").arg(&path))?;
        let plaquette = number(&read, "/files/0/plaquette")?;
        let written = json(lab.command(&format!("convert --force {format}")).arg(&path).arg("copy"))?;
        let [read, written] = [&read["files"][0], &written].map(|file| file["checksum"].as_str().unwrap_or("none"));

        let whole = fs::read(&path)?;
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        let mut refused = 0;
        for (bytes, cause) in [(&flipped[..], "checksum"), (&whole[..whole.len() / 2], "cut short")] {
            fs::write(lab.folder.join("damaged"), bytes)?;
            let ended = finish(&mut lab.command("measure damaged"))?;
            refused += usize::from(!ended.succeeded() && ended.stderr.contains(cause));
        }
        let difference = plaquette - FILES_PLAQUETTE;
        println!("| {name} | {plaquette:.12} | {difference:+.1e} | {read} | {written} | {refused} of 2 |");
        Ok(all_met && difference.abs() <= 1e-9 && [read, written] == [checksum; 2] && refused == 2)
    })
}

pub fn plaquette(lab: &Lab) -> Result<bool> {
    let result = lab.result("heatbath --size 16 --beta 6 --warm-up 100 --updates 300 --loops 0 --fresh")?;
    within_three_errors("Plaquette at β = 6.0 on 16⁴", &result, "/plaquette", PLAQUETTE_AT_6)
}
