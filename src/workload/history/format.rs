//! Tells a file's format from how it starts, and calls its reader.

use memchr::memmem;

use super::input::Input;
use super::sink::{Message, Sink};
use super::{Notice, RecordedJob, coflow, jhist, rumen, sls, spark, text, workload_file};
use crate::error::InputError;
use crate::io::decode::zip;
use crate::io::table::comment;
use crate::io::table::lines::Lines;
use crate::units::Bytes;
use crate::workload::swim;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    AvroJson,
    AvroBinary,
    Text,
    Rumen,
    Topology,
    Sls,
    Synth,
    Nodes,
    Coflow,
    Workload,
    Spark,
    /// A table has no mark of its own, so any other text is tried as one.
    Swim,
}

/// Keys that only one of the JSON formats has. The first in the file decides.
const KEYS: [(Format, &[&str]); 7] = [
    (Format::Spark, &["Event"]),
    (Format::Workload, &["howdah", "submit_s", "input_bytes", "map_time_s"]),
    (Format::Rumen, &["jobID", "mapTasks", "reduceTasks", "otherTasks", "jobProperties"]),
    (Format::Sls, &["job.start.ms", "job.tasks", "am.type", "num.nodes"]),
    (Format::Synth, &["num_jobs", "job_classes", "rand_seed", "nodes_per_rack"]),
    (Format::Nodes, &["rack"]),
    (Format::Topology, &["children"]),
];

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::AvroJson => "Avro-Json history",
            Self::AvroBinary => "Avro-Binary history",
            Self::Text => "text history",
            Self::Rumen => "Rumen trace",
            Self::Topology => "Rumen topology",
            Self::Sls => "SLS trace",
            Self::Synth => "SLS SYNTH file",
            Self::Nodes => "SLS node list",
            Self::Coflow => "coflow trace",
            Self::Workload => "workload file",
            Self::Spark => spark::FORMAT,
            Self::Swim => "SWIM trace",
        }
    }

    /// `head` starts at the first line that is neither blank nor a comment.
    fn of(head: &[u8]) -> Option<Self> {
        let starts = |prefix: &str| head.starts_with(prefix.as_bytes());
        if (starts("{") || starts("[")) && head.get(1) != Some(&0) {
            let place = |key| memmem::find(head, format!("\"{key}\"").as_bytes());
            let found = KEYS.iter().filter_map(|(format, keys)| Some((keys.iter().filter_map(place).min()?, *format)));
            return found.min_by_key(|(place, _)| *place).map(|(_, format)| format);
        }
        Some(match () {
            () if starts(jhist::JSON) => Self::AvroJson,
            () if starts(jhist::BINARY) => Self::AvroBinary,
            () if starts("Meta VERSION=") || starts("Job JOBID=") || starts(text::SECTION) => Self::Text,
            () if coflow::is_coflow(head) => Self::Coflow,
            () => Self::Swim,
        })
    }

    /// Whether people write or edit it, so that a fault in it is theirs to mend and should not be passed over.
    fn is_edited(self) -> bool {
        matches!(self, Self::Workload | Self::Swim | Self::Coflow | Self::Synth)
    }
}

/// Reads one file into `sink`. `named` is whether the user named it, and not merely its folder.
pub(super) fn read(sink: &Sink, named: bool) {
    // Nothing is left to do if nobody listens.
    let _ = match Input::open(&sink.path) {
        Ok(input) => read_input(input, sink, named),
        Err(error) => sink.notice(Notice::Skipped(error)),
    };
}

