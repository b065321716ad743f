//! Synthetic histories of map-only jobs under YARN, whose maps ran in even waves and which have no configuration.

use serde_json::{Value, json};

pub const MIB: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Waves {
    pub id: &'static str,
    pub submit: f64,
    /// How many maps each host ran at once. The first also has the ApplicationMaster.
    pub at_once: &'static [u32],
    pub waves: u32,
    /// Of each map: its seconds, those that it computed, and what it read.
    pub length: f64,
    pub cpu: f64,
    pub bytes: u64,
}

impl Waves {
    pub const USUAL: Self =
        Self { id: "a", submit: 0.0, at_once: &[3, 3], waves: 5, length: 25.0, cpu: 23.0, bytes: 128 * MIB };

    /// From its submission to its end. A second passes between two waves.
    pub fn seconds(self) -> f64 {
        5.0 + f64::from(self.waves) * (self.length + 1.0)
    }

    pub fn job(self) -> Value {
        let hosts: Vec<_> = (0..self.at_once.len()).map(|host| format!("host{host}")).collect();
        let places = || hosts.iter().zip(self.at_once).flat_map(|(host, &count)| (0..count).map(move |_| host));
        let starts = (0..self.waves).map(|wave| self.submit + 6.0 + f64::from(wave) * (self.length + 1.0));
        let map = |(index, (start, host)): (usize, (f64, &String))| {
            let attempt = json!({
                "status": "succeeded", "host": host, "start_s": start, "finish_s": start + self.length,
                "counters": { "hdfs_read": self.bytes, "cpu_s": self.cpu },
            });
            json!({ "kind": "map", "index": index, "locations": hosts, "attempts": [attempt] })
        };
        let tasks: Vec<_> =
            starts.flat_map(|start| places().map(move |host| (start, host))).enumerate().map(map).collect();
        json!({
            "id": self.id, "status": "succeeded", "submit_s": self.submit, "launch_s": self.submit + 4.0,
            "finish_s": self.submit + self.seconds(), "input_bytes": self.bytes * tasks.len() as u64,
            "masters": [{ "host": hosts[0], "start_s": self.submit + 2.0 }], "tasks": tasks,
        })
    }
}
