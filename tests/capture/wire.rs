//! Makes synthetic packets, sFlow datagrams and capture files. An ignored test has tshark read them too.

use std::net::{IpAddr, SocketAddr};

pub const FIN: u8 = 0x01;
pub const SYN: u8 = 0x02;
pub const ACK: u8 = 0x10;
/// The payload of a full segment.
pub const MSS: u32 = 1400;
/// When captures start, in microseconds of Unix time.
pub const EPOCH: u64 = 1_700_000_000_000_000;

/// The headers of an IP packet, and how many bytes follow them.
#[derive(Clone)]
pub struct Packet {
    pub headers: Vec<u8>,
    pub payload: u32,
}

fn ip(src: IpAddr, dst: IpAddr, protocol: u8, transport: &[u8], payload: u32) -> Packet {
    let length = transport.len() as u16 + payload as u16;
    let header = match (src, dst) {
        (IpAddr::V4(src), IpAddr::V4(dst)) => {
            let length = (20 + length).to_be_bytes();
            [&[0x45, 0, length[0], length[1], 0, 0, 0x40, 0, 64, protocol, 0, 0][..], &src.octets(), &dst.octets()]
                .concat()
        }
        (IpAddr::V6(src), IpAddr::V6(dst)) => {
            [&[0x60, 0, 0, 0][..], &length.to_be_bytes(), &[protocol, 64], &src.octets(), &dst.octets()].concat()
        }
        _ => panic!("the addresses are of two families"),
    };
    Packet { headers: [&header, transport].concat(), payload }
}

/// One direction of a connection.
#[derive(Clone, Copy)]
pub struct Route(pub SocketAddr, pub SocketAddr);

pub fn route(src: &str, dst: &str) -> Route {
    Route(src.parse().unwrap(), dst.parse().unwrap())
}

impl Route {
    pub fn back(self) -> Self {
        Self(self.1, self.0)
    }

    fn ports(self) -> Vec<u8> {
        [self.0.port().to_be_bytes(), self.1.port().to_be_bytes()].concat()
    }

    pub fn segment(self, sequence: u32, flags: u8, payload: u32) -> Packet {
        let rest = [0, 0, 0, 0, 5 << 4, flags, 0xff, 0xff, 0, 0, 0, 0];
        ip(self.0.ip(), self.1.ip(), 6, &[&self.ports()[..], &sequence.to_be_bytes(), &rest].concat(), payload)
    }

    /// A segment whose payload is `data`.
    pub fn saying(self, sequence: u32, data: &[u8]) -> Packet {
        let header = self.segment(sequence, ACK, 0).headers;
        ip(self.0.ip(), self.1.ip(), 6, &[&header[header.len() - 20..], data].concat(), 0)
    }

    pub fn datagram(self, data: &[u8]) -> Packet {
        let length = (8 + data.len() as u16).to_be_bytes();
        ip(self.0.ip(), self.1.ip(), 17, &[&self.ports()[..], &length, &[0, 0], data].concat(), 0)
    }

    /// `bytes` in full segments, numbered from `first`.
    pub fn data(self, first: u32, bytes: u32) -> impl Iterator<Item = Packet> {
        (0..bytes)
            .step_by(MSS as usize)
            .map(move |sent| self.segment(first.wrapping_add(sent), ACK, MSS.min(bytes - sent)))
    }

    /// A whole connection, in which the client sends `request` bytes and gets `reply`. Both count from `initial`.
    pub fn connection(self, initial: u32, request: u32, reply: u32) -> Vec<Packet> {
        let first = initial.wrapping_add(1);
        let mut packets = vec![self.segment(initial, SYN, 0), self.back().segment(initial, SYN | ACK, 0)];
        packets.extend(self.data(first, request).chain(self.back().data(first, reply)));
        packets.push(self.segment(first.wrapping_add(request), FIN | ACK, 0));
        packets.push(self.back().segment(first.wrapping_add(reply), FIN | ACK, 0));
        packets
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Link {
    Ethernet,
    Vlan,
    TwoVlans,
    Cooked,
    Cooked2,
    Raw,
}

impl Link {
    pub const ALL: [Self; 6] = [Self::Ethernet, Self::Vlan, Self::TwoVlans, Self::Cooked, Self::Cooked2, Self::Raw];

    fn number(self) -> u32 {
        match self {
            Self::Ethernet | Self::Vlan | Self::TwoVlans => 1,
            Self::Cooked => 113,
            Self::Cooked2 => 276,
            Self::Raw => 101,
        }
    }

    /// The frame's first `snap` bytes, and its whole length.
    fn frame(self, packet: &Packet, snap: usize) -> (Vec<u8>, u32) {
        let kind: &[u8] = if packet.headers[0] >> 4 == 4 { &[0x08, 0] } else { &[0x86, 0xdd] };
        let mut frame = match self {
            Self::Ethernet => [&[2; 12], kind].concat(),
            Self::Vlan => [&[2; 12][..], &[0x81, 0, 0, 7], kind].concat(),
            Self::TwoVlans => [&[2; 12][..], &[0x88, 0xa8, 0, 9, 0x81, 0, 0, 7], kind].concat(),
            Self::Cooked => [&[0, 0, 0, 1, 0, 6][..], &[2; 8], kind].concat(),
            Self::Cooked2 => [kind, &[0, 0, 0, 0, 0, 2, 0, 1, 0, 6], &[2; 8]].concat(),
            Self::Raw => Vec::new(),
        };
        frame.extend(&packet.headers);
        let length = frame.len() + packet.payload as usize;
        frame.resize(length.min(snap), 0);
        (frame, length as u32)
    }
}

/// How a capture is saved.
#[derive(Debug, Clone, Copy)]
pub struct Format {
    pub link: Link,
    pub is_pcapng: bool,
    pub is_big_endian: bool,
    pub has_nanoseconds: bool,
    pub snap: usize,
}

/// What `tcpdump -s 128` writes.
pub const PCAP: Format =
    Format { link: Link::Ethernet, is_pcapng: false, is_big_endian: false, has_nanoseconds: false, snap: 128 };
/// The same with whole packets.
pub const WHOLE: Format = Format { snap: 65535, ..PCAP };

impl Format {
    /// Every link, layout, byte order and resolution.
    pub fn all() -> impl Iterator<Item = Self> {
        let with = |link, bits: u8| Self {
            link,
            is_pcapng: bits & 1 != 0,
            is_big_endian: bits & 2 != 0,
            has_nanoseconds: bits & 4 != 0,
            ..PCAP
        };
        Link::ALL.into_iter().flat_map(move |link| (0..8).map(move |bits| with(link, bits)))
    }

    fn words(self, words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| if self.is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() }).collect()
    }

