//! Sets of nodes as bits in heartbeat order, so that the next heartbeat of a member is found 64 nodes at a time.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::engine::state::{Step, Table};
use crate::hadoop::cluster::Beat;

#[inline]
pub(super) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// Numbered sets, in which a node is known by its turn.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct NodeSets {
    /// For each set in turn, its size and then its bits.
    words: Table<u64>,
    stride: usize,
    nodes: u64,
}

crate::rewindable!(NodeSets { words } constant { stride, nodes });

impl NodeSets {
    pub fn new(sets: usize, nodes: usize) -> Self {
        let stride = 1 + nodes.div_ceil(64);
        Self { words: vec![0; sets * stride].into(), stride, nodes: nodes as u64 }
    }

    #[inline]
    pub fn get(&self, set: usize) -> NodeSet<'_> {
        let row = &self.words[set * self.stride..][..self.stride];
        NodeSet { len: row[0], words: &row[1..], nodes: self.nodes }
    }

    /// Makes a node a member or not.
    #[inline]
    pub fn set(&mut self, step: Step, set: usize, turn: usize, is_member: bool) {
        let (row, bit) = (set * self.stride, 1 << (turn % 64));
        if (self.words[row + 1 + turn / 64] & bit != 0) != is_member {
            *self.words.get_mut(step, row + 1 + turn / 64) ^= bit;
            let len = self.words.get_mut(step, row);
            *len = if is_member { *len + 1 } else { *len - 1 };
        }
    }

    /// Makes a set anew.
    pub fn fill(&mut self, step: Step, set: usize, is_member: impl Fn(usize) -> bool) {
        let (row, nodes, mut len) = (set * self.stride, self.nodes as usize, 0);
        for word in 0..self.stride - 1 {
            let turns = word * 64..nodes.min(word * 64 + 64);
            let bits = turns.rev().fold(0, |bits, turn| bits << 1 | u64::from(is_member(turn)));
            *self.words.get_mut(step, row + 1 + word) = bits;
            len += u64::from(bits.count_ones());
        }
        *self.words.get_mut(step, row) = len;
    }
}

#[derive(Clone, Copy)]
pub(super) struct NodeSet<'a> {
    pub len: u64,
    /// A word for every 64 turns.
    pub words: &'a [u64],
    nodes: u64,
}

impl NodeSet<'_> {
    /// The members in one round from `from`, a word at a time: the heartbeat of its lowest bit, and its bits.
    #[inline]
    fn round_from(self, from: Beat) -> impl Iterator<Item = (Beat, u64)> {
        let (turn, words) = (from % self.nodes, self.words.len());
        let (origin, first, later) = (from - turn, turn as usize / 64, u64::MAX << (turn % 64));
        (first..first + words + 1).map(move |at| {
            let (wrapped, word) = if at < words { (0, at) } else { (self.nodes, at - words) };
            let mask = match word == first {
                true if at == first => later,
                true => !later,
                false => u64::MAX,
            };
            (origin.saturating_add(wrapped + word as u64 * 64), self.words[word] & mask)
        })
    }

    /// The first of some heartbeats that is a member's.
    #[inline]
    pub fn first(self, beats: Range<Beat>) -> Option<Beat> {
        self.first_of(beats, |_, bits| bits)
    }

    /// The same, of the members that `select` keeps when it is given a word's number and bits. Only the lowest bit of
    /// its answer counts.
    #[inline]
    pub fn first_of(self, beats: Range<Beat>, select: impl Fn(usize, u64) -> u64) -> Option<Beat> {
        if self.len == 0 || beats.is_empty() {
            return None;
        }
        let turn = beats.start % self.nodes;
        let (mut round, mut word, mut mask) = (beats.start - turn, turn as usize / 64, u64::MAX << (turn % 64));
        for _ in 0..=self.words.len() {
            let beat = round.saturating_add(word as u64 * 64);
            if beat >= beats.end {
                break;
            }
            let bits = select(word, self.words[word] & mask);
            if bits != 0 {
                return Some(beat.saturating_add(bits.trailing_zeros().into())).filter(|&beat| beat < beats.end);
            }
            (word, mask) = (word + 1, u64::MAX);
            if word == self.words.len() {
                (round, word) = (round.saturating_add(self.nodes), 0);
            }
        }
        None
    }

    /// How many of some heartbeats are members'.
    pub fn count(self, Range { start, end }: Range<Beat>) -> u64 {
        let (rounds, end) = ((end - start) / self.nodes, start + (end - start) % self.nodes);
        let in_part = self.round_from(start).take_while(|(beat, _)| *beat < end).map(|(beat, bits)| {
            let before_end = if end - beat < 64 { (1 << (end - beat)) - 1 } else { u64::MAX };
            u64::from((bits & before_end).count_ones())
        });
        in_part.sum::<u64>() + rounds * self.len
    }

    /// The heartbeat from `from` on that is the `count`th of a member.
    pub fn nth(self, from: Beat, count: u64) -> Option<Beat> {
        let (rounds, mut rest) = ((count - 1).checked_div(self.len)?, (count - 1) % self.len);
        for (beat, bits) in self.round_from(from) {
            match rest.checked_sub(bits.count_ones().into()) {
                Some(later) => rest = later,
                None => {
                    let in_round = beat + set_bits(bits).nth(rest as usize)? as u64;
                    return Some(in_round.saturating_add(rounds.saturating_mul(self.nodes)));
                }
            }
        }
        None
    }

    /// The members' turns.
    pub fn turns(self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(word, &bits)| set_bits(bits).map(move |bit| word * 64 + bit))
    }
}
