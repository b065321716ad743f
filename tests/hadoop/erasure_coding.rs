//! Erasure coding, against what Hadoop 3.5.0 did with real files. Its answers come from
//! `scripts/reference.sh java hdfs.ErasureCoding FILE`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use howdah::scenario::{Overrides, load_str};
use howdah::simulation::{FlowKind, FlowRecord, Status};
use serde::Deserialize;

use crate::flags::{NO_BACKUPS, load, one_job, run_job, run_with};
use crate::invariants::assert_sound;
use crate::support::{Ran, agree_on, assert_near};

const ANSWERS: &str = include_str!("../reference/answers/erasure-coding.jsonl");
const MIB: u64 = 1 << 20;
/// The real cluster, with the usual policy.
const RACKS: &str = "hadoop.version=3 cluster.nodes=15 network.hosts_per_rack=3 dfs.blocksize=4m \
    cluster.erasure_coding=RS-6-3-1024k";
/// Only the first 15 nodes have data and only the last has slots, so that every read is a flow.
const APART: &str = "[cluster]\nplacement = 'skewed'\nskewed_nodes = 0.9375\nskewed_replicas = 1\n\
    [[cluster.group]]\nnodes = 15\nmap_slots = 0\n[[cluster.group]]\nnodes = 1\n[[workload.job]]\nname = 'j'";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Written { policy: String, bytes: u64, blocks: Vec<Vec<u64>>, racks: Vec<Vec<usize>>, wire: u64 },
    Read { policy: String, bytes: u64, lost: usize, splits: Vec<u64>, whole: u64, wire: u64 },
    Reconstructed { policy: String, bytes: u64, lost: usize, wire: u64 },
}

fn answers(text: &str) -> Vec<Answer> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn sorted<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values
}

/// The real wire also carried checksums, headers, calls to the NameNode and heartbeats.
#[track_caller]
fn assert_on_the_wire(simulated: u64, wire: u64) {
    assert!((simulated..simulated + simulated / 20 + 100_000).contains(&wire), "{simulated} against {wire}");
}

fn assert_written(policy: &str, bytes: u64, blocks: &[Vec<u64>], racks: &[Vec<usize>], wire: u64) {
    let ran = run_job(&format!("{RACKS} cluster.erasure_coding={policy} job.maps=1 job.output={bytes}"));
    let flows = sorted(ran.flows(FlowKind::HdfsWrite).map(|flow| (flow.start, flow.bytes.0, flow.src, flow.dst)));
    let groups: Vec<_> = flows.chunk_by(|a, b| a.0 == b.0).collect();
    assert_eq!(groups.len(), blocks.len(), "{policy} {bytes}");
    let writer = ran.records.tasks[0].node;
    for ((group, blocks), racks) in groups.into_iter().zip(blocks).zip(racks) {
        // The first block stays on the writer, which sends each of the others itself.
        assert_eq!(sorted(group.iter().map(|flow| flow.1)), sorted(blocks[1..].iter().copied()), "{policy} {bytes}");
        assert!(group.iter().all(|flow| flow.2 == writer));
        let holders: BTreeSet<_> = group.iter().map(|flow| flow.3).chain([writer]).collect();
        assert_eq!(holders.len(), blocks.len());
        // Which racks the empty blocks of a short group would have had is chance.
        if blocks.iter().all(|&block| block > MIB) {
            let holders = Vec::from_iter(holders);
            assert_eq!(sorted(holders.chunk_by(|a, b| a.0 / 3 == b.0 / 3).map(<[_]>::len)), *racks, "{policy}");
        }
    }
    assert_on_the_wire(ran.traffic(FlowKind::HdfsWrite) + blocks.iter().map(|group| group[0]).sum::<u64>(), wire);
}

fn read_apart(flags: &str) -> Ran {
    run_with(APART, &format!("hadoop.version=3 cluster.resources=slots dfs.blocksize=4m {NO_BACKUPS} {flags}"))
}

