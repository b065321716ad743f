//! Where the jobs' time went: causes that are planted are found, they add up, and `explain` advises only what helps.

use std::collections::BTreeMap;

use howdah::scenario::{Overrides, Scenario, load_str};
use howdah::simulation::Cause;
use howdah::units::SimTime;
use serde::Deserialize;
use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::support::{self, Ran, assert_near};
use crate::{HOSTILE, hostile_scenario};

#[derive(Deserialize)]
struct Planted {
    base: BTreeMap<String, String>,
    case: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    cause: Cause,
    base: String,
    #[serde(default)]
    more: String,
    #[serde(default)]
    set: BTreeMap<String, String>,
}

fn planted() -> Vec<(Case, Scenario)> {
    let Planted { base, case } = toml::from_str(include_str!("planted.toml")).unwrap();
    let load = |case: Case| {
        let (toml, overrides) = (base[&case.base].clone() + &case.more, Overrides::default().with_keys(&case.set));
        (case, load_str(&toml, "planted.toml", ".".as_ref(), &overrides).unwrap().scenario)
    };
    case.into_iter().map(load).collect()
}

fn seconds(ran: &Ran, cause: Cause) -> f64 {
    ran.records.jobs.iter().map(|job| job.causes[cause]).sum::<SimTime>().as_secs_f64()
}

fn assert_causes_add_up(ran: &Ran) {
    for job in &ran.records.jobs {
        assert_eq!(job.causes.total(), job.finish - job.submit, "{job:?}");
    }
}

#[test]
fn a_planted_cause_comes_first() {
    for (case, scenario) in planted() {
        let ran = support::run_on(&scenario, &howdah::engine::Engine::Sequential);
        assert_causes_add_up(&ran);
        let times = Cause::ALL.map(|cause| (cause, seconds(&ran, cause)));
        let first = times.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
        assert_eq!(first, case.cause, "{}: {times:?}", case.name);
    }
}

#[test]
fn causes_add_up_on_every_engine_whatever_befalls_the_jobs() {
    let ran = support::agree(
        "[cluster]\nnodes = 6\nmemory = '6 GiB'\n[network]\nhosts_per_rack = 2\n\
         [failures]\nattempt_failure = 0.1\nslow_nodes = 0.2\nnode_expiry = '20 s'\nrepair = '1 min'\n\
         loss = [{ node = 0, at = '12 s' }, { node = 3, at = '30 s' }]\n\
         [scheduler]\npolicy = 'fair'\npreemption = true\nfair_share_timeout = '2 s'\n\
         [[workload.job]]\nname = 'sort'\ncount = 2\ninput = '1 GB'\nshuffle = '1 GB'\noutput = '200 MB'\nreduces = 3\n\
         [[workload.job]]\nname = 'doomed'\nuser = 'bo'\nmaps = 30\nmap_time = '40 s'\nkill_at = '25 s'\n\
         [[workload.job]]\nname = 'orphan'\nmaps = 1\nafter = ['doomed']\n\
         [[workload.spark]]\nuser = 'ana'\ncount = 2\nconcurrent_jobs = true\n\
         stage = [{ job = 'a', input = '600 MB', shuffle = '300 MB' }, { tasks = 4 }, { job = 'b', input = '400 MB' }]",
    );
    assert_causes_add_up(&ran);
    assert!([Cause::Failures, Cause::Memory, Cause::Cores, Cause::Driver].iter().all(|&it| seconds(&ran, it) > 0.0));
}

#[test]
fn the_last_of_four_waves_waits_for_three() {
    let waves = "[cluster]\nnodes = 4\nmap_slots = 5\n[[workload.job]]\nmaps = 80\nmap_time = '1000 s'";
    let ran = support::run(waves);
    assert_near(seconds(&ran, Cause::Slots), 3000.0, 15.0);
    assert_near(seconds(&ran, Cause::FixedTime), 1000.0, 1.0);
}

#[test]
fn a_stage_of_a_stated_time_is_not_blamed_on_cores_or_on_too_few_tasks() {
    let ran = support::run("workload.variation = 0\n[[workload.spark]]\nstage = [{ tasks = 1, task_time = '1000 s' }]");
    assert_near(seconds(&ran, Cause::FixedTime), 1000.0, 1.0);
    assert_eq!([Cause::Cores, Cause::TooFewTasks].map(|cause| seconds(&ran, cause)), [0.0; 2]);
}

