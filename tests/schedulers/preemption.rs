//! In each case `hog` fills the cluster with long maps, and `late` arrives at 20 s.

use super::properties::in_full;
use super::*;

fn contest(case: Case) -> Case {
    case.with("scheduler.preemption=true").hog("hog", 0).hog("late", 20)
}

/// The kills while `hog`'s first maps run.
fn early_kills(case: &Case) -> Vec<f64> {
    case.run().kills("hog").into_iter().filter(|&time| time < 900.0).collect()
}

#[test]
fn a_starved_pool_reaches_its_minimum_at_the_first_check_after_its_timeout() {
    let case = contest(slots("fair")).with("@late.min_maps=12 @late.min_share_timeout=30s");
    // Starved from 20.5 s, and checked every 15 s.
    assert_killed(&early_kills(&case), 12, 60.0);
    let ran = case.run();
    assert_eq!([ran.running("late", 59.0), ran.running("late", 65.0), ran.running("hog", 65.0)], [0, 12, 28]);
    assert!(early_kills(&case.with("scheduler.preemption=false")).is_empty());
    assert!(early_kills(&case.with("@hog.preemptable=false")).is_empty());
}

#[test]
fn a_pool_below_half_its_fair_share_claims_all_of_it() {
    let case = contest(slots("fair")).with("scheduler.fair_share_timeout=60s");
    assert_killed(&early_kills(&case), 20, 90.0);
    assert_killed(&early_kills(&case.with("@late.weight=3")), 30, 90.0);
    // With 12 of its 20 it is above half, and claims no more unless the threshold is higher.
    let case = case.with("@late.min_maps=12 @late.min_share_timeout=1s");
    assert_killed(&early_kills(&case), 12, 30.0);
    assert_killed(&early_kills(&case.with("@late.fair_share_threshold=0.7"))[12..], 8, 90.0);
}

#[test]
fn no_pool_is_pushed_below_its_own_share() {
    let case = contest(slots("fair")).with("@hog.min_maps=35 @late.min_maps=12 @late.min_share_timeout=1s");
    assert_killed(&early_kills(&case), 5, 30.0);
}

#[test]
fn yarn_warns_its_victims_and_kills_them_later() {
    let case =
        contest(containers("fair")).with("hadoop.version=2 @late.min_resources=10240mb @late.min_share_timeout=30s");
    // Its master is claimed at 55 s and killed for at 70 s. Its maps, which it asks for 4 s later, wait as long again.
    let kills = early_kills(&case);
    assert_killed(&kills[..1], 1, 70.0);
    assert_killed(&kills[1..], 9, 120.0);
    assert_eq!(case.run().running("late", 130.0), 9);
}

#[test]
fn hadoop_3_claims_only_up_to_the_threshold() {
    let case = contest(containers("fair")).with("scheduler.fair_share_timeout=10s");
    assert_eq!([early_kills(&case.with("hadoop.version=2")).len(), early_kills(&case).len()], [40, 20]);
}

#[test]
fn only_hadoop_2_spares_a_warned_task_if_room_comes_free_meanwhile() {
    let case = containers("fair").with("scheduler.preemption=true scheduler.fair_share_timeout=1s");
    let case = case
        .job("hog", "queue = 'hog', maps = 68, map_time = '500 s'")
        .job("brief", "queue = 'hog', maps = 10, map_time = '22 s'");
    let case = case.job("late", "queue = 'late', maps = 5, submit = '20 s'");
    assert_eq!(["hadoop.version=2", ""].map(|flags| case.with(flags).run().kills("").is_empty()), [true, false]);
}

#[test]
fn a_queue_preempts_its_sibling_under_a_parent_that_is_at_its_maximum() {
    let case = slots("fair").with("scheduler.preemption=true scheduler.fair_share_timeout=1s @p.max_maps=20");
    let ran = case.hog("p.hog", 0).hog("p.late", 20).run();
    assert_eq!([ran.running("p.hog", 40.0), ran.running("p.late", 40.0)], [10, 10]);
}

#[test]
fn capacity_takes_a_part_of_the_excess_each_round_until_it_is_tolerable() {
    let case = contest(containers("capacity")).with("scheduler.user_limit_factor=2 @hog.capacity=50 @late.capacity=50");
    // The master is claimed at 21 s and killed for at 36 s. The maps are asked for by 42 s. A round then takes a
    // fifth of a tenth of the cluster, rounded up to 2, and the next are warned one round after those have died.
    let kills = early_kills(&case);
    assert_killed(&kills[..1], 1, 36.0);
    assert_killed(&kills[1..3], 2, 57.0);
    assert_killed(&kills[3..5], 2, 75.0);
    // It stops once `hog` is within 1.1 times its 40 containers.
    assert_eq!(kills.len(), 36);
    assert!(early_kills(&case.with("@hog.preemptable=false")).is_empty());
}

