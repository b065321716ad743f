//! What MapReduce's histories show of their cluster. Replay and calibration both take it from here.
//!
//! | What | Comes from |
//! |---|---|
//! | YARN or MRv1 | ApplicationMasters or `mapreduce.framework.name`; setup and cleanup tasks |
//! | YARN's release | The properties that a configuration knows |
//! | A node's memory, or its slots | The most that a node held while tasks waited. If nodes differ, their mean. |
//! | The containers of a job with no configuration | How many of its tasks a full node ran, with and without its ApplicationMaster |
//! | The Capacity scheduler's locality delay | It was off if maps took room away from their input within two heartbeats. |
//! | Other properties of the daemons | The latest configuration that has them |

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::containers::{self, Containers, Rounding, Sizes, Tenant, USUAL_MASTER, USUAL_TASK};
use super::crowd::{MASTER, Span};
use super::finding::{Basis, Finding};
use super::loads::Loads;
use super::settings::{Inferred, has_conf, is_of_sls, own, used_mib};
use crate::conf::form::Form;
use crate::conf::properties::catalogue::*;
use crate::conf::properties::resource_types::{self, TYPED_MAP_MEMORY, TYPED_MASTER_MEMORY, TYPED_REDUCE_MEMORY};
use crate::conf::properties::schedulers::{CONTAINER_SCHEDULER, NODE_DELAY};
use crate::conf::properties::{Property, Scope, modelled};
use crate::stats::Sorted;
use crate::units::SimTime;
use crate::workload::history::{Locality, RecordedJob, TaskKind};

/// Hadoop's defaults.
const USUAL_SLOTS: u64 = 2;
const USUAL_VCORES: u32 = 8;
const USUAL_STEP_MIB: u32 = 1024;
const USUAL_HEARTBEAT_MS: u32 = 1000;

/// Under YARN an attempt starts with its container's process, so all of its launch but the messages is within it.
pub(crate) const CONTAINER_LAUNCH: SimTime = SimTime::millis(200);

const TASK_KINDS: [TaskKind; 2] = [TaskKind::Map, TaskKind::Reduce];

/// The first job of each origin.
#[derive(Default)]
pub(crate) struct Origins {
    pub yarn: Option<String>,
    pub job_tracker: Option<String>,
    pub sls: Option<String>,
}

