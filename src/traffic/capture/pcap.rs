//! Streams a pcap or pcapng file through one buffer, and hands each packet to the tally that it belongs in.

use std::cell::OnceCell;
use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use pcap_parser::traits::{PcapNGPacketBlock, PcapReaderIterator};
use pcap_parser::{Block, LegacyPcapReader, Linktype, PcapBlockOwned, PcapError, PcapNGReader};

use super::evidence::Evidence;
use super::packet::{Link, Packet};
use super::requests::Requests;
use super::route::WireFlow;
use super::sflow::Collector;
use super::{Source, SourceFormat, Span};
use crate::error::InputError;
use crate::io::decode;
use crate::units::{Bytes, SimTime};

/// Eight times the largest packet that Linux builds.
const BUFFER: usize = 4 << 20;
const MAX_INTERFACES: usize = 1 << 16;
const MICROSECONDS: u8 = 6;
const NANOSECONDS: u8 = 9;

/// The two kinds of capture file.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Pcap,
    Pcapng,
}

impl Layout {
    /// That of a file that starts so, in either byte order.
    pub(super) fn of(start: &[u8]) -> Option<Self> {
        let word = *start.first_chunk()?;
        [u32::from_le_bytes(word), u32::from_be_bytes(word)].into_iter().find_map(|magic| match magic {
            0xa1b2_c3d4 | 0xa1b2_3c4d | 0xa1b2_cd34 => Some(Self::Pcap),
            0x0a0d_0d0a => Some(Self::Pcapng),
            _ => None,
        })
    }

    /// The first read from `input` must give the file's whole header.
    fn blocks(self, input: impl Read + 'static) -> Option<Box<dyn PcapReaderIterator>> {
        Some(match self {
            Self::Pcap => Box::new(LegacyPcapReader::new(BUFFER, input).ok()?),
            Self::Pcapng => Box::new(PcapNGReader::new(BUFFER, input).ok()?),
        })
    }
}

/// Reads up to the end, or with a warning up to where the file is cut off or damaged.
pub(super) fn read(
    path: &Path,
    layout: Layout,
    input: impl Read + 'static,
    evidence: &mut Evidence,
) -> Result<(), InputError> {
    let refusal = Rc::new(OnceCell::new());
    let mut blocks = layout.blocks(Watched { input, refusal: refusal.clone() }).ok_or_else(|| {
        InputError::new("the capture's header is cut off or damaged").at(path.display()).remedy("copy the file again")
    })?;
    let mut reader = Reader {
        path,
        evidence,
        interfaces: Vec::new(),
        packets: Source::new(path, SourceFormat::Pcap),
        collector: Collector::new(path),
        requests: Requests::default(),
        undecoded: 0,
    };
    let flaw = loop {
        if matches!(layout, Layout::Pcapng) && is_short_process_block(blocks.data()) {
            break Some("damaged");
        }
        match blocks.next() {
            Ok((length, block)) => {
                reader.block(&block)?;
                blocks.consume_noshift(length);
            }
            Err(PcapError::Eof) => break None,
            Err(PcapError::Incomplete(_)) => {
                if blocks.refill().is_err() {
                    break Some("cut off");
                }
            }
            Err(PcapError::UnexpectedEof) => break Some("cut off"),
            Err(_) => break Some("damaged"),
        }
    };
    if let Some(refusal) = refusal.get() {
        return Err(refusal.clone().at(path.display()));
    }
    if let Some(flaw) = flaw {
        let (path, offset) = (path.display(), blocks.consumed());
        reader.evidence.stopped_at(format_args!("{path}: the capture is {flaw} at byte {offset}"));
    }
    reader.finish();
    Ok(())
}

/// Keeps the error of a gzip bomb, which the parser would pass on as any failed read.
struct Watched<R> {
    input: R,
    refusal: Rc<OnceCell<InputError>>,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect_err(|error| {
            if decode::is_bomb(error) {
                self.refusal.get_or_init(|| decode::broken(error));
            }
        })
    }
}

/// Whether the next block is Apple's process block, and too short for any block. pcap-parser 0.17 overflows on that.
fn is_short_process_block(next: &[u8]) -> bool {
    matches!(next, [1, 0, 0, 0x80, 0..12, 0, 0, 0, ..] | [0x80, 0, 0, 1, 0, 0, 0, 0..12, ..])
}

/// Where packets were captured, which says how to read them.
struct Interface {
    link_type: u16,
    ticks_per_second: u64,
    offset_seconds: i64,
}

