//! The applications that have been admitted. Every change to one reaches the totals and the policy.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::application::{ApplicationState, Delay, Master, Parked};
use super::classes::PartitionId;
use super::containers::Container;
use super::nodes::{NodeTracker, capacity_of};
use super::policy::{Admission, Charge};
use super::protocol::{Application, Headroom};
use super::registry::{Factory, Plugged, PolicySetup};
use super::settings::SchedulerSettings;
use super::totals::Totals;
use super::view::{ClusterView, JobView, RequestKind};
use crate::engine::state::{Nest, Step};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::resources::{Lane, Resources};
use crate::units::{JobId, SimTime};

#[derive(Serialize, Deserialize)]
pub(super) struct Applications {
    /// Their views change only in [`update`](Self::update) and [`set_parked`](Self::set_parked).
    pub states: Nest<JobId, ApplicationState>,
    pub policy: Plugged,
    pub totals: Totals,
}

crate::rewindable!(Applications { states, policy, totals });

impl Applications {
    pub fn new(cluster: &Cluster, settings: &SchedulerSettings, factory: &Factory, nodes: &NodeTracker) -> Self {
        let mut view = ClusterView { uses_containers: cluster.uses_containers(), ..ClusterView::default() };
        cluster.hosts().for_each(|host| view.resize(capacity_of(cluster, host), true));
        let setup = PolicySetup { settings, cluster_settings: cluster.settings, cluster: &view, jobs: cluster.jobs };
        Self {
            states: Nest::default(),
            policy: Plugged::new(factory, &setup),
            totals: Totals::new(view, settings.queue_names.len(), &nodes.classes),
        }
    }

    pub fn submit(&mut self, step: Step, now: SimTime, nodes: &NodeTracker, submitted: &Arc<Application>) -> Admission {
        let state = ApplicationState::new(submitted.clone(), &nodes.classes, now);
        let admission = self.policy.submit(step, now, &self.totals.view, &state.view);
        if admission == Admission::Accepted {
            self.totals.account(step, now, &state.components, [None, Some(&state.view)]);
            self.states.insert(step, submitted.id, state);
        }
        admission
    }

    /// Changes an application, if it has not ended, and tells the policy if that shows in its view.
    #[inline]
    pub fn update(
        &mut self,
        step: Step,
        now: SimTime,
        job: JobId,
        change: impl FnOnce(&mut ApplicationState),
    ) -> Option<&ApplicationState> {
        let state = self.states.get_mut(step, job)?;
        let before = *state.view;
        change(state);
        report(step, now, &mut self.totals, &mut self.policy, &before, state);
        Some(state)
    }

    pub fn finish(&mut self, step: Step, now: SimTime, job: JobId) {
        let Some(state) = self.states.get(job) else { return };
        self.totals.account(step, now, &state.components, [Some(&state.view), None]);
        self.policy.finish(step, now, &self.totals.view, &state.view);
        self.states.remove(step, job);
    }

    /// Takes an application from the policy, and gives it back as a new attempt that asks for its ApplicationMaster.
    pub fn resubmit(&mut self, step: Step, now: SimTime, job: JobId) {
        let state = self.states.get_mut(step, job).expect("the application is with the scheduler");
        self.totals.account(step, now, &state.components, [Some(&state.view), None]);
        self.policy.finish(step, now, &self.totals.view, &state.view);
        state.status.get_mut(step).master = Master::Waiting;
        state.refresh(step);
        if self.policy.orders_by_attempt() {
            state.view.get_mut(step).submitted = now;
        }
        let admission = self.policy.submit(step, now, &self.totals.view, &state.view);
        assert_eq!(admission, Admission::Accepted, "a policy that preempts an ApplicationMaster takes its job back");
        self.totals.account(step, now, &state.components, [None, Some(&state.view)]);
    }

    /// Parks an application or puts it back, which changes no total. Gives its state in delay scheduling.
    #[inline]
    pub fn set_parked(&mut self, step: Step, now: SimTime, job: JobId, parked: Option<Parked>) -> &Delay {
        let state = self.states.get_mut(step, job).expect("a parked application is with the scheduler");
        state.delay.get_mut(step).parked = parked;
        let before = *state.view;
        state.view.get_mut(step).is_parked = parked.is_some();
        self.policy.update(step, now, &self.totals.view, &before, &state.view);
        &state.delay
    }

    /// Tells the policy of a container that has come or gone, if it is a task's outside the job's usual partition.
    #[cold]
    pub fn charge(&mut self, step: Step, now: SimTime, container: &Container, partition: PartitionId, is_added: bool) {
        let Some(job) = self.states.get(container.job).map(|state| &*state.view) else { return };
        if container.kind != RequestKind::Master && partition != job.partitions[0] {
            let charge = Charge { partition, size: container.size, is_reserved: false, is_added };
            self.policy.charge(step, now, &self.totals.view, job, charge);
        }
    }

    /// A node has been given up or has come back.
    pub fn resize(&mut self, step: Step, now: SimTime, partition: PartitionId, node: [Resources; 2], joins: bool) {
        self.totals.view.get_mut(step).resize(node, joins);
        self.policy.resize_partition(step, partition, node, joins);
        self.policy.resize(step, now, &self.totals.view);
    }

    pub fn headroom(&self, nodes: &NodeTracker, job: JobId) -> Headroom {
        let job = &*self.states.get(job).expect("the application is with the scheduler").view;
        let (lane, mut available) = (Lane::Containers, self.policy.headroom(&self.totals.view, job));
        // The application hears this a little later, when the nodes that could be reserved have been.
        if let Some(class) = job.next_classes()[0].map(usize::from).filter(|_| self.policy.charges_reservations()) {
            let reserved = nodes.classes.size(class) * nodes.reservable(class, available);
            available -= reserved.within(self.totals.view.wanted(lane));
        }
        Headroom { available, held: job.held(lane) - job.master_held() }
    }
}

#[inline(never)]
fn report(
    step: Step,
    now: SimTime,
    totals: &mut Totals,
    policy: &mut Plugged,
    before: &JobView,
    job: &ApplicationState,
) {
    if *before != *job.view {
        totals.account(step, now, &job.components, [Some(before), Some(&job.view)]);
        policy.update(step, now, &totals.view, before, &job.view);
    }
}
