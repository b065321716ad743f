//! The headline figures of a run, by the names that study files and their tables use.

use std::borrow::Cow;

use crate::display::plot::Unit;
use crate::display::words::plain;
use crate::network::Spread;
use crate::report::{Durations, JobSummary, Results};
use crate::scenario::form::Form;
use crate::scenario::selector::{FlowSelector, JobSelector, Selector};
use crate::scenario::{Scenario, nearest};
use crate::simulation::{FlowTimes, PacketTotals};

/// One figure of a run's results, or of the part of them that a selector picks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Metric {
    /// Its name in a study file, such as `mean_job_time` or `p95_wait{queue=adhoc}`.
    pub name: Cow<'static, str>,
    /// The same without any selector.
    pub figure: &'static str,
    /// What it is in a sentence, such as `mean job time`.
    pub label: Cow<'static, str>,
    /// What it measures.
    pub unit: Unit,
    /// Whether more of it is better.
    pub is_benefit: bool,
    reading: Reading,
    selector: Option<Selector>,
}

/// What a metric is read from, which decides the selectors that it takes.
#[derive(Debug, Clone, Copy)]
enum Reading {
    Run(fn(&Results) -> Option<f64>),
    Jobs(fn(&JobSummary) -> Option<f64>),
    Flows(fn(&FlowTimes) -> f64),
    Coflows(fn(&Spread) -> f64),
    Packets(fn(&PacketTotals) -> f64),
}

impl PartialEq for Metric {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The times of the jobs that succeeded, if any did.
fn times(jobs: &JobSummary) -> Option<&Durations> {
    (jobs.succeeded > 0).then_some(&jobs.duration_s)
}

fn node_local_share(results: &Results) -> Option<f64> {
    let placed = results.tasks.node_local + results.tasks.rack_local + results.tasks.off_rack;
    (placed > 0).then(|| results.tasks.node_local as f64 / placed as f64)
}

fn network_bytes(results: &Results) -> Option<f64> {
    let bytes = &results.network.bytes;
    Some([bytes.hdfs_read, bytes.shuffle, bytes.hdfs_write, bytes.other].iter().map(|&part| part as f64).sum())
}

impl Metric {
    /// The mean time from a job's submission to its end.
    pub const MEAN_JOB_TIME: Self =
        Self::of_jobs("mean_job_time", "mean job time", Unit::Seconds, |it| Some(times(it)?.mean));
    /// The time within which 95% of the jobs end.
    pub const P95_JOB_TIME: Self =
        Self::of_jobs("p95_job_time", "95th-percentile job time", Unit::Seconds, |it| Some(times(it)?.p95));
    /// When the last job or bare flow ends.
    pub const MAKESPAN: Self = Self::cost("makespan", "makespan", Unit::Seconds, |it| Some(it.work_end_s()));
    /// What goes from one rack to another.
    pub const CROSS_RACK_BYTES: Self = Self::cost("cross_rack_bytes", "cross-rack traffic", Unit::Bytes, |it| {
        Some(it.network.cross_rack_bytes as f64)
    });
    /// What the hosts of a rack or pod can send, over what its uplinks can carry.
    pub const OVERSUBSCRIPTION: Self =
        Self::cost("oversubscription", "oversubscription", Unit::Number, |it| it.network.oversubscription);
    /// What the nodes cost until the run ends, or some jobs' part of that.
    pub const COST: Self = Self::of_jobs("cost", "cost", Unit::Number, |it| it.cost);
    /// The mean time from a flow's start to its last byte's arrival.
    pub const MEAN_FCT: Self =
        Self::of_flows("mean_fct", "mean flow completion time", Unit::Seconds, |it| it.completion_s.mean);
    /// The mean of flows' times over the least that their paths allow.
    pub const MEAN_FLOW_SLOWDOWN: Self =
        Self::of_flows("mean_flow_slowdown", "mean flow slowdown", Unit::Number, |it| it.slowdown.mean);
    /// The slowdown that 99% of the flows stay within.
    pub const P99_FLOW_SLOWDOWN: Self =
        Self::of_flows("p99_flow_slowdown", "99th-percentile flow slowdown", Unit::Number, |it| it.slowdown.p99);
    /// The mean time from the start of a coflow's first flow to the end of its last.
    pub const MEAN_CCT: Self = Self::of_coflows("mean_cct", "mean coflow completion time", |it| it.mean);
    /// The packets that queues dropped.
    pub const PACKETS_DROPPED: Self =
        Self::of_packets("packets_dropped", "number of dropped packets", |it| it.packets_dropped as f64);
    const DEADLINE_MISSES: Self = Self::of_jobs("deadline_misses", "number of missed deadlines", Unit::Number, |it| {
        Some(it.deadline_misses? as f64)
    });

