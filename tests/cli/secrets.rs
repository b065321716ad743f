//! Secrets that are planted in every kind of input appear in no output of any command.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::samples;
use crate::sandbox::Sandbox;

/// Every planted word holds this, and then says where it was planted.
const MARK: &str = "zqx_";
/// A secret that would pass for a setting.
const PIN: &str = "739184";
const ENVIRONMENT: [(&str, &str); 4] =
    [("DEPLOY", "zqx_environment"), ("TASK_OPTS", "-Xmx700m -Dpw=zqx_options"), ("DB_PASSWORD", PIN), ("CODE", PIN)];

/// Secrets in all the places where a valid configuration can have them.
const PROPERTIES: [(&str, &str); 14] = [
    ("db.password", "zqx_property"),
    ("db.pin", PIN),
    ("team.word", "zqx_variable"),
    ("team.heap", "900"),
    ("fs.s3a.secret.key", "zqx_key"),
    ("javax.jdo.option.ConnectionURL", "jdbc:mysql://db/hive?password=zqx_url"),
    ("yarn.scheduler.configuration.mysql.password", "zqx_scheduler"),
    ("yarn.scheduler.fair.vendor.login", "zqx_family"),
    ("mapreduce.shuffle.max.connections", "zqx_unmodelled"),
    ("mapreduce.map.speculative", "zqx_forgiven"),
    ("yarn.app.mapreduce.am.command-opts", "-Xmx1g -Dpw=zqx_master"),
    ("mapreduce.map.java.opts", "-Dpw=zqx_jvm -Xmx${team.heap}m -Da=${db.password} -Db=${env.DEPLOY} -Dc=${team.word}"),
    ("mapreduce.reduce.java.opts", "-Xmx800m -Xmzqx_like -Xmszqx_like -Dpw='a -Xmxzqx_quoted b' -XX:OnError=zqx_error"),
    ("mapred.child.java.opts", "${env.TASK_OPTS}"),
];

/// Values that a scenario cannot take, each with a secret in it or behind it.
const REFUSED: [(&str, &str); 16] = [
    ("mapreduce.task.io.sort.mb", "zqx_number"),
    ("dfs.blocksize", "12zqx_unit"),
    ("mapreduce.map.java.opts", "-Xmxzqx_heap"),
    ("mapreduce.map.java.opts", "-Xmx${db.pin}m"),
    ("mapreduce.map.resource.memory-mb", "4zqx_amount"),
    ("mapreduce.task.io.sort.factor", "${team.word}"),
    ("mapreduce.task.io.sort.factor", "${db.pin}"),
    ("mapreduce.task.io.sort.factor", "${env.DB_PASSWORD}"),
    ("mapreduce.task.io.sort.mb", "${env.CODE}"),
    ("mapreduce.task.io.sort.factor", "zqx_loop${mapreduce.task.io.sort.factor}"),
    ("mapreduce.job.queuename", "${db.password}"),
    ("mapreduce.job.queuename", "${env.DEPLOY}"),
    ("mapreduce.job.queuename", "${javax.jdo.option.ConnectionURL}"),
    ("yarn.scheduler.capacity.maximum-applications", "zqx_offered"),
    ("yarn.scheduler.capacity.queue-mappings", "zqx_mapping"),
    ("yarn.scheduler.capacity.root.maximum-capacity", "[zqx_absolute]"),
];

const JOB: &str = "[[workload.job]]\nname = 'sort'\ninput = '256 MiB'\nshuffle = '64 MiB'\n";

fn xml(properties: &[(&str, &str)]) -> String {
    let property =
        |(name, value): &(&str, &str)| format!("<property><name>{name}</name><value>{value}</value></property>\n");
    format!("<configuration>\n{}</configuration>\n", properties.iter().map(property).collect::<String>())
}

fn json(properties: &[(&str, &str)]) -> Value {
    properties.iter().map(|&(name, value)| (name, value)).collect()
}

