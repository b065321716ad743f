//! One queue's share in a study, the scheduler's files that come of it, and the warning of a limit on users.

use std::collections::BTreeMap;
use std::process::Command;

use howdah::hadoop::scheduler::QueueSettings;
use howdah::scenario::{Loaded, Overrides, load};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const JOBS: &str = "cluster = { nodes = 4, resources = 'containers', memory = '8 GiB' }\n\
    workload.job = [{ queue = 'etl', maps = 2, map_time = '5 s' }, { queue = 'ml', maps = 2, map_time = '5 s' },\n\
    { queue = 'adhoc', maps = 2, map_time = '5 s' }]\n";
const SHARE: &str = "scheduler.queue.adhoc.share";

const CAPACITY_FILE: &str = "<?xml version='1.0'?>\n<configuration>\n  <!-- Ask the platform team first. -->\n\
    <property><name>yarn.scheduler.capacity.root.queues</name><value>etl, ml, adhoc</value></property>\n\
    <property><name>yarn.scheduler.capacity.root.etl.capacity</name><value>60</value></property>\n\
    <property><name>yarn.scheduler.capacity.root.etl.acl_submit_applications</name><value>r&amp;d</value></property>\n\
    <property><name>yarn.scheduler.capacity.root.ml.capacity</name><value>20</value><final>true</final></property>\n\
    <property><name>yarn.scheduler.capacity.root.ml.maximum-capacity</name><value>50</value></property>\n\
    <property><name>yarn.scheduler.capacity.root.adhoc.capacity</name><value>20</value></property>\n\
    <property><name>yarn.scheduler.capacity.root.adhoc.maximum-application-lifetime</name><value>60</value></property>\n\
    </configuration>\n";
const FAIR_FILE: &str = "<allocations>\n  <!-- Ask the platform team first. -->\n\
    <queue name='etl'><weight>3</weight><aclSubmitApps>r&amp;d</aclSubmitApps></queue>\n\
    <queue name='ml'><maxResources>50%</maxResources></queue>\n  <queue name='adhoc'/>\n</allocations>\n";

/// Where the queues come from, in each of which `etl` has three times what `ml` has.
const SOURCES: [&str; 7] = [
    "scheduler.queue = [{ name = 'etl', capacity = 60 }, { name = 'ml', capacity = 20 }, { name = 'adhoc' }]",
    "scheduler.queue = [{ name = 'etl', capacity = '6w' }, { name = 'ml', capacity = '2w' }, { name = 'adhoc' }]",
    "scheduler.queue = [{ name = 'etl', capacity = '24 GiB' }, { name = 'ml', capacity = '8 GiB' },\n\
     { name = 'adhoc', capacity = '8 GiB' }]",
    "scheduler.queue = [{ name = 'etl', weight = 3 }, { name = 'ml' }, { name = 'adhoc' }]",
    "scheduler.allocation_file = 'capacity.xml'",
    "scheduler.allocation_file = 'fair.xml'",
    "scheduler.queue = [{ name = 'etl', share = 45 }]",
];

/// All that a scenario can say of its queues under each policy.
const RICH: [&str; 2] = [
    "[scheduler]\npolicy = 'capacity'\nuser_limit_factor = 3\nmax_applications = 500\nuser_max_jobs = 9\n\
     placement = 'specified-or-refuse, map:ana:ml'\nuser = [{ name = 'hadoop', max_jobs = 7 }]\nqueue = [\n\
     { name = 'adhoc', capacity = 20, order = 'fair', min_user_percent = 25, max_jobs = 5, user_weights = 'ana=2' },\n\
     { name = 'batch', capacity = 70, max_capacity = 90, max_master_share = 0.3, max_container = '4096 mb' },\n\
     { name = 'batch.etl', capacity = 75, priority = 2 }, { name = 'batch.ml', max_applications = 40 },\n\
     { name = 'old', capacity = 10, stopped = true }]\n",
    "[scheduler]\npolicy = 'fair'\npreemption = true\norder = 'drf'\nfair_share_timeout = '30 s'\nuser_max_jobs = 9\n\
     placement = 'specified-if-declared, user-under:users'\nuser = [{ name = 'hadoop', max_jobs = 7 }]\nqueue = [\n\
     { name = 'adhoc', min_resources = '2048 mb, 2 vcores', min_share_timeout = '5 s', max_jobs = 5 },\n\
     { name = 'etl', weight = 3, max_resources = '80%', max_master_share = 0.3, order = 'fifo' },\n\
     { name = 'ml', preemptable = false, fair_share_threshold = 0.8 }, { name = 'users', parent = true }]\n",
];

