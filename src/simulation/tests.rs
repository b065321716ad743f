//! An application with no MapReduce in it shares the cluster through the scheduler's protocol alone.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::model::{ClusterModel, Lp};
use crate::engine::state::{Cell, Queue};
use crate::engine::{Engine, Input, Model, ModelError, Run, TimeWarp};
use crate::hadoop::scheduler::{Application, Ask, ContainerId, Numbered, ResourceRequest, Response, SchedulerEvent};
use crate::hadoop::{Cx, Effect, Event, MasterEvent, Status};
use crate::scenario::{Overrides, Plugins, load_str};
use crate::units::{JobId, LpId, SimTime};

/// The first job of the scenario only gives the service its queue, its user and its containers' size of 1 GiB.
const SERVICE: JobId = JobId(0);
const CONTAINERS: u32 = 36;
const LIFETIME: SimTime = SimTime::secs(400);

/// Eight nodes have 40 GiB, which the service and its ApplicationMaster nearly fill.
const SCENARIO: &str = "
    cluster = { resources = 'containers', nodes = 8, memory = '5 GiB' }
    network.hosts_per_rack = 2
    scheduler = { policy = 'fair', preemption = true, fair_share_timeout = '10 s', fair_share_threshold = 1 }
    [[workload.job]]
    queue = 'shared'
    [[workload.job]]
    queue = 'batch'
    submit = '30 s'
    maps = 60
    map_time = '30 s'
    shuffle = '60 MiB'
    reduces = 2
    [[workload.job]]
    queue = 'shared'
    submit = '250 s'
    maps = 4
    map_time = '5 s'";

/// The cluster, with a service in place of one job. The service holds its containers until its lifetime is over, and
/// asks again for those that are preempted.
struct WithService<'s>(ClusterModel<'s>);

#[derive(Serialize, Deserialize)]
struct Hosted {
    lp: Lp,
    held: Cell<Vec<(ContainerId, Numbered)>>,
    /// How many containers it has held from each time on.
    history: Queue<(SimTime, usize)>,
}

crate::rewindable!(Hosted { lp, held, history });

impl WithService<'_> {
    fn application(&self) -> Application {
        let (cluster, submission) = (&self.0.cluster, self.0.cluster.jobs.get(SERVICE));
        let ((lane, size), count) = (submission.container(cluster.settings, 0, None), CONTAINERS);
        Application {
            id: SERVICE,
            queue: submission.queue,
            user: submission.user,
            priority: submission.job.priority,
            master: submission.master_size(cluster.settings),
            components: Default::default(),
            requests: vec![ResourceRequest { component: 0, lane, size, count, at_first: count, places: None }],
            follows_headroom: false,
        }
    }

    fn serve(&self, service: &mut Hosted, event: &MasterEvent, cx: &mut Cx) {
        let (cluster, held) = (&self.0.cluster, service.held.get_mut(cx.step()));
        let tell = |cx: &mut Cx, event: SchedulerEvent| cx.send(cluster.scheduler_lp(), cluster.handoff, event);
        match *event {
            MasterEvent::Submit(_) => {
                tell(cx, SchedulerEvent::Submit(Arc::new(self.application())));
                cx.set_timer(LIFETIME, (SERVICE, MasterEvent::Kill));
            }
            MasterEvent::Scheduler(Response::MasterStarted(..)) => {
                tell(cx, SchedulerEvent::Ask(SERVICE, Ask::Register))
            }
            MasterEvent::Scheduler(Response::Granted(grant)) => held.push((grant.container, grant.which)),
            MasterEvent::Scheduler(Response::Preempted(container)) => {
                let (_, which) = held.swap_remove(held.iter().position(|(id, _)| *id == container).unwrap());
                tell(cx, SchedulerEvent::Release(container));
                tell(cx, SchedulerEvent::Ask(SERVICE, Ask::Again { which, avoid: None }));
            }
            MasterEvent::Kill => {
                held.drain(..).for_each(|(container, _)| tell(cx, SchedulerEvent::Release(container)));
                tell(cx, SchedulerEvent::Finish(SERVICE));
            }
            _ => unreachable!("no node is lost"),
        }
        service.history.push(cx.step(), (cx.now(), held.len()));
    }
}

impl Model for WithService<'_> {
    type Lp = Hosted;
    type Event = Event;
    type Effect = Effect;

    fn lp_count(&self) -> usize {
        self.0.lp_count()
    }

    fn start(&self, cx: &mut Cx) -> Hosted {
        Hosted { lp: self.0.start(cx), held: Cell::default(), history: Queue::default() }
    }

    fn handle(&self, hosted: &mut Hosted, event: &Event, cx: &mut Cx) -> Result<(), ModelError> {
        if let Event::Master(SERVICE, event) = event {
            self.serve(hosted, event, cx);
            return Ok(());
        }
        self.0.handle(&mut hosted.lp, event, cx)
    }

    fn inputs(&self, skip: u64) -> Box<dyn Iterator<Item = Input<Event>> + Send + '_> {
        self.0.inputs(skip)
    }

    fn restore(&self, hosted: &mut Hosted) -> crate::Result<()> {
        self.0.restore(&mut hosted.lp)
    }
}

#[test]
fn a_service_shares_queues_with_mapreduce_is_preempted_and_agrees_on_all_engines() {
    let scenario = load_str(SCENARIO, "test", ".".as_ref(), &Overrides::default()).unwrap().scenario;
    let model = WithService(ClusterModel::new(&scenario, &Plugins::default()).unwrap());
    let run_on = |engine: &Engine| {
        let mut effects = Vec::new();
        let run = Run::new(&model, scenario.seed).unwrap().finish(engine, &mut effects).unwrap();
        let jobs = effects.into_iter().filter_map(|(_, it)| if let Effect::Job(job) = it { Some(*job) } else { None });
        let LpId(home) = model.0.cluster.master_lp(SERVICE);
        let history: Vec<_> = run.lps().nth(home as usize).unwrap().history.iter().copied().collect();
        ((run.digest(), jobs.collect::<Vec<_>>(), history), run.stats().events_rolled_back)
    };
    let (expected, _) = run_on(&Engine::Sequential);
    let (_, jobs, history) = &expected;
    let held_at = |secs| history.iter().take_while(|(time, _)| *time <= SimTime::secs(secs)).last().unwrap().1;
    // Two queues have 20 GiB each, of which the service's ApplicationMaster takes 2.
    assert_eq!([held_at(29), held_at(110), held_at(399), held_at(400)], [36, 18, 36, 0]);
    assert!(jobs.len() == 2 && jobs.iter().all(|job| job.status == Status::Succeeded), "{jobs:?}");
    // Hadoop 3 preempts within a queue too, so the job in the service's own need not wait for its end.
    assert!(jobs.iter().all(|job| job.finish < LIFETIME), "{jobs:?}");

    let dealt = (0..model.lp_count() as u32).map(|lp| lp % 3).collect();
    let reckless = TimeWarp::new(3).with_assignment(dealt).with_fixed_lead(100).interleaved(1);
    let (rolled_back, undone) = run_on(&Engine::TimeWarp(reckless));
    assert!(undone > 0 && rolled_back == expected);
    for engine in [Engine::TimeWarp(TimeWarp::new(2)), Engine::Checking] {
        assert!(run_on(&engine).0 == expected);
    }
}