    /// Every metric, in the order of the columns.
    pub const ALL: &[Self] = &[
        Self::MEAN_JOB_TIME,
        Self::of_jobs("p50_job_time", "median job time", Unit::Seconds, |it| Some(times(it)?.p50)),
        Self::P95_JOB_TIME,
        Self::of_jobs("p99_job_time", "99th-percentile job time", Unit::Seconds, |it| Some(times(it)?.p99)),
        Self::of_jobs("max_job_time", "longest job time", Unit::Seconds, |it| Some(times(it)?.max)),
        Self::MAKESPAN,
        Self::CROSS_RACK_BYTES,
        Self::cost("network_bytes", "network traffic", Unit::Bytes, network_bytes),
        Self::cost("local_written_bytes", "data written to local disks", Unit::Bytes, |it| {
            Some(it.bytes.local_written as f64)
        }),
        Self::benefit("mean_flow_throughput", "mean flow throughput", Unit::BitsPerSecond, |it| {
            (it.network.flows > 0).then_some(it.network.mean_flow_throughput_bps)
        }),
        Self::of_jobs("jobs_succeeded", "number of jobs that succeed", Unit::Number, |it| Some(it.succeeded as f64))
            .more_is_better(),
        Self::of_jobs("jobs_failed", "number of jobs that fail", Unit::Number, |it| Some(it.failed as f64)),
        Self::cost("attempts_killed", "number of killed attempts", Unit::Number, |it| Some(it.tasks.killed as f64)),
        Self::benefit("node_local_share", "share of node-local maps", Unit::Share, node_local_share),
        Self::benefit("core_use", "use of the cores", Unit::Share, |it| Some(it.mean_use.cores)),
        Self::benefit("memory_use", "use of memory", Unit::Share, |it| Some(it.mean_use.memory)),
        Self::benefit("disk_use", "use of the disks", Unit::Share, |it| Some(it.mean_use.disks)),
        Self::OVERSUBSCRIPTION,
        Self::cost("executor_core_time", "core time held by executors", Unit::Seconds, |it| {
            Some(it.spark.as_ref()?.executor_core_s)
        }),
        Self::benefit("executor_use", "use of the executors", Unit::Share, |it| Some(it.spark.as_ref()?.executor_use)),
        Self::of_jobs("mean_wait", "mean wait", Unit::Seconds, |it| Some(it.wait_s.as_ref()?.mean)),
        Self::of_jobs("p50_wait", "median wait", Unit::Seconds, |it| Some(it.wait_s.as_ref()?.p50)),
        Self::of_jobs("p95_wait", "95th-percentile wait", Unit::Seconds, |it| Some(it.wait_s.as_ref()?.p95)),
        Self::of_jobs("p99_wait", "99th-percentile wait", Unit::Seconds, |it| Some(it.wait_s.as_ref()?.p99)),
        Self::of_jobs("max_wait", "longest wait", Unit::Seconds, |it| Some(it.wait_s.as_ref()?.max)),
        Self::of_jobs("mean_job_slowdown", "mean slowdown", Unit::Number, |it| Some(it.slowdown.as_ref()?.mean)),
        Self::of_jobs("p95_job_slowdown", "95th-percentile slowdown", Unit::Number, |it| {
            Some(it.slowdown.as_ref()?.p95)
        }),
        Self::DEADLINE_MISSES,
        Self::of_jobs("fairness", "fairness", Unit::Number, |it| it.fairness).more_is_better(),
        Self::COST,
        Self::of_jobs("memory_gib_hours", "number of GiB-hours held", Unit::Number, |it| it.memory_gib_hours),
        Self::of_jobs("vcore_hours", "number of vcore-hours held", Unit::Number, |it| it.vcore_hours),
        Self::MEAN_FCT,
        Self::of_flows("p50_fct", "median flow completion time", Unit::Seconds, |it| it.completion_s.p50),
        Self::of_flows("p99_fct", "99th-percentile flow completion time", Unit::Seconds, |it| it.completion_s.p99),
        Self::MEAN_FLOW_SLOWDOWN,
        Self::of_flows("p50_flow_slowdown", "median flow slowdown", Unit::Number, |it| it.slowdown.p50),
        Self::P99_FLOW_SLOWDOWN,
        Self::MEAN_CCT,
        Self::of_coflows("p99_cct", "99th-percentile coflow completion time", |it| it.p99),
        Self::PACKETS_DROPPED,
        Self::of_packets("retransmissions", "number of retransmissions", |it| it.retransmissions as f64),
        Self::of_packets("timeouts", "number of timeouts", |it| it.timeouts as f64),
        Self::of_packets("p99_queue_packets", "99th-percentile queue at switches", |it| {
            it.switch_queues.length_packets.p99
        }),
        Self::cost("nodes_lost", "number of nodes lost", Unit::Number, |it| {
            Some(it.failures.as_ref().map_or(0.0, |it| it.nodes_lost as f64))
        }),
        Self::cost("blocks_lost", "number of blocks lost", Unit::Number, |it| {
            Some(it.failures.as_ref().map_or(0.0, |it| it.blocks_lost as f64))
        }),
        Self::cost("recovery_time", "recovery time", Unit::Seconds, |it| {
            Some(it.failures.as_ref().map_or(0.0, |it| it.recovery_s))
        }),
    ];

