//! What a library user adds to the names and keys that a scenario can have.

mod declared;
mod key;
mod swift;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

use self::declared::DeclaredKeys;
pub use self::key::PluginKey;
use super::section::Section;
use crate::error::InputError;
use crate::hadoop::scheduler::Policies;
use crate::network::{NetworkSettings, Protocols, Topologies};

/// Scheduling policies, topologies, congestion controls, queue disciplines and routings, each by its name. The default
/// holds the built-in ones.
///
/// Register yours, [declare](Self::declare) their keys, and give them to [`cli::main`](crate::cli::main) for a whole
/// command. Or load a scenario with [`Overrides::with_plugins`](super::Overrides::with_plugins), and build it with
/// [`Simulation::with_plugins`](crate::simulation::Simulation::with_plugins), as the [crate's guide](crate#plug-ins) does.
///
/// A study reuses a run only for the same program, plug-ins and scenario. It cannot see a value that a plug-in takes
/// from elsewhere, such as the environment, so make each parameter a key.
#[derive(Clone)]
#[non_exhaustive]
pub struct Plugins {
    /// What `scheduler.policy` can name.
    pub policies: Policies,
    /// What `network.topology` can name.
    pub topologies: Topologies,
    /// What `network.transport`, `network.queue` and `network.routing` can name.
    pub protocols: Protocols,
    keys: DeclaredKeys,
}

impl Default for Plugins {
    fn default() -> Self {
        let (policies, topologies, protocols, keys) = Default::default();
        let mut built_in = Self { policies, topologies, protocols, keys };
        swift::add_to(&mut built_in);
        built_in
    }
}

impl Plugins {
    /// Adds a scenario key for one of the plug-ins, or replaces the one of that name.
    ///
    /// # Panics
    ///
    /// If its name is not of the shape that [`PluginKey`] gives, or its default is out of its bounds.
    pub fn declare<T: Copy + PartialOrd + Send + Sync>(&mut self, key: PluginKey<T>) {
        self.keys.insert(key);
    }

    /// Reads the keys of the plug-ins that `[network]` can choose, into the settings that make its choice.
    pub(super) fn read_network_keys(
        &self,
        network: &Section,
        settings: &mut NetworkSettings,
    ) -> Result<(), InputError> {
        let protocols = settings.packets.iter().flat_map(|it| [&it.transport, &it.queue, &it.switches.routing]);
        let chosen: Vec<_> = protocols.chain([&settings.topology]).map(String::as_str).collect();
        let registered = self.topologies.names().chain(self.protocols.transports()).chain(self.protocols.queues());
        let registered = registered.chain(self.protocols.routings());
        settings.plugin_keys = self.keys.read(network, &chosen, &Vec::from_iter(registered))?;
        if let Some(packets) = &mut settings.packets {
            packets.plugin_keys.clone_from(&settings.plugin_keys);
        }
        Ok(())
    }

    /// Reads the keys of the policies that `[scheduler]` can choose, and gives those of `policy`.
    pub(super) fn read_policy_keys(
        &self,
        scheduler: &Section,
        policy: &str,
    ) -> Result<BTreeMap<String, String>, InputError> {
        self.keys.read(scheduler, &[policy], &Vec::from_iter(self.policies.names()))
    }

    /// What a plug-in says of its key.
    pub(crate) fn description(&self, key: &str) -> Option<&'static str> {
        self.keys.iter().find(|(name, ..)| name == key).map(|(.., description)| description)
    }

    /// A text that differs between two sets of plug-ins of one program.
    pub(crate) fn identity(&self) -> String {
        let makers: Vec<_> =
            self.policies.makers().chain(self.topologies.makers()).chain(self.protocols.makers()).collect();
        format!("{makers:?} {:?}", Vec::from_iter(self.keys.iter()))
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugins")
            .field("policies", &Vec::from_iter(self.policies.names()))
            .field("topologies", &Vec::from_iter(self.topologies.names()))
            .field("transports", &Vec::from_iter(self.protocols.transports()))
            .field("queues", &Vec::from_iter(self.protocols.queues()))
            .field("routings", &Vec::from_iter(self.protocols.routings()))
            .finish_non_exhaustive()
    }
}

/// Some [`Plugins`], with the names in them that are not built in.
#[derive(Debug, Clone, Default)]
pub(super) struct Added {
    pub plugins: Plugins,
    pub policies: Vec<String>,
    pub topologies: Vec<String>,
    pub transports: Vec<String>,
    pub queues: Vec<String>,
    pub routings: Vec<String>,
}

impl PartialEq for Added {
    fn eq(&self, other: &Self) -> bool {
        self.plugins.identity() == other.plugins.identity()
    }
}

impl Eq for Added {}

// The functions that make plug-ins keep nothing that changes, so a panic leaves none of them half done.
impl UnwindSafe for Added {}
impl RefUnwindSafe for Added {}

impl Added {
    pub fn of(plugins: &Plugins) -> Self {
        let built_in = Plugins::default();
        Self {
            plugins: plugins.clone(),
            policies: beyond(plugins.policies.names(), built_in.policies.names()),
            topologies: beyond(plugins.topologies.names(), built_in.topologies.names()),
            transports: beyond(plugins.protocols.transports(), built_in.protocols.transports()),
            queues: beyond(plugins.protocols.queues(), built_in.protocols.queues()),
            routings: beyond(plugins.protocols.routings(), built_in.protocols.routings()),
        }
    }
}

fn beyond<'a>(all: impl Iterator<Item = &'a str>, built_in: impl Iterator<Item = &'a str>) -> Vec<String> {
    let built_in: Vec<_> = built_in.collect();
    all.filter(|name| !built_in.contains(name)).map(String::from).collect()
}
