//! A case for each key of the cluster, its failures and a job.

use super::Measure::*;
use super::*;
use crate::flags::load;
use crate::speculation::STRAGGLER;

const COMPRESSED: &str = "mapred.compress.map.output=true";
const RACKS: &str = "cluster.nodes=20 network.hosts_per_rack=5 cluster.map_slots=1 job.input=1GiB dfs.blocksize=16m";
const SKEWED: &str = "cluster.placement=skewed";

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("cluster.nodes=2", Time, DOWN, &[MAPS]),
    ("cluster.resources=containers", MapsAtOnce, UP, &[MAPS]),
    ("cluster.sort_speed=10MB/s", Time, UP, &[SORT]),
    ("cluster.compress_speed=10MB/s", Time, UP, &[SORT, COMPRESSED]),
    ("cluster.task_launch=5s", Time, UP, &[MAPS]),
    ("cluster.launch_cpu=5s", Time, UP, &[SORT]),
    ("cluster.startup_threads=2", Time, DOWN, &[SORT, "cluster.launch_cpu=10s"]),
    ("cluster.master_launch=10s", Time, UP, &[MAPS, YARN]),
    ("cluster.job_conf_size=1MB", LocalWrites, UP, &[MAPS, YARN]),
    ("cluster.heartbeat=10s", Time, UP, &[MAPS]),
    ("cluster.every_heartbeat=true", Events, UP, &[MAPS]),
    ("cluster.placement=random", CrossRack, UP, &[RACKS, "job.output=1GiB"]),
    ("cluster.erasure_coding=RS-6-3-1024k", Traffic(FlowKind::HdfsRead), UP, &[RACKS]),
    ("cluster.skewed_nodes=0.9", LocalMaps, UP, &[RACKS, SKEWED]),
    ("cluster.skewed_replicas=1", LocalMaps, DOWN, &[RACKS, SKEWED]),
    ("cluster.stored_per_node=1GiB", Traffic(FlowKind::Other), UP, &[LOSS]),
    ("cluster.cores=1", Time, UP, &[SORT]),
    ("cluster.core_speed=10MB/s", Time, UP, &[SORT]),
    ("cluster.core_speedup=2", Time, DOWN, &[SORT, "job.map_speed=5MB/s job.reduce_speed=5MB/s"]),
    ("cluster.disk_speedup=4", Time, DOWN, &[SORT, "cluster.disk_speed=20MB/s"]),
    ("cluster.disk_type=ssd", Time, DOWN, &[SORT, "cluster.disks=1"]),
    ("cluster.memory=6GiB", MapsAtOnce, DOWN, &[MAPS, YARN]),
    ("cluster.page_cache=8GiB", Time, DOWN, &[SORT, "cluster.disk_speed=20MB/s"]),
    ("cluster.disks=1", Time, UP, &[SORT]),
    ("cluster.disk_speed=20MB/s", Time, UP, &[SORT]),
    ("cluster.disk_seek=500ms", Time, UP, &[SORT]),
    ("cluster.map_slots=2", MapsAtOnce, DOWN, &[MAPS]),
    ("cluster.reduce_slots=2", ReducesAtOnce, DOWN, &[REDUCES]),

    ("failures.slow_nodes=0", Time, DOWN, &[STRAGGLER]),
    ("failures.slowdown=1.5", Time, DOWN, &[STRAGGLER]),
    ("failures.attempt_failure=0.3", Failed, UP, &[MAPS]),
    ("failures.mean_time_between_losses=10s", Time, UP, &[MAPS, "cluster.nodes=3 failures.repair=20s"]),
    ("failures.repair=1min", Time, DOWN, &[LOSS]),
    ("failures.node_expiry=1min", Time, DOWN, &[LOSS]),
    ("failures.datanode_expiry=1min", FirstRecopy, DOWN, &[LOSS]),

    ("job.submit=1min", Finish, UP, &[MAPS]),
    ("job.user=ana", Time, DOWN, &[CONTEST, "scheduler.policy=fair scheduler.order=fifo job.user=ben"]),
    ("job.queue=b", Time, DOWN, &[CONTEST, "scheduler.policy=fair scheduler.order=fifo job.queue=ben"]),
    ("job.priority=high", Time, DOWN, &[CONTEST]),
    ("job.input=2GiB", Input, UP, &[SORT]),
    ("job.shuffle=2GiB", Traffic(FlowKind::Shuffle), UP, &[SORT]),
    ("job.output=2GiB", Traffic(FlowKind::HdfsWrite), UP, &[SORT]),
    ("job.files=20", Maps, UP, &[SORT]),
    ("job.combine_splits=true", Maps, DOWN, &[SORT]),
    ("job.maps=2", Time, UP, &[SORT]),
    ("job.reduces=1", Time, UP, &[SORT]),
    ("job.map_time=1min", Time, UP, &[MAPS]),
    ("job.reduce_time=1min", Time, UP, &[REDUCES]),
    ("job.kill_at=20s", Succeeded, DOWN, &[MAPS]),
    ("job.after=rival", Finish, UP, &[CONTEST, "cluster.nodes=10"]),
    ("job.map_speed=5MB/s", Time, UP, &[SORT]),
    ("job.reduce_speed=5MB/s", Time, UP, &[SORT]),
    ("job.sort_speed=10MB/s", Time, UP, &[SORT]),
    ("job.merge_speed=10MB/s", Time, UP, &[SORT]),
    ("job.map_startup=10s", Time, UP, &[SORT]),
    ("job.reduce_startup=1min", Time, UP, &[SORT]),
    ("job.setup_time=20s", Time, UP, &[MAPS]),
    ("job.commit_time=20s", Time, UP, &[MAPS, YARN]),
    ("job.record_size=10B", LocalWrites, UP, &[SORT]),
    ("job.record_framing=10B", LocalWrites, DOWN, &[SORT, "hadoop.version=3 job.record_size=12B dfs.blocksize=48m"]),
    ("job.combine=0.5", Shuffled, DOWN, &[SORT]),
    ("job.combine_exponent=0.5", LocalWrites, UP, &[SORT, "job.combine=0.5"]),
    ("job.recombine=0.5", Shuffled, DOWN, &[SORT, "job.combine=0.5"]),
    ("job.compression=0.1", Shuffled, DOWN, &[SORT, COMPRESSED]),
    ("job.variation=1", Time, UP, &[SORT, "job.maps=32 job.map_speed=2MB/s"]),
    ("job.skew=2", Time, UP, &[SORT]),
    ("job.output_replication=1", Traffic(FlowKind::HdfsWrite), DOWN, &[SORT]),
    ("job.erasure_coding=XOR-2-1-1024k", Traffic(FlowKind::HdfsRead), UP, &[SORT]),
    ("job.output_erasure_coding=XOR-2-1-1024k", Traffic(FlowKind::HdfsWrite), DOWN, &[SORT]),
    ("workload.job.rival.count=2", Time, UP, &[CONTEST]),
    ("workload.job.rival.interval=1min", Time, DOWN, &[CONTEST, "workload.job.rival.count=2"]),
];

#[test]
fn every_key_of_the_cluster_its_failures_and_a_job_moves_a_result() {
    let has_case = |key: &str| {
        let short = key.replace("workload.job.j.", "job.");
        CASES.iter().any(|case| name_of(case) == short || name_of(case) == key.replace(".j.", ".rival."))
    };
    for base in [&[SORT, SKEWED, STRAGGLER][..], &[LOSS, YARN]] {
        let keys = load(JOBS, &base.join(" ")).settings.into_iter().map(|setting| setting.key);
        let own = keys.filter(|key| ["cluster.", "failures.", "workload.job.j."].iter().any(|at| key.starts_with(at)));
        let missing: Vec<_> =
            own.filter(|key| !has_case(key) && !key.ends_with(".name") && !key.starts_with("failures.loss.")).collect();
        assert!(missing.is_empty(), "no case for {missing:?}");
    }
    assert_directions(CASES);
}
