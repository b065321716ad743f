//! How far a prediction depends on the costs that its calibration had to assume.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use crate::Result;
use crate::display::plot::Unit;
use crate::scenario::{Loaded, Overrides, Plugins, Scenario, load_str};

/// The least and the greatest mean job time, in seconds, that the assumed costs allow.
pub(crate) struct Range([f64; 2]);

impl Range {
    /// None unless the scenario leans on such costs. `usual` is its own mean job time, and `simulate` gives another's.
    pub fn of(
        loaded: &Loaded,
        plugins: &Plugins,
        usual: f64,
        mut simulate: impl FnMut(&Scenario) -> Result<f64>,
    ) -> Result<Option<Self>> {
        if !loaded.leans_on_assumed_costs {
            return Ok(None);
        }
        let mut range = [usual; 2];
        for end in ["low", "high"] {
            let overrides = Overrides::default().with_keys([("workload.assumed_costs", end)]).with_plugins(plugins);
            let other = load_str(&loaded.resolved_toml, "the resolved scenario", Path::new(""), &overrides)?;
            let time = simulate(&other.scenario)?;
            range = [range[0].min(time), range[1].max(time)];
        }
        Ok(Some(Self(range)))
    }
}

impl Display for Range {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [least, greatest] = self.0.map(|time| Unit::Seconds.format(time));
        write!(f, "Range      mean job time {least} to {greatest}, since a task's fixed cost is assumed")
    }
}