    const fn new(name: &'static str, label: &'static str, unit: Unit, reading: Reading) -> Self {
        let (figure, name, label) = (name, Cow::Borrowed(name), Cow::Borrowed(label));
        Self { name, figure, label, unit, is_benefit: false, reading, selector: None }
    }

    const fn more_is_better(mut self) -> Self {
        self.is_benefit = true;
        self
    }

    const fn cost(name: &'static str, label: &'static str, unit: Unit, read: fn(&Results) -> Option<f64>) -> Self {
        Self::new(name, label, unit, Reading::Run(read))
    }

    const fn benefit(name: &'static str, label: &'static str, unit: Unit, read: fn(&Results) -> Option<f64>) -> Self {
        Self::cost(name, label, unit, read).more_is_better()
    }

    const fn of_jobs(
        name: &'static str,
        label: &'static str,
        unit: Unit,
        read: fn(&JobSummary) -> Option<f64>,
    ) -> Self {
        Self::new(name, label, unit, Reading::Jobs(read))
    }

    const fn of_flows(name: &'static str, label: &'static str, unit: Unit, read: fn(&FlowTimes) -> f64) -> Self {
        Self::new(name, label, unit, Reading::Flows(read))
    }

    const fn of_coflows(name: &'static str, label: &'static str, read: fn(&Spread) -> f64) -> Self {
        Self::new(name, label, Unit::Seconds, Reading::Coflows(read))
    }

    const fn of_packets(name: &'static str, label: &'static str, read: fn(&PacketTotals) -> f64) -> Self {
        Self::new(name, label, Unit::Number, Reading::Packets(read))
    }

    /// The metric of this name or column, in any letter case and with any selector, or why there is none.
    pub fn named(text: &str) -> Result<Self, String> {
        let (name, selector) = text.split_once('{').map_or((text, None), |(name, rest)| (name.trim(), Some(rest)));
        let word = name.trim().to_ascii_lowercase().replace(['-', ' '], "_");
        let names = || Self::ALL.iter().map(|metric| metric.figure);
        let metric = Self::ALL.iter().find(|metric| metric.name == word || metric.column() == word);
        let metric = metric.ok_or_else(|| match nearest(&word, names()) {
            Some(near) => format!("there is no metric `{name}`; did you mean `{near}`?"),
            None => format!("there is no metric `{name}`; choose from {}", Vec::from_iter(names()).join(", ")),
        })?;
        match selector.map(|rest| rest.trim_end().strip_suffix('}')) {
            None => Ok(metric.clone()),
            Some(Some(selector)) => metric.selecting(selector),
            Some(None) => Err(format!("`{}` must end with the `}}` of its selector", plain(text))),
        }
    }

    fn selecting(&self, text: &str) -> Result<Self, String> {
        let selector = match self.reading {
            Reading::Run(_) | Reading::Packets(_) => {
                return Err(format!("`{}` is of the whole run, and takes no selector", self.name));
            }
            Reading::Jobs(_) => Selector::Jobs(JobSelector::parse(text)?),
            Reading::Flows(_) | Reading::Coflows(_) => Selector::Flows(FlowSelector::parse(text)?),
        };
        let name = format!("{}{{{}}}", self.figure, selector.text()).into();
        let label = format!("{} {}", self.label, selector.in_words()).into();
        Ok(Self { name, label, selector: Some(selector), ..self.clone() })
    }

    /// What a run must be told in order to give it. Not every run times its flows unasked.
    pub(super) fn selector(&self) -> Option<Selector> {
        let of_all = matches!(self.reading, Reading::Flows(_) | Reading::Coflows(_));
        self.selector.clone().or_else(|| of_all.then(|| Selector::Flows(FlowSelector::default())))
    }

