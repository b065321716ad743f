//! The verdict on a run: where its jobs' time went or, for bare flows, which links were full.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Cause, Pressure, Resource, Results};
use crate::display::words::count;
use crate::simulation::FULL;

/// Links that are full for less of the flows' time than this are no bottleneck.
const NOTABLE: f64 = 0.2;
/// A verdict names so many causes, if each has at least this share.
const MOST_NAMED: usize = 4;
const LEAST_NAMED: f64 = 0.05;
pub(super) const POINTER: &str = "`howdah explain` simulates what would help.";

/// The part of all jobs' time that has one cause.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CauseSummary {
    /// The sum over the jobs, in seconds.
    pub time_s: f64,
    /// That over the sum of their times.
    pub share: f64,
}

/// The phase that lost the most time for having too few tasks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NarrowPhaseSummary {
    /// `map` or `reduce`, as Spark's tasks count too.
    pub kind: String,
    /// Its number, if it is one of Spark's stages.
    pub stage: Option<u32>,
    /// Its tasks.
    pub tasks: u32,
    /// How many could have run at once.
    pub room: u32,
    /// The share of its job's time for which it was on the critical path.
    pub share_of_job: f64,
}

impl NarrowPhaseSummary {
    fn in_words(&self, is_only_job: bool) -> String {
        let phase = match (self.stage, self.tasks) {
            (Some(stage), tasks) => format!("Stage {stage}, with {},", count(tasks.into(), "task")),
            (None, 1) => format!("A single {}", self.kind),
            (None, tasks) => count(tasks.into(), &self.kind),
        };
        let job = if is_only_job { "the job's" } else { "one job's" };
        format!(
            "{phase} took {} of {job} time, where {} could have run at once.",
            percent(self.share_of_job),
            self.room
        )
    }
}

/// The resource that the largest cause stands for. Without jobs, the links that were full for longest, if that was long.
pub(crate) fn find(
    causes: &BTreeMap<Cause, CauseSummary>,
    saturation: &BTreeMap<Resource, Pressure>,
) -> Option<Resource> {
    let fuller = |among: [Resource; 2]| {
        let known = among.into_iter().filter_map(|resource| Some((resource, saturation.get(&resource)?)));
        let figures = |pressure: &Pressure| (pressure.saturated, pressure.peak_use);
        known.reduce(|a, b| if figures(b.1) > figures(a.1) { b } else { a }).map(|(resource, _)| resource)
    };
    let links = fuller([Resource::HostLinks, Resource::Uplinks]);
    match ranked(causes).first().map(|&(cause, _)| cause) {
        None => links.filter(|links| saturation[links].saturated >= NOTABLE),
        Some(Cause::QueueLimit) => Some(Resource::Scheduling),
        Some(Cause::Memory) => Some(Resource::Containers),
        Some(Cause::Vcores) => Some(Resource::Vcores),
        Some(Cause::Slots) => fuller([Resource::MapSlots, Resource::ReduceSlots]),
        Some(Cause::Cores) => Some(Resource::Cores),
        Some(Cause::Disks) => Some(Resource::Disks),
        Some(Cause::Links) => links,
        Some(_) => None,
    }
}

