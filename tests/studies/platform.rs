//! The guides' three questions, each with one study file and one command, on a platform of 40 nodes and three tenants.
//! The searches are short ones.

use std::path::Path;

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::tables::{number, rows, with_study};

/// Runs the command on a study of the platform, into `out`.
fn ask(command: &str, study: &str) -> Sandbox {
    let sandbox = with_study(&format!("scenario = 'prod.toml'\n{study}"));
    let platform = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/cases/answers/platform/prod.toml");
    sandbox.write("prod.toml", std::fs::read(platform).unwrap());
    println!("{}", sandbox.succeeds(&format!("{command} study.toml --out out")).stdout);
    sandbox
}

fn answer(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("out/answer.json")).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn the_cheapest_cluster_for_twice_the_load() {
    let study = "[size]\ntarget = 'p95_job_time <= 4 min'\nload = 2\nspare_racks = 1\nmost_seeds = 1\nkind = [\n\
        { name = 'as now', nodes = [60, 110], set = { cluster.price_per_hour = 2 } },\n\
        { name = 'double', nodes = [30, 60], set = { cluster.cores = 64, cluster.memory = '256 GiB', \
        cluster.price_per_hour = 3.5 } }]";
    let need = &answer(&ask("size", study))["loads"][0];
    assert_eq!((&need["kind"], &need["price_per_hour"]), (&"double".into(), &210.0.into()));
    assert_eq!(need["other_kinds"][0]["nodes"], 110);
}

#[test]
#[ignore = "needs ../shared"]
fn queue_shares_that_keep_a_queues_wait_under_a_target() {
    let study = "[tune]\nconstraints = 'p95_wait{queue=adhoc} <= 10 s'\nbudget = 9\n\
        search = { scheduler.queue.adhoc.share = [5, 60] }\n[set]\nscheduler.queue.adhoc.share = 5";
    let sandbox = ask("tune", study);
    let answer = answer(&sandbox);
    assert!(answer["bounds"][0]["is_met"] == true && answer["bounds"][0]["was_met"] == false, "{answer}");
    assert!(sandbox.read("out/capacity-scheduler.xml").contains("adhoc.capacity</name>\n    <value>60<"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_effect_of_losing_a_rack() {
    let study = "case = [{ name = 'whole' }, { name = 'lost', set = { failures.loss = { rack = 1, at = '10 min' } } }]";
    let runs = rows(&ask("sweep", study), "out/runs.csv");
    assert!(number(&runs[1], "mean_job_time_s") > 1.2 * number(&runs[0], "mean_job_time_s"));
    assert_eq!(number(&runs[1], "jobs_succeeded"), 300.0);
}
