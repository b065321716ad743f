//! Queues that were written for one of Fair and Capacity, under the other.

use super::queue_files::queue;
use super::queues::placed;
use super::*;

/// 100 GiB.
const CLUSTER: [&str; 3] =
    ["cluster.resources=containers", "cluster.nodes=10", "-Dyarn.nodemanager.resource.memory-mb=10240"];
const CAPACITY: &str = "scheduler.policy=capacity";
const FAIR: &str = "scheduler.policy=fair";
const POOLS: &str = "<allocations><queue name='a'><weight>3</weight><maxResources>80%</maxResources></queue>\n\
    <queue name='b'><schedulingPolicy>drf</schedulingPolicy></queue>\n\
    <queue name='c'><minResources>40960 mb, 1 vcores</minResources></queue>\n\
    <queuePlacementPolicy><rule name='default' queue='b'/></queuePlacementPolicy>\
    <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy></allocations>";

fn capacities(properties: &[(&str, &str)]) -> String {
    xml(properties).replace("<name>", "<name>yarn.scheduler.capacity.")
}

fn site(class: &str, files: &[(&str, &str)], given: &[&str]) -> Loaded {
    let yarn = xml(&[("yarn.resourcemanager.scheduler.class", class)]);
    try_site(&[files, &[("yarn-site.xml", &yarn)]].concat(), &[&CLUSTER, given].concat()).unwrap()
}

fn percents<const N: usize>(loaded: &Loaded, names: [&str; N]) -> [f64; N] {
    names.map(|name| (100.0 * queue(loaded, name).capacity).round())
}

fn ratio(loaded: &Loaded, one: &str, other: &str) -> f64 {
    (1000.0 * queue(loaded, one).weight / queue(loaded, other).weight).round() / 1000.0
}

#[test]
fn a_sites_capacities_maximums_and_mappings_carry_over_to_fair() {
    let file = capacities(&[
        ("root.queues", "web,lab"),
        ("root.web.capacity", "20"),
        ("root.lab.capacity", "80"),
        ("root.lab.maximum-capacity", "90"),
        ("root.lab.queues", "x,y"),
        ("root.lab.x.capacity", "60"),
        ("root.lab.y.capacity", "40"),
        ("root.lab.y.maximum-capacity", "50"),
        ("root.lab.y.user-limit-factor", "2"),
        ("queue-mappings", "u:hadoop:y"),
    ]);
    let files = [("capacity-scheduler.xml", &*file)];
    for change in [FAIR, "-Dyarn.resourcemanager.scheduler.class=FairScheduler"] {
        let loaded = site("CapacityScheduler", &files, &[change]);
        assert_eq!([ratio(&loaded, "lab", "web"), ratio(&loaded, "lab.x", "lab.y")], [4.0, 1.5]);
        assert_eq!((queue(&loaded, "lab.y").max_share[0].units, placed(&loaded)), (46_080, vec!["lab.y"]));
        assert_warns(&loaded, &["carry over to fair"]);
        assert_warns(&loaded, &["capacity-scheduler.xml:10", "user_limit_factor` has no effect"]);
    }
    assert_eq!(placed(&site("CapacityScheduler", &files, &[FAIR, "workload.queue=x"])), ["lab.x"]);
    assert_warns(
        &site("CapacityScheduler", &files, &["scheduler.policy=fifo"]),
        &["queues of the capacity policy are not used"],
    );
    // The site runs Fair, so the file is only left over.
    assert_eq!(site("FairScheduler", &files, &[]).scenario.scheduler.queue_names, ["root", "hadoop"]);

    let both = site("CapacityScheduler", &[files[0], ("fair-scheduler.xml", POOLS)], &[FAIR]);
    assert_eq!(placed(&both), ["b"]);
    assert_warns(&both, &["yarn-site.xml:2", "has queues of its own"]);
}

