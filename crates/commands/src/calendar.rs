//! Instants and spans of time, as Slurm reads and writes them. Both are whole seconds, and instants count from 1970.

use std::env;
use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, Zoned};

static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
static FORMAT: LazyLock<Option<String>> =
    LazyLock::new(|| env::var("SLURM_TIME_FORMAT").ok().filter(|format| format.contains('%')));

const DAY: i64 = 86_400;

/// `MINUTES`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`. Zero and `UNLIMITED` are no limit.
pub fn limit(text: &str) -> Result<Option<i64>, String> {
    if ["unlimited", "infinite", "-1"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Ok(None);
    }
    let seconds = || {
        let number = |digits: &str| digits.parse::<u32>().ok().map(i64::from);
        let (days, clock) = text.split_once('-').map_or((None, text), |(days, clock)| (Some(days), clock));
        let parts: Vec<i64> = clock.split(':').map(number).collect::<Option<_>>()?;
        let units: &[i64] = if days.is_some() || parts.len() == 3 { &[3600, 60, 1] } else { &[60, 1] };
        let clock: i64 = parts.iter().zip(units).map(|(count, unit)| count * unit).sum();
        Some(days.map_or(Some(0), number)? * DAY + clock).filter(|&all| parts.len() <= 3 && all < 36_500 * DAY)
    };
    let seconds = seconds().ok_or("write MINUTES, MM:SS, HH:MM:SS or DAYS-HH:MM:SS")?;
    Ok((seconds > 0).then_some(seconds))
}

/// `[D-]HH:MM:SS`.
pub fn span(seconds: i64) -> String {
    let seconds = seconds.max(0);
    let clock = format!("{:02}:{:02}:{:02}", seconds % DAY / 3600, seconds % 3600 / 60, seconds % 60);
    if seconds < DAY { clock } else { format!("{}-{clock}", seconds / DAY) }
}

/// The same with no hours where there are none, and no leading zero: `0:07`, `1:00:00`.
pub fn short_span(seconds: i64) -> String {
    let whole = span(seconds);
    let rest = whole.strip_prefix("00:").unwrap_or(&whole);
    rest.strip_prefix('0').unwrap_or(rest).to_owned()
}

fn local(instant: i64) -> Zoned {
    Timestamp::from_second(instant).unwrap_or(Timestamp::MAX).to_zoned(ZONE.clone())
}

fn formatted(instant: i64, format: &str) -> String {
    jiff::fmt::strtime::format(format, &local(instant)).unwrap_or_else(|_| instant.to_string())
}

/// `2027-01-04T15:30:00`, or as `SLURM_TIME_FORMAT` says.
pub fn stamp(instant: i64) -> String {
    formatted(instant, FORMAT.as_deref().unwrap_or("%Y-%m-%dT%H:%M:%S"))
}

pub fn stamp_or(instant: Option<i64>, absent: &str) -> String {
    instant.map_or_else(|| absent.to_owned(), stamp)
}

/// `Mon Jan 04 15:30:00 2027`.
pub fn in_words(instant: i64) -> String {
    formatted(instant, "%a %b %d %H:%M:%S %Y")
}

pub fn midnight(now: i64) -> i64 {
    local(now).start_of_day().map_or(now, |start| start.timestamp().as_second())
}

/// Which day a time of day without one is on.
#[derive(Clone, Copy, PartialEq)]
pub enum Looking {
    Ahead,
    Back,
}

pub fn instant(text: &str, now: i64, looking: Looking) -> Result<i64, String> {
    let text = text.trim().to_lowercase();
    let found = match text.strip_prefix("now") {
        Some(offset) => offset_seconds(offset).map(|offset| now + offset),
        None => on_calendar(&text, &local(now), looking),
    };
    found.ok_or_else(|| "write 2027-01-31T16:00, 16:00, tomorrow or now+2hours".to_owned())
}

/// `[[[[CC]YY]MM]DD]hhmm[.SS]`, as POSIX has it for `qsub -a`.
pub fn posix_instant(text: &str, now: i64) -> Option<i64> {
    let (digits, second) = text.split_once('.').unwrap_or((text, "00"));
    let (date, time) =
        digits.split_at_checked(digits.len().checked_sub(4)?).filter(|_| digits.parse::<u64>().is_ok())?;
    let (time, today) = (format!("{}:{}:{second}", &time[..2], &time[2..]), formatted(now, "%Y%m%d"));
    let whole = format!("{}{date}", today.get(..today.len().checked_sub(date.len())?)?);
    let text = if date.is_empty() { time } else { format!("{}-{}-{}T{time}", &whole[..4], &whole[4..6], &whole[6..]) };
    instant(&text, now, Looking::Ahead).ok()
}

fn offset_seconds(text: &str) -> Option<i64> {
    let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = [("seconds", 1), ("minutes", 60), ("hours", 3600), ("days", DAY), ("weeks", 7 * DAY)];
    let (_, unit) = units.into_iter().find(|(name, _)| name.starts_with(unit))?;
    match count.trim() {
        "" => text.is_empty().then_some(0),
        count => count.parse::<i32>().ok().filter(|_| count.starts_with(['+', '-'])).map(|it| i64::from(it) * unit),
    }
}

