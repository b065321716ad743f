//! Spark's event logs.
//!
//! `codecs/` has the synthetic `examples/event-log.jsonl` as it comes from the streams of lz4-java 1.8.0, snappy-java
//! 1.1.10.4 and compress-lzf 1.1.2, set up as Spark does, and as two frames of the `zstd` command.

use std::io::Write;
use std::path::Path;

use howdah::workload::history::{self, Notice, Options, Outcome, RecordedJob, Trace};
use serde_json::{Value, json};

use crate::event_log::{Log, Task, stage, waves};
use crate::{Sandbox, assert_says, file, folder, gzip, jobs, samples, without_paths};

const EXAMPLE: &str = include_str!("../../examples/event-log.jsonl");
const CODECS: [(&str, &[u8]); 4] = [
    ("lz4", include_bytes!("codecs/event-log.lz4")),
    ("snappy", include_bytes!("codecs/event-log.snappy")),
    ("lzf", include_bytes!("codecs/event-log.lzf")),
    ("zstd", include_bytes!("codecs/event-log.zstd")),
];

/// Four maps and two reduces on two executors.
fn small(id: &str, properties: &[(&str, &str)]) -> Log {
    let (maps, reduces) = (stage(0, 4, &[], (1, "HadoopRDD")), stage(1, 2, &[0], (2, "ShuffledRDD")));
    let mut log = Log::new(id, 2, 1, properties);
    log.start_job(0, 12.0, &[maps.clone(), reduces.clone()])
        .run_stage(&maps, 12.0, waves(4, 2, 12.0, 5.0, 0.0).map(|task| task.reading(1000).writing(50)))
        .run_stage(&reduces, 22.0, waves(2, 2, 22.0, 3.0, 0.0).map(|task| task.fetching(100, 0.0)))
        .end_job(0, 25.0);
    log
}

pub fn sample() -> String {
    small("app-1", &[]).end(26.0)
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (name, content) in files {
        let file = archive.new_file(name).compression_method(rawzip::CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::default()));
        writer.write_all(content).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn zstd(content: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(content, ruzstd::encoding::CompressionLevel::Fastest)
}

/// The key `spark` of its line in a workload file.
fn run(job: &RecordedJob) -> Value {
    serde_json::to_value(job).unwrap()["spark"].take()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[track_caller]
fn without_notice(trace: howdah::Result<Trace>) -> Vec<RecordedJob> {
    let Trace { jobs, notices, report, .. } = trace.unwrap();
    assert_eq!((notices, report.repeated), (Vec::new(), 0));
    jobs.into_iter().map(without_paths).collect()
}

#[test]
fn a_log_gives_its_application_with_its_stages_and_bytes() {
    let [job] = &jobs(sample())[..] else { panic!() };
    assert_eq!((&*job.id, job.user.as_deref(), job.status), ("app-1", Some("ana"), Some(Outcome::Succeeded)));
    assert_eq!(
        (job.duration().unwrap().as_secs_f64(), job.input.unwrap().0, job.shuffle.unwrap().0),
        (26.0, 4000, 200)
    );
    let run = run(job);
    assert_eq!(run["executors"][1], json!({"host": "worker1", "cores": 1, "added_s": 10}));
    assert_eq!(run["jobs"], json!([{"id": 0, "submit_s": 12, "finish_s": 25}]));
    assert_eq!(each(&run["stages"], "parents"), json!([null, [0]]));
    let last = json!({"task": 1, "executor": 1, "start_s": 22, "finish_s": 25, "run_s": 3, "shuffle_read": 100});
    assert_eq!(run["stages"][1]["attempts"][1], last);
}

#[test]
fn every_codec_gives_what_the_plain_log_does() {
    let plain = jobs(EXAMPLE);
    for (name, content) in CODECS {
        assert_eq!(jobs(content), plain, "{name}");
        assert_eq!(jobs(zip(&[("log", content)])), plain, "{name}");
    }
    assert_eq!(jobs(gzip(EXAMPLE)), plain);
    assert_eq!(jobs(format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n\r\n").replace("\":", "\": "))), plain);
}

