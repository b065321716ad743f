//! Gathers the properties from XML files, `[hadoop]` tables and `-D`, and works out which Hadoop they are for.

use super::catalogue::{FRAMEWORK, MAP_SLOTS, REDUCE_SLOTS};
use super::release::{Release, ReleaseNumber};
use super::{Properties, Result};
use crate::conf::{Configuration, Rank, Source};
use crate::hadoop::{ResourceModel, Version};
use crate::scenario::Change;
use crate::scenario::document::{Node, Table};
use crate::scenario::form::{Choice, FILE, Naming};
use crate::scenario::key::keys;
use crate::scenario::section::{Given, Section};

keys! {
    CLUSTER_KEYS {
        /// MRv1 or YARN. Containers are the default if `hadoop.version` is 2 or 3, XML files configure YARN, or jobs are Spark's or SLS's.
        RESOURCES: Choice<'static, ResourceModel> = "resources",
            Choice(&[("slots", ResourceModel::Slots), ("containers", ResourceModel::Containers)]),
            default ResourceModel::Slots, needs [Jobs];
    }

    HADOOP_KEYS {
        /// Whose defaults and rules apply: `2`, `"2.7.1"`. A part left out means the latest.
        VERSION: ReleaseNumber = "version", ReleaseNumber, unset "1; 3 with containers", needs [Jobs];
        /// Holds `*-site.xml` files, `spark-defaults.conf` or both.
        CONF_DIR: Naming = "conf_dir", Naming("folder"), needs [Jobs];
        /// A job's `conf.xml`, applied to every job on top of those.
        JOB_CONF: Naming = "job_conf", FILE, needs [Jobs];
    }
}

impl<'a> Properties<'a> {
    /// Reads `[hadoop]` with the files that it names, the `-D` flags and `cluster.resources`.
    pub(in crate::scenario) fn read(
        root: &Section<'a>,
        hadoop: &Section<'a>,
        cluster: &Section<'a>,
        changes: &[Change],
        has_sls_jobs: bool,
    ) -> Result<Self> {
        let release = hadoop.given(&VERSION)?.map(|given| given.value);
        let conf_dir = hadoop.absorbed_path(&CONF_DIR)?;
        let job_conf = hadoop.absorbed_path(&JOB_CONF)?;
        hadoop.finish_except(|key| key.contains('.'))?;

        let mut configuration = Configuration::default();
        conf_dir.iter().try_for_each(|folder| configuration.add_site_files(folder))?;
        job_conf.iter().try_for_each(|file| configuration.add_file(file))?;
        let files_show_yarn = configuration.names().any(|name| name.starts_with("yarn."));
        add_table(&mut configuration, root.raw_table("hadoop")?, |key| key.contains('.'))?;
        for (name, change) in changes.iter().filter_map(|change| Some((change.property()?, change))) {
            configuration.set(name, &change.value, change.source());
        }
        let mut properties = Self {
            configuration,
            conf_dir,
            release: Release::HADOOP_1,
            resources: ResourceModel::Slots,
            record: hadoop.record,
            block: hadoop.block,
            prefix: String::new(),
            base: None,
            in_force: Default::default(),
            has_spark: Default::default(),
        };

        let framework = properties.peek(&FRAMEWORK)?.and_then(|given| match given.value.as_str() {
            "yarn" | "yarn-tez" => Some(given.map(|_| "containers")),
            "classic" => Some(given.map(|_| "slots")),
            _ if given.source.is_explicit() => {
                hadoop.record.warn_no_effect(&given.source, FRAMEWORK.name(), "only yarn and classic are modelled");
                None
            }
            _ => None,
        });
        let line = release.map(Release::line);
        match (framework, line) {
            (Some(given), _) if line != Some(Version::Hadoop1) || given.source.is_explicit() => {
                cluster.offer("resources", Some(given));
            }
            (_, Some(Version::Hadoop2 | Version::Hadoop3)) => cluster.derive("resources", "containers", "the version"),
            (_, None) if files_show_yarn => cluster.derive("resources", "containers", "the XML files configure YARN"),
            (_, None) if has_sls_jobs && !properties.implies_slots(cluster) => {
                cluster.derive("resources", "containers", "SLS simulates YARN");
            }
            _ => {}
        }
        properties.resources = cluster.read(&RESOURCES)?;
        let usual = if properties.has_containers() { Release::HADOOP_3 } else { Release::HADOOP_1 };
        properties.release = hadoop.read_or(&VERSION, usual)?;
        if properties.has_containers() && properties.release.line() == Version::Hadoop1 {
            let cause = format!("Hadoop {} has no containers", properties.release);
            return Err(cluster.error("resources", cause).remedy("set hadoop.version to 2 or 3, or use slots"));
        }
        properties.apply_resource_types()?;
        Ok(properties)
    }

    /// Whether the scenario counts slots anywhere, or has Hadoop's files and they do not configure YARN.
    fn implies_slots(&self, cluster: &Section) -> bool {
        let groups = match cluster.entry("group").map(|entry| &entry.node) {
            Some(Node::Tables(groups)) => &groups[..],
            _ => &[],
        };
        let is_given =
            |key: &'static str| cluster.has(key) || groups.iter().any(|(group, _)| group.0.contains_key(key));
        self.conf_dir.is_some()
            || ["map_slots", "reduce_slots"].into_iter().any(is_given)
            || [&MAP_SLOTS, &REDUCE_SLOTS].into_iter().any(|property| self.source_of(property).is_some())
    }

    /// These properties with a job's own `hadoop` table on top, or `None` if it has none.
    pub(in crate::scenario) fn for_job(&'a self, job: &Section<'a>) -> Result<Option<Self>> {
        let Some(table) = job.raw_table("hadoop")? else { return Ok(None) };
        let mut configuration = Configuration::on_top_of(&self.configuration);
        add_table(&mut configuration, Some(table), |_| true)?;
        Ok(Some(Self {
            configuration,
            conf_dir: None,
            block: job.block,
            prefix: job.full_name("hadoop."),
            base: Some(self),
            in_force: Default::default(),
            has_spark: Default::default(),
            ..*self
        }))
    }
}

fn add_table(configuration: &mut Configuration, table: Option<&Table>, is_property: fn(&str) -> bool) -> Result<()> {
    let mut entries: Vec<_> = table.iter().flat_map(|table| &table.0).filter(|(name, _)| is_property(name)).collect();
    // Of an old and a new name the later wins. Places differ only in their line numbers.
    entries.sort_by_key(|(_, entry)| (entry.source.place.len(), &entry.source.place));
    for (name, entry) in entries {
        let value = match &entry.node {
            Node::Scalar(text) => text.clone(),
            Node::List(items) => items.join(","),
            _ => return Err(entry.source.error(format_args!("{name}: must be a value, not a table"))),
        };
        configuration.set(name, &value, entry.source.clone());
    }
    Ok(())
}

/// A value worked out from properties, with the strongest of their sources.
pub(in crate::scenario) fn follows_from<T>(value: T, how: &str, sources: &[&Source]) -> Given<T> {
    let strongest = sources.iter().filter(|source| source.rank > Rank::Default).max_by_key(|source| source.rank);
    let default = || Source::new(Rank::Default, format_args!("default: {how}"));
    Given { value, source: strongest.map_or_else(default, |&source| source.clone()) }
}
