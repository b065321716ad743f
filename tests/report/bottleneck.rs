//! The bottleneck is judged by what helps: a cluster is starved of one thing, and then given more of each in turn.

use howdah::report::{Report, Resource, Results};
use howdah::scenario::{Overrides, load_str};
use howdah::{engine::Engine, simulation::*};

/// Two sorts on a cluster with plenty of everything.
const AMPLE: &str = "
[cluster]
nodes = 8
cores = 16
disks = 8
disk_speed = '500 MB/s'
disk_seek = '1 ms'
map_slots = 8
reduce_slots = 4
heartbeat = '100 ms'

[network]
hosts_per_rack = 4
host_link = '20 Gbit/s'
uplink = '80 Gbit/s'
slice = '32 MiB'

[hadoop]
'dfs.blocksize' = '128m'
'mapreduce.map.speculative' = false
'mapreduce.reduce.speculative' = false

[[workload.job]]
name = 'sort'
count = 2
input = '3 GiB'
shuffle = '3 GiB'
output = '3 GiB'
reduces = 12
";

fn results(toml: &str, settings: &[&str]) -> Results {
    let overrides = Overrides::default().with_keys(settings.iter().map(|setting| setting.split_once('=').unwrap()));
    let scenario = load_str(toml, "test.toml", ".".as_ref(), &overrides).unwrap().scenario;
    let mut report = Report::new(&scenario);
    let outcome = Simulation::new(&scenario).unwrap().run(&Engine::Sequential, Recording::default(), &mut report);
    report.finish(&outcome.unwrap()).unwrap().results
}

#[test]
fn the_resource_that_is_named_is_the_one_whose_doubling_helps() {
    let cases = [
        (Resource::Cores, "cluster.cores=1", "cluster.cores=2"),
        (Resource::Disks, "cluster.disk_speed=4MB/s", "cluster.disk_speed=8MB/s"),
        (Resource::HostLinks, "network.host_link=100Mbit/s", "network.host_link=200Mbit/s"),
        (Resource::Uplinks, "network.uplink=200Mbit/s", "network.uplink=400Mbit/s"),
        (Resource::ReduceSlots, "cluster.reduce_slots=1", "cluster.reduce_slots=2"),
    ];
    for (resource, starved, doubled) in cases {
        let (before, after) = (results(AMPLE, &[starved]), results(AMPLE, &[doubled]));
        assert_eq!(before.bottleneck, Some(resource), "{starved}: {:#?}", before.causes);
        assert!(after.jobs.duration_s.mean < 0.85 * before.jobs.duration_s.mean, "{doubled}");
    }
}

#[test]
fn a_cause_that_is_no_resource_leaves_no_bottleneck_but_something_is_tightest() {
    let slow = results(AMPLE, &["cluster.task_launch=1 min"]);
    assert_eq!((slow.main_cause(), slow.bottleneck), (Some(Cause::StartUp), None));
    // 48 maps in 64 slots, and 24 reduces in 32.
    assert!(matches!(slow.tightest(), Some(Resource::MapSlots | Resource::ReduceSlots)));
}

#[test]
fn slots_that_are_full_because_the_uplinks_are_slow_do_not_take_the_blame() {
    let both = results(AMPLE, &["network.uplink=200Mbit/s", "cluster.reduce_slots=1"]);
    assert!(both.saturation[&Resource::ReduceSlots].saturated > 0.5);
    assert_eq!(both.bottleneck, Some(Resource::Uplinks));
}

const WAVES: &str = "[cluster]\nnodes = 4\nmap_slots = 5\n[[workload.job]]\nname = 'waves'\nmap_time = '300 s'\n";

#[test]
fn four_waves_of_maps_wait_for_slots_during_three() {
    let waves = results(&format!("{WAVES}maps = 80\n[hadoop]\n'mapreduce.map.speculative' = false"), &[]);
    let slots = waves.saturation[&Resource::MapSlots];
    assert_eq!(waves.bottleneck, Some(Resource::MapSlots));
    assert!((slots.saturated - 0.75).abs() < 0.04 && slots.mean_use > 0.95 && slots.peak_use > 0.999, "{slots:?}");
}

