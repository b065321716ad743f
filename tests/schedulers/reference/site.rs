//! What the generated cases of both schedulers share: users, nodes, a tree of names, and applications.

use super::case::{Application, Case, NodeGroup, PropertyFile, Script};
use super::dice::Dice;

pub const USERS: [&str; 4] = ["ana", "bo", "cy", "d.lee"];
pub const GROUPS: [&str; 5] = ["eng", "ops", "bi", "staff", "dev"];
const MEMBERS: &str = "ana=eng,ops;bo=ops;cy=staff,bi,eng;d.lee=bi,dev";
pub const JOB_NAMES: [&str; 8] = ["sort", "etl", "grep", "ml", "join", "scan", "rank", "load"];
/// Some are also the names of users, groups and jobs, so that rules find them.
const QUEUE_NAMES: [&str; 10] = ["etl", "adhoc", "prod", "dev", "ml", "bi", "ana", "bo", "eng", "ops"];
pub const GPU: &str = "yarn.io/gpu";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Any configuration, even a wrong one, with applications that are only submitted.
    Placement,
    /// A configuration that is meant to work, with applications that want more than there is.
    Contention,
}

pub struct Site {
    pub dice: Dice,
    pub purpose: Purpose,
    pub yarn_site: PropertyFile,
    pub nodes: Vec<NodeGroup>,
    pub has_gpus: bool,
    pub preempts: bool,
    /// Whole paths. Queues can be made under the `open` parents.
    pub leaves: Vec<String>,
    pub parents: Vec<String>,
    pub open: Vec<String>,
}

impl Site {
    pub fn new(seed: u64, purpose: Purpose, scheduler: &str) -> Self {
        let (dice, mut yarn_site) = (Dice::new(seed), PropertyFile::default());
        let count = if purpose == Purpose::Placement { dice.within(20..=40) } else { dice.within(6..=12) };
        let (memory, vcores) = dice.pick(&[(8192, 8), (12288, 8), (16384, 16), (10240, 12)]);
        let class = format!("org.apache.hadoop.yarn.server.resourcemanager.scheduler.{scheduler}");
        yarn_site.set("yarn.resourcemanager.scheduler.class", class);
        yarn_site.set("yarn.nodemanager.resource.memory-mb", memory);
        yarn_site.set("yarn.nodemanager.resource.cpu-vcores", vcores);
        let has_gpus = purpose == Purpose::Placement && dice.chance(15);
        yarn_site.set_some("yarn.resource-types", has_gpus.then_some(GPU));
        let preempts = dice.chance(50);
        let nodes = vec![NodeGroup { count, memory, vcores, gpus: 0, label: None, exclusive: true }];
        Self { dice, purpose, yarn_site, nodes, has_gpus, preempts, leaves: vec![], parents: vec![], open: vec![] }
    }

    /// True with this chance where odd and wrong configurations are wanted, and otherwise never.
    pub fn oddly(&self, percent: u32) -> bool {
        self.purpose == Purpose::Placement && self.dice.chance(percent)
    }

    /// The memory and vcores of a partition.
    pub fn total(&self, label: Option<&str>) -> [f64; 2] {
        let group = self.nodes.iter().find(|group| group.label == label).unwrap();
        [group.memory, group.vcores].map(|each| f64::from(each * group.count))
    }

