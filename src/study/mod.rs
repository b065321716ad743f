//! Work that takes many runs, or sets a run beside another or beside reality.
//!
//! A [`Study`] is read from its file, with any plug-ins in its [`Overrides`](crate::scenario::Overrides). It is then
//! given to [`sweep`], [`tune`] or [`size`], which write the same folders as the commands. [`calibrate`] and
//! [`explain`] need no study.

mod answer_page;
mod asked;
pub mod calibrate;
pub mod explain;
mod file;
mod flaws;
mod folder;
mod inquiry;
mod labels;
mod memory;
mod metric;
mod real_and_simulated;
pub(crate) mod replay;
mod runner;
mod scheduler_file;
mod seeds;
pub mod size;
pub(crate) mod slurm;
pub mod sweep;
mod table;
mod target;
pub mod tune;
pub(crate) mod validate;

pub(crate) use self::answer_page::answer_page;
pub use self::file::Study;
pub(crate) use self::file::{Dimension, Values};
pub(crate) use self::folder::StudyFolder;
pub(crate) use self::inquiry::ANSWER_FILE;
pub use self::inquiry::SearchOptions;
pub(crate) use self::metric::{Metric, MetricName};
pub use self::runner::{Outcome, Pace, Watch};
pub(crate) use self::runner::{Runner, Trial};
pub(crate) use crate::scenario::Change;
