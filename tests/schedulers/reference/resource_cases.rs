//! Generates synthetic mixes in which GPUs run out first.

use super::case::{Application, Case, PropertyFile};
use super::site::{GPU, JOB_NAMES, Purpose, Site, USERS};

/// Under Fair, jobs with and without GPUs in several queues. Under Capacity, jobs with GPUs in one.
pub fn generate(seed: u64, _: Purpose) -> Case {
    let is_fair = !seed.is_multiple_of(3);
    let scheduler = if is_fair { "fair.FairScheduler" } else { "capacity.CapacityScheduler" };
    let mut site = Site::new(seed, Purpose::Contention, scheduler);
    site.nodes[0].gpus = site.dice.within(2..=4);
    site.yarn_site.set("yarn.resource-types", GPU);
    site.yarn_site.set(format!("yarn.nodemanager.resource-type.{GPU}"), site.nodes[0].gpus);
    let dice = &site.dice;
    let job = |number: usize| Application {
        name: JOB_NAMES[number].into(),
        user: dice.pick(&USERS[..3]),
        queue: format!("root.{}", if is_fair { dice.pick(&["a", "b", "c"]) } else { "a" }),
        submit: 0.3 + 10.0 * number as f64,
        master_memory: 1024,
        memory: 1024,
        vcores: 1,
        gpus: dice.within(u32::from(!is_fair || number == 0)..=2),
        tasks: 1500,
        seconds: dice.within(20..=45),
        ..Application::default()
    };
    let jobs = (0..dice.within(2..=4) as usize).map(job).collect();
    let file = if is_fair {
        let queue = |name| format!("<queue name=\"{name}\"><weight>{}</weight></queue>\n", dice.within(1..=3));
        let queues = ["a", "b", "c"].map(queue).concat();
        let no_limit = "<queueMaxAMShareDefault>-1</queueMaxAMShareDefault>";
        ("fair-scheduler.xml", format!("<allocations>\n{queues}{no_limit}\n</allocations>\n"))
    } else {
        let mut file = PropertyFile::default();
        let mut set = |name: &str, value: &str| file.set(format!("yarn.scheduler.capacity.{name}"), value);
        set("resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator");
        set("root.queues", "a");
        set("root.a.capacity", "100");
        ("capacity-scheduler.xml", file.into_xml())
    };
    site.finish(file, jobs, 3.0)
}
