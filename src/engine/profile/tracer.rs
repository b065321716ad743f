//! The profiling engine: the sequential one, with each event timed and the longest paths kept beside it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::longest::LongestPaths;
use super::{Costs, LpCost, LpProfile, Profile};
use crate::Result;
use crate::engine::event::EventKey;
use crate::engine::process::Executed;
use crate::engine::{Model, Observer, Run, Stopwatch, sequential};
use crate::units::{LpId, SimTime};

pub(in crate::engine) struct Tracer {
    by_events: LongestPaths,
    by_nanos: LongestPaths,
    other_nanos: u64,
    /// For each LP, how many messages it has sent to each other.
    sent_to: Vec<BTreeMap<LpId, u64>>,
    /// The messages of the latest event.
    sent: Vec<(EventKey, LpId)>,
}

pub(in crate::engine) fn advance<M: Model>(
    run: &mut Run<M>,
    until: SimTime,
    observer: &mut dyn Observer<M::Effect>,
) -> Result<()> {
    let tracer = run.tracer.take().unwrap_or_else(|| Tracer::new(run.model.lp_count()));
    let tracing = RefCell::new((tracer, Stopwatch::start()));
    sequential::advance(run, until, observer, |model, process, delivery, step, output| {
        let (tracer, stopwatch) = &mut *tracing.borrow_mut();
        tracer.other_nanos += stopwatch.lap().as_nanos() as u64;
        let executed = sequential::execute(model, process, delivery, step, output)?;
        if executed == Executed::Handled {
            let nanos = stopwatch.lap().as_nanos() as u64;
            tracer.trace(delivery.0, delivery.1, nanos, output.pending.staged().map(|(key, to, _)| (key, to)));
            stopwatch.lap();
        }
        Ok(executed)
    })?;
    let tracer = run.tracer.insert(tracing.into_inner().0);
    (run.stats.profile, run.stats.costs) = (Some(tracer.profile(run.model)), Some(tracer.costs()));
    Ok(())
}

impl Tracer {
    fn new(lp_count: usize) -> Self {
        Self {
            by_events: LongestPaths::new(lp_count),
            by_nanos: LongestPaths::new(lp_count),
            other_nanos: 0,
            sent_to: vec![BTreeMap::new(); lp_count],
            sent: Vec::new(),
        }
    }

    fn trace(&mut self, key: EventKey, lp: LpId, nanos: u64, sent: impl Iterator<Item = (EventKey, LpId)>) {
        self.sent.clear();
        self.sent.extend(sent.filter(|&(_, to)| to != lp));
        self.sent.iter().for_each(|&(_, to)| *self.sent_to[lp.index()].entry(to).or_default() += 1);
        self.by_events.add(key, lp, 1, &self.sent);
        self.by_nanos.add(key, lp, nanos.max(1), &self.sent);
    }

    fn profile(&self, model: &impl Model) -> Profile {
        let (mut lps, mut messages) = (Vec::new(), Vec::new());
        for ((&events, critical_events), lp) in self.by_events.totals.iter().zip(self.by_events.critical()).zip(0..) {
            lps.push(LpProfile { name: model.lp_name(LpId(lp)), events, critical_events });
            messages.extend(self.sent_to[lp as usize].iter().map(|(to, &count)| (lp, to.0, count)));
        }
        Profile { lps, messages }
    }

    fn costs(&self) -> Costs {
        let lps = self.by_nanos.totals.iter().zip(self.by_nanos.critical());
        let lps = lps.map(|(&nanos, critical_nanos)| LpCost { nanos, critical_nanos }).collect();
        Costs { lps, other_nanos: self.other_nanos }
    }
}