/// The properties as lines of a scenario, where a switch must be valid.
fn toml(prefix: &str) -> String {
    let valid = PROPERTIES.iter().filter(|(_, value)| *value != "zqx_forgiven");
    valid.map(|(name, value)| format!("{prefix}\"{name}\" = \"{value}\" # zqx_comment\n")).collect()
}

#[track_caller]
fn assert_clean(bytes: &[u8], place: &str) {
    let text = String::from_utf8_lossy(bytes).to_lowercase();
    let is_whole = |&(start, _): &(usize, &str)| {
        let is_part = |c: char| c.is_ascii_hexdigit() || c == '.';
        !text[..start].ends_with(is_part) && !text[start + PIN.len()..].starts_with(|c: char| c.is_ascii_hexdigit())
    };
    if let Some((start, _)) = text.match_indices(MARK).next().or(text.match_indices(PIN).find(is_whole)) {
        panic!("{place} shows {}", text[start..].chars().take(30).collect::<String>());
    }
}

/// Runs a command, checks what it prints, and returns its status with that.
#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str, more: &[&str]) -> (Option<i32>, String) {
    let output =
        sandbox.command(arguments).args(more).envs(ENVIRONMENT).env("PATH", sandbox.path("bin")).output().unwrap();
    let printed = [output.stdout, output.stderr].concat();
    assert_clean(&printed, &format!("howdah {arguments} {more:?}"));
    (output.status.code(), String::from_utf8_lossy(&printed).into())
}

#[track_caller]
fn succeeds(sandbox: &Sandbox, arguments: &str, more: &[&str]) -> String {
    let (status, printed) = run(sandbox, arguments, more);
    assert_eq!(status, Some(0), "howdah {arguments}: {printed}");
    printed
}

/// Checks every file that the commands wrote, and returns how many there are.
fn check_files(sandbox: &Sandbox) -> usize {
    let files = WalkDir::new(sandbox.path("out")).into_iter().map(Result::unwrap).filter(|it| it.path().is_file());
    files.map(|file| assert_clean(&fs::read(file.path()).unwrap(), &file.path().display().to_string())).count()
}

/// A scenario with secrets in its site files, its scheduler's files, its job's file and its own tables.
fn planted() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("out")).unwrap();
    for file in ["conf/core-site.xml", "conf/yarn-site.xml", "conf/capacity-scheduler.xml", "job.xml"] {
        sandbox.write(file, xml(&PROPERTIES));
    }
    sandbox.write("conf/fair-scheduler.xml", "<allocations><!-- zqx_comment --><queue name='a'><aclSubmitApps>zqx_acl</aclSubmitApps><login>zqx_element</login></queue></allocations>");
    let hadoop = "[hadoop]\nconf_dir = 'conf'\njob_conf = 'job.xml'\n";
    sandbox.write("s.toml", format!("# zqx_comment\ncluster.nodes = 3\n{hadoop}{}{JOB}{}", toml(""), toml("hadoop.")));
    sandbox
}

const FLAGS: [&str; 6] = [
    "-Dflag.password=zqx_flag",
    "-Dmapreduce.reduce.java.opts=-Xmx600m -Dpw=zqx_flag",
    "--set=hadoop.other.login=zqx_set",
    "--set=hadoop.other.code=739184",
    "--set=workload.job.sort.hadoop.mapred.child.java.opts=-Xmx500m -Dpw=zqx_set",
    "-Dmapreduce.job.ubertask.maxbytes=zqx_flag",
];

