//! The tasks that one job asks for, and which of them suits a node best.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::parking::Parked;
use super::room::request_size;
use super::{ContainerId, JobView, MasterState, RequestKind, TaskCounts};
use crate::engine::state::{Cell, Queue, Step, Table};
use crate::hadoop::events::Ask;
use crate::hadoop::plan::{JobPlan, MapsByPlace};
use crate::hadoop::{Cluster, JobConf, Locality, Resources, TaskKind};
use crate::units::{Bytes, HostId, SimTime};

/// Since when a job has been passing nodes over: the time, and the count of offers then.
pub(super) type WaitingSince = (SimTime, u64);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Standing {
    /// Whether maps, and reduces, may run.
    pub open: [bool; 2],
    pub running: [u32; 2],
    /// Maps that wait and care where they run, and reduces that have not yet run.
    pub fresh: [u32; 2],
    pub master: Option<(ContainerId, SimTime)>,
    /// Between the loss of a master and the job's asking for another.
    pub masterless: bool,
    pub last_locality: Option<Locality>,
    pub waiting_since: Option<WaitingSince>,
    pub parked: Option<Parked>,
    /// Whether its waiting maps are counted among those that nodes are wanted for.
    pub advertised: bool,
    pub started: bool,
    /// Since when it has had maps waiting and none running, while its reduces hold containers.
    pub starved_since: Option<SimTime>,
    /// The maps that preempted reduces have made room for. Headroom counts room that no task can use, on silent nodes
    /// and in fragments, so ramp-up alone would hand that room back to the reduces.
    pub maps_owed: u32,
}

/// Which of a job's requests a grant answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pick {
    Master,
    Fresh(TaskKind, u32),
    Retry(TaskKind),
    Backup(TaskKind),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Demand {
    pub view: Cell<JobView>,
    pub standing: Cell<Standing>,
    taken: Table<bool>,
    /// How far each list of maps is known to be taken: those of the nodes, then of the racks, then that of all.
    cursors: Table<u32>,
    pub retries: [Queue<u32>; 2],
    /// Each with the node that it must not run on.
    pub backups: [Queue<(u32, HostId)>; 2],
    pub plan: Arc<JobPlan>,
}

crate::rewindable!(Demand { view, standing, taken, cursors, retries, backups } constant { plan });

impl Demand {
    pub fn new(cluster: &Cluster, plan: Arc<JobPlan>, now: SimTime) -> Self {
        let submission = plan.submission(cluster);
        let size = |kind| request_size(cluster, &submission.conf, kind).1;
        let tasks = |total, kind| TaskCounts { total, waiting: 0, running: 0, size: size(kind) };
        let view = JobView {
            id: plan.id,
            queue: submission.queue,
            user: submission.user,
            priority: submission.job.priority,
            submitted: now,
            maps: tasks(plan.maps, RequestKind::Map),
            reduces: tasks(plan.reduces, RequestKind::Reduce),
            master: if cluster.uses_containers() { MasterState::Waiting } else { MasterState::NotNeeded },
            master_size: if cluster.uses_containers() { size(RequestKind::Master) } else { Resources::NONE },
            last_locality: Locality::NodeLocal,
            is_parked: false,
            retries_map: false,
        };
        Self {
            view: Cell::new(view),
            standing: Cell::new(Standing { fresh: [plan.maps, plan.reduces], ..Standing::default() }),
            taken: vec![false; plan.maps as usize].into(),
            cursors: vec![0; plan.by_node.len() + plan.by_rack.len() + 1].into(),
            retries: Default::default(),
            backups: Default::default(),
            plan,
        }
    }

    /// The heap of a map and of a reduce.
    #[inline]
    pub fn heaps(&self, cluster: &Cluster) -> [Bytes; 2] {
        let conf = &self.plan.submission(cluster).conf;
        [conf.map.heap, conf.reduce.heap]
    }

    pub fn ask(&mut self, step: Step, cluster: &Cluster, ask: Ask) {
        match ask {
            Ask::Master => self.standing.get_mut(step).masterless = false,
            Ask::Maps => self.standing.get_mut(step).open[0] = true,
            Ask::Reduces => self.standing.get_mut(step).open[1] = true,
            Ask::Again(TaskKind::Map, map) => self.put_back(step, cluster, map),
            Ask::Again(kind, task) | Ask::Retry(kind, task) => self.retries[kind as usize].push(step, task),
            Ask::Backup(kind, task, avoid) => self.backups[kind as usize].push(step, (task, avoid)),
        }
    }

    #[inline]
    pub fn is_waiting(&self, map: u32) -> bool {
        !self.taken[map as usize]
    }

    /// Attempts that the job needs, leaving out backups.
    #[inline]
    pub fn needed(&self, kind: TaskKind) -> u32 {
        let kind = kind as usize;
        let is_open = self.standing.open[0] && self.standing.open[kind];
        if is_open { self.standing.fresh[kind] + self.retries[kind].len() as u32 } else { 0 }
    }

