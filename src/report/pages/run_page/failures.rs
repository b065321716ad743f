//! What was lost and how long recovery took: the page's first words, a section, and marks on the charts over time.

use super::network::rate;
use super::series::WIDE;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::words::{capitalised, count};
use crate::report::pages::figures::{Figure, figure};
use crate::report::pages::stored::StoredRun;
use crate::report::summary::Failures;

const FIGURES: [Figure; 5] = [
    figure("Nodes lost", "results.failures.nodes_lost", Unit::Number),
    figure("Blocks lost for good", "results.failures.blocks_lost", Unit::Number),
    figure("Recovery", "results.failures.recovery_s", Unit::Seconds),
    figure("Copied again", "results.failures.copied_bytes", Unit::Bytes),
    figure("Last job ended at", "results.failures.work_end_s", Unit::Seconds),
];

impl StoredRun {
    fn losses(&self) -> Option<&Failures> {
        self.summary.results.failures.as_ref().filter(|failures| failures.nodes_lost > 0)
    }

    /// The lines that go before any other in the headline.
    pub(super) fn headline_of_losses(&self) -> String {
        self.losses().map_or(String::new(), |it| {
            format!("The cluster lost {}, {}.\nRecovery took {}.\n", it.loss(), it.data_lost(), it.recovery())
        })
    }

    /// Marks the losses, and the ends of their recovery, on a chart over time.
    pub(super) fn with_losses(&self, chart: Chart) -> Chart {
        let Some(Failures { incidents, .. }) = self.losses() else { return chart };
        let chart = chart.moments("lost", incidents.iter().map(|it| it.start_s));
        chart.moments("recovered", incidents.iter().map(|it| it.end_s))
    }
}

pub(super) fn add(run: &StoredRun, page: &mut Page) {
    let Some(failures) = run.losses() else {
        if run.summary.results.failures.is_some() {
            page.warning("The scenario loses nodes, but none before the last job had ended.");
        }
        return;
    };
    page.section("Failures").figures(FIGURES.map(|figure| (figure.label, run.cell(figure))));
    if failures.blocks_lost > 0 {
        let blocks = count(failures.blocks_lost, "block");
        page.warning(format_args!(
            "Too little was left of {blocks} to copy again. A job that needs such a block fails."
        ));
    }
    let mut table = Table::new(["Lost", "At", "Copying from", "Recovered at", "Took"]);
    for it in &failures.incidents {
        let times = [it.start_s, it.copying_s, it.end_s, it.end_s - it.start_s];
        table.row([capitalised(it.what()).into()].into_iter().chain(times.map(|it| Cell::number(it, Unit::Seconds))));
    }
    page.table(&table);
    let listed: u64 = failures.incidents.iter().map(|it| it.nodes_lost).sum();
    if listed < failures.nodes_lost {
        page.note(format_args!("The {} longest incidents.", failures.incidents.len()));
    }
    if failures.copied_bytes > 0 {
        page.chart(&traffic(run, failures));
    }
    let is_bare = run.settings.get("cluster.stored_per_node").is_some_and(|size| size.starts_with("0 "));
    page.note(format_args!(
        "The NameNode waits for a lost node before it copies the input of unfinished jobs, the output that is written, \
         and cluster.stored_per_node{}. Mean use, and the charts below, end with the last job.",
        if is_bare { ". That is 0 here, so a cluster that holds more data takes longer" } else { "" },
    ));
}

/// The one chart that goes on after the last job.
fn traffic(run: &StoredRun, failures: &Failures) -> Chart {
    let end = failures.incidents.iter().map(|it| it.end_s).fold(run.summary.results.simulated_s, f64::max);
    let (time, speed) = (Axis::linear("", Unit::Seconds).range(0.0, end), Axis::linear("", Unit::BitsPerSecond));
    let levels = |is_copied: bool| {
        run.series.iter().flat_map(move |row| {
            let of_jobs = row.hdfs_read_bytes + row.shuffle_bytes + row.hdfs_write_bytes;
            let rate = rate(row, if is_copied { row.other_bytes } else { of_jobs });
            [(row.start_s, rate), (row.end_s, rate)]
        })
    };
    let chart = run.with_losses(Chart::new("Traffic until recovery", time, speed).size(WIDE, 270));
    chart.area("re-replication", levels(true)).area("jobs", levels(false)).muted()
}
