//! Logs as centres have them.

use std::io::Write;

use maquette_joblog::{Format, Log, Options, Reason, Reason::*, Record, read};
use proptest::prelude::*;

const SWF: &str = "; MaxProcs: 64
1 0 5 100 4 -1 -1 8 200 2048 1 7 3 -1 1 2 -1 -1
2 10 -1 300.7 4 -1 -1 -1 200 -1 1 8 3 -1 1 2 -1 -1
3 20 0 0 4 -1 -1 4 200 -1 5 7 3 -1 1 2 -1 -1
4 30 0 50 4 -1 -1 4 -1 -1 1 7 3 -1 1 2 -1 -1
";
const HEADER: &str = "JobID|JobName|User|Partition|Submit|Start|End|Elapsed|Timelimit|NCPUS|AllocTRES|NodeList\n";

fn read_as(bytes: impl AsRef<[u8]>, options: &Options) -> miette::Result<Log> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    read(&[file.path().into()], options)
}

fn log(bytes: impl AsRef<[u8]>) -> Log {
    read_as(bytes, &Options::default()).unwrap()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    let error = read_as(bytes, &Options::default()).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

fn remarks(log: &Log) -> Vec<(Reason, u64)> {
    log.remarks.iter().map(|(reason, remark)| (reason, remark.count)).collect()
}

/// The id, wait, run time, limit and cores of each job.
fn brief(log: &Log) -> Vec<(&str, Option<i64>, i64, i64, u32)> {
    log.jobs
        .iter()
        .map(|job| (&*job.id, job.start.map(|start| start - job.submit), job.run, job.limit, job.cores))
        .collect()
}

fn row(id: &str, name: &str) -> String {
    format!(
        "{id}|{name}|ann|cpu|2024-05-01T10:00:00|2024-05-01T10:01:00|2024-05-01T11:01:00|01:00:00|2-00:00:00|8|cpu=8,mem=2G,node=2,gres/gpu=1|n[1-2]\n"
    )
}

#[test]
fn swf_follows_the_conventions_of_the_archive() {
    let found = log(SWF);
    assert_eq!((found.format, found.cores, found.jobs[0].memory), (Format::Swf, Some(64), 16));
    assert_eq!(brief(&found), [("1", Some(5), 100, 200, 8), ("2", None, 300, 200, 4)]);
    assert_eq!(remarks(&found), [(NoRunTime, 1), (NoLimit, 1), (Overran, 1)]);

    let kept = read_as(SWF, &Options { keep_unlimited: true, ..Options::default() }).unwrap();
    assert_eq!(brief(&kept)[2], ("4", Some(0), 50, 50, 4));
    assert_eq!(remarks(&log(SWF.lines().last().unwrap())), [(LimitOfRun, 1)]);
    assert_eq!(log(format!("{SWF}5 40 0 50")).remarks.count(Unreadable), 1);
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let sacct = format!("{HEADER}{}{}", row("7", "a"), row("8", "b"));
    for text in [SWF, &sacct] {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(text.as_bytes()).unwrap();
        let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
        let (gzip, zstd) = (gzip.finish().unwrap(), zstd::encode_all(text.as_bytes(), 1).unwrap());
        assert_refused(&gzip[..gzip.len() - 9], "cut short or damaged");
        let texts = [
            text.replace('\n', "\r\n\r\n"),
            format!("\u{feff}Jobs of May\n\n{text}"),
            text.replace([' ', '|'], "\t"),
            text.replace([' ', '|'], ";"),
            text.replace("JobID", "JOBID").replace("01T", "01 "),
        ];
        for bytes in texts.map(String::into_bytes).into_iter().chain([gzip, zstd, utf16]) {
            let found = log(&bytes);
            assert_eq!((&found.jobs, remarks(&found)), (&log(text).jobs, remarks(&log(text))), "{bytes:?}");
        }
    }
}

#[test]
fn every_record_of_sacct_is_a_job_or_is_counted() {
    let rows = [
        row("1", "plain"),
        row("1.batch", "batch"),
        row("1", "plain"),
        row("2_[1-5:2]", "array"),
        "3_[1-10%2]|x|ann|cpu|2024-05-01T10:00:00|None|2024-05-01T10:05:00|00:00:00|10:00|1||None assigned\n".into(),
        "4|x|ann|cpu|2024-05-01T10:00:00|2024-05-01T10:00:00|Unknown|00:30:00|Partition_Limit|1||n1\n".into(),
        "5|x|ann|cpu|2024-05-01T10:00:00|2024-05\n".into(),
        row("6", "after"),
    ];
    let found = log(HEADER.to_owned() + &rows.concat());
    assert_eq!(Vec::from_iter(brief(&found).iter().map(|job| job.0)), ["1", "2_1", "2_3", "2_5", "4", "6"]);
    assert_eq!(brief(&found)[4], ("4", Some(0), 1800, 172_800, 1));
    let Record { nodes, memory, gpus, hosts, .. } = found.jobs[0];
    assert_eq!((nodes, memory, gpus, found.hosts.text(hosts)), (2, 2048, 1, "n[1-2]"));
    let counts = [
        (Step, 1),
        (Unreadable, 1),
        (Duplicate, 1),
        (NeverStarted, 10),
        (StillRunning, 1),
        (LimitOfPartition, 1),
        (ArrayRange, 1),
    ];
    assert_eq!(remarks(&found), counts);
}

#[test]
fn a_table_of_fixed_width_is_cut_at_its_dashes() {
    let found = log("     JobID    JobName  NCPUS    Elapsed              Submit 
---------- ---------- ------ ---------- ------------------- 
12         a b|c def+      4   00:10:00 2024-05-01T10:00:00 
12.ba+          batch      4   00:10:00 2024-05-01T10:00:00 
");
    assert_eq!((brief(&found), found.remarks.count(Step)), (vec![("12", None, 600, 600, 4)], 1));
}

#[test]
fn what_is_missing_is_named() {
    assert_refused("JobID|State|Start\n1|FAILED|2024-05-01T10:00:00", "no column for Submit or Elapsed or NCPUS");
    assert_refused(row("1", "x"), "has no header");
    assert_refused(
        HEADER.to_owned() + &row("1", "x").replace("2024-05-01T", "01/05/2024 "),
        ":2: the time `01/05/2024 10:00:00`",
    );
    assert_refused(SWF.replace('\n', "\r"), "carriage returns");
    assert_refused(" \n", "is empty");
    assert_refused("{\"jobs\": [{", "not sacct's JSON");
    let named = Options { columns: Some(HEADER.trim().replace('|', ",")), ..Options::default() };
    assert_eq!(read_as(row("1", "x"), &named).unwrap().jobs.len(), 1);
}

#[test]
fn the_jump_to_summer_time_is_no_wait() {
    // The first job runs across the change, and the second waits across it.
    for (day, month_ends, wait) in
        [("2024-03-31", "04:00:00|01:30:00", 3600), ("2024-10-27", "04:00:00|03:30:00", 3 * 3600)]
    {
        let first = format!("1|x|ann|cpu|{day}T01:30:00|{day}T01:30:00|{day}T{month_ends}|1-00:00:00|1||n1\n");
        let second = format!("2|x|ann|cpu|{day}T01:45:00|{day}T03:45:00|{day}T03:46:00|00:01:00|10:00|1||n1\n");
        let inferred = log(format!("{HEADER}{first}{second}"));
        assert_eq!((brief(&inferred)[1].1, inferred.notes.len()), (Some(wait), 1));
        let paris = Options { timezone: Some("Europe/Paris".into()), ..Options::default() };
        assert_eq!(brief(&read_as(format!("{HEADER}{second}"), &paris).unwrap())[0].1, Some(wait));
    }
}

#[test]
fn json_has_plain_numbers_or_objects() {
    for limit in ["30", r#"{"set": true, "infinite": false, "number": 30}"#] {
        let found = log(format!(
            r#"{{"jobs": [{{"job_id": 9, "array": {{"job_id": 7, "task_id": 2}}, "user": null, "nodes": "n1", "steps": [{{}}],
            "time": {{"submission": 100, "start": 160, "end": 260, "elapsed": 100, "limit": {limit}}},
            "tres": {{"allocated": [{{"type": "cpu", "name": null, "count": 4}}]}}}}]}}"#
        ));
        assert_eq!((brief(&found), remarks(&found)), (vec![("7_2", Some(60), 100, 1800, 4)], vec![(Step, 1)]));
    }
}

