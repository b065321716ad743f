//! What more threads would gain, found without more cores.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use super::{JobRecord, Outcome, Progress, Recording, Simulation, Sink, layout};
use crate::engine::{Engine, Projection, Stopwatch};
use crate::{Error, Result};

/// How often the sink is asked whether to go on, once the sequential run has ended.
const POLL: Duration = Duration::from_millis(5);

/// Drops a projected run's results, and stops it when asked.
struct Discard<'a>(&'a AtomicBool);

impl Sink for Discard<'_> {
    fn job(&mut self, _: &JobRecord) -> Result<()> {
        Ok(())
    }

    fn progress(&mut self, _: &Progress) -> ControlFlow<()> {
        if self.0.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Simulation<'_> {
    /// Runs the scenario on the sequential engine, and adds to its statistics a [`Projection`] for each number of
    /// `threads`. `transfer` is as for [`TimeWarp::projected`](crate::engine::TimeWarp::projected).
    ///
    /// Each projection is a whole run. They all go side by side, so that the machine's other load slows them alike.
    pub fn project(&self, threads: &[usize], transfer: Duration, sink: &mut dyn Sink) -> Result<Outcome> {
        let (graph, stop) = (self.graph(), AtomicBool::new(false));
        thread::scope(|scope| {
            let start = |&threads: &usize| {
                let engine = Engine::TimeWarp(layout::time_warp(&graph, self.sites(), threads).projected(transfer));
                let mut sink = Discard(&stop);
                thread::Builder::new()
                    .spawn_scoped(scope, move || self.run(&engine, Recording::default(), &mut sink))
                    .map_err(|error| Error::Simulation(format!("cannot start a thread: {error}")))
            };
            let outcome = threads.iter().map(start).collect::<Result<_>>().and_then(|runs| self.compare(runs, sink));
            stop.store(true, Relaxed);
            outcome
        })
    }

    fn compare(&self, runs: Vec<thread::ScopedJoinHandle<Result<Outcome>>>, sink: &mut dyn Sink) -> Result<Outcome> {
        let simulation = self.recording(Recording::default());
        let running = simulation.start()?;
        let mut stopwatch = Stopwatch::start();
        let running = running.advance(&Engine::Sequential, sink)?;
        let sequential_s = stopwatch.lap().as_secs_f64();
        let mut outcome = running.conclude(sink)?;

        let end = Progress { time: outcome.simulated, events: outcome.engine.events_committed };
        for run in runs {
            while !run.is_finished() {
                if sink.progress(&end).is_break() {
                    return Err(Error::Interrupted);
                }
                thread::sleep(POLL);
            }
            let Outcome { digest, engine, .. } = run.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            if digest != outcome.digest {
                return Err(Error::Simulation(format!("the run on {} threads has another digest", engine.threads)));
            }
            outcome.engine.projection.push(Projection::new(&engine, sequential_s));
        }
        Ok(outcome)
    }
}
