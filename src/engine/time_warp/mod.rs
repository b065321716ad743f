//! The Time Warp engine. Workers run their own LPs' events without waiting for each other. An event that arrives
//! late (a straggler) rolls its one LP back, and anti-messages cancel what the undone events sent.

mod balance;
mod clock;
mod drive;
mod effects;
mod execute;
mod gvt;
mod history;
mod inbox;
mod injection;
mod lbts;
mod messages;
mod optimism;
mod placement;
mod projection;
mod rollback;
mod shared;
mod worker;

use std::sync::atomic::{self, AtomicBool};
use std::time::{Duration, Instant};

use crossbeam::sync::Parker;

use self::balance::{Balancer, Watch};
use self::effects::EffectMerge;
use self::gvt::Gvt;
use self::history::LocalLp;
use self::inbox::Inbox;
use self::injection::Injector;
use self::placement::{Activity, Roles};
use self::projection::VirtualCores;
use self::shared::{Location, Shared};
use self::worker::Worker;
use super::event::EventKey;
use super::input::InputFeed;
use super::lookahead::Lookahead;
use super::{Model, Observer, Run, WorkerStats};
use crate::Result;
use crate::error::InputError;
use crate::units::SimTime;

/// How Time Warp runs a model. None of it changes a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TimeWarp {
    pub(super) threads: usize,
    assignment: Option<Vec<u32>>,
    migrates: bool,
    roles: Roles,
    fixed_lead: Option<usize>,
    turns: Turns,
}

/// How the workers get their turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Turns {
    OnThreads,
    /// With the seed of their order.
    Interleaved(u64),
    /// With the time that a cache line takes between two cores.
    Projected(Duration),
}

impl TimeWarp {
    /// This many workers. Each starts with an equal run of consecutive LPs, and LPs then move as the load asks.
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            assignment: None,
            migrates: true,
            roles: Roles::default(),
            fixed_lead: None,
            turns: Turns::OnThreads,
        }
    }

    /// Gives the worker of each LP, and keeps it there.
    #[must_use]
    pub fn with_assignment(self, assignment: Vec<u32>) -> Self {
        Self { assignment: Some(assignment), migrates: false, ..self }
    }

    /// Says whether LPs may move during the run: from busy workers to idle ones, and onto fewer workers for as long as
    /// that is faster. Call it after [`with_assignment`](Self::with_assignment).
    #[must_use]
    pub fn with_migration(self, migrates: bool) -> Self {
        Self { migrates, ..self }
    }

    /// Makes the first workers `helpers`, which must have no LPs: they serve the observer and draw the inputs. The next
    /// are `reserved` for the distant LPs, and take others only while that pays.
    #[must_use]
    pub(crate) fn with_roles(self, helpers: usize, reserved: usize) -> Self {
        Self { roles: Roles { helpers, reserved }, ..self }
    }

    /// Fixes how many events a worker may run beyond the slowest. Left alone, that bound adapts.
    #[must_use]
    pub fn with_fixed_lead(self, events: usize) -> Self {
        Self { fixed_lead: Some(events), ..self }
    }

    /// For tests: the workers take turns on the caller's thread, in an order drawn from `seed`. Stragglers and
    /// rollbacks then happen on any machine, and the same ones each time.
    #[must_use]
    pub fn interleaved(self, seed: u64) -> Self {
        Self { turns: Turns::Interleaved(seed), ..self }
    }

    /// The workers take turns on the caller's thread, each with a virtual clock, and
    /// [`projected_s`](super::EngineStats::projected_s) tells how long they would take with a core each. A cache line
    /// is assumed to take `transfer` from one core to another.
    #[must_use]
    pub fn projected(self, transfer: Duration) -> Self {
        Self { turns: Turns::Projected(transfer), ..self }
    }

    fn first_assignment(&self, lp_count: usize) -> Result<Vec<u32>, InputError> {
        let threads = self.threads;
        let in_runs = || (0..lp_count).map(|lp| (lp * threads / lp_count) as u32).collect();
        let assignment: Vec<u32> = self.assignment.clone().unwrap_or_else(in_runs);
        if threads == 0 || assignment.len() != lp_count || assignment.iter().any(|&worker| worker as usize >= threads) {
            return Err(InputError::new(format_args!("cannot put {lp_count} logical processes on {threads} threads"))
                .remedy("use at least one thread, and a partition that gives each logical process one of them"));
        }
        Ok(assignment)
    }
}

