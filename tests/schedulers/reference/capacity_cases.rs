//! Generates synthetic configurations of the Capacity scheduler.

use serde_json::json;

use super::case::{Application, Case, NodeGroup, PropertyFile};
use super::site::{GPU, GROUPS, JOB_NAMES, Purpose, Site, USERS};

const PREFIX: &str = "yarn.scheduler.capacity";
const LABEL: &str = "fast";

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Percent,
    Weight,
    Absolute,
    /// Each resource in a form of its own.
    Vector,
}

struct Generator {
    site: Site,
    file: PropertyFile,
    is_legacy: bool,
    is_absolute: bool,
    /// The leaves that may use the label.
    labelled: Vec<String>,
}

pub fn generate(seed: u64, purpose: Purpose) -> Case {
    let site = Site::new(seed, purpose, "capacity.CapacityScheduler");
    let (is_legacy, is_absolute) = (site.dice.chance(65), site.dice.chance(25));
    let mut it = Generator { site, file: PropertyFile::default(), is_legacy, is_absolute, labelled: Vec::new() };
    let interval = it.whole_scheduler();
    let scale = f64::from(it.site.dice.pick(&[70, 100, 100, 130])) / 100.0;
    let total = it.site.total(None).map(|amount| amount * scale);
    it.queue("root", total, it.site.nodes.len() > 1);
    if it.site.oddly(70) {
        it.mappings();
    }
    let contenders = it.contenders();
    it.site.finish(("capacity-scheduler.xml", it.file.into_xml()), contenders, interval)
}

impl Generator {
    /// Gives the interval of preemption, in seconds.
    fn whole_scheduler(&mut self) -> f64 {
        let Site { dice, yarn_site, nodes, preempts, .. } = &mut self.site;
        let mut set = |name: &str, value: Option<&str>| self.file.set_some(format!("{PREFIX}.{name}"), value);
        set("legacy-queue-mode.enabled", (!self.is_legacy).then_some("false"));
        let dominant = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";
        set("resource-calculator", dice.maybe(35, &[dominant]));
        set("schedule-asynchronously.enable", dice.maybe(60, &["false"]));
        set("maximum-am-resource-percent", dice.maybe(70, &["0.2", "0.3", "0.5"]));
        set("user-limit-factor", dice.maybe(40, &["2", "10", "-1"]));
        set("minimum-user-limit-percent", dice.maybe(10, &["25", "50"]));
        set("node-locality-delay", dice.maybe(30, &["-1", "3", "20"]));
        set("rack-locality-additional-delay", dice.maybe(15, &["5", "20"]));
        set("per-node-heartbeat.maximum-offswitch-assignments", dice.maybe(20, &["2", "10"]));
        set("user.max-parallel-apps", dice.maybe(5, &["2"]));
        set("user.ana.max-parallel-apps", dice.maybe(5, &["1"]));
        yarn_site.set_some("yarn.cluster.max-application-priority", dice.maybe(25, &[5]));
        if dice.chance(20) {
            let (count, exclusive) = (nodes[0].count / 3, dice.chance(60));
            nodes[0].count -= count;
            nodes.push(NodeGroup { count, label: Some(LABEL), exclusive, ..nodes[0] });
            yarn_site.set("yarn.node-labels.enabled", true);
        }
        let interval = dice.pick(&[1000, 3000, 3000]);
        if *preempts {
            yarn_site.set("yarn.resourcemanager.scheduler.monitor.enable", true);
            let start = "yarn.resourcemanager.monitor.capacity.preemption";
            yarn_site.set(format!("{start}.monitoring_interval"), interval);
            yarn_site.set_some(format!("{start}.max_wait_before_kill"), dice.maybe(50, &[3000, 6000, 10_000]));
            yarn_site.set_some(format!("{start}.total_preemption_per_round"), dice.maybe(50, &[0.2, 0.5]));
            yarn_site.set_some(format!("{start}.natural_termination_factor"), dice.maybe(60, &[0.5, 1.0]));
            yarn_site.set_some(format!("{start}.max_ignored_over_capacity"), dice.maybe(30, &[0.0, 0.25]));
        }
        f64::from(interval) / 1000.0
    }