fn on_calendar(text: &str, now: &Zoned, looking: Looking) -> Option<i64> {
    let seconds = |day: Date, time| Some(day.to_datetime(time).to_zoned(ZONE.clone()).ok()?.timestamp().as_second());
    if let Some(day) = day(text, now.date()) {
        return seconds(day, Time::midnight());
    }
    if let Some(time) = time_of_day(text) {
        let days = match looking {
            Looking::Ahead => i32::from(time < now.time()),
            Looking::Back => 0,
        };
        return seconds(now.date().checked_add(days.days()).ok()?, time);
    }
    let (date, time) = text.rsplit_once(['t', ' ', '-'])?;
    seconds(day(date, now.date())?, time_of_day(time)?)
}

fn numbers(text: &str, separators: &[char]) -> Option<Vec<i16>> {
    text.split(separators).map(|digits| digits.parse().ok()).collect()
}

fn day(text: &str, today: Date) -> Option<Date> {
    let month_first = match text {
        "today" => return Some(today),
        "tomorrow" => return today.tomorrow().ok(),
        _ if text.contains('-') => {
            let [year, month, day] = numbers(text, &['-'])?[..] else { return None };
            vec![month, day, year]
        }
        _ if text.contains(['/', '.']) => numbers(text, &['/', '.'])?,
        _ => (0..text.len()).step_by(2).map(|at| text.get(at..at + 2)?.parse().ok()).collect::<Option<_>>()?,
    };
    let (month, day, year) = match month_first[..] {
        [month, day] => (month, day, today.year()),
        [month, day, year] => (month, day, if year < 100 { 2000 + year } else { year }),
        _ => return None,
    };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn time_of_day(text: &str) -> Option<Time> {
    let names = [("midnight", 0), ("elevenses", 11), ("noon", 12), ("fika", 15), ("teatime", 16)];
    if let Some((_, hour)) = names.into_iter().find(|(name, _)| *name == text) {
        return Time::new(hour, 0, 0, 0).ok();
    }
    let half = [("am", 0), ("pm", 12)].into_iter().find_map(|(end, hours)| Some((text.strip_suffix(end)?, hours)));
    let [hour, minute, second] = match numbers(half.map_or(text, |(clock, _)| clock.trim()), &[':'])?[..] {
        [hour, minute] => [hour, minute, 0],
        [hour, minute, second] => [hour, minute, second],
        _ => return None,
    }
    .map(|number| i8::try_from(number).ok());
    let hour = half.map_or(hour, |(_, hours)| Some(hour? % 12 + hours));
    Time::new(hour?, minute?, second?, 0).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn limits_have_the_six_forms_of_the_manual() {
        let limits = ["5", "5:30", "1:02:03", "2-3", "2-3:04", "2-3:04:05"].map(|text| limit(text).unwrap().unwrap());
        assert_eq!(limits, [300, 330, 3723, 183_600, 183_840, 183_845]);
        assert_eq!([limit("0"), limit("UNLIMITED")], [Ok(None), Ok(None)]);
        assert!(["", "1h", "1:2:3:4", "-5", "1-"].iter().all(|text| limit(text).is_err()));
        assert_eq!(
            [7, 600, 3600, 36_000, 90_000].map(short_span),
            ["0:07", "10:00", "1:00:00", "10:00:00", "1-01:00:00"]
        );
    }

    #[test]
    fn instants_are_read_on_the_centres_clock() {
        let now = instant("2027-01-04T15:30:00", 0, Looking::Back).unwrap();
        let read = |text| instant(text, now, Looking::Ahead).unwrap() - now;
        assert_eq!(["now", "now+90", "now+1hour", "NOW-2days"].map(read), [0, 90, 3600, -2 * DAY]);
        assert_eq!(
            ["16:00", "4:00PM", "teatime", "01/04-16:00", "010427-16:00", "2027-01-04T16:00"].map(read),
            [1800; 6]
        );
        assert_eq!(["tomorrow", "midnight", "2027-01-05", "0105"].map(read), [30_600; 4]);
        assert_eq!(["1600", "041600", "202701041600.00"].map(|it| posix_instant(it, now)), [Some(now + 1800); 3]);
        assert!(
            ["soon", "now5", "2027-13-01", "25:00", "é1"].iter().all(|it| instant(it, now, Looking::Ahead).is_err())
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_span_is_read_as_it_is_written(seconds in 1..1000 * DAY) {
            prop_assert_eq!(limit(&span(seconds)), Ok(Some(seconds)));
            prop_assert_eq!(limit(&short_span(seconds)), Ok(Some(seconds)));
        }

        #[test]
        fn no_text_is_a_panic(text in "(now|T|pm|[-+:/. é]|[0-9]{1,11}){0,7}") {
            let _ = (limit(&text), posix_instant(&text, 0), instant(&text, 1_800_000_000, Looking::Ahead));
        }
    }
}
