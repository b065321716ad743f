//! One submission's folder, `slurm/N` among the results, and the work of a task.
//!
//! A task's file holds the scenario's text and its runs' settings, so the study and the scenario may be edited while
//! it waits. A trace may not, and the task says so if one was.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::InputError;
use crate::io::output::OutputFile;
use crate::scenario::{Base, ContentHash, Plugins, absolute};
use crate::study::folder::read_json;
use crate::study::runner::Ticket;
use crate::study::sweep::Sweep;
use crate::study::{Pace, Runner, Trial, Watch};
use crate::{Error, Result};

pub(super) const SCRIPT: &str = "job.sh";
const BATCHES: &str = "slurm";
const INDEX: &str = "batch.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    format: u32,
    /// The job's name, which no other job has.
    pub name: String,
    /// The runs of each task.
    pub tasks: Vec<Vec<ContentHash>>,
    /// Where its tasks are, as `--clusters` takes it, unless that is the local cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clusters: Option<String>,
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Task {
    format: u32,
    base: Base,
    pace: Pace,
    runs: Vec<(Trial, Ticket)>,
}

/// Gives each run, from the longest down, to the task that has the least so far.
pub(super) fn pack(mut runs: Vec<(&Trial, Ticket)>, tasks: usize) -> Vec<Vec<(Trial, Ticket)>> {
    runs.sort_by_key(|(_, ticket)| Reverse(ticket.events));
    let mut packed = vec![Vec::new(); tasks];
    let mut loads: BinaryHeap<_> = (0..tasks).map(|task| Reverse((0u64, task))).collect();
    for (trial, ticket) in runs {
        let Reverse((load, task)) = &mut *loads.peek_mut().expect("there is a task for any run");
        *load = load.saturating_add(ticket.events.max(1));
        packed[*task].push((trial.clone(), ticket));
    }
    packed
}

impl Batch {
    /// The batches in a sweep's folder.
    pub(super) fn all(results: &Path) -> Result<Vec<Self>> {
        let folders = fs::read_dir(results.join(BATCHES)).into_iter().flatten().flatten().map(|entry| entry.path());
        let read = |folder: PathBuf| {
            Ok(Self { folder: folder.clone(), ..read_json(&folder.join(INDEX), "batch", FORMAT, |_| true)? })
        };
        folders.filter(|folder| folder.join(INDEX).is_file()).map(read).collect()
    }

    pub(super) fn create(
        sweep: &Sweep,
        tasks: Vec<Vec<(Trial, Ticket)>>,
        pace: Pace,
        clusters: Option<String>,
    ) -> Result<Self> {
        let results = sweep.folder.path();
        let results = results.canonicalize().map_err(|source| Error::Io { path: results.to_owned(), source })?;
        let mut folders = (1..).map(|number: u32| results.join(BATCHES).join(number.to_string()));
        let folder = folders.find(|folder| !folder.exists()).expect("the numbers do not run out");
        fs::create_dir_all(&folder).map_err(|source| Error::Io { path: folder.clone(), source })?;

        let stem = Path::new(sweep.study.name()).file_stem().unwrap_or_default().to_string_lossy();
        let stem: String =
            stem.chars().filter(|it| it.is_ascii_alphanumeric() || "-_".contains(*it)).take(24).collect();
        let unique = ContentHash::of(format!("{folder:?} {:?}", std::time::SystemTime::now())).to_string();
        let keys = tasks.iter().map(|runs| runs.iter().map(|(_, ticket)| ticket.key).collect()).collect();
        let batch =
            Self { format: FORMAT, name: format!("howdah-{stem}-{}", &unique[..10]), tasks: keys, clusters, folder };
        let pace = Pace { record: sweep.runner.recording(), ..pace };
        for (index, runs) in tasks.into_iter().enumerate() {
            let task = Task { format: FORMAT, base: sweep.study.base().clone(), pace, runs };
            batch.write_json(&format!("task-{index}.json"), &task)?;
        }
        batch.write_json(INDEX, &batch)?;
        Ok(batch)
    }

    /// Notes the cluster that Slurm chose.
    pub(super) fn place_on(&mut self, cluster: &str) -> Result<()> {
        self.clusters = Some(cluster.into());
        self.write_json(INDEX, self)
    }

    pub(super) fn write_script(&self, text: &str) -> Result<PathBuf> {
        let path = self.folder.join(SCRIPT);
        OutputFile::create(&path, false)?.finish_with(text)?;
        Ok(path)
    }

    fn write_json(&self, name: &str, content: &impl Serialize) -> Result<()> {
        let mut file = OutputFile::create(&self.folder.join(name), true)?;
        serde_json::to_writer(&mut file, content).map_err(|error| file.error(error.into()))?;
        file.finish()
    }
}

/// Does the runs in a task's file that are not done yet. Gives how many it simulated, and how many it has.
pub fn run_task(path: &Path, plugins: &Plugins, watch: &dyn Watch) -> Result<(usize, usize)> {
    let task: Task = read_json(path, "task", FORMAT, |task: &Task| (1..=1 << 16).contains(&task.pace.cores))?;
    let whole = absolute(path)?;
    let results =
        whole.ancestors().nth(3).ok_or_else(|| InputError::new("is not in a sweep's folder").at(path.display()))?;
    let base = task.base.with_plugins(plugins);
    let runner = Runner::new(&base, Some(results), task.pace, watch)?;
    runner.fill(task.runs.iter().map(|(trial, ticket)| (trial, *ticket)).collect())?;
    Ok((runner.simulated(), task.runs.len()))
}