fn sandbox(queues: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!("{JOBS}{queues}"));
    sandbox.write("bare.toml", JOBS);
    sandbox.write("capacity.xml", CAPACITY_FILE);
    sandbox.write("fair.xml", FAIR_FILE);
    sandbox.write("study.toml", format!("scenario = 's.toml'\nvary = {{ '{SHARE}' = [40] }}"));
    sandbox
}

fn loaded(sandbox: &Sandbox, scenario: &str, keys: &[(&str, &str)]) -> Loaded {
    load(&sandbox.path(scenario), &Overrides::default().with_keys(keys.to_vec())).unwrap()
}

fn queues(loaded: &Loaded) -> BTreeMap<String, QueueSettings> {
    let scheduler = &loaded.scenario.scheduler;
    scheduler.queue_names.iter().cloned().zip(scheduler.queues.iter().cloned()).collect()
}

/// Those of `adhoc`, `etl` and `ml`, to a tenth of a percent.
fn shares(loaded: &Loaded) -> [f64; 3] {
    let (queues, is_fair) = (queues(loaded), loaded.scenario.scheduler.policy == "fair");
    let claims = ["adhoc", "etl", "ml"].map(|name| if is_fair { queues[name].weight } else { queues[name].capacity });
    claims.map(|claim| (1000.0 * claim / claims.iter().sum::<f64>()).round() / 10.0)
}

/// Sweeps the share under a policy, and loads the jobs with nothing but the file that was written.
fn written(sandbox: &Sandbox, policy: &str, keys: &[(&str, &str)]) -> Loaded {
    sandbox.succeeds(&format!("sweep study.toml --out {policy} --set scheduler.policy={policy}"));
    let file = sandbox.path(&format!("{policy}/{policy}-scheduler.xml"));
    let own = [("scheduler.policy", policy), ("scheduler.allocation_file", file.to_str().unwrap())];
    loaded(sandbox, "bare.toml", &[&own, keys].concat())
}

#[test]
fn siblings_keep_their_proportions_under_either_policy_and_in_the_file_that_is_written() {
    for (source, policy) in SOURCES.iter().flat_map(|source| ["capacity", "fair"].map(|policy| (source, policy))) {
        let sandbox = sandbox(source);
        let changed = loaded(&sandbox, "s.toml", &[("scheduler.policy", policy), (SHARE, "40%")]);
        assert_eq!(shares(&changed), [40.0, 45.0, 15.0], "{policy}: {source}");
        sandbox.write("resolved.toml", &changed.resolved_toml);
        assert_eq!(loaded(&sandbox, "resolved.toml", &[]).scenario, changed.scenario, "{policy}: {source}");
        assert_eq!(shares(&written(&sandbox, policy, &[])), [40.0, 45.0, 15.0], "{policy}: {source}");
    }
}

#[test]
fn a_file_written_from_nothing_holds_all_that_the_scenario_says_of_its_queues() {
    for (source, policy) in RICH.into_iter().zip(["capacity", "fair"]) {
        let sandbox = sandbox(source);
        let meant = loaded(&sandbox, "s.toml", &[(SHARE, "40")]);
        let read = written(&sandbox, policy, &[("scheduler.preemption", &(policy == "fair").to_string())]);
        let (meant_queues, read_queues) = (queues(&meant), queues(&read));
        assert!(meant_queues.keys().eq(read_queues.keys()), "{read_queues:?}");
        // Hadoop has most settings only for leaves.
        for name in ["adhoc", "etl", "ml", "batch.etl", "batch.ml", "old"] {
            assert_eq!(format!("{:.3?}", read_queues.get(name)), format!("{:.3?}", meant_queues.get(name)), "{name}");
        }
        assert_eq!(read.scenario.scheduler.user_max_jobs, meant.scenario.scheduler.user_max_jobs);
    }
}