/// The daemons' properties, under their newest names.
#[derive(Default)]
pub(crate) struct Daemons(BTreeMap<&'static str, String>);

impl Daemons {
    pub fn value<F: Form>(&self, property: &Property<F>) -> Option<F::Value> {
        property.form.parse(self.0.get(property.name())?.trim()).ok()
    }

    /// Whether the ResourceManager had the Fair scheduler.
    pub fn is_fair(&self) -> bool {
        self.value(&CONTAINER_SCHEDULER).is_some_and(|class| class.ends_with(".FairScheduler"))
    }

    fn rounding(&self) -> Rounding {
        let least = self.value(&MIN_MEMORY).unwrap_or(USUAL_STEP_MIB);
        let step = if self.is_fair() { self.value(&MEMORY_STEP).unwrap_or(USUAL_STEP_MIB) } else { least };
        Rounding { least: least.into(), step: step.into() }
    }
}

/// The host, start and end of a job's last ApplicationMaster.
type LastMaster = (String, SimTime, SimTime);

/// What is gathered while the jobs are read.
#[derive(Default)]
pub(crate) struct Evidence {
    origins: Origins,
    daemons: Daemons,
    /// Whether a configuration has the properties of Hadoop 3, of 2.6.5 and 2.7.3, and of any release of YARN.
    knows: [bool; 3],
    nodes: HashMap<String, u32>,
    slots: [Loads<u32>; 2],
    tenants: Vec<(Tenant, Option<LastMaster>)>,
    /// How long after another map's end on its host each map started there whose input was elsewhere.
    remote_waits: Vec<f64>,
}

impl Evidence {
    /// Gives a host of the cluster its number.
    pub fn node(&mut self, name: &str) -> u32 {
        self.nodes.get(name).copied().unwrap_or_else(|| {
            let number = self.nodes.len() as u32;
            self.nodes.insert(name.into(), number);
            number
        })
    }

    pub fn add(&mut self, record: &RecordedJob) {
        let has_setup = record.tasks.iter().any(|task| matches!(task.kind, TaskKind::Setup | TaskKind::Cleanup));
        let is_yarn =
            !has_setup && (!record.masters.is_empty() || own(record, &FRAMEWORK).is_some_and(|it| it == "yarn"));
        let origin = match is_yarn {
            true if is_of_sls(record) => Some(&mut self.origins.sls),
            true => Some(&mut self.origins.yarn),
            false => has_setup.then_some(&mut self.origins.job_tracker),
        };
        if let Some(first @ None) = origin {
            *first = Some(record.id.clone());
        }
        self.add_properties(record);

        let mut spans = Vec::new();
        for (task, kind) in (0..2).flat_map(|kind| record.tasks_of(TASK_KINDS[kind]).map(move |task| (task, kind))) {
            task.locations.iter().for_each(|location| _ = self.node(&location.host));
            for (place, attempt) in task.attempts.iter().enumerate() {
                let host = attempt.host.as_deref().map(|host| self.node(host));
                // A trace that gives only lengths starts every task with its job.
                let from = attempt.start.filter(|&start| start != record.submit);
                let (Some(host), Some(from), Some(until)) = (host, from, attempt.finish) else { continue };
                // A JobTracker may hear of a failure long after the slot was free again.
                if task.successful().is_some_and(|winner| std::ptr::eq(winner, attempt)) {
                    self.slots[kind].add(host, from, until, 1.0);
                }
                spans.extend(is_yarn.then_some(Span { host, from, until, kind, is_first: place == 0 }));
            }
        }
        if is_yarn {
            let end = record.finish.or(spans.iter().map(|span| span.until).max());
            let master = record.masters.last().zip(end).map(|(last, end)| (last.host.clone(), last.start, end));
            let tenant = Tenant { id: record.id.clone(), asked: asked(record), used: used_mib(record), spans };
            self.tenants.push((tenant, master));
            self.add_remote_waits(record);
        }
    }

    fn add_properties(&mut self, record: &RecordedJob) {
        for property in record.properties.keys().filter_map(|name| modelled(name)).filter(|it| it.scope != Scope::Job) {
            let value = record.property(property.names).filter(|value| !value.trim().is_empty());
            self.daemons.0.extend(value.map(|value| (property.names[0], value.to_owned())));
        }
        // A saved configuration has every default of its release, and so shows which properties that release knew.
        let has = |names| record.property(names).is_some();
        let is_saved = has_conf(record) && has(SLOWSTART.about.names);
        let knows = [has(HEAP_RATIO.about.names), has(UNCONDITIONAL_DELAY.about.names), is_saved];
        self.knows.iter_mut().zip(knows).for_each(|(any, this)| *any |= this);
    }

    fn add_remote_waits(&mut self, record: &RecordedJob) {
        let maps = || record.tasks_of(TaskKind::Map).filter_map(|task| Some((task, task.successful()?)));
        let ends: BTreeSet<_> = maps().filter_map(|(_, it)| Some((it.host.as_deref()?, it.finish?))).collect();
        let remote = maps().filter(|(task, it)| !task.locations.is_empty() && it.locality > Some(Locality::NodeLocal));
        self.remote_waits.extend(remote.filter_map(|(_, attempt)| {
            let (host, start) = (attempt.host.as_deref()?, attempt.start?);
            let &(_, freed) = ends.range((host, SimTime::ZERO)..=(host, start)).next_back()?;
            Some((start - freed).as_secs_f64())
        }));
    }

    pub fn conclude(self) -> Shown {
        let Self { origins, mut daemons, knows, nodes, slots: [maps, reduces], tenants, remote_waits } = self;
        resource_types::apply_to_recorded(&mut daemons.0);
        let slots = [(maps, &MAP_SLOTS), (reduces, &REDUCE_SLOTS)].map(|(loads, property)| {
            let configured = daemons.value(property).filter(|&slots| slots > 0).map(u64::from);
            let found = loads.held(1.0, nodes.len()).settle(configured, USUAL_SLOTS, "");
            Finding { value: found.value.min(MAX_SLOTS.into()), ..found }
        });
        let with_master = |(mut tenant, master): (Tenant, Option<(String, SimTime, SimTime)>)| {
            tenant.spans.extend(master.and_then(|(host, from, until)| {
                // The only host may go by two names.
                let host = nodes.get(&host).copied().or((nodes.len() == 1).then_some(0))?;
                Some(Span { host, from, until, kind: MASTER, is_first: true })
            }));
            tenant
        };
        let tenants: Vec<_> = tenants.into_iter().map(with_master).collect();
        let configured = daemons.value(&NODE_MEMORY).flatten().map(u64::from);
        let Containers { memory, inferred, largest } =
            containers::infer(&tenants, nodes.len(), configured, daemons.rounding());
        let scheduler = locality_delay(&daemons, remote_waits).into_iter().chain(vcores(&daemons, &tenants)).collect();
        let release = release(knows);
        Shown { origins, release, slots, memory, largest_container: largest, scheduler, daemons, containers: inferred }
    }
}

/// What a job asked for. One that has its configuration, or never ran, asked for the default where it names no size.
fn asked(record: &RecordedJob) -> Sizes {
    let is_whole = has_conf(record) || is_of_sls(record);
    let task = |typed, plain, options| {
        let heap = || own(record, options).unwrap_or_else(|| own(record, &CHILD_OPTIONS).flatten());
        let from_heap = || Some((heap()?.0 as f64 / own(record, &HEAP_RATIO)? / f64::from(1 << 20)).ceil() as u32);
        let plain: Option<Option<u32>> = own(record, plain);
        own(record, typed).or(plain.flatten()).or_else(from_heap).map(u64::from).or(is_whole.then_some(USUAL_TASK))
    };
    let master = own(record, &TYPED_MASTER_MEMORY).or(own(record, &MASTER_MEMORY));
    [
        task(&TYPED_MAP_MEMORY, &MAP_MEMORY, &MAP_OPTIONS),
        task(&TYPED_REDUCE_MEMORY, &REDUCE_MEMORY, &REDUCE_OPTIONS),
        master.map(u64::from).or(is_whole.then_some(USUAL_MASTER)),
    ]
}

fn release(knows: [bool; 3]) -> Finding<&'static str> {
    let measured = |release, evidence| Finding::new(release, Basis::Measured, evidence);
    match knows {
        [true, ..] => measured("3", "it has Hadoop 3's properties"),
        [_, true, _] => measured("2", "it has the properties of 2.6.5 and 2.7.3, and not those of Hadoop 3"),
        [.., true] => measured("2.6.0", "it lacks the properties of 2.6.5 and 2.7.3; earlier releases run alike"),
        _ => Finding::new("2", Basis::Assumed, "only a job's conf.xml tells the releases of YARN apart"),
    }
}

