use super::*;

const ELASTIC: &str = "scheduler.user_limit_factor=100";

#[test]
fn busy_queues_get_their_capacities() {
    let split = |case: Case| {
        let ran = case.with(ELASTIC).with("@a.capacity=75 @b.capacity=25").busy("a", 0).busy("b", 0).run();
        ["a", "b"].map(|job| ran.running(job, 150.0))
    };
    assert_eq!([split(slots("capacity")), split(containers("capacity"))], [[30, 10], [59, 19]]);
}

#[test]
fn an_idle_queues_capacity_goes_to_its_siblings_up_to_the_maximum_above_them() {
    let case = containers("capacity").with(ELASTIC).with("@prod.capacity=40 @dev.capacity=60 @dev.max_capacity=75");
    let case = case.with("@dev.eng.capacity=50 @dev.science.capacity=50").busy("dev.eng", 0);
    assert_eq!(case.run().peak("dev.eng"), 59);
    assert_eq!(case.with("@dev.eng.max_capacity=50").run().peak("dev.eng"), 29);
    let ran = case.busy("prod", 0).run();
    assert_eq!([ran.running("prod", 150.0), ran.running("dev.eng", 150.0)], [31, 47]);
    assert_eq!(
        slots("capacity").with(ELASTIC).with("@a.capacity=10 @a.max_capacity=35").busy("a", 0).run().peak("a"),
        14
    );
}

#[test]
fn one_user_stops_at_the_factor_times_the_guarantee() {
    let peak = |case: Case, flags| case.with("@a.capacity=25 @b.capacity=75").with(flags).busy("a", 0).run().peak("a");
    assert_eq!(["", "@a.user_limit_factor=2"].map(|flags| peak(slots("capacity"), flags)), [10, 20]);
    // YARN lets one container overshoot, and the master has one.
    assert_eq!(["", "@a.user_limit_factor=2"].map(|flags| peak(containers("capacity"), flags)), [20, 40]);
}

#[test]
fn users_split_a_queue_down_to_the_minimum_percent() {
    let job = |user| format!("queue = 'q', user = '{user}', maps = 400, map_time = '100 s'");
    let case = slots("capacity").with("@q.capacity=100").job("a", &job("a")).job("b", &job("b")).job("c", &job("c"));
    let split = |flags| {
        let ran = case.job("d", &job("d")).with(flags).run();
        ["a", "b", "c", "d"].map(|job| ran.running(job, 150.0))
    };
    let percents = ["", "@q.min_user_percent=50", "@q.min_user_percent=30", "@q.min_user_percent=10"];
    assert_eq!(percents.map(split), [[40, 0, 0, 0], [20, 20, 0, 0], [12, 12, 12, 4], [10; 4]]);
}

#[test]
fn a_leaf_serves_its_jobs_in_order_unless_told_otherwise() {
    let job = "maps = 400, map_time = '100 s'";
    let split = |case: Case, flags| {
        let ran =
            case.job("early", job).job("late", &format!("{job}, submit = '1 ms', priority = 'high'")).with(flags).run();
        ["early", "late"].map(|job| ran.running(job, 150.0))
    };
    assert_eq!(["", "scheduler.priorities=true"].map(|flags| split(slots("capacity"), flags)), [[40, 0], [0, 40]]);
    let yarn = ["", "scheduler.order=fair"];
    assert_eq!(yarn.map(|flags| split(containers("capacity"), flags)), [[78, 0], [39, 39]]);
    let raised = containers("capacity").with("-Dyarn.cluster.max-application-priority=4");
    assert_eq!(["hadoop.version=2.7", ""].map(|flags| split(raised.clone(), flags)), [[78, 0], [0, 78]]);
}

#[test]
fn priorities_are_numbers_up_to_the_clusters_maximum_and_a_queue_has_a_default() {
    let winner = |early: &str, late: &str, flags: &str| {
        let job = |priority| format!("maps = 200, map_time = '100 s', priority = '{priority}'");
        let case = containers("capacity").with("-Dyarn.cluster.max-application-priority=20").with(flags);
        let ran = case.job("early", &job(early)).job("late", &format!("{}, submit = '1 ms'", job(late))).run();
        if ran.running("late", 150.0) > ran.running("early", 150.0) { "late" } else { "early" }
    };
    assert_eq!([winner("11", "12", ""), winner("20", "21", ""), winner("-1", "auto", "")], ["late", "early", "late"]);
    // A job that asks for nothing has 0, and `very-low` is 1.
    assert_eq!([winner("auto", "very-low", ""), winner("4", "high", "")], ["late", "early"]);
    assert_eq!(winner("normal", "auto", "@default.default_priority=4"), "late");
}

#[test]
fn yarns_other_schedulers_have_no_priorities() {
    let job = "maps = 200, map_time = '100 s'";
    let split = |case: Case| {
        let late = format!("{job}, submit = '1 ms', priority = 'very-high'");
        let ran = case.job("early", &format!("{job}, priority = 'low'")).job("late", &late).run();
        ["early", "late"].map(|job| ran.running(job, 150.0))
    };
    let fifo = containers("fifo");
    assert_eq!(
        [containers("fair"), fifo.with("scheduler.priorities=true"), fifo].map(split),
        [[39, 39], [0, 78], [78, 0]]
    );
}

