//! The jobs of `plans/sleep.txt`. Each is predicted with the times that JVMs took to start in the other jobs.

use howdah::simulation::{Status, TaskKind};

use super::{Figures, RealJob, answers, cluster_with, mean, on_many_seeds, real_jobs};
use crate::support::Ran;

const PLAN: &str = include_str!("../../reference/cluster/plans/sleep.txt");
const MANY_REDUCES: &str = include_str!("../../reference/cluster/plans/many-reduces.txt");

/// A job of the plan.
struct Sleep {
    real: RealJob,
    words: Vec<&'static str>,
    /// The properties that the plan had set by then.
    flags: String,
}

impl Sleep {
    fn option(&self, name: &str) -> u64 {
        self.words.iter().skip_while(|word| **word != name).nth(1).unwrap().parse().unwrap()
    }

    fn entry(&self, zero_ms: u64) -> String {
        let [maps, reduces, map_ms, reduce_ms] = ["-m", "-r", "-mt", "-rt"].map(|name| self.option(name));
        format!(
            "[[workload.job]]\nname = '{}'\nsubmit = '{} ms'\nmaps = {maps}\nreduces = {reduces}\nshuffle = '1 kB'\n\
             map_time = '{map_ms} ms'\nreduce_time = '{reduce_ms} ms'\n",
            self.real.run,
            self.real.submit_ms - zero_ms,
        )
    }
}

/// The jobs that had the cluster together.
fn groups(name: &str, plan: &'static str) -> Vec<Vec<Sleep>> {
    let (mut real, mut flags, mut groups) = (real_jobs(&answers(name)), String::new(), vec![Vec::new()]);
    for words in plan.lines().map(|line| Vec::from_iter(line.split_whitespace())) {
        match words[..] {
            ["set", ..] => flags = format!("{flags} {}", words[1..].join(" ")),
            ["run" | "start", name, ..] => {
                let real = real.remove(real.iter().position(|job| job.run == name).unwrap());
                groups.last_mut().unwrap().push(Sleep { real, words, flags: flags.clone() });
            }
            ["wait"] => groups.push(Vec::new()),
            _ => {}
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// What these jobs show of the time before a job's first request, before a task's work, and after its last task. A job
/// that had company may have waited for its ApplicationMaster's container, so the first is the median.
fn launch_times(jobs: &[&Sleep]) -> String {
    let mut masters = Vec::from_iter(jobs.iter().map(|job| job.real.launch_ms - job.real.submit_ms));
    masters.sort_unstable();
    let master = masters[masters.len() / 2];
    let maps = jobs.iter().flat_map(|job| job.real.maps.spans_ms.iter().map(|span| (span, job.option("-mt"))));
    let task = mean(&Vec::from_iter(maps), |([start, finish], asleep)| (finish - start - asleep) as f64);
    let commit = mean(jobs, |job| {
        let last = job.real.reduces.spans_ms.iter().map(|[_, finish]| finish).max().unwrap();
        (job.real.finish_ms - job.real.submit_ms - last) as f64
    });
    format!("cluster.master_launch={master}ms cluster.task_launch={task:.0}ms workload.commit_time={commit:.0}ms")
}

fn simulated_early_reduces(ran: &Ran, name: &str) -> f64 {
    let of_kind = |kind| {
        let successes = ran.attempts_that(Status::Succeeded, kind).into_iter();
        successes.filter(|attempt| attempt.job == ran.job(name).job)
    };
    let last_map = of_kind(TaskKind::Map).map(|map| map.finish).max().unwrap();
    of_kind(TaskKind::Reduce).filter(|reduce| reduce.start < last_map).count() as f64
}

fn real_early_reduces(job: &RealJob) -> f64 {
    let last_map = job.maps.spans_ms.iter().map(|[_, finish]| finish).max().unwrap();
    job.reduces.spans_ms.iter().filter(|[start, _]| start < last_map).count() as f64
}

#[test]
fn sleep_jobs_take_hadoops_time_and_start_as_many_reduces_early() {
    let (groups, mut figures) = (groups("sleep", PLAN), Figures::default());
    // The first job is mostly launches, and is not predicted.
    for group in &groups[1..] {
        let others = groups.iter().filter(|other| other[0].real.run != group[0].real.run);
        let launches = launch_times(&Vec::from_iter(others.flatten()));
        println!("{launches}");
        let workload: String = group.iter().map(|job| job.entry(group[0].real.submit_ms)).collect();
        let simulated = on_many_seeds(&cluster_with(&workload), &format!("{launches} {}", group[0].flags));
        for Sleep { real, .. } in group {
            let (name, seconds) = (&real.run, (real.finish_ms - real.submit_ms) as f64 / 1e3);
            figures.within(0.1, &format!("{name}, s"), seconds, mean(&simulated, |ran| ran.seconds(name)));
            let early = [real_early_reduces(real), mean(&simulated, |ran| simulated_early_reduces(ran, name))];
            figures.note((early[0] - early[1]).abs() <= 1.0, format!("{name}, early reduces: {early:.1?}"));
        }
    }
    assert_eq!(groups.iter().flatten().count(), 7);
    figures.assert_met();
}

/// The real maps end seconds apart, which maps of one stated time do not. On equal nodes the job therefore misses the
/// bounds above, and is only kept from getting worse.
#[test]
fn a_sleep_job_with_twenty_reduces_starts_as_many_early_once_its_maps_end_apart() {
    let (job, mut figures) = (&groups("many-reduces", MANY_REDUCES)[0][0], Figures::default());
    let (name, toml) = (&job.real.run, cluster_with(&job.entry(job.real.submit_ms)));
    let flags = format!("{} {}", launch_times(&Vec::from_iter(groups("sleep", PLAN).iter().flatten())), job.flags);
    let (alike, seconds) = (on_many_seeds(&toml, &flags), (job.real.finish_ms - job.real.submit_ms) as f64 / 1e3);
    figures.within(0.15, &format!("{name}, s"), seconds, mean(&alike, |ran| ran.seconds(name)));
    let apart = on_many_seeds(&toml, &format!("{flags} failures.slow_nodes=0.75 failures.slowdown=1.1"));
    figures.within(0.1, &format!("{name} on unequal nodes, s"), seconds, mean(&apart, |ran| ran.seconds(name)));
    let [alike, apart] = [alike, apart].map(|runs| mean(&runs, |ran| simulated_early_reduces(ran, name)));
    let real = real_early_reduces(&job.real);
    let figure = format!("{name}, early reduces: {real} / {alike:.1}, and {apart:.1} on unequal nodes");
    figures.note((real - apart).abs() <= 1.0, figure);
    figures.assert_met();
}
