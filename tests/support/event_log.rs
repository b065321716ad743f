//! Writes synthetic Spark event logs. Times are seconds from the application's start.

use serde_json::{Value, json};

/// The application's start, in milliseconds from 1970.
const ORIGIN: i64 = 1_700_000_000_000;

fn at(seconds: f64) -> i64 {
    ORIGIN + (seconds * 1e3).round() as i64
}

#[derive(Clone)]
pub struct Log {
    pub events: Vec<Value>,
}

impl Log {
    /// An application on YARN with these executors, which each have a host of their own and register after 10 s.
    pub fn new(id: &str, executors: u32, cores: u32, properties: &[(&str, &str)]) -> Self {
        let mut log = Self { events: Vec::new() };
        let properties: serde_json::Map<_, _> = properties.iter().map(|&(name, it)| (name.into(), it.into())).collect();
        log.add("LogStart", json!({"Spark Version": "3.5.3"}));
        log.add("EnvironmentUpdate", json!({"Spark Properties": properties}));
        log.add("ApplicationStart", json!({"App Name": "report", "App ID": id, "Timestamp": at(0.0), "User": "ana"}));
        for executor in 0..executors {
            let info = json!({"Host": format!("worker{executor}"), "Total Cores": cores});
            let id = executor.to_string();
            log.add("ExecutorAdded", json!({"Timestamp": at(10.0), "Executor ID": id, "Executor Info": info}));
        }
        log
    }

    pub fn add(&mut self, kind: &str, fields: Value) -> &mut Self {
        let mut event = json!({"Event": format!("SparkListener{kind}")});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.events.push(event);
        self
    }

    pub fn start_job(&mut self, id: u32, time: f64, stages: &[Value]) -> &mut Self {
        self.add("JobStart", json!({"Job ID": id, "Submission Time": at(time), "Stage Infos": stages}))
    }

    pub fn end_job(&mut self, id: u32, time: f64) -> &mut Self {
        self.add("JobEnd", json!({"Job ID": id, "Completion Time": at(time), "Job Result": {"Result": "JobSucceeded"}}))
    }

    /// A stage's submission, its tasks and its completion with the last of them.
    pub fn run_stage(&mut self, stage: &Value, time: f64, tasks: impl IntoIterator<Item = Task>) -> &mut Self {
        let mut info = stage.clone();
        info["Submission Time"] = at(time).into();
        self.add("StageSubmitted", json!({"Stage Info": info}));
        let mut end = time;
        for Task { index, executor, start, finish, reason, metrics } in tasks {
            let task = json!({
                "Index": index, "Launch Time": at(start), "Finish Time": at(finish), "Executor ID": executor.to_string(),
                "Host": format!("worker{executor}"), "Locality": "PROCESS_LOCAL",
            });
            let (id, reason) = (&stage["Stage ID"], json!({"Reason": reason}));
            self.add(
                "TaskEnd",
                json!({"Stage ID": id, "Task End Reason": reason, "Task Info": task, "Task Metrics": metrics}),
            );
            end = end.max(finish);
        }
        info["Completion Time"] = at(end).into();
        self.add("StageCompleted", json!({"Stage Info": info}))
    }

    pub fn end(&mut self, time: f64) -> String {
        self.add("ApplicationEnd", json!({"Timestamp": at(time)})).text()
    }

    pub fn text(&self) -> String {
        self.events.iter().map(|event| format!("{event}\n")).collect()
    }
}

/// A stage that computes one RDD of this id and class.
pub fn stage(id: u32, tasks: u32, parents: &[u32], (rdd, class): (u32, &str)) -> Value {
    json!({"Stage ID": id, "Number of Tasks": tasks, "Parent IDs": parents, "RDD Info": [{"RDD ID": rdd, "Name": class}]})
}

#[derive(Clone)]
pub struct Task {
    pub index: u32,
    pub executor: u32,
    pub start: f64,
    pub finish: f64,
    pub reason: &'static str,
    pub metrics: Value,
}

impl Task {
    /// One that succeeds, and runs on its executor for all its time.
    pub fn new(index: u32, executor: u32, start: f64, finish: f64) -> Self {
        let metrics = json!({"Executor Run Time": at(finish) - at(start)});
        Self { index, executor, start, finish, reason: "Success", metrics }
    }

    pub fn with(mut self, metric: &str, value: impl Into<Value>) -> Self {
        self.metrics[metric] = value.into();
        self
    }

    pub fn reading(self, bytes: u64) -> Self {
        self.with("Input Metrics", json!({"Bytes Read": bytes}))
    }

    pub fn writing(self, bytes: u64) -> Self {
        self.with("Shuffle Write Metrics", json!({"Shuffle Bytes Written": bytes}))
    }

    pub fn fetching(self, bytes: u64, wait: f64) -> Self {
        self.with("Shuffle Read Metrics", json!({"Remote Bytes Read": bytes, "Fetch Wait Time": at(wait) - ORIGIN}))
    }
}

/// Waves of tasks from `start` on executors of one core. Each takes `time`, and those of the first wave `warm_up` more.
pub fn waves(count: u32, executors: u32, start: f64, time: f64, warm_up: f64) -> impl Iterator<Item = Task> {
    let edge = move |wave: u32| start + f64::from(wave) * time + if wave > 0 { warm_up } else { 0.0 };
    (0..count)
        .map(move |index| Task::new(index, index % executors, edge(index / executors), edge(index / executors + 1)))
}