#[test]
fn pbs_jobs_are_put_together_from_their_events() {
    let job = "user=ann jobname=\"a b\" queue=q ctime=100 Resource_List.walltime=01:00:00";
    let events = [
        format!("Q;1.s;{job}"),
        format!("S;1.s;{job} start=110"),
        format!("R;1.s;{job} start=110 end=120 exec_host=a/0*4+b/0*4"),
        format!("E;1.s;{job} start=150 end=250 exec_host=a/0-3,6+b/0 Resource_List.mem=2gb"),
        format!("S;2.s;{job} start=200 Resource_List.nodes=2:ppn=8:gpus=1"),
        format!("Q;3.s;{job}"),
        format!("E;4[].s;{job} start=110 end=120"),
    ];
    let found = log(events.map(|event| format!("05/01/2024 10:00:00;{event}\n")).concat());
    assert_eq!(
        brief(&found),
        [("1.s", Some(10), 10, 3600, 8), ("1.s", Some(50), 100, 3600, 6), ("2.s", Some(100), 50, 3600, 16)]
    );
    assert_eq!((found.jobs[1].eligible, found.jobs[1].memory, found.jobs[2].gpus), (120, 2048, 2));
    assert_eq!(remarks(&found), [(Step, 1), (NeverStarted, 1), (StillRunning, 1), (Requeued, 1)]);
}

