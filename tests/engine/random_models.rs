//! Seeded random models that use every container, ties, zero delays, timers and inputs, on every engine.

use std::ops::ControlFlow;
use std::time::Duration;

use howdah::engine::state::{Cell, Heap, Map, Nest, Queue, Set, Slab, Table};
use howdah::engine::{Context, Engine, Input, Model, ModelError, Observer, Progress, Run, Stream, TimeWarp, Timer};
use howdah::units::{LpId, SimTime};
use rand::Rng;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct State {
    sum: Cell<u64>,
    timer: Cell<Option<Timer>>,
    table: Table<u64>,
    slab: Slab<u64>,
    queue: Queue<u64>,
    heap: Heap<u64>,
    heaps: [Heap<u64>; 5],
    map: Map<u64, u64>,
    set: Set<u64>,
    nest: Nest<u64, Queue<u64>>,
}

howdah::rewindable!(State { sum, timer, table, slab, queue, heap, heaps, map, set, nest });

impl State {
    /// Changes one container, and gives something that depends on what it held.
    fn churn(&mut self, cx: &mut Context<Token, u64>, value: u64) -> Option<u64> {
        let (step, small) = (cx.step(), value % 5);
        let key = self.slab.iter().nth(small as usize).map(|(key, _)| key);
        match cx.rng().random_range(0..19) {
            0 => self.table.push(step, value),
            1 => return Some(std::mem::replace(self.table.get_mut(step, value as usize % self.table.len()), value)),
            2 => return Some(self.slab.insert(step, value).0.into()),
            3 => return Some(self.slab.remove(step, key?)),
            4 => return Some(std::mem::replace(self.slab.get_mut(step, key?), value)),
            5 => self.queue.push(step, value),
            6 => return self.queue.pop(step),
            7 => (0..2).for_each(|extra| self.heap.push(step, value % 50 + extra)),
            8 => return self.heap.pop(step).map(|least| least + self.heap.items().last().unwrap_or(&0)),
            9 => self.heaps[small as usize].push(step, value),
            10 => return self.heaps[small as usize].pop(step),
            11 => *self.map.get_or_default(step, small) ^= value,
            12 => return self.map.remove(step, &small),
            13 => self.set.set(step, small, value.is_multiple_of(2)),
            14 => self.nest.insert(step, small, Queue::default()),
            15 => self.nest.remove(step, small),
            16 | 17 => self.nest.get_mut(step, small)?.push(step, value),
            _ => return self.nest.get_mut(step, small)?.pop(step),
        }
        Some(self.set.len() as u64)
    }
}

#[derive(Hash, Serialize, Deserialize)]
struct Token {
    hops_left: u32,
    value: u64,
}

struct Tangle {
    lps: u32,
    inputs: u64,
    hops: u32,
    zero_delays: f64,
    /// Small values make ties common.
    longest_delay: u64,
    local: f64,
    lookahead: u64,
    /// The LPs from this one on are this much farther from every other.
    distant: (u32, u64),
}

impl Tangle {
    fn new(seed: u64) -> Self {
        let mut rng = Stream::new(seed, "tangle", 0);
        Self {
            lps: rng.random_range(2..20),
            inputs: rng.random_range(0..60),
            hops: rng.random_range(10..60),
            zero_delays: rng.random_range(0.0..0.6),
            longest_delay: 1 << rng.random_range(0..12),
            local: rng.random_range(0.0..0.9),
            lookahead: (seed % 2) << rng.random_range(0..12),
            distant: (rng.random_range(1..12), (seed / 2 % 2) << rng.random_range(0..14)),
        }
    }

    fn least_delay(&self, from: LpId, to: LpId) -> u64 {
        let farther = if from.max(to).0 >= self.distant.0 { self.distant.1 } else { 0 };
        if from == to { 0 } else { self.lookahead + farther }
    }
}

impl Model for Tangle {
    type Lp = State;
    type Event = Token;
    type Effect = u64;

    fn lp_count(&self) -> usize {
        self.lps as usize
    }

    fn lookahead(&self) -> SimTime {
        SimTime(self.lookahead)
    }

    fn distant_lps(&self) -> Option<(LpId, SimTime)> {
        Some((LpId(self.distant.0), SimTime(self.lookahead + self.distant.1)))
    }

    fn start(&self, cx: &mut Context<Token, u64>) -> State {
        cx.set_timer(SimTime::ZERO, Token { hops_left: self.hops, value: cx.lp().0.into() });
        let (sum, timer, slab, queue, heap, map, set, nest) = Default::default();
        State { sum, timer, table: vec![0].into(), slab, queue, heap, heaps: Default::default(), map, set, nest }
    }

