//! `workload.coflows`: a coflow trace as bare flows, one from each mapper to each reducer.

use std::path::PathBuf;

use super::BareFlows;
use crate::Result;
use crate::scenario::section::Section;
use crate::units::HostId;
use crate::workload::Flow;
use crate::workload::history::Item;

pub(super) fn add(bare: &mut BareFlows, workload: &Section, path: PathBuf, hosts: u32) -> Result<()> {
    let refuse = |cause: String, remedy: &str| Err(workload.error("coflows", cause).remedy(remedy).into());
    let report = workload.record.traces.histories(&[path], |item| {
        let job = match item {
            Item::Job(job) => job,
            Item::Host(_) => return Ok(()),
            Item::Notice(notice) => {
                workload.record.warn(workload.source_of("coflows"), notice);
                return Ok(());
            }
        };
        let Some(coflow) = &job.coflow else {
            return refuse("this file has jobs that are not coflows".into(), "give it as workload.jobs");
        };
        if coflow.racks > hosts {
            let cause = format!("the trace has {} ports, and there are only {hosts} hosts", coflow.racks);
            return refuse(cause, "raise cluster.nodes, or leave it out");
        }
        let (first, mappers) = (bare.next_index(), coflow.mappers.len() as u64);
        if let Err(error) = bare.check_room(mappers as f64 * coflow.reducers.len() as f64) {
            return refuse(error.to_string(), "use a part of the trace");
        }
        for &(reducer, bytes) in &coflow.reducers {
            for (&mapper, place) in coflow.mappers.iter().zip(0..) {
                let part = bytes.portion(place + 1, mappers) - bytes.portion(place, mappers);
                bare.flows.push(Flow::new(bare.next_index(), HostId(mapper), HostId(reducer), part, job.submit));
            }
        }
        bare.groups.coflows.push(first..bare.next_index());
        bare.hosts = bare.hosts.max(Some(coflow.racks));
        Ok(())
    })?;
    report.warnings().iter().for_each(|warning| workload.record.warn(workload.source_of("coflows"), warning));
    Ok(())
}
