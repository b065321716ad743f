//! How long tasks take on a node's cores, disks and link, and when they start.

use howdah::simulation::{FlowKind, Status, TaskKind};
use statrs::statistics::Statistics;

use crate::flags::{INSTANT, NO_BACKUPS, one_job, peak, run_job, run_with};
use crate::support::{agree_on, assert_near};

fn map_seconds(flags: &str) -> Vec<f64> {
    let mut durations = run_job(&format!("{INSTANT} {NO_BACKUPS} {flags}")).durations(TaskKind::Map);
    durations.sort_by(f64::total_cmp);
    durations
}

#[track_caller]
fn assert_all_near(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len(), "{actual:?}");
    actual.iter().zip(expected).for_each(|(actual, expected)| assert_near(*actual, *expected, 0.05));
}

#[test]
fn tasks_share_the_cores_only_when_there_are_too_few() {
    let flags = "cluster.nodes=1 job.input=400MB job.maps=4 job.map_speed=10MB/s";
    for (cores, seconds) in [(8, 10.0), (4, 10.0), (2, 20.0), (1, 40.0)] {
        assert_all_near(&map_seconds(&format!("{flags} cluster.cores={cores}")), &[seconds; 4]);
    }
}

#[test]
fn a_disk_serves_requests_in_turn_with_a_seek_each() {
    // Ten requests of 32 MiB a map, each half a second of seeking and one of reading.
    let flags = "cluster.nodes=1 cluster.disks=1 cluster.disk_speed=32MiB/s cluster.disk_seek=500ms dfs.blocksize=1g";
    assert_all_near(&map_seconds(&format!("{flags} job.input=320MiB")), &[15.0]);
    assert_all_near(&map_seconds(&format!("{flags} job.input=640MiB job.files=2")), &[28.5, 30.0]);
}

#[test]
fn reading_and_computing_overlap() {
    let flags = "cluster.nodes=1 job.input=320MiB job.maps=1 cluster.disk_speed=32MiB/s dfs.blocksize=1g";
    assert_all_near(&map_seconds(&format!("{flags} job.map_speed=16MiB/s")), &[20.0]);
    assert_all_near(&map_seconds(&format!("{flags} job.map_speed=64MiB/s")), &[10.0]);
}

#[test]
fn a_write_pipeline_goes_at_its_slowest_link() {
    let flags = "cluster.nodes=6 network.hosts_per_rack=3 job.maps=1 job.output=100MB network.host_link=20MB/s";
    assert_all_near(&map_seconds(&format!("{flags} dfs.blocksize=1g")), &[5.0]);
    assert_all_near(&map_seconds(&format!("{flags} dfs.blocksize=1g network.uplink=5MB/s")), &[20.0]);
}

#[test]
fn each_group_computes_at_its_own_speed() {
    let toml = "[cluster]\ncore_speed = '10 MB/s'\nmap_slots = 1\ntask_launch = 0
        [[cluster.group]]\nname = 'old'\n[[cluster.group]]\nname = 'new'\ncore_speed = '40 MB/s'\nmap_slots = 2
        [[workload.job]]\nname = 'j'\ninput = '300 MB'\nmaps = 3\nvariation = 0";
    let ran = run_with(toml, NO_BACKUPS);
    let mut maps = ran.attempts(TaskKind::Map);
    maps.sort_by_key(|map| map.node);
    let seconds: Vec<_> = maps.iter().map(|map| (map.finish - map.start).as_secs_f64()).collect();
    assert_all_near(&seconds, &[10.0, 2.5, 2.5]);
}

#[test]
fn a_free_slot_is_filled_on_the_next_heartbeat_or_at_once_out_of_band() {
    let gaps = |flags: &str| {
        let ran = run_job(&format!("cluster.nodes=1 cluster.map_slots=1 job.maps=4 job.map_time=9s {flags}"));
        ran.attempts(TaskKind::Map).windows(2).map(|pair| (pair[1].start - pair[0].start).as_secs_f64()).collect()
    };
    // A launch of 1 s and 9 s of work, and then 0.1 s for the report.
    let (in_turn, at_once): (Vec<_>, Vec<_>) =
        (gaps("cluster.heartbeat=3s"), gaps("cluster.heartbeat=3s mapreduce.tasktracker.outofband.heartbeat=true"));
    assert_all_near(&in_turn, &[12.0; 3]);
    assert_all_near(&at_once, &[10.1; 3]);
}

#[test]
fn a_tracker_gets_one_reduce_a_heartbeat() {
    let ran = run_job("cluster.nodes=1 cluster.heartbeat=3s job.shuffle=4 job.reduces=4 job.reduce_time=1min");
    let reduces = ran.attempts(TaskKind::Reduce);
    let gaps: Vec<_> = reduces.windows(2).map(|pair| (pair[1].start - pair[0].start).as_secs_f64()).collect();
    assert_all_near(&gaps, &[3.0; 3]);
}

#[test]
fn reduces_start_once_the_slowstart_share_of_the_maps_has_finished() {
    let flags = "cluster.nodes=1 cluster.map_slots=1 job.maps=20 job.map_time=10s job.shuffle=20 job.reduces=1";
    for (share, finished) in [(0.0, 0), (0.05, 1), (0.06, 2), (0.35, 7), (1.0, 20)] {
        let ran = run_job(&format!("{flags} mapreduce.job.reduce.slowstart.completedmaps={share}"));
        let start = ran.attempts(TaskKind::Reduce)[0].start;
        assert_eq!(ran.attempts(TaskKind::Map).iter().filter(|map| map.finish <= start).count(), finished, "{share}");
    }
}

