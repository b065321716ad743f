//! The scheduler, which decides who gets which node and nothing else, and the [`Policy`] trait that plugs into it.
//!
//! As in YARN, it knows applications and containers. An application asks for containers by priority, size, count and
//! place, holds them for as long as it likes, and releases them. MRv1's slots are two kinds of container.
//!
//! The scheduler's logical process does all that the policies have in common: heartbeats, free resources, finding the
//! container whose place is nearest to a node, and counting missed offers. A policy only says which application is
//! next, and whom to preempt. Its views call an application a job, as the result files do.

mod agenda;
mod application;
mod applications;
mod backlog;
mod claims;
mod classes;
mod clock;
mod containers;
mod gauges;
mod load_cap;
mod node_sets;
mod nodes;
mod offer;
mod parking;
mod places;
mod policies;
mod policy;
mod process;
mod protocol;
mod registry;
mod reservations;
mod review;
mod settings;
mod shortage;
mod skipping;
mod totals;
mod view;

pub(crate) use classes::has_too_many_classes;
pub use containers::Container;
pub(crate) use gauges::{LaneSample, SchedulerSample};
pub use offer::{Choice, Offer, Patience, Refusal};
pub(crate) use places::Places;
pub use policy::{Admission, Policy};
pub(crate) use process::Scheduler;
pub use protocol::ContainerId;
pub(crate) use protocol::{
    Application, Ask, Component, Grant, Headroom, NodeLost, Numbered, ResourceRequest, Response, SchedulerEvent,
};
pub(crate) use registry::Factory;
pub use registry::{Policies, PolicySetup};
pub use review::Review;
pub(crate) use settings::{CapacitySettings, FairSettings, IntraQueueSettings, LocalityDelay, ReservationSettings};
pub use settings::{Order, Partition, QueueSettings, SchedulerSettings};
pub use skipping::Wait;
pub use view::{ClusterView, JobView, MasterState, Request, RequestKind, TaskCounts};

pub use super::resources::Lane;
