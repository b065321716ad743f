//! Reads the schedulers' properties that have fixed names.

use super::Result;
pub(super) use crate::conf::properties::schedulers::*;
use crate::hadoop::Version;
use crate::hadoop::scheduler::{CapacitySettings, FairSettings, IntraQueueSettings, LocalityDelay};
use crate::scenario::form::Whole;
use crate::scenario::properties::catalogue::MIN_MEMORY;
use crate::scenario::properties::{Properties, Property, follows_from};
use crate::scenario::section::Given;
use crate::units::SimTime;

fn millis(properties: &Properties, property: &Property<Whole>) -> Result<SimTime> {
    Ok(SimTime::millis(properties.get(property)?.into()))
}

/// Whether this class of Capacity's resource calculator counts vcores as well as memory.
pub(super) fn counts_vcores(class: &str) -> bool {
    class.rsplit('.').next() == Some("DominantResourceCalculator")
}

/// What Hadoop's properties say of `scheduler.preemption`.
pub(super) fn preemption(policy: &str, properties: &Properties) -> Result<Option<Given<bool>>> {
    match (policy, properties.has_containers()) {
        ("fair", false) => properties.peek(&POOL_PREEMPTION),
        ("fair", true) => properties.peek(&FAIR_PREEMPTION),
        ("capacity", true) => {
            let observes = properties.peek(&OBSERVE_ONLY)?.filter(|given| given.value);
            Ok(observes.map(|given| given.map(|_| false)).or(properties.peek(&MONITOR)?))
        }
        _ => Ok(None),
    }
}

/// Fair's settings, before the heartbeat is known that MRv1's locality delays follow from.
pub(super) struct FairTuning {
    settings: FairSettings,
    delays: Option<[Option<u32>; 2]>,
}

impl FairTuning {
    pub fn for_heartbeat(self, heartbeat: SimTime) -> FairSettings {
        let usual = heartbeat.scale(1.5).min(SimTime::secs(15));
        let times =
            self.delays.map(|delays| delays.map(|delay| delay.map_or(usual, |delay| SimTime::millis(delay.into()))));
        FairSettings {
            locality_delay: times.map_or(self.settings.locality_delay, LocalityDelay::Times),
            ..self.settings
        }
    }
}

/// A property that cannot matter is left unread, so that giving it draws a warning.
pub(super) fn fair(properties: &Properties, preempts: bool) -> Result<FairTuning> {
    let mut settings = FairSettings {
        size_based_weight: false,
        max_assign: [1; 2],
        dynamic_max_assign: false,
        locality_delay: LocalityDelay::Offers([0.0; 2]),
        update_interval: SimTime::LIMIT,
        preemption_interval: SimTime::LIMIT,
        utilization_threshold: 0.0,
        wait_before_kill: SimTime::ZERO,
        wait_before_next_check: SimTime::ZERO,
        preempts_masters: false,
        reservable_nodes: 1.0,
        reservation_threshold: 0.0,
    };
    if properties.has_containers() {
        read_yarn_fair(properties, preempts, &mut settings)?;
        return Ok(FairTuning { settings, delays: None });
    }
    settings.size_based_weight = properties.get(&POOL_SIZE_WEIGHT)?;
    if properties.get(&POOL_ASSIGN_MULTIPLE)? {
        let limits = [properties.get(&POOL_MAX_MAPS)?, properties.get(&POOL_MAX_REDUCES)?];
        settings.max_assign = limits.map(|limit| limit.unwrap_or(u32::MAX));
    }
    if preempts {
        settings.update_interval = millis(properties, &POOL_UPDATE)?;
        settings.preemption_interval = millis(properties, &POOL_PREEMPTION_INTERVAL)?;
    }
    let delays = [properties.get(&POOL_NODE_DELAY)?, properties.get(&POOL_RACK_DELAY)?];
    let for_both = if delays.contains(&None) { properties.get(&POOL_DELAY)? } else { None };
    Ok(FairTuning { settings, delays: Some(delays.map(|delay| delay.or(for_both))) })
}

