use super::*;
use crate::tests::assert_near;
use crate::traffic::model::{Conditions, KINDS, Model, Selection};

fn parse(text: &str) -> Result<Model, String> {
    Model::parse(text, Path::new("m.toml")).map_err(|error| error.to_string())
}

fn select(model: &Model, input: &str, nodes: Option<u32>) -> Selection {
    let mut wanted = Conditions::default();
    (wanted.input, wanted.nodes) = (Some(input.parse().unwrap()), nodes);
    model.select(&wanted).unwrap()
}

/// `PLAIN`, and an entry with other conditions and 16 readers.
fn with_second_entry(first: &str, second: &str) -> Model {
    let other = PLAIN.replace("format = 1", "").replace("input = \"1 GB\"", second).replace("ers = 4", "ers = 16");
    parse(&(PLAIN.replace("input = \"1 GB\"", first) + &other)).unwrap()
}

#[test]
fn every_builtin_model_reads_back_from_its_own_text() {
    for name in Model::builtin_names() {
        let model = Model::builtin(name).unwrap();
        assert_eq!(parse(&model.to_string()).unwrap(), model, "{name}");
    }
}

#[test]
fn derived_models_have_the_mix_of_table_2() {
    // Read, write and shuffle, in the paper's order.
    let table: [(&str, &[[f64; 3]]); 7] = [
        ("sort", &[[0.01, 0.7, 0.29]]),
        ("WordCount", &[[0.03, 0.66, 0.31]]),
        ("bayes", &[[0.54, 0.46, 0.0]]),
        ("kmeans", &[[0.31, 0.67, 0.0], [0.07, 0.82, 0.0]]),
        ("pagerank", &[[0.10, 0.66, 0.23], [0.25, 0.09, 0.66]]),
        ("hive-join", &[[1.0, 0.0, 0.0]]),
        ("hive_aggregation", &[[0.98, 0.02, 0.0]]),
    ];
    for (name, stages) in table {
        // Only one Bayes job in six reads a remote block, and that is half of the traffic.
        let count = if name == "bayes" { 2000 } else { 100 };
        let workload =
            format!("[[workload.keddah]]\nmodel = '{name}'\ninput = '1 GB'\ncount = {count}\ninterval = '5 min'");
        let jobs = runs(&format!("slice = '1 GB'\n{workload}"), Path::new(""), 1, 1).remove(0).jobs;
        assert_eq!(jobs.len(), count * stages.len());
        for (stage, &[read, write, shuffle]) in stages.iter().enumerate() {
            let flows = || jobs.iter().skip(stage).step_by(stages.len()).flat_map(|job| &job.flows);
            let bytes = KINDS.map(|kind| flows().filter(|it| it.kind == kind).map(|it| it.bytes.0 as f64).sum::<f64>());
            for (bytes_of_kind, share) in bytes.iter().zip([read, shuffle, write]) {
                assert_near(bytes_of_kind / bytes.iter().sum::<f64>(), share / (read + write + shuffle), 0.03);
            }
        }
    }
}

#[test]
fn simulated_models_have_volumes_of_their_own() {
    let total = |name| {
        let stage = Model::builtin(name).unwrap().select(&Conditions::default()).unwrap().stages.remove(0);
        KINDS.iter().map(|&kind| stage.mean_bytes(kind).0 as f64).sum::<f64>() / 3e9
    };
    // A sort writes two replicas elsewhere, and shuffles all but what its reduces find on their own nodes.
    assert_near(total("sort"), 2.0 + 15.0 / 16.0, 0.1);
    assert!(total("wordcount") < total("sort") / 2.0);
    // Jobs that write next to nothing cannot send more than they read.
    assert!(["bayes", "hive-join", "hive-aggregation"].into_iter().all(|name| (0.01..1.0).contains(&total(name))));
}

#[test]
fn an_entry_that_matches_is_taken_without_a_word() {
    let selection = select(&with_second_entry("input = '1 GB'", "input = '4 GB'"), "4 GB", None);
    assert_eq!((selection.stages[0].mean_containers(Kind::HdfsRead), selection.notes.len()), (16.0, 0));
}

