//! The sequential engine: take the earliest event, run it, queue what it sent.

use super::context::Output;
use super::event::{Envelope, EventKey};
use super::input::InputFeed;
use super::observer::ProgressPace;
use super::process::{Executed, Process};
use super::state::Step;
use super::{Model, ModelError, Observer, Progress, Run};
use crate::Result;
use crate::units::{LpId, SimTime};

const EVENTS_BETWEEN_LOOKS_AT_THE_CLOCK: u64 = 1024;

pub(super) type Delivery<'e, M> = (EventKey, LpId, &'e <M as Model>::Event);
pub(super) type OutputOf<M> = Output<<M as Model>::Event, <M as Model>::Effect>;

/// Runs an event once, logging nothing.
#[inline(always)]
pub(super) fn execute<M: Model>(
    model: &M,
    process: &mut Process<M::Lp>,
    delivery: Delivery<M>,
    _: &mut Step,
    output: &mut OutputOf<M>,
) -> Result<Executed, ModelError> {
    process.execute(model, delivery, Step::UNLOGGED, output)
}

pub(super) fn advance<M: Model>(
    run: &mut Run<M>,
    until: SimTime,
    observer: &mut dyn Observer<M::Effect>,
    execute: impl Fn(&M, &mut Process<M::Lp>, Delivery<M>, &mut Step, &mut OutputOf<M>) -> Result<Executed, ModelError>,
) -> Result<()> {
    let Run { model, state, next_step, .. } = run;
    let mut inputs = InputFeed::new(*model, state.inputs_taken);
    let mut output = Output::new(*model);
    let mut pace = ProgressPace::default();
    for envelope in state.pending.drain(..) {
        output.pending.insert(envelope);
    }
    loop {
        let first = output.pending.first();
        let time = first.map_or(SimTime::MAX, |first| SimTime(first.time));
        if inputs.horizon() <= time
            && inputs.horizon() < until
            && let Some(input) = inputs.take()?
        {
            output.pending.insert(input);
            continue;
        }
        let Some(first) = first.filter(|_| time < until) else { break };
        output.pending.dequeue(first);
        output.pending.prefetch(*model, |lp| Some(&state.processes.get(lp.index())?.state));
        let Envelope { key, to: lp, event } = output.pending.withdraw(first.slot);
        let executed = execute(model, &mut state.processes[lp.index()], (key, lp, &event), next_step, &mut output)
            .map_err(|error| error.locate(lp, time))?;
        output.pending.enqueue_staged();
        if !output.effects.is_empty() {
            output.effects.drain(..).try_for_each(|effect| observer.effect(time, effect))?;
        }
        state.events_committed += u64::from(executed == Executed::Handled);
        let events = state.events_committed;
        if events % EVENTS_BETWEEN_LOOKS_AT_THE_CLOCK == 0 && pace.wants_pause(observer, Progress { time, events }) {
            break;
        }
    }
    state.pending.extend(output.pending.into_queued());
    state.inputs_taken = inputs.taken;
    state.finished = state.pending.is_empty() && inputs.horizon() == SimTime::MAX;
    Ok(())
}
