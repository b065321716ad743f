//! The one interface through which anything uses the network.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Network, NetworkSettings};
use crate::engine::Context;
use crate::engine::state::{Cell, Step};
use crate::units::{Bytes, HostId, SimTime};

/// Bytes to move along a chain of hosts, each of which forwards while it receives.
#[derive(Debug, Clone)]
pub(crate) struct Transfer<T> {
    /// The sender, then each receiver. A lone host uses only its disks.
    pub hosts: SmallVec<[HostId; 4]>,
    pub bytes: Bytes,
    /// Now or later. The sooner a transfer is announced, the fewer rollbacks it causes.
    pub start: SimTime,
    /// The disks that read or write every byte, and so can hold the transfer back.
    pub disks: SmallVec<[DiskId; 4]>,
    /// The seeks that each of those disks makes.
    pub seeks: u32,
    /// The time that the sender needs to produce the bytes, or the receiver to use them.
    pub least_duration: SimTime,
    pub slicing: Slicing,
    /// Traffic is counted in four classes.
    pub class: u8,
    /// Comes back with each delivery and record.
    pub ticket: T,
}

/// A longer stream has slices larger in proportion, so it costs no more events.
const LONGEST_FINE_STREAM: Bytes = Bytes::mib(512);

/// What the flow model needs to know to choose a transfer's slices.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Slicing {
    /// The size of the whole stream that the transfer is part of. A long stream needs no fine slices.
    pub stream: Bytes,
    /// The smallest slice that is worth its events to the caller. Zero leaves that to `network.min_slices`.
    pub finest: Bytes,
}

impl Slicing {
    /// One slice, whatever the size.
    pub const WHOLE: Self = Self { stream: Bytes::MAX, finest: Bytes::MAX };

    /// For a flow whose own time is a result: a row of a flow list, or one that is drawn from a traffic model.
    pub fn timed(bytes: Bytes) -> Self {
        Self { stream: bytes, finest: Bytes::ZERO }
    }

    #[inline]
    pub fn is_timed(self) -> bool {
        self.finest == Bytes::ZERO
    }

    /// How many slices `bytes` make, if they are of `slice` or, in a long stream, larger in proportion.
    pub fn count(self, bytes: Bytes, slice: Bytes) -> u64 {
        let coarsening = (self.stream.max(bytes).0 as f64 / LONGEST_FINE_STREAM.0 as f64).max(1.0);
        bytes.0.div_ceil(slice.scale(coarsening).0)
    }
}

/// How many pieces the packet model delivers `bytes` in.
pub(crate) fn slice_count(bytes: Bytes, slicing: Slicing, settings: &NetworkSettings) -> u64 {
    if bytes <= slicing.finest {
        return 1;
    }
    slicing.count(bytes, settings.slice).max(bytes.0.div_ceil(slicing.finest.0.max(1)).min(4))
}

/// A piece of a transfer has arrived at its last host, or is about to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Delivery<T> {
    pub ticket: T,
    pub bytes: Bytes,
    /// Now, or a little later: the network tells as soon as it knows.
    pub at: SimTime,
    pub is_last: bool,
    pub held_by: HeldBy,
}

/// What was the slowest to serve a piece of a transfer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HeldBy {
    Links,
    Disks,
    /// Those of a node that is slower than its kind.
    SlowDisks,
}

/// One hop of a transfer that has ended or was aborted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct HopEnded<T> {
    pub ticket: T,
    pub class: u8,
    /// Its place in the transfer, from 0.
    pub hop: u8,
    pub src: HostId,
    pub dst: HostId,
    pub bytes: Bytes,
    pub start: SimTime,
    pub finish: SimTime,
    /// The least time that the hop's path allows for those bytes.
    pub ideal: SimTime,
    /// Whether it was not aborted.
    pub is_whole: bool,
    pub retransmissions: u32,
}

