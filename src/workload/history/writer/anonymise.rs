//! Replaces the names of a workload's jobs, users, hosts and racks, so that it can be passed on.
//!
//! A new name is a number, and owes nothing to the letters of the old one. Hosts, racks and queues are simulated in the
//! order of their names, so the numbers keep that order. They can be given only once every name is known, and until
//! then the jobs wait in a file that has no name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::ops::Bound::{Excluded, Unbounded};

use crate::conf::gate::is_plain;
use crate::conf::properties::catalogue::QUEUE;
use crate::conf::properties::{may_hold_names, modelled};
use crate::workload::history::{Host, RecordedJob};
use crate::{Error, Result};

/// Queues whose names mean something to Hadoop.
const RESERVED: [&str; 2] = ["root", "default"];

/// Takes a workload's jobs and hosts, and gives them back under new names.
pub(super) struct Anonymiser {
    jobs: BufWriter<File>,
    hosts: Vec<Host>,
    seen: Seen,
}

impl Anonymiser {
    pub fn new() -> Result<Self> {
        let jobs = BufWriter::new(tempfile::tempfile().map_err(temporary)?);
        Ok(Self { jobs, hosts: Vec::new(), seen: Seen::default() })
    }

    pub fn add_job(&mut self, mut job: RecordedJob) -> Result<()> {
        job.properties.retain(|name, value| may_stay(name, value));
        each_name(&mut job, |kind, name| self.seen.add(kind, name));
        serde_json::to_writer(&mut self.jobs, &job).map_err(|error| temporary(error.into()))?;
        self.jobs.write_all(b"\n").map_err(temporary)
    }

    pub fn add_host(&mut self, host: Host) {
        self.seen.add(Kind::Host, &host.name);
        self.seen.add(Kind::Rack, &host.rack);
        self.hosts.push(host);
    }

    pub fn kept_queues(&self) -> Vec<String> {
        self.seen.queue_parts().1.into_iter().filter(|name| !RESERVED.contains(&name.as_str())).collect()
    }

    pub fn finish(self) -> Result<(Vec<Host>, impl Iterator<Item = Result<RecordedJob>>)> {
        let (mut names, mut hosts) = (NewNames::of(self.seen), self.hosts);
        for host in &mut hosts {
            names.replace(Kind::Host, &mut host.name);
            names.replace(Kind::Rack, &mut host.rack);
        }
        let mut file = self.jobs.into_inner().map_err(|error| temporary(error.into()))?;
        file.rewind().map_err(temporary)?;
        let jobs = BufReader::new(file).lines().map(move |line| {
            let mut job = serde_json::from_str(&line.map_err(temporary)?).map_err(|error| temporary(error.into()))?;
            each_name(&mut job, |kind, name| names.replace(kind, name));
            Ok(job)
        });
        Ok((hosts, jobs))
    }
}

/// Any other property may hold a name: in a list of queues, a class, a variable or its own name.
fn may_stay(name: &str, value: &str) -> bool {
    let is_nameless = is_plain(value) || value.starts_with("org.apache.");
    modelled(name).is_some_and(|property| is_nameless || !may_hold_names(property) && !value.contains("${"))
}

fn temporary(source: io::Error) -> Error {
    Error::Io { path: std::env::temp_dir(), source }
}

#[derive(Clone, Copy)]
enum Kind {
    JobId,
    JobName,
    User,
    Queue,
    Host,
    Rack,
}

/// Visits every name that a line of a workload file can hold.
fn each_name(job: &mut RecordedJob, mut visit: impl FnMut(Kind, &mut String)) {
    let mut each = |kind, name: Option<&mut String>| name.into_iter().for_each(|name| visit(kind, name));
    each(Kind::JobId, Some(&mut job.id));
    each(Kind::JobName, job.name.as_mut());
    each(Kind::User, job.user.as_mut());
    each(Kind::Queue, job.queue.as_mut());
    QUEUE.about.names.iter().for_each(|&name| each(Kind::Queue, job.properties.get_mut(name)));
    job.masters.iter_mut().for_each(|master| each(Kind::Host, Some(&mut master.host)));
    if let Some(run) = &mut job.spark {
        each(Kind::Queue, job.properties.get_mut("spark.yarn.queue"));
        run.executors.iter_mut().for_each(|executor| each(Kind::Host, executor.host.as_mut()));
        run.jobs.iter_mut().for_each(|job| each(Kind::JobName, job.pool.as_mut()));
    }
    for task in &mut job.tasks {
        for location in &mut task.locations {
            each(Kind::Host, Some(&mut location.host));
            each(Kind::Rack, location.rack.as_mut());
        }
        for attempt in &mut task.attempts {
            each(Kind::Host, attempt.host.as_mut());
            each(Kind::Rack, attempt.rack.as_mut());
        }
    }
}

#[derive(Default)]
struct Seen {
    /// As they are spelt in a queue's name.
    users: BTreeSet<String>,
    queues: BTreeSet<String>,
    hosts: BTreeSet<String>,
    racks: BTreeSet<String>,
}

