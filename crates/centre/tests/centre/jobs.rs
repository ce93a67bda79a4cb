use std::path::Path;
use std::time::Duration;

use maquette_api::JobState::*;
use maquette_api::*;
use maquette_centre::Options;

use crate::support::*;

#[test]
fn a_script_runs_with_its_variables_and_its_status_is_kept() {
    let lab = Lab::small();
    let script = "\u{feff}#!/bin/sh -e\r\necho $1 $X $SLURM_JOB_ID $SLURM_JOB_NODELIST $SLURM_TASKS_PER_NODE\r\necho no >&2\r\nexit 3\r\n";
    let mut submission = Submission {
        arguments: vec!["a".into()],
        environment: [("X".into(), "b".into())].into(),
        ..lab.sized(script, 2, 0)
    };
    submission.resources.tasks = 3;
    let job = lab.run(submission);
    assert_eq!((job.state, job.exit, job.cpus), (Failed, Some(Exit { code: 3, signal: 0 }), 8));
    assert_eq!(lab.output(1, OutputQuery::default()).unwrap().text, "a b 1 node[0-1] 2,1\nno\n");
    assert_eq!(lab.read("slurm-1.out"), "a b 1 node[0-1] 2,1\nno\n");
    let states = lab.events(0, Duration::ZERO).unwrap().events.into_iter().filter_map(|event| match event.change {
        Change::Job { state, .. } => Some(state),
        _ => None,
    });
    assert_eq!(Vec::from_iter(states), [Pending, Running, Failed]);
    assert!(lab.events(1000, Duration::ZERO).unwrap().missed);
    assert_eq!(lab.run(lab.script("#!/no/such/shell\n")).reason, "JobLaunchFailure");
}

