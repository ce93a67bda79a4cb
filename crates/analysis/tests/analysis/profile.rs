//! The tables, the critical path and the timeline.

use maquette_analysis::{Activity, Load, Spread};
use maquette_ops::Action;
use maquette_units::{Rank, Time};
use proptest::prelude::*;

use crate::program::{CROSSBAR, Program, micros};

#[test]
fn a_relay_has_its_figures() {
    let analysis = Program::new(3, |code, rank| {
        (rank > 0).then(|| code.receive("MPI_Recv", 10, rank - 1));
        code.work(100);
        (rank < 2).then(|| code.send("MPI_Send", 12, rank + 1, 2000));
    })
    .on(CROSSBAR);
    let receive = analysis.calls.iter().find(|call| call.call == "MPI_Recv").unwrap();
    let time =
        Spread { least: Time::ZERO, mean: micros(103), most: micros(206), least_rank: Rank(0), most_rank: Rank(2) };
    assert_eq!((receive.count, receive.time, receive.waiting), (2, time, micros(101)));

    let load = Load { messages: 1.0, bytes: 2000.0 };
    let pairs: Vec<_> = analysis.traffic.iter().map(|pair| (pair.from.0, pair.to.0, pair.load)).collect();
    assert_eq!(pairs, [(0, 1, load), (1, 2, load)]);
    assert_eq!(analysis.networks[0].links.iter().filter(|&&link| link == load).count(), 4);
    assert_eq!(analysis.networks[0].busiest[0].2, micros(2));

    let legs: Vec<_> = analysis.critical_path.legs.iter().map(|leg| (leg.rank.0, leg.end - leg.start)).collect();
    assert_eq!(legs, [(0, 100), (1, 3), (1, 100), (2, 3), (2, 100)].map(|(rank, span)| (rank, micros(span))));
}

#[test]
fn regions_nest_and_a_stopped_profile_counts_nothing() {
    let analysis = Program::new(2, |code, rank| {
        let steps =
            [(0, ""), (1, "chance"), (1, "outer"), (1, "inner"), (-1, "inner"), (-1, "outer"), (-1, "stray"), (0, "")];
        for (line, (level, name)) in (10..).zip(steps) {
            code.push("MPI_Pcontrol", 1, Action::Region { level, name: name.into() });
            code.work(10);
            code.barrier(line, rank);
        }
    })
    .on(CROSSBAR);
    let regions: Vec<_> =
        analysis.regions.iter().map(|region| (&*region.name, region.count, region.time.mean)).collect();
    assert_eq!(regions, [("MPI_Pcontrol(1)", 2, micros(66)), ("outer", 2, micros(33)), ("inner", 2, micros(11))]);
    assert_eq!((analysis.calls[0].call, analysis.calls[0].count), ("MPI_Barrier", 12));
}

#[test]
fn a_dense_matrix_is_kept_in_blocks() {
    use maquette_workload::{Pattern, Rounds};
    let partition = crate::program::machine(CROSSBAR, 800);
    let all = Rounds::new(Pattern::Alltoall, &partition, maquette_units::Bytes(1000), 1).unwrap();
    let (subject, watch) = (maquette_analysis::Modelled(&all), &mut |_| std::ops::ControlFlow::Continue(()));
    let traffic = maquette_analysis::traffic(&subject, &partition, &Default::default(), watch).unwrap();
    assert_eq!((traffic.block, traffic.pairs.len()), (4, 200 * 200));
    let on_links: f64 = traffic.links[0].iter().map(|link| link.messages).sum();
    assert_eq!(on_links, 2.0 * traffic.pairs.iter().map(|pair| pair.load.messages).sum::<f64>());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn all_views_add_up_to_the_run(
        ranks in 2..7u32,
        steps in prop::collection::vec((0..7u32, prop::array::uniform7(0..50u64), 0..200_000u64), 1..8),
    ) {
        let analysis = Program::new(ranks, |code, rank| {
            for (line, &(stride, work, bytes)) in (10..).step_by(10).zip(&steps) {
                code.work(work[rank as usize]);
                match stride % ranks {
                    0 => code.barrier(line, rank),
                    stride => code.shift(line, [(rank + ranks - stride) % ranks, (rank + stride) % ranks], bytes),
                }
            }
        })
        .on(CROSSBAR);
        let (time, path) = (analysis.verdict.time, &analysis.critical_path);
        let mean = analysis.sites.iter().fold(analysis.computation.mean, |sum, site| sum + site.time.mean);
        prop_assert!(mean.0.abs_diff(time.0) < 100);
        prop_assert_eq!(path.sites.iter().fold(path.computation, |sum, site| sum + site.1), time);
        prop_assert!(path.legs.windows(2).all(|pair| pair[0].end == pair[1].start));

        for (rank, track) in analysis.timeline.tracks.iter().enumerate() {
            let computing = || track.spans.iter().filter(|span| span.activity == Activity::Computation);
            let work = computing().fold(Time::ZERO, |sum, span| sum + (span.end - span.start));
            prop_assert_eq!(work, micros(steps.iter().map(|step| step.1[rank]).sum()));
            prop_assert_eq!(track.spans.last().map(|span| span.end), Some(time));
        }
        // A rank never waits on the critical path.
        for leg in path.legs.iter().filter(|leg| leg.activity == Activity::Computation) {
            let spans = &analysis.timeline.tracks[leg.rank.index()].spans;
            let mut during = spans.iter().filter(|span| span.start < leg.end && span.end > leg.start);
            prop_assert!(during.all(|span| span.activity == Activity::Computation));
        }
    }
}

#[test]
fn traffic_is_told_apart_by_network_and_call() {
    let ring = "[side_network]\nname = \"ring\"\ntopology = \"torus\"\nshape = [4]";
    let topology = format!("{CROSSBAR}\nlink_bandwidth = \"1 GB/s\"\nlink_latency = \"0.5 us\"\n{ring}");
    let analysis = Program::new(4, |code, rank| {
        code.shift(10, [(rank + 3) % 4, (rank + 1) % 4], 1000);
        code.barrier(20, rank);
    })
    .on(&topology);
    let rows = analysis.carried.iter().map(|row| (row.place(), row.call, row.load.messages, row.load.bytes));
    assert_eq!(
        Vec::from_iter(rows),
        [("network", "MPI_Barrier", 4.0, 0.0), ("ring", "MPI_Isend", 4.0, 4000.0), ("ring", "MPI_Barrier", 4.0, 0.0)]
    );
}
