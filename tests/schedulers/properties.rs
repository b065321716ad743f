//! Each scheduler property moves a result in the direction that it does in Hadoop.

use howdah::scenario::modelled_properties;

use super::preemption::{owed_less_than_a_map, within_a_leaf};
use super::*;

/// A case, a measure of its run, and settings that raise and lower it. Each setting is one property with its value.
struct Experiment {
    case: Case,
    measure: fn(&Ran) -> f64,
    raise: &'static [&'static str],
    lower: &'static [&'static str],
}

/// Spells out the starts of the names: MRv1's Fair, YARN's Fair, Capacity, its preemption, and that within a leaf.
pub fn in_full(flags: &str) -> String {
    let starts = [
        ("M.", "-Dmapred.fairscheduler."),
        ("F.", "-Dyarn.scheduler.fair."),
        ("C.", "-Dyarn.scheduler.capacity."),
        ("I.", "P.intra-queue-preemption."),
        ("P.", "-Dyarn.resourcemanager.monitor.capacity.preemption."),
    ];
    starts.iter().fold(flags.to_owned(), |flags, (short, long)| flags.replace(short, long))
}

fn experiment(
    case: Case,
    measure: fn(&Ran) -> f64,
    raise: &'static [&'static str],
    lower: &'static [&'static str],
) -> Experiment {
    Experiment { case: Case { flags: in_full(&case.flags), ..case }, measure, raise, lower }
}

fn assignment() -> Vec<Experiment> {
    let local =
        |case: Case| case.with("-Ddfs.replication=10").job("job", "maps = 80, input = '1 MB', map_time = '60 s'");
    let remote = |case: Case| case.job("job", "maps = 80, map_time = '60 s'");
    let reduces = slots("fair").job("job", "maps = 1, shuffle = '1 MB', reduces = 20, reduce_time = '60 s'");
    let first_round: fn(&Ran) -> f64 = |ran| ran.running("job", ran.start("job") + 0.5) as f64;
    let multiple = local(containers("fair")).with("F.assignmultiple=true");
    let sizes = |case: Case| {
        case.job("big", "maps = 2000, map_time = '100 s', kill_at = '200 s'")
            .job("small", "maps = 120, map_time = '100 s'")
    };
    let big: fn(&Ran) -> f64 = |ran| ran.running("big", 150.0) as f64;
    let wide = containers("capacity").with("-Dmapreduce.map.cpu.vcores=4").job("job", "maps = 80, map_time = '60 s'");
    // Small maps end one by one, and a large one gets a node only by reserving it.
    let large = containers("fair")
        .job("small", "user = 'a', maps = 2000, map_time = '30 s', variation = 0.5, kill_at = '200 s'")
        .job("large", "user = 'b', submit = '20 s', maps = 40, map_time = '500 s', kill_at = '200 s', hadoop.mapreduce.map.memory.mb = 4096");
    vec![
        experiment(
            large,
            |ran| ran.running("large", 50.0) as f64,
            &["F.reservable-nodes=1"],
            &["-Dyarn.scheduler.reservation-threshold.increment-multiple=5"],
        ),
        experiment(remote(containers("capacity")), first_round, &["C.schedule-asynchronously.enable=true"], &[]),
        experiment(
            remote(containers("capacity")).with("hadoop.version=3.5.0"),
            first_round,
            &[],
            &["C.schedule-asynchronously.scheduling-interval-ms=3000"],
        ),
        experiment(local(slots("fair")), first_round, &[], &["M.assignmultiple=false", "M.assignmultiple.maps=2"]),
        experiment(reduces, |ran| ran.seconds("job"), &["M.assignmultiple.reduces=1"], &[]),
        experiment(local(containers("fair")), first_round, &["F.assignmultiple=true"], &[]),
        experiment(multiple.clone(), first_round, &["F.dynamic.max.assign=false"], &[]),
        experiment(multiple.with("F.dynamic.max.assign=false"), first_round, &[], &["F.max.assign=2"]),
        experiment(
            local(containers("capacity")),
            first_round,
            &[],
            &["C.per-node-heartbeat.maximum-container-assignments=2"],
        ),
        experiment(
            remote(containers("capacity")),
            first_round,
            &["C.per-node-heartbeat.maximum-offswitch-assignments=4"],
            &[],
        ),
        experiment(sizes(slots("fair")), big, &["M.sizebasedweight=true"], &[]),
        experiment(sizes(containers("fair")), big, &["F.sizebasedweight=true"], &[]),
        experiment(wide, |ran| ran.peak("job").into(), &[], &["C.resource-calculator=DominantResourceCalculator"]),
    ]
}