#[test]
fn what_can_never_run_is_refused_with_the_cause() {
    let lab = Lab::small();
    let dependency = Dependency { kind: DependencyKind::AfterOk, job: 9, task: None };
    for (submission, words) in [
        (lab.sized("true", 5, 0), "batch gives up to 4 nodes"),
        (lab.sized("true", u32::MAX, 0), "batch gives up to 4 nodes"),
        (lab.sized("true", 1, -1), "time limit"),
        (lab.script(" \n"), "empty"),
        (Submission { partition: "x".into(), ..lab.script("true") }, "choose from batch"),
        (Submission { user: "a|b".into(), ..lab.script("true") }, "name of a user"),
        (Submission { dependencies: vec![dependency], ..lab.script("true") }, "no job 9"),
        (Submission { folder: "relative".into(), ..lab.script("true") }, "absolute"),
    ] {
        let message = lab.submit(submission).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(lab.all(), []);
}

#[test]
fn limits_and_cancelling_leave_no_process_not_even_a_daemon() {
    let lab = Lab::small();
    let script = |name: &str, end: &str| {
        format!("trap '' TERM\n(env -i setsid sleep 600 & echo $! > {name}.new)\nmv {name}.new {name}\n{end}")
    };
    let finished = lab.send(lab.script(&script("a", "true")));
    let expired = lab.send(lab.sized(&script("b", "sleep 600"), 1, 60));
    let cancelled = lab.send(lab.script(&script("c", "sleep 600")));
    eventually("it has begun", || lab.path("c").exists());
    assert_eq!(lab.act(cancelled, Action::Cancel), [cancelled]);
    for (id, name, state) in [(finished, "a", Completed), (expired, "b", Timeout), (cancelled, "c", Cancelled)] {
        assert_eq!(lab.ended(id).state, state);
        assert!(!Path::new("/proc").join(lab.read(name).trim()).exists(), "{name}");
    }
    assert_eq!(lab.job(expired).unwrap().elapsed(0), 60);
    assert!(lab.act(cancelled, Action::Cancel).is_empty());
}

#[test]
fn dependencies_order_jobs() {
    let lab = Lab::small();
    let after = |kind, job, script: &str| Submission {
        dependencies: vec![Dependency { kind, job, task: None }],
        ..lab.script(script)
    };
    let first = lab.send(Submission { hold: true, ..lab.script("echo 1 >> order; false") });
    let rescue = lab.send(after(DependencyKind::AfterNotOk, first, "echo 2 >> order"));
    let last = lab.send(after(DependencyKind::AfterOk, rescue, "echo 3 >> order"));
    let never = lab.send(after(DependencyKind::AfterOk, first, "true"));
    let dropped = lab.send(Submission { cancel_if_never: true, ..after(DependencyKind::AfterOk, first, "true") });
    lab.waits_for(first, "JobHeldUser");
    lab.waits_for(last, "Dependency");
    lab.act(first, Action::Release);
    assert_eq!((lab.ended(last).state, lab.read("order").as_str()), (Completed, "1\n2\n3\n"));
    lab.waits_for(never, "DependencyNeverSatisfied");
    assert_eq!(lab.ended(dropped).state, Cancelled);
    let namesake = lab.send(after(DependencyKind::Singleton, 0, "true"));
    lab.waits_for(namesake, "Dependency");
    lab.act(
        never,
        Action::Update {
            name: None,
            comment: None,
            time_limit: Some(9000),
            partition: None,
            dependencies: Some(vec![]),
        },
    );
    assert!(lab.ended(namesake).start >= lab.ended(never).end);
    assert_eq!(lab.run(after(DependencyKind::AfterOk, last, "true")).state, Completed);
}

#[test]
fn an_array_keeps_its_limit_and_can_be_waited_for() {
    let lab = Lab::small();
    let array = Some(Array { indices: vec![2, 4, 6], at_once: Some(1) });
    let id = lab.send(Submission {
        array: array.clone(),
        ..lab.script("mkdir alone && echo $SLURM_ARRAY_TASK_ID >> order && rmdir alone")
    });
    let on = |kind| vec![Dependency { kind, job: id, task: None }];
    let each = lab.send(Submission {
        array,
        dependencies: on(DependencyKind::AfterCorr),
        ..lab.script("grep $SLURM_ARRAY_TASK_ID order")
    });
    let all = lab.run(Submission { dependencies: on(DependencyKind::AfterOk), ..lab.script("cat order") });
    assert_eq!(lab.read(&format!("slurm-{}.out", all.id)), "2\n4\n6\n");
    assert_eq!((lab.ended(each + 2).label(), lab.read("slurm-4_6.out")), ("4_6".into(), "6\n".into()));
    let one = JobQuery { jobs: vec![JobRef { id, task: Some(4) }], ended_since: Some(0), ..JobQuery::default() };
    assert_eq!(Vec::from_iter(lab.jobs(one).unwrap().jobs.iter().map(|job| job.id)), [2]);
}

#[test]
fn the_host_gets_only_so_many_scripts() {
    let lab = Lab::with(SMALL, "", Options { most_scripts: Some(1), ..options() }).unwrap();
    let (first, second) = (lab.occupy(1), lab.send(lab.script("true")));
    lab.waits_for(second, "HostJobLimit");
    lab.act(first, Action::Cancel);
    assert_eq!(lab.ended(second).state, Completed);
}

#[test]
fn waiting_jobs_have_planned_starts() {
    let lab = Lab::small();
    let start = lab.job(lab.occupy(4)).unwrap().start.unwrap();
    let (second, third) = (lab.send(lab.sized("true", 4, 100)), lab.send(lab.sized("true", 4, 100)));
    lab.waits_for(third, "Resources");
    assert_eq!([second, third].map(|id| lab.job(id).unwrap().planned_start.unwrap() - start), [86_400, 86_500]);
}

#[test]
fn a_job_is_signalled_and_requeued() {
    let lab = Lab::small();
    let script =
        "test -n \"$SLURM_RESTART_COUNT\" && exit\ntrap 'touch warned' USR1\ntouch ready\nwhile :; do sleep 0.05; done";
    let id = lab.send(lab.script(script));
    eventually("it is ready", || lab.path("ready").exists());
    lab.act(id, Action::Signal { signal: libc::SIGUSR1, reach: Reach::Script });
    eventually("it is warned", || lab.path("warned").exists());
    for runs in [1, 2] {
        assert_eq!(lab.act(id, Action::Requeue), [id]);
        let job = lab.ended(id);
        assert_eq!((job.state, job.earlier.len()), (Completed, runs));
    }
    assert_eq!(lab.status().unwrap().jobs[&Completed], 1);
}

#[test]
fn an_allocation_has_steps_and_ends_with_its_holder() {
    let lab = Lab::small();
    let mut holder = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let id = lab.send(Submission { holder: Some(holder.id()), ..lab.sized("", 2, 0) });
    lab.wait(id, Until::Started, PATIENCE).unwrap();
    assert_eq!(lab.variables(id).unwrap()["MAQUETTE_NODES"], "node[0-1]");
    for number in 0..2 {
        lab.step(id, StepReport::Begin { name: "a".into(), tasks: 2, cpus: 2, nodes: nodes("0-1"), pid: None })
            .unwrap();
        let performance = Some(Performance { ranks: 2, seconds: 1.5, ..Performance::default() });
        lab.step(id, StepReport::End { number, exit: Exit::default(), host: None, performance }).unwrap();
    }
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert_eq!(lab.ended(id).state, Cancelled);
    let job = lab.all().remove(0);
    assert_eq!((job.steps.len(), job.performance.unwrap().seconds), (2, 3.0));
}

#[test]
fn a_job_is_warned_before_its_limit() {
    let lab = Lab::small();
    let warning = Some(Warning { signal: libc::SIGUSR2, before: 100_000, reach: Reach::Script });
    lab.operate(Operation::Speed { speed: 1.0 }).unwrap();
    let id = lab.send(Submission { warning, ..lab.sized("trap exit USR2\ntouch ready\nsleep 600 & wait", 1, 110_000) });
    eventually("it is ready", || lab.path("ready").exists());
    lab.operate(Operation::Speed { speed: 10_000.0 }).unwrap();
    let job = lab.ended(id);
    assert!(job.state != Timeout && job.elapsed(0) >= 10_000, "{job:?}");
}

#[test]
fn an_urgent_job_preempts_another() {
    let qos = "[[qos]]\nname = 'normal'\n[[qos]]\nname = 'urgent'\npriority = 9\npreempts = ['normal']\n";
    let lab = Lab::with(&format!("{SMALL}{qos}"), "", Options { policy: Some("slurm".into()), ..options() }).unwrap();
    let victim = lab.occupy(4);
    assert_eq!(lab.run(Submission { qos: "urgent".into(), ..lab.sized("true", 4, 0) }).state, Completed);
    eventually("it runs again", || lab.job(victim).is_ok_and(|job| job.state == Running));
    assert_eq!(lab.job(victim).unwrap().earlier[0].state, Preempted);
}
