//! `fair-scheduler.xml` and `capacity-scheduler.xml`.

use howdah::hadoop::Resources;
use howdah::hadoop::scheduler::{Order, QueueSettings};
use howdah::units::SimTime;

use super::queues::placed;
use super::*;

const YARN: &str = "cluster.resources=containers";

fn with_file(policy: &str, text: &str, given: &[&str]) -> Result<Loaded> {
    let toml = format!("[scheduler]\npolicy = '{policy}'\nallocation_file = 'queues.xml'\n{SORT}");
    try_load(folder(&[("queues.xml", text)]).path(), &toml, given)
}

/// The first line of `body` is line 2.
pub fn fair(body: &str, given: &[&str]) -> Result<Loaded> {
    with_file("fair", &format!("<allocations>\n{body}\n</allocations>"), given)
}

/// The first property is on line 2.
pub fn capacity(properties: &[(&str, &str)], given: &[&str]) -> Result<Loaded> {
    let text = xml(properties).replace("<name>", "<name>yarn.scheduler.capacity.");
    with_file("capacity", &text, &[given, &[YARN]].concat())
}

pub fn queue<'a>(loaded: &'a Loaded, name: &str) -> &'a QueueSettings {
    let scheduler = &loaded.scenario.scheduler;
    &scheduler.queues[scheduler.queue_names.iter().position(|other| other == name).unwrap()]
}

#[test]
fn mrv1_pools_are_read_with_their_defaults_and_sources() {
    let body = "<pool name='etl'><minMaps>20</minMaps><maxReduces>5</maxReduces><weight>2.5</weight>\n\
                <schedulingMode>FIFO</schedulingMode><minSharePreemptionTimeout>300</minSharePreemptionTimeout></pool>\n\
                <user name='hadoop'><maxRunningJobs>3</maxRunningJobs></user><poolMaxJobsDefault>50</poolMaxJobsDefault>\n\
                <fairSharePreemptionTimeout>600</fairSharePreemptionTimeout>";
    let loaded = fair(body, &["scheduler.preemption=true"]).unwrap();
    let etl = queue(&loaded, "etl");
    assert_eq!((etl.min_share[0].units, etl.max_share[1].units, etl.weight, etl.order), (20, 5, 2.5, Order::Fifo));
    assert_eq!([etl.min_share_timeout, etl.fair_share_timeout], [300, 600].map(|secs| Some(SimTime::secs(secs))));
    assert_eq!((queue(&loaded, "hadoop").max_jobs, loaded.scenario.scheduler.user_max_jobs["hadoop"]), (Some(50), 3));
    assert!(source(&loaded, "scheduler.queue.etl.order").ends_with("queues.xml:3"));

    let changed = fair(body, &["scheduler.queue.etl.weight=7"]).unwrap();
    assert_eq!((queue(&changed, "etl").weight, queue(&changed, "etl").order), (7.0, Order::Fifo));
    assert_warns(&changed, &["queues.xml:5", "preemption is off"]);
}

#[test]
fn yarn_queues_nest_and_follow_the_rules_of_placement() {
    let body = "<queue name='root'><queue name='dev'><maxResources>50%</maxResources><maxAMShare>-1.0f</maxAMShare>\n\
                <queue name='eng'><minResources>2048 mb,2vcores</minResources><aclSubmitApps>*</aclSubmitApps></queue>\n\
                <maxContainerAllocation>1%</maxContainerAllocation></queue></queue>\n\
                <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy><queuePlacementPolicy>\n\
                <rule name='specified' create='false'/><rule name='primaryGroup'/><rule name='default' queue='dev.eng'/>\n\
                </queuePlacementPolicy>";
    let loaded = fair(body, &[YARN, "workload.queue=other"]).unwrap();
    assert_eq!(placed(&loaded), ["dev.eng"]);
    assert_eq!(queue(&loaded, "dev").max_share[0], Resources { units: 819_200, vcores: 400 });
    let eng = queue(&loaded, "dev.eng");
    assert_eq!(
        (eng.min_share[0], eng.order, eng.max_master_share),
        (Resources { units: 2048, vcores: 2 }, Order::Drf, 1.0)
    );
    assert_warns(&loaded, &["queues.xml:5", "no groups"]);
    assert_warns(&loaded, &["`other` is not declared"]);
    assert_eq!(loaded.warnings.len(), 2);
}

#[test]
fn the_allocation_file_is_found_beside_the_site_files() {
    for (property, resources) in [("mapred.fairscheduler", "slots"), ("yarn.scheduler.fair", "containers")] {
        let site = xml(&[(&format!("{property}.allocation.file"), "/etc/hadoop/pools.xml")]);
        let given = ["scheduler.policy=fair", &format!("cluster.resources={resources}")];
        let files = [("mapred-site.xml", &*site), ("pools.xml", "<allocations><pool name='a'/></allocations>")];
        assert_eq!(try_site(&files, &given).unwrap().scenario.scheduler.queue_names, ["root", "a", "hadoop"]);
        assert_warns(&try_site(&files[..1], &given).unwrap(), &["mapred-site.xml:2", "no file"]);
    }
}