impl Interface {
    /// A tick is ten to the minus `resolution` seconds or, with the top bit set, two to the minus the rest.
    fn new(link_type: Linktype, resolution: u8, offset_seconds: i64) -> Self {
        let base: u64 = if resolution & 0x80 == 0 { 10 } else { 2 };
        let ticks_per_second = base.saturating_pow((resolution & 0x7f).into());
        // The upper half of the field tells of the frame check sequence.
        Self { link_type: link_type.0 as u16, ticks_per_second, offset_seconds }
    }

    /// `None` for a time that a table cannot hold.
    fn time(&self, ticks: u64) -> Option<SimTime> {
        let fraction = SimTime::secs(1).portion(ticks % self.ticks_per_second, self.ticks_per_second);
        let seconds = (ticks / self.ticks_per_second).checked_add_signed(self.offset_seconds)?;
        Some(SimTime::secs(seconds) + fraction).filter(|&time| time <= SimTime::LIMIT)
    }
}

struct Reader<'a> {
    path: &'a Path,
    evidence: &'a mut Evidence,
    interfaces: Vec<Interface>,
    packets: Source,
    collector: Collector,
    requests: Requests,
    undecoded: u64,
}

impl Reader<'_> {
    fn block(&mut self, block: &PcapBlockOwned) -> Result<(), InputError> {
        match block {
            PcapBlockOwned::LegacyHeader(header) => {
                let resolution = if header.is_nanosecond_precision() { NANOSECONDS } else { MICROSECONDS };
                self.interfaces.push(Interface::new(header.network, resolution, 0));
            }
            PcapBlockOwned::Legacy(record) => {
                let ticks_per_second = self.interfaces[0].ticks_per_second;
                let ticks = u64::from(record.ts_sec) * ticks_per_second + u64::from(record.ts_usec);
                self.frame(0, Some(ticks), record.data, record.origlen)?;
            }
            PcapBlockOwned::NG(Block::SectionHeader(_)) => self.interfaces.clear(),
            PcapBlockOwned::NG(Block::InterfaceDescription(found)) if self.interfaces.len() < MAX_INTERFACES => {
                self.interfaces.push(Interface::new(found.linktype, found.if_tsresol, found.if_tsoffset));
            }
            PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => {
                let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
                self.frame(packet.if_id as usize, Some(ticks), packet.packet_data(), packet.origlen)?;
            }
            PcapBlockOwned::NG(Block::SimplePacket(packet)) => {
                self.frame(0, None, packet.packet_data(), packet.origlen)?;
            }
            PcapBlockOwned::NG(_) => {}
        }
        self.evidence.check_size(self.path)
    }

    fn frame(&mut self, interface: usize, ticks: Option<u64>, frame: &[u8], length: u32) -> Result<(), InputError> {
        let interface = self.interfaces.get(interface);
        let link = interface.and_then(|interface| Link::of_pcap(interface.link_type));
        if let ([only], None) = (self.interfaces.as_slice(), link)
            && interface.is_some()
        {
            return Err(InputError::new(format_args!("link type {} is not supported", only.link_type))
                .at(self.path.display())
                .remedy("capture on an Ethernet interface, or with `tcpdump -i any`"));
        }
        let Some(packet) = link.and_then(|link| Packet::decode(link, frame, length)) else {
            self.undecoded += 1;
            return Ok(());
        };
        let time = interface.zip(ticks).and_then(|(interface, ticks)| interface.time(ticks));
        if self.collector.take(&packet, time, &mut self.evidence.sightings) {
            return Ok(());
        }
        self.packets.count(packet.payload);
        if let Some(request) = self.requests.read(packet.route, packet.stream_data) {
            self.evidence.note_request(packet.route, time, &request);
        }
        match packet.segment {
            Some(segment) => self.evidence.streams.add(packet.route, time, segment, packet.payload),
            None if packet.payload == Bytes::ZERO => {}
            None => {
                let flow = WireFlow::counted(packet.route, time.map(Span::at), packet.payload, packet.payload, 1);
                let observer = self.evidence.sightings.observer(b"");
                self.evidence.sightings.add(observer, flow);
            }
        }
        Ok(())
    }

    fn finish(self) {
        let has_sflow = self.collector.finish(self.evidence);
        if self.packets.records > 0 || !has_sflow {
            self.evidence.sources.push(Source { left_out: self.undecoded, ..self.packets });
        }
    }
}

/// Whether the file starts as a pcap or pcapng does.
pub(super) fn holds_packets(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && decode::bytes(path).is_ok_and(|mut bytes| bytes.read_exact(&mut start).is_ok())
        && Layout::of(&start).is_some()
}
