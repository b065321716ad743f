//! Generates synthetic configurations of the Fair scheduler.

use std::fmt::Display;

use super::case::Case;
use super::site::{GPU, Purpose, Site};

const PREFIX: &str = "yarn.scheduler.fair";

fn element(tag: &str, text: Option<impl Display>) -> String {
    text.map_or_else(String::new, |text| format!("<{tag}>{text}</{tag}>\n"))
}

pub fn generate(seed: u64, purpose: Purpose) -> Case {
    let mut site = Site::new(seed, purpose, "fair.FairScheduler");
    let interval = properties(&mut site);
    let is_drf = site.dice.chance(30);
    let mut body = children(&mut site, "root", 100, is_drf);
    let dice = &site.dice;
    if dice.chance(40) {
        body = format!("<queue name=\"root\">\n{body}</queue>\n");
    }
    let timeout = site.preempts.then(|| dice.maybe(85, &[5, 10, 30])).flatten();
    let defaults = [
        element("defaultQueueSchedulingPolicy", is_drf.then_some("drf")),
        element("queueMaxAMShareDefault", dice.maybe(25, &[0.1, 0.3, -1.0])),
        element("queueMaxAppsDefault", dice.maybe(8, &[2, 4])),
        element("userMaxAppsDefault", dice.maybe(8, &[1, 2])),
        element("queueMaxResourcesDefault", site.oddly(8).then(|| amount(&site, 60, true))),
        element("defaultFairSharePreemptionTimeout", timeout),
        element("defaultMinSharePreemptionTimeout", timeout.and(dice.maybe(50, &[5, 20]))),
        element("defaultFairSharePreemptionThreshold", timeout.and(dice.maybe(50, &[0.8, 1.0]))),
        dice.maybe(8, &["<user name=\"ana\"><maxRunningApps>1</maxRunningApps></user>\n"]).unwrap_or_default().into(),
        element("queuePlacementPolicy", site.oddly(70).then(|| rules(&site))),
    ];
    let (text, contenders) = (format!("<allocations>\n{body}{}</allocations>\n", defaults.concat()), site.contenders());
    site.finish(("fair-scheduler.xml", text), contenders, interval)
}

/// Gives the interval of preemption, in seconds.
fn properties(site: &mut Site) -> f64 {
    let (is_closed, dice) = (site.oddly(25), &site.dice);
    let mut set = |name: &str, value: Option<&str>| site.yarn_site.set_some(format!("{PREFIX}.{name}"), value);
    set("allow-undeclared-pools", is_closed.then_some("false"));
    set("user-as-default-queue", dice.maybe(25, &["false"]));
    set("assignmultiple", dice.maybe(40, &["true"]));
    set("dynamic.max.assign", dice.maybe(15, &["false"]));
    set("sizebasedweight", dice.maybe(10, &["true"]));
    set("reservable-nodes", dice.maybe(15, &["0.25", "0.5"]));
    let threshold = dice.maybe(35, &["0.3", "0.5", "1.0"]);
    set("locality.threshold.node", threshold);
    set("locality.threshold.rack", threshold);
    let interval = dice.pick(&[500, 500, 2000]);
    set("update-interval-ms", Some(&interval.to_string()));
    if site.preempts {
        set("preemption", Some("true"));
        set("waitTimeBeforeKill", dice.maybe(40, &["2000", "5000"]));
        set("preemption.cluster-utilization-threshold", dice.maybe(30, &["0.5", "0.7"]));
    }
    f64::from(interval) / 1000.0
}

/// This percentage of the cluster, in one of Hadoop's spellings.
fn amount(site: &Site, percent: u32, may_be_relative: bool) -> String {
    let [memory, vcores] = site.total(None).map(|all| (all * f64::from(percent) / 100.0) as u32);
    let (gpus, more) = (if site.has_gpus { format!(", {GPU}=2") } else { String::new() }, (percent + 10).min(100));
    match site.dice.within(1..=if may_be_relative { 8 } else { 5 }) {
        1 | 2 => format!("{memory} mb, {vcores} vcores"),
        3 => format!("{vcores}vcores,{memory}MB"),
        4 => format!("memory-mb={memory}, vcores={vcores}{gpus}"),
        5 if may_be_relative => format!("vcores={vcores}, memory-mb={memory}"),
        5 => format!("{memory} mb, 0 vcores"),
        6 => format!("{percent}%"),
        7 => format!("{percent}% memory, {more}% cpu"),
        _ => format!("vcores={more}%, memory-mb={percent}%"),
    }
}

