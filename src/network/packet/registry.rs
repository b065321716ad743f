//! Congestion controls, queue disciplines and routings by name, so that a scenario can choose them.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use super::control::{Checked, Cubic, Dctcp, PerConnection, Rule};
use super::discipline::{Discipline, Red};
use super::routing::{Flowlets, Spray};
use super::switch_settings::ECMP;
use super::{
    CongestionControl, NewReno, PacketSettings, QueueDiscipline, Routing, StatefulControl, StatefulDiscipline,
};
use crate::error::InputError;

type Make<T> = dyn Fn(&PacketSettings) -> T + Send + Sync;
/// Each function with its type, which tells apart two that a program registers under one name.
type Makers<T> = BTreeMap<String, (TypeId, Arc<Make<T>>)>;

/// What `network.transport`, `network.queue` and `network.routing` can name. The default holds the built-in ones.
#[derive(Clone)]
pub struct Protocols {
    transports: Makers<Arc<dyn Rule>>,
    queues: Makers<Discipline>,
    /// ECMP has no rule, since a packet carries the path that its topology gave it.
    routings: Makers<Option<Arc<dyn Routing>>>,
}

impl Default for Protocols {
    fn default() -> Self {
        let mut built_in = Self { transports: BTreeMap::new(), queues: BTreeMap::new(), routings: BTreeMap::new() };
        built_in.insert_transport("newreno", |_| NewReno);
        built_in.insert_transport("dctcp", Dctcp::new);
        built_in.insert_transport("cubic", Cubic::new);
        built_in
            .insert_queue("drop-tail", |settings| Discipline::DropTail { threshold: settings.ecn_threshold_packets });
        built_in.register_queue("red", |settings| Red(settings.red));
        built_in.routings.insert(ECMP.into(), (TypeId::of::<()>(), Arc::new(|_| None)));
        built_in.register_routing("flowlet", |settings| Flowlets { gap: settings.switches.flowlet_gap });
        built_in.register_routing("spray", |_| Spray);
        built_in
    }
}

impl Protocols {
    /// Adds a congestion control, or replaces the one of that name.
    pub fn register_transport<C: CongestionControl + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&PacketSettings) -> C + Send + Sync + 'static,
    ) {
        let own_name = name.to_owned();
        self.insert_transport(name, move |settings| Checked { name: own_name.clone(), control: make(settings) });
    }

    /// Adds a congestion control of which each connection has a copy, or replaces the one of that name.
    pub fn register_stateful_transport<C: StatefulControl>(
        &mut self,
        name: &str,
        make: impl Fn(&PacketSettings) -> C + Send + Sync + 'static,
    ) {
        let own_name = name.to_owned();
        self.insert_transport(name, move |it| Checked { name: own_name.clone(), control: PerConnection(make(it)) });
    }

    fn insert_transport<R: Rule + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&PacketSettings) -> R + Send + Sync + 'static,
    ) {
        self.transports.insert(name.into(), (make.type_id(), Arc::new(move |settings| Arc::new(make(settings)))));
    }

    /// Adds a queue discipline, or replaces the one of that name.
    pub fn register_queue<Q: QueueDiscipline + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&PacketSettings) -> Q + Send + Sync + 'static,
    ) {
        self.insert_queue(name, move |settings| Discipline::Plugged(Arc::new(make(settings))));
    }

    /// Adds a queue discipline of which each queue has a copy, or replaces the one of that name.
    pub fn register_stateful_queue<Q: StatefulDiscipline>(
        &mut self,
        name: &str,
        make: impl Fn(&PacketSettings) -> Q + Send + Sync + 'static,
    ) {
        self.insert_queue(name, move |settings| Discipline::stateful(make(settings)));
    }

    fn insert_queue(&mut self, name: &str, make: impl Fn(&PacketSettings) -> Discipline + Send + Sync + 'static) {
        self.queues.insert(name.into(), (make.type_id(), Arc::new(make)));
    }

    /// Adds a routing, or replaces the one of that name.
    pub fn register_routing<R: Routing + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&PacketSettings) -> R + Send + Sync + 'static,
    ) {
        self.routings.insert(name.into(), (make.type_id(), Arc::new(move |settings| Some(Arc::new(make(settings))))));
    }

    /// The name of each transport, discipline and routing, with the type of the function that makes it.
    pub(crate) fn makers(&self) -> impl Iterator<Item = (&str, TypeId)> {
        let transports = self.transports.iter().map(|(name, &(maker, _))| (name.as_str(), maker));
        let queues = self.queues.iter().map(|(name, &(maker, _))| (name.as_str(), maker));
        transports.chain(queues).chain(self.routings.iter().map(|(name, &(maker, _))| (name.as_str(), maker)))
    }

    /// The names of the congestion controls, in order.
    pub fn transports(&self) -> impl Iterator<Item = &str> {
        self.transports.keys().map(String::as_str)
    }

    /// The names of the queue disciplines, in order.
    pub fn queues(&self) -> impl Iterator<Item = &str> {
        self.queues.keys().map(String::as_str)
    }

    /// The names of the routings, in order.
    pub fn routings(&self) -> impl Iterator<Item = &str> {
        self.routings.keys().map(String::as_str)
    }

    pub(super) fn routing(&self, settings: &PacketSettings) -> Result<Option<Arc<dyn Routing>>, InputError> {
        make(&self.routings, "routing", &settings.switches.routing, settings)
    }

    pub(super) fn transport(&self, settings: &PacketSettings) -> Result<Arc<dyn Rule>, InputError> {
        make(&self.transports, "transport", &settings.transport, settings)
    }

    pub(super) fn queue(&self, settings: &PacketSettings) -> Result<Discipline, InputError> {
        make(&self.queues, "queue", &settings.queue, settings)
    }
}

fn make<T>(makers: &Makers<T>, key: &str, name: &str, settings: &PacketSettings) -> Result<T, InputError> {
    makers.get(name).map(|(_, make)| make(settings)).ok_or_else(|| {
        InputError::new(format_args!("there is no {key} {name:?}"))
            .at(format_args!("network.{key}"))
            .remedy("register it, and give it to Simulation::with_plugins")
    })
}