/// `hog` holds 77 GiB and has a share of 76, so it can spare no map, but can its ApplicationMaster. `late` is owed 1 GiB.
pub fn owed_less_than_a_map() -> Case {
    let case = containers("fair").with("scheduler.preemption=true scheduler.fair_share_timeout=1s");
    let case = case.with("scheduler.fair_share_threshold=1 @hog.weight=19 @late.weight=1");
    let hog = "queue = 'hog', maps = 19, map_time = '200 s', hadoop.mapreduce.map.memory.mb = 4096";
    case.job("hog", hog).job("late", "queue = 'late', submit = '20 s', maps = 3, map_time = '300 s'")
}

/// Eight jobs fill the cluster from a queue that is guaranteed 4 containers.
pub fn more_masters_than_the_guarantee() -> Case {
    let case = containers("capacity").with("scheduler.preemption=true scheduler.user_limit_factor=100");
    let case = case.with("scheduler.max_master_share=0.5 @small.capacity=5 @late.capacity=95");
    let case = case.with(&in_full("P.natural_termination_factor=1 P.total_preemption_per_round=1"));
    case.job("small", "queue = 'small', count = 8, maps = 9, map_time = '1000 s'").hog("late", 20)
}

/// Two users of one leaf, which has no other rival.
pub fn within_a_leaf() -> Case {
    let job = |user, more| format!("user = '{user}', maps = 100, map_time = '1000 s'{more}");
    let case = containers("capacity").with("scheduler.preemption=true -Dyarn.cluster.max-application-priority=1");
    case.job("hog", &job("ana", "")).job("late", &job("bo", ", submit = '20 s', priority = 1"))
}

#[test]
fn fair_preempts_an_application_master_where_no_task_can_be_spared_and_its_job_starts_again() {
    let case = owed_less_than_a_map().with("-Dmapreduce.am.max-attempts=1");
    let ran = case.run();
    assert_eq!([ran.kills("hog").len(), ran.running("late", 100.0), ran.count(Status::Succeeded)], [19, 3, 2]);
    let ran = case.with(&in_full("F.am.preemption=false")).run();
    assert_eq!([ran.kills("hog").len(), ran.running("late", 100.0)], [0, 2]);
}

#[test]
fn a_job_that_has_lost_its_application_master_to_fair_waits_behind_the_jobs_of_its_queue() {
    let next = "queue = 'hog', submit = '10 s', maps = 1, map_time = '100 s'";
    let ran = owed_less_than_a_map().with("@hog.max_jobs=1").job("next", next).run();
    assert_eq!([ran.running("hog", 100.0), ran.running("next", 100.0), ran.count(Status::Succeeded)], [0, 1, 3]);
}

#[test]
fn capacity_preempts_application_masters_last_and_down_to_the_guarantee() {
    let ran = more_masters_than_the_guarantee().run();
    assert_eq!([ran.running("late", 300.0), ran.count(Status::Succeeded)], [80 - 4 - 1, 9]);
}

#[test]
fn within_a_leaf_capacity_takes_from_a_user_above_the_limit_or_else_by_priority() {
    let held = |flags: &str| {
        let ran = within_a_leaf().with(&in_full(flags)).run();
        [ran.running("hog", 500.0), ran.running("late", 500.0)]
    };
    assert_eq!(held("scheduler.min_user_percent=50"), [79, 0]);
    assert_eq!(held("I.enabled=true"), [79, 0]);
    // Each user's limit is half of 81 containers, rounded up, and the last above it is left alone.
    assert_eq!(held("I.enabled=true scheduler.min_user_percent=50"), [41, 37]);
    assert_eq!(held("I.enabled=true I.preemption-order-policy=priority_first"), [0, 78]);
}

#[test]
fn a_victim_that_gets_the_freed_room_back_still_ends() {
    // Of 2 slots, `b` is owed 1 and the others none. But a victim then holds as little as `b`, and goes first by name.
    let case = slots("fair").with("cluster.nodes=1 cluster.map_slots=2 @b.weight=3 scheduler.preemption=true");
    let case = case.with("scheduler.fair_share_timeout=1s scheduler.fair_share_threshold=1");
    let job = |queue, submit| {
        format!("queue = '{queue}', maps = 1, map_time = '100 s', submit = '{submit} s', kill_at = '1 h'")
    };
    let ran = case.job("a1", &job("a1", 0)).job("a2", &job("a2", 0)).job("b", &job("b", 5)).run();
    assert_eq!(ran.count(Status::Succeeded), 3);
    assert!((1..=2).contains(&ran.kills("a").len()), "{:?}", ran.kills("a"));
}

#[test]
fn reviews_do_not_tick_while_nothing_changes() {
    let fair = "scheduler.fair_share_timeout=10s";
    for case in [slots("fifo"), slots("fair").with(fair), containers("fair").with(fair), containers("capacity")] {
        let events = |time| {
            let job =
                |name, more| format!("queue = '{name}', maps = 100, map_time = '{time}', kill_at = '{time}'{more}");
            let case = case.with("scheduler.preemption=true").job("hog", &job("hog", ""));
            case.job("late", &job("late", ", submit = '20 s', priority = 'high'")).run().outcome.engine.events_committed
        };
        assert!(events("20 h") < events("1 h") + 100);
    }
}
