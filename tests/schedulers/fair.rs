use super::*;

#[test]
fn weights_of_three_to_one_split_a_full_cluster_three_to_one() {
    let split = |case: Case| {
        let ran = case.with("@a.weight=3").busy("a", 0).busy("b", 0).run();
        ["a", "b"].map(|job| ran.running(job, 150.0))
    };
    assert_eq!(split(slots("fair")), [30, 10]);
    // 60 and 20, with a master each.
    assert_eq!(split(containers("fair")), [59, 19]);
}

#[test]
fn nested_queues_divide_their_parents_share() {
    let case = containers("fair").with("@prod.weight=40 @dev.weight=60 @dev.eng.weight=2 @dev.science.weight=1");
    let ran = case.busy("prod", 0).busy("dev.eng", 0).busy("dev.science", 0).run();
    assert_eq!(["prod", "dev.eng", "dev.science"].map(|job| ran.running(job, 150.0) + 1), [32, 32, 16]);
}

#[test]
fn a_minimum_share_comes_before_the_weights() {
    let ran = slots("fair").with("@a.min_maps=32 @b.weight=10").busy("a", 0).busy("b", 0).run();
    assert_eq!([ran.running("a", 150.0), ran.running("b", 150.0)], [32, 8]);
    let ran = containers("fair").with("@a.min_resources=75% @b.weight=10").busy("a", 0).busy("b", 0).run();
    assert_eq!([ran.running("a", 150.0), ran.running("b", 150.0)], [59, 19]);
}

#[test]
fn reduce_slots_are_shared_on_their_own() {
    let job = |queue| format!("queue = '{queue}', maps = 1, shuffle = '1 MB', reduces = 60, reduce_time = '100 s'");
    let case = slots("fair").job("a", &job("a")).job("b", &job("b"));
    let split = |flags| {
        let ran = case.with(flags).run();
        ["a", "b"].map(|job| ran.running(job, 160.0))
    };
    assert_eq!(["@a.min_maps=40", "@a.min_reduces=15", "@a.max_reduces=3"].map(split), [[10, 10], [15, 5], [3, 17]]);
}

#[test]
fn a_queue_never_passes_its_maximum_even_on_an_idle_cluster() {
    assert_eq!(slots("fair").with("@a.max_maps=7").busy("a", 0).run().peak("a"), 7);
    assert_eq!(containers("fair").with("@a.max_resources=20480mb").busy("a", 0).run().peak("a"), 19);
    assert_eq!(containers("fair").with("scheduler.max_resources=12vcores").busy("a", 0).run().peak("a"), 11);
    let ran = containers("fair").with("@p.max_resources=50%").busy("p.a", 0).busy("p.b", 0).run();
    assert_eq!([ran.running("p.a", 150.0), ran.running("p.b", 150.0)], [19, 19]);
}

#[test]
fn jobs_in_a_pool_share_it_by_priority_or_run_in_order() {
    let job = "queue = 'q', maps = 400, map_time = '100 s'";
    let case =
        slots("fair").job("low", &format!("{job}, priority = 'low'")).job("high", &format!("{job}, priority = 'high'"));
    let split = |flags| {
        let ran = case.with(flags).run();
        ["high", "low"].map(|job| ran.running(job, 150.0))
    };
    assert_eq!(["", "@q.order=fifo", "@q.priorities=false"].map(split), [[32, 8], [40, 0], [20, 20]]);
}

#[test]
fn drf_equalises_dominant_shares() {
    // On 180 GiB and 90 vcores, with tasks of (4 GiB, 1 vcore) and (1 GiB, 3 vcores), shares meet at two thirds: 30
    // and 20 tasks. Each master is the size of a task. Memory alone would give 36 and 18, where vcores run out.
    let job = |name, memory, vcores| {
        let sizes = format!("mapreduce.map.memory.mb = {memory}, mapreduce.map.cpu.vcores = {vcores}");
        let master = format!("yarn.app.mapreduce.am.resource = {{ mb = {memory}, cpu-vcores = {vcores} }}");
        format!("queue = '{name}', maps = 200, map_time = '100 s', hadoop = {{ {sizes}, {master} }}")
    };
    let flags = format!("{NO_BACKUPS} scheduler.policy=fair cluster.resources=containers cluster.nodes=1");
    let case = Case { keys: String::new(), jobs: String::new(), flags }.with("cluster.memory=180GiB cluster.cores=90");
    let case = case.job("a", &job("a", 4096, 1)).job("b", &job("b", 1024, 3));
    let ran = case.with("scheduler.order=drf").run();
    assert_eq!([ran.running("a", 90.0), ran.running("b", 90.0)], [29, 19]);
    let ran = case.run();
    // By memory, b gets four tasks for each of a's: 7 and 27 take 88 vcores.
    assert!(ran.running("a", 90.0) <= 8 && ran.running("b", 90.0) >= 26);
}

