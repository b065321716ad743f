//! A sink that keeps everything in memory.

use super::{ExecutorRecord, FlowRecord, JobRecord, LinkRecord, Sink, StageRecord, TaskRecord, TraceRecord};
use crate::Result;

/// Every record of a run, in the order that they committed.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Records {
    /// One for each job.
    pub jobs: Vec<JobRecord>,
    /// One for each attempt, if tasks are recorded.
    pub tasks: Vec<TaskRecord>,
    /// One for each hop of a transfer, if flows are recorded.
    pub flows: Vec<FlowRecord>,
    /// One for each link and interval with traffic, if links are recorded.
    pub links: Vec<LinkRecord>,
    /// One for each attempt of one of Spark's stages, if stages are recorded.
    pub stages: Vec<StageRecord>,
    /// One for each of Spark's executors, likewise.
    pub executors: Vec<ExecutorRecord>,
    /// The samples of the flows and ports that the scenario traces.
    pub trace: Vec<TraceRecord>,
}

impl Sink for Records {
    fn job(&mut self, record: &JobRecord) -> Result<()> {
        self.jobs.push(record.clone());
        Ok(())
    }

    fn task(&mut self, record: &TaskRecord) -> Result<()> {
        self.tasks.push(record.clone());
        Ok(())
    }

    fn stage(&mut self, record: &StageRecord) -> Result<()> {
        self.stages.push(record.clone());
        Ok(())
    }

    fn executor(&mut self, record: &ExecutorRecord) -> Result<()> {
        self.executors.push(record.clone());
        Ok(())
    }

    fn flow(&mut self, record: &FlowRecord) -> Result<()> {
        self.flows.push(record.clone());
        Ok(())
    }

    fn trace(&mut self, record: &TraceRecord) -> Result<()> {
        self.trace.push(record.clone());
        Ok(())
    }

    fn link(&mut self, record: &LinkRecord) -> Result<()> {
        self.links.push(record.clone());
        Ok(())
    }
}
