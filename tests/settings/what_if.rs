//! Faster cores, other disks and a lost rack, each in one setting.

use howdah::units::{HostId, Rate, SimTime};

use super::*;

const GROUPS: &str = "[cluster]\nnodes = 6\ndisk_speed = '120 MB/s'
    [[cluster.group]]\nname = 'old'\nnodes = 2\ncore_speedup = 0.5\ndisk_speed = '60 MB/s'
    [[cluster.group]]\nname = 'new'\nnodes = 2\ncore_speed = '100 MB/s'\ndisk_type = 'nvme'\n";

#[test]
fn a_speedup_multiplies_every_group_and_leaves_the_core_that_jobs_refer_to() {
    let loaded = load(&format!("{GROUPS}{SORT}"), &["cluster.core_speedup=2", "cluster.disk_speedup=4"]);
    let cluster = loaded.scenario.cluster;
    let nodes = Vec::from_iter(cluster.groups.iter().map(|it| (it.core_speed.0, it.disk_speed.0, it.disk_seek)));
    let micros = SimTime::micros;
    assert_eq!(nodes, [(50e6, 240e6, micros(2000)), (200e6, 8e9, micros(5)), (100e6, 480e6, micros(2000))]);
    assert_eq!((cluster.core_speed, loaded.warnings), (Rate(50e6), Vec::new()));
}

#[test]
fn a_type_of_disk_in_a_flag_replaces_every_groups_disks_and_says_if_they_were_faster() {
    let loaded = load(&format!("{GROUPS}{SORT}"), &["cluster.disk_type=SSD"]);
    let is_ssd = |it: &howdah::hadoop::NodeGroup| (it.disk_speed, it.disk_seek) == (Rate(500e6), SimTime::micros(100));
    assert!(loaded.scenario.cluster.groups.iter().all(is_ssd));
    let loaded = load(&format!("cluster.disk_speed = '900 MB/s'\n{SORT}"), &["cluster.disk_type=ssd"]);
    assert_warns(&loaded, &["slower than the disks of 900 MB/s", "disk_speedup"]);
}

#[test]
fn a_core_speed_that_jobs_override_points_to_the_speedup() {
    let own = "[[workload.job]]\ninput = '1 GiB'\nmap_speed = '5 MB/s'\n";
    let spark = "[[workload.spark]]\nstage = [{ input = '1 GiB', speed = '5 MB/s' }]\n";
    for jobs in [own, spark] {
        assert_warns(&load(&format!("{SORT}{jobs}"), &["cluster.core_speed=500MB/s"]), &["cluster.core_speedup = 2"]);
        assert_warns(&load(&format!("cluster.core_speed = '500 MB/s'\n{jobs}"), &[]), &["cluster.core_speedup = 2"]);
    }
    assert_eq!(load(&format!("cluster.core_speed = '500 MB/s'\n{SORT}{own}"), &[]).warnings, [""; 0]);
    let fixed = load("[[workload.job]]\nmap_time = '1 min'", &["cluster.core_speedup=2"]);
    assert_warns(&fixed, &["fixed task times in 1 of 1 jobs", "the most to expect"]);
}

#[test]
fn a_rack_is_lost_in_one_line_of_a_file_or_one_flag() {
    let racks = format!("cluster.nodes = 10\nnetwork.hosts_per_rack = 4\n{SORT}");
    let losses = |more: &str, flags| load(&format!("{racks}{more}"), flags).scenario.cluster.failures.losses;
    let lost = |nodes: std::ops::Range<u32>, at| Vec::from_iter(nodes.map(|node| (SimTime::secs(at), HostId(node))));
    assert_eq!(losses("[[failures.loss]]\nrack = 1", &[]), lost(4..8, 0));
    assert_eq!(losses("", &["failures.loss={rack=2, at='1 min'}"]), lost(8..10, 60));
    assert_eq!(losses("", &["failures.loss=", "failures.loss.rack=0", "failures.loss.at=5s"]), lost(0..4, 5));
    assert_eq!(losses("[[failures.loss]]\nnode = 3", &["failures.loss.rack=1"]), lost(3..8, 0));
    assert_refused(try_load(Path::new("."), &racks, &["failures.loss.rack=3"]), &["has 3 racks", "the last is 2"]);
    assert_refused(try_load(Path::new("."), &racks, &["failures.loss={rack=1, node=1}"]), &["beside `node`"]);
}
