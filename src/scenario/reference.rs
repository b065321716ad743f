//! The reference of every key and property, made from their declarations.

use super::key::{About, AnyKey, Keys};
use super::{
    classes, cluster, failures, flows, histories, job, job_settings, keddah, link_failures, loader, network,
    node_groups, properties, scheduling, spark, spark_cluster, spark_pools, trace, workload,
};
use crate::conf::Need;
use crate::conf::properties::unmodelled::UNMODELLED_PROPERTIES;
use crate::conf::properties::{Applies, Declared, Scope, groups};

/// Each part's heading, what goes before its table, and its keys.
const PARTS: &[(&str, &str, &[Keys])] = &[
    ("## Top level", "", &[loader::KEYS]),
    ("## `[cluster]`", "", &[node_groups::SIZE_KEYS, properties::CLUSTER_KEYS, cluster::KEYS, spark_cluster::KEYS]),
    ("### Each node", "", &[cluster::NODE_KEYS, super::upgrades::KEYS]),
    ("### `[[cluster.group]]`", "A group of like nodes also takes the keys of each node.", &[node_groups::GROUP_KEYS]),
    (
        "### `[[cluster.spark_pool]]`",
        "A [pool](spark.md#stages-and-tasks) of every Spark application. `fairscheduler.xml` in `hadoop.conf_dir` gives them too.",
        &[spark_pools::KEYS],
    ),
    ("## `[network]`", "", network::LINK_KEYS),
    ("### Shapes", "", network::SHAPE_KEYS),
    ("### Packets", "† The default, `auto`, grows with the bandwidth-delay product.", &[network::PACKET_KEYS]),
    ("### Switches and routes", "See [the network](network.md#buffers).", &[network::SWITCH_KEYS]),
    ("### Traces", "See [the network](network.md#traces).", &[network::TRACE_KEYS]),
    ("## `[scheduler]`", "", &[scheduling::POLICY_KEYS, scheduling::GENERAL_KEYS]),
    (
        "### Every queue",
        "`[scheduler]` sets these for all queues, but no limit for the root. A queue may set its own. \
         ‡ A queue takes it from its parent.",
        &[scheduling::SHARED_KEYS],
    ),
    ("### `[[scheduler.queue]]`", "", &[scheduling::QUEUE_KEYS]),
    ("### `[[scheduler.user]]`", "", &[scheduling::USER_KEYS]),
    ("## `[failures]`", "", &[failures::KEYS, link_failures::KEYS]),
    ("### `[[failures.loss]]`", "", &[failures::LOSS_KEYS]),
    (
        "### `[[failures.link]]`",
        "A link that [fails during the run](network.md#failures).",
        &[link_failures::LINK_KEYS],
    ),
    ("### `[[failures.switch]]`", "It also takes a link's `name`, `at` and `repair`.", &[link_failures::SWITCH_KEYS]),
    ("## `[hadoop]`", "Any key with a dot is a [Hadoop property](#hadoop-properties).", &[properties::HADOOP_KEYS]),
    ("## `[workload]`", "The sources run together.", &[histories::KEYS, trace::KEYS, flows::KEYS, workload::KEYS]),
    ("### A part of the workload", "These are keys of `[workload]`.", &[super::cut::KEYS]),
    (
        "### `[workload.only]`",
        "`only` keeps the jobs that match all its keys. Each is a pattern, with `*` for anything, or a list of them.",
        &[super::cut::ONLY_KEYS],
    ),
    ("### Every job", "`[workload]` sets these for all jobs. A job or class may set its own.", &[job_settings::KEYS]),
    ("### `[[workload.job]]`", "Its table `hadoop` holds its own properties.", &[job::KEYS]),
    (
        "### `[[workload.spark]]`",
        "A [Spark application](spark.md#applications-by-hand). It also takes a job's `name`, `submit`, `user`, `queue`, \
         `priority`, `deadline`, `variation`, `output_replication`, `erasure_coding`, `output_erasure_coding`, \
         `kill_at`, `after`, `count`, `interval` and `hadoop`.",
        &[spark::KEYS],
    ),
    ("### `[[workload.spark.stage]]`", "", &[spark::STAGE_KEYS]),
    ("### `[[workload.traffic]]`", "[Generated traffic](flows.md#generated-traffic).", &[flows::TRAFFIC_KEYS]),
    ("### Arrivals of classes", "These are keys of `[workload]`.", &[classes::KEYS]),
    (
        "### `[[workload.class]]`",
        "A class also takes `arrivals`, `arrival_step` and `bytes_per_task`, but not `output_replication` or the two \
         keys of erasure coding. [Scenarios](scenarios.md#classes) explains spreads.",
        &[classes::CLASS_KEYS],
    ),
    ("### `[[workload.user]]`", "", &[classes::USER_KEYS]),
    ("### `[[workload.burst]]`", "", &[classes::BURST_KEYS]),
    (
        "### `[[workload.keddah]]`",
        "It draws jobs from [traffic models](traffic.md). It also takes a job's `user`, `queue`, `priority` and \
         `after`, and `output_replication`, which chooses the model's entry.",
        &[keddah::KEYS, keddah::ARRIVAL_KEYS],
    ),
];

const INTRODUCTION: &str = "\
# Settings

<!-- Generated from the declarations in src/. To rewrite it: HOWDAH_BLESS=1 cargo test --test settings reference -->

Every scenario key and modelled Hadoop property. `howdah check` prints those in force.

