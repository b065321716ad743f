//! How YARN rounds a request, and whether the cluster could ever grant it.

use super::properties::Properties;
use super::properties::catalogue::{MAX_MEMORY, MAX_VCORES, MEMORY_STEP, MIN_MEMORY, MIN_VCORES, VCORE_STEP};
use crate::error::InputError;
use crate::hadoop::scheduler::ReservationSettings;
use crate::hadoop::{ClusterSettings, Resources};

/// The most sizes of container that the jobs of one scenario may ask for.
pub const MAX_CONTAINER_SIZES: usize = 64;

/// The scheduler's bounds on a container.
#[derive(Default)]
pub(super) struct Allocation {
    minimum: Resources,
    maximum: Resources,
    step: Resources,
}

impl Allocation {
    pub(super) fn read(properties: &Properties, by_increment: bool) -> Result<Self, InputError> {
        if !properties.has_containers() {
            return Ok(Self::default());
        }
        let pair = |memory, vcores| -> Result<_, InputError> {
            Ok(Resources { units: u64::from(properties.get(memory)?), vcores: u64::from(properties.get(vcores)?) })
        };
        let (minimum, maximum) = (pair(&MIN_MEMORY, &MIN_VCORES)?, pair(&MAX_MEMORY, &MAX_VCORES)?);
        let step = if by_increment { pair(&MEMORY_STEP, &VCORE_STEP)? } else { minimum };
        let bounds = [
            (minimum.units, maximum.units, &MIN_MEMORY, &MAX_MEMORY),
            (minimum.vcores, maximum.vcores, &MIN_VCORES, &MAX_VCORES),
        ];
        for (low, high, least, most) in bounds {
            if let Some(source) = properties.source_of(least).or(properties.source_of(most)).filter(|_| low > high) {
                return Err(source.error(format_args!("{} ({low}) is above {} ({high})", least.name(), most.name())));
            }
        }
        Ok(Self { minimum, maximum, step })
    }

    /// For a scheduler that reserves nodes for containers of `threshold` steps or more.
    pub(super) fn reservations(&self, threshold: f64, cluster: &ClusterSettings) -> ReservationSettings {
        let below = |step: u64| ((step as f64 * threshold).ceil() as u64).saturating_sub(1);
        let least_free = Resources { units: self.minimum.units.max(1), ..self.minimum };
        let largest_node = cluster.groups.iter().map(|group| group.offered).max().unwrap_or_default();
        ReservationSettings {
            least_free: cluster.counted(least_free),
            // Only Hadoop 3's Fair has a threshold.
            tasks_reserve_full_nodes: threshold > 0.0,
            largest_unreserved: Resources { units: below(self.step.units), vcores: below(self.step.vcores) },
            largest_container: self.maximum.within(largest_node),
        }
    }

    /// The container that `request` gets, or why it gets none.
    pub(super) fn grant(&self, request: Resources, cluster: &ClusterSettings) -> Result<Resources, String> {
        let Self { minimum, maximum, step } = self;
        if request.units > maximum.units {
            return Err(format!("{} MiB, above {} ({})", request.units, MAX_MEMORY.name(), maximum.units));
        }
        if request.vcores > maximum.vcores {
            return Err(format!("{} vcores, above {} ({})", request.vcores, MAX_VCORES.name(), maximum.vcores));
        }
        let round =
            |asked: u64, least: u64, step: u64, most: u64| asked.max(least).next_multiple_of(step.max(1)).min(most);
        let container = Resources {
            units: round(request.units, minimum.units, step.units, maximum.units),
            vcores: round(request.vcores, minimum.vcores, step.vcores, maximum.vcores),
        };
        if nodes_that_fit(container, cluster) > 0 {
            return Ok(container);
        }
        let largest = cluster.groups.iter().map(|group| group.offered).max().unwrap_or_default();
        Err(format!("{}, larger than any node (the largest offers {})", describe(container), describe(largest)))
    }
}

pub(super) fn describe(amount: Resources) -> String {
    format!("{} MiB and {} vcore{}", amount.units, amount.vcores, if amount.vcores == 1 { "" } else { "s" })
}

fn nodes_that_fit(container: Resources, cluster: &ClusterSettings) -> u32 {
    let fits = |offered: Resources| {
        container.units <= offered.units && (!cluster.count_vcores || container.vcores <= offered.vcores)
    };
    cluster.groups.iter().filter(|group| fits(group.offered)).map(|group| group.count).sum()
}

/// Whether a task finds room wherever its job's master has been put.
pub(super) fn fits_beside(task: Resources, master: Resources, cluster: &ClusterSettings) -> bool {
    let either = Resources { units: task.units.max(master.units), vcores: task.vcores.max(master.vcores) };
    let both = Resources { units: task.units + master.units, vcores: task.vcores + master.vcores };
    nodes_that_fit(task, cluster) > 1 || nodes_that_fit(either, cluster) == 0 || nodes_that_fit(both, cluster) > 0
}
