//! Once a node has refused an application master, queues that wait only for one are passed over. That changes nothing.

use super::*;

fn master_of(mib: u32) -> String {
    format!("hadoop.yarn.app.mapreduce.am.resource.mb = {mib}")
}

/// Eleven jobs, each in its own queue, with masters of 5 GiB. Each of the ten nodes holds one, and all refuse the last.
fn one_master_too_many(policy: &str, keys: &str) -> Case {
    let case = containers(policy);
    let case = Case { flags: case.flags.replace("-Dyarn.app.mapreduce.am.resource.mb=1024", ""), ..case };
    (0..11).fold(case, |case, job| {
        case.job(&format!("large{job}"), &format!("queue = 'p{}.q{job}', {keys}, {}", job % 3, master_of(5120)))
    })
}

#[test]
fn passing_over_queues_that_wait_for_masters_gives_the_same_tasks_as_asking_each() {
    for policy in ["fair", "capacity"] {
        let case = one_master_too_many(policy, "maps = 5, map_time = '50 s'");
        // A master of another size turns the short cut off, though it comes after all the others have ended.
        let [passing, asking] = [5120, 6144].map(|mib| {
            case.job("last", &format!("queue = 'p0.q0', submit = '1 h', maps = 1, {}", master_of(mib))).run()
        });
        // Tasks take the 3 GiB that each master leaves, but for the nodes that the last one has reserved.
        assert!((3..30).contains(&passing.running("large", 30.0)), "{policy}");
        assert_eq!(passing.count(Status::Succeeded), 12, "{policy}");
        assert!(passing.attempts("large").eq(asking.attempts("large")), "{policy}");
    }
}

#[test]
fn a_small_master_starts_although_a_large_one_before_it_is_refused() {
    let small = format!("queue = 'p1.z', submit = '60 s', maps = 1, map_time = '100 s', {}", master_of(1024));
    let ran = one_master_too_many("fair", "maps = 1, map_time = '1000 s'").job("small", &small).run();
    assert_eq!([ran.running("large", 100.0), ran.running("small", 100.0)], [10, 1]);
}
