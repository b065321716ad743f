//! Owners from the requests that open transfers, in synthetic packets.

use howdah::traffic::capture::Capture;
use howdah::traffic::capture::Kind::{HdfsRead, HdfsWrite, Shuffle};

use crate::read;
use crate::sandbox::Sandbox;
use crate::wire::{Format, PCAP, Packet, route};

const MAP: &str = "attempt_17_0001_m_000002_0";
const REDUCE: &str = "attempt_17_0001_r_000003_0";
const READ: u8 = 81;
const WRITE: u8 = 80;

fn operation(code: u8, block: u8, client: &str) -> Vec<u8> {
    let string = |tag: u8, text: &str| [&[tag, text.len() as u8], text.as_bytes()].concat();
    let (pool, client) = (string(0x0a, "BP-1-10.0.0.9-17"), string(0x12, &format!("DFSClient_{client}_-42_1")));
    [&[0, 28, code, 99][..], &pool, &[0x10, 0x81, block, 0x18, 1], &client, &[0x10, 0]].concat()
}

/// A request from one host to a port of another, and the bytes that then go each way.
fn transfer((from, to): (u8, u8), ports: (u16, u16), request: &[u8], [sent, got]: [u32; 2]) -> Vec<Packet> {
    let route = route(&format!("10.0.0.{from}:{}", ports.0), &format!("10.0.0.{to}:{}", ports.1));
    let data = route.data(1 + request.len() as u32, sent).chain(route.back().data(1, got));
    std::iter::once(route.saying(1, request)).chain(data).collect()
}

/// A job's jar is written and fetched, a map reads, and a reduce fetches and writes two blocks of three replicas.
fn job(snap: usize) -> Vec<u8> {
    let fetch = b"GET /mapOutput?job=job_17_0001&reduce=3&map=attempt_17_0001_m_000002_0 HTTP/1.1\r\n";
    let mut transfers = vec![
        transfer((9, 1), (40000, 9866), &operation(WRITE, 1, "NONMAPREDUCE"), [7000, 50]),
        transfer((2, 1), (40001, 9866), &operation(READ, 1, "NONMAPREDUCE"), [0, 7000]),
        transfer((2, 3), (40002, 9866), &operation(READ, 2, MAP), [0, 9000]),
        transfer((1, 2), (40003, 13562), fetch, [0, 8000]),
    ];
    // The second pipeline does not start on its writer.
    for (block, hops) in [(3, [(1, 1), (1, 2), (2, 3)]), (4, [(1, 3), (3, 2), (2, 4)])] {
        let request = operation(WRITE, block, REDUCE);
        transfers.extend(hops.map(|hop| transfer(hop, (41000 + u16::from(block), 9866), &request, [6000, 50])));
    }
    Format { snap, ..PCAP }.file(&transfers.concat())
}

fn tasks(capture: &Capture) -> Vec<Option<&str>> {
    capture.table.flows.iter().filter(|flow| flow.kind.is_data()).map(|flow| flow.task.as_deref()).collect()
}

#[test]
fn requests_name_the_task_and_the_hop_without_a_record_of_sockets() {
    let capture = read(&[job(384)]);
    let other = "DFSClient_NONMAPREDUCE_-42_1";
    let expected = [&[other, other, MAP, "task_17_0001_r_000003"][..], &[REDUCE; 6]].concat();
    assert_eq!(tasks(&capture), Vec::from_iter(expected.into_iter().map(Some)));
    let of = |kind| capture.table.flows.iter().filter(move |flow| flow.kind == kind);
    assert!(of(HdfsWrite).map(|flow| flow.hop.unwrap()).eq([0, 0, 1, 2, 0, 1, 2]));
    assert!(of(HdfsRead).chain(of(Shuffle)).skip(1).all(|flow| flow.job.as_deref() == Some("job_17_0001")));
}

#[test]
fn a_message_may_follow_its_operation_in_a_segment_of_its_own() {
    let request = operation(WRITE, 3, REDUCE);
    let first = route("10.0.0.1:41000", "10.0.0.1:9866");
    let mut packets = vec![first.saying(1, &request[..3]), first.back().saying(1, b"other")];
    packets.extend([first.saying(4, &request[3..])].into_iter().chain(first.data(1 + request.len() as u32, 6000)));
    packets.extend(transfer((1, 2), (41001, 9866), &request, [6000, 50]));
    let capture = read(&[Format { snap: 384, ..PCAP }.file(&packets)]);
    assert_eq!(tasks(&capture), [Some(REDUCE); 2]);
    assert!(capture.table.flows.iter().filter_map(|flow| flow.hop).eq([0, 1]));
}

#[test]
fn a_write_with_no_clients_name_is_a_re_replication() {
    let request = [0, 28, WRITE, 0x88, 2, 0x0a, 6, 0x0a, 2, 0x0a, 0, 0x12, 0, 0x1a];
    let capture = read(&[Format { snap: 384, ..PCAP }.file(&transfer((1, 2), (41000, 9866), &request, [6000, 50]))]);
    assert_eq!(tasks(&capture), [Some("re-replication")]);
}

#[test]
fn a_request_that_is_cut_off_names_nobody() {
    let whole = read(&[job(384)]);
    assert_eq!(tasks(&read(&[job(80)])), [None; 10]);
    for snap in 80..170 {
        let cut = read(&[job(snap)]);
        assert!(tasks(&cut).into_iter().zip(tasks(&whole)).all(|(cut, whole)| cut.is_none() || cut == whole), "{snap}");
    }
}

#[test]
fn a_fit_leaves_out_the_jobs_own_files_and_counts_hops_from_the_first_on_the_network() {
    let sandbox = Sandbox::new();
    sandbox.write("all.pcap", job(384));
    sandbox.succeeds("traffic capture all.pcap --out flows.csv");
    assert!(sandbox.succeeds("traffic fit flows.csv --out m.toml").stderr.contains("a job's jar"));
    let model: toml::Table = sandbox.read("m.toml").parse().unwrap();
    let (reads, writes) = (&model["entry"][0]["hdfs_read"], &model["entry"][0]["hdfs_write"]);
    let numbers = [&reads["containers"], &reads["size_mb"], &writes["containers"], &writes["flows_per_container"]];
    assert_eq!(numbers.map(|number| number.as_float().unwrap()), [1.0, 0.009, 1.0, 2.0]);
    assert_eq!(["low", "high"].map(|end| writes["hops"][end].as_float().unwrap()), [2.0, 3.0]);
}