    fn absolute(&self, [memory, vcores]: [f64; 2]) -> String {
        let (dice, gib) = (&self.site.dice, (memory / 1024.0) as u32);
        let memory = if dice.chance(25) && gib > 0 { format!("{gib}Gi") } else { (memory as u32).to_string() };
        let gpus = if self.site.has_gpus { format!(",{GPU}=0") } else { String::new() };
        format!("[memory={memory},vcores={}{gpus}]", vcores as u32)
    }

    fn capacity(&self, form: Form, percent: u32, amount: [f64; 2]) -> String {
        let dice = &self.site.dice;
        let part = |amount: f64| {
            dice.pick(&[format!("{percent}%"), format!("{}w", percent.div_ceil(10)), (amount as u32).to_string()])
        };
        match form {
            Form::Percent => format!("{percent}{}", dice.pick(&["", ".0"])),
            Form::Weight => format!("{}w", f64::from(percent) / 10.0),
            Form::Absolute => self.absolute(amount),
            Form::Vector => {
                let gpus = if self.site.has_gpus { format!(", {GPU}={percent}%") } else { String::new() };
                format!("[memory={}, vcores={}{gpus}]", part(amount[0]), part(amount[1]))
            }
        }
    }

    fn maximum(&self, form: Form, percent: u32, amount: [f64; 2]) -> String {
        let dice = &self.site.dice;
        let most = if self.site.oddly(5) { percent.max(20) - 5 } else { dice.within(percent.max(40)..=100) };
        match form {
            _ if dice.chance(10) => "-1".into(),
            Form::Absolute if dice.chance(85) => {
                self.absolute(amount.map(|it| it * f64::from(dice.within(12..=20)) / 10.0))
            }
            Form::Vector if !self.site.has_gpus => format!("[memory={most}%,vcores={}%]", dice.within(50..=100)),
            _ => most.to_string(),
        }
    }

    fn queue(&mut self, path: &str, amount: [f64; 2], is_labelled: bool) {
        let (children, start) = (self.site.children_of(path), format!("{PREFIX}.{path}"));
        let dice = &self.site.dice;
        let family = if self.is_absolute { Form::Absolute } else { dice.pick(&[Form::Percent, Form::Weight]) };
        let may_open = !self.is_legacy || !self.is_absolute && (family == Form::Weight || children.is_empty());
        let opens = may_open && !path.ends_with("default") && dice.chance(20) || self.site.oddly(2);
        let is_managed = !opens && children.is_empty() && !path.ends_with("default") && self.site.oddly(15);
        if path != "root" {
            self.file.set_some(format!("{start}.state"), self.site.oddly(3).then_some("STOPPED"));
            self.file.set_some(format!("{start}.maximum-allocation-mb"), self.site.oddly(6).then_some(2048));
            self.file.set_some(format!("{start}.max-parallel-apps"), dice.maybe(8, &[1, 2]));
            self.file.set_some(format!("{start}.disable_preemption"), dice.maybe(8, &[true]));
        }
        if opens || is_managed {
            self.templates(path, amount, is_managed);
            self.site.open.push(path.into());
        } else if children.is_empty() {
            self.leaf(&start);
            if is_labelled {
                let usual = self.site.dice.maybe(35, &[LABEL]);
                self.file.set_some(format!("{start}.default-node-label-expression"), usual);
                self.labelled.push(path.into());
            }
            return self.site.leaves.push(path.into());
        }
        self.site.parents.push(path.into());
        if !children.is_empty() {
            self.children(path, &children, family, amount, is_labelled);
        }
    }

