//! Each case is small enough to work out by hand.

use howdah::hadoop::TaskKind;

use crate::support::{self, Ran, agree, assert_near};

/// Two nodes of one core, on which nothing takes time but what a test names.
fn run(cluster: &str, job: &str) -> Ran {
    support::run(&format!(
        "[cluster]\nnodes = 2\ncores = 1\ncore_speed = '1 TB/s'\ndisks = 1\ndisk_seek = 0\n{cluster}\n\
         [network]\nhosts_per_rack = 1\nhost_link = '1 TB/s'\nuplink = '1 TB/s'\n\
         [hadoop]\n'dfs.replication' = 1\n'io.sort.mb' = 1000\n'mapred.child.java.opts' = '-Xmx1024m'\n\
         'mapred.reduce.slowstart.completed.maps' = 1\n'mapred.map.tasks.speculative.execution' = false\n\
         'mapred.reduce.tasks.speculative.execution' = false\n\
         [[workload.job]]\nname = 'j'\nvariation = 0\n{job}"
    ))
}

/// The longest task of a kind, without its launch of about a second.
fn longest(ran: &Ran, kind: TaskKind) -> f64 {
    let tasks = ran.records.tasks.iter().filter(|task| task.kind == kind);
    tasks.map(|task| (task.finish - task.start).as_secs_f64() - 0.9).fold(0.0, f64::max)
}

const FAST_DISK: &str = "disk_speed = '1 TB/s'";

#[test]
fn tasks_that_start_up_together_share_a_core() {
    let cluster = format!("{FAST_DISK}\nmap_slots = 2\nreduce_slots = 3");
    let ran = run(&cluster, "maps = 4\nshuffle = '1 MB'\nreduces = 6\nmap_startup = '10 s'\nreduce_startup = '20 s'");
    assert_near(longest(&ran, TaskKind::Map), 2.0 * 10.0, 0.7);
    assert_near(longest(&ran, TaskKind::Reduce), 3.0 * 20.0, 1.0);
}

#[test]
fn a_starting_jvm_is_quick_on_idle_cores_and_slow_on_busy_ones() {
    for (at_once, seconds) in [(1, 30.0 / 1.5), (2, 30.0), (4, 60.0)] {
        let ran = support::run(&format!(
            "[cluster]\nnodes = 1\ncores = 2\nlaunch_cpu = '20 s'\nstartup_threads = 1.5\n\
             [hadoop]\n'mapred.reduce.slowstart.completed.maps' = 1\n\
             [[workload.job]]\nname = 'j'\nmaps = {at_once}\nreduces = {at_once}\nshuffle = '1 kB'\n\
             map_startup = '10 s'\nreduce_startup = '10 s'"
        ));
        [TaskKind::Map, TaskKind::Reduce].into_iter().for_each(|kind| assert_near(longest(&ran, kind), seconds, 1.0));
    }
}

#[test]
fn a_reduce_merges_all_that_it_fetches_at_the_merge_speed() {
    // The buffer of 717 MiB is emptied four times during the shuffle, and once after it.
    let ran = run(FAST_DISK, "maps = 44\nshuffle = '2200 MB'\nreduces = 1\nmerge_speed = '20 MB/s'");
    assert_near(longest(&ran, TaskKind::Reduce), 2200.0 / 20.0, 1.0);
}

#[test]
fn a_map_sorts_and_merges_its_spills_at_the_speeds_of_its_job() {
    let ran = run(FAST_DISK, "maps = 1\nshuffle = '1000 MB'\nsort_speed = '50 MB/s'\nmerge_speed = '100 MB/s'");
    assert_near(longest(&ran, TaskKind::Map), 1000.0 / 50.0 + 1000.0 / 100.0, 0.5);
}

#[test]
fn files_that_fit_the_page_cache_keep_no_task_waiting() {
    let job = "maps = 1\nshuffle = '100 MB'\nreduces = 1\noutput = '100 MB'";
    let cold = run("disk_speed = '10 MB/s'", job);
    assert_near(longest(&cold, TaskKind::Map), 10.0, 0.5);
    // It fetches, merges to disk, reads that back and writes its output.
    assert_near(longest(&cold, TaskKind::Reduce), 4.0 * 10.0, 1.0);
    let cached = run("disk_speed = '10 MB/s'\npage_cache = '2 GB'", job);
    assert!(longest(&cached, TaskKind::Map).max(longest(&cached, TaskKind::Reduce)) < 0.5);
    assert_eq!(cached.job("j").bytes, cold.job("j").bytes);
}

#[test]
fn a_writer_gets_a_fifth_of_the_page_cache_ahead_of_its_disk() {
    let ran = run("disk_speed = '10 MB/s'\npage_cache = '1 GB'", "maps = 1\noutput = '1 GB'");
    assert_near(longest(&ran, TaskKind::Map), (1000.0 - 200.0) / 10.0, 1.0);
}

#[test]
fn a_job_takes_its_own_time_to_set_up_and_to_commit() {
    let ran = run(FAST_DISK, "maps = 8\nmap_time = '5 s'\nsetup_time = '30 s'\ncommit_time = '7 s'");
    let last = ran.records.tasks.iter().map(|task| task.finish).max().unwrap();
    // Either end waits for a heartbeat.
    assert_near(ran.job("j").start.unwrap().as_secs_f64(), 30.3, 0.3);
    assert_near((ran.job("j").finish - last).as_secs_f64(), 7.25, 0.25);
}

#[test]
fn time_warp_agrees_on_all_of_these_while_attempts_fail() {
    for cluster in ["resources = 'containers'\n[workload]", "[network]\ngather = 'on'\n[workload]\nsetup_time = '4 s'"]
    {
        let ran = agree(&format!(
            "failures.attempt_failure = 0.1\nhadoop = {{ 'dfs.blocksize' = '32m', 'io.sort.mb' = 20 }}\n\
             [cluster]\nnodes = 3\ncores = 2\ndisks = 1\npage_cache = '300 MB'\n\
             launch_cpu = '1 s'\nstartup_threads = 1.5\n{cluster}\n\
             map_startup = '2 s'\nreduce_startup = '3 s'\nsort_speed = '30 MB/s'\nmerge_speed = '40 MB/s'\n\
             commit_time = '2 s'\n\
             [[workload.job]]\nname = 'j'\ncount = 2\ninput = '1 GB'\nshuffle = '1 GB'\noutput = '300 MB'\nreduces = 2"
        ));
        assert!(ran.job("j-1").tasks.failed > 0);
        assert_eq!(ran.job("j-1").bytes.shuffle.0, 1_000_000_000);
    }
}
