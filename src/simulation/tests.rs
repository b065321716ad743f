//! Saving and restoring the cluster model, which is not public.

use super::*;
use crate::engine::{Run, TimeWarp};
use crate::scenario::{Overrides, load_str};
use crate::units::SimTime;

#[test]
fn a_cluster_saved_at_any_time_ends_with_the_same_digest_on_any_engine() {
    for (policy, resources) in [("fifo", "slots"), ("fair", "containers"), ("capacity", "containers")] {
        let toml = format!(
            "cluster = {{ nodes = 12, resources = '{resources}' }}
             network.hosts_per_rack = 3
             scheduler.policy = '{policy}'
             failures = {{ attempt_failure = 0.05, loss = [{{ node = 4, at = '20 s' }}] }}
             workload.job = [{{ name = 'a', input = '4 GiB', shuffle = '4 GiB', output = '1 GiB', reduces = 70 }},
                             {{ name = 'b', submit = '30 s', input = '1 GiB', shuffle = '1 GiB', reduces = 2 }}]"
        );
        let scenario = load_str(&toml, "test", ".".as_ref(), &Overrides::default()).unwrap().scenario;
        let model = Simulation::new(&scenario).unwrap().model;
        let start = || Run::new(&model, 1).unwrap();
        let unbroken = start().finish(&Engine::Sequential, &mut ()).unwrap();

        let mut run = start();
        for (round, until) in [3, 11, 25, 32, 60].into_iter().enumerate() {
            let engine = Engine::TimeWarp(TimeWarp::new(round + 1).with_fixed_lead(100).interleaved(1));
            run = run.advance(&engine, SimTime::secs(until), &mut ()).unwrap();
            assert!(!run.is_finished());
            run = Run::restore(&model, &run.save().unwrap()).unwrap();
        }
        let resumed = run.finish(&Engine::Sequential, &mut ()).unwrap();
        assert_eq!(resumed.digest(), unbroken.digest(), "{policy}");
        assert_eq!(resumed.stats().events_committed, unbroken.stats().events_committed);
    }
}

#[test]
fn threads_are_chosen_only_for_many_sites_and_much_work() {
    let threads = |racks: u32, input: &str, cores| {
        let toml = format!(
            "cluster.nodes = {}
             network.hosts_per_rack = 2
             workload.job = [{{ input = '{input}', shuffle = '{input}', reduces = 100 }}]",
            2 * racks
        );
        let scenario = load_str(&toml, "test", ".".as_ref(), &Overrides::default()).unwrap().scenario;
        Simulation::new(&scenario).unwrap().choose_engine(cores).threads()
    };
    assert_eq!([threads(15, "50 TiB", 8), threads(50, "1 GiB", 8)], [1, 1]);
    assert_eq!([threads(50, "50 TiB", 8), threads(50, "50 TiB", 2)], [4, 2]);
}

#[test]
fn packets_in_flight_are_saved_too() {
    let toml = "cluster.nodes = 6
        network = { model = 'packet', hosts_per_rack = 2, host_link = '1 Mbit/s', transport = 'dctcp', queue = 'red', \
                    red_min_packets = 3, random_loss = 0.01 }
        workload.job = [{ name = 'a', maps = 4, input = '2 MB', shuffle = '2 MB', output = '2 MB', reduces = 2 }]";
    let scenario = load_str(toml, "test", ".".as_ref(), &Overrides::default()).unwrap().scenario;
    let model = Simulation::new(&scenario).unwrap().model;
    let unbroken = Run::new(&model, 1).unwrap().finish(&Engine::Sequential, &mut ()).unwrap();
    let (mut run, mut until) = (Run::new(&model, 1).unwrap(), SimTime::ZERO);
    while !run.is_finished() {
        until += SimTime::secs(3);
        let engine = Engine::TimeWarp(TimeWarp::new(2).with_fixed_lead(100).interleaved(until.0));
        run = run.advance(&engine, until, &mut ()).unwrap();
        if !run.is_finished() {
            run = Run::restore(&model, &run.save().unwrap()).unwrap();
        }
    }
    assert!(run.stats().events_committed > 10_000);
    assert_eq!(run.digest(), unbroken.digest());
}
