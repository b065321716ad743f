//! Resource types, and what a node offers where Hadoop's files do not say.

use howdah::hadoop::NodeGroup;

use super::*;

const YARN: (&str, &str) = ("mapreduce.framework.name", "yarn");

fn site(properties: &[(&str, &str)], given: &[&str]) -> Result<Loaded> {
    try_site(&[("mapred-site.xml", &xml(&[&[YARN], properties].concat()))], given)
}

fn node(loaded: &Loaded) -> &NodeGroup {
    &loaded.scenario.cluster.groups[0]
}

fn offered(loaded: Result<Loaded>) -> (u64, u64) {
    let offered = node(&loaded.unwrap()).offered;
    (offered.units, offered.vcores)
}

#[test]
fn an_amount_takes_yarns_units() {
    let exact = "-Dyarn.scheduler.minimum-allocation-mb=1";
    for (amount, mib) in [("3000", 3000), ("3Gi", 3072), ("3 Gi", 3072), ("3G", 2861), ("500M", 476), ("2048Ki", 2)] {
        for name in ["mapreduce.reduce.resource.memory-mb", "mapreduce.reduce.resource.memory"] {
            assert_eq!(conf(&site(&[(name, amount)], &[exact]).unwrap()).reduce.container.units, mib, "{amount}");
        }
    }
    for amount in ["3g", "3GB", "1.5Gi", "-1", "99999999Pi"] {
        assert_refused(site(&[("mapreduce.map.resource.memory-mb", amount)], &[]), &["mapred-site.xml:3"]);
    }
}

#[test]
fn a_resource_type_wins_over_the_older_property_wherever_that_is_set() {
    let typed = [("mapreduce.map.resource.memory-mb", "4096"), ("yarn.app.mapreduce.am.resource.memory", "3Gi")];
    let older = [("mapreduce.map.memory.mb", "2048"), ("yarn.app.mapreduce.am.resource.mb", "1024")];
    let loaded = site(&[typed, older].concat(), &[]).unwrap();
    assert_eq!((conf(&loaded).map.container.units, conf(&loaded).master_container.units), (4096, 3072));
    assert!(loaded.warnings.is_empty() && loaded.not_modelled.is_empty());

    let loaded = site(&typed, &["-Dmapreduce.map.memory.mb=2000"]).unwrap();
    assert_eq!(conf(&loaded).map.container.units, 4096);
    assert_warns(&loaded, &["mapreduce.map.memory.mb=2000", "overruled by `mapreduce.map.resource.memory-mb`"]);
    // `JobConf.getTaskJavaOpts` knows only the older name.
    assert_eq!(conf(&loaded).map.heap.0 >> 20, 1600);
}

#[test]
fn both_names_for_memory_at_once_are_refused() {
    let both = [("mapreduce.map.resource.memory", "2Gi"), ("mapreduce.map.resource.memory-mb", "4096")];
    assert_refused(site(&both, &[]), &["mapred-site.xml:4", "mapred-site.xml:3", "keep one"]);
}

#[test]
fn releases_before_resource_types_ignore_them() {
    let map = |release| conf(&site(&[("mapreduce.map.resource.memory-mb", "4096")], &[release]).unwrap()).map.container;
    assert_eq!((map("hadoop.version=2.9.2").units, map("hadoop.version=2.10.1").units), (1024, 4096));
}

#[test]
fn the_files_of_resource_types_bound_containers_and_size_nodes() {
    let types = xml(&[
        ("yarn.resource-types.memory-mb.minimum-allocation", "3000"),
        ("yarn.resource-types.memory-mb.maximum-allocation", "-1"),
    ]);
    let nodes =
        xml(&[("yarn.nodemanager.resource-type.memory-mb", "20Gi"), ("yarn.nodemanager.resource-type.vcores", "0")]);
    let yarn = xml(&[("yarn.nodemanager.resource.memory-mb", "9000"), ("yarn.nodemanager.resource.cpu-vcores", "5")]);
    let files = [("yarn-site.xml", &*yarn), ("resource-types.xml", &types), ("node-resources.xml", &nodes)];
    let loaded = try_site(&files, &["-Dyarn.scheduler.minimum-allocation-mb=512"]).unwrap();
    assert_eq!(conf(&loaded).map.container.units, 3000);
    assert_warns(&loaded, &["overruled by `yarn.resource-types.memory-mb.minimum-allocation`", "resource-types.xml:2"]);
    assert_eq!(offered(Ok(loaded)), (20 * 1024, 5));
}

#[test]
fn what_a_conf_dir_leaves_unset_has_hadoops_default() {
    let large = ["cluster.memory=64GiB", "cluster.cores=32"];
    assert_eq!(offered(site(&[], &large)), (8192, 8));
    assert_eq!(offered(site(&[("yarn.nodemanager.resource.memory-mb", "-1")], &large)), (8192, 8));
    assert_warns(&site(&[], &large).unwrap(), &["cluster.memory=64GiB", "8192 MiB", "resource.memory-mb"]);
    assert!(site(&[], &[]).unwrap().warnings.is_empty());
    assert_eq!(offered(site(&[], &[large[0], "-Dyarn.nodemanager.resource.memory-mb=-1"])), (65_536, 8));

    let slots = |properties: &[(&str, &str)], given: &[&str]| {
        let loaded = try_site(&[("mapred-site.xml", &xml(properties))], given).unwrap();
        (node(&loaded).map_slots, node(&loaded).reduce_slots)
    };
    assert_eq!(slots(&[], &[]), (2, 2));
    assert_eq!(slots(&[("mapred.tasktracker.map.tasks.maximum", "6")], &[]), (6, 2));
    assert_eq!(slots(&[], &["cluster.reduce_slots=5"]), (2, 5));
}

#[test]
fn detection_follows_the_hardware() {
    let detect = ("yarn.nodemanager.resource.detect-hardware-capabilities", "true");
    let node = ["cluster.memory=12000MiB", "cluster.cores=10"];
    assert_eq!(offered(site(&[detect], &[node[0], node[1], "hadoop.version=2"])), (8000, 10));
    assert_eq!(offered(site(&[detect], &node)), (4800, 10));
    let tuned = [
        detect,
        ("yarn.nodemanager.resource.system-reserved-memory-mb", "1500"),
        ("yarn.nodemanager.resource.percentage-physical-cpu-limit", "75"),
        ("yarn.nodemanager.resource.pcores-vcores-multiplier", "2.0"),
    ];
    assert_eq!(offered(site(&tuned, &node)), (10_500, 15));
    assert_eq!(offered(site(&[detect, ("yarn.nodemanager.resource.memory-mb", "7000")], &node)), (7000, 10));
}

#[test]
fn a_job_that_asks_for_gpus_is_told_that_no_queue_limits_them() {
    let warnings = |gpus: u32| {
        let toml = format!(
            "cluster.resources = 'containers'\nscheduler.policy = 'fair'\n\
             hadoop = {{ 'yarn.resource-types' = 'yarn.io/gpu', 'yarn.nodemanager.resource-type.yarn.io/gpu' = 2 }}\n\
             workload.job = [{{ maps = 6, map_time = '9 s', hadoop.'mapreduce.map.resource.yarn.io/gpu' = {gpus} }}]"
        );
        load(&toml, &[]).warnings.join("\n")
    };
    assert_eq!([0, 1].map(|gpus| warnings(gpus).contains("only the nodes limit `yarn.io/gpu`")), [false, true]);
}
