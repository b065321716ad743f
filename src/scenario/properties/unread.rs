//! What becomes of the properties that the user gave and nothing read.

use super::{ModelledProperty, Properties, catalogue, modelled, modelled_properties, unmodelled};
use crate::conf::properties::{Scope, is_known};
use crate::conf::{Definition, Need};
use crate::scenario::Setting;
use crate::scenario::spark_cluster::NO_SPARK;
use crate::scenario::spelling::nearest;

/// The properties that say only where a scheduler's settings are kept.
const SCHEDULER_STORE: &str = "yarn.scheduler.configuration.";

impl Properties<'_> {
    /// Warns of what the user wrote for Howdah to no effect, and returns the given properties that would change a real
    /// cluster's performance but are not modelled, the weightiest first. Call it after every read.
    pub(in crate::scenario) fn finish(&self) -> Vec<Setting> {
        let mut weighty = Vec::new();
        for definition in self.configuration.unconsulted() {
            let Definition { name, source, .. } = definition;
            self.warn_unread(definition);
            if modelled(name).is_some() || definition.is_hadoops_default {
                continue;
            }
            let setting = Setting::new(&format!("{}{name}", self.prefix), "", source);
            let steers_scheduler = unmodelled::is_scheduler_property(name) && !name.starts_with(SCHEDULER_STORE);
            match unmodelled::position(name) {
                Some(position) if !definition.is_neutral() => weighty.push((position, setting)),
                None if steers_scheduler => weighty.push((usize::MAX, setting)),
                None if unmodelled::is_harmless(name) => {}
                _ => self.record.unknown.borrow_mut().push(setting),
            }
        }
        weighty.sort_by_key(|(position, _)| *position);
        weighty.into_iter().map(|(_, setting)| setting).collect()
    }

    fn warn_unread(&self, Definition { name, source, .. }: &Definition) {
        let mut names = modelled_properties().flat_map(|property| property.names).copied();
        let why = match modelled(name) {
            None if !source.is_explicit() => match names.find(|known| known.eq_ignore_ascii_case(name)) {
                Some(meant) => format!("Hadoop reads it only as `{meant}`"),
                None => return,
            },
            Some(_) if !source.is_explicit() => return,
            Some(property) => self.obstacle(property.applies).unwrap_or(self.why_unread(property)).to_owned(),
            None if is_known(name) => "it is not modelled".to_owned(),
            None => match nearest(name, names) {
                Some(near) => format!("Howdah does not know it; did you mean `{near}`?"),
                None => "Howdah does not know it".to_owned(),
            },
        };
        self.record.warn_no_effect(source, name, &why);
    }

    fn why_unread(&self, property: &ModelledProperty) -> &'static str {
        match self.base {
            _ if property.needs.contains(&Need::Spark) && !self.has_spark.get() => {
                if self.base.is_some() {
                    "the job is not a Spark application"
                } else {
                    NO_SPARK
                }
            }
            None if *property == catalogue::REDUCES.about => "no job has reduces, and a map-only job stays map-only",
            None if property.scope == Scope::Scheduler => "the scheduler, as it is set up, does not read it",
            Some(_) if property.scope != Scope::Job => "it belongs to the whole cluster",
            _ => "other settings take its place or leave it unused",
        }
    }
}