#[test]
fn a_wait_behind_tasks_that_keep_the_cores_busy_is_put_down_to_the_cores() {
    let share = |cores: u32| {
        let ran = support::run(&format!(
            "[cluster]\nnodes = 2\ncores = {cores}\nmap_slots = 4\n[workload]\nvariation = 0\n\
             [[workload.job]]\nname = 'scan'\nmaps = 32\ninput = '320 MB'\nmap_speed = '10 kB/s'"
        ));
        seconds(&ran, Cause::Slots) / ran.seconds("scan")
    };
    assert_near(share(8), 0.75, 0.01);
    assert_near(share(4), 0.0, 0.01);
}

#[test]
fn the_summarys_causes_are_the_sums_of_the_columns() {
    let sandbox = Sandbox::new();
    let summary = sandbox.summary("small.toml --out results");
    let text = sandbox.read("results/causes.csv");
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').skip(1).collect()).collect();
    let number = |cell: &&str| cell.parse::<f64>().unwrap();
    assert_eq!(rows.len(), 4);
    for row in &rows[1..] {
        assert_near(row[1..].iter().map(number).sum(), number(&row[0]), 1e-9);
    }
    let sum = |column: usize| rows[1..].iter().map(|row| number(&row[column])).sum::<f64>();
    for (cause, column) in Cause::ALL.into_iter().zip(1..) {
        assert_eq!(rows[0][column], format!("{}_s", cause.name()));
        let figure = |name: &str| summary["results"]["causes"][cause.name()][name].as_f64().unwrap_or(0.0);
        assert_near(figure("time_s"), sum(column), 1e-9);
        assert_near(figure("share"), sum(column) / sum(0), 1e-9);
    }
}

const ONE_REDUCE: &str = "[cluster]\nnodes = 3\n[[workload.job]]\ninput = '200 MB'\nshuffle = '200 MB'\n\
    reduces = 6\nreduce_speed = '1 MB/s'";

#[test]
fn the_first_advice_gains_what_it_says_on_fresh_seeds_and_wins_over_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("sort.toml", ONE_REDUCE);
    let printed = sandbox.succeeds("explain sort.toml -D mapreduce.job.reduces=1 --json --out why");
    assert!(printed.stderr.contains("Trying"), "{}", printed.stderr);
    assert_eq!(printed.stdout, sandbox.read("why/answer.json"));
    let answer: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!(answer["causes"][0]["cause"], "too_few_tasks");
    let gains = Vec::from_iter(answer["advice"].as_array().unwrap().iter().map(|it| it["gain"].as_f64().unwrap()));
    assert!(gains.is_sorted_by(|a, b| a >= b) && gains.iter().all(|&gain| gain >= 0.02), "{gains:?}");

    let time = |reduces: &str| -> f64 {
        let run = |seed| sandbox.summary(&format!("sort.toml -D mapreduce.job.reduces={reduces} --seed {seed}"));
        (101..105).map(|seed| run(seed)["results"]["jobs"]["duration_s"]["mean"].as_f64().unwrap()).sum()
    };
    let advised = answer["advice"][0]["set"]["mapreduce.job.reduces"].as_str().unwrap();
    assert_near(gains[0], 1.0 - time(advised) / time("1"), 0.05);

    sandbox.succeeds("report why --out again.html");
    assert_eq!(sandbox.read("again.html"), sandbox.read("why/report.html"));
    sandbox.refuses("explain sort.toml --out why", &["earlier explanation", "--force"]);
}