/// The queues under one that has this percentage of the cluster.
fn children(site: &mut Site, path: &str, share: u32, is_drf: bool) -> String {
    let names = site.children_of(path);
    if !names.is_empty() {
        site.parents.push(path.into());
    }
    let percents = site.dice.split(names.len().max(1));
    let queue = |(name, percent): (&str, u32)| {
        let (path, share) = (format!("{path}.{name}"), share * percent / 100);
        let below = children(site, &path, share, is_drf);
        let is_open = below.is_empty() && name != "default" && site.dice.chance(12);
        let (dice, is_leaf) = (&site.dice, below.is_empty() && !is_open);
        let policies = if is_drf || site.oddly(10) { &["fifo", "fair", "drf"][..] } else { &["fifo", "fair"] };
        let settings = [
            element(
                "weight",
                dice.maybe(60, &[0.5, 1.0, 2.0, 3.0, 5.0]).map(|it| if site.oddly(4) { 0.0 } else { it }),
            ),
            element(
                "minResources",
                dice.chance(35).then(|| amount(site, share * dice.within(4..=12) / 10, site.oddly(20))),
            ),
            element("maxResources", dice.chance(30).then(|| amount(site, dice.within(25..=90), true))),
            element("maxChildResources", (!is_leaf && dice.chance(30)).then(|| amount(site, 30, true))),
            element("maxContainerAllocation", site.oddly(6).then_some("2048 mb, 2 vcores")),
            element("maxRunningApps", dice.maybe(10, &[1, 2])),
            element("maxAMShare", dice.maybe(20, &[0.1, 0.25, 0.8, -1.0]).filter(|_| is_leaf || site.oddly(10))),
            element("schedulingPolicy", dice.maybe(35, policies).filter(|_| is_leaf || site.oddly(10))),
            element("minSharePreemptionTimeout", dice.maybe(20, &[3, 15]).filter(|_| site.preempts)),
            element("fairSharePreemptionTimeout", dice.maybe(15, &[3, 20]).filter(|_| site.preempts)),
            element("fairSharePreemptionThreshold", dice.maybe(15, &[0.3, 0.9]).filter(|_| site.preempts)),
            element("allowPreemptionFrom", dice.maybe(10, &[false, false, true]).filter(|_| site.preempts)),
        ];
        let (tag, kind) = (dice.pick(&["queue", "queue", "pool"]), if is_open { " type=\"parent\"" } else { "" });
        if is_leaf {
            site.leaves.push(path);
        } else if is_open {
            site.open.push(path);
        }
        format!("<{tag} name=\"{name}\"{kind}>\n{}{below}</{tag}>\n", settings.concat())
    };
    names.into_iter().zip(percents).map(queue).collect()
}

fn rules(site: &Site) -> String {
    let dice = &site.dice;
    let rule = |name: &str, create: Option<bool>, queue: Option<String>, inside: &str| {
        let create = create.map_or_else(String::new, |create| format!(" create=\"{create}\""));
        let queue = queue.filter(|_| name == "default").map_or_else(String::new, |queue| format!(" queue=\"{queue}\""));
        format!("<rule name=\"{name}\"{create}{queue}>{inside}</rule>\n")
    };
    let any = || dice.maybe(60, &[true, false]);
    let parent = || {
        let name = dice.pick(&["default", "default", "primaryGroup", "secondaryGroupExistingQueue", "specified"]);
        rule(name, any(), Some(site.any_parent()), "")
    };
    // Hadoop refuses rules after one that always places a job.
    let passing = |_| match dice.within(1..=8) {
        1..=3 => rule("specified", any(), None, ""),
        4 => rule(dice.pick(&["user", "primaryGroup", "default"]), Some(false), Some(site.any_leaf()), ""),
        5 => rule("secondaryGroupExistingQueue", any(), None, ""),
        6 => rule("primaryGroup", Some(false), None, &rule("default", any(), Some(site.any_parent()), "")),
        _ => {
            let (name, create) = (dice.pick(&["nestedUserQueue", "user"]), any());
            let inside = std::iter::repeat_with(parent).find(|inside| {
                create == Some(false) || ["false", "spec", "second"].iter().any(|it| inside.contains(it))
            });
            rule(name, create, None, &inside.unwrap())
        }
    };
    let last = match dice.within(1..=6) {
        1 => rule(
            "nestedUserQueue",
            None,
            None,
            &rule(dice.pick(&["default", "primaryGroup"]), None, Some(site.any_parent()), ""),
        ),
        2 => rule(dice.pick(&["reject", "user", "primaryGroup"]), None, None, ""),
        _ => rule("default", None, dice.chance(60).then(|| site.any_leaf()), ""),
    };
    (0..dice.within(0..=3)).map(passing).chain([last]).collect()
}
