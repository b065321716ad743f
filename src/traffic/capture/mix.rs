//! The traffic mix, as text: Keddah's Table 2 for one capture, and what the capture cannot tell.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};

use super::{Capture, FlowTable, Kind, Owners, Source, SourceFormat, Span};
use crate::display::numbers::thousands;
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::display::words::count;
use crate::units::Bytes;

impl Display for Capture {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.sources.iter().try_for_each(|source| writeln!(f, "{source}"))?;
        writeln!(f)?;
        let unlogged = self.unlogged();
        write_mix(f, &self.table, unlogged.is_empty())?;
        writeln!(f)?;
        if !unlogged.is_empty() {
            writeln!(
                f,
                "No mix is given, since the logs hold no {} and may not show them. Hadoop 2 and 3 log reads only \
                 at DEBUG, and shuffles never; Hadoop 1 logs shuffles in the TaskTracker's log. Capture packets or flow \
                 records too.",
                unlogged.join(" or ")
            )?;
        }
        write_notes(f, &self.table)
    }
}

impl Capture {
    /// The kinds of data of which there are none, if only logs could have told of them.
    fn unlogged(&self) -> Vec<&'static str> {
        let is_log = |source: &Source| matches!(source.format, SourceFormat::Clienttrace | SourceFormat::Sockets);
        let kinds = [(Kind::HdfsRead, "reads"), (Kind::Shuffle, "shuffles"), (Kind::HdfsWrite, "writes")];
        let missing = kinds.into_iter().filter(|&(kind, _)| self.table.total(kind).flows == 0);
        if self.sources.iter().all(is_log) { missing.map(|(_, name)| name).collect() } else { Vec::new() }
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (format, records, measure) = match self.format {
            SourceFormat::Pcap => ("packet capture", "packet", Some(" of payload")),
            SourceFormat::Sflow => ("sFlow", "sample", Some(" of IP packets, scaled by the sampling rate")),
            SourceFormat::Sflowtool => ("sflowtool", "sample", Some(" of IP packets, scaled by the sampling rate")),
            SourceFormat::Nfdump => ("nfdump", "record", Some(" of IP packets")),
            SourceFormat::Clienttrace => ("clienttrace", "transfer", Some("")),
            SourceFormat::Table => ("flow table", "flow", Some("")),
            SourceFormat::Sockets => ("socket owners", "socket", None),
        };
        write!(f, "{}: {format}, {}", self.path.display(), count(self.records, records))?;
        if let Some(measure) = measure {
            write!(f, ", {} bytes{measure}", self.bytes.0)?;
        }
        if self.left_out > 0 {
            write!(f, "; {} left out as not IP or cut short", thousands(self.left_out))?;
        }
        Ok(())
    }
}

fn write_mix(f: &mut Formatter<'_>, table: &FlowTable, has_shares: bool) -> fmt::Result {
    let totals = Kind::ALL.map(|kind| (kind, table.total(kind)));
    let all: Bytes = totals.iter().map(|(_, total)| total.bytes).sum();
    let hadoop = all - table.total(Kind::Other).bytes;
    let share = |part: Bytes, whole: Bytes| match whole {
        Bytes(1..) if has_shares => format!("{:.3}", part.0 as f64 / whole.0 as f64),
        _ => "-".to_owned(),
    };
    let mut mix = TextTable::new([Left(10), Right(8), Right(15), Right(0)]);
    mix.row(["kind", "flows", "bytes", "of all", "of Hadoop"]);
    let mut row = |name: &str, flows: String, bytes: Bytes, of_hadoop: String| {
        mix.row([name.to_owned(), flows, bytes.0.to_string(), share(bytes, all), of_hadoop]);
    };
    for (kind, total) in totals {
        let of_hadoop = share(total.bytes, if kind == Kind::Other { Bytes::ZERO } else { hadoop });
        row(kind.name(), total.flows.to_string(), total.bytes, of_hadoop);
    }
    row("total", table.flows.len().to_string(), all, share(hadoop, hadoop));
    write!(f, "{mix}")
}

fn write_notes(f: &mut Formatter<'_>, table: &FlowTable) -> fmt::Result {
    let flows = &table.flows;
    if flows.is_empty() {
        return writeln!(f, "The files hold no traffic.");
    }
    let has_hadoop = flows.iter().any(|flow| flow.kind != Kind::Other);
    let chosen = || flows.iter().filter(|flow| !has_hadoop || flow.kind != Kind::Other);
    let hosts: HashSet<_> = chosen().flat_map(|flow| [&flow.src, &flow.dst]).collect();
    write!(
        f,
        "{} involves {}",
        if has_hadoop { "Hadoop's traffic" } else { "The traffic" },
        count(hosts.len() as u64, "host")
    )?;
    match chosen().filter_map(|flow| flow.span).reduce(Span::union) {
        Some(span) => writeln!(f, " over {:.3} s.", span.duration().as_secs_f64())?,
        None => writeln!(f, ".")?,
    }
    let untimed = flows.iter().filter(|flow| flow.span.is_none()).count() as u64;
    if untimed > 0 {
        writeln!(
            f,
            "No timestamps on {}: start times, durations and traffic over time are not known, and connections that \
             used the same ports are one flow.",
            count(untimed, "flow")
        )?;
    }
    let local: Bytes = flows.iter().filter(|flow| flow.is_local()).map(|flow| flow.bytes).sum();
    if local > Bytes::ZERO {
        writeln!(f, "{} of the bytes never left their host.", local.0)?;
    }
    if !has_hadoop {
        return writeln!(f, "None of this is Hadoop traffic. If the cluster has other ports, give --conf.");
    } else if !flows.iter().any(|flow| flow.kind.is_data()) {
        return writeln!(f, "There are no reads, shuffles or writes. If the cluster has other ports, give --conf.");
    }
    match table.owners() {
        Owners::Known => writeln!(f, "The owner of every read, shuffle and write is known."),
        Owners::Partial { known, of } => {
            writeln!(f, "Owners are known for {known} of {of} reads, shuffles and writes; the rest group by host.")
        }
        Owners::Unknown => {
            writeln!(
                f,
                "Owners are not known, so flows group by host. Capture with `tcpdump -s 384`, or run \
                 scripts/record-sockets.py."
            )
        }
    }
}
