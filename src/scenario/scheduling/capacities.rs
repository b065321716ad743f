//! Turns the capacities of siblings, as percentages, amounts or weights, into parts of the cluster or of a partition.

use super::Result;
use super::forms::{Capacity, Portion, Portions};
use super::keys::Setup;
use super::queues::Queue;
use super::tuning::LEGACY_MODE;
use crate::conf::{Rank, Source};
use crate::hadoop::Resources;
use crate::hadoop::scheduler::QueueSettings;
use crate::scenario::form::Form;
use crate::scenario::record::Record;

/// How far from 100 the percentages of siblings may add up, as in Hadoop, so that thirds can be written.
const TOLERANCE: f64 = 0.05;
const MEMORY: usize = 0;
const VCORES: usize = 1;

/// A queue's parts of the whole, of memory or slots and of vcores.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Allotment {
    pub guarantee: [f64; 2],
    maximum: [f64; 2],
}

impl Allotment {
    pub const WHOLE: Self = Self { guarantee: [1.0; 2], maximum: [1.0; 2] };

    pub fn apply(self, settings: &mut QueueSettings) {
        let [of_memory, of_vcores] = [MEMORY, VCORES].map(|part| [self.guarantee[part], self.maximum[part]]);
        [settings.capacity, settings.max_capacity] = of_memory;
        settings.vcore_capacities = Some(of_vcores).filter(|parts| *parts != of_memory);
    }
}

pub(super) struct Child<'a> {
    pub name: String,
    pub queue: &'a Queue,
    pub capacity: Option<Portions>,
    pub max_capacity: Portions,
}

/// A queue and its children, in Hadoop's order.
pub(super) struct Family<'a> {
    pub name: String,
    pub above: Allotment,
    pub children: Vec<Child<'a>>,
    /// What is divided. It has no vcores where they do not count.
    pub total: Resources,
    /// The keys that gave the capacities and the maximums.
    pub keys: [&'static str; 2],
    pub setup: Setup,
}

fn place<'a>(child: &Child<'a>, key: &str) -> &'a Source {
    child.queue.place_of(key).unwrap_or(&child.queue.source)
}

/// Portions are served in this order.
fn turn(portion: Portion) -> usize {
    match portion {
        Portion::Absolute(_) => 0,
        Portion::PercentOfParent(_) => 1,
        Portion::Weight(_) => 2,
    }
}