#[test]
fn no_command_shows_a_secret_of_a_scenario() {
    let sandbox = planted();
    let listed = succeeds(&sandbox, "check s.toml", &FLAGS);
    for shown in ["mapreduce.map.java.opts = -Xmx900m", "yarn.scheduler.fair.vendor.login", "variable DEPLOY"] {
        assert!(listed.contains(shown), "{shown} is not in {listed}");
    }
    let options = "['-Xmx400m -Dpw=zqx_varied', '-Xmx1g -Dpw=zqx_varied']";
    let search = format!("{{ 'mapreduce.map.java.opts' = {options}, 'mapreduce.job.reduces' = [1, 2] }}");
    let study = format!(
        "scenario = 's.toml'\nseeds = 1\nset = {{ 'hadoop.study.login' = 'zqx_fixed' }}\nvary = {search}\n\
         tune = {{ budget = 12, search = {search} }}\n\
         size = {{ target = 'mean_job_time <= 10 min', nodes = {{ min = 3, max = 5, step = 2 }} }}\n\
         [[case]]\nname = 'a'\nset = {{ 'hadoop.case.password' = 'zqx_case' }}"
    );
    sandbox.write("study.toml", study);
    // Even a dry run asks Slurm for its limit. Another process writes the stand-in, so that it is not busy when run.
    let stand_in = r"mkdir bin && printf '#!/bin/sh\necho MaxArraySize = 9\n' >bin/scontrol && chmod +x bin/scontrol";
    assert!(Command::new("sh").args(["-c", stand_in]).current_dir(sandbox.path("")).status().unwrap().success());
    for command in [
        "check s.toml --set scheduler.policy=fair",
        "run s.toml --set cluster.nodes=12 --out out/a --record tasks,flows,links --json",
        "run s.toml --out out/b --set scheduler.policy=fair --profile",
        "partition s.toml --parts 2 --out out/map.toml",
        "describe s.toml --plots out/plots",
        "traffic fit s.toml --set cluster.nodes=12 --runs 3 --out out/model.toml",
        "sweep study.toml --out out/sweep",
        "sweep study.toml --out out/batch --slurm --dry-run",
        "tune study.toml --out out/tune",
        "size study.toml --out out/size",
    ] {
        succeeds(&sandbox, command, &FLAGS);
    }
    for command in [
        "report out/a --out out/a.html",
        "report out/sweep --out out/sweep.html",
        "compare out/a out/b --out out/both.html",
        "describe out/a",
        "traffic export out/a --out out/flows.csv",
        "run out/tune/best.toml",
        // What a task's file lacks must not be missed.
        "slurm-task out/batch/slurm/1/task-0.json",
    ] {
        succeeds(&sandbox, command, &[]);
    }
    assert!(check_files(&sandbox) > 30);
}

#[test]
fn a_study_withholds_what_no_scenario_reads() {
    let sandbox = planted();
    let search = "{ 'hadoop.db.link' = ['scott/zqx_one@db:1521', 'zqx_two'], 'mapreduce.job.ubertask.maxmaps' = [7] }";
    let study = format!(
        "scenario = 's.toml'\nseeds = 1\nvary = {search}\ntune = {{ budget = 8, search = {search} }}\n\
         set = {{ 'hadoop.db.user' = 'zqx_fixed' }}\ncase = [{{ set = {{ 'hadoop.db.link' = 'zqx_case' }} }}, {{}}]"
    );
    sandbox.write("study.toml", study);
    let table = succeeds(&sandbox, "sweep study.toml --out out/sweep", &[]);
    assert!(table.contains("(withheld) #2"), "{table}");
    succeeds(&sandbox, "tune study.toml --out out/tune", &[]);
    assert!(check_files(&sandbox) > 10);

    for key in ["fs.s3a.secret.key", "db.link", "hadoop.link", "dfs.blocksize", "workload.job.sort.hadoop.io.sort.mb"] {
        for (command, table) in [("sweep", "vary"), ("tune", "tune.search")] {
            sandbox.write("study.toml", format!("scenario = 's.toml'\n[{table}]\n'{key}' = ['zqx_a', 'zqx_b']"));
            let (status, printed) = run(&sandbox, &format!("{command} study.toml --out out/refused"), &[]);
            assert!(status == Some(2) && printed.contains("study.toml:3"), "{key}: {printed}");
        }
    }
}

