//! Resource types besides memory and vcores limit what a node runs.

use super::support::agree_on;
use super::*;

const TWO_GPUS: &str = "-Dyarn.resource-types=yarn.io/gpu -Dyarn.nodemanager.resource-type.yarn.io/gpu=2";
const DOMINANT: &str = "-Dyarn.scheduler.capacity.resource-calculator=DominantResourceCalculator";

fn training(case: Case, gpus: u32) -> Case {
    let keys = format!("maps = 60, map_time = '100 s', hadoop.'mapreduce.map.resource.yarn.io/gpu' = {gpus}");
    case.with(TWO_GPUS).job("train", &keys)
}

#[test]
fn tasks_that_need_gpus_stop_at_each_nodes_count_and_leave_the_rest_to_others() {
    for case in [containers("fair"), containers("capacity").with(DOMINANT), containers("round-robin")] {
        assert_eq!([1, 2].map(|gpus| training(case.clone(), gpus).run().peak("train")), [20, 10]);
        let ran = training(case, 1).job("plain", "submit = '20 s', maps = 100, map_time = '100 s'").run();
        assert_eq!([ran.running("train", 60.0), ran.running("plain", 60.0)], [20, 58]);
    }
}

#[test]
fn a_scheduler_that_counts_only_memory_ignores_gpus() {
    assert_eq!(training(containers("capacity"), 1).run().peak("train"), 60);
}

#[test]
#[should_panic(expected = "its map container needs 3 of `yarn.io/gpu`")]
fn a_task_that_needs_more_than_a_node_has_is_an_input_error() {
    training(containers("fair"), 3).scenario();
}

#[test]
fn maps_and_reduces_that_share_the_gpus_end_on_every_engine() {
    let gpus = "-Dmapreduce.map.resource.yarn.io/gpu=1 -Dmapreduce.reduce.resource.yarn.io/gpu=2";
    let sort =
        "count = 2, interval = '9 s', maps = 30, input = '30 MB', map_time = '9 s', shuffle = '5 MB', reduces = 12";
    for case in [containers("fair"), containers("capacity").with(DOMINANT)] {
        let case = case.with(TWO_GPUS).with(gpus).with("cluster.nodes=6 network.hosts_per_rack=2").job("sort", sort);
        let ran = agree_on(&case.scenario());
        assert_eq!(ran.count(Status::Succeeded), 2);
        assert!(ran.peak("sort") <= 12 && ran.outcome.engine.rolled_back_by_lp.iter().sum::<u64>() > 0);
        assert!(case.with("cluster.every_heartbeat=true").run().records.tasks == ran.records.tasks, "{}", case.flags);
    }
}
