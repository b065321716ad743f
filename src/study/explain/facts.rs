//! What the remedies need to know of a scenario and its run, and the settings that follow from that.

use super::memory_use::MemoryUse;
use crate::Result;
use crate::hadoop::{Cause, JobConf, ResourceModel, SparkConf};
use crate::report::Results;
use crate::scenario::Loaded;

/// Keys or properties, with their values.
pub(super) type Set = Vec<(String, String)>;

pub(super) fn set(key: &str, value: impl ToString) -> Set {
    vec![(key.into(), value.to_string())]
}

pub(super) struct Facts<'a> {
    pub loaded: &'a Loaded,
    pub results: &'a Results,
    pub memory: Vec<MemoryUse>,
}

impl<'a> Facts<'a> {
    pub fn new(loaded: &'a Loaded, results: &'a Results) -> Result<Self> {
        Ok(Self { loaded, results, memory: MemoryUse::of(loaded)? })
    }

    pub fn has_containers(&self) -> bool {
        self.loaded.scenario.cluster.resources == ResourceModel::Containers
    }

    /// Whether some tasks take a stated time, whatever their share of the job and whatever the hardware.
    pub fn has_fixed_times(&self) -> bool {
        self.results.causes.contains_key(&Cause::FixedTime)
            || self.loaded.settings.iter().any(|setting| setting.key.ends_with(".task_time"))
    }

    /// The largest of a figure among MapReduce's jobs, if there are any.
    pub fn mapreduce(&self, figure: impl Fn(&JobConf) -> u64) -> Option<u64> {
        let confs = self.loaded.scenario.jobs.confs().filter(|conf| conf.spark.is_none());
        confs.map(figure).max().filter(|_| !self.results.is_all_spark())
    }

    /// The same among Spark's.
    pub fn spark(&self, figure: impl Fn(&JobConf, &SparkConf) -> u64) -> Option<u64> {
        self.loaded.scenario.jobs.confs().filter_map(|conf| Some(figure(conf, conf.spark.as_deref()?))).max()
    }

    /// Changes the settings in force under a `table` that have one of these last `names`, for all jobs or nodes and for
    /// single ones, wherever `change` gives another value.
    pub fn changed(&self, table: &str, names: &[&str], change: impl Fn(&str) -> Option<String>) -> Set {
        let is_named = |key: &str| names.iter().any(|name| key.strip_suffix(name).is_some_and(|it| it.ends_with('.')));
        let is_own = |key: &str| key.starts_with(table) && !key.contains(".hadoop.") && is_named(key);
        let settings = self.loaded.settings.iter().filter(|setting| is_own(&setting.key));
        settings.filter_map(|it| Some((it.key.clone(), change(&it.value).filter(|new| *new != it.value)?))).collect()
    }

    /// Gives them all one value.
    pub fn replaced(&self, table: &str, names: &[&str], value: &str) -> Set {
        self.changed(table, names, |_| Some(value.into()))
    }

    /// Multiplies those that are positive amounts.
    pub fn scaled(&self, table: &str, names: &[&str], factor: f64) -> Set {
        self.changed(table, names, |value| {
            let (amount, unit) = amount_of(value)?;
            (amount > 0.0).then(|| format!("{}{unit}", amount * factor))
        })
    }

    /// Multiplies a speed-up, which is 1 unless it is in force.
    pub fn sped_up(&self, key: &str, factor: f64) -> Set {
        let own = self.loaded.settings.iter().find(|setting| setting.key == key).and_then(|it| amount_of(&it.value));
        set(key, (factor * own.map_or(1.0, |(own, _)| own) * 1000.0).round() / 1000.0)
    }

    /// Speeds up the cores and disks of each group that lags, to those of the median node.
    pub fn groups_caught_up(&self) -> Set {
        let counts = self.loaded.settings.iter().filter(|it| it.key.starts_with("cluster.group.") && it.value != "0");
        let names = counts.filter_map(|setting| setting.key.strip_suffix(".nodes"));
        let cluster = &self.loaded.scenario.cluster;
        let lags = cluster.groups.iter().zip(cluster.lags()).filter(|(group, _)| group.count > 0);
        let lagging = names.zip(lags).flat_map(|(name, (_, lags))| {
            ["core", "disk"].into_iter().zip(lags).filter_map(move |(part, lag)| Some((name, part, lag?)))
        });
        lagging.flat_map(|(name, part, lag)| self.sped_up(&format!("{name}.{part}_speedup"), lag)).collect()
    }

    /// Changes those that are counts.
    pub fn recounted(&self, table: &str, names: &[&str], count: impl Fn(u64) -> u64) -> Set {
        self.changed(table, names, |value| Some(count(value.parse().ok()?).to_string()))
    }
}

/// The number that a value starts with, and the rest.
pub(super) fn amount_of(value: &str) -> Option<(f64, &str)> {
    let (amount, unit) = value.split_at(value.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(value.len()));
    Some((amount.parse().ok()?, unit))
}
