//! `[[workload.traffic]]` and `workload.coflows`.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::sandbox::Sandbox;
use crate::support::{agree, assert_near};

const HOSTS: u32 = 16;

fn toml(entry: &str) -> String {
    let network = "network = { topology = 'star', host_link = '10 Gbit/s' }";
    format!("cluster.nodes = {HOSTS}\n{network}\n[[workload.traffic]]\n{}", entry.replace(", ", "\n"))
}

fn drawn(entry: &str, seed: u64) -> Vec<Flow> {
    let loaded = load_str(&toml(entry), "test.toml", ".".as_ref(), &Overrides::default().with_seed(seed)).unwrap();
    assert_eq!(loaded.warnings, [""; 0]);
    loaded.scenario.flows
}

fn bytes(flows: &[Flow]) -> f64 {
    flows.iter().map(|flow| flow.bytes.0 as f64).sum()
}

fn pairs(flows: &[Flow]) -> BTreeMap<(u32, u32), usize> {
    let mut counts = BTreeMap::new();
    flows.iter().for_each(|flow| *counts.entry((flow.src.0, flow.dst.0)).or_default() += 1);
    counts
}

#[test]
fn the_load_is_within_two_percent_for_every_pattern_and_size_and_each_seed_draws_anew() {
    for pattern in ["random", "permutation", "all-to-all", "incast"] {
        for (sizes, seconds) in [("web-search", 0.25), ("data-mining", 2.0), ("64 kB", 0.01)] {
            let entry = format!("pattern = '{pattern}', sizes = '{sizes}', load = 0.6, duration = '{seconds} s'");
            let runs = [1, 2, 3].map(|seed| drawn(&entry, seed));
            for flows in &runs {
                assert_near(bytes(flows) / (f64::from(HOSTS) * 10.0 * GIGABIT * seconds), 0.6, 0.012);
                assert!(flows.iter().all(|flow| flow.src != flow.dst && flow.start.as_secs_f64() < seconds));
            }
            assert!(runs[0] == drawn(&entry, 1) && runs[0] != runs[1], "{entry}");
        }
    }
}

#[test]
fn the_named_sizes_have_their_published_means_and_arrivals_are_poisson() {
    for (sizes, packets, seconds) in [("web-search", 1138.0, 2), ("data-mining", 5117.0, 8)] {
        let flows = drawn(&format!("sizes = '{sizes}', load = 0.5, duration = '{seconds} s'"), 1);
        assert_near(bytes(&flows) / flows.len() as f64 / 1460.0, packets, packets * 0.003);
        let mean_gap = f64::from(seconds) / flows.len() as f64;
        let long = flows.windows(2).filter(|two| (two[1].start - two[0].start).as_secs_f64() > mean_gap).count();
        assert_near(long as f64 / flows.len() as f64, (-1.0_f64).exp(), 0.02);
        assert_near(bytes(&flows[..flows.len() / 2]) / bytes(&flows), 0.5, 0.15);
    }
}

#[test]
fn each_pattern_has_its_pairs() {
    let of = |pattern| drawn(&format!("pattern = '{pattern}', sizes = '10 kB', load = 0.5, duration = '5 ms'"), 1);
    assert_eq!(pairs(&of("random")).len(), 240);
    let partners = pairs(&of("permutation"));
    assert_eq!((partners.len(), BTreeSet::from_iter(partners.keys().map(|pair| pair.1)).len()), (16, 16));
    assert_eq!(BTreeSet::from_iter(pairs(&of("all-to-all")).into_values()), [20, 21].into());
    let incast = drawn("pattern = 'incast', senders = 5, sizes = '10 kB', load = 0.5, duration = '5 ms'", 1);
    for burst in incast.chunks(5) {
        assert!(pairs(burst).len() == 5 && burst.iter().all(|it| (it.dst, it.start) == (burst[0].dst, burst[0].start)));
    }
    assert_eq!(BTreeSet::from_iter(incast.iter().map(|flow| flow.dst)).len(), 16);
    let to_one = drawn("pattern = 'incast', receiver = 3, sizes = '1 kB', load = 0.5, duration = '5 ms'", 1);
    assert!(to_one.iter().all(|flow| flow.dst.0 == 3));
    assert_near(bytes(&to_one) / (10.0 * GIGABIT * 0.005), 0.5, 0.01);
}

#[test]
fn without_a_load_the_pattern_runs_once() {
    for (pattern, count) in [("random", 16), ("permutation", 16), ("all-to-all", 240), ("incast", 15)] {
        let flows = drawn(&format!("pattern = '{pattern}', sizes = '1 MB', start = '2 s'"), 1);
        assert_eq!((flows.len(), pairs(&flows).len()), (count, count));
        assert!(flows.iter().all(|flow| (flow.start, flow.bytes) == (SimTime::secs(2), Bytes(1_000_000))));
    }
}

