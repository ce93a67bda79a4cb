//! Numbers, for people.

/// In seconds.
pub const DAY: f64 = 86_400.0;

/// "1 rank" or "4,096 ranks".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// To three significant digits, or to a whole number if that has more.
pub fn rounded(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).max(0.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// Joules in the unit that suits them.
pub fn energy(joules: f64) -> String {
    let units = [(3.6e9, "MWh"), (3.6e6, "kWh"), (1e3, "kJ"), (1.0, "J")];
    let (size, unit) = units.into_iter().find(|&(size, _)| joules >= size).unwrap_or((1e-3, "mJ"));
    format!("{} {unit}", rounded(joules / size))
}

/// "40 s", "12.5 min", "3.20 h" or "4.10 d".
pub fn span(seconds: f64) -> String {
    let units = [(2.0 * DAY, DAY, "d"), (7200.0, 3600.0, "h"), (120.0, 60.0, "min")];
    match units.into_iter().find(|&(least, ..)| seconds >= least) {
        Some((_, size, unit)) => format!("{} {unit}", rounded(seconds / size)),
        None => format!("{seconds:.0} s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_easy_to_read() {
        assert_eq!([1, 999, 1_002_003].map(|number| count(number, "node")), ["1 node", "999 nodes", "1,002,003 nodes"]);
        assert_eq!([0.0, 0.012_34, 1.0, 15.27, 1234.5].map(rounded), ["0", "0.0123", "1.00", "15.3", "1234"]);
    }
}
