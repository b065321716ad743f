//! Synthetic scenarios in which one part of the model is most of the work, on the sequential engine.

use std::path::Path;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use howdah::engine::Engine;
use howdah::report::{Report, Results};
use howdah::scenario::{Overrides, load_str};
use howdah::simulation::{Recording, Simulation};

const FLOWS: u32 = 4_096;
const MAPS_PER_JOB: u32 = 50;

/// The throughput is in what `count` finds in the results, which must be `expected`.
fn bench(
    group: &mut BenchmarkGroup<WallTime>,
    id: BenchmarkId,
    (toml, folder): (&str, &Path),
    (expected, count): (u32, fn(&Results) -> u64),
) {
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(expected.into()));
    group.bench_function(id, |bencher| {
        let scenario = load_str(toml, "benchmark", folder, &Overrides::default()).expect("the scenario loads").scenario;
        let simulation = Simulation::new(&scenario).expect("the cluster is built");
        bencher.iter(|| {
            let mut report = Report::new(&scenario);
            let outcome = simulation.run(&Engine::Sequential, Recording::default(), &mut report).expect("it runs");
            assert_eq!(count(&report.finish(&outcome).expect("nothing is written").results), u64::from(expected));
        });
    });
}

/// The cost of a flow, by how many share one rack's uplink at once.
pub fn links(criterion: &mut Criterion) {
    let (mut group, folder) = (criterion.benchmark_group("links"), tempfile::tempdir().expect("there is a folder"));
    for (model, bytes) in [("flow", 64 << 20), ("packet", 64 << 10)] {
        for sharing in [1, 64, FLOWS] {
            // Each wave has ended before the next starts. No two flows of a wave end together.
            let row =
                |flow| format!("{},{},{},{}\n", flow % 20, 20 + flow % 19, bytes + flow, flow / sharing * sharing);
            let flows = format!("src,dst,bytes,start_s\n{}", (0..FLOWS).map(row).collect::<String>());
            std::fs::write(folder.path().join("flows.csv"), flows).expect("the flows are written");
            let toml = format!("cluster.nodes = 40\nnetwork.model = '{model}'\nworkload.flows = 'flows.csv'");
            let id = BenchmarkId::new(model, sharing);
            bench(&mut group, id, (&toml, folder.path()), (FLOWS, |results| results.network.flows));
        }
    }
}

/// The cost of a task that moves no data, by how many jobs and queues wait from the start. Jobs are of one size,
/// so that each task bears the same part of its job's own cost.
pub fn schedulers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("schedulers");
    for resources in ["slots", "containers"] {
        for policy in ["fifo", "fair", "capacity"] {
            let shapes = [(100, 1_000), (100, 10_000), (1_000, 10_000)];
            for (queues, jobs) in shapes.into_iter().take(if policy == "fifo" { 2 } else { 3 }) {
                let mut toml =
                    format!("cluster = {{ nodes = 500, resources = '{resources}' }}\nscheduler.policy = '{policy}'\n");
                for job in 0..jobs {
                    let (queue, maps, seconds) = (job % queues, MAPS_PER_JOB, 20 + job % 17);
                    toml += &format!(
                        "[[workload.job]]\nname = 'j{job}'\nqueue = 'q{queue}'\nmaps = {maps}\nmap_time = '{seconds} s'\n"
                    );
                }
                let id = BenchmarkId::new(format!("{policy}, {resources}"), format!("{jobs} jobs in {queues} queues"));
                bench(&mut group, id, (&toml, Path::new(".")), (jobs * MAPS_PER_JOB, |results| results.tasks.maps));
            }
        }
    }
}
