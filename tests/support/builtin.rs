//! Keeps the tests of every built-in scenario short.

use howdah::scenario::{Builtin, Overrides};

/// Overrides that leave a hundred jobs of a scenario that draws them from classes, a few dozen of the day of
/// Spark, and all of any other.
pub fn few_jobs(builtin: &Builtin) -> Overrides {
    let load = (builtin.name == "spark-day").then_some(("workload.load", "0.002"));
    let count = (load.is_none() && builtin.text.contains("\n[[workload.class]]")).then_some(("workload.count", "100"));
    Overrides::default().with_keys(count).with_keys(load)
}