impl Family<'_> {
    fn whole(&self, resource: usize) -> f64 {
        [self.total.units, self.total.vcores][resource].max(1) as f64
    }

    /// One resource's portion, with an absolute amount as a part of the whole.
    fn portion(&self, portions: Portions, resource: usize) -> Portion {
        let (portion, of) =
            portions.vcores.filter(|_| resource == VCORES).map_or((portions.memory, MEMORY), |it| (it, VCORES));
        if let Portion::Absolute(amount) = portion { Portion::Absolute(amount / self.whole(of)) } else { portion }
    }

    /// A child that gives no guarantee has a weight of 1.
    fn guarantees(&self, resource: usize) -> impl Iterator<Item = Portion> {
        self.children
            .iter()
            .map(move |child| child.capacity.map_or(Portion::Weight(1.0), |it| self.portion(it, resource)))
    }

    /// What the children's absolute amounts, percentages and weights add up to.
    fn sums(&self, resource: usize) -> [f64; 3] {
        let mut sums = [0.0; 3];
        for portion in self.guarantees(resource) {
            let (Portion::Absolute(own) | Portion::PercentOfParent(own) | Portion::Weight(own)) = portion;
            sums[turn(portion)] += own;
        }
        sums
    }

    fn maximum(&self, child: &Child, resource: usize) -> f64 {
        let above = self.above.maximum[resource];
        match self.portion(child.max_capacity, resource) {
            Portion::PercentOfParent(percent) => self.floor(above * percent / 100.0, resource),
            Portion::Absolute(part) => part.min(above),
            Portion::Weight(_) => above,
        }
    }

    /// Outside its legacy mode, Hadoop counts in whole MiB and vcores.
    fn is_whole(&self) -> bool {
        self.setup.is_capacity && !self.setup.checks_capacities
    }

    fn floor(&self, part: f64, resource: usize) -> f64 {
        if self.is_whole() { (part * self.whole(resource) + 1e-6).floor() / self.whole(resource) } else { part }
    }

    /// Each child's guarantee and maximum.
    pub fn divide(&self, record: &Record) -> Result<Vec<Allotment>> {
        if self.setup.checks_capacities {
            self.check_kinds()?;
            self.check_maximums(record)?;
            self.check_sum()?;
        }
        let mut allotments = vec![Allotment::default(); self.children.len()];
        self.divide_one(MEMORY, &mut allotments);
        if self.total.vcores > 0 {
            self.divide_one(VCORES, &mut allotments);
        } else {
            let copied =
                |it: &Allotment| Allotment { guarantee: [it.guarantee[MEMORY]; 2], maximum: [it.maximum[MEMORY]; 2] };
            allotments = allotments.iter().map(copied).collect();
        }
        Ok(allotments)
    }

    /// As in Hadoop, absolute amounts are taken first, percentages are of what those leave, and weights divide the rest.
    fn divide_one(&self, resource: usize, allotments: &mut [Allotment]) {
        let (above, [absolute, _, weights]) = (self.above.guarantee[resource], self.sums(resource));
        let (is_legacy, mut left) = (self.setup.checks_capacities, above);
        for kind in 0..3 {
            let batch = if is_legacy && kind == 1 { above } else { left };
            let members = self.children.iter().zip(self.guarantees(resource)).zip(&mut *allotments);
            for ((child, portion), allotment) in members.filter(|((_, portion), _)| turn(*portion) == kind) {
                let most = self.maximum(child, resource);
                let wanted = match portion {
                    _ if resource == VCORES && allotment.guarantee[MEMORY] == 0.0 => 0.0,
                    Portion::Absolute(part) if child.queue.is_managed => part,
                    // They shrink alike where there is too little for them.
                    Portion::Absolute(part) => self.floor(part * (above / absolute).min(1.0), resource),
                    Portion::PercentOfParent(percent) => self.floor(batch * percent / 100.0, resource),
                    Portion::Weight(own) => {
                        let half = if self.is_whole() { 0.5 / self.whole(resource) } else { 0.0 };
                        self.floor(batch * own / weights.max(f64::MIN_POSITIVE) + half, resource)
                    }
                };
                let wanted = if is_legacy && child.capacity.is_some() { wanted } else { wanted.min(most) };
                let own = match child.queue.is_managed {
                    true if wanted > left + 1e-4 => 0.0,
                    false if !is_legacy => wanted.min(left),
                    _ => wanted,
                };
                (allotment.guarantee[resource], allotment.maximum[resource], left) = (own, most, (left - own).max(0.0));
            }
        }
    }

    /// The same for queues in Fair's terms. Each is guaranteed what Fair gives it while all are busy: a level times its
    /// weight, between its minimum and its maximum.
    pub fn divide_fairly(&self) -> Vec<Allotment> {
        let (above, part) = (self.above.guarantee[MEMORY], |units: u64| units as f64 / self.whole(MEMORY));
        let shares = |level: f64| {
            self.children.iter().map(move |Child { queue: Queue { settings, .. }, .. }| {
                (level * settings.weight).clamp(part(settings.min_share[0].units), part(settings.max_share[0].units))
            })
        };
        let (mut low, mut high) = (0.0, 1e9);
        for _ in 0..100 {
            let level = (low + high) / 2.0;
            *if shares(level).sum::<f64>() < above { &mut low } else { &mut high } = level;
        }
        let shrunk = (above / shares(high).sum::<f64>()).min(1.0);
        let allotments = shares(high).zip(&self.children).map(|(share, child)| {
            let most = self.maximum(child, MEMORY);
            Allotment { guarantee: [(share * shrunk).min(most); 2], maximum: [most; 2] }
        });
        allotments.collect()
    }

    fn check_kinds(&self) -> Result<()> {
        let mut kinds = Vec::new();
        for (child, capacity) in self.children.iter().filter_map(|child| Some((child, child.capacity?.memory))) {
            // Hadoop forgets the percentages that it has seen whenever its list comes to an absolute capacity.
            if matches!(capacity, Portion::Absolute(_)) && child.queue.position.is_some() {
                kinds.retain(|&(kind, _)| kind != 1);
            }
            kinds.extend((capacity != Portion::PercentOfParent(0.0)).then_some((turn(capacity), child)));
        }
        kinds.sort_by_key(|&(kind, _)| [0, 2, 1][kind]);
        match kinds.first().zip(kinds.last()) {
            Some((&(kind, child), &(other, _))) if kind != other => {
                let [kind, other] = [kind, other].map(|kind| ["absolute resources", "a percentage", "a weight"][kind]);
                let cause = format!("the queue `{}` has {kind}, and a sibling has {other}", child.name);
                let remedy =
                    format!("give all siblings the same kind of capacity, or set {} to false", LEGACY_MODE.name());
                Err(place(child, self.keys[0]).error(cause).remedy(remedy))
            }
            _ => Ok(()),
        }
    }

    fn check_maximums(&self, record: &Record) -> Result<()> {
        for (child, capacity) in self.children.iter().filter_map(|child| Some((child, child.capacity?))) {
            let is_allowed = match (capacity.memory, child.max_capacity.memory) {
                (Portion::PercentOfParent(least), Portion::PercentOfParent(most)) if least > most => {
                    self.setup.has_yarn(3, 4)
                }
                (Portion::Absolute(least), Portion::Absolute(most)) if least > most => false,
                _ => continue,
            };
            let form = Capacity { takes_weights: true, containers: true };
            let (name, least, most) = (&child.name, form.show(&capacity), form.show(&child.max_capacity));
            let cause = format!("the maximum capacity of the queue `{name}` ({most}) is below its capacity ({least})");
            if !is_allowed {
                return Err(place(child, self.keys[1]).error(cause));
            }
            record.warn(place(child, self.keys[1]), cause);
        }
        Ok(())
    }

    fn check_sum(&self) -> Result<()> {
        let has = |kind| self.guarantees(MEMORY).any(|portion| turn(portion) == kind);
        // Queues from a template come and go in Hadoop, so theirs need not add up.
        if has(0) || self.children.iter().any(|child| !child.queue.is_declared && child.capacity.is_some()) {
            return Ok(());
        }
        // MRv1 lets capacity go unassigned, and YARN lets the children of any queue but the root all have none.
        let sum = self.sums(MEMORY)[1];
        let may_be_short = !self.setup.containers || has(2) || sum == 0.0 && self.name != "root";
        let is_wrong = sum > 100.0 + TOLERANCE || !may_be_short && sum < 100.0 - TOLERANCE;
        let given = || {
            self.children.iter().filter_map(|child| match child.capacity?.memory {
                Portion::PercentOfParent(percent) => Some((child, percent)),
                _ => None,
            })
        };
        let blamed = given().map(|(child, _)| place(child, self.keys[0])).max_by_key(|source| source.rank);
        let Some(source) = blamed.filter(|_| is_wrong) else { return Ok(()) };
        let parts: Vec<_> = given().take(8).map(|(child, percent)| format!("{} {percent}", child.name)).collect();
        let (parent, sum) = (&self.name, (sum * 1e6).round() / 1e6);
        let cause = format!("the capacities under `{parent}` add up to {sum}, not 100: {}", parts.join(", "));
        let error = source.error(if given().count() > parts.len() { cause + " and more" } else { cause });
        let remedy = "to change one queue while its siblings keep their proportions, set scheduler.queue.NAME.share";
        Err(if source.rank == Rank::Flag { error.remedy(remedy) } else { error })
    }
}
