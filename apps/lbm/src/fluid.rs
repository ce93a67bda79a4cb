//! Newtonian fluids.

use std::str::FromStr;

use serde::Deserialize;

use crate::quantity::{DYNAMIC_VISCOSITY, Density, KINEMATIC_VISCOSITY, Positive, Speed, measure};

/// In SI units.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Fluid {
    pub density: f64,
    /// Kinematic.
    pub viscosity: f64,
    /// Of a named liquid's surface against air.
    pub tension: Option<f64>,
    sound_speed: Option<f64>,
}

/// At 20 °C and one atmosphere.
const NAMED: [(&str, Fluid); 2] = [
    ("water", Fluid { density: 998.2, viscosity: 1.002e-3 / 998.2, tension: Some(0.0728), sound_speed: Some(1482.0) }),
    ("air", Fluid { density: 1.204, viscosity: 1.813e-5 / 1.204, tension: None, sound_speed: Some(343.0) }),
];

impl Fluid {
    /// The viscosity's unit says whether it is dynamic or kinematic.
    pub fn new(density: Positive<Density>, viscosity: &str) -> Result<Self, String> {
        let (value, dimension) = measure(viscosity, &[DYNAMIC_VISCOSITY, KINEMATIC_VISCOSITY])?;
        if value <= 0.0 {
            return Err("the viscosity must be above zero".into());
        }
        let viscosity = if dimension == DYNAMIC_VISCOSITY { value / density.si() } else { value };
        Ok(Self { density: density.si(), viscosity, tension: None, sound_speed: None })
    }

    /// Refuses a speed at which the real fluid is compressed.
    pub fn check_incompressible(&self, speed: Speed) -> anyhow::Result<()> {
        let mach = self.sound_speed.map_or(0.0, |sound| speed.0 / sound);
        anyhow::ensure!(mach <= 0.3, "{speed} is Mach {mach:.2} in this fluid, and the solver holds up to Mach 0.3");
        Ok(())
    }
}

/// A name, or a density and a viscosity with a comma between them.
impl FromStr for Fluid {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((density, viscosity)) = text.split_once(',') {
            return Self::new(density.parse()?, viscosity);
        }
        let named = NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        named.map(|named| named.1).ok_or_else(|| {
            format!(
                "{text:?} is not a known fluid; write water, air, or a density and a viscosity: \"870 kg/m3, 30 mPa s\""
            )
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a fluid's name, or a table with its density and viscosity")]
struct Properties {
    density: Positive<Density>,
    viscosity: toml::Value,
}

impl TryFrom<toml::Value> for Fluid {
    type Error = String;
    fn try_from(value: toml::Value) -> Result<Self, String> {
        if let Some(text) = value.as_str() {
            return text.parse();
        }
        let Properties { density, viscosity } = value.try_into().map_err(|error| error.to_string())?;
        Self::new(density, &viscosity.as_str().map_or_else(|| viscosity.to_string(), str::to_owned))
    }
}
