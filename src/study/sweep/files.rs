//! The files of a sweep's folder, apart from its runs.

use std::path::Path;

use super::findings::Findings;
use super::plan::PLAN_FILE;
use super::{charts, flows, page, tables};
use crate::Result;
use crate::display::page::FILE as PAGE_FILE;
use crate::display::plot::panels;
use crate::study::StudyFolder;

const RUNS: &str = "runs.csv";
const POINTS: &str = "points.csv";
const EFFECTS: &str = "effects.csv";
const BY_SIZE: &str = "flows-by-size.csv";
const PLOTS: &str = "plots.svg";
pub(super) const FILES: [&str; 7] = [RUNS, POINTS, EFFECTS, BY_SIZE, PLOTS, PAGE_FILE, PLAN_FILE];

/// How many runs the tables in a folder list.
pub(super) fn runs_in_tables(folder: &Path) -> usize {
    csv::Reader::from_path(folder.join(RUNS)).map_or(0, |table| table.into_byte_records().map_while(Result::ok).count())
}

pub(super) fn write(findings: &Findings, folder: &StudyFolder) -> Result<()> {
    let mut plan = findings.plan.clone();
    for ((point, rank), flaws) in plan.points.iter_mut().zip(findings.ranks()).zip(&findings.flaws) {
        (point.rank, point.flaw) = (rank, flaws.in_words());
    }
    match flows::table(findings) {
        Some(table) => folder.write(&[(BY_SIZE, table)])?,
        None => folder.remove(BY_SIZE)?,
    }
    folder.write(&[
        (RUNS, tables::runs(findings)),
        (POINTS, tables::points(findings)),
        (EFFECTS, tables::effects(findings)),
        (PLOTS, panels(&[flows::charts(findings), charts::all(findings)].concat(), 2)),
        (PLAN_FILE, plan.to_json()),
    ])?;
    page::build(findings).write(&folder.path().join(PAGE_FILE))
}
