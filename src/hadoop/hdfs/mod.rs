//! HDFS: where the NameNode puts blocks, how clients read and write them, and what happens when DataNodes are lost.

mod access;
mod block;
mod damage;
mod placement;
mod replication;

pub(crate) use access::{Access, Source, Unavailable, read, write};
pub(crate) use block::Block;
pub(crate) use damage::DamageLog;
pub(crate) use placement::{Replicas, pick, place, place_existing, place_existing_group};
pub(crate) use replication::{Replication, ReplicationEvent, re_replicate};