/// The `what` of each piece of advice for a scenario.
fn advice_for(scenario: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("asked.toml", scenario);
    let answer: Value = serde_json::from_str(&sandbox.succeeds("explain asked.toml --json").stdout).unwrap();
    answer["advice"].as_array().unwrap().iter().map(|it| it["what"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn no_advice_gains_by_leaving_work_undone() {
    let maps = "[[workload.job]]\nmaps = 200\nmap_time = '4 s'";
    let stage = "[[workload.spark]]\nstage = [{ tasks = 200, task_time = '50 ms' }]";
    for jobs in [maps, stage] {
        let advice = advice_for(&format!("[cluster]\nnodes = 4\nresources = 'containers'\n{jobs}"));
        assert!(!advice.is_empty() && advice.iter().all(|what| !what.starts_with("Fewer")), "{advice:?}");
    }
}

#[test]
fn a_slow_group_of_nodes_is_advised_to_catch_up_with_the_rest() {
    let sandbox = Sandbox::new();
    let groups = "group = [{ nodes = 0 }, { nodes = 3 }, { name = 'old', core_speedup = 0.1, disk_speed = '20 MB/s' }]";
    let job = "[[workload.job]]\ninput = '320 MB'\nmaps = 32\nmap_speed = '1 MB/s'";
    sandbox.write("old.toml", format!("hadoop.mapreduce.map.speculative = false\n[cluster]\n{groups}\n{job}"));
    let text = sandbox.succeeds("explain old.toml").stdout;
    assert!(text.contains("--set cluster.group.old.core_speedup=1 --set cluster.group.old.disk_speedup=5"), "{text}");
}

#[test]
fn a_job_that_fails_is_advised_how_to_succeed_and_not_how_to_fail_sooner() {
    let advice = advice_for(
        "[cluster]\nnodes = 4\nresources = 'containers'\n[failures]\nattempt_failure = 0.9\n\
         [[workload.job]]\ninput = '3 GB'\nmap_speed = '10 MB/s'",
    );
    assert_eq!(advice, ["Mend what makes attempts fail"]);
}

#[test]
fn a_run_gives_no_advice_and_points_to_explain() {
    let sandbox = Sandbox::new();
    sandbox.write("sort.toml", ONE_REDUCE);
    let text = sandbox.succeeds("run sort.toml -D mapreduce.job.reduces=1 --out results").stdout;
    for text in [text, sandbox.read("results/report.html")] {
        assert!(text.contains("A single reduce took") && text.contains("howdah explain") && !text.contains("Try "));
    }
}

#[test]
fn names_stay_text_in_advice() {
    let sandbox = Sandbox::new();
    let job = format!("name = {}\nmaps = 1\ninput = '100 MB'\nmap_speed = '1 MB/s'", toml::Value::from(HOSTILE[4]));
    sandbox.write("named.toml", format!("[cluster]\nnodes = 1\n[[workload.job]]\n{job}"));
    let text = sandbox.succeeds("explain named.toml").stdout;
    assert!(text.contains("--set 'workload.job.$(touch ran).maps="), "{text}");
    sandbox.write("hostile.toml", hostile_scenario().replace("'1 GB'", "'1 MB'"));
    sandbox.succeeds("explain hostile.toml --out why");
    assert!(!sandbox.read("why/report.html").contains("<script"));
}

#[test]
fn a_trace_of_sizes_is_explained_on_a_cluster_that_fits_it() {
    let sandbox = Sandbox::new();
    sandbox.write("tiny.tsv", "scan\t1\t0\t1000000\t0\t1000\n");
    let printed = sandbox.succeeds("explain tiny.tsv");
    assert!(printed.stderr.contains("Cluster: ") && printed.stdout.contains("went on start-up"), "{}", printed.stdout);
}

#[test]
fn bare_flows_have_nothing_to_explain() {
    let sandbox = Sandbox::new();
    sandbox.write("flows.csv", "src,dst,bytes,start_s\n0,1,1000,0\n");
    sandbox.write("flows.toml", "[workload]\nflows = 'flows.csv'");
    sandbox.refuses("explain flows.toml", &["flows.toml", "no job", "howdah run"]);
}

/// The real runs of this query took 57% less time with 10 reduces than with 1.
#[test]
#[ignore = "needs ../shared"]
fn a_real_job_with_one_reduce_is_advised_to_have_more() {
    let history = support::shared().join("data/history/cs838-hive/q50-r1-a.jhist");
    let printed = Sandbox::new().succeeds(&format!("explain {} --json", history.display()));
    let answer: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!(answer["causes"][0]["cause"], "too_few_tasks");
    assert!(answer["details"][0].as_str().unwrap().starts_with("A single reduce"));
    assert!(answer["advice"][0]["set"]["mapreduce.job.reduces"].as_str().unwrap().parse::<u32>().unwrap() >= 5);
    assert_near(answer["advice"][0]["gain"].as_f64().unwrap(), 0.57, 0.1);
    assert!(answer["memory"][0]["peak_used_bytes"].as_u64() < answer["memory"][0]["asked_bytes"].as_u64());
}