#[test]
fn the_users_own_file_changes_only_in_its_shares() {
    let body = |sandbox: &Sandbox, file: &str| sandbox.read(file).splitn(3, '\n').last().unwrap().to_owned();
    let capacity = sandbox(SOURCES[4]);
    capacity.succeeds("sweep study.toml --out out");
    let expected = [("etl", 60, 45), ("ml", 20, 15), ("adhoc", 20, 40)].iter().fold(
        CAPACITY_FILE.replace("<?xml version='1.0'?>\n", ""),
        |text, (queue, old, new)| {
            let start = format!("{queue}.capacity</name><value>");
            text.replace(&format!("{start}{old}"), &format!("{start}{new}"))
        },
    );
    assert_eq!(body(&capacity, "out/capacity-scheduler.xml"), expected);

    let fair = sandbox(SOURCES[5]);
    fair.succeeds("sweep study.toml --out out --set scheduler.policy=fair");
    let weighed = "<queue name='adhoc'>\n    <weight>2.6667</weight>\n  </queue>";
    assert_eq!(body(&fair, "out/fair-scheduler.xml"), FAIR_FILE.replace("<queue name='adhoc'/>", weighed));
}

#[test]
fn access_lists_go_with_the_queues_to_the_other_policy() {
    for (source, policy, list) in [
        (SOURCES[4], "fair", "<aclSubmitApps>r&amp;d<"),
        (SOURCES[5], "capacity", "etl.acl_submit_applications</name>\n    <value>r&amp;d<"),
    ] {
        let sandbox = sandbox(source);
        written(&sandbox, policy, &[]);
        assert_eq!(sandbox.read(&format!("{policy}/{policy}-scheduler.xml")).matches(list).count(), 1);
    }
}

#[test]
fn a_maximum_rises_with_its_capacity_and_a_secret_stays_behind() {
    let sandbox = sandbox(SOURCES[4]);
    let secret = "<property><name>ldap.bind</name><value>hunter2x</value></property></configuration>";
    sandbox.write("capacity.xml", CAPACITY_FILE.replace("</configuration>", secret));
    sandbox.write("study.toml", "scenario = 's.toml'\nvary = { 'scheduler.queue.ml.share' = [70] }");
    let said = sandbox.succeeds("sweep study.toml --out out").stderr;
    assert!(said.contains("maximum of the queue `ml` is raised") && said.contains("`ldap.bind`"), "{said}");
    let file = sandbox.read("out/capacity-scheduler.xml");
    assert!(file.contains("ml.maximum-capacity</name><value>70<") && !file.contains("hunter2x"), "{file}");
}

#[test]
fn a_study_replaces_only_a_file_that_a_study_wrote_and_that_it_does_not_read() {
    let sandbox = sandbox(SOURCES[0]);
    sandbox.write("mine/capacity-scheduler.xml", CAPACITY_FILE);
    assert!(sandbox.succeeds("sweep study.toml --out mine").stderr.contains("the folder has yours"));
    assert_eq!(sandbox.read("mine/capacity-scheduler.xml"), CAPACITY_FILE);

    sandbox.succeeds("sweep study.toml --out out");
    let first = sandbox.read("out/capacity-scheduler.xml");
    sandbox.write("again.toml", format!("scenario = 'bare.toml'\nvary = {{ '{SHARE}' = [10] }}"));
    sandbox.succeeds("sweep again.toml --out out --set scheduler.allocation_file=out/capacity-scheduler.xml");
    assert_eq!(sandbox.read("out/capacity-scheduler.xml"), first);
    sandbox.succeeds("sweep study.toml --out out --set scheduler.policy=fair");
    assert!(sandbox.path("out/fair-scheduler.xml").exists() && !sandbox.path("out/capacity-scheduler.xml").exists());
}

#[test]
fn a_queues_name_stays_text() {
    let name = "a\"><b>&--";
    for policy in ["capacity", "fair"] {
        let sandbox =
            sandbox(&SOURCES[0].replace("{ name = 'adhoc' }", &format!("{{ name = 'adhoc' }}, {{ name = '{name}' }}")));
        sandbox.write("study.toml", format!("scenario = 's.toml'\ntune.search = {{ '{SHARE}' = [40] }}"));
        sandbox.succeeds(&format!("tune study.toml --out out --set scheduler.policy={policy}"));
        let file = sandbox.path(&format!("out/{policy}-scheduler.xml"));
        let keys = [("scheduler.policy", policy), ("scheduler.allocation_file", file.to_str().unwrap())];
        assert!(queues(&loaded(&sandbox, "bare.toml", &keys)).contains_key(name));
        assert!(!sandbox.read("out/report.html").contains("<b>&"));
    }
}