fn read_input(mut input: Input, sink: &Sink, named: bool) -> Result<(), InputError> {
    let head = without_comments(input.window());
    let is_named_conf = sink.pairing.named.contains(&*sink.path);
    if is_named_conf || (head.starts_with(b"<") && memmem::find(head, b"<configuration").is_some()) {
        // A configuration is read with the history that it belongs to.
        return Ok(());
    }
    if input.window().is_empty() {
        return sink.notice(unknown(sink, named, "it is empty"));
    }
    if input.window().starts_with(zip::MAGIC) {
        match spark::read_zip(sink, |head| Format::of(without_comments(head)).is_some_and(|it| it != Format::Swim)) {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(error) => return sink.notice(Notice::Skipped(error)),
        }
    }
    if let Some(kind) = archive(input.window()) {
        let error = InputError::new(format_args!("it is packed with {kind}")).at(sink.path.display());
        return sink
            .notice(Notice::Ignored(error.remedy("unpack it first; only Spark's logs are read from a zip file")));
    }
    let Some(format) = Format::of(head) else {
        return sink.notice(unknown(sink, named, "its JSON keys are of none of them"));
    };
    if format != Format::Swim {
        input.consume(input.window().len() - head.len());
    }
    let result = match format {
        Format::AvroJson | Format::AvroBinary => jhist::read(input, sink),
        Format::Text => text::read(input, sink),
        Format::Rumen => rumen::read_trace(input, sink),
        Format::Topology => rumen::read_topology(input, sink),
        Format::Sls => sls::read_trace(input, sink),
        Format::Synth => sls::synth::read(input, sink),
        Format::Nodes => sls::read_nodes(input, sink),
        Format::Coflow => coflow::read(input, sink),
        Format::Workload => workload_file::read(input, sink),
        Format::Spark => return spark::read(input, sink).or_else(|error| sink.notice(Notice::Skipped(error))),
        Format::Swim => match read_swim(input, sink) {
            (0, Err(error)) => return sink.notice(unknown(sink, named, &format!("as a SWIM trace, {error}"))),
            (_, result) => result,
        },
    };
    match result {
        Ok(()) => sink.send(Message::Read(format.name(), Bytes(sink.path.metadata().map_or(0, |file| file.len())))),
        Err(error) if named && format.is_edited() => sink.send(Message::Fatal(error)),
        Err(error) => sink.notice(Notice::Skipped(error)),
    }
}

/// The tool that packed a file, by its magic number.
fn archive(head: &[u8]) -> Option<&'static str> {
    let marks: [(usize, &[u8], _); 6] = [
        (257, b"ustar\0", "tar"),
        (257, b"ustar  \0", "tar"),
        (0, zip::MAGIC, "zip"),
        (4, b"1AY&SY", "bzip2"),
        (0, b"\xfd7zXZ\0", "xz"),
        (0, b"\x04\x22\x4d\x18", "the lz4 command"),
    ];
    let found = marks.into_iter().find(|(at, mark, _)| head.get(*at..).is_some_and(|rest| rest.starts_with(mark)));
    found.map(|(.., tool)| tool)
}

/// Also gives the number of jobs that were read.
fn read_swim(input: Input, sink: &Sink) -> (usize, Result<(), InputError>) {
    let mut jobs = 0;
    let result = swim::stream(Lines::over(&sink.path, input.into_reader(), swim::MAX_LINES), |job, _| {
        jobs += 1;
        let (input, shuffle, output) = (Some(job.input), Some(job.shuffle), Some(job.output));
        sink.job(RecordedJob { input, shuffle, output, ..RecordedJob::new(job.name, job.submit) })
    });
    (jobs, result)
}

/// A file of no known format is none of our business, unless its name says that it was a history.
fn unknown(sink: &Sink, named: bool, reason: &str) -> Notice {
    let name = sink.path.file_name().unwrap_or_default().to_string_lossy();
    if name.trim_end_matches(".gz").ends_with(".jhist") {
        let cause = "the history is empty, or does not start with Avro-Json or Avro-Binary";
        return Notice::Skipped(InputError::new(cause).at_line(&sink.path, 1).remedy("copy the file again"));
    }
    let mut cause = String::from("not a history, trace or topology of a known format");
    if named {
        cause += &format!(" ({})", reason.replacen(&format!("{}:", sink.path.display()), "line ", 1));
    }
    Notice::Ignored(InputError::new(cause).at(sink.path.display()))
}

fn without_comments(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        match memchr::memchr(b'\n', text) {
            Some(end) if comment(text).is_some() => text = &text[end..],
            _ => return text,
        }
    }
}
