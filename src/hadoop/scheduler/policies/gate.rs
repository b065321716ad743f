//! Holds back the jobs that are over a limit on running jobs or on ApplicationMasters.
//!
//! The waiting jobs of one user in one queue form a *line*, one for each partition of their ApplicationMasters.
//! Only the head of a line is ever looked at: it is *parked*
//! on one limit that stops it, and is looked at again when that limit eases. So waiting jobs cost nothing.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::tree::Tree;
use crate::engine::state::{Map, Set, Step, Table};
use crate::hadoop::resources::Resources;
use crate::hadoop::scheduler::classes::PartitionId;
use crate::hadoop::scheduler::settings::ROOT;
use crate::hadoop::scheduler::settings::part_of;
use crate::hadoop::scheduler::{JobView, Lane, MasterState, PolicySetup};
use crate::units::{JobId, QueueId, SimTime, UserId};

/// Every queue may run one ApplicationMaster, so many queues could fill the cluster with them. They stop at this part
/// of it.
const MOST_FOR_MASTERS: f64 = 0.75;

type Line = (QueueId, UserId, PartitionId);
/// It starts with the tier of the job's priority.
type Turn = (u32, SimTime, JobId);
const FIRST_TURN: Turn = (0, SimTime::ZERO, JobId(0));

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Limit {
    /// On the jobs and ApplicationMasters in and below a queue. Only the latter are counted by partition.
    Queue(QueueId, PartitionId),
    /// On one user's ApplicationMasters in one leaf.
    UserInQueue(QueueId, UserId, PartitionId),
    /// On one user's jobs.
    User(UserId),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Gate {
    waiting: Map<JobId, JobView>,
    lines: Set<(Line, Turn)>,
    parked: Set<(Limit, Turn)>,
    heads: Map<Line, (Limit, Turn)>,
    /// The ApplicationMasters of the admitted jobs, whether or not they have a container yet, by partition and queue.
    masters: Box<[Table<Resources>]>,
    line_masters: Map<Line, Resources>,
    user_jobs: Table<u32>,
    user_max_jobs: Vec<Option<u32>>,
    cluster_master_share: f64,
}

crate::rewindable!(Gate { waiting, lines, parked, heads, masters, line_masters, user_jobs }
    constant { user_max_jobs, cluster_master_share });

/// The limits that a job counts against, and so may ease. There is a tree for each partition.
pub(super) fn limits_on(trees: &[Tree], job: &JobView) -> SmallVec<[Limit; 6]> {
    let in_each = |queue| (0..trees.len() as PartitionId).map(move |partition| Limit::Queue(queue, partition));
    let of_user = [Limit::UserInQueue(job.queue, job.user, job.partitions[2]), Limit::User(job.user)];
    of_user.into_iter().chain(trees[0].path(job.queue).flat_map(in_each)).collect()
}

fn line_of(job: &JobView) -> Line {
    (job.queue, job.user, job.partitions[2])
}

fn place_of(tree: &Tree, job: &JobView) -> (Line, Turn) {
    (line_of(job), (tree.tier(job), job.submitted, job.id))
}

impl Gate {
    pub fn new(setup: &PolicySetup) -> Self {
        let users = setup.jobs.iter().map(|job| job.user.index() + 1).max().unwrap_or(0);
        let (mut user_max_jobs, mut cluster_master_share) = (vec![None; users], MOST_FOR_MASTERS);
        for job in setup.jobs {
            user_max_jobs[job.user.index()] = setup.settings.user_max_jobs.get(&job.job.user).copied();
            cluster_master_share = cluster_master_share.max(setup.settings.queues[job.queue.index()].max_master_share);
        }
        Self {
            waiting: Map::default(),
            lines: Set::default(),
            parked: Set::default(),
            heads: Map::default(),
            masters: (0..=setup.settings.partitions.len())
                .map(|_| vec![Resources::NONE; setup.settings.queues.len()].into())
                .collect(),
            line_masters: Map::default(),
            user_jobs: vec![0; users].into(),
            user_max_jobs,
            cluster_master_share,
        }
    }

    /// Puts a new job in its line. Call [`admit`](Self::admit) with its limits next.
    pub fn enter(&mut self, step: Step, tree: &Tree, job: &JobView) {
        let (line, turn) = place_of(tree, job);
        self.waiting.insert(step, job.id, *job);
        self.lines.insert(step, (line, turn));
        if self.heads.get(&line).is_none_or(|&(_, head)| turn < head) {
            self.park(step, line, Limit::Queue(job.queue, job.partitions[2]));
        }
    }

    /// Whether the job still waits here, in which case this view of it is kept.
    #[inline]
    pub fn holds(&mut self, step: Step, job: &JobView) -> bool {
        self.waiting.get_mut(step, &job.id).map(|view| *view = *job).is_some()
    }

    pub fn is_waiting(&self, job: JobId) -> bool {
        self.waiting.contains_key(&job)
    }

    /// Forgets a job that has ended, and says whether it had been admitted. Call `admit` with its limits next.
    pub fn leave(&mut self, step: Step, tree: &Tree, job: &JobView) -> bool {
        let was_admitted = !self.waiting.contains_key(&job.id);
        match was_admitted {
            true => self.count(step, tree, job, false),
            false => self.dismiss(step, tree, job, Limit::Queue(job.queue, job.partitions[2])),
        }
        was_admitted
    }

    /// The users of a leaf whose jobs all wait here.
    pub fn users_who_only_wait(&self, leaf: QueueId) -> impl Iterator<Item = UserId> {
        let lines = self.heads.range((leaf, UserId(0), 0)..=(leaf, UserId(u32::MAX), 0)).map(|(line, _)| line);
        lines.filter(|line| !self.line_masters.contains_key(line)).map(|&(_, user, _)| user)
    }

    pub fn has_masters(&self, queue: QueueId, partition: PartitionId) -> bool {
        self.masters[usize::from(partition)][queue.index()] != Resources::NONE
    }

    /// The limits on the ApplicationMasters of a leaf's users that hold a job back.
    pub fn binding_user_limits(&self, leaf: QueueId) -> impl Iterator<Item = Limit> {
        let [first, last] = [0, u32::MAX].map(|user| (Limit::UserInQueue(leaf, UserId(user), 0), FIRST_TURN));
        self.parked.range(first..last).map(|&(limit, _)| limit)
    }

    /// Every limit that holds a job back.
    pub fn binding_limits(&self) -> Vec<Limit> {
        let last_turn = (u32::MAX, SimTime::MAX, JobId(u32::MAX));
        let after = |&limit: &Limit| self.parked.range((limit, last_turn)..).next().map(|&(next, _)| next);
        std::iter::successors(self.parked.first().map(|&(limit, _)| limit), after).collect()
    }

    /// Admits the earliest job that the limits in `eased` held back and nothing else does. The caller counts it in the
    /// tree and asks again. `for_masters` gives the policy's bound on the ApplicationMasters of a leaf, or of a user in
    /// one.
    pub fn admit(
        &mut self,
        step: Step,
        trees: &[Tree],
        eased: &[Limit],
        for_masters: impl Fn(&Self, Limit) -> Resources,
    ) -> Option<JobView> {
        let tree = &trees[0];
        loop {
            let stops = |limit, job: &JobView| self.stops(trees, limit, job, |limit| for_masters(self, limit));
            let first_on =
                |&limit: &Limit| self.parked.range((limit, FIRST_TURN)..).next().filter(|(on, _)| *on == limit);
            let freed =
                eased.iter().filter_map(first_on).filter(|(limit, turn)| !stops(*limit, &self.waiting[&turn.2]));
            let &(limit, turn) = freed.min_by_key(|(_, turn)| turn)?;
            let job = self.waiting[&turn.2];
            if let Some(other) = limits_on(trees, &job).into_iter().find(|&other| stops(other, &job)) {
                self.park(step, line_of(&job), other);
            } else {
                self.dismiss(step, tree, &job, limit);
                self.count(step, tree, &job, true);
                return Some(job);
            }
        }
    }

    /// A limit stops a job only while another counts against it or against its leaf, so the end of that one will ease it.
    fn stops(&self, trees: &[Tree], limit: Limit, job: &JobView, for_masters: impl Fn(Limit) -> Resources) -> bool {
        let exceeds = |held: Resources, bound: &dyn Fn() -> Resources| {
            held != Resources::NONE && !(held + job.master_size).fits_in(bound())
        };
        match limit {
            Limit::User(user) => {
                self.user_max_jobs[user.index()].is_some_and(|most| self.user_jobs[user.index()] >= most)
            }
            Limit::UserInQueue(queue, user, partition) => {
                // As in Hadoop, only the first ApplicationMaster of the whole leaf may pass its user's limit.
                let held = self.line_masters.get(&(queue, user, partition)).copied().unwrap_or_default();
                self.has_masters(queue, partition) && !(held + job.master_size).fits_in(for_masters(limit))
            }
            Limit::Queue(_, partition) if partition != job.partitions[2] => false,
            Limit::Queue(queue, partition) => {
                let tree = &trees[usize::from(partition)];
                let bound = || {
                    let own = match queue {
                        ROOT => part_of(tree.capacity(Lane::Containers), self.cluster_master_share),
                        _ if tree.is_leaf(queue) => for_masters(limit),
                        _ => Resources::UNLIMITED,
                    };
                    // ApplicationMasters that left no headroom for a task would wait for each other for ever.
                    own.within(tree.maximum(Lane::Containers, queue) - tree.largest_task(queue))
                };
                tree.settings(queue).max_jobs.is_some_and(|most| tree.jobs(queue) >= most)
                    || exceeds(self.masters[usize::from(partition)][queue.index()], &bound)
            }
        }
    }

    /// Takes a job out of its line, and parks the next on `limit`, which must be among the eased ones.
    fn dismiss(&mut self, step: Step, tree: &Tree, job: &JobView, limit: Limit) {
        let (line, turn) = place_of(tree, job);
        self.waiting.remove(step, &job.id);
        self.lines.remove(step, &(line, turn));
        self.park(step, line, limit);
    }

    fn park(&mut self, step: Step, line: Line, limit: Limit) {
        if let Some(old) = self.heads.remove(step, &line) {
            self.parked.remove(step, &old);
        }
        if let Some(&(_, head)) = self.lines.range((line, FIRST_TURN)..).next().filter(|(of, _)| *of == line) {
            self.heads.insert(step, line, (limit, head));
            self.parked.insert(step, (limit, head));
        }
    }

    fn count(&mut self, step: Step, tree: &Tree, job: &JobView, starts: bool) {
        let jobs = self.user_jobs.get_mut(step, job.user.index());
        *jobs = if starts { *jobs + 1 } else { *jobs - 1 };
        if job.master == MasterState::NotNeeded {
            return;
        }
        let change =
            |held: &mut Resources| *held = if starts { *held + job.master_size } else { *held - job.master_size };
        let (masters, line) = (&mut self.masters[usize::from(job.partitions[2])], line_of(job));
        tree.path(job.queue).for_each(|queue| change(masters.get_mut(step, queue.index())));
        change(self.line_masters.get_or_default(step, line));
        if self.line_masters[&line] == Resources::NONE {
            self.line_masters.remove(step, &line);
        }
    }
}