#[test]
fn a_wrong_allocation_file_is_refused_at_its_line() {
    let cases = [
        ("<pool name='a'></queue>", "malformed XML"),
        ("<pool/>", "has no name"),
        ("<pool name='a'><weight>-1</weight></pool>", "weight: must be from 0"),
        ("<queue name='a'><minResources>lots</minResources></queue>", "is not an amount"),
        ("<queue name='hadoop'><maxRunningApps>0</maxRunningApps></queue>", "limit of 0 running jobs"),
        ("<queue name='hadoop'><queue name='a'/></queue>", "not a leaf"),
        ("<queuePlacementPolicy><rule name='luck'/></queuePlacementPolicy>", "no rule of placement"),
        (&format!("{}{}", "<queue name='a'>".repeat(40), "</queue>".repeat(40)), "nest over 32 deep"),
    ];
    for (body, cause) in cases {
        assert_refused(fair(body, &[YARN]), &["queues.xml:2", cause]);
    }
    assert_refused(with_file("fair", "<configuration/>", &[]), &["queues.xml:1", "expected <allocations>"]);
    let closed = ["-Dmapred.fairscheduler.allow.undeclared.pools=false", "workload.queue=etk"];
    assert_refused(fair("<pool name='etl'/>", &closed), &["unknown queue `etk`", "queues.xml:2"]);
}

const NESTED: [(&str, &str); 9] = [
    ("root.queues", "prod, dev"),
    ("root.prod.capacity", "40"),
    ("root.dev.capacity", "60"),
    ("root.dev.maximum-capacity", "75"),
    ("root.dev.queues", "eng,science"),
    ("root.dev.eng.capacity", "50"),
    ("root.dev.science.capacity", "50"),
    ("root.dev.eng.user-limit-factor", "4"),
    ("maximum-applications", "30"),
];

#[test]
fn capacities_are_parts_of_the_parent() {
    let loaded =
        capacity(&NESTED, &["workload.queue=eng", "-Dyarn.scheduler.capacity.root.dev.eng.ordering-policy=fair"])
            .unwrap();
    let eng = queue(&loaded, "dev.eng");
    assert_eq!((eng.capacity, eng.max_capacity, eng.user_limit_factor), (0.3, 0.75, Some(4.0)));
    assert_eq!((eng.max_applications, eng.order, placed(&loaded)), (Some(9), Order::Fair, vec!["dev.eng"]));
    assert!(source(&loaded, "scheduler.queue.dev.max_capacity").ends_with("queues.xml:5"));
    assert_eq!((loaded.warnings.len(), loaded.not_modelled.len()), (0, 0));
    let many = capacity(&NESTED, &["workload.queue=eng", "workload.job.sort.count=10"]).unwrap();
    assert_warns(&many, &["`dev.eng` rejects a job", "holds 9"]);
}

#[test]
fn mrv1_capacities_are_flat_and_the_unset_share_the_rest() {
    let text =
        xml(&[("queue.a.capacity", "50"), ("queue.a.maximum-capacity", "-1"), ("default-supports-priority", "true")]);
    let text = text.replace("<name>", "<name>mapred.capacity-scheduler.");
    let loaded = with_file("capacity", &text, &["-Dmapred.queue.names=a,b,default"]).unwrap();
    assert_eq!(
        ["a", "b"].map(|name| (queue(&loaded, name).capacity, queue(&loaded, name).priorities)),
        [(0.5, true), (0.25, true)]
    );
    assert_eq!(placed(&loaded), ["default"]);
}

#[test]
fn a_capacity_file_of_either_form_counts_on_either_kind_of_cluster() {
    let nested = [
        ("root.queues", "a,b"),
        ("root.a.capacity", "75"),
        ("root.b.capacity", "25"),
        ("root.b.maximum-capacity", "50"),
        ("queue-mappings", "u:hadoop:b"),
    ];
    let flat = [("a.capacity", "75"), ("b.capacity", "25"), ("b.maximum-capacity", "50")];
    let files = [
        (xml(&nested).replace("<name>", "<name>yarn.scheduler.capacity."), "seed=1"),
        (xml(&flat).replace("<name>", "<name>mapred.capacity-scheduler.queue."), "workload.queue=b"),
    ];
    for (text, given) in files {
        for resources in ["cluster.resources=slots", YARN] {
            let loaded = with_file("capacity", &text, &[resources, given]).unwrap();
            let shares = ["a", "b"].map(|name| (queue(&loaded, name).capacity, queue(&loaded, name).max_capacity));
            assert_eq!((shares, placed(&loaded)), ([(0.75, 1.0), (0.25, 0.5)], vec!["b"]), "{resources}: {text}");
            assert!(loaded.not_modelled.is_empty());
        }
    }
}

#[test]
fn weights_divide_the_parents_capacity() {
    let mut weighted = NESTED;
    (weighted[5].1, weighted[6].1) = ("3w", "1.0w");
    let loaded = capacity(&weighted, &[]).unwrap();
    assert_eq!(["dev.eng", "dev.science"].map(|name| (queue(&loaded, name).capacity * 100.0).round()), [45.0, 15.0]);
}

