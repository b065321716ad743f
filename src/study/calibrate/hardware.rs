//! Fits the time that tasks spend off the processor as the disks, links, page cache and cores that they share.

use super::capacity::{COMMON_CORES, Node, SLOWEST_DISKS, peak_load};
use super::daemons::Probe;
use super::draft::{Basis, Draft};
use super::rounded;
use super::runs::{MAP, REDUCE, Run, Runs, Times, seconds_between, size};
use super::search::{Found, Parameter, search};
use super::trials::{Bench, effort};
use crate::Result;
use crate::hadoop::DISK_REQUEST;

/// What the disks of Howdah's default node deliver together.
const USUAL_DISKS: f64 = 400e6;
/// The hosts in a rack of a cluster that has outgrown its only one.
pub(super) const USUAL_RACK: u32 = 20;
/// Link speeds in bits a second. The second list has those that are assumed without evidence.
const LINKS: [f64; 10] = [50e6, 100e6, 200e6, 500e6, 1e9, 2e9, 5e9, 10e9, 25e9, 100e9];
const COMMON_LINKS: [f64; 4] = [1e9, 10e9, 25e9, 100e9];
/// A simulated time may miss by this share and these seconds before that counts for much. Repeats differ as much.
const TOLERANCE: (f64, f64) = (0.05, 0.25);
/// The search simulates the earliest runs that fit in this effort.
const MOST_EFFORT: f64 = 100_000.0;

/// A parameter, as the scenario and the report name it.
struct Part {
    key: &'static str,
    show: fn(f64) -> String,
    /// Why it has its value if the runs do not move it.
    assumption: String,
    /// What the histories show without simulation, if that bounds it.
    seen: Option<String>,
}

/// Gives the price of the fit, by which it can be set beside another.
pub(super) fn fit(runs: &Runs, probe: &Probe, node: Node, draft: &mut Draft) -> Result<f64> {
    let (parts, parameters): (Vec<_>, Vec<_>) =
        [disks(&runs.all, probe, node), link(&runs.all, probe), cache(node), cores(node)].into_iter().unzip();
    draft.set("cluster.disks", 1, Basis::Assumed, "a node's disks count as one, since no history tells them apart");
    draft.set("cluster.disk_seek", "0 s", Basis::Assumed, "seeks are part of disk_speed");
    draft.set("network.slice", DISK_REQUEST, Basis::Assumed, "remote and local readers take equal turns at a disk");
    match probe.racks.len() {
        1 => {
            draft.set("network.topology", "tree", Basis::Measured, "the hosts are in one rack");
            let evidence = "a usual rack, or this one if it is larger; further racks get the default uplink";
            draft.set("network.hosts_per_rack", probe.nodes().max(USUAL_RACK), Basis::Assumed, evidence);
        }
        racks => draft.set("network.topology", "tree", Basis::Measured, format_args!("the hosts are in {racks} racks")),
    }
    if let Some(&hosts) = probe.racks.iter().max().filter(|_| probe.racks.len() > 1) {
        let evidence = "all the links of the largest rack; an uplink's delays are fitted as the hosts'";
        draft.set("network.uplink", format!("{hosts}x"), Basis::Assumed, evidence);
    }

    // Without a CPU counter, a task's waits cannot be told from its computing.
    let counted = runs.all.iter().zip(&probe.jobs).filter(|(run, it)| run.counts_cpu(MAP) && it.job.script().is_none());
    let mut spent = 0.0;
    let affordable = |run: &&Run| {
        let before = spent;
        spent += effort(run);
        before == 0.0 || spent <= MOST_EFFORT
    };
    let chosen: Vec<&Run> = counted.map(|(run, _)| run).take_while(affordable).collect();
    let (found, price) = if chosen.is_empty() {
        let assumed = |parameter: &Parameter| Found { value: parameter.assumed, too_low: None, too_high: None };
        (parameters.iter().map(assumed).collect(), 0.0)
    } else {
        let bench = Bench::new(chosen.iter().copied(), &runs.hosts, &runs.plugins)?;
        search(&parameters, &|point| {
            let mut trial = draft.clone();
            parts.iter().zip(point).for_each(|(part, &value)| trial.try_out(part.key, (part.show)(value)));
            Ok(misfit(&chosen, &bench.simulate(&trial, bench.seeds_to_search())?))
        })?
    };

    for ((part, parameter), found) in parts.iter().zip(&parameters).zip(&found) {
        let (basis, evidence) = part.verdict(parameter, found, chosen.is_empty());
        draft.set(part.key, (part.show)(found.value), basis, evidence);
    }
    if node.cores_are_configured {
        draft.set("cluster.cores", node.cores, Basis::Configured, "the vcores that a node offers");
    } else if node.is_saturated {
        draft.set("cluster.cores", node.cores, Basis::Measured, "the maps outnumbered these and kept them busy");
    }
    Ok(price)
}

/// It grows ever more slowly, so that a job that others slowed down does not decide for all. The length of the map
/// phase tells a cause that slows every map a little from one that slows a few maps a lot.
fn misfit(runs: &[&Run], simulated: &[Times]) -> f64 {
    let misses = runs.iter().zip(simulated).flat_map(|(run, simulated)| {
        let real = &run.times;
        let pairs = [
            real.work[MAP].zip(simulated.work[MAP]),
            real.map_phase.zip(simulated.map_phase),
            real.work[REDUCE].zip(simulated.work[REDUCE]).filter(|_| run.counts_cpu(REDUCE)),
        ];
        let miss = |(real, simulated): (f64, f64)| (simulated - real) / (TOLERANCE.0 * real + TOLERANCE.1);
        pairs.into_iter().flatten().map(move |pair| miss(pair).powi(2).ln_1p())
    });
    misses.sum::<f64>() / (runs.len() as f64).sqrt()
}

