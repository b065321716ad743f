//! TCP with SACK against ns-3 3.37, at 10 and 100 Gbit/s. `ns3_sack.csv` has what ns-3 gave for the synthetic flows
//! that are drawn here, and `docs/accuracy.md` has its settings. `HOWDAH_TCP_RULES=rfc` gives the figures of the
//! default rules, which need not agree.

use rayon::prelude::*;
use serde::Deserialize;

use super::*;
use crate::support::run_on;

const SHORT: u64 = 100_000;
const JITTER: f64 = 10e-6;

/// One run of ns-3.
#[derive(Deserialize)]
struct Stored {
    case: String,
    gigabits: u32,
    transport: String,
    run: u64,
    bytes: u64,
    mean_us: f64,
    p99_short_slowdown: f64,
}

/// Knuth's 64-bit congruential generator, which any language can repeat.
fn uniform(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    }
}

impl Stored {
    fn bytes_a_second(&self) -> f64 {
        f64::from(self.gigabits) * 125e6
    }

    /// The delay of a link in microseconds, and the other keys that differ by speed.
    fn links(&self) -> (f64, &str) {
        match self.gigabits {
            10 => (5.0, "buffer_packets = 100, ecn_threshold_packets = 20, max_window = '256 KiB'"),
            _ => (1.0, "buffer_packets = 250, ecn_threshold_packets = 65, max_window = '512 KiB'"),
        }
    }

    /// The runs of a case differ only in the jitter of their starts.
    fn flows(&self) -> Vec<Row> {
        let (mut draw, mut jitter, mut time) = (uniform(self.gigabits.into()), uniform(1000 + self.run), 0.0);
        let mut flow = |row: u32| {
            if self.case == "incast" {
                return (1 + row % 15, 0, 2e4 + 8e4 * draw(), f64::from(row / 15) * 3e6 / self.bytes_a_second());
            }
            let src = (16.0 * draw()) as u32;
            let dst = (src + 1 + (15.0 * draw()) as u32) % 16;
            let (least, most): (f64, f64) = if row.is_multiple_of(5) { (1e5, 1e6) } else { (2e3, 1e5) };
            let bytes = least * (most / least).powf(draw());
            time += -(1.0 - draw()).ln() * 1e5 / (8.0 * self.bytes_a_second());
            (src, dst, bytes, time)
        };
        let rows = (0..if self.case == "incast" { 300 } else { 1000 }).map(&mut flow);
        rows.map(|(src, dst, bytes, start)| (src, dst, bytes as u64, start + JITTER * jitter())).collect()
    }

    /// Howdah's two figures for the same flows.
    fn simulate(&self, rules: &str) -> [f64; 2] {
        let (flows, (micros, keys), Self { gigabits, transport, .. }) = (self.flows(), self.links(), self);
        assert_eq!(flows.iter().map(|flow| flow.2).sum::<u64>(), self.bytes, "these are not the flows that ns-3 ran");
        let keys = format!(
            "hosts_per_rack = 4, host_link = '{gigabits} Gbit/s', uplink = '2x', link_delay = '{micros} us', {keys}, \
             transport = '{transport}', tcp_rules = '{rules}', sack = true, min_rto = '5 ms', syn_timeout = '5 ms', \
             ack_delay = '500 us'"
        );
        let times = times(&run_on(&with_flows(16, &keys, flows.clone()), &Engine::Sequential));
        let slowdown = |(&(src, dst, bytes, _), time): (&Row, &f64)| {
            let links = if src / 4 == dst / 4 { 2.0 } else { 4.0 };
            (bytes <= SHORT).then(|| time / (3e-6 * links * micros + bytes as f64 / self.bytes_a_second()))
        };
        let mut slowdowns: Vec<f64> = flows.iter().zip(&times).filter_map(slowdown).collect();
        slowdowns.sort_by(f64::total_cmp);
        [1e6 * howdah::stats::mean(&times).unwrap(), slowdowns[slowdowns.len() * 99 / 100]]
    }
}

/// Prints the mean of Howdah's runs of each case beside the range of ns-3's, and counts the figures that are too far off.
fn misses(case: &str) -> usize {
    let rules = &std::env::var("HOWDAH_TCP_RULES").unwrap_or("ns-3".into());
    let mut reader = csv::Reader::from_path("tests/packet/ns3_sack.csv").unwrap();
    let stored: Vec<Stored> =
        reader.deserialize().map(Result::unwrap).filter(|run: &Stored| run.case == case).collect();
    let cases = stored.chunk_by(|a, b| (a.gigabits, &a.transport) == (b.gigabits, &b.transport));
    assert_eq!((cases.clone().count(), stored.len()), (6, 24));
    let compare = |runs: &[Stored]| {
        let ours: Vec<_> = runs.par_iter().map(|run| run.simulate(rules)).collect();
        print!("| `{}` | {} | {} |", runs[0].case, runs[0].gigabits, runs[0].transport);
        let is_off = |(figure, tolerance): (usize, f64)| {
            let theirs = runs.iter().map(|run| [run.mean_us, run.p99_short_slowdown][figure]);
            let (least, most) = (theirs.clone().fold(f64::MAX, f64::min), theirs.fold(0.0, f64::max));
            let mean = ours.iter().map(|figures| figures[figure]).sum::<f64>() / ours.len() as f64;
            let off = mean / mean.clamp(least, most) - 1.0;
            print!(" {least:.figure$}–{most:.figure$} | {mean:.figure$} ({:+.0}%) |", 100.0 * off);
            off.abs() > tolerance
        };
        let misses = [(0, 0.1), (1, 0.2)].map(is_off).into_iter().filter(|&is_off| is_off).count();
        println!();
        misses
    };
    cases.map(compare).sum()
}

#[test]
fn in_incast_the_mean_time_and_the_tail_are_those_of_ns3() {
    assert_eq!(misses("incast"), 0);
}

#[test]
#[ignore = "simulates 2.4 GB packet by packet"]
fn among_mixed_flows_the_mean_time_and_the_tail_of_short_ones_are_those_of_ns3() {
    assert_eq!(misses("mixed"), 0);
}
