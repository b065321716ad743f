//! Counts the memory and vcores that a job holds, as its ApplicationMaster sees them. It decides nothing.

use serde::{Deserialize, Serialize};

use super::cluster::Cluster;
use super::jobs::Submission;
use super::records::Holdings;
use super::resources::Resources;
use super::scheduler::Response;
use crate::units::SimTime;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Meter {
    /// Of the containers that have been given up.
    held: Holdings,
    /// When the container of its current ApplicationMaster was granted.
    master_since: Option<SimTime>,
}

impl Meter {
    /// A container of this size has been held for so long.
    #[inline]
    pub fn add(&mut self, size: Resources, time: SimTime) {
        self.held += Holdings::of(size, time);
    }

    /// Whether the news is of the ApplicationMaster's own container.
    #[inline]
    pub fn follows(response: &Response) -> bool {
        matches!(response, Response::MasterStarted(..) | Response::MasterLost | Response::MasterPreempted)
    }

    /// Takes news that it [follows](Self::follows).
    pub fn hear(&mut self, cluster: &Cluster, job: &Submission, response: &Response, now: SimTime) {
        self.held = self.total(job, now);
        let granted = now - cluster.settings.master_launch;
        self.master_since = matches!(response, Response::MasterStarted(..)).then_some(granted);
    }

    /// All that it has been told of, and the ApplicationMaster's container until `now`.
    pub fn total(mut self, job: &Submission, now: SimTime) -> Holdings {
        if let Some(since) = self.master_since {
            self.add(job.conf.master_container, now - since);
        }
        self.held
    }
}
