//! The order in which a scenario's tables are read.

use std::path::Path;

use super::change::TABLES;
use super::cluster::{self, Nodes};
use super::containers::Allocation;
use super::document::Table;
use super::form::{Seed, Whole};
use super::histories::{self, Histories};
use super::job_conf::Bounds;
use super::key::keys;
use super::limits;
use super::properties::Properties;
use super::properties::catalogue::MASTER_ATTEMPTS_CAP;
use super::record::Record;
use super::scheduling::Scheduling;
use super::section::{Given, Section};
use super::workload::Workload;
use super::{Change, Loaded, Overrides, Scenario, failures, flows, idle, link_failures, network, node_groups, spark};
use crate::Result;
use crate::conf::{Rank, Source};

/// The version of the scenario format that this release reads and writes.
const FORMAT: u32 = 1;

keys! {
    KEYS {
        /// The seed of every random stream.
        SEED: Seed = "seed", Seed, default 1;
        /// The version of this format. A newer one is refused.
        FORMAT_KEY: Whole = "format", Whole(1, u32::MAX), default FORMAT;
    }
}

/// Loads a scenario from its text. `name` stands for it in messages, and its paths are relative to `base_dir`.
pub fn load_str(toml: &str, name: &str, base_dir: &Path, overrides: &Overrides) -> Result<Loaded> {
    load_changed(toml, name, base_dir, &overrides.changes(), overrides, &Record::default())
}

/// The seed that a parsed scenario gives.
pub(super) fn seed_of(document: &Table, name: &str) -> Result<u64> {
    read_format_and_seed(&Section::root(document, name, Path::new(""), &Record::default()), &Overrides::default())
}

