//! The best settings as Hadoop reads them.

use std::collections::BTreeMap;

use super::Answer;
use super::spark_defaults::{self, is_sparks};
use crate::conf::properties::catalogue::{CHILD_OPTIONS, MAP_OPTIONS, REDUCE_OPTIONS};
use crate::hadoop::Version;
use crate::io::xml::escaped;
use crate::scenario::{Loaded, modelled_properties};
use crate::study::Change;

type Settings = BTreeMap<String, String>;

/// The scenario keys whose values a property takes as they are.
const STAND_INS: [(&str, &str); 2] = [
    ("cluster.map_slots", "mapreduce.tasktracker.map.tasks.maximum"),
    ("cluster.reduce_slots", "mapreduce.tasktracker.reduce.tasks.maximum"),
];

/// The changes that Hadoop has properties for, and the others.
pub(super) fn split(changes: &[Change], loaded: &Loaded) -> (Settings, Settings) {
    let (mut properties, mut others) = (Settings::new(), Settings::new());
    for change in changes {
        let stand_in = STAND_INS.iter().find(|(key, _)| *key == change.key).map(|&(_, property)| property);
        let Some(name) = change.property().or(stand_in) else {
            others.insert(change.key.clone(), change.value.clone());
            continue;
        };
        // Howdah takes `128 MiB` and `1e3`, and Hadoop does not. The setting in force is a plain number, or in
        // Spark's own spelling.
        let in_force = loaded.settings.iter().find(|setting| setting.key == change.target());
        let value = in_force
            .map(|it| &it.value)
            .filter(|it| is_sparks(name) || it.parse::<f64>().is_ok())
            .unwrap_or(&change.value);
        // Later releases still read the older names, but Hadoop 1 knows no others.
        let older = modelled_properties().find(|it| it.names.contains(&name)).and_then(|it| it.names.last());
        let older = older.filter(|_| loaded.scenario.cluster.version == Version::Hadoop1);
        properties.extend(older.into_iter().chain([&name]).map(|&name| (name.to_owned(), value.clone())));
    }
    (properties, others)
}

/// Settings to hand to Hadoop or Spark, with what is to be said of them.
pub(super) struct Proposal {
    notes: Vec<String>,
    properties: Settings,
    other_settings: Settings,
    /// The file that has Spark's properties.
    spark_file: &'static str,
}

impl Answer {
    /// The text of `best.xml`, for `hadoop jar -conf` or a site file. It has no properties unless the best settings
    /// meet the constraints.
    pub fn to_xml(&self) -> String {
        self.best_proposal().to_xml()
    }

    /// The text of `spark-defaults.conf`, for `spark-submit --properties-file` or a cluster's own such file. It has no
    /// properties unless the best settings meet the constraints.
    pub fn to_spark_defaults(&self) -> String {
        self.best_proposal().to_spark_defaults()
    }

    pub(super) fn best_proposal(&self) -> Proposal {
        let met = |settings: &Settings| if self.meets_constraints { settings.clone() } else { Settings::new() };
        let queues = self.scheduler_file.as_ref().map(|name| format!("The queues are in {name}."));
        let notes = [self.of_best(), self.evidence()].into_iter().chain(queues).collect();
        let (properties, other_settings) = (met(&self.properties), met(&self.other_settings));
        Proposal { notes, properties, other_settings, spark_file: spark_defaults::FILE }
    }

    /// The smallest change, or else the best settings.
    pub(super) fn smallest_proposal(&self) -> Proposal {
        let (best, spark_file) = (self.best_proposal(), spark_defaults::SMALLEST_FILE);
        let Some(smallest) = &self.smallest else { return Proposal { spark_file, ..best } };
        let notes = match (self.shortcut(), &smallest.gain) {
            (Some(_), Some(gain)) => vec![self.of_smallest(smallest), self.certainty(gain)],
            _ => best.notes,
        };
        let (properties, other_settings) = (smallest.properties.clone(), smallest.other_settings.clone());
        Proposal { notes, properties, other_settings, spark_file }
    }
}

impl Proposal {
    pub fn to_spark_defaults(&self) -> String {
        spark_defaults::text(&self.notes, self.properties.iter().chain(&self.other_settings))
    }

    pub fn to_xml(&self) -> String {
        let mut notes = self.notes.clone();
        if self.properties.keys().any(|name| is_sparks(name)) {
            notes.push(format!("Spark's properties are in {}.", self.spark_file));
        }
        let others = self.other_settings.iter();
        notes.extend(others.map(|(key, value)| format!("Not a Hadoop property, and so not below: {key} = {value}")));
        let options = [CHILD_OPTIONS, MAP_OPTIONS, REDUCE_OPTIONS].map(|property| property.about.names).concat();
        if options.iter().any(|&name| self.properties.contains_key(name)) {
            notes.push("Of JVM options only the heap's size is below; add your other options to it.".into());
        }
        // A comment may not hold two hyphens in a row.
        let notes: String = notes.iter().map(|it| format!("  {}\n", escaped(it).replace("--", "- - "))).collect();
        let property = |(name, value): (&String, &String)| {
            let (name, value) = (escaped(name), escaped(value));
            format!("  <property>\n    <name>{name}</name>\n    <value>{value}</value>\n  </property>\n")
        };
        let properties: String = self.properties.iter().filter(|(name, _)| !is_sparks(name)).map(property).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!--\n  Written by `howdah tune`.\n{notes}-->\n\
             <configuration>\n{properties}</configuration>\n"
        )
    }
}
