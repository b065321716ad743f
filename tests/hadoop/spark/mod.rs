//! The Spark model against Spark's rules.

mod allocation;
mod failures;
mod properties;
mod settings;
mod shuffle;
mod stages;
mod together;

use howdah::simulation::{ExecutorRecord, StageRecord};
use howdah::units::SimTime;

use crate::flags::run_with;
use crate::support::{Ran, assert_near};

/// Two executors of two cores on four nodes, where only what a test slows down takes time.
const QUICK: &str = "cluster.nodes=4 cluster.core_speed=1PB/s cluster.disk_speed=1PB/s cluster.disk_seek=0 \
    network.host_link=1PB/s network.uplink=1PB/s network.link_delay=1ns workload.variation=0 \
    cluster.executor_warm_up=0 spark.executor.cores=2 spark.scheduler.minRegisteredResourcesRatio=1";

/// An application named `a` with these stages, each the keys of an inline table.
fn application(stages: &[&str]) -> String {
    format!("[[workload.spark]]\nname = 'a'\ndriver_time = 0\nstage = [{{ {} }}]\n", stages.join(" }, { "))
}

/// In the flags, the application's keys are written `app.KEY`.
fn all_flags(flags: &str) -> String {
    format!("{QUICK} {}", flags.replace("app.", "workload.spark.a."))
}

fn run(stages: &[&str], flags: &str) -> Ran {
    run_with(&application(stages), &all_flags(flags))
}

fn seconds(from: SimTime, to: SimTime) -> f64 {
    (to - from).as_secs_f64()
}

impl Ran {
    /// The last attempt of a stage.
    fn stage(&self, number: u32) -> &StageRecord {
        self.records.stages.iter().rfind(|stage| stage.stage == number).unwrap()
    }

    fn stage_seconds(&self, number: u32) -> f64 {
        seconds(self.stage(number).submit, self.stage(number).finish)
    }

    /// In the order of their grants.
    fn executors(&self) -> Vec<&ExecutorRecord> {
        let mut executors = Vec::from_iter(&self.records.executors);
        executors.sort_by_key(|executor| (executor.job, executor.executor));
        executors
    }
}
