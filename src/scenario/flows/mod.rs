//! The bare flows of `[workload]`: a flow list, a coflow trace, and generated traffic.

mod coflows;
mod traffic;

use std::ops::Range;

use rand::Rng;

pub(super) use self::traffic::KEYS as TRAFFIC_KEYS;
use super::Scenario;
use super::form::{ANY_TIME, FILE, Naming, Time};
use super::key::keys;
use super::node_groups::{MAX_NODES, NODES};
use super::section::Section;
use super::selector::Selector;
use crate::Result;
use crate::conf::Need;
use crate::engine::Stream;
use crate::error::InputError;
use crate::network::NetworkSettings;
use crate::units::SimTime;
use crate::workload::{Flow, MAX_FLOWS};

keys! {
    KEYS {
        /// A list of bare transfers.
        FLOWS: Naming = "flows", FILE;
        /// A coflow trace, to run as bare flows. Each of its ports is a host.
        COFLOWS: Naming = "coflows", FILE;
        /// Delays each bare flow by up to this, uniformly. Without it, simultaneous flows collide alike on every seed.
        START_JITTER: Time = "start_jitter", ANY_TIME, default SimTime::ZERO, needs [FlowList];
    }
}

/// Which bare flows belong together, by their indices.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct FlowGroups {
    /// In order. A coflow is done when all its flows are.
    pub coflows: Vec<Range<u32>>,
    /// Each `[[workload.traffic]]`, with its name.
    pub traffic: Vec<(String, Range<u32>)>,
}

impl FlowGroups {
    /// The place among the coflows of the one that a bare flow is in.
    pub fn coflow_of(&self, flow: u32) -> Option<u32> {
        let place = self.coflows.partition_point(|rows| rows.end <= flow);
        self.coflows.get(place)?.contains(&flow).then_some(place as u32)
    }
}

impl Scenario {
    /// Whether a run sums up its flows' times. That would slow the flow model's runs of many tasks, where few want them.
    pub(crate) fn times_flows(&self) -> bool {
        let is_usual = self.network.packets.is_some() || !self.flows.is_empty() || self.jobs.has_drawn_traffic();
        let is_asked = self.selectors.iter().any(|selector| matches!(selector, Selector::Flows(_)));
        is_asked || self.network.completion_times.unwrap_or(is_usual)
    }
}

/// The flows so far, in the order of their indices.
#[derive(Default)]
pub(super) struct BareFlows {
    flows: Vec<Flow>,
    groups: FlowGroups,
    /// How many hosts the files ask for.
    hosts: Option<u32>,
}

impl BareFlows {
    /// Reads the flows that files give. They come before the network, since they may settle its size.
    pub(super) fn read(workload: &Section, hosts: Option<u32>) -> Result<Self> {
        let (mut bare, hosts) = (Self::default(), hosts.unwrap_or(MAX_NODES));
        if let Some(path) = workload.path(&FLOWS)? {
            bare.flows = workload.record.traces.flows(&path, hosts)?;
            bare.hosts = bare.flows.iter().map(|flow| flow.src.max(flow.dst).0 + 1).max();
        }
        if let Some(path) = workload.path(&COFLOWS)? {
            coflows::add(&mut bare, workload, path, hosts)?;
        }
        Ok(bare)
    }

    /// Enough hosts for those flows, and no fewer than usual if there is other work as well.
    pub(super) fn hosts_needed(&self, workload: &Section) -> Option<u32> {
        let has_more = ["swim", "jobs", "job", "keddah", "class", "traffic"].iter().any(|key| workload.has(key));
        self.hosts.map(|needed| if has_more { needed.max(NODES.default_value()) } else { needed })
    }

    /// Adds the generated traffic, and gives all the flows in order of start.
    pub(super) fn finish(
        mut self,
        workload: &Section,
        network: &NetworkSettings,
        seed: u64,
    ) -> Result<(Vec<Flow>, FlowGroups)> {
        let entries = workload.entries("traffic")?;
        traffic::add(&mut self, &entries, network, seed)?;
        if self.flows.is_empty() && entries.is_empty() {
            workload.lacks(Need::FlowList, &[KEYS], "the workload has no bare flows");
        }
        let Self { mut flows, groups, .. } = self;
        let jitter = workload.read(&START_JITTER)?;
        if jitter > SimTime::ZERO {
            if flows.iter().any(|flow| flow.start + jitter > SimTime::LIMIT) {
                let error = workload.error("start_jitter", "could start a flow beyond the limit of 100 years");
                return Err(error.remedy("lower it").into());
            }
            let mut rng = Stream::new(seed, "start jitter", 0);
            flows.iter_mut().for_each(|flow| flow.start += SimTime(rng.random_range(0..=jitter.0)));
        }
        flows.sort_by_key(|flow| flow.start);
        Ok((flows, groups))
    }

    fn next_index(&self) -> u32 {
        self.flows.len() as u32
    }

    /// Refuses `more` flows before they are made, if that is too many.
    fn check_room(&self, more: f64) -> Result<(), InputError> {
        let all = self.flows.len() as f64 + more;
        if all > MAX_FLOWS as f64 {
            return Err(InputError::new(format_args!("this makes {all:.0} bare flows, over the limit of {MAX_FLOWS}")));
        }
        Ok(())
    }
}
