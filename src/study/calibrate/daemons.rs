//! Which Hadoop the runs had, and how its daemons were set.

use super::draft::{Basis, Draft};
use super::runs::{MAP, Run};
use super::trials::Bench;
use crate::Result;
use crate::conf::properties::{ModelledProperty, catalogue, is_of_schedulers, schedulers};
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, ResourceModel, Resources, Submission};
use crate::scenario::modelled_properties;
use crate::workload::estimate::cluster::Shown;

/// A job's configuration repeats these properties of the daemons, and the schedulers' own.
const OF_DAEMONS: [ModelledProperty; 11] = [
    catalogue::HEARTBEATS_A_SECOND.about,
    catalogue::HEARTBEAT_SCALING.about,
    catalogue::OUT_OF_BAND.about,
    catalogue::TRACKER_EXPIRY.about,
    catalogue::MIN_MEMORY.about,
    catalogue::MIN_VCORES.about,
    catalogue::MEMORY_STEP.about,
    catalogue::VCORE_STEP.about,
    catalogue::MASTER_ATTEMPTS_CAP.about,
    catalogue::MASTER_HEARTBEAT.about,
    catalogue::NODE_HEARTBEAT.about,
];
/// These refer to queues and files that no history holds.
const ABOUT_QUEUES: [ModelledProperty; 5] = [
    schedulers::POOL_FILE.about,
    schedulers::POOL_UNDECLARED.about,
    schedulers::FAIR_FILE.about,
    schedulers::FAIR_UNDECLARED.about,
    schedulers::QUEUE_NAMES.about,
];
const LARGEST: [&str; 2] = ["yarn.scheduler.maximum-allocation-mb", "yarn.scheduler.maximum-allocation-vcores"];

/// The runs as the model sees them, before anything has been fitted.
pub(super) struct Probe {
    pub cluster: ClusterSettings,
    /// The hosts in each rack.
    pub racks: Vec<u32>,
    /// One for each run.
    pub jobs: Vec<Submission>,
}

impl Probe {
    pub fn nodes(&self) -> u32 {
        self.racks.iter().sum()
    }

    pub fn has_containers(&self) -> bool {
        self.cluster.resources == ResourceModel::Containers
    }
}

/// Sets the release and what goes with it.
pub(super) fn describe(runs: &[Run], shown: &Shown, draft: &mut Draft) -> Result<(), InputError> {
    let origins = &shown.origins;
    let (has_containers, basis, evidence) = match (origins.yarn.as_ref().or(origins.sls.as_ref()), &origins.job_tracker)
    {
        (Some(yarn), Some(classic)) => {
            let cause = format!("{yarn} ran under YARN and {classic} in MRv1 slots");
            return Err(InputError::new(cause).remedy("calibrate on the runs of one cluster at a time"));
        }
        (Some(_), None) => (true, Basis::Measured, "the jobs ran under YARN"),
        (None, Some(_)) => (false, Basis::Measured, "the jobs had MRv1's setup or cleanup tasks"),
        (None, None) => (false, Basis::Assumed, "the runs show neither application masters nor setup tasks"),
    };
    draft.set("cluster.resources", if has_containers { "containers" } else { "slots" }, basis, evidence);
    if has_containers {
        draft.set_found("hadoop.version", &shown.release);
    } else if runs.iter().any(|run| run.counts_cpu(MAP)) {
        draft.set("hadoop.version", "1", Basis::Assumed, "MRv1 with a CPU counter");
    } else {
        draft.set("hadoop.version", "0.20", Basis::Assumed, "MRv1 with no CPU counter");
    }
    Ok(())
}

/// The value that the latest run to have one gives a property of the cluster.
fn configured<'a>(runs: &'a [Run], name: &str) -> Option<&'a str> {
    runs.iter().rev().find_map(|run| run.property(name))
}

/// Adds the daemons' properties that are valid, differ from the defaults and have an effect, and loads the runs.
pub(super) fn settle(bench: &Bench, runs: &[Run], shown: &Shown, draft: &mut Draft) -> Result<Probe> {
    let key = |name: &str| format!("hadoop.{name}");
    let mut roomy = draft.clone();
    roomy.try_out("cluster.memory", "1 PiB");
    roomy.try_out("cluster.cores", 10_000);
    LARGEST.iter().for_each(|name| roomy.try_out(&key(name), 1 << 30));
    let mut loaded = bench.load(&roomy)?;
    let line = loaded.scenario.cluster.version as usize;

    let mut offer = |name: &str, value: &str, basis, evidence: &str| {
        let mut trial = roomy.clone();
        trial.try_out(&key(name), value);
        if let Some(changed) = bench.load(&trial).ok().filter(|changed| changed.scenario != loaded.scenario) {
            (roomy, loaded) = (trial, changed);
            draft.set(&key(name), value, basis, evidence);
        }
    };
    // In the order of the catalogue, a scheduler's class comes before its own properties.
    for property in modelled_properties() {
        let name = property.names[0];
        let is_wanted = OF_DAEMONS.contains(property) || is_of_schedulers(property) && !ABOUT_QUEUES.contains(property);
        if let Some(value) = configured(runs, name).filter(|&value| is_wanted && value != property.defaults[line]) {
            offer(name, value, Basis::Configured, "in the jobs' configuration");
        }
    }
    shown.scheduler.iter().for_each(|(name, found)| offer(name, &found.value, found.basis, &found.evidence));

    // The loader works out how MRv1's nodes report. Written down, that is the same for any part of the runs.
    let out_of_band = catalogue::OUT_OF_BAND.name();
    let reporting = loaded.settings.iter().filter(|it| it.key == "cluster.heartbeat" || it.key == out_of_band);
    for found in reporting.filter(|it| it.source.contains("history")) {
        let name = if found.key == out_of_band { key(out_of_band) } else { found.key.clone() };
        draft.set(&name, &found.value, Basis::Fitted, "it best explains when the JobTracker heard of tasks' ends");
    }
    let scenario = loaded.scenario;
    let jobs = bench.in_order(&scenario, &scenario.jobs);
    let probe = Probe { cluster: scenario.cluster, racks: scenario.network.racks.to_vec(), jobs };
    if probe.has_containers() {
        allow_containers(runs, &probe, line, draft);
    }
    Ok(probe)
}

/// A job's configuration is its client's, which need not be the resource manager's. Whatever ran was allowed.
fn allow_containers(runs: &[Run], probe: &Probe, line: usize, draft: &mut Draft) {
    let amounts: [fn(Resources) -> u64; 2] = [|container| container.units, |container| container.vcores];
    for (name, amount) in LARGEST.into_iter().zip(amounts) {
        let all = probe
            .jobs
            .iter()
            .flat_map(|it| [it.conf.map.container, it.conf.reduce.container, it.conf.master_container]);
        let needed = all.map(amount).max().unwrap_or_default();
        let property = modelled_properties().find(|property| property.names[0] == name);
        let default = property.and_then(|property| property.defaults[line].parse().ok()).unwrap_or(0);
        let key = format!("hadoop.{name}");
        match configured(runs, name).and_then(|value| value.parse::<i32>().ok()).map_or(default, |it| it.max(0) as u64)
        {
            most if most < needed => draft.set(&key, needed, Basis::Bounded, "the largest container of these jobs"),
            most if most != default => draft.set(&key, most, Basis::Configured, "in the jobs' configuration"),
            _ => {}
        }
    }
}
