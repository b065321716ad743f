//! An attempt's input from HDFS and its output to it, each one block at a time.
//!
//! A local block is read step by step. A remote one, and each block that is written, is one transfer that runs beside
//! the steps, no faster than they compute, and a block group is several at once. The steps may be ahead by one step or
//! one slice of each transfer, whichever is more.

use serde::{Deserialize, Serialize};

use super::container::Container;
use crate::engine::mix;
use crate::hadoop::cluster::{DISK_REQUEST, FINEST_SLICE, OPENING};
use crate::hadoop::events::Ticket;
use crate::hadoop::hdfs::{self, Access, Source, Unavailable};
use crate::hadoop::mapreduce::messages::Purpose;
use crate::hadoop::mapreduce::task::{Assignment, Stage};
use crate::network::{Delivery, Slicing};
use crate::units::{Bytes, SimTime};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct HdfsStream {
    /// What the steps so far use or produce, and how much of that the current step waits for.
    needed: Bytes,
    awaited: Bytes,
    requested: Bytes,
    delivered: Bytes,
    /// A delivery is announced ahead of time. The latest begins at this byte, and is all there at this time.
    latest: (Bytes, SimTime),
    /// The nanoseconds that the latest step computes for each byte.
    pace: f32,
    /// How much the latest transfers deliver at a time.
    slice: Bytes,
    /// What they have yet to carry, with any parity.
    in_flight: Bytes,
    /// As in [`Access::spare_channels`].
    spare: Option<u8>,
}

impl HdfsStream {
    /// A step that moves `bytes` of the stream's `total` in `time` has started.
    #[inline]
    fn extend(&mut self, bytes: Bytes, time: SimTime, total: Bytes) {
        self.needed += bytes;
        self.awaited = if self.needed == total { total } else { self.needed - bytes.max(self.slice) };
        if bytes > Bytes::ZERO {
            self.pace = time.0 as f32 / bytes.0 as f32;
        }
    }

    #[inline]
    fn is_in_transfer(&self) -> bool {
        self.in_flight > Bytes::ZERO
    }

    /// The transfers will have carried `bytes` more `at` that time, and the stream gains in proportion.
    #[inline]
    fn deliver(&mut self, bytes: Bytes, at: SimTime) {
        let owed = self.requested - self.delivered;
        self.latest = (self.delivered, at.max(self.latest.1));
        self.delivered += if owed == self.in_flight { bytes } else { owed.portion(bytes.0, self.in_flight.0) };
        self.in_flight -= bytes;
    }

    #[inline]
    fn is_behind(&self) -> bool {
        self.delivered < self.awaited
    }