/// The causes that took any time, with their shares, largest first.
pub(crate) fn ranked(causes: &BTreeMap<Cause, CauseSummary>) -> Vec<(Cause, f64)> {
    let mut ranked = Vec::from_iter(causes.iter().map(|(&cause, it)| (cause, it.share)).filter(|it| it.1 > 0.0));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

/// What a cause covers, in a sentence.
pub(crate) fn meaning(cause: Cause) -> &'static str {
    match cause {
        Cause::QueueLimit => "The cluster had room, but a limit of a queue or a user held jobs back.",
        Cause::Memory => "No node had the memory for another container.",
        Cause::Vcores => "No node had the vcores for another container.",
        Cause::Slots => "Every slot was taken.",
        Cause::JobLimit => {
            "Tasks waited for the executors, or the number of running tasks, that their job allows itself."
        }
        Cause::StartUp => "Jobs, executors and tasks were being launched, or waited for heartbeats, setup and commit.",
        Cause::Driver => "Spark's driver worked alone, between stages.",
        Cause::TooFewTasks => "A few tasks did work that many could have shared.",
        Cause::Skew => "The last task of a phase had more to do than the others, or a slower node.",
        Cause::Cores => "Tasks computed, or waited their turn on a core.",
        Cause::Disks => "Tasks waited for disks.",
        Cause::Links => "Tasks waited for the network.",
        Cause::FixedTime => "Tasks took the time that the workload states, whatever the hardware.",
        Cause::Failures => "Work was lost to failures or preemption.",
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

impl Results {
    /// The cause that took the most of the jobs' time.
    pub fn main_cause(&self) -> Option<Cause> {
        ranked(&self.causes).first().map(|&(cause, _)| cause)
    }

    /// The main cause or, where there are no causes, the bottleneck, for a cell of a table.
    pub(crate) fn bottleneck_in_words(&self) -> String {
        let resource = self.bottleneck.map(|resource| resource.to_string());
        match self.main_cause() {
            Some(Cause::Slots | Cause::Links) | None => resource.unwrap_or_else(|| "none".into()),
            Some(cause) => cause.to_string(),
        }
    }

    /// The bottleneck or, if there was none, the resource with the highest peak use: the first to saturate.
    pub fn tightest(&self) -> Option<Resource> {
        let used = self.saturation.iter().filter(|(_, pressure)| pressure.peak_use > 0.0);
        // Vcores are not named while something else, such as the memory, is as busy.
        let is_named_first = |resource: &Resource| *resource != Resource::Vcores;
        let highest = used
            .max_by(|a, b| a.1.peak_use.total_cmp(&b.1.peak_use).then(is_named_first(a.0).cmp(&is_named_first(b.0))));
        self.bottleneck.or(highest.map(|(&resource, _)| resource))
    }

    /// Where the time went, in a few plain sentences. It gives no advice, since it has tried none.
    pub fn verdict(&self) -> String {
        let (finding, evidence) = self.finding_and_evidence();
        format!("{finding} {evidence}")
    }

    pub(crate) fn finding_and_evidence(&self) -> (String, String) {
        let Some(main) = self.main_cause() else { return self.fullest() };
        let shares = format!("Of {} time: {}.", self.whose(), self.largest_causes());
        let sentences = [meaning(main).into(), shares].into_iter().chain(self.details()).chain([POINTER.into()]);
        (finding(main, self.causes[&main].share), Vec::from_iter(sentences).join(" "))
    }

    pub(super) fn whose(&self) -> &'static str {
        if self.jobs.submitted == 1 { "the job's" } else { "the jobs'" }
    }

    /// Such as `disks 60%, cores 25%`.
    pub(super) fn largest_causes(&self) -> String {
        let named = ranked(&self.causes).into_iter().take(MOST_NAMED).filter(|it| it.1 >= LEAST_NAMED);
        Vec::from_iter(named.map(|(cause, share)| format!("{cause} {}", percent(share)))).join(", ")
    }

    /// What more is known of the causes that matter, in a sentence each.
    pub(crate) fn details(&self) -> Vec<String> {
        let share = |cause| self.causes.get(&cause).map_or(0.0, |it| it.share);
        let peak = |resource| self.saturation.get(&resource).map_or(0.0, |it| it.peak_use);
        let narrow = self.narrowest_phase.as_ref().filter(|_| share(Cause::TooFewTasks) >= LEAST_NAMED);
        let [vcores, memory] = [Resource::Vcores, Resource::Containers].map(peak);
        let room = match (share(Cause::Vcores), share(Cause::Memory)) {
            (of_vcores, of_memory) if of_vcores > of_memory => Some("Vcores were the limit on containers"),
            (_, of_memory) if of_memory >= LEAST_NAMED && vcores >= FULL => {
                Some("Memory ran out first, but vcores are a limit too")
            }
            _ => None,
        };
        let held =
            format!("at the peak, {} of the vcores and {} of the memory were held", percent(vcores), percent(memory));
        let room = room.map(|limit| format!("{limit}: {held}."));
        let links = (self.bottleneck == Some(Resource::Uplinks) && self.main_cause() == Some(Cause::Links))
            .then(|| "The uplinks were fuller than the hosts' links.".into());
        narrow.map(|phase| phase.in_words(self.jobs.submitted == 1)).into_iter().chain(room).chain(links).collect()
    }

    /// For bare flows, and for a summary that was written without causes.
    fn fullest(&self) -> (String, String) {
        let Some((worst, pressure)) = self.tightest().and_then(|it| Some((it, self.saturation.get(&it)?))) else {
            return ("No bottleneck is known.".into(), "Nothing was measured to be in use.".into());
        };
        let time = if self.jobs.submitted > 0 { "the jobs' time" } else { "the time that flows ran" };
        let [mean, peak, share] = [pressure.mean_use, pressure.peak_use, pressure.saturated].map(percent);
        let uses = format!("{mean} in use on average, {peak} at the peak, and full for {share} of {time}.");
        match self.bottleneck {
            Some(Resource::Scheduling) => (
                "The bottleneck was scheduling.".into(),
                format!("Tasks waited beside free room for {share} of {time}."),
            ),
            Some(_) => (format!("The bottleneck was the {worst}."), format!("They were {uses}")),
            None => match self.network.packets.as_ref().filter(|packets| packets.packets_dropped > 0) {
                Some(packets) => (
                    "No link was full for long, but packets were lost.".into(),
                    format!(
                        "Flows that wait for a timer leave the links idle, and there were {}. The {worst} were the busiest: {uses}",
                        count(packets.timeouts, "timeout")
                    ),
                ),
                None => ("There was no bottleneck.".into(), format!("The {worst} were the busiest: {uses}")),
            },
        }
    }
}

/// The largest cause, as a headline.
pub(crate) fn finding(main: Cause, share: f64) -> String {
    let part = if share > 0.5 { "Most" } else { "The largest part" };
    match main {
        Cause::TooFewTasks | Cause::Skew | Cause::Failures => format!("{part} of the time was lost to {main}."),
        Cause::QueueLimit | Cause::Memory | Cause::Vcores | Cause::Slots | Cause::JobLimit => {
            format!("{part} of the time was spent {main}.")
        }
        _ => format!("{part} of the time went on {main}."),
    }
}
