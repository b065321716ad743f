//! One job with its configuration and its queue.

use std::sync::Arc;

use super::conf::JobConf;
use super::spark_conf::SparkConf;
use crate::hadoop::records::TaskKind;
use crate::hadoop::resources::{Further, Lane, Resources};
use crate::hadoop::settings::{ClusterSettings, ResourceModel};
use crate::units::{Bytes, JobId, QueueId, UserId};
use crate::workload::spark::Application;
use crate::workload::{ContainerSize, Job};

/// A job with all that the cluster needs to run it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Submission {
    /// The job.
    pub job: Job,
    /// Its configuration, shared among jobs that have the same.
    pub conf: Arc<JobConf>,
    /// The leaf queue that it is placed in.
    pub queue: QueueId,
    /// Its user.
    pub user: UserId,
    /// Jobs that must succeed first. They form no cycle. If one does not succeed, this job is killed.
    pub after: Vec<JobId>,
    /// The traffic model that its tasks and flows are drawn from, if any. The job's sizes are then only means.
    pub(crate) traffic: Option<Arc<crate::traffic::model::Stage>>,
}

impl Submission {
    /// The node labels that its two components and its ApplicationMaster ask for.
    pub(crate) fn labels(&self) -> &[Option<String>; 3] {
        &self.conf.labels
    }

    /// What a container of each of its two components needs of the cluster's further resource types.
    pub(crate) fn further(&self) -> [Further; 2] {
        [self.conf.map.further, self.conf.reduce.further]
    }

    /// Its work and its properties, if it is a Spark application.
    #[inline]
    pub(crate) fn spark(&self) -> Option<(&Application, &SparkConf)> {
        self.job.spark.as_deref().zip(self.conf.spark.as_deref())
    }

    /// Its ApplicationMaster's container as the scheduler counts it, under YARN.
    pub(crate) fn master_size(&self, cluster: &ClusterSettings) -> Option<Resources> {
        (cluster.resources == ResourceModel::Containers).then(|| cluster.counted(self.conf.master_container))
    }

    /// The slot or container for a task of its first or second `component`, which may have a size of its `own`.
    pub(crate) fn container(
        &self,
        cluster: &ClusterSettings,
        component: usize,
        own: Option<ContainerSize>,
    ) -> (Lane, Resources) {
        if cluster.resources == ResourceModel::Slots {
            return ([Lane::MapSlots, Lane::ReduceSlots][component], Resources::SLOT);
        }
        let own = own.map(|own| Resources { units: own.memory_mib, vcores: own.vcores });
        (Lane::Containers, cluster.counted(own.unwrap_or([self.conf.map, self.conf.reduce][component].container)))
    }

    /// The memory and vcores that one of its tasks is charged for, whether or not the scheduler counts them. A slot
    /// stands for the task's heap and one vcore.
    #[inline]
    pub(crate) fn charged(&self, cluster: &ClusterSettings, kind: TaskKind, task: u32) -> Resources {
        let conf = self.conf.of(kind);
        if cluster.resources == ResourceModel::Slots {
            return Resources { units: conf.heap.0 >> 20, vcores: 1 };
        }
        let own = self.job.scripted_task(kind as usize, task).and_then(|task| task.container);
        own.map_or(conf.container, |own| Resources { units: own.memory_mib, vcores: own.vcores })
    }

    /// Every kind of slot and size of container that its tasks may ask for, with repeats.
    pub(crate) fn task_sizes(&self, cluster: &ClusterSettings) -> impl Iterator<Item = (Lane, Resources)> {
        (0..1 + usize::from(self.job.reduces > 0)).flat_map(move |component| {
            let scripted = self.job.script().map_or(&[][..], |script| &script.tasks[component]);
            let own = scripted.iter().filter_map(|task| task.container).map(Some);
            std::iter::once(None).chain(own).map(move |own| self.container(cluster, component, own))
        })
    }

    /// Roughly the bytes that the job sends over the network. Maps are taken to read replicas locally.
    pub(crate) fn expected_traffic(&self) -> Bytes {
        let Job { input, shuffle, output, .. } = self.job;
        match self.traffic {
            Some(_) => input + shuffle + output,
            None if self.job.script().is_some() => Bytes::ZERO,
            None => {
                let written = match self.conf.output_erasure_coding {
                    Some(policy) => output + output.portion(policy.parity_blocks().into(), policy.data_blocks().into()),
                    None => output * u64::from(self.conf.output_replication.saturating_sub(1)),
                };
                self.conf.erasure_coding.map_or(Bytes::ZERO, |_| input) + shuffle + written
            }
        }
    }
}
