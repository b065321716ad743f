//! The sink of a run: it sums up the committed results, and streams their rows to a folder.

use super::folder::ResultFolder;
use super::tables::Tables;
use super::totals::JobTotals;
use crate::Result;
use crate::report::pages::stored::StoredRun;
use crate::report::summary::Summary;
use crate::results::PAGE;
use crate::scenario::Scenario;
use crate::simulation::{
    ExecutorRecord, FlowRecord, JobRecord, LinkRecord, Outcome, Sink, StageRecord, TaskRecord, TraceRecord,
};

/// The [`Sink`] that sums up a run and streams its rows to a [`ResultFolder`].
///
/// Dropping it before [`finish`](Self::finish) leaves the folder as it was.
pub struct Report<'a> {
    pub(super) totals: JobTotals,
    /// The tables come first, so that their files are closed before the folder removes them.
    pub(super) files: Option<(Tables<'a>, ResultFolder)>,
}

impl<'a> Report<'a> {
    /// A report that writes nothing and gives only the summary.
    pub fn new(scenario: &Scenario) -> Self {
        Self { totals: JobTotals::new(scenario), files: None }
    }

    /// A report that also fills `folder`.
    pub fn in_folder(scenario: &'a Scenario, folder: ResultFolder) -> Result<Self> {
        let tables = Tables::open(scenario, &folder, None)?;
        Ok(Self { files: Some((tables, folder)), ..Self::new(scenario) })
    }

    /// Completes the summary, and puts the files in place with `summary.json` last.
    pub fn finish(self, outcome: &Outcome) -> Result<Summary> {
        let summary = self.totals.summary(outcome);
        if let Some((tables, folder)) = self.files {
            tables.finish(outcome, &folder)?;
            folder.own_staged_files();
            folder.stage(PAGE, &StoredRun::beside(summary.clone(), &folder.staging())?.page().html())?;
            folder.publish(&summary)?;
        }
        Ok(summary)
    }

    fn write(&mut self, row: impl FnOnce(&mut Tables<'a>) -> Result<()>) -> Result<()> {
        self.files.as_mut().map_or(Ok(()), |(tables, _)| row(tables))
    }
}

impl Sink for Report<'_> {
    fn job(&mut self, record: &JobRecord) -> Result<()> {
        self.totals.add(record);
        self.write(|tables| tables.job(record))
    }

    fn task(&mut self, record: &TaskRecord) -> Result<()> {
        self.write(|tables| tables.task(record))
    }

    fn stage(&mut self, record: &StageRecord) -> Result<()> {
        self.write(|tables| tables.stage(record))
    }

    fn executor(&mut self, record: &ExecutorRecord) -> Result<()> {
        self.write(|tables| tables.executor(record))
    }

    fn flow(&mut self, record: &FlowRecord) -> Result<()> {
        self.write(|tables| tables.flow(record))
    }

    fn trace(&mut self, record: &TraceRecord) -> Result<()> {
        self.write(|tables| tables.trace(record))
    }

    fn link(&mut self, record: &LinkRecord) -> Result<()> {
        self.write(|tables| tables.link(record))
    }
}