    pub fn children_of(&self, path: &str) -> Vec<&'static str> {
        let dice = &self.dice;
        let count = match path.matches('.').count() {
            0 => dice.within(2..=if self.purpose == Purpose::Placement { 4 } else { 3 }),
            1 if dice.chance(35) => dice.within(1..=3),
            2 if self.oddly(15) => 2,
            _ => 0,
        };
        let mut names = dice.several(count, &QUEUE_NAMES);
        if path == "root" && dice.chance(75) || count > 0 && self.oddly(5) {
            names[0] = "default";
        }
        names
    }

    /// A queue as people name it: whole, without the root, or by its last part.
    pub fn spell(&self, path: &str) -> String {
        match self.dice.within(1..=4) {
            1 => path.trim_start_matches("root.").into(),
            2 => path.rsplit('.').next().unwrap().into(),
            _ => path.into(),
        }
    }

    pub fn any_leaf(&self) -> String {
        self.spell(&self.dice.pick(&[&self.leaves[..], &["root.default".into()]].concat()))
    }

    pub fn any_parent(&self) -> String {
        let is_open = !self.open.is_empty() && self.dice.chance(70);
        self.spell(&self.dice.pick(if is_open { &self.open } else { &self.parents }))
    }

    fn submissions(&self) -> Vec<Application> {
        let dice = &self.dice;
        let application = |(name, number): (&str, u32)| Application {
            name: name.into(),
            user: dice.pick(&USERS),
            queue: match dice.within(1..=20) {
                1..=8 => "default".into(),
                9..=14 => self.any_leaf(),
                15..=17 => format!("{}.{}", self.any_parent(), dice.pick(&["new", "ana", "new.deep", "eng"])),
                18 => self.any_parent(),
                _ => dice.pick(&["new", "root.default", "ana"]).into(),
            },
            label: dice.maybe(30, &self.nodes).and_then(|group| group.label),
            submit: f64::from(number) / 10.0,
            master_memory: dice.pick(&[1024, 1536, 1536, 3072]),
            memory: 1024,
            vcores: 1,
            tasks: 1,
            seconds: 5,
            ..Application::default()
        };
        JOB_NAMES.into_iter().zip(0..).map(application).collect()
    }

    /// The first takes the cluster before the others come. Most want more than they can get until the end.
    pub fn contenders(&self) -> Vec<Application> {
        let dice = &self.dice;
        let made = self.open.iter().flat_map(|parent| ["x", "y"].map(|name| format!("{parent}.{name}")));
        let queues = dice.several(dice.within(2..=4), &self.leaves.iter().cloned().chain(made).collect::<Vec<_>>());
        let (is_even, has_input) = (dice.chance(35), dice.chance(35));
        let application = |(name, number): (&str, u32)| {
            let is_hog = self.preempts && number < 2;
            Application {
                name: name.into(),
                user: dice.pick(&USERS[..3]),
                queue: queues.get(number as usize).cloned().unwrap_or_else(|| dice.pick(&queues)),
                submit: if number == 0 { 0.3 } else { f64::from(number * 80 + dice.within(50..=120)) / 10.0 },
                master_memory: dice.pick(&[1024, 1536]),
                memory: if is_even { 1024 } else { dice.pick(&[1024, 1024, 2048, 2048, 3072, 4096]) },
                vcores: if is_even { 1 } else { dice.pick(&[1, 1, 1, 2]) },
                tasks: if number > 0 && dice.chance(20) { dice.within(2..=12) } else { 1500 },
                seconds: if is_hog { 1000 } else { dice.within(20..=45) },
                replicas: if has_input { dice.within(1..=3) } else { 0 },
                ..Application::default()
            }
        };
        JOB_NAMES.into_iter().zip(0..dice.within(3..=7)).map(application).collect()
    }

    /// `contenders` are used only for contention.
    pub fn finish(self, file: (&'static str, String), contenders: Vec<Application>, preemption_interval: f64) -> Case {
        let count: u32 = self.nodes.iter().map(|group| group.count).sum();
        let (applications, seconds) = match self.purpose {
            Purpose::Placement => (self.submissions(), 0),
            Purpose::Contention => (contenders, 300),
        };
        let has_input = applications.iter().any(|application| application.replicas > 0);
        let input_nodes = if has_input { self.dice.pick(&[count, count / 2]) } else { 0 };
        let mut core_site = PropertyFile::default();
        core_site.set("hadoop.user.group.static.mapping.overrides", MEMBERS);
        let nodes_per_rack = count.div_ceil(self.dice.within(2..=3));
        Case {
            name: String::new(),
            files: vec![("core-site.xml", core_site.into_xml()), ("yarn-site.xml", self.yarn_site.into_xml()), file],
            script: Script {
                nodes: self.nodes,
                nodes_per_rack,
                input_nodes,
                applications,
                seconds,
                period: 50,
                seed: None,
            },
            preemption_interval,
        }
    }
}
