//! Hadoop's own configuration files: XML properties and rack tables.
//! A property's value leaves this module only through the `gate`. Knows nothing of the simulation.

mod configuration;
pub(crate) mod form;
pub(crate) mod gate;
mod need;
pub(crate) mod properties;
pub(crate) mod property_file;
pub(crate) mod rack_table;
pub(crate) mod spark_defaults;
mod variables;

pub(crate) use configuration::{Configuration, Definition, Rank, Source};
pub(crate) use need::Need;
