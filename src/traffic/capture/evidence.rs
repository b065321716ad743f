//! Gathers what the readers find, and makes one table of it.

use std::fmt::Display;
use std::path::Path;

use super::block_writes::BlockWrites;
use super::names::Names;
use super::requests::Request;
use super::route::Route;
use super::sightings::Sightings;
use super::sockets::{Socket, Sockets};
use super::streams::Streams;
use super::{Capture, Flow, FlowTable, Ports, Source, SourceFormat, Span, classify, pipelines, repeats, task_id};
use crate::error::InputError;
use crate::units::SimTime;
use crate::workload::MAX_FLOWS;

#[derive(Default)]
pub(super) struct Evidence {
    /// TCP flows whose sequence numbers are known.
    pub(super) streams: Streams,
    /// Flows that are known only by counts of their bytes.
    pub(super) sightings: Sightings,
    /// Flows whose source already names their kind, each with that source's number.
    pub(super) logged: Vec<(usize, Flow)>,
    pub(super) block_writes: BlockWrites,
    pub(super) sockets: Sockets,
    /// Each request stands for the socket that it came from.
    requests: Sockets,
    pub(super) names: Names,
    pub(super) sources: Vec<Source>,
    warnings: Vec<String>,
}

impl Evidence {
    /// Adds a row of the log or table that is being read.
    pub(super) fn log(&mut self, flow: Flow) {
        self.logged.push((self.sources.len(), flow));
    }

    pub(super) fn note_request(&mut self, route: Route, time: Option<SimTime>, request: &Request) {
        let job = task_id::job_of(&request.asker).filter(|_| task_id::is_mapreduce(&request.asker));
        let [job, block] = [&job, &request.block].map(|name| Some(self.names.get(name.as_ref()?)));
        let (span, task) = (Span::at(time.unwrap_or_default()), Some(self.names.get(&request.asker)));
        self.requests.add((route.src, route.dst), Socket { span, owner: None, task, job, block });
    }

    pub(super) fn warn(&mut self, path: &Path, what: impl Display) {
        self.warnings.push(format!("{}: {what}", path.display()));
    }

    /// Warns that reading stopped at `flaw`, which names the place.
    pub(super) fn stopped_at(&mut self, flaw: impl Display) {
        self.warnings.push(format!("{flaw}; only what comes before that is used"));
    }

    pub(super) fn check_size(&self, path: &Path) -> Result<(), InputError> {
        let sockets = self.sockets.len() + self.requests.len();
        if self.streams.len() + self.sightings.len() + self.logged.len() + sockets <= MAX_FLOWS {
            return Ok(());
        }
        Err(InputError::new(format_args!("the files so far are over the limit of {MAX_FLOWS} flows and sockets"))
            .at(path.display())
            .remedy("give fewer files at a time, or filter the capture by Hadoop's ports"))
    }

    pub(super) fn into_capture(mut self, ports: &Ports) -> Result<Capture, InputError> {
        if self.sources.iter().all(|source| source.format == SourceFormat::Sockets) {
            return Err(InputError::new("there is no capture, flow record or log among the files")
                .remedy("name the files that hold the traffic, too"));
        }
        let (mut seen, missed) = self.streams.merge();
        if missed.0 > 0 {
            self.warnings.push(format!(
                "sequence numbers show {} bytes that no captured packet holds; they are counted",
                missed.0
            ));
        }
        self.sightings.merge_into(&mut seen);

        let (mut flows, mut requested) = (Vec::new(), BlockWrites::default());
        let mut owned = 0;
        self.sockets.sort();
        self.requests.sort();
        for (flow, kind) in classify::classify(&mut seen, ports) {
            let (src, dst) = (self.names.host(flow.route.src.address), self.names.host(flow.route.dst.address));
            let mut row = Flow { span: flow.span, ports: flow.route.ports(), ..Flow::new(kind, src, dst, flow.bytes) };
            owned += usize::from(self.sockets.join(&flow.route, &mut row));
            if let Some(block) = self.requests.join_request(&flow.route, &mut row) {
                requested.add(flows.len(), block);
            }
            flows.push(row);
        }
        if owned == 0 && self.sockets.len() > 0 {
            self.warnings.push(
                "no recorded socket matches a flow; check the nodes' clocks and, for nfdump, --utc-offset".into(),
            );
        }
        for (index, hop, first) in requested.hops(|index| &flows[index]) {
            let (task, job) = (flows[first].task.clone(), flows[first].job.clone());
            let write = &mut flows[index];
            (write.hop, write.task, write.job) = (hop, task, job);
        }
        pipelines::follow(&mut flows);
        for (index, hop, _) in self.block_writes.hops(|index| &self.logged[index].1) {
            self.logged[index].1.hop = hop;
        }
        let has_both = !self.logged.is_empty() && flows.iter().any(|flow| flow.kind.is_data());
        let (mut flows, in_both) = repeats::merge(self.logged, flows);
        if has_both && in_both == 0 {
            self.warnings.push(
                "no flow on the wire matches one in a log or table; if they are of the same traffic, it counts twice, \
                 so check --utc-offset"
                    .into(),
            );
        }
        flows.sort_by_key(|flow| flow.span.map(|span| span.start));
        Ok(Capture { table: FlowTable::new(flows), sources: self.sources, warnings: self.warnings })
    }
}
