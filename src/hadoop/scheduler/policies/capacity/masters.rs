//! Capacity's limits on ApplicationMasters.

use super::rules::{round_up, user_share};
use super::users::Users;
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::policies::gate::{Gate, Limit};
use crate::hadoop::scheduler::policies::tree::Tree;
use crate::hadoop::scheduler::{CapacitySettings, Lane};

/// A leaf's may hold a part of its guarantee, or of what it could have now if that is more. One user's may hold that
/// part of the user's limit, which follows the users that ask or wait.
pub(super) fn master_limit(
    (trees, users): (&[Tree], &[Users]),
    gate: &Gate,
    limit: Limit,
    settings: &CapacitySettings,
) -> Resources {
    let (Limit::Queue(leaf, partition) | Limit::UserInQueue(leaf, _, partition)) = limit else {
        return Resources::UNLIMITED;
    };
    let (lane, tree, users) = (Lane::Containers, &trees[usize::from(partition)], &users[usize::from(partition)]);
    let queue = tree.settings(leaf);
    let guarantee = queue.guarantee(tree.capacity(lane));
    let (base, factor) = match (limit, queue.user_limit_factor) {
        (Limit::UserInQueue(_, user, _), Some(factor)) => {
            // Beyond this many users, the minimum holds.
            let enough = (1.0 / queue.min_user_share) as usize;
            let active =
                users.asking(leaf) + gate.users_who_only_wait(leaf).take(enough.saturating_add(1)).count() as u32;
            (guarantee, factor * (user_share(queue, active) * users.weight(leaf, user)).min(1.0))
        }
        (Limit::UserInQueue(..), None) if !settings.limits_every_users_masters => return Resources::UNLIMITED,
        (Limit::Queue(_, 0), _) => {
            // Hadoop notes this when a node is offered to the leaf. By then, needier queues have had what was free.
            let held = tree.load(lane, leaf).held;
            let comes_last = guarantee.fits_in(held) && tree.has_ready_rivals(leaf);
            let within_reach = if comes_last { held } else { held + tree.headroom(lane, leaf) };
            (guarantee + (within_reach - guarantee), 1.0)
        }
        _ => (guarantee, 1.0),
    };
    let part = |amount: u64, step| round_up(amount as f64 * factor * queue.max_master_share, step) as u64;
    Resources { units: part(base.units, settings.step), vcores: part(base.vcores, 1) }
}