fn read_yarn_fair(properties: &Properties, preempts: bool, settings: &mut FairSettings) -> Result<()> {
    settings.size_based_weight = properties.get(&FAIR_SIZE_WEIGHT)?;
    if properties.get(&FAIR_ASSIGN_MULTIPLE)? {
        settings.dynamic_max_assign = properties.optional(&FAIR_DYNAMIC_ASSIGN)?.unwrap_or(false);
        let limit = if settings.dynamic_max_assign { None } else { properties.get(&FAIR_MAX_ASSIGN)? };
        settings.max_assign = [limit.unwrap_or(u32::MAX); 2];
    }
    settings.reservable_nodes = properties.optional(&FAIR_RESERVABLE)?.unwrap_or(1.0);
    settings.reservation_threshold = properties.optional(&FAIR_RESERVATION_THRESHOLD)?.unwrap_or(0.0);
    let levels = [&FAIR_NODE_THRESHOLD, &FAIR_RACK_THRESHOLD];
    let thresholds = [properties.get(levels[0])?, properties.get(levels[1])?];
    if thresholds.iter().all(|&threshold| threshold >= 0.0) {
        settings.locality_delay = LocalityDelay::Offers(thresholds);
    } else if let Some(level) = (0..2).find(|&level| thresholds[level] > 0.0)
        && let Some(source) = properties.source_of(levels[level])
    {
        let why = format!("Hadoop waits for locality only if {} is set too", levels[1 - level].name());
        properties.record.warn_no_effect(source, levels[level].name(), &why);
    }
    if preempts {
        settings.update_interval = millis(properties, &FAIR_UPDATE)?;
        settings.preemption_interval = match properties.release.line() {
            Version::Hadoop2 => millis(properties, &FAIR_PREEMPTION_INTERVAL)?,
            _ => settings.update_interval,
        };
        settings.utilization_threshold = properties.get(&FAIR_UTILIZATION)?;
        settings.wait_before_kill = millis(properties, &FAIR_KILL_WAIT)?;
        settings.wait_before_next_check = SimTime::millis(properties.optional(&FAIR_RECHECK_WAIT)?.unwrap_or(0).into());
        settings.preempts_masters = properties.optional(&FAIR_MASTER_PREEMPTION)?.unwrap_or(false);
    }
    Ok(())
}

/// How often Capacity offers each node, if it does so on a clock of its own.
pub(super) fn offer_interval(properties: &Properties) -> Result<Option<Given<SimTime>>> {
    let is_usual = properties.has_containers() && properties.release.schedules_asynchronously();
    if !properties.optional(&ASYNCHRONOUS)?.unwrap_or(is_usual) {
        return Ok(None);
    }
    let Given { value, source } = properties.peek_or_default(&OFFER_INTERVAL)?;
    // Hadoop starts each round at a random node. Requests mostly come on whole milliseconds, so rounds that kept in step with
    // those would give every job the same node first. A round's own time is therefore a number far from any round one.
    let round = SimTime(118_034);
    Ok(Some(follows_from(SimTime::millis(value.into()) + round, "asynchronous scheduling", &[&source])))
}

pub(super) fn capacity(properties: &Properties, preempts: bool, is_asynchronous: bool) -> Result<CapacitySettings> {
    let mut settings = CapacitySettings {
        step: 1,
        limits_every_users_masters: false,
        max_priority: 0,
        node_locality_delay: None,
        rack_locality_delay: None,
        is_asynchronous,
        max_assign: u32::MAX,
        max_remote_assign: 1,
        preemption_interval: SimTime::LIMIT,
        wait_before_kill: SimTime::ZERO,
        preemption_per_round: 0.0,
        ignored_over_capacity: 0.0,
        natural_termination: 0.0,
        intra_queue: None,
    };
    if properties.has_containers() {
        settings.step = properties.get(&MIN_MEMORY)?.max(1).into();
        settings.max_priority = properties.get(&MAX_PRIORITY)? as i32;
        settings.node_locality_delay = properties.get(&NODE_DELAY)?;
        if settings.node_locality_delay.is_some() {
            settings.rack_locality_delay = properties.optional(&RACK_DELAY)?.flatten();
        }
        if is_asynchronous {
            settings.max_assign = 1;
        } else {
            settings.max_assign = properties.optional(&MAX_ASSIGN)?.flatten().unwrap_or(u32::MAX);
            settings.max_remote_assign = properties.optional(&MAX_REMOTE_ASSIGN)?.unwrap_or(1);
        }
    }
    if preempts {
        settings.preemption_interval = millis(properties, &ROUND_INTERVAL)?;
        settings.wait_before_kill = millis(properties, &KILL_WAIT)?;
        settings.preemption_per_round = properties.get(&PER_ROUND)?;
        settings.ignored_over_capacity = properties.get(&IGNORED_OVER)?;
        settings.natural_termination = properties.get(&TERMINATION)?;
        if properties.get(&INTRA_QUEUE)? {
            settings.intra_queue = Some(IntraQueueSettings {
                minimum_use: properties.get(&INTRA_QUEUE_THRESHOLD)?,
                per_round: properties.get(&INTRA_QUEUE_LIMIT)?,
                user_limit_first: properties.get(&INTRA_QUEUE_ORDER)?,
            });
        }
    }
    Ok(settings)
}
