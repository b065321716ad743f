//! Names what held a run back, from how hard each resource was pressed.

use std::collections::BTreeMap;

use super::{Pressure, Resource, Results};
use crate::simulation::{FULL, MOST_SERIES_ROWS};

/// A resource that is full for less of the jobs' time than this is no bottleneck.
const NOTABLE: f64 = 0.2;
/// Executors are called busy from the first share of their time on, and idle below the second.
const BUSY_EXECUTORS: f64 = 0.75;
const IDLE_EXECUTORS: f64 = 0.5;
/// An interval of the series is no shorter than this part of the run.
const LEAST_INTERVAL: f64 = 1.0 / MOST_SERIES_ROWS as f64;
const SPARSE: &str = "The jobs are short and far apart, so use is averaged with idle time and can hide a bottleneck. \
    Run a busy stretch alone to see it.";

fn is_hardware(resource: Resource) -> bool {
    matches!(resource, Resource::Cores | Resource::Disks | Resource::HostLinks | Resource::Uplinks)
}

/// The resource that was full for longest, if that was long. Slow hardware keeps tasks in their slots, so it is the
/// cause where it was full for half as long as they were.
pub(crate) fn find(saturation: &BTreeMap<Resource, Pressure>) -> Option<Resource> {
    let notable = saturation.iter().map(|(&resource, it)| (resource, it.saturated)).filter(|it| it.1 >= NOTABLE);
    let order = |a: &(Resource, f64), b: &(Resource, f64)| a.1.total_cmp(&b.1);
    let worst = notable.clone().max_by(order)?;
    let hardware = notable.filter(|&(resource, share)| is_hardware(resource) && share >= worst.1 / 2.0).max_by(order);
    Some(hardware.unwrap_or(worst).0)
}

impl Results {
    /// The bottleneck or, if there was none, the resource with the highest peak use: the first to saturate.
    pub fn tightest(&self) -> Option<Resource> {
        let used = self.saturation.iter().filter(|(_, pressure)| pressure.peak_use > 0.0);
        // Vcores are not named while something else, such as the memory, is as busy.
        let is_named_first = |resource: &Resource| *resource != Resource::Vcores;
        let highest = used
            .max_by(|a, b| a.1.peak_use.total_cmp(&b.1.peak_use).then(is_named_first(a.0).cmp(&is_named_first(b.0))));
        self.bottleneck.or(highest.map(|(&resource, _)| resource))
    }

    /// The peak use of the vcores, where memory is the bottleneck and they are nearly as scarce.
    pub(super) fn vcores_behind_memory(&self) -> Option<f64> {
        let peak = self.saturation.get(&Resource::Vcores)?.peak_use;
        (self.bottleneck == Some(Resource::Containers) && peak >= FULL).then_some(peak)
    }

    /// The bottleneck, its evidence and what would help, in a few plain sentences.
    pub fn verdict(&self) -> String {
        let (finding, evidence) = self.finding_and_evidence();
        format!("{finding} {evidence}")
    }

    pub(crate) fn finding_and_evidence(&self) -> (String, String) {
        let (finding, evidence) = self.measured();
        (finding, if self.is_sparse() { format!("{evidence} {SPARSE}") } else { evidence })
    }

    /// Whether the cluster was mostly idle, and a job too short to fill an interval.
    fn is_sparse(&self) -> bool {
        let (mean, length) = (self.jobs.duration_s.mean, self.simulated_s);
        mean > 0.0 && mean < LEAST_INTERVAL * length && mean * (self.jobs.submitted as f64) < NOTABLE * length
    }