/// Like [`load_str`], with `changes` in place of the keys and properties of `overrides`.
pub(super) fn load_changed(
    toml: &str,
    name: &str,
    base_dir: &Path,
    changes: &[Change],
    overrides: &Overrides,
    record: &Record,
) -> Result<Loaded> {
    let mut document = Table::parse(toml, name)?;
    let has_plain_nodes = node_groups::has_plain_nodes(&document);
    changes.iter().filter(|change| change.property().is_none()).try_for_each(|change| document.set(change))?;
    histories::note_flags(&mut document, changes);
    let root = Section::root(&document, name, base_dir, record);
    let seed = read_format_and_seed(&root, overrides)?;
    let tables = TABLES.map(|key| root.table(key));
    root.finish()?;
    let [cluster, network, scheduler, failures, hadoop, workload] = tables;
    let (cluster, network, hadoop, workload) = (cluster?, network?, hadoop?, workload?);

    let histories = Histories::read(&workload, &hadoop)?;
    let recorded = histories.as_ref().map(|histories| &histories.cluster);
    recorded.iter().for_each(|recorded| recorded.offer_release(&cluster, &hadoop));
    let has_spark = spark::is_in(&workload) || histories.as_ref().is_some_and(Histories::has_spark);
    if has_spark {
        cluster.derive("resources", "containers", "Spark runs on YARN");
    }
    let mut properties = Properties::read(&root, &hadoop, &cluster, changes, recorded.is_some_and(|it| it.is_sls))?;
    histories.iter().for_each(|histories| histories.offer_spark_limits(&mut properties));
    recorded.iter().for_each(|recorded| recorded.offer_nodes(&cluster, &mut properties));
    recorded.iter().for_each(|recorded| recorded.offer_daemons(root.has("scheduler"), &mut properties));
    histories.iter().try_for_each(|histories| histories.offer_spark_nodes(&cluster, &mut properties))?;
    let scheduling = Scheduling::read(&scheduler?, &mut properties, overrides)?;
    let topology = network::Chosen::read(&network, &cluster, &overrides.added.topologies)?;
    let mut nodes = Nodes::read(&cluster, &properties, has_plain_nodes, recorded.map_or(&[], |it| &it.hardware))?;
    recorded.iter().try_for_each(|recorded| recorded.shape(&mut nodes, &cluster, &network))?;
    let flows = flows::BareFlows::read(&workload, nodes.count)?;
    let count = nodes.settle_count(&cluster, flows.hosts_needed(&workload))?;
    let (mut network_settings, gather) = network::read(&network, topology, count, nodes.racks.as_deref(), overrides)?;
    let (flows, flow_groups) = flows.finish(&workload, &network_settings, seed)?;
    network::check_traced_flows(&network, &network_settings, flows.len())?;
    let failures = failures?;
    link_failures::read(&failures, &mut network_settings, &overrides.plugins().topologies)?;
    let failures = failures::read(&failures, &properties, &network_settings.racks)?;
    let (count_vcores, offer_interval) = (scheduling.count_vcores, scheduling.offer_interval.clone());
    let context = cluster::Context { count_vcores, offer_interval, gather, has_spark, failures };
    let cluster_settings = cluster::read(&cluster, &properties, nodes, count, context)?;

    let bounds = Bounds {
        cluster: &cluster_settings,
        nodes: count,
        allocation: Allocation::read(&properties, scheduling.rounds_by_increment)?,
        master_attempts: properties.get(&MASTER_ATTEMPTS_CAP)?,
        section: &cluster,
    };
    let mut of_histories = histories.as_ref().map(|histories| histories.not_modelled.clone()).unwrap_or_default();
    let mut jobs = Workload::read(&workload, histories, &properties, &bounds, seed)?;
    let (scheduler, queues) = scheduling.place(&jobs, &cluster_settings, &bounds.allocation, record)?;
    let mut not_modelled = properties.finish();
    of_histories.retain(|recorded| not_modelled.iter().all(|given| given.key != recorded.key));
    not_modelled.append(&mut of_histories);
    not_modelled.append(&mut jobs.not_modelled);

    let jobs = jobs.into_submissions(queues);
    super::further_resources::warn_of_queues(&jobs, &cluster_settings, record);
    limits::check_partitions(&jobs, &cluster_settings, &scheduler, &cluster)?;
    let scenario = Scenario {
        seed,
        cluster: cluster_settings,
        network: network_settings,
        scheduler,
        jobs,
        flows,
        flow_groups,
        selectors: Vec::new(),
    };
    if scenario.jobs.is_empty() && scenario.flows.is_empty() {
        let remedy = "give workload.jobs, workload.swim, workload.flows, a [[workload.job]] or [[workload.traffic]]";
        if !root.has("workload") {
            return Err(root.source.error("the scenario has no [workload] table").remedy(remedy).into());
        }
        record.warn(&workload.source, format_args!("the workload is empty; {remedy}"));
    }
    idle::warn(&scenario, record);
    super::upgrades::warn(&scenario, record);
    network::warn_if_long(&network, &scenario);
    let (settings, warnings, resolved_toml) = (record.settings(), record.warnings(), record.resolved_toml());
    let own_values = record.own_values.take();
    let other_properties = record.unknown.take();
    Ok(Loaded {
        scenario,
        settings,
        own_values,
        warnings,
        not_modelled,
        other_properties,
        resolved_toml,
        inputs: record.inputs(),
        leans_on_assumed_costs: record.leans_on_assumed_costs.get(),
    })
}

/// The format comes first, so that a newer file is refused as such and not for a key that is new.
fn read_format_and_seed(root: &Section, overrides: &Overrides) -> Result<u64> {
    let format = root.read(&FORMAT_KEY)?;
    if format > FORMAT {
        let cause = format!("this is scenario format {format}, and this release reads up to format {FORMAT}");
        return Err(root.error("format", cause).remedy("use a newer Howdah").into());
    }
    let flag = |value| Given { value, source: Source::new(Rank::Flag, format_args!("--seed {value}")) };
    root.offer("seed", overrides.seed.map(flag));
    Ok(root.read(&SEED)?)
}
