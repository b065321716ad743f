//! The transport `swift`, which comes with Howdah but is added as any plug-in is.

use super::{PluginKey, Plugins};
use crate::network::Swift;
use crate::units::SimTime;

const TARGET: PluginKey<SimTime> = PluginKey::time(
    "network.swift.target",
    SimTime::micros(25),
    SimTime::micros(1)..=SimTime::secs(1),
    "how long a round trip may wait in queues",
);
const FLOW_SCALING: PluginKey<SimTime> = PluginKey::time(
    "network.swift.flow_scaling",
    SimTime::micros(100),
    SimTime::ZERO..=SimTime::secs(1),
    "the most that is added to the target for a small window",
);
const INCREASE: PluginKey<f64> =
    PluginKey::number("network.swift.increase", 1.0, 0.001..=1000.0, "the segments gained in a round trip");
const BETA: PluginKey<f64> = PluginKey::number(
    "network.swift.beta",
    0.8,
    0.0..=1.0,
    "the cut, over the share of the round trip beyond the target",
);
const MAX_DECREASE: PluginKey<f64> =
    PluginKey::number("network.swift.max_decrease", 0.5, 0.0..=1.0, "the largest cut, and that at a loss");
const MIN_WINDOW: PluginKey<f64> =
    PluginKey::number("network.swift.min_window", 0.001, 0.0001..=1000.0, "the least window, in segments");

pub(super) fn add_to(plugins: &mut Plugins) {
    [TARGET, FLOW_SCALING].into_iter().for_each(|key| plugins.declare(key));
    [INCREASE, BETA, MAX_DECREASE, MIN_WINDOW].into_iter().for_each(|key| plugins.declare(key));
    plugins.protocols.register_transport("swift", |settings| Swift {
        target: TARGET.get(&settings.plugin_keys),
        flow_scaling: FLOW_SCALING.get(&settings.plugin_keys),
        increase: INCREASE.get(&settings.plugin_keys),
        beta: BETA.get(&settings.plugin_keys),
        max_decrease: MAX_DECREASE.get(&settings.plugin_keys),
        min_window: MIN_WINDOW.get(&settings.plugin_keys),
    });
}
