//! Counts, sizes, signals, job numbers, arrays and dependencies, as both families of commands write them.

use std::fmt::Write;

use maquette_api::{Array, Dependency, DependencyKind, JobId, JobRef, MOST_TASKS};

use crate::flags::items;

pub const MIB: u64 = 1 << 20;

const SIGNALS: [(&str, i32); 19] = [
    ("HUP", libc::SIGHUP),
    ("INT", libc::SIGINT),
    ("QUIT", libc::SIGQUIT),
    ("ABRT", libc::SIGABRT),
    ("BUS", libc::SIGBUS),
    ("FPE", libc::SIGFPE),
    ("KILL", libc::SIGKILL),
    ("USR1", libc::SIGUSR1),
    ("SEGV", libc::SIGSEGV),
    ("USR2", libc::SIGUSR2),
    ("PIPE", libc::SIGPIPE),
    ("ALRM", libc::SIGALRM),
    ("TERM", libc::SIGTERM),
    ("CONT", libc::SIGCONT),
    ("STOP", libc::SIGSTOP),
    ("TSTP", libc::SIGTSTP),
    ("URG", libc::SIGURG),
    ("XCPU", libc::SIGXCPU),
    ("WINCH", libc::SIGWINCH),
];

const DEPENDENCIES: [(&str, DependencyKind); 6] = [
    ("after", DependencyKind::After),
    ("afterany", DependencyKind::AfterAny),
    ("afterok", DependencyKind::AfterOk),
    ("afternotok", DependencyKind::AfterNotOk),
    ("aftercorr", DependencyKind::AfterCorr),
    ("singleton", DependencyKind::Singleton),
];

pub fn count(text: &str) -> Result<u32, String> {
    text.trim().parse().ok().filter(|&count| count > 0).ok_or_else(|| "write a whole number from 1".to_owned())
}

pub fn yes_or_no(text: &str) -> Result<bool, String> {
    match &*text.to_lowercase() {
        "y" | "yes" => Ok(true),
        "n" | "no" => Ok(false),
        _ => Err("write yes or no".to_owned()),
    }
}

/// Bytes, rounded up to whole MiB. With no letter, the unit is 1,024 to the `usual` power.
pub fn size(text: &str, usual: i32) -> Result<u64, String> {
    let is_unit = |rest: &str| ["", "b", "ib"].contains(&&*rest.to_lowercase());
    let size = maquette_joblog::mebibytes(text.trim(), usual).filter(|(_, rest)| is_unit(rest));
    size.and_then(|(size, _)| size.checked_mul(MIB)).ok_or_else(|| "write a size such as 500M or 4G".to_owned())
}

/// `4G`, `1500M`.
pub fn size_text(bytes: u64) -> String {
    let (mut size, mut units) = (bytes.div_ceil(MIB), "MGTP");
    while size > 0 && size.is_multiple_of(1024) && units.len() > 1 {
        (size, units) = (size / 1024, &units[1..]);
    }
    if size == 0 { "0".to_owned() } else { format!("{size}{}", &units[..1]) }
}

pub fn signal(text: &str) -> Result<i32, String> {
    let name = text.to_uppercase();
    let named = SIGNALS.iter().find(|(known, _)| *known == name.trim_start_matches("SIG")).map(|&(_, number)| number);
    let numbered = || text.parse().ok().filter(|number| (1..=64).contains(number));
    named.or_else(numbered).ok_or_else(|| "write a signal's number, or a name such as USR1".to_owned())
}

/// `12` or `12_3`, and of PBS `12.host`, `0:12.host`, `12[].host` or `12[3].host`.
pub fn job(text: &str) -> Result<JobRef, String> {
    let bare = text.trim().split('.').next().unwrap_or_default().trim_start_matches("0:");
    let (id, task) = bare.split_once(['_', '[']).unwrap_or((bare, ""));
    let task = Some(task.trim_end_matches(']')).filter(|task| !["", "*"].contains(task)).map(str::parse).transpose();
    match (id.parse::<JobId>(), task) {
        (Ok(id @ 1..), Ok(task)) => Ok(JobRef { id, task }),
        _ => Err(format!("Invalid job id {text:.40}")),
    }
}

/// Jobs between commas or spaces, also as `12_[1-3,8]`.
pub fn jobs(list: &str) -> Result<Vec<JobRef>, String> {
    let mut all = Vec::new();
    for item in outside_brackets(list, &[',', ' ', '\n']) {
        match item.split_once("_[") {
            Some((id, tasks)) => {
                let (id, tasks) = (job(id)?.id, array(tasks.trim_end_matches(']'))?);
                all.extend(tasks.indices.into_iter().map(|task| JobRef { id, task: Some(task) }));
            }
            None => all.push(job(item)?),
        }
    }
    Ok(all)
}

/// The parts between those `separators` that are in no brackets or braces.
pub fn outside_brackets<'a>(text: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    let mut is_inside = false;
    let separates = move |letter: char| {
        is_inside = (is_inside || "[{".contains(letter)) && !"]}".contains(letter);
        !is_inside && separators.contains(&letter)
    };
    text.split(separates).filter(|part| !part.is_empty())
}

