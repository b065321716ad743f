//! What a ApplicationMaster tells its reduces: where the finished maps' outputs are.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::engine::{digest_of, sharing};
use crate::units::{Bytes, HostId, SimTime};

/// Where an output is, and since when.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Location {
    pub host: HostId,
    pub written: SimTime,
}

#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub(crate) struct MapOutput {
    pub location: Location,
    /// The size of this output and all those before it.
    pub through: Bytes,
}

/// The outputs in the order in which their maps finished. A value never changes, and shares most of its memory with
/// the one that it grew from, so it can be sent to many sites and logged for nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct MapOutputs {
    /// Each is more than twice the length of the next, so there are few.
    #[serde(with = "sharing::each")]
    runs: Vec<Arc<[MapOutput]>>,
    len: u32,
    /// Outputs that were lost and made again.
    #[serde(with = "sharing")]
    moved: Arc<BTreeMap<u32, Location>>,
    digest: u64,
}

impl Hash for MapOutputs {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl MapOutputs {
    #[must_use]
    pub fn with(&self, mut added: Vec<MapOutput>, moved: &[(u32, Location)]) -> Self {
        let mut grown = Self {
            len: self.len + added.len() as u32,
            digest: digest_of(self.digest, &(&added, moved)),
            ..self.clone()
        };
        while let Some(short) = grown.runs.pop_if(|run| run.len() <= 2 * added.len()) {
            added = [&short[..], &added].concat();
        }
        if !added.is_empty() {
            grown.runs.push(added.into());
        }
        if !moved.is_empty() {
            Arc::make_mut(&mut grown.moved).extend(moved.iter().copied());
        }
        grown
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    pub fn location(&self, position: u32) -> Location {
        self.moved.get(&position).copied().unwrap_or_else(|| self.get(position).location)
    }

    /// The size of the first `count` outputs.
    #[inline]
    pub fn size_of_first(&self, count: u32) -> Bytes {
        count.checked_sub(1).map_or(Bytes::ZERO, |last| self.get(last).through)
    }

    /// The output that holds byte `offset` of them all, which must be one of theirs. The search starts at `guess`.
    pub fn position_of(&self, offset: Bytes, guess: u32) -> u32 {
        let (mut low, mut high, mut step) = (guess, guess + 1, 1);
        while self.size_of_first(low) > offset {
            (low, high, step) = (low.saturating_sub(step), low, step * 2);
        }
        while self.size_of_first(high) <= offset {
            (low, high, step) = (high, (high + step).min(self.len), step * 2);
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if self.size_of_first(middle) > offset { &mut high } else { &mut low } = middle;
        }
        low
    }

    #[inline]
    fn get(&self, position: u32) -> &MapOutput {
        let mut rest = position as usize;
        for run in &self.runs {
            match run.get(rest) {
                Some(output) => return output,
                None => rest -= run.len(),
            }
        }
        panic!("map output {position} has not been announced")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_that_holds_a_byte_is_found_from_any_guess() {
        let (sizes, mut outputs) = ([0, 3, 0, 0, 1, 9, 1, 0, 2, 2, 0], MapOutputs::default());
        for size in sizes {
            let location = Location { host: HostId(0), written: SimTime::ZERO };
            let through = outputs.size_of_first(outputs.len()) + Bytes(size);
            outputs = outputs.with(vec![MapOutput { location, through }], &[]);
        }
        let holders = sizes.into_iter().zip(0..).flat_map(|(size, position)| (0..size).map(move |_| position));
        for (holder, offset) in holders.zip(0..) {
            assert!((0..outputs.len()).all(|guess| outputs.position_of(Bytes(offset), guess) == holder), "{offset}");
        }
    }
}