/// It is in the scheduler's own file, which no job sees. Without it, all but a tenth of the maps that run away from
/// their input wait at most for a heartbeat of the node and one of the master.
fn locality_delay(daemons: &Daemons, remote_waits: Vec<f64>) -> Option<Inferred> {
    let intervals = [&NODE_HEARTBEAT, &MASTER_HEARTBEAT].map(|it| daemons.value(it).unwrap_or(USUAL_HEARTBEAT_MS));
    let heartbeats = intervals.map(f64::from).iter().sum::<f64>() / 1e3;
    let is_off = Sorted::new(remote_waits)?.quantile(0.9) <= 1.1 * heartbeats && daemons.value(&NODE_DELAY).is_none();
    let evidence = "maps took free resources away from their input without a wait";
    is_off.then(|| (NODE_DELAY.name(), Finding::new("-1".into(), Basis::Measured, evidence)))
}

/// The Fair scheduler counts vcores, so a node had one for each container that it held.
fn vcores(daemons: &Daemons, tenants: &[Tenant]) -> Option<Inferred> {
    let mut loads = Loads::default();
    let spans = tenants.iter().filter(|_| daemons.is_fair()).flat_map(|tenant| &tenant.spans);
    spans.for_each(|span| loads.add(span.host, span.from, span.until, 1.0));
    let most = (loads.peak() as u32).min(MAX_CORES);
    let found = Finding::new(most.to_string(), Basis::Bounded, "a node held this many containers");
    (most > daemons.value(&NODE_VCORES).flatten().unwrap_or(USUAL_VCORES)).then_some((NODE_VCORES.name(), found))
}

/// What the histories show.
pub(crate) struct Shown {
    pub origins: Origins,
    /// As `hadoop.version` names it, if it is one of YARN.
    pub release: Finding<&'static str>,
    /// For maps and for reduces.
    pub slots: [Finding<u64>; 2],
    /// What a node offers to containers, and the largest of those, in MiB.
    pub memory: Finding<u64>,
    pub largest_container: u64,
    /// The properties that the scheduler's behaviour shows.
    pub scheduler: Vec<Inferred>,
    pub daemons: Daemons,
    containers: BTreeMap<String, Sizes>,
}

impl Shown {
    /// The sizes that the job with this id lacks.
    pub fn containers(&self, id: &str) -> impl Iterator<Item = Inferred> {
        let sizes = self.containers.get(id).copied().unwrap_or_default();
        let names = [MAP_MEMORY.name(), REDUCE_MEMORY.name(), MASTER_MEMORY.name()];
        names.into_iter().zip(sizes).filter_map(|(name, size)| {
            Some((
                name,
                Finding::new(size?.to_string(), Basis::Assumed, "only the number of containers on a node shows"),
            ))
        })
    }
}
