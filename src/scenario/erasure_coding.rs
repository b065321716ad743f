//! Reads erasure coding policies, and checks that the cluster can hold data in them.

use super::form::Form;
use super::record::Record;
use crate::conf::Source;
use crate::error::InputError;
use crate::hadoop::{ClusterSettings, ErasureCoding, Version};
use crate::units::Bytes;

/// Hadoop's name for the lack of a policy.
const REPLICATION: &str = "replication";

/// The name of a policy, or `replication` for none.
pub(super) struct Policy;

impl Form for Policy {
    type Value = Option<ErasureCoding>;

    fn parse(&self, text: &str) -> Result<Self::Value, String> {
        if text.eq_ignore_ascii_case(REPLICATION) {
            return Ok(None);
        }
        text.parse().map(Some).map_err(|cause| format!("{cause}; `{REPLICATION}` stands for none"))
    }

    fn show(&self, policy: &Self::Value) -> String {
        policy.map_or_else(|| REPLICATION.into(), |policy| policy.to_string())
    }

    fn describe(&self) -> String {
        format!("policy, `{REPLICATION}`")
    }
}

/// Refuses what the NameNode would, for files with blocks of this size, and warns of what it would warn of.
pub(super) fn check(
    policy: ErasureCoding,
    block_size: Bytes,
    cluster: &ClusterSettings,
    (record, source): (&Record, &Source),
) -> Result<(), InputError> {
    let nodes: u32 = cluster.groups.iter().map(|group| group.count).sum();
    let (data, parity, cell) = (policy.data_blocks(), policy.parity_blocks(), policy.cell());
    if nodes < data {
        let error = source.error(format_args!("{policy} needs at least {data} nodes, and the cluster has {nodes}"));
        return Err(error.remedy("raise cluster.nodes, or choose a policy with fewer data blocks"));
    }
    if block_size < cell {
        let error =
            source.error(format_args!("{policy} has cells of {cell}, which blocks of {block_size} cannot hold"));
        return Err(error.remedy("raise dfs.blocksize"));
    }
    if nodes < data + parity {
        let kept = nodes - data;
        record.warn(source, format_args!("{nodes} nodes hold only {kept} of the {parity} parity blocks of {policy}"));
    }
    if cluster.version < Version::Hadoop3 {
        let message =
            "erasure coding came with Hadoop 3, and is simulated here on an older release; see hadoop.version";
        record.warn(source, message);
    }
    Ok(())
}