#[test]
fn a_users_masters_follow_the_number_of_users_down_to_the_minimum_percent() {
    // The queue's masters may hold 8 GiB. One user keeps asking for containers, and another then brings ten jobs.
    let case =
        containers("capacity").with("@default.capacity=100").job("busy", "user = 'a', maps = 400, map_time = '200 s'");
    let case = case.job("many", "user = 'b', submit = '20 s', count = 10, maps = 1, map_time = '100 s'");
    let peak = |flags| case.with("@default.order=fair").with(flags).run().peak_jobs("many");
    let percents = ["", "@default.min_user_percent=75", "@default.min_user_percent=10"];
    assert_eq!(percents.map(peak), [7, 6, 4]);
}

#[test]
fn only_a_leafs_first_master_may_pass_its_users_limit() {
    // A user's masters may hold 1 GiB, and one needs 2.
    let case = containers("capacity").with("@a.capacity=10 @b.capacity=90 -Dyarn.app.mapreduce.am.resource.mb=2048");
    let job = |user| format!("queue = 'a', user = '{user}', maps = 1, map_time = '60 s'");
    let ran = case.job("a", &job("a")).job("b", &job("b")).job("c", &job("c")).run();
    assert_eq!((ran.peak_jobs(""), ran.count(Status::Succeeded)), (1, 3));
}

#[test]
fn ten_default_nodes_run_four_jobs_at_once_and_one_master_is_always_admitted() {
    let case = containers("capacity").with("-Dyarn.app.mapreduce.am.resource.mb=1536");
    let case = case.job("job", "queue = 'a', count = 12, maps = 1, map_time = '60 s'");
    let peak = |flags| case.with(flags).run().peak_jobs("");
    assert_eq!(["", "scheduler.max_master_share=0.2", "scheduler.max_master_share=0"].map(peak), [4, 8, 1]);
    // One user's masters get a tenth of the user's 40 GiB.
    assert_eq!(peak("@a.capacity=50 @b.capacity=50"), 2);
}

#[test]
fn jobs_beyond_the_maximum_are_rejected() {
    let case = containers("capacity").with("@a.capacity=25 @b.capacity=75");
    let case = case.job("job", "queue = 'a', count = 12, maps = 1, map_time = '60 s'");
    let failed = |flags| case.with(flags).run().count(Status::Failed);
    let limits = [
        "scheduler.max_applications=20",
        "@a.max_applications=9",
        "@a.max_applications=9 scheduler.max_applications=unlimited",
    ];
    assert_eq!(limits.map(failed), [7, 3, 0]);
}

#[test]
fn a_user_has_a_part_of_the_queues_applications() {
    let job = |user| format!("user = '{user}', count = 8, maps = 1, map_time = '60 s'");
    let case = containers("capacity").with("@default.capacity=100 @default.max_applications=20");
    let ran = case.with("@default.min_user_percent=25").job("a", &job("a")).job("b", &job("b")).run();
    assert_eq!(ran.count(Status::Succeeded), 10);
}

#[test]
fn a_backup_that_is_never_granted_does_not_preempt_reduces() {
    // The user may run one task at a time, so the backup of a slow map still waits when the reduce starts.
    let case = containers("capacity").with("@a.capacity=1 @b.capacity=99 -Dmapreduce.map.speculative=true");
    let job =
        "queue = 'a', maps = 6, input = '6 GB', variation = 1, shuffle = '1 kB', reduce_time = '9 s', kill_at = '1 h'";
    for seed in 1..=4 {
        let ran = case.job("job", job).with(&format!("seed={seed}")).run();
        assert_eq!((ran.count(Status::Succeeded), ran.kills("job").len()), (1, 0), "seed {seed}");
    }
}

#[test]
fn a_queue_whose_maximum_shrinks_with_the_cluster_still_ends_its_jobs() {
    let case = containers("capacity").with("cluster.nodes=4 @a.capacity=5 @a.max_capacity=7 @b.capacity=95");
    let losses = "failures.mean_time_between_losses=20s failures.repair=60s failures.node_expiry=5s";
    let case = case.with(losses).with("-Dmapreduce.am.max-attempts=99 -Dyarn.resourcemanager.am.max-attempts=99");
    let ran = case.job("job", "queue = 'a', count = 2, maps = 6, map_time = '5 s'").run();
    assert_eq!(ran.count(Status::Succeeded), 2);
}

#[test]
fn asynchronous_rounds_give_jobs_that_come_at_round_times_different_nodes_first() {
    let case = containers("capacity").with("hadoop.version=3.5");
    let ran = case.job("one", "maps = 1, map_time = '1 s', count = 20, interval = '10 s'").run();
    let nodes = std::collections::BTreeSet::from_iter(ran.records.tasks.iter().map(|task| task.node));
    assert!(nodes.len() >= 6, "{nodes:?}");
}
