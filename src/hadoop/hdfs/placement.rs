//! Where HDFS puts a block's replicas.
//!
//! | `cluster.placement` | Replicas |
//! |---|---|
//! | `default` | The first on the writer (for input, anywhere), the second in another rack, the third beside the second, the rest anywhere within Hadoop's cap for a rack. So writing B bytes three times sends 2B, of which B crosses racks. |
//! | `random` | Each on a random node. |
//! | `skewed` | Each on one of the first `skewed_nodes` with probability `skewed_replicas`, and else on one of the others. |
//!
//! The internal blocks of a block group are placed like replicas, except that `default` spreads them evenly over the racks.

use std::ops::Range;

use rand::Rng;
use smallvec::SmallVec;

use crate::engine::Stream;
use crate::hadoop::cluster::Cluster;
use crate::hadoop::erasure_coding::BlockGroup;
use crate::hadoop::settings::Placement;
use crate::units::{HostId, SimTime};

pub(crate) type Replicas = SmallVec<[HostId; 4]>;

/// Chooses the nodes of a block that is written at `now`, in the order of the write pipeline. There are fewer than
/// `count` only when fewer nodes are up.
pub(crate) fn place(cluster: &Cluster, rng: &mut Stream, writer: Option<HostId>, count: u32, now: SimTime) -> Replicas {
    choose(cluster, rng, writer, count, |host| cluster.outages.is_up(host, now))
}

/// Chooses the nodes of a block that was there before the run, and so before any node was lost.
pub(crate) fn place_existing(cluster: &Cluster, rng: &mut Stream, count: u32) -> Replicas {
    choose(cluster, rng, None, count, |_| true)
}

/// Chooses the nodes of a group's internal blocks, in their order. Where too few nodes are up it goes without parity
/// blocks, but it needs a node for each of the policy's data blocks, even those that it leaves empty.
pub(super) fn place_group(
    cluster: &Cluster,
    rng: &mut Stream,
    writer: Option<HostId>,
    group: BlockGroup,
    is_up: impl Fn(HostId) -> bool,
) -> Option<Replicas> {
    let (data, parity) = (group.policy.data_blocks(), group.policy.parity_blocks());
    let mut chosen = match cluster.settings.placement {
        Placement::RackAware => {
            let mut chosen = Replicas::from_iter(writer);
            while chosen.len() < (data + parity) as usize
                && let Some(host) = spread(cluster, rng, &chosen, |host| !chosen.contains(&host) && is_up(host))
            {
                chosen.push(host);
            }
            // The NameNode orders them as it does a pipeline, so the data blocks are the nearest to the writer.
            chain_nearest_next(cluster, *chosen.first()?, &mut chosen);
            chosen
        }
        Placement::Random | Placement::Skewed { .. } => choose(cluster, rng, writer, data + parity, is_up),
    };
    if chosen.len() < data as usize {
        return None;
    }
    chosen.drain(group.data_blocks()..data as usize);
    Some(chosen)
}

/// Like [`place_existing`], for a block group. It has no nodes if the cluster is too small for its policy.
pub(crate) fn place_existing_group(cluster: &Cluster, rng: &mut Stream, group: BlockGroup) -> Replicas {
    place_group(cluster, rng, None, group, |_| true).unwrap_or_default()
}

/// A random host that `suits`, from the racks that have the fewest of the hosts that are `taken`.
pub(super) fn spread(
    cluster: &Cluster,
    rng: &mut Stream,
    taken: &[HostId],
    suits: impl Fn(HostId) -> bool,
) -> Option<HostId> {
    let racks = cluster.network.graph().racks();
    let mut used: SmallVec<[_; 16]> = taken.iter().map(|&host| &racks[cluster.rack_of(host).index()]).collect();
    used.sort_unstable_by_key(|rack| rack.start);
    (1..=taken.len() + 1).find_map(|limit| {
        let full = || used.chunk_by(|a, b| a == b).filter(|same| same.len() >= limit).map(|same| same[0]);
        // The draw is among the hosts of the other racks alone, which may be few of all.
        let open = cluster.node_count() - full().map(|rack| rack.len()).sum::<usize>();
        let skip = |host: u32, rack: &Range<u32>| if host >= rack.start { host + rack.len() as u32 } else { host };
        let host_at = |place: HostId| HostId(full().fold(place.0, skip));
        pick(rng, 0..open as u32, |place| suits(host_at(place))).map(host_at)
    })
}

fn choose(
    cluster: &Cluster,
    rng: &mut Stream,
    writer: Option<HostId>,
    count: u32,
    is_up: impl Fn(HostId) -> bool,
) -> Replicas {
    let (nodes, racks) = (cluster.node_count() as u32, cluster.network.graph().racks());
    let mut chosen = Replicas::new();
    while chosen.len() < count.min(nodes) as usize {
        let is_free = |host| !chosen.contains(&host) && is_up(host);
        let preferred = match (cluster.settings.placement, chosen.as_slice()) {
            (Placement::RackAware, []) => writer,
            (Placement::RackAware, &[first]) if racks.len() > 1 => {
                pick(rng, 0..nodes, |host| is_free(host) && cluster.rack_of(host) != cluster.rack_of(first))
            }
            (Placement::RackAware, &[_, second]) => pick(rng, racks[cluster.rack_of(second).index()].clone(), is_free),
            (Placement::RackAware, _) => {
                let most_in_a_rack = (count as usize - 1) / racks.len() + 2;
                let in_rack_of =
                    |host| chosen.iter().filter(|&&other| cluster.rack_of(other) == cluster.rack_of(host)).count();
                pick(rng, 0..nodes, |host| is_free(host) && in_rack_of(host) < most_in_a_rack)
            }
            (Placement::Random, _) => None,
            (Placement::Skewed { nodes: share, replicas }, _) => {
                let favoured = ((share * f64::from(nodes)).round() as u32).clamp(1, nodes);
                let among = if rng.random::<f64>() < replicas { 0..favoured } else { favoured..nodes };
                pick(rng, among, is_free)
            }
        };
        let Some(host) = preferred.or_else(|| pick(rng, 0..nodes, is_free)) else { break };
        chosen.push(host);
    }
    if let Some(writer) = writer {
        chain_nearest_next(cluster, writer, &mut chosen);
    }
    chosen
}

fn chain_nearest_next(cluster: &Cluster, writer: HostId, hosts: &mut [HostId]) {
    let mut last = writer;
    for done in 0..hosts.len() {
        let nearest = (done..hosts.len()).min_by_key(|&next| cluster.distance(last, hosts[next])).unwrap_or(done);
        hosts.swap(done, nearest);
        last = hosts[done];
    }
}

/// A random host of `among` that `suits`. A few draws nearly always find one; a scan makes sure.
pub(crate) fn pick(rng: &mut Stream, among: Range<u32>, suits: impl Fn(HostId) -> bool) -> Option<HostId> {
    if among.is_empty() {
        return None;
    }
    let mut draw = || rng.random_range(among.clone());
    (0..16).map(|_| HostId(draw())).find(|&host| suits(host)).or_else(|| {
        let from = draw();
        (from..among.end).chain(among.start..from).map(HostId).find(|&host| suits(host))
    })
}