    fn children(&mut self, path: &str, names: &[&str], family: Form, amount: [f64; 2], is_labelled: bool) {
        let dice = &self.site.dice;
        self.file.set(format!("{PREFIX}.{path}.queues"), names.join(","));
        let by_priority = dice.chance(10);
        self.file.set_some(format!("{PREFIX}.{path}.ordering-policy"), by_priority.then_some("priority-utilization"));
        let mut percents = dice.split(names.len());
        if names.len() > 1 && self.site.oddly(8) {
            percents[0] += std::mem::take(&mut percents[1]) + if self.site.oddly(20) { 5 } else { 0 };
        }
        let of_label = dice.split(dice.within(1..=names.len() as u32) as usize);
        for (index, (name, percent)) in names.iter().zip(percents).enumerate() {
            let (dice, start) = (&self.site.dice, format!("{PREFIX}.{path}.{name}"));
            let forms = [family, family, Form::Percent, Form::Weight, Form::Absolute, Form::Vector];
            let form = if self.is_legacy && !self.site.oddly(1) { family } else { dice.pick(&forms) };
            let own = amount.map(|amount| amount * f64::from(percent) / 100.0);
            if percent > 0 || dice.chance(50) {
                self.file.set(format!("{start}.capacity"), self.capacity(form, percent, own));
            }
            let most = dice.chance(35).then(|| self.maximum(form, percent.min(100), own));
            self.file.set_some(format!("{start}.maximum-capacity"), most);
            self.file.set_some(format!("{start}.priority"), by_priority.then(|| dice.within(0..=2)));
            let share = of_label.get(index).copied().filter(|_| is_labelled);
            if let Some(percent) = share {
                let depth = f64::from(path.matches('.').count() as u32);
                let own =
                    self.site.total(Some(LABEL)).map(|all| all * f64::from(percent) / 100.0 / (1.0 + 4.0 * depth));
                let start = format!("{start}.accessible-node-labels");
                self.file.set_some(&start, dice.maybe(70, &[LABEL]));
                self.file.set(format!("{start}.{LABEL}.capacity"), self.capacity(form, percent, own));
                let most = (form != Form::Absolute && dice.chance(25)).then(|| dice.within(percent.max(50)..=100));
                self.file.set_some(format!("{start}.{LABEL}.maximum-capacity"), most);
            } else if is_labelled {
                self.file.set(format!("{start}.accessible-node-labels"), " ");
            }
            self.queue(&format!("{path}.{name}"), own, share.is_some());
        }
    }

    fn leaf(&mut self, start: &str) {
        let dice = &self.site.dice;
        let mut set = |name: &str, value: Option<&str>| self.file.set_some(format!("{start}.{name}"), value);
        set("user-limit-factor", dice.maybe(55, &["1.5", "2", "4", "10", "-1", "0.5"]));
        set("minimum-user-limit-percent", dice.maybe(45, &["10", "25", "34", "50"]));
        set("maximum-am-resource-percent", dice.maybe(20, &["0.1", "0.25", "0.5"]));
        set("ordering-policy", dice.maybe(30, &["fair", "fair", "fifo"]));
        set("default-application-priority", dice.maybe(5, &["2"]));
        set("user-settings.bo.weight", dice.maybe(6, &["0.5", "1.0"]));
        set("maximum-applications", self.site.oddly(6).then_some("2"));
    }

    fn templates(&mut self, path: &str, amount: [f64; 2], is_managed: bool) {
        let (dice, start) = (&self.site.dice, format!("{PREFIX}.{path}"));
        let percent = dice.pick(&[25, 40, 60]);
        let own = amount.map(|amount| amount * f64::from(percent) / 100.0);
        if is_managed {
            let form = if self.is_absolute { Form::Absolute } else { Form::Percent };
            self.file.set(format!("{start}.auto-create-child-queue.enabled"), true);
            self.file.set(format!("{start}.leaf-queue-template.capacity"), self.capacity(form, percent, own));
            self.file.set_some(format!("{start}.leaf-queue-template.maximum-capacity"), dice.maybe(30, &[70, 100]));
            return self.leaf(&format!("{start}.leaf-queue-template"));
        }
        self.file.set(format!("{start}.auto-queue-creation-v2.enabled"), true);
        let depth = self.site.oddly(15).then(|| dice.pick(&[1, 3]));
        self.file.set_some(format!("{start}.auto-queue-creation-v2.maximum-queue-depth"), depth);
        let any_sibling = start.rsplit_once('.').filter(|_| path != "root").map(|(above, _)| format!("{above}.*"));
        for owner in [Some(start.clone()), Some(format!("{start}.*")), any_sibling].into_iter().flatten() {
            for kind in ["template", "leaf-template", "parent-template"] {
                let (dice, template) = (&self.site.dice, format!("{owner}.auto-queue-creation-v2.{kind}"));
                if dice.chance(if owner == start { 40 } else { 12 }) {
                    let form = if self.is_legacy { Form::Weight } else { dice.pick(&[Form::Weight, Form::Percent]) };
                    let capacity = dice.chance(60).then(|| self.capacity(form, dice.pick(&[10, 20, 30]), own));
                    self.file.set_some(format!("{template}.capacity"), capacity);
                    self.file.set_some(format!("{template}.maximum-capacity"), dice.maybe(35, &[60, 80]));
                    if kind == "leaf-template" {
                        self.leaf(&template);
                    }
                }
            }
        }
    }

