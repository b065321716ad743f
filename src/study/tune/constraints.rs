//! Which settings may be tried: those that keep the user's inequalities, and that would fit in a real node's memory.

use super::lattice::Point;
use super::space::Space;
use crate::hadoop::{ResourceModel, Submission, TaskConf};
use crate::scenario::{Scenario, nearest};
use crate::study::target::{Relation, number};
use crate::study::{Change, Metric};
use crate::units::Bytes;

/// An inequality between sums of products of searched settings and numbers.
pub(super) struct Inequality {
    pub text: String,
    sides: [Vec<Vec<Factor>>; 2],
    relation: Relation,
}

enum Factor {
    Number(f64),
    /// An axis, with the number at each of its levels.
    Setting(usize, Vec<f64>),
}

impl Inequality {
    /// Whether `text` is meant as one, and not as a bound on a metric.
    pub fn is_meant(text: &str) -> bool {
        Relation::split(text).is_some_and(|(left, ..)| left.contains(['.', '+', '*']) || number(left).is_some())
    }

    pub fn parse(text: &str, space: &Space) -> Result<Self, String> {
        let (left, relation, right) = Relation::split(text).ok_or("it has no <=, <, >= or >")?;
        let side = |sum: &str| -> Result<Vec<_>, String> {
            sum.split('+').map(|product| product.split('*').map(|it| factor(it.trim(), space)).collect()).collect()
        };
        Ok(Self { text: text.into(), sides: [side(left)?, side(right)?], relation })
    }

    pub fn holds(&self, point: &Point) -> bool {
        let value = |factor: &Factor| match factor {
            Factor::Number(number) => *number,
            Factor::Setting(axis, numbers) => numbers[point[*axis]],
        };
        let sum = |side: &Vec<Vec<Factor>>| side.iter().map(|it| it.iter().map(value).product::<f64>()).sum::<f64>();
        let (left, right) = (sum(&self.sides[0]), sum(&self.sides[1]));
        // 0.1 + 0.2 is 0.3.
        let is_equal = (left - right).abs() <= 1e-12 * right.abs();
        self.relation.miss(if is_equal { right } else { left }, right) <= 0.0
    }
}

fn factor(text: &str, space: &Space) -> Result<Factor, String> {
    if let Some(number) = number(text) {
        return Ok(Factor::Number(number));
    }
    let named = Change::new(text.trim_matches(['"', '\'']), "", "");
    let Some(axis) = space.dimensions.iter().position(|it| it.change("").target() == named.target()) else {
        let remedy = match nearest(text, space.dimensions.iter().map(|it| it.key.as_str())) {
            _ if Metric::named(text).is_ok() => "a metric stands alone on the left".into(),
            Some(near) => format!("did you mean `{near}`?"),
            None => "join those with + and *, and write a fixed setting as its number".into(),
        };
        return Err(format!("`{text}` is neither a plain number nor a searched setting; {remedy}"));
    };
    let numbers: Option<_> = space.levels[axis].iter().map(|value| number(value)).collect();
    Ok(Factor::Setting(axis, numbers.ok_or_else(|| format!("the values of `{text}` are not plain numbers"))?))
}

/// Something that a real cluster needs and the model does without, so that a search would gladly break it.
#[derive(Clone, Copy)]
pub(super) struct MemoryRule {
    pub text: &'static str,
    /// What a job needs over what it has, if the rule is about such a job. Above 1 it is broken.
    demand: fn(&Scenario, &Submission) -> Option<f64>,
}

impl MemoryRule {
    pub const ALL: [Self; 3] = [
        Self { text: "the sort buffer is smaller than the map's heap", demand: sort_buffer },
        Self { text: "a task's heap fits in its container", demand: container },
        Self { text: "the heaps of a node's slots fit in its memory", demand: slots },
    ];

    /// The greatest demand of any job.
    pub fn demand(&self, scenario: &Scenario) -> f64 {
        scenario.jobs.iter().filter_map(|job| (self.demand)(scenario, &job)).fold(0.0, f64::max)
    }

    pub fn holds(&self, scenario: &Scenario) -> bool {
        self.demand(scenario) <= 1.0
    }
}

fn sort_buffer(_: &Scenario, Submission { job, conf, .. }: &Submission) -> Option<f64> {
    (job.reduces > 0).then(|| (conf.sort_buffer.0 + 1) as f64 / conf.map.heap.0 as f64)
}

fn container(scenario: &Scenario, Submission { job, conf, .. }: &Submission) -> Option<f64> {
    let demand = |task: &TaskConf| task.heap.0 as f64 / Bytes::mib(task.container.units).0 as f64;
    let reduce = if job.reduces > 0 { demand(&conf.reduce) } else { 0.0 };
    (scenario.cluster.resources == ResourceModel::Containers).then(|| demand(&conf.map).max(reduce))
}

fn slots(scenario: &Scenario, Submission { conf, .. }: &Submission) -> Option<f64> {
    let heaps = |slots: u32, task: &TaskConf| f64::from(slots) * task.heap.0 as f64;
    let groups = scenario.cluster.groups.iter().filter(|_| scenario.cluster.resources == ResourceModel::Slots);
    let demands = groups.map(|it| (heaps(it.map_slots, &conf.map) + heaps(it.reduce_slots, &conf.reduce), it.memory));
    demands.map(|(heaps, memory)| heaps / memory.0 as f64).reduce(f64::max)
}
