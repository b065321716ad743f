//! Calibration on Spark's event logs, which are synthetic but for the last test's.

use howdah::engine::Engine;
use howdah::study::calibrate::Basis;

use crate::event_log::{Log, Task, stage, waves};
use crate::sandbox::Sandbox;
use crate::support::{agree_on, run_on, shared};
use crate::{Fitted, assert_within};

const MB: u64 = 1_000_000;
const INSTANCES: &str = "spark.executor.instances";
const PARALLELISM: &str = "spark.default.parallelism";

fn fitted(log: String) -> Fitted {
    let sandbox = Sandbox::new();
    sandbox.write("log", log);
    Fitted::to(&[sandbox.path("log")])
}

fn span(fitted: &Fitted, changes: &[(&str, &str)]) -> f64 {
    let stages = run_on(&fitted.scenario(changes), &Engine::Sequential).records.stages;
    (stages.iter().map(|it| it.finish).max().unwrap() - stages.iter().map(|it| it.submit).min().unwrap()).as_secs_f64()
}

/// Two hosts, each of which serves the other 16 times 50 MB while that computes for 1 s and waits for `wait`.
fn shuffle(wait: f64) -> String {
    let (maps, reduces) = (stage(0, 32, &[], (0, "HadoopRDD")), stage(1, 32, &[0], (1, "ShuffledRDD")));
    let end = 44.0 + 16.0 * (1.0 + wait);
    let mut log = Log::new("app", 2, 1, &[]);
    log.start_job(0, 12.0, &[maps.clone(), reduces.clone()])
        .run_stage(&maps, 12.0, waves(32, 2, 12.0, 2.0, 0.0).map(|task| task.writing(100 * MB)))
        .run_stage(&reduces, 44.0, waves(32, 2, 44.0, 1.0 + wait, 0.0).map(|task| task.fetching(100 * MB, wait)))
        .end_job(0, end);
    log.end(end + 1.0)
}

#[test]
fn waits_for_shuffle_data_give_the_speed_at_which_nodes_serve_it() {
    let slow = fitted(shuffle(4.0));
    let (speed, basis) = slow.quantity("cluster.shuffle_speed");
    assert_eq!(basis, Basis::Fitted);
    assert_within(speed.strip_suffix(" MB/s").unwrap().parse().unwrap(), 50.0 / 5.0, 0.05, "the speed");
    assert_within(slow.0.applications[0].simulated_span_s, 32.0 + 80.0, 0.02, "the fit");
    // Each of four nodes serves three quarters of its 800 MB.
    assert_within(span(&slow, &[(INSTANCES, "4")]), 16.0 + 600.0 / 10.0, 0.1, "four executors");
    assert_within(span(&slow, &[("cluster.shuffle_speed", "unlimited")]), 32.0 + 16.0, 0.02, "without waits");

    let quick = fitted(shuffle(0.0));
    assert!(quick.0.quantities.iter().all(|quantity| quantity.key != "cluster.shuffle_speed"));
    assert_within(span(&quick, &[(INSTANCES, "8")]), 8.0 + 4.0, 0.02, "eight executors");
}

/// One wave of 40 tasks on three hosts of 16 cores. The eight on the last take 10 s, and the others `crowded`.
fn wave(crowded: f64) -> String {
    let only = stage(0, 40, &[], (0, "ParallelCollectionRDD"));
    let task = |index: u32| Task::new(index, index / 16, 12.0, 12.0 + if index < 32 { crowded } else { 10.0 });
    let mut log = Log::new("app", 3, 16, &[]);
    log.start_job(0, 12.0, std::slice::from_ref(&only)).run_stage(&only, 12.0, (0..40).map(task));
    log.end_job(0, 12.0 + crowded).end(40.0)
}

#[test]
fn tasks_that_slowed_each_other_on_a_host_are_faster_on_emptier_ones() {
    // A host runs ten tasks at full speed.
    let crowded = fitted(wave(16.0));
    assert_eq!(crowded.quantity("cluster.cores"), ("16", Basis::Fitted));
    assert_within(span(&crowded, &[(INSTANCES, "1")]), 16.0 + 16.0 + 10.0, 0.02, "one executor");
    assert_within(span(&crowded, &[(INSTANCES, "8")]), 10.0, 0.02, "five tasks on a host");
    assert_within(span(&crowded, &[(INSTANCES, "2"), (PARALLELISM, "32")]), 400.0 / 20.0, 0.02, "full hosts");
    agree_on(&crowded.scenario(&[(INSTANCES, "2"), ("cluster.nodes", "6"), ("workload.load", "3")]));

    let unlike = fitted(wave(11.0));
    assert_eq!(unlike.quantity("cluster.cores"), ("16", Basis::Bounded));
    assert_within(span(&unlike, &[(INSTANCES, "8")]), 11.0, 0.02, "hosts that differ a little");
}

#[test]
fn logs_are_calibrated_beside_histories() {
    let examples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let both = Fitted::to(&["event-log.jsonl", "history.jsonl"].map(|name| examples.join(name)));
    let ([job], [application]) = (&both.0.jobs[..], &both.0.applications[..]) else { panic!("{}", both.0) };
    assert_within(job.simulated.job_s.unwrap(), job.real.job_s.unwrap(), 0.1, "the job");
    assert_within(application.simulated_span_s, application.real_span_s, 0.1, "the application");
}

/// The real spans are the medians of all repeats. `scripts/spark_accuracy.py` tries every pair of runs.
#[test]
#[ignore = "needs ../shared"]
fn one_real_run_predicts_others() {
    let fitted = |name: &str| Fitted::to(&[shared().join(format!("data/spark/{name}.gz"))]);
    for (base, limit, others) in [
        ("azure-q52/clusterA-e06-a", 0.12, [("4", 1614.0), ("9", 756.0), ("12", 561.0)]),
        ("azure-q52/clusterB-e24-a", 0.12, [("13", 508.0), ("17", 397.0), ("21", 330.0)]),
        ("azure-q26/clusterA-e09-a", 0.25, [("4", 2020.0), ("6", 1631.0), ("12", 874.0)]),
        ("azure-q26/clusterB-e21-a", 0.25, [("13", 609.0), ("17", 559.0), ("24", 358.0)]),
    ] {
        let fitted = fitted(base);
        for (executors, real) in others {
            assert_within(span(&fitted, &[(INSTANCES, executors)]), real, limit, base);
        }
    }
    for (base, changes, real) in [
        ("comet-hausdorff/med-p0256-a", [(INSTANCES, "1"), (PARALLELISM, "16")], 881.0),
        ("comet-leaflet-scipydist/p0256-a", [(INSTANCES, "3"), (PARALLELISM, "64")], 153.0),
        ("wrangler-leaflet/col262k-c256-b", [(INSTANCES, "2"), ("spark.executor.cores", "32")], 20.1),
    ] {
        assert_within(span(&fitted(base), &changes), real, 0.25, base);
    }
}
