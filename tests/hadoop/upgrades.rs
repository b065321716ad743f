//! Cores twice as fast halve the computing of every kind of job.

use crate::flags::{run_with, with_flags};
use crate::support::{agree_on, assert_near};

#[test]
fn cores_twice_as_fast_halve_a_task_whatever_gives_it_its_time() {
    let jobs = [
        "[[workload.job]]\ninput = '100 MB'\nmap_speed = '1 MB/s'",
        "[[workload.job]]\nmap_time = '100 s'",
        "[[workload.spark]]\nstage = [{ input = '100 MB', speed = '1 MB/s', tasks = 1 }]",
    ];
    let cluster = "network.hosts_per_rack = 2\n[[cluster.group]]\nnodes = 4\n";
    for job in jobs {
        let time = |flags: &str| {
            let flags = format!("cluster.executor_warm_up=0 workload.variation=0 dfs.blocksize=128m {flags}");
            let ran = run_with(&format!("{cluster}{job}"), &flags);
            (ran.records.tasks[0].finish - ran.records.tasks[0].start).as_secs_f64()
        };
        assert_near(time("") - time("cluster.core_speedup=2"), 50.0, 0.5);
    }
    let all = jobs.map(|job| format!("{job}\ncount = 6\ninterval = '5 s'\n")).concat();
    agree_on(&with_flags(&format!("{cluster}{all}"), "cluster.core_speedup=2 cluster.disk_type=ssd"));
}