    /// The word that is written as these two numbers of 16 bits.
    fn halves(self, first: u32, second: u32) -> u32 {
        if self.is_big_endian { first << 16 | second } else { second << 16 | first }
    }

    fn block(self, kind: u32, fields: &[u32], data: &[u8]) -> Vec<u8> {
        let length = (12 + 4 * fields.len() + padded(data).len()) as u32;
        [self.words(&[kind, length]), self.words(fields), padded(data), self.words(&[length])].concat()
    }

    pub fn header(self) -> Vec<u8> {
        let (link, snap) = (self.link.number(), self.snap as u32);
        if !self.is_pcapng {
            let magic = if self.has_nanoseconds { 0xa1b2_3c4d } else { 0xa1b2_c3d4 };
            return self.words(&[magic, self.halves(2, 4), 0, 0, snap, link]);
        }
        let resolution = [if self.has_nanoseconds { 9 } else { 6 }, 0, 0, 0, 0, 0, 0, 0];
        let section = self.block(0x0a0d_0d0a, &[0x1a2b_3c4d, self.halves(1, 0), u32::MAX, u32::MAX], &[]);
        [section, self.block(1, &[self.halves(link, 0), snap, self.halves(9, 1)], &resolution)].concat()
    }

    pub fn record(self, microseconds: u64, packet: &Packet) -> Vec<u8> {
        let (frame, length) = self.link.frame(packet, self.snap);
        let scale = if self.has_nanoseconds { 1000 } else { 1 };
        if self.is_pcapng {
            let ticks = microseconds * scale;
            return self.block(6, &[0, (ticks >> 32) as u32, ticks as u32, frame.len() as u32, length], &frame);
        }
        let (seconds, fraction) = (microseconds / 1_000_000, microseconds % 1_000_000 * scale);
        [self.words(&[seconds as u32, fraction as u32, frame.len() as u32, length]), frame].concat()
    }

    /// A file of packets that are a millisecond apart, from `start` microseconds.
    pub fn file_from(self, start: u64, packets: &[Packet]) -> Vec<u8> {
        let records = packets.iter().zip(0..).flat_map(|(packet, index)| self.record(start + 1000 * index, packet));
        self.header().into_iter().chain(records).collect()
    }

    pub fn file(self, packets: &[Packet]) -> Vec<u8> {
        self.file_from(EPOCH, packets)
    }
}

fn padded(data: &[u8]) -> Vec<u8> {
    [data, &[0; 3][..data.len().next_multiple_of(4) - data.len()]].concat()
}

fn xdr(words: &[u32], data: &[u8]) -> Vec<u8> {
    [Format { is_big_endian: true, ..PCAP }.words(words), padded(data)].concat()
}

fn tagged(format: u32, body: &[u8]) -> Vec<u8> {
    xdr(&[format, body.len() as u32], body)
}

/// An sFlow record with the start of a packet's frame.
pub fn header_record(packet: &Packet) -> Vec<u8> {
    let (frame, length) = Link::Vlan.frame(packet, 126);
    tagged(1, &xdr(&[1, length + 4, 4, frame.len() as u32], &frame))
}

/// An sFlow record with the fields of a TCP packet of `length` bytes.
pub fn fields_record(route: Route, length: u32) -> Vec<u8> {
    let octets = |end: SocketAddr| match end.ip() {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    };
    let rest = xdr(&[route.0.port().into(), route.1.port().into(), ACK.into(), 0], &[]);
    let body = xdr(&[length, 6], &[octets(route.0), octets(route.1), rest].concat());
    tagged(if route.0.is_ipv4() { 3 } else { 4 }, &body)
}

pub fn flow_sample(rate: u32, record: &[u8]) -> Vec<u8> {
    tagged(1, &xdr(&[1, 5, rate, 0, 0, 5, 6, 1], record))
}

pub fn expanded_flow_sample(rate: u32, record: &[u8]) -> Vec<u8> {
    tagged(3, &xdr(&[1, 0, 5, rate, 0, 0, 0, 5, 0, 6, 1], record))
}

pub fn counter_sample() -> Vec<u8> {
    tagged(2, &xdr(&[1, 5, 1], &tagged(1, &[0; 88])))
}

/// Datagram `number` of the agent 192.0.2.`agent`.
pub fn sflow(agent: u8, number: u32, samples: &[Vec<u8>]) -> Packet {
    let address = u32::from_be_bytes([192, 0, 2, agent]);
    let datagram = xdr(&[5, 1, address, 0, number, 1000, samples.len() as u32], &samples.concat());
    route("192.0.2.1:40000", "192.0.2.200:6343").datagram(&datagram)
}