    fn mappings(&mut self) {
        let (site, dice) = (&self.site, &self.site.dice);
        let variable = || dice.pick(&["%user", "%user", "%primary_group", "%secondary_group", "%application"]);
        let target = || match dice.within(1..=8) {
            1..=2 => site.any_leaf(),
            3 => variable().into(),
            4 => format!("{}.%user", dice.pick(&["%primary_group", "%secondary_group"])),
            5 => format!("{}.%primary_group.%user", site.any_parent()),
            _ => format!("{}.{}", site.any_parent(), variable()),
        };
        self.file.set_some(format!("{PREFIX}.queue-mappings-override.enable"), dice.maybe(35, &[true]));
        if dice.chance(50) {
            let mapping = |_| match dice.within(1..=3) {
                1 => format!("g:{}:{}", dice.pick(&GROUPS), target()),
                2 => format!("u:{}:{}", dice.pick(&USERS), target()),
                _ => format!("u:%user:{}", target()),
            };
            let mappings: Vec<_> = (0..dice.within(1..=3)).map(mapping).collect();
            self.file.set(format!("{PREFIX}.queue-mappings"), mappings.join(","));
            let by_name = dice.maybe(25, &["sort", "etl", "%application"]).map(|name| format!("{name}:{}", target()));
            return self.file.set_some("yarn.scheduler.queue-placement-rules.app-name", by_name);
        }
        let rule = |_| {
            let (kind, matches) = match dice.within(1..=6) {
                1 => ("group", dice.pick(&GROUPS)),
                2 => ("application", dice.pick(&JOB_NAMES)),
                3 => ("user", dice.pick(&USERS)),
                _ => ("user", "*"),
            };
            let policies = "specified reject defaultQueue user user primaryGroup secondaryGroup primaryGroupUser \
                            secondaryGroupUser applicationName setDefaultQueue custom";
            let policy = dice.pick(&policies.split_whitespace().collect::<Vec<_>>());
            let mut rule = json!({ "type": kind, "matches": matches, "policy": policy });
            let optional = [
                ("parentQueue", dice.chance(65).then(|| json!(site.any_parent()))),
                ("value", (policy == "setDefaultQueue").then(|| json!(site.any_leaf()))),
                ("customPlacement", (policy == "custom").then(|| json!(target()))),
                ("create", dice.maybe(30, &[json!(true), json!(false)])),
                ("fallbackResult", dice.maybe(50, &["skip", "skip", "placeDefault", "reject"]).map(|it| json!(it))),
            ];
            optional
                .into_iter()
                .filter_map(|(key, value)| Some((key, value?)))
                .for_each(|(key, value)| rule[key] = value);
            rule
        };
        self.file.set(format!("{PREFIX}.mapping-rule-format"), "json");
        let rules: Vec<_> = (0..dice.within(1..=4)).map(rule).collect();
        self.file.set(format!("{PREFIX}.mapping-rule-json"), json!({ "rules": rules }));
    }

    fn contenders(&self) -> Vec<Application> {
        let (dice, mut applications) = (&self.site.dice, self.site.contenders());
        for application in &mut applications {
            application.priority = dice.maybe(25, &[1, 3]);
            if self.labelled.contains(&application.queue) {
                application.label = dice.maybe(40, &[LABEL]);
                application.master_label = dice.maybe(15, &[LABEL]);
            }
        }
        applications
    }
}