fn locality() -> Vec<Experiment> {
    let small_jobs = |case: Case| {
        let case = case.with("cluster.nodes=40 network.hosts_per_rack=5 -Ddfs.replication=1");
        case.job("job", "count = 40, interval = '5 s', maps = 2, input = '2 MB', map_time = '5 s'")
    };
    let [mrv1, fair, capacity] = [slots("fair"), containers("fair"), containers("capacity")].map(small_jobs);
    let node: fn(&Ran) -> f64 = |ran| ran.share_within(Locality::NodeLocal);
    let rack: fn(&Ran) -> f64 = |ran| ran.share_within(Locality::RackLocal);
    let at_once = fair.with("F.locality.threshold.node=0 F.locality.threshold.rack=0");
    vec![
        experiment(mrv1.clone(), node, &[], &["M.locality.delay=0", "M.locality.delay.node=0"]),
        experiment(mrv1.with("M.locality.delay=0"), rack, &["M.locality.delay.rack=2000"], &[]),
        experiment(at_once.clone(), node, &["F.locality.threshold.node=1"], &[]),
        experiment(at_once, rack, &["F.locality.threshold.rack=1"], &[]),
        experiment(capacity.clone(), rack, &["C.rack-locality-additional-delay=10"], &[]),
        experiment(capacity.with("C.rack-locality-additional-delay=0"), node, &[], &["C.node-locality-delay=2"]),
    ]
}

fn preemption() -> Vec<Experiment> {
    let contest = |case: Case| case.hog("hog", 0).hog("late", 20);
    let [mrv1, fair] =
        [slots("fair"), containers("fair")].map(|case| contest(case).with("scheduler.fair_share_timeout=5s"));
    let capacity = contest(containers("capacity"));
    let monitored = capacity.with("-Dyarn.resourcemanager.scheduler.monitor.enable=true");
    let gained: fn(&Ran) -> f64 = |ran| ran.running("late", 200.0) as f64;
    let start: fn(&Ran) -> f64 = |ran| ran.start("late");
    vec![
        experiment(mrv1.clone(), gained, &["M.preemption=true"], &[]),
        experiment(
            mrv1.with("M.preemption=true"),
            start,
            &["M.update.interval=40000"],
            &["M.preemption.interval=1000"],
        ),
        experiment(fair.clone(), gained, &["F.preemption=true"], &[]),
        experiment(
            fair.with("F.preemption=true"),
            start,
            &["F.update-interval-ms=9000", "F.preemption.cluster-utilization-threshold=1"],
            &["F.waitTimeBeforeKill=0"],
        ),
        experiment(fair.with("F.preemption=true"), gained, &[], &["F.waitTimeBeforeNextStarvationCheck=900000"]),
        experiment(fair.with("F.preemption=true hadoop.version=2"), start, &["F.preemptionInterval=20000"], &[]),
        experiment(owed_less_than_a_map(), gained, &[], &["F.am.preemption=false"]),
        experiment(within_a_leaf().with("scheduler.min_user_percent=50"), gained, &["I.enabled=true"], &[]),
        experiment(
            within_a_leaf().with("scheduler.min_user_percent=50 I.enabled=true"),
            gained,
            &["I.preemption-order-policy=priority_first"],
            &["I.minimum-threshold=2", "I.max-allowable-limit=0.01"],
        ),
        experiment(capacity, gained, &["-Dyarn.resourcemanager.scheduler.monitor.enable=true"], &[]),
        experiment(
            monitored,
            gained,
            &["P.max_wait_before_kill=0", "P.total_preemption_per_round=1", "P.natural_termination_factor=1"],
            &["P.observe_only=true", "P.monitoring_interval=30000", "P.max_ignored_over_capacity=0.9"],
        ),
    ]
}

