//! What the losses of nodes cost a run, and how long HDFS took to make them good.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::hadoop::{Cluster, DamageLog, Masters};
use crate::units::{HostId, JobId, SimTime};

/// How many incidents are listed.
const MOST_INCIDENTS: usize = 20;

/// What was lost in a run whose scenario loses nodes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failures {
    /// The nodes that were lost before the last job ended. One that was repaired and lost again counts twice.
    pub nodes_lost: u64,
    /// The blocks of jobs' input and output of which too little was left to copy them.
    pub blocks_lost: u64,
    /// From a loss until every other block has its replicas again. Of several incidents, it is the longest.
    pub recovery_s: f64,
    /// What HDFS sent to make replicas again.
    pub copied_bytes: u64,
    /// When the last job ended or, beside bare flows, the run. Use is averaged until then.
    pub work_end_s: f64,
    /// In order of time. Of more than 20, it has the longest.
    pub incidents: Vec<Incident>,
}

/// A stretch of time in which some blocks lacked replicas.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Incident {
    /// When its first node was lost.
    pub start_s: f64,
    /// When its last one was.
    pub last_loss_s: f64,
    /// When the NameNode gave the first up, and began to copy its blocks.
    pub copying_s: f64,
    /// When the last copy ended.
    pub end_s: f64,
    /// The nodes that were lost in it.
    pub nodes_lost: u64,
    /// The racks all of whose nodes were among them.
    pub racks_lost: Vec<u32>,
}

struct Stretch {
    start: SimTime,
    last_loss: SimTime,
    copying: SimTime,
    end: SimTime,
    hosts: Vec<HostId>,
}

impl Failures {
    /// From the logs of all the sites, if the scenario has losses.
    pub(super) fn gather(cluster: &Cluster, logs: &[&DamageLog], work_end: SimTime) -> Option<Self> {
        if cluster.outages.all().is_empty() || cluster.jobs.is_empty() {
            return None;
        }
        let outages = &cluster.outages.all()[..logs.iter().map(|log| *log.outages as usize).max()?];
        let mut stretches = stretches(cluster, outages.len(), logs);
        stretches.sort_by_key(|it| std::cmp::Reverse(it.end - it.start));
        let recovery = stretches.first().map_or(SimTime::ZERO, |it| it.end - it.start);
        stretches.truncate(MOST_INCIDENTS);
        stretches.sort_by_key(|it| it.start);

        let blocks_lost = outages.last().map_or(0, |last| {
            let of_output: u64 = logs.iter().flat_map(|log| log.missing.range(..=last.start)).map(|it| it.1).sum();
            let jobs = (0..cluster.jobs.len() as u32).map(JobId);
            of_output + jobs.map(|job| Masters::missing_input(cluster, job, last.start)).sum::<u64>()
        });
        Some(Self {
            nodes_lost: outages.len() as u64,
            blocks_lost,
            recovery_s: recovery.as_secs_f64(),
            copied_bytes: logs.iter().map(|log| log.copied.0).sum(),
            work_end_s: work_end.as_secs_f64(),
            incidents: stretches.into_iter().map(|stretch| stretch.into_incident(cluster)).collect(),
        })
    }
}

/// Joins the first `outages`' waits for the NameNode with the times in which any site copied, where they touch.
fn stretches(cluster: &Cluster, outages: usize, logs: &[&DamageLog]) -> Vec<Stretch> {
    let waits = cluster.outages.all()[..outages].iter().map(|it| (it.start, it.re_replicated, Some(it.host)));
    let copies = logs.iter().flat_map(|log| log.copying.iter()).map(|(&start, &end)| (start, end, None));
    let (mut parts, mut stretches) = (Vec::from_iter(waits.chain(copies)), Vec::<Stretch>::new());
    parts.sort_by_key(|&(start, ..)| start);
    for (start, end, host) in parts {
        match stretches.last_mut() {
            // A copy belongs to the loss before it, although its order takes a moment to arrive.
            Some(last) if start <= last.end || host.is_none() => {
                last.end = last.end.max(end);
                last.last_loss = host.map_or(last.last_loss, |_| start);
                last.hosts.extend(host);
            }
            _ => stretches.push(Stretch { start, last_loss: start, copying: end, end, hosts: Vec::from_iter(host) }),
        }
    }
    stretches
}

impl Stretch {
    fn into_incident(mut self, cluster: &Cluster) -> Incident {
        let (nodes_lost, mut by_rack) = (self.hosts.len() as u64, BTreeMap::<u32, usize>::new());
        self.hosts.sort_unstable();
        self.hosts.dedup();
        self.hosts.iter().for_each(|&host| *by_rack.entry(cluster.rack_of(host).0).or_default() += 1);
        by_rack.retain(|&rack, lost| *lost == cluster.network.graph().racks()[rack as usize].len());
        let [start_s, last_loss_s, copying_s, end_s] =
            [self.start, self.last_loss, self.copying, self.end].map(SimTime::as_secs_f64);
        Incident { start_s, last_loss_s, copying_s, end_s, nodes_lost, racks_lost: by_rack.into_keys().collect() }
    }
}