enum Driver {
    Threads,
    Interleaved(u64),
    Projected(VirtualCores),
}

/// Runs in stretches. Between two, nothing is speculative, so LPs can change workers.
pub(super) fn advance<M: Model>(
    run: &mut Run<M>,
    settings: &TimeWarp,
    until: SimTime,
    observer: &mut dyn Observer<M::Effect>,
) -> Result<()> {
    let (watch, mut driver) = match settings.turns {
        Turns::OnThreads => (Watch::Wall(Instant::now()), Driver::Threads),
        Turns::Interleaved(seed) => (Watch::Virtual(Duration::ZERO), Driver::Interleaved(seed)),
        Turns::Projected(transfer) => (Watch::Virtual(Duration::ZERO), Driver::Projected(VirtualCores::new(transfer))),
    };
    let (assignment, near_lps) =
        (settings.first_assignment(run.model.lp_count())?, Lookahead::of(run.model).near_lps());
    let near_lps = near_lps.min(assignment.len());
    let balancer = Balancer::new(settings.threads, settings.roles, assignment, near_lps, watch);
    let merge = EffectMerge::new(observer, run.state.events_committed);
    let mut coordinator = drive::Coordinator::new(merge, balancer, settings.migrates && settings.threads > 1);
    let mut inputs = InputFeed::new(run.model, run.state.inputs_taken);
    run.stats.workers.resize(run.stats.workers.len().max(settings.threads), WorkerStats::default());
    loop {
        let sent_before: Vec<_> = run.state.processes.iter().map(|process| process.kernel.sent).collect();
        let reached;
        (inputs, reached) = stretch(run, settings, until, inputs, &mut driver, &mut coordinator)?;
        for ((activity, process), before) in
            coordinator.balancer.placement.activity.iter_mut().zip(&run.state.processes).zip(sent_before)
        {
            activity.sent += process.kernel.sent - before;
        }
        if coordinator.paused || reached >= until || !coordinator.balancer.apply() {
            break;
        }
        run.stats.migrations += 1;
    }
    if let Driver::Projected(mut cores) = driver {
        run.stats.projected_s += cores.now().as_secs_f64();
    }
    Ok(())
}

/// Runs until the end, a pause or a move. Gives the inputs back, with the time that has committed.
fn stretch<'m, M: Model>(
    run: &mut Run<'m, M>,
    settings: &TimeWarp,
    until: SimTime,
    inputs: InputFeed<'m, M::Event>,
    driver: &mut Driver,
    coordinator: &mut drive::Coordinator<M::Effect>,
) -> Result<(InputFeed<'m, M::Event>, SimTime)> {
    let worker_count = coordinator.balancer.workers();
    let parkers: Vec<_> = (0..worker_count).map(|_| Parker::new()).collect();
    let shared = Shared {
        model: run.model,
        locations: Location::of_each(coordinator.balancer.assignment(), worker_count),
        inboxes: parkers.iter().map(Inbox::new).collect(),
        gvt: Gvt::new(worker_count).into(),
        injector: Injector::new(inputs, coordinator.balancer.roles().helpers.checked_sub(1)),
        committed: Default::default(),
        sleepers: Default::default(),
        clock_watchers: Default::default(),
        stop: AtomicBool::new(false),
    };
    let mut workers = scatter(run, &shared, settings, coordinator.balancer.assignment());
    workers.iter_mut().for_each(|worker| worker.until = until);
    match driver {
        Driver::Threads => drive::on_threads(&mut workers, parkers, coordinator),
        Driver::Interleaved(seed) => drive::interleaved(&mut workers, *seed, coordinator),
        Driver::Projected(cores) => cores.run(&mut workers, coordinator),
    }?;
    let span = coordinator.span();
    for (stats, inbox) in run.stats.workers.iter_mut().zip(&shared.inboxes) {
        stats.waited_s += inbox.waits().all.as_secs_f64();
        stats.busy_s += span.saturating_sub(inbox.waits().all).as_secs_f64();
    }

    if !Lookahead::of(run.model).is_zero() {
        drive::catch_up(&mut workers)?;
    }
    let (rounds, gvt) = shared.gvt.outcome();
    settle_at(SimTime(gvt), &mut workers);
    coordinator.merge.release(&shared.committed, SimTime::MAX)?;
    if worker_count < settings.threads {
        run.stats.events_on_fewer_threads += coordinator.merge.events - run.state.events_committed;
    }
    run.state.events_committed = coordinator.merge.events;
    run.stats.gvt_rounds += rounds;
    gather(run, &shared, workers, &mut coordinator.balancer.placement.activity);
    let inputs = shared.injector.into_feed();
    run.state.inputs_taken = inputs.taken;
    run.state.finished = run.state.pending.is_empty() && inputs.horizon() == SimTime::MAX;
    Ok((inputs, SimTime(gvt)))
}

