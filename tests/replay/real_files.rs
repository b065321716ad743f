use super::*;

/// The summary and the table of jobs of a replay of files in the folder of real histories.
fn replay(files: &[&str], timing: &str) -> (Value, String) {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("replay --out out --engine sequential --timing {timing}"));
    let output =
        command.args(files.iter().map(|file| support::shared().join("data/history").join(file))).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (serde_json::from_str(&sandbox.read("out/replay.json")).unwrap(), sandbox.read("out/replay-jobs.csv"))
}

#[test]
#[ignore = "needs ../shared"]
fn the_rumen_traces_replay_near_their_real_times() {
    let with_topology = ["rumen/19-jobs.trace.json.gz", "rumen/19-jobs.topology.json.gz"];
    for (files, succeeded) in [(&with_topology[..], 14), (&["rumen/59-jobs.trace.json.gz"], 59)] {
        let (summary, _) = replay(files, "recorded");
        assert_eq!([&summary["succeeded"], &summary["other_ending"]], [succeeded, 0]);
        assert!(summary["job_time"]["p50"].as_f64().unwrap() < 0.1, "{summary}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_59_jobs_reach_the_published_share_with_the_delays_on_their_hosts() {
    let (summary, _) = replay(&["rumen/59-jobs.trace.json.gz"], "recorded --set workload.recorded_work=slot");
    assert!(summary["succeeded_within_10_percent"].as_f64().unwrap() >= 0.94, "{summary}");
}

#[test]
#[ignore = "needs ../shared"]
fn jobs_that_had_their_cluster_to_themselves_replay_within_the_published_error() {
    for file in ["rumen/2jobs2min-rumen-jh.json", "rumen/wordcount.json.gz", "cs838-hive/q50-r10-a.jhist"] {
        assert!(replay(&[file], "recorded").0["job_time"]["max"].as_f64().unwrap() < 0.054, "{file}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_cs838_jobs_all_replay_within_a_tenth_with_no_flag() {
    let (summary, table) = replay(&["cs838-hive"], "recorded");
    assert!(summary["succeeded"] == 18 && summary["succeeded_within_10_percent"] == 1.0, "{table}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_text_history_replays_as_its_rumen_trace_does() {
    let [text, rumen] = ["text/4-jobs.log.gz", "text/4-jobs.rumen.json.gz"].map(|file| {
        let table = replay(&[file, "text/4-jobs.topology.json.gz"], "recorded").1;
        table.lines().skip(1).map(|row| row.split(',').nth(6).unwrap().parse().unwrap()).collect::<Vec<f64>>()
    });
    assert_eq!((text.len(), rumen.len()), (4, 4));
    text.into_iter().zip(rumen).for_each(|(text, rumen)| assert_near(text / rumen, 1.0, 0.02));
}

#[test]
#[ignore = "needs ../shared"]
fn modelled_local_bytes_agree_with_hadoops_counters() {
    let (summary, _) = replay(&["cs838-hive/q50-r1-a.jhist", "cs838-hive/q50-r86-a.jhist"], "modelled");
    assert!(summary["local_io"]["count"] == 2 && summary["local_io"]["max"].as_f64().unwrap() < 0.05, "{summary}");
}

#[test]
#[ignore = "needs ../shared"]
fn odd_histories_end_as_they_did_under_either_timing() {
    for timing in ["recorded", "modelled"] {
        let (summary, _) = replay(&["jhist", "sls", "text/sort.log", "cs838-hive/q50-r1-failed.jhist"], timing);
        assert_eq!([&summary["jobs"], &summary["other_ending"]], [9, 0], "{timing}");
    }
}
