//! The scheduling policies, against cases worked out by hand.
//!
//! Most cases use maps of a fixed length on ten nodes that report once a second, and count what runs at some moment.

mod capacity;
mod engines;
mod fair;
mod fifo;
mod labels;
mod masters;
mod preemption;
mod properties;
mod real_files;
mod reference;
mod resource_types;
mod round_robin;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use howdah::engine::Engine;
use howdah::hadoop::{Locality, Status, TaskKind, TaskRecord};
use howdah::scenario::{Overrides, Scenario, load_str};
use howdah::units::SimTime;
use support::{Ran, run_on};

/// 40 map slots and 20 reduce slots.
const SLOTS: &str = "cluster.nodes=10 cluster.map_slots=4 cluster.reduce_slots=2 cluster.heartbeat=1s \
    -Dmapreduce.job.committer.setup.cleanup.needed=false";
/// 80 containers of 1 GiB and one vcore, of which each job's master takes one.
const CONTAINERS: &str = "cluster.nodes=10 cluster.resources=containers cluster.memory=8GiB cluster.cores=8 \
    -Dyarn.app.mapreduce.am.resource.mb=1024";
const NO_BACKUPS: &str = "-Dmapreduce.map.speculative=false -Dmapreduce.reduce.speculative=false";

/// Jobs and settings.
#[derive(Clone)]
struct Case {
    /// Keys that no flag can set.
    keys: String,
    jobs: String,
    flags: String,
}

fn slots(policy: &str) -> Case {
    Case { keys: String::new(), jobs: String::new(), flags: format!("{SLOTS} {NO_BACKUPS} scheduler.policy={policy}") }
}

fn containers(policy: &str) -> Case {
    Case {
        keys: String::new(),
        jobs: String::new(),
        flags: format!("{CONTAINERS} {NO_BACKUPS} scheduler.policy={policy}"),
    }
}

impl Case {
    /// Adds `key=value` and `-Dname=value`, with spaces between them. `@` stands for `scheduler.queue.`.
    fn with(&self, flags: &str) -> Self {
        Self { flags: format!("{} {}", self.flags, flags.replace('@', "scheduler.queue.")), ..self.clone() }
    }

    /// Adds a job, by the keys of its table.
    fn job(&self, name: &str, keys: &str) -> Self {
        Self { jobs: format!("{}{{ name = '{name}', {keys} }},\n", self.jobs), ..self.clone() }
    }

    /// Adds a job of 400 maps of 100 s, in the queue of its own name.
    fn busy(&self, name: &str, submit: u32) -> Self {
        self.job(name, &format!("queue = '{name}', submit = '{submit} s', maps = 400, map_time = '100 s'"))
    }

    /// Adds a job of 100 maps of 1,000 s, in the queue of its own name. It frees nothing for a long time.
    fn hog(&self, name: &str, submit: u32) -> Self {
        self.job(name, &format!("queue = '{name}', submit = '{submit} s', maps = 100, map_time = '1000 s'"))
    }

    fn scenario(&self) -> Scenario {
        let mut overrides = Overrides::default();
        for (key, value) in self.flags.split_whitespace().map(|flag| flag.split_once('=').unwrap()) {
            match key.strip_prefix("-D") {
                Some(name) => overrides.define.push((name.into(), value.into())),
                None => overrides.set.push((key.into(), value.into())),
            }
        }
        let loaded =
            load_str(&format!("{}\nworkload.job = [\n{}]", self.keys, self.jobs), "case", Path::new("."), &overrides);
        loaded.unwrap_or_else(|error| panic!("{error}")).scenario
    }

    fn run(&self) -> Ran {
        run_on(&self.scenario(), &Engine::Sequential)
    }
}

/// Each takes the start of some jobs' names.
impl Ran {
    fn attempts(&self, jobs: &str) -> impl Iterator<Item = &TaskRecord> {
        self.records.tasks.iter().filter(move |task| self.scenario.jobs.name(task.job).starts_with(jobs))
    }

    /// The attempts that run at a moment, in seconds.
    fn running(&self, jobs: &str, at: f64) -> usize {
        let at = SimTime::from_secs_f64(at);
        self.attempts(jobs).filter(|task| task.start <= at && at < task.finish).count()
    }

    /// The most attempts that ever run at once.
    fn peak(&self, jobs: &str) -> i32 {
        most_at_once(self.attempts(jobs).map(|task| (task.start, task.finish)))
    }

    /// The most jobs that are ever between their first task and their last.
    fn peak_jobs(&self, jobs: &str) -> i32 {
        let span = |job| {
            let own = || self.attempts(jobs).filter(move |task| task.job == job);
            own().map(|task| task.start).min().zip(own().map(|task| task.finish).max())
        };
        most_at_once(self.records.jobs.iter().filter_map(|record| span(record.job)))
    }

    /// When attempts were killed, in seconds and in order.
    fn kills(&self, jobs: &str) -> Vec<f64> {
        let killed = self.attempts(jobs).filter(|task| task.status == Status::Killed);
        let mut times: Vec<_> = killed.map(|task| task.finish.as_secs_f64()).collect();
        times.sort_by(f64::total_cmp);
        times
    }

    fn start(&self, job: &str) -> f64 {
        self.job(job).start.unwrap().as_secs_f64()
    }

    /// The share of the maps that ran at least this near their input.
    fn share_within(&self, locality: Locality) -> f64 {
        let maps = || self.attempts("").filter(|task| task.kind == TaskKind::Map);
        maps().filter(|task| task.locality.is_some_and(|own| own <= locality)).count() as f64 / maps().count() as f64
    }

    fn count(&self, status: Status) -> usize {
        self.records.jobs.iter().filter(|job| job.status == status).count()
    }
}

fn most_at_once(spans: impl Iterator<Item = (SimTime, SimTime)>) -> i32 {
    let mut changes: Vec<_> = spans.flat_map(|(start, finish)| [(start, 1), (finish, -1)]).collect();
    changes.sort_unstable();
    changes.iter().fold((0, 0), |(level, most), (_, change)| (level + change, most.max(level + change))).1
}

/// Asserts that there were `count` kills, all just after `at`. Word of a kill takes up to two heartbeats.
#[track_caller]
fn assert_killed(kills: &[f64], count: usize, at: f64) {
    assert!(kills.len() == count && kills.iter().all(|time| (at..at + 2.1).contains(time)), "{kills:?}");
}