#[test]
fn the_parts_of_a_log_are_read_in_order_as_one() {
    let lines: Vec<_> = EXAMPLE.split_inclusive('\n').collect();
    let parts: Vec<_> = lines.chunks(lines.len().div_ceil(12)).map(<[&str]>::concat).collect();
    let rolled = |(part, number): (&String, u32)| (format!("v2/events_{number}_app.zstd"), zstd(part.as_bytes()));
    let mut rolling: Vec<_> = parts.iter().zip(1..).map(rolled).collect();
    rolling.push(("v2/appstatus_app".into(), Vec::new()));
    let metadata = "{\"Event\":\"DBCEventLoggingListenerMetadata\",\"Spark Version\":\"3.5.3\"}\n";
    let databricks = vec![
        ("c/eventlog".into(), (metadata.to_owned() + &parts[8..].concat()).into_bytes()),
        ("c/eventlog-2022-01-14--18-00.gz".into(), gzip(metadata.to_owned() + &parts[4..8].concat())),
        ("c/eventlog-2022-01-14--09-00.gz".into(), gzip(parts[..4].concat())),
    ];
    for files in [&rolling, &databricks] {
        let files: Vec<_> = files.iter().map(|(name, content)| (name.as_str(), &content[..])).collect();
        assert_eq!(without_notice(folder(&files)), jobs(EXAMPLE));
        assert_eq!(jobs(zip(&[&files[..], &[("pricing.json", &b"{}"[..])]].concat())), jobs(EXAMPLE));
    }

    rolling.remove(3);
    let files: Vec<_> = rolling.iter().map(|(name, content)| (name.as_str(), &content[..])).collect();
    assert_says(&folder(&files).unwrap().notices[0], &["v2", "parts of the log are missing"]);
}

#[test]
fn tables_that_are_named_like_parts_are_each_read() {
    let trace = folder(&[("events_1_day.tsv", b"a\t1\t1\t5\t5\t5\n"), ("events_2_day.tsv", b"b\t2\t1\t5\t5\t5\n")]);
    assert_eq!(without_notice(trace).len(), 2);
}

#[test]
fn logs_whose_names_differ_only_after_a_dot_are_each_read() {
    let (first, second) = (sample(), small("app-2", &[]).end(26.0));
    let trace = folder(&[("eventlog.monday", first.as_bytes()), ("eventlog.tuesday", second.as_bytes())]);
    assert_eq!(without_notice(trace).len(), 2);
}

#[test]
fn a_log_that_is_cut_anywhere_is_kept_as_unfinished() {
    let packed = gzip(EXAMPLE);
    for (name, content) in [("plain", EXAMPLE.as_bytes()), ("gzip", &packed)].into_iter().chain(CODECS) {
        for short in [70, 71, 333] {
            let Trace { jobs, notices, .. } = file(&content[..content.len() - short]).unwrap();
            assert_eq!(jobs[0].status, Some(Outcome::Unfinished), "{name}");
            assert_says(&notices[0], &["no end"]);
        }
    }
}

#[test]
fn no_damage_to_a_codec_makes_it_panic_or_hang() {
    for (name, content) in CODECS {
        let is_refused = |place: &usize| {
            let mut damaged = content.to_vec();
            damaged[*place] ^= 0xff;
            file(damaged).is_err()
        };
        assert!((0..32).chain((32..content.len()).step_by(211)).filter(is_refused).count() > 10, "{name}");
    }
}

#[test]
fn an_application_comes_once_and_its_finished_log_wins() {
    let (whole, growing) = (sample(), small("app-1", &[]).text());
    let trace = folder(&[("a.inprogress", growing.as_bytes()), ("b", whole.as_bytes())]).unwrap();
    assert_eq!((trace.jobs.len(), trace.jobs[0].status), (1, Some(Outcome::Succeeded)));
    assert_eq!(jobs(whole + &small("app-2", &[]).end(26.0)).len(), 2);
}