fn admission() -> Vec<Experiment> {
    const JSON: &str = r#"C.mapping-rule-json={"rules":[{"type":"user","matches":"ana","policy":"custom","customPlacement":"small"}]}"#;
    let job = |user| format!("user = '{user}', maps = 400, map_time = '100 s', kill_at = '200 s'");
    let users = |case: Case| case.job("ana", &job("ana")).job("bo", &format!("count = 3, {}", job("bo")));
    let ana: fn(&Ran) -> f64 = |ran| ran.running("ana", 150.0) as f64;
    let queues = users(containers("capacity")).with("@default.capacity=90 @small.capacity=10");
    let asking = queues.with("workload.queue=root.default C.queue-mappings=u:ana:small");
    let series = containers("capacity").job("job", "count = 20, maps = 1, map_time = '60 s'");
    let named = slots("capacity").busy("ana", 0);
    vec![
        experiment(
            users(slots("fair")),
            ana,
            &[],
            &["M.poolnameproperty=mapred.job.queue.name", "M.allow.undeclared.pools=false"],
        ),
        experiment(
            users(containers("fair")),
            ana,
            &[],
            &["F.user-as-default-queue=false", "F.allow-undeclared-pools=false"],
        ),
        experiment(queues.with(JSON), ana, &[], &["C.mapping-rule-format=json"]),
        experiment(queues.with("C.mapping-rule-format=json"), ana, &[], &[JSON]),
        experiment(
            queues.job("late", &format!("priority = 1, {}", job("bo"))),
            ana,
            &[],
            &[
                "C.queue-mappings=u:ana:small",
                "-Dyarn.scheduler.queue-placement-rules.app-name=ana:small",
                "-Dyarn.cluster.max-application-priority=1",
            ],
        ),
        experiment(asking, ana, &[], &["C.queue-mappings-override.enable=true"]),
        experiment(
            series,
            |ran| ran.peak_jobs("").into(),
            &["C.maximum-am-resource-percent=0.2"],
            &["C.maximum-applications=5"],
        ),
        experiment(named, ana, &[], &["-Dmapred.queue.names=ana,other"]),
    ]
}

#[track_caller]
fn check(experiments: Vec<Experiment>) {
    for Experiment { case, measure, raise, lower } in experiments {
        let before = measure(&case.run());
        for (flag, sign) in raise.iter().map(|flag| (flag, 1.0)).chain(lower.iter().map(|flag| (flag, -1.0))) {
            let after = measure(&case.with(&in_full(flag)).run());
            assert!((after - before) * sign > 0.0, "{flag} took {before} to {after}");
        }
    }
}

#[test]
fn properties_of_assignment_change_what_a_heartbeat_gets() {
    check(assignment());
}

#[test]
fn delay_scheduling_raises_locality() {
    check(locality());
}

#[test]
fn properties_of_preemption_change_how_soon_and_how_much() {
    check(preemption());
}

#[test]
fn properties_of_admission_change_where_and_when_jobs_run() {
    check(admission());
}

#[test]
fn every_scheduler_property_has_an_experiment() {
    let experiments = [assignment(), locality(), preemption(), admission()];
    let flags = experiments.iter().flatten().flat_map(|experiment| [experiment.raise, experiment.lower].concat());
    let flags: Vec<String> = flags.map(in_full).collect();
    let words = [
        "fairscheduler.",
        "scheduler.fair.",
        "scheduler.capacity.",
        ".monitor.",
        "queue.names",
        "app-name",
        "application-priority",
    ];
    // The tests of the settings cover the properties that name a file, and the one that only decides what is refused.
    let names = modelled_properties()
        .map(|property| property.names[0])
        .filter(|name| !name.ends_with("file") && !name.contains("legacy-queue-mode"));
    for name in names.filter(|name| words.iter().any(|word| name.contains(word))) {
        assert!(flags.iter().any(|flag| flag.starts_with(&format!("-D{name}="))), "{name}");
    }
}