    fn measured(&self) -> (String, String) {
        let time = if self.jobs.submitted > 0 { "the jobs' time" } else { "the time that flows ran" };
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        let Some((worst, pressure)) = self.tightest().and_then(|it| Some((it, self.saturation.get(&it)?))) else {
            return ("No bottleneck is known.".into(), "Nothing was measured to be in use.".into());
        };
        let [mean, peak, share] = [pressure.mean_use, pressure.peak_use, pressure.saturated].map(percent);
        if self.bottleneck.is_none() {
            let evidence = format!(
                "Nothing was full for as much as {} of {time}. The {worst} were the busiest: {mean} in use on average, \
                 {peak} at the peak, and full for {share} of {time}.",
                percent(NOTABLE),
            );
            return match self.executors_in_words() {
                Some(executors) => ("The cluster was no bottleneck.".into(), format!("{evidence} {executors}")),
                None => ("There was no bottleneck.".into(), evidence),
            };
        }
        let mut evidence = match worst {
            Resource::Scheduling => {
                format!("On average, {share} of the tasks that would have fitted on a node were waiting.")
            }
            _ if is_hardware(worst) => format!("They were full for {share} of {time}."),
            _ => format!("For {share} of {time}, they were full and tasks waited."),
        };
        if let (Resource::Vcores, Some(memory)) = (worst, self.saturation.get(&Resource::Containers)) {
            let memory = percent(memory.peak_use);
            evidence +=
                &format!(" At the peak, containers held {peak} of the vcores and {memory} of the memory offered.");
        }
        if let Some(vcores) = self.vcores_behind_memory().map(percent) {
            evidence += &format!(" Memory ran out first, but vcores are a limit too: {vcores} were held at the peak.");
        }
        let others = self.saturation.iter().filter(|&(&other, it)| other != worst && it.saturated >= NOTABLE);
        let others: Vec<_> = others.map(|(other, it)| format!("{other} ({})", percent(it.saturated))).collect();
        if !others.is_empty() {
            evidence += &format!(" Also tight: {}.", others.join(", "));
        }
        let article = if worst == Resource::Scheduling { "" } else { "the " };
        (format!("The bottleneck was {article}{worst}."), format!("{evidence} {}", self.remedy(worst)))
    }

    /// Where the cluster has room, an application is held back only by the executors that it asks for.
    fn executors_in_words(&self) -> Option<String> {
        let busy = self.spark.as_ref()?.executor_use;
        let advice = match busy {
            BUSY_EXECUTORS.. => ", so more of them may help",
            ..IDLE_EXECUTORS => ", so fewer may do",
            _ => "",
        };
        Some(format!("Spark's executors were busy for {:.0}% of the time that they were held{advice}.", 100.0 * busy))
    }

    fn remedy(&self, bottleneck: Resource) -> &'static str {
        let has_spare_cores =
            !self.is_sparse() && self.saturation.get(&Resource::Cores).is_some_and(|cores| cores.peak_use < 0.75);
        match bottleneck {
            Resource::MapSlots | Resource::ReduceSlots if has_spare_cores => {
                "The cores had time to spare, so try more such slots on each node before more nodes."
            }
            Resource::Containers if has_spare_cores => {
                "The cores had time to spare, so try smaller containers, or offering more on each node, before more nodes."
            }
            Resource::Vcores if has_spare_cores => {
                "The cores had time to spare, so try fewer vcores for each container, or a larger \
                 yarn.nodemanager.resource.cpu-vcores, before more nodes."
            }
            Resource::MapSlots | Resource::ReduceSlots | Resource::Containers | Resource::Vcores => "Try more nodes.",
            Resource::Cores => {
                "Try more nodes or faster cores. More slots or containers would only share the same cores."
            }
            Resource::Disks if self.is_all_spark() => {
                "Try more or faster disks or, if tasks spill, more memory for each or more shuffle partitions."
            }
            Resource::Disks => {
                "Try more or faster disks, or write less: a larger sort buffer, or compressed map output."
            }
            Resource::HostLinks if self.is_all_spark() => "Try faster host links, or executors on more nodes.",
            Resource::HostLinks if self.jobs.submitted == 0 => "Try faster host links.",
            Resource::Uplinks if self.jobs.submitted == 0 => "Try faster or more uplinks.",
            Resource::HostLinks => {
                "Try faster host links, compressed map output, or more reduces to spread the shuffle."
            }
            Resource::Uplinks => "Try faster or more uplinks, or send less between racks by compressing the output.",
            Resource::Scheduling => "Look at queue and user limits, the wait for locality, and the heartbeat interval.",
        }
    }
}