impl Part {
    fn verdict(&self, parameter: &Parameter, found: &Found, is_blind: bool) -> (Basis, String) {
        let (low, high) = (found.too_low.map(self.show), found.too_high.map(self.show));
        let (basis, evidence) = match (low, high, &self.seen) {
            (Some(low), Some(high), _) => {
                return (Basis::Fitted, format!("both {low} and {high} fit clearly worse"));
            }
            (None, Some(high), Some(seen)) => {
                return (Basis::Fitted, format!("{seen}, and {high} fits clearly worse"));
            }
            (Some(low), None, _) => (Basis::Bounded, format!("{low} fits clearly worse, but nothing higher does")),
            (None, Some(high), None) => (Basis::Bounded, format!("{high} fits clearly worse, but nothing lower does")),
            (None, None, Some(seen)) => (Basis::Bounded, seen.clone()),
            (None, None, None) if is_blind => (Basis::Assumed, "no task has both bytes and a CPU counter".into()),
            (None, None, None) => (Basis::Assumed, "it makes no clear difference to these runs".into()),
        };
        (basis, if found.value == parameter.assumed { format!("{evidence}; {}", self.assumption) } else { evidence })
    }
}

fn byte_rate(speed: f64) -> String {
    format!("{} MB/s", rounded(speed / 1e6))
}

fn bit_rate(speed: f64) -> String {
    if speed < 1e9 { format!("{} Mbit/s", rounded(speed / 1e6)) } else { format!("{} Gbit/s", rounded(speed / 1e9)) }
}

fn disks(runs: &[Run], probe: &Probe, node: Node) -> (Part, Parameter) {
    let moved = peak_load(runs, probe, |_, _, attempt| {
        let bytes = size(attempt.counters.hdfs_read) + size(attempt.counters.hdfs_written);
        Some((bytes / attempt.duration()?.as_secs_f64(), None))
    });
    // What saturated cores leave unexplained is more computing, and no reason for disks that no node has.
    let is_possible = |&speed: &f64| !node.is_saturated || speed >= SLOWEST_DISKS;
    let grid: Vec<_> = (-6..=5).map(|power| USUAL_DISKS * 2f64.powi(power)).filter(is_possible).collect();
    let least = USUAL_DISKS.max(2.0 * moved);
    let assumed = grid.iter().copied().find(|&candidate| candidate >= least).unwrap_or(grid[grid.len() - 1]);
    let assumption = "taken as four common disks, or more if tasks moved more".into();
    (
        Part { key: "cluster.disk_speed", show: byte_rate, assumption, seen: None },
        Parameter { assumed, grid, is_continuous: true },
    )
}

fn link(runs: &[Run], probe: &Probe) -> (Part, Parameter) {
    let remote = 1.0 - 1.0 / f64::from(probe.nodes());
    let fetched = peak_load(runs, probe, |_, _, attempt| {
        let seconds = seconds_between(attempt.start, attempt.shuffle_finish)?;
        Some((8.0 * remote * size(attempt.counters.shuffle) / seconds, attempt.shuffle_finish))
    });
    let fetched = fetched.min(100e9);
    // The sum of the reduces' mean rates can be a little above what the link carried at any moment.
    let possible = |speed: &f64| *speed >= 0.8 * fetched;
    let assumed = COMMON_LINKS.into_iter().find(possible).unwrap_or(100e9);
    let seen = (fetched > LINKS[0]).then(|| format!("a node's reduces fetched at {}", bit_rate(fetched)));
    let assumption = "taken as the slowest common speed that is enough".into();
    let parameter = Parameter { assumed, grid: LINKS.into_iter().filter(possible).collect(), is_continuous: true };
    (Part { key: "network.host_link", show: bit_rate, assumption, seen }, parameter)
}

fn cache(node: Node) -> (Part, Parameter) {
    let show = |bytes: f64| format!("{} GB", rounded(bytes / 1e9));
    let assumption = "taken as the memory that the tasks left free".into();
    let grid = [0.0, 1.0 / 64.0, 1.0 / 16.0, 1.0 / 4.0, 1.0].map(|share| share * node.free_memory).into();
    (
        Part { key: "cluster.page_cache", show, assumption, seen: None },
        Parameter { assumed: node.free_memory, grid, is_continuous: false },
    )
}

fn cores(node: Node) -> (Part, Parameter) {
    let is_open = !node.cores_are_configured && !node.is_saturated;
    let grid = COMMON_CORES.into_iter().filter(|count| is_open && (node.fewest_cores..=node.cores).contains(count));
    let seen = (node.fewest_cores > 1.0).then(|| format!("a node's tasks kept about {} busy", node.fewest_cores));
    let assumption = "taken as Hadoop's default, or more if tasks used more".into();
    let parameter = Parameter { assumed: node.cores, grid: grid.collect(), is_continuous: false };
    (Part { key: "cluster.cores", show: |count| count.to_string(), assumption, seen }, parameter)
}
