//! The tables of a case with a free surface.

use maquette_units::split_number;
use serde::Deserialize;

use crate::quantity::{Diffusivity, Length, Positive, Pressure, Rate, Tension, Time, Written};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Surface {
    /// By default that of a named liquid.
    pub tension: Option<Tension>,
    pub contact_angle: Option<Degrees>,
    /// The absolute pressure of the gas around.
    pub ambient: Option<Positive<Pressure>>,
    pub disjoining: Option<Disjoining>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct Degrees(pub f64);

impl TryFrom<Written> for Degrees {
    type Error = &'static str;
    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let degrees = match written {
            Written::Number(degrees) => Some(degrees),
            Written::Text(text) => {
                let (digits, unit) = split_number(text.trim());
                digits.parse().ok().filter(|_| ["", "°", "deg", "degrees"].contains(&unit.trim()))
            }
        };
        degrees.map(Self).ok_or("an angle is in degrees; write it like 60 or \"60°\"")
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disjoining {
    pub pressure: Positive<Pressure>,
    pub range: Option<Positive<Length>>,
}

/// A concentration is the volume that the gas would have at the ambient pressure, over that of the liquid.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dissolved {
    pub diffusivity: Positive<Diffusivity>,
    pub solubility: f64,
    /// By default the liquid starts saturated.
    pub concentration: Option<f64>,
    #[serde(default)]
    pub law: Law,
    #[serde(default)]
    pub source: Rate,
    pub source_until: Option<Positive<Time>>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Law {
    #[default]
    #[serde(alias = "Henry")]
    Henry,
    #[serde(alias = "Sieverts")]
    Sieverts,
}
