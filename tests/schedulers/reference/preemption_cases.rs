//! Generates synthetic mixes for the kinds of Capacity's preemption that its ordinary mixes never reach.

use super::case::{Application, Case, PropertyFile};
use super::site::{JOB_NAMES, Purpose, Site, USERS};

const PREFIX: &str = "yarn.scheduler.capacity";
const MONITOR: &str = "yarn.resourcemanager.monitor.capacity.preemption";

/// A cluster that preempts briskly, with this percentage for the queue `a` and the rest for `b`.
fn two_queues(seed: u64, percents: &[u32]) -> (Site, PropertyFile) {
    let (mut site, mut file) =
        (Site::new(seed, Purpose::Contention, "capacity.CapacityScheduler"), PropertyFile::default());
    let Site { dice, yarn_site, .. } = &mut site;
    yarn_site.set("yarn.resourcemanager.scheduler.monitor.enable", true);
    yarn_site.set(format!("{MONITOR}.max_wait_before_kill"), dice.pick(&[3000, 6000]));
    yarn_site.set(format!("{MONITOR}.total_preemption_per_round"), dice.pick(&[0.2, 0.5]));
    yarn_site.set(format!("{MONITOR}.natural_termination_factor"), dice.pick(&[0.5, 1.0]));
    let (percent, dominant) = (dice.pick(percents), "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator");
    file.set_some(format!("{PREFIX}.resource-calculator"), dice.maybe(25, &[dominant]));
    file.set_some(format!("{PREFIX}.schedule-asynchronously.enable"), dice.maybe(60, &[false]));
    file.set(format!("{PREFIX}.maximum-am-resource-percent"), dice.pick(&[0.3, 0.5]));
    file.set(format!("{PREFIX}.user-limit-factor"), 100);
    file.set(format!("{PREFIX}.root.queues"), "a,b");
    file.set(format!("{PREFIX}.root.a.capacity"), percent);
    file.set(format!("{PREFIX}.root.b.capacity"), 100 - percent);
    (site, file)
}

/// A job whose tasks outlast the mix.
fn hog(site: &Site, number: usize, queue: &str, submit: f64) -> Application {
    Application {
        name: JOB_NAMES[number].into(),
        user: site.dice.pick(&USERS[..3]),
        queue: format!("root.{queue}"),
        submit,
        master_memory: site.dice.pick(&[1024, 1536]),
        memory: site.dice.pick(&[1024, 1024, 1024, 2048]),
        vcores: 1,
        tasks: 400,
        seconds: 1000,
        ..Application::default()
    }
}

/// Jobs of several users and priorities come one after another, most of them to one leaf.
pub fn within_a_leaf(seed: u64, _: Purpose) -> Case {
    let (mut site, mut file) = two_queues(seed, &[50, 70, 90]);
    let (start, Site { dice, yarn_site, .. }) = (format!("{MONITOR}.intra-queue-preemption"), &mut site);
    yarn_site.set("yarn.cluster.max-application-priority", 5);
    yarn_site.set(format!("{start}.enabled"), true);
    yarn_site.set_some(format!("{start}.preemption-order-policy"), dice.maybe(50, &["priority_first"]));
    yarn_site.set_some(format!("{start}.max-allowable-limit"), dice.maybe(40, &[0.1, 0.5]));
    yarn_site.set_some(format!("{start}.minimum-threshold"), dice.maybe(20, &[0.9, 1.5]));
    file.set_some(format!("{PREFIX}.root.a.minimum-user-limit-percent"), dice.maybe(70, &[10, 25, 50]));
    file.set_some(format!("{PREFIX}.root.a.ordering-policy"), dice.maybe(25, &["fair"]));
    let job = |number: u32| {
        let queue = if number > 1 && site.dice.chance(20) { "b" } else { "a" };
        let priority = site.dice.maybe(50, &[1, 3]);
        Application { priority, ..hog(&site, number as usize, queue, 0.3 + 20.0 * f64::from(number)) }
    };
    let jobs = (0..site.dice.within(2..=4)).map(job).collect();
    site.finish(("capacity-scheduler.xml", file.into_xml()), jobs, 3.0)
}

/// A small queue starts more ApplicationMasters than its guarantee holds, and then the large queue wants its part.
pub fn of_masters(seed: u64, _: Purpose) -> Case {
    let (site, file) = two_queues(seed, &[3, 5, 8]);
    let count = site.dice.within(4..=7) as usize;
    let early = |number| Application {
        master_memory: site.dice.pick(&[2048, 3072]),
        ..hog(&site, number, "a", 0.3 + 0.1 * number as f64)
    };
    let jobs = (0..count).map(early).chain([hog(&site, count, "b", 30.3)]).collect();
    site.finish(("capacity-scheduler.xml", file.into_xml()), jobs, 3.0)
}
