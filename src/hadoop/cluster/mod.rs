//! The cluster's nodes: their cores and disks, heartbeats and outages.

mod hardware;
mod heartbeats;
mod layout;
mod outages;
mod usage;

pub(crate) use hardware::{DISK_REQUEST, FINEST_SLICE, Hardware, OPENING, place_of, seeks_for, target_of};
pub(crate) use heartbeats::{Beat, next_tick};
pub(crate) use layout::Cluster;
pub(crate) use outages::Outage;
pub(crate) use usage::{SiteWork, Usage};