#[test]
fn running_jobs_are_limited_by_queue_by_ancestor_and_by_user() {
    let series = |queue, user| format!("queue = '{queue}', user = '{user}', count = 6, maps = 1, map_time = '60 s'");
    for case in [slots("fair"), containers("fair"), containers("capacity").with("scheduler.max_master_share=1")] {
        let case = case.with("@p.a.weight=1 @p.b.weight=1 @c.weight=1");
        let case = case.job("pa", &series("p.a", "ana")).job("pb", &series("p.b", "bo")).job("c", &series("c", "ana"));
        let peaks = |flags| {
            let ran = case.with(flags).run();
            assert_eq!(ran.count(Status::Succeeded), 18);
            ["pa", "p", ""].map(|jobs| ran.peak_jobs(jobs))
        };
        assert_eq!(peaks(""), [6, 12, 18]);
        assert_eq!(peaks("@p.a.max_jobs=2"), [2, 8, 14]);
        assert_eq!(peaks("@p.max_jobs=3"), [3, 3, 9]);
        assert_eq!(peaks("@root.max_jobs=4")[2], 4);
        assert_eq!(peaks("scheduler.max_jobs=1"), [1, 1, 2]);
        assert_eq!(peaks("scheduler.user.ana.max_jobs=2"), [2, 8, 8]);
        assert_eq!(peaks("scheduler.user_max_jobs=2 @p.max_jobs=3")[1..], [3, 4]);
    }
}

#[test]
fn waiting_jobs_are_admitted_by_priority_and_one_that_is_killed_leaves_the_line() {
    let job = |submit, more| format!("maps = 1, map_time = '50 s', submit = '{submit} s'{more}");
    let case = slots("fair").with("scheduler.max_jobs=1").job("first", &job(0, "")).job("normal", &job(1, ""));
    let ran = case
        .job("high", &job(2, ", priority = 'high'"))
        .job("killed", &job(3, ", priority = 'very-high', kill_at = '20 s'"))
        .run();
    assert_eq!([("first", 25.0), ("high", 80.0), ("normal", 130.0)].map(|(job, at)| ran.running(job, at)), [1; 3]);
    assert_eq!((ran.job("killed").start, ran.peak_jobs("")), (None, 1));
}

#[test]
fn masters_hold_a_part_of_the_fair_share_which_grows_when_other_queues_fall_idle() {
    let many = "queue = 'a', count = 30, maps = 1, map_time = '200 s', submit = '1 s'";
    let case = containers("fair").job("b", "queue = 'b', maps = 1, map_time = '100 s'").job("a", many);
    // A quarter of 40 containers, then of 80.
    let ran = case.with("@a.max_master_share=0.25 scheduler.order=drf").run();
    assert_eq!([ran.running("a", 90.0), ran.running("a", 150.0)], [10, 20]);
    // Without DRF they also hold at most a quarter of the free vcores, of which 14 jobs leave 52.
    assert_eq!(case.with("@a.max_master_share=0.25").run().running("a", 150.0), 14);
    assert_eq!(case.with("@a.max_master_share=0").run().peak_jobs("a"), 1);
}

#[test]
fn a_large_container_is_not_starved_by_small_ones() {
    for policy in ["fair", "capacity", "round-robin"] {
        let case = containers(policy)
            .job("small", "queue = 'a', maps = 3000, input = '3 GB', map_speed = '50 kB/s', variation = 0.5");
        let ran =
            case.job("large", "queue = 'b', maps = 1, submit = '100 s', hadoop.mapreduce.map.memory.mb = 6144").run();
        assert!(ran.seconds("large") < 60.0 && ran.seconds("small") > 600.0, "{policy}: {}", ran.seconds("large"));
    }
}

#[test]
fn masters_of_many_queues_leave_room_for_tasks() {
    let mut case = containers("fair");
    for queue in 0..100 {
        case = case.job(&format!("job{queue}"), &format!("queue = 'q{queue}', maps = 1, map_time = '100 s'"));
    }
    // Three quarters of the 80 containers go to masters.
    let ran = case.run();
    assert_eq!((ran.running("", 90.0), ran.count(Status::Succeeded)), (20, 100));
}