    /// The columns of a table: every metric, and then those of the `asked` ones that have selectors.
    pub(super) fn columns<'a>(asked: impl IntoIterator<Item = &'a Self>) -> Vec<&'a Self> {
        let mut columns = Vec::from_iter(Self::ALL);
        for metric in asked {
            if !columns.contains(&metric) {
                columns.push(metric);
            }
        }
        columns
    }

    /// Its column in `runs.csv`: the name, with the unit before any selector if the name lacks it.
    pub fn column(&self) -> String {
        let unit = match self.unit {
            Unit::Seconds => "_s",
            Unit::BitsPerSecond => "_bps",
            _ => "",
        };
        format!("{}{unit}{}", self.figure, &self.name[self.figure.len()..])
    }

    /// Its value. A run in which no job succeeded has no job times.
    pub fn of(&self, results: &Results) -> Option<f64> {
        match self.reading {
            Reading::Run(read) => read(results),
            Reading::Jobs(read) => read(self.jobs(results)?),
            Reading::Flows(read) => self.flows(results).filter(|times| times.flows > 0).map(read),
            Reading::Coflows(read) => Some(read(&self.flows(results)?.coflows.as_ref()?.completion_s)),
            Reading::Packets(read) => results.network.packets.as_ref().map(read),
        }
    }

    fn flows<'a>(&self, results: &'a Results) -> Option<&'a FlowTimes> {
        let completion = results.network.completion.as_ref()?;
        self.selector.as_ref().map_or(Some(&completion.all), |selector| completion.selected.get(selector.text()))
    }

    /// The jobs that it selects, or else all.
    pub fn jobs<'a>(&self, results: &'a Results) -> Option<&'a JobSummary> {
        match (self.reading, &self.selector) {
            (Reading::Jobs(_), Some(selector)) => results.selected.get(selector.text()),
            _ => Some(&results.jobs),
        }
    }

    /// Whether [`check`](Self::check) can fail.
    pub(super) fn has_needs(&self) -> bool {
        matches!(self.reading, Reading::Coflows(_) | Reading::Packets(_))
            || self.selector.is_some()
            || [Self::COST.figure, Self::DEADLINE_MISSES.figure].contains(&self.figure)
    }

    /// Says why no run of the scenario can have it, as far as that is known before one.
    pub(super) fn check(&self, scenario: &Scenario) -> Result<(), String> {
        self.selector.iter().try_for_each(|selector| selector.check(scenario))?;
        if matches!(self.reading, Reading::Packets(_)) && scenario.network.packets.is_none() {
            return Err("only the packet model has it; set network.model = \"packet\"".into());
        }
        if matches!(self.reading, Reading::Coflows(_)) && scenario.flow_groups.coflows.is_empty() {
            return Err("the workload has no coflows; give workload.coflows, or traffic with the pattern incast".into());
        }
        if self.figure == Self::COST.figure && scenario.cluster.price_per_hour().is_none() {
            return Err("the nodes have no price; set cluster.price_per_hour".into());
        }
        let is_selected = |job: &_| match &self.selector {
            Some(Selector::Jobs(selector)) => selector.admits(scenario, job),
            _ => true,
        };
        let mut due = scenario.jobs.iter().filter(|it| it.job.deadline.is_some());
        if self.figure == Self::DEADLINE_MISSES.figure && !due.any(|job| is_selected(&job)) {
            return Err("none of these jobs has a deadline; set `deadline` in [workload], a class or a job".into());
        }
        Ok(())
    }

    /// Says so if its selector has matched nothing in a run.
    pub(super) fn check_matched(&self, results: &Results) -> Result<(), String> {
        match (self.reading, &self.selector) {
            (Reading::Jobs(_), Some(selector)) if self.jobs(results).is_some_and(|jobs| jobs.submitted == 0) => {
                let sizes = Vec::from_iter(results.jobs_by.tasks.iter().map(|size| format!("`tasks={}`", size.name)));
                let mean = Unit::Bytes.format(results.bytes.input as f64 / results.jobs.submitted.max(1) as f64);
                let (text, sizes) = (plain(selector.text()), sizes.join(", "));
                Err(format!("no job matches `{{{text}}}`; there are jobs with {sizes}, and their mean input is {mean}"))
            }
            (Reading::Flows(_) | Reading::Coflows(_), Some(selector)) if self.of(results).is_none() => {
                let noun = if matches!(self.reading, Reading::Flows(_)) { "flow" } else { "coflow" };
                let sizes = results.network.completion.as_ref().map_or(&[][..], |it| &it.by_size);
                let range = sizes.first().zip(sizes.last()).map(|(least, most)| {
                    let [least, most] = [least, most].map(|class| Unit::Bytes.format(class.mean_bytes));
                    format!("; the flows run from about {least} to {most}")
                });
                Err(format!("no {noun} matches `{{{}}}`{}", plain(selector.text()), range.unwrap_or_default()))
            }
            _ => Ok(()),
        }
    }
}

/// The form of a key that names a metric.
pub(crate) struct MetricName;

impl Form for MetricName {
    type Value = Metric;

    fn parse(&self, text: &str) -> Result<Metric, String> {
        Metric::named(text)
    }

    fn show(&self, value: &Metric) -> String {
        value.name.to_string()
    }
}