#[test]
fn a_size_file_is_straight_between_its_points_however_it_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", toml("sizes = 'sizes.csv', load = 0.5, duration = '1 ms'"));
    let with = |text: &str| {
        sandbox.write("sizes.csv", text);
        howdah::scenario::load(&sandbox.path("s.toml"), &Overrides::default()).unwrap().scenario.flows
    };
    let flows = with("bytes,cumulative_share\n1000,0.25\n3000,0.75\n9000,1\n");
    let share = |most| flows.iter().filter(|flow| flow.bytes.0 <= most).count() as f64 / flows.len() as f64;
    for (most, expected) in [(999, 0.0), (1000, 0.25), (2000, 0.5), (6000, 0.875), (9000, 1.0)] {
        assert_near(share(most), expected, 0.001);
    }
    for text in [
        "1000 25\n3000 75\n9000 100\n",
        "1 kB,0.25\n3 kB,0.75\n9000,1\n",
        "CDF;Size (kB)\r\n0,25;1\r\n0,75;3\r\n1;9",
        "bytes count cdf\n1000 1 0.25\n3000 1 0.75\n9000 1 1\n",
        "size,cdf\n1e3,25%\n3e3,75%\n9e3,100%",
    ] {
        assert!(with(text) == flows, "{text}");
    }
    sandbox.succeeds("run s.toml --out out");
    assert_eq!(sandbox.summary("out/scenario.toml")["results"], sandbox.summary("s.toml")["results"]);
}

#[test]
fn bad_traffic_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", toml("load = 0.5, duration = '1 ms'"));
    for (text, words) in [
        ("100,0.5\n200,0.9\n", ["sizes.csv:2", "ends at 0.9, and must rise to 1"]),
        ("100,0.5\n200,1.2\n", ["sizes.csv:2", "ends at 1.2, and must rise to 1"]),
        ("100,0.5\n200,0.3\n300,1\n", ["sizes.csv:2", "falls from 0.5 to 0.3"]),
        ("200,0.5\n100,1\n", ["sizes.csv:2", "order of size"]),
        ("6 1 0.15\n13 1 1\n", ["sizes.csv:1", "sizes in bytes, not packets"]),
        ("0,0.5\n0,1\n", ["sizes.csv", "below one byte"]),
    ] {
        sandbox.write("sizes.csv", text);
        sandbox.refuses("check s.toml --set workload.traffic.sizes=sizes.csv", &words);
    }
    for (set, word) in [
        ("load=1.2", "from 0 to 1, not 1.2"),
        ("load=nan", "`nan` is not a number"),
        ("sizes=64kb", "could mean bits or bytes"),
        ("sizes=64k", "not a unit of size"),
        ("duration=1d", "over the limit of 10000000"),
        ("sizes=web", "web-search, data-mining"),
        ("pattern=incast --set workload.traffic.senders=16", "only 15 hosts"),
        ("pattern=incast --set workload.traffic.1.receiver=16", "not one of the 16 hosts"),
    ] {
        sandbox.refuses(&format!("check s.toml --set workload.traffic.{set}"), &[word]);
    }
    sandbox.refuses("check small.toml --set workload.traffic.load=0.1", &["needs a duration"]);
    let warning = sandbox.succeeds("check small.toml --set network.uplink=1Gbit/s --set workload.traffic.load=0.55 --set workload.traffic.duration=1s");
    assert!(warning.stderr.contains("offers the uplinks 160%"), "{}", warning.stderr);
}

#[test]
fn the_warning_of_overload_counts_a_failed_uplink() {
    let sandbox = Sandbox::new();
    let network = "cluster.nodes = 8\n\
        network = { topology = 'leaf-spine', hosts_per_rack = 4, spines = 2, uplink = '1 Gbit/s' }";
    sandbox.write("s.toml", format!("{network}\n[[workload.traffic]]\nsizes = '1 MB'\nload = 0.7\nduration = '1 s'"));
    assert!(!sandbox.succeeds("check s.toml").stderr.contains("offers"));
    // Four hosts send 0.7 each, of which four sevenths leave over the one link that is left.
    let warning = sandbox.succeeds("check s.toml --set network.failed_links=rack0-spine0").stderr;
    assert!(warning.contains("offers the uplinks 160%"), "{warning}");
}

#[test]
fn background_traffic_slows_jobs_and_all_engines_agree() {
    let job = "cluster.nodes = 6\nnetwork = { hosts_per_rack = 2, host_link = '200 kbit/s', uplink = '400 kbit/s'";
    let jobs = "[[workload.job]]\nname = 'j'\nmaps = 4\nreduces = 3\ninput = '80 kB'\nshuffle = '80 kB'";
    let traffic = "[[workload.traffic]]\nsizes = '15 kB'\nload = 0.6\nduration = '25 s'";
    for model in ["flow", "packet"] {
        let alone = format!("{job}, model = '{model}' }}\n{jobs}");
        let beside = agree(&format!("{alone}\n{traffic}"));
        assert!(beside.seconds("j") > support::run(&alone).seconds("j"), "{model}");
    }
}

#[test]
fn a_coflow_trace_gives_a_flow_from_each_mapper_to_each_reducer() {
    let sandbox = Sandbox::new();
    sandbox.write("trace.txt", "5 2\n1 0 2 0 1 1 2:2.0\n2 1000 1 3 2 0:1.0 3:4.0\n");
    sandbox.write("s.toml", "workload.coflows = 'trace.txt'");
    let scenario = howdah::scenario::load(&sandbox.path("s.toml"), &Overrides::default()).unwrap().scenario;
    let flows = scenario.flows.iter().map(|it| (it.src.0, it.dst.0, it.bytes.0 >> 20, it.start.as_secs_f64()));
    assert_eq!(Vec::from_iter(flows), [(0, 2, 1, 0.0), (1, 2, 1, 0.0), (3, 0, 1, 1.0), (3, 3, 4, 1.0)]);
    assert_eq!(scenario.network.host_count(), 5);
    sandbox.refuses("check s.toml --set cluster.nodes=4", &["5 ports", "only 4 hosts"]);
    sandbox.refuses("check s.toml --set workload.coflows=day.tsv", &["not coflows", "workload.jobs"]);
}
