//! Fair's rules of placement and Capacity's mappings, against what Hadoop's own rules do.

use super::queue_files::{capacity, fair, queue};
use super::queues::placed;
use super::*;

const YARN: &str = "cluster.resources=containers";

/// Flags for a job of this user that asks for this queue.
fn job(user: &str, queue: &str) -> [String; 2] {
    [format!("workload.job.sort.user={user}"), format!("workload.queue={queue}")]
}

#[test]
fn default_means_no_queue_and_only_its_whole_path_insists() {
    let jobs = "workload.job = [{ user = 'bo', queue = 'default' }, { user = 'bo', queue = 'root.default' }]";
    let loaded = load(jobs, &[YARN, "scheduler.policy=fair"]);
    assert_eq!(placed(&loaded), ["bo", "default"]);
    assert_warns(&loaded, &["go in the queue `bo`", "`root.default`"]);
    // Fair declares a `default` of its own only until Hadoop 3.4.
    for (release, second) in [("hadoop.version=3.3", "default"), ("hadoop.version=3.4", "bo")] {
        let flags = [YARN, release, "scheduler.policy=fair", "scheduler.placement=specified-if-declared,user"];
        assert_eq!(placed(&load(jobs, &flags)), ["bo", second]);
    }
    let without = [YARN, "scheduler.queue.etl.capacity=100", "workload.queue=default"];
    assert_refused(try_load(Path::new("."), SORT, &without), &["unknown queue `default`"]);
}

#[test]
fn a_nested_rule_of_fair_passes_a_job_on_where_hadoops_does() {
    let queues = "<queue name='teams'><queue name='bo'/></queue><queue name='leaf'/>";
    // The rule's own `create`, its parent rule, the user, the queue that is asked for, and the outcome.
    let cases = [
        ("true", "name='default' queue='teams'", "c.y", "", "teams.c_dot_y"),
        ("false", "name='default' queue='teams'", "cy", "", "rest"),
        ("false", "name='default' queue='root.teams'", "bo", "", "teams.bo"),
        ("true", "name='default' queue='leaf'", "cy", "", "rest"),
        ("true", "name='default' queue='new'", "cy", "", "new.cy"),
        ("true", "name='default' queue='new' create='false'", "cy", "", "rest"),
        ("true", "name='specified' create='false'", "cy", "teams", "teams.cy"),
        ("true", "name='specified'", "cy", "leaf", "rest"),
        ("true", "name='specified'", "cy", "default", "rest"),
        ("true", "name='primaryGroup'", "cy", "", "rest"),
    ];
    for (name, (create, parent, user, asked, expected)) in
        ["user", "nestedUserQueue"].into_iter().flat_map(|name| cases.map(|case| (name, case)))
    {
        let rules =
            format!("<rule name='{name}' create='{create}'><rule {parent}/></rule><rule name='default' queue='rest'/>");
        let [user, asked] = job(user, asked);
        let loaded =
            fair(&format!("{queues}<queuePlacementPolicy>{rules}</queuePlacementPolicy>"), &[YARN, &user, &asked]);
        assert_eq!(placed(&loaded.unwrap()), [expected], "{rules}");
    }
    let absent = "<rule name='default' queue='absent' create='false'/><rule name='user'/>";
    assert_eq!(
        placed(&fair(&format!("<queuePlacementPolicy>{absent}</queuePlacementPolicy>"), &[YARN]).unwrap()),
        ["hadoop"]
    );
}

const QUEUES: [(&str, &str); 9] = [
    ("root.queues", "default,batch,own,made"),
    ("root.default.capacity", "1w"),
    ("root.batch.capacity", "1w"),
    ("root.own.capacity", "1w"),
    ("root.own.queues", "bo"),
    ("root.own.bo.capacity", "1w"),
    ("root.made.capacity", "1w"),
    ("root.made.auto-queue-creation-v2.enabled", "true"),
    ("root.made.auto-queue-creation-v2.leaf-template.maximum-capacity", "40"),
];

fn mapped(more: &[(&str, &str)], user: &str, asked: &str) -> Result<Loaded> {
    let [user, asked] = job(user, asked);
    capacity(&[&QUEUES, more].concat(), &[&user, &asked])
}

