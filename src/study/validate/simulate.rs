//! Makes runs to fit or to validate by simulating a scenario.

use std::path::Path;

use rayon::prelude::*;

use crate::Result;
use crate::engine::Engine;
use crate::hadoop::{Gather, split_size};
use crate::scenario::{Loaded, Overrides, Plugins, Scenario, load_str};
use crate::simulation::{FlowKind, FlowRecord, JobRecord, Recording, Records, Simulation, Status};
use crate::traffic::capture::{Flow, FlowTable, Name, Span};
use crate::traffic::model::{Conditions, KINDS};
use crate::traffic::runs::{JobFlows, Run};
use crate::units::JobId;

/// Runs a scenario `count` times, with its own seed and those that follow it. Fetches are never gathered.
pub fn simulate(loaded: &Loaded, plugins: &Plugins, count: u32) -> Result<Vec<Run>> {
    let seeds = (0..count).into_par_iter().map(|run| loaded.scenario.seed.wrapping_add(run.into()));
    seeds.map(|seed| run(loaded, plugins, seed)).collect()
}

fn run(loaded: &Loaded, plugins: &Plugins, seed: u64) -> Result<Run> {
    // Arrivals are drawn while a scenario loads, so each seed loads it again.
    let overrides = Overrides::default().with_plugins(plugins).with_seed(seed);
    let mut scenario = load_str(&loaded.resolved_toml, "the scenario", Path::new(""), &overrides)?.scenario;
    scenario.cluster.gather = Gather::Off;
    let (mut records, recording) = (Records::default(), Recording { flows: true, ..Recording::default() });
    Simulation::with_plugins(&scenario, plugins)?.run(&Engine::Sequential, recording, &mut records)?;

    // A trace may repeat a name, so jobs go by their numbers until they have their flows.
    let numbers: Vec<Name> = (0..scenario.jobs.len()).map(|job| job.to_string().into()).collect();
    let nodes = scenario.cluster.groups.iter().map(|group| group.count).sum();
    let hosts: Vec<Name> = (0..nodes).map(|host: u32| host.to_string().into()).collect();
    let flows = records.flows.iter().filter_map(|record| flow(record, &numbers, &hosts));
    let jobs = records.jobs.iter().map(|record| job(record, &scenario, nodes, &numbers));
    let mut run = Run::new(FlowTable::new(flows.collect()), jobs.collect())?;
    for job in &mut run.jobs {
        let id = JobId(job.name.parse().expect("every flow has a job"));
        job.name = scenario.jobs.name(id).as_str().into();
    }
    Ok(run)
}

fn flow(record: &FlowRecord, jobs: &[Name], hosts: &[Name]) -> Option<Flow> {
    let (src, dst) = (hosts[record.src.index()].clone(), hosts[record.dst.index()].clone());
    Some(Flow {
        span: Some(Span { start: record.start, finish: record.finish }),
        job: Some(jobs[record.job?.index()].clone()),
        task: record.task.map(|task| task.to_string().into()),
        hop: (record.kind == FlowKind::HdfsWrite).then_some(record.hop),
        ..Flow::new(*KINDS.get(record.kind as usize)?, src, dst, record.bytes)
    })
}

fn job(record: &JobRecord, scenario: &Scenario, nodes: u32, numbers: &[Name]) -> JobFlows {
    let submission = scenario.jobs.get(record.job);
    let (job, conf) = (&submission.job, &submission.conf);
    let conditions = match submission.traffic {
        Some(_) => Conditions { nodes: Some(nodes), ..Conditions::default() },
        None => Conditions {
            input: Some(job.input).filter(|input| input.0 > 0),
            nodes: Some(nodes),
            replication: Some(conf.replication),
            block: Some(conf.block_size),
            split: Some(conf.spark.as_ref().map_or_else(|| split_size(conf), |spark| spark.split_size(job.input))),
            reduces: if conf.spark.is_some() { record.tasks.reduces.try_into().ok() } else { Some(job.reduces) },
            output_replication: Some(conf.output_replication),
        },
    };
    JobFlows {
        name: numbers[record.job.index()].clone(),
        submitted: Some(record.submit),
        conditions,
        maps: record.tasks.maps.try_into().ok(),
        is_cut_short: record.status != Status::Succeeded,
        flows: Vec::new(),
    }
}
