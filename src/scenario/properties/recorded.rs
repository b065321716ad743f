//! The properties that a job brings from its history.

use super::{Properties, modelled};
use crate::conf::{Configuration, Source};
use crate::scenario::record::Record;

impl<'a> Properties<'a> {
    /// These properties with a recorded job's on top. What is read of them is noted in `record`.
    pub(in crate::scenario) fn with_recorded(
        &'a self,
        values: &[(&str, &str)],
        source: &Source,
        record: &'a Record,
    ) -> Self {
        let mut configuration = Configuration::on_top_of(&self.configuration);
        values.iter().for_each(|(name, value)| configuration.set(name, value, source.clone()));
        Self {
            configuration,
            conf_dir: None,
            record,
            block: record.block(String::new(), None),
            prefix: String::new(),
            base: Some(self),
            in_force: Default::default(),
            has_spark: Default::default(),
            ..*self
        }
    }

    /// Puts in force, for the whole scenario, those of its properties that only this job's own gave a meaning, such as
    /// a limit on executors where the job turns dynamic allocation on. The resolved file would lack them otherwise.
    pub(in crate::scenario) fn pass_on_to_scenario(&self) {
        let Some(scenario) = self.base else { return };
        for (name, text) in self.in_force.borrow().iter() {
            let Some(names) = modelled(name).map(|property| property.names) else { continue };
            if let (Some(used), Some(given)) = (self.configuration.find(names), scenario.configuration.find(names))
                && std::ptr::eq(used, given)
            {
                scenario.record.needs(names.iter().copied());
                scenario.settle(name, text.clone(), &given.source, false);
            }
        }
    }
}
