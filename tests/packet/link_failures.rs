//! Links and switches that fail and recover during a run, in both models.

use howdah::simulation::Status;

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{agree, agree_on, assert_near, run_on};
use crate::switches::{LEAF_SPINE, SLOW_PACKETS, assert_all_arrives_once, resumed_digest, sort};

const MODELS: [&str; 2] = ["model = 'flow'", "model = 'packet', min_rto = '2 ms', segment = '8 KiB'"];

fn failing(nodes: u32, network: &str, failures: &str, flows: impl IntoIterator<Item = Row>) -> Scenario {
    let toml = format!("cluster.nodes = {nodes}\nnetwork = {{ {network} }}\nfailures = {{ {failures} }}\n[workload]");
    let mut scenario = support::scenario(&toml);
    scenario.flows = with_flows(nodes, "topology = 'star'", flows).flows;
    scenario
}

/// The megabytes that a link has carried.
fn carried(ran: &Ran, from: &str, to: &str) -> f64 {
    let rows = ran.records.links.iter().filter(|row| (&*row.from, &*row.to) == (from, to));
    rows.map(|row| row.bytes.0 as f64 / 1e6).sum()
}

/// One flow of 10 MB, which alone takes 80 ms, and the spine that it takes and the other.
fn lone_flow(model: &str) -> (impl Fn(&str) -> Ran, [&'static str; 2]) {
    let network = format!("{model}, {LEAF_SPINE}");
    let run =
        move |failures: &str| run_on(&failing(8, &network, failures, [(0, 2, 10 * MB, 0.0)]), &Engine::Sequential);
    let spines = if carried(&run(""), "rack0", "spine0") > 5.0 { ["spine0", "spine1"] } else { ["spine1", "spine0"] };
    (run, spines)
}

#[test]
fn flows_go_around_a_failed_link_and_come_back_when_it_is_repaired() {
    for model in MODELS {
        let (run, [usual, other]) = lone_flow(model);
        // The far link is in another site than the sender.
        for (repair, back_at) in [("never", 1.0), ("40 ms", 0.06)] {
            let ran = run(&format!("link = [{{ link = 'rack1-{usual}', at = '20 ms', repair = '{repair}' }}]"));
            let (split, time) = ([usual, other].map(|spine| carried(&ran, spine, "rack1")), times(&ran)[0]);
            println!("{model}, repair {repair}: {split:.2?} MB on the failed link and around it, in {time:.4} s");
            assert_all_arrives_once(&ran);
            // The link carries 125 MB a second before it fails and once it is back.
            let expected = 125.0 * (0.02 + (time - back_at).max(0.0));
            assert_near(split[0], expected, 0.2);
            assert_near(split[1], 10.0 - expected, 0.2);
            assert_near(time, 0.082, 0.005);
        }
    }
}

#[test]
fn traffic_is_lost_until_routes_follow_a_failure() {
    for (model, slack) in MODELS.into_iter().zip([0.001, 0.035]) {
        let (run, [usual, _]) = lone_flow(model);
        let ran = run(&format!("reroute_delay = '30 ms', switch = [{{ switch = '{usual}', at = '20 ms' }}]"));
        // TCP also waits for its timer, which has doubled meanwhile.
        assert!((0.110..0.110 + slack).contains(&times(&ran)[0]), "{model}: {:?}", times(&ran));
        assert_all_arrives_once(&ran);
    }
}

#[test]
fn a_host_that_is_cut_off_for_a_while_stalls_its_flows_until_it_is_back() {
    // The flows are under way at the failure, start during it, and do not meet it.
    let flows = [(0, 2, 5 * MB, 0.0), (2, 7, 1000, 0.5), (4, 6, 5 * MB, 0.0)];
    let spray = format!("{}, routing = 'spray'", MODELS[1]);
    for model in MODELS.into_iter().chain([spray.as_str()]) {
        let failures = "switch = [{ switch = 'rack1', at = '10 ms', repair = '3 h' }]";
        let ran = run_on(&failing(8, &format!("{model}, {LEAF_SPINE}"), failures, flows), &Engine::Sequential);
        assert_all_arrives_once(&ran);
        let [stalled, late, spared] = times(&ran)[..] else { panic!("three flows") };
        println!("{model}: {stalled:.3} s, {late:.3} s and {spared:.3} s, with a rack down for 10,800 s");
        // TCP tries again once a minute.
        let slack = if ran.outcome.packets.is_some() { 61.0 } else { 0.001 };
        assert!((10_800.040..10_800.040 + slack).contains(&stalled));
        assert!((10_799.510..10_799.510 + slack).contains(&late));
        assert!(spared < 0.06);
    }
}

#[test]
fn both_models_take_the_same_detours_and_every_engine_agrees() {
    let flows = (0..16).map(|src| (src, (src + 7) % 16, 400_000, 0.001));
    let fat_tree = "topology = 'fat-tree', hosts_per_rack = 2";
    for (nodes, shape, [first, second, third]) in [
        (16, fat_tree, ["core0", "agg2", "host3"]),
        (27, "topology = 'camcube'", ["host0-host1", "host9", "host3"]),
        (20, "topology = 'dcell', hosts_per_rack = 4", ["rack0", "host9", "host3"]),
    ] {
        let failures = format!(
            "reroute_delay = '200 us', link = [{{ link = '{first}', at = '2 ms' }},
             {{ link = '{second}', at = '1.5 ms', repair = '2 ms' }}, {{ link = '{third}', at = '3 ms', repair = '1 ms' }}]"
        );
        for model in MODELS {
            let ran = agree_on(&failing(nodes, &format!("{model}, {shape}"), &failures, flows.clone()));
            assert_all_arrives_once(&ran);
            assert!(ran.outcome.packets.is_none() || totals(&ran).packets_dropped > 0);
        }
    }

    // A switch that fails before any flow starts is one that was never there.
    let busy_links = |network: String, failures| {
        let ran = run_on(&failing(16, &format!("{network}, {fat_tree}"), failures, flows.clone()), &Engine::Sequential);
        let mut links: Vec<_> = ran.records.links.iter().map(|row| (row.from.clone(), row.to.clone())).collect();
        links.sort();
        links.dedup();
        links.retain(|(from, to)| carried(&ran, from, to) > 0.3);
        links
    };
    let expected = busy_links("failed_links = ['agg0']".into(), "");
    assert_ne!(busy_links(MODELS[0].into(), ""), expected);
    for model in MODELS {
        assert_eq!(busy_links(model.into(), "switch = [{ switch = 'agg0', at = '1 us' }]"), expected, "{model}");
    }
}