/// Where a node may be lost, news of outputs can follow a reduce's launch, so that travels no longer than they do.
#[test]
fn a_reduce_that_is_launched_just_in_time_takes_as_long_and_can_be_killed_on_its_way() {
    let flags =
        "cluster.nodes=60 job.input=4GiB job.shuffle=1GiB job.reduces=6 mapred.reduce.slowstart.completed.maps=1";
    let [late, early] = ["", "lose=0@1h"].map(|loss| agree_on(&one_job(&format!("{flags} {loss}"))));
    for (late, early) in late.durations(TaskKind::Reduce).into_iter().zip(early.durations(TaskKind::Reduce)) {
        assert_near(late, early, 0.02 * early);
    }
    let launched = late.attempts(TaskKind::Reduce).iter().map(|reduce| reduce.start).min().unwrap();
    let killed = run_job(&format!("{flags} job.kill_at={}s", launched.as_secs_f64() + 0.3));
    assert!(!killed.attempts_that(Status::Killed, TaskKind::Reduce).is_empty());
    assert_eq!(killed.job("j").status, Status::Killed);
}

/// The other rack serves each slice half a second later than the writer's does.
#[test]
fn a_slow_transfer_between_racks_takes_no_longer_for_the_lag_of_its_slices() {
    let flags = "cluster.nodes=2 network.hosts_per_rack=1 network.host_link=1MB/s job.maps=1 job.output=100MB \
        dfs.replication=2";
    assert_near(map_seconds(flags)[0], 100.0, 0.1);
    agree_on(&one_job(&format!("{flags} cluster.nodes=6 job.maps=20 job.output=2GB")));
}

#[test]
fn a_reduce_has_five_fetchers_and_never_two_on_a_host() {
    let flags = "cluster.nodes=10 job.maps=60 job.shuffle=60MiB job.reduces=1 mapred.reduce.slowstart.completed.maps=1";
    // Hadoop 1 asks for one output at a time, and later releases for all that a host has.
    for version in [1, 3] {
        let ran = run_job(&format!("{flags} hadoop.version={version} cluster.resources=slots network.gather=off"));
        let at_once = |from: Option<u32>| {
            let fetches = ran.flows(FlowKind::Shuffle).filter(|flow| from.is_none_or(|host| flow.src.0 == host));
            peak(fetches.map(|flow| (flow.start.0, flow.finish.0, 1)))
        };
        assert_eq!([at_once(None), (0..10).map(|host| at_once(Some(host))).max().unwrap()], [5, 1]);
        let reducer = ran.attempts(TaskKind::Reduce)[0].node;
        let remote = ran.attempts(TaskKind::Map).iter().filter(|map| map.node != reducer).count();
        assert_eq!(ran.flows(FlowKind::Shuffle).count(), if version == 1 { remote } else { 9 });
    }
}

#[test]
fn task_times_are_log_normal_with_a_mean_of_one_and_the_given_variation() {
    let flags = "cluster.nodes=20 cluster.placement=random dfs.replication=20 job.input=2000MB job.maps=2000";
    let seconds = map_seconds(&format!("{flags} job.map_speed=1MB/s workload.variation=0.5"));
    // Three standard errors each. The median of such a law is 1 / sqrt(1 + 0.5^2).
    assert_near(seconds.iter().mean(), 1.0, 0.034);
    assert_near(seconds.iter().std_dev(), 0.5, 0.045);
    assert_near(seconds[1000], 0.8944, 0.036);
}

#[test]
fn skewed_partitions_are_log_normal_quantiles_whatever_the_seed() {
    // A skew of sqrt(e - 1) has a sigma of 1. The normal quantiles at 1/8 to 7/8 are ±1.1503 and ±0.3186.
    let weights = [-1.1503, -0.3186, 0.3186, 1.1503].map(f64::exp);
    let expected = weights.map(|weight| 100.0 * weight / weights.iter().sum::<f64>());
    for seed in [1, 2] {
        let job = "job.shuffle=100MB job.reduces=4 job.skew=1.31083 job.reduce_speed=1MB/s";
        let flags = format!("{INSTANT} {NO_BACKUPS} cluster.nodes=4 {job} seed={seed}");
        let mut seconds = run_job(&flags).durations(TaskKind::Reduce);
        seconds.sort_by(f64::total_cmp);
        assert_all_near(&seconds, &expected);
    }
}

#[test]
fn a_job_with_no_bytes_runs_its_tasks_and_moves_nothing() {
    for resources in ["slots", "containers"] {
        let ran = run_job(&format!("cluster.nodes=3 cluster.resources={resources} job.reduces=2"));
        let job = ran.job("j");
        assert_eq!((job.status, job.tasks.maps, job.tasks.reduces), (Status::Succeeded, 1, 2));
        assert_eq!((job.bytes, ran.outcome.flows), (Default::default(), 0));
    }
}

#[test]
fn one_node_runs_a_job_with_no_network() {
    let ran = run_job("cluster.nodes=1 job.input=1GiB job.shuffle=1GiB job.output=1GiB job.reduces=6");
    assert_eq!((ran.job("j").status, ran.job("j").tasks.node_local, ran.outcome.flows), (Status::Succeeded, 16, 0));
}

#[test]
fn ten_thousand_nodes_each_take_one_of_ten_thousand_maps() {
    let ran = run_job("cluster.nodes=10000 cluster.heartbeat=1s job.maps=10000 job.map_time=2s");
    let mut nodes: Vec<_> = ran.attempts(TaskKind::Map).iter().map(|map| map.node.0).collect();
    nodes.sort_unstable();
    assert!(nodes.into_iter().eq(0..10_000));
}
