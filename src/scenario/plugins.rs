//! What a library user adds to the names that a scenario can choose from.

use crate::hadoop::scheduler::Policies;
use crate::network::{Protocols, Topologies};

/// Scheduling policies, topologies, congestion controls and queue disciplines, each by its name. The default holds the
/// built-in ones.
///
/// Register yours, load the scenario with [`Overrides::with_plugins`](super::Overrides::with_plugins), and build it with
/// [`Simulation::with_plugins`](crate::simulation::Simulation::with_plugins). The [crate's guide](crate#plug-ins) has
/// an example.
///
/// A scenario has no keys for a plug-in's own parameters: register a name for each value. The `howdah` command knows
/// only the built-in names, but reads the results of any run.
#[derive(Default)]
#[non_exhaustive]
pub struct Plugins {
    /// What `scheduler.policy` can name.
    pub policies: Policies,
    /// What `network.topology` can name.
    pub topologies: Topologies,
    /// What `network.transport` and `network.queue` can name.
    pub protocols: Protocols,
}

/// The names in some [`Plugins`] that are not built in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct AddedNames {
    pub policies: Vec<String>,
    pub topologies: Vec<String>,
    pub transports: Vec<String>,
    pub queues: Vec<String>,
}

impl AddedNames {
    pub fn of(plugins: &Plugins) -> Self {
        let built_in = Plugins::default();
        Self {
            policies: beyond(plugins.policies.names(), built_in.policies.names()),
            topologies: beyond(plugins.topologies.names(), built_in.topologies.names()),
            transports: beyond(plugins.protocols.transports(), built_in.protocols.transports()),
            queues: beyond(plugins.protocols.queues(), built_in.protocols.queues()),
        }
    }
}

fn beyond<'a>(all: impl Iterator<Item = &'a str>, built_in: impl Iterator<Item = &'a str>) -> Vec<String> {
    let built_in: Vec<_> = built_in.collect();
    all.filter(|name| !built_in.contains(name)).map(String::from).collect()
}
