//! A scenario for a trace, history, event log or workload file that is named in place of one.
//!
//! Where the files name their hosts, the cluster is the one that they show. Otherwise it has enough present-day nodes
//! for their busiest hour. It follows from the files alone, so that a flag such as `workload.load` asks about it.

use std::path::{Path, PathBuf};

use super::base::absolute;
use super::change::TABLES;
use super::record::toml_string;
use super::{Loaded, Overrides, Scenario, load_str};
use crate::Result;
use crate::display::words::count;
use crate::error::InputError;
use crate::io::text;
use crate::units::{Bytes, Rate, SimTime};
use crate::workload::{Job, Splitting};

/// What follows `nodes` where the files name no hosts. A node runs a task on each core.
const PRESENT_DAY: &str = r#"resources = "containers"
cores = 32
memory = "128 GiB"
disks = 12
disk_type = "hdd"

[network]
hosts_per_rack = 20
host_link = "10 Gbit/s"
uplink = "4x"

[scheduler]
policy = "fair"
placement = "specified, user"

[hadoop]
version = 3
"mapreduce.map.memory.mb" = 4096
"mapreduce.reduce.memory.mb" = 4096
"mapreduce.task.io.sort.mb" = 512
"#;
/// What such a node gets through in a second: seconds of tasks, bytes on one core, on its disks, and out of its rack.
const CORES: f64 = 32.0;
const CORE_SPEED: f64 = 50e6;
const DISKS_SPEED: f64 = 12.0 * 180e6;
const UPLINK_SHARE: f64 = 4.0 * 1.25e9 / 20.0;
/// The busiest hour's work is to take this share of the cluster, which leaves room for bursts.
const PEAK_USE: f64 = 0.5;
const HOUR: SimTime = SimTime::secs(3600);
/// The work of a trace that is shorter than this is spread over this long.
const SHORTEST_PEAK: SimTime = SimTime::secs(600);
/// What goes before the path to name the scenario.
const NAME: &str = "the scenario for ";
const NODES: [f64; 2] = [4.0, 10_000.0];

/// A scenario that runs the jobs of some files.
pub(crate) struct FittingScenario {
    /// Its TOML, which names the files by their full path.
    pub text: String,
    /// What stands for it in messages.
    pub name: String,
    has_hosts: bool,
}

/// The scenario for the file or folder at `path`, unless that is a scenario itself.
pub(crate) fn fitting_scenario(path: &Path) -> Result<Option<FittingScenario>> {
    if !holds_jobs(path) {
        return Ok(None);
    }
    let full: PathBuf = absolute(path)?.components().collect();
    let full = full.to_str().ok_or_else(|| InputError::new("its name is not valid Unicode").at(path.display()))?;
    let name = format!("{NAME}{}", path.display());
    let workload = format!("[workload]\njobs = [{}]\n", toml_string(full));
    let Loaded { scenario, settings, .. } = load_str(&workload, &name, Path::new(""), &Overrides::default())?;
    let has_hosts = settings.iter().any(|it| it.key == "cluster.nodes" && it.source != "default");
    let cluster = match has_hosts {
        // Spark's nodes follow the executors that a flag asks for.
        true if scenario.jobs.has_spark() => String::new(),
        true => format!("[cluster]\nnodes = {}\n\n", scenario.network.host_count()),
        false => format!("[cluster]\nnodes = {}\n{PRESENT_DAY}\n", nodes_for(&scenario)),
    };
    let mut fitting = FittingScenario { text: String::new(), name, has_hosts };
    fitting.text = format!("# {}\n\n{cluster}{workload}", fitting.basis());
    Ok(Some(fitting))
}