impl Seen {
    fn add(&mut self, kind: Kind, name: &str) {
        let (names, name) = match kind {
            Kind::JobId | Kind::JobName => return,
            Kind::User => (&mut self.users, &*as_queue(name)),
            Kind::Queue => (&mut self.queues, name),
            Kind::Host => (&mut self.hosts, name),
            Kind::Rack => (&mut self.racks, name),
        };
        if !names.contains(name) {
            names.insert(name.into());
        }
    }

    /// The parts of queues' names that are named after a user, and the others. Those stay, so that the cluster's
    /// scheduler files still apply.
    fn queue_parts(&self) -> (BTreeSet<String>, BTreeSet<String>) {
        // Of `ana.lee@EXAMPLE.ORG`, a queue is likely to have only `ana` or `lee`.
        let short_names = self.users.iter().filter_map(|user| user.split(['@', '/']).next());
        let users: BTreeSet<_> = short_names.flat_map(words).collect();
        let (mut personal, mut kept) = (BTreeSet::new(), BTreeSet::from(RESERVED.map(String::from)));
        for queue in &self.queues {
            let mut parent = "";
            for part in queue.split('.').map(str::trim).filter(|part| !part.is_empty()) {
                let is_personal = matches!(parent, "user" | "users") || words(part).any(|word| users.contains(&word));
                let is_personal = (is_personal || self.users.contains(part)) && !RESERVED.contains(&part);
                if is_personal { &mut personal } else { &mut kept }.insert(part.into());
                parent = part;
            }
        }
        kept.retain(|part| !personal.contains(part));
        (personal, kept)
    }
}

/// YARN's spelling of a user's name in that of a queue.
fn as_queue(user: &str) -> String {
    user.replace('.', "_dot_")
}

fn words(name: &str) -> impl Iterator<Item = String> {
    name.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1 && *word != "dot").map(str::to_lowercase)
}

struct NewNames {
    /// Nothing follows the order of these two, so they are numbered as they come.
    job_ids: HashMap<String, usize>,
    job_names: HashMap<String, usize>,
    /// A queue that is named after a user stays so.
    users: BTreeMap<String, String>,
    kept_queues: BTreeSet<String>,
    hosts: BTreeMap<String, String>,
    racks: BTreeMap<String, String>,
}

impl NewNames {
    fn of(seen: Seen) -> Self {
        let (personal, kept_queues) = seen.queue_parts();
        let users = numbered(&seen.users | &personal, |user, number| name_among(&kept_queues, user, number));
        let hosts = numbered(seen.hosts, |_, number| format!("host{number}"));
        let racks = numbered(seen.racks, |_, number| format!("/rack{number}"));
        Self { job_ids: HashMap::new(), job_names: HashMap::new(), users, kept_queues, hosts, racks }
    }

    fn replace(&mut self, kind: Kind, name: &mut String) {
        let number_in = |known: &mut HashMap<String, usize>| {
            let next = known.len() + 1;
            *known.entry(name.clone()).or_insert(next)
        };
        *name = match kind {
            Kind::JobId => format!("job{:07}", number_in(&mut self.job_ids)),
            Kind::JobName => format!("name{}", number_in(&mut self.job_names)),
            Kind::User => self.users[&as_queue(name)].clone(),
            Kind::Queue => {
                let parts = name.split('.').map(str::trim).map(|part| match self.users.get(part) {
                    Some(user) if !self.kept_queues.contains(part) => user,
                    _ => part,
                });
                parts.collect::<Vec<_>>().join(".")
            }
            Kind::Host => self.hosts[name].clone(),
            Kind::Rack => self.racks[name].clone(),
        };
    }
}

/// Gives `new_name` each name with its number. The numbers are of one length, so that they sort as the names do.
fn numbered(names: BTreeSet<String>, new_name: impl Fn(&str, &str) -> String) -> BTreeMap<String, String> {
    let digits = names.len().to_string().len();
    let pair = |(name, number): (String, usize)| (name.clone(), new_name(&name, &format!("{number:0digits$}")));
    names.into_iter().zip(1..).map(pair).collect()
}

/// `user` and the number, with whatever must come before that to give it the place of `old` among the `kept` names.
fn name_among(kept: &BTreeSet<String>, old: &str, number: &str) -> String {
    let below = kept.range::<str, _>((Unbounded, Excluded(old))).next_back().map_or("", String::as_str);
    let above = kept.range::<str, _>((Excluded(old), Unbounded)).next();
    let letters = ('a'..='z').chain('A'..='Z').chain('0'..='9').map(|letter| format!("{letter}-user"));
    let mut stems = ["user".into()].into_iter().chain(letters).chain([format!("{below}-user")]);
    // The stem must fit with any number, so that all the names between two kept ones share it.
    let fits = |stem: &String| below < stem.as_str() && above.is_none_or(|above| format!("{stem}:") < *above);
    stems.find(fits).unwrap_or_else(|| format!("{below}!user")) + number
}
