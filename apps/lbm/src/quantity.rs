//! Physical quantities as people write them, held in SI units.

use std::fmt;
use std::str::FromStr;

use maquette_units::split_number;
use serde::de::{self, Deserialize, Deserializer};

/// A number of metres^`M` kilograms^`KG` seconds^`S`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Quantity<const M: i32, const KG: i32, const S: i32>(pub f64);

pub type Length = Quantity<1, 0, 0>;
pub type Time = Quantity<0, 0, 1>;
pub type Speed = Quantity<1, 0, -1>;
pub type Acceleration = Quantity<1, 0, -2>;
pub type Density = Quantity<-3, 1, 0>;
pub type Pressure = Quantity<-1, 1, -2>;
pub type Force = Quantity<1, 1, -2>;
pub type Tension = Quantity<0, 1, -2>;
pub type Diffusivity = Quantity<2, 0, -1>;
pub type Rate = Quantity<0, 0, -1>;

/// The powers of metres, kilograms and seconds.
pub type Dimension = [i32; 3];

pub const DYNAMIC_VISCOSITY: Dimension = [-1, 1, -1];
pub const KINEMATIC_VISCOSITY: Dimension = [2, 0, -1];

/// Units that take a prefix.
#[rustfmt::skip]
const METRIC: &[(&str, f64, Dimension)] = &[
    ("m", 1.0, [1, 0, 0]), ("g", 1e-3, [0, 1, 0]), ("s", 1.0, [0, 0, 1]), ("N", 1.0, [1, 1, -2]),
    ("Pa", 1.0, [-1, 1, -2]), ("bar", 1e5, [-1, 1, -2]), ("P", 0.1, DYNAMIC_VISCOSITY),
    ("St", 1e-4, KINEMATIC_VISCOSITY), ("l", 1e-3, [3, 0, 0]), ("L", 1e-3, [3, 0, 0]),
];
#[rustfmt::skip]
const OTHERS: &[(&[&str], f64, Dimension)] = &[
    (&["in", "inch", "inches"], 0.0254, [1, 0, 0]), (&["ft", "foot", "feet"], 0.3048, [1, 0, 0]),
    (&["metre", "meter", "metres", "meters"], 1.0, [1, 0, 0]),
    (&["centimetre", "centimeter", "centimetres", "centimeters"], 1e-2, [1, 0, 0]),
    (&["millimetre", "millimeter", "millimetres", "millimeters"], 1e-3, [1, 0, 0]), (&["micron", "microns"], 1e-6, [1, 0, 0]),
    (&["sec"], 1.0, [0, 0, 1]), (&["min"], 60.0, [0, 0, 1]), (&["h", "hr"], 3600.0, [0, 0, 1]),
    (&["mph"], 0.44704, [1, 0, -1]), (&["kn", "knot", "knots"], 1852.0 / 3600.0, [1, 0, -1]),
    (&["dyn", "dyne", "dynes"], 1e-5, [1, 1, -2]), (&["atm"], 101_325.0, [-1, 1, -2]),
];
#[rustfmt::skip]
const PREFIXES: &[(&str, f64)] = &[
    ("", 1.0), ("p", 1e-12), ("n", 1e-9), ("u", 1e-6), ("µ", 1e-6), ("μ", 1e-6), ("m", 1e-3), ("c", 1e-2),
    ("d", 0.1), ("k", 1e3),
];
#[rustfmt::skip]
const KINDS: &[(Dimension, &str, &str)] = &[
    ([1, 0, 0], "a length", "5 mm"), ([0, 0, 1], "a time", "2 s"), ([1, 0, -1], "a speed", "2 cm/s"),
    ([1, 0, -2], "an acceleration", "9.81 m/s2"), ([-3, 1, 0], "a density", "998 kg/m3"),
    ([-1, 1, -2], "a pressure", "10 Pa"), (DYNAMIC_VISCOSITY, "a dynamic viscosity", "1 mPa s"),
    (KINEMATIC_VISCOSITY, "a kinematic viscosity or a diffusivity", "1 mm2/s"),
    ([0, 1, -2], "a surface tension", "72 mN/m"), ([0, 0, -1], "a rate", "0.5 /s"),
];