#[test]
fn nodes_with_no_room_for_another_container_are_full_though_memory_is_left() {
    let toml = "[cluster]\nresources = 'containers'\nnodes = 4\nmemory = '10 GiB'\n[hadoop]\n\
        'mapreduce.map.memory.mb' = 6144\n[[workload.job]]\nname = 'large'\nmaps = 40\nmap_time = '60 s'";
    let large = results(toml, &[]);
    assert!(large.saturation[&Resource::Containers].peak_use < 0.7);
    assert_eq!(large.bottleneck, Some(Resource::Containers), "{:#?}", large.saturation);
}

#[test]
fn vcores_are_named_where_they_fill_the_nodes_before_the_memory_does() {
    let toml = "[cluster]\nresources = 'containers'\nnodes = 4\ncores = 4\nmemory = '16 GiB'\n[scheduler]\n\
        policy = 'fair'\n[[workload.job]]\nname = 'waves'\nmaps = 75\nmap_time = '300 s'";
    let few = results(toml, &[]);
    let [vcores, memory] = [Resource::Vcores, Resource::Containers].map(|resource| few.saturation[&resource]);
    assert_eq!((few.bottleneck, memory.saturated), (Some(Resource::Vcores), 0.0), "{:#?}", few.saturation);
    // Fifteen maps of 1 GiB and a master of 2 GiB take all 16 vcores, and 17 of 64 GiB.
    assert!(vcores.peak_use > 0.99 && (memory.peak_use - 17.0 / 64.0).abs() < 0.01, "{vcores:?} {memory:?}");
    assert!(few.verdict().contains("100% of the vcores and 27% of the memory"), "{}", few.verdict());
    assert!(results(toml, &["cluster.cores=8"]).jobs.duration_s.mean < 0.7 * few.jobs.duration_s.mean);

    assert_eq!(results(toml, &["cluster.memory=3GiB"]).bottleneck, Some(Resource::Containers));
    // With 4 GiB a node, the master and fourteen maps take all the memory, and 15 of the 16 vcores.
    assert!(results(toml, &["cluster.memory=4GiB"]).verdict().contains("vcores are a limit too: at the peak, 94%"));
    assert!(!results(toml, &["cluster.memory=3GiB"]).verdict().contains("vcores"));
    assert!(!results(toml, &["scheduler.policy=capacity"]).saturation.contains_key(&Resource::Vcores));
}

#[test]
fn a_limit_on_running_jobs_is_put_down_to_scheduling() {
    let jobs = format!("{WAVES}maps = 2\ncount = 8");
    let limited = results(&jobs, &["scheduler.policy=fair", "scheduler.user_max_jobs=1"]);
    assert_eq!(limited.bottleneck, Some(Resource::Scheduling), "{:#?}", limited.saturation);
    assert_eq!(results(&jobs, &["scheduler.policy=fair"]).bottleneck, None);
}

#[test]
fn bare_flows_are_held_by_the_link_that_they_share() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flows.csv");
    std::fs::write(&path, "src,dst,bytes,start_s\n0,4,1e9,0\n1,4,1e9,0\n2,4,1e9,0\n").unwrap();
    let (toml, flows) =
        ("[cluster]\nnodes = 8\n[network]\nhosts_per_rack = 4", format!("workload.flows={}", path.display()));
    for (uplink, resource) in
        [("network.uplink=10Gbit/s", Resource::HostLinks), ("network.uplink=0.5Gbit/s", Resource::Uplinks)]
    {
        let incast = results(toml, &[&flows, uplink]);
        assert_eq!(incast.bottleneck, Some(resource));
        assert!(
            incast.saturation[&resource].saturated > 0.95 && incast.saturation.len() == 2,
            "{:#?}",
            incast.saturation
        );
    }
}

#[test]
fn the_verdict_sees_short_jobs_that_are_far_apart() {
    let jobs = "[cluster]\nnodes = 2\n[[workload.job]]\nname = 'probe'\ncount = 3\nmaps = 80\nmap_time = '20 s'";
    let far = results(jobs, &["workload.job.probe.interval=10 h"]);
    assert!(far.verdict().starts_with("Most of the time was spent waiting for slots."), "{}", far.verdict());
}
