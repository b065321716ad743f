use super::*;
use crate::study::validate::Validation;
use crate::tests::assert_near;
use crate::traffic::model::Model;

fn steady(kind: Kind, megabytes: f64, seconds: f64) -> Run {
    captured([flow(kind, (0, 1), megabytes, [0.0, seconds])])
}

#[test]
fn mape_is_the_mean_relative_error_of_each_second_from_one_percent_on() {
    // At half the speed the error is a half until the captured curve ends, and then falls evenly to nothing.
    let validation =
        Validation::new(&[steady(Kind::Shuffle, 1.0, 250.0)], &[steady(Kind::Shuffle, 1.0, 500.0)]).unwrap();
    let errors = (3..=500).map(|second| if second <= 250 { 0.5 } else { 1.0 - f64::from(second) / 500.0 });
    let expected = errors.sum::<f64>() / 498.0;
    validation.agreements.iter().for_each(|agreement| assert_near(agreement.mape, expected, 1e-3));
    assert_near(validation.duration.error(), 1.0, 1e-9);
}

#[test]
fn each_statistic_compares_its_own_curve() {
    let side = |seconds: [f64; 5]| seconds.map(|seconds| steady(Kind::Shuffle, 1.0, seconds));
    let (real, made) = (side([10.0, 20.0, 30.0, 40.0, 50.0]), side([10.0, 20.0, 30.0, 40.0, 99.0]));
    let differs = Validation::new(&real, &made).unwrap().agreements.map(|agreement| agreement.mape > 1e-9);
    assert_eq!(differs, [true, false, false, true, false, false]);
}

#[test]
fn the_same_curve_with_other_bytes_or_of_another_kind_fails() {
    let misses = |replayed| Validation::new(&[steady(Kind::Shuffle, 100.0, 60.0)], &[replayed]).unwrap().misses();
    assert!(misses(steady(Kind::Shuffle, 109.0, 60.0)).is_empty());
    assert_eq!(misses(steady(Kind::Shuffle, 111.0, 60.0)), ["shuffle is off by over 10%"]);
    assert_eq!(misses(steady(Kind::HdfsRead, 100.0, 60.0)).len(), 2);
}

#[test]
fn the_same_bytes_in_other_flows_fail() {
    let halves = captured([[0.0, 30.0], [30.0, 60.0]].map(|seconds| flow(Kind::Shuffle, (0, 1), 50.0, seconds)));
    let validation = Validation::new(&[steady(Kind::Shuffle, 100.0, 60.0)], &[halves]).unwrap();
    assert_eq!(validation.misses(), ["the number of shuffle flows is off by over 10%"]);
    assert_eq!([validation.flows[1].error(), validation.sizes[1].error()], [1.0, -0.5]);
}

/// Fits a job of the full Hadoop model, and saves that in `folder`.
fn fit_model(folder: &Path, name: &str, job: &str, count: u32) {
    let mut model = Model::default();
    model.insert(fit(&runs(&format!("{SLICE}[[workload.job]]\n{job}"), folder, 1, count)).entry);
    std::fs::write(folder.join(format!("{name}.toml")), model.to_string()).unwrap();
}

/// Runs jobs 20 s apart, on seeds that no fit has used.
fn other_runs(folder: &Path, table: &str, jobs: &[&str], count: u32) -> Vec<Run> {
    let entry = |(job, place): (&&str, u32)| format!("[[workload.{table}]]\nsubmit = '{} s'\n{job}\n", 20 * place);
    runs(&format!("{SLICE}{}", jobs.iter().zip(0..).map(entry).collect::<String>()), folder, 1001, count)
}

/// Coarser than usual, and with one replica of the input so that 400 runs have enough remote reads to count.
/// `scripts/validate-traffic.py` measures the defaults, on more runs.
const SLICE: &str = "slice = '32 MiB'\n[hadoop]\n'dfs.replication' = 1\n[workload]\noutput_replication = 3\n";
const TERASORT: &str = "input = '2 GB'\nshuffle = '2 GB'\noutput = '2 GB'\nreduces = 2";
const MAP_ONLY: &str = "input = '2 GB'\noutput = '1 GB'";

#[test]
fn models_fitted_to_the_full_hadoop_model_match_it_on_other_seeds_and_the_controls_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fit_model(folder, "sort", TERASORT, 400);
    fit_model(folder, "scan", MAP_ONLY, 400);
    fit_model(folder, "larger", &TERASORT.replace("2 GB", "3 GB"), 20);
    let (sort, scan) = ("model = 'sort.toml'", "model = 'scan.toml'");
    let cases: [(&[&str], &[&str], u32); 3] = [
        (&[TERASORT], &[sort], 400),
        (&[MAP_ONLY], &[scan], 400),
        (&[TERASORT, MAP_ONLY, TERASORT, MAP_ONLY, TERASORT], &[sort, scan, sort, scan, sort], 150),
    ];
    for (jobs, models, count) in cases {
        let real = other_runs(folder, "job", jobs, count);
        let validation = Validation::new(&real, &other_runs(folder, "keddah", models, count)).unwrap();
        assert!(validation.misses().is_empty() && !validation.ramp.misses().is_empty(), "{validation}");
        let larger = vec!["model = 'larger.toml'"; jobs.len()];
        let wrong = Validation::new(&real, &other_runs(folder, "keddah", &larger, 10)).unwrap();
        assert!(wrong.median().mape > 0.1 && wrong.duration.error() > 0.1, "{wrong}");
    }
}