/// One factor of a unit, such as `mm^2`.
fn factor(text: &str) -> Option<(f64, Dimension)> {
    let (name, power) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    let power = match power.trim_start_matches('^') {
        "" => 1,
        "²" => 2,
        "³" => 3,
        digits => i32::from(digits.parse::<i8>().ok()?),
    };
    let other = OTHERS.iter().find(|unit| unit.0.contains(&name)).map(|unit| (unit.1, unit.2));
    let (size, dimension) = other.or_else(|| {
        PREFIXES.iter().find_map(|(prefix, scale)| {
            METRIC.iter().find(|unit| Some(unit.0) == name.strip_prefix(prefix)).map(|unit| (unit.1 * scale, unit.2))
        })
    })?;
    Some((size.powi(power), dimension.map(|exponent| exponent * power)))
}

/// Everything after a slash divides.
fn unit(text: &str) -> Option<(f64, Dimension)> {
    let (mut size, mut dimension) = (1.0, [0; 3]);
    for (position, part) in text.split('/').enumerate() {
        let sign = if position == 0 { 1 } else { -1 };
        for word in part.split(|c: char| c.is_whitespace() || "*·.()".contains(c)).filter(|word| !word.is_empty()) {
            let (scale, powers) = if word == "1" && text.contains('/') { (1.0, [0; 3]) } else { factor(word)? };
            size *= scale.powi(sign);
            dimension = [0, 1, 2].map(|base| dimension[base] + sign * powers[base]);
        }
    }
    Some((size, dimension))
}

/// The value in SI units, and which of the `wanted` dimensions it has.
pub fn measure(text: &str, wanted: &[Dimension]) -> Result<(f64, Dimension), String> {
    let kind = |dimension: Dimension| KINDS.iter().find(|kind| kind.0 == dimension);
    let fail = |cause: &str| {
        let cures = wanted.iter().filter_map(|&dimension| kind(dimension));
        let cures = Vec::from_iter(cures.map(|(_, name, example)| format!("{name} like \"{example}\"")));
        Err(format!("{text:?} {cause}; write {}", cures.join(" or ")))
    };
    let (digits, rest) = split_number(text.trim());
    let Ok(number) = digits.replace('_', "").parse::<f64>() else {
        return fail("does not start with a number");
    };
    match unit(rest) {
        _ if rest.starts_with(',') => fail("has a comma in its number"),
        _ if rest.is_empty() && number == 0.0 => Ok((0.0, wanted[0])),
        _ if rest.is_empty() => fail("has no unit"),
        None => fail("has an unknown unit (letter case matters)"),
        Some((size, _)) if !(number * size).is_finite() => fail("is too large"),
        Some((size, dimension)) if wanted.contains(&dimension) => Ok((number * size, dimension)),
        Some((_, dimension)) => fail(&format!("is {}", kind(dimension).map_or("of another kind", |kind| kind.1))),
    }
}

impl<const M: i32, const KG: i32, const S: i32> Quantity<M, KG, S> {
    pub fn new(si: f64) -> Self {
        Self(si)
    }
}

impl<const M: i32, const KG: i32, const S: i32> FromStr for Quantity<M, KG, S> {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        measure(text, &[[M, KG, S]]).map(|(value, _)| Self(value))
    }
}

/// What a case file may hold where a quantity or a formula is due.
#[derive(serde::Deserialize)]
#[serde(untagged, expecting = "expected a number in SI units, or a number and its unit in quotes")]
pub enum Written {
    Number(f64),
    Text(String),
}

impl<'de, const M: i32, const KG: i32, const S: i32> Deserialize<'de> for Quantity<M, KG, S> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Written::deserialize(from)? {
            Written::Number(value) if value.is_finite() => Ok(Self(value)),
            Written::Number(value) => Err(de::Error::custom(format!("{value} is not a finite number"))),
            Written::Text(text) => text.parse().map_err(de::Error::custom),
        }
    }
}

