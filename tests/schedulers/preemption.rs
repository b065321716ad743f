//! In each case `hog` fills the cluster with long maps, and `late` arrives at 20 s.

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
