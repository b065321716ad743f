//! The properties that a job brings from its history.

use super::Properties;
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
}