/// Deals the LPs and their pending events out to new workers.
fn scatter<'a, 'm, M: Model>(
    run: &mut Run<M>,
    shared: &'a Shared<'m, M>,
    settings: &TimeWarp,
    assignment: &[u32],
) -> Vec<Worker<'a, 'm, M>> {
    let lookahead = Lookahead::of(run.model);
    let new_worker = |id| Worker::new(id, shared, run.next_step, settings, lookahead.at_worker(id, assignment));
    let mut workers: Vec<_> = (0..shared.inboxes.len()).map(new_worker).collect();
    for (process, location) in std::mem::take(&mut run.state.processes).into_iter().zip(&shared.locations) {
        let worker = &mut workers[location.worker as usize];
        worker.lps.push(LocalLp::new(process));
        worker.rolled_back.push(0);
        worker.timed.push(Activity::default());
    }
    for envelope in std::mem::take(&mut run.state.pending) {
        workers[shared.locations[envelope.to.index()].worker as usize].output.pending.insert(envelope);
    }
    workers
}

/// Commits what is before `gvt` or the last safe event, and undoes the rest, once no worker runs.
fn settle_at<M: Model>(gvt: SimTime, workers: &mut [Worker<M>]) {
    let cut =
        workers.iter().map(|worker| worker.last_safe).fold(EventKey { time: gvt, ..EventKey::default() }, Ord::max);
    for worker in workers.iter_mut() {
        worker.roll_back_all(cut);
        worker.post();
    }
    // With nothing left to undo, receiving messages sends none.
    for worker in workers {
        worker.receive();
        worker.commit(SimTime::MAX);
    }
}

fn gather<M: Model>(run: &mut Run<M>, shared: &Shared<M>, workers: Vec<Worker<M>>, activity: &mut [Activity]) {
    let mut lps = Vec::new();
    for worker in workers {
        let stats = &mut run.stats.workers[worker.id];
        stats.events_committed += worker.events_committed;
        stats.events_rolled_back += worker.rolled_back.iter().sum::<u64>();
        run.next_step = run.next_step.max(worker.next_step);
        run.state.pending.extend(worker.output.pending.into_queued());
        lps.push(worker.lps.into_iter().zip(worker.rolled_back).zip(worker.timed));
    }
    for ((location, total), activity) in shared.locations.iter().zip(&mut run.stats.rolled_back_by_lp).zip(activity) {
        let ((mut local, rolled_back), timed) = lps[location.worker as usize].next().expect("every LP is on a worker");
        activity.samples = activity.samples.saturating_add(timed.samples);
        activity.nanos += timed.nanos;
        local.process.commit(run.next_step);
        run.state.processes.push(local.process);
        run.stats.events_rolled_back += rolled_back;
        *total += rolled_back;
    }
}
