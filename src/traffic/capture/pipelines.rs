//! Follows a write along its pipeline. Only the first hop's socket is the writer's; the later ones are DataNodes'.

use std::collections::BTreeSet;

use super::{Flow, Kind, Name};
use crate::units::{Bytes, SimTime};

/// Hops start within milliseconds of each other, so this is mostly the difference between the nodes' clocks.
const SKEW: SimTime = SimTime::secs(2);
/// Hops differ in size only by their headers, which list the DataNodes that are still to come.
const HEADER: Bytes = Bytes(4096);
/// The most writes from one host within the skew that are looked at.
const MAX_CANDIDATES: usize = 256;

/// Numbers the hops of each write whose task is known and whose hop is not, and gives the later ones its task and job. The next hop is the
/// write of the same size that the receiver's DataNode began at the nearest time.
pub(super) fn follow(flows: &mut [Flow]) {
    let writes = || flows.iter().enumerate().filter(|(_, flow)| flow.kind == Kind::HdfsWrite && flow.hop.is_none());
    let is_relayed = |flow: &Flow| flow.src_owner.as_ref().is_some_and(|owner| owner.contains("DataNode"));
    let mut relayed: BTreeSet<(Name, SimTime, usize)> = writes()
        .filter(|(_, flow)| flow.task.is_none() && is_relayed(flow))
        .filter_map(|(index, flow)| Some((flow.src.clone(), flow.span?.start, index)))
        .collect();
    let mut latest: Vec<usize> = writes().filter(|(_, flow)| flow.task.is_some()).map(|(index, _)| index).collect();
    latest.sort_by_key(|&index| flows[index].span);

    for hop in 0..=u8::MAX {
        latest.retain_mut(|index| {
            flows[*index].hop = Some(hop);
            let Some(next) = take_next_hop(&flows[*index], flows, &mut relayed) else { return false };
            (flows[next].task, flows[next].job) = (flows[*index].task.clone(), flows[*index].job.clone());
            *index = next;
            true
        });
    }
}

fn take_next_hop(flow: &Flow, flows: &[Flow], relayed: &mut BTreeSet<(Name, SimTime, usize)>) -> Option<usize> {
    let start = flow.span?.start;
    let near = relayed.range((flow.dst.clone(), start - SKEW, 0)..=(flow.dst.clone(), start + SKEW, usize::MAX));
    let is_as_large = |other: &Flow| other.bytes.0.abs_diff(flow.bytes.0) <= (HEADER + flow.bytes / 100).0;
    let candidates = near.take(MAX_CANDIDATES).filter(|(.., index)| is_as_large(&flows[*index]));
    let next = candidates.min_by_key(|(_, time, _)| time.0.abs_diff(start.0))?.clone();
    relayed.remove(&next);
    Some(next.2)
}