#[test]
fn the_first_mapping_that_matches_decides_for_a_job_that_names_no_queue() {
    let cases = [
        ("u:cy:batch", "false", "cy", "default", "batch"),
        ("u:cy:batch", "false", "cy", "root.default", "default"),
        ("u:cy:batch", "false", "cy", "bo", "own.bo"),
        ("u:cy:batch", "true", "cy", "bo", "batch"),
        ("u:cy:batch", "true", "di", "bo", "own.bo"),
        ("u:%user:own.%user", "false", "bo", "", "own.bo"),
        ("u:%user:own.%user, u:cy:batch", "false", "cy", "", "default"),
        ("u:bo:%user", "false", "bo", "", "own.bo"),
        ("g:staff:batch, u:%user:made.%user", "false", "cy", "", "made.cy"),
    ];
    for (mappings, overrides, user, asked, expected) in cases {
        let more = [("queue-mappings", mappings), ("queue-mappings-override.enable", overrides)];
        assert_eq!(placed(&mapped(&more, user, asked).unwrap()), [expected], "{mappings} for {user} in {asked}");
    }
    assert_refused(mapped(&[("queue-mappings", "u:cy:botch")], "cy", ""), &["mapped to the unknown queue `botch`"]);
    let by_name = capacity(&QUEUES, &["-Dyarn.scheduler.queue-placement-rules.app-name=grep:bo,sort:batch"]);
    assert_eq!(placed(&by_name.unwrap()), ["batch"]);
}

#[test]
fn json_rules_match_fall_back_and_reject() {
    let rules = r#"{"rules": [
        {"type": "group", "matches": "staff", "policy": "reject"},
        {"type": "user", "matches": "eve", "policy": "user", "parentQueue": "root.own", "fallbackResult": "reject"},
        {"type": "user", "matches": "*", "policy": "user", "parentQueue": "root.own"},
        {"type": "user", "matches": "cy", "policy": "custom", "customPlacement": "root.made.%user.%application"},
        {"type": "user", "matches": "di", "policy": "setDefaultQueue", "value": "root.batch"},
        {"type": "user", "matches": "*", "policy": "user", "parentQueue": "made", "create": false,
         "fallbackResult": "placeDefault"}]}"#;
    let json = [("mapping-rule-format", "json"), ("mapping-rule-json", rules)];
    for (user, expected) in [("bo", "own.bo"), ("cy", "made.cy.sort"), ("di", "batch"), ("flo", "default")] {
        assert_eq!(placed(&mapped(&json, user, "").unwrap()), [expected]);
    }
    assert_refused(mapped(&json, "eve", ""), &["give job `sort` no queue"]);
    assert_warns(&mapped(&json, "bo", "").unwrap(), &["queues.xml:12", "no groups"]);
    assert_warns(&mapped(&json[1..], "bo", "").unwrap(), &["only if mapping-rule-format is json"]);
    assert_refused(mapped(&[json[0], ("mapping-rule-json", "{")], "bo", ""), &["queues.xml:12", "the mapping rules"]);
}

#[test]
fn a_file_of_json_rules_is_found_beside_the_site_files() {
    let more = [("mapping-rule-format", "json"), ("mapping-rule-json-file", "/etc/hadoop/rules.json")];
    let site = xml(&[&QUEUES[..], &more].concat()).replace("<name>", "<name>yarn.scheduler.capacity.");
    let rules = r#"{"rules": [{"type": "application", "matches": "sort", "policy": "user", "parentQueue": "made"}]}"#;
    let files = [("yarn-site.xml", "<configuration/>"), ("capacity-scheduler.xml", &*site), ("rules.json", rules)];
    assert_eq!(placed(&try_site(&files, &[YARN]).unwrap()), ["made.hadoop"]);
    assert_refused(try_site(&files[..2], &[YARN]), &["capacity-scheduler.xml:12", "no file `rules.json`"]);
}

#[test]
fn a_queue_is_made_from_its_parents_template_and_nowhere_else() {
    let loaded = mapped(&[], "cy", "root.made.cy").unwrap();
    let made = queue(&loaded, "made.cy");
    assert_eq!((made.capacity, made.max_capacity, made.user_limit_factor), (0.25, 0.4, None));
    assert_eq!(loaded.warnings, [""; 0]);
    assert_refused(mapped(&[], "cy", "root.own.cy"), &["unknown queue `own.cy`"]);
    assert_refused(mapped(&[], "cy", "made"), &["not a leaf"]);

    let managed = [
        ("root.queues", "p"),
        ("root.p.capacity", "100"),
        ("root.p.auto-create-child-queue.enabled", "true"),
        ("root.p.leaf-queue-template.capacity", "30"),
        ("queue-mappings", "u:%user:p.%user"),
    ];
    let loaded = capacity(&managed, &[]).unwrap();
    assert_eq!((queue(&loaded, "p.hadoop").capacity, queue(&loaded, "p.hadoop").user_limit_factor), (0.3, Some(1.0)));

    let body = "<queue name='p' type='parent'><maxChildResources>8192 mb, 4 vcores</maxChildResources></queue>";
    assert_eq!(queue(&fair(body, &[YARN, "workload.queue=p.x"]).unwrap(), "p.x").max_share[0].units, 8192);
}
