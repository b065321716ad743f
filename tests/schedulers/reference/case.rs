//! A folder of Hadoop's files with a script of applications, as the harness and as Howdah take it.

use std::fmt::{Display, Write};
use std::fs;
use std::path::Path;

use howdah::scenario::{Loaded, Overrides, load_str};
use serde::{Deserialize, Deserializer, Serialize};

/// The fields of the harness's `Script.java`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Script {
    pub nodes: Vec<NodeGroup>,
    pub nodes_per_rack: u32,
    pub input_nodes: u32,
    pub applications: Vec<Application>,
    pub seconds: u32,
    pub period: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
}

#[derive(Debug, Clone, Serialize)]
pub struct NodeGroup {
    pub count: u32,
    pub memory: u32,
    pub vcores: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: u32,
    pub label: Option<&'static str>,
    pub exclusive: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Application {
    pub name: String,
    pub user: &'static str,
    pub queue: String,
    pub priority: Option<u32>,
    pub label: Option<&'static str>,
    pub master_label: Option<&'static str>,
    pub submit: f64,
    pub master_memory: u32,
    pub memory: u32,
    pub vcores: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: u32,
    pub tasks: u32,
    pub seconds: u32,
    pub replicas: u32,
}

/// A line of the harness's output.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    /// That of the case which it answers.
    #[serde(default)]
    pub checksum: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub applications: Vec<Outcome>,
}

/// The fields of the harness's `Submitted.java`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<String>,
    /// Only the words of [`REASONS`] are kept.
    #[serde(skip_serializing_if = "String::is_empty", deserialize_with = "reason")]
    pub rejection: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<[u64; 4]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub preempted: Vec<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub locality: [u32; 3],
    #[serde(skip_serializing_if = "is_default")]
    pub masters: u32,
}

/// Hadoop's reasons to reject a job that Howdah runs with a warning.
pub const REASONS: [&str; 3] = ["unknown queue", "ambiguous queue", "is prohibited"];

fn reason<'de, D: Deserializer<'de>>(text: D) -> Result<String, D::Error> {
    let text = String::deserialize(text)?;
    Ok(REASONS.into_iter().find(|reason| text.contains(reason)).unwrap_or_default().into())
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The properties of one of Hadoop's files.
#[derive(Default)]
pub struct PropertyFile(String);

impl PropertyFile {
    pub fn set(&mut self, name: impl Display, value: impl Display) {
        writeln!(self.0, "<property><name>{name}</name><value>{value}</value></property>").unwrap();
    }

    pub fn set_some(&mut self, name: impl Display, value: Option<impl Display>) {
        if let Some(value) = value {
            self.set(name, value);
        }
    }

    pub fn into_xml(self) -> String {
        format!("<configuration>\n{}</configuration>\n", self.0)
    }
}

pub struct Case {
    pub name: String,
    pub files: Vec<(&'static str, String)>,
    pub script: Script,
    /// The time between two rounds of preemption, in seconds.
    pub preemption_interval: f64,
}

impl Case {
    fn texts(&self) -> impl Iterator<Item = (&str, String)> {
        self.files.iter().cloned().chain([("script.json", serde_json::to_string(&self.script).unwrap())])
    }

    pub fn checksum(&self) -> u32 {
        crc32fast::hash(self.texts().map(|(_, text)| text).collect::<String>().as_bytes())
    }

    /// Writes all that the harness reads, and the same script as a scenario.
    pub fn write(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        let scenario = ("scenario.toml", self.toml(&self.script.applications));
        self.texts().chain([scenario]).for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }

    /// Loads the folder that it was written to, with only these applications.
    pub fn load(&self, folder: &Path, applications: &[Application]) -> Result<Loaded, String> {
        let overrides = Overrides::default().with_seed(self.script.seed.unwrap_or(1).into());
        load_str(&self.toml(applications), &self.name, folder, &overrides).map_err(|error| error.to_string())
    }

    pub fn toml(&self, applications: &[Application]) -> String {
        let Script { nodes, nodes_per_rack, input_nodes, seconds: end, .. } = &self.script;
        let count: u32 = nodes.iter().map(|group| group.count).sum();
        let mut toml = format!(
            "network.hosts_per_rack = {nodes_per_rack}\n[hadoop]\nversion = '3.5.0'\nconf_dir = '.'\n\
             mapreduce.map.speculative = false\n"
        );
        if (1..count).contains(input_nodes) {
            let share = f64::from(*input_nodes) / f64::from(count);
            writeln!(toml, "[cluster]\nplacement = 'skewed'\nskewed_nodes = {share}\nskewed_replicas = 1").unwrap();
        }
        for NodeGroup { count, label, exclusive, .. } in nodes {
            writeln!(toml, "[[cluster.group]]\nnodes = {count}").unwrap();
            label.inspect(|label| writeln!(toml, "label = '{label}'\nexclusive = {exclusive}").unwrap());
        }
        for application in applications {
            let Application { name, user, queue, submit, master_memory, memory, vcores, tasks, seconds, .. } =
                application;
            let mut keys = vec![format!(
                "[[workload.job]]\nname = '{name}'\nuser = '{user}'\nqueue = '{queue}'\nsubmit = '{submit} s'\n\
                 maps = {tasks}\nmap_time = '{seconds} s'\nhadoop.yarn.app.mapreduce.am.resource.mb = {master_memory}\n\
                 hadoop.mapreduce.map.memory.mb = {memory}\nhadoop.mapreduce.map.cpu.vcores = {vcores}"
            )];
            keys.extend((*end > 0).then(|| format!("kill_at = '{end} s'")));
            let gpus = application.gpus;
            keys.extend((gpus > 0).then(|| format!("hadoop.'mapreduce.map.resource.yarn.io/gpu' = {gpus}")));
            keys.extend(application.priority.map(|priority| format!("priority = '{priority}'")));
            let labels = [("job", application.label), ("job.am", application.master_label)];
            for (whose, label) in labels {
                keys.extend(label.map(|label| format!("hadoop.mapreduce.{whose}.node-label-expression = '{label}'")));
            }
            if let replicas @ 1.. = application.replicas {
                keys.push(format!("input = '{tasks} MiB'\nhadoop.dfs.blocksize = '1m'"));
                keys.push(format!("hadoop.dfs.replication = {replicas}"));
            }
            writeln!(toml, "{}", keys.join("\n")).unwrap();
        }
        toml
    }
}