/// A transfer that has ended, in either model.
pub(super) struct Concluded<'a, T> {
    pub ticket: T,
    pub class: u8,
    pub hosts: &'a [HostId],
    pub connection: u64,
    /// What was delivered.
    pub bytes: Bytes,
    pub start: SimTime,
    pub is_whole: bool,
    /// By hop, the segments that went again. Hops beyond its end had none.
    pub resent: &'a [u32],
}

impl<T: Copy> Concluded<'_, T> {
    /// Counts each of its hops, and emits them if they are recorded.
    #[inline]
    pub fn report<E, F: From<HopEnded<T>>>(
        self,
        network: &Network,
        finish: SimTime,
        ended: &mut Cell<Ended>,
        cx: &mut Context<E, F>,
    ) {
        let Self { ticket, class, hosts, connection, bytes, start, is_whole, resent } = self;
        for (place, hop) in hosts.windows(2).enumerate() {
            ended.get_mut(cx.step()).add(bytes, start, finish);
            if network.records_hops {
                let (src, dst, hop) = (hop[0], hop[1], place.try_into().unwrap_or(u8::MAX));
                let ideal = network.ideal_time((src, dst, connection), bytes);
                let retransmissions = resent.get(place).copied().unwrap_or(0);
                cx.emit(HopEnded {
                    ticket,
                    class,
                    hop,
                    src,
                    dst,
                    bytes,
                    start,
                    finish,
                    ideal,
                    is_whole,
                    retransmissions,
                });
            }
        }
    }
}

/// What has been delivered of the transfers that a site started, counted hop by hop.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Carried {
    pub by_class: [Bytes; 4],
    pub cross_rack: Bytes,
}

/// The hops that have ended, of the transfers that a site started.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Ended {
    pub hops: u64,
    /// Those with both bytes and a duration, and the sum of their bits a second.
    pub timed_hops: u64,
    pub throughput_sum: f64,
    pub last_finish: SimTime,
}

impl Ended {
    #[inline]
    pub fn add(&mut self, bytes: Bytes, start: SimTime, finish: SimTime) {
        self.hops += 1;
        self.last_finish = self.last_finish.max(finish);
        if bytes > Bytes::ZERO && finish > start {
            self.timed_hops += 1;
            self.throughput_sum += bytes.0 as f64 * 8.0 / (finish - start).as_secs_f64();
        }
    }
}

/// One disk of one host.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct DiskId(u32);

impl DiskId {
    /// No host has a disk of this number.
    const CACHE: u8 = u8::MAX;
    const SERVER: u32 = 1 << 31;

    /// Stands for a host's disks when they read ahead or write behind: one of them does the work, but nobody waits for
    /// it while the cache has room.
    pub fn cache_of(host: HostId) -> Self {
        Self::new(host, Self::CACHE)
    }

    pub fn is_cache(self) -> bool {
        self.number() == Self::CACHE
    }

    /// Stands for a host's server of shuffle data, which queues requests as a disk does.
    pub fn shuffle_server(host: HostId) -> Self {
        Self(Self::SERVER | host.0 << 8)
    }

    pub fn is_shuffle_server(self) -> bool {
        self.0 >= Self::SERVER
    }

    pub fn new(host: HostId, number: u8) -> Self {
        Self(host.0 << 8 | u32::from(number))
    }

    pub fn host(self) -> HostId {
        HostId((self.0 & !Self::SERVER) >> 8)
    }

    pub fn number(self) -> u8 {
        self.0 as u8
    }
}

/// The disks of a site's hosts.
pub(crate) trait Disks {
    /// Queues a request, and says when it will have been served.
    fn request(&mut self, step: Step, now: SimTime, disk: DiskId, bytes: Bytes, seeks: u32) -> SimTime;

    /// Whether the site's requests have lately had to wait so often that it matters how they take turns.
    fn are_contended(&self) -> bool;

    /// Whether a disk's node is slower than its kind.
    fn is_slow(&self, disk: DiskId) -> bool;
}
