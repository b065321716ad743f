//! What one run of equal tasks cannot determine.

use crate::assert_within;
use crate::sandbox::Sandbox;
use crate::synthetic::workload_file;
use crate::waves::{MIB, Waves};

/// Six maps share two cores. Each computes for 18 s, after a launch that computes for 2 s.
const CROWDED: Waves = Waves { at_once: &[6, 6], waves: 2, length: 60.0, cpu: 18.0, bytes: 64 * MIB, ..Waves::USUAL };

fn calibrated() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("run.jsonl", workload_file(&[CROWDED.job()]));
    sandbox.succeeds("calibrate run.jsonl --out fit");
    sandbox
}

#[test]
fn smaller_splits_pay_the_measured_fixed_cost_on_cores_that_were_saturated() {
    let sandbox = calibrated();
    assert!(sandbox.read("fit/scenario.toml").contains("\ncores = 2 "));
    for (end, fixed) in [("low", 0.5), ("usual", 3.0), ("high", 6.0)] {
        let time = |block: &str| {
            let flags = format!("-D dfs.blocksize={block} --set workload.assumed_costs={end}");
            let summary = sandbox.summary(&format!("fit/scenario.toml {flags}"));
            summary["results"]["jobs"]["duration_s"]["mean"].as_f64().unwrap()
        };
        assert_within(time("64m"), CROWDED.seconds(), 0.03, end);
        // Each of a node's 12 further maps costs its launch and the fixed cost, on two cores.
        assert_within(time("32m"), CROWDED.seconds() + 12.0 * (2.0 + fixed) / 2.0, 0.03, end);
    }
}

#[test]
fn a_run_gives_a_range_only_if_it_leans_on_the_assumed_cost() {
    let sandbox = calibrated();
    let run = |flags: &str| sandbox.succeeds(&format!("run fit/scenario.toml {flags}"));
    let halved = run("-D dfs.blocksize=32m");
    let line = halved.stdout.lines().find(|line| line.starts_with("Range")).unwrap();
    let minutes: Vec<f64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert_within(60.0 * (minutes[1] - minutes[0]), 12.0 * (6.0 - 0.5) / 2.0, 0.15, line);
    assert!(halved.stderr.contains("workload.assumed_costs"), "{}", halved.stderr);
    assert!(run("-D dfs.blocksize=32m --json").stderr.contains(line));
    for flags in ["--set cluster.nodes=4", "-D dfs.blocksize=32m --set workload.map_startup=2s"] {
        let printed = run(flags);
        assert!(!printed.stdout.contains("Range") && !printed.stderr.contains("assume"), "{flags}");
    }
}
