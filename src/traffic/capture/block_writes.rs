//! Numbers the hops of write pipelines whose blocks are known, from DataNodes' logs or from requests on the wire.

use std::collections::HashMap;

use super::{Flow, Name};

/// The index among some flows of each write, and the block that it wrote.
#[derive(Default)]
pub(super) struct BlockWrites(Vec<(usize, Name)>);

impl BlockWrites {
    pub(super) fn add(&mut self, index: usize, block: Name) {
        self.0.push((index, block));
    }

    /// Each write's index, its hop and the index of its pipeline's first write. Its hop is the number of writes that
    /// brought its block to its sender.
    pub(super) fn hops<'a>(&self, flow: impl Fn(usize) -> &'a Flow) -> Vec<(usize, Option<u8>, usize)> {
        let arrivals: HashMap<_, _> =
            self.0.iter().map(|(index, block)| ((block, &flow(*index).dst), *index)).collect();
        let hop = |(index, block): &(usize, Name)| {
            let earlier = |&index: &usize| arrivals.get(&(block, &flow(index).src)).filter(|_| !flow(index).is_local());
            let chain = std::iter::successors(Some(*index), |index| earlier(index).copied());
            let (hop, first) = chain.take(usize::from(u8::MAX) + 2).enumerate().last().unwrap_or((0, *index));
            (*index, u8::try_from(hop).ok(), first)
        };
        self.0.iter().map(hop).collect()
    }
}