    fn handle(&self, lp: &mut State, token: &Token, cx: &mut Context<Token, u64>) -> Result<(), ModelError> {
        let mut value = token.value ^ *lp.sum;
        for _ in 0..3 {
            value = (value ^ lp.churn(cx, value >> 8).unwrap_or(1)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(17);
        }
        lp.sum.set(cx.step(), value);
        (0..value % 4 / 2 * 2).for_each(|part| cx.emit(value ^ part));
        let Some(hops_left) = token.hops_left.checked_sub(1) else { return Ok(()) };

        let delay = if cx.rng().random_bool(self.zero_delays) { 0 } else { 1 + value % self.longest_delay };
        let to = if cx.rng().random_bool(self.local) { cx.lp() } else { LpId((value >> 20) as u32 % self.lps) };
        cx.send(to, SimTime(delay + self.least_delay(cx.lp(), to)), Token { hops_left, value });
        if value.is_multiple_of(5) {
            lp.timer.into_iter().for_each(|timer| cx.cancel(timer));
            let timer = cx.set_timer(cx.now() + SimTime(3 * delay), Token { hops_left: hops_left / 8, value });
            lp.timer.set(cx.step(), Some(timer));
        }
        Ok(())
    }

    fn inputs(&self, skip: u64) -> Box<dyn Iterator<Item = Input<Token>> + Send + '_> {
        Box::new((skip..self.inputs).map(|index| {
            let token = Token { hops_left: self.hops / 2, value: index };
            Input::new(SimTime(index / 3 * self.longest_delay), LpId(index as u32 % self.lps), token)
        }))
    }
}

type Effects = Vec<(SimTime, u64)>;

fn results(run: &Run<Tangle>, effects: Effects) -> (u64, u64, Vec<u64>, Effects) {
    (run.digest(), run.stats().events_committed, run.lps().map(|lp| *lp.sum).collect(), effects)
}

fn unbroken(model: &Tangle, seed: u64, engine: &Engine) -> ((u64, u64, Vec<u64>, Effects), u64) {
    let mut effects = Vec::new();
    let run = Run::new(model, seed).unwrap().finish(engine, &mut effects).unwrap();
    (results(&run, effects), run.stats().events_rolled_back)
}

fn scattered(model: &Tangle, seed: u64) -> TimeWarp {
    let mut rng = Stream::new(seed, "partition", 0);
    let threads = rng.random_range(2..9);
    // A worker that has all the near LPs, or none, may count on the longer lookahead.
    let together = if seed.is_multiple_of(3) { model.distant.0 } else { 0 };
    let home = |lp| if lp < together { 1 } else { rng.random_range(0..threads) };
    TimeWarp::new(threads as usize).with_assignment((0..model.lps).map(home).collect())
}

#[test]
fn every_engine_gives_the_same_digest_state_and_effects() {
    let mut runs_rolled_back = 0;
    for seed in 0..180 {
        let model = Tangle::new(seed);
        let expected = unbroken(&model, seed, &Engine::Sequential).0;
        let forced = scattered(&model, seed).with_fixed_lead(1 << (seed % 9)).interleaved(seed);
        let (got, rolled_back) = unbroken(&model, seed, &Engine::TimeWarp(forced));
        assert!(got == expected, "seed {seed}, interleaved");
        runs_rolled_back += u32::from(rolled_back > 0);
        let projected = scattered(&model, seed).with_migration(true).projected(Duration::from_nanos(seed * 10));
        for engine in [TimeWarp::new(1), scattered(&model, seed), projected].map(Engine::TimeWarp) {
            assert!(unbroken(&model, seed, &engine).0 == expected, "seed {seed}, {engine:?}");
        }
        if seed % 10 == 0 {
            assert!(unbroken(&model, seed, &Engine::Checking).0 == expected, "seed {seed}, checking");
        }
    }
    assert!(runs_rolled_back > 140, "only {runs_rolled_back} runs rolled back");
}

