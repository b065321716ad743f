//! What a run says was lost, and how long recovery took, against its own flows and against theory.

use howdah::report::Report;
use howdah::simulation::{Failures, FlowKind, Sink};

use crate::flags::{run_job, run_with, with_flags};
use crate::support::{Ran, agree_on, assert_near};

const RACKS: &str = "cluster.nodes=12 network.hosts_per_rack=4 dfs.blocksize=16m failures.node_expiry=5s";
const SPARK: &str = "[[workload.spark]]\nname = 'j'\nstage = [{ input = '1 GiB', speed = '2 MB/s' }]";

fn failures(ran: &Ran) -> &Failures {
    ran.outcome.failures.as_ref().unwrap()
}

#[test]
fn recovery_lasts_from_the_loss_to_the_last_copy_for_both_frameworks_on_any_engine() {
    let sort = "[[workload.job]]\ninput = '1 GiB'\nshuffle = '64 MiB'\noutput = '64 MiB'\nmap_speed = '1 MB/s'";
    for jobs in [sort, SPARK] {
        let flags = format!("{RACKS} failures.loss.rack=1 failures.loss.at=10s failures.datanode_expiry=5s");
        let ran = agree_on(&with_flags(jobs, &flags));
        let (failures, last) = (failures(&ran), ran.flows(FlowKind::Other).map(|flow| flow.finish).max().unwrap());
        assert_eq!((failures.nodes_lost, failures.blocks_lost), (4, 0));
        assert_near(failures.recovery_s, last.as_secs_f64() - 10.0, 1e-3);
        assert_eq!(failures.copied_bytes, ran.traffic(FlowKind::Other));
        // A third of the nodes hold a third of three replicas.
        assert_near(failures.copied_bytes as f64 / f64::from(1 << 30), 1.0, 0.6);
        assert_eq!(Vec::from_iter(failures.incidents.iter().map(|it| &it.racks_lost[..])), [[1]]);
    }
}

#[test]
fn with_one_replica_a_third_of_the_nodes_take_a_third_of_the_blocks() {
    let flags = format!("{RACKS} failures.loss.rack=2 dfs.replication=1");
    // Of 900 blocks and of 90, within three standard errors.
    let ran = run_job(&format!("{flags} job.input=14400MiB"));
    assert_near(failures(&ran).blocks_lost as f64, 300.0, 43.0);
    let ran = run_with("[[workload.spark]]\nstage = [{ input = '90 MiB', tasks = 90 }]", &flags);
    assert_near(failures(&ran).blocks_lost as f64, 30.0, 13.5);
    assert_eq!(failures(&ran).copied_bytes, 0);
}

#[test]
fn output_that_had_one_replica_is_lost_with_its_node() {
    let jobs = "[[workload.job]]\nmaps = 8\noutput = '8 MiB'\noutput_replication = 1
        [[workload.job]]\nsubmit = '2 min'";
    let ran = run_with(jobs, "cluster.nodes=4 cluster.map_slots=1 lose=2@1min");
    let written = ran.records.tasks.iter().filter(|task| task.node.0 == 2 && task.job.0 == 0).count();
    assert!(written > 0);
    assert_eq!(failures(&ran).blocks_lost, written as u64);
}

#[test]
fn losses_far_apart_are_incidents_of_their_own_and_one_after_the_jobs_is_none() {
    let flags = "cluster.nodes=8 job.map_time=1s job.submit=1h lose=1@1min lose=2@30min lose=3@31min lose=4@2h";
    let ran = run_job(flags);
    let incidents = failures(&ran).incidents.iter().map(|it| (it.start_s, it.end_s, it.nodes_lost));
    assert_eq!(Vec::from_iter(incidents), [(60.0, 690.0, 1), (1800.0, 2490.0, 2)]);
    assert_eq!((failures(&ran).nodes_lost, failures(&ran).recovery_s), (3, 690.0));
    assert!(run_job("cluster.nodes=8").outcome.failures.is_none());
}

#[test]
fn copying_after_the_last_job_does_not_dilute_the_use() {
    let summary = |stored: &str| {
        let job = "job.input=2GiB job.map_speed=200kB/s job.submit=10s";
        let ran = run_job(&format!("{RACKS} {job} lose=1@1s cluster.stored_per_node={stored}"));
        let mut report = Report::new(&ran.scenario);
        ran.records.jobs.iter().for_each(|job| report.job(job).unwrap());
        report.finish(&ran.outcome).unwrap()
    };
    let (bare, full) = (summary("0"), summary("200GiB"));
    assert!(full.results.simulated_s > 3.0 * bare.results.simulated_s && bare.results.mean_use.cores > 0.3);
    // The copies take some of the job's turns at the disks, and so move its end a little.
    assert_near(full.results.mean_use.cores, bare.results.mean_use.cores, 0.005);
    let cores = |it: &howdah::report::Summary| it.results.saturation[&howdah::report::Resource::Cores].mean_use;
    assert_near(cores(&full), cores(&bare), 0.005);
    assert!(full.to_string().starts_with("Lost       1 node at 1 s, but no data\nRecovery "), "{full}");
}