#[test]
fn a_varied_variable_is_used_as_it_is_written_or_refused() {
    let sandbox = Sandbox::new();
    let (queue, lanes) = ("'mapreduce.job.queuename'", "'hadoop.site.lane' = ['nightly', 'morning']");
    sandbox.write("s.toml", format!("cluster.nodes = 3\n{JOB}"));
    let study = |tables: String| sandbox.write("study.toml", format!("scenario = 's.toml'\nseeds = 1\n{tables}"));
    study(format!("[set]\n{queue} = '${{site.lane}}'\n[vary]\n{lanes}"));
    let table = succeeds(&sandbox, "sweep study.toml --out out", &[]);
    assert!(table.contains("nightly") && table.contains("morning"), "{table}");
    // Only some points read it, so it is withheld, and no queue may get that for a name.
    study(format!("[vary]\n{queue} = ['${{site.lane}}', 'default']\n{lanes}"));
    sandbox.refuses("sweep study.toml --out out", &["`site.lane`", "set the property itself"]);
}

#[test]
fn a_page_of_an_old_study_shows_no_stored_secret() {
    let sandbox = Sandbox::new();
    let search = "{ 'mapreduce.map.java.opts' = ['-Xmx401m', '-Xmx402m'], 'hadoop.db.link' = ['7701m', '7702m'] }";
    sandbox.write("s.toml", format!("cluster.nodes = 3\n{JOB}"));
    let study = format!("scenario = 's.toml'\nseeds = 1\nvary = {search}\ntune = {{ budget = 12, search = {search} }}");
    sandbox.write("study.toml", study);
    for (command, file) in [("sweep", "sweep/sweep.json"), ("tune", "tune/answer.json")] {
        succeeds(&sandbox, &format!("{command} study.toml --out {command}"), &["-Dio.sort.mb=50"]);
        // Release 0.1.0 stored values as they were written.
        let stored = sandbox.read(file).replace("401m\"", "400m -Dp=zqx_a\"").replace("402m\"", "400m -Dp=zqx_b\"");
        sandbox.write(file, stored.replace("7701m", "zqx_one").replace("7702m", "u:zqx_two@db"));
        succeeds(&sandbox, &format!("report {command} --out {command}.html"), &[]);
        let page = sandbox.read(&format!("{command}.html"));
        assert_clean(page.as_bytes(), command);
        assert!(page.replace('\u{a0}', " ").contains("400m #2"), "{command}");
    }
}

