//! What is made to be passed on says nothing of its author's folders, users or hosts.

use serde_json::{Value, json};

use crate::sandbox::{SCENARIO, Sandbox, TRACE};

#[test]
fn no_page_holds_the_folders_of_its_inputs() {
    let sandbox = Sandbox::new();
    let [ana, lee] = ["ana-private", "Lee Private/deep"].map(|folder| sandbox.path(folder).display().to_string());
    for folder in [&ana, &lee] {
        sandbox.write(&format!("{folder}/day.tsv"), TRACE);
    }
    sandbox.write(&format!("{ana}/s.toml"), SCENARIO);
    sandbox.write(&format!("{ana}/t.toml"), SCENARIO.replace("day.tsv", &format!("{lee}/day.tsv")));
    let start = format!("scenario = '{ana}/s.toml'\nseeds = 2\n");
    let vary = format!("[vary]\n'workload.swim' = ['{ana}/day.tsv', '{lee}/day.tsv']\n'dfs.replication' = [1, 2]");
    sandbox.write(&format!("{ana}/sweep.toml"), format!("{start}{vary}"));
    let searches = "[tune]\nbudget = 12\nsearch = { 'dfs.replication' = [1, 2] }\n\
                    [size]\ntarget = 'all jobs within 1 h'\nnodes = [4, 8]";
    let set = format!("[set]\n'workload.swim' = '{lee}/day.tsv'\n");
    sandbox.write(&format!("{ana}/search.toml"), format!("{start}{set}{searches}"));

    sandbox.succeeds(&format!("run {ana}/s.toml --out {ana}/a"));
    sandbox.succeeds(&format!("run {ana}/t.toml --out {ana}/b"));
    sandbox.succeeds(&format!("compare {ana}/a {ana}/b --out both.html"));
    for (command, study) in [("sweep", "sweep"), ("tune", "search"), ("size", "search")] {
        sandbox.succeeds(&format!("{command} {ana}/{study}.toml --out {ana}/{command}"));
    }
    let pages = ["a", "b", "sweep", "tune", "size"].map(|folder| format!("{ana}/{folder}/report.html"));
    let top = sandbox.path("").file_name().unwrap().to_str().unwrap().to_owned();
    for page in pages.iter().map(String::as_str).chain(["both.html"]) {
        let html = sandbox.read(page);
        for folder in [&top, "ana-private", "Private"] {
            assert!(!html.contains(folder), "{page}: {:?}", html.lines().find(|line| line.contains(folder)));
        }
    }
    assert!(sandbox.read(&pages[0]).contains("day.tsv"));
    assert!(sandbox.read("both.html").contains("day.tsv, in another folder"));
}

/// A synthetic history whose hosts, racks and queues first appear out of the order of their names.
fn history() -> String {
    let hosts = ["zinc", "argon", "neon", "boron", "xenon"].map(|host| format!("{host}.corp.example"));
    let rack = |host: usize| ["/west/hall", "/east/hall"][host % 2];
    let owners = [
        ("zelda", "root.zelda"),
        ("amir.khan", "amir_dot_khan"),
        ("mallory", "etl"),
        ("bruno", "root.users.quentin"),
        ("zelda", "Bruno-adhoc"),
        ("mallory", "default"),
        ("amir.khan", "research"),
    ];
    let job = |(number, (user, queue)): (usize, (&str, &str))| {
        let task = |index: usize| {
            let (ran, stored) = ((number + index) % 5, (number + 3 * index) % 5);
            let attempt = json!({ "host": hosts[ran], "rack": rack(ran), "status": "succeeded", "start_s": 2,
                "finish_s": 12 + index, "counters": { "hdfs_read": 60_000_000 + 1_000_000 * index } });
            json!({ "index": index, "locations": [format!("{}/{}", rack(stored), hosts[stored])], "attempts": [attempt] })
        };
        let properties = json!({ "mapred.job.queue.name": queue, "io.sort.mb": "64",
            "mapreduce.job.map.class": "example.corp.Payroll", "mapred.queue.zelda.priority": "3",
            "mapred.queue.names": "default,zelda" });
        json!({ "id": format!("payroll_{}", 9 - number), "name": "Payroll of /user/zelda", "user": user, "queue": queue,
            "submit_s": 0, "finish_s": 30, "status": "succeeded", "input_bytes": 500_000_000, "properties": properties,
            "masters": [{ "host": hosts[number % 5], "start_s": 1 }], "tasks": Vec::from_iter((0..8).map(task)) })
    };
    let start =
        [json!({ "howdah": "workload", "format": 1 }), json!({ "host": "helium.corp.example", "rack": rack(1) })];
    start.into_iter().chain(owners.into_iter().enumerate().map(job)).map(|line| format!("{line}\n")).collect()
}

/// The results, with the figures of each queue and user but not their names. New names make other families.
fn nameless(mut summary: Value) -> Value {
    let by = &mut summary["results"]["jobs_by"];
    by["name"].take();
    for key in ["queue", "user"] {
        let groups = by[key].as_array_mut().unwrap();
        groups.iter_mut().for_each(|group| drop(group["name"].take()));
        groups.sort_by_key(Value::to_string);
    }
    summary["results"].take()
}

#[test]
fn an_anonymised_workload_has_no_name_left_and_takes_the_same_times() {
    let sandbox = Sandbox::new();
    sandbox.write("real.jsonl", history());
    let said = sandbox.succeeds("import real.jsonl --out shared.jsonl --anonymise").stderr;
    assert!(said.contains("etl, research, users"), "{said}");
    let shared = sandbox.read("shared.jsonl").to_lowercase();
    for name in "zinc helium corp west hall zelda amir khan mallory bruno quentin payroll".split(' ') {
        assert!(!shared.contains(name), "{name}");
    }
    let jobs: Vec<Value> = shared.lines().skip(2).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(jobs[0]["queue"], format!("root.{}", jobs[4]["user"].as_str().unwrap()));
    assert_eq!(jobs[1]["queue"], jobs[6]["user"]);
    assert_eq!(jobs[2]["properties"], json!({ "io.sort.mb": "64", "mapred.job.queue.name": "etl" }));

    let cluster = "cluster = { resources = 'slots', map_slots = 1 }\nworkload.jobs = 'real.jsonl'";
    for scheduler in ["policy = 'fair'", "policy = 'fair', placement = 'user'", "policy = 'capacity'"] {
        sandbox.write("own.toml", format!("{cluster}\nscheduler = {{ {scheduler} }}"));
        let [real, shared] =
            ["own.toml", "own.toml --set workload.jobs=shared.jsonl"].map(|flags| nameless(sandbox.summary(flags)));
        assert_eq!(real["jobs"]["succeeded"], 7);
        assert_eq!(shared, real, "{scheduler}");
    }
}

#[test]
fn a_new_name_owes_nothing_to_the_letters_of_the_old_one() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", history());
    sandbox.write("b.jsonl", history().replace("zelda", "zoe").replace("argon", "arsenic").replace("payroll", "tax"));
    for name in ["a", "b"] {
        sandbox.succeeds(&format!("import {name}.jsonl --out shared-{name}.jsonl --anonymise"));
    }
    assert_eq!(sandbox.read("shared-a.jsonl"), sandbox.read("shared-b.jsonl"));
}
