//! Runs a case in Howdah, and says how that differs from what Hadoop did.

use std::collections::BTreeMap;
use std::path::Path;

use howdah::engine::Engine;
use howdah::hadoop::scheduler::Lane;
use howdah::hadoop::{Locality, Resources, Status};
use howdah::scenario::{Loaded, Scenario};

use super::case::{Answer, Application, Case, Outcome, REASONS};
use crate::support::{Ran, run_on};

/// Holdings have settled in this many last periods.
const SETTLED: usize = 2;

/// Counts over a suite of cases.
#[derive(Debug, Default)]
pub struct Tally {
    pub accepted: u32,
    pub refused_by_both: u32,
    pub refused_by_hadoop_alone: u32,
    pub placed: u32,
    pub rejected: u32,
    /// Hadoop accepts these applications and could never run them, and Howdah says so.
    pub hopeless: u32,
    /// Hadoop rejects these for the way that they name their queue, and Howdah runs them with a warning.
    pub tolerated: u32,
    /// Hadoop accepts these, though Howdah warns of a job that names the same queue.
    pub warned_of_in_vain: u32,
    pub preempting: u32,
    /// For Hadoop and for Howdah: the preemptions, and the maps with input by their locality.
    pub preemptions: [usize; 2],
    pub localities: [[u32; 3]; 2],
}

type Differences = Vec<String>;

pub fn compare(case: &Case, answer: &Answer, folder: &Path, tally: &mut Tally) -> Differences {
    if answer.refusal.is_some() {
        let is_refused = case.script.applications.chunks(1).all(|one| case.load(folder, one).is_err());
        *if is_refused { &mut tally.refused_by_both } else { &mut tally.refused_by_hadoop_alone } += 1;
        return Vec::new();
    }
    tally.accepted += 1;
    let (mut kept, mut outcomes) = (Vec::new(), Vec::new());
    // Howdah refuses at loading what it can foresee, so each such application is tried after those before it.
    for (application, outcome) in case.script.applications.iter().zip(&answer.applications) {
        kept.push(application.clone());
        let is_hopeless = is_hopeless(application, outcome);
        let tried = (outcome.queue.is_none() || is_hopeless).then(|| case.load(folder, &kept));
        let count = match tried {
            Some(Err(_)) if is_hopeless => &mut tally.hopeless,
            Some(Err(_)) => &mut tally.rejected,
            Some(Ok(loaded)) if is_howdahs_spelling(&loaded, application, outcome) => &mut tally.tolerated,
            _ => {
                outcomes.push(outcome);
                continue;
            }
        };
        *count += 1;
        kept.pop();
    }
    // A job that only Howdah runs may make a queue that misleads the later ones.
    if kept.iter().zip(&outcomes).any(|(asked, real)| is_lost(asked, real)) && case.load(folder, &kept).is_err() {
        (kept, outcomes) = kept.into_iter().zip(outcomes).filter(|(asked, real)| !is_lost(asked, real)).unzip();
    }
    if kept.is_empty() {
        return Vec::new();
    }
    let loaded = match case.load(folder, &kept) {
        Ok(loaded) => loaded,
        Err(error) => return vec![format!("refused: {error}")],
    };
    let ran = run_on(&loaded.scenario, &Engine::Sequential);
    let pairs: Vec<_> = kept.iter().zip(outcomes).collect();
    let mut differences: Differences =
        pairs.iter().filter_map(|&pair| placement(case, (&loaded, &ran), pair, tally)).collect();
    if case.script.seconds > 0 && differences.iter().all(|difference| difference.starts_with("limits")) {
        if let Some(mut difference) = holdings(case, &pairs, |job| held(case, &ran, &job.name)).pop() {
            let both = |(asked, real): &(&Application, &Outcome)| {
                format!("\n    {}: {:.1?}, not {:.1?}", asked.name, held(case, &ran, &asked.name), real.held)
            };
            difference.extend(pairs.iter().map(both));
            differences.push(difference);
        }
        differences.extend(preemption(case, &ran, &pairs, tally));
        count_localities(&ran, &pairs, tally);
    }
    differences
}

