use crate::sandbox::Sandbox;

const RECORD: &str = "--record tasks,flows,links";

#[test]
fn every_engine_and_partition_writes_the_same_files() {
    let sandbox = Sandbox::new();
    let printed = sandbox.succeeds("partition small.toml --parts 3 --out good.toml").stdout;
    assert!(printed.contains("balance") && printed.contains("cut"), "{printed}");
    // Neighbours are parted, and two of the four threads have nothing to do.
    let lps: usize = printed.split(' ').next().unwrap().parse().unwrap();
    let assignment: Vec<_> = (0..lps).map(|lp| 3 * (lp % 2)).collect();
    sandbox.write("bad.toml", format!("format = 1\nparts = 4\nassignment = {assignment:?}\n"));

    sandbox.succeeds(&format!("run small.toml --engine sequential --out expected {RECORD}"));
    for (flags, name, threads) in [
        ("--engine checking", "checking", 1),
        ("--threads 1", "time-warp", 1),
        ("--threads 2", "time-warp", 2),
        ("--threads 3", "time-warp", 3),
        ("--threads 8 --engine time-warp", "time-warp", 8),
        ("--partition good.toml --threads 3", "time-warp", 3),
        ("--partition bad.toml", "time-warp", 4),
    ] {
        let summary = sandbox.summary(&format!("small.toml {flags} --out results --force {RECORD}"));
        assert_eq!(summary["engine"]["name"], name);
        assert_eq!(summary["engine"]["threads"], threads);
        assert_eq!(sandbox.results("results"), sandbox.results("expected"), "{flags}");
    }
}

#[test]
fn the_seed_changes_the_digest_and_recording_changes_nothing() {
    let sandbox = Sandbox::new();
    let results = |flags: &str| sandbox.summary(&format!("small.toml {flags}"))["results"].take();
    assert_ne!(results("--seed 1")["digest"], results("--seed 2")["digest"]);
    assert_eq!(results(""), results(&format!("--out results {RECORD}")));
}

#[test]
fn a_profile_changes_no_result_and_accounts_for_every_event() {
    let sandbox = Sandbox::new();
    let (plain, profiled) = (sandbox.summary("small.toml"), sandbox.summary("small.toml --profile"));
    assert_eq!(plain["results"], profiled["results"]);
    assert!(plain["engine"].get("profile").is_none());
    let profile = &profiled["engine"]["profile"];
    assert_eq!(profile["events"], plain["engine"]["events_committed"]);
    assert!(profile["lps"].as_array().unwrap().iter().any(|lp| lp["name"] == "scheduler"));

    let printed = sandbox.succeeds("run small.toml --profile --threads 2");
    assert!(printed.stdout.contains("Bound on speed-up"), "{}", printed.stdout);
    assert!(printed.stderr.contains("--threads is ignored"), "{}", printed.stderr);
}

#[test]
fn a_projection_changes_no_result_and_has_a_row_for_each_number_of_threads() {
    let sandbox = Sandbox::new();
    let (plain, projected) = (sandbox.summary("small.toml"), sandbox.summary("small.toml --project 1,3,32 --out p"));
    assert_eq!(plain["results"], projected["results"]);
    assert!(plain["engine"].get("projection").is_none());
    let rows = projected["engine"]["projection"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| row["threads"].as_u64().unwrap()).collect::<Vec<_>>(), [1, 3, 32]);
    assert_eq!(rows[0]["rolled_back_share"], 0.0);
    assert!(rows.iter().all(|row| row["speed_up"].as_f64().unwrap() > 0.0));
    assert!(sandbox.read("p/summary.json").contains("rolled_back_share"));

    let printed = sandbox.succeeds("run small.toml --project 2 --core-latency 240ns --threads 2");
    assert!(printed.stdout.contains("Projected speed-up"), "{}", printed.stdout);
    assert!(printed.stderr.contains("--threads is ignored"), "{}", printed.stderr);
}

#[test]
fn a_measured_partition_has_the_balance_that_the_profile_gives_it() {
    let sandbox = Sandbox::new();
    let printed = sandbox.succeeds("partition small.toml --parts 2 --measured --out map.toml").stdout;
    let profile = sandbox.summary("small.toml --profile")["engine"]["profile"].take();
    let (map, mut loads) = (sandbox.read("map.toml"), [0.0_f64; 2]);
    for lp in profile["lps"].as_array().unwrap() {
        let on_second = map.contains(&format!(" 1, # {}\n", lp["name"].as_str().unwrap()));
        loads[usize::from(on_second)] += lp["events"].as_f64().unwrap();
    }
    let balance = 2.0 * loads[0].max(loads[1]) / (loads[0] + loads[1]);
    assert!(printed.contains(&format!("balance  {balance:.3}")), "{balance} in {printed}");
}