fn read_by_each_map(ran: &Ran) -> Vec<u64> {
    let mut maps = BTreeMap::<_, u64>::new();
    ran.flows(FlowKind::HdfsRead).for_each(|flow| *maps.entry(flow.task.unwrap().task).or_default() += flow.bytes.0);
    maps.into_values().collect()
}

fn nodes<'a>(flows: impl Iterator<Item = &'a FlowRecord>, end: fn(&FlowRecord) -> u32) -> Vec<u32> {
    flows.map(end).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The flags that lose `count` of the `nodes` at a time, for each choice of them.
fn losses(nodes: &[u32], count: usize, time: &str) -> Vec<String> {
    let choices = (0..1u32 << nodes.len()).filter(|choice| choice.count_ones() as usize == count);
    let flags = |choice: u32| {
        let chosen = nodes.iter().enumerate().filter(|(place, _)| (choice >> place) & 1 == 1);
        chosen.fold(String::new(), |flags, (_, node)| format!("{flags} lose={node}@{time}"))
    };
    choices.map(flags).collect()
}

fn assert_read(policy: &str, bytes: u64, lost: usize, splits: &[u64], whole: u64, wire: u64) {
    let flags = format!("cluster.erasure_coding={policy} job.input={bytes} job.submit=1s");
    let data_nodes = nodes(read_apart(&flags).flows(FlowKind::HdfsRead), |flow| flow.src.0);
    // Flows do not tell which data block a node has, so one choice of nodes must be the real one.
    let mut choices = losses(&data_nodes, lost, "0s").into_iter();
    let real = choices.find(|losses| read_by_each_map(&read_apart(&format!("{flags}{losses}"))) == splits);
    let losses = real.unwrap_or_else(|| panic!("{policy} {bytes}: no loss of {lost} reads {splits:?}"));
    assert_eq!(read_apart(&format!("{flags} job.maps=1{losses}")).traffic(FlowKind::HdfsRead), whole);
    assert_on_the_wire(whole, wire);
}

fn assert_reconstructed(policy: &str, bytes: u64, lost: usize, wire: u64) {
    let flags = format!("cluster.erasure_coding={policy} job.input={bytes} job.map_time=20min");
    let data_nodes = nodes(read_apart(&flags).flows(FlowKind::HdfsRead), |flow| flow.src.0);
    let ran = read_apart(&format!("{flags}{}", losses(&data_nodes, lost, "1min")[0]));
    assert_eq!(nodes(ran.flows(FlowKind::Other), |flow| flow.dst.0).len(), lost);
    // The node that decodes stores its own block through a socket, which crosses no link.
    assert_on_the_wire(ran.traffic(FlowKind::Other) + 4 * MIB, wire);
}

fn assert_agrees_with(text: &str) {
    assert_eq!(answers(text).len(), 28);
    for answer in answers(text) {
        match answer {
            Answer::Written { policy, bytes, blocks, racks, wire } => {
                assert_written(&policy, bytes, &blocks, &racks, wire);
            }
            Answer::Read { policy, bytes, lost, splits, whole, wire } => {
                assert_read(&policy, bytes, lost, &splits, whole, wire);
            }
            Answer::Reconstructed { policy, bytes, lost, wire } => assert_reconstructed(&policy, bytes, lost, wire),
        }
    }
}

#[test]
fn writes_reads_and_reconstructions_move_the_bytes_that_hadoops_did() {
    assert_agrees_with(ANSWERS);
}

#[test]
#[ignore = "needs Java and Maven"]
fn writes_reads_and_reconstructions_move_the_bytes_that_hadoops_do() {
    let folder = tempfile::tempdir().unwrap();
    let (script, file) = (concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/reference.sh"), folder.path().join("answers"));
    let ran = Command::new(script).args(["java", "hdfs.ErasureCoding"]).arg(&file).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    assert_agrees_with(&std::fs::read_to_string(file).unwrap());
}

#[test]
fn a_group_survives_the_loss_of_as_many_nodes_as_it_has_parity_blocks() {
    // Each of the first five of six nodes has one block of every group.
    let flags = "hadoop.version=3 cluster.nodes=6 cluster.placement=skewed cluster.skewed_nodes=0.83 \
        cluster.skewed_replicas=1 cluster.erasure_coding=RS-3-2-1024k job.input=1GiB job.submit=2h lose=0@1s lose=1@1s";
    assert_eq!(run_job(flags).job("j").status, Status::Succeeded);
    let ran = run_job(&format!("{flags} lose=2@1min"));
    assert!(ran.job("j").status == Status::Failed && ran.job("j").is_input_missing);
    // By then the sixth node has a reconstructed block.
    assert_eq!(run_job(&format!("{flags} lose=2@1h")).job("j").status, Status::Succeeded);
}

#[test]
fn spreading_over_three_racks_survives_the_loss_of_one() {
    let flags = format!("{RACKS} job.input=240MiB job.submit=2s");
    let status = |racks: u32| {
        let size = 24 / racks;
        let losses = losses(&Vec::from_iter(0..size), size as usize, "1s").remove(0);
        run_job(&format!("{flags} cluster.nodes=24 network.hosts_per_rack={size}{losses}")).job("j").status
    };
    assert_eq!([status(3), status(2)], [Status::Succeeded, Status::Failed]);
}

#[test]
fn a_write_goes_on_without_as_many_nodes_as_it_has_parity_blocks() {
    let flags = "hadoop.version=3 cluster.nodes=5 cluster.erasure_coding=RS-3-2-1024k job.maps=1 job.output=300MiB \
        job.map_speed=1MB/s job.variation=0 cluster.resources=slots";
    let writer = run_job(flags).records.tasks[0].node.0;
    let others: Vec<_> = (0..5).filter(|&node| node != writer).collect();
    let lose = |count| run_job(&format!("{flags}{}", losses(&others, count, "1min")[0]));
    let (two, three) = (lose(2), lose(3));
    assert_eq!((two.job("j").status, two.job("j").tasks.failed), (Status::Succeeded, 0));
    assert_eq!(two.flows(FlowKind::HdfsWrite).count(), 4, "nothing is written twice");
    assert_eq!(three.job("j").status, Status::Failed);
}

#[test]
fn a_read_that_loses_a_node_goes_on_from_the_parity() {
    let flags =
        "cluster.erasure_coding=RS-6-3-1024k dfs.blocksize=128m job.input=600MiB job.maps=1 job.map_speed=2MB/s";
    let whole = read_apart(flags);
    let sources = nodes(whole.flows(FlowKind::HdfsRead), |flow| flow.src.0);
    let ran = read_apart(&format!("{flags} lose={}@2min", sources[0]));
    assert_eq!((ran.job("j").tasks.failed, nodes(ran.flows(FlowKind::HdfsRead), |flow| flow.src.0).len()), (0, 7));
    assert_near(ran.seconds("j") / whole.seconds("j"), 1.0, 0.1);
}

#[test]
fn a_lost_node_costs_a_read_for_each_data_block_where_a_replica_costs_one() {
    let other = |flags: &str| run_job(&format!("{RACKS} job.maps=1 lose=3@1h {flags}")).traffic(FlowKind::Other);
    let stored = "cluster.stored_per_node=1GiB job.submit=2h";
    assert_eq!([other(stored), other(&format!("{stored} cluster.erasure_coding=replication"))], [6 << 30, 1 << 30]);
    // The lost node has one of the 14 blocks of the first job's output.
    let written = "cluster.nodes=14 cluster.erasure_coding=RS-10-4-1024k job.output=40MiB job.count=2 job.interval=2h";
    assert_eq!(other(written), 40 * MIB);
}

#[test]
fn a_job_may_have_policies_of_its_own() {
    let flags = format!("{RACKS} job.maps=1 job.input=24MiB job.output=24MiB");
    let flows = |own: &str| {
        let ran = run_job(&format!("{flags} {own}"));
        (ran.flows(FlowKind::HdfsRead).count(), ran.traffic(FlowKind::HdfsWrite) / MIB)
    };
    assert!(matches!(flows(""), (5 | 6, 32)));
    assert!(matches!(flows("job.output_erasure_coding=replication"), (5 | 6, 48)));
    assert_eq!(flows("job.erasure_coding=xor-2-1-1024k").1, 24);
    assert_eq!(flows("workload.erasure_coding=replication job.output_erasure_coding=RS-3-2-1024k").1, 32);
}

#[test]
fn combined_splits_take_a_block_group_in_pieces() {
    let flags = "dfs.blocksize=128m job.input=1536MiB job.combine_splits=true mapred.max.split.size=256m";
    assert_eq!(run_job(&format!("{RACKS} {flags}")).job("j").tasks.maps, 6);
}

#[test]
fn events_do_not_grow_with_cells() {
    let events = |cell: &str| {
        let job = "dfs.blocksize=96m job.input=1152MiB job.output=1152MiB";
        run_job(&format!("{RACKS} {job} cluster.erasure_coding=RS-6-3-{cell}")).outcome.engine.events_committed
    };
    assert_eq!(events("1k"), events("1024k"));
}

#[test]
fn stripes_and_their_losses_roll_back_in_both_network_models() {
    let trouble = "job.map_speed=1MB/s job.reduces=2 lose=1@4s lose=7@6s lose=8@6s failures.datanode_expiry=2s \
        failures.node_expiry=3s cluster.stored_per_node=1MiB cluster.resources=slots";
    let flows = format!("{RACKS} {trouble} job.input=96MiB job.shuffle=8MiB job.output=64MiB failures.repair=20s");
    let packets = format!(
        "{RACKS} {trouble} network.model=packet cluster.erasure_coding=RS-3-2-16k dfs.blocksize=256k job.input=2MiB \
         job.shuffle=100kB job.output=1MiB job.map_speed=50kB/s cluster.stored_per_node=100kB"
    );
    for flags in [flows, packets] {
        let ran = agree_on(&one_job(&flags));
        assert_sound(&ran);
        assert_eq!(ran.job("j").status, Status::Succeeded);
        assert!([FlowKind::HdfsRead, FlowKind::HdfsWrite, FlowKind::Other].iter().all(|&kind| ran.traffic(kind) > 0));
    }
}

#[test]
fn what_the_name_node_would_refuse_is_refused() {
    for (policy, more, cause) in [
        ("RS-6-3", "", "Hadoop's are RS-6-3-1024k"),
        ("RS-14-3-1024k", "", "at most 16"),
        ("RS-0-3-1024k", "", "must have data and parity"),
        ("XOR-2-2-1024k", "", "only one"),
        ("RS-6-3-0k", "", "cells of 1k"),
        ("RS-10-4-1024k", "", "at least 10 nodes, and the cluster has 8"),
        ("RS-3-2-1024k", "hadoop.dfs.blocksize = '512k'", "raise dfs.blocksize"),
    ] {
        let toml =
            format!("cluster.nodes = 8\ncluster.erasure_coding = '{policy}'\n{more}\n[[workload.job]]\ninput = 1");
        let error = load_str(&toml, "s.toml", Path::new("."), &Overrides::default()).err().unwrap().to_string();
        assert!(error.contains("s.toml:2") && error.contains(cause), "{error}");
    }
}

#[test]
fn missing_parity_an_old_release_and_idle_replicas_draw_warnings() {
    let warnings = |flags: &str| load("[[workload.job]]\noutput = 1", &format!("{RACKS} {flags}")).warnings.concat();
    assert_eq!(warnings(""), "");
    assert!(warnings("cluster.nodes=7").contains("7 nodes hold only 1 of the 3 parity blocks"));
    assert!(warnings("hadoop.version=2").contains("came with Hadoop 3"));
    assert!(warnings("dfs.replication=2").contains("`dfs.replication` has no effect"));
    assert!(warnings("workload.output_replication=2").contains("output is erasure-coded"));
}