#[test]
fn any_one_event_may_be_dropped() {
    let whole = sample();
    for dropped in 0..whole.lines().count() {
        let lines = whole.split_inclusive('\n').enumerate().filter(|(line, _)| *line != dropped);
        let Trace { jobs, notices, .. } = file(lines.map(|(_, text)| text).collect::<String>()).unwrap();
        assert_eq!(each(&run(&jobs[0])["stages"], "tasks"), json!([4, 2]), "{dropped}");
        if whole.lines().nth(dropped).unwrap().contains("TaskEnd") {
            assert_says(&notices[0], &["events were dropped"]);
        }
    }
}

#[test]
fn a_skipped_parent_stands_for_the_stage_that_wrote_its_shuffle() {
    let (maps, again) = (stage(0, 1, &[], (7, "HadoopRDD")), stage(1, 1, &[], (7, "HadoopRDD")));
    let reduces = stage(2, 1, &[1], (8, "ShuffledRowRDD"));
    let mut log = Log::new("app", 1, 1, &[]);
    log.start_job(0, 11.0, std::slice::from_ref(&maps));
    log.run_stage(&maps, 11.0, [Task::new(0, 0, 11.0, 12.0).writing(9)]).end_job(0, 12.0);
    log.start_job(1, 13.0, &[again, reduces.clone()]);
    log.run_stage(&reduces, 13.0, [Task::new(0, 0, 13.0, 14.0).fetching(9, 0.0)]).end_job(1, 14.0);
    let stages = &run(&jobs(log.end(15.0))[0])["stages"];
    assert_eq!([each(stages, "job"), each(stages, "parents")], [json!([0, 1]), json!([null, [0]])]);
}

#[test]
fn a_bad_log_is_named_with_its_cause_and_the_rest_of_the_folder_goes_on() {
    let mut cycle = Log::new("cycle", 1, 1, &[]);
    cycle.start_job(0, 11.0, &[stage(0, 1, &[1], (1, "")), stage(1, 1, &[0], (2, ""))]);
    let flood = sample() + &"{\"Event\":\"SparkListenerTaskStart\"}\n".repeat(300_000);
    let mut flipped = CODECS[0].1.to_vec();
    flipped[17] ^= 1;
    // A frame of zstd whose blocks each repeat one byte 128 Ki times.
    let zstd_bomb =
        [zstd(sample().as_bytes()), b"\x28\xb5\x2f\xfd\0\x58".into(), b"\x02\0\x10\n".repeat(9999)].concat();
    let cases: [(Vec<u8>, &[&str]); 10] = [
        (format!("[\n{}]\n", sample().replace("}\n{", "},\n{")).into(), &[":1:", "one on each line"]),
        (sample().replacen("\"Index\":1", "\"Index\"1", 1).into(), &[":9:", "corrupt"]),
        (sample().replacen("}}\n", "\n", 1).into(), &[":2:", "cut off"]),
        (cycle.end(12.0).into(), &["cycle"]),
        (Log::new("idle", 1, 1, &[]).end(12.0).into(), &["nothing to run"]),
        (flipped, &["lz4", "checksum"]),
        (gzip(&flood), &["gzip data grows over 100 times"]),
        (zstd_bomb, &["zstd data grows over 500 times"]),
        (zip(&[("log", flood.as_bytes())]), &["zip data grows over 100 times"]),
        (zip(&[("job.jhist", samples::jhist().as_bytes())]), &["packed with zip", "unpack"]),
    ];
    for (content, words) in cases {
        let Trace { jobs, notices, .. } = folder(&[("bad", &content), ("good", EXAMPLE.as_bytes())]).unwrap();
        assert_eq!((jobs.len(), notices.len()), (1, 1), "{words:?}: {notices:?}");
        assert_says(&notices[0], words);
        assert_says(file(&content).unwrap_err(), words);
    }
}

#[test]
fn a_typed_application_that_could_not_run_is_refused() {
    let header = "{\"howdah\":\"workload\",\"format\":1}\n";
    let line = serde_json::to_string(&jobs(sample())[0]).unwrap();
    assert_eq!(jobs(format!("{header}{line}")), jobs(sample()));
    for (old, new, cause) in [
        ("\"job\":0,", "\"job\":0,\"parents\":[1],", "cycle"),
        ("\"job\":0,", "\"job\":5,", "job 5"),
        ("\"parents\":[0]", "\"parents\":[9]", "parent 9"),
        ("\"executor\":1", "\"executor\":2", "executor 2"),
        ("\"tasks\":4", "\"tasks\":4000000000", "limit"),
    ] {
        assert_says(file(format!("{header}{}", line.replacen(old, new, 1))).unwrap_err(), &["input:2:", cause]);
    }
}