    /// The job as a policy should now see it. `headroom` is asked only when reduces must ramp up.
    pub fn current_view(&self, conf: &JobConf, headroom: impl FnOnce(&JobView) -> Resources) -> JobView {
        let (mut view, standing) = (*self.view, &*self.standing);
        for (kind, tasks) in [(TaskKind::Map, &mut view.maps), (TaskKind::Reduce, &mut view.reduces)] {
            let backups = if standing.open[0] { self.backups[kind as usize].len() as u32 } else { 0 };
            tasks.running = standing.running[kind as usize];
            let allowed = conf.of(kind).running_limit.map_or(u32::MAX, |limit| limit.saturating_sub(tasks.running));
            tasks.waiting = (self.needed(kind) + backups).min(allowed);
        }
        view.last_locality = standing.last_locality.unwrap_or(Locality::NodeLocal);
        view.retries_map = !self.retries[0].is_empty();
        if view.master != MasterState::NotNeeded {
            let waits = standing.master.is_none() && !standing.masterless;
            view.master = if waits { MasterState::Waiting } else { MasterState::Running };
            if standing.maps_owed > 0 && self.needed(TaskKind::Map) > 0 {
                view.reduces.waiting = 0;
            } else if view.reduces.waiting > 0 && self.needed(TaskKind::Map) > 0 {
                // Headroom is of the view that the policy last saw, and so is what the tasks hold.
                let held = self.view.held(super::Lane::Containers) - self.view.master_held();
                let allowed =
                    ramp_up(&view, self.needed(TaskKind::Map), headroom(&self.view) + held, conf.rampup_limit);
                view.reduces.waiting = view.reduces.waiting.min(allowed.saturating_sub(view.reduces.running));
            }
        }
        view
    }

    /// Whether a waiting map may have its input on a node, or anywhere in its rack, or nowhere. A no is certain.
    #[inline]
    pub fn may_suit(&self, cluster: &Cluster, node: HostId, or_rack: bool) -> bool {
        let plan = &*self.plan;
        let (index, first_cursor, place) = if or_rack {
            (&plan.by_rack, plan.by_node.len(), cluster.rack_of(node).0)
        } else {
            (&plan.by_node, 0, node.0)
        };
        !index.has_all
            || index.find(place).is_some_and(|(list, maps)| (self.cursors[first_cursor + list] as usize) < maps.len())
    }

    /// The waiting map that is nearest to a node, and how near. There must be one.
    #[inline]
    pub fn nearest_map(&mut self, step: Step, cluster: &Cluster, node: HostId) -> (u32, Locality) {
        let Self { plan, taken, cursors, .. } = self;
        let mut first_waiting = |cursor: usize, len: usize, map_at: &dyn Fn(usize) -> u32| {
            let from = cursors[cursor] as usize;
            let found = (from..len).find(|&place| !taken[map_at(place) as usize]).unwrap_or(len);
            if found != from {
                *cursors.get_mut(step, cursor) = found as u32;
            }
            (found < len).then(|| map_at(found))
        };
        let mut nearby = |index: &MapsByPlace, first_cursor: usize, place: u32| {
            let (list, maps) = index.find(place)?;
            first_waiting(first_cursor + list, maps.len(), &|place| maps[place])
        };
        if let Some(map) = nearby(&plan.by_node, 0, node.0) {
            return (map, Locality::NodeLocal);
        }
        if let Some(map) = nearby(&plan.by_rack, plan.by_node.len(), cluster.rack_of(node).0) {
            return (map, Locality::RackLocal);
        }
        let any = first_waiting(plan.by_node.len() + plan.by_rack.len(), plan.maps as usize, &|place| place as u32);
        (any.expect("a map waits"), Locality::OffRack)
    }

    /// Takes a task off the lists, and gives its kind and number.
    pub fn take(&mut self, step: Step, pick: Pick) -> Option<(TaskKind, u32)> {
        let (kind, task) = match pick {
            Pick::Master => return None,
            Pick::Retry(kind) => (kind, self.retries[kind as usize].pop(step)?),
            Pick::Backup(kind) => (kind, self.backups[kind as usize].pop(step)?.0),
            Pick::Fresh(kind, task) => {
                self.standing.get_mut(step).fresh[kind as usize] -= 1;
                if kind == TaskKind::Map {
                    *self.taken.get_mut(step, task as usize) = true;
                }
                (kind, task)
            }
        };
        let standing = self.standing.get_mut(step);
        standing.running[kind as usize] += 1;
        standing.maps_owed = standing.maps_owed.saturating_sub((kind == TaskKind::Map).into());
        standing.started = true;
        Some((kind, task))
    }

    fn put_back(&mut self, step: Step, cluster: &Cluster, map: u32) {
        if !std::mem::replace(self.taken.get_mut(step, map as usize), false) {
            return;
        }
        self.standing.get_mut(step).fresh[0] += 1;
        let plan = &self.plan;
        let mut lower = |cursor: usize, place: u32| {
            let cursor = self.cursors.get_mut(step, cursor);
            *cursor = place.min(*cursor);
        };
        for &host in plan.input.hosts.get(map as usize) {
            let places = [(&plan.by_node, 0, host.0), (&plan.by_rack, plan.by_node.len(), cluster.rack_of(host).0)];
            for (index, first_cursor, place) in places {
                let (list, maps) = index.find(place).expect("a map's hosts are indexed");
                lower(first_cursor + list, maps.partition_point(|&other| other < map) as u32);
            }
        }
        lower(plan.by_node.len() + plan.by_rack.len(), map);
    }
}

/// How many reduces may hold containers while maps wait, out of `total` resources: a share that grows with the
/// finished maps up to `limit`, or all that the maps do not need.
fn ramp_up(job: &JobView, maps_needed: u32, total: Resources, limit: f64) -> u32 {
    let unfinished = (maps_needed + job.maps.running).min(job.maps.total);
    let share = (1.0 - f64::from(unfinished) / f64::from(job.maps.total)).min(limit);
    let spare = total - job.maps.size * (job.maps.waiting + job.maps.running).into();
    // Even with a limit of 1, one map's room stays free, or preempted reduces would only take it again.
    let most = (total - job.maps.size).holds(job.reduces.size);
    total.scale(share).holds(job.reduces.size).max(spare.holds(job.reduces.size)).min(most).min(u32::MAX.into()) as u32
}
