//! Every feature of the model survives being rolled back.

use howdah::engine::Engine;
use howdah::scenario::{Overrides, load_str};
use howdah::simulation::Simulation;
use howdah::units::LpId;

use crate::containers::STARVED_MAPS;
use crate::failures::LOST_MASTER;
use crate::flags::{one_job, with_flags};
use crate::invariants::assert_sound;
use crate::job_control::CHAIN;
use crate::speculation::{STRAGGLER, STRAGGLING_REDUCE};
use crate::support::{agree_on, run_on};

const SORTS: &str = "cluster.nodes=8 network.hosts_per_rack=2 cluster.map_slots=2 dfs.blocksize=16m job.count=3 \
    job.interval=2s job.input=128MiB job.shuffle=128MiB job.output=64MiB job.reduces=3";
const MERGES: &str = "mapreduce.task.io.sort.mb=4 mapreduce.task.io.sort.factor=2 mapreduce.reduce.java.opts=-Xmx40m";
const YARN: &str = "cluster.resources=containers cluster.memory=6GiB";
const TROUBLE: &str = "failures.slow_nodes=0.2 failures.slowdown=60 failures.attempt_failure=0.1 lose=1@4s lose=6@9s \
    failures.repair=20s failures.node_expiry=5s failures.datanode_expiry=5s cluster.stored_per_node=30MiB";

fn assert_agree(flags: &[&str]) {
    assert_sound(&agree_on(&one_job(&flags.join(" "))));
}

#[test]
fn spills_merges_and_compression_roll_back() {
    assert_agree(&[SORTS, MERGES, "job.combine=0.8 job.skew=1 mapreduce.map.output.compress=true"]);
    assert_agree(&[SORTS, MERGES, "hadoop.version=3 mapred.output.compress=true cluster.cores=1 cluster.disks=1"]);
}

#[test]
fn splits_and_placements_roll_back() {
    assert_agree(&[SORTS, "cluster.placement=random job.files=20 job.combine_splits=true mapred.max.split.size=20m"]);
    assert_agree(&[SORTS, "cluster.placement=skewed mapreduce.tasktracker.outofband.heartbeat=true"]);
}

#[test]
fn gathered_fetches_roll_back() {
    assert_agree(&[SORTS, MERGES, "network.gather=on job.maps=40"]);
}

#[test]
fn masters_and_reduce_preemption_roll_back() {
    assert_agree(&[SORTS, YARN]);
    assert_agree(&[STARVED_MAPS]);
    assert_agree(&[LOST_MASTER]);
}

#[test]
fn speculation_rolls_back() {
    for version in ["hadoop.version=1", "hadoop.version=3"] {
        assert_agree(&[STRAGGLER, version]);
        assert_agree(&[STRAGGLING_REDUCE, version]);
    }
}

#[test]
fn losses_at_a_rate_roll_back() {
    assert_agree(&[SORTS, "failures.mean_time_between_losses=4s failures.repair=5s network.gather=on"]);
}

#[test]
fn input_that_lost_replicas_before_its_job_rolls_back() {
    assert_agree(&[
        SORTS,
        "job.submit=10s dfs.replication=2 lose=1@1s lose=2@3s lose=5@9s failures.datanode_expiry=4s",
    ]);
}

#[test]
fn kills_and_dependencies_roll_back() {
    assert_sound(&agree_on(&with_flags(CHAIN, "cluster.nodes=8 network.hosts_per_rack=2")));
    assert_agree(&[SORTS, "job.kill_at=5s"]);
}

#[test]
fn the_scheduler_the_job_masters_and_the_sites_all_roll_back() {
    let ran = agree_on(&one_job(&[SORTS, TROUBLE].join(" ")));
    assert_sound(&ran);
    let simulation = Simulation::new(&ran.scenario).unwrap();
    for role in ["site", "job master", "scheduler"] {
        let undone = ran.outcome.engine.rolled_back_by_lp.iter().zip(0..);
        let of_role = undone.filter(|(_, lp)| simulation.lp_name(LpId(*lp)).starts_with(role));
        assert!(of_role.map(|(events, _)| events).sum::<u64>() > 0, "no {role} rolled back");
    }
}

#[test]
fn undoing_any_event_restores_the_state_before_it() {
    for more in ["network.gather=off", YARN, "network.gather=on job.kill_at=25s"] {
        let scenario = one_job(&[SORTS, MERGES, TROUBLE, "job.count=2", more].join(" "));
        let checked = run_on(&scenario, &Engine::Checking);
        assert!(checked.records.jobs.iter().any(|job| job.tasks.killed > 0), "the losses did no harm");
        run_on(&scenario, &Engine::Sequential).assert_same_results(&checked, more);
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
    assert_eq!([threads(50, "50 TiB", 8), threads(50, "50 TiB", 2)], [8, 2]);
}
