//! YARN's resource types besides memory and vcores, such as GPUs: what a node has, and what a task asks for.

use super::form::{Text, Whole};
use super::job_conf::Obstacle;
use super::properties::Properties;
use super::record::Record;
use super::section::Given;
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, Further, Jobs, MAX_FURTHER};

type Result<T> = std::result::Result<T, InputError>;

const TYPES: &str = "yarn.resource-types";
const COUNT: Whole = Whole(0, i32::MAX as u32);

fn on_node(name: &str) -> String {
    format!("yarn.nodemanager.resource-type.{name}")
}

fn read_count(properties: &Properties, name: &str) -> Result<Option<Given<u32>>> {
    let given = properties.peek_named(&[name], &COUNT)?;
    Ok(given.inspect(|given| properties.settle(name, given.value.to_string(), &given.source, false)))
}

/// The declared types of which a node has a plain count. The others stay among the properties that are not modelled, as
/// do all where the scheduler counts only memory.
pub(super) fn of_nodes(properties: &Properties, counts_vcores: bool) -> Result<Vec<(String, u32)>> {
    let configuration = &properties.configuration;
    let applies = counts_vcores && properties.has_containers() && properties.release.has_resource_types();
    let Some(types) = configuration.find(&[TYPES]).filter(|_| applies) else { return Ok(Vec::new()) };
    let (list, mut counted) = (configuration.read(types, &Text).value.unwrap_or_default(), Vec::<(String, u32)>::new());
    for name in list.split(',').map(str::trim).filter(|name| !["memory-mb", "vcores"].contains(name)) {
        let property = on_node(name);
        let is_count = configuration.find(&[&property]).is_some_and(|it| configuration.read(it, &COUNT).value.is_ok());
        if is_count && counted.iter().all(|(known, _)| known != name) {
            counted.extend(read_count(properties, &property)?.map(|count| (name.into(), count.value)));
        }
    }
    if counted.len() > MAX_FURTHER {
        return Err(types.source.error(format_args!("{TYPES}: the limit is {MAX_FURTHER} besides memory and vcores")));
    }
    if !counted.is_empty() {
        configuration.consult(&[TYPES]);
        properties.settle(TYPES, list, &types.source, false);
    }
    Ok(counted)
}

/// What a `map` or a `reduce` asks for, and why it could never have that.
pub(super) fn of_task(
    kind: &str,
    properties: &Properties,
    cluster: &ClusterSettings,
) -> Result<(Further, Option<Obstacle>)> {
    let (mut amounts, mut obstacle) = (Further::default(), None);
    for ((name, most), amount) in cluster.further_resources.iter().zip(&mut amounts) {
        let Some(Given { value, source }) = read_count(properties, &format!("mapreduce.{kind}.resource.{name}"))?
        else {
            continue;
        };
        *amount = value;
        if value > *most {
            let cause = format!("its {kind} container needs {value} of `{name}`, and {} is {most}", on_node(name));
            obstacle = Some(Obstacle { source: Some(source), cause });
        }
    }
    Ok((amounts, obstacle))
}

/// Queues' amounts are read without these types, so whoever asks for one must know that no queue limits it.
pub(super) fn warn_of_queues(jobs: &Jobs, cluster: &ClusterSettings, record: &Record) {
    for (place, (name, _)) in cluster.further_resources.iter().enumerate() {
        if jobs.iter().any(|job| job.further().iter().any(|needs| needs[place] > 0)) {
            let message = format_args!("only the nodes limit `{name}`; a queue's share or maximum of it is ignored");
            record.warn(TYPES, message);
        }
    }
}
