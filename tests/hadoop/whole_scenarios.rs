//! The built-in scenarios, and real clusters' configurations.

use howdah::engine::Engine;
use howdah::scenario::{builtins, load_builtin};
use howdah::simulation::{Recording, Records, Simulation, Status};

use crate::flags::run_with;
use crate::support::builtin::few_jobs;
use crate::support::shared;

#[test]
fn every_job_of_every_built_in_scenario_ends_as_meant() {
    for builtin in builtins() {
        let mut overrides = few_jobs(builtin);
        overrides.set.push(("workload.input_scale".into(), "0.05".into()));
        // Only the packet model has segments. Larger ones are fewer.
        overrides.set.push(("network.segment".into(), "60 kB".into()));
        let (scenario, mut records) = (load_builtin(builtin.name, &overrides).unwrap().scenario, Records::default());
        Simulation::new(&scenario).unwrap().run(&Engine::Sequential, Recording::default(), &mut records).unwrap();
        assert_eq!(records.jobs.len(), scenario.jobs.len(), "{}", builtin.name);
        for record in records.jobs {
            let job = &scenario.jobs.get(record.job).job;
            let meant = if job.kill_at.is_some() { Status::Killed } else { Status::Succeeded };
            assert_eq!(record.status, meant, "{} of {}", job.name, builtin.name);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn six_real_configurations_run_fifty_facebook_jobs() {
    let sets = [
        ("mrv1-fair-pools", "default"),
        ("mrv1-two-racks", "default"),
        ("yarn-cdh-small", "default"),
        ("yarn-ha-capacity", "prod"),
        ("yarn-nested-queues", "prod"),
        ("yarn-sls", "sls_queue_1"),
    ];
    for (set, queue) in sets {
        let (folder, trace) = (shared().join("data/config").join(set), shared().join("data/swim"));
        let trace = trace.join("FB-2009_samples_24_times_1hr_0_first50jobs.tsv");
        let toml = format!("[hadoop]\nconf_dir = {folder:?}\n[workload]\nswim = {trace:?}\nqueue = '{queue}'");
        let ran = run_with(&toml, "cluster.nodes=20");
        assert_eq!(ran.records.jobs.iter().filter(|job| job.status == Status::Succeeded).count(), 50, "{set}");
    }
}