#[test]
fn a_log_leaves_no_secret_and_anonymising_leaves_no_name() {
    let properties = [
        ("spark.executor.memory", "4g"),
        ("spark.hadoop.fs.s3a.secret.key", "hunter2"),
        ("spark.executor.extraJavaOptions", "-Dpassword=hunter2"),
        ("spark.executor.instances", "hunter2"),
        ("spark.sql.adaptive.token", "hunter2"),
        ("spark.yarn.queue", "root.users.ana"),
    ];
    let mut log = small("app-1", &properties);
    log.events[5]["Properties"] = json!({"spark.scheduler.pool": "ana's", "password": "hunter2"});
    let sandbox = Sandbox::new();
    sandbox.write("log", log.end(26.0));
    sandbox.succeeds("import log --out named.jsonl");
    sandbox.succeeds("import log --out numbered.jsonl --anonymise");
    let (named, numbered) = (sandbox.read("named.jsonl"), sandbox.read("numbered.jsonl"));
    for name in ["ana", "worker", "report", "app-1"] {
        assert!(named.contains(name) && !numbered.contains(name), "{name}: {numbered}");
    }
    assert!([named, numbered].iter().all(|text| text.contains("\"4g\"") && !text.contains("hunter2")));
}

#[test]
fn applications_are_described_and_drawn_beside_other_jobs() {
    let sandbox = Sandbox::new();
    sandbox.write("in/log", sample());
    sandbox.write("in/job.jhist", samples::jhist());
    let description: Value = serde_json::from_str(&sandbox.succeeds("describe in --json").stdout).unwrap();
    let spark = ["jobs", "stages", "executors"].map(|key| description["spark"][key]["max"].as_f64());
    assert_eq!((description["jobs"].as_u64(), spark), (Some(2), [Some(1.0), Some(2.0), Some(2.0)]));

    sandbox.succeeds("synthesize in --jobs 10 --duration 1h --stretch --out drawn.jsonl");
    let drawn = jobs(sandbox.read("drawn.jsonl"));
    let stages = &run(&jobs(sample())[0])["stages"];
    assert_eq!((drawn.len(), drawn.iter().filter(|job| run(job)["stages"] == *stages).count()), (10, 5));
    sandbox.refuses("synthesize in --out again.jsonl --save-classes classes.toml", &["Spark", "--save-classes"]);
}

#[test]
#[ignore = "needs ../shared"]
fn every_real_log_has_the_tasks_and_bytes_of_its_table() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/spark");
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(data.join("runs.tsv")).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 115);
    for row in rows {
        let (name, trace) = (&row["file"], history::collect(&[data.join(&row["file"])], Options::default()));
        if row["tasks succeeded"] == "0" {
            assert_says(trace.unwrap_err(), &[name, "nothing to run"]);
            continue;
        }
        let Trace { jobs, notices, .. } = trace.unwrap_or_else(|error| panic!("{error}"));
        // This log has the ends of five jobs without their starts.
        let notices = &notices[usize::from(name.contains("yarn-fetch-failed"))..];
        let has_no_end =
            |notice: &Notice| notice.to_string().contains("no end") && row["application seconds"].is_empty();
        assert!(jobs.len() == 1 && notices.iter().all(has_no_end), "{name}: {notices:?}");
        let run = run(&jobs[0]);
        let attempts = run["stages"].as_array().unwrap().iter().flat_map(|it| it["attempts"].as_array().unwrap());
        let tasks = attempts.filter(|attempt| attempt["failed"].is_null()).count() as u64;
        let found = [tasks, jobs[0].input.unwrap().0, jobs[0].shuffle.unwrap().0].map(|number| number.to_string());
        assert_eq!(
            found,
            ["tasks succeeded", "input bytes", "shuffle write bytes"].map(|it| row[it].clone()),
            "{name}"
        );
    }
}
