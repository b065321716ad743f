//! The `[failures]` table: slow nodes, failing attempts and lost nodes.

use std::ops::Range;

use super::form::{ANY_TIME, Number, SHARE, Text, Time, Whole, WordOr};
use super::key::keys;
use super::node_groups::MAX_NODES;
use super::properties::catalogue::{self, DATANODE_HEARTBEAT, DATANODE_RECHECK, TRACKER_EXPIRY};
use super::properties::{Properties, follows_from};
use super::section::Section;
use crate::display::words::count;
use crate::error::InputError;
use crate::hadoop::FailureSettings;
use crate::units::{Bytes, HostId, SimTime};

type Result<T> = std::result::Result<T, InputError>;

const MOST_LOSSES: usize = 2 * MAX_NODES as usize;
const POSITIVE: Time = Time(SimTime::millis(1));

keys! {
    KEYS {
        /// The share of nodes, drawn from the seed, that are slow.
        SLOW_NODES: Number = "slow_nodes", SHARE, default 0.0, needs [Jobs];
        /// How many times slower their cores and disks are.
        SLOWDOWN: Number = "slowdown", Number(1.0, 1e6), default 4.0, needs [SlowNodes];
        /// The chance that an attempt fails, at a uniformly drawn point of its work.
        ATTEMPT_FAILURE: Number = "attempt_failure", SHARE, default 0.0, needs [Jobs];
        /// Of random nodes, over the whole cluster.
        MEAN_TIME_BETWEEN_LOSSES: WordOr<Time> = "mean_time_between_losses", WordOr("never", POSITIVE), default None,
            needs [Jobs];
        /// Until a lost node is back, empty.
        REPAIR: WordOr<Time> = "repair", WordOr("never", POSITIVE), default None, needs [Losses];
        /// The silence after which the scheduler gives a node up.
        NODE_EXPIRY: Time = "node_expiry", POSITIVE, default SimTime::secs(600), needs [Losses];
        /// The silence after which HDFS re-replicates its blocks.
        DATANODE_EXPIRY: Time = "datanode_expiry", POSITIVE, default SimTime::secs(630), needs [Losses];
    }

    LOSS_KEYS {
        /// For `--set`.
        NAME: Text = "name", Text, needs [Jobs];
        /// The number of the node that is lost.
        NODE: Whole = "node", Whole(0, u32::MAX), unset "this or `rack`", needs [Jobs];
        /// The number of a rack, all of whose nodes are lost. Both count from 0.
        RACK: Whole = "rack", Whole(0, u32::MAX), needs [Jobs];
        /// When.
        AT: Time = "at", ANY_TIME, default SimTime::ZERO, needs [Jobs];
    }
}

/// Reads all but `stored_per_node`, which is a key of `[cluster]`. `racks` has the number of nodes in each.
pub(super) fn read(failures: &Section, properties: &Properties, racks: &[u32]) -> Result<FailureSettings> {
    let expiry = properties.peek_or_default(if properties.has_containers() {
        &catalogue::NODE_EXPIRY
    } else {
        &TRACKER_EXPIRY
    })?;
    failures.offer("node_expiry", Some(expiry));
    let recheck = properties.peek_or_default(&DATANODE_RECHECK)?;
    let heartbeat = properties.peek_or_default(&DATANODE_HEARTBEAT)?;
    let silence = recheck.value * 2 + heartbeat.value * 10;
    let silence = follows_from(silence, "2 rechecks and 10 DataNode heartbeats", &[&recheck.source, &heartbeat.source]);
    failures.offer("datanode_expiry", Some(silence));

    let mut settings = FailureSettings {
        slow_nodes: failures.read(&SLOW_NODES)?,
        slowdown: failures.read(&SLOWDOWN)?,
        attempt_failure: failures.read(&ATTEMPT_FAILURE)?,
        mean_time_between_losses: failures.read(&MEAN_TIME_BETWEEN_LOSSES)?,
        repair: failures.read(&REPAIR)?,
        node_expiry: failures.read(&NODE_EXPIRY)?,
        datanode_expiry: failures.read(&DATANODE_EXPIRY)?,
        losses: Vec::new(),
        stored_per_node: Bytes::ZERO,
    };
    for loss in failures.entries("loss")? {
        let (at, nodes) = read_loss(&loss, racks)?;
        settings.losses.extend(nodes.map(|node| (at, HostId(node))));
        if settings.losses.len() > MOST_LOSSES {
            return Err(loss.source.error(format_args!("the scenario lists over {MOST_LOSSES} losses of nodes")));
        }
    }
    failures.finish()?;
    settings.losses.sort();
    Ok(settings)
}

fn read_loss(loss: &Section, racks: &[u32]) -> Result<(SimTime, Range<u32>)> {
    loss.read_optional(&NAME)?;
    let first_of = |rack: usize| racks[..rack].iter().sum::<u32>();
    let node = loss.read_optional(&NODE.with_form(Whole(0, first_of(racks.len()) - 1)))?;
    let rack = loss.read_optional(&RACK)?.map(|rack| rack as usize);
    let at = loss.read(&AT)?;
    loss.finish()?;
    match (node, rack) {
        (Some(node), None) => Ok((at, node..node + 1)),
        (None, Some(rack)) if rack < racks.len() => Ok((at, first_of(rack)..first_of(rack + 1))),
        (None, Some(rack)) => Err(loss
            .error("rack", format_args!("is {rack}, but the cluster has {}", count(racks.len() as u64, "rack")))
            .remedy(format_args!("racks count from 0, so the last is {}", racks.len() - 1))),
        (Some(_), Some(_)) => Err(loss.error("rack", "is given beside `node`").remedy("give each loss its own entry")),
        (None, None) => Err(loss.error("node", "is missing").remedy("give the number of a `node` or `rack`, from 0")),
    }
}
