//! `howdah size` among kinds of node, and with racks to spare.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::tables::{column, rows, with_study};

/// 48 maps of 100 s. Two waves take 24 slots.
const WAVES: &str = "cluster = { map_slots = 4, cores = 16, memory = '64 GiB' }\nnetwork.hosts_per_rack = 4\n\
    [[workload.job]]\nmaps = 48\nmap_time = '100 s'\n";
const TARGET: &str = "target = 'all jobs within 280 s'\nnodes = { min = 1, max = 40 }\npatience = 0\n";
const KINDS: &str = "kind = [\n\
    { name = '<i>small', set = { cluster.map_slots = 2, cluster.price_per_hour = 1 } },\n\
    { name = 'large', set = { cluster.map_slots = 12, cluster.price_per_hour = 4 } },\n\
    { name = 'few', nodes = [1, 2], set = { cluster.price_per_hour = 1 } }]\n";

fn sandbox(table: &str) -> Sandbox {
    let sandbox = with_study(&format!("scenario = 's.toml'\n[size]\n{TARGET}{table}"));
    sandbox.write("s.toml", WAVES);
    sandbox
}

/// The kind, nodes and price of each, from the cheapest.
fn offers(sandbox: &Sandbox) -> Value {
    let answer: Value = serde_json::from_str(&sandbox.succeeds("size study.toml --json --out out").stdout).unwrap();
    let need = &answer["loads"][0];
    let all = [need].into_iter().chain(need["other_kinds"].as_array().into_iter().flatten());
    all.map(|need| json!([need["kind"], need["nodes"], need["price_per_hour"]])).collect()
}

#[test]
fn the_cheapest_kind_is_another_once_a_rack_is_to_spare() {
    let plain = sandbox(KINDS);
    assert_eq!(offers(&plain), json!([["large", 2, 8.0], ["<i>small", 12, 12.0], ["few", null, null]]));
    let page = plain.read("out/report.html");
    assert!(page.contains("for 8 an hour") && page.contains("than size.nodes allows") && !page.contains("<i>"));
    plain.succeeds("report out");
    assert_eq!(plain.read("out/report.html"), page);
    for file in ["out/runs.csv", "out/curve.csv"] {
        assert!(column(&rows(&plain, file), "kind").contains(&"few"));
    }

    let spare = sandbox(&format!("spare_racks = 1\n{}", KINDS.replace("[1, 2]", "[5]")));
    assert_eq!(offers(&spare), json!([["<i>small", 16, 16.0], ["large", 6, 24.0], ["few", null, null]]));
}

#[test]
fn a_cluster_with_a_rack_to_spare_meets_the_target_when_it_has_lost_one() {
    let sandbox = sandbox("spare_racks = 1");
    assert_eq!(offers(&sandbox), json!([[null, 10, null]]));
    let losses = String::from_iter((0..4).map(|node| format!("[[failures.loss]]\nnode = {node}\n")));
    sandbox.write("lost.toml", format!("failures.node_expiry = '1 s'\n{WAVES}submit = '10 s'\n{losses}"));
    let time = |nodes: u32| {
        let summary = sandbox.summary(&format!("lost.toml --set cluster.nodes={nodes}"));
        summary["results"]["jobs"]["duration_s"]["max"].as_f64().unwrap()
    };
    assert!(time(10) <= 280.0 && time(9) > 280.0, "{} and {}", time(10), time(9));
}

#[test]
fn kinds_that_cannot_be_compared_are_refused_before_any_run() {
    for (table, words) in [
        ("kind = [{ name = 'a' }, { name = 'b' }]", "no price"),
        ("kind = [{ name = 'a', set = { cluster.nodes = 3 } }]", "what the search varies"),
        ("kind = [{ name = 'a', sets = {} }]", "did you mean"),
        (&KINDS.replace("large", "few"), "an earlier kind"),
        ("spare_racks = 10", "no size is above the 40 nodes"),
        ("spare_racks = 1\nkind = [{ set = { network.topology = 'star' } }]", "no racks of one size"),
    ] {
        let sandbox = sandbox(table);
        sandbox.refuses("size study.toml --out out", &[words]);
        assert!(!sandbox.path("out").exists());
    }
}
