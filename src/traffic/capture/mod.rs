//! Turns packet captures, flow records and logs into one flow table.
//!
//! Every reader streams its file and keeps only a few numbers for each flow. The flows of all files are then merged, so
//! that one seen in several places counts once, classed by their ports, and joined to the owners of their sockets.
//!
//! ```no_run
//! use howdah::traffic::capture::{Capture, Kind, Options};
//!
//! let capture = Capture::read(&["node1.pcap".into(), "node2.pcap".into()], &Options::default())?;
//! println!("The shuffle moved {}", capture.table.total(Kind::Shuffle).bytes);
//! capture.table.write_to(std::fs::File::create("flows.csv")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Seen in | Rule |
//! |---|---|
//! | Several packet captures | A TCP flow is the range of sequence numbers that it covered. Retransmissions and copies add nothing, and packets that the capture dropped still count, with a warning. |
//! | Several exporters | The largest record stands. Samples from several agents or ports give the mean of their estimates. One exporter's records add up, until a silence of 60 s. |
//! | Records that name no exporter | Those of one flow that overlap in time, or are of one size and under a second apart, are taken to be from different exporters, with a warning. Samples from several agents cannot be told apart so. nfdump 1.7 names the exporter with `-o 'csv:%ts,%td,%pr,%sa,%sp,%da,%dp,%pkt,%byt,%fl,%ra'`. |
//! | Packets, and samples or records | The packets stand. |
//! | A log or table, and the wire | The rows stand, if they have the same addresses and ports and a time within 10 s. |
//! | Several logs or tables | The same, with sizes within 2%. |
//!
//! A flow's task is the one that its request names. Where that was not captured, `capture` joins sockets to flows by their
//! ends and times. A write's later hops then belong to DataNodes, so each takes the task of the write of the same size that
//! reached its sender within two seconds. Flows with no owner group by host, and the output says how many there are. The
//! script sees only its own network namespace.

mod block_writes;
mod classify;
mod clienttrace;
mod clock;
mod evidence;
mod flow;
mod format;
mod mix;
mod names;
mod nfdump;
mod packet;
mod pcap;
mod pipelines;
mod ports;
mod repeats;
mod requests;
mod route;
mod rows;
mod sflow;
mod sflowtool;
mod sightings;
mod socket_file;
mod sockets;
mod source;
mod streams;
mod table_file;
pub(super) mod task_id;

use std::path::PathBuf;

pub use clock::{DateOrder, UtcOffset};
pub use flow::{Flow, FlowTable, Kind, Name, Owners, Span, Total};
pub use ports::Ports;
pub use source::{Source, SourceFormat};

use self::evidence::Evidence;
use crate::Result;

/// What the files themselves do not say.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The ports of Hadoop's services.
    pub ports: Ports,
    /// The zone of times that have none, as in nfdump's records and Hadoop's logs.
    pub utc_offset: UtcOffset,
    /// The order of dates in nfdump's records that can be read in two ways.
    pub date_order: Option<DateOrder>,
}

/// A flow table and what it was made from. Its `Display` is the traffic mix.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Capture {
    /// The flows, in order of their start.
    pub table: FlowTable,
    /// What each file held.
    pub sources: Vec<Source>,
    /// What was cut off, left out or doubtful.
    pub warnings: Vec<String>,
}

impl Capture {
    /// Reads files, and the files within folders. Each one's format is known by its content.
    pub fn read(paths: &[PathBuf], options: &Options) -> Result<Self> {
        let mut evidence = Evidence::default();
        format::read_all(paths, options, &mut evidence)?;
        Ok(evidence.into_capture(&options.ports)?)
    }
}
