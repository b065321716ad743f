//! A queue's `share`: its percentage of what it and its siblings divide, while those keep their proportions.
//!
//! It is applied once placement has made its queues, in whichever terms the siblings have: percentages, absolute
//! amounts or weights.

use super::Result;
use super::forms::{Portion, Portions};
use super::keys::Setup;
use super::queues::Queue;
use crate::hadoop::SchedulerSettings;
use crate::scenario::record::Record;

/// Shares that are this near to 100 leave nothing, so that thirds can be written.
const TOLERANCE: f64 = 0.05;

/// Fine enough for any cluster, and short enough to read in Hadoop's files.
pub(super) fn rounded(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}

/// Each queue's percentage of its parent while all are busy, if the policy has a tree of queues.
pub(crate) fn queue_shares(scheduler: &SchedulerSettings) -> Vec<(String, f64)> {
    let queues = &scheduler.queues;
    if scheduler.capacity.is_none() && scheduler.fair.is_none() {
        return Vec::new();
    }
    let claim = |index: usize| if scheduler.capacity.is_some() { queues[index].capacity } else { queues[index].weight };
    let mut sums = vec![0.0; queues.len()];
    for (index, queue) in queues.iter().enumerate() {
        queue.parent.inspect(|parent| sums[parent.index()] += claim(index));
    }
    let share = |index: usize| {
        queues[index].parent.map_or(100.0, |it| 100.0 * claim(index) / f64::max(sums[it.index()], f64::MIN_POSITIVE))
    };
    scheduler.queue_names.iter().enumerate().map(|(index, name)| (name.clone(), share(index))).collect()
}

/// Divides `whole` so that each sibling with a share has that, and the others the rest in proportion to their `parts`.
fn divide(parts: &[f64], shares: &[Option<f64>], whole: f64) -> Vec<f64> {
    let free = || parts.iter().zip(shares).filter(|(_, share)| share.is_none()).map(|(part, _)| part);
    let rest = whole * (1.0 - shares.iter().flatten().sum::<f64>() / 100.0).max(0.0);
    let (sum, count) = (free().sum::<f64>(), free().count() as f64);
    let part = |(part, share): (&f64, &Option<f64>)| match share {
        Some(share) => whole * share / 100.0,
        None if sum > 0.0 => rest * part / sum,
        None => rest / count,
    };
    parts.iter().zip(shares).map(part).collect()
}

/// The same for weights. The others keep theirs, unless they have none or nothing is left for them.
fn weigh(weights: &[f64], shares: &[Option<f64>]) -> Vec<f64> {
    let free: f64 = weights.iter().zip(shares).filter(|(_, share)| share.is_none()).map(|(weight, _)| weight).sum();
    let rest = 1.0 - shares.iter().flatten().sum::<f64>() / 100.0;
    let whole = if free > 0.0 && 100.0 * rest > TOLERANCE { free / rest } else { weights.len() as f64 };
    divide(weights, shares, whole)
}

/// The capacities of one resource, or `None` if they are of several kinds. A sibling may have none.
fn reapportion(portions: &[Option<Portion>], shares: &[Option<f64>], may_leave_some: bool) -> Option<Vec<Portion>> {
    let amount = |portion: &Portion| {
        let (Portion::Absolute(amount) | Portion::PercentOfParent(amount) | Portion::Weight(amount)) = *portion;
        amount
    };
    let mut kinds = portions.iter().flatten().filter(|&&portion| portion != Portion::PercentOfParent(0.0));
    let kind = kinds.next().copied().unwrap_or(Portion::PercentOfParent(0.0));
    if kinds.any(|other| std::mem::discriminant(other) != std::mem::discriminant(&kind)) {
        return None;
    }
    let parts = |unset: f64| Vec::from_iter(portions.iter().map(|portion| portion.as_ref().map_or(unset, amount)));
    let (given, unset) = (parts(0.0).iter().sum::<f64>(), portions.iter().filter(|it| it.is_none()).count());
    Some(match kind {
        Portion::Weight(_) => weigh(&parts(1.0), shares).into_iter().map(rounded).map(Portion::Weight).collect(),
        Portion::Absolute(_) => {
            divide(&parts(0.0), shares, given).into_iter().map(|it| Portion::Absolute((it + 1e-6).floor())).collect()
        }
        Portion::PercentOfParent(_) => {
            let whole = if may_leave_some && unset == 0 && given > 0.0 { given.min(100.0) } else { 100.0 };
            let parts = parts((100.0 - given).max(0.0) / unset.max(1) as f64);
            divide(&parts, shares, whole).into_iter().map(|it| Portion::PercentOfParent(rounded(it))).collect()
        }
    })
}