#[test]
fn processes_that_start_on_one_worker_spread_and_gather_without_changing_a_result() {
    let (mut spread, mut gathered) = (0, 0);
    for seed in 0..40 {
        let model = Tangle::new(seed);
        let lopsided = TimeWarp::new(2 + seed as usize % 4).with_assignment(vec![0; model.lps as usize]);
        let (engine, mut effects) = (Engine::TimeWarp(lopsided.with_migration(true).interleaved(seed)), Vec::new());
        let run = Run::new(&model, seed).unwrap().finish(&engine, &mut effects).unwrap();
        assert!(results(&run, effects) == unbroken(&model, seed, &Engine::Sequential).0, "seed {seed}");
        let stats = run.stats();
        assert_eq!(stats.workers.iter().map(|worker| worker.events_committed).sum::<u64>(), stats.events_committed);
        spread += u32::from(stats.workers[0].events_committed < stats.events_committed);
        gathered += u32::from(stats.events_on_fewer_threads > 0);
    }
    assert!(spread >= 10 && gathered >= 5, "{spread} runs spread and {gathered} gathered");
}

#[test]
fn an_event_that_breaks_the_lookahead_is_an_error() {
    struct Hasty {
        is_distant: bool,
    }
    impl Model for Hasty {
        type Lp = ();
        type Event = ();
        type Effect = ();

        fn lp_count(&self) -> usize {
            2
        }

        fn lookahead(&self) -> SimTime {
            SimTime(if self.is_distant { 0 } else { 10 })
        }

        fn distant_lps(&self) -> Option<(LpId, SimTime)> {
            self.is_distant.then_some((LpId(1), SimTime(10)))
        }

        fn start(&self, cx: &mut Context<(), ()>) {
            cx.send(cx.lp(), SimTime(1), ());
        }

        fn handle(&self, _: &mut (), _: &(), cx: &mut Context<(), ()>) -> Result<(), ModelError> {
            cx.send(LpId(1 - cx.lp().0), SimTime(9), ());
            Ok(())
        }
    }
    for engine in [Engine::Sequential, Engine::TimeWarp(TimeWarp::new(2))] {
        for model in [false, true].map(|is_distant| Hasty { is_distant }) {
            let Err(error) = Run::new(&model, 1).unwrap().finish(&engine, &mut ()) else { panic!("it ended") };
            assert!(error.to_string().contains("sooner than the model's lookahead"), "{error}");
        }
    }
}

#[test]
fn another_seed_gives_another_digest() {
    let model = Tangle::new(1);
    assert_ne!(unbroken(&model, 1, &Engine::Sequential).0.0, unbroken(&model, 2, &Engine::Sequential).0.0);
}

/// Can pause at the first GVT, while the workers are still ahead of it.
#[derive(Default)]
struct Pauser {
    effects: Effects,
    pauses: bool,
}

impl Observer<u64> for Pauser {
    fn effect(&mut self, time: SimTime, effect: u64) -> howdah::Result<()> {
        self.effects.effect(time, effect)
    }

    fn progress(&mut self, _: &Progress) -> ControlFlow<()> {
        if self.pauses { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[test]
fn a_run_saved_at_a_gvt_and_restored_ends_as_an_unbroken_one() {
    let (mut saved_midway, mut rolled_back) = (0, 0);
    for seed in 0..40 {
        let model = Tangle::new(seed);
        let (mut run, mut observer) = (Run::new(&model, seed).unwrap(), Pauser::default());
        for round in 0..6 {
            let engine = match round % 3 {
                0 => Engine::TimeWarp(scattered(&model, seed + round).with_fixed_lead(64).interleaved(seed)),
                1 => Engine::TimeWarp(scattered(&model, seed + round)),
                _ => Engine::Sequential,
            };
            observer.pauses = round % 2 == 1;
            let until = if observer.pauses { SimTime::MAX } else { SimTime((round + 1) * model.longest_delay) };
            run = run.advance(&engine, until, &mut observer).unwrap();
            saved_midway += u32::from(!run.is_finished());
            rolled_back += run.stats().events_rolled_back;
            run = Run::restore(&model, &run.save().unwrap()).unwrap();
        }
        observer.pauses = false;
        let run = run.finish(&Engine::TimeWarp(TimeWarp::new(2)), &mut observer).unwrap();
        assert!(results(&run, observer.effects) == unbroken(&model, seed, &Engine::Sequential).0, "seed {seed}");
    }
    assert!(saved_midway > 100 && rolled_back > 0);
}

#[test]
fn a_saved_run_that_is_cut_short_or_of_another_model_is_refused() {
    let (model, other) = (Tangle { lps: 3, ..Tangle::new(1) }, Tangle { lps: 4, ..Tangle::new(1) });
    let saved = Run::new(&model, 1).unwrap().save().unwrap();
    assert!(Run::restore(&model, &saved[..saved.len() / 2]).is_err());
    assert!(Run::restore(&other, &saved).is_err());
}
