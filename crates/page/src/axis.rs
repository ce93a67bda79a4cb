//! From values to pixels, and where the ticks go.

/// How values are spread along an axis.
#[derive(Clone, Debug, PartialEq)]
pub enum Scale {
    /// Evenly, from zero.
    Linear,
    /// Evenly, over just the values that there are.
    Fitted,
    /// By their logarithm, with ticks at powers of two.
    Doubling,
    /// By their logarithm, with ticks at round decimal numbers.
    Logarithmic,
    /// The values 0, 1, 2 and so on stand for these names, from the top down.
    Rows(Vec<String>),
}

/// One side of a chart.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    /// How its values are spread.
    pub scale: Scale,
}

impl Axis {
    /// An axis with this label.
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale }
    }

    fn is_logarithmic(&self) -> bool {
        matches!(self.scale, Scale::Doubling | Scale::Logarithmic)
    }

    /// Whether a value has a place on it.
    pub(crate) fn holds(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.is_logarithmic())
    }

    /// Stretches it over `values`, with about `room` ticks at most.
    pub(crate) fn over(&self, values: impl Iterator<Item = f64>, room: usize) -> Ruler {
        let extremes = values.filter(|&value| self.holds(value)).map(|value| [value; 2]);
        let [least, most] = extremes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([1.0; 2]);
        let room = room.max(2);
        let (ends, ticks) = match &self.scale {
            Scale::Rows(names) => {
                let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
                return Ruler { ends: [names.len().max(1) as f64 - 0.5, -0.5], logarithmic: false, ticks };
            }
            Scale::Linear => {
                let ends = [least.min(0.0), if most > 0.0 { 1.06 * most } else { 1.0 }];
                (ends, even(ends, room))
            }
            Scale::Fitted => {
                let margin = (0.05 * (most - least)).max(if most == 0.0 { 1e-9 } else { 1e-6 * most.abs() });
                let ends = [least - margin, most + margin];
                (ends, even(ends, room))
            }
            Scale::Doubling | Scale::Logarithmic => {
                let margin = (most / least).powf(0.05).max(if most < 1.5 * least { 1.5 } else { 1.1 });
                let ends = [least / margin, most * margin];
                (ends, if self.scale == Scale::Doubling { doublings(ends, room) } else { decades(ends, room) })
            }
        };
        let ticks = ticks.into_iter().map(|tick| (tick, numeral(tick))).collect();
        Ruler { ends, logarithmic: self.is_logarithmic(), ticks }
    }
}

/// An axis with its ends and ticks.
pub(crate) struct Ruler {
    ends: [f64; 2],
    logarithmic: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Ruler {
    /// Where `value` lies between two pixels.
    pub fn place(&self, value: f64, [from, to]: [f64; 2]) -> f64 {
        let [start, end, value] =
            [self.ends[0], self.ends[1], value].map(|v| if self.logarithmic { v.ln() } else { v });
        from + (to - from) * (value - start) / (end - start)
    }
}

fn even([least, most]: [f64; 2], room: usize) -> Vec<f64> {
    let rough = (most - least) / room as f64;
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|&step| step >= rough);
    let step = step.unwrap_or(10.0 * power);
    ((least / step).ceil() as i64..=(most / step).floor() as i64).map(|index| index as f64 * step).collect()
}

fn powers(base: f64, [least, most]: [f64; 2], room: usize) -> Vec<f64> {
    let exponents = least.log(base).ceil() as i32..=most.log(base).floor() as i32;
    let stride = exponents.clone().count().div_ceil(room).max(1);
    exponents.step_by(stride).map(|exponent| base.powi(exponent)).collect()
}

fn doublings(ends: [f64; 2], room: usize) -> Vec<f64> {
    let ticks = powers(2.0, ends, room);
    if ticks.is_empty() { even(ends, room) } else { ticks }
}

fn decades(ends @ [least, most]: [f64; 2], room: usize) -> Vec<f64> {
    let tens = powers(10.0, [least / 10.0, most], usize::MAX);
    let steps = tens.iter().flat_map(|ten| [1.0, 2.0, 5.0].map(|factor| factor * ten));
    match Vec::from_iter(steps.filter(|tick| (least..=most).contains(tick))) {
        few if few.len() < 3 => even(ends, room),
        fine if fine.len() <= room + 2 => fine,
        _ => powers(10.0, ends, room),
    }
}

/// A tick's value, without the noise of its arithmetic.
fn numeral(value: f64) -> String {
    let value: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    if value != 0.0 && !(1e-4..1e8).contains(&value.abs()) {
        return format!("{:e}", format!("{value:.2e}").parse().unwrap_or(value));
    }
    let mut text = value.to_string();
    let (sign, whole) = (usize::from(value < 0.0), text.find('.').unwrap_or(text.len()));
    (sign + 1..whole).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(scale: Scale, values: [f64; 2], room: usize) -> String {
        Vec::from_iter(Axis::new("", scale).over(values.into_iter(), room).ticks.into_iter().map(|tick| tick.1))
            .join(" ")
    }

    #[test]
    fn ticks_are_round_and_fit() {
        assert_eq!(ticks(Scale::Linear, [0.2, 0.3], 5), "0 0.1 0.2 0.3");
        assert_eq!(ticks(Scale::Doubling, [64.0, 1_048_576.0], 4), "64 1,024 16,384 262,144");
        assert_eq!(ticks(Scale::Doubling, [48.0, 48.0], 4), "32 64");
        assert_eq!(ticks(Scale::Logarithmic, [0.9, 22.0], 6), "1 2 5 10 20");
        assert_eq!(ticks(Scale::Logarithmic, [1e-6, 1e6], 4), "1e-6 0.01 100 1,000,000");
    }
}
