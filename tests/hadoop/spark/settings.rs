//! Applications by hand, and Spark's properties, as users write them.

use std::fs;
use std::path::Path;

use howdah::scenario::{Loaded, Overrides, load_str};

use super::application;
use crate::flags::load;

fn refusal(toml: &str, properties: &[(&str, &str)]) -> String {
    let overrides = Overrides::default().with_properties(properties.iter().copied());
    load_str(toml, "test.toml", Path::new("."), &overrides).unwrap_err().to_string()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

fn value<'a>(loaded: &'a Loaded, key: &str) -> &'a str {
    &loaded.settings.iter().find(|setting| setting.key == key).unwrap_or_else(|| panic!("no {key}")).value
}

#[test]
fn an_executor_larger_than_any_node_is_refused_with_its_size_and_the_remedy() {
    let toml = application(&["tasks = 1"]);
    let error = refusal(&toml, &[("spark.executor.memory", "20g"), ("yarn.scheduler.maximum-allocation-mb", "99999")]);
    assert_has(
        &error,
        &["-D spark.executor.memory=20g", "22528 MiB", "larger than any node", "lower spark.executor.memory"],
    );
    assert_has(
        &refusal(&toml, &[("spark.executor.cores", "5")]),
        &["5 vcores, above yarn.scheduler.maximum-allocation-vcores"],
    );
    let wide = load(&toml, "spark.executor.cores=64 yarn.scheduler.maximum-allocation-vcores=64");
    assert_has(&wide.warnings.join("\n"), &["64 cores are more than any node offers"]);
}

#[test]
fn a_cycle_of_stages_is_refused_with_its_names() {
    let toml = application(&["name = 'x', parents = ['z']", "name = 'y'", "name = 'z'"]);
    assert_has(&refusal(&toml, &[]), &["test.toml:4", "the stages wait in a cycle: x needs z needs y needs x"]);
    assert_has(&refusal(&application(&["name = 'x', parents = ['x']"]), &[]), &["x needs x"]);
    let long = [&["parents = ['100']"][..], &["tasks = 1"; 99]].concat();
    assert_has(&refusal(&application(&long), &[]), &["1 needs 100 needs 99 needs 98 needs ... needs 4 needs 3"]);
}

#[test]
fn what_cannot_run_is_refused_with_its_cause() {
    let one = application(&["tasks = 1"]);
    let cases: [(&str, &[_], _); 10] = [
        (&application(&["name = 'scan'", "parents = ['scam']"]), &[], "did you mean `scan`?"),
        (&application(&["name = 'x'", "name = 'x'"]), &[], "already has a stage named `x`"),
        (&application(&["parents = ['y']", "name = 'y', job = '2', input = 1"]), &[], "`y` is of a later job"),
        (&application(&["input = '900 PB'"]), &[], "over the limit"),
        ("[[workload.spark]]", &[], "has no stages"),
        (&format!("cluster.resources = 'slots'\n{one}"), &[], "this cluster has slots"),
        (&one, &[("spark.executor.instances", "0")], "must be at least 1"),
        (&one, &[("spark.task.cpus", "2")], "is above spark.executor.cores"),
        (&one, &[("spark.executor.memory", "1.5g")], "write a whole number like `1536m`"),
        (&one, &[("spark.executor.memory", "4")], "must be at least 450 MiB"),
    ];
    for (toml, properties, cause) in cases {
        assert_has(&refusal(toml, properties), &[cause]);
    }
}

#[test]
fn spark_defaults_are_read_in_each_of_javas_spellings_and_a_flag_wins() {
    let folder = tempfile::tempdir().unwrap();
    let lines = "\u{feff}# spark.executor.cores 3 \\\r\nspark.executor.cores=2\r\n  spark.executor.memory \t 2G  \r\n\
        spark.executor.instances : 5\r\nspark.locality.wait \\\r\n  2m\r\nspark.sql.shuffle.partitions 10\r\n\
        spark.sql.adaptive.enabled true\r\nspark.hadoop.fs.s3a.secret.key hunter2\r\nspark.master yarn\r\ndfs.replication 1";
    fs::write(folder.path().join("spark-defaults.conf"), lines).unwrap();
    let toml = format!("hadoop.conf_dir = '.'\n{}", application(&["input = 1, shuffle = 1", "output = 1"]));
    let overrides = Overrides::default().with_properties([("spark.sql.shuffle.partitions", "7")]);
    let loaded = load_str(&toml, "test.toml", folder.path(), &overrides).unwrap();
    let names = ["executor.cores", "executor.memory", "executor.instances", "locality.wait", "sql.shuffle.partitions"];
    assert_eq!(names.map(|name| value(&loaded, &format!("spark.{name}"))), ["2", "2g", "5", "120s", "7"]);
    assert_eq!(value(&loaded, "dfs.replication"), "3");
    assert_eq!(Vec::from_iter(loaded.not_modelled.iter().map(|it| &it.key)), ["spark.sql.adaptive.enabled"]);
    assert!(!format!("{loaded:?}").contains("hunter2"));
}

