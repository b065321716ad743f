//! The settings of switches beyond a plain queue of packets on each link, already validated.

use crate::units::{Bytes, SimTime};

pub(super) const ECMP: &str = "ecmp";

/// Buffers in bytes, priorities and routing. The default has none of them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SwitchSettings {
    /// How many bytes may wait in each queue, if there is such a limit.
    pub buffer: Option<Bytes>,
    /// How many may wait in all the queues of a switch, if there is such a limit.
    pub shared_buffer: Option<Bytes>,
    /// A queue grows only while it is shorter than this many times the free part of the shared buffer. Without it, one
    /// queue may take all.
    pub dynamic_threshold: Option<f64>,
    /// Whether `buffer_packets` is a limit too. If not, it only says how many full packets fit in the bytes.
    pub counts_packets: bool,
    /// The priority of HDFS reads, shuffle, HDFS writes and other traffic, from 0, which is served first, to 3.
    pub priorities: [u8; 4],
    /// The name of the routing.
    pub routing: String,
    /// The pause that ends a flowlet.
    pub flowlet_gap: SimTime,
}

impl SwitchSettings {
    /// Whether a port is one queue that counts only packets.
    pub(super) fn has_plain_queues(&self) -> bool {
        self.buffer.is_none() && self.shared_buffer.is_none() && self.priority_classes() == 1
    }

    /// How many queues a port has.
    pub(super) fn priority_classes(&self) -> usize {
        usize::from(self.priorities.into_iter().fold(0, u8::max)) + 1
    }

    /// Whether a packet of `size` may join a queue of `in_queue` bytes, at a switch where `in_switch` wait in all. The
    /// dynamic threshold is Choudhury and Hahne's.
    #[inline]
    pub(super) fn has_room(&self, size: Bytes, in_queue: Bytes, in_switch: Bytes) -> bool {
        let is_within_share = |free: Bytes| {
            size <= free && self.dynamic_threshold.is_none_or(|alpha| (in_queue.0 as f64) < alpha * free.0 as f64)
        };
        self.buffer.is_none_or(|most| in_queue + size <= most)
            && self.shared_buffer.is_none_or(|all| is_within_share(all - in_switch))
    }

    /// How many bytes one queue can hold while the others are empty, if there is a limit in bytes.
    pub(crate) fn longest_queue(&self) -> Option<Bytes> {
        let share = self.dynamic_threshold.map_or(1.0, |alpha| alpha / (1.0 + alpha));
        self.buffer.into_iter().chain(self.shared_buffer.map(|all| all.scale(share))).min()
    }

    /// Whether packets choose their paths as they go.
    pub(crate) fn is_adaptive(&self) -> bool {
        self.routing != ECMP
    }
}

impl Default for SwitchSettings {
    fn default() -> Self {
        Self {
            buffer: None,
            shared_buffer: None,
            dynamic_threshold: Some(1.0),
            counts_packets: true,
            priorities: [0; 4],
            routing: ECMP.into(),
            flowlet_gap: SimTime::micros(200),
        }
    }
}