#[test]
fn slots_get_the_files_of_hadoop_1() {
    let sandbox = sandbox(SOURCES[0]);
    for scenario in ["s.toml", "bare.toml"] {
        sandbox.write(scenario, sandbox.read(scenario).replace("containers", "slots"));
    }
    for (policy, word) in [("capacity", "mapred.capacity-scheduler.queue.etl.capacity"), ("fair", "<pool name=")] {
        assert_eq!(shares(&written(&sandbox, policy, &[])), [40.0, 45.0, 15.0]);
        assert!(sandbox.read(&format!("{policy}/{policy}-scheduler.xml")).contains(word));
    }
}

#[test]
fn a_share_that_cannot_be_given_is_refused() {
    let sandbox = sandbox(SOURCES[0]);
    for (flags, words) in [
        ("s.toml --set scheduler.queue.adhc.share=40", "did you mean `adhoc`"),
        ("bare.toml --set scheduler.queue.adhc.share=40", "did you mean `adhoc`"),
        ("s.toml --set scheduler.queue.ml.share=70 --set scheduler.queue.etl.share=70", "add up to 140"),
        ("s.toml --set scheduler.queue.ml.capacity=70", "scheduler.queue.NAME.share"),
        ("s.toml --set scheduler.queue.ml.share=101", "from 0 to 100"),
    ] {
        sandbox.refuses(&format!("check {flags}"), &[words]);
    }
}

#[test]
fn the_limit_on_a_user_is_warned_of_where_it_leaves_the_cluster_idle() {
    let sandbox = sandbox(SOURCES[0]);
    let run = |scenario: &str, flags: &str| {
        let printed = sandbox.succeeds(&format!("run {scenario} --json {flags}"));
        let summary: Value = serde_json::from_str(&printed.stdout).unwrap();
        (printed.stderr.contains("no user of the queue `ml`"), summary["results"]["simulated_s"].as_f64().unwrap())
    };
    let large = "--set workload.job.2.maps=60";
    let (limited, lifted) =
        (run("s.toml", large), run("s.toml", &format!("{large} --set scheduler.user_limit_factor=9")));
    assert!(limited.0 && !lifted.0 && limited.1 > 2.0 * lifted.1, "{limited:?}, {lifted:?}");
    assert!(!run("s.toml", "").0 && !run("bare.toml", &format!("{large} --set {SHARE}=40")).0);

    let spark = "cluster.nodes = 4\nhadoop.spark.executor.instances = 16\n\
        workload.spark = [{ queue = 'ml', stage = [{ tasks = 16, task_time = '5 s' }] }]\n";
    sandbox.write("spark.toml", format!("{spark}{}", SOURCES[0]));
    assert!(run("spark.toml", "").0);
}

#[test]
fn tune_finds_the_share_that_keeps_a_queues_bound_with_no_search_given() {
    // A query needs two containers, and the nightly job holds all that its queue may for five minutes.
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        "cluster = { nodes = 4, resources = 'containers', memory = '8 GiB' }\n\
         scheduler.queue = [{ name = 'etl', capacity = 95 }, { name = 'adhoc', capacity = 5 }]\n\
         workload.job = [{ queue = 'etl', maps = 60, map_time = '100 s' },\n\
         { queue = 'adhoc', maps = 6, map_time = '20 s', submit = '30 s' }]",
    );
    let study = "scenario = 's.toml'\n[tune]\nobjective = 'max_job_time{queue=etl}'\nbudget = 40\n\
        constraints = 'max_job_time{queue=adhoc} <= 45 s'";
    sandbox.write("study.toml", study);
    let printed = sandbox.succeeds("tune study.toml --out out").stdout;
    let opening = printed.lines().next().unwrap();
    assert!(opening.starts_with("One change meets") && opening.contains("scheduler.queue.adhoc.share = "), "{printed}");
    assert!(printed.contains("scheduler.queue.adhoc.max_master_share") && printed.contains("missed"), "{printed}");
    let answer: Value = serde_json::from_str(&sandbox.read("out/answer.json")).unwrap();
    assert_eq!(json!([answer["bounds"][0]["was_met"], answer["bounds"][0]["is_met"]]), json!([false, true]));
    let flags = "--set scheduler.queue= --set scheduler.allocation_file=out/capacity-scheduler.xml";
    let again = sandbox.summary(&format!("s.toml {flags} --seed {}", answer["gain"]["seeds"][0]));
    assert_eq!(again["results"]["jobs"]["duration_s"]["max"], answer["gain"]["pairs"][0][1]);
}

