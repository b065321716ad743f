//! Routing that adapts: which of several equally short next hops a packet takes.

use rand::Rng;

use crate::engine::Stream;
use crate::network::Vertex;
use crate::units::{Bytes, HostId, LinkId, Rate, SimTime};

/// A rule by which a switch, or a host with several links, chooses a packet's next hop. It is asked only where several
/// links each start a shortest path over those that are known to work, so no choice can make a loop.
///
/// ```
/// use howdah::engine::Stream;
/// use howdah::network::{Fork, Protocols, Routing};
///
/// /// Sends each packet where it would wait least.
/// struct Quickest;
///
/// impl Routing for Quickest {
///     fn choose(&self, fork: &Fork, _: &mut [u64; 4], _: &mut Stream) -> usize {
///         (0..fork.hops.len()).min_by_key(|&hop| fork.hops[hop].delay).unwrap_or(0)
///     }
/// }
///
/// Protocols::default().register_routing("quickest", |_| Quickest);
/// ```
pub trait Routing: Send + Sync {
    /// Gives a place in `fork.hops`. Any other number fails the run.
    ///
    /// `memory` belongs to this switch and is zero at first. It and `rng` are rolled back and saved for the rule.
    fn choose(&self, fork: &Fork, memory: &mut [u64; 4], rng: &mut Stream) -> usize;

    /// Whether `memory` is instead the flow's entry in a table of this switch. The table has 16,384 entries, which
    /// the flow's hash picks from as in hardware, so an entry may hold what another flow left there.
    fn has_flow_table(&self) -> bool {
        false
    }
}

pub(super) const FLOW_TABLE_ENTRIES: u64 = 1 << 14;

/// A packet, and the links that it may take.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Fork<'a> {
    /// The time.
    pub now: SimTime,
    /// Where the packet is.
    pub at: Vertex,
    /// The host that sent it.
    pub src: HostId,
    /// The host that it is for.
    pub dst: HostId,
    /// The same for all packets in one direction of a connection. [`ecmp`](crate::network::ecmp) takes it.
    pub flow_hash: u64,
    /// Its size, with its header.
    pub size: Bytes,
    /// Its priority class, where 0 is served first.
    pub priority: u8,
    /// Two or more, in an order that changes only when a link fails or recovers.
    pub hops: &'a [NextHop],
}

/// A link that a packet may take, and its queue.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct NextHop {
    /// The link.
    pub link: LinkId,
    /// Where it leads.
    pub to: Vertex,
    /// Its speed.
    pub rate: Rate,
    /// How many packets of any priority wait for it, besides the one being sent.
    pub waiting: u32,
    /// Their size.
    pub waiting_bytes: Bytes,
    /// How long this packet would wait, unless one of a higher priority comes.
    pub delay: SimTime,
}

/// Each packet takes a link at random.
pub(super) struct Spray;

impl Routing for Spray {
    fn choose(&self, fork: &Fork, _: &mut [u64; 4], rng: &mut Stream) -> usize {
        rng.random_range(0..fork.hops.len())
    }
}

/// A flow keeps its link until it pauses for `gap`, and then takes one of those with the shortest wait, at random.
pub(super) struct Flowlets {
    pub gap: SimTime,
}

impl Routing for Flowlets {
    fn choose(&self, fork: &Fork, [expiry, link, ..]: &mut [u64; 4], rng: &mut Stream) -> usize {
        let last = fork.hops.iter().position(|hop| u64::from(hop.link.0) == *link);
        let choice = last.filter(|_| fork.now.0 < *expiry).unwrap_or_else(|| {
            let least = fork.hops.iter().map(|hop| hop.delay).min();
            let mut best = (0..fork.hops.len()).filter(|&hop| Some(fork.hops[hop].delay) == least);
            let drawn = rng.random_range(0..best.clone().count());
            best.nth(drawn).unwrap_or(0)
        });
        (*expiry, *link) = ((fork.now + self.gap).0, fork.hops[choice].link.0.into());
        choice
    }

    fn has_flow_table(&self) -> bool {
        true
    }
}