#[test]
fn inputs_and_settings_between_entries_are_interpolated_and_said_to_be() {
    let by_input = select(&with_second_entry("input = '1 GB'", "input = '4 GB'"), "2 GB", None);
    let by_nodes = with_second_entry("input = '1 GB'\nnodes = 10", "input = '1 GB'\nnodes = 40");
    for selection in [by_input, select(&by_nodes, "1 GB", Some(20))] {
        assert_near(selection.stages[0].mean_containers(Kind::HdfsRead), 8.0, 1e-9);
        assert!(selection.notes[0].contains("is interpolated between"), "{:?}", selection.notes);
    }
    assert!(select(&by_nodes, "1 GB", Some(99)).notes[0].contains("the one for nodes 40 is used"));
}

#[test]
fn beyond_the_entries_bytes_are_in_proportion_to_the_input() {
    for (input, factor) in [("10 GB", 10.0), ("10 MB", 0.01)] {
        let selection = select(&parse(PLAIN).unwrap(), input, None);
        assert!(selection.notes[0].contains("scaled"));
        for (kind, megabytes) in KINDS.into_iter().zip([200.0, 120.0, 1500.0]) {
            assert_near(selection.stages[0].mean_bytes(kind).0 as f64 / 1e6, megabytes * factor, 1e-3);
        }
    }
}

#[test]
fn impossible_parameters_are_refused_with_their_line() {
    let cases = [
        ("containers = 4", "containers = { law = 'normal', mean = 4, sd = -1 }", 5, "`sd`"),
        ("containers = 4", "containers = { law = 'normal', mean = -4, sd = 1 }", 5, "impossible"),
        ("containers = 4", "containers = { law = 'bernoulli', p = 1.5 }", 5, "probability"),
        ("containers = 4", "containers = { law = 'gamma', shape = 2 }", 5, "gamma"),
        ("containers = 4", "containers = nan", 5, "finite"),
        ("containers = 4", "containers = 'many'", 5, "not a distribution"),
        ("sources = 1", "sources = 0.5", 6, "1 or more"),
        ("size_mb = 50", "size_mb = 0", 8, "impossible"),
        ("size_mb = 50", "size_mb = { law = 'weibull', shape = 0, scale = 1 }", 8, "`shape`"),
        ("size_mb = 50", "size_mb = { law = 'log-normal', mu = 900, sigma = 1 }", 8, "impossible"),
        ("size_mb = 50", "size_mb = { law = 'empirical', quantiles = [3, 1] }", 8, "order"),
        ("start_s = 10", "start_s = { law = 'empirical', quantiles = [-3, 9] }", 9, "before its job"),
        ("start_s = 10", "start_s = 10\nhops = 2", 10, "only hdfs_write"),
        ("start_s = 10", "start_s = 10\nstart_variance = { between_jobs = 2 }", 10, "start_variance"),
        ("start_s = 10", "start = 10", 9, "unknown field"),
        ("input = \"1 GB\"", "input = '0 B'", 3, "too small"),
        ("input = \"1 GB\"", "slowstart = 1.5", 3, "from 0 to 1"),
        ("input = \"1 GB\"", "stage = 2", 1, "no stage 1"),
        ("format = 1", "format = 2\nnew_key = 1", 1, "format 2"),
        ("format = 1", "", 1, "not a traffic model"),
    ];
    for (old, new, line, words) in cases {
        let error = parse(&PLAIN.replacen(old, new, 1)).expect_err(new);
        assert!(error.starts_with(&format!("m.toml:{line}:")) && error.contains(words), "{new}: {error}");
    }
    assert!(parse(&(PLAIN.to_owned() + &PLAIN.replace("format = 1", ""))).unwrap_err().contains("second entry"));
}

#[test]
fn a_job_too_large_to_simulate_is_refused_before_it_is_drawn() {
    let cases =
        [("ers = 4", "ers = 1e12"), ("flows = 2", "flows = 1e9"), ("= 30", "= 1e300"), ("hops = 2", "hops = 99")];
    for (old, new) in cases.into_iter().chain([("hops = 2", "pace_mb_s = 0.000001")]) {
        let error = parse(&PLAIN.replace(old, new)).unwrap().select(&Conditions::default()).unwrap_err();
        assert!(error.to_string().contains("over the limit"), "{error}");
    }
}
