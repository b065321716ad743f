//! An application's properties, of which only what the gate lets through is kept.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::workload::history::properties::select;

/// What stands for Spark's defaults where they differ from the model's, which are those of Spark 3 on YARN.
const OFF_YARN: (&str, &str) = ("spark.scheduler.minRegisteredResourcesRatio", "0");
const ON_YARN_CLUSTER: (&str, &str) = ("spark.submit.deployMode", "cluster");
const SPECULATION_OF_SPARK_4: [(&str, &str); 2] =
    [("spark.speculation.quantile", "0.9"), ("spark.speculation.multiplier", "3")];

/// What is kept of an environment's `Spark Properties`.
#[derive(Default)]
pub(super) struct Properties {
    pub kept: BTreeMap<String, String>,
    pub queue: Option<String>,
    pub task_cores: Option<u32>,
    pub shuffle_partitions: Option<u32>,
    pub parallelism: Option<u32>,
}

impl Properties {
    pub fn of(properties: &Value, release: Option<(u32, u32)>) -> Self {
        let text = |name: &str| properties.get(name).and_then(Value::as_str).map(str::trim);
        let master = text("spark.master").unwrap_or("yarn");
        let mut defaults = Vec::new();
        defaults.extend((!master.starts_with("yarn") && !master.starts_with("k8s")).then_some(OFF_YARN));
        defaults.extend((master == "yarn-cluster").then_some(ON_YARN_CLUSTER));
        if release >= Some((4, 0)) && text("spark.speculation") == Some("true") {
            defaults.extend(SPECULATION_OF_SPARK_4);
        }
        let given = properties.as_object().into_iter().flatten().filter(|(name, _)| name.starts_with("spark."));
        let given = given.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
        let kept = select(defaults.into_iter().chain(given));
        let count = |name: &str| text(name)?.parse().ok().filter(|&count| count > 0);
        Self {
            queue: kept.get("spark.yarn.queue").cloned(),
            kept,
            task_cores: count("spark.task.cpus"),
            shuffle_partitions: count("spark.sql.shuffle.partitions"),
            parallelism: count("spark.default.parallelism"),
        }
    }
}