#[test]
fn a_malformed_flag_is_refused_and_not_echoed() {
    let sandbox = Sandbox::new();
    for flags in [
        &["--set", r#"hadoop={"fs.s3a.secret.key"="zqx_table"}"#][..],
        &["--set", "hadoop=db.link=zqx_nested"],
        &["--set", "hadoop.link=zqx_undotted"],
        &["--set", "workload.hadoop={'db.link'='zqx_inner'}"],
        &["--set", "hadoop.db.link zqx_space"],
        &["--set", "=zqx_nameless"],
        &["-D", "fs.s3a.secret.key:zqx_colon"],
        &["-Dfs.s3a.secret.key:zqx_padded=="],
        &["-D", "fs.s3a.secret.key", "zqx_apart"],
        &["-D", "fs.s3a.secret.key=", "zqx_after"],
    ] {
        assert_eq!(run(&sandbox, "check small.toml", flags).0, Some(2), "{flags:?}");
    }
    assert!(run(&sandbox, "check small.toml -D dfs.replication:2", &[]).1.contains("dfs.replication"));
}

#[test]
fn a_recorded_job_has_what_is_not_modelled_named_and_not_shown() {
    let sandbox = Sandbox::new();
    let named = [
        ("mapreduce.job.am.strict-locality", "zqx_label"),
        ("mapreduce.job.ubertask.enable", "true"),
        ("dfs.namenode.ec.system.default.policy", "XOR-2-1-1024k"),
    ];
    let silent = [
        ("mapreduce.job.maps", "2"),
        ("yarn.node-labels.enabled", "false"),
        ("hadoop.rpc.protection", "authentication"),
    ];
    let default = "<property><name>io.erasurecode.codec.rs.rawcoders</name><value>rs_native,rs_java</value>\
        <source>core-default.xml</source></property></configuration>";
    sandbox.write("a.jhist", samples::jhist());
    sandbox.write("a.conf.xml", xml(&[named, silent].concat()).replace("</configuration>", default));
    sandbox.write("s.toml", "workload.jobs = 'a.jhist'");
    succeeds(&sandbox, "import a.jhist --out a.jsonl", &[]);
    assert_clean(sandbox.read("a.jsonl").as_bytes(), "the workload");
    for command in ["check s.toml", "run s.toml", "replay a.jhist", "replay a.jsonl"] {
        let printed = succeeds(&sandbox, command, &[]);
        assert!(named.iter().all(|(name, _)| printed.contains(name)), "{command}: {printed}");
        assert!(!silent.iter().any(|(name, _)| printed.contains(name)) && !printed.contains("rawcoders"), "{printed}");
    }
}

#[test]
fn no_checkpoint_holds_a_secret() {
    let sandbox = planted();
    let command = "run s.toml --out out/long --set workload.job.sort.count=100000 -D flag.password=zqx_flag";
    let mut run = crate::running::Running::start(&sandbox, command);
    let is_saved = || {
        sandbox.path("out/long").is_dir() && sandbox.names("out/long").iter().any(|it| it.starts_with("checkpoint-"))
    };
    assert!(run.lasts_until(is_saved));
    run.stop("TERM");
    assert!(is_saved() && check_files(&sandbox) > 0);
}

#[test]
fn no_command_shows_a_secret_of_a_history() {
    let sandbox = planted();
    let all = [&PROPERTIES[..], &REFUSED[..2], &REFUSED[4..5], &REFUSED[6..7], &REFUSED[10..11]].concat();
    let mut rumen: Value = serde_json::from_str(&samples::rumen()).unwrap();
    rumen["jobProperties"] = json(&all);
    let job = samples::JOB;
    sandbox.write("a.jhist", samples::jhist());
    sandbox.write("a.conf.xml", xml(&all));
    sandbox.write("bare/b.jhist", samples::jhist());
    sandbox.write(
        "joined.log",
        format!("\x0c!!FILE={job}!!\n{}\x0c!!FILE={job}_conf.xml!!\n{}", samples::text(), xml(&all)),
    );
    sandbox.write("rumen.json", rumen.to_string());
    succeeds(&sandbox, "import bare/b.jhist --out plain.jsonl", &[]);
    let typed = sandbox.read("plain.jsonl");
    let mut typed: Vec<Value> = typed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    typed[1]["properties"] = json(&all);
    sandbox.write("typed.jsonl", typed.iter().map(|line| format!("{line}\n")).collect::<String>());

    for history in ["a.jhist", "joined.log", "rumen.json", "typed.jsonl"] {
        for command in [
            format!("import {history} --out out/{history}.jsonl"),
            format!("check small.toml --set workload.jobs={history}"),
            format!("replay {history} --out out/replay-{history}"),
            format!("describe {history} --json"),
            format!("synthesize {history} --jobs 3 --out out/like-{history}.jsonl --save-classes out/{history}.toml"),
        ] {
            succeeds(&sandbox, &command, &[]);
        }
        assert!(sandbox.read(&format!("out/{history}.jsonl")).contains(r#""mapreduce.map.java.opts":"-Xmx900m""#));
    }
    for (index, inputs) in ["typed.jsonl", "bare --conf conf", "bare --conf job.xml"].iter().enumerate() {
        succeeds(&sandbox, &format!("calibrate {inputs} --out out/fit{index}"), &[]);
        assert!(sandbox.read(&format!("out/fit{index}/workload.jsonl")).contains("-Xmx900m"), "{inputs}");
    }
    assert!(check_files(&sandbox) > 30);
}

#[test]
fn a_refused_value_is_named_and_not_shown() {
    let sandbox = planted();
    let scenario = format!("cluster.nodes = 3\nhadoop.conf_dir = 'conf'\nhadoop.job_conf = 'bad.xml'\n{JOB}");
    sandbox.write("s.toml", scenario);
    sandbox.write("conf/capacity-scheduler.xml", xml(&[]));
    for (name, value) in REFUSED {
        sandbox.write("bad.xml", xml(&[(name, value)]));
        let (status, printed) = run(&sandbox, "check s.toml", &[]);
        assert!(status == Some(2) && printed.contains("bad.xml:2"), "{name}: {printed}");
        sandbox.write("bad.xml", xml(&[]));
        for flag in
            [format!("-D{name}={value}"), format!("--set=hadoop.{name}={value}"), format!("--set={name}={value}")]
        {
            let (status, printed) = run(&sandbox, "check s.toml", &[&flag]);
            assert!(status == Some(2) && printed.contains(name), "{flag}: {printed}");
        }
    }
    sandbox.write("ports.xml", xml(&[("dfs.datanode.address", "zqx_address${env.DEPLOY}")]));
    let (status, printed) = run(&sandbox, "traffic capture day.tsv --conf ports.xml", &[]);
    assert!(status == Some(2) && printed.contains("ports.xml:2"), "{printed}");
}

#[test]
fn a_malformed_file_is_named_and_not_quoted() {
    let sandbox = Sandbox::new();
    let site = "check small.toml --set hadoop.job_conf=bad";
    let workload = |properties: Value| {
        format!("{{\"howdah\":\"workload\",\"format\":1}}\n{}\n", json!({"submit_s": 0, "properties": properties}))
    };
    let included = "<configuration>\n<include href='https://ana:zqx_href@host/a.xml'/></configuration>";
    let cases = [
        (site, xml(&[("db.password", "a&zqx_entity;")])),
        (site, xml(&[("db.password", "a<zqx_tag>")])),
        (site, xml(&[("db.password", "a<zqx_prefix:b/>")])),
        (site, included.into()),
        ("check bad", "[hadoop]\n'db.login' = zqx_bare".into()),
        ("check bad", "[hadoop]\n'db.login' = \"zqx_open".into()),
        ("check bad", "[hadoop]\n'db.login': 'zqx_colon'".into()),
        ("check bad", format!("[hadoop]\n'db.pin' = {PIN} x")),
        ("check bad", "[hadoop]\nzqx_alone".into()),
        ("sweep bad --out out", "[set]\n'hadoop.db.login' = zqx_study".into()),
        ("import bad --out out.jsonl", workload(json!("db.password=zqx_text"))),
        ("import bad --out out.jsonl", workload(json!({"db.pin": 739_184}))),
        ("import bad --out out.jsonl", workload(json!({"db.password": "zqx_cut"})).replace("zqx_cut\"", "zqx_cut")),
        ("import bad --out out.jsonl --strict", samples::text().replacen('\n', "\nJob CONF=a=zqx_record .\n", 1)),
    ];
    for (command, text) in cases {
        sandbox.write("bad", &text);
        let (status, printed) = run(&sandbox, command, &[]);
        assert!(status == Some(2) && printed.contains("bad:"), "{text}: {printed}");
    }
    // A file of properties may also be named where something else belongs.
    for text in ["db.password=zqx_misplaced\n".into(), xml(&[("a.pw", "zqx_misplaced")]).replace('\n', "")] {
        sandbox.write("bad", text);
        for key in ["workload.swim", "workload.flows", "workload.jobs", "cluster.rack_table"] {
            assert_eq!(run(&sandbox, &format!("check small.toml --set {key}=bad"), &[]).0, Some(2), "{key}");
        }
        assert_eq!(run(&sandbox, "check bad", &[]).0, Some(2));
    }
}
