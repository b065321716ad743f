//! Decodes the headers of one frame, which may have been cut short by the capture.

use std::net::IpAddr;

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket};

use super::route::{Route, TCP, UDP};
use crate::units::Bytes;

/// What comes before the IP header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    /// With or without VLAN tags.
    Ethernet,
    /// `tcpdump -i any`, in its first form and its second.
    LinuxCooked,
    LinuxCooked2,
    /// The four bytes of a BSD loopback device.
    Loopback,
    Raw,
}

impl Link {
    /// The link of a pcap's `LINKTYPE_` number.
    pub(super) fn of_pcap(link_type: u16) -> Option<Self> {
        match link_type {
            1 => Some(Self::Ethernet),
            113 => Some(Self::LinuxCooked),
            276 => Some(Self::LinuxCooked2),
            0 | 108 => Some(Self::Loopback),
            12 | 14 | 101 | 228 | 229 => Some(Self::Raw),
            _ => None,
        }
    }

    fn slice(self, frame: &[u8]) -> Option<LaxSlicedPacket<'_>> {
        let cooked = |type_at: usize, length: usize| {
            Some(LaxSlicedPacket::from_ether_type(EtherType(u16_at(frame, type_at)?), frame.get(length..)?))
        };
        match self {
            Self::Ethernet => LaxSlicedPacket::from_ethernet(frame).ok(),
            Self::LinuxCooked => cooked(14, 16),
            Self::LinuxCooked2 => cooked(0, 20),
            Self::Loopback => LaxSlicedPacket::from_ip(frame.get(4..)?).ok(),
            Self::Raw => LaxSlicedPacket::from_ip(frame).ok(),
        }
    }
}

/// The part of a TCP header that places a segment in its stream.
#[derive(Debug, Clone, Copy)]
pub(super) struct Segment {
    pub(super) sequence: u32,
    pub(super) syn: bool,
    pub(super) ack: bool,
    pub(super) fin: bool,
}

/// An IP packet. Its sizes are those that it had on the wire.
pub(super) struct Packet<'a> {
    pub(super) route: Route,
    pub(super) ip_bytes: Bytes,
    /// What follows the TCP or UDP header, or else the IP header.
    pub(super) payload: Bytes,
    pub(super) segment: Option<Segment>,
    /// As much of a UDP payload as was captured.
    pub(super) datagram: &'a [u8],
    /// The same of a TCP payload.
    pub(super) stream_data: &'a [u8],
}

impl<'a> Packet<'a> {
    /// `None` if the frame is not IP, or too little of it was captured. It had `wire_length` bytes.
    pub(super) fn decode(link: Link, frame: &'a [u8], wire_length: u32) -> Option<Self> {
        let net = link.slice(frame)?.net?;
        let (header, src, dst, stated_length, has_ports): (_, IpAddr, IpAddr, _, _) = match &net {
            LaxNetSlice::Ipv4(ip) => {
                let header = ip.header();
                let (src, dst) = (header.source_addr().into(), header.destination_addr().into());
                (header.slice().as_ptr(), src, dst, header.total_len().into(), header.fragments_offset().value() == 0)
            }
            LaxNetSlice::Ipv6(ip) => {
                let header = ip.header();
                let (src, dst) = (header.source_addr().into(), header.destination_addr().into());
                let length = if header.payload_length() == 0 { 0 } else { 40 + usize::from(header.payload_length()) };
                (header.slice().as_ptr(), src, dst, length, !ip.is_payload_fragmented())
            }
            LaxNetSlice::Arp(_) => return None,
        };
        let inner = net.ip_payload_ref()?;
        let (protocol, transport) = (inner.ip_number.0, inner.payload);
        // Segmentation offload leaves the length at zero in packets that the network card has yet to cut up.
        let ip_length = match stated_length {
            0 => (wire_length as usize).checked_sub(header.addr() - frame.as_ptr().addr())?,
            stated => stated,
        };
        let inner_length = ip_length.checked_sub(transport.as_ptr().addr() - header.addr())?;

        let (header_length, segment, datagram) = match protocol {
            TCP if has_ports => {
                let &[_, _, _, _, a, b, c, d, _, _, _, _, words, flags] = transport.first_chunk()?;
                let sequence = u32::from_be_bytes([a, b, c, d]);
                let segment = Segment { sequence, syn: flags & 0x02 != 0, ack: flags & 0x10 != 0, fin: flags & 1 != 0 };
                (usize::from(words >> 4) * 4, Some(segment), &[][..])
            }
            UDP if has_ports => (8, None, transport.get(8..)?),
            _ => (0, None, &[][..]),
        };
        let ports = u16_at(transport, 0).zip(u16_at(transport, 2)).filter(|_| has_ports);
        Some(Self {
            route: Route::new(protocol, src, dst, ports.unwrap_or_default()),
            ip_bytes: Bytes(ip_length as u64),
            payload: Bytes(inner_length.checked_sub(header_length)? as u64),
            segment,
            datagram,
            stream_data: segment.and(transport.get(header_length..)).unwrap_or_default(),
        })
    }
}

fn u16_at(bytes: &[u8], offset: usize) -> Option<u16> {
    bytes.get(offset..)?.first_chunk().copied().map(u16::from_be_bytes)
}