/// A quantity or a number that is above zero.
#[derive(Clone, Copy, Debug)]
pub struct Positive<Q>(pub Q);

impl<const M: i32, const KG: i32, const S: i32> Positive<Quantity<M, KG, S>> {
    pub fn new(quantity: Quantity<M, KG, S>) -> Result<Self, String> {
        if quantity.0 > 0.0 { Ok(Self(quantity)) } else { Err("this must be above zero".into()) }
    }

    /// In SI units.
    pub fn si(self) -> f64 {
        self.0.0
    }
}

impl<const M: i32, const KG: i32, const S: i32> FromStr for Positive<Quantity<M, KG, S>> {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        Self::new(text.parse()?)
    }
}

impl<'de, const M: i32, const KG: i32, const S: i32> Deserialize<'de> for Positive<Quantity<M, KG, S>> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::new(Quantity::deserialize(from)?).map_err(de::Error::custom)
    }
}

/// A unit of length, such as `mm`, or any length, such as `0.1 in`.
pub fn length_unit(text: &str) -> Result<Positive<Length>, String> {
    if split_number(text.trim()).0.is_empty() { format!("1 {text}").parse() } else { text.parse() }
}

/// At most four significant digits.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

fn with_prefix(value: f64, unit: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let prefixes = [("", 1.0), ("m", 1e-3), ("µ", 1e-6), ("n", 1e-9), ("p", 1e-12)];
    let (prefix, size) = prefixes.into_iter().find(|prefix| value.abs() >= 0.99995 * prefix.1).unwrap_or(prefixes[0]);
    f.pad(&format!("{} {prefix}{unit}", short(value / size)))
}

macro_rules! display {
    ($($type:ty: $unit:literal),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                with_prefix(self.0, $unit, f)
            }
        }
    )*};
}

display!(Length: "m", Time: "s", Speed: "m/s", Pressure: "Pa", Force: "N");

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn units_have_their_sizes() {
        let close = |text: &str, dimension, value: f64| {
            assert!((measure(text, &[dimension]).unwrap().0 / value - 1.0).abs() < 1e-12, "{text}");
        };
        close("2 cm/s", [1, 0, -1], 0.02);
        close("36km/h", [1, 0, -1], 10.0);
        close("-3 m s^-1", [1, 0, -1], -3.0);
        close("5 µm", [1, 0, 0], 5e-6);
        close("2 min", [0, 0, 1], 120.0);
        close("1 g/cm³", [-3, 1, 0], 1000.0);
        for text in ["1 mPa·s", "1 cP", "1e-3 Pa.s", "0.001 kg/(m s)"] {
            close(text, DYNAMIC_VISCOSITY, 1e-3);
        }
        close("1 cSt", KINEMATIC_VISCOSITY, 1e-6);
        assert_eq!(length_unit("millimeters").unwrap().si(), 1e-3);
        assert_eq!(length_unit("inch").unwrap().si(), 0.0254);
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [("2", "no unit"), ("2,5 m/s", "comma"), ("2 cm", "is a length"), ("2 MM/S", "case")] {
            let error = text.parse::<Speed>().unwrap_err();
            assert!(error.contains(cause) && error.contains("like \"2 cm/s\""), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_shown_reads_back(exponent in -15.0..9.0) {
            let speed: Speed = Quantity(10_f64.powf(exponent));
            prop_assert!((speed.to_string().parse::<Speed>().unwrap().0 / speed.0 - 1.0).abs() < 1e-3);
        }

        #[test]
        fn any_text_is_finite_or_refused(text in "[-0-9.e]{0,6} ?[a-zµ²/^ 0-9-]{0,10}") {
            prop_assert!(text.parse::<Length>().ok().is_none_or(|length| length.0.is_finite()));
        }
    }
}
