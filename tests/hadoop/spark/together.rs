//! Spark and MapReduce in shared queues, with preemption and lost nodes.

use howdah::engine::Engine;
use howdah::simulation::{ExecutorEnd, Status};
use howdah::units::Bytes;

use crate::flags::with_flags;
use crate::invariants::assert_sound;
use crate::support::{agree_on, run_on};

/// Spark fills twelve nodes, MapReduce claims its half, and two nodes are lost while both shuffle.
const SHARED: &str = "
cluster = { nodes = 12, memory = '8 GiB', cores = 8 }
network = { hosts_per_rack = 4, slice = '64 MiB' }
failures = { node_expiry = '40 s', loss = [{ node = 2, at = '70 s' }, { node = 9, at = '130 s' }] }
hadoop = { 'spark.executor.cores' = 2, 'spark.executor.memory' = '1536m', 'spark.sql.shuffle.partitions' = 48 }

[[workload.spark]]
name = 'elastic'
queue = 'spark'
hadoop.'spark.dynamicAllocation.enabled' = true
stage = [
  { name = 'facts', input = '4 GiB', tasks = 96, shuffle = '960 MiB', speed = '2 MB/s' },
  { name = 'sizes', input = '256 MiB', shuffle = '48 MiB' },
  { parents = ['facts', 'sizes'], shuffle = '96 MiB', tasks = 96, task_time = '60 s' },
  { output = '480 MiB', speed = '1 MB/s' },
]

[[workload.spark]]
name = 'fixed'
queue = 'spark'
count = 2
interval = '45 s'
hadoop = { 'spark.executor.instances' = 6, 'spark.speculation' = true }
stage = [{ input = '1 GiB', shuffle = '480 MiB', speed = '5 MB/s' }, { output = '96 MiB', task_time = '20 s' }]

[[workload.job]]
name = 'sort'
queue = 'mapreduce'
submit = '40 s'
count = 2
interval = '20 s'
maps = 48
map_time = '40 s'
input = '960 MiB'
shuffle = '960 MiB'
output = '480 MiB'
reduces = 4
";

#[test]
fn every_job_succeeds_with_all_its_bytes_on_any_engine() {
    let fair = "scheduler.policy=fair scheduler.fair_share_timeout=5s scheduler.fair_share_threshold=1";
    let capacity = "scheduler.policy=capacity scheduler.user_limit_factor=2";
    for (policy, has_service, mode) in [(fair, false, "client"), (capacity, true, "cluster")] {
        let spark = format!("spark.shuffle.service.enabled={has_service} spark.submit.deployMode={mode}");
        let queues = "[[scheduler.queue]]\nname = 'spark'\n[[scheduler.queue]]\nname = 'mapreduce'";
        let scenario = with_flags(&format!("{SHARED}{queues}"), &format!("scheduler.preemption=true {policy} {spark}"));
        let ran = agree_on(&scenario);
        ran.assert_same_results(&run_on(&scenario, &Engine::Checking), "each event undone and done again");
        assert_sound(&ran);
        assert_eq!(Vec::from_iter(ran.records.jobs.iter().map(|job| job.status)), [Status::Succeeded; 5], "{policy}");
        for end in [ExecutorEnd::Preempted, ExecutorEnd::Lost] {
            assert!(ran.records.executors.iter().any(|executor| executor.end == end), "{policy}: none {end:?}");
        }
        assert!(ran.records.stages.iter().any(|stage| stage.attempt > 0), "{policy}: no stage ran again");
        let bytes = ran.job("elastic").bytes;
        assert_eq!([bytes.input, bytes.shuffle, bytes.output], [4096 + 256, 960 + 48 + 96, 480].map(Bytes::mib));
    }
}