#[test]
fn a_sites_fair_shares_become_capacities_in_place_of_the_stock_queue() {
    let stock = capacities(&[("root.queues", "default"), ("root.default.capacity", "100")]);
    let files = [("capacity-scheduler.xml", &*stock), ("fair-scheduler.xml", POOLS)];
    let loaded = site("FairScheduler", &files, &[CAPACITY]);
    // `c` has its minimum, and the other two divide the rest by 3 to 1.
    assert_eq!((percents(&loaded, ["a", "b", "c"]), placed(&loaded)), ([45.0, 15.0, 40.0], vec!["b"]));
    let a = queue(&loaded, "a");
    assert_eq!((a.max_share[0].units, a.user_limit_factor), (81_920, None));
    assert_eq!(placed(&site("CapacityScheduler", &files, &[])), ["default"]);

    let toml = format!("scheduler.allocation_file = 'pools.xml'\n{SORT}");
    let loaded = try_load(folder(&[("pools.xml", POOLS)]).path(), &toml, &[&CLUSTER[..], &[CAPACITY]].concat());
    assert_eq!(percents(&loaded.unwrap(), ["a"]), [45.0]);
}

#[test]
fn a_scenarios_own_queues_carry_over_unless_they_have_both_kinds_of_share() {
    let with =
        |queues: &str, policy| load(&format!("scheduler.queue = [{queues}]\n{SORT}"), &[policy, "workload.queue=a"]);
    let by_capacity = with("{ name = 'a', capacity = 20, max_capacity = 50 }, { name = 'b' }", FAIR);
    assert_eq!((ratio(&by_capacity, "b", "a"), queue(&by_capacity, "a").max_share[0].units), (4.0, 400));
    let by_weight = with("{ name = 'a', weight = 4, max_reduces = 7 }, { name = 'b' }", CAPACITY);
    assert_eq!((percents(&by_weight, ["a", "b"]), queue(&by_weight, "a").max_share[1].units), ([80.0, 20.0], 7));

    let both = "{ name = 'a', capacity = 10, weight = 2 }, { name = 'b', capacity = 90 }";
    assert_eq!((ratio(&with(both, FAIR), "a", "b"), percents(&with(both, CAPACITY), ["a"])), (2.0, [10.0]));
    assert_warns(&with(both, FAIR), &["`scheduler.queue.b.capacity` has no effect"]);
}

#[test]
fn a_priority_that_cannot_matter_is_reported() {
    let cap = "-Dyarn.cluster.max-application-priority=6";
    let cases: [(&[&str], &str); 7] = [
        (&[CLUSTER[0]], "max-application-priority, which is 0"),
        (&[CLUSTER[0], cap], "counts as 6"),
        (&[CLUSTER[0], FAIR], "YARN's Fair scheduler has no priorities"),
        (&[CLUSTER[0], "scheduler.policy=fifo"], "only with scheduler.priorities"),
        (&[CAPACITY], "only with scheduler.priorities"),
        (&["scheduler.policy=round-robin"], "has no priorities"),
        (&[], "counts as `very-high`"),
    ];
    for (given, why) in cases {
        assert_warns(
            &load(SORT, &[given, &["-Dmapreduce.job.priority=8"]].concat()),
            &["priority `8` of job `sort`", why],
        );
    }
    assert_eq!(load(SORT, &[CLUSTER[0], cap, "workload.priority=6"]).warnings, [""; 0]);
}

#[test]
fn a_recorded_job_keeps_a_priority_that_is_a_number() {
    let lines = [r#"{"howdah":"workload","format":1}"#, r#"{"id":"a","submit_s":0,"maps":1,"priority":17}"#];
    let jobs = folder(&[("w.jsonl", &lines.join("\n"))]);
    let given = [CLUSTER[0], "-Dyarn.cluster.max-application-priority=9"];
    let loaded = try_load(jobs.path(), "workload.jobs = 'w.jsonl'", &given).unwrap();
    assert_warns(&loaded, &["priority `17` of job `a` counts as 9"]);
}
