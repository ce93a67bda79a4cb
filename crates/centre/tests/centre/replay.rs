use std::ops::ControlFlow;

use maquette_api::*;
use maquette_batch as batch;
use maquette_centre::Options;
use maquette_units::scramble;

use crate::support::*;

#[test]
fn its_records_replay_to_the_same_starts() {
    let description = "[[nodes]]\ncount = 4\ncores = 4\n[[partitions]]\nname = 'p'\n";
    for policy in ["fcfs", "easy", "conservative", "slurm", "earth-simulator"] {
        let lab = Lab::with(description, "", Options { policy: Some(policy.into()), speed: Some(5000.0), ..options() })
            .unwrap();
        for number in 1..=25_u64 {
            let dice = |throw: u64, sides: u64| scramble(number * 8 + throw) % sides;
            let resources = Resources {
                tasks: 1 + dice(0, 12) as u32,
                time_limit: 20 + dice(1, 400) as Seconds,
                ..Resources::default()
            };
            let after = (number > 3 && dice(2, 4) == 0).then(|| Dependency {
                kind: DependencyKind::AfterAny,
                job: number - 3,
                task: None,
            });
            lab.send(Submission { resources, dependencies: Vec::from_iter(after), ..lab.script("true") });
        }
        let jobs = Vec::from_iter((1..=25).map(|id| lab.ended(id)));
        let mut names = batch::Names::default();
        let logged = Vec::from_iter(jobs.iter().map(|job| batch::Job {
            submit: job.submit,
            eligible: job.eligible.unwrap(),
            run: job.elapsed(0),
            limit: job.time_limit,
            cores: job.cpus,
            nodes: job.node_count,
            user: names.intern(&job.user),
            ..batch::Job::default()
        }));
        let centre = batch::Centre::default().described(description).unwrap();
        let replayed =
            batch::replay(&centre, &logged, &names, &policy.parse().unwrap(), &mut |_| ControlFlow::Continue(()))
                .unwrap();
        let starts = Vec::from_iter((0..25).map(|job| replayed.last_run(job).map(|run| run.start)));
        assert_eq!(starts, Vec::from_iter(jobs.iter().map(|job| job.start)), "{policy}");
        assert!(jobs.iter().any(|job| job.start > job.eligible), "no job waited under {policy}");
    }
}
