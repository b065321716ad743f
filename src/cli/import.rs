//! `howdah import`.

use std::path::PathBuf;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::console::{self, count};
use super::workload_flags::check_is_no_input;
use crate::Result;
use crate::display::numbers::{binary_bytes, thousands};
use crate::display::table::Column::Left;
use crate::display::table::TextTable;
use crate::workload::history::{self, Item, Notice, Options, Outcome, RecordedJob, Report, TaskKind, Writer};

/// How many ignored files are named. A folder may have one beside every history.
const NAMED_IGNORED: usize = 10;

/// Turn job histories, Spark event logs or traces into a workload file
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Import {
    /// Files or folders, plain or compressed: .jhist or text histories, Spark event logs, Rumen, SLS, SWIM or coflow
    /// traces, topologies
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The workload file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Replace that file if it exists
    #[arg(long)]
    force: bool,

    /// Replace the names of jobs, users, their queues, hosts and racks with numbers
    #[arg(long, alias = "anonymize")]
    anonymise: bool,

    /// Stop at a history that is cut off, corrupt or unfinished, and write nothing
    #[arg(long)]
    strict: bool,

    /// How many files to read at once, from 1 to 1024 [default: one for each core]
    #[arg(long, value_name = "N", value_parser = super::engine_flags::part_count())]
    threads: Option<usize>,
}

const EXAMPLES: &str = "\
Examples:
  howdah import history/done --out workload.jsonl
  howdah import history/done --out shared.jsonl --anonymise
  howdah import spark-events history/done --out both.jsonl
  howdah import trace.json.gz topology.json --out workload.jsonl --strict";

impl Import {
    pub(super) fn execute(self) -> Result<()> {
        check_is_no_input(&self.out, &self.paths)?;
        let mut writer = Writer::create(&self.out, self.force)?;
        if self.anonymise {
            writer = writer.anonymised()?;
        }
        let mut options = Options::default();
        (options.strict, options.threads) = (self.strict, self.threads.unwrap_or(0));

        let style = ProgressStyle::with_template("{human_pos} jobs read").expect("the template is valid");
        let progress = ProgressBar::no_length().with_style(style);
        let (mut tally, mut ignored) = (Tally::default(), 0);
        let report = history::read(&self.paths, options, |item| {
            match item {
                Item::Job(job) => {
                    progress.inc(1);
                    tally.add(&job);
                    writer.job(&job)?;
                }
                Item::Host(host) => writer.host(&host)?,
                Item::Notice(notice) => {
                    let is_ignored = matches!(notice, Notice::Ignored(_));
                    ignored += usize::from(is_ignored);
                    if !is_ignored || ignored <= NAMED_IGNORED {
                        progress.suspend(|| console::note(format_args!("warning: {notice}")));
                    }
                }
            }
            Ok(())
        });
        progress.finish_and_clear();
        let report = report?;
        let kept_queues: Vec<_> = writer.kept_queues().iter().map(|name| name.escape_debug().to_string()).collect();
        writer.finish()?;
        if !kept_queues.is_empty() {
            console::note(format_args!(
                "These queues are named after no user, and keep their names: {}",
                kept_queues.join(", ")
            ));
        }
        report.warnings().iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
        console::print(format_args!("{}wrote    {}\n", tally.summary(&report), self.out.display()))
    }
}

#[derive(Default)]
struct Tally {
    /// Jobs, in the order of `OUTCOMES`.
    outcomes: [usize; 4],
    configured: usize,
    maps: usize,
    reduces: usize,
    attempts: usize,
    /// Spark's applications, their jobs, the stages that ran and the tasks that succeeded.
    spark: [usize; 4],
}

const OUTCOMES: [(Outcome, &str); 4] = [
    (Outcome::Succeeded, "succeeded"),
    (Outcome::Failed, "failed"),
    (Outcome::Killed, "killed"),
    (Outcome::Unfinished, "unfinished"),
];

impl Tally {
    fn add(&mut self, job: &RecordedJob) {
        for (jobs, (outcome, _)) in self.outcomes.iter_mut().zip(OUTCOMES) {
            *jobs += usize::from(job.status == Some(outcome));
        }
        self.configured += usize::from(!job.properties.is_empty());
        self.maps += job.tasks_of(TaskKind::Map).count();
        self.reduces += job.tasks_of(TaskKind::Reduce).count();
        self.attempts += job.tasks.iter().map(|task| task.attempts.len()).sum::<usize>();
        if let Some(run) = &job.spark {
            let counts = [1, run.jobs.len(), run.stages.len(), run.attempts().filter(|it| !it.failed).count()];
            self.spark.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
    }

    fn summary(&self, report: &Report) -> String {
        let outcomes = self.outcomes.into_iter().zip(OUTCOMES.map(|(_, name)| name));
        let jobs = breakdown(outcomes.chain([(self.configured, "with properties")]));
        let files = breakdown(report.files.iter().map(|(&format, &files)| (files, format)));
        let tasks = [count(self.maps, "map"), count(self.reduces, "reduce"), count(self.attempts, "attempt")];
        let spark = self.spark.into_iter().zip(["application", "job", "stage", "successful task"]);
        let spark: Vec<_> = spark.map(|(number, noun)| count(number, noun)).collect();
        let (read, unknown) = (report.files.values().sum(), report.unknown_events.values().sum());
        let rows = [
            ("read", read, format!("{} of {}{files}", count(read, "file"), binary_bytes(report.bytes.0))),
            ("jobs", report.jobs, format!("{}{jobs}", thousands(report.jobs as u64))),
            ("tasks", self.maps + self.reduces, tasks.join(", ")),
            ("Spark", self.spark[0], spark.join(", ")),
            ("hosts", report.hosts, thousands(report.hosts as u64)),
            ("skipped", report.skipped, format!("{} cut off or corrupt", thousands(report.skipped as u64))),
            ("skipped", unknown, format!("{} of unknown type", count(unknown, "event"))),
            ("ignored", report.ignored, count(report.ignored, "other file")),
        ];
        let rows = rows.iter().filter(|row| row.1 > 0).map(|(label, _, text)| [*label, text]);
        TextTable::new([Left(7)]).with_rows(rows).to_string()
    }
}

/// Such as ` (succeeded: 3, failed: 1)`, without the counts that are zero.
fn breakdown<'a>(parts: impl Iterator<Item = (usize, &'a str)>) -> String {
    let parts: Vec<_> =
        parts.filter(|part| part.0 > 0).map(|(count, name)| format!("{name}: {}", thousands(count as u64))).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