/// `0-15:4,20%2`.
pub fn array(text: &str) -> Result<Array, String> {
    let wrong = || format!("write indices below {MOST_TASKS}, such as 0-15, 1,3,7 or 0-99:3%4");
    let (list, at_once) = text.split_once('%').map_or((text, None), |(list, most)| (list, Some(most)));
    let mut is_taken = vec![false; MOST_TASKS as usize];
    for item in items(list.trim_matches(['[', ']'])) {
        let (span, step) = item.split_once(':').unwrap_or((item, "1"));
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        let [Ok(first), Ok(last), Ok(step @ 1..)] = [first, last, step].map(str::parse::<usize>) else {
            return Err(wrong());
        };
        let span = is_taken.get_mut(first..=last).filter(|span| !span.is_empty()).ok_or_else(wrong)?;
        span.iter_mut().step_by(step).for_each(|is_taken| *is_taken = true);
    }
    let indices = Vec::from_iter((0..).zip(is_taken).filter_map(|(index, is_taken)| is_taken.then_some(index)));
    let at_once = at_once.map(|most| most.parse::<u32>().map_err(|_| wrong())).transpose()?.filter(|&most| most > 0);
    if indices.is_empty() { Err(wrong()) } else { Ok(Array { indices, at_once }) }
}

/// Ascending numbers as `0-3,8`.
pub fn ranges_text(numbers: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    Vec::from_iter(numbers.chunk_by(|a, b| a + 1 == *b).map(range)).join(",")
}

/// `afterok:1:2,singleton`, and whether `?` says that one of them is enough.
pub fn dependencies(text: &str) -> Result<(Vec<Dependency>, bool), String> {
    if text.contains(',') && text.contains('?') {
        return Err("use either , or ? between its parts".to_owned());
    }
    let mut all = Vec::new();
    for item in text.split([',', '?']).filter(|item| !["", "0"].contains(item)) {
        let (name, ids) = item.split_once(':').unwrap_or(if item == "singleton" { (item, "") } else { ("", item) });
        let is_it = |known: &str| known.eq_ignore_ascii_case(name.trim_end_matches("array"));
        // A bare number goes on with the kind before it.
        let bare = || name.is_empty().then(|| all.last().map_or(DependencyKind::AfterAny, |it: &Dependency| it.kind));
        let kind = DEPENDENCIES.iter().find(|(known, _)| is_it(known)).map(|&(_, kind)| kind).or_else(bare);
        match kind.ok_or("write after, afterany, afterok, afternotok or aftercorr with :JOB, or singleton")? {
            kind @ DependencyKind::Singleton => all.push(Dependency { kind, job: 0, task: None }),
            _ if ids.contains('+') => return Err("a delay after + is not supported".to_owned()),
            kind => {
                for JobRef { id, task } in ids.split(':').map(job).collect::<Result<Vec<_>, _>>()? {
                    all.push(Dependency { kind, job: id, task });
                }
            }
        }
    }
    Ok((all, text.contains('?')))
}

/// As Slurm shows those that are still to be met.
pub fn dependencies_text(all: &[Dependency]) -> String {
    let one = |dependency: &Dependency| {
        let mut text = String::from_iter(DEPENDENCIES.iter().filter(|it| it.1 == dependency.kind).map(|it| it.0));
        if dependency.kind != DependencyKind::Singleton {
            let task = dependency.task.map(|task| format!("_{task}")).unwrap_or_default();
            let _never_fails = write!(text, ":{}{task}", dependency.job);
        }
        text + "(unfulfilled)"
    };
    Vec::from_iter(all.iter().map(one)).join(",")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sizes_have_each_familys_unit() {
        assert_eq!(
            [("954M", 2), ("4096", 2), ("4gb", 0), ("1.5GB", 0)]
                .map(|(text, usual)| size_text(size(text, usual).unwrap())),
            ["954M", "4G", "4G", "1536M"]
        );
        assert!(["", "4X", "-1G", "1e30"].iter().all(|text| size(text, 2).is_err()));
    }

    #[test]
    fn jobs_are_named_in_both_families_ways() {
        let found = jobs("7,8_2 9_[1,3-4%2] 0:10.host 11[].host 12[5].host").unwrap();
        let found = Vec::from_iter(found.iter().map(|it| (it.id, it.task)));
        assert_eq!(
            found,
            [(7, None), (8, Some(2)), (9, Some(1)), (9, Some(3)), (9, Some(4)), (10, None), (11, None), (12, Some(5))]
        );
        assert!(["x", "0", "1_x", "1_[3-1]"].iter().all(|text| jobs(text).is_err()));
    }

    #[test]
    fn dependencies_keep_their_kinds() {
        let (all, is_any) = dependencies("afterok:1:2_3,4,singleton").unwrap();
        assert_eq!(
            (dependencies_text(&all).replace("(unfulfilled)", ""), is_any),
            ("afterok:1,afterok:2_3,afterok:4,singleton".into(), false)
        );
        assert!(dependencies("after:1?afternotok:2").unwrap().1);
        assert!(
            ["afterok:", "afterok", "before:1", "after:1+5", "after:1,after:2?after:3"]
                .iter()
                .all(|it| dependencies(it).is_err())
        );
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 32, ..crate::seeded() })]

        #[test]
        fn an_array_is_read_as_it_is_written(indices in prop::collection::btree_set(0..40_u32, 1..30)) {
            let indices = Vec::from_iter(indices);
            prop_assert_eq!(array(&(ranges_text(&indices) + "%3")), Ok(Array { indices, at_once: Some(3) }));
        }
    }
}
