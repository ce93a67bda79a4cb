use maquette_api::JobState::*;
use maquette_api::*;
use maquette_centre::Options;

use crate::support::*;

fn fail(list: &str, permanent: bool) -> Operation {
    Operation::Fail { nodes: nodes(list), fault: FaultKind::Memory, permanent, reason: String::new() }
}

fn codes(lab: &Lab, text: &str) -> Vec<String> {
    lab.ras(&RasQuery { text: text.into(), ..RasQuery::default() })
        .unwrap()
        .into_iter()
        .rev()
        .map(|event| event.code)
        .collect()
}

#[test]
fn a_fault_requeues_its_job_and_diagnostics_bring_the_node_back() {
    let lab = Lab::small();
    let id = lab.occupy(4);
    lab.operate(fail("2", false)).unwrap();
    lab.waits_for(id, "ReqNodeNotAvail");
    assert_eq!((lab.node(2), lab.job(id).unwrap().earlier[0].state), (NodeState::Down, NodeFail));
    assert_eq!(lab.ras(&RasQuery { job: Some(id), ..RasQuery::default() }).unwrap()[0].severity, Severity::Fatal);
    lab.operate(Operation::Diagnose { nodes: nodes("2") }).unwrap();
    assert_eq!(lab.wait(id, Until::Started, PATIENCE).unwrap().state, Running);
    assert_eq!(codes(&lab, "node2"), ["MEMORY_UNCORRECTABLE", "DIAGNOSTICS_STARTED", "DIAGNOSTICS_PASSED"]);
    lab.operate(fail("3", true)).unwrap();
    lab.operate(Operation::Drain { nodes: nodes("3"), reason: String::new() }).unwrap();
    lab.operate(Operation::Diagnose { nodes: nodes("3") }).unwrap();
    eventually("it fails its diagnostics", || codes(&lab, "STILL there") == ["DIAGNOSTICS_FAILED"]);
    assert_eq!(lab.node(3), NodeState::Down);
    lab.operate(Operation::Repair { nodes: nodes("0-3") }).unwrap();
    eventually("it runs again", || lab.node(3) == NodeState::Allocated);
    assert_eq!(lab.operate(fail("4", false)).unwrap_err().kind, ErrorKind::Invalid);
}

#[test]
fn draining_busy_nodes_keeps_no_job_off_the_others() {
    let lab = Lab::small();
    let first = lab.occupy(2);
    lab.operate(Operation::Drain { nodes: nodes("0-1"), reason: "dust".into() }).unwrap();
    assert_eq!((lab.run(lab.sized("true", 2, 0)).nodes, lab.node(0)), (nodes("2-3"), NodeState::Draining));
    let wide = lab.send(lab.sized("true", 3, 0));
    lab.act(first, Action::Cancel);
    lab.waits_for(wide, "ReqNodeNotAvail");
    assert_eq!(lab.node(0), NodeState::Drained);
}

#[test]
fn a_stopped_queue_takes_jobs_and_starts_none() {
    let mut lab = Lab::small();
    let (running, early) = (lab.occupy(4), lab.send(lab.script("true")));
    lab.waits_for(early, "Resources");
    lab.operate(Operation::StopQueue { partition: "batch".into() }).unwrap();
    let late = lab.send(lab.script("true"));
    assert_eq!(lab.job(running).unwrap().state, Running);
    lab.act(running, Action::Cancel);
    lab.ended(running);
    [early, late].into_iter().for_each(|id| lab.waits_for(id, "PartitionDown"));
    lab.restart();
    lab.waits_for(early, "PartitionDown");
    lab.operate(Operation::StartQueue { partition: "batch".into() }).unwrap();
    assert_eq!([early, late].map(|id| lab.ended(id).state), [Completed; 2]);
    assert_eq!(codes(&lab, "batch"), ["QUEUE_STOPPED", "QUEUE_STARTED"]);
}

#[test]
fn windows_resizes_and_power_control_leave_running_jobs_alone() {
    let lab = Lab::with("", "", options()).unwrap();
    let running = lab.occupy(600);
    let start = Some(lab.status().unwrap().now + 100_000);
    lab.operate(Operation::Maintain { name: "all".into(), nodes: Nodes::default(), start, length: 100 }).unwrap();
    let (long, short) = (lab.send(lab.sized("true", 2, 200_000)), lab.run(lab.sized("true", 2, 1000)));
    assert_eq!((short.state, lab.job(long).unwrap().planned_start), (Completed, start.map(|start| start + 100)));
    lab.operate(Operation::EndMaintenance { name: "all".into() }).unwrap();
    assert_eq!(lab.ended(long).state, Completed);

    let too_wide = lab.send(lab.sized("true", 624, 0));
    lab.operate(Operation::Resize { partition: "L".into(), nodes: nodes("0-1,600-639") }).unwrap();
    assert_eq!(lab.ended(too_wide).state, Failed);
    assert_eq!(lab.run(lab.sized("true", 26, 0)).nodes, nodes("0-1,616-639"));

    let awake = lab.status().unwrap().watts.unwrap();
    lab.operate(Operation::Power { control: Some(PowerControl { idle: 5, boot: 20 }) }).unwrap();
    eventually("idle nodes are off", || lab.node(639) == NodeState::Off);
    assert!(lab.status().unwrap().watts.unwrap() < awake);
    let woken = lab.run(lab.sized("true", 2, 0));
    assert_eq!(woken.start.unwrap() - woken.submit, 20);
    let job = lab.job(running).unwrap();
    assert_eq!((job.state, job.earlier.len(), lab.node(16)), (Running, 0, NodeState::Allocated));
}

