//! The slots and containers that are held.

use serde::{Deserialize, Serialize};

use super::protocol::ContainerId;
use super::view::{Request, RequestKind};
use crate::engine::state::{Cell, Slab, Step};
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{HostId, JobId};

/// A slot or container that has been granted.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Container {
    /// Its identity. Newer containers sort later.
    pub id: ContainerId,
    /// Its job.
    pub job: JobId,
    /// What it runs.
    pub kind: RequestKind,
    /// Its lane.
    pub lane: Lane,
    /// Its node.
    pub node: HostId,
    /// Its size.
    pub size: Resources,
    /// It still takes its node's resources, but no longer counts as its job's.
    pub(super) is_preempted: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Containers {
    held: Slab<Container>,
    granted: Cell<u64>,
}

crate::rewindable!(Containers { held, granted });

impl Containers {
    #[inline]
    pub fn grant(&mut self, step: Step, job: JobId, node: HostId, lane: Lane, request: Request) -> Container {
        *self.granted.get_mut(step) += 1;
        let id = ContainerId { serial: *self.granted, key: self.held.next_key() };
        let container = Container { id, job, kind: request.kind, lane, node, size: request.size, is_preempted: false };
        self.held.insert(step, container);
        container
    }

    #[inline]
    pub fn release(&mut self, step: Step, id: ContainerId) -> Container {
        let container = self.held.remove(step, id.key);
        assert_eq!(container.id, id, "a container is released once");
        container
    }

    #[inline]
    pub fn prefetch(&self, id: ContainerId) {
        self.held.prefetch(id.key);
    }

    /// Marks a container as preempted, and gives it unless it was so already.
    pub fn preempt(&mut self, step: Step, id: ContainerId) -> Option<Container> {
        let container = self.get(id).copied().filter(|container| !container.is_preempted)?;
        self.held.get_mut(step, id.key).is_preempted = true;
        Some(container)
    }

    pub fn get(&self, id: ContainerId) -> Option<&Container> {
        self.held.get(id.key).filter(|container| container.id == id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Container> {
        self.held.iter().map(|(_, container)| container)
    }

    pub fn masters_on(&self, node: HostId) -> Vec<Container> {
        self.iter()
            .filter(|container| container.node == node && container.kind == RequestKind::Master)
            .copied()
            .collect()
    }
}
