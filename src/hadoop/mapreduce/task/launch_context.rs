//! What an ApplicationMaster sends a node to start an attempt.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Assignment;
use crate::engine::sharing;
use crate::hadoop::cluster::Cluster;
use crate::hadoop::mapreduce::map_outputs::MapOutputs;
use crate::hadoop::mapreduce::plan::JobPlan;
use crate::hadoop::records::AttemptId;
use crate::hadoop::scheduler::ContainerId;
use crate::units::{HostId, SimTime};

/// The node works out the rest from the plan, because the sites run side by side and a job has only one master.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LaunchContext {
    #[serde(with = "sharing")]
    pub plan: Arc<JobPlan>,
    pub container: ContainerId,
    pub node: HostId,
    pub id: AttemptId,
    /// For a reduce, the outputs that are known at its launch.
    pub outputs: Option<Arc<MapOutputs>>,
    /// For a job that is drawn from a traffic model, what its scripts' start times count from.
    pub zero: SimTime,
}

/// The rest follows from these, and shows in the attempt's own events.
impl Hash for LaunchContext {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.container, self.node, self.id).hash(state);
    }
}

impl LaunchContext {
    #[inline]
    pub fn assignment(&self, cluster: &Cluster) -> Assignment {
        let assignment =
            Assignment::new(cluster, &self.plan, self.container, self.node, self.id, self.outputs.as_ref());
        let Some(traffic) = &self.plan.traffic else { return assignment };
        let script = traffic.scripts[self.id.kind as usize][self.id.task as usize].clone();
        assignment.replaying(script, self.zero)
    }
}