#[test]
fn pools_come_from_sparks_file_and_a_flag_wins() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("spark-defaults.conf"), "spark.scheduler.mode FAIR").unwrap();
    let toml = format!("hadoop.conf_dir = '.'\n{}", application(&["tasks = 1"]));
    let with = |elements: &str| {
        let xml = format!("<allocations>\n<pool name='etl'>{elements}</pool></allocations>");
        fs::write(folder.path().join("fairscheduler.xml"), xml).unwrap();
        let overrides = Overrides::default().with_keys([("cluster.spark_pool.etl.min_share", "7")]);
        load_str(&toml, "test.toml", folder.path(), &overrides)
    };
    let loaded = with("<schedulingMode>FAIR</schedulingMode><weight> 2 </weight><minShare>3</minShare>").unwrap();
    let values = ["order", "weight", "min_share"].map(|key| value(&loaded, &format!("cluster.spark_pool.etl.{key}")));
    assert_eq!(values, ["fair", "2", "7"]);
    assert!(load(&loaded.resolved_toml, "").scenario == loaded.scenario);
    let warnings = load(&loaded.resolved_toml, "spark.scheduler.mode=FIFO cluster.spark_pool.etl.weight=5").warnings;
    assert_has(&warnings.join("\n"), &["`cluster.spark_pool.etl.weight` has no effect: no application has"]);
    assert_has(&with("<weight>0</weight>").unwrap_err().to_string(), &["fairscheduler.xml:2", "weight"]);
}

#[test]
fn the_resolved_scenario_keeps_each_applications_stages_and_properties() {
    let second = "[[workload.spark]]\ncount = 9\ninterval = '1 min'\nrandom_arrivals = true\nsize_variation = 1\n\
        hadoop.'spark.executor.memory' = '3g'\nhadoop.'spark.yarn.queue' = 'etl'\n\
        stage = [{ input = '1 GB', shuffle = '1 GB' }, { input = 5 }, { job = 'b' }, { parents = [] }]";
    let loaded = load(&(application(&["input = '1 GB', shuffle = 5", "tasks = 3"]) + second), "scheduler.policy=fair");
    let again = load(&loaded.resolved_toml, "");
    assert!(again.scenario == loaded.scenario && again.warnings.is_empty(), "{:?}", again.warnings);
    let series = Vec::from_iter(loaded.scenario.jobs.iter().skip(1).map(|it| (it.job.submit, it.job.input)));
    assert!(series.windows(3).all(|it| it[1].0 - it[0].0 != it[2].0 - it[1].0 && it[0].1 != it[1].1));
}

#[test]
fn gathering_is_said_to_have_no_effect_only_without_a_shuffle() {
    let warnings = |first| load(&application(&[first, "tasks = 2"]), "network.gather=off").warnings.len();
    assert_eq!([warnings("input = 9, shuffle = 9"), warnings("input = 9")], [0, 1]);
}

#[test]
fn a_setting_of_the_other_framework_is_said_to_have_no_effect() {
    let warnings = |toml: &str, flags| load(toml, flags).warnings.join("\n");
    let flags = "cluster.resources=containers spark.executor.cores=2 cluster.executor_launch=1s";
    let none = ["`spark.executor.cores` has no effect: no job is a Spark", "`cluster.executor_launch` has no effect"];
    assert_has(&warnings("[[workload.job]]", flags), &none);
    let flags = "mapreduce.map.memory.mb=2048 workload.spark.a.map_speed=1MB/s spark.serializer=x \
        spark.dynamicAllocation.maxExecutors=4 spark.executor.instance=3 cluster.object_store_speed=1MB/s";
    assert_has(
        &warnings(&application(&["tasks = 1"]), flags),
        &[
            "`mapreduce.map.memory.mb` has no effect: every job is a Spark application",
            "`workload.spark.a.map_speed` has no effect",
            "`spark.serializer` has no effect: it is not modelled",
            "`spark.dynamicAllocation.maxExecutors` has no effect",
            "did you mean `spark.executor.instances`?",
            "no stage uses the object store",
        ],
    );
}