#[test]
fn a_job_waits_out_a_partition_in_both_models_on_every_engine_and_across_checkpoints() {
    for network in ["host_link = '10 Mbit/s', uplink = '10 Mbit/s'", SLOW_PACKETS] {
        // The flow model needs many tasks to last until a checkpoint.
        let block = if network == SLOW_PACKETS { "'1m'" } else { "'8k'" };
        let sort = |network, failures: &str| sort(network, failures).replace("'1m'", block);
        let whole = support::run(&sort(network, ""));
        let fetch = whole.records.flows.iter().find(|flow| flow.src.0 / 2 != flow.dst.0 / 2).unwrap();
        let at = (fetch.start + fetch.finish) / 2;
        let down = |spine| format!("{{ switch = '{spine}', at = '{at}', repair = '100 s' }}");
        let toml = sort(network, &format!("failures.switch = [{}, {}]", down("spine0"), down("spine1")));
        let ran = agree(&toml);
        println!("{network}: {:.1} s in place of {:.1} s", ran.seconds("sort"), whole.seconds("sort"));
        assert_eq!((ran.job("sort").status, ran.job("sort").bytes.output), (Status::Succeeded, Bytes::mib(2)));
        assert!(
            ran.job("sort").finish > at + SimTime::secs(100) && ran.seconds("sort") < whole.seconds("sort") + 165.0
        );
        assert_eq!(resumed_digest(&toml), format!("{:016x}", ran.outcome.digest));
    }
}

#[test]
fn a_stalled_transfer_ends_with_its_job() {
    for network in ["host_link = '10 Mbit/s', uplink = '10 Mbit/s'", SLOW_PACKETS] {
        let failures =
            "failures.switch = [{ switch = 'spine0', repair = '1 h' }, { switch = 'spine1', repair = '1 h' }]";
        let ran = support::run(&sort(network, failures).replace("reduces = 2", "reduces = 2, kill_at = '100 s'"));
        assert_eq!(ran.job("sort").status, Status::Killed);
        assert!(ran.outcome.simulated < SimTime::secs(110), "{network}: {}", ran.outcome.simulated);
    }
}

#[test]
fn a_failure_that_cuts_hosts_off_for_good_or_names_nothing_is_refused_at_its_line() {
    let sandbox = Sandbox::new();
    let entries = "[[failures.link]]\nlink = 'rack1-spine0'\nat = '2 s'
        [[failures.switch]]\nname = 'second'\nswitch = 'spine1'\nat = '5 s'";
    sandbox.write("cut.toml", sort("model = 'flow'", entries));
    let words = ["cut.toml:10", "from 5 s on", "`host2` is unreachable", "2 of the 8 hosts", "`repair`"];
    sandbox.refuses("run cut.toml", &words);
    let repaired = "check cut.toml --set failures.switch.second.repair=1min";
    assert_eq!(sandbox.succeeds(repaired).stderr, "");
    sandbox.refuses(&format!("{repaired} --set failures.link.link=rack1-spine7"), &["no link or switch", "rack1-"]);

    sandbox.write("bare.toml", sort("model = 'flow'", "[[failures.link]]\nat = '2 s'"));
    sandbox.refuses("check bare.toml", &["bare.toml:5", "is missing", "rack0-spine1"]);
    let warning = sandbox.succeeds("check bare.toml --set failures.link= --set failures.reroute_delay=1s").stderr;
    assert!(warning.contains("no link or switch fails"), "{warning}");
}
