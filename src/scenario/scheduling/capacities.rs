//! Turns the capacities of siblings, as percentages or as memory, into parts of the cluster.

use super::Result;
use super::forms::Portion;
use super::queues::Queue;
use crate::conf::Source;
use crate::hadoop::scheduler::QueueSettings;
use crate::units::Bytes;

/// How far from 100 the percentages of siblings may add up, as in Hadoop, so that thirds can be written.
const TOLERANCE: f64 = 0.05;

/// A queue and its children, with their names.
pub(super) struct Family<'a> {
    pub parent: (String, &'a QueueSettings),
    pub children: Vec<(String, &'a Queue)>,
    /// That of the whole cluster, if it has containers.
    pub memory: Option<Bytes>,
}

fn place<'a>(queue: &'a Queue, key: &str) -> &'a Source {
    queue.place_of(key).unwrap_or(&queue.source)
}

impl Family<'_> {
    /// Each child's guarantee and maximum. Those that give no guarantee share what the others leave.
    pub fn divide(&self) -> Result<Vec<[f64; 2]>> {
        let (above, is_absolute) = (self.parent.1, self.check_kinds()?);
        self.check_maximums()?;
        let given = |queue: &Queue| Some(self.percent(queue.capacity?, above.capacity));
        let percents: Vec<f64> = self.children.iter().filter_map(|(_, queue)| given(queue)).collect();
        let (sum, others) = (percents.iter().sum::<f64>(), self.children.len() - percents.len());
        if !is_absolute {
            self.check_sum(sum, others)?;
        }
        // As in Hadoop, guarantees of memory shrink alike on a cluster that is too small for them.
        let shrunk = if is_absolute && sum > 100.0 { 100.0 / sum } else { 1.0 };
        let left = (100.0 - sum).max(0.0) / others.max(1) as f64;
        let parts = |(_, queue): &(String, &Queue)| {
            let most = self.percent(queue.max_capacity, above.max_capacity).min(100.0);
            let capacity = above.capacity * given(queue).map_or(left.min(most), |percent| percent * shrunk) / 100.0;
            let max_capacity = above.max_capacity * most / 100.0;
            [capacity.min(max_capacity), max_capacity]
        };
        Ok(self.children.iter().map(parts).collect())
    }

    /// As a percentage of a parent that has this part of the cluster.
    fn percent(&self, portion: Portion, of_cluster: f64) -> f64 {
        match portion {
            Portion::PercentOfParent(percent) => percent,
            Portion::Memory(own) => {
                100.0 * own.0 as f64 / (self.memory.unwrap_or_default().0 as f64 * of_cluster).max(1.0)
            }
        }
    }

    /// Whether the guarantees are of memory.
    fn check_kinds(&self) -> Result<bool> {
        let first = |wanted: bool| {
            let is_wanted = |portion| matches!(portion, Portion::Memory(_)) == wanted;
            self.children.iter().find(|(_, queue)| queue.capacity.is_some_and(is_wanted))
        };
        match (first(true), first(false)) {
            (Some((name, queue)), Some((other, _))) => {
                let cause = format!("the queue `{name}` has absolute resources, and `{other}` has a percentage");
                Err(place(queue, "capacity").error(cause).remedy("give all siblings the same kind of capacity"))
            }
            (absolute, _) => Ok(absolute.is_some()),
        }
    }

    fn check_maximums(&self) -> Result<()> {
        for (name, queue) in &self.children {
            let (least, most) = match (queue.capacity, queue.max_capacity) {
                (Some(Portion::PercentOfParent(least)), Portion::PercentOfParent(most)) if least > most => {
                    (least.to_string(), most.to_string())
                }
                (Some(Portion::Memory(least)), Portion::Memory(most)) if least > most => {
                    (least.to_string(), most.to_string())
                }
                _ => continue,
            };
            let cause = format!("the maximum capacity of the queue `{name}` ({most}) is below its capacity ({least})");
            return Err(place(queue, "max_capacity").error(cause));
        }
        Ok(())
    }

    /// `others` is the number of children that give no percentage.
    fn check_sum(&self, sum: f64, others: usize) -> Result<()> {
        // MRv1 lets capacity go unassigned.
        let is_wrong = sum > 100.0 + TOLERANCE || self.memory.is_some() && others == 0 && sum < 100.0 - TOLERANCE;
        let given = || self.children.iter().filter_map(|(name, queue)| Some((name, *queue, queue.capacity?)));
        let blamed = given().map(|(_, queue, _)| place(queue, "capacity")).max_by_key(|source| source.rank);
        let Some(source) = blamed.filter(|_| is_wrong) else { return Ok(()) };
        let parts: Vec<_> =
            given().take(8).map(|(name, _, portion)| format!("{name} {}", self.percent(portion, 1.0))).collect();
        let (parent, sum) = (&self.parent.0, (sum * 1e6).round() / 1e6);
        let cause = format!("the capacities under `{parent}` add up to {sum}, not 100: {}", parts.join(", "));
        Err(source.error(if given().count() > parts.len() { cause + " and more" } else { cause }))
    }
}
