//! What a site sees of the losses of nodes: which happened, the output that they destroyed, and when it was copying.

use serde::{Deserialize, Serialize};

use super::access::Access;
use super::block::Block;
use super::placement::Replicas;
use crate::engine::state::{Cell, Map, Step};
use crate::hadoop::cluster::Cluster;
use crate::units::{Bytes, SimTime};

/// Nothing in the model reads it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct DamageLog {
    /// How many of the scheduled outages have begun.
    pub outages: Cell<u32>,
    /// How many of the blocks that were written here go missing at each time, if the run lasts that long.
    pub missing: Map<SimTime, u64>,
    /// The start and the end of each stretch in which the site was copying blocks.
    pub copying: Map<SimTime, SimTime>,
    pub copied: Cell<Bytes>,
}

crate::rewindable!(DamageLog { outages, missing, copying, copied });

impl DamageLog {
    /// A block is followed until its first lost replica is made again, since the schedule of losses has no end.
    pub(super) fn note_write(&mut self, step: Step, now: SimTime, cluster: &Cluster, write: &Access) {
        let replicas: Replicas = write.channels.iter().flat_map(|it| &it.disks).map(|disk| disk.host()).collect();
        let losses = replicas.iter().filter_map(|&host| cluster.outages.next(host, now));
        let Some(horizon) = losses.map(|loss| loss.re_replicated).min() else { return };
        let block = Block { name: now.0, replicas: &replicas, since: now, group: write.group };
        if let Some(time) = block.missing_since(cluster, horizon) {
            *self.missing.get_or_default(step, time) += 1;
        }
    }

    pub(super) fn begin_copying(&mut self, step: Step, now: SimTime) {
        self.copying.get_or_default(step, now);
    }

    /// Some `bytes` of a copy arrive at `time`.
    pub fn note_copied(&mut self, step: Step, time: SimTime, bytes: Bytes) {
        *self.copied.get_mut(step) += bytes;
        let latest = self.copying.keys().next_back().copied();
        if let Some(end) = latest.and_then(|start| self.copying.get_mut(step, &start)) {
            *end = time.max(*end);
        }
    }
}
