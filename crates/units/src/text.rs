//! Quantities as people write them: a number and a unit.

use std::fmt;
use std::str::FromStr;

use crate::{Bandwidth, Bytes, FlopRate, Power, Time};

/// Why a text is not a quantity, and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// What is wrong.
    pub cause: String,
    /// How to put it right.
    pub suggestion: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.suggestion)
    }
}

impl std::error::Error for ParseError {}

/// A unit's spelling, and its size in seconds, bytes, flops or watts.
type Unit = (&'static str, f64);

struct Kind {
    name: &'static str,
    example: &'static str,
    /// The units of output, from the smallest.
    shown: &'static [Unit],
    /// Other spellings of input.
    accepted: &'static [Unit],
    /// Whether each spelling is followed by "/s".
    per_second: bool,
    largest: f64,
}

const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const GIB: f64 = MIB * KIB;
const TIB: f64 = GIB * KIB;
const PIB: f64 = TIB * KIB;

#[rustfmt::skip]
const DECIMAL_BYTES: &[Unit] =
    &[("B", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12), ("PB", 1e15)];
#[rustfmt::skip]
const BINARY_BYTES: &[Unit] =
    &[("B", 1.0), ("KiB", KIB), ("MiB", MIB), ("GiB", GIB), ("TiB", TIB), ("PiB", PIB)];

#[rustfmt::skip]
const TIME: Kind = Kind {
    name: "a time",
    example: "5.2 us",
    shown: &[("ps", 1e-12), ("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("d", 86400.0)],
    accepted: &[
        ("µs", 1e-6), ("μs", 1e-6), ("usec", 1e-6), ("nsec", 1e-9), ("msec", 1e-3), ("sec", 1.0), ("second", 1.0), ("seconds", 1.0),
        ("m", 60.0), ("minute", 60.0), ("minutes", 60.0), ("hour", 3600.0), ("hours", 3600.0), ("day", 86400.0), ("days", 86400.0),
    ],
    per_second: false,
    largest: u64::MAX as f64 / 1e12,
};
#[rustfmt::skip]
const SIZE: Kind = Kind {
    name: "a size",
    example: "2 GiB",
    shown: BINARY_BYTES,
    accepted: &[("byte", 1.0), ("bytes", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12), ("PB", 1e15)],
    per_second: false,
    largest: u64::MAX as f64,
};
#[rustfmt::skip]
const BANDWIDTH: Kind = Kind {
    name: "a bandwidth",
    example: "425 MB/s",
    shown: DECIMAL_BYTES,
    accepted: &[
        ("KiB", KIB), ("MiB", MIB), ("GiB", GIB), ("TiB", TIB), ("PiB", PIB),
        ("bit", 0.125), ("kbit", 125.0), ("Mbit", 125e3), ("Gbit", 125e6), ("Tbit", 125e9),
        ("b", 0.125), ("kb", 125.0), ("Mb", 125e3), ("Gb", 125e6), ("Tb", 125e9),
        ("Kib", KIB / 8.0), ("Mib", MIB / 8.0), ("Gib", GIB / 8.0), ("Tib", TIB / 8.0),
    ],
    per_second: true,
    largest: f64::MAX,
};
#[rustfmt::skip]
const FLOP_RATE: Kind = Kind {
    name: "a speed",
    example: "3.4 GFlop/s",
    shown: &[("Flop", 1.0), ("kFlop", 1e3), ("MFlop", 1e6), ("GFlop", 1e9), ("TFlop", 1e12), ("PFlop", 1e15), ("EFlop", 1e18)],
    accepted: &[],
    per_second: true,
    largest: f64::MAX,
};
const POWER: Kind = Kind {
    name: "a power",
    example: "500 W",
    shown: &[("mW", 1e-3), ("W", 1.0), ("kW", 1e3), ("MW", 1e6)],
    accepted: &[],
    per_second: false,
    largest: f64::MAX,
};

/// A quantity, for which a bare number is in `unit`.
pub fn parse_in<T: FromStr<Err = ParseError>>(unit: &str, text: &str) -> Result<T, ParseError> {
    if text.parse::<f64>().is_ok() { format!("{text} {unit}").parse() } else { text.parse() }
}

/// A share, to the nearest per cent.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// The number that `text` starts with, as text, and the rest.
pub fn split_number(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let in_number = |at: usize| match bytes[at] {
        b'0'..=b'9' | b'.' | b'_' | b'+' | b'-' => true,
        b'e' | b'E' => matches!(bytes.get(at + 1), Some(b'0'..=b'9' | b'+' | b'-')),
        _ => false,
    };
    let end = (0..bytes.len()).find(|&at| !in_number(at));
    text.split_at(end.unwrap_or(bytes.len()))
}

impl Kind {
    fn suffix(&self) -> &'static str {
        if self.per_second { "/s" } else { "" }
    }

    /// The sizes that `unit` may stand for. Letter case matters only where it tells two units apart.
    fn meanings(&self, unit: &str) -> Vec<f64> {
        let lower = unit.to_ascii_lowercase();
        let endings: &[&str] = if self.per_second { &["s/s", "/s", "/sec", "ps", "s"] } else { &[""] };
        let stems = endings.iter().filter_map(|ending| Some(&unit[..lower.strip_suffix(ending)?.len()]));
        let mut meanings = stems.map(|stem| {
            // A capital K is common, and can only be kilo.
            let exact = |unit: &&Unit| unit.0 == stem || unit.0 == stem.replacen('K', "k", 1);
            let units = || self.shown.iter().chain(self.accepted);
            match units().find(exact) {
                Some(unit) => vec![unit.1],
                None => units().filter(|unit| unit.0.eq_ignore_ascii_case(stem)).map(|unit| unit.1).collect(),
            }
        });
        meanings.find(|sizes| !sizes.is_empty()).unwrap_or_default()
    }

    /// What is wrong with a unit that has no single meaning.
    fn fault(&self, unit: &str) -> String {
        let kinds = [TIME, SIZE, BANDWIDTH, FLOP_RATE, POWER];
        match kinds.iter().find(|kind| !kind.meanings(unit).is_empty()) {
            _ if unit.is_empty() => "has no unit".into(),
            _ if self.meanings(unit).len() > 1 && self.per_second => "could be bits or bytes".into(),
            _ if self.meanings(unit).len() > 1 => "could be milli or mega".into(),
            Some(other) => format!("is {}, not {}", other.name, self.name),
            None => format!("has no known unit of {}", self.name.trim_start_matches("a ")),
        }
    }

    fn parse(&self, text: &str) -> Result<f64, ParseError> {
        let Self { name, example, .. } = self;
        let text = text.trim();
        let fail = |cause: &str, suggestion: String| {
            let shown: String = text.chars().take(60).filter(|c| !c.is_control()).collect();
            let cause = format!("\"{shown}\" {cause}");
            Err(ParseError { cause, suggestion })
        };
        let like = || format!("write {name} like \"{example}\"");
        let (digits, unit) = split_number(text);
        let unit = &unit.replace(char::is_whitespace, "");
        let Ok(number) = digits.replace('_', "").parse::<f64>() else {
            return fail("does not start with a number", like());
        };
        if unit.starts_with(',') {
            let cure = "write a point for decimals, and no thousands separator";
            return fail("has a comma in its number", cure.into());
        }
        if number < 0.0 {
            return fail("is negative", like());
        }
        let size = match self.meanings(unit)[..] {
            [size] => size,
            _ if unit.is_empty() && number == 0.0 => 0.0,
            _ => {
                let bits = self.accepted.iter().filter(|unit| unit.0 == "Gbit");
                let units: Vec<_> =
                    self.shown.iter().chain(bits).map(|unit| [unit.0, self.suffix()].concat()).collect();
                return fail(&self.fault(unit), format!("{}; units: {}", like(), units.join(", ")));
            }
        };
        let value = number.abs() * size;
        if !(..=self.largest).contains(&value) {
            return fail("is too large", format!("the limit is {}", self.show(self.largest)));
        }
        Ok(value)
    }

    /// Four significant digits at most, in the largest unit that leaves a number of one or more.
    fn show(&self, value: f64) -> String {
        if value.is_infinite() {
            return "unlimited".into();
        }
        let fits = |unit: &&Unit| {
            // Up to 999 seconds, and 9999 bytes, read better than a fraction of the next unit.
            let least = match unit.0 {
                "min" => 999.95 / 60.0,
                "KiB" if value % KIB != 0.0 => 9999.5 / KIB,
                _ => 0.99995,
            };
            value / unit.1 >= least || (value == 0.0 && unit.1 == 1.0)
        };
        let (unit, size) = self.shown.iter().rfind(fits).unwrap_or(&self.shown[0]);
        let number = value / size;
        let digits = if number >= 1e6 || (number > 0.0 && number < 0.1) {
            format!("{number:.3e}")
        } else {
            let decimals = [999.95, 99.995, 9.9995].iter().filter(|&&bound| number < bound).count();
            let digits = format!("{number:.decimals$}");
            match decimals {
                0 => digits,
                _ => digits.trim_end_matches('0').trim_end_matches('.').into(),
            }
        };
        format!("{digits} {unit}{}", self.suffix())
    }
}

macro_rules! text {
    ($type:ident, $kind:ident, $from:expr, $to:expr) => {
        impl FromStr for $type {
            type Err = ParseError;
            fn from_str(text: &str) -> Result<Self, ParseError> {
                $kind.parse(text).map($from)
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let value: fn(Self) -> f64 = $to;
                f.pad(&$kind.show(value(*self)))
            }
        }
    };
}

text!(Time, TIME, Time::from_seconds, Time::seconds);
text!(Bytes, SIZE, |bytes| Bytes(bytes.round() as u64), |bytes| bytes.0 as f64);
text!(Bandwidth, BANDWIDTH, Bandwidth, |rate| rate.0);
text!(FlopRate, FLOP_RATE, FlopRate, |rate| rate.0);
text!(Power, POWER, Power, |power| power.0);