A range is of whole numbers unless it has a point or an exponent. A switch is `true` or `false`. A priority is
`very-high`, `high`, `normal`, `low`, `very-low` or a whole number. Resources are `10240 mb, 10 vcores`,
`memory-mb=10240` or `25%` of the cluster.

A setting has no effect unless the scenario has all that it **needs**, and changing it then draws a warning:

| Need | The scenario has |
|---|---|
| modelled | Tasks whose time follows from their bytes, and is not recorded |
| real | Jobs that are not drawn from traffic models |
| transfers | Modelled tasks or bare flows |
| Spark, FAIR pools, object store, reduces, fetches, splits, HDFS, compression, combiner | A job that uses them |
| replicas; output replicas | A job with data, or with output, that is not erasure-coded |
| losses; failures | Lost nodes; those or failing attempts |
| flows; histories; trace | Bare flows: listed, generated or of coflows; `workload.jobs`; that or `workload.swim` |
| timed flows | Bare flows, or jobs that are drawn from traffic models |
| queues | The Fair or Capacity policy |
";

const PROPERTIES: &str = "
## Hadoop properties

Older names follow the newest, and three defaults are those of Hadoop 1, 2 and 3. A property for another kind of cluster
is ignored, with a warning unless it comes from an XML file. A resource type wins wherever the older property is set,
even by a flag. An amount of memory is in MiB or has a unit: `4Gi` is 4,096 MiB and `4G` is 3,814.
";

const UNMODELLED: &str = "
### Not modelled

These change a real cluster's performance, as does any other property of a scheduler. `run` and `replay` name those that
are set, unless they are switched off or at Hadoop's default.
";

/// Every scenario key and Hadoop property in Markdown, as `docs/settings.md` has them.
pub fn reference() -> String {
    let mut page = String::from(INTRODUCTION);
    for (heading, note, keys) in PARTS {
        page += &part(heading, note, "Key", keys.iter().copied().flatten().map(|&key| key_row(key)));
    }
    page += PROPERTIES;
    for group in groups() {
        let note = if group.scope == Scope::Job { "A job may set these." } else { "" };
        page += &part(&format!("### {}", group.title), note, "Property", group.properties.iter().map(property_row));
    }
    let unmodelled = UNMODELLED_PROPERTIES.chunks(2).map(|names| format!("`{}`", names.join("`, `")));
    format!("{page}{UNMODELLED}\n{}\n", unmodelled.collect::<Vec<_>>().join(",\n"))
}

struct Row {
    names: String,
    type_name: String,
    default: String,
    needs: Vec<&'static str>,
    description: &'static str,
}

/// What all of its rows need is said once, above the table.
fn part(heading: &str, note: &str, subject: &str, rows: impl Iterator<Item = Row>) -> String {
    let rows: Vec<_> = rows.collect();
    let is_common = |need: &&str| rows.iter().all(|row| row.needs.contains(need));
    let common: Vec<_> = rows[0].needs.iter().copied().filter(is_common).collect();
    let common = if common.is_empty() { String::new() } else { format!("All need: {}.", common.join(", ")) };
    let note = format!("{note} {common}\n\n");
    let line = |Row { names, type_name, default, needs, description }: &Row| {
        let own: Vec<_> = needs.iter().copied().filter(|need| !is_common(need)).collect();
        format!("| {names} | {type_name} | {default} | {} | {description} |\n", own.join(", "))
    };
    let lines: Vec<_> = rows.iter().map(line).collect();
    let header = format!("| {subject} | Type | Default | Needs | Meaning |\n|---|---|---|---|---|\n");
    format!("\n{heading}\n\n{}{header}{}", note.trim_start().replace(" \n", "\n"), lines.concat())
}

fn key_row(key: &dyn AnyKey) -> Row {
    let &About { name, description, unset, needs, .. } = key.about();
    let default = unset.map_or_else(|| code(&key.default_text().unwrap_or_default()), String::from);
    Row { names: code(name), type_name: key.type_name(), default, needs: names_of(needs).collect(), description }
}

fn property_row(Declared { about, form }: &Declared) -> Row {
    let (clusters, lines): (&[_], _) = match about.applies {
        Applies::Always => (&[], 0..3),
        Applies::Slots => (&["slots"], 0..3),
        Applies::Containers => (&["containers"], 0..3),
        Applies::ContainersSince273 => (&["containers", "Hadoop 2.6.5 or 2.7.3+"], 1..3),
        Applies::ResourceTypes => (&["containers", "Hadoop 2.10+"], 1..3),
        Applies::Hadoop1 => (&["Hadoop 1"], 0..1),
        Applies::SinceHadoop2 => (&["Hadoop 2+"], 1..3),
        Applies::Hadoop3 => (&["Hadoop 3"], 2..3),
    };
    let default = match &about.defaults[lines] {
        [first, others @ ..] if others.iter().all(|other| other == first) => code(first),
        _ => about.defaults.map(|it| if it.is_empty() { "none".into() } else { code(it) }).join("/"),
    };
    let names = about.names.iter().copied().map(code).collect::<Vec<_>>().join("<br>");
    let needs = clusters.iter().copied().chain(names_of(about.needs)).collect();
    Row { names, type_name: form.type_name(), default, needs, description: about.description }
}

/// Jobs are left out, since nearly everything needs them.
fn names_of(needs: &[Need]) -> impl Iterator<Item = &'static str> {
    needs.iter().filter(|&&need| need != Need::Jobs).map(|need| need.name())
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("`{text}`") }
}