/// Raises a maximum to the capacity, since Hadoop refuses one below it. Gives whether it did.
fn raise(maximum: &mut Portion, capacity: Portion) -> bool {
    let is_below = match (*maximum, capacity) {
        (Portion::PercentOfParent(most), Portion::PercentOfParent(least))
        | (Portion::Absolute(most), Portion::Absolute(least)) => most < least,
        _ => false,
    };
    if is_below {
        *maximum = capacity;
    }
    is_below
}

/// Applies the shares among the children of one parent: to their weights under Fair or where they have Fair's terms, and
/// else to their capacities.
pub(super) fn apply(
    all: &mut [Queue],
    (parent, family): (usize, &[usize]),
    name: impl Fn(usize) -> String,
    setup: Setup,
    record: &Record,
) -> Result<()> {
    let queues = || family.iter().map(|&child| &all[child]);
    let Some(source) = queues().find_map(|queue| Some(queue.share.as_ref()?.source.clone())) else { return Ok(()) };
    let shares: Vec<_> = queues().map(|queue| queue.share.as_ref().map(|share| share.value)).collect();
    let (parent, sum) = (name(parent), rounded(shares.iter().flatten().sum()));
    if sum > 100.0 + TOLERANCE || sum < 100.0 - TOLERANCE && !shares.contains(&None) {
        let error = source.error(format_args!("the shares of the queues under `{parent}` add up to {sum}, not 100"));
        return Err(error.remedy("a sibling with no share takes what the others leave"));
    }
    if setup.is_fair || queues().any(|queue| queue.carried.share) {
        let weights = weigh(&Vec::from_iter(queues().map(|queue| queue.settings.weight)), &shares);
        family.iter().zip(weights).for_each(|(&child, weight)| all[child].settings.weight = weight);
        return Ok(());
    }
    let of = |part: fn(Portions) -> Option<Portion>| {
        reapportion(&Vec::from_iter(queues().map(|queue| queue.capacity.and_then(part))), &shares, !setup.containers)
    };
    let with_vcores = |has: bool| queues().any(|it| it.capacity.is_some_and(|it| it.vcores.is_some() == has));
    let vcores = if with_vcores(true) { of(|it| it.vcores).filter(|_| !with_vcores(false)) } else { Some(Vec::new()) };
    let Some((memory, vcores)) = of(|it| Some(it.memory)).zip(vcores) else {
        let cause = format!("a share needs capacities of one kind, and those under `{parent}` are of several");
        return Err(source.error(cause).remedy("set their capacities instead"));
    };
    for (place, &child) in family.iter().enumerate() {
        if set_capacity(&mut all[child], Portions { memory: memory[place], vcores: vcores.get(place).copied() }) {
            let name = name(child);
            record.warn(&source, format_args!("the maximum of the queue `{name}` is raised to its new capacity"));
        }
    }
    Ok(())
}

/// Gives whether the queue's maximum had to be raised.
fn set_capacity(queue: &mut Queue, capacity: Portions) -> bool {
    let most = &mut queue.max_capacity;
    let of_vcores = most.vcores.as_mut().zip(capacity.vcores).is_some_and(|(most, least)| raise(most, least));
    queue.has_raised_maximum = raise(&mut most.memory, capacity.memory) || of_vcores;
    queue.capacity = Some(capacity);
    queue.has_raised_maximum
}