#[test]
fn outside_the_legacy_mode_memory_goes_first_then_percentages_then_weights() {
    let mixed = [
        ("legacy-queue-mode.enabled", "false"),
        ("root.queues", "a,b,c,default"),
        ("root.a.capacity", "[memory=20480,vcores=4]"),
        ("root.b.capacity", "[memory=25%,vcores=25%]"),
        ("root.c.capacity", "2w"),
        ("root.default.capacity", "[memory=1w,vcores=1w]"),
    ];
    let loaded = capacity(&mixed, &["cluster.nodes=10", "-Dyarn.nodemanager.resource.memory-mb=10240"]).unwrap();
    assert_eq!(
        ["a", "b", "c", "default"].map(|name| (queue(&loaded, name).capacity * 100.0).round()),
        [20.0, 20.0, 40.0, 20.0]
    );
}

#[test]
fn children_may_all_have_no_capacity_and_every_ordering_policy_is_known() {
    let mut empty = NESTED;
    (empty[1].1, empty[2].1, empty[5].1, empty[6].1) = ("100", "0", "0", "0");
    assert_eq!(queue(&capacity(&empty, &[]).unwrap(), "dev.eng").capacity, 0.0);
    for (name, order) in [("fifo-for-pending-apps", Order::Fifo), ("org.apache.policy.FairOrderingPolicy", Order::Fair)]
    {
        let loaded = capacity(&[&NESTED[..], &[("root.prod.ordering-policy", name)]].concat(), &[]).unwrap();
        assert_eq!(queue(&loaded, "prod").order, order);
    }
}

#[test]
fn a_wrong_capacity_file_is_refused_at_its_line() {
    let in_release = |line: usize, value, flags: &[&str]| {
        let mut properties = NESTED;
        properties[line - 2].1 = value;
        capacity(&properties, flags)
    };
    let changed = |line, value| in_release(line, value, &[]);
    // Later releases accept these two.
    for (line, value, words) in [(5, "50", "below its capacity"), (2, "prod,dev,qa", "`qa` has no capacity")] {
        let place = format!("queues.xml:{line}");
        assert_refused(in_release(line, value, &["hadoop.version=3.0"]), &[&place, words]);
        assert_warns(&changed(line, value).unwrap(), &[&place, words]);
    }
    assert_refused(changed(8, "40"), &["queues.xml:8", "under `dev` add up to 90, not 100"]);
    assert_refused(changed(3, "forty"), &["queues.xml:3", "not a number"]);
    assert_refused(changed(3, "2w"), &["queues.xml:3", "a sibling has a percentage"]);
    assert_refused(changed(3, "[memory=10240,vcores=12]"), &["queues.xml:3", "absolute resources"]);
    assert_refused(changed(2, "prod,dev,prod"), &["queues.xml:2", "listed twice"]);
    assert_refused(capacity(&NESTED, &["workload.queue=prood"]), &["unknown queue `prood`", "queues.xml:2", "`prod`?"]);
    assert_refused(
        capacity(&NESTED, &["workload.queue=dev"]),
        &["`dev`, which is not a leaf", "queues.xml:6", "`dev.eng`"],
    );
}

#[test]
fn a_queue_of_type_parent_holds_no_job_even_without_children() {
    let body = "<queue name='users' type='parent'/>";
    assert_refused(fair(body, &[YARN, "workload.queue=users"]), &["`users`, which is not a leaf", "queues.xml:2"]);
    assert_eq!(placed(&fair(body, &[YARN, "workload.queue=users.ana"]).unwrap()), ["users.ana"]);
}

#[test]
fn absolute_capacities_are_parts_of_the_memory_and_shrink_to_fit() {
    let mut absolute = NESTED;
    (absolute[1].1, absolute[2].1) = ("[memory=20480,vcores=12]", "[memory=60Gi]");
    absolute[3].1 = "[vcores=80, memory=81920]";
    let parts = |nodes: &str, more: &str| {
        let loaded = capacity(&absolute, &["cluster.memory=10GiB", nodes, more]).unwrap();
        let [prod, eng] = ["prod", "dev.eng"].map(|name| queue(&loaded, name));
        [prod.capacity, eng.capacity, eng.max_capacity].map(|part| (part * 1000.0).round())
    };
    assert_eq!(parts("cluster.nodes=20", "seed=1"), [100.0, 150.0, 400.0]);
    let dominant = "-Dyarn.scheduler.capacity.resource-calculator=DominantResourceCalculator";
    assert_eq!(parts("cluster.nodes=4", dominant), [250.0, 375.0, 1000.0]);
    let narrow = capacity(&absolute, &[dominant, "scheduler.queue.dev.max_capacity=[memory=81920,vcores=1]"]);
    assert_refused(narrow, &["has a maximum of 1 vcores"]);

    assert_refused(capacity(&absolute, &["scheduler.queue.dev.max_capacity=1GiB"]), &["below its capacity (60 GiB)"]);
    absolute[1].1 = "[vcores=12]";
    assert_refused(capacity(&absolute, &[]), &["queues.xml:3", "no amount of memory"]);
}
