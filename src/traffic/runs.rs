//! The runs that models are fitted to and validated against: the timed data flows of each job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::capture::{Flow, FlowTable, Kind, Name, Owners, Span, task_id};
use super::model::Conditions;
use crate::Result;
use crate::error::InputError;
use crate::io::cell::Seconds;
use crate::io::inputs;
use crate::results::{self, FLOWS, JOBS, JobRow, SUMMARY, Status};
use crate::units::SimTime;

const MAX_DEPTH: usize = 16;

/// One job of a run.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct JobFlows {
    /// Its name, or nothing if the flows have none.
    pub name: Name,
    /// When it was submitted, which only a simulation shows.
    pub submitted: Option<SimTime>,
    /// What is known of its input and its cluster.
    pub conditions: Conditions,
    /// Its maps, which only a simulation shows.
    pub maps: Option<u32>,
    /// Whether it is known to have failed or been killed.
    pub is_cut_short: bool,
    /// Its reads, shuffles and writes between hosts, unless there is only one, in order of start. Each has a span.
    pub flows: Vec<Flow>,
}

impl JobFlows {
    /// When its first flow started.
    pub fn first_flow(&self) -> Option<SimTime> {
        self.flows.first().map(|flow| span_of(flow).start)
    }
}

pub(crate) fn span_of(flow: &Flow) -> Span {
    flow.span.expect("a job's flows all have times")
}

/// One capture, or one simulation.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// Its jobs, in order of submission or else of their first flows.
    pub(crate) jobs: Vec<JobFlows>,
    /// What was left out or guessed.
    pub notes: BTreeSet<&'static str>,
}

impl Run {
    /// The flow tables that `path` stands for: itself, a result folder's `flows.csv`, or those in any other folder.
    pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        if !path.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        find_tables(path, 0, &mut found)?;
        if found.is_empty() {
            let remedy = "make some with `howdah traffic capture --out` or `howdah run --record flows`";
            return Err(InputError::new("holds no flow table").at(path.display()).remedy(remedy).into());
        }
        Ok(found)
    }

    /// Reads a flow table. If it is a `flows.csv` with a `jobs.csv` beside it, that gives the submit times.
    pub fn read(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| path.ends_with(FLOWS.name) && folder.join(JOBS.name).is_file());
        let known = folder.map(|folder| results::read(folder, known_job)).transpose()?.unwrap_or_default();
        // Jobs whose data was all local leave only the header.
        let is_short = path.metadata().is_ok_and(|file| file.len() < 256);
        let is_bare = is_short && inputs::read_to_string(path).is_ok_and(|text| text.lines().count() == 1);
        let table = if is_bare && folder.is_some() { FlowTable::default() } else { FlowTable::read(path)? };
        Self::new(table, known).map_err(|error| error.at(path.display()).into())
    }

    /// Each job as a run of its own.
    pub(crate) fn into_jobs(self) -> impl Iterator<Item = Self> {
        self.jobs.into_iter().map(|job| Self { jobs: vec![job], ..Self::default() })
    }

    /// Deals a table's flows among the `known` jobs, and any others that they name.
    pub(crate) fn new(mut table: FlowTable, known: Vec<JobFlows>) -> Result<Self, InputError> {
        let mut notes = BTreeSet::new();
        // A cluster of one host, as Hadoop is often tried out on, has the same tasks and transfers as any other.
        let first = table.flows.first().map(|flow| flow.src.clone());
        let is_alone =
            known.is_empty() && table.flows.iter().all(|flow| flow.is_local() && Some(&flow.src) == first.as_ref());
        table.flows.retain(|flow| flow.kind.is_data() && flow.bytes.0 > 0);
        if table.flows.is_empty() && known.is_empty() {
            return Err(InputError::new("there is no HDFS or shuffle traffic")
                .remedy("if the cluster has ports of its own, give `howdah traffic capture` its --conf"));
        }
        if drop_job_files(&mut table.flows) {
            notes.insert("flows that no map or reduce asked for, such as a job's jar and history, are left out");
        }
        if is_alone {
            notes.insert("a capture is of one host, so its flows are taken as if each had crossed the network");
        } else {
            start_pipelines_on_the_network(&mut table.flows);
            table.flows.retain(|flow| !flow.is_local());
        }
        if table.flows.is_empty() && known.is_empty() {
            return Err(InputError::new("no HDFS or shuffle traffic leaves its host").remedy("leave this run out"));
        }
        if table.span().is_none() && !table.flows.is_empty() {
            return Err(InputError::new("the flows have no times").remedy("capture in a format that has timestamps"));
        }
        if table.flows.iter().any(|flow| flow.span.is_none()) {
            notes.insert("flows that have no times are left out");
            table.flows.retain(|flow| flow.span.is_some());
        }
        if table.owners() != Owners::Known && !table.flows.is_empty() {
            notes.insert("flows that have no known container are grouped by host");
        }
        table.flows.sort_by_key(|flow| span_of(flow).start);

        let mut jobs: BTreeMap<Name, JobFlows> = known.into_iter().map(|job| (job.name.clone(), job)).collect();
        let named = table.flows.iter().filter_map(|flow| Some((span_of(flow).start, flow.job.clone()?)));
        let named: Vec<_> = named.collect();
        if named.len() < table.flows.len() && named.iter().any(|(_, name)| *name != named[0].1) {
            notes.insert("flows that have no known job go to the job whose flow started nearest to them");
        }
        if !jobs.is_empty() && named.iter().any(|(_, name)| !jobs.contains_key(name)) {
            notes.insert("some flows are of jobs that jobs.csv lacks, so times count from the first flow");
        }
        for flow in table.flows {
            let name = flow.job.clone().or_else(|| nearest(&named, span_of(&flow).start)).unwrap_or_default();
            jobs.entry(name.clone()).or_insert_with(|| JobFlows { name, ..JobFlows::default() }).flows.push(flow);
        }
        let mut jobs: Vec<_> = jobs.into_values().collect();
        jobs.sort_by_key(|job| job.submitted.or(job.first_flow()));
        Ok(Self { jobs, notes })
    }
}