    /// When the bytes that the current step waits for are there, as far as they have been announced.
    #[inline]
    fn ready(&self) -> SimTime {
        if self.awaited > self.latest.0 { self.latest.1 } else { SimTime::ZERO }
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct HdfsStreams {
    input: HdfsStream,
    output: HdfsStream,
    /// The next block to read, and how much of it has been asked for.
    read: (u32, Bytes),
}

impl HdfsStreams {
    /// The bytes that have been read, and written.
    pub fn delivered(&self) -> (Bytes, Bytes) {
        (self.input.delivered, self.output.delivered)
    }

    /// A step of an attempt's `work` has started.
    #[inline]
    pub fn extend(&mut self, step: &Stage, work: &Assignment) {
        let pace = step.computing[0].max(step.least);
        self.input.extend(step.input, pace, work.input);
        self.output.extend(step.output, pace, work.output);
    }

    #[inline]
    pub fn are_behind(&self) -> bool {
        self.input.is_behind() || self.output.is_behind()
    }

    /// The share of the steps so far that counts as done. They are no more than two requests ahead of either stream.
    #[inline]
    pub fn kept_up(&self) -> f64 {
        let share = |stream: &HdfsStream| (stream.delivered + DISK_REQUEST * 2).0 as f64 / stream.needed.0 as f64;
        share(&self.input).min(share(&self.output)).min(1.0)
    }

    #[inline]
    pub fn ready(&self) -> SimTime {
        self.input.ready().max(self.output.ready())
    }

    /// Asks for whatever the steps so far need. A transfer starts no sooner than `start`.
    pub fn feed(&mut self, on: &mut Container, start: SimTime) -> Result<(), Unavailable> {
        let start = start.max(on.cx.now() + OPENING);
        self.write_next_block(on, start)?;
        while !self.input.is_in_transfer() && self.input.requested < self.input.needed {
            self.read_on(on, start)?;
        }
        Ok(())
    }

    fn read_on(&mut self, on: &mut Container, start: SimTime) -> Result<(), Unavailable> {
        let ((part, done), now) = (self.read, on.cx.now());
        let read = &on.work.reads[part as usize];
        let (block, rest) = (read.block(), read.offset + done..read.offset + read.bytes);
        let mut bytes = read.bytes - done;
        match hdfs::read(on.cluster, on.cx.rng(), block, rest, on.work.node, now)? {
            Source::Local => {
                bytes = bytes.min(self.input.needed - self.input.requested);
                let served = on.use_disk(block.name, bytes);
                on.progress.wait_until(served);
                self.input.delivered += bytes;
            }
            Source::Remote(access) => self.stream(on, Purpose::Read, access, start),
        }
        self.input.requested += bytes;
        self.read = if done + bytes == read.bytes { (part + 1, Bytes::ZERO) } else { (part, done + bytes) };
        Ok(())
    }

    fn write_next_block(&mut self, on: &mut Container, start: SimTime) -> Result<(), Unavailable> {
        let (output, total) = (self.output, on.work.output);
        if output.is_in_transfer()
            || output.needed == Bytes::ZERO
            || output.requested > output.needed
            || output.requested == total
        {
            return Ok(());
        }
        let (conf, now) = (&on.work.unpacked.get(on.cluster.jobs).conf, on.cx.now());
        let unwritten = (mix(on.work.name, output.requested.0), output.requested..total);
        let access = hdfs::write(on.cluster, on.cx.rng(), conf.output_storage(), unwritten, on.work.node, now)?;
        on.replication.note_write(on.cx.step(), on.cx.now(), on.cluster, &access);
        self.output.requested += access.bytes;
        self.stream(on, Purpose::Write, access, start);
        Ok(())
    }

    fn stream(&mut self, on: &mut Container, purpose: Purpose, access: Access, start: SimTime) {
        let total = if purpose == Purpose::Read { on.work.input } else { on.work.output };
        let (stream, slicing) = (self.stream_for(purpose), Slicing { stream: total, finest: FINEST_SLICE });
        let sizes = access.channels.iter().map(|channel| channel.bytes);
        let longest = sizes.clone().fold(Bytes(1), Bytes::max);
        stream.slice = access.bytes.portion(
            on.cluster.network.delivery_size(longest, slicing, on.hardware.are_disks_contended()).0,
            longest.0,
        );
        (stream.in_flight, stream.spare) = (sizes.sum(), access.spare_channels());
        let least_duration = SimTime((access.bytes.0 as f32 * stream.pace) as u64);
        for transfer in access.into_transfers(start, least_duration, slicing, on.ticket(purpose)) {
            on.start(transfer);
        }
    }

    #[inline]
    fn stream_for(&mut self, purpose: Purpose) -> &mut HdfsStream {
        if purpose == Purpose::Read { &mut self.input } else { &mut self.output }
    }

    pub fn receive(
        &mut self,
        on: &mut Container,
        purpose: Purpose,
        delivery: &Delivery<Ticket>,
    ) -> Result<(), Unavailable> {
        let stream = self.stream_for(purpose);
        stream.deliver(delivery.bytes, delivery.at);
        let (is_done, at) = (!stream.is_in_transfer(), stream.latest.1);
        if is_done { self.feed(on, at) } else { Ok(()) }
    }

    /// A striped write goes on without a broken transfer's block. Of any other, the rest comes from the nodes that are
    /// left, or goes down a new pipeline.
    pub fn resume(&mut self, on: &mut Container, purpose: Purpose, undelivered: Bytes) -> Result<(), Unavailable> {
        let stream = self.stream_for(purpose);
        if let Some(spare) = stream.spare {
            stream.spare = Some(spare.checked_sub(1).ok_or(Unavailable)?);
            stream.deliver(undelivered, on.cx.now());
            return self.feed(on, on.cx.now());
        }
        if stream.in_flight > undelivered {
            let own = on.ticket(purpose);
            on.network.abort(&on.cluster.network, |ticket, _| *ticket == own, on.cx);
        }
        let owed = stream.requested - stream.delivered;
        (stream.requested, stream.in_flight) = (stream.delivered, Bytes::ZERO);
        if purpose == Purpose::Read {
            let part = self.read.0 - 1;
            self.read = (part, on.work.reads[part as usize].bytes - owed);
        }
        self.feed(on, on.cx.now())
    }
}