#[test]
fn quotas_count_what_is_declared_and_then_what_was_used() {
    let scenario = "[[groups]]\nname = 'sea'\nquota = 10\n[[users]]\nname = 'u'\ngroups = ['sea']\n[[users]]\nname = 'v'\nquota = 1\n";
    let mut lab = Lab::with(SMALL, scenario, options()).unwrap();
    let by = |lab: &Lab, user: &str, hours: Seconds| Submission {
        user: user.into(),
        hold: true,
        ..lab.sized("true", 2, hours * 3600)
    };
    let id = lab.send(by(&lab, "u", 4));
    lab.restart();
    assert!(lab.submit(by(&lab, "u", 2)).unwrap_err().message.contains("group sea has 2.00 left"));
    assert!(lab.submit(by(&lab, "v", 1)).unwrap_err().message.contains("user v has 1.00 left"));
    assert!(
        lab.submit(Submission { account: "air".into(), ..by(&lab, "u", 1) })
            .unwrap_err()
            .message
            .contains("invalid account")
    );
    lab.act(id, Action::Release);
    let used = 2.0 * lab.ended(id).elapsed(0) as f64 / 3600.0;
    lab.restart();
    let sea = lab.usage().unwrap().groups.remove(0);
    assert!((sea.used - used).abs() < 1e-12 && (sea.reserved, sea.jobs) == (0.0, 1), "{sea:?}");
}

#[test]
fn a_scenario_is_the_same_for_everyone() {
    let description = format!("{SMALL}[failures]\nnode_mtbf = '2 h'\nrepair = '10 min'\n");
    let log = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/jobs.sacct");
    let scenario = format!(
        "[load]\nlog = '{log}'\n[[events]]\nat = '1 h'\noperation = 'Fail'\nnodes = 1\nfault = 'correctable'\n"
    );
    let story = |_| {
        let lab = Lab::with(&description, &scenario, Options { speed: Some(100_000.0), ..options() }).unwrap();
        let founded = lab.status().unwrap().founded;
        eventually("six hours have passed", || lab.status().unwrap().now > founded + 21_600);
        assert!(lab.status().unwrap().jobs[&Pending] >= 9);
        let ras = lab.ras(&RasQuery { limit: Some(usize::MAX), ..RasQuery::default() }).unwrap().into_iter();
        let ras =
            Vec::from_iter(ras.map(|it| (it.time - founded, it.code, it.nodes, it.jobs)).filter(|it| it.0 < 21_600));
        assert!(
            ras.contains(&(3600, "MEMORY_CORRECTED".into(), nodes("1"), vec![]))
                && ras.iter().any(|it| !it.3.is_empty())
        );
        (ras, Vec::from_iter(lab.all().iter().map(|job| job.submit - founded).filter(|&submit| submit < 21_600)))
    };
    let [first, second] = [0, 1].map(story);
    assert_eq!(first, second);
}

#[test]
fn a_fault_in_a_scenario_is_named_with_its_line() {
    for (scenario, words) in [
        ("\u{feff}speed = 2\r\nsped = 3\r\n", "scenario.toml:2: unknown key `sped`"),
        ("\n[[events]]\nat = 5\noperation = 'fail'\nnodes = 1", "scenario.toml:2: \"5\" is not a time"),
        ("[[events]]\noperation = 'smash'", "scenario.toml:1: unknown choice `smash`"),
        ("[[events]]\noperation = 'drain'\nnodes = '2-9'", "scenario.toml:1: node[2-9] is not all among node[0-3]"),
        ("[[users]]\nname = 'a'\nquota = '5'", "scenario.toml:1: invalid type: string \"5\", expected a number"),
        ("[[users]]\nname = 'a'\ngroups = 'b'", "expected a list in [ ]"),
        ("[load]\nlog = 'none.swf'", "none.swf"),
    ] {
        let message = Lab::with(SMALL, scenario, options()).err().unwrap().message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn every_preset_takes_a_job() {
    for preset in maquette_machine::presets() {
        let lab = Lab::with("", "", Options { machine: Some(preset.name.into()), speed: Some(10_000.0), ..options() })
            .unwrap();
        let id = lab.send(Submission { holder: Some(std::process::id()), ..lab.sized("", 1, 10_000_000) });
        assert_eq!(lab.wait(id, Until::Started, PATIENCE).unwrap().state, Running, "{}", preset.name);
        assert_eq!(lab.room().unwrap().spans.iter().map(|span| span.count).sum::<u32>(), lab.status().unwrap().nodes);
    }
}
