use std::fs;
use std::os::unix::fs::symlink;

use maquette_api::JobState::*;
use maquette_api::*;

use crate::support::*;

fn staged(lab: &Lab, script: &str, stage_in: &[(&str, &str)], stage_out: &[(&str, &str)]) -> Submission {
    let transfers = |pairs: &[(&str, &str)]| {
        pairs.iter().map(|&(from, to)| Transfer { from: from.into(), to: to.into() }).collect()
    };
    Submission {
        stage_in: transfers(stage_in),
        stage_out: transfers(stage_out),
        dialect: Dialect::Pbs,
        ..lab.script(script)
    }
}

#[test]
fn files_go_in_and_results_come_out() {
    let lab = Lab::with("", "", options()).unwrap();
    [("in", "1"), ("data/deep/a", "2"), ("b.txt", "3"), ("c.txt", "4")]
        .iter()
        .for_each(|(name, text)| lab.write(name, text));
    symlink("..", lab.path("data/deep/up")).unwrap();
    let inputs = [("in", "./"), ("data", "copy"), ("*.txt", "texts")];
    let job = lab.run(staged(
        &lab,
        "cat in copy/deep/a texts/* > out; touch scratch",
        &inputs,
        &[("out", "results.%j/"), ("./", "all")],
    ));
    assert_eq!((job.state, &job.note, job.work_folder), (Completed, &String::new(), None));
    assert_eq!([lab.read("results.1/out"), lab.read("all/copy/deep/a")], ["1234", "2"]);
    assert!(!lab.path("scratch").exists() && lab.path("job.o1").exists() && lab.path("job.e1").exists());
}

#[test]
fn a_failed_stage_out_keeps_the_results() {
    let lab = Lab::small();
    lab.write("file", "");
    let job = lab.run(staged(&lab, "echo dear > out", &[], &[("out", "file/under"), ("out", "./")]));
    assert_eq!((job.state, job.reason.as_str(), lab.read("out").as_str()), (Failed, "StageOut", "dear\n"));
    assert_eq!(fs::read_to_string(job.work_folder.unwrap().join("out")).unwrap(), "dear\n");
    assert!(lab.read("job.e1").contains("The results are kept in"));
}

#[test]
fn no_path_leads_out() {
    let lab = Lab::small();
    let outside = lab.path("../outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("secret"), "secret").unwrap();
    for pair in [("../outside/secret", "./"), (outside.to_str().unwrap(), "./"), ("a", "b/../../c"), ("a", "/tmp")] {
        for submission in [staged(&lab, "true", &[pair], &[]), staged(&lab, "true", &[], &[(pair.1, pair.0)])] {
            assert!(lab.submit(submission).unwrap_err().message.contains("leads out"), "{pair:?}");
        }
    }
    lab.write("folder/file", "");
    [("../outside", "link"), ("../../outside/secret", "folder/link"), ("../outside/secret", "result")]
        .iter()
        .for_each(|(target, name)| symlink(target, lab.path(name)).unwrap());
    let linking = format!("ln -s {}/secret stolen; mkfifo pipe", outside.display());
    for (submission, reason) in [
        (staged(&lab, "true", &[("link/secret", "./")], &[]), "StageIn"),
        (staged(&lab, "true", &[("folder", "./")], &[]), "StageIn"),
        (staged(&lab, "true", &[("missing", "./")], &[]), "StageIn"),
        (staged(&lab, "touch out", &[], &[("out", "link/")]), "StageOut"),
        (staged(&lab, &linking, &[], &[("./", "back")]), "StageOut"),
        (staged(&lab, "echo new > result", &[], &[("result", "result")]), ""),
    ] {
        assert_eq!(lab.run(submission).reason, reason);
    }
    assert_eq!([lab.read("../outside/secret"), lab.read("result")], ["secret", "new\n"]);
    assert_eq!([outside, lab.path("back")].map(|folder| folder.read_dir().unwrap().count()), [1, 0]);
}

#[test]
fn the_disk_limit_is_enforced() {
    let lab = Lab::small();
    for (script, reason) in [
        ("head -c 2000000 /dev/urandom > a", "DiskLimit"),
        ("head -c 2000000 /dev/urandom > a; sleep 600", "DiskLimit"),
        ("echo > a", ""),
    ] {
        let resources = Resources { disk_per_node: 1_000_000, ..Resources::default() };
        assert_eq!(lab.run(Submission { resources, ..lab.script(script) }).reason, reason);
    }
}
