//! Names the owners of flows, from the sockets that were seen on each node and the requests that were seen on the wire.

use std::collections::HashMap;

use super::route::{Endpoint, Route, TCP, gap};
use super::{Flow, Kind, Name, Span, task_id};
use crate::units::SimTime;

/// How far a flow may be from the times at which its socket was seen: a slow poll, and clocks that differ.
const SLACK: SimTime = SimTime::secs(10);

pub(super) struct Socket {
    pub(super) span: Span,
    /// The container or, outside one, the process.
    pub(super) owner: Option<Name>,
    pub(super) task: Option<Name>,
    pub(super) job: Option<Name>,
    /// The block that a request writes.
    pub(super) block: Option<Name>,
}

/// The sockets on each pair of a local and a remote endpoint.
#[derive(Default)]
pub(super) struct Sockets {
    by_ends: HashMap<(Endpoint, Endpoint), Vec<Socket>>,
    count: usize,
}

impl Sockets {
    pub(super) fn add(&mut self, ends: (Endpoint, Endpoint), socket: Socket) {
        self.by_ends.entry(ends).or_default().push(socket);
        self.count += 1;
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    /// Puts the sockets in order of time, as [`join`](Self::join) needs them.
    pub(super) fn sort(&mut self) {
        self.by_ends.values_mut().for_each(|sockets| sockets.sort_by_key(|socket| socket.span));
    }

    /// Names the flow's owners, task and job; false if neither of its sockets was recorded.
    pub(super) fn join(&self, route: &Route, flow: &mut Flow) -> bool {
        if route.protocol != TCP {
            return false;
        }
        let (src, dst) = (self.find(route.src, route.dst, flow.span), self.find(route.dst, route.src, flow.span));
        flow.src_owner = src.and_then(|socket| socket.owner.clone());
        flow.dst_owner = dst.and_then(|socket| socket.owner.clone());
        let askers = match flow.kind {
            Kind::HdfsRead | Kind::Shuffle => [dst, None],
            Kind::HdfsWrite => [src, None],
            Kind::Control | Kind::Other => [src, dst],
        };
        if let Some(asker) = askers.into_iter().flatten().find(|socket| socket.task.is_some()) {
            (flow.task, flow.job) = (asker.task.clone(), asker.job.clone());
        }
        src.or(dst).is_some()
    }

    /// Names the task and job of a flow of data after its request, if these are requests and one is its. Gives the block
    /// that it writes.
    pub(super) fn join_request(&self, route: &Route, flow: &mut Flow) -> Option<Name> {
        let asked = if flow.kind == Kind::HdfsWrite { *route } else { route.reversed() };
        let request = self.find(asked.src, asked.dst, flow.span).filter(|_| flow.kind.is_data())?;
        // A task may open HDFS without giving its name, and then its socket says more.
        if flow.task.is_none() || request.task.as_deref().is_some_and(task_id::is_mapreduce) {
            (flow.task, flow.job) = (request.task.clone(), request.job.clone());
        }
        request.block.clone()
    }

    /// Ports are used again, so time tells which socket it was. A flow with no times has one only if there is no doubt.
    fn find(&self, local: Endpoint, remote: Endpoint, span: Option<Span>) -> Option<&Socket> {
        let sockets = self.by_ends.get(&(local, remote))?;
        let Some(start) = span.map(|span| span.start) else { return sockets.first().filter(|_| sockets.len() == 1) };
        let next = sockets.partition_point(|socket| socket.span.start < start);
        let distance = |socket: &&Socket| gap(Some(socket.span), span);
        sockets[next.saturating_sub(1)..].iter().take(2).min_by_key(distance).filter(|socket| distance(socket) <= SLACK)
    }
}
