//! The jobs as they are submitted: plain data, which every part of the cluster may read.

mod conf;
mod list;
mod spark_conf;
mod submission;

pub(crate) use conf::Storage;
pub use conf::{JobConf, TaskConf};
pub(crate) use list::Unpacked;
pub use list::{Jobs, Submissions};
pub(crate) use spark_conf::{DynamicAllocation, SparkConf, Speculation};
pub use submission::Submission;
