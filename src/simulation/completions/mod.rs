//! Flows' completion times and slowdowns, summed up as the flows end.

mod figures;
mod tally;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::figures::{CoflowTimes, Completions, FlowTimes, Quantile};
use self::tally::Tally;
use super::FlowRecord;
use crate::network::SizeClass;
use crate::scenario::Scenario;
use crate::scenario::selector::{FlowFacts, FlowSelector, Selector};
use crate::units::SimTime;

/// The largest flow of each class of size but the last: two classes for each power of ten.
const SIZES: [u64; 15] = {
    let (mut sizes, mut class) = ([100; 15], 1);
    while class < sizes.len() {
        sizes[class] = if class % 2 == 1 { sizes[class - 1] * 3 } else { sizes[class - 2] * 10 };
        class += 1;
    }
    sizes
};
/// Those of the packet model's `flows_by_size`.
const COARSE_SIZES: [u64; 5] = [10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The tallies of a run so far. Their memory does not grow with the number of flows.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct FlowTallies {
    /// By kind and class of size. All other figures but the selected ones are sums of these.
    cells: BTreeMap<(Cow<'static, str>, usize), Tally>,
    /// By the place of the selector among the scenario's.
    selected: BTreeMap<usize, Tally>,
    /// The coflows that have some flows ended and some not.
    open: BTreeMap<u32, OpenCoflow>,
    /// Holds only coflows.
    coflows: Tally,
}

#[derive(Serialize, Deserialize)]
struct OpenCoflow {
    whole: FlowFacts,
    finish: SimTime,
    ended: usize,
}

fn selectors(scenario: &Scenario) -> impl Iterator<Item = (usize, &FlowSelector)> {
    scenario.selectors.iter().enumerate().filter_map(|(place, selector)| match selector {
        Selector::Flows(flows) if !flows.text().is_empty() => Some((place, flows)),
        _ => None,
    })
}

impl FlowTallies {
    /// Takes a flow that has delivered all its bytes.
    pub fn add(&mut self, scenario: &Scenario, flow: &FlowRecord, row: Option<u32>) {
        let facts = FlowFacts { kind: flow.kind, row, bytes: flow.bytes, start: flow.start };
        if let Some(coflow) = flow.coflow {
            self.add_to_coflow(scenario, coflow, facts, flow.finish);
        }
        if flow.src == flow.dst || flow.bytes.0 == 0 {
            return;
        }
        let class = SIZES.partition_point(|&largest| largest < flow.bytes.0);
        self.cells.entry((facts.kind_name().into(), class)).or_default().add(flow);
        for (place, _) in selectors(scenario).filter(|(_, selector)| selector.admits(scenario, &facts)) {
            self.selected.entry(place).or_default().add(flow);
        }
    }

    fn add_to_coflow(&mut self, scenario: &Scenario, coflow: u32, flow: FlowFacts, finish: SimTime) {
        let none_yet = || OpenCoflow { whole: FlowFacts { bytes: Default::default(), ..flow }, finish, ended: 0 };
        let open = self.open.entry(coflow).or_insert_with(none_yet);
        (open.whole.bytes, open.whole.start) = (open.whole.bytes + flow.bytes, open.whole.start.min(flow.start));
        (open.finish, open.ended) = (open.finish.max(finish), open.ended + 1);
        if open.ended == scenario.flow_groups.coflows[coflow as usize].len() {
            let (whole, time) = (open.whole, open.finish - open.whole.start);
            self.open.remove(&coflow);
            self.coflows.add_coflow(time);
            for (place, _) in selectors(scenario).filter(|(_, selector)| selector.admits(scenario, &whole)) {
                self.selected.entry(place).or_default().add_coflow(time);
            }
        }
    }

    pub fn figures(&self, scenario: &Scenario) -> Completions {
        let all = Tally::sum(self.cells.values().chain([&self.coflows]));
        let of_kind = |kind: &str| Tally::sum(self.cells.iter().filter(|(key, _)| key.0 == kind).map(|it| it.1));
        let mut kinds = Vec::from_iter(self.cells.keys().map(|(kind, _)| kind));
        kinds.dedup();
        let of_selector = |place| self.selected.get(&place).map(Tally::times).unwrap_or_default();
        Completions {
            all: all.times(),
            by_size: self.by_size(&SIZES),
            by_kind: kinds.into_iter().map(|kind| (kind.to_string(), of_kind(kind).times())).collect(),
            distribution: all.distribution(),
            selected: selectors(scenario).map(|(place, it)| (it.text().into(), of_selector(place))).collect(),
        }
    }

    pub fn by_coarse_size(&self) -> Vec<SizeClass> {
        self.by_size(&COARSE_SIZES)
    }

    /// The classes that have flows, cut at `bounds`, which are among [`SIZES`].
    fn by_size(&self, bounds: &[u64]) -> Vec<SizeClass> {
        let place_of = |class: usize| bounds.partition_point(|&bound| bound < *SIZES.get(class).unwrap_or(&u64::MAX));
        let class = |place: usize| {
            let tally = Tally::sum(self.cells.iter().filter(|(key, _)| place_of(key.1) == place).map(|it| it.1));
            let FlowTimes { flows, completion_s, slowdown, .. } = tally.times();
            let (above_bytes, up_to_bytes) =
                (place.checked_sub(1).map_or(0, |it| bounds[it]), bounds.get(place).copied());
            SizeClass { above_bytes, up_to_bytes, flows, mean_bytes: tally.mean_bytes(), completion_s, slowdown }
        };
        (0..=bounds.len()).map(class).filter(|class| class.flows > 0).collect()
    }
}