/// Takes out what the client, the NodeManagers and the ApplicationMaster of a MapReduce job read and write, since a model
/// has only tasks to give flows to. Says whether there was any.
fn drop_job_files(flows: &mut Vec<Flow>) -> bool {
    let is_of_a_task = |flow: &Flow| flow.task.as_deref().is_some_and(task_id::is_mapreduce);
    // Tez shuffles as MapReduce does, but its tasks do not give HDFS their names.
    let named = flows.iter().filter(|flow| flow.kind != Kind::Shuffle && is_of_a_task(flow));
    let jobs: BTreeSet<_> = named.map(|flow| flow.job.clone()).collect();
    let is_job_file = |flow: &Flow| {
        let owner = if flow.kind == Kind::HdfsWrite { &flow.src_owner } else { &flow.dst_owner };
        // A DataNode may be passing a task's write on.
        let has_asker = flow.task.is_some() || owner.as_ref().is_some_and(|owner| !owner.contains("DataNode"));
        let is_of_mapreduce = if flow.job.is_some() { jobs.contains(&flow.job) } else { !jobs.is_empty() };
        flow.kind != Kind::Shuffle && has_asker && !is_of_a_task(flow) && is_of_mapreduce
    };
    let count = flows.len();
    flows.retain(|flow| !is_job_file(flow));
    flows.len() < count
}

/// A capture's first hop is usually to the writer's own DataNode. A model's pipeline starts with the one after that.
fn start_pipelines_on_the_network(flows: &mut [Flow]) {
    let mut writes: Vec<_> = flows.iter_mut().filter(|flow| flow.hop.is_some() && flow.span.is_some()).collect();
    writes.sort_by_key(|flow| (flow.hop, flow.span));
    // For each task, hop and receiver, when the writes started, and whether their pipelines start on their own hosts.
    let mut arrivals = BTreeMap::<_, Vec<(SimTime, bool)>>::new();
    for flow in writes {
        let (hop, start) = (flow.hop.unwrap_or_default(), span_of(flow).start);
        let earlier = hop.checked_sub(1).and_then(|hop| arrivals.get(&(flow.task.clone(), hop, flow.src.clone())));
        let starts_locally = earlier.and_then(|earlier| nearest(earlier, start)).unwrap_or(flow.is_local());
        arrivals.entry((flow.task.clone(), hop, flow.dst.clone())).or_default().push((start, starts_locally));
        flow.hop = Some(hop.saturating_sub(starts_locally.into()));
    }
}

fn nearest<T: Clone>(named: &[(SimTime, T)], time: SimTime) -> Option<T> {
    let after = named.partition_point(|(start, _)| *start < time);
    let beside = &named[after.saturating_sub(1)..named.len().min(after + 1)];
    beside.iter().min_by_key(|(start, _)| start.0.abs_diff(time.0)).map(|(_, name)| name.clone())
}

fn find_tables(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<(), InputError> {
    let refusal = |cause: &dyn std::fmt::Display| InputError::new(cause).at(folder.display());
    if folder.join(SUMMARY.name).is_file() {
        if !folder.join(FLOWS.name).is_file() {
            return Err(refusal(&"the run's flows were not recorded").remedy("run it with --record flows"));
        }
        found.push(folder.join(FLOWS.name));
        return Ok(());
    }
    if depth > MAX_DEPTH {
        return Err(refusal(&format_args!("lies over {MAX_DEPTH} folders deep")).remedy("look for a loop of links"));
    }
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| refusal(&error))?;
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_table = [".csv", ".tsv"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending));
        match path.is_dir() {
            _ if name.starts_with('.') || name == JOBS.name => {}
            true => find_tables(&path, depth + 1, found)?,
            false if is_table => found.push(path),
            false => {}
        }
    }
    Ok(())
}

fn known_job(row: JobRow<Seconds>) -> JobFlows {
    let (input, reduces) = (Some(row.input_bytes.0).filter(|input| input.0 > 0), row.reduces.try_into().ok());
    JobFlows {
        // The names in a flow table are read without the blanks around them.
        name: row.job.0.trim().into(),
        submitted: Some(row.submit_s.0),
        conditions: Conditions { input, reduces, ..Conditions::default() },
        maps: row.maps.try_into().ok(),
        is_cut_short: row.status != Status::Succeeded,
        flows: Vec::new(),
    }
}
