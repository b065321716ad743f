//! Watches a run on its way to a sink: draws the progress bar, and stops the run on a signal.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{FormattedDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::console;
use super::signals::Signals;
use crate::Result;
use crate::run::{Notice, WORTH_SAVING, Watcher};
use crate::scenario::Scenario;
use crate::simulation::{
    ExecutorRecord, FlowRecord, JobRecord, LinkRecord, Progress, Sink, StageRecord, TaskRecord, TraceRecord,
};
use crate::units::SimTime;
use crate::workload::Job;

const REDRAW: Duration = Duration::from_millis(100);
const BAR_STEPS: u64 = 1_000;

pub(super) struct Watch<'a, S> {
    sink: S,
    signals: &'a Signals,
    estimate: Estimate<'a>,
    /// Hidden unless standard error is a terminal, and erased when dropped.
    bar: ProgressBar,
    started: Instant,
    drawn: Instant,
    /// When the work began that no checkpoint holds.
    unsaved_since: Option<Instant>,
    /// The events and the share of the run that were done before it was resumed.
    before: (u64, f64),
    has_warned_of_missing_input: bool,
}

impl<'a, S> Watch<'a, S> {
    pub(super) fn new(sink: S, scenario: &'a Scenario, signals: &'a Signals) -> Self {
        let style = ProgressStyle::with_template("[{bar:12}] {percent:>2}% {wide_msg}").expect("the template is valid");
        let bar =
            ProgressBar::new(BAR_STEPS).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        let now = Instant::now();
        Self {
            sink,
            signals,
            estimate: Estimate::new(scenario),
            bar,
            started: now,
            drawn: now,
            unsaved_since: None,
            before: (0, 0.0),
            has_warned_of_missing_input: false,
        }
    }

    pub(super) fn into_sink(self) -> S {
        self.sink
    }

    fn count(&mut self, record: &JobRecord) {
        let job = &self.estimate.scenario.jobs.get(record.job).job;
        self.estimate.work_ended += work(job);
        if record.is_input_missing && !std::mem::replace(&mut self.has_warned_of_missing_input, true) {
            let warning = format!(
                "warning: input blocks are missing, since all their replicas, or more blocks than their parity makes \
                 up for, were on lost nodes, and jobs that read them fail; the first is {:?}",
                job.name
            );
            self.bar.suspend(|| console::note(warning));
        }
    }

    fn look(&mut self, progress: &Progress) -> ControlFlow<()> {
        if self.signals.stop_requested() {
            return ControlFlow::Break(());
        }
        if self.drawn.elapsed() >= REDRAW && !self.bar.is_hidden() {
            self.draw(progress);
        }
        ControlFlow::Continue(())
    }

    fn draw(&mut self, progress: &Progress) {
        let done = self.estimate.done(progress.time);
        let elapsed = self.started.elapsed().as_secs_f64();
        let speed = match progress.events.saturating_sub(self.before.0) as f64 / elapsed {
            slow @ ..1e6 => format!("{:.0}k", slow / 1e3),
            fast => format!("{:.1}M", fast / 1e6),
        };
        let simulated = match progress.time.as_secs_f64() {
            seconds @ ..60.0 => format!("{seconds:.3} s"),
            seconds => clock(seconds),
        };
        let gained = done - self.before.1;
        let left = if gained >= 0.01 { clock((elapsed * (1.0 - done) / gained).ceil()) } else { "--:--:--".into() };
        self.bar.set_position((done * BAR_STEPS as f64) as u64);
        self.bar.set_message(format!("{simulated} simulated, {speed} events/s, {left} left"));
        self.drawn = Instant::now();
    }
}

fn clock(seconds: f64) -> String {
    FormattedDuration(Duration::from_secs(seconds as u64)).to_string()
}

impl<S: Sink> Sink for Watch<'_, S> {
    fn job(&mut self, record: &JobRecord) -> Result<()> {
        self.count(record);
        self.sink.job(record)
    }

    fn task(&mut self, record: &TaskRecord) -> Result<()> {
        self.sink.task(record)
    }

    fn stage(&mut self, record: &StageRecord) -> Result<()> {
        self.sink.stage(record)
    }

    fn executor(&mut self, record: &ExecutorRecord) -> Result<()> {
        self.sink.executor(record)
    }

    fn flow(&mut self, record: &FlowRecord) -> Result<()> {
        self.sink.flow(record)
    }

    fn trace(&mut self, record: &TraceRecord) -> Result<()> {
        self.sink.trace(record)
    }

    fn link(&mut self, record: &LinkRecord) -> Result<()> {
        self.sink.link(record)
    }

    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        self.look(progress)
    }
}

impl Watcher for Watch<'_, ()> {
    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        self.signals.let_finish(self.unsaved_since.get_or_insert_with(Instant::now).elapsed() >= WORTH_SAVING);
        self.look(progress)
    }

    fn job(&mut self, record: &JobRecord) {
        self.count(record);
    }

    fn notice(&mut self, notice: &Notice) {
        if let Notice::Resumed { time, events } = *notice {
            // The jobs that had ended are not told again, so those that had been submitted stand for them.
            let submitted = self.estimate.scenario.jobs.iter().take_while(|each| each.job.submit < time);
            self.estimate.work_ended = submitted.map(|each| work(&each.job)).sum();
            (self.before, self.started) = ((events, self.estimate.done(time)), Instant::now());
        }
        if !matches!(notice, Notice::Saved { .. }) || self.signals.stop_requested() {
            self.bar.suspend(|| console::note(notice));
        }
        if matches!(notice, Notice::Saved { .. }) {
            self.unsaved_since = None;
            self.signals.let_finish(false);
        }
    }
}

/// How much of a run is done. Nobody knows when the last job will end, so this is a guess from the workload.
struct Estimate<'a> {
    scenario: &'a Scenario,
    work: f64,
    work_ended: f64,
    last_arrival: SimTime,
}

impl<'a> Estimate<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        let last_job = scenario.jobs.submit_times().next_back();
        let last_arrival = last_job.max(scenario.flows.last().map(|last| last.start)).unwrap_or_default();
        Self { scenario, work: scenario.jobs.iter().map(|each| work(&each.job)).sum(), work_ended: 0.0, last_arrival }
    }

    /// A share from 0 to 0.99. The work that has ended lags behind the truth and the clock runs ahead of it.
    fn done(&self, time: SimTime) -> f64 {
        let by_work = (self.work > 0.0).then(|| self.work_ended / self.work);
        let by_clock = (self.last_arrival > SimTime::ZERO).then(|| time.0 as f64 / self.last_arrival.0 as f64);
        let done = match (by_work, by_clock) {
            (Some(by_work), Some(by_clock)) => 0.75 * by_work + 0.25 * by_clock.min(1.0),
            _ => by_work.or(by_clock).unwrap_or(0.0),
        };
        done.min(0.99)
    }
}

/// Roughly what a job costs to simulate, in bytes. One that moves no data still costs about as much as a block.
fn work(job: &Job) -> f64 {
    (job.input + job.shuffle + job.output).0 as f64 + 128e6
}
