//! Characterises a workload, as section IV of the WaxElephant paper does.
//!
//! A [`Sample`] holds what matters of each job, whatever it came from. Its [`Description`] prints as text, serialises
//! as JSON and draws as charts. `docs/workloads.md` defines the figures.
//!
//! | Key in the JSON | Figures |
//! |---|---|
//! | `arrivals` | Jobs in each 10 minutes of the clock, each day and each hour of the day (UTC for histories). The mean correlation between the hourly counts of one day and the next. |
//! | `recurrence` | A named job recurs if its user submits another of the same name, digits aside. It is periodic if there are three or more, with most gaps within a tenth of the median gap. |
//! | `running` | The mean and the peak of the jobs between start and finish |
//! | `nodes_per_job` | The hosts that ran a job's attempts |
//! | `outcomes` | For succeeded, failed, killed and unfinished jobs: their number and durations |
//! | `bytes` | HDFS bytes read and written, shuffle, and local bytes read and written |
//! | `tasks` | Maps and reduces per job, and the durations of those that succeeded. One Gini coefficient for each job with several maps, and one for each with several reduces. |
//! | `spark` | The Spark applications among the jobs, with their own jobs, stages and executors |
//! | `users`, `queues` | Jobs of each, the busiest first |

mod charts;
mod description;
mod figures;
mod results;
mod sample;
mod text;
mod timeline;

pub use description::*;
pub use sample::Sample;
pub(crate) use sample::{Application, Observed, Tasks};