#[test]
fn pbs_s_cores_and_memory_may_be_stated_apart_from_its_hosts() {
    let job = "05/01/2024 10:00:00;E;1.s;ctime=100 start=100 end=200 exec_host=a/0+b/0";
    let found = log(format!("{job} Resource_List.ncpus=16 Resource_List.pmem=2gb\n"));
    assert_eq!((found.jobs[0].cores, found.jobs[0].nodes, found.jobs[0].memory), (16, 2, 32_768));
}

#[test]
fn rows_may_end_with_a_separator_or_begin_with_a_broken_name() {
    let named = Options { columns: Some("JobID,Submit,Elapsed,Timelimit,NCPUS".into()), ..Options::default() };
    assert_eq!(brief(&read_as("1|0|01:00|02:00|4|\n", &named).unwrap()), [("1", None, 60, 120, 4)]);
    let found = log("JobName|JobID|Submit|Elapsed|Timelimit|NCPUS|State\na\nb|1|0|01:00|02:00|4|REQUEUED\n");
    assert_eq!((found.jobs.len(), remarks(&found)), (1, vec![(Separator, 1), (Requeued, 1)]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn a_name_may_hold_anything(names in prop::collection::vec("([a-z =;,\"]|\\||\n){0,12}", 1..4)) {
        let text = |names: &[String]| HEADER.to_owned() + &String::from_iter((1..).zip(names).map(|(id, name)| row(&id.to_string(), name)));
        let found = log(text(&names));
        prop_assert_eq!(&found.jobs, &log(text(&vec![String::new(); names.len()])).jobs);
        prop_assert!(found.jobs.iter().all(|job| found.names.text(job.user) == "ann"));
    }

    #[test]
    fn a_damaged_log_gives_sound_jobs_or_an_error(which in 0..2, at in 0..300usize, length in 0..40usize, junk in "[-0-9|:\n .e]{0,24}") {
        let mut text = if which == 0 { SWF.to_owned() } else { format!("{HEADER}{}{}", row("1_[1-2]", "a"), row("2", "b")) };
        text.replace_range(at.min(text.len())..(at + length).min(text.len()), &junk);
        for job in read_as(text, &Options::default()).map_or(Vec::new(), |log| log.jobs) {
            prop_assert!(job.run > 0 && job.limit > 0 && job.cores > 0 && job.submit <= job.eligible, "{job:?}");
        }
    }
}