/// Whether its queue's maximum in Hadoop is too small for its master and one task.
fn is_hopeless(application: &Application, outcome: &Outcome) -> bool {
    let memory = application.master_memory.next_multiple_of(1024) + application.memory;
    outcome.limits.is_some_and(|limits| limits[2] < memory.into() || limits[3] <= application.vcores.into())
}

/// Howdah takes a queue's path without `root.`, where Capacity knows only whole paths and unique last names.
fn is_howdahs_spelling(loaded: &Loaded, application: &Application, outcome: &Outcome) -> bool {
    let Scenario { scheduler, jobs, .. } = &loaded.scenario;
    let queue = &scheduler.queue_names[jobs.iter().last().unwrap().queue.index()];
    REASONS[..2].contains(&&*outcome.rejection)
        && queue.ends_with(&application.queue)
        && is_warned_of(loaded, application)
}

fn is_warned_of(loaded: &Loaded, application: &Application) -> bool {
    let warning = format!("Hadoop would reject jobs that ask for `{}`", application.queue);
    loaded.warnings.iter().any(|it| it.contains(&warning))
}

/// Capacity rejects a job that names a new queue under its parent's short name.
fn is_lost(asked: &Application, real: &Outcome) -> bool {
    real.queue.is_none() && asked.queue.contains('.') && !asked.queue.starts_with("root.")
}

fn placement(
    case: &Case,
    (loaded, ran): (&Loaded, &Ran),
    (asked, real): (&Application, &Outcome),
    tally: &mut Tally,
) -> Option<String> {
    let (record, name) = (ran.job(&asked.name), &asked.name);
    let queue = ran.scenario.jobs.get(record.job).queue.index();
    let own = format!("root.{}", ran.scenario.scheduler.queue_names[queue]);
    let (Some(real_queue), Some(real_limits)) = (&real.queue, real.limits) else {
        // Hadoop lets only a mapping put a job in a managed queue, and yet a history names the queue itself.
        let is_short = is_lost(asked, real) && own.ends_with(&asked.queue);
        let is_tolerated = real.rejection == REASONS[2] || is_short && ran.scenario.scheduler.policy == "capacity";
        let is_tolerated = is_tolerated && is_warned_of(loaded, asked);
        *if is_tolerated { &mut tally.tolerated } else { &mut tally.rejected } += 1;
        return (record.status != Status::Failed && !is_tolerated).then(|| format!("rejection: {name} runs in {own}"));
    };
    if own != *real_queue || record.status == Status::Failed && case.script.seconds == 0 {
        return Some(format!("queue: {name} is in {own} ({:?}), not {real_queue}", record.status));
    }
    tally.placed += 1;
    tally.warned_of_in_vain += u32::from(is_warned_of(loaded, asked));
    let limits = limits(case, &ran.scenario, asked, queue);
    let compared = if ran.scenario.cluster.count_vcores { &[0, 1, 2, 3][..] } else { &[0, 2] };
    let differs = compared.iter().any(|&part| limits[part].abs_diff(real_limits[part]) > [3, 1][part % 2]);
    differs.then(|| format!("limits: {own} has {limits:?}, not {real_limits:?}"))
}

/// A queue's guarantee and maximum, as the harness gives them.
fn limits(case: &Case, scenario: &Scenario, asked: &Application, queue: usize) -> [u64; 4] {
    let scheduler = &scenario.scheduler;
    let usual = scheduler.queues[queue].default_partition;
    let partition = asked.label.map_or(usual, |_| 1);
    let settings = &partition.checked_sub(1).map_or(&scheduler.queues, |it| &scheduler.partitions[it].queues)[queue];
    let group = &case.script.nodes[partition];
    let total = Resources { units: group.memory.into(), vcores: group.vcores.into() } * group.count.into();
    let least = if scheduler.policy == "fair" { settings.min_share[0] } else { settings.guarantee(total) };
    let most = settings.maximum(Lane::Containers, total).within(total);
    [least.units, least.vcores, most.units, most.vcores]
}

/// The mean number of containers that a job's tasks hold in each period.
fn held(case: &Case, ran: &Ran, job: &str) -> Vec<f64> {
    let length = f64::from(case.script.period);
    let in_period = |period: u32| {
        let (from, to) = (f64::from(period) * length, f64::from(period + 1) * length);
        let overlaps =
            ran.attempts(job).map(|task| task.finish.as_secs_f64().min(to) - task.start.as_secs_f64().max(from));
        overlaps.filter(|overlap| *overlap > 0.0).sum::<f64>() / length
    };
    (0..case.script.seconds / case.script.period).map(in_period).collect()
}

