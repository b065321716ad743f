//! The profiling engine: the sequential one, with the longest path to each LP and to each message kept beside it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use super::paths::{Path, Paths};
use super::{LpProfile, Profile};
use crate::Result;
use crate::engine::event::EventKey;
use crate::engine::process::Executed;
use crate::engine::{Model, Observer, Run, sequential};
use crate::units::{LpId, SimTime};

/// Compacting costs as much as there are stays and live paths, so it waits until the stays are this many times that.
const GROWTH_BETWEEN_COMPACTIONS: usize = 4;

pub(in crate::engine) struct Tracer {
    lps: Vec<Traced>,
    /// The path to each message that may prove longer than its receiver's, by its sender and the sender's count.
    in_transit: HashMap<(u32, u64), Path>,
    paths: Paths,
    compact_at: usize,
}

struct Traced {
    /// The longest path that ends in this LP's latest event.
    path: Path,
    events: u64,
    sent_to: BTreeMap<LpId, u64>,
}

pub(in crate::engine) fn advance<M: Model>(
    run: &mut Run<M>,
    until: SimTime,
    observer: &mut dyn Observer<M::Effect>,
) -> Result<()> {
    let tracer = RefCell::new(run.tracer.take().unwrap_or_else(|| Tracer::new(run.model.lp_count())));
    sequential::advance(run, until, observer, |model, process, delivery, step, output| {
        let executed = sequential::execute(model, process, delivery, step, output)?;
        if executed == Executed::Handled {
            let sent = output.pending.staged().map(|(key, to, _)| (key, to));
            tracer.borrow_mut().trace(delivery.0, delivery.1, sent);
        }
        Ok(executed)
    })?;
    run.stats.profile = Some(run.tracer.insert(tracer.into_inner()).profile(run.model));
    Ok(())
}

impl Tracer {
    fn new(lp_count: usize) -> Self {
        let untouched = |lp| Traced { path: Path::empty(LpId(lp)), events: 0, sent_to: BTreeMap::new() };
        let lps = (0..lp_count as u32).map(untouched).collect();
        Self { lps, in_transit: HashMap::new(), paths: Paths::new(lp_count), compact_at: 0 }
    }

    fn trace(&mut self, key: EventKey, lp: LpId, sent: impl Iterator<Item = (EventKey, LpId)>) {
        let traced = &mut self.lps[lp.index()];
        if key.sender != lp.0
            && let Some(cause) = self.in_transit.remove(&(key.sender, key.count))
            && cause.length > traced.path.length
        {
            traced.path = self.paths.cross(cause, lp);
        }
        traced.path.extend();
        traced.events += 1;

        let path = traced.path;
        for (key, to) in sent.filter(|&(_, to)| to != lp) {
            *self.lps[lp.index()].sent_to.entry(to).or_default() += 1;
            if path.length > self.lps[to.index()].path.length {
                self.in_transit.insert((key.sender, key.count), path);
            }
        }
        if self.paths.size() > self.compact_at {
            let mut live: Vec<_> =
                self.lps.iter_mut().map(|lp| &mut lp.path).chain(self.in_transit.values_mut()).collect();
            self.paths.compact(&mut live);
            self.compact_at = GROWTH_BETWEEN_COMPACTIONS * (self.paths.size() + live.len());
        }
    }

    fn profile(&self, model: &impl Model) -> Profile {
        let longest = self.lps.iter().map(|lp| lp.path).max_by_key(|path| path.length);
        let critical = longest.map(|path| self.paths.events_by_lp(path)).unwrap_or_default();
        let (mut lps, mut messages) = (Vec::new(), Vec::new());
        for ((traced, critical_events), lp) in self.lps.iter().zip(critical).zip(0..) {
            lps.push(LpProfile { name: model.lp_name(LpId(lp)), events: traced.events, critical_events });
            messages.extend(traced.sent_to.iter().map(|(to, &count)| (lp, to.0, count)));
        }
        Profile { lps, messages }
    }
}