#[test]
#[ignore = "needs Java, Maven and ../shared"]
fn the_real_resource_manager_takes_the_written_files_and_gives_the_queues_their_shares() {
    let real = ["yarn-ha-capacity/capacity", "yarn-nested-queues/capacity", "yarn-nested-queues/fair", "yarn-sls/fair"];
    let real = real.map(|file| format!("{}/../shared/data/config/{file}-scheduler.xml", env!("CARGO_MANIFEST_DIR")));
    let mut cases = Vec::new();
    for policy in ["capacity", "fair"] {
        let own = RICH.iter().filter(|source| source.contains(&format!("'{policy}'")));
        cases.extend(SOURCES.iter().chain(own).map(|source| (sandbox(source), policy, "adhoc".to_owned())));
        for file in &real {
            let sandbox = sandbox("");
            let cluster = "cluster = { nodes = 4, resources = 'containers', memory = '8 GiB' }";
            sandbox.write("s.toml", format!("{cluster}\nscheduler.allocation_file = '{file}'\nworkload.job = []"));
            let all = queues(&loaded(&sandbox, "s.toml", &[("scheduler.policy", policy)]));
            let is_leaf = |name: &&String| *name != "root" && !all.keys().any(|it| it.starts_with(&format!("{name}.")));
            let leaf = all.keys().find(is_leaf).unwrap().clone();
            let job = format!("[{{ queue = 'root.{leaf}', maps = 1, map_time = '1 s' }}]");
            sandbox.write("s.toml", sandbox.read("s.toml").replace("[]", &job));
            sandbox.write("study.toml", sandbox.read("study.toml").replace("adhoc", &leaf));
            cases.push((sandbox, policy, leaf));
        }
    }
    let mut harness = Command::new("scripts/reference.sh");
    harness.args(["java", "yarn.Judge"]).env("JDK_JAVA_OPTIONS", "-Xmx1g");
    for (sandbox, policy, queue) in &cases {
        sandbox.succeeds(&format!("sweep study.toml --out out --set scheduler.policy={policy}"));
        let class = if *policy == "fair" { "fair.FairScheduler" } else { "capacity.CapacityScheduler" };
        let site = format!(
            "<configuration><property><name>yarn.resourcemanager.scheduler.class</name>\
             <value>org.apache.hadoop.yarn.server.resourcemanager.scheduler.{class}</value></property></configuration>"
        );
        sandbox.write("out/yarn-site.xml", site);
        sandbox.write("out/script.json", json!({ "applications": [{ "queue": format!("root.{queue}") }] }).to_string());
        harness.arg(sandbox.path("out"));
    }
    let output = harness.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers = Vec::from_iter(serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten());
    assert_eq!(answers.len(), cases.len());
    for ((sandbox, policy, queue), answer) in cases.iter().zip(answers) {
        let (job, file) = (&answer["applications"][0], sandbox.read(&format!("out/{policy}-scheduler.xml")));
        println!("{policy}, {queue}: {answer}");
        let placed = job["queue"].as_str().unwrap_or_default().trim_start_matches("root.");
        assert!(answer["refusal"].is_null() && placed == queue, "{answer}\n{file}");
        if *policy == "capacity" {
            let key = format!("scheduler.queue.{queue}.share");
            let meant = 32768.0 * queues(&loaded(sandbox, "s.toml", &[(&key, "40")]))[queue].capacity;
            assert!((job["limits"][0].as_f64().unwrap() - meant).abs() <= 1024.0, "{meant}: {answer}\n{file}");
        }
    }
}
