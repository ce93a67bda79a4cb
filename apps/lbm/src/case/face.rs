//! The conditions on the six faces of the domain.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::formula::SpeedFormula;
use super::{Axis, Vector};
use crate::quantity::{Pressure, Speed};

pub const FACE_NAMES: [[&str; 2]; 3] = [["x_min", "x_max"], ["y_min", "y_max"], ["z_min", "z_max"]];

const CHOICES: &str = "a face is \"wall\", \"slip\", \"periodic\", \"outlet\", \"vent\", { wall = [velocity] }, \
                       { inlet = speed or [velocity], profile = \"uniform\" or \"parabolic\" } or { outlet = pressure }";

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Face {
    Periodic,
    Slip,
    /// A wall that lets gas through.
    Vent,
    Wall(Vector<Speed>),
    Inlet(Inflow),
    Outlet(Pressure),
}

#[derive(Clone, Debug)]
pub enum Inflow {
    /// The mean speed into the domain.
    Normal(Speed, Profile),
    Formulas(Vector<SpeedFormula>),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Uniform,
    Parabolic,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    wall: Option<Vector<Speed>>,
    inlet: Option<toml::Value>,
    profile: Option<Profile>,
    outlet: Option<Pressure>,
}

impl TryFrom<toml::Value> for Face {
    type Error = String;
    fn try_from(value: toml::Value) -> Result<Self, String> {
        let cause = |error: toml::de::Error| error.to_string();
        match value.as_str().map(str::to_lowercase).as_deref() {
            Some("periodic") => return Ok(Self::Periodic),
            Some("slip") => return Ok(Self::Slip),
            Some("vent") => return Ok(Self::Vent),
            Some("wall") => return Ok(Self::Wall(Vector::default())),
            Some("outlet") => return Ok(Self::Outlet(Pressure::default())),
            _ if !value.is_table() => return Err(CHOICES.into()),
            _ => {}
        }
        let Keys { wall, inlet, profile, outlet } = value.try_into().map_err(cause)?;
        match (wall, inlet, profile, outlet) {
            (Some(velocity), None, None, None) => Ok(Self::Wall(velocity)),
            (None, None, None, Some(pressure)) => Ok(Self::Outlet(pressure)),
            (None, Some(parts @ toml::Value::Array(_)), None, None) => {
                Ok(Self::Inlet(Inflow::Formulas(parts.try_into().map_err(cause)?)))
            }
            (None, Some(speed), _, None) if !speed.is_array() => {
                Ok(Self::Inlet(Inflow::Normal(speed.try_into().map_err(cause)?, profile.unwrap_or(Profile::Uniform))))
            }
            _ => Err(CHOICES.into()),
        }
    }
}

/// An axis sets both of its faces, and a face's own key overrides that.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Faces {
    x: Option<Face>,
    y: Option<Face>,
    z: Option<Face>,
    x_min: Option<Face>,
    x_max: Option<Face>,
    y_min: Option<Face>,
    y_max: Option<Face>,
    z_min: Option<Face>,
    z_max: Option<Face>,
}

impl Faces {
    /// By axis, low side first. What is not named is a wall.
    pub fn resolve(&self, flat: bool) -> Result<[[Face; 2]; 3]> {
        let pair = |both: &Option<Face>, sides: [&Option<Face>; 2]| {
            sides.map(|side| side.clone().or(both.clone()).unwrap_or(Face::Wall(Vector::default())))
        };
        let mut faces = [
            pair(&self.x, [&self.x_min, &self.x_max]),
            pair(&self.y, [&self.y_min, &self.y_max]),
            pair(&self.z, [&self.z_min, &self.z_max]),
        ];
        if flat {
            let unnamed = [&self.z, &self.z_min, &self.z_max].iter().all(|face| face.is_none());
            ensure!(unnamed, "a flat case has no z faces\nhelp: remove them, or give domain.size a third value");
            faces[2] = [Face::Periodic, Face::Periodic];
        }
        for ((axis, pair), names) in Axis::ALL.into_iter().zip(&faces).zip(FACE_NAMES) {
            let [low, high] = pair.each_ref().map(|face| matches!(face, Face::Periodic));
            ensure!(low == high, "only one {0} face is periodic\nhelp: write {0} = \"periodic\" alone", axis.name());
            for (face, name) in pair.iter().zip(names) {
                let through = matches!(face, Face::Wall(velocity) if velocity.si()[axis.index()] != 0.0);
                ensure!(
                    !through,
                    "the wall {name} moves along {}\nhelp: a wall only slides; use an inlet",
                    axis.name()
                );
            }
        }
        Ok(faces)
    }
}
