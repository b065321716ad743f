//! The slots and containers that are held.

use serde::{Deserialize, Serialize};

use super::protocol::ContainerId;
use super::view::{Request, RequestKind};
use crate::engine::state::{Cell, Map, Slab, Step};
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
    /// Under YARN, for each node: how many preempted tasks have yet to stop, and what the others have left behind.
    clearing: Map<HostId, (u32, Resources)>,
}

crate::rewindable!(Containers { held, granted, clearing });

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
        if container.lane == Lane::Containers {
            self.clearing.get_or_default(step, container.node).0 += 1;
        }
        Some(container)
    }

    /// What comes free with the release of a preempted container. YARN frees a node's victims together, so that room
    /// for a large container is not given away in pieces. Here that is once the last has stopped.
    pub fn cleared(&mut self, step: Step, released: &Container) -> Resources {
        let Some((left, freed)) = self.clearing.get_mut(step, &released.node) else { return released.size };
        (*left, *freed) = (*left - 1, *freed + released.size);
        let freed = *freed;
        if *left > 0 {
            return Resources::NONE;
        }
        self.clearing.remove(step, &released.node);
        freed
    }

    /// The nodes on which some preempted tasks have stopped and others have not, with what the former held.
    pub fn half_cleared(&self) -> impl Iterator<Item = (HostId, Resources)> {
        self.clearing.iter().map(|(&node, &(_, freed))| (node, freed))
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