impl FittingScenario {
    fn basis(&self) -> &'static str {
        match self.has_hosts {
            true => {
                "The cluster is the one that the jobs ran on. Its disks and links are assumed; `howdah calibrate` fits them."
            }
            false => "The jobs name no hosts, so the cluster is a made-up one that their busiest hour half fills.",
        }
    }

    /// Nobody wrote its lines, so those that these jobs or flags have no use for draw no warning, and any other warning
    /// points at the files.
    pub fn load(&self, overrides: &Overrides) -> Result<Loaded> {
        let mut loaded = load_str(&self.text, &self.name, Path::new(""), overrides)?;
        let relocated = |warning: String| match warning.strip_prefix(&self.name).and_then(|it| it.split_once(": ")) {
            Some((_, message)) if message.contains("` has no effect: ") => None,
            Some((_, message)) => Some(format!("{}: {message}", &self.name[NAME.len()..])),
            None => Some(warning),
        };
        loaded.warnings = loaded.warnings.into_iter().filter_map(relocated).collect();
        Ok(loaded)
    }

    /// Says which cluster it is, once it has been loaded with any flags.
    pub fn in_words(&self, Scenario { cluster, network, scheduler, .. }: &Scenario) -> String {
        let kind = match &cluster.groups[..] {
            [node] => format!(" of {} and {}", count(node.cores.into(), "core"), node.memory),
            groups => format!(" of {} kinds", groups.len()),
        };
        let (nodes, racks) = (count(network.host_count().into(), "node"), count(network.racks.len() as u64, "rack"));
        let (link, policy) = (network.host_link.in_bits(), &scheduler.policy);
        format!(
            "Cluster: {nodes}{kind} in {racks}, with {link} links and the {policy} scheduler.\n{}\n\
             --set changes it, and `howdah init` with the same path prints it.",
            self.basis()
        )
    }
}

/// A scenario need not be called `.toml`, and one with a slip in it must still be refused as a scenario. A pipe can be
/// read only once, so it is taken for one.
fn holds_jobs(path: &Path) -> bool {
    let is_of_scenario = |line: &str| {
        let (word, _) = line.trim_start_matches('[').split_once(['.', ']', '=']).unwrap_or_default();
        let is_toml = line.starts_with('[') || line.contains('=');
        is_toml && TABLES.iter().chain(&["seed", "format", "scenario"]).any(|key| *key == word.trim())
    };
    let is_scenario = |text: String| {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        lines.peek().is_none() || lines.any(is_of_scenario)
    };
    let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    path.is_dir() || path.is_file() && !is_toml && !text::read(path).is_ok_and(is_scenario)
}

fn nodes_for(scenario: &Scenario) -> u32 {
    let work = Vec::from_iter(scenario.jobs.iter().map(|it| (it.job.submit, node_seconds(&it.job))));
    let span = work.last().zip(work.first()).map(|(last, first)| last.0 - first.0).unwrap_or_default();
    let (mut first, mut sum, mut peak) = (0, 0.0, 0.0_f64);
    for &(time, seconds) in &work {
        sum += seconds;
        while work[first].0 + HOUR <= time {
            (sum, first) = (sum - work[first].1, first + 1);
        }
        peak = peak.max(sum);
    }
    (peak / (PEAK_USE * span.clamp(SHORTEST_PEAK, HOUR).as_secs_f64())).ceil().clamp(NODES[0], NODES[1]) as u32
}

/// Roughly how long a job would take one node's cores, disks or part of the uplink, whichever is longest.
fn node_seconds(job: &Job) -> f64 {
    let [input, shuffle, output] = [job.input, job.shuffle, job.output].map(|bytes| bytes.0 as f64);
    let of_tasks = |count: u64, time: Option<SimTime>, bytes: f64, speed: Option<Rate>| {
        let computing = bytes / speed.map_or(CORE_SPEED, |speed| speed.0);
        count as f64 + time.map_or(computing, |time| count as f64 * time.as_secs_f64())
    };
    let maps = match job.splitting {
        Splitting::Maps(maps) => maps.into(),
        _ => job.input.0.div_ceil(Bytes::mib(128).0).max(1),
    };
    let tasks = match (&job.spark, job.script()) {
        (Some(application), _) => application.total().work.as_secs_f64(),
        (_, Some(script)) => {
            script.tasks.iter().flatten().flat_map(|task| &task.attempts).map(|it| it.work.as_secs_f64()).sum()
        }
        _ => {
            of_tasks(maps, job.map_time, input.max(shuffle), job.profile.map_speed)
                + of_tasks(job.reduces.into(), job.reduce_time, shuffle.max(output), job.profile.reduce_speed)
        }
    };
    // Map output is written and read on both sides, and output has three replicas, of which one leaves the rack.
    let (on_disks, across_racks) = (input + 4.0 * shuffle + 3.0 * output, shuffle + output);
    (tasks / CORES).max(on_disks / DISKS_SPEED).max(across_racks / UPLINK_SHARE)
}