/// Each queue, and each user in it and overall, must hold the same to within 5% of the cluster or one container.
fn holdings(case: &Case, pairs: &[(&Application, &Outcome)], held: impl Fn(&Application) -> Vec<f64>) -> Differences {
    let settled = |held: &[f64]| held[held.len() - SETTLED..].iter().sum::<f64>() / SETTLED as f64;
    let mut holders = BTreeMap::<String, [f64; 3]>::new();
    for (asked, real) in pairs {
        let Some(leaf) = &real.queue else { continue };
        let queues = leaf.match_indices('.').map(|(end, _)| &leaf[..end]).chain([&**leaf]).map(String::from);
        for holder in queues.chain([asked.user.into(), format!("{} in {leaf}", asked.user)]) {
            let ([hadoop, howdah, container], size) = (holders.entry(holder).or_default(), f64::from(asked.memory));
            *hadoop += settled(&real.held) * size;
            *howdah += settled(&held(asked)) * size;
            *container = container.max(size);
        }
    }
    let cluster: f64 = case.script.nodes.iter().map(|group| f64::from(group.count * group.memory)).sum();
    let gaps = holders
        .into_iter()
        .filter(|(_, [hadoop, howdah, container])| (hadoop - howdah).abs() > container.max(0.05 * cluster));
    let worst = gaps.max_by_key(|(_, [hadoop, howdah, _])| (hadoop - howdah).abs() as u64);
    let describe = |(holder, [hadoop, howdah, _]): (String, [f64; 3])| {
        let [hadoop, howdah] = [hadoop, howdah].map(|held| 100.0 * held / cluster);
        format!("holdings: {holder} holds {howdah:.1}% of the cluster, not {hadoop:.1}%")
    };
    worst.map(describe).into_iter().collect()
}

/// Both or neither must preempt, and first within two intervals of each other.
fn preemption(case: &Case, ran: &Ran, pairs: &[(&Application, &Outcome)], tally: &mut Tally) -> Option<String> {
    let is_early = |time: &f64| *time < f64::from(case.script.seconds);
    let hadoop: Vec<f64> = pairs.iter().flat_map(|(_, real)| real.preempted.iter().copied()).collect();
    let howdah: Vec<f64> = ran.kills("").into_iter().filter(is_early).collect();
    tally.preempting += u32::from(!hadoop.is_empty());
    tally.preemptions = [tally.preemptions[0] + hadoop.len(), tally.preemptions[1] + howdah.len()];
    let [real, own] = [hadoop, howdah].map(|times| times.into_iter().reduce(f64::min));
    (!start_together(case, real, own)).then(|| format!("preemption: it starts at {own:.1?} s, not {real:.1?}"))
}

fn start_together(case: &Case, one: Option<f64>, other: Option<f64>) -> bool {
    one.zip(other).map_or(one == other, |(one, other)| (one - other).abs() <= 2.0 * case.preemption_interval)
}

/// Whether two of Hadoop's answers for one mix differ, by the measures that Howdah is held to.
pub fn answers_differ(case: &Case, one: &Answer, other: &Answer) -> bool {
    let jobs = &case.script.applications;
    let held =
        |job: &Application| other.applications[jobs.iter().position(|it| it.name == job.name).unwrap()].held.clone();
    let first =
        |answer: &Answer| answer.applications.iter().flat_map(|it| it.preempted.iter().copied()).reduce(f64::min);
    !holdings(case, &Vec::from_iter(jobs.iter().zip(&one.applications)), held).is_empty()
        || !start_together(case, first(one), first(other))
}

fn count_localities(ran: &Ran, pairs: &[(&Application, &Outcome)], tally: &mut Tally) {
    for (asked, real) in pairs.iter().filter(|(asked, _)| asked.replicas > 0) {
        for (level, locality) in [Locality::NodeLocal, Locality::RackLocal, Locality::OffRack].into_iter().enumerate() {
            tally.localities[0][level] += real.locality[level];
            tally.localities[1][level] +=
                ran.attempts(&asked.name).filter(|task| task.locality == Some(locality)).count() as u32;
        }
    }
}
